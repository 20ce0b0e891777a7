"""Which edges the data support: the one guard behind ``edge_supported``, for every model.

Any two genes that answer one stimulus, or that drift slowly, predict each other. So an edge that
a model proposes is tested again on what is left of its two genes without their trends, given the
target's own past and its other best regulators. The test is a partial t test, which must also
hold with HC3 standard errors.

A directed edge must also beat every other explanation of its target: the regression of ``dbn``
must single it out. The test is then corrected for the number of edges singled out. That
regression knows no edge that is undirected, delayed or there for only a part of the time. Those
are corrected for all possible edges.
"""

import math
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from dynnetkit.core.stats.significance import LEVEL, false_discovery_rate
from dynnetkit.core.work import steps
from dynnetkit.dynamic._shared.edges import LIKELY
from dynnetkit.dynamic._shared.parent_sets import Search, edge_posterior
from dynnetkit.dynamic._shared.transitions import Transitions
from dynnetkit.dynamic._shared.trends import Trends

SINGLED_OUT = 0.97  # as a posterior probability
_EACH_WAY = LEVEL / 2  # an edge can pass throughout, or otherwise
_RIVALS, _FREEDOM_PER_RIVAL = 4, 8
_LEAST_FREEDOM = 10
_EXTREME = 0.005  # the share of values at each end
_PARTS = (2, 4, 8)


class PValues(NamedTuple):
    """Of each (regulator, target); 1 where there is no test."""

    throughout: np.ndarray
    otherwise: np.ndarray  # in the best stretch or at the best delay, corrected for their number


def supported_edges(
    design: Transitions,
    score: np.ndarray,
    *,
    stretches: np.ndarray | None = None,
    lags: int = 1,
    log_odds: np.ndarray | None = None,
    posterior: np.ndarray | None = None,
    executor: Executor | None = None,
) -> np.ndarray:
    """Which of the edges with a likely ``score(regulator, target)`` pass the guard.

    A model whose edges may change gives the ``stretches(stretch, row)`` in which to look too.
    ``posterior`` saves the search for parent sets, if it has been done with these ``log_odds``.
    """
    is_other = design.regulators[:, None] != np.arange(len(design.usable))
    score = np.where(is_other, score, 0)
    if not (score >= LIKELY).any() or not can_support(design):
        return np.zeros(score.shape, bool)
    p = p_values(design, score, stretches, lags)
    possible = np.count_nonzero(is_other[design.usable[design.regulators]][:, design.usable])
    if not design.is_lagged:
        # A pair counts once, and must pass from both ends.
        passes = np.minimum(*p) * possible / 2 <= _EACH_WAY
        square = passes[:, design.regulators]
        passes[:, design.regulators] = square & square.T
        return passes

    if posterior is None:
        log_odds = np.zeros(score.shape) if log_odds is None else log_odds
        posterior = edge_posterior(design, log_odds, Search(), executor)[0]
    is_singled_out = posterior >= SINGLED_OUT
    passes = (p.otherwise * possible <= _EACH_WAY) & (p.otherwise < p.throughout)
    if is_singled_out.any():
        fdr = false_discovery_rate(p.throughout[is_singled_out])
        passes[is_singled_out] |= fdr <= _EACH_WAY
    return passes


def can_support(design: Transitions) -> bool:
    """Whether enough is left of the data, without their trends, to test an edge."""
    return Trends(design).freedom >= _LEAST_FREEDOM + 3


def stretches_of_time(design: Transitions) -> np.ndarray:
    """The rows of each half, quarter and eighth of the times, and of those halfway between."""
    place = (design.position + 0.5) / len(design.times)
    bounds = [(k / 2 / n, (k / 2 + 1) / n) for n in _PARTS for k in range(2 * n - 1)]
    return np.unique([(start <= place) & (place < end) for start, end in bounds], axis=0)


def p_values(
    design: Transitions, score: np.ndarray, stretches: np.ndarray | None, lags: int
) -> PValues:
    """Test each edge with a likely score."""
    design = replace(design, before=_winsorised(design.before), after=_winsorised(design.after))
    trends, found = Trends(design), PValues(*np.ones((2, *score.shape)))
    past = [design.before]
    for _ in range(max(lags, 2) - 1):
        past.append(trends.earlier(past[-1]))
    parts = np.ones((1, len(design.sample)), bool)
    if stretches is not None:
        parts = np.vstack([parts, stretches[~stretches.all(axis=1)]])

    for target in steps(np.flatnonzero((score >= LIKELY).any(axis=0)).tolist(), "Testing edges"):
        ranked = np.argsort(-score[:, target], kind="stable")
        proposed = np.count_nonzero(score[:, target] >= LIKELY)
        rows, without_trends, freedom = trends.of(target, design.regulators[ranked[:proposed]])
        rivals = min(_RIVALS, freedom // _FREEDOM_PER_RIVAL)
        ranked = ranked[score[ranked, target] > 0][: max(proposed, rivals + 1)]
        genes = np.append(design.regulators[ranked], target)
        # As (lag, row, gene), with the target last.
        x = np.array([without_trends(values[:, genes][rows]) for values in past])
        y = without_trends(design.after[rows, target])
        within = parts[:, rows]
        for k in range(proposed):
            others = np.delete(np.arange(len(ranked)), k)[:rivals]
            own_past = x[:, :, -1].T if design.is_lagged else x[1][:, [k, -1]]
            given = np.column_stack([own_past, *x[:lags][..., others]])
            # A delay must add to the shorter ones.
            p = [
                _test(x[lag, :, k], y, np.column_stack([given, *x[:lag, :, k]]), freedom, within)
                for lag in range(lags)
            ]
            cell, further = (ranked[k], target), np.concatenate(p)[1:]
            found.throughout[cell] = np.nan_to_num(p[0][0], nan=1)
            if len(further := further[~np.isnan(further)]):
                found.otherwise[cell] = further.min() * len(further)
    return found


def _winsorised(values: np.ndarray) -> np.ndarray:
    """Each gene's extremes drawn in: means would pass one wild value on to many rows."""
    ordered, extremes = np.sort(values, axis=0), math.ceil(_EXTREME * len(values))
    return np.clip(values, ordered[extremes], ordered[-1 - extremes])


def _test(
    x: np.ndarray, y: np.ndarray, given: np.ndarray, freedom: int, parts: np.ndarray
) -> np.ndarray:
    """The p-value of x's slope in each of the ``parts(part, row)``; NaN where one is too short."""
    pair = np.column_stack([x, y])
    fit, _, rank, _ = np.linalg.lstsq(given, pair, rcond=1e-6)
    x, y = (pair - given @ fit).T
    share = (freedom - rank) / len(x)  # of each row's information, what is left
    left = share * parts.sum(axis=1) - 1
    p = np.full(len(parts), np.nan)
    # Values are z-scores, so a sum of squares this small is rounding error.
    is_tested = (left >= _LEAST_FREEDOM) & (np.minimum(parts @ x**2, parts @ y**2) > 1e-8)
    if not is_tested.any():
        return p
    x, y, left = parts[is_tested] * x, parts[is_tested] * y, left[is_tested]
    spread = (x**2).sum(axis=1, keepdims=True)
    slope = (x * y).sum(axis=1, keepdims=True) / spread
    error, weight = y - slope * x, x**2 / spread
    usual = (error**2).sum(axis=1) / left
    robust = (weight * (error / np.maximum(1 - weight, 1e-6)) ** 2).sum(axis=1) / share
    variance = np.maximum(np.maximum(usual, robust), 1e-30) / spread[:, 0]
    p[is_tested] = 2 * special.stdtr(left, -np.abs(slope[:, 0]) / np.sqrt(variance))
    return p
