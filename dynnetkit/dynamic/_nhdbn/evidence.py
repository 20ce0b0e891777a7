"""The likelihood of a parent set and a segmentation, with the coefficients integrated out.

In segment h, y = X w + noise with variance σ², and w ~ N(m, d σ² I). With G = X'X and c = X'y:

    A = (G + I/d)⁻¹          μ = A (c + m/d)                  the posterior of w is N(μ, σ² A)
    L = log det(I + d G)     Q = y'y + m'm/d − (c + m/d)' μ
    log p(y | σ²) = −(n/2) log σ² − ΣL/2 − ΣQ/(2σ²) + constant

Uncoupled, m = 0. Sequentially coupled, m is the μ of the segment before. Globally coupled, one
m ~ N(0, I) serves all segments and is integrated out too.
"""

import math

import numpy as np

from dynnetkit.core.compiled import inlined, kernel
from dynnetkit.dynamic._nhdbn.regression import (
    FIRST_PARENT,
    GLOBAL,
    LOG_COUPLED_SPREAD,
    LOG_NOISE,
    LOG_SPREAD,
    NOISE_RATE,
    NOISE_SHAPE,
    PARENTS,
    SEGMENTS,
    SEQUENTIAL,
    SPREAD_RATE,
    SPREAD_SHAPE,
    Regression,
)

_TYPICAL_NOISE = 0.3


def workspace(regression: Regression) -> tuple[np.ndarray, np.ndarray]:
    """Room for a state's column numbers, and for one small matrix per segment and two more."""
    size = regression.always + regression.fan_in + 1
    return np.zeros(size, np.uint64), np.zeros((len(regression.sums) + 1, size * (size + 1) // 2))


@inlined
def at(i: int, j: int) -> int:
    """Where a symmetric matrix, kept as its lower triangle row by row, has this cell."""
    return max(i, j) * (max(i, j) + 1) // 2 + min(i, j)


@kernel
def log_spread_prior(log_spread: float) -> float:
    """The log density of log d, up to a constant."""
    return -SPREAD_SHAPE * log_spread - SPREAD_RATE * math.exp(-log_spread)


@kernel
def list_columns(state: np.ndarray, always: int, target: int, columns: np.ndarray) -> int:
    """Write the columns of X and then of y into ``columns``; return how many X has."""
    size = always + state[PARENTS]
    for i in range(size):
        columns[i] = i if i < always else always + state[FIRST_PARENT + i - always]
    columns[size] = target
    return size


@inlined
def sweep(work: np.ndarray, h: int, size: int) -> float:
    """Turn ``work[h]`` = [[P, ·], [b', q]] into [[−P⁻¹, ·], [b'P⁻¹, q − b'P⁻¹b]]; return det P."""
    determinant = 1.0
    for pivot in range(size):
        determinant *= work[h, at(pivot, pivot)]
        inverse = 1 / work[h, at(pivot, pivot)]
        for i in range(size + 1):
            if i == pivot:
                continue
            factor = work[h, at(i, pivot)] * inverse
            for j in range(i + 1):
                if j != pivot:
                    work[h, at(i, j)] -= factor * work[h, at(j, pivot)]
        for i in range(size + 1):
            work[h, at(i, pivot)] *= inverse
        work[h, at(pivot, pivot)] = -inverse
    return determinant


@inlined
def fit_segment(
    sums: np.ndarray,
    columns: np.ndarray,
    size: int,
    start: int,
    end: int,
    spread: float,
    follows: bool,
    work: np.ndarray,
    h: int,
) -> float:
    """Leave −A, μ and Q in ``work[h]`` and return exp(L). If it ``follows``, m is the last μ."""
    precision, scale = 1 / spread, 1.0
    for i in range(size + 1):
        for j in range(i + 1):
            work[h, at(i, j)] = (
                sums[end, columns[i], columns[j]] - sums[start, columns[i], columns[j]]
            )
    for i in range(size):
        scale *= spread
        work[h, at(i, i)] += precision
        if follows:
            work[h, at(size, i)] += work[h - 1, at(size, i)] * precision
            work[h, at(size, size)] += work[h - 1, at(size, i)] ** 2 * precision
    return scale * sweep(work, h, size)


@kernel
def log_evidence(
    regression: Regression,
    state: np.ndarray,
    scales: np.ndarray,
    columns: np.ndarray,
    work: np.ndarray,
) -> tuple[float, float]:
    """The log density of the data and ``scales`` given ``state``, and a measure of noise.

    That is σ² under global coupling; otherwise σ² is integrated out and it is 2b + ΣQ.
    """
    size = list_columns(state, regression.always, regression.sums.shape[1] - 1, columns)
    # The usual sizes are spelled out: with its loops unrolled, the same code takes 40% less time.
    if size == 3:
        return _of_size(3, regression, state, scales, columns, work)
    if size == 4:
        return _of_size(4, regression, state, scales, columns, work)
    if size == 5:
        return _of_size(5, regression, state, scales, columns, work)
    return _of_size(size, regression, state, scales, columns, work)


@inlined
def _of_size(
    size: int,
    regression: Regression,
    state: np.ndarray,
    scales: np.ndarray,
    columns: np.ndarray,
    work: np.ndarray,
) -> tuple[float, float]:
    sums, first_bound = regression.sums, FIRST_PARENT + regression.fan_in
    is_sequential = regression.coupling == SEQUENTIAL
    spread = later_spread = math.exp(scales[LOG_SPREAD])
    total = log_spread_prior(scales[LOG_SPREAD])
    if is_sequential:
        later_spread = math.exp(scales[LOG_COUPLED_SPREAD])
        total += log_spread_prior(scales[LOG_COUPLED_SPREAD])

    residual = 2 * NOISE_RATE
    for h in range(state[SEGMENTS]):
        start, end = state[first_bound + h], state[first_bound + h + 1]
        own_spread, follows = later_spread if h else spread, is_sequential and h > 0
        growth = fit_segment(sums, columns, size, start, end, own_spread, follows, work, h)
        total -= math.log(growth) / 2
        residual += work[h, at(size, size)]
    shape = NOISE_SHAPE + sums[-1, 0, 0] / 2
    if regression.coupling != GLOBAL:
        return total - shape * math.log(residual), residual

    # σ² is held as a multiple of a rough estimate, so that it follows a change of parents or
    # segments. On the log scale that is a shift, which needs no Jacobian.
    _pool_segments(work, state[SEGMENTS], size, spread, residual)
    _fit_shared_mean(work, size, _TYPICAL_NOISE)
    noise = math.exp(scales[LOG_NOISE]) * work[-1, at(size, size)] / (2 * shape)
    determinant = _fit_shared_mean(work, size, noise)
    total += (size / 2 - shape) * math.log(noise) - math.log(determinant) / 2
    return total - work[-1, at(size, size)] / (2 * noise), noise


@inlined
def _pool_segments(
    work: np.ndarray, segments: int, size: int, spread: float, residual: float
) -> None:
    """ΣQ as a function of m is m'Sm − 2r'm + Q₀. Leave S, r and Q₀ in ``work[-2]``."""
    pooled, precision = len(work) - 2, 1 / spread
    for i in range(size + 1):
        for j in range(i + 1):
            total = 0.0
            for h in range(segments):
                total += work[h, at(i, j)]
            if i < size:
                total = total * precision + segments * (i == j)
            work[pooled, at(i, j)] = total * precision
    work[pooled, at(size, size)] = residual


@inlined
def _fit_shared_mean(work: np.ndarray, size: int, noise: float) -> float:
    """Leave the posterior of m in ``work[-1]``, like that of a segment; return det(S + σ² I)."""
    last = len(work) - 1
    for i in range(size + 1):
        for j in range(i + 1):
            work[last, at(i, j)] = work[last - 1, at(i, j)] + noise * (i == j and i < size)
    return sweep(work, last, size)
