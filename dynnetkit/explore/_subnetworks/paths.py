"""The subnetwork explorer's tabs for a time course: timed flow, and signalling pathways."""

from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import param
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import GeneSets
from dynnetkit.explore._engine.calls import option
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._engine.tabs import LateTab, Rows, Tab
from dynnetkit.explore._engine.views import FigureView, TableView, TextView, in_words, network_of
from dynnetkit.explore._widgets.controls import IN_A_TAB, control
from dynnetkit.explore._widgets.text import headline


class PathSettings(param.Parameterized):
    """The controls of these tabs."""

    early_reward = option(
        "subnetworks.timed_flow",
        "early_reward",
        "Higher admits more genes.",
        bounds=(0.1, 5),
        step=0.1,
        label="Reward",
    )
    least_response = param.Number(
        1.0, bounds=(0.1, 4), step=0.1, doc="The log fold change that a gene needs."
    )
    sources = param.String(doc="Where the signal starts: genes, with commas.")


def path_tabs(explorer: Explorer, expr: xr.DataArray, network: nx.Graph | GeneSets) -> list[Tab]:
    """None unless the samples have times and the network has edges."""
    if "time" not in expr.coords or not isinstance(network, nx.Graph):
        return []
    course = Stage("path course", lambda: dnk.as_timecourse(expr))

    def flow(course: xr.DataArray, reward: float, change: float) -> xr.Dataset:
        return dnk.subnetworks.timed_flow(course, network, early_reward=reward, min_change=change)

    def pathway(course: xr.DataArray, sources: str) -> xr.Dataset:
        if not (names := [name.strip() for name in sources.split(",") if name.strip()]):
            raise InputError("Under Sources, name the gene where the signal starts.")
        return dnk.subnetworks.temporal_pathway(course, network, names)

    def tab(title: str, find: Callable, draw: Callable, *settings: str) -> Tab:
        stage = Stage(title, find, course, *settings)
        return LateTab(title, partial(_rows, explorer, stage, draw, settings))

    return [
        tab("Timed flow", flow, dnk.plot.flow_paths, "early_reward", "least_response"),
        tab("Signalling pathway", pathway, dnk.plot.signaling_pathway, "sources"),
    ]


def _rows(explorer: Explorer, stage: Stage, draw: Callable, settings: tuple[str, ...]) -> Rows:
    controls: list[Any] = [control(explorer.param[name]) for name in settings]
    for pane in controls:
        pane.param.update(**IN_A_TAB)
    title = stage.name
    finding = TextView(f"{title} finding", partial(headline, kind="note"), stage)
    also = [network_of(title, dnk.subnetworks.to_graph, stage)]
    figure = FigureView(title, draw, stage, share=1.5, also=also)
    edges = TableView(
        f"{title} edges", lambda result: dnk.table(result).rename(columns=in_words), stage
    )
    return [[*controls, finding], [figure, edges]]
