"""Kernels for the rank and biweight correlations.

Ranks, medians and weights all depend on which samples a pair of genes shares. Each row is
sorted once, after which they take one pass per pair.
"""

from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import inlined, kernel

FEWEST_SHARED = 3
# The centre, and the factors that turn a distance below and above it into u.
Scale = tuple[float, float, float]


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
    if biweight:
        _fill_biweights(rows, max_outliers)
    else:
        _fill_ranks(rows)
    length = np.linalg.norm(rows.unit, axis=1, keepdims=True)
    np.divide(rows.unit, length, out=rows.unit, where=length > 0)
    return rows


@kernel
def _fill_biweights(rows: SortedRows, max_outliers: float) -> None:
    for i in range(len(rows.values)):
        if rows.size[i] >= FEWEST_SHARED:
            scale = _biweight_scale(rows.ordered[i], rows.size[i], max_outliers)
            for sample in range(rows.values.shape[1]):
                score = _biweight(rows.values[i, sample], scale)
                rows.unit[i, sample] = score * rows.present[i, sample]


@kernel
def _fill_ranks(rows: SortedRows) -> None:
    kept = np.empty(rows.values.shape[1])
    for i in range(len(rows.values)):
        _rank(rows, i, rows.present, i, kept, rows.unit[i])


@kernel
def pairwise_bicor(
    x: SortedRows, rows: np.ndarray, y: SortedRows, columns: np.ndarray, max_outliers: float
) -> np.ndarray:
    """Correlate ``rows`` of ``x`` with ``columns`` of ``y``, each pair on its shared samples."""
    # Nothing is sliced or unpacked within the loops: counting references would take most time.
    x_values, x_has, x_size, x_order, x_ordered, _ = x
    y_values, y_has, y_size, y_order, y_ordered, _ = y
    r, kept = np.full((len(rows), len(columns)), np.nan), np.empty(x_values.shape[1])
    for row, i in enumerate(rows):
        for column, j in enumerate(columns):
            shared = _keep_shared(x_ordered, x_order, x_size[i], i, y_has, j, kept)
            if shared < FEWEST_SHARED:
                continue
            x_scale = _biweight_scale(kept, shared, max_outliers)
            _keep_shared(y_ordered, y_order, y_size[j], j, x_has, i, kept)
            y_scale = _biweight_scale(kept, shared, max_outliers)
            ab = aa = bb = 0.0
            for sample in range(len(kept)):
                is_shared = np.float64(x_has[i, sample] & y_has[j, sample])
                a = _biweight(x_values[i, sample], x_scale) * is_shared
                b = _biweight(y_values[j, sample], y_scale) * is_shared
                ab, aa, bb = ab + a * b, aa + a * a, bb + b * b
            r[row, column] = ab / np.sqrt(aa * bb)
    return r


@kernel
def pairwise_spearman(
    x: SortedRows, rows: np.ndarray, y: SortedRows, columns: np.ndarray
) -> np.ndarray:
    """The same for Spearman's correlation."""
    samples = x.values.shape[1]
    r = np.empty((len(rows), len(columns)))
    kept, x_scores, y_scores = np.empty(samples), np.empty(samples), np.empty(samples)
    for row, i in enumerate(rows):
        for column, j in enumerate(columns):
            # A gene is ranked again only if its partner takes samples away from it.
            a, b = x.unit[i], y.unit[j]
            if y.size[j] < samples:
                _rank(x, i, y.present, j, kept, x_scores)
                a = x_scores
            if x.size[i] < samples:
                _rank(y, j, x.present, i, kept, y_scores)
                b = y_scores
            ab = aa = bb = 0.0
            for sample in range(samples):
                ab += a[sample] * b[sample]
                aa += a[sample] * a[sample]
                bb += b[sample] * b[sample]
            r[row, column] = ab / np.sqrt(aa * bb)
    return r


@inlined
def _keep_shared(
    ordered: np.ndarray,
    order: np.ndarray,
    size: int,
    i: int,
    has: np.ndarray,
    j: int,
    kept: np.ndarray,
) -> int:
    """Write row ``i``'s sorted values in the samples that row ``j`` has, and count them."""
    shared = np.uint64(0)
    for rank in range(size):
        kept[shared] = ordered[i, rank]
        shared += has[j, order[i, rank]]
    return np.int64(shared)  # type: ignore[return-value]


@kernel
def _rank(
    rows: SortedRows, i: int, has: np.ndarray, j: int, kept: np.ndarray, scores: np.ndarray
) -> None:
    """Row ``i``'s ranks about their mean, in the samples that row ``j`` has; zeros elsewhere.

    Tied values share the mean of their ranks.
    """
    shared = _keep_shared(rows.ordered, rows.order, rows.size[i], i, has, j, kept)
    scores[:] = 0.0
    rank = tie_start = tie_stop = 0
    for place in range(rows.size[i] if shared >= FEWEST_SHARED else 0):
        sample = rows.order[i, place]
        if not has[j, sample]:
            continue
        if rank == tie_stop:
            tie_start, tie_stop = rank, rank + 1
            while tie_stop < shared and kept[tie_stop] == kept[tie_start]:
                tie_stop += 1
        scores[sample] = (tie_start + tie_stop - shared) / 2
        rank += 1


@inlined
def _biweight(value: float, scale: Scale) -> float:
    """(x - m)(1 - u²)² for |u| < 1, with m the median and u = (x - m) / (9 MAD)."""
    centre, below, above = scale
    centred = value - centre
    u = centred * (below if centred < 0 else above)
    weight = 1 - u * u
    return centred * weight * weight if weight > 0 else 0.0


@inlined
def _biweight_scale(ordered: np.ndarray, size: int, max_outliers: float) -> Scale:
    """For the first ``size`` of the values, which are sorted.

    Each side of u is squeezed so that its ``max_outliers`` quantile has |u| of at most 1/2.
    Where the MAD is zero, the scores are Pearson's.
    """
    median = _quantile(ordered, size, 0.5)
    deviation = _median_deviation(ordered, size, median)
    mean = median
    for place in range(size if deviation == 0 else 0):
        mean += (ordered[place] - median) / size
    below = 1 / max(9 * deviation, 2 * (median - _quantile(ordered, size, max_outliers)))
    above = 1 / max(9 * deviation, 2 * (_quantile(ordered, size, 1 - max_outliers) - median))
    return (mean, 0.0, 0.0) if deviation == 0 else (median, below, above)


@inlined
def _quantile(ordered: np.ndarray, size: int, share: float) -> float:
    position = share * (size - 1)
    low = min(int(position), size - 2)
    return ordered[low] + (position - low) * (ordered[low + 1] - ordered[low])


@inlined
def _median_deviation(ordered: np.ndarray, size: int, centre: float) -> float:
    """The median |x - centre|. The nearer half of the values are a run: find its start."""
    run = size // 2 + 1
    # Counting vectorises, and so beats a bisection.
    first = 0
    for start in range(size - run):
        first += centre - ordered[start] > ordered[np.uint64(start + run)] - centre
    last = first + run - 1
    left, right = centre - ordered[first], ordered[last] - centre
    if size % 2:
        return max(left, right)
    inner = max(min(left, right), centre - ordered[first + 1], ordered[last - 1] - centre)
    return (max(left, right) + inner) / 2
