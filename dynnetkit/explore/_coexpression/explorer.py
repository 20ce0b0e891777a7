"""The co-expression explorer's controls, views and the links between them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import param
import xarray as xr

from dynnetkit import plot, simulate
from dynnetkit.coexpression._topology.hard_threshold import THRESHOLDS
from dynnetkit.coexpression._wgcna.linkage import leaf_order
from dynnetkit.coexpression._wgcna.options import NETWORKS
from dynnetkit.core.data import check_expression, find_gene, trait_names
from dynnetkit.core.errors import count
from dynnetkit.core.matching import GeneSets
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import cautions, parameters
from dynnetkit.core.stats.correlation import METHODS
from dynnetkit.explore._coexpression.stages import POWERS, FollowUpStages, ModuleStages, existing
from dynnetkit.explore._coexpression.tabs import choose_module_at, find_clicked_gene, follow_up_tabs
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call, option
from dynnetkit.explore._engine.explorer import Explorer, Tab
from dynnetkit.explore._engine.stages import Settings
from dynnetkit.explore._engine.views import FigureView, TableView, TextView, View
from dynnetkit.explore._enrichment_tab import enrichment_tab
from dynnetkit.explore._widgets.controls import Menu, control, heading
from dynnetkit.explore._widgets.text import caption, markup, summary, text_pane
from dynnetkit.plot._dendrogram import overlap_blocks

# The correlations, and the overlaps of the present power and its two neighbours.
_MATRICES_KEPT = 4
_option = partial(option, "coexpression.modules")


def coexpression(
    expr: xr.DataArray,
    other: xr.DataArray | None = None,
    gene_sets: GeneSets | None = None,
    **settings: Any,
) -> "ModuleExplorer":
    """Explore co-expression modules, with the soft-threshold power on a slider.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    other : xarray.DataArray, optional
        A second data set, in which modules are compared and screened genes are validated.
    gene_sets : dict, optional
        Gene sets in which the chosen genes are tested for enrichment.
    **settings
        Starting values of the controls: ``power`` (by default the suggested one), ``network``,
        ``correlation``, ``deep_split``, ``min_size`` and ``merge_height``.

    Returns
    -------
    Explorer
        It shows as a notebook cell's last line. Its ``result`` is that of
        ``dnk.coexpression.modules`` for the present settings.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.explore.coexpression(expr, power=4).result.sizes["module"]
    3
    """
    return ModuleExplorer(expr, other=other, gene_sets=gene_sets, **settings)


class ModuleExplorer(Explorer):
    """See ``coexpression``."""

    title = "Co-expression modules"
    question = "Which genes work together, and which traits do they follow?"

    power = param.Integer(
        6, bounds=(POWERS[0], POWERS[-1]), doc="Higher powers mute weak correlations."
    )
    network = _option("network", "Unsigned also links opposite genes.", objects=list(NETWORKS))
    correlation = _option(
        "correlation", "Spearman and bicor resist outliers.", objects=list(METHODS)
    )
    deep_split = _option("deep_split", "Higher values give more, smaller modules.", bounds=(0, 4))
    min_size = _option(
        "min_size", "The fewest genes in a module.", bounds=(3, 200), label="Minimum size"
    )
    merge_height = _option(
        "merge_height", "Modules merge above r = 1 − height.", bounds=(0, 1), step=0.01
    )
    module = param.Integer(1, bounds=(1, None), doc="Or click the tree or the trait heatmap.")
    edge_threshold = param.Number(
        0.7, bounds=(0, 1), step=0.01, doc="The share of weak hub edges hidden."
    )
    gene = param.String(label="Find a gene", doc="An id or symbol; Enter shows its module.")
    trait = param.String(doc="The trait that genes are tested against.")
    threshold = param.Number(
        0.6,
        bounds=(THRESHOLDS[0], THRESHOLDS[-1]),
        step=0.05,
        label="Hard threshold",
        doc="The top row links genes above it.",
    )

    def __init__(
        self,
        expr: xr.DataArray,
        cache: Cache | None = None,
        *,
        other: xr.DataArray | None = None,
        gene_sets: GeneSets | None = None,
        **settings: Any,
    ) -> None:
        self.expr = expr = check_expression(expr)
        super().__init__(caption(expr), cache, **settings)
        has_room = _MATRICES_KEPT * 4 * len(on_log_scale(expr)) ** 2 < self.values.cache.max_bytes
        self.analysis = stages = ModuleStages(expr, has_room)
        other = None if other is None else check_expression(other)
        self.study = FollowUpStages(stages, other, lambda: self.executor)
        if "power" not in settings:
            self.power = int(self.value(stages.scan)["suggested_power"])

        self._menu = Menu(self.param["module"])
        self.arrange(
            result=stages.modules,
            controls=[
                heading("Network"),
                *(control(self.param[name]) for name in ("power", "network", "correlation")),
                heading("Modules"),
                *(control(self.param[name]) for name in ("deep_split", "min_size", "merge_height")),
                heading("Look closer"),
                self._menu,
                *(control(self.param[name]) for name in ("edge_threshold", "gene")),
            ],
            header=[
                View("Module menu", self._list_modules, stages.modules),
                TextView("Finding", _headline, stages.scan, stages.modules, stages.traits),
                TextView("Gene", self._locate, stages.modules, "gene", margin=(0, 10)),
            ],
            tabs=[
                self._network_tab(),
                self._traits_tab(),
                self._genes_tab(),
                enrichment_tab(self.study.selection, gene_sets, expr),
                *follow_up_tabs(self, stages, self.study),
            ],
        )
        self.tab_bar.sx = {"& .MuiTab-root": {"minWidth": 0, "px": 1.4}}  # ten must fit in a row
        self._located = ""

    @classmethod
    def example(cls) -> dict[str, Any]:
        expr, other = simulate.coexpression_pair()
        return {"expr": expr, "other": other, "gene_sets": simulate.module_gene_sets(expr)}

    def selection(self) -> list[str]:
        return list(self.value(self.study.selection))

    def networks(self) -> dict[str, Callable[[], nx.Graph]]:
        return {"Hub network": lambda: self.value(self.analysis.hubs)}

    def ahead(self, settings: Settings) -> Iterator[Settings]:
        if self.analysis.has_room:
            yield from ({"power": p} for p in (self.power + 1, self.power - 1) if p in POWERS)
        yield from ({"deep_split": split} for split in range(5) if split != self.deep_split)

    def calls(self) -> dict[str, Call]:
        return {
            "result": Call.from_settings("coexpression.modules", {"expr": self.expr}, self.settings)
        }

    def _network_tab(self) -> Tab:
        stages = self.analysis

        def of_scan(title: str, figure: Any, **options: Any) -> FigureView:
            return FigureView(
                title,
                lambda scan, power: figure(scan, power=power),
                stages.scan,
                "power",
                sweep={"power": POWERS},
                **options,
            )

        fit = [
            of_scan("Scale-free fit", plot.scale_free_fit, on_tap=self._tap_power),
            of_scan("Mean connectivity", plot.mean_connectivity, on_tap=self._tap_power),
            of_scan("Degree distribution", plot.degree_distribution),
        ]
        tree = FigureView(
            "Gene tree",
            lambda result, module: plot.tree(result, module=existing(result, module) or 0),
            stages.modules,
            "module",
            on_tap=self._tap_tree,
            share=1.7,
        )
        hubs = FigureView(
            "Hub network",
            lambda graph, threshold: plot.hub_network(graph, hide=threshold),
            stages.hubs,
            "edge_threshold",
        )
        return Tab("Power and modules", [fit, [tree, hubs]])

    def _traits_tab(self) -> Tab:
        stages = self.analysis
        overlap = FigureView(
            "Overlap heatmap", overlap_blocks, stages.modules, stages.overlap_blocks
        )
        traits: Any = text_pane(markup("note", "Give a sample sheet to relate modules to traits."))
        if trait_names(self.expr):
            traits = FigureView(
                "Modules and traits",
                plot.module_traits,
                stages.traits,
                on_tap=self._tap_traits,
                share=1.1,
            )
        return Tab("Overlap and traits", [[overlap, traits]])

    def _genes_tab(self) -> Tab:
        stages = self.analysis
        heatmap = FigureView(
            "Module expression",
            lambda result, module: plot.module_expression(
                result, self.expr, existing(result, module)
            ),
            stages.modules,
            "module",
            share=1.4,
        )
        table = TableView(
            "Module genes",
            lambda table: table,
            stages.genes,
            on_click=partial(find_clicked_gene, self),
        )
        return Tab("Module genes", [[heatmap, table]])

    def _list_modules(self, result: xr.Dataset) -> None:
        rows = zip(
            *(result[name].values.tolist() for name in ("module_color", "module_size", "module")),
            strict=True,
        )
        self._menu.offer({f"{color} ({count(size, 'gene')})": label for color, size, label in rows})

    def _locate(self, result: xr.Dataset, query: str) -> str:
        """Say where the gene is; on a new search, also choose its module."""
        is_new, self._located = query != self._located, query
        if not query.strip():
            return ""
        if (index := find_gene(result, query)) is None:
            return markup("caution", f"No gene is called {query}.")
        gene = result.isel(gene=index)
        if (label := gene["label"].item()) == 0:
            reason = gene["dropped"].item()
            return markup(
                "note",
                f"{query} was left out: {reason}." if reason else f"{query} is in no module.",
            )
        if is_new:
            self.module = label
        kme = gene["kme"].sel(module=label).item()
        return markup("note", f"{query} is in {gene['color'].item()}, with kME {kme:.2f}.")

    def _tap_power(self, x: float, y: float) -> None:
        self.power = int(np.clip(round(x), POWERS[0], POWERS[-1]))

    def _tap_tree(self, x: float, y: float) -> None:
        result = self.value(self.analysis.modules)
        label = np.take(result["label"].values[leaf_order(result)], round(x), mode="clip")
        self.module = int(label) or self.module

    def _tap_traits(self, x: float, y: float) -> None:
        choose_module_at(self, self.analysis, -y, x)


def _headline(scan: xr.Dataset, result: xr.Dataset, traits: xr.Dataset | None) -> str:
    power = parameters(result)["power"]
    results = [scan, result] if traits is None else [scan, result, traits]
    findings = [
        scan.attrs["finding"],
        f"At power {power}:",
        *(r.attrs["finding"] for r in results[1:]),
    ]
    return summary(findings, [caution for each in results for caution in cautions(each)])
