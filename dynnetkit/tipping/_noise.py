"""Take out of the replicates' differences what is technical: batches, depth and dropouts.

Arrays are (time, replicate, gene), and NaN where nothing was measured.
"""

import numpy as np

from dynnetkit.core.work import check_cancelled, spans
from dynnetkit.tipping._moments import means, present, quotient, residuals, sum_of_squares

# Up to this many replicates a study is taken to be of animals, and beyond it of cells or a cohort.
FEW_REPLICATES = 12
# Technical noise is what most genes share. Among a few chosen genes, that may be the signal.
_FEWEST_GENES = 50
_GENES_PER_BAND, _MOST_BANDS, _TREND_POINTS = 200, 8, 40
_FEWEST_ZEROS, _SPARSE_SHARE = 5, 0.2
_LARGEST_SQUARE = 9.0  # so that a few wild genes do not set a sample's noise level
_ROUNDS_WITH_GAPS = 4
_EVENER = 0.9  # the trend must leave no more than this share of the unevenness


def has_few_replicates(values: np.ndarray) -> bool:
    """Whether the average time has no more than ``FEW_REPLICATES``."""
    return bool(present(values).sum(axis=1).mean() <= FEW_REPLICATES)


def without_batches(values: np.ndarray, batches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``values`` less the effects of ``batches`` (time, replicate), numbered from 0.

    The effects are fitted on differences within a time, so no change through time is taken for a
    batch. The share of each sample's residual variance that the fit leaves is returned too.
    """
    there = present(values)
    flags = np.where(there[..., None], batches[..., None] == np.unique(batches[there]), np.nan)
    contrasts = residuals(flags)[0][there]
    left = np.ones(there.shape)
    if not contrasts.any():
        return values, left
    solver, values = np.linalg.pinv(contrasts, rtol=1e-9), values.copy()
    for _ in range(_ROUNDS_WITH_GAPS if np.isnan(values[there]).any() else 1):
        check_cancelled()
        values[there] -= flags[there] @ (solver @ residuals(values)[0][there])
    free = 1 - 1 / there.sum(axis=1)[there.nonzero()[0]]
    left[there] -= quotient(np.einsum("sb,bs->s", contrasts, solver), free)
    return values, left.clip(0)


def zero_level(values: np.ndarray) -> float | None:
    """The value that stands for no reads: the lowest, if it recurs."""
    lowest = float(np.nanmin(values))
    recurs = np.count_nonzero(values == lowest) >= _FEWEST_ZEROS
    return lowest if recurs and values.shape[2] >= _FEWEST_GENES else None


def even_noise(
    values: np.ndarray, left: np.ndarray, *, is_counted: bool, zero: float | None
) -> np.ndarray:
    """Each replicate's difference from its time's mean, with the technical noise made even.

    Counts are weighted by their mean–variance trend, as in voom, and so are other values whose
    variance follows their mean through time. Among few replicates, a gene with a dropout is skipped
    at that time. Then every sample is brought to the same noise level, within bands of genes of
    like expression: a shallow library is noisy mainly in its weak genes.

    What a batch's fit has not ``left`` (time, replicate) is not given back. Residuals with fewer
    degrees of freedom would look restless if they were stretched to their full size.
    """
    level, noise = np.empty(values.shape[::2]), np.empty(values.shape, np.float32)
    squares, freedom = np.empty_like(level), np.empty_like(level)
    drops_out = zero is not None and has_few_replicates(values)
    drops_out = drops_out and np.mean(values[present(values)] == zero) < _SPARSE_SHARE
    for t, each in enumerate(values):
        check_cancelled()
        centred, freedom[t] = residuals(each)
        if drops_out:
            freedom[t, (each == zero).any(axis=0)] = 0
        level[t], squares[t] = means(each), sum_of_squares(centred) * (freedom[t] > 0)
        noise[t] = np.where(np.isnan(each) | (freedom[t] == 0), np.nan, centred)
    if values.shape[2] < _FEWEST_GENES or not freedom.any():
        return noise

    weight, variance = _trend_weights(level, squares, freedom), quotient(squares, freedom, np.nan)
    if not is_counted and _unevenness(variance * weight**2) > _EVENER * _unevenness(variance):
        weight = np.ones(level.shape)
    usual = np.sqrt(quotient((squares * weight**2).sum(axis=0), freedom.sum(axis=0), np.nan))
    for t, there in enumerate(present(noise)):
        check_cancelled()
        genes = np.flatnonzero(freedom[t])
        genes = genes[np.argsort(level[t, genes], kind="stable")]
        if len(genes) < _FEWEST_GENES // 2:
            continue
        bands = np.clip(len(genes) // _GENES_PER_BAND, 1, _MOST_BANDS)
        for band in np.array_split(genes, bands):
            cells = np.ix_(there, band)
            z = _levelled(noise[t][cells] * (weight[t, band] / usual[band]))
            noise[t][cells] = (
                z * usual[band] * np.sqrt(left[t, there, None] * (1 - 1 / there.sum()))
            )
    return noise


def _trend_weights(level: np.ndarray, squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """For each time and gene, the typical SD at the gene's usual level over that at this level."""
    known = freedom > 0
    order = np.argsort(level[known])
    x, y = level[known][order], (squares[known] / freedom[known])[order]
    parts = spans(len(x), max(len(x) // _TREND_POINTS, _FEWEST_GENES))
    trend = np.array([(np.median(x[part]), np.median(y[part])) for part in parts]).T
    expected = np.sqrt(np.interp(level, *trend))
    return np.nan_to_num(means(expected) / expected, nan=1)


def _unevenness(variance: np.ndarray) -> float:
    """How much the genes' log variances (time, gene) differ between times."""
    return float(np.sum(residuals(np.log(variance))[0] ** 2))


def _levelled(z: np.ndarray) -> np.ndarray:
    """(sample, gene), with each sample at mean 0 and mean square about 1."""
    limit = np.sqrt(_LARGEST_SQUARE)
    z = z - means(z.clip(-limit, limit).T)[:, None]
    size = np.sqrt(means(np.minimum(z**2, _LARGEST_SQUARE).T))
    return z / np.where(size > 0, size, np.nan)[:, None]
