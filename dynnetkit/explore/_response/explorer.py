"""The response explorer's controls, views and the links between them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import param
import xarray as xr

from dynnetkit import plot, simulate
from dynnetkit.coexpression._wgcna.usable_genes import COURSE_GENES
from dynnetkit.core.course_results import small_course
from dynnetkit.core.data import check_timecourse, gene_names, label, levels_of
from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.core.matching import GeneSets
from dynnetkit.core.regulons import Targets
from dynnetkit.core.time_model import arms_of, time_name
from dynnetkit.dynamic import branch_table
from dynnetkit.enrichment import enrich
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call, option
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Input, Settings, Stage
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import (
    FigureView,
    TableView,
    TextView,
    View,
    in_words,
    main_table,
    table_of,
)
from dynnetkit.explore._enrichment_tab import enrichment_tab
from dynnetkit.explore._response.stages import (
    STEPS,
    ResponseStages,
    call_of,
    gene_table,
    module_table,
    regulator_table,
)
from dynnetkit.explore._widgets import controls
from dynnetkit.explore._widgets.text import caption, headline, markup, text_pane
from dynnetkit.plot._response.curves import clearest_module
from dynnetkit.plot._response.genes import busiest_time, heatmap_genes
from dynnetkit.plot._response.regulators import ranked_at
from dynnetkit.plot._response.times import later_times

_NO_TARGETS = (
    "This needs regulators and their targets. On the Data page, give them as the Network: a table "
    "with the columns source, target and weight."
)
_SUMMARIES = {
    "All modules, as eigengenes": "modules",
    "The best regulators, as activities": "regulators",
    "The chosen module's genes": "",
}
_WHOLE_TABLE = {"flex": "0 1 420px"}  # with a third of a laptop's width, its FDR would be cut off
_note = partial(headline, kind="note")


def response(
    course: xr.DataArray,
    targets: Targets | None = None,
    control: str | None = None,
    gene_sets: GeneSets | None = None,
    **settings: Any,
) -> "ResponseExplorer":
    """Explore a time course's responding genes, modules, regulators and branching paths.

    Parameters
    ----------
    course : xarray.DataArray
        A time course of the whole transcriptome.
    targets : networkx.DiGraph or dict, optional
        Regulators and their targets, as from ``dnk.datasets.regulators``.
    control : str, optional
        The name of the control arm. By default, that of ``dnk.design``.
    gene_sets : dict, optional
        Gene sets, which name the modules.
    **settings
        Starting values of the controls: ``case``, ``time_model``, ``time``, ``gene``, ``module``,
        ``regulator``, ``most_variable``, ``merge_height``, ``max_paths`` and ``summary``.

    Returns
    -------
    Explorer
        It shows as a notebook cell's last line. Its ``result`` is that of ``dnk.response.genes``,
        and ``small_course()`` gives the modules or regulators for another explorer.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response()
    >>> dnk.explore.response(course, targets, summary="regulators").small_course().shape
    (30, 6, 7)
    """
    return ResponseExplorer(course, targets, control, gene_sets, **settings)


class ResponseExplorer(Explorer):
    """See ``response``."""

    title = "Response in time"
    function = "response"
    question = "Which genes, modules and regulators respond in a time course, and when?"

    control = param.Parameter("", label="Control arm", doc="Its own change is subtracted.")
    case = param.Parameter("", label="Case arm", doc="The arm to analyse.")
    time_model = option(
        "response.genes",
        "time_model",
        "A spline suits many unreplicated times.",
        objects={"Automatic": "auto", "A mean for each time": "factor", "Spline": "spline"},
    )
    most_variable = param.Integer(
        COURSE_GENES,
        bounds=(500, 10_000),
        step=500,
        label="Genes in modules",
        doc="The most variable ones are used.",
    )
    merge_height = option(
        "coexpression.modules",
        "merge_height",
        "Higher merges more modules.",
        bounds=(0, 0.5),
        step=0.05,
    )
    max_paths = option("dynamic.iohmm", "max_paths", "The most branching paths.", bounds=(2, 12))
    time = param.Number(None, label="Time", doc="Drag, play, or click a heatmap.")
    gene = param.String(label="Find a gene", doc="An id or symbol, or click a row.")
    module = param.String(label="Find a module", doc="Its colour, or click a row.")
    regulator = param.String(label="Find a regulator", doc="Its name, or click a row.")
    summary = param.Selector(
        objects=_SUMMARIES, label="What to send", doc="To Tipping points or Dynamic networks."
    )

    def __init__(
        self,
        course: xr.DataArray,
        targets: Targets | None = None,
        control: str | None = None,
        gene_sets: GeneSets | None = None,
        cache: Cache | None = None,
        network: nx.Graph | None = None,
        **settings: Any,
    ) -> None:
        self.course = course = check_timecourse(course)
        self._arms = levels_of(course["group"].values) if "group" in course.coords else []
        control = arms_of(course).control or "" if control is None else label(control)
        check_choice("control", control, ["", *self._arms])
        cases = [arm for arm in (*arms_of(course).cases, *self._arms) if arm != control]
        start = {"control": control, "case": next(iter(cases), "")}
        super().__init__(caption(course), cache, **start | settings)

        # The data page has one slot for networks, and a directed one holds regulators.
        self.targets, self._naming = targets, ""
        if targets is None and network is not None and network.is_directed():
            self.targets, self._naming = network, "targets = network\n"
        self.analysis = stages = ResponseStages(course, self.targets)
        self._player = controls.Player(self.param["time"])
        self._members = Stage("module genes", _members, stages.modules, "module")
        has_targets = self.targets is not None
        self.arrange(
            result=stages.genes,
            controls=[
                controls.heading("Look closer"),
                self._player,
                *self._controls("gene", "module"),
                *self._controls("regulator", wanted=has_targets),
                *self._controls("summary"),
                controls.heading("Comparison"),
                *self._arm_menus(),
                *self._controls("time_model"),
                controls.heading("Modules and paths"),
                *self._controls("most_variable", "merge_height"),
                *self._controls("max_paths", wanted=has_targets),
            ],
            header=[
                View("Times", self._list_times, stages.genes),
                TextView("Finding", headline, stages.genes),
            ],
            tabs=[
                self._genes_tab(),
                self._one_time_tab(),
                self._modules_tab(gene_sets),
                self._enrichment_tab(gene_sets),
                self._regulators_tab(),
                self._paths_tab(),
            ],
            arguments={"course": course, "targets": self.targets, "gene_sets": gene_sets},
        )

    @classmethod
    def example(cls) -> dict[str, Any]:
        course, targets = simulate.response()
        sets = {f"Targets of {name}": list(genes) for name, genes in targets.adjacency() if genes}
        return {"course": course, "targets": targets, "gene_sets": sets}

    def small_course(self) -> xr.DataArray:
        """The modules' eigengenes as a time course, or the regulators' activities if chosen."""
        if self.summary != "regulators":
            return small_course(self.value(self.analysis.modules))
        if self.targets is None:
            raise InputError(_NO_TARGETS)
        return small_course(self.value(self.analysis.regulators))

    def small_course_code(self) -> str:
        """Python that makes ``small_course()`` from the data, under the name ``course``."""
        summary = self.summary or "modules"
        calls = "".join(self.calls()[name].code(name) for name in ("course", summary))
        return f"{self._naming}{calls}course = dnk.as_timecourse({summary})\n"

    def selection(self) -> list[str]:
        return self.value(self._members)

    def name_parts(self, settings: Settings, value: Callable[[Input], Any]) -> dict[str, str]:
        time = _existing(value(self.analysis.genes), settings["time"])
        names = ("case", "gene", "module", "regulator")
        return {name: str(settings[name]) for name in names} | {"time": f"time {time:g}"}

    def fits(self, name: str, value: Any) -> bool:
        if name in ("control", "case"):
            return value in ("", *self._arms)
        return name != "time" or value in self.course["time"].values.tolist()

    def calls(self) -> dict[str, Call]:
        # The paths are left to the explorer in the script: they fail if too few genes respond.
        names = [name for name in STEPS if name != "paths"]
        names = names if self.targets is not None else [n for n in names if n != "regulators"]
        return {name: call_of(name, self.settings, {}) for name in names}

    def code(self) -> str:
        return self._naming + super().code()

    def _controls(self, *names: str, wanted: bool = True) -> list[Any]:
        return [controls.control(self.param[name]) for name in names if wanted]

    def _arm_menus(self) -> list[Any]:
        if len(self._arms) < 2:
            return []
        control, case = (controls.Menu(self.param[name]) for name in ("control", "case"))

        def list_cases(*_: object) -> None:
            case.offer({arm: arm for arm in self._arms if arm != self.control})

        control.offer({"(the first time)": ""} | {arm: arm for arm in self._arms})
        list_cases()
        self.param.watch(list_cases, "control")
        return [control, case]

    def _at_time(self, title: str, figure: Any, stage: Stage, **options: Any) -> FigureView:
        """A view of ``figure(value, time=...)``."""

        def make(value: xr.Dataset, genes: xr.Dataset, time: float | None) -> Any:
            return figure(value, time=_existing(genes, time))

        return FigureView(title, make, stage, self.analysis.genes, "time", **options)

    def _genes_tab(self) -> Tab:
        genes = self.analysis.genes
        heatmap = self._at_time(
            "Responding genes",
            plot.response_heatmap,
            genes,
            on_tap=self._tap_gene,
            share=1.35,
            also=[main_table("All genes", genes)],
        )
        curves = FigureView("Gene through time", _gene_curves, self.analysis.logs, genes, "gene")
        table = TableView(
            "Genes",
            gene_table,
            genes,
            on_click=lambda row: self.param.update(gene=str(row["Gene"])),
        )
        table.pane.styles = _WHOLE_TABLE
        return Tab("Genes", [[heatmap, curves, table]])

    def _one_time_tab(self) -> Tab:
        genes = self.analysis.genes
        counts = FigureView("Genes by time", plot.response_counts, genes)
        return Tab("When", [[counts, self._at_time("Volcano", plot.response_volcano, genes)]])

    def _modules_tab(self, sets: GeneSets | None) -> Tab:
        modules = self.analysis.modules

        def named(found: xr.Dataset) -> xr.Dataset | None:
            return enrich(found, sets) if sets and found.sizes["module"] else None

        heatmap = self._at_time(
            "Modules through time",
            plot.eigengene_heatmap,
            modules,
            on_tap=self._tap_module,
            share=1.35,
            also=[main_table("Genes of the modules", modules)],
        )
        curves = FigureView(
            "Eigengene through time",
            lambda found, module: plot.eigengene_curves(found, _module(found, module)),
            *(modules, "module"),
        )
        table = TableView(
            "Modules",
            module_table,
            *(modules, Stage("module names", named, modules)),
            on_click=lambda row: self.param.update(module=str(row["Module"])),
        )
        table.pane.styles = _WHOLE_TABLE
        finding = TextView("Module finding", _note, modules)
        return Tab("Modules", [[finding], [heatmap, curves, table]])

    def _enrichment_tab(self, sets: GeneSets | None) -> Tab:
        def whose(found: xr.Dataset, color: str) -> str:
            return markup("label", f"The genes of the {_chosen(found, color)} module")

        tab = enrichment_tab(self._members, sets, self.course)
        if sets:
            tab.rows = [[TextView("Tested", whose, self.analysis.modules, "module")], *tab.rows]
        return tab

    def _regulators_tab(self) -> Tab:
        if self.targets is None:
            return Tab("Regulators", [[text_pane(markup("note", _NO_TARGETS))]])
        found = self.analysis.regulators
        heatmap = self._at_time(
            "Regulators through time",
            plot.regulator_heatmap,
            found,
            on_tap=self._tap_regulator,
            share=1.35,
            also=[table_of("Regulators", regulator_table, found), main_table("Scores", found)],
        )
        ranking = self._at_time(
            "Regulators at one time", plot.regulator_ranking, found, on_tap=self._tap_ranked
        )
        curves = FigureView("Activity through time", _activity_curves, found, "regulator")
        finding = TextView("Regulator finding", _note, found)
        return Tab("Regulators", [[finding], [heatmap, ranking, curves]])

    def _paths_tab(self) -> Tab:
        if self.targets is None:
            return Tab("Branching paths", [[text_pane(markup("note", _NO_TARGETS))]])
        paths = self.analysis.paths
        tree = FigureView(
            "Branching paths",
            plot.branching_paths,
            paths,
            share=2,
            also=[main_table("Genes of the paths", paths)],
        )
        columns = ["regulator", "time", "level", "hits", "fdr"]
        table = TableView(
            "Regulators of branches",
            lambda found: (
                branch_table(found)[columns].rename(columns=in_words).rename(columns={"Fdr": "FDR"})
            ),
            paths,
            on_click=lambda row: self.param.update(regulator=str(row["Regulator"])),
        )
        return Tab("Branching paths", [[TextView("Path finding", _note, paths)], [tree, table]])

    def _list_times(self, result: xr.Dataset) -> None:
        times = later_times(result["log_fold_change"])["time"].values.tolist()
        self.time = _existing(result, self.time)
        self._player.offer({time_name(result, time): float(time) for time in times})

    def _tap_time(self, x: float, times: xr.DataArray) -> None:
        time = float(np.take(times.values, round(x), mode="clip"))
        self.time = time if time in self._player.options.values() else self.time

    def _tap_gene(self, x: float, y: float) -> None:
        shown = heatmap_genes(self.value(self.analysis.genes))
        self._tap_time(x, later_times(shown["log_fold_change"])["time"])
        self.gene = _row(gene_names(shown), y)

    def _tap_module(self, x: float, y: float) -> None:
        found = self.value(self.analysis.modules)
        self._tap_time(x, found["time"])
        self.module = _row(found["module_color"].values.repeat(max(len(self._arms), 1)), y)

    def _tap_regulator(self, x: float, y: float) -> None:
        found = self.value(self.analysis.regulators)
        self._tap_time(x, later_times(found["score"])["time"])
        self.regulator = _row(found["regulator"].values, y)

    def _tap_ranked(self, x: float, y: float) -> None:
        now = ranked_at(self.value(self.analysis.regulators), self.time)
        self.regulator = _row(now["regulator"].values, y)


def _row(names: np.ndarray, y: float) -> str:
    return str(np.take(names, -round(y), mode="clip"))


def _existing(result: xr.Dataset, time: Any) -> float:
    """``time`` if there is a response at it, else the time at which most genes peak."""
    times = later_times(result["log_fold_change"])["time"].values.tolist()
    return time if time in times else busiest_time(result)


def _module(result: xr.Dataset, color: str) -> str | None:
    color = color.strip().lower()
    return color if color in result["module_color"].values.tolist() else None


def _chosen(result: xr.Dataset, color: str) -> str:
    """The chosen module, or the one that responds most clearly."""
    if result.sizes["module"] == 0:
        raise InputError("There are no modules.")
    return _module(result, color) or result["module_color"].values[clearest_module(result)]


def _members(result: xr.Dataset, color: str) -> list[str]:
    return result["gene"].values[result["color"].values == _chosen(result, color)].tolist()


def _gene_curves(logs: xr.DataArray, result: xr.Dataset, query: str) -> Any:
    """The gene that was asked for, or else the one that responds most clearly."""
    best = result["gene"].values[result["p_value"].values.argsort(kind="stable")[0]]
    return plot.gene_curves(logs, query.strip() or best)


def _activity_curves(result: xr.Dataset, query: str) -> Any:
    names = result["regulator"].values.tolist()
    alike = [name for name in names if name.casefold() == query.strip().casefold()]
    return plot.activity_curves(result, alike[0] if alike else query.strip() or None)
