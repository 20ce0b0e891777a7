"""The two-state hidden Markov model that all local networks share.

A local network is normal or pre-disease. At each time it shows d events among its m items, and
d is beta-binomial: the items of one network rise together, so a binomial would be far too sure.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from dynnetkit.core.compiled import kernel

NORMAL_CONCENTRATION, PRE_CONCENTRATION = 10.0, 3.0
RETURN_PROBABILITY = 0.5
PRE_RATE_AT_START = 2 / 3
_TOLERANCE, _MOST_ROUNDS = 1e-6, 200


@dataclass(frozen=True)
class Model:
    """The mean share of items with an event in each state, and the chance to leave normal."""

    normal_rate: float
    pre_rate: float
    switch_prior: float

    def log_ratio(self, events: np.ndarray, items: np.ndarray) -> np.ndarray:
        """log f_pre(d) − log f_normal(d). The binomial coefficient cancels."""
        counts = np.arange(items.max(initial=0) + 1)
        with_event, without, either = _rising(counts, self.pre_rate, PRE_CONCENTRATION) - _rising(
            counts, self.normal_rate, NORMAL_CONCENTRATION
        )
        return with_event[events] + without[items - events] - either[items]

    def switch_probability(self, events: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The local I-score: P(pre-disease now | normal just before, d). NaN without items."""
        odds = self.log_ratio(events, items) + special.logit(self.switch_prior)
        return np.where(items > 0, special.expit(odds), np.nan)


def _rising(counts: np.ndarray, rate: float, concentration: float) -> np.ndarray:
    """log Γ(x + count) / Γ(x) for the beta's two shapes and their sum, as look-up tables."""
    shapes = concentration * np.array([[rate], [1 - rate], [1]])
    return special.gammaln(shapes + counts) - special.gammaln(shapes)


def baum_welch(
    events: np.ndarray, items: np.ndarray, start: Model, guess: Model | None = None
) -> Model:
    """Learn both rates from ``events`` and ``items`` (time, local network).

    A state's rate is the posterior-weighted mean of d / m. Its starting value counts once per
    local network, which keeps a state that was never visited from drifting to the other.
    A ``guess`` at the answer only saves rounds.
    """
    seen = items > 0
    share = events / np.maximum(items, 1)
    networks, model, in_all = events.shape[1], guess or start, np.array([share.sum(), seen.sum()])
    # Few pairs of counts occur, so each is scored once.
    base = items.max(initial=0) + 1
    which, distinct = pd.factorize((events * base + items).ravel())
    for _ in range(_MOST_ROUNDS):
        evidence = special.expit(model.log_ratio(*np.divmod(distinct, base)))
        pre = forward_backward(evidence[which].reshape(events.shape), start.switch_prior)
        in_pre = np.array([np.vdot(pre, share), pre.sum(where=seen)])
        normal_rate, pre_rate = (
            float((networks * first + total) / (networks + weight))
            for first, (total, weight) in (
                (start.normal_rate, in_all - in_pre),
                (start.pre_rate, in_pre),
            )
        )
        step = abs(normal_rate - model.normal_rate) + abs(pre_rate - model.pre_rate)
        model = replace(model, normal_rate=normal_rate, pre_rate=pre_rate)
        if step < _TOLERANCE:
            break
    return model


@kernel
def forward_backward(evidence: np.ndarray, switch: float) -> np.ndarray:
    """P(pre-disease at each time | all times), for chains that were normal before the first.

    ``evidence`` (time, chain) is f_pre / (f_pre + f_normal). With two states, one number
    describes each normalised message.
    """
    times, chains = evidence.shape
    stay = 1 - RETURN_PROBABILITY
    posterior, forward = np.empty((times, chains)), np.zeros(chains)
    for t in range(times):
        for i in range(chains):
            expected = forward[i] * stay + (1 - forward[i]) * switch
            pre, normal = expected * evidence[t, i], (1 - expected) * (1 - evidence[t, i])
            forward[i] = posterior[t, i] = pre / (pre + normal)
    backward = np.full(chains, 0.5)
    for t in range(times - 1, -1, -1):
        for i in range(chains):
            pre, normal = posterior[t, i] * backward[i], (1 - posterior[t, i]) * (1 - backward[i])
            posterior[t, i] = pre / (pre + normal)
            pre, normal = evidence[t, i] * backward[i], (1 - evidence[t, i]) * (1 - backward[i])
            from_pre = stay * pre + (1 - stay) * normal
            from_normal = switch * pre + (1 - switch) * normal
            backward[i] = from_pre / (from_pre + from_normal)
    return posterior
