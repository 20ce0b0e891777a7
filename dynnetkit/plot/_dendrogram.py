"""Dendrograms: the gene tree with its module colours, and the TOM heatmap in the tree's order."""

import holoviews as hv
import numpy as np
import xarray as xr
from matplotlib.ticker import MaxNLocator

from dynnetkit.coexpression._wgcna.colors import color_names, color_values
from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.coexpression._wgcna.linkage import Tree, leaf_order, tree_of
from dynnetkit.coexpression._wgcna.matrices import Matrix, block_means, square_values
from dynnetkit.core.data import select
from dynnetkit.core.errors import InputError
from dynnetkit.core.results import check_result
from dynnetkit.plot._heatmap import image
from dynnetkit.plot._style import DIVERGING, INK, SEQUENTIAL, Figure, polyline, rgb, shorten, styled

_BANDS = {"unmerged_label": "Before merging", "label": "Modules"}
HEATMAP_SIDE = 400


def branch_lines(joins: Tree, positions: np.ndarray, hang: float) -> tuple[np.ndarray, np.ndarray]:
    """One ⊓ for each join. Leaves stand at ``positions``, and end ``hang`` below their join."""
    centres = positions.tolist()
    for left, right in joins.children.tolist():
        centres.append((centres[left] + centres[right]) / 2)
    x, top = np.array(centres)[joins.children], joins.height[:, None]
    child_join = joins.children - len(positions)
    foot = np.where(child_join < 0, top - hang, joins.height[child_join.clip(min=0)])
    return polyline(x[:, [0, 0, 1, 1]], np.hstack([foot[:, :1], top, top, foot[:, 1:]]))


def tree(
    result: xr.Dataset, *, module: int | str | None = None, traits: xr.Dataset | None = None
) -> Figure:
    """Plot the gene dendrogram over bands of module colours.

    Parameters
    ----------
    result : xarray.Dataset
        A result with a gene tree, such as that of ``modules``.
    module : int or str, optional
        A module's label or colour, to mark its genes in a further band.
    traits : xarray.Dataset, optional
        A result of ``dnk.coexpression.gene_significance``. Each of its traits gets a band that
        shows the genes' correlations with it.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.tree(result, module="blue")
    """
    joins, in_tree = tree_of(result)
    order = leaf_order(result)
    span = max(np.ptp(joins.height), 1e-3)
    # Leaves that hung to the ground would make the tree's foot a black block.
    hang, thickness = 0.03 * span, 0.085 * span
    lines = branch_lines(joins, result["tree_position"].values[in_tree], hang)
    figure = hv.Curve(lines, "position", "height").opts(color=INK, line_width=0.5)

    bands = {
        title: color_values(result[name].values[order])
        for name, title in _BANDS.items()
        if name in result
    }
    if module is not None:
        label = module and module_label(result, module)
        is_chosen = (result["label"].values[order] == label) & (label != 0)
        if label:
            name = f"Only {color_names(np.array([label]))[0]}"
            bands[name] = np.where(is_chosen, color_values(np.array([label]))[0], "#FFFFFF")
    top = joins.height[0] - 2 * hang
    bottom = top - thickness * len(bands)
    if bands:
        pixels = rgb(np.array(list(bands.values())))
        bounds = (-0.5, bottom, len(order) - 0.5, top)
        figure *= hv.RGB(pixels, ["position", "height"], bounds=bounds)
    names = list(bands)
    if traits is not None:
        check_result(traits, "coexpression.gene_significance")
        r = select(traits["correlation"], result, "gene").transpose("trait", "gene")
        r = r.dropna("trait", how="all")  # survival has no correlation
        if r.size:
            names += [shorten(name) for name in r["trait"].values]
            bounds = (-0.5, top - thickness * len(names), len(order) - 0.5, bottom)
            scale: dict = {"cmap": DIVERGING, "clim": (-1, 1)}
            shades = image(r.values[:, order], "Gene–trait r", bounds=bounds, **scale)
            figure *= shades.redim(column="position", row="height")
            bottom = bounds[1]

    heights = MaxNLocator(5).tick_values(joins.height[0], joins.height[0] + span)
    ticks = [(float(height), f"{height:.4g}") for height in heights if height > top]
    ticks += [(float(top - (row + 0.5) * thickness), title) for row, title in enumerate(names)]
    return styled(
        figure,
        f"{'Consensus tree' if 'data_set' in result.dims else 'Tree'} of {len(order):,} genes",
        xaxis=None,
        ylabel="1 − TOM",
        yticks=ticks,
        min_height=230 + 15 * len(names),
        xlim=(-0.5, len(order) - 0.5),
        ylim=(bottom, joins.height[-1] + hang),
    )


def overlap_heatmap(result: xr.Dataset, overlap: Matrix) -> Figure:
    """Plot the TOM as a heatmap in the tree's order. Modules are blocks on the diagonal.

    Parameters
    ----------
    result : xarray.Dataset
        A result with a gene tree, such as that of ``modules``.
    overlap : xarray.Dataset or xarray.DataArray
        A result of ``topological_overlap``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> tom = dnk.coexpression.topological_overlap(weights)
    >>> figure = dnk.plot.overlap_heatmap(dnk.coexpression.modules(expr, power=4), tom)
    """
    values = square_values(overlap, "overlap")
    order = overlap.get_index("gene").get_indexer(result["gene"].values[leaf_order(result)])
    if (order < 0).any():
        raise InputError("The tree has genes that the overlap matrix lacks.")
    return overlap_blocks(result, block_means(values, order, HEATMAP_SIDE))


def overlap_blocks(result: xr.Dataset, means: np.ndarray) -> Figure:
    """``overlap_heatmap`` from overlaps that are already ordered and averaged in blocks."""
    side, band = len(means), 0.5 + 0.035 * len(means)
    logs = np.log10(means.clip(min=1e-12))
    low, high = np.quantile(logs, [0.3, 0.995])
    figure = image(logs, "log₁₀ TOM", cmap=SEQUENTIAL, clim=(low, max(high, low + 0.1)))
    if "label" in result:
        pixels, dims = rgb(color_values(result["label"].values[leaf_order(result)])), figure.kdims
        figure *= hv.RGB(pixels[None], dims, bounds=(-0.5, 0.5, side - 0.5, band))
        figure *= hv.RGB(pixels[:, None], dims, bounds=(-band, 0.5 - side, -0.5, 0.5))
    joins, in_tree = tree_of(result)
    span, reach = max(np.ptp(joins.height), 1e-3), 0.16 * side
    along, height = branch_lines(joins, result["tree_position"].values[in_tree], 0.03 * span)
    along = (along + 0.5) * side / in_tree.sum() - 0.5
    out = 1.2 * band + reach * (height - np.nanmin(height)) / (1.03 * span)
    trees = np.append(along, -out), np.append(out, -along)
    edge = 1.2 * band + 1.02 * reach
    return styled(
        figure * hv.Curve(trees, "column", "row").opts(color=INK, line_width=0.3),
        "Topological overlap (TOM)",
        note=f"{in_tree.sum():,} genes in the order of their tree, with their modules' colours.",
        square=True,
        xaxis=None,
        yaxis=None,
        xlim=(-edge, side - 0.5),
        ylim=(0.5 - side, edge),
    )
