"""A module's eigengene: the first principal component of its standardised genes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import eigsh

from dynnetkit.coexpression._wgcna.labels import members
from dynnetkit.core.stats.scaling import unit_vectors
from dynnetkit.core.work import run_blocks, spans

_NEIGHBOURS = 10
_LARGEST_FULL_SOLVE = 300


class Eigengenes(NamedTuple):
    """One row per module."""

    labels: np.ndarray
    profiles: np.ndarray
    variance_explained: np.ndarray


class Summarizer:
    """Eigengenes of one expression matrix. A module that has not changed is not redone."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self._of = lru_cache(maxsize=2000)(
            lambda genes: eigengene(values[np.frombuffer(genes, np.intp)])
        )

    def __call__(self, labels: np.ndarray) -> Eigengenes:
        modules = members(labels)
        keys = [genes.tobytes() for genes in modules.values()]
        known = run_blocks(self._of, keys, "Finding eigengenes")
        return Eigengenes(
            np.array(list(modules), np.int64),
            np.array([profile for profile, _ in known]).reshape(-1, self.values.shape[1]),
            np.array([share for _, share in known]),
        )


def eigengene(values: np.ndarray) -> tuple[np.ndarray, float]:
    """The unit vector that best follows the genes (rows), and the share of variance it explains.

    Its sign is that of the genes' average.
    """
    unit = unit_vectors(impute(values))
    profile, share = first_component(unit)
    return (profile if unit.sum(axis=0) @ profile >= 0 else -profile), share


def first_component(unit: np.ndarray) -> tuple[np.ndarray, float]:
    """The first right singular vector of unit rows, and its share of their variance."""
    few_genes = unit.shape[0] < unit.shape[1]
    gram = unit @ unit.T if few_genes else unit.T @ unit
    size = len(gram)
    if size <= _LARGEST_FULL_SOLVE:
        value, vector = linalg.eigh(gram, subset_by_index=[size - 1, size - 1], check_finite=False)
    else:
        value, vector = eigsh(gram, k=1, v0=np.random.default_rng(0).normal(size=size))
    profile = vector[:, 0] @ unit if few_genes else vector[:, 0]
    return profile / (np.linalg.norm(profile) or 1), float(value[0]) / len(unit)


def impute(values: np.ndarray) -> np.ndarray:
    """Fill each gap with the mean of the ten nearest genes, by mean squared difference.

    If none of them has that sample, the gap takes the sample's mean over all the genes.
    """
    present = ~np.isnan(values)
    with_gaps = np.flatnonzero(~present.all(axis=1))
    neighbours = min(_NEIGHBOURS, len(values) - 1)
    if len(with_gaps) == 0 or neighbours == 0:
        return values
    x, has = np.where(present, values, 0), present.astype(float)
    squares = x * x
    filled = values.copy()
    with np.errstate(invalid="ignore", divide="ignore"):
        sample_mean = x.sum(axis=0) / has.sum(axis=0)
        for block in spans(len(with_gaps), 256):
            genes = with_gaps[block]
            distance = squares[genes] @ has.T + has[genes] @ squares.T - 2 * x[genes] @ x.T
            distance /= has[genes] @ has.T
            distance[np.arange(len(genes)), genes] = np.nan  # sorts last
            nearest = np.argpartition(distance, neighbours - 1, axis=1)[:, :neighbours]
            row, sample = np.nonzero(~present[genes])
            donors = nearest[row], sample[:, None]
            mean = x[donors].sum(axis=1) / has[donors].sum(axis=1)
            filled[genes[row], sample] = np.where(np.isnan(mean), sample_mean[sample], mean)
    return filled
