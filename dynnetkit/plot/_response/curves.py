"""Genes, eigengenes and activities through time, by arm."""

from itertools import cycle

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.core.course_results import small_course
from dynnetkit.core.data import arm_means, check_timecourse, find_gene, gene_names, labels
from dynnetkit.core.design.facts import design
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.stats.significance import FDR
from dynnetkit.plot._key import Mark
from dynnetkit.plot._response.times import (
    heatmap_in_time,
    time_labels,
    time_title,
)
from dynnetkit.plot._style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    VERMILION,
    Figure,
    p_text,
    shorten,
    styled,
)

_COLORS = (VERMILION, BLUE, GREEN, ORANGE, "#CC79A7", "#56B4E9", INK)


def gene_curves(course: xr.DataArray, gene: str) -> Figure:
    """Plot one gene through time: each sample, and the mean of each arm.

    Parameters
    ----------
    course : xarray.DataArray
        A time course. Counts and linear values are normalised first.
    gene : str
        An id or symbol.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> figure = dnk.plot.gene_curves(course, "G1")
    """
    logs = on_log_scale(check_timecourse(course), keep_genes=True)
    if (place := find_gene(logs, str(gene))) is None:
        raise InputError(f"No gene is called {gene}.")
    one = logs.isel(gene=[place])
    return _curves(one, gene_names(one)[0], "Expression (log₂)")


def eigengene_curves(result: xr.Dataset, module: int | str | None = None) -> Figure:
    """Plot a module's eigengene through time: each sample, and the mean of each arm.

    Parameters
    ----------
    result : xarray.Dataset
        Modules of a time course.
    module : int or str, optional
        Its label or colour. By default, the one that responds most clearly.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> result = dnk.coexpression.modules(course, 6, min_size=10)
    >>> figure = dnk.plot.eigengene_curves(result)
    """
    course, labels = small_course(result), result.indexes["module"]
    row = (
        clearest_module(result) if module is None else labels.get_loc(module_label(result, module))
    )
    one = result.isel(module=row)
    title = f"{one['module_color'].item().capitalize()}: {one['module_size'].item():,} genes"
    note = ""
    if np.isfinite(fdr := one["response_fdr"].item()):
        note = f"Response: FDR = {p_text(fdr)} over {count(len(labels), 'module')}. "
    return _curves(course.isel(gene=[row]), title, "Eigengene", note)


def clearest_module(result: xr.Dataset) -> int:
    """The place of the module that responds most clearly; without tests, of the largest."""
    return int(result["response_p_value"].fillna(1).values.argmin())


def eigengene_heatmap(result: xr.Dataset, *, time: float | None = None) -> Figure:
    """Plot every module's mean eigengene through time, with a row for each arm.

    Parameters
    ----------
    result : xarray.Dataset
        Modules of a time course.
    time : float, optional
        A time to frame.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> result = dnk.coexpression.modules(course, 6, min_size=10)
    >>> figure = dnk.plot.eigengene_heatmap(result)
    """
    course = small_course(result)
    scaled = z_scores(course.values.reshape(len(course), -1)).reshape(course.shape)
    means = arm_means(course.copy(data=scaled))
    arms, marks = means["sample"].values, np.where(result["responds"].values, " *", "")
    names = [
        f"{color}{mark}" + (f", {arm}" if len(arms) > 1 else "")
        for color, mark in zip(course["gene"].values, marks, strict=True)
        for arm in arms
    ]
    values = means.stack(row=("gene", "sample")).transpose("row", "time")
    note = f"* Responds, at FDR ≤ {FDR:g} over {count(len(course), 'module')}."
    title = "Modules through time"
    return heatmap_in_time(values, np.array(names), "Eigengene (z-score)", title, time, note=note)


def activity_curves(result: xr.Dataset, regulator: str | None = None) -> Figure:
    """Plot a regulator's activity through time: each sample, and the mean of each arm.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.response.regulators``.
    regulator : str, optional
        Its name. By default, the best one.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> result = dnk.response.regulators(course, targets)
    >>> figure = dnk.plot.activity_curves(result, "LATE")
    """
    check_result(result, "response.regulators")
    names = result["regulator"].values.tolist()
    if regulator is not None and regulator not in names:
        raise InputError(f"There is no regulator {regulator} with enough measured targets.")
    one = result.sel(regulator=[regulator or names[0]])
    title = f"{one['regulator'].item()}: {one['targets'].item():,} targets"
    return _curves(small_course(one), title, "Activity")


def _curves(one: xr.DataArray, title: str, meaning: str, note: str = "") -> Figure:
    """A course of one row. The control arm is grey."""
    means, times, control = arm_means(one), one["time"].values, design(one).control
    arms = labels(one["group"].values) if means.sizes["sample"] > 1 else None
    parts, key, colors = [], [], cycle(_COLORS)
    for arm, mean in zip(means["sample"].values, means.values[0], strict=True):
        color = GREY if arm == control else next(colors)
        own = one.values[0] if arms is None else one.values[0, arms == arm]
        points = hv.Scatter((np.tile(times, len(own)), own.ravel()))
        seen = np.isfinite(mean)
        line = hv.Curve((times[seen], mean[seen]))
        key += [] if arms is None else [Mark(shorten(arm), color, "solid")]
        parts += [points.opts(color=color, size=5, alpha=0.6), line.opts(color=color, line_width=2)]
    options: dict = {"xlabel": time_title(one), "ylabel": meaning, "padding": 0.05}
    if "stage" in one.coords:
        options |= {"xticks": list(zip(times, time_labels(one), strict=True)), "xrotation": 50}
    note += "Points are samples, and lines their means."
    return styled(hv.Overlay(parts), title, note=note, key=key, **options)
