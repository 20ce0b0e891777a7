"""Read counts, corrected for sequencing depth and put on a log scale."""

import xarray as xr

from dynnetkit.core.data import check_either, flattened
from dynnetkit.core.errors import check_number
from dynnetkit.core.normalize import (
    FEWEST_READS,
    as_logs,
    check_counts,
    counts_as_logs,
    median_of_ratios,
)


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
    arrays = flattened(check_either(counts))
    check_counts(arrays)
    factors = median_of_ratios(arrays)
    return xr.DataArray(factors, {"sample": arrays["sample"].values}, name="size_factor")


def log_cpm(
    counts: xr.DataArray, *, min_count: float = FEWEST_READS, min_samples: int | None = None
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
    check_number("min_count", min_count, 0)
    return as_logs(counts_as_logs(check_either(counts), min_count, min_samples))
