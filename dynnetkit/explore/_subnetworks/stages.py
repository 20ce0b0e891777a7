"""The stages behind the subnetwork explorer, and the settings that each depends on."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import networkx as nx
import pandas as pd
import xarray as xr

from dynnetkit.core.data import MOST_LEVELS, trait_names
from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import GeneSets
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._subnetworks.edits import edited_graph, starting_graph
from dynnetkit.preprocess import differential
from dynnetkit.subnetworks._active.p_values import given_p_values
from dynnetkit.subnetworks._active.search import SEARCHES
from dynnetkit.subnetworks._classes import class_of_samples, find_classes
from dynnetkit.subnetworks._cossy.classifier import validate
from dynnetkit.subnetworks._cossy.cossy import Evidence, describe, gather
from dynnetkit.subnetworks._cossy.preparation import Recipe, prepare
from dynnetkit.subnetworks._partition import as_sets
from dynnetkit.subnetworks._results import representative_names
from dynnetkit.subnetworks._stitch import WholeNetwork

_CHOICES = ("method", "phenotype", "classes", "normalization", "test", "permutations")


def class_names(expr: xr.DataArray) -> dict[str, list[str]]:
    """The annotations that sort the samples into classes, with the names of those."""
    found = {name: set(class_of_samples(expr, name).tolist()) - {""} for name in trait_names(expr)}
    most = min(MOST_LEVELS, expr.sizes["sample"] // 2)
    return {name: sorted(classes) for name, classes in found.items() if 2 <= len(classes) <= most}


def as_changes(table: object) -> xr.DataArray:
    """A table of differential expression as one sample of fold changes, with their p-values."""
    p_values, genes = given_p_values(table)
    change = genes["log_fold_change"]
    column = change.fillna(0).expand_dims(sample=[change.attrs["contrast"]], axis=1)
    return column.assign_coords(p_value=(column.dims, p_values.values[:, :1]))


class SubnetworkStages:
    """The stages for one expression matrix and network.

    If the data have no ``phenotype`` but bring p-values, those are used, and ``classes`` names
    the samples (conditions) to take them from. A ``table`` of p-values stands in for ``expr``.
    """

    def __init__(
        self,
        expr: xr.DataArray,
        network: nx.Graph | GeneSets,
        executor: Callable[[], Executor | None],
        table: object = None,
    ) -> None:
        self.expr, self.network, self._executor, self.table = expr, network, executor, table
        sets = Stage("subnetwork partition", lambda: as_sets(network))
        evidence = Stage("subnetwork evidence", self._evidence, sets, *_CHOICES)
        self.result = Stage("subnetwork result", self._result, evidence, "top")
        self.accuracy = Stage("subnetwork accuracy", self._accuracy, evidence, "top")
        self.differential = Stage("differential", self._differential, "phenotype", "classes")
        self.whole = Stage("whole network", self._whole_network, sets)
        context = self.whole, self.result
        start = Stage("subnetwork graph", starting_graph, *context, "chosen", "stitch", "opened")
        edits = "added", "added_to", "removed", "min_change", "moved"
        self.graph = Stage("subnetwork edits", edited_graph, *context, start, *edits)
        self.genes = Stage("subnetwork genes", _gene_ids, *context, self.graph)

    def uses_p_values(self, phenotype: str) -> bool:
        return phenotype not in self.expr.coords and "p_value" in self.expr.coords

    def call(self, settings: Mapping[str, Any]) -> Call:
        """The call of ``cossy`` or ``active`` that these settings stand for."""
        options = {name: None if value == "usual" else value for name, value in settings.items()}
        text, classes = "expr", settings["classes"]
        data: Any = self.expr
        if self.uses_p_values(settings["phenotype"]):
            options |= {"phenotype": None, "classes": None}
            if self.table is not None:
                data = self.table
            elif classes:
                text = f"expr.isel(sample=expr.sample.astype(str).isin({classes!r}))"
                data = data.isel(sample=data["sample"].astype(str).isin(classes))
        function = "active" if settings["method"] in SEARCHES else "cossy"
        options["search"] = settings["method"]
        return Call.from_settings(
            f"subnetworks.{function}", {text: data, "network": self.network}, options
        )

    def _evidence(self, sets: dict[str, list[str]], *values: Any) -> Evidence | Call:
        """COSSY's evidence; or the call of ``active``, whose search depends on ``top``."""
        settings = dict(zip(_CHOICES, values, strict=True))
        call = self.call(settings)
        if settings["method"] in SEARCHES:
            return call
        matched = prepare(find_classes(self.expr, settings["phenotype"], settings["classes"]), sets)
        recipe = Recipe.of(
            settings["method"], call.options["normalization"], call.options["test"], None
        )
        return gather(matched, recipe, settings["permutations"], executor=self._executor())

    def _result(self, evidence: Evidence | Call, top: int) -> xr.Dataset:
        if isinstance(evidence, Evidence):
            return describe(evidence, [top])
        if not isinstance(self.network, nx.Graph):
            raise InputError("Active subnetworks need a network with edges, not gene sets.")
        return replace(evidence, options={**evidence.options, "top": top}).run(self._executor())

    def _accuracy(self, evidence: Evidence | Call, top: int) -> xr.Dataset:
        if not isinstance(evidence, Evidence):
            raise InputError("Only COSSY and iCOSSY classify samples. Choose one as the method.")
        return validate(evidence.matched, evidence.recipe, [top], executor=self._executor())

    def _differential(self, phenotype: str, classes: tuple[str, ...] | None) -> xr.Dataset:
        """The test of single genes, on the same samples and against the same control."""
        found = find_classes(self.expr, phenotype, classes)
        control = found.names[0] if found.control is None else found.control
        return differential(found.expr, phenotype, control=control)

    def _whole_network(self, sets: dict[str, list[str]]) -> WholeNetwork:
        if not isinstance(self.network, nx.Graph):
            return WholeNetwork(nx.empty_graph([gene for genes in sets.values() for gene in genes]))
        whole = WholeNetwork(self.network)
        _ = whole.page_rank  # now, so that the first stitch is quick
        return whole


def ranked_table(result: xr.Dataset) -> pd.DataFrame:
    """The selected subnetworks."""
    top = result.isel(subnetwork=result["selected"].values)
    titles = {"subnetwork": "Subnetwork", "subnetwork_size": "Genes", "entropy": "Entropy"}
    titles |= {"score": "Score", "p_value": "p", "network_p_value": "Network p"}
    titles |= {"frequency": "Folds"}
    table = pd.DataFrame({title: top[name].values for name, title in titles.items() if name in top})
    return table.assign(Representatives=representative_names(top))


def _gene_ids(whole: WholeNetwork, result: xr.Dataset, graph: nx.Graph) -> list[str]:
    rows = whole.rows(result)
    places = dict.fromkeys(row for gene in graph for row in rows.get(gene, ()))
    return result["gene"].values[list(places)].tolist()
