"""Draw a network on a layout that the caller keeps, so that nodes stay put as edges change."""

from typing import Any

import holoviews as hv
import networkx as nx
import numpy as np

from dynnetkit.plot._layout import Layout
from dynnetkit.plot._style import GREY, INK, LIGHT, Figure, point_names, styled

MOST_NAMES = 120


def draw(
    graph: nx.Graph, places: Layout, title: str, *, most_named: int = MOST_NAMES, **options: Any
) -> Figure:
    """Nodes and edges as their attributes say.

    Nodes may have ``name``, ``color``, ``size``, ``marker`` and ``note`` (shown on hover). The
    ``most_named`` largest are named, as far as there is room. Edges may have ``color``, ``width``,
    ``alpha`` and ``dash`` ("solid" or "dashed"); the faint lie underneath. In a directed graph an
    edge ends in an arrow, or in a bar if its ``sign`` is negative. ``options`` are those of
    ``styled``, such as ``note`` and ``key``.
    """

    def of_nodes(name: str, default: object) -> np.ndarray:
        return np.array(
            [value for _, value in graph.nodes(data=name, default=default)], type(default)
        )

    def of_edges(name: str, default: object) -> np.ndarray:
        return np.array(
            [edge[-1] for edge in graph.edges(data=name, default=default)], type(default)
        )

    at = {node: complex(*places[node]) for node in graph}
    start, end = np.array([(at[a], at[b]) for a, b in graph.edges()], complex).reshape(-1, 2).T
    looks = [of_edges(*look) for look in (("color", GREY), ("width", 1.0), ("alpha", 0.75))]
    dash = of_edges("dash", "solid")
    if graph.is_directed():
        size = 1 if len(graph) <= 30 else 0.65
        start, end = _with_heads(start, end, of_edges("sign", 1.0) < 0, size)
        looks = [np.tile(look, 3) for look in looks]
        dash = np.append(dash, np.full(2 * len(dash), "solid"))
    order = np.argsort(looks[2], kind="stable")
    edges = hv.Segments(
        tuple(part[order] for part in (start.real, start.imag, end.real, end.imag, *looks, dash)),
        ["x", "y", "x1", "y1"],
        ["ink", "width", "opacity", "dash"],
    )

    spot = np.array(list(at.values()), complex)
    names = np.array([str(data.get("name", node)) for node, data in graph.nodes(data=True)], str)
    sizes = of_nodes("size", 10.0)
    looks = [of_nodes("color", LIGHT), sizes, of_nodes("marker", "circle")]
    nodes = hv.Points(
        (spot.real, spot.imag, names, of_nodes("note", ""), *looks),
        ["x", "y"],
        ["Gene", "Note", "fill", "size", "marker"],
    )
    named = np.argsort(-sizes, kind="stable")[:most_named]
    # On a circle, names go outside it, clear of the arrowheads.
    below = (spot.imag[named] < -0.01) & np.allclose(np.abs(spot), 1, atol=0.05)
    labels = point_names(spot.real[named], spot.imag[named], names[named], below=below)
    if len(named) < len(graph):
        options["note"] = f"{options.get('note', '')} The {len(named)} largest are named.".strip()
    return styled(
        edges.opts(color="ink", line_width="width", alpha="opacity", line_dash="dash")
        * nodes.opts(
            color="fill",
            size="size",
            marker="marker",
            line_color=INK,
            line_width=0.5,
            hover_tooltips=["Gene", "Note"],
        )
        * labels,
        title,
        **frame(len(graph)) | options,
    )


def frame(genes: int) -> dict[str, Any]:
    """The options of a network's figure: no axes, and more height for more genes."""
    return {
        "xaxis": None,
        "yaxis": None,
        "xlim": (-1.32, 1.32),
        "ylim": (-1.22, 1.22),
        "min_height": int(np.clip(340 + 3 * genes, 380, 620)),
    }


def _with_heads(
    start: np.ndarray, end: np.ndarray, is_bar: np.ndarray, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """Shafts, then the two strokes of each head. Points are complex, so turning is a product."""
    along = np.exp(1j * np.angle(end - start))
    along *= size
    aside = 0.015j * along  # so that A → B and B → A do not hide each other
    start, tip = start + 0.04 * along + aside, end - 0.065 * along + aside
    stroke = np.where(is_bar, 0.035j, 0.06 * np.exp(2.7j))
    ends = [tip, tip + along * stroke, tip + along * stroke.conj()]
    return np.concatenate([start, tip, tip]), np.concatenate(ends)
