"""Figures for checking samples, from ``dnk.preprocess.sample_quality``. Outliers are named."""

from itertools import cycle

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.coexpression._wgcna.linkage import Tree
from dynnetkit.core.data import find_trait, labels, levels_of
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import check_result
from dynnetkit.plot._bands import sample_colors
from dynnetkit.plot._dendrogram import branch_lines
from dynnetkit.plot._heatmap import COLOR_BAR, named_axes
from dynnetkit.plot._key import RING, Mark
from dynnetkit.plot._style import (
    BLUE,
    GREY,
    GROUP_COLORS,
    INK,
    LIGHT,
    VERMILION,
    Figure,
    point_names,
    shorten,
    styled,
)

_METHOD = "preprocess.sample_quality"


def sample_tree(quality: xr.Dataset, *, color: str | None = None) -> Figure:
    """Plot the dendrogram of the samples. An outlier joins the rest late and alone, and is named.

    Parameters
    ----------
    quality : xarray.Dataset
        A result of ``dnk.preprocess.sample_quality``.
    color : str, optional
        The sample annotation to colour the leaves by.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> quality = dnk.preprocess.sample_quality(dnk.simulate.coexpression(genes=400, samples=30))
    >>> figure = dnk.plot.sample_tree(quality)
    """
    check_result(quality, _METHOD)
    joins = Tree(quality["tree_children"].values, quality["tree_height"].values)
    x, hang = quality["tree_position"].values, 0.05 * max(np.ptp(joins.height), 1e-3)
    first_join = np.argsort(joins.children.ravel())[: len(x)] // 2
    y, dims = joins.height[first_join] - hang, ("position", "distance")
    branches = hv.Curve(branch_lines(joins, x, hang), *dims).opts(color=INK, line_width=1)
    fill, key = np.full(len(x), BLUE), list[Mark]()
    if color is not None:
        color = find_trait(quality["outlier"], color, "color")
        fill, key = sample_colors(quality[color].values, cycle(GROUP_COLORS))
    leaves = hv.Scatter((x, y, _ids(quality), fill), dims[0], [dims[1], "Sample", "fill"])
    return styled(
        branches
        * leaves.opts(color="fill", size=6 if key else 4, hover_tooltips=["Sample"])
        * _outliers(quality, x, y, dims),
        f"Tree of {len(x):,} samples" + (f", by {shorten(color)}" if color else ""),
        key=key + _outlier_key(quality),
        ylabel="Euclidean distance",
        ylim=(y.min() - hang, joins.height[-1] + 2 * hang),
        **_sample_axis(_ids(quality)[np.argsort(x)]),
    )


def sample_pca(
    quality: xr.Dataset, *, color: str | None = None, components: tuple[int, int] = (1, 2)
) -> Figure:
    """Plot the samples on two principal components. Outliers are named.

    Parameters
    ----------
    quality : xarray.Dataset
        A result of ``dnk.preprocess.sample_quality``.
    color : str, optional
        The sample annotation to colour by.
    components : tuple, default (1, 2)
        The two components, counting from 1.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> quality = dnk.preprocess.sample_quality(dnk.simulate.coexpression(genes=400, samples=30))
    >>> figure = dnk.plot.sample_pca(quality, color="diet")
    """
    check_result(quality, _METHOD)
    for component in components:
        check_choice("components", component, quality["component"].values.tolist())
    chosen = quality.sel(component=list(components))
    (x, y), dims = chosen["score"].values.T, ("first", "second")
    name = None if color is None else find_trait(quality["outlier"], color, "color")
    values = np.full(len(x), "") if name is None else quality[name].values
    shown = labels(values)
    frame = pd.DataFrame({"first": x, "second": y, "Sample": _ids(quality), "Value": shown})
    look = {"size": 8, "alpha": 0.85, "hover_tooltips": ["Sample", "Value"] if name else ["Sample"]}
    key: list[Mark] = []
    if values.dtype.kind in "fiu" and len(levels_of(values)) > len(GROUP_COLORS):
        frame["fill"] = values
        look |= {"cmap": "viridis", "colorbar": True, "clabel": name, "colorbar_opts": COLOR_BAR}
        look |= {"clipping_colors": {"NaN": LIGHT}}
    elif name:
        frame["fill"], key = sample_colors(values, cycle(GROUP_COLORS))
    else:
        frame["fill"] = BLUE
    points = hv.Scatter(frame, dims[0], list(frame.columns[1:]))
    shares = zip(components, chosen["explained"].values, strict=True)
    xlabel, ylabel = (f"PC {number} ({share:.0%} of variance)" for number, share in shares)
    return styled(
        points.opts(color="fill", line_color=GREY, line_width=0.4, **look)
        * _outliers(quality, x, y, dims),
        "Principal components" + (f", by {shorten(name)}" if name else ""),
        xlabel=xlabel,
        ylabel=ylabel,
        xlim=_padded(x),
        ylim=_padded(y),
        key=key + _outlier_key(quality),
    )


def sample_distributions(quality: xr.Dataset) -> Figure:
    """Plot each sample's median, quartiles and 5% to 95% range. Normalised samples line up.

    Parameters
    ----------
    quality : xarray.Dataset
        A result of ``dnk.preprocess.sample_quality``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> quality = dnk.preprocess.sample_quality(dnk.simulate.coexpression(genes=400, samples=30))
    >>> figure = dnk.plot.sample_distributions(quality)
    """
    check_result(quality, _METHOD)
    low, lower, median, upper, high = quality["spread"].values.T
    x, ids = np.arange(len(low)), _ids(quality)
    fill = np.where(quality["outlier"].values, VERMILION, BLUE)
    dims = ["position", "value", "right", "top"]
    boxes = hv.Rectangles((x - 0.35, lower, x + 0.35, upper, fill, ids), dims, ["fill", "Sample"])
    return styled(
        hv.Segments((x, low, x, high), dims).opts(color=GREY, line_width=1)
        * boxes.opts(color="fill", line_alpha=0, hover_tooltips=["Sample"])
        * hv.Segments((x - 0.35, median, x + 0.35, median), dims).opts(color="white"),
        "Values in each sample",
        note="Boxes show the median and quartiles, and lines 5% to 95%.",
        key=[mark._replace(shape="square") for mark in _outlier_key(quality)],
        ylabel="Expression",
        ylim=_padded(quality["spread"].values),
        **_sample_axis(ids),
    )


def _ids(quality: xr.Dataset) -> np.ndarray:
    return quality["sample"].values.astype(str)


def _padded(values: np.ndarray) -> tuple[float, float]:
    span = np.ptp(values) or 1
    return values.min() - 0.1 * span, values.max() + 0.1 * span


def _sample_axis(ids: np.ndarray) -> dict[str, object]:
    return {
        "xticks": named_axes([], ids)["xticks"],
        "xrotation": 90,
        "xlabel": "Samples",
        "xlim": (-0.5 - 0.02 * len(ids), 1.02 * len(ids) - 0.5),
    }


def _outlier_key(quality: xr.Dataset) -> list[Mark]:
    return [Mark("Outlier", VERMILION, RING)] if quality["outlier"].any() else []


def _outliers(quality: xr.Dataset, x: np.ndarray, y: np.ndarray, dims: tuple[str, str]) -> Figure:
    """A ring round each outlier, and its name."""
    flagged = np.flatnonzero(quality["outlier"].values)
    rings = hv.Scatter((x[flagged], y[flagged]), *dims)
    names = point_names(x[flagged], y[flagged], _ids(quality)[flagged], dims=dims, color=VERMILION)
    return rings.opts(line_color=VERMILION, fill_alpha=0, line_width=1.5, size=13) * names
