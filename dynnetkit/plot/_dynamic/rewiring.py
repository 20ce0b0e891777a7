"""Figures of networks that rewire."""

import holoviews as hv
import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.results import check_result
from dynnetkit.dynamic._shared.edges import edge_changes, pairs_of, to_graph
from dynnetkit.plot._dynamic.networks import (
    MOST_EDGES,
    edge_look,
    network_layout,
    share_drawn,
    size_by_degree,
    verdict_key,
    when,
)
from dynnetkit.plot._graph import draw
from dynnetkit.plot._heatmap import cell_texts, image, named_axes, pale
from dynnetkit.plot._key import Mark
from dynnetkit.plot._layout import Layout
from dynnetkit.plot._style import (
    BLUE,
    GREEN,
    GREY,
    VERMILION,
    Figure,
    polyline,
    styled,
    time_with_unit,
)

_LOOKS = {"gained": (GREEN, 2.5), "lost": (VERMILION, 2.5), "kept": (GREY, 1.2)}


def gained_and_lost(
    result: xr.Dataset,
    start: float,
    end: float,
    *,
    threshold: float = 0.5,
    places: Layout | None = None,
) -> Figure:
    """Draw the edges that were gained (green), lost (orange) and kept (grey) between two times.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    start : float
        The earlier time.
    end : float
        The later time.
    threshold : float, default 0.5
        The smallest score of an edge.
    places : dict, optional
        Positions from ``network_layout``, which keep genes in place from one figure to the next.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> result = dnk.dynamic.nsdbn(course)
    >>> figure = dnk.plot.gained_and_lost(result, 100, 500)
    """
    places = network_layout(result) if places is None else places
    table = edge_changes(result, start, end, threshold=threshold)
    graph = nx.create_empty_copy(to_graph(result, most=0))
    for edge in table.head(MOST_EDGES).itertuples():
        color, width = _LOOKS[edge.change]
        look = edge_look(width, edge.supported or "edge_supported" not in result, graph)
        graph.add_edge(edge.regulator, edge.target, color=color, sign=edge.sign, **look)
    graph.remove_nodes_from([gene for gene in graph if gene not in places])
    gained, lost = ((table["change"] == kind).sum() for kind in ("gained", "lost"))
    size_by_degree(graph)
    span = f"{when(result, start)} to {when(result, end).removeprefix('time ')}"
    key = [Mark(name.capitalize(), color, "solid") for name, (color, _) in _LOOKS.items()]
    return draw(
        graph,
        places,
        f"{span[0].upper()}{span[1:]}: {gained} gained, {lost} lost",
        note=f"Edges that score {threshold:g} or more.{share_drawn(graph, len(table))}",
        key=key + verdict_key(result),
    )


def edge_turnover(result: xr.Dataset, *, threshold: float = 0.5) -> Figure:
    """Plot how many edges are gained (up) and lost (down) at each time.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    threshold : float, default 0.5
        The smallest score of an edge.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> result = dnk.dynamic.nsdbn(course)
    >>> figure = dnk.plot.edge_turnover(result)
    """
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
        note=f"All edges that score {threshold:g} or more, candidates included.",
        yticks=[
            (step, f"{abs(step):g}") for step in sorted({-most, -(most // 2), 0, most // 2, most})
        ],
        xlabel=time_with_unit(result),
        ylabel="Edges",
        xlim=(float(times[0]), float(times[-1] + 0.02 * np.ptp(times))),
        ylim=(-1.1 * most, 1.1 * most),
    )


def epoch_posterior(result: xr.Dataset) -> Figure:
    """Plot the posterior probability of each number of epochs.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``nsdbn``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> result = dnk.dynamic.nsdbn(course)
    >>> figure = dnk.plot.epoch_posterior(result)
    """
    check_result(result, "dynamic.nsdbn")
    epochs, chance = result["epochs"].values, result["epoch_probability"].values
    bars = hv.Rectangles((epochs - 0.4, 0 * chance, epochs + 0.4, chance))
    return styled(
        bars.opts(color=BLUE, line_color=None),
        "Number of epochs",
        xlabel="Epochs",
        xticks=epochs[:: -(-len(epochs) // 10)].tolist(),
        xlim=(0.3, float(epochs[-1]) + 0.7),
        ylabel="Posterior probability",
        ylim=(0, 1.02),
    )


def gene_set_edges(summary: xr.Dataset, *, time: float | None = None) -> Figure:
    """Plot the number of edges between gene sets, as a heatmap.

    Parameters
    ----------
    summary : xarray.Dataset
        A result of ``gene_set_network``.
    time : float, optional
        The time to show. By default, the average over time.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(lagged=False, times=12, series=30, epochs=2)
    >>> sets = {"first": list(truth)[:5], "last": list(truth)[5:]}
    >>> summary = dnk.dynamic.gene_set_network(dnk.dynamic.keller(course), sets)
    >>> figure = dnk.plot.gene_set_edges(summary)
    """
    check_result(summary, "dynamic.gene_set_network")
    edges, names = summary["edges"], summary["gene_set"].values
    shown = edges.mean("time") if time is None else edges.sel(time=time, method="nearest")
    return styled(
        image(
            shown.values, "Edges", cmap=pale("Blues", 0, 0.65), clim=(0, max(int(edges.max()), 1))
        )
        * cell_texts(np.char.mod("%g", shown.values.round(1))),
        "Edges between gene sets " + ("on average" if time is None else f"at time {time:g}"),
        xlabel="",
        ylabel="",
        **named_axes(names, names),
    )
