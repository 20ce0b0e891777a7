"""Draw a network on a layout that the caller keeps, so that nodes stay put as edges change."""

import holoviews as hv
import networkx as nx
import numpy as np

from dynnetkit.plot._layout import Layout
from dynnetkit.plot._style import GREY, INK, LIGHT, Figure, shorten, styled

_MOST_NAMES = 40
_LETTER, _LINE = 0.037, 0.085  # about how wide and tall names are, in the figure's units


def draw(graph: nx.Graph, places: Layout, title: str, *, most_named: int = 30) -> Figure:
    """Nodes and edges as their attributes say.

    Nodes may have ``name``, ``color``, ``size``, ``marker`` and ``note`` (shown on hover). Of
    more than ``most_named``, the largest are named, as far as there is room. Edges may have
    ``color`` and ``width``. In a directed graph an edge ends in an arrow, or in a bar if its
    ``sign`` is negative.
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
    color, width = of_edges("color", GREY), of_edges("width", 1.0)
    if graph.is_directed():
        start, end = _with_heads(start, end, of_edges("sign", 1.0) < 0)
        color, width = np.tile(color, 3), np.tile(width, 3)
    edges = hv.Segments(
        (start.real, start.imag, end.real, end.imag, color, width),
        ["x", "y", "x1", "y1"],
        ["ink", "width"],
    )

    spot = np.array(list(at.values()), complex)
    names = np.array([str(data.get("name", node)) for node, data in graph.nodes(data=True)], str)
    size = of_nodes("size", 10.0)
    looks = of_nodes("color", LIGHT), size, of_nodes("marker", "circle")
    nodes = hv.Points(
        (spot.real, spot.imag, names, of_nodes("note", ""), *looks),
        ["x", "y"],
        ["Gene", "Note", "fill", "size", "marker"],
    )
    text = np.array([shorten(name, 14) for name in names], str)
    # On a circle, names go outside it, clear of the arrowheads.
    beside = spot * 1.14 if np.allclose(np.abs(spot), 1, atol=0.05) else spot + 0.07j
    named = _legible(beside, text, size) if len(graph) > most_named else slice(None)
    labels = hv.Labels((beside.real[named], beside.imag[named], text[named]), ["x", "y"], "text")
    return styled(
        edges.opts(color="ink", line_width="width", alpha=0.75)
        * nodes.opts(
            color="fill",
            size="size",
            marker="marker",
            line_color=INK,
            line_width=0.5,
            hover_tooltips=["Gene", "Note"],
        )
        * labels.opts(text_font_size="8pt", text_color=INK, text_baseline="middle"),
        title,
        xaxis=None,
        yaxis=None,
        xlim=(-1.32, 1.32),
        ylim=(-1.22, 1.22),
    )


def _legible(centres: np.ndarray, text: np.ndarray, size: np.ndarray) -> list[int]:
    """The largest nodes whose names do not run into each other."""
    half, named = _LETTER * np.strings.str_len(text) / 2, list[int]()
    for node in np.argsort(-size, kind="stable")[:_MOST_NAMES].tolist():
        apart = centres[named] - centres[node]
        if not ((abs(apart.real) < half[named] + half[node]) & (abs(apart.imag) < _LINE)).any():
            named.append(node)
    return named


def _with_heads(
    start: np.ndarray, end: np.ndarray, is_bar: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Shafts, then the two strokes of each head. Points are complex, so turning is a product."""
    along = np.exp(1j * np.angle(end - start))
    aside = 0.015j * along  # so that A → B and B → A do not hide each other
    start, tip = start + 0.06 * along + aside, end - 0.075 * along + aside
    stroke = np.where(is_bar, 0.035j, 0.06 * np.exp(2.7j))
    ends = [tip, tip + along * stroke, tip + along * stroke.conj()]
    return np.concatenate([start, tip, tip]), np.concatenate(ends)
