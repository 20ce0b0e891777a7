"""Ideker's score of a set of genes, over one or several conditions."""

from typing import NamedTuple

import numpy as np
from scipy import special

from dynnetkit.core.compiled import kernel

SMALLEST_P = 1e-13
_GRID = 4001
_RANDOM_ORDERS = 2000
_WEAKEST_CONDITION = 0.1


def z_of_p(p_values: np.ndarray) -> np.ndarray:
    """z = Φ⁻¹(1 − p); 0 where p is missing."""
    return np.nan_to_num(-special.ndtri(np.clip(p_values, SMALLEST_P, 1 - SMALLEST_P)))


class Scoring(NamedTuple):
    """``by_rank[j]`` tabulates, from −``limit`` to ``limit``, the score that a condition earns as
    the (j + 1)th best. ``mean`` and ``deviation`` are those of random sets, by their size."""

    by_rank: np.ndarray
    limit: float
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def calibrate(cls, z: np.ndarray, max_size: int) -> "Scoring":
        """For ``z`` as (gene, condition). Exact for one condition; otherwise from random sets."""
        genes, conditions = z.shape
        # Wide enough for any z, since permutations are scored on the same scale.
        limit = float(max(np.abs(z).max(), -special.ndtri(SMALLEST_P)) * np.sqrt(max_size) + 1)
        size = np.arange(max_size + 1)
        if conditions == 1:
            mean = np.sqrt(size) * z.mean()
            deviation = z.std() * np.sqrt((genes - size) / (genes - 1))
            return cls(np.array([[-limit, limit]]), limit, mean, _positive(deviation))
        table = rank_adjusted(np.linspace(-limit, limit, _GRID), conditions)
        random = np.random.default_rng(0)  # a fixed part of the score, not of any test
        orders = [random.choice(genes, max_size, replace=False) for _ in range(_RANDOM_ORDERS)]
        raw = cls(table, limit, np.zeros(max_size + 1), np.ones(max_size + 1))
        totals = z[np.array(orders)].cumsum(axis=1)
        scores = np.zeros((max_size + 1, _RANDOM_ORDERS))
        for k in size[1:]:
            score_sets(totals[:, k - 1].copy(), _RANDOM_ORDERS, k, raw, scores[k])
        return cls(table, limit, scores.mean(axis=1), _positive(scores.std(axis=1)))


def _positive(deviation: np.ndarray) -> np.ndarray:
    """Where all sets of a size score alike, none stands out."""
    return np.where(deviation > 1e-9, deviation, np.inf)


def rank_adjusted(z: np.ndarray, conditions: int) -> np.ndarray:
    """Row j − 1 is the z of the chance that at least j of m conditions reach ``z``.

    With P = 1 − Φ(z), that chance is the sum over h ≥ j of C(m, h) Pʰ (1 − P)ᵐ⁻ʰ.
    """
    h = np.arange(conditions + 1)[:, None]
    ways = -special.betaln(h + 1, conditions - h + 1) - np.log(conditions + 1)
    terms = ways + h * special.log_ndtr(-z) + (conditions - h) * special.log_ndtr(z)
    fewer = np.logaddexp.accumulate(terms)[:-1]
    at_least = np.logaddexp.accumulate(terms[::-1])[::-1][1:]
    # Only the smaller tail keeps its precision.
    return np.where(at_least < fewer, -1, 1) * special.ndtri_exp(np.minimum(at_least, fewer))


def active_conditions(z: np.ndarray) -> np.ndarray:
    """Which conditions give the genes ``z`` (gene, condition) their score."""
    aggregate = z.sum(axis=0) / np.sqrt(len(z))
    ordered = np.sort(aggregate)[::-1]
    adjusted = np.diag(rank_adjusted(ordered, len(ordered)))
    counted = max(1, (ordered > _WEAKEST_CONDITION).sum())
    return aggregate >= ordered[adjusted[:counted].argmax()]


@kernel
def score_sets(totals: np.ndarray, sets: int, size: int, scoring: Scoring, out: np.ndarray) -> None:
    """The calibrated scores of the first ``sets`` rows of ``totals``, which are sums of z."""
    by_rank, limit, mean, deviation = scoring
    shrink, per_step = 1 / np.sqrt(size), (by_rank.shape[1] - 1) / (2 * limit)
    for row in range(sets):
        best = -np.inf
        for condition in range(totals.shape[1]):
            total, rank = totals[row, condition], 0
            for other in range(totals.shape[1]):
                rival = totals[row, other]
                rank += rival > total or (rival == total and other < condition)
            if rank == 0 or total * shrink > _WEAKEST_CONDITION:
                place = (total * shrink + limit) * per_step
                low, high = by_rank[rank, int(place)], by_rank[rank, int(place) + 1]
                best = max(best, low + (high - low) * (place - int(place)))
        out[row] = (best - mean[size]) / deviation[size]
