"""Tell links from shared trends, for the models that use no lag.

Two unrelated genes that drift slowly agree or disagree for long stretches. If genes are slow,
two things guard against that. Cross-validation holds out whole runs of observations, since a
single one is predicted by its neighbours whatever the network. And the model is fitted again to
surrogate data: each gene's values, reordered by phase randomisation so that the gene is as slow as
before but related to no other.
"""

import math
from collections.abc import Callable

import numpy as np

from dynnetkit.dynamic._shared.cross_validation import FOLDS
from dynnetkit.dynamic._shared.transitions import Transitions

_SLOW = 0.3
_MOST_SURROGATES, _GENES_IN_ALL = 9, 300
_MEMORIES_PER_RUN = 8  # a gene forgets its level in about 1 / (1 − persistence) steps


class Drift:
    """How slowly ``values(row, gene)`` change, and what follows from it."""

    def __init__(self, design: Transitions, values: np.ndarray) -> None:
        self._design, self._values = design, values
        self._by_sample = order = np.argsort(design.sample, kind="stable")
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

    def on_surrogates(self, fit: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        """Each edge's largest size in the ``fit`` of some surrogates; none for quick genes."""
        if self._persistence <= _SLOW:
            return []
        # Few genes give few edges, whose number varies much from one surrogate to the next.
        repeats = min(math.ceil(_GENES_IN_ALL / self._values.shape[1]), _MOST_SURROGATES)
        return [np.abs(fit(self._surrogate(seed))).max(axis=0) for seed in range(repeats)]

    def _surrogate(self, seed: int) -> np.ndarray:
        values = self._values[self._by_sample]
        spectrum = np.fft.rfft(values, axis=0)
        phase = np.exp(2j * np.pi * np.random.default_rng(seed).random(spectrum.shape))
        wave = np.fft.irfft(spectrum * phase, len(values), axis=0)
        surrogate, places = np.empty_like(values), self._by_sample[wave.argsort(axis=0)]
        np.put_along_axis(surrogate, places, np.sort(values, axis=0), axis=0)
        return surrogate


def _ranks(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _likeness(centred: np.ndarray, is_pair: np.ndarray) -> float:
    """The median gene's correlation between each chosen row and the next; 0 without any."""
    products = (centred[1:] * centred[:-1])[is_pair].sum(axis=0) / max(is_pair.sum(), 1)
    return float(np.median(products / np.maximum(centred.var(axis=0), 1e-12)))
