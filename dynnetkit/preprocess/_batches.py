"""Take a batch or a covariate out of each gene by linear regression."""

import numpy as np
import xarray as xr

from dynnetkit.core.comparison import Names
from dynnetkit.core.data import MOST_LEVELS, find_trait, flattened, labels, with_arrays
from dynnetkit.core.design.facts import with_removed
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.scaling import centre, z_scores
from dynnetkit.preprocess._scales import normalize


def remove_batch(expr: xr.DataArray, by: str, *, keep: Names = None) -> xr.DataArray:
    """Remove a batch effect from every gene, by linear regression.

    The model is gene = mean + kept effects + batch effects, and the last are subtracted. This is
    for figures and saved tables: tests and modules allow for the batch of ``dnk.design`` by
    themselves. Later tests keep the removed batch in their model, so they stay valid.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    by : str
        The annotation with the batch. It is a category, even if it is numbered.
    keep : str or list of str, optional
        Annotations under study, whose effects must survive. Otherwise a batch with more of one
        group takes some of the groups' difference with it.

    Returns
    -------
    xarray.DataArray
        The corrected values.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> runs = {"run": ("sample", [1, 1, 2, 2])}
    >>> expr = xr.DataArray([[1.0, 2, 11, 12]], runs, ("gene", "sample"))
    >>> dnk.preprocess.remove_batch(expr, "run").values.round(6).tolist()
    [[6.0, 7.0, 6.0, 7.0]]
    """
    return _remove(expr, by, keep, is_category=True)


def remove_covariate(expr: xr.DataArray, by: str, *, keep: Names = None) -> xr.DataArray:
    """Remove each gene's straight-line trend with a number, such as age or RNA integrity.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    by : str
        The annotation with the number.
    keep : str or list of str, optional
        Annotations under study, whose effects must survive. Otherwise a batch with more of one
        group takes some of the groups' difference with it.

    Returns
    -------
    xarray.DataArray
        The corrected values.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.preprocess.steps(dnk.preprocess.remove_covariate(expr, "age", keep="diet"))
    ['Removed the effect of age, keeping that of diet.']
    """
    return _remove(expr, by, keep, is_category=False)


def _remove(expr: xr.DataArray, by: str, keep: Names, is_category: bool) -> xr.DataArray:
    expr = normalize(expr)
    arrays = flattened(expr)
    by = find_trait(arrays, by, "by")
    kept = [
        find_trait(arrays, k, "keep") for k in ([keep] if isinstance(keep, str) else keep or ())
    ]
    if not is_category and arrays[by].dtype.kind not in "fiub":
        raise InputError(f"{by} is text, not a number. Use remove_batch for a category.")
    unwanted = _columns(arrays, by, is_category)
    wanted = np.hstack([np.ones((len(unwanted), 1)), *(_columns(arrays, name) for name in kept)])
    design = np.hstack([unwanted, wanted])
    if not unwanted.any():
        raise InputError(f"{by} is the same for all samples, so there is nothing to remove.")
    rank = np.linalg.matrix_rank(design)
    if rank < unwanted.shape[1] + np.linalg.matrix_rank(wanted):
        raise InputError(f"{by} is confounded with {some(kept)}, so it cannot be removed alone.")
    if rank >= len(design):
        raise InputError(f"Fitting {some([by, *kept])} would use up all the samples.")
    effects = _least_squares(design, arrays.values)[:, : unwanted.shape[1]]
    return recorded(
        with_removed(with_arrays(expr, arrays.values - effects @ unwanted.T), by, is_category),
        f"Removed the effect of {by}" + (f", keeping that of {some(kept)}." if kept else "."),
    )


def _columns(arrays: xr.DataArray, name: str, is_category: bool | None = None) -> np.ndarray:
    """An annotation as columns of a design: a standardised number, or effects that add to zero."""
    values = arrays[name].values
    written = labels(values)
    if unknown := arrays["sample"].values[written == ""].tolist():
        raise InputError(f"{name} is missing for {some(unknown)}. Fill it in, or drop them.")
    levels, level, sizes = np.unique(written, return_inverse=True, return_counts=True)
    if is_category is None:  # doses and times are categories too, if they repeat
        is_repeated = len(levels) <= 2 * MOST_LEVELS and int(sizes.min()) > 1
        is_category = values.dtype.kind not in "fiu" or is_repeated
    if is_category:
        indicators = np.eye(len(levels))[level]
        return indicators[:, :-1] - indicators[:, -1:]
    return z_scores(values.astype(float))[:, None]


def _least_squares(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each gene's coefficients, fitted on the samples in which it has a value."""
    present = ~np.isnan(values)
    centred = centre(values).residuals
    coefficients = centred @ np.linalg.pinv(design).T
    for gene in np.flatnonzero(~present.all(axis=1) & present.any(axis=1)):
        seen = present[gene]
        coefficients[gene] = np.linalg.lstsq(design[seen], centred[gene, seen])[0]
    return coefficients
