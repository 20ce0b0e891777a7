"""One target's regression with changepoints, as the arrays that the kernels take.

Time is cut into blocks, the smallest stretches that a segment can hold. A *state* is one row of
integers: the number of parents, the number of segments, ``fan_in`` places for the parents, and
the segments' bounds from 0 to the number of blocks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynnetkit.dynamic._shared.candidates import screened
from dynnetkit.dynamic._shared.transitions import Transitions

COUPLINGS = ("none", "sequential", "global")
UNCOUPLED, SEQUENTIAL, GLOBAL = range(3)
# The places in a state.
PARENTS, SEGMENTS, FIRST_PARENT = range(3)
# The places in the continuous part of a state: log d, log d of coupled segments, and noise.
LOG_SPREAD, LOG_COUPLED_SPREAD, LOG_NOISE = range(3)
# Gamma priors (shape, rate) of Grzegorczyk and Husmeier (2012): on 1/σ², and on 1/d.
NOISE_SHAPE, NOISE_RATE = 0.005, 0.005
SPREAD_SHAPE, SPREAD_RATE = 2.0, 0.2
LARGEST_LOG_SPREAD = 16.0  # beyond this, 1/d drowns in rounding error


class Regression(NamedTuple):
    """What the posterior of one target depends on, apart from the changepoint prior."""

    # Cumulative cross-products, by block, of: intercept, own lag if any, candidates, target.
    sums: np.ndarray
    log_odds: np.ndarray  # of each candidate
    always: int  # how many leading columns are in every regression
    fan_in: int
    min_length: int
    coupling: int


class Draws(NamedTuple):
    """States drawn from the posterior, one per row."""

    states: np.ndarray
    scales: np.ndarray


@dataclass(frozen=True)
class Setup:
    """The checked data and options from which each target's ``Regression`` is made."""

    design: Transitions
    log_odds: np.ndarray  # (regulator, target)
    block: np.ndarray  # for each of the design's times
    is_known: bool  # every block is a segment
    coupling: str
    own_lag: bool
    fan_in: int
    min_length: int

    @property
    def blocks(self) -> int:
        return int(self.block[-1]) + 1

    def regression(self, target: int) -> tuple[np.ndarray, Regression]:
        """The target's candidates, as positions among the regulators, and its regression."""
        design = self.design
        candidates = screened(design, target, self.log_odds[:, target])
        lagged = design.regulators[candidates].tolist()
        if self.own_lag:
            lagged.insert(0, target)
        table = np.column_stack(
            [np.ones(len(design.before)), design.before[:, lagged], design.after[:, target]]
        )
        sums = np.zeros((self.blocks + 1, table.shape[1], table.shape[1]))
        for block in range(self.blocks):
            rows = table[(self.block[design.position] == block) & design.measured[:, target]]
            sums[block + 1] = sums[block] + rows.T @ rows
        return candidates, Regression(
            sums,
            self.log_odds[candidates, target],
            1 + self.own_lag,
            self.fan_in,
            self.min_length,
            COUPLINGS.index(self.coupling),
        )

    def log_prior(self, changepoint_prior: float) -> np.ndarray:
        """The log prior of one segmentation, by its number of segments, up to a constant.

        Each boundary between blocks is a changepoint with probability p, so K segments have the
        weight pᴷ⁻¹ (1 − p)ᴮ⁻ᴷ, in proportion to (p / (1 − p))ᴷ.
        """
        segments = np.arange(self.blocks + 1)
        if self.is_known:
            return np.where(segments == self.blocks, 0.0, -np.inf)
        return segments * (np.log(changepoint_prior) - np.log1p(-changepoint_prior))


def empty_states(regression: Regression, *shape: int) -> np.ndarray:
    """States of zeros."""
    return np.zeros((*shape, FIRST_PARENT + regression.fan_in + len(regression.sums)), np.int32)
