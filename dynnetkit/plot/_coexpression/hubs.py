"""Figures of one module."""

import math
from collections.abc import Sequence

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
from dynnetkit.plot._graph import draw
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._key import Mark
from dynnetkit.plot._layout import seat
from dynnetkit.plot._style import DIVERGING, GREY, VERMILION, Figure, styled

_MOST_NAMES = 40
_NODE_SIZES = 7.0, 19.0


def hub_network(graph: nx.Graph, *, hide: float = 0.7) -> Figure:
    """Draw the network of a module's hub genes. The more connected a gene, the larger it is.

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
    strong = [(a, b, r) for a, b, r in graph.edges(data="correlation") if abs(r) >= threshold]
    within = [k for _, k in graph.nodes(data="k_within")]
    shown, fill = nx.Graph(), str(color_values(np.array([graph.graph.get("label", 0)]))[0])
    for (gene, name), k, size in zip(
        graph.nodes(data="name"), within, _spread(within, *_NODE_SIZES), strict=True
    ):
        shown.add_node(gene, name=name, color=fill, size=size, note=f"k within {k:.3g}")
    for (a, b, r), share in zip(strong, _spread([abs(r) for *_, r in strong], 0, 1), strict=True):
        color = VERMILION if r < 0 else GREY
        shown.add_edge(a, b, color=color, width=0.6 + 1.6 * share, alpha=0.35 + 0.5 * share)
    signs = {"r > 0": GREY, "r < 0": VERMILION} if any(r < 0 for *_, r in strong) else {}
    return draw(
        shown,
        seat(shown),
        f"Hubs of {graph.graph['module']}: the top {len(graph)}" if graph else NO_MODULE,
        note=f"The {len(strong):,} strongest of {math.comb(len(graph), 2):,} pairs "
        f"({'|r|' if signs else 'r'} ≥ {threshold:.2f}); wider is stronger. "
        f"Genes grow with their connectivity, from {min(within, default=0):.3g} to "
        f"{max(within, default=0):.3g}.",
        key=[Mark(name, color, "solid") for name, color in signs.items()],
    )


def _spread(values: Sequence[float], low: float, high: float) -> list[float]:
    """``values`` stretched from ``low`` to ``high``: those of hubs differ too little to be seen."""
    return np.interp(values, [min(values), max(values)], [low, high]).tolist() if values else []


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
