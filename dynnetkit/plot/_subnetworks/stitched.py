"""Subnetworks as a graph coloured by fold change."""

import holoviews as hv
import networkx as nx
import numpy as np

from dynnetkit.core.errors import InputError, count
from dynnetkit.plot._graph import MOST_NAMES, frame
from dynnetkit.plot._heatmap import COLOR_BAR
from dynnetkit.plot._key import RING, Mark
from dynnetkit.plot._layout import places_of
from dynnetkit.plot._style import (
    BLUE,
    DIVERGING,
    GREEN,
    GREY,
    INK,
    ORANGE,
    Figure,
    point_names,
    shorten,
    styled,
)

_UNMEASURED = "#90A4AE"
_MARKERS = {"connector": "diamond", "added": "square"}
_OUTLINES = (BLUE, GREEN, "#CC79A7", "#B8A800", INK, "#882255", "#56B4E9", "#44AA99")
_MARGIN = 0.075  # between a subnetwork's genes and its outline


def subnetwork_graph(graph: nx.Graph) -> Figure:
    """Draw subnetworks as a graph, coloured by log fold change.

    Red genes are higher in the case, blue ones lower, and grey ones were not measured.
    Representatives are large, connectors are diamonds, and stitched edges are orange. Each of
    several subnetworks has an outline.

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
    size = np.array([15 if g.get("representative") or g.get("connector") else 10 for g in genes])
    markers = np.array([_MARKERS.get(role, "circle") for role in roles], str)
    strongest = np.ceil(2 * np.nanmax(np.abs(change), initial=0.5)) / 2
    nodes = hv.Points(
        (x, y, names, np.array(roles, str), change, size, markers),
        ["x", "y"],
        ["Gene", "Part", "Change", "size", "marker"],
    ).opts(
        color="Change",
        cmap=DIVERGING,
        clim=(-strongest, strongest),
        clipping_colors={"NaN": _UNMEASURED},
        colorbar=True,
        colorbar_opts=COLOR_BAR,
        clabel="log₂ fold change",
        size="size",
        marker="marker",
        line_color=INK,
        line_width=0.5,
        hover_tooltips=["Gene", "Part", "Change"],
    )

    ends = np.array([(*places[a], *places[b]) for a, b in graph.edges()]).reshape(-1, 4)
    is_stitched = np.array([bool(kind) for *_, kind in graph.edges(data="stitched")], bool)
    # The more edges of a kind, the fainter each, so that a dense complex stays readable.
    crowd = np.where(is_stitched, is_stitched.sum(), (~is_stitched).sum())
    looks = np.where(is_stitched, ORANGE, GREY), np.where(is_stitched, 1.1, 0.7)
    edges = hv.Segments(
        (*ends.T, *looks, (6 / np.sqrt(crowd)).clip(0.15, 0.8)),
        ["x", "y", "x1", "y1"],
        ["ink", "width", "opacity"],
    ).opts(color="ink", line_width="width", alpha="opacity")
    named = np.argsort(-size, kind="stable")[:MOST_NAMES]
    outlines, key = _outlines(np.c_[x, y], np.array(roles, str))
    marks = {
        Mark("Representative", "#FFFFFF", size=13): any(g.get("representative") for g in genes),
        Mark("Connector", "#FFFFFF", "diamond", 13): "connector" in roles,
        Mark("Added", "#FFFFFF", "square"): "added" in roles and len(set(roles)) > 1,
        Mark("Not measured", _UNMEASURED): np.isnan(change).any(),
        Mark("Interaction", GREY, "solid", 5): not is_stitched.all(),
        Mark("Stitched edge", ORANGE, "solid", 7): is_stitched.any(),
    }
    notes = [f"Colours: {shorten(graph.graph['contrast'])}."] if "contrast" in graph.graph else []
    notes += [f"The first {len(named)} genes are named."] if len(named) < len(graph) else []
    return styled(
        hv.Overlay([edges, nodes, point_names(x[named], y[named], names[named]), outlines]),
        _title(graph),
        note=" ".join(notes),
        key=key + [mark for mark, is_drawn in marks.items() if is_drawn],
        **frame(len(graph)),
    )


def _outlines(points: np.ndarray, roles: np.ndarray) -> tuple[hv.Polygons, list[Mark]]:
    """A rounded hull about each of several subnetworks, and their key."""
    from scipy.spatial import ConvexHull  # slow to import

    names = [name for name in dict.fromkeys(roles.tolist()) if name not in _MARKERS]
    names = names if len(names) > 1 else []
    colors = _OUTLINES if len(names) <= len(_OUTLINES) else [GREY] * len(names)
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring, hulls, key = _MARGIN * np.c_[np.cos(turn), np.sin(turn)], [], []
    for name, color in zip(names, colors, strict=False):
        around = (points[roles == name, None] + ring).reshape(-1, 2)
        corners = around[ConvexHull(around).vertices]
        hulls.append({"x": corners[:, 0], "y": corners[:, 1], "tint": color})
        key.append(Mark("Subnetwork" if color == GREY else shorten(name), color, RING, 10))
    outlines = hv.Polygons(hulls, ["x", "y"], "tint").opts(
        fill_color="tint", line_color="tint", fill_alpha=0.05, line_alpha=0.7, line_width=1
    )
    return outlines, list(dict.fromkeys(key))


def _title(graph: nx.Graph) -> str:
    names = {name for _, name in graph.nodes(data="subnetwork") if name}
    title = (
        f"Subnetwork {shorten(min(names))}" if len(names) == 1 else count(len(names), "subnetwork")
    )
    is_stitched = any(stitched for *_, stitched in graph.edges(data="stitched"))
    title = title if names else "Network"
    if is_stitched:
        title += ", stitched"
    return f"{title}: {count(len(graph), 'gene')}"
