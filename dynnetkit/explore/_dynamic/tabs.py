"""The dynamic explorer's views, and what a click on each of them chooses."""

from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit import plot
from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError
from dynnetkit.core.results import cautions, parameters
from dynnetkit.dynamic import edge_changes
from dynnetkit.dynamic._shared.edges import arrow, choose_edge, edge_table, genes_of, to_graph
from dynnetkit.dynamic._shared.transitions import transitions_of
from dynnetkit.explore._dynamic.stages import DynamicStages
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.tabs import Rows, Tab
from dynnetkit.explore._engine.views import (
    FigureView,
    TableView,
    TextView,
    in_words,
    main_table,
    network_of,
)
from dynnetkit.explore._widgets.controls import IN_A_TAB, control
from dynnetkit.explore._widgets.text import summary
from dynnetkit.plot._dynamic.changepoints import lanes
from dynnetkit.plot._layout import Layout, node_at
from dynnetkit.plot._style import Figure


def nearest(times: list[float], time: float) -> float:
    """The one of the slider's ``times`` that is nearest to ``time``."""
    return min(times, key=lambda offered: abs(offered - time))


def known_ends(result: xr.Dataset, regulator: str, target: str) -> tuple[str, str, str]:
    """The two names and no complaint; or, if they name no edge, no names and the reason."""
    try:
        choose_edge(result, regulator, target)
    except InputError as error:
        return "", "", str(error)
    return regulator, target, ""


def network_tab(explorer: Explorer, stages: DynamicStages, times: list[float]) -> Tab:
    """The network now, all edge scores, the genes' traces, and the chosen edge."""
    course = stages.course

    def tap_gene(x: float, y: float) -> None:
        if (gene := node_at(explorer.value(stages.places), x, y)) is not None:
            explorer.param.update(regulator="", target=str(gene))

    def tap_cell(x: float, y: float) -> None:
        result = explorer.value(stages.result)
        regulator = np.take(result["regulator"].values, -round(y), mode="clip")
        target = np.take(result["target"].values, round(x), mode="clip")
        explorer.param.update(regulator=str(regulator), target=str(target))

    def tap_lane(x: float, y: float) -> None:
        result = explorer.value(stages.result)
        shown = lanes(result, known_ends(result, "", explorer.target)[1])
        target = result["target"].values[np.take(shown, -int(np.floor(y)), mode="clip")]
        explorer.param.update(regulator="", target=str(target), time=nearest(times, x))

    network = FigureView(
        "Network",
        lambda result, places, time, threshold: plot.dynamic_network(
            result, time=time, threshold=threshold, places=places
        ),
        *(stages.result, stages.places, "time", "edge_threshold"),
        on_tap=tap_gene,
        also=[
            network_of(
                "Network at the chosen time", _graph, stages.result, "edge_threshold", "time"
            ),
            network_of("Network overall", _graph, stages.result, "edge_threshold"),
        ],
        sweep={"time": times},
    )
    heatmap = FigureView(
        "Edge scores",
        lambda result, scores: plot.edge_heatmap(result, scores=scores),
        *(stages.result, stages.scores),
        on_tap=tap_cell,
        also=[main_table("All edge scores", stages.result)],
    )
    traces = FigureView(
        "Changepoints",
        lambda result, target, time: plot.changepoint_traces(
            result, course, target=known_ends(result, "", target)[1], time=time
        ),
        *(stages.result, "target", "time"),
        on_tap=tap_lane,
        sweep={"time": times},
    )
    coefficient = FigureView(
        "Chosen edge",
        lambda result, regulator, target, time: plot.edge_coefficient(
            result, *known_ends(result, regulator, target)[:2], time=time
        ),
        *(stages.result, "regulator", "target", "time"),
        on_tap=lambda x, _: explorer.param.update(time=nearest(times, x)),
        sweep={"time": times},
    )
    return Tab("Network", [[network, heatmap], [traces, coefficient]])


def edges_tab(explorer: Explorer, stages: DynamicStages) -> Tab:
    """The edges above the threshold, best first."""
    table = TableView(
        "Edges",
        _edges,
        *(stages.result, "edge_threshold", "time"),
        on_click=lambda row: explorer.param.update(
            regulator=str(row["Regulator"]), target=str(row["Target"])
        ),
    )
    return Tab("Edges", [[table]])


def truth_tabs(explorer: Explorer, stages: DynamicStages) -> list[Tab]:
    """Scores against the known network. Those for all priors take long, so they stand apart."""
    curves = [
        FigureView("ROC curve", plot.roc_curve, stages.scores),
        FigureView("Precision and recall", plot.precision_recall, stages.scores),
    ]
    areas = [
        FigureView(f"{title} against prior", partial(plot.area_by_prior, area=area), stages.areas)
        for title, area in (("AUROC", "auroc"), ("Average precision", "average_precision"))
    ]
    return [
        Tab("Known network", [curves]),
        Tab("Compare couplings", [areas], applies=lambda: explorer.model == "nhdbn", is_slow=True),
    ]


def convergence_tab(explorer: Explorer, stages: DynamicStages) -> Tab:
    """The chains of the chosen target, and how well those of all targets agree."""
    result = stages.result
    traces = FigureView(
        "Chains",
        lambda result, target: plot.chain_traces(result, target=known_ends(result, "", target)[1]),
        *(result, "target"),
    )
    agreement = FigureView("Agreement", plot.chain_agreement, result)
    return Tab("Convergence", [[traces, agreement]], applies=lambda: explorer.has("trace"))


def _graph(result: xr.Dataset, threshold: float, time: float | None = None) -> nx.Graph:
    return to_graph(result, threshold=threshold, time=time)


def _edges(result: xr.Dataset, threshold: float, time: float) -> pd.DataFrame:
    table: Any = edge_table(result, threshold=threshold, time=time)
    if "symbol" in result.coords:
        names = pd.Series(gene_names(genes_of(result)), result["target"].values)
        table = table.assign(
            edge=table["regulator"].map(names) + f" {arrow(result)} " + table["target"].map(names)
        )
    return table.rename(columns=in_words)


def changes(explorer: Explorer, stages: DynamicStages, times: list[float]) -> Rows:
    """What was gained and lost between the first time and the chosen one."""
    now = ("time", "edge_threshold")
    network = FigureView(
        "Gained and lost",
        lambda result, places, time, threshold: plot.gained_and_lost(
            result, *_span(result, time), threshold=threshold, places=places
        ),
        *(stages.result, stages.places, *now),
        sweep={"time": times},
    )
    turnover = FigureView(
        "Turnover",
        lambda result, threshold: plot.edge_turnover(result, threshold=threshold),
        *(stages.result, "edge_threshold"),
        on_tap=lambda x, _: explorer.param.update(time=nearest(times, x)),
    )
    table = TableView("Changed edges", _changed, stages.result, *now, page_size=4)
    table.pane.height = 250  # kept free from the start, or the figures would take the room
    epochs = FigureView("Number of epochs", plot.epoch_posterior, stages.result, share=0.5)
    return [
        [network, turnover, explorer.only_if(lambda: explorer.model == "nsdbn", epochs)],
        [table],
    ]


def two_models(explorer: Explorer, stages: DynamicStages, times: list[float]) -> Rows:
    """The chosen model beside another, with genes in the same places."""
    menu = control(explorer.param["other_model"])
    menu.param.update(**IN_A_TAB)
    finding = TextView("Second finding", _finding, stages.other, margin=(8, 10, 0, 10))

    def figure(title: str, stage: Any) -> FigureView:
        def draw(result: xr.Dataset, places: Layout, threshold: float, *now: Any) -> Figure:
            return _network(result, places, _own_time(stages.course, result, *now), threshold)

        def graph(result: xr.Dataset, threshold: float, *now: Any) -> nx.Graph:
            return _graph(result, threshold, _own_time(stages.course, result, *now))

        now = "edge_threshold", stages.result, "time"
        also = [network_of(title, graph, stage, *now)]
        return FigureView(title, draw, stage, stages.places, *now, sweep={"time": times}, also=also)

    figures = [figure("First model", stages.result), figure("Second model", stages.other)]
    return [[menu, finding], figures]


def _own_time(course: xr.DataArray, result: xr.Dataset, first: xr.Dataset, time: float) -> float:
    """The slider's ``time``, which is on the clock of ``first``, on that of ``result``."""
    if "time" not in result.dims:
        return time
    if parameters(first).get("series") == "concatenate" != parameters(result).get("series"):
        offsets = transitions_of(course, series="concatenate").offset
        time -= offsets[offsets + course["time"].values[0] <= time].max(initial=0)
    return nearest(result["time"].values.tolist(), time)


def _span(result: xr.Dataset, time: float) -> tuple[float, float]:
    """From the first time to ``time``; while that is still the first, the whole course."""
    times = result["time"].values.tolist() if "time" in result.dims else [time]
    return times[0], time if time > times[0] else times[-1]


def _changed(result: xr.Dataset, time: float, threshold: float) -> pd.DataFrame:
    table = edge_changes(result, *_span(result, time), threshold=threshold)
    return table[table["change"] != "kept"].rename(columns=in_words)


def _network(result: xr.Dataset, places: Layout, time: float, threshold: float) -> Figure:
    figure = plot.dynamic_network(result, time=time, threshold=threshold, places=places)
    title = figure.opts.get(backend="bokeh").kwargs["title"]
    return figure.opts(title=title.replace("Network", _name(result), 1), backend="bokeh")


def _finding(result: xr.Dataset) -> str:
    return summary([f"{_name(result)}:", result.attrs["finding"]], cautions(result), "note")


def _name(result: xr.Dataset) -> str:
    return result.attrs["method"].removeprefix("dynamic.")
