"""The co-expression explorer's controls, views and the links between them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import param
import xarray as xr

from dynnetkit import plot, simulate
from dynnetkit.coexpression._topology.hard_threshold import THRESHOLDS
from dynnetkit.coexpression._wgcna.linkage import leaf_order
from dynnetkit.coexpression._wgcna.options import NETWORKS
from dynnetkit.core.data import check_expression, gene_names, trait_names
from dynnetkit.core.errors import count
from dynnetkit.core.matching import GeneSets
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import cautions, parameters
from dynnetkit.core.stats.correlation import METHODS
from dynnetkit.explore._coexpression.stages import (
    DRAFT_GENES,
    OF_THE_TREE,
    POWERS,
    FollowUpStages,
    ModuleStages,
    existing,
)
from dynnetkit.explore._coexpression.tabs import choose_module_at, find_clicked_gene, follow_up_tabs
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call, option
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Input, Settings, Stage
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import (
    Draft,
    FigureView,
    TableView,
    TextView,
    View,
    main_table,
    network_of,
)
from dynnetkit.explore._enrichment_tab import enrichment_tab
from dynnetkit.explore._widgets.controls import Menu, control, heading
from dynnetkit.explore._widgets.text import caption, markup, summary, text_pane
from dynnetkit.plot._dendrogram import overlap_blocks

# The correlations, and the overlaps of the present power and its two neighbours.
_MATRICES_KEPT = 4
_MOST_PROBES = 8
_MOST_GENES_WITHOUT_DRAFT = 6000  # their exact modules take under 2 s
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
        ``correlation``, ``deep_split``, ``min_size``, ``merge_height``, ``tree_cut`` ("dynamic" or
        "static", at ``cut_height``) and ``module`` (by default the one that tracks a trait best).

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
    function = "coexpression"
    question = "Which genes work together, and which traits do they follow?"

    power = param.Integer(
        6, bounds=(POWERS[0], POWERS[-1]), doc="Higher powers mute weak correlations."
    )
    network = _option("network", "Unsigned also links opposite genes.", objects=list(NETWORKS))
    correlation = _option(
        "correlation", "Spearman and bicor resist outliers.", objects=list(METHODS)
    )
    tree_cut = param.Selector(
        objects={"Dynamic": "dynamic", "Static": "static"},
        doc="By the branches' shapes, or at one height.",
    )
    cut_height = param.Number(
        0.95, bounds=(0.5, 1), step=0.005, doc="Each branch below it is a module."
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
    hub_genes = param.Integer(24, bounds=(5, 60), doc="How many the hub network shows.")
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
        self._genes = len(on_log_scale(expr))
        has_room = _MATRICES_KEPT * 4 * self._genes**2 < self.values.cache.max_bytes
        self.analysis = stages = ModuleStages(expr, has_room)
        other = None if other is None else check_expression(other)
        self.study = FollowUpStages(stages, other, lambda: self.executor)
        if "power" not in settings:
            self.power = int(self.value(stages.scan)["suggested_power"])

        self._menu = Menu(self.param["module"])
        # The genes of the module that the user chose. It is found again by them at other settings.
        self._followed: np.ndarray | None = None
        self._is_chosen, self._is_following = "module" in settings, False
        self._located = self.gene if self._is_chosen else ""
        self.param.watch(self._note_choice, "module")
        self.arrange(
            result=stages.modules,
            controls=[
                heading("Network"),
                *(control(self.param[name]) for name in ("power", "network", "correlation")),
                heading("Modules"),
                control(self.param["tree_cut"]),
                self.only_if(lambda: self.tree_cut == "static", control(self.param["cut_height"])),
                self.only_if(lambda: self.tree_cut == "dynamic", control(self.param["deep_split"])),
                *(control(self.param[name]) for name in ("min_size", "merge_height")),
                heading("Look closer"),
                self._menu,
                *(control(self.param[name]) for name in ("gene", "edge_threshold", "hub_genes")),
            ],
            header=[
                View("Module menu", self._list_modules, stages.modules, stages.traits),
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
            arguments={"expr": expr, "other": other, "gene_sets": gene_sets},
        )
        # Ten must fit in a row.
        self.tab_bar.sx = self.tab_bar.sx | {"& .MuiTab-root": {"minWidth": 0, "px": 1.4}}

    @classmethod
    def example(cls) -> dict[str, Any]:
        expr, other = simulate.coexpression_pair()
        return {"expr": expr, "other": other, "gene_sets": simulate.module_gene_sets(expr)}

    def selection(self) -> list[str]:
        return list(self.value(self.study.selection))

    def restore(self, state: Mapping[str, Any]) -> None:
        self._located = str(state.get("settings", {}).get("gene", ""))
        super().restore(state)
        if "module" in state.get("settings", {}):
            self._note_choice()

    def name_parts(self, settings: Settings, value: Callable[[Input], Any]) -> dict[str, str]:
        result, words = value(self.analysis.modules), {"power": f"power {settings['power']}"}
        if (label := existing(result, settings["module"])) is not None:  # type: ignore[arg-type]
            words["module"] = result["module_color"].sel(module=label).item()
        return words | {"trait": str(settings["trait"])}

    def ahead(self, settings: Settings) -> Iterator[Settings]:
        if self.analysis.has_room:
            yield from ({"power": p} for p in (self.power + 1, self.power - 1) if p in POWERS)
        yield from ({"deep_split": split} for split in range(5) if split != self.deep_split)

    def calls(self) -> dict[str, Call]:
        # The dynamic cut has a cut_height too, which the control does not set.
        settings = self.settings | {"cut_height": None}
        modules = Call.from_settings("coexpression.modules", {"expr": self.expr}, settings)
        if self.tree_cut == "dynamic":
            return {"result": modules}
        return {
            "tree": modules,
            "cut": Call("coexpression.cut_static", [("tree", None)], {"height": self.cut_height}),
            "result": Call("coexpression.merge_modules", [("expr", None), ("cut", None)]),
        }

    def code(self) -> str:
        is_static = self.tree_cut == "static"
        tree = f"result = result.assign(tree[{OF_THE_TREE}])\n" if is_static else ""
        return super().code() + tree

    def _draft(self, figure: Callable[..., Any], stage: Stage) -> Draft | None:
        if self._genes <= _MOST_GENES_WITHOUT_DRAFT:
            return None
        note = f"{DRAFT_GENES:,} random genes of {self._genes:,}. Modules and colours will change."
        return Draft(note, figure, stage, awaits=self.analysis.network)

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
            of_scan(
                "Scale-free fit",
                plot.scale_free_fit,
                on_tap=self._tap_power,
                also=[main_table("Power scan", stages.scan)],
            ),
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
            draft=self._draft(plot.tree, stages.draft),
            also=[main_table("All genes and their modules", stages.modules)],
        )
        hubs = FigureView(
            "Hub network",
            partial(plot.hub_network, hide=0),
            stages.strong_hubs,
            also=[
                network_of("Hub network", lambda graph: graph, stages.strong_hubs),
                network_of("Whole module", stages.whole_module, stages.modules, stages.strong_hubs),
            ],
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
                draft=self._draft(plot.module_traits, stages.draft_traits),
                also=[main_table("Modules and traits", stages.traits)],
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

    def _note_choice(self, *_: object) -> None:
        if not self._is_following:
            result = self.values.known(self.analysis.modules, self.settings)
            is_known = isinstance(result, xr.Dataset)
            self._followed = result["label"].values == self.module if is_known else None
            self._is_chosen = True

    def _list_modules(self, result: xr.Dataset, traits: xr.Dataset | None) -> None:
        """Offer the modules, and choose the one that has most of the chosen one's genes."""
        labels, module = result["label"].values, self.module
        if self._followed is not None:
            shared = np.bincount(labels[self._followed & (labels > 0)])
            module = int(shared.argmax()) if len(shared) else module
        elif not self._is_chosen and traits is not None:
            module = _named_module(traits) or module
        rows = zip(
            *(result[name].values.tolist() for name in ("module_color", "module_size", "module")),
            strict=True,
        )
        self._is_following = True
        self.module = module
        self._menu.offer({f"{color} ({count(size, 'gene')})": label for color, size, label in rows})
        self._is_following = False
        if self._followed is None and labels.any():
            self._followed = labels == self.module

    def _locate(self, result: xr.Dataset, query: str) -> str:
        """Say where each probe of the gene is; on a new search, also choose a module."""
        is_new, self._located = query != self._located, query
        if not (wanted := query.strip().lower()):
            return ""
        names = np.strings.lower([result["gene"].values.astype(str), gene_names(result)])
        probes = [result.isel(gene=row) for row in np.flatnonzero((names == wanted).any(axis=0))]
        if not probes:
            return markup("caution", f"No gene is called {query}.")
        labels = [label for probe in probes if (label := probe["label"].item())]
        if is_new and labels and self.module not in labels:
            self.module = labels[0]
        if len(probes) == 1:
            return markup("note", f"{query} {_place_of(probes[0])}.")
        places = "; ".join(
            f"{one['gene'].item()} {_place_of(one)}" for one in probes[:_MOST_PROBES]
        )
        return markup("note", f"{query} has {len(probes)} probes: {places}.")

    def _tap_power(self, x: float, y: float) -> None:
        self.power = int(np.clip(round(x), POWERS[0], POWERS[-1]))

    def _tap_tree(self, x: float, y: float) -> None:
        result = self.values.known(self.analysis.modules, self.settings)
        if isinstance(result, xr.Dataset):
            label = np.take(result["label"].values[leaf_order(result)], round(x), mode="clip")
            self.module = int(label) or self.module

    def _tap_traits(self, x: float, y: float) -> None:
        choose_module_at(self, self.analysis, -y, x)


def _named_module(traits: xr.Dataset) -> int | None:
    """The module that the finding on traits starts with, if it names one."""
    colors = traits["module_color"].values.tolist()
    first = traits.attrs["finding"].split()[0].lower()
    return traits["module"].values[colors.index(first)].item() if first in colors else None


def _place_of(gene: xr.Dataset) -> str:
    if label := gene["label"].item():
        kme = gene["kme"].sel(module=label).item()
        return f"is in {gene['color'].item()}, with kME {kme:.2f}"
    reason = gene["dropped"].item() if "dropped" in gene else ""
    return f"was left out: {reason}" if reason else "is in no module"


def _headline(scan: xr.Dataset, result: xr.Dataset, traits: xr.Dataset | None) -> str:
    power = parameters(result)["power"]
    results = [scan, result] if traits is None else [scan, result, traits]
    findings = [
        scan.attrs["finding"],
        f"At power {power}:",
        *(r.attrs["finding"] for r in results[1:]),
    ]
    return summary(findings, [caution for each in results for caution in cautions(each)])
