"""Take a batch or a covariate out of each gene by linear regression."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.core.annotation import find_trait, labels
from dynnetkit.core.data import check_either, flattened, with_arrays
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import recorded
from dynnetkit.core.traits import MOST_LEVELS

Names = str | Iterable[str] | None


def remove_batch(expr: xr.DataArray, by: str, *, keep: Names = None) -> xr.DataArray:
    """Shift each batch to the level of the others. ``by`` is a category, even if it is numbered.

    Fits gene = mean + kept effects + batch effects, and subtracts the last. Name in ``keep`` the
    annotations under study, or a batch that holds more of one group takes the groups' difference
    with it. Later tests do not know of the fit, and are a little too hopeful in small studies.

    >>> coords = {"run": ("sample", [1, 1, 2, 2])}
    >>> expr = xr.DataArray([[1.0, 2, 11, 12]], coords, ("gene", "sample"))
    >>> remove_batch(expr, "run").values.round(6).tolist()
    [[6.0, 7.0, 6.0, 7.0]]
    """
    return _remove(expr, by, keep, is_category=True)


def remove_covariate(expr: xr.DataArray, by: str, *, keep: Names = None) -> xr.DataArray:
    """As ``remove_batch``, for each gene's straight-line trend with a number such as age."""
    return _remove(expr, by, keep, is_category=False)


def _remove(expr: xr.DataArray, by: str, keep: Names, is_category: bool) -> xr.DataArray:
    expr = check_either(expr)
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
        raise InputError(f"{by} is confounded with {some(kept)}: their effects cannot be parted.")
    if rank >= len(design):
        raise InputError(f"Fitting {some([by, *kept])} would use up all the samples.")
    effects = _least_squares(design, arrays.values)[:, : unwanted.shape[1]]
    return recorded(
        with_arrays(expr, arrays.values - effects @ unwanted.T),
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
    return ((values - values.mean()) / (values.std() if len(levels) > 1 else np.inf))[:, None]


def _least_squares(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each gene's coefficients, fitted on the samples in which it has a value."""
    present = ~np.isnan(values)
    mean = np.nansum(values, axis=1) / present.sum(axis=1).clip(min=1)
    centred = np.where(present, values - mean[:, None], 0)
    coefficients = centred @ np.linalg.pinv(design).T
    for gene in np.flatnonzero(~present.all(axis=1) & present.any(axis=1)):
        seen = present[gene]
        coefficients[gene] = np.linalg.lstsq(design[seen], centred[gene, seen])[0]
    return coefficients
