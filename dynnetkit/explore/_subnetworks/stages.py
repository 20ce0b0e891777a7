"""The stages behind the subnetwork explorer, and the settings that each depends on."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import networkx as nx
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import GeneSets
from dynnetkit.core.traits import MOST_LEVELS, trait_names
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._subnetworks.edits import edited_graph, starting_graph
from dynnetkit.subnetworks import active
from dynnetkit.subnetworks._active.search import SEARCHES
from dynnetkit.subnetworks._classes import class_of_samples, find_classes
from dynnetkit.subnetworks._cossy.classifier import validate
from dynnetkit.subnetworks._cossy.cossy import Evidence, describe, gather
from dynnetkit.subnetworks._cossy.preparation import Recipe, prepare
from dynnetkit.subnetworks._partition import as_sets
from dynnetkit.subnetworks._results import representative_names
from dynnetkit.subnetworks._stitch import Backdrop

Names = tuple[str, ...] | None


def class_names(expr: xr.DataArray) -> dict[str, list[str]]:
    """The annotations that sort the samples into classes, with the names of those."""
    found = {name: set(class_of_samples(expr, name).tolist()) - {""} for name in trait_names(expr)}
    most = min(MOST_LEVELS, expr.sizes["sample"] // 2)
    return {name: sorted(classes) for name, classes in found.items() if 2 <= len(classes) <= most}


class SubnetworkStages:
    """The stages for one expression matrix and network.

    If the data have no ``phenotype`` but bring p-values, those are used, and ``classes`` names
    the samples (conditions) to take them from.
    """

    def __init__(
        self,
        expr: xr.DataArray,
        network: nx.Graph | GeneSets,
        executor: Callable[[], Executor | None],
    ) -> None:
        self.expr, self.network, self._executor = expr, network, executor
        sets = Stage("subnetwork partition", lambda: as_sets(network))
        choices = "method", "phenotype", "classes", "normalization", "test", "permutations"
        evidence = Stage("subnetwork evidence", self._evidence, sets, *choices)
        self.result = Stage("subnetwork result", self._result, evidence, "top")
        self.accuracy = Stage("subnetwork accuracy", self._accuracy, evidence, "top")
        self.backdrop = Stage("subnetwork backdrop", self._backdrop, sets)
        context = self.backdrop, self.result
        start = Stage("subnetwork graph", starting_graph, *context, "chosen", "stitch", "opened")
        edits = "added", "removed", "min_change", "moved"
        self.graph = Stage("subnetwork edits", edited_graph, *context, start, *edits)
        self.genes = Stage("subnetwork genes", _gene_ids, *context, self.graph)

    def uses_p_values(self, phenotype: str) -> bool:
        return phenotype not in self.expr.coords and "p_value" in self.expr.coords

    def _evidence(
        self,
        sets: dict[str, list[str]],
        method: str,
        phenotype: str,
        classes: Names,
        normalization: str,
        test: str,
        permutations: int,
    ) -> Evidence | dict[str, Any]:
        """COSSY's evidence; or the arguments of ``active``, whose search depends on ``top``."""
        if method in SEARCHES:
            options = {"search": method, "permutations": permutations}
            if not self.uses_p_values(phenotype):
                return options | {"scores": self.expr, "phenotype": phenotype, "classes": classes}
            kept = self.expr["sample"].astype(str).isin(classes) if classes else slice(None)
            return options | {"scores": self.expr.isel(sample=kept)}
        study = prepare(find_classes(self.expr, phenotype, classes), sets)
        scaling, statistic = (None if name == "usual" else name for name in (normalization, test))
        recipe = Recipe.of(method, scaling, statistic, None)
        return gather(study, recipe, permutations, executor=self._executor())

    def _result(self, evidence: Evidence | dict[str, Any], top: int) -> xr.Dataset:
        if isinstance(evidence, Evidence):
            return describe(evidence, [top])
        if not isinstance(self.network, nx.Graph):
            raise InputError("Active subnetworks need a network with edges, not gene sets.")
        return active(network=self.network, top=top, executor=self._executor(), **evidence)

    def _accuracy(self, evidence: Evidence | dict[str, Any], top: int) -> xr.Dataset:
        if not isinstance(evidence, Evidence):
            raise InputError("Only COSSY and iCOSSY classify samples. Choose one as the method.")
        return validate(evidence.study, evidence.recipe, [top], executor=self._executor())

    def _backdrop(self, sets: dict[str, list[str]]) -> Backdrop:
        if not isinstance(self.network, nx.Graph):
            return Backdrop(nx.empty_graph([gene for genes in sets.values() for gene in genes]))
        backdrop = Backdrop(self.network)
        _ = backdrop.page_rank  # now, so that the first stitch is quick
        return backdrop


def ranked_table(result: xr.Dataset) -> pd.DataFrame:
    """The selected subnetworks."""
    top = result.isel(subnetwork=result["selected"].values)
    titles = {"subnetwork": "Subnetwork", "subnetwork_size": "Genes", "entropy": "Entropy"}
    titles |= {"score": "Score", "p_value": "p", "frequency": "Folds"}
    table = pd.DataFrame({title: top[name].values for name, title in titles.items() if name in top})
    return table.assign(Representatives=representative_names(top))


def _gene_ids(backdrop: Backdrop, result: xr.Dataset, graph: nx.Graph) -> list[str]:
    rows = backdrop.rows(result)
    places = dict.fromkeys(row for gene in graph for row in rows.get(gene, ()))
    return result["gene"].values[list(places)].tolist()
