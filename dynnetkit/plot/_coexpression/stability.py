"""Figures of how far modules depend on the samples and on the power."""

from itertools import pairwise

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.coexpression._stability import STABLE
from dynnetkit.coexpression._wgcna.colors import color_names, color_values
from dynnetkit.coexpression._wgcna.labels import cross_counts
from dynnetkit.core.results import check_result, parameters
from dynnetkit.plot._coexpression.marks import NO_MODULE, XY, guide, module_axis, module_bars
from dynnetkit.plot._style import GREY, INK, Figure, styled

_HALF_WIDTH = 0.07  # of a column of blocks, where columns stand 1 apart
_THINNEST_RIBBON = 0.001  # as a share of all genes


def module_stability(table: xr.Dataset) -> Figure:
    """Plot each module's mean Jaccard index over resamples, with a dot for each resample.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_stability``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> table = dnk.coexpression.module_stability(result, expr, resamples=3)
    >>> figure = dnk.plot.module_stability(table)
    """
    check_result(table, "coexpression.module_stability")
    mean, each = table["jaccard"].values, table["resampled_jaccard"].values
    x = np.arange(len(mean)) + np.linspace(-0.25, 0.25, len(each))[:, None]
    dots = hv.Scatter((x.ravel(), each.ravel()), *XY)
    return styled(
        module_bars(table, mean, {"Jaccard": mean}).opts(fill_alpha=0.6)
        * dots.opts(color=INK, size=2)
        * guide(STABLE),
        f"Stability over {len(each)} resamples" if len(mean) else NO_MODULE,
        note=f"Bars are means and dots resamples. A module above {STABLE:g} is stable.",
        ylabel="Jaccard index",
        ylim=(0, 1.03),
        **module_axis(table),
    )


def module_flow(flow: xr.Dataset) -> Figure:
    """Draw how modules split and merge with the power, as an alluvial diagram.

    Parameters
    ----------
    flow : xarray.Dataset
        A result of ``power_flow``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.module_flow(dnk.coexpression.power_flow(result, expr, [3, 6]))
    """
    check_result(flow, "coexpression.power_flow")
    labels, powers = flow["label"].values, flow["power"].values
    anchor = int(np.argmin(np.abs(powers - parameters(flow)["power"])))
    bottoms = _stack(labels, anchor)

    blocks: list[tuple] = []
    for column, (found, bottom) in enumerate(zip(labels, bottoms, strict=True)):
        present, sizes = np.unique(found, return_counts=True)
        x, low = np.full(len(present), column), bottom[present]
        corners = x - _HALF_WIDTH, low, x + _HALF_WIDTH, low + sizes / len(found)
        blocks += zip(*corners, color_values(present), color_names(present), sizes, strict=True)
    ribbons = [
        ribbon
        for column, (pair, ends) in enumerate(zip(pairwise(labels), pairwise(bottoms), strict=True))
        for ribbon in _ribbons(column, cross_counts(*pair) / labels.shape[1], ends, anchor)
    ]
    return styled(
        hv.Polygons(ribbons, XY, "fill").opts(color="fill", fill_alpha=0.45, line_alpha=0)
        * hv.Rectangles(blocks, [*XY, "x1", "y1"], ["fill", "Module", "Genes"]).opts(
            color="fill", line_color=GREY, line_width=0.5, hover_tooltips=["Module", "Genes"]
        ),
        "How modules split and merge with the power",
        note="Blocks are modules, as tall as their share of the genes. Grey genes have no module.",
        xlabel="Soft-threshold power",
        yaxis=None,
        xticks=[(i, f"{p:g} (chosen)" if i == anchor else f"{p:g}") for i, p in enumerate(powers)],
        xlim=(-0.3, len(powers) - 0.7),
        ylim=(-0.01, 1.16),
    )


def _stack(labels: np.ndarray, anchor: int) -> list[np.ndarray]:
    """For each power, where each label's block starts.

    Outward from the ``anchor``, blocks stand in the order of their genes' mean height in the
    column before, so that few ribbons cross. The unassigned stay at the foot.
    """
    bottoms: dict[int, np.ndarray] = {}
    for column in (*range(anchor, len(labels)), *range(anchor - 1, -1, -1)):
        found = labels[column]
        sizes = np.bincount(found)
        rank = -np.arange(len(sizes), dtype=float)
        if column != anchor:
            inner = column - 1 if column > anchor else column + 1
            rank = np.bincount(found, bottoms[inner][labels[inner]]) / np.maximum(sizes, 1)
        rank[0] = -np.inf
        order = np.argsort(rank, kind="stable")
        gap = 0.15 / max(int(np.count_nonzero(sizes)) - 1, 5)
        heights = (sizes / len(found) + gap * (sizes > 0))[order]
        bottoms[column] = (np.cumsum(heights) - heights)[np.argsort(order)]
    return [bottoms[column] for column in range(len(labels))]


def _ribbons(
    column: int, shares: np.ndarray, bottoms: tuple[np.ndarray, np.ndarray], anchor: int
) -> list[dict]:
    """The ribbons from one column to the next, in the colour of the side nearer the anchor."""
    left, right = bottoms
    # Within a block, ribbons are stacked in the order of their other ends.
    up_right, up_left = np.argsort(right), np.argsort(left)
    starts = left[:, None] + shares[:, up_right].cumsum(axis=1)[:, np.argsort(up_right)] - shares
    ends = right + shares[up_left].cumsum(axis=0)[np.argsort(up_left)] - shares

    along = np.linspace(0, 1, 14)
    x, ease = column + _HALF_WIDTH + (1 - 2 * _HALF_WIDTH) * along, along**2 * (3 - 2 * along)
    pairs = np.argwhere(shares >= min(_THINNEST_RIBBON, shares.max()))
    colors = color_values(pairs[:, 0 if column >= anchor else 1])
    ribbons = []
    for (i, j), color in zip(pairs, colors.tolist(), strict=True):
        y = starts[i, j] + (ends[i, j] - starts[i, j]) * ease
        outline = {"x": np.append(x, x[::-1]), "y": np.append(y, y[::-1] + shares[i, j])}
        ribbons.append(outline | {"fill": color})
    return ribbons
