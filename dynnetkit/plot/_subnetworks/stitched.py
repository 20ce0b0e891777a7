"""Subnetworks as a graph coloured by fold change."""

import holoviews as hv
import networkx as nx
import numpy as np

from dynnetkit.core.errors import InputError, count
from dynnetkit.plot._layout import places_of
from dynnetkit.plot._style import DIVERGING, GREY, INK, ORANGE, Figure, shorten, styled

_MOST_NAMES = 110
_STRONGEST_CHANGE = 2.0
_UNMEASURED = "#90A4AE"
_MARKERS = {"connector": "diamond", "added": "square"}
_COLOR_BAR = {"width": 10, "bar_line_color": None, "title_text_font_style": "normal"}


def subnetwork_graph(graph: nx.Graph) -> Figure:
    """Draw subnetworks as a graph, coloured by log fold change.

    Red genes are higher in the case, blue ones lower, and grey ones were not measured.
    Representatives are large, connectors are diamonds, and stitched edges are orange.

    Parameters
    ----------
    graph : networkx.Graph
        A graph from ``stitch``. Nodes with ``x`` and ``y`` are drawn there.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> result = dnk.subnetworks.cossy(expr, network, top=3, permutations=19)
    >>> figure = dnk.plot.subnetwork_graph(dnk.subnetworks.stitch(result, network))
    """
    if not isinstance(graph, nx.Graph):
        raise InputError("This needs a graph, as from dnk.subnetworks.stitch(result, network).")
    places, genes = places_of(graph), graph.nodes.values()
    x, y = np.array(list(places.values())).reshape(-1, 2).T
    names = np.array([str(data.get("name", node)) for node, data in graph.nodes.items()], str)
    change = np.array([gene.get("log_fold_change", np.nan) for gene in genes], float)
    roles = ["connector" if g.get("connector") else g.get("subnetwork") or "added" for g in genes]
    size = np.array([18 if g.get("representative") or g.get("connector") else 11 for g in genes])
    markers = np.array([_MARKERS.get(role, "circle") for role in roles], str)
    nodes = hv.Points(
        (x, y, names, np.array(roles, str), change, size, markers),
        ["x", "y"],
        ["Gene", "Part", "Change", "size", "marker"],
    ).opts(
        color="Change",
        cmap=DIVERGING,
        clim=(-_STRONGEST_CHANGE, _STRONGEST_CHANGE),
        clipping_colors={"NaN": _UNMEASURED},
        colorbar=True,
        colorbar_opts=_COLOR_BAR,
        clabel="Log fold change",
        size="size",
        marker="marker",
        line_color=INK,
        line_width=0.5,
        hover_tooltips=["Gene", "Part", "Change"],
    )

    ends = np.array([(*places[a], *places[b]) for a, b in graph.edges()]).reshape(-1, 4)
    is_stitched = np.array([bool(kind) for *_, kind in graph.edges(data="stitched")], bool)
    looks = np.where(is_stitched, ORANGE, GREY), np.where(is_stitched, 1.8, 0.7)
    edges = hv.Segments((*ends.T, *looks), ["x", "y", "x1", "y1"], ["ink", "width"])
    named = np.argsort(-size, kind="stable")[:_MOST_NAMES]
    text = [shorten(name, 14) for name in names[named]]
    labels = hv.Labels((x[named], y[named] + 0.035, text), ["x", "y"], "text")
    edges.opts(color="ink", line_width="width", alpha=0.75)
    labels.opts(text_font_size="8pt", text_color=INK, text_baseline="bottom")
    frame = {"xaxis": None, "yaxis": None, "xlim": (-1.25, 1.25), "ylim": (-1.15, 1.2)}
    return styled(hv.Overlay([edges, nodes, labels]), _title(graph), **frame)


def _title(graph: nx.Graph) -> str:
    names = {name for _, name in graph.nodes(data="subnetwork") if name}
    title = (
        f"Subnetwork {shorten(min(names), 40)}"
        if len(names) == 1
        else count(len(names), "subnetwork")
    )
    is_stitched = any(stitched for *_, stitched in graph.edges(data="stitched"))
    title = title if names else "Network"
    if is_stitched:
        title += ", stitched"
    contrast = f" ({shorten(graph.graph['contrast'], 30)})" if "contrast" in graph.graph else ""
    return f"{title}: {count(len(graph), 'gene')}{contrast}"
