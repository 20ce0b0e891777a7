"""The subnetwork explorer's controls, views and the links between them."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import networkx as nx
import param
import xarray as xr

from dynnetkit import plot, simulate
from dynnetkit.core.data import check_expression
from dynnetkit.core.design.facts import control_of, design
from dynnetkit.core.matching import GeneSets, check_sets
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call, option
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Input, Settings
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import FigureView, TextView, View, main_table
from dynnetkit.explore._enrichment_tab import enrichment_tab
from dynnetkit.explore._subnetworks.editor import Editor
from dynnetkit.explore._subnetworks.edits import FROZEN, shown_ticks, ticked
from dynnetkit.explore._subnetworks.paths import PathSettings, path_tabs
from dynnetkit.explore._subnetworks.stages import (
    SubnetworkStages,
    as_changes,
    class_names,
    ranked_table,
)
from dynnetkit.explore._subnetworks.widgets import CheckTable, Items
from dynnetkit.explore._widgets.controls import Menu, control, heading
from dynnetkit.explore._widgets.text import caption, headline, markup
from dynnetkit.io.expression import as_expression
from dynnetkit.subnetworks._active.search import SEARCHES

_METHODS = {
    "iCOSSY": "icossy",
    "COSSY (original)": "cossy",
    "Active, greedy": "greedy",
    "Active, annealing": "annealing",
}
_NORMALIZATIONS = {
    "As in the method": "usual",
    "Fuzzy rank": "fuzzy",
    "Quantile and z": "quantile",
    "None": "none",
}
_TESTS = {"As in the method": "usual", "Welch's t": "welch", "Median and IQR": "iqr"}
_option = partial(option, "subnetworks.cossy")


def subnetworks(
    expr: xr.DataArray,
    network: nx.Graph | GeneSets,
    phenotype: str = "phenotype",
    gene_sets: GeneSets | None = None,
    **settings: Any,
) -> "SubnetworkExplorer":
    """Explore the subnetworks that tell classes apart: rank, stitch, edit and download them.

    Parameters
    ----------
    expr : xarray.DataArray or table
        Expression with dims ``(gene, sample)``. A time course adds tabs for timed flow and
        signalling pathways. Or p-values for active subnetworks: a table or file from DESeq2, edgeR
        or limma, or a result of ``dnk.preprocess.differential``.
    network : networkx.Graph or dict
        An interaction network, or gene sets to use as subnetworks.
    phenotype : str, default "phenotype"
        The sample annotation that gives the classes.
    gene_sets : dict, optional
        Gene sets in which the chosen genes are tested for enrichment.
    **settings
        Starting values of the controls: ``method`` ("icossy", "cossy", or "greedy" and "annealing"
        for active subnetworks), ``classes``, ``normalization``, ``test``, ``top``,
        ``permutations``, ``chosen`` (the names to tick), ``stitch`` and ``min_change``.

    Returns
    -------
    Explorer
        It shows as a notebook cell's last line. Its ``result`` is the ranking and its ``graph`` the
        edited network. ``open(graph)`` shows a network that was saved.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> int(dnk.explore.subnetworks(expr, network, top=3).result.selected.sum())
    3
    """
    return SubnetworkExplorer(expr, network, phenotype, gene_sets, **settings)


class SubnetworkExplorer(Explorer, PathSettings):
    """See ``subnetworks``."""

    title = "Context-specific subnetworks"
    function = "subnetworks"
    question = "Which parts of a network tell my classes of samples apart?"

    method = param.Selector(objects=_METHODS, doc="COSSY ranks parts; active grows them.")
    phenotype = param.String("phenotype", doc="The annotation that gives the classes.")
    classes = Items(None, [str], doc="Red genes are higher in the first named.")
    normalization = param.Selector(
        objects=_NORMALIZATIONS, label="Normalisation", doc="Fuzzy ranks tame outliers."
    )
    test = param.Selector(objects=_TESTS, doc="Picks five representatives.")
    top = _option("top", "How many are listed and vote.", bounds=(1, 50), label="Subnetworks")
    permutations = _option("permutations", "Shuffled runs behind the p-values.", bounds=(0, 999))
    stitch = param.Boolean(False, doc="Join the ticked ones through the network.")
    min_change = param.Number(
        0,
        bounds=(0, 3),
        step=0.1,
        label="Least log fold change",
        doc="Hides genes that change less.",
    )
    chosen = Items(None, [str], doc="The ticked subnetworks; by default the first.")
    added = Items((), [str], doc="Genes added from the whole network.")
    added_to = Items((), [(str, str)], doc="(gene, subnetwork) for each gene added to one.")
    removed = Items((), [str], doc="Genes taken out of the figure.")
    moved = Items((), [(str, float, float)], doc="(gene, x, y) for each gene that was dragged.")
    opened = Items(None, FROZEN, doc="A saved network, shown with any ticked subnetworks.")

    def __init__(
        self,
        expr: xr.DataArray,
        network: nx.Graph | GeneSets,
        phenotype: str = "phenotype",
        gene_sets: GeneSets | None = None,
        cache: Cache | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(expr, xr.DataArray) and "time" in expr.dims:
            expr = as_expression(expr)
            self.data_code += "expr = dnk.as_expression(expr)\n"
        given, is_table = expr, not isinstance(expr, xr.DataArray)
        self.expr = expr = check_expression(as_changes(expr) if is_table else expr)
        self.network = network if isinstance(network, nx.Graph) else check_sets(network)
        self._class_names = class_names(expr)
        if phenotype == "phenotype" and phenotype not in expr.coords:
            group = design(expr).group
            names = [group] if group in self._class_names else list(self._class_names)
            phenotype = str(next(iter(names), phenotype))
        self.analysis = stages = SubnetworkStages(
            expr, self.network, lambda: self.executor, given if is_table else None
        )
        if stages.uses_p_values(phenotype):
            # One condition, since opposite changes would cancel in a mean over all.
            first = (str(expr["sample"].values[0]),)
            settings = {"method": "greedy", "top": 5, "classes": first} | settings
        super().__init__(caption(expr), cache, phenotype=phenotype, **settings)

        if stages.uses_p_values(phenotype):
            self.param["method"].objects = {k: v for k, v in _METHODS.items() if v in SEARCHES}
        phenotypes, self._classes = Menu(self.param["phenotype"]), Menu(self.param["classes"])
        phenotypes.offer({name: name for name in (phenotype, *self._class_names)})
        self._offer_classes(self.classes)
        self.param.watch(lambda _: self._offer_classes(None), "phenotype")
        self.editor = editor = Editor(self, stages)
        self.table = CheckTable(
            "Ranking",
            ranked_table,
            stages.result,
            on_tick=lambda names: editor.change(chosen=names),
            also=[main_table("All subnetworks", stages.result)],
        )
        ticks = View("Ticks", self._show_ticks, stages.result, "chosen", "opened")
        self.arrange(
            result=stages.result,
            controls=[
                heading("Ranking"),
                control(self.param["method"]),
                *([phenotypes] if len(phenotypes.options) > 1 else []),
                self.only_if(lambda: len(self._classes.options) > 1, self._classes),
                *(
                    self.only_if(self._is_cossy, control(self.param[name]))
                    for name in ("normalization", "test")
                ),
                control(self.param["top"]),
                *editor.controls(),
            ],
            header=[TextView("Finding", headline, stages.result), ticks, editor.follower],
            tabs=[
                Tab("Subnetworks", [[self.table, editor.figure], editor.tools]),
                self._evidence_tab(),
                self._single_genes_tab(),
                self._classifier_tab(),
                enrichment_tab(stages.genes, gene_sets, expr),
                *path_tabs(self, expr, self.network),
            ],
            arguments={"expr": given, "network": self.network, "gene_sets": gene_sets},
        )

    @classmethod
    def example(cls) -> dict[str, Any]:
        expr, network = simulate.subnetworks()
        communities = expr["gene"].to_series().groupby(expr["community"].values)
        sets = {f"Community {number}": genes.tolist() for number, genes in communities}
        return {"expr": expr, "network": network, "gene_sets": sets}

    @property
    def graph(self) -> nx.Graph:
        """The network on screen, with each node's place as ``x`` and ``y``."""
        return self.value(self.analysis.graph).copy()

    def open(self, graph: nx.Graph) -> None:
        """Show a network that was saved, coloured by the present result, to edit it further."""
        self.editor.open(graph)

    def selection(self) -> list[str]:
        return self.value(self.analysis.genes)

    def name_parts(self, settings: Settings, value: Callable[[Input], Any]) -> dict[str, str]:
        names = shown_ticks(value(self.analysis.result), settings["chosen"], settings["opened"])  # type: ignore[arg-type]
        return {"method": str(settings["method"]), "chosen": " ".join(names)}

    def ahead(self, settings: Settings) -> Iterator[Settings]:
        yield {"stitch": not self.stitch}

    def fits(self, name: str, value: Any) -> bool:
        if name == "classes":
            return value in self._classes.options.values()
        return name != "phenotype" or value in self._class_names

    def calls(self) -> dict[str, Call]:
        return {"result": self.analysis.call(self.settings)}

    def _is_cossy(self) -> bool:
        return self.method in ("icossy", "cossy")

    def _evidence_tab(self) -> Tab:
        heatmap = FigureView(
            "Representatives",
            lambda result, chosen: plot.representative_heatmap(
                result, self.expr, ticked(result, chosen)
            ),
            self.analysis.result,
            "chosen",
            share=1.2,
        )
        chance = FigureView("Against chance", plot.subnetwork_significance, self.analysis.result)
        return Tab("Evidence", [[heatmap, chance]])

    def _single_genes_tab(self) -> Tab:
        tested = self.analysis.differential
        finding = TextView("Single genes", partial(headline, kind="note"), tested)
        volcano = FigureView(
            "Volcano", plot.volcano, tested, also=[main_table("Differential expression", tested)]
        )
        return Tab(
            "Single genes",
            [[finding], [volcano]],
            applies=lambda: not self.analysis.uses_p_values(self.phenotype),
        )

    def _classifier_tab(self) -> Tab:
        accuracy = self.analysis.accuracy
        text = TextView("Accuracy", lambda result: markup("label", result.finding), accuracy)
        votes = FigureView(
            "Votes", plot.class_votes, accuracy, also=[main_table("Votes", accuracy)]
        )
        return Tab("Classifier", [[text], [votes]], applies=self._is_cossy, is_slow=True)

    def _offer_classes(self, wanted: tuple[str, ...] | None) -> None:
        names = self._class_names.get(self.phenotype, [])
        # A fold change is always over the design's control, so that is named last.
        usual = control_of(self.expr, self.phenotype) if names else None
        names = sorted(names, key=lambda name: name != usual)
        options: dict[str, tuple[str, ...] | None] = {"All": None}
        if self.analysis.uses_p_values(self.phenotype):
            conditions = tuple(self.expr["sample"].values.astype(str).tolist())
            options = {name: (name,) for name in conditions}
            options |= {"All together": conditions} if len(conditions) > 1 else {}
        elif len(names) == 2:
            reference, case = names
            options = {f"{case} against {reference}": None}
            if reference != usual:
                options[f"{reference} against {case}"] = case, reference
        else:
            options |= {f"{b} against {a}": (a, b) for a, b in combinations(names, 2)}
        if wanted and wanted not in options.values():
            options[", ".join(map(str, wanted))] = wanted
        self._classes.offer(options)

    def _show_ticks(self, result: xr.Dataset, chosen: tuple | None, opened: tuple | None) -> None:
        self.table.tick(shown_ticks(result, chosen, opened))
