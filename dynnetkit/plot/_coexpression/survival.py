"""Kaplan–Meier curves of the samples with a low and a high eigengene."""

import holoviews as hv
import numpy as np
import xarray as xr
from matplotlib.ticker import MaxNLocator

from dynnetkit.core.results import check_result, parameters
from dynnetkit.plot._coexpression.marks import XY
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import BLUE, GREY, INK, VERMILION, Figure, p_text, shorten, styled

_HALVES = {"low": (BLUE, -0.19), "high": (VERMILION, -0.28)}  # colour, and row of numbers at risk


def kaplan_meier(curves: xr.Dataset, *, unit: str = "") -> Figure:
    """Plot Kaplan–Meier curves with 95% bands, the log-rank test and the numbers at risk.

    Parameters
    ----------
    curves : xarray.Dataset
        A result of ``eigengene_survival``.
    unit : str, optional
        The unit of the survival times, such as "days", for the axis.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3, survival=True)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.kaplan_meier(dnk.coexpression.eigengene_survival(result, "blue"))
    """
    check_result(curves, "coexpression.eigengene_survival")
    times = curves["time"].values
    end = times[-1] or 1
    ticks = [float(t) for t in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end) if t <= end]
    layers, key = [], []
    for half, (color, row) in _HALVES.items():
        at_risk = curves["at_risk"].sel(half=half).values
        one = curves.sel(half=half).isel(time=at_risk > 0)
        time, level = one["time"].values, one["surviving"].values
        # Each level lasts from its own time to the next.
        x = np.repeat(time, 2)
        y, low, high = (
            np.append(1, np.repeat(np.nan_to_num(one[name].values), 2))[: len(x)]
            for name in ("surviving", "low", "high")
        )
        censored = one["censored"].values > 0
        left = np.append(at_risk, 0)[np.searchsorted(times, ticks)].astype(str)
        layers += [
            hv.Area((x, low, high), "x", ["y", "y1"]).opts(color=color, alpha=0.12, line_alpha=0),
            hv.Curve((x, y), *XY).opts(color=color),
            hv.Scatter((time[censored], level[censored]), *XY).opts(color=INK, marker="+", size=5),
            hv.Labels((ticks, [row] * len(ticks), left), XY, "text").opts(
                text_color=color, text_font_size="8pt"
            ),
        ]
        key.append(Mark(f"{half.capitalize()} eigengene", color, "solid"))
    ratio, lowest, highest = (curves[f"hazard_{end}"].item() for end in ("ratio", "low", "high"))
    options = parameters(curves)
    return styled(
        hv.Overlay([*layers, hv.HLine(-0.08).opts(color=GREY, line_width=0.8)]),
        f"{options['module'].capitalize()} and {shorten(options['trait'])}: "
        f"log-rank p = {p_text(_log_rank(curves))}",
        note=f"Split at the median; bands are 95% intervals. Hazard ratio {ratio:.2f} "
        f"({lowest:.2f}–{highest:.2f}) per SD, "
        f"FDR {p_text(curves['fdr'].item())} over all modules.",
        key=[*key, Mark("Censored", INK, "cross", 7)],
        xlabel=f"Time ({unit})" if unit else "Time",
        ylabel="Share without the event",
        xticks=ticks,
        yticks=[(share, f"{share:g}") for share in (0, 0.25, 0.5, 0.75, 1)]
        + [(row, f"At risk, {half}") for half, (_, row) in _HALVES.items()],
        xlim=(-0.05 * end, 1.04 * end),
        ylim=(-0.35, 1.03),
        min_height=360,
    )


def _log_rank(curves: xr.Dataset) -> float:
    """The p-value of the log-rank test between the two halves."""
    from scipy import stats  # slow to import

    times, halves = curves["time"].values, []
    for at_risk, censored in zip(curves["at_risk"].values, curves["censored"].values, strict=True):
        events = -np.diff(at_risk, append=0) - censored
        halves.append(stats.CensoredData(times.repeat(events), right=times.repeat(censored)))
    if not all(map(len, halves)):
        return np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(stats.logrank(*halves).pvalue)
