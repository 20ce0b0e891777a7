"""Figures of networks that rewire."""

import holoviews as hv
import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.results import check_result
from dynnetkit.dynamic._edges import edge_changes, pairs_of, to_graph
from dynnetkit.plot._dynamic.networks import MOST_EDGES, network_layout
from dynnetkit.plot._graph import draw
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._layout import Layout
from dynnetkit.plot._style import BLUE, GREEN, GREY, LIGHT, VERMILION, Figure, polyline, styled

_LOOKS = {"gained": (GREEN, 3.0), "lost": (VERMILION, 3.0), "kept": (LIGHT, 1.5)}


def gained_and_lost(
    result: xr.Dataset,
    start: float,
    end: float,
    *,
    threshold: float = 0.5,
    places: Layout | None = None,
) -> Figure:
    """The edges gained (green), lost (orange) and kept (grey) from one time to another."""
    places = network_layout(result) if places is None else places
    table = edge_changes(result, start, end, threshold=threshold)
    graph = nx.create_empty_copy(to_graph(result, most=0))
    for edge in table.head(MOST_EDGES).itertuples():
        color, width = _LOOKS[edge.change]
        graph.add_edge(edge.regulator, edge.target, color=color, width=width, sign=edge.sign)
    graph.remove_nodes_from([gene for gene in graph if gene not in places])
    gained, lost = ((table["change"] == kind).sum() for kind in ("gained", "lost"))
    title = f"Time {start:g} to {end:g}: {gained} gained (green), {lost} lost (orange)"
    return draw(graph, places, title)


def edge_turnover(result: xr.Dataset, *, threshold: float = 0.5) -> Figure:
    """How many edges are gained (up) and lost (down) at each time."""
    times = result["time"].values if "time" in result.dims else np.array([0.0, 1.0])
    scores = result.get("edge_score_at", result["edge_score"].expand_dims(time=2)).values
    present = ((scores >= threshold) & (scores > 0))[:, pairs_of(result)]
    gained, lost = (
        (a & ~b).sum(axis=1) for a, b in ((present[1:], present[:-1]), (present[:-1], present[1:]))
    )
    when, most = times[1 : len(present)], int(max(gained.max(initial=1), lost.max(initial=1)))
    bars = [
        hv.Curve(polyline(np.c_[when, when], np.c_[0 * height, height])).opts(
            color=color, line_width=3
        )
        for height, color in ((gained, GREEN), (-lost, VERMILION))
    ]
    return styled(
        hv.Overlay([*bars, hv.HLine(0).opts(color=GREY, line_width=1)]),
        "Edges gained (up) and lost (down)",
        xlabel="Time",
        ylabel="Edges",
        xlim=(float(times[0]), float(times[-1] + 0.02 * np.ptp(times))),
        ylim=(-1.1 * most, 1.1 * most),
    )


def epoch_posterior(result: xr.Dataset) -> Figure:
    """The probability of each number of epochs, from ``nsdbn``."""
    check_result(result, "dynamic.nsdbn")
    epochs, chance = result["epochs"].values, result["epoch_probability"].values
    bars = hv.Rectangles((epochs - 0.4, 0 * chance, epochs + 0.4, chance))
    return styled(
        bars.opts(color=BLUE, line_color=None),
        "Number of epochs",
        xlabel="Epochs",
        ylabel="Probability",
        ylim=(0, 1.02),
    )


def gene_set_edges(summary: xr.Dataset, *, time: float | None = None) -> Figure:
    """The edges between gene sets, from ``gene_set_network``, at a time or on average."""
    check_result(summary, "dynamic.gene_set_network")
    edges, names = summary["edges"], summary["gene_set"].values
    shown = edges.mean("time") if time is None else edges.sel(time=time, method="nearest")
    return styled(
        image(shown.values, "Edges", cmap="Blues", clim=(0, max(int(edges.max()), 1))),
        "Edges between gene sets " + ("on average" if time is None else f"at time {time:g}"),
        xlabel="",
        ylabel="",
        **named_axes(names, names),
    )
