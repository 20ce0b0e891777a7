"""The exact posterior of the uncoupled model, kept per number of segments.

The changepoint prior depends on the number of segments K alone. So what is summed here once,
for each K, gives the posterior under any prior by a reweighting.

Sum the uncoupled model's evidence over all segmentations, by dynamic programming.

Given the parents, d and σ², segments are independent. With M(s, t) the evidence of blocks s to
t, the evidence of the first t blocks in K segments is F(K, t) = Σₛ F(K − 1, s) M(s, t). The last
axis of every array here is a grid of precisions 1/σ², which is then summed over.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, softmax

from dynnetkit.core.compiled import kernel
from dynnetkit.dynamic._nhdbn.evidence import (
    at,
    fit_segment,
    list_columns,
    log_spread_prior,
    workspace,
)
from dynnetkit.dynamic._nhdbn.regression import (
    FIRST_PARENT,
    LARGEST_LOG_SPREAD,
    LOG_SPREAD,
    NOISE_RATE,
    NOISE_SHAPE,
    PARENTS,
    SEGMENTS,
    SPREAD_SHAPE,
    Draws,
    Regression,
    empty_states,
)

MOST_ROWS = 1000  # past this, products of evidences leave the range of a float
_DRAWS = 1000
_NEGLIGIBLE = 1e-9
_SMALLEST_LOG_SPREAD = -5.0
_TINY = 1e-290


@dataclass(frozen=True)
class Table:
    """One target's posterior given each number of segments, which is the first axis."""

    log_evidence: np.ndarray
    edges: np.ndarray
    changepoints: np.ndarray
    draws: Draws

    def segments(self, log_prior: np.ndarray) -> np.ndarray:
        """The posterior of the number of segments."""
        return softmax(self.log_evidence + log_prior)

    def mixed_draws(self, segments: np.ndarray) -> Draws:
        """Draws in the proportions ``segments``."""
        k = _spread_over(segments, 0.5)
        return Draws(*(part[k, np.arange(_DRAWS)] for part in self.draws))


def seconds_needed(candidates: int, fan_in: int, blocks: int) -> float:
    """A rough cost of ``tabulate`` on one core, by which the method is chosen."""
    sets = sum(math.comb(candidates, size) for size in range(fan_in + 1))
    return sets * (2e-4 + 1.2e-5 * blocks**2 + 2e-7 * blocks**3)


class _Enumeration(NamedTuple):
    """All that is summed over for one target: each parent set, at each point of a grid of log d."""

    regression: Regression
    states: np.ndarray
    grid: np.ndarray
    quantiles: tuple[float, float]
    columns: np.ndarray
    work: np.ndarray


def tabulate(regression: Regression, random: np.random.Generator) -> Table:
    """Enumerate the parent sets, and integrate d on a grid and the segmentation by recursion."""
    candidates, rows = len(regression.log_odds), regression.sums[-1, 0, 0]
    sets = [s for n in range(regression.fan_in + 1) for s in combinations(range(candidates), n)]
    states, member = empty_states(regression, len(sets)), np.zeros((len(sets), candidates))
    for row, parents in enumerate(sets):
        states[row, PARENTS] = len(parents)
        states[row, FIRST_PARENT : FIRST_PARENT + len(parents)] = parents
        member[row, parents] = 1

    # The more coefficients there are to learn d from, the narrower its posterior.
    coefficients = min(rows, (len(regression.sums) - 1) * (regression.always + regression.fan_in))
    step = min(0.35, 1.2 / math.sqrt(SPREAD_SHAPE + coefficients / 2))
    grid = np.arange(_SMALLEST_LOG_SPREAD, LARGEST_LOG_SPREAD, step)
    quantiles = tuple(gammaincinv(NOISE_SHAPE + rows / 2, [_NEGLIGIBLE, 1 - _NEGLIGIBLE]))
    problem = _Enumeration(regression, states, grid, quantiles, *workspace(regression))

    log_weight = _weigh(problem) + (member @ regression.log_odds)[:, None, None]
    log_evidence = np.logaddexp.reduce(log_weight, axis=(0, 1))
    possible = np.flatnonzero(np.isfinite(log_evidence))
    share = np.zeros_like(log_weight)
    share[..., possible] = np.exp(log_weight[..., possible] - log_evidence[possible])

    # For each K, the (parent set, d) of every draw, in random order so that any part is a sample.
    cells = np.zeros((len(log_evidence), _DRAWS), np.int64)
    for k in possible:
        cells[k] = random.permutation(_spread_over(share[..., k].ravel(), random.random()))
    draws = Draws(states[cells // len(grid)], np.zeros((*cells.shape, 3)))
    draws.states[..., SEGMENTS] = np.arange(len(cells))[:, None]
    draws.scales[..., LOG_SPREAD] = grid[cells % len(grid)]
    wanted = (possible[:, None] * _DRAWS + np.arange(_DRAWS)).ravel()
    wanted = wanted[np.argsort(cells.flat[wanted], kind="stable")]
    flat_states = draws.states.reshape(cells.size, -1)
    changepoints = _locate(problem, share, wanted, cells.flat[wanted], flat_states, random)
    return Table(log_evidence, share.sum(axis=1).T @ member, changepoints, draws)


def _spread_over(weights: np.ndarray, offset: float) -> np.ndarray:
    """``_DRAWS`` indices in proportion to ``weights``, by systematic sampling."""
    ends = np.cumsum(weights)
    return np.searchsorted(ends, (np.arange(_DRAWS) + offset) / _DRAWS * ends[-1], side="right")


@kernel
def _weigh(
    problem: _Enumeration,
) -> np.ndarray:
    """The log evidence of each (parent set, d, K), with the prior of d."""
    regression, states, grid, quantiles, columns, work = problem
    bounds = len(regression.sums)
    log_weight = np.full((len(states), len(grid), bounds), -np.inf)
    for row in range(len(states)):
        peak = np.full(bounds, -np.inf)
        for point in range(len(grid)):
            evidence, precisions = segment_evidence(
                regression, states[row], math.exp(grid[point]), quantiles, columns, work
            )
            forward = sum_segmentations(evidence, False)
            by_segments, _ = sum_precisions(forward, precisions)
            still_matters = False
            for k in range(bounds):
                log_weight[row, point, k] = value = by_segments[k] + log_spread_prior(grid[point])
                peak[k] = max(peak[k], value)
                still_matters |= value > peak[k] + math.log(_NEGLIGIBLE)
            if not still_matters:
                break
    return log_weight


@kernel
def _locate(
    problem: _Enumeration,
    share: np.ndarray,
    wanted: np.ndarray,
    cells: np.ndarray,
    draws: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """P(changepoint at a block | K); also fill in the bounds of the ``wanted`` draws."""
    regression, states, grid, quantiles, columns, work = problem
    bounds, done = len(regression.sums), 0
    probability = np.zeros((bounds, bounds - 1))
    for cell in range(len(states) * len(grid)):
        row, point = divmod(cell, len(grid))
        matters = done < len(cells) and cells[done] == cell
        for k in range(2, bounds):
            matters |= share[row, point, k] > _NEGLIGIBLE
        if not matters:
            continue
        evidence, precisions = segment_evidence(
            regression, states[row], math.exp(grid[point]), quantiles, columns, work
        )
        forward = sum_segmentations(evidence, False)
        _, posterior = sum_precisions(forward, precisions)
        add_changepoints(evidence, forward, posterior, share[row, point], probability)
        while done < len(cells) and cells[done] == cell:
            draw = draws[wanted[done]]
            ends = draw[FIRST_PARENT + regression.fan_in :]
            draw_bounds(evidence, forward, posterior, draw[SEGMENTS], ends, random)
            done += 1
    return probability


@kernel
def segment_evidence(
    regression: Regression,
    state: np.ndarray,
    spread: float,
    quantiles: tuple[float, float],
    columns: np.ndarray,
    work: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """M(start, end, precision) for the parents in ``state``, and the log weights of the grid.

    Given a segmentation, the precision is Gamma(a + n/2, b + ΣQ/2). The grid spans the extreme
    ``quantiles`` of that for both the best and the worst segmentation.
    """
    sums, bounds, shortest = regression.sums, len(regression.sums), regression.min_length
    size = list_columns(state, regression.always, sums.shape[1] - 1, columns)
    residual, log_factor = np.zeros((bounds, bounds)), np.zeros((bounds, bounds))
    least, most = np.full(bounds, np.inf), np.full(bounds, -np.inf)
    least[0] = most[0] = 2 * NOISE_RATE
    for start in range(bounds):
        for end in range(start + shortest, bounds):
            growth = fit_segment(sums, columns, size, start, end, spread, False, work, 0)
            residual[start, end] = work[0, at(size, size)]
            # Half a unit per row, the same for all segmentations, keeps products from underflow.
            log_factor[start, end] = (sums[end, 0, 0] - sums[start, 0, 0] - math.log(growth)) / 2
            least[end] = min(least[end], least[start] + residual[start, end])
            most[end] = max(most[end], most[start] + residual[start, end])

    shape = NOISE_SHAPE + sums[-1, 0, 0] / 2
    lowest, step = math.log(2 * quantiles[0] / most[-1]), 0.6 / math.sqrt(shape)
    points = 2 + int((math.log(2 * quantiles[1] / least[-1]) - lowest) / step)
    precision, log_weight = np.zeros(points), np.zeros(points)
    for g in range(points):
        precision[g] = math.exp(lowest + g * step)
        log_weight[g] = shape * (lowest + g * step) - NOISE_RATE * precision[g]
    evidence = np.zeros((bounds, bounds, points))
    for start in range(bounds):
        for end in range(start + shortest, bounds):
            for g in range(points):
                exponent = log_factor[start, end] - precision[g] * residual[start, end] / 2
                evidence[start, end, g] = math.exp(exponent)
    return evidence, log_weight


@kernel
def sum_segmentations(evidence: np.ndarray, backwards: bool) -> np.ndarray:
    """F(K, t, precision) for the first t blocks or, going ``backwards``, for the last t."""
    last, points = len(evidence) - 1, evidence.shape[2]
    total, row = np.zeros(evidence.shape), np.zeros(points)
    for g in range(points):
        total[0, 0, g] = 1
    for k in range(1, last + 1):
        for t in range(k, last + 1):
            for s in range(k - 1, t if k > 1 else 1):
                start, end = (last - t, last - s) if backwards else (s, t)
                for g in range(points):
                    row[g] += total[k - 1, s, g] * evidence[start, end, g]
            for g in range(points):
                total[k, t, g], row[g] = row[g], 0.0
    return total


@kernel
def sum_precisions(forward: np.ndarray, log_weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By number of segments: the log evidence, and the posterior of the precision."""
    bounds, points = len(forward), len(log_weight)
    log_evidence, posterior = np.full(bounds, -np.inf), np.zeros((bounds, points))
    for k in range(1, bounds):
        peak, total = -np.inf, 0.0
        for g in range(points):
            whole = forward[k, -1, g]
            posterior[k, g] = math.log(whole) + log_weight[g] if whole > _TINY else -np.inf
            peak = max(peak, posterior[k, g])
        for g in range(points):
            posterior[k, g] = math.exp(posterior[k, g] - peak) if peak > -np.inf else 0.0
            total += posterior[k, g]
        if total > 0:
            log_evidence[k] = peak + math.log(total)
            for g in range(points):
                posterior[k, g] /= total
    return log_evidence, posterior


@kernel
def add_changepoints(
    evidence: np.ndarray,
    forward: np.ndarray,
    posterior: np.ndarray,
    share: np.ndarray,
    probability: np.ndarray,
) -> None:
    """Add ``share[K]`` times P(a segment starts at block t | K) to ``probability[K, t]``."""
    backward, last = sum_segmentations(evidence, True), len(evidence) - 1
    weight = np.zeros(evidence.shape[2])
    for k in range(2, last + 1):
        for g in range(len(weight)):
            weight[g] = share[k] * posterior[k, g] / max(forward[k, last, g], _TINY)
        for t in range(1, last):
            total = 0.0
            for left in range(max(1, k - last + t), min(t, k - 1) + 1):
                for g in range(len(weight)):
                    total += forward[left, t, g] * backward[k - left, last - t, g] * weight[g]
            probability[k, t] += total


@kernel
def draw_bounds(
    evidence: np.ndarray,
    forward: np.ndarray,
    posterior: np.ndarray,
    segments: int,
    bounds: np.ndarray,
    random: np.random.Generator,
) -> None:
    """Draw a precision, and then the ``bounds`` of a segmentation from the end to the start."""
    g, left = 0, random.random() - posterior[segments, 0]
    while left > 0 and g < posterior.shape[1] - 1:
        g += 1
        left -= posterior[segments, g]
    bounds[segments] = end = len(evidence) - 1
    for k in range(segments - 1, 0, -1):
        start, left = end, random.random() * forward[k + 1, end, g]
        while left >= 0 and start > k:
            start -= 1
            left -= forward[k, start, g] * evidence[start, end, g]
        bounds[k] = end = start
