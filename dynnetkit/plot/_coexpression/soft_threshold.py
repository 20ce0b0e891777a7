"""Figures of a scan of powers or of hard thresholds.

Each marks ``power`` or ``threshold``, whichever the scan has; by default the suggested one.
"""

from collections.abc import Sequence
from itertools import cycle

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.core.results import check_result, parameters
from dynnetkit.plot._coexpression.marks import guide
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import BLUE, GREEN, GROUP_COLORS, INK, ORANGE, VERMILION, Figure, styled

_MARKS = "The dot marks the choice, and the dashed line the target."
_AXES = {"power": "Soft-threshold power", "threshold": "Hard threshold"}


def scale_free_fit(
    scan: xr.Dataset, *, power: float | None = None, threshold: float | None = None
) -> Figure:
    """Plot the scale-free fit (signed R²) at each power, with the target as a dashed line.

    Parameters
    ----------
    scan : xarray.Dataset
        A result of ``soft_threshold`` or ``hard_threshold``.
    power : float, optional
        The power to mark, in a scan of powers. By default, the suggested one.
    threshold : float, optional
        The threshold to mark, in a scan of hard thresholds. By default, the suggested one.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> scan = dnk.coexpression.soft_threshold(dnk.simulate.coexpression(genes=400))
    >>> figure = dnk.plot.scale_free_fit(scan, power=6)
    """
    chosen = _at(scan, power, threshold)
    return styled(
        _along_scan(scan, chosen, "r_squared") * guide(parameters(scan)["target_fit"]),
        f"Scale-free fit: R² = {chosen['r_squared'].item():.2f}",
        note=_MARKS,
        ylabel="Signed R²",
        ylim=(min(0, scan["r_squared"].values.min()) - 0.05, 1.05),
    )


def fit_indices(
    scan: xr.Dataset, *, power: float | None = None, threshold: float | None = None
) -> Figure:
    """Plot the scale-free fit beside two more lenient fits: truncated and log-log.

    Parameters
    ----------
    scan : xarray.Dataset
        A result of ``soft_threshold`` or ``hard_threshold``.
    power : float, optional
        The power to mark, in a scan of powers. By default, the suggested one.
    threshold : float, optional
        The threshold to mark, in a scan of hard thresholds. By default, the suggested one.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> scan = dnk.coexpression.soft_threshold(dnk.simulate.coexpression(genes=400))
    >>> figure = dnk.plot.fit_indices(scan)
    """
    chosen, axis = _at(scan, power, threshold), _axis(scan)
    fits = {
        "Truncated": ("truncated_r_squared", GREEN),
        "Log-log": ("log_log_r_squared", ORANGE),
    }
    curves = [
        hv.Curve((scan[axis.name].values, scan[name].values), axis, "r_squared", label=label).opts(
            color=color, line_width=1.5
        )
        for label, (name, color) in fits.items()
    ]
    return styled(
        hv.Overlay(curves)
        * _along_scan(scan, chosen, "r_squared", "Scale-free")
        * guide(parameters(scan)["target_fit"]),
        f"Fit at {axis.name} {chosen[axis.name].item():g}: R² = {chosen['r_squared'].item():.2f}",
        note=_MARKS,
        ylabel="R²",
        legend_position="bottom_right",
        legend_opts={"background_fill_alpha": 0.5, "padding": 3, "margin": 3, "spacing": 0},
        ylim=(np.nanmin([0, *scan["r_squared"].values]) - 0.05, 1.05),
    )


def mean_connectivity(
    scan: xr.Dataset, *, power: float | None = None, threshold: float | None = None
) -> Figure:
    """Plot the mean connectivity at each power. It shows what a better fit costs.

    Parameters
    ----------
    scan : xarray.Dataset
        A result of ``soft_threshold`` or ``hard_threshold``.
    power : float, optional
        The power to mark, in a scan of powers. By default, the suggested one.
    threshold : float, optional
        The threshold to mark, in a scan of hard thresholds. By default, the suggested one.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> scan = dnk.coexpression.soft_threshold(dnk.simulate.coexpression(genes=400))
    >>> figure = dnk.plot.mean_connectivity(scan)
    """
    chosen = _at(scan, power, threshold)
    means = scan["mean_connectivity"].values
    # A hard threshold can leave no edge, and zero has no place on a log axis.
    positive = scan.assign(mean_connectivity=(_axis(scan).name, np.where(means > 0, means, np.nan)))
    return styled(
        _along_scan(positive, _at(positive, power, threshold), "mean_connectivity"),
        f"Mean connectivity: {chosen['mean_connectivity'].item():.3g}",
        note="The dot marks the choice.",
        ylabel="Mean connectivity k",
        logy=True,
    )


def degree_distribution(
    scan: xr.Dataset, *, power: float | None = None, threshold: float | None = None
) -> Figure:
    """Plot the degree distribution, p(k) against k on log axes, with the fitted line.

    Empty bins are not drawn, but they pull the line down.

    Parameters
    ----------
    scan : xarray.Dataset
        A result of ``soft_threshold`` or ``hard_threshold``.
    power : float, optional
        The power to mark, in a scan of powers. By default, the suggested one.
    threshold : float, optional
        The threshold to mark, in a scan of hard thresholds. By default, the suggested one.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> scan = dnk.coexpression.soft_threshold(dnk.simulate.coexpression(genes=400))
    >>> figure = dnk.plot.degree_distribution(scan, power=6)
    """
    chosen = _at(scan, power, threshold)
    k, share = chosen["bin_connectivity"].values, chosen["bin_share"].values
    shown = (share > 0) & (k > 0)
    x, y = np.log10(k[shown]), np.log10(share[shown])
    slope, dims = chosen["slope"].item(), ("log_k", "log_share")
    line = hv.Curve((x, chosen["intercept"].item() + slope * x), *dims)
    points = hv.Scatter((x, y), *dims)
    return styled(
        line.opts(color=VERMILION, line_width=1.5) * points.opts(color=BLUE, size=6),
        f"Degree distribution: slope {slope:.2f}",
        note="Points are bins of connectivity k. The line is the fitted power law.",
        xlabel="log₁₀ k",
        ylabel="log₁₀ p(k)",
        padding=0.08,
    )


def adjacency_functions(powers: Sequence[float] = (2, 6, 12), threshold: float = 0.7) -> Figure:
    """Plot soft against hard thresholding: the adjacency that each gives to a correlation.

    Parameters
    ----------
    powers : list of float, default (2, 6, 12)
        The soft-threshold powers.
    threshold : float, default 0.7
        The hard threshold.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> figure = dnk.plot.adjacency_functions([6], threshold=0.6)
    """
    check_number("threshold", threshold, 0, 1)
    r, step = np.linspace(0, 1, 101), ([0, threshold, threshold, 1], [0, 0, 1, 1])
    curves = [hv.Curve(step).opts(color=INK, line_dash="dashed", line_width=1.5)]
    key = [Mark(f"Hard, at {threshold:g}", INK, "dashed", 7)]
    for power, color in zip(np.atleast_1d(powers).tolist(), cycle(GROUP_COLORS)):
        check_number("powers", power, 1)
        curves.append(hv.Curve((r, r**power)).opts(color=color))
        key.append(Mark(f"Power {power:g}", color, "solid"))
    return styled(
        hv.Overlay(curves),
        "Soft and hard thresholding",
        key=key,
        xlabel="Correlation |r|",
        ylabel="Adjacency",
        xlim=(0, 1.01),
        ylim=(-0.02, 1.02),
    )


def _axis(scan: xr.Dataset) -> hv.Dimension:
    name = str(scan["r_squared"].dims[0])
    return hv.Dimension(name, label=_AXES[name])


def _at(scan: xr.Dataset, power: float | None, threshold: float | None) -> xr.Dataset:
    check_result(scan, "coexpression.soft_threshold", "coexpression.hard_threshold")
    name = _axis(scan).name
    value, other = (power, threshold) if name == "power" else (threshold, power)
    if other is not None:
        raise InputError(f"This is a scan of {name}s, so choose one with {name}=.")
    if value is None:
        return scan.sel({name: scan[f"suggested_{name}"].item()}, method="nearest")
    check_choice(name, value, scan[name].values.tolist())
    return scan.sel({name: value})


def _along_scan(scan: xr.Dataset, chosen: xr.Dataset, name: str, label: str = "") -> Figure:
    axis = _axis(scan)
    curve = hv.Curve((scan[axis.name].values, scan[name].values), axis, name, label=label)
    mark = hv.Scatter(([chosen[axis.name].item()], [chosen[name].item()]), axis, name)
    return curve.opts(color=BLUE, padding=0.05) * mark.opts(color=VERMILION, size=10, padding=0.05)
