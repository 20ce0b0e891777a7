"""Figures for checking samples, from ``dnk.preprocess.sample_quality``. Outliers are named."""

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.coexpression._wgcna.linkage import Tree
from dynnetkit.core.data import find_trait, labels, levels_of
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import check_result
from dynnetkit.plot._dendrogram import branch_lines
from dynnetkit.plot._style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LIGHT,
    ORANGE,
    VERMILION,
    Figure,
    shorten,
    styled,
)

_METHOD = "preprocess.sample_quality"
_GROUP_COLORS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", "#F0E442", INK, GREY)
_MOST_NAMES, _MOST_OUTLIERS_NAMED = 40, 12


def sample_tree(quality: xr.Dataset) -> Figure:
    """Plot the dendrogram of the samples. An outlier joins the rest late and alone, and is named.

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
    >>> figure = dnk.plot.sample_tree(quality)
    """
    check_result(quality, _METHOD)
    joins = Tree(quality["tree_children"].values, quality["tree_height"].values)
    x, hang = quality["tree_position"].values, 0.05 * max(np.ptp(joins.height), 1e-3)
    first_join = np.argsort(joins.children.ravel())[: len(x)] // 2
    y, dims = joins.height[first_join] - hang, ("position", "distance")
    branches = hv.Curve(branch_lines(joins, x, hang), *dims).opts(color=INK, line_width=1)
    leaves = hv.Scatter((x, y, _ids(quality)), dims[0], [dims[1], "Sample"])
    return styled(
        branches
        * leaves.opts(color=BLUE, size=4, hover_tooltips=["Sample"])
        * _outliers(quality, x, y, dims),
        f"Tree of {len(x):,} samples",
        ylabel="Euclidean distance",
        ylim=(y.min() - hang, joins.height[-1] + hang),
        **_sample_axis(_ids(quality)[np.argsort(x)], _has_outliers(quality)),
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
    levels = levels_of(values)

    def points(rows: pd.DataFrame, label: str = "", **options: object) -> hv.Scatter:
        element = hv.Scatter(rows, dims[0], list(rows.columns[1:]), label=label)
        return element.opts(**look | options)

    if values.dtype.kind in "fiu" and len(levels) > len(_GROUP_COLORS):
        layers = [
            points(
                frame.assign(shade=values),
                color="shade",
                cmap="viridis",
                colorbar=True,
                colorbar_opts={"width": 10, "title": ""},
            )
        ]
    else:
        named = dict(zip(levels, _GROUP_COLORS, strict=False))
        rest = frame[~np.isin(shown, list(named))]
        layers = [points(frame[shown == k], shorten(k), color=fill) for k, fill in named.items()]
        if len(rest):
            layers.append(points(rest, "other" if named else "", color=LIGHT if named else BLUE))
    shares = zip(components, chosen["explained"].values, strict=True)
    xlabel, ylabel = (f"PC {number} ({share:.0%} of variance)" for number, share in shares)
    return styled(
        hv.Overlay(layers) * _outliers(quality, x, y, dims),
        "Principal components" + (f", by {shorten(name)}" if name else ""),
        xlabel=xlabel,
        ylabel=ylabel,
        xlim=_padded(x, _has_outliers(quality)),
        ylim=_padded(y),
        legend_position="right",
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
        ylabel="Expression",
        ylim=_padded(quality["spread"].values),
        **_sample_axis(ids),
    )


def _ids(quality: xr.Dataset) -> np.ndarray:
    return quality["sample"].values.astype(str)


def _padded(values: np.ndarray, for_names: bool = False) -> tuple[float, float]:
    span = np.ptp(values) or 1
    return values.min() - 0.08 * span, values.max() + (0.35 if for_names else 0.08) * span


def _sample_axis(ids: np.ndarray, for_names: bool = False) -> dict[str, object]:
    limits = {"xlim": (-0.5 - 0.015 * len(ids), (1.3 if for_names else 1.015) * len(ids) - 0.5)}
    if len(ids) > _MOST_NAMES:
        return limits | {"xaxis": None}
    ticks = [(place, shorten(name, 16)) for place, name in enumerate(ids)]
    return limits | {"xticks": ticks, "xrotation": 60, "xlabel": ""}


def _has_outliers(quality: xr.Dataset) -> bool:
    return bool(quality["outlier"].any())


def _outliers(quality: xr.Dataset, x: np.ndarray, y: np.ndarray, dims: tuple[str, str]) -> Figure:
    """A ring round each outlier, and a line to its name in the margin, where nothing hides it."""
    flagged = np.flatnonzero(quality["outlier"].values)
    named = flagged[np.argsort(-y[flagged])][:_MOST_OUTLIERS_NAMED]
    gaps = 0.07 * np.ptp(y) * np.arange(len(named))
    rows = np.minimum.accumulate(y[named] + gaps) - gaps  # each at least one gap below the last
    rows += max(y.min() - rows.min(initial=y.min()), 0)
    margin = np.full(len(named), x.max() + 0.05 * np.ptp(x))
    names = [f" {shorten(name, 12)}" for name in _ids(quality)[named]]
    rings = hv.Scatter((x[flagged], y[flagged]), *dims)
    lines = hv.Segments((x[named], y[named], margin, rows), [*dims, "name_x", "name_y"])
    return (
        rings.opts(line_color=VERMILION, fill_alpha=0, line_width=2, size=13)
        * lines.opts(color=VERMILION, line_width=0.7, alpha=0.6)
        * hv.Labels((margin, rows, names), list(dims), "name").opts(
            text_align="left", text_color=VERMILION, text_font_size="8pt"
        )
    )
