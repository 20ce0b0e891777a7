"""Censored survival times: Cox regression on one variable at a time, and Kaplan-Meier curves.

In Cox's model a sample's hazard is proportional to exp(b x). Each death is compared with the
samples still at risk, weighted by their hazards. The slope of the log likelihood (the score) and
its curvature (the information) are

    U(b) = sum over deaths of x - mean(x at risk),    I(b) = sum over deaths of var(x at risk)

Tied deaths follow Efron (1977): for the l-th of d, counting from 0, each of the tied samples is
at risk with weight 1 - l / d.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from dynnetkit.core.work import run_blocks, spans

Z_95 = 1.959963984540054
_MOST_STEPS = 30
# For values scaled to [-1, 1]. Beyond it exp(b x) would overflow.
_LARGEST_COEFFICIENT = 300.0
_CELLS_PER_BLOCK = 50_000


class Survival(NamedTuple):
    """Each sample's follow-up time, and 1 if it ended in the event or 0 if it was censored."""

    time: np.ndarray
    event: np.ndarray

    @property
    def known(self) -> np.ndarray:
        """The mask of samples that have both."""
        return ~np.isnan(self.time + self.event)


class Cox(NamedTuple):
    """One value per variable; NaN where the data cannot give one."""

    z: np.ndarray  # U(0) / sqrt(I(0)), whose square is the score statistic
    coefficient: np.ndarray  # the log hazard ratio per unit
    standard_error: np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        """Two-sided, of the score test."""
        return 2 * special.ndtr(-np.abs(self.z))


def cox(values: np.ndarray, survival: Survival) -> Cox:
    """Regress survival on each row of ``values`` alone, on the samples that the row has.

    >>> died = Survival(time=np.arange(1.0, 7.0), event=np.ones(6))
    >>> cox(np.array([[5.0, 6, 3, 4, 1, 2]]), died).p_value.round(3)
    array([0.046])
    """
    known = np.flatnonzero(survival.known)
    if len(values) == 0 or not survival.event[known].any():
        return Cox(*np.full((3, len(values)), np.nan))
    # Latest first, and censored before dead: then those at risk are always a leading run.
    order = known[np.lexsort((survival.event[known], -survival.time[known]))]
    time, event = survival.time[order], survival.event[order]
    blocks = run_blocks(
        lambda rows: _fit(_RiskSets(values[rows].T[order], time, event)),
        spans(len(values), max(1, _CELLS_PER_BLOCK // len(order))),
        "Fitting Cox models",
    )
    return Cox(*np.concatenate(blocks, axis=1))


class _RiskSets:
    """Variables (columns) on samples (rows) that are sorted from the latest time."""

    def __init__(self, values: np.ndarray, time: np.ndarray, event: np.ndarray) -> None:
        self.present = ~np.isnan(values)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        self.scale = np.where(high > low, (high - low) / 2, 1)
        self.x = np.where(self.present, (values - (high + low) / 2) / self.scale, 0)

        self.deaths = np.flatnonzero(event)
        earlier = -time[self.deaths]
        first, stop = (np.searchsorted(earlier, earlier, side) for side in ("left", "right"))
        # Each death's tie is the rows from ``start`` up to ``stop``.
        self.start, self.stop = self.deaths[first], self.deaths[stop - 1] + 1
        self.died = self.present[self.deaths]
        so_far = _running_sum(self.died)
        tied = np.maximum(so_far[stop] - so_far[first], 1)
        self.share_gone = (so_far[:-1] - so_far[first]) / tied

    def score_and_information(
        self, b: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        x, died, gone = (part.take(columns, 1) for part in (self.x, self.died, self.share_gone))
        has_ties = gone.any()

        def at_risk(terms: np.ndarray) -> np.ndarray:
            sums = _running_sum(terms)
            everyone = sums[self.stop]
            return everyone - gone * (everyone - sums[self.start]) if has_ties else everyone

        hazard = np.exp(b * x) * self.present.take(columns, 1)
        total = at_risk(hazard)
        mean = at_risk(hazard * x) / total
        variance = at_risk(hazard * x * x) / total - mean * mean
        return (x[self.deaths] - mean).sum(0, where=died), variance.sum(0, where=died)


def _running_sum(terms: np.ndarray) -> np.ndarray:
    """Row i of the answer is the sum of the rows before i."""
    sums = np.zeros((len(terms) + 1, terms.shape[1]))
    np.cumsum(terms, axis=0, out=sums[1:])
    return sums


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def _fit(sets: _RiskSets) -> np.ndarray:
    """The score test, then Newton's steps. A step that leaves the root's bracket bisects it."""
    columns = np.arange(len(sets.scale))
    z, coefficient, error = np.full((3, len(columns)), np.nan)
    b = np.zeros(len(columns))
    low, high = b - _LARGEST_COEFFICIENT, b + _LARGEST_COEFFICIENT
    for number in range(_MOST_STEPS):
        score, information = sets.score_and_information(b, columns)
        information[information < 1e-10] = np.nan  # constant, or the deaths in perfect order
        if number == 0:
            z = score / np.sqrt(information)
        step = score / information
        done = np.abs(step) < 1e-5
        coefficient[columns[done]] = (b + step)[done]
        error[columns[done]] = information[done] ** -0.5
        low, high = np.where(score > 0, b, low), np.where(score > 0, high, b)
        b = np.where((low < b + step) & (b + step < high), b + step, (low + high) / 2)
        going = ~done & ~np.isnan(z[columns])
        if not going.any():
            break
        columns, b, low, high = columns[going], b[going], low[going], high[going]
    return np.array([z, coefficient / sets.scale, error / sets.scale])


def log_rank_scores(survival: Survival) -> np.ndarray:
    """Each sample's events less those expected in its time of follow-up; NaN if it is unknown.

    Cox's score is the sum of these times the variable, so a linear model of them is a score test
    that can allow for subjects and covariates.
    """
    time, event = survival.time[survival.known], survival.event[survival.known]
    _, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    hazard = np.cumsum(np.bincount(place, event) / leaving[::-1].cumsum()[::-1])
    scores = np.full(len(survival.time), np.nan)
    scores[survival.known] = event - hazard[place]
    return scores


def kaplan_meier(survival: Survival, times: np.ndarray) -> dict[str, np.ndarray]:
    """The share surviving past each of ``times``, which must include every time of death.

    S(t) is the product of 1 - deaths / at risk up to t. ``low`` and ``high`` are the 95% interval
    from Greenwood's variance of log S. The curve is NaN once nobody is followed.

    >>> followed = Survival(time=np.array([1.0, 2, 3, 4]), event=np.array([1.0, 0, 1, 0]))
    >>> kaplan_meier(followed, followed.time)["surviving"].tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    time, event = survival.time[survival.known], survival.event[survival.known]
    place = np.searchsorted(times, time)
    leaving = np.bincount(place, minlength=len(times))
    deaths = np.bincount(place[event == 1], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    with np.errstate(invalid="ignore", divide="ignore"):
        surviving = np.cumprod(1 - deaths / at_risk)
        spread = np.exp(Z_95 * np.sqrt(np.cumsum(deaths / at_risk / (at_risk - deaths))))
        low, high = surviving / spread, np.minimum(surviving * spread, 1)
    return {
        "surviving": surviving,
        "low": low,
        "high": high,
        "at_risk": at_risk,
        "censored": leaving - deaths,
    }
