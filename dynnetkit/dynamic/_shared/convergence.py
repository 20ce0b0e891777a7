"""Run Markov chains until they converge: R-hat, effective sample size and the stopping rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynnetkit.core.errors import check_number

BATCHES = 16
LARGEST_R_HAT = 1.05
# The effective sample size of something that hardly ever happens cannot be estimated.
_SMALLEST_VARIANCE = 0.01


class Diagnosis(NamedTuple):
    """One value per quantity; NaN where the quantity hardly varies."""

    r_hat: np.ndarray  # near 1 if every half of every chain has the same mean
    effective_samples: np.ndarray  # as many independent draws would be as precise
    error: np.ndarray  # the standard error of the overall mean; never NaN


class Convergence(NamedTuple):
    """The worst diagnostics of a run so far, under the names that results give them."""

    r_hat: float
    effective_samples: float
    sampling_error: float
    moves: int
    converged: bool


@dataclass(frozen=True)
class Stopping:
    """When chains have run long enough."""

    chains: int
    tolerance: float  # the largest standard error of a probability
    max_moves: int
    largest_r_hat: float = LARGEST_R_HAT

    def __post_init__(self) -> None:
        check_number("chains", self.chains, 2, 64, whole=True)
        check_number("tolerance", self.tolerance, 1e-4, 1)
        check_number("max_moves", self.max_moves, 1, whole=True)

    def shortfall(self, r_hat: float, error: float) -> float:
        """How many times longer the chains must run; at most 1 once they have converged."""
        # The squared error and the excess of R-hat both fall in proportion to the length.
        return max((error / self.tolerance) ** 2, (r_hat - 1) / (self.largest_r_hat - 1))

    def run(
        self,
        advance: Callable[[int], tuple[Diagnosis, int, int]],
        length: int,
        next_length: Callable[[Convergence], int],
    ) -> Convergence:
        """Add rounds until the chains converge, or until ``next_length`` gives 0.

        ``advance(length)`` runs one round, and returns the diagnosis, the number of draws behind
        it and the moves made so far.
        """
        while True:
            diagnosis, draws, moves = advance(length)
            r_hat, error = np.fmax.reduce(diagnosis.r_hat, initial=1.0), diagnosis.error.max()
            effective = np.fmin.reduce(diagnosis.effective_samples, initial=draws)
            converged = bool(self.shortfall(r_hat, error) <= 1)
            reached = Convergence(r_hat, effective, error, moves, converged)
            if converged or not (length := next_length(reached)):
                return reached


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
