"""Put values on a scale on which genes or samples can be compared."""

import numpy as np
import xarray as xr

from dynnetkit.core.data import check_either, flattened, with_arrays
from dynnetkit.core.design.facts import scale_of
from dynnetkit.core.design.scale import LARGEST_LOG
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.normalize import as_logs, on_log_scale
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.normalization import fuzzy_ranks, quantile_reference, to_quantiles
from dynnetkit.core.stats.scaling import z_scores


def normalize(expr: xr.DataArray) -> xr.DataArray:
    """Give the values that the analyses work on: logs, corrected for library size.

    Analyses do this themselves, so call it only to see or save those values, or before choosing a
    few genes. Counts go through ``log_cpm``. Linear values, such as TPM or intensities, are divided
    by median-of-ratios size factors and logged, and barely measured genes are dropped. Logs stay as
    they are. ``dnk.design`` shows which of the three the values are taken to be.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.

    Returns
    -------
    xarray.DataArray
        The log₂ values.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> intensities = 2 ** dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.preprocess.steps(dnk.preprocess.normalize(intensities))[-1]
    'Took log₂(value + 1).'
    """
    logs = on_log_scale(check_either(expr))
    return as_logs(logs) if "normalized" in logs.attrs else logs


def log(
    expr: xr.DataArray, *, offset: float | None = None, floor: float | None = None
) -> xr.DataArray:
    """Take log₂(value + offset).

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    offset : float, optional
        Added before the log. By default 0, or 1 if any value is zero.
    floor : float, optional
        Values below this are first raised to it, as background-subtracted intensities need.

    Returns
    -------
    xarray.DataArray
        The logged values.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> dnk.preprocess.log(xr.DataArray([[0, 63.0]], dims=("gene", "sample"))).values.tolist()
    [[0.0, 6.0]]
    """
    expr = check_either(expr)
    values, done, cautions = expr.values, [], []
    if floor is not None:
        check_number("floor", floor, 0)
        done.append(f"Raised {(values < floor).sum():,} values to {floor:g}.")
        values = np.maximum(values, floor)
    offset = float((values == 0).any()) if offset is None else offset
    check_number("offset", offset, 0)
    if (values + offset <= 0).any():
        raise InputError(
            f"The values go down to {np.nanmin(values):g}, which has no log. They may be logs "
            "already; if they are intensities less background, pass a floor such as floor=20."
        )
    if np.nanmax(values, initial=0) < LARGEST_LOG:
        cautions.append(f"No value reached {LARGEST_LOG}, so the data may have been logs already.")
    if scale_of(expr) == "counts":
        cautions.append("If these are read counts, use log_cpm: a log does not correct for depth.")
    done.append(f"Took log₂(value + {offset:g})." if offset else "Took log₂.")
    logs = expr.copy(deep=False, data=np.log2(values + offset))
    return recorded(as_logs(logs), *done, cautions=cautions)


def quantile(expr: xr.DataArray) -> xr.DataArray:
    """Give every sample the same distribution, by quantile normalisation.

    Each value becomes the mean of the values of its rank in all samples. Ties take their average
    rank.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.

    Returns
    -------
    xarray.DataArray
        The normalised values.

    References
    ----------
    Bolstad BM, Irizarry RA, Åstrand M, Speed TP (2003). A comparison of normalization methods for
    high density oligonucleotide array data based on variance and bias. Bioinformatics 19:185–193.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> expr = xr.DataArray([[1.0, 4], [2, 8]], dims=("gene", "sample"))
    >>> dnk.preprocess.quantile(expr).values.tolist()
    [[2.5, 2.5], [5.0, 5.0]]
    """
    expr = _unless_counts(expr)
    values = flattened(expr).values
    normalized = to_quantiles(values, quantile_reference(values))
    expr = expr.copy(deep=False)
    expr.attrs.pop("size_factors", None)
    return recorded(with_arrays(expr, normalized), "Gave all samples the same quantiles.")


def z_score(expr: xr.DataArray) -> xr.DataArray:
    """Scale each gene to mean 0 and standard deviation 1, over all samples and times.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.

    Returns
    -------
    xarray.DataArray
        The z-scores. A constant gene gets 0.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> dnk.preprocess.z_score(xr.DataArray([[1.0, 2, 3]], dims=("gene", "sample"))).values.tolist()
    [[-1.0, 0.0, 1.0]]
    """
    expr = _unless_counts(expr)
    scores = z_scores(flattened(expr).values)
    return recorded(
        as_logs(with_arrays(expr, scores)), "Scaled each gene to mean 0 and deviation 1."
    )


def fuzzy_rank(expr: xr.DataArray, *, top: float = 0.05, bottom: float = 0.15) -> xr.DataArray:
    """Turn each sample into iCOSSY's fuzzy ranks, from 0 to 1.

    The highest genes get 1 and the lowest 0. Between them it is linear in the values, not in their
    ranks, so taking logs first changes the result.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    top : float, default 0.05
        The share of genes that get 1.
    bottom : float, default 0.15
        The share of genes that get 0.

    Returns
    -------
    xarray.DataArray
        The fuzzy ranks.

    References
    ----------
    Saha A, Jeon M, Tan AC, Kang J (2015). iCOSSY: an online tool for context-specific subnetwork
    discovery from gene expression data. PLoS ONE, doi:10.1371/journal.pone.0131656.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> float(dnk.preprocess.fuzzy_rank(expr).max())
    1.0
    """
    expr = check_either(expr)
    check_number("top", top, 0, 0.49)
    check_number("bottom", bottom, 0, 0.49)
    ranks = fuzzy_ranks(flattened(expr).values, top, bottom)
    step = f"Took fuzzy ranks: 1 for a sample's top {top:.0%}, and 0 for its bottom {bottom:.0%}."
    return recorded(as_logs(with_arrays(expr, ranks)), step)


def _unless_counts(expr: xr.DataArray) -> xr.DataArray:
    """The checked values as given; read counts, which mostly reflect depth, as log-CPM."""
    expr = check_either(expr)
    return normalize(expr) if scale_of(expr) == "counts" else expr
