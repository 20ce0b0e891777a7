"""Which genes respond, and when."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import check_number, count
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import FDR
from dynnetkit.core.time_model import time_name
from dynnetkit.plot._key import Mark
from dynnetkit.plot._response.times import (
    fdr_note,
    heatmap_in_time,
    later_times,
    position_of,
    time_title,
)
from dynnetkit.plot._style import BLUE, LIGHT, VERMILION, Figure, point_names, styled

_VOLCANO, _MOST_NAMED = ("change", "evidence"), 6


def response_heatmap(result: xr.Dataset, *, top: int = 30, time: float | None = None) -> Figure:
    """Plot the log fold changes of the genes that respond most clearly through time.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.response.genes``.
    top : int, default 30
        How many genes to show.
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
    >>> result = dnk.response.genes(course)
    >>> figure = dnk.plot.response_heatmap(result)
    """
    shown = heatmap_genes(result, top)
    found, size = int(result["responds"].sum()), shown.sizes["gene"]
    title = f"The clearest {size} of {found:,} responding genes"
    if not found:
        title = f"No gene responds: the best {size} candidates"
    values = later_times(shown["log_fold_change"])
    note = (
        f"A gene responds, at any time, at FDR ≤ {FDR:g} over "
        f"{count(int(result['p_value'].count()), 'gene')}."
    )
    return heatmap_in_time(values, gene_names(shown), "log₂ fold change", title, time, note=note)


def heatmap_genes(result: xr.Dataset, top: int = 30) -> xr.Dataset:
    """The rows of ``response_heatmap``: rising genes first, each kind by the time of its peak."""
    check_result(result, "response.genes")
    check_number("top", top, 1, whole=True)
    most = min(top, int(result["responds"].sum()) or int(result["p_value"].count()))
    best = result.isel(gene=np.argsort(result["p_value"].values, kind="stable")[:most])
    return best.isel(gene=np.lexsort([best["peak_time"], best["peak_log_fold_change"] < 0]))


def response_counts(result: xr.Dataset) -> Figure:
    """Plot how many genes are up and down at each time.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.response.genes``.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> result = dnk.response.genes(course)
    >>> figure = dnk.plot.response_counts(result)
    """
    check_result(result, "response.genes")
    change = later_times(result["log_fold_change"])
    passes = result["responds"] & (result["time_fdr"] <= FDR)
    curves = []
    for sign, color in ((1, VERMILION), (-1, BLUE)):
        counts = change["time"].values, (passes & (sign * change > 0)).sum("gene").values
        curves += [hv.Curve(counts).opts(color=color, line_width=2)]
        curves += [hv.Scatter(counts).opts(color=color, size=5)]
    title = f"Genes that respond {change.attrs.get('contrast', '')}"
    return styled(
        hv.Overlay(curves),
        title,
        note=f"Counted: {fdr_note(result)}.",
        key=[Mark("Up", VERMILION, "solid"), Mark("Down", BLUE, "solid")],
        xlabel=time_title(result),
        ylabel="Genes",
        ylim=(0, None),
        padding=0.05,
    )


def response_volcano(result: xr.Dataset, *, time: float | None = None) -> Figure:
    """Plot each gene's log fold change at one time against its FDR.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.response.genes``.
    time : float, optional
        The time. By default, the one at which most genes peak.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> result = dnk.response.genes(course)
    >>> figure = dnk.plot.response_volcano(result, time=4)
    """
    check_result(result, "response.genes")
    time = busiest_time(result) if time is None else time
    position_of(later_times(result["log_fold_change"]), time)
    now = result[["log_fold_change", "time_fdr", "responds"]].sel(time=time)
    x, y = now["log_fold_change"].values, -np.log10(now["time_fdr"].values.clip(1e-300))
    passes, names = now["responds"].values & (now["time_fdr"].values <= FDR), gene_names(now)
    kinds = {
        "Other": (~passes & np.isfinite(x + y), LIGHT),
        "Up": (passes & (x > 0), VERMILION),
        "Down": (passes & (x < 0), BLUE),
    }
    points = [
        hv.Points(
            (x[own].astype(np.float32), y[own].astype(np.float32), names[own]),
            list(_VOLCANO),
            "Gene",
        ).opts(color=color, size=3, tools=["hover"], hover_tooltips=["Gene"])
        for own, color in kinds.values()
    ]
    up, down = (int(kinds[name][0].sum()) for name in ("Up", "Down"))
    title = f"At {time_name(result, time)}: {up:,} genes up and {down:,} down"
    named = np.flatnonzero(passes)[np.argsort(-y[passes], kind="stable")[:_MOST_NAMED]]
    return styled(
        hv.Overlay([*points, point_names(x[named], y[named], names[named], dims=_VOLCANO)]),
        title,
        note=f"In colour: {fdr_note(result)}.",
        key=[Mark(name, color) for name, (_, color) in kinds.items()],
        xlabel="log₂ fold change",
        ylabel="−log₁₀ FDR",
        ylim=(0, 1.12 * np.nanmax(y, initial=2)),
    )


def busiest_time(result: xr.Dataset) -> float:
    """The time at which most genes, or regulators, have their largest response."""
    values = later_times(result["score" if "score" in result else "log_fold_change"])
    counted = result["responds"].values | ~result["responds"].values.any()
    peaks = result["peak_time"].values[counted, None] == values["time"].values
    return float(values["time"].values[peaks.sum(axis=0).argmax()])
