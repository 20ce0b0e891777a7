"""Whether a sampler's chains agree."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.dynamic._shared.convergence import LARGEST_R_HAT
from dynnetkit.dynamic._shared.edges import check_network, choose_edge, genes_of
from dynnetkit.plot._style import BLUE, GREEN, GREY, ORANGE, VERMILION, Figure, styled

_COLORS = (BLUE, ORANGE, GREEN, VERMILION)
_UNSAMPLED = "Nothing was sampled, so there are no chains to compare"


def chain_traces(result: xr.Dataset, *, target: str | None = None) -> Figure:
    """Plot the log posterior along each MCMC chain. Converged chains cover the same range.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``nhdbn`` or ``nsdbn``.
    target : str, optional
        For ``nhdbn``, the gene whose chains to show. By default, the one that converged least.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit(genes=5, series=2)
    >>> result = dnk.dynamic.nhdbn(course, tolerance=0.03)
    >>> figure = dnk.plot.chain_traces(result)
    """
    check_network(result)
    trace, whose = result.get("trace", xr.DataArray(np.full((1, 1), np.nan))), ""
    if "target" in trace.dims:
        worst = np.nan_to_num(result["r_hat"].values).argmax()
        column = choose_edge(result, target=target)[1] if target else worst
        trace, whose = trace.isel(target=column), f" for {gene_names(genes_of(result))[column]}"
    is_sampled = bool(trace.notnull().any())
    curves = [
        hv.Curve(chain if is_sampled else [], "draw", "level").opts(
            color=_COLORS[index % len(_COLORS)], line_width=1, alpha=0.8
        )
        for index, chain in enumerate(trace.values)
    ]
    return styled(
        hv.Overlay(curves),
        f"Chains{whose}, one colour each" if is_sampled else _UNSAMPLED,
        xlabel="Draw",
        ylabel="Log posterior",
    )


def chain_agreement(result: xr.Dataset) -> Figure:
    """Plot each gene's R-hat against its effective sample size. Below the line is good.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``nhdbn`` or ``nsdbn``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit(genes=5, series=2)
    >>> result = dnk.dynamic.nhdbn(course, tolerance=0.03)
    >>> figure = dnk.plot.chain_agreement(result)
    """
    check_network(result)
    r_hat, effective = (
        np.atleast_1d(result.get(name, np.nan)) for name in ("r_hat", "effective_samples")
    )
    names = gene_names(genes_of(result)) if len(r_hat) > 1 else np.array(["all"])
    shown = np.isfinite(r_hat) & np.isfinite(effective)
    r_hat, effective, about = r_hat[shown], effective[shown], ["Gene", "Samples", "R_hat"]
    points = hv.Points((effective, r_hat, names[shown]), about[1:], "Gene")
    worst = r_hat.max(initial=1)
    return styled(
        points.opts(color=BLUE, size=7, alpha=0.7, hover_tooltips=about)
        * hv.HLine(LARGEST_R_HAT).opts(color=GREY, line_dash="dashed", line_width=1),
        f"Convergence: R-hat at most {worst:.3f}" if shown.any() else _UNSAMPLED,
        note="Below the dashed line, the chains agree.",
        xlabel="Effective sample size",
        ylabel="R-hat",
        xlim=(0, 1.08 * effective.max(initial=1)),
        ylim=(0.995, 1.01 * max(worst, LARGEST_R_HAT)),
    )
