"""Whether Markov chains agree, and how much their draws are worth, by batch means."""

from typing import NamedTuple

import numpy as np

BATCHES = 16
LARGEST_R_HAT = 1.05
# The effective sample size of something that hardly ever happens cannot be estimated.
_SMALLEST_VARIANCE = 0.01


class Diagnosis(NamedTuple):
    """One value per quantity; NaN where the quantity hardly varies."""

    r_hat: np.ndarray  # near 1 if every half of every chain has the same mean
    effective_samples: np.ndarray  # as many independent draws would be as precise
    error: np.ndarray  # the standard error of the overall mean; never NaN


def diagnose(draws: np.ndarray) -> Diagnosis:
    """Diagnose ``draws(chain, draw, quantity)``, of at least ``BATCHES`` draws a chain.

    >>> independent = np.random.default_rng(0).normal(size=(4, 1600, 1))
    >>> bool(diagnose(independent).r_hat[0] < 1.01)
    True
    """
    return diagnose_batches(draws, draws.var(axis=(0, 1)))


def diagnose_batches(means: np.ndarray, variance: np.ndarray) -> Diagnosis:
    """Diagnose from the ``means(chain, stretch, quantity)`` of equal stretches of each chain.

    ``variance`` is that of single draws, over all chains. R-hat is √(total variance / variance
    within half chains). The error comes from the spread of a few long batches about the overall
    mean, so chains that disagree make it large.
    """
    chains, stretches, quantities = means.shape
    kept = means[:, stretches % BATCHES :]
    batches = kept.reshape(chains * BATCHES, -1, quantities).mean(axis=1)
    between = batches.reshape(2 * chains, -1, quantities).mean(axis=1).var(axis=0)
    squared_error = batches.var(axis=0, ddof=1) / len(batches)
    variance = np.where(variance >= _SMALLEST_VARIANCE, variance, np.nan)
    return Diagnosis(
        r_hat=np.sqrt(variance / np.maximum(variance - between, 1e-4 * variance)),
        effective_samples=variance / np.maximum(squared_error, 1e-12),
        error=np.sqrt(squared_error),
    )
