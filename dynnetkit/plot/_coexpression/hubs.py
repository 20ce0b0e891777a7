"""Figures of one module."""

import math
from collections.abc import Sequence

import holoviews as hv
import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.colors import color_values
from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.coexpression._wgcna.usable_genes import network_values
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import (
    check_either,
    find_trait,
    flattened,
    gene_names,
    select,
)
from dynnetkit.core.errors import check_number
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.plot._bands import sample_bands
from dynnetkit.plot._coexpression.marks import NO_MODULE
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import DIVERGING, GREY, INK, VERMILION, Figure, shorten, styled

_MOST_NAMES = 40


def hub_network(graph: nx.Graph, *, hide: float = 0.7) -> Figure:
    """Draw the network of a module's hub genes, with the strongest hubs on top.

    Parameters
    ----------
    graph : networkx.Graph
        A graph from ``dnk.coexpression.hub_network``.
    hide : float, default 0.7
        The share of the weakest edges to leave out.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.hub_network(dnk.coexpression.hub_network(result, expr, "blue"))
    """
    check_number("hide", hide, 0, 1)
    threshold = np.quantile([abs(r) for *_, r in graph.edges(data="correlation")] or [0], hide)
    rank = np.arange(len(graph))
    side = np.where(rank % 2, 1, -1)
    y = 1 - (2 * (rank // 2) + 1) / max(-(-len(graph) // 2), 1)
    x = side * np.sqrt(1 - 0.95 * y**2)
    place = dict(zip(graph, zip(x, y, strict=True), strict=True))

    edges = [
        (*place[a], *place[b], VERMILION if r < 0 else GREY, 0.3 + 1.5 * r**4)
        for a, b, r in graph.edges(data="correlation")
        if abs(r) >= threshold
    ]
    lines = hv.Segments(edges, ["x", "y", "x1", "y1"], ["ink", "width"])
    names = np.array([name for _, name in graph.nodes(data="name")], str)
    within = np.array([k for _, k in graph.nodes(data="k_within")])
    size = 6 + 8 * (within / (within.max(initial=0) or 1)) ** 2
    fill = color_values(np.full(len(graph), graph.graph.get("label", 0)))
    nodes = hv.Points((x, y, names, within, size, fill), ["x", "y"], ["Gene", "k", "size", "fill"])
    figure = lines.opts(color="ink", line_width="width", alpha=0.55) * nodes.opts(
        color="fill", line_color=INK, size="size", hover_tooltips=["Gene", ("k within", "@k")]
    )
    text, align = [shorten(name) for name in names], np.where(side > 0, "left", "right")
    labels = hv.Labels((x + 0.1 * side, y, text, align), ["x", "y"], ["text", "align"])
    figure *= labels.opts(text_align="align", text_font_size="8pt", text_color=INK)
    title = f"Hubs of {graph.graph['module']}: the top {len(graph)}" if graph else ""
    signs = {"r > 0": GREY, "r < 0": VERMILION}
    return styled(
        figure,
        title or NO_MODULE,
        note=f"The {len(edges):,} strongest of {math.comb(len(graph), 2):,} pairs "
        f"(|r| ≥ {threshold:.2f}). Larger genes are more connected.",
        key=[Mark(name, color, "solid") for name, color in signs.items()],
        min_height=320,
        xaxis=None,
        yaxis=None,
        xlim=(-1.9, 1.9),
        ylim=(-1.05, 1.05),
    )


def module_expression(
    result: xr.Dataset, expr: xr.DataArray, module: int | str | None, *, traits: Sequence[str] = ()
) -> Figure:
    """Plot a module's standardised genes as a heatmap.

    Genes are ordered by falling kME, and samples by rising eigengene. Bands on top show each
    sample's group, time and batch.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.coexpression.modules``.
    expr : xarray.DataArray
        The data in which the modules were found.
    module : int or str
        A module's label or colour.
    traits : list of str, optional
        More sample annotations to show as bands.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.module_expression(result, expr, "blue")
    """
    result = by_array(result)
    shown, title = flattened(check_either(expr))[:0, :0], NO_MODULE
    if module is not None:
        one = result.sel(module=module_label(result, module))
        genes = np.flatnonzero(one["label"].values == one["module"].item())
        one = one.isel(
            gene=genes[np.argsort(-one["kme"].values[genes])],
            sample=np.argsort(one["eigengene"].values),
        )
        shown = select(select(network_values(expr), one, "gene"), one, "sample")
        title = f"Expression of {one['module_color'].item()} ({len(genes):,} genes)"
    named = [traits] if isinstance(traits, str) else traits
    bands = sample_bands(shown, [find_trait(shown, name, "traits") for name in named])
    axes = named_axes(gene_names(shown), shown["sample"].values, most=_MOST_NAMES)
    return styled(
        image(z_scores(shown.values), "z-score", cmap=DIVERGING, clim=(-3, 3)) * bands.layer,
        title,
        key=bands.key,
        xlabel="Samples, by rising eigengene",
        ylabel="Genes, by falling kME",
        min_height=320,
        **axes | {"yticks": axes["yticks"] + bands.ticks, "ylim": (axes["ylim"][0], bands.top)},
    )
