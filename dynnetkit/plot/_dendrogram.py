"""Dendrograms: the gene tree with its module colours, and the TOM heatmap in the tree's order."""

import holoviews as hv
import numpy as np
import xarray as xr
from matplotlib.ticker import MaxNLocator

from dynnetkit.coexpression._wgcna.colors import color_values
from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.coexpression._wgcna.linkage import Tree, leaf_order, tree_of
from dynnetkit.coexpression._wgcna.matrices import Matrix, block_means, square_values
from dynnetkit.core.errors import InputError
from dynnetkit.plot._heatmap import image
from dynnetkit.plot._style import INK, SEQUENTIAL, Figure, polyline, rgb, styled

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


def tree(result: xr.Dataset, *, module: int | str | None = None) -> Figure:
    """Plot the gene dendrogram over bands of module colours.

    Parameters
    ----------
    result : xarray.Dataset
        A result with a gene tree, such as that of ``modules``.
    module : int or str, optional
        A module's label or colour, to mark its genes in a further band.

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
        bands["Chosen"] = np.where(is_chosen, INK, "#FFFFFF")
    top = joins.height[0] - 2 * hang
    bottom = top - thickness * len(bands)
    if bands:
        pixels = rgb(np.array(list(bands.values())))
        bounds = (-0.5, bottom, len(order) - 0.5, top)
        figure *= hv.RGB(pixels, ["position", "height"], bounds=bounds)

    heights = MaxNLocator(5).tick_values(joins.height[0], joins.height[0] + span)
    ticks = [(float(height), f"{height:.4g}") for height in heights if height > top]
    ticks += [(float(top - (row + 0.5) * thickness), title) for row, title in enumerate(bands)]
    return styled(
        figure,
        f"{'Consensus tree' if 'data_set' in result.dims else 'Tree'} of {len(order):,} genes",
        xaxis=None,
        ylabel="1 − TOM",
        yticks=ticks,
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
    side, band = len(means), 0.04 * len(means)
    logs = np.log10(means.clip(min=1e-12))
    low, high = np.quantile(logs, [0.3, 0.995])
    figure = image(logs, "log₁₀ TOM", cmap=SEQUENTIAL, clim=(low, max(high, low + 0.1)))
    if "label" in result:
        pixels, dims = rgb(color_values(result["label"].values[leaf_order(result)])), figure.kdims
        figure *= hv.RGB(pixels[None], dims, bounds=(-0.5, 0.5, side - 0.5, band))
        figure *= hv.RGB(pixels[:, None], dims, bounds=(-band, 0.5 - side, -0.5, 0.5))
    return styled(
        figure,
        "Topological overlap (TOM), genes in tree order",
        xaxis=None,
        yaxis=None,
        xlim=(-band, side - 0.5),
        ylim=(0.5 - side, band),
    )
