"""A dynamic network as a graph and as a heatmap, overall or at one time."""

from collections.abc import Hashable

import holoviews as hv
import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import count
from dynnetkit.dynamic._shared.edges import (
    edge_table,
    edges_at,
    genes_of,
    regulator_positions,
    supported_at,
    to_graph,
)
from dynnetkit.plot._graph import draw
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._key import RING, Mark
from dynnetkit.plot._layout import Layout, seat
from dynnetkit.plot._style import BLUE, GREY, INK, LIGHT, ORANGE, VERMILION, Figure, styled

MOST_EDGES = 300
_MOST_ON_A_CIRCLE, _MOST_GENES, _EDGES_FOR_LAYOUT = 30, 100, 150
_MOST_HOVERED_CELLS = 1600
_EDGES_WITH_CANDIDATES = 80  # beyond this many edges in all, candidates would only hide the rest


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
    most = max(int(supported_at(result).sum()), _EDGES_WITH_CANDIDATES)
    graph = to_graph(result, threshold=0, most=min(most, _EDGES_FOR_LAYOUT))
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

    Supported edges are solid, and candidates dashed and faint. A directed edge ends in an arrow or
    a bar. At one ``time``, an edge's sign and width are those of its coefficient then. At most 300
    supported edges are drawn, and candidates up to 80 edges in all; the figure says how many.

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
    table = edge_table(result, threshold=threshold, time=time)
    supported = int(table["supported"].sum())
    most = min(max(supported, _EDGES_WITH_CANDIDATES), MOST_EDGES)
    graph = to_graph(result, threshold=threshold, time=time, most=most)
    graph.remove_nodes_from([gene for gene in graph if gene not in places])
    is_timed, has_verdict = time is not None and "time" in result.dims, "edge_supported" in result
    for *_, edge in graph.edges(data=True):
        weight = (
            abs(edge["strength"]) if is_timed and "coefficient" in result else edge["score"] / 2
        )
        edge["color"] = VERMILION if edge["sign"] < 0 else BLUE
        edge |= edge_look(0.6 + 3 * min(weight, 1), edge["supported"] or not has_verdict, graph)
    size_by_degree(graph)
    title = f"Network at {when(result, time)}" if is_timed else "Network"
    edges = count(len(table), "edge")
    if has_verdict:
        edges = (
            f"{count(supported, 'supported edge')}, {count(len(table) - supported, 'candidate')}"
        )
    key = [Mark("Positive", BLUE, "solid"), Mark("Negative", VERMILION, "solid")]
    return draw(
        graph,
        places,
        f"{title}: {edges}",
        note=f"Edges that score {threshold:g} or more.{share_drawn(graph, len(table))}",
        key=key + verdict_key(result),
    )


def edge_look(width: float, is_supported: bool, graph: nx.Graph) -> dict[str, object]:
    """A candidate is thin and dashed. In a large network it is faint, and all edges are thinner."""
    width *= 1 if len(graph) <= _MOST_ON_A_CIRCLE else 0.7
    if is_supported:
        return {"width": width, "alpha": 0.85}
    least, alpha = (1.3, 0.85) if len(graph) <= _MOST_ON_A_CIRCLE else (0.9, 0.6)
    return {"width": max(0.5 * width, least), "alpha": alpha, "dash": "dashed"}


def verdict_key(result: xr.Dataset) -> list[Mark]:
    """The key to ``edge_look``."""
    key = [Mark("Supported", INK, "solid"), Mark("Candidate", GREY, "dashed", 5)]
    return key if "edge_supported" in result else []


def size_by_degree(graph: nx.Graph) -> None:
    """In a large network, hubs are larger, and so are named first."""
    for gene, node in graph.nodes(data=True):
        degree = graph.degree(gene)
        size = 14.0 if len(graph) <= _MOST_ON_A_CIRCLE else 5.0 + min(degree, 9)
        node.update(color=LIGHT, size=size, note=count(degree, "edge"))


def share_drawn(graph: nx.Graph, edges: int) -> str:
    """A sentence, if ``graph`` has fewer than all ``edges``."""
    drawn = graph.number_of_edges()
    return f" The best {drawn:,} of {edges:,} are drawn." if drawn < edges else ""


def when(result: xr.Dataset, time: float | None) -> str:
    """The stage at ``time`` if it has a name, or else that time."""
    if "stage" in result.coords and time in result["time"].values:
        return str(result["stage"].sel(time=time).item())
    return f"time {time:g}"


def edge_heatmap(
    result: xr.Dataset, *, time: float | None = None, scores: xr.Dataset | None = None
) -> Figure:
    """Plot every edge's score as a heatmap of regulators against targets.

    Supported edges have an orange frame.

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
    rows, columns = np.nonzero(supported_at(result, time))
    corners = columns - 0.45, -rows - 0.45, columns + 0.45, 0.45 - rows
    frames = hv.Rectangles(corners, [*cells.kdims, "x1", "y1"])
    key = [Mark("Supported", ORANGE, RING)] if "edge_supported" in result else []
    return styled(
        cells
        * frames.opts(fill_alpha=0, line_color=ORANGE, line_width=2 if len(targets) <= 30 else 0.8)
        * known.opts(color="white", line_color=INK, size=6 if len(targets) <= 30 else 3)
        * tips.opts(alpha=0, size=14, hover_tooltips=about),
        "Edge scores",
        key=key if scores is None else [*key, Mark("Known edge", "#FFFFFF", size=6)],
        min_height=int(np.clip(140 + 9 * len(regulators), 300, 700)),
        xlabel="Target",
        ylabel="Regulator",
        **named_axes(regulators, targets),
    )
