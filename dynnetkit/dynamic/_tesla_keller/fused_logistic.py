"""Logistic regression with coefficients that are sparse and piecewise constant in time.

For states x and y of ±1, and rows i that belong to times t(i), the problem is to minimise

    Σᵢ wᵢ log(1 + exp(−2 yᵢ θ_t(i) · xᵢ)) + sparsity Σₜ |θₜ|₁ + fusion Σₜ |θₜ − θₜ₋₁|₁

by Newton steps on the few predictors that matter. It stops on the duality gap, which bounds
the distance to the minimum. With a single time this is the lasso.
"""

import math
from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import kernel

_MOST_STEPS = 500
_MOST_SWEEPS = 40
_NEWCOMERS = 5


class _Problem(NamedTuple):
    """One weighted regression. ``solve_each`` explains the fields."""

    x: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    first_row: np.ndarray
    sparsity: float
    fusion: float


@kernel
def solve_each(
    x: np.ndarray,
    y: np.ndarray,
    weightings: np.ndarray,
    first_row: np.ndarray,
    sparsity: float,
    fusion: float,
    tolerance: float,
) -> tuple[np.ndarray, float, float]:
    """Solve for each row of ``weightings``, each starting from the solution before.

    ``x`` is (predictor, row), and time t has rows ``first_row[t]`` to ``first_row[t + 1]``.
    Returns θ(weighting, predictor, time), the sum of the minima and the largest gap.
    """
    theta, margin = np.zeros((len(x), len(first_row) - 1)), np.zeros(len(y))
    solutions = np.zeros((len(weightings), len(x), len(first_row) - 1))
    slope, curvature, pull = np.empty(len(y)), np.empty(len(y)), np.empty(len(x))
    is_active = np.zeros(len(x), np.bool_)
    total, worst = 0.0, 0.0
    for k in range(len(weightings)):
        weight, penalty, value, gap = weightings[k], 0.0, 0.0, 0.0
        for j in range(len(x)):
            if is_active[j]:
                penalty += _penalty(theta[j], sparsity, fusion)
        value = _loss(margin, y, weight) + penalty
        for step in range(_MOST_STEPS + 1):
            for i in range(len(y)):
                wrong = 1 / (1 + math.exp(2 * y[i] * margin[i]))
                slope[i] = -2 * y[i] * wrong * weight[i]
                curvature[i] = 4 * max(wrong * (1 - wrong), 1e-6) * weight[i]
            strongest = _pulls(x, slope, first_row, sparsity, fusion, pull)
            gap = value - _dual_value(slope, weight, strongest)
            if gap <= tolerance or step == _MOST_STEPS:
                break
            chosen = _working_set(is_active, pull)
            problem = _Problem(x, y, weight, first_row, sparsity, fusion)
            value = _newton_step(problem, chosen, slope, curvature, theta, margin, value)
            for j in chosen:
                is_active[j] = _penalty(theta[j], 1.0, 0.0) > 0
        for j in range(len(x)):
            if is_active[j]:
                for t in range(theta.shape[1]):
                    solutions[k, j, t] = theta[j, t]
        total, worst = total + value, max(worst, gap)
    return solutions, total, worst


@kernel
def _loss(margin: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    total = 0.0
    for i in range(len(y)):
        total += weight[i] * math.log(1 + math.exp(-2 * y[i] * margin[i]))
    return total


@kernel
def _penalty(path: np.ndarray, sparsity: float, fusion: float) -> float:
    total = sparsity * abs(path[0])
    for t in range(1, len(path)):
        total += sparsity * abs(path[t]) + fusion * abs(path[t] - path[t - 1])
    return total


@kernel
def _dual_value(slope: np.ndarray, weight: np.ndarray, scale: float) -> float:
    """A lower bound on the minimum: the entropy of the errors, shrunk until they are feasible."""
    total = 0.0
    for i in range(len(slope)):
        p = abs(slope[i]) / (2 * weight[i] * scale)
        if 0 < p < 1:
            total -= weight[i] * (p * math.log(p) + (1 - p) * math.log(1 - p))
    return total


@kernel
def _pulls(
    x: np.ndarray,
    slope: np.ndarray,
    first_row: np.ndarray,
    sparsity: float,
    fusion: float,
    pull: np.ndarray,
) -> float:
    """Each predictor's best ratio, at least 1, of loss saved to penalty paid on a run of times.

    The best run at a trial ratio is a maximum-sum subarray, and its ratio is the next trial.
    """
    times = len(first_row) - 1
    gradient, strongest = np.empty(times), 1.0
    for j in range(len(x)):
        for t in range(times):
            total = 0.0
            for i in range(np.uint64(first_row[t]), np.uint64(first_row[t + 1])):
                total += x[j, i] * slope[i]
            gradient[t] = total
        trial, ratio = 0.0, 1.0
        while ratio > trial:
            trial, excess = ratio, 1e-13
            for sign in (1.0, -1.0):
                saved, paid = 0.0, 0.0
                for t in range(times):
                    if saved - trial * paid < -trial * fusion:
                        saved, paid = 0.0, fusion
                    saved, paid = saved + sign * gradient[t], paid + sparsity
                    closed = paid + fusion * (t < times - 1)
                    if saved - trial * closed > excess:
                        excess, ratio = saved - trial * closed, saved / closed
        pull[j], strongest = trial, max(strongest, trial)
    return strongest


@kernel
def _working_set(is_active: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """The predictors in use, and the few others that pull hardest."""
    chosen, size = np.empty(len(pull), np.int64), 0
    for j in range(len(pull)):
        if is_active[j]:
            chosen[size], pull[j], size = j, 1.0, size + 1
    for _ in range(_NEWCOMERS + size // 2):
        best, hardest = -1, 1.0
        for j in range(len(pull)):
            if pull[j] > hardest:
                best, hardest = j, pull[j]
        if best < 0:
            break
        chosen[size], pull[best], size = best, 1.0, size + 1
    return chosen[:size]


@kernel
def _newton_step(
    problem: _Problem,
    chosen: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
    theta: np.ndarray,
    margin: np.ndarray,
    value: float,
) -> float:
    """Descend the quadratic model one predictor's path at a time, then step back if need be."""
    x, y, weight, first_row, sparsity, fusion = problem
    times, stiffness = theta.shape[1], 1e-12
    for t in range(times):  # x² ≤ 1, so one bound serves every predictor
        stiffness = max(stiffness, curvature[first_row[t] : first_row[t + 1]].sum())
    moved, shift = np.zeros((len(chosen), times)), np.zeros(len(y))
    wanted, path, first_change = np.empty(times), np.empty(times), 0.0
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for k, j in enumerate(chosen):
            for t in range(times):
                total = 0.0
                for i in range(np.uint64(first_row[t]), np.uint64(first_row[t + 1])):
                    total += x[j, i] * (slope[i] + curvature[i] * shift[i])
                wanted[t] = theta[j, t] - total / stiffness
                path[t] = wanted[t]
            if times > 1:
                denoise(wanted, fusion / stiffness, path)
            for t in range(times):
                new = math.copysign(max(abs(path[t]) - sparsity / stiffness, 0.0), path[t])
                step = new - theta[j, t]
                if step != 0:
                    theta[j, t], change = new, max(change, abs(step))
                    moved[k, t] += step
                    for i in range(np.uint64(first_row[t]), np.uint64(first_row[t + 1])):
                        shift[i] += x[j, i] * step
        first_change = max(first_change, change)
        if change <= 0.03 * first_change:
            break

    for i in range(len(y)):
        margin[i] += shift[i]
    share, new_value = 1.0, value
    while share > 1e-9:
        new_value = _loss(margin, y, weight)
        for j in chosen:
            new_value += _penalty(theta[j], sparsity, fusion)
        if new_value <= value * (1 + 1e-12):
            break
        share /= 2
        for i in range(len(y)):
            margin[i] -= share * shift[i]
        for k, j in enumerate(chosen):
            for t in range(times):
                theta[j, t] -= share * moved[k, t]
    return new_value


@kernel
def denoise(values: np.ndarray, fusion: float, out: np.ndarray) -> None:
    """Minimise ½ |out − values|² + fusion Σ |outₜ − outₜ₋₁|, by the taut string.

    The running sum of ``out`` is the shortest line within ``fusion`` of that of ``values``. It
    goes straight while some slope still clears both walls, and then bends where it last touched.
    """
    start, slack = 0, 0.0
    while start < len(values):
        total, floor, ceiling, at_floor, at_ceiling = slack, -np.inf, np.inf, start, start
        for end in range(start, len(values)):
            total += values[end]
            room, per_step = fusion * (end < len(values) - 1), 1 / (end - start + 1)
            low, high = (total - room) * per_step, (total + room) * per_step
            if high < floor:
                level, stop, slack = floor, at_floor, fusion
                break
            if low > ceiling:
                level, stop, slack = ceiling, at_ceiling, -fusion
                break
            if low >= floor:
                floor, at_floor = low, end
            if high <= ceiling:
                ceiling, at_ceiling = high, end
            level, stop = low, end
        for t in range(start, stop + 1):
            out[t] = level
        start = stop + 1
