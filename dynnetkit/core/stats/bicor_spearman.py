"""Kernels for the rank and biweight correlations.

Ranks, medians and weights all depend on which samples a pair of genes shares. Each row is
sorted once, after which they take one pass per pair.
"""

from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import kernel

FEWEST_SHARED = 3


class SortedRows(NamedTuple):
    """Rows with what is needed to standardise them again on fewer samples."""

    values: np.ndarray  # gaps hold zeros
    present: np.ndarray
    size: np.ndarray  # values present in each row
    order: np.ndarray  # samples by increasing value, gaps last
    ordered: np.ndarray  # values in that order
    unit: np.ndarray  # the row standardised on all its own samples


def sort_rows(values: np.ndarray, biweight: bool, max_outliers: float) -> SortedRows:
    """Prepare rows for the biweight midcorrelation, or else for Spearman's."""
    present = ~np.isnan(values)
    order = np.argsort(values, axis=1)
    rows = SortedRows(
        np.where(present, values, 0.0),
        present.view(np.uint8),
        present.sum(axis=1),
        order.astype(np.uint32),
        np.take_along_axis(values, order, axis=1),
        np.zeros(values.shape),
    )
    _fill_units(rows, biweight, max_outliers)
    return rows


@kernel
def _fill_units(rows: SortedRows, biweight: bool, max_outliers: float) -> None:
    kept = np.empty(rows.values.shape[1])
    for i in range(len(rows.values)):
        unit = rows.unit[i]
        _score(rows, i, rows.present[i], biweight, max_outliers, kept, unit)
        squares = 0.0
        for score in unit:
            squares += score * score
        for sample in range(len(unit)):
            unit[sample] *= squares**-0.5 if squares > 0 else 0.0


@kernel
def pairwise(
    x: SortedRows,
    rows: np.ndarray,
    y: SortedRows,
    columns: np.ndarray,
    biweight: bool,
    max_outliers: float,
) -> np.ndarray:
    """Correlate ``rows`` of ``x`` with ``columns`` of ``y``, each pair on its shared samples."""
    samples = x.values.shape[1]
    r = np.empty((len(rows), len(columns)))
    kept, x_scores, y_scores = np.empty(samples), np.empty(samples), np.empty(samples)
    for row, i in enumerate(rows):
        for column, j in enumerate(columns):
            # A gene is scored again only if its partner takes samples away from it.
            a, b = x.unit[i], y.unit[j]
            if y.size[j] < samples:
                _score(x, i, y.present[j], biweight, max_outliers, kept, x_scores)
                a = x_scores
            if x.size[i] < samples:
                _score(y, j, x.present[i], biweight, max_outliers, kept, y_scores)
                b = y_scores
            ab = aa = bb = 0.0
            for sample in range(samples):
                ab += a[sample] * b[sample]
                aa += a[sample] * a[sample]
                bb += b[sample] * b[sample]
            r[row, column] = ab / np.sqrt(aa * bb)
    return r


@kernel
def _score(
    rows: SortedRows,
    i: int,
    wanted: np.ndarray,
    biweight: bool,
    max_outliers: float,
    kept: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write row ``i``'s centred scores on the ``wanted`` samples, and zeros elsewhere."""
    order, ordered = rows.order[i], rows.ordered[i]
    size = np.uint64(0)
    for rank in range(rows.size[i]):
        kept[size] = ordered[rank]
        size += wanted[order[rank]]
    if size < FEWEST_SHARED:
        scores[:] = 0.0
        return
    if biweight:
        _weigh(rows.values[i], kept[:size], max_outliers, scores)
    else:
        _rank(order[: rows.size[i]], wanted, kept[:size], scores)
    present = rows.present[i]
    for sample in range(len(scores)):
        scores[sample] = scores[sample] if present[sample] & wanted[sample] else 0.0


@kernel
def _rank(order: np.ndarray, wanted: np.ndarray, kept: np.ndarray, scores: np.ndarray) -> None:
    """Ranks about their mean; tied values share the mean of their ranks."""
    rank = tie_start = tie_stop = 0
    for sample in order:
        if not wanted[sample]:
            continue
        if rank == tie_stop:
            tie_start, tie_stop = rank, rank + 1
            while tie_stop < len(kept) and kept[tie_stop] == kept[tie_start]:
                tie_stop += 1
        scores[sample] = (tie_start + tie_stop - len(kept)) / 2
        rank += 1


@kernel
def _weigh(values: np.ndarray, kept: np.ndarray, max_outliers: float, scores: np.ndarray) -> None:
    """(x - m)(1 - u²)² for |u| < 1, with m the median and u = (x - m) / (9 MAD).

    Each side of u is squeezed so that its ``max_outliers`` quantile has |u| of at most 1/2.
    Where the MAD is zero, the scores are Pearson's.
    """
    size = len(kept)
    median = _quantile(kept, 0.5)
    deviation = _nth_deviation(kept, median, size // 2 + 1)
    if size % 2 == 0:
        deviation = (deviation + _nth_deviation(kept, median, size // 2)) / 2
    if deviation == 0:
        mean = median
        for value in kept:
            mean += (value - median) / size
        for sample in range(len(values)):
            scores[sample] = values[sample] - mean
        return
    below = 1 / max(9 * deviation, 2 * (median - _quantile(kept, max_outliers)))
    above = 1 / max(9 * deviation, 2 * (_quantile(kept, 1 - max_outliers) - median))
    for sample in range(len(values)):
        centred = values[sample] - median
        u = centred * (below if centred < 0 else above)
        weight = 1 - u * u
        scores[sample] = centred * weight * weight if weight > 0 else 0.0


@kernel
def _quantile(ordered: np.ndarray, share: float) -> float:
    position = share * (len(ordered) - 1)
    low = min(int(position), len(ordered) - 2)
    return ordered[low] + (position - low) * (ordered[low + 1] - ordered[low])


@kernel
def _nth_deviation(ordered: np.ndarray, centre: float, n: int) -> float:
    """The n-th smallest |x - centre|. The n nearest values are a run: bisect for its start."""
    low, high = 0, len(ordered) - n
    while low < high:
        start = (low + high) >> 1
        too_early = centre - ordered[start] > ordered[start + n] - centre
        low = start + 1 if too_early else low
        high = high if too_early else start
    return max(centre - ordered[low], ordered[low + n - 1] - centre)
