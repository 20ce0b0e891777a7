"""Which regulators are active, and when."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.errors import check_number
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import FDR
from dynnetkit.core.time_model import time_name
from dynnetkit.plot._key import Mark
from dynnetkit.plot._response.genes import busiest_time
from dynnetkit.plot._response.times import fdr_note, heatmap_in_time, later_times, position_of
from dynnetkit.plot._style import GREY, INK, LIGHT, VERMILION, Figure, styled


def regulator_heatmap(result: xr.Dataset, *, top: int = 20, time: float | None = None) -> Figure:
    """Plot the best regulators' scores through time, with a dot where one passes the FDR.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.response.regulators``.
    top : int, default 20
        How many regulators to show.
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
    >>> result = dnk.response.regulators(course, targets)
    >>> figure = dnk.plot.regulator_heatmap(result)
    """
    check_result(result, "response.regulators")
    check_number("top", top, 1, whole=True)
    scores = later_times(result["score"])[:top]
    rows, columns = np.nonzero(result["fdr"][:top].sel(time=scores["time"]).values <= FDR)
    dots = hv.Points((columns, -rows), ["column", "row"]).opts(
        color="white", line_color=INK, size=6
    )
    title = f"The best {len(scores)} of {result.sizes['regulator']:,} regulators"
    note = f"Dots: {fdr_note(result)}. Rows without one are only candidates."
    names = scores["regulator"].values
    return heatmap_in_time(scores, names, "Activity score", title, time, dots, note=note)


def regulator_ranking(result: xr.Dataset, *, time: float | None = None, top: int = 15) -> Figure:
    """Plot the regulators with the largest scores at one time.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.response.regulators``.
    time : float, optional
        The time. By default, the one at which most regulators peak.
    top : int, default 15
        How many regulators to show.

    Returns
    -------
    holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response(genes=600)
    >>> result = dnk.response.regulators(course, targets)
    >>> figure = dnk.plot.regulator_ranking(result, time=4)
    """
    check_result(result, "response.regulators")
    check_number("top", top, 1, whole=True)
    time = busiest_time(result) if time is None else time
    now = ranked_at(result, time, top)
    score, passes, y = now["score"].values, now["fdr"].values <= FDR, -np.arange(now["score"].size)
    stems = hv.Segments((0 * score, y, score, y)).opts(color=LIGHT, line_width=2)
    points = hv.Points((score, y, np.where(passes, VERMILION, GREY)), vdims="fill")
    return styled(
        stems * points.opts(color="fill", size=9),
        f"The largest scores at {time_name(result, time)}",
        xlabel="Activity score",
        ylabel="",
        yticks=list(zip(y.tolist(), now["regulator"].values.tolist(), strict=True)),
        note=f"Significant: {fdr_note(result)}.",
        key=[Mark("Significant", VERMILION), Mark("Candidate", GREY)],
        padding=0.05,
    )


def ranked_at(result: xr.Dataset, time: float, top: int = 15) -> xr.Dataset:
    """The rows of ``regulator_ranking``."""
    position_of(later_times(result["score"]), time)
    now = result[["score", "fdr"]].sel(time=time)
    return now.isel(regulator=np.argsort(-np.abs(now["score"].values), kind="stable")[:top])
