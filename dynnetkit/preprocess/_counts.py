"""Read counts, corrected for sequencing depth and put on a log scale."""

import math

import numpy as np
import xarray as xr

from dynnetkit.core.data import check_either, flattened, with_arrays
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.results import recorded

_PRIOR_READS = 2
_FEWEST_SHARED_GENES = 10
LARGEST_LOG = 30  # log₂ of a billion: measurements on a linear scale go far above it


def size_factors(counts: xr.DataArray) -> xr.DataArray:
    """Estimate each sample's sequencing depth, by the median of ratios as in DESeq2.

    A sample's size factor is the median over genes of count / the gene's geometric mean count.
    Unlike a sum of reads, it is not pulled by a few highly expressed genes. It uses the genes that
    are seen in every sample or, if those are too few, the sample's own.

    Parameters
    ----------
    counts : xarray.DataArray
        Read counts, with or without times.

    Returns
    -------
    xarray.DataArray
        One factor for each sample.

    References
    ----------
    Anders S, Huber W (2010). Differential expression analysis for sequence count data. Genome Biol
    11:R106.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> counts = xr.DataArray([[10, 40], [25, 100], [100, 9000]], dims=("gene", "sample"))
    >>> dnk.preprocess.size_factors(counts).values.round(2).tolist()
    [0.5, 2.0]
    """
    arrays = flattened(check_either(counts, counts_allowed=True))
    values = arrays.values
    is_small = np.nanmax(values, initial=0) < LARGEST_LOG
    if (values < 0).any() or (is_small and (np.floor(values) < values).any()):
        raise InputError("These values are negative or small fractions, so they are not counts.")
    seen = values > 0
    if empty := arrays["sample"].values[~seen.any(axis=0)].tolist():
        raise InputError(f"{some(empty)} has no reads. Drop it with dnk.preprocess.drop_samples.")
    shared = seen.all(axis=1)
    genes = shared if shared.sum() >= _FEWEST_SHARED_GENES else seen.any(axis=1)
    logs = np.log(np.where(seen[genes], values[genes], np.nan))
    factors = np.exp(np.nanmedian(logs - np.nanmean(logs, axis=1, keepdims=True), axis=0))
    return xr.DataArray(factors, {"sample": arrays["sample"].values}, name="size_factor")


def log_cpm(
    counts: xr.DataArray, *, min_count: float = 10, min_samples: int | None = None
) -> xr.DataArray:
    """Turn read counts into log₂ counts per million, and drop barely expressed genes.

    Two reads are added, which keeps the log of a zero finite and its noise small::

        log₂((count / size factor + 2) / typical depth × 10⁶)

    Parameters
    ----------
    counts : xarray.DataArray
        Read counts, with or without times.
    min_count : float, default 10
        The depth-corrected reads that a gene needs.
    min_samples : int, optional
        In how many samples it needs them. By default a tenth of them, and at least two.

    Returns
    -------
    xarray.DataArray
        The log-CPM values of the genes that were kept.

    References
    ----------
    Anders S, Huber W (2010). Differential expression analysis for sequence count data. Genome Biol
    11:R106.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> counts = xr.DataArray([[10, 40], [250, 1000], [0, 1]], dims=("gene", "sample"))
    >>> dnk.preprocess.log_cpm(counts).shape
    (2, 2)
    """
    counts = check_either(counts, counts_allowed=True)
    check_number("min_count", min_count, 0)
    corrected = flattened(counts).values / size_factors(counts).values
    samples = corrected.shape[1]
    if min_samples is None:
        min_samples = min(samples, max(2, math.ceil(samples / 10)))
    check_number("min_samples", min_samples, 0, samples, whole=True)
    kept = (corrected >= min_count).sum(axis=1) >= min_samples
    rule = f"{min_count:g} reads in {count(min_samples, 'sample')}"
    if not kept.any():
        raise InputError(f"No gene has {rule}. Lower min_count.")
    depth = np.exp(np.log(np.nansum(corrected, axis=0)).mean())
    logs = with_arrays(counts, np.log2((corrected + _PRIOR_READS) / depth * 1e6))
    return recorded(
        logs.isel(gene=kept),
        "Turned read counts into log₂ counts per million, with median-of-ratios size factors.",
        f"Kept the {kept.sum():,} of {count(len(kept), 'gene')} with at least {rule}.",
    )
