"""Temporal differential networks: the nodes and edges that changed against a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy import special

from dynnetkit.tipping._moments import Moments

BASELINES = ("earlier", "previous")


@dataclass(frozen=True)
class Changes:
    """Flags for all the genes, followed by all the edges."""

    tested: np.ndarray
    gained: np.ndarray
    lost: np.ndarray

    @property
    def sign(self) -> np.ndarray:
        return self.gained.astype(np.int8) - self.lost


def baselines(by_time: Sequence[Moments], baseline: str) -> list[Moments]:
    """What each time but the first is compared with: all earlier times pooled, or the last."""
    return list(accumulate(by_time[:-1]) if baseline == "earlier" else by_time[:-1])


def changes(now: Moments, before: Moments, alpha: float) -> Changes:
    """One-sided tests at level ``alpha``: F for a node's variance, Fisher's z for an edge's |r|."""
    ratio = now.variance / before.variance
    highest, lowest = _f_limits(now.freedom, before.freedom, alpha)
    rise = now.strength - before.strength
    margin = special.ndtri(1 - alpha) * np.sqrt(now.strength_variance + before.strength_variance)
    return Changes(
        tested=~np.concatenate([np.isnan(ratio), np.isnan(margin)]),
        gained=np.concatenate([ratio > highest, rise > margin]),
        lost=np.concatenate([ratio < lowest, rise < -margin]),
    )


def _f_limits(top: np.ndarray, bottom: np.ndarray, alpha: float) -> np.ndarray:
    """The upper and lower quantile of F for each gene. Most genes share their freedoms."""
    base = bottom.max() + 1
    distinct, which = np.unique(top * base + bottom, return_inverse=True)
    levels = np.array([[1 - alpha], [alpha]])
    return special.fdtri(distinct // base, distinct % base, levels)[:, which]
