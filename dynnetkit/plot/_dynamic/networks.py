"""A dynamic network as a graph and as a heatmap, overall or at one time."""

from collections.abc import Hashable

import holoviews as hv
import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import count
from dynnetkit.dynamic._shared.edges import (
    LIKELY,
    edges_at,
    genes_of,
    regulator_positions,
    to_graph,
)
from dynnetkit.plot._graph import draw
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._layout import Layout, seat
from dynnetkit.plot._style import BLUE, INK, LIGHT, VERMILION, Figure, styled

MOST_EDGES = 300
_MOST_ON_A_CIRCLE, _MOST_GENES, _EDGES_FOR_LAYOUT = 30, 100, 150
_MOST_HOVERED_CELLS = 1600
_COLORS = (BLUE, "#8FC3E0"), (VERMILION, "#EDB78F")  # by sign, then full or pale


def network_layout(result: xr.Dataset) -> dict[Hashable, tuple[float, float]]:
    """Compute positions for a dynamic network's genes, the same at all times.

    Up to 30 genes lie on a circle. Of more than 100, only those on the best edges get a place.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.

    Returns
    -------
    dict
        Each gene's (x, y), from about −1 to 1.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> len(dnk.plot.network_layout(result))
    10
    """
    if result.sizes["target"] <= _MOST_ON_A_CIRCLE:  # which stays as it is when edges change
        circle = nx.circular_layout(result["target"].values.tolist())
        return {gene: (float(x), float(y)) for gene, (x, y) in circle.items()}
    graph = to_graph(result, threshold=0, most=min(_EDGES_FOR_LAYOUT, 2 * result.sizes["target"]))
    if len(graph) > _MOST_GENES:
        graph.remove_nodes_from(list(nx.isolates(graph)))
    return seat(graph)


def dynamic_network(
    result: xr.Dataset,
    *,
    time: float | None = None,
    threshold: float = 0.5,
    places: Layout | None = None,
) -> Figure:
    """Draw an inferred network. Positive edges are blue, and negative ones orange.

    A directed edge ends in an arrow or a bar, and is pale if a shared trend could explain it. At
    one ``time``, an edge's sign and width are those of its coefficient then. At most 300 edges are
    drawn.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    time : float, optional
        The time to show. By default, the network overall.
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
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> figure = dnk.plot.dynamic_network(result, threshold=0.8)
    """
    places = network_layout(result) if places is None else places
    graph = to_graph(result, threshold=threshold, time=time, most=MOST_EDGES)
    graph.remove_nodes_from([gene for gene in graph if gene not in places])
    is_timed, has_trends = time is not None and "time" in result.dims, False
    for *_, edge in graph.edges(data=True):
        weight = (
            abs(edge["strength"]) if is_timed and "coefficient" in result else edge["score"] / 2
        )
        is_trend = edge.get("own_lag_score", 1) < LIKELY
        edge.update(color=_COLORS[edge["sign"] < 0][is_trend], width=0.6 + 4 * min(weight, 1))
        has_trends |= is_trend
    for gene, node in graph.nodes(data=True):
        degree = graph.degree(gene)
        size = 14.0 if len(graph) <= 30 else 5.0 + min(degree, 10)
        node.update(color=LIGHT, size=size, note=count(degree, "edge"))
    when = f" at time {time:g}" if is_timed else ""
    edges = count(graph.number_of_edges(), "edge")
    key = "blue +, orange −, pale may be trends" if has_trends else "blue +, orange −"
    return draw(graph, places, f"Network{when}: {edges} ({key})")


def edge_heatmap(
    result: xr.Dataset, *, time: float | None = None, scores: xr.Dataset | None = None
) -> Figure:
    """Plot every edge's score as a heatmap of regulators against targets.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    time : float, optional
        The time to show. By default, the network overall.
    scores : xarray.Dataset, optional
        A result of ``dnk.dynamic.score``. Known edges then get a dot.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> figure = dnk.plot.edge_heatmap(result, scores=dnk.dynamic.score(result, truth))
    """
    values, _ = edges_at(result, time)
    targets = gene_names(genes_of(result))
    regulators = targets[regulator_positions(result)]
    cells = image(values, "Edge score", cmap="Blues", clim=(0, 1))

    best = np.argsort(-values, axis=None)[:_MOST_HOVERED_CELLS]
    rows, columns = np.unravel_index(best, values.shape)
    about = ["Regulator", "Target", "Score"]
    tips = hv.Points(
        (columns, -rows, regulators[rows], targets[columns], values[rows, columns]),
        cells.kdims,
        about,
    )
    rows, columns = np.nonzero(np.zeros((0, 0)) if scores is None else scores["is_true"].values)
    known = hv.Points((columns, -rows), cells.kdims)
    return styled(
        cells
        * known.opts(color="white", line_color=INK, size=6 if len(targets) <= 30 else 3)
        * tips.opts(alpha=0, size=14, hover_tooltips=about),
        "Edge scores" if scores is None else "Edge scores (dots: known edges)",
        xlabel="Target",
        ylabel="Regulator",
        **named_axes(regulators, targets, most=20),
    )
