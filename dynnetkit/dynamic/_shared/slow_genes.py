"""What cross-validation holds out together, in the models that use no lag.

If genes change slowly, one observation is predicted by its neighbours whatever the network. So
whole runs of observations are held out.
"""

import math

import numpy as np

from dynnetkit.dynamic._shared.cross_validation import FOLDS
from dynnetkit.dynamic._shared.transitions import Transitions

_SLOW = 0.3
_MEMORIES_PER_RUN = 8  # a gene forgets its level in about 1 / (1 − persistence) steps


class Drift:
    """How slowly ``values(row, gene)`` change, and what follows from it."""

    def __init__(self, design: Transitions, values: np.ndarray) -> None:
        self._design = design
        order = np.argsort(design.sample, kind="stable")
        centred = values[:, design.usable] - values[:, design.usable].mean(axis=0)
        same_time = np.diff(design.position) == 0
        follows = np.diff(design.sample[order]) == 0
        is_one_each_time = not (follows.any() or same_time.any())
        along = _likeness(centred[order], follows | is_one_each_time)
        across = _likeness(centred, same_time)
        self._persistence = max(along, across)
        # Series that share a course through time say little about each other's links.
        self._has_own_series = bool(follows.any()) and across <= _SLOW

    def runs(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Number ``rows`` by what is held out together: a series, a stretch of time, or itself."""
        time = _ranks(self._design.position[rows])
        series = _ranks(self._design.sample[rows]) * self._has_own_series
        times, cuts = time.max() + 1, math.ceil(FOLDS / (series.max() + 1))
        memory = 1 / max(1 - self._persistence, 1e-3)
        length = times if cuts == 1 else min(round(_MEMORIES_PER_RUN * memory), times // cuts)
        runs = _ranks(series * times + time // max(length, 1))
        is_usable = self._persistence > _SLOW and runs.max() + 1 >= FOLDS
        return runs if is_usable else np.arange(len(runs))


def _ranks(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _likeness(centred: np.ndarray, is_pair: np.ndarray) -> float:
    """The median gene's correlation between each chosen row and the next; 0 without any."""
    products = (centred[1:] * centred[:-1])[is_pair].sum(axis=0) / max(is_pair.sum(), 1)
    return float(np.median(products / np.maximum(centred.var(axis=0), 1e-12)))
