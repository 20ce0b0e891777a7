"""Pathways through time, drawn from left to right."""

from collections.abc import Iterable, Mapping

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import check_number
from dynnetkit.core.results import check_result
from dynnetkit.plot._graph import draw
from dynnetkit.plot._key import Mark
from dynnetkit.plot._layout import Layout
from dynnetkit.plot._style import BLUE, GREEN, GREY, INK, LIGHT, ORANGE, VERMILION, Figure
from dynnetkit.subnetworks._results import to_graph

_PER_LANE, _GAP = 9, 0.6
_ROLES = {"early": ORANGE, "middle": GREEN, "late": BLUE, "predicted": LIGHT}
_FIRINGS = {"source": INK, "up": ORANGE, "down": BLUE, "up or down": "#CC79A7", "no data": LIGHT}
_KINDS = {
    "A": ("activates", GREEN),
    "I": ("inhibits", VERMILION),
    "N": ("either sign", GREY),
    "U": ("either way", LIGHT),
}


def flow_paths(result: xr.Dataset, *, most: int = 60) -> Figure:
    """Draw the paths from early to late genes. Wider arrows carry more flow.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``timed_flow``.
    most : int, default 60
        The most genes to draw, those with the highest flow first.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.signal_cascade()
    >>> figure = dnk.plot.flow_paths(dnk.subnetworks.timed_flow(course, network))
    """
    check_result(result, "subnetworks.timed_flow")
    check_number("most", most, 1, whole=True)
    whole = to_graph(result)
    graph = _part(whole, list(whole)[:most])
    widest = result["flow"].values.max(initial=0)
    for *_, edge in graph.edges(data=True):
        edge["width"] = 0.6 + 2.4 * edge["flow"] / widest
    for node in graph.nodes.values():
        node.update(color=_ROLES[node["role"]], size=13.0)
        node["note"] = f"{node['role']}, flow {node['node_flow']:.2f}"
    places = _columns(graph, nx.topological_generations(graph))
    title = "Flow from early to late genes" if graph else "No flow"
    note = f"Wider arrows carry more flow.{_share(graph, whole, 'with the most flow')}"
    return draw(graph, places, title, most_named=most, note=note, key=_key(_ROLES, {}))


def signaling_pathway(result: xr.Dataset, *, most: int = 40) -> Figure:
    """Draw a signalling pathway. Each measured protein shows the earliest time that it can fire.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``temporal_pathway``.
    most : int, default 40
        The most proteins to draw, those nearest to the sources first.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.signal_cascade()
    >>> figure = dnk.plot.signaling_pathway(dnk.subnetworks.temporal_pathway(course, network, "R"))
    """
    check_result(result, "subnetworks.temporal_pathway")
    check_number("most", most, 1, whole=True)
    whole = to_graph(result)
    whole.add_edges_from(
        [(b, a, e) for a, b, e in whole.edges(data=True) if e["interaction"] == "U"]
    )
    layers = list(nx.bfs_layers(whole, result["node"].values[result["is_source"].values].tolist()))
    graph = _part(whole, [node for layer in layers for node in layer][:most])
    for *_, edge in graph.edges(data=True):
        kind = edge["interaction"]
        edge.update(color=_KINDS[kind][1], width=2.0 if kind in "AI" else 1.0)
        edge["sign"] = -1.0 if kind == "I" else 1.0
    for name, node in graph.nodes(data=True):
        can_fire, firing = result["can_fire"].sel(node=name).values, "no data"
        node["name"] = name.removesuffix("_HUMAN")  # UniProt's entry names
        if node["is_measured"]:
            firing = " or ".join(result["direction"].values[can_fire.any(axis=1)])
            node["name"] += f" ({result['time'].values[can_fire.any(axis=0)][0]:g})"
        node.update(
            color=_FIRINGS["source" if node["is_source"] else firing], size=13.0, note=firing
        )
    places = _columns(graph, ([node for node in layer if node in graph] for layer in layers))
    note = f"In brackets, the earliest time of firing.{_share(graph, whole, 'nearest the source')}"
    key = _key(_FIRINGS, dict(_KINDS.values()))
    return draw(graph, places, "Signalling pathway", most_named=most, note=note, key=key)


def _part(graph: nx.DiGraph, nodes: list[str]) -> nx.DiGraph:
    """Unlike ``subgraph``, in the same order in every run."""
    part = graph.copy()
    part.remove_nodes_from(set(graph) - set(nodes))
    return part


def _share(shown: nx.Graph, whole: nx.Graph, which: str) -> str:
    is_part = len(shown) < len(whole)
    return f" Of {len(whole):,} genes, the {len(shown)} {which} are shown." if is_part else ""


def _columns(graph: nx.DiGraph, layers: Iterable[list[str]]) -> Layout:
    """A column for each layer, ordered by the height of each node's causes to avoid crossings."""
    columns = [layer for layer in layers if layer]
    # A long column zigzags over several lanes, to leave room for the names.
    lanes = [-(-len(column) // _PER_LANE) for column in columns]
    firsts = np.cumsum([0, *lanes]) + _GAP * np.arange(len(lanes) + 1)
    places: dict = {}
    for column, first, width in zip(columns, firsts, lanes, strict=False):
        heights = {
            node: np.mean([places[cause][1] for cause in graph.pred[node] if cause in places] or 0)
            for node in column
        }
        for row, node in enumerate(sorted(column, key=heights.__getitem__)):
            x = (2 * (first + row % width) + 1) / (firsts[-1] - _GAP) - 1
            places[node] = 1.2 * x, 1.05 * ((2 * row + 1) / len(column) - 1)
    return places


def _key(fills: Mapping[str, str], inks: Mapping[str, str]) -> list[Mark]:
    nodes = [Mark(name, fill) for name, fill in fills.items()]
    return nodes + [Mark(name, ink, "solid") for name, ink in inks.items()]
