"""The stages behind the co-expression explorer, and the settings that each depends on."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit import coexpression as co
from dynnetkit.coexpression import hub_network, module_traits
from dynnetkit.coexpression._shared_genes import partners
from dynnetkit.coexpression._topology.hard_threshold import THRESHOLDS
from dynnetkit.coexpression._wgcna.hubs import module_genes
from dynnetkit.coexpression._wgcna.linkage import leaf_positions
from dynnetkit.coexpression._wgcna.matrices import SQUARE, block_means
from dynnetkit.coexpression._wgcna.modules import (
    Network,
    build_network,
    find_modules,
    unmerged_labels,
)
from dynnetkit.coexpression._wgcna.options import ModuleOptions
from dynnetkit.coexpression._wgcna.soft_threshold import scan_powers
from dynnetkit.coexpression._wgcna.usable_genes import Usable, usable_part
from dynnetkit.core.data import annotations, find_gene, gene_names, trait_names
from dynnetkit.core.errors import InputError
from dynnetkit.core.results import parameters
from dynnetkit.core.traits import one_trait
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.plot._dendrogram import HEATMAP_SIDE

POWERS = range(1, 31)
OF_THE_TREE = ["connectivity", "tree_children", "tree_height", "tree_position"]
DRAFT_GENES, DRAFT_RESAMPLES = 2500, 2
_SMALLEST_DRAFT_MODULE = 10
_MOST_EXPORTED = 1000  # genes of a module; a million edges are more than Cytoscape can show


class ModuleStages:
    """The stages for one expression matrix.

    ``has_room`` says that several genes × genes matrices fit in the cache; then the correlations
    are kept as well as the overlaps.
    """

    def __init__(self, expr: xr.DataArray, has_room: bool) -> None:
        self.expr, self.has_room = expr, has_room
        self.usable = Stage("usable", lambda method: usable_part(expr, method), "correlation")
        self.correlations = Stage("correlations", self._correlations, self.usable)
        self.scan = Stage("scan", _scan, self.usable, self.correlations, "network")
        self.network = Stage(
            "network", _network, self.usable, self.correlations, "power", "network"
        )
        cut = self.network, "min_size", "deep_split"
        unmerged = Stage("cut", _cut, *cut)
        self.dynamic = Stage("dynamic modules", _modules, unmerged, *cut, "merge_height")
        recut = "tree_cut", "cut_height"
        self.modules = Stage("modules", partial(_recut, expr), self.dynamic, *recut)
        self.overlap_blocks = Stage("overlap blocks", _overlap_blocks, self.network)
        self.traits = Stage("traits", _traits, self.modules)
        self.hubs = Stage("hubs", self._hubs, self.modules, "module", "hub_genes")
        self.strong_hubs = Stage("strong hubs", _strongest_edges, self.hubs, "edge_threshold")
        self.genes = Stage("genes", self._genes, self.modules, "module")
        options = "power", "network", "min_size", "deep_split", "merge_height"
        few = Stage("draft genes", _few_genes, self.usable)
        self.draft = Stage("draft", _draft, few, self.usable, *options, *recut)
        self.draft_traits = Stage("draft traits", _traits, self.draft)

    def _correlations(self, usable: Usable) -> np.ndarray | None:
        return usable.profiles.matrix() if self.has_room else None

    def _hubs(self, result: xr.Dataset, module: int, top: int) -> nx.Graph:
        label = existing(result, module)
        return nx.Graph() if label is None else hub_network(result, self.expr, label, top=top)

    def whole_module(self, result: xr.Dataset, hubs: nx.Graph) -> nx.Graph:
        """All genes of the module, with the edges that are as strong as those between ``hubs``."""
        if not hubs:
            return hubs
        label, weakest = hubs.graph["label"], min(_strengths(hubs), default=1)
        return hub_network(result, self.expr, label, top=_MOST_EXPORTED, threshold=weakest)

    def _genes(self, result: xr.Dataset, module: int) -> pd.DataFrame:
        columns = ["Gene", "Name", "k within", "k total", "kME"]
        if (label := existing(result, module)) is None:
            return pd.DataFrame(columns=columns)
        genes = module_genes(result, self.expr, label)
        numbers = (genes[name].values for name in ("k_within", "connectivity", "kme"))
        cells = (genes["gene"].values, gene_names(genes), *numbers)
        table = pd.DataFrame(dict(zip(columns, cells, strict=True)))
        return table if "symbol" in genes.coords else table.drop(columns="Name")


def existing(result: xr.Dataset, module: int) -> int | None:
    """``module`` if the result has it, else the largest module, if there is any."""
    labels = result["module"].values
    return module if module in labels else 1 if len(labels) else None


def _scan(usable: Usable, correlations: np.ndarray | None, network: str) -> xr.Dataset:
    return scan_powers(usable, network, POWERS, correlations=correlations)


def _network(usable: Usable, correlations: np.ndarray | None, power: int, network: str) -> Network:
    return build_network(usable, power, network, correlations=correlations)


def _cut(network: Network, min_size: int, deep_split: int) -> np.ndarray:
    return unmerged_labels(network, ModuleOptions(min_size, deep_split))


def _modules(unmerged: np.ndarray, network: Network, *options: Any) -> xr.Dataset:
    return find_modules(network, unmerged, ModuleOptions(*options))


def _recut(expr: xr.DataArray, dynamic: xr.Dataset, tree_cut: str, height: float) -> xr.Dataset:
    if tree_cut == "dynamic":
        return dynamic
    return co.merge_modules(expr, co.cut_static(dynamic, height)).assign(dynamic[OF_THE_TREE])


def _few_genes(usable: Usable) -> Usable:
    """A random sample of the genes, in which large modules keep their shares."""
    genes = np.sort(np.random.default_rng(0).permutation(len(usable.values))[:DRAFT_GENES])
    expr = usable.expr.isel(gene=np.flatnonzero(usable.genes)[genes])
    profiles = usable.profiles.alike(usable.values[genes])
    return replace(usable, expr=expr, dropped=np.full(len(genes), ""), profiles=profiles)


def _draft(
    few: Usable,
    usable: Usable,
    power: int,
    network: str,
    min_size: int,
    deep_split: int,
    merge_height: float,
    *recut: Any,
) -> xr.Dataset:
    size = max(min_size * len(few.values) // len(usable.values), _SMALLEST_DRAFT_MODULE)
    built = build_network(few, power, network)
    dynamic = _modules(_cut(built, size, deep_split), built, size, deep_split, merge_height)
    return _recut(few.expr, dynamic, *recut)


def _strengths(graph: nx.Graph) -> list[float]:
    return [abs(r) for *_, r in graph.edges(data="correlation")]


def _strongest_edges(hubs: nx.Graph, hidden_share: float) -> nx.Graph:
    least, graph = np.quantile(_strengths(hubs) or [0], hidden_share), hubs.copy()
    graph.remove_edges_from((a, b) for a, b, r in hubs.edges(data="correlation") if abs(r) < least)
    return graph


def _overlap_blocks(network: Network) -> np.ndarray:
    return block_means(network.overlap, np.argsort(leaf_positions(network.tree)), HEATMAP_SIDE)


def _traits(result: xr.Dataset) -> xr.Dataset | None:
    return module_traits(result) if trait_names(result) else None


class FollowUpStages:
    """The analyses that follow from the modules. Each runs only once its tab is opened.

    A stage gives ``None`` if it needs a module or a trait and there is none.
    """

    def __init__(
        self,
        analysis: ModuleStages,
        other: xr.DataArray | None,
        executor: Callable[[], Executor | None],
    ) -> None:
        self.expr, self.other, self._executor = analysis.expr, other, executor
        modules, network = analysis.modules, analysis.network
        self.selection = Stage("selection", lambda table: table["Gene"].tolist(), analysis.genes)

        trait = Stage("trait", _known_trait, analysis.traits, "trait")
        self.significance = Stage("significance", self._significance, modules, trait)
        self.robustness = Stage("robustness", self._robustness, modules, trait, "module")
        self.screen = Stage("screen", self._screen, modules, trait, "module")

        self.hard_scan = Stage("hard scan", self._hard_scan, "network", "correlation")
        self.removal = Stage("removal", self._removal, "threshold", "network", "correlation")
        weights = Stage("weights", self._weights, "power", "network", "correlation")
        self.concepts = Stage("concepts", co.network_concepts, weights)
        self.neighbors = Stage("neighbors", _neighbors, weights, self.selection, "gene")
        self.gene_map = Stage("gene map", _gene_map, network)

        self.flow = Stage("flow", self._on_executor(co.power_flow), modules)
        self.stability = Stage("stability", self._on_executor(co.module_stability), modules)

        resampling = partial(co.module_stability, resamples=DRAFT_RESAMPLES)
        self.draft_stability = Stage("draft stability", self._on_executor(resampling), modules)
        if other is not None:
            preservation = self._on_executor(co.module_preservation, other)
            self.preservation = Stage("preservation", preservation, modules)
            dynamic = analysis.dynamic
            self.overlap = Stage("module overlap", partial(_overlap, other), modules, dynamic)
            self.consensus = Stage("consensus", lambda r: _consensus(r, self.expr, other), dynamic)
            self.rewiring = Stage("rewiring", self._rewiring, "power", "network", "correlation")

    def _on_executor(
        self, function: Callable[..., xr.Dataset], *more: xr.DataArray
    ) -> Callable[[xr.Dataset], xr.Dataset]:
        return lambda result: function(result, self.expr, *more, executor=self._executor())

    def _significance(self, result: xr.Dataset, trait: str | None) -> xr.Dataset | None:
        return None if trait is None else co.module_significance(result, self.expr, trait)

    def _robustness(self, result: xr.Dataset, trait: str | None, module: int) -> xr.Dataset | None:
        if trait is None or (label := existing(result, module)) is None:
            return None
        return co.robustness(result, self.expr, trait, module=label)

    def _screen(self, result: xr.Dataset, trait: str | None, module: int) -> xr.Dataset | None:
        if trait is None:
            return None
        validation = None
        if self.other is not None:
            with suppress(InputError):  # without the trait there, samples are held out instead
                one_trait(self.other, trait)
                validation = self.other
        label = existing(result, module)
        return co.screen_hubs(result, self.expr, trait, module=label, validation=validation)

    def _hard_scan(self, network: str, correlation: str) -> xr.Dataset:
        return co.hard_threshold(self.expr, THRESHOLDS, network=network, correlation=correlation)

    def _removal(self, threshold: float, network: str, correlation: str) -> xr.Dataset:
        r = co.correlate(self.expr, correlation=correlation)
        return co.removal_response(co.hard_adjacency(r, threshold, network=network))

    def _weights(self, power: int, network: str, correlation: str) -> xr.Dataset:
        r = co.correlate(self.expr, correlation=correlation)
        return co.adjacency(r, power, network=network)

    def _rewiring(self, power: int, network: str, correlation: str) -> xr.Dataset:
        assert self.other is not None
        return co.differential_connectivity(
            self.expr,
            self.other,
            power,
            network=network,
            correlation=correlation,
            executor=self._executor(),
        )


def _known_trait(traits: xr.Dataset | None, trait: str) -> str | None:
    names = [] if traits is None else traits["trait"].values.tolist()
    return trait if trait in names else next(iter(names), None)


def _neighbors(weights: xr.Dataset, hubs: list[str], gene: str) -> xr.Dataset | None:
    """Of the gene that was searched for or, without one, of the module's top two hubs."""
    seeds = hubs[:2] if find_gene(weights, gene) is None else [gene]
    return co.neighborhood(weights, seeds, size=10) if seeds else None


def _gene_map(network: Network) -> xr.Dataset:
    genes = annotations(network.usable.expr.isel(gene=network.usable.genes), "gene")
    coords = {**genes, "other_gene": genes["gene"].values}
    return co.gene_map(xr.DataArray(network.overlap, coords, SQUARE))


def _overlap(other: xr.DataArray, result: xr.Dataset, dynamic: xr.Dataset) -> xr.Dataset:
    position = partners(result, other)[0]
    shared = other[position[position >= 0]]
    return co.module_overlap(result, co.modules(shared, **parameters(dynamic)))


def _consensus(result: xr.Dataset, expr: xr.DataArray, other: xr.DataArray) -> xr.Dataset:
    options = {
        name: v for name, v in parameters(result).items() if name not in ("overlap", "min_kme")
    }
    return co.consensus_modules({"the first": expr, "the second": other}, **options)
