"""Leave out genes and samples."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.core.data import check_either, flattened, with_arrays
from dynnetkit.core.design.facts import scale_of
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.normalize import on_log_scale, remembering_depth
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.scaling import mean_and_sd


def filter_genes(
    expr: xr.DataArray,
    *,
    min_mean: float | None = None,
    max_missing: float | None = 0.5,
    min_variance: float | None = None,
    most_variable: int | None = None,
) -> xr.DataArray:
    """Keep the genes that vary and pass each limit that is given.

    No limit looks at the samples' groups, so tests that follow stay valid.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    min_mean : float, optional
        The lowest mean.
    max_missing : float, default 0.5
        The largest share of missing values.
    min_variance : float, optional
        The lowest variance.
    most_variable : int, optional
        Of the genes that pass, keep this many with the highest variance.

    Returns
    -------
    xarray.DataArray
        The genes that were kept, in their order.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.preprocess.filter_genes(expr, most_variable=50).sizes["gene"]
    50
    """
    expr = remembering_depth(check_either(expr))
    values = flattened(expr).values
    mean, deviation = mean_and_sd(values)
    kept, rules = deviation > 0, ["not constant"]
    if max_missing is not None:
        check_number("max_missing", max_missing, 0, 1)
        kept &= np.isnan(values).mean(axis=1) <= max_missing
        rules.append(f"at most {max_missing:.0%} missing")
    if min_mean is not None:
        check_number("min_mean", min_mean, -np.inf)
        kept &= mean >= min_mean
        rules.append(f"mean at least {min_mean:g}")
    if min_variance is not None:
        check_number("min_variance", min_variance, 0)
        kept &= deviation**2 >= min_variance
        rules.append(f"variance at least {min_variance:g}")
    if most_variable is not None:
        check_number("most_variable", most_variable, 1, whole=True)
        if scale_of(expr) != "log":  # or the most expressed genes would seem the most variable
            logs = on_log_scale(expr)
            kept &= expr.indexes["gene"].isin(logs.indexes["gene"])
            deviation = mean_and_sd(flattened(logs).reindex(gene=expr["gene"]).values)[1]
        kept[np.argsort(-np.where(kept, deviation, -1), kind="stable")[most_variable:]] = False
        rules.append(f"among the {most_variable:,} most variable")
    if not kept.any():
        raise InputError(f"No gene passes all of: {', '.join(rules)}.")
    step = f"Kept {kept.sum():,} of {count(len(kept), 'gene')}: {', '.join(rules)}."
    return recorded(expr.isel(gene=kept), step)


def drop_samples(expr: xr.DataArray, ids: Iterable[str] | xr.DataArray) -> xr.DataArray:
    """Leave out samples.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    ids : list of str or xarray.DataArray
        Their ids, or the ``outlier`` of ``sample_quality``. In a time course, an id such as "mouse
        3 at 8" blanks that one array.

    Returns
    -------
    xarray.DataArray
        The data without them.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.preprocess.drop_samples(expr, ["S001", "S002"]).sizes["sample"]
    98
    """
    expr = check_either(expr)
    if isinstance(ids, xr.DataArray):
        ids = (ids["sample"].values[ids.values] if ids.dtype == bool else ids.values).tolist()
    names = list(dict.fromkeys([ids] if isinstance(ids, str) else ids))
    samples, arrays = expr.indexes["sample"], flattened(expr)
    if unknown := [n for n in names if n not in samples and n not in arrays.indexes["sample"]]:
        raise InputError(f"There is no sample {some(unknown)}. There are: {some(samples)}.")
    if not names:
        return expr
    if "time" in expr.dims:
        is_dropped = arrays.indexes["sample"].isin(names)
        expr = with_arrays(expr, np.where(is_dropped, np.nan, arrays.values))
    if samples.isin(names).all():
        raise InputError("That would leave no samples.")
    step = f"Left out {count(len(names), 'sample')}: {some(names, 20)}."
    return recorded(expr.isel(sample=~samples.isin(names)), step)
