"""The tipping-point explorer's controls, views and the links between them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import param
import xarray as xr

from dynnetkit import plot, simulate
from dynnetkit.core.data import check_timecourse, find_gene, label
from dynnetkit.core.design.facts import design
from dynnetkit.core.errors import check_choice
from dynnetkit.core.matching import GeneSets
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
    main_table,
    network_of,
)
from dynnetkit.explore._enrichment_tab import enrichment_tab
from dynnetkit.explore._tipping.stages import (
    METHODS,
    SETTINGS,
    TippingStages,
    biomarker_table,
    existing,
    turnover_table,
)
from dynnetkit.explore._widgets import controls
from dynnetkit.explore._widgets.text import caption, headline, markup, text_pane
from dynnetkit.plot._layout import Layout, node_at
from dynnetkit.plot._style import Figure, escaped_title
from dynnetkit.plot._tipping.networks import PERIODS
from dynnetkit.tipping._arms import FEWEST_REPLICATES, groups, place_name, time_names
from dynnetkit.tipping._iscore.differential_network import BASELINES
from dynnetkit.tipping._top_genes import differential_network, ranked_genes, time_position

_BORROWED = (
    "This index picks genes but tests no edges. The networks show its genes with the edges and "
    "local scores of the I-score."
)
_option = partial(option, "tipping.iscore")


def tipping(
    course: xr.DataArray,
    network: nx.Graph | None = None,
    control: str | None = None,
    gene_sets: GeneSets | None = None,
    **settings: Any,
) -> "TippingExplorer":
    """Explore a time course for a tipping point, with the candidate time on a slider.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    network : networkx.Graph, optional
        An interaction network. Without one, each gene is joined to its five most correlated genes.
    control : str, optional
        The name of the control arm. By default, that of ``dnk.design``.
    gene_sets : dict, optional
        Gene sets in which the chosen genes are tested for enrichment.
    **settings
        Starting values of the controls: ``method`` ("iscore", "dnb", "ic" or "landscape"), ``time``
        (by default the peak), ``case``, ``alpha``, ``switch_prior``, ``baseline``, ``summary``
        and ``gene``.

    Returns
    -------
    Explorer
        It shows as a notebook cell's last line. Its ``result`` is that of ``dnk.tipping`` for the
        present settings.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> dnk.explore.tipping(course, network).result.peak_time.item()
    6.0
    """
    return TippingExplorer(course, network, control, gene_sets, **settings)


class TippingExplorer(Explorer):
    """See ``tipping``."""

    title = "Tipping points"
    function = "tipping"
    question = "When is the system about to change state, and which genes give the warning?"

    time = param.Number(None, label="Candidate", doc="Drag, play, or click a curve.")
    method = param.Selector(objects=list(METHODS.values()), doc="Landscape suits single samples.")
    alpha = _option(
        "alpha", "The p-value at which a gene or edge changes.", bounds=(0.005, 0.2), step=0.005
    )
    switch_prior = _option(
        "switch_prior",
        "The chance to leave the normal state.",
        bounds=(0.01, 0.5),
        step=0.01,
    )
    baseline = _option("baseline", "The times to compare with.", objects=list(BASELINES))
    summary = _option(
        "summary",
        "The plain mean dilutes a small module.",
        objects={"Focused mean": "focused", "Plain mean (as published)": "mean"},
    )
    control = param.Parameter("", label="Control arm", doc="Picks centre genes; scored alongside.")
    case = param.Parameter("", label="Case arm", doc="The group to analyse.")
    gene = param.String(label="Find a gene", doc="An id or symbol, or click a node or a row.")

    def __init__(
        self,
        course: xr.DataArray,
        network: nx.Graph | None = None,
        control: str | None = None,
        gene_sets: GeneSets | None = None,
        cache: Cache | None = None,
        **settings: Any,
    ) -> None:
        self.course = course = check_timecourse(course)
        super().__init__(caption(course), cache, **starting_settings(course, control, settings))
        self.analysis = stages = TippingStages(course, network, lambda: self.executor)
        self._times = course["time"].values.astype(float).tolist()
        self._player, self._peak = controls.Player(self.param["time"]), None
        methods = controls.Menu(self.param["method"])
        methods.offer(METHODS)

        self.arrange(
            result=stages.result,
            controls=[
                controls.heading("Look closer"),
                self._player,
                controls.control(self.param["gene"]),
                controls.heading("Score"),
                methods,
                *map(self._score_control, SETTINGS[3:]),
                *self._arm_menus(),
            ],
            header=[
                View("Candidate times", self._list_times, stages.result),
                TextView("Finding", headline, stages.result),
                TextView("Gene", _locate, stages.result, "gene", margin=(0, 10)),
            ],
            tabs=[
                self._curves_tab(),
                self._genes_tab(),
                self._turnover_tab(),
                self._local_tab(),
                self._evidence_tab(),
                enrichment_tab(stages.genes, gene_sets, course),
            ],
            arguments={"course": course, "network": network, "gene_sets": gene_sets},
        )

    @classmethod
    def example(cls) -> dict[str, Any]:
        course, network = simulate.tipping_course(control=True)
        sets = simulate.module_gene_sets(course)
        return {"course": course, "network": network, "control": "control", "gene_sets": sets}

    def selection(self) -> list[str]:
        return self.value(self.analysis.genes)

    def name_parts(self, settings: Settings, value: Callable[[Input], Any]) -> dict[str, str]:
        time = existing(value(self.analysis.result), settings["time"])  # type: ignore[arg-type]
        return {name: str(settings[name]) for name in ("case", "method", "gene")} | {
            "time": f"time {time:g}"
        }

    def fits(self, name: str, value: Any) -> bool:
        if name in ("control", "case"):
            return value in ("", *groups(self.course))
        return name != "time" or value in self._times

    def calls(self) -> dict[str, Call]:
        return {"result": self.analysis.call(self.settings)}

    def _score_control(self, name: str) -> Any:
        """Shown for the methods that have this option."""
        return self.only_if(
            lambda: name in self.analysis.call(self.settings).options,
            controls.control(self.param[name]),
        )

    def _borrows_edges(self) -> bool:
        return self.method in ("dnb", "ic")

    def _borrowing_note(self) -> Any:
        return self.only_if(self._borrows_edges, text_pane(markup("note", _BORROWED)))

    def _arm_menus(self) -> list[Any]:
        arms = {str(name): name for name in groups(self.course)}
        if len(arms) < 2:
            return []
        control, case = (controls.Menu(self.param[name]) for name in ("control", "case"))

        def list_cases(*_: object) -> None:
            case.offer({label: name for label, name in arms.items() if name != self.control})

        control.offer({"(none)": ""} | arms)
        list_cases()
        self.param.watch(list_cases, "control")
        return [controls.heading("Arms"), control, case]

    def _at_time(self, title: str, figure: Any, *inputs: Stage, **options: Any) -> FigureView:
        """A view of ``figure(*values, time=...)``. The values are the result's, by default."""

        def make(result: xr.Dataset, time: float | None, *values: Any) -> Any:
            return figure(*values or [result], time=existing(result, time))

        options["sweep"] = {"time": self._times}
        return FigureView(title, make, self.analysis.result, "time", *inputs, **options)

    def _curves_tab(self) -> Tab:
        stages, now = self.analysis, (self.analysis.result, "time")
        verdict = self._at_time("Permutation test", plot.tipping_curves, on_tap=self._tap_time)
        curves = self._at_time(
            "Candidate curves",
            plot.tipping_index,
            on_tap=self._tap_time,
            also=[main_table("Scores by time", stages.result)],
        )
        network = self._at_time(
            "Differential network",
            _map_figure,
            *(stages.map, stages.wiring),
            on_tap=self._tap_node,
            share=1.35,
            also=[
                network_of(
                    "Genes shown", lambda drawn, *at: _graph(drawn[0], *at), stages.map, *now
                ),
                network_of(
                    "Differential network", partial(_graph, unchanged=False), stages.wiring, *now
                ),
            ],
        )
        return Tab("Curves and network", [[verdict, curves, network], [self._borrowing_note()]])

    def _genes_tab(self) -> Tab:
        heatmap = self._at_time("Local scores", plot.tipping_heatmap, on_tap=self._tap_row)
        table = TableView(
            "Biomarker genes",
            biomarker_table,
            *(self.analysis.result, self.analysis.genes, "time"),
            on_click=lambda row: self.param.update(gene=str(row["Gene"])),
        )
        return Tab("Genes", [[heatmap, table]])

    def _turnover_tab(self) -> Tab:
        table = TableView(
            "Turnover",
            turnover_table,
            self.analysis.turnover,
            on_click=lambda row: self.param.update(gene=row["Centre"] if row["Nodes"] else ""),
        )
        finding = TextView(
            "Turnover finding", lambda found: markup("note", found.finding), self.analysis.turnover
        )
        return Tab("Turnover", [[finding], [table]], applies=lambda: not self._borrows_edges())

    def _local_tab(self) -> Tab:
        def local(period: str, part: xr.Dataset, time: float) -> Any:
            centre = part["gene"].values[0]
            return plot.tipping_local_network(part, centre, time=time, period=period)

        part = self.analysis.local
        also = [network_of("Local network", _graph, part, self.analysis.result, "time")]
        sides = [
            self._at_time(f"Local network {period}", partial(local, period), part, also=also)
            for period in PERIODS
        ]
        return Tab("Local network", [sides, [self._borrowing_note()]])

    def _evidence_tab(self) -> Tab:
        shuffles = self._at_time("Shuffles", plot.tipping_null)
        views = [
            self.only_if(lambda: self.has("null_peak"), shuffles),
            self._at_time("Replicates", plot.tipping_influence),
        ]
        parts = FigureView("Parts", plot.tipping_parts, self.analysis.result, on_tap=self._tap_time)
        arms = self._at_time("Case and control", plot.tipping_arms, on_tap=self._tap_time)
        arms = self.only_if(lambda: self.has("control_local_score"), arms)
        return Tab("Is it real?", [views, [parts, arms]])

    def _list_times(self, result: xr.Dataset) -> None:
        """Offer the scored times. The slider follows the peak until the user moves it."""
        scored = ~np.isnan(result["score"].values)
        times = dict(
            zip(
                time_names(result)[scored].tolist(),
                result["time"].values[scored].tolist(),
                strict=True,
            )
        )
        keeps_place = self.time in times.values() and self.time != self._peak
        self._peak = result["peak_time"].item()
        self.time = self.time if keeps_place else self._peak
        self._player.offer(times)

    def _tap_time(self, x: float, y: float) -> None:
        time = np.take(self.value(self.analysis.result)["time"].values, round(x), mode="clip")
        if time in self._player.options.values():
            self.time = float(time)

    def _tap_node(self, x: float, y: float) -> None:
        _, places = self.value(self.analysis.map)
        if (gene := node_at(places, x, y)) is not None:
            self.gene = str(gene)

    def _tap_row(self, x: float, y: float) -> None:
        result = self.value(self.analysis.result)
        ranked = ranked_genes(result, time_position(result, existing(result, self.time)))
        if 0 <= -round(y) < len(ranked):
            self.gene = str(result["gene"].values[ranked[-round(y)]])


def _map_figure(drawn: tuple[xr.Dataset, Layout], wiring: xr.Dataset, time: float) -> Figure:
    """The part of the network that is drawn, under a title that counts the whole too."""
    part, places = drawn
    now = time_position(wiring, time)
    gained, lost = (
        " of ".join(
            f"{np.sum(one['edge_change'].values[:, now] == sign):,}" for one in (part, wiring)
        )
        for sign in (1, -1)
    )
    title = f"Edges at {place_name(wiring, now)}: {gained} gained, {lost} lost"
    figure = plot.tipping_network(part, time=time, places=places)
    return figure.opts(title=escaped_title(title), backend="bokeh")


def _graph(
    wiring: xr.Dataset, result: xr.Dataset, time: float | None, unchanged: bool = True
) -> nx.Graph:
    return differential_network(wiring, time=existing(result, time), unchanged=unchanged)


def _locate(result: xr.Dataset, query: str) -> str:
    if not query.strip():
        return ""
    if (position := find_gene(result, query)) is None:
        return markup("caution", f"No gene is called {query}.")
    score = result["local_score"].values[position, time_position(result, None)]
    said = "has no score" if np.isnan(score) else f"has a local score of {score:.2g} at the peak"
    return markup("note", f"{query} {said}. The tab “Local network” shows its neighbours.")


def starting_settings(
    course: xr.DataArray, control: str | None, settings: dict[str, Any]
) -> dict[str, Any]:
    """Choose the arms, and a method that the replicates allow, where the caller has not."""
    arms = groups(course)
    if control is None:
        usual = [name for name in arms if label(name) == design(course).control]
        control = usual[0] if usual and len(arms) > 1 else ""
    check_choice("control", control, ["", *arms])
    cases = [name for name in arms if name != control and len(arms) > 1]
    case = settings.get("case", next(iter(cases), ""))
    check_choice("case", case, ["", *arms])
    own = course if case == "" else course.isel(sample=course["group"].values == case)
    replicates = np.median(own.notnull().any("gene").sum("sample"))
    method = "iscore" if replicates >= FEWEST_REPLICATES else "landscape"
    return {"method": method, "control": control, "case": case} | settings
