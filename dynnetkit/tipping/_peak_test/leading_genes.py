"""The genes behind a time's fluctuation score: how much they swing there, and have moved."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dynnetkit.tipping._moments import leading_axes, means, present, quotient, residuals

_LEADING_SHARE, _MOST_LEADING = 0.7, 20  # of the top network's z; and a number of networks
# Means have moved if they are this many standard errors, and this many SDs, from where they were.
_MOVED_ERRORS, _MOVED_DEVIATIONS = 3.0, 0.25


class Behaviour(NamedTuple):
    """Of one time's leading genes."""

    variance_ratio: float
    mean_shift: float
    has_moved: bool


def leading_genes(z: np.ndarray, networks: sparse.csr_array) -> np.ndarray:
    """The genes of the networks with the highest ``z``."""
    best = np.argsort(-z)[:_MOST_LEADING]
    return np.unique(networks[best[z[best] >= min(_LEADING_SHARE * z.max(), z.max())]].indices)


def behaviour(values: np.ndarray, noise: np.ndarray, t: int) -> Behaviour:
    """Describe the genes of ``values`` and ``noise`` (time, replicate, gene) at the ``t``-th time.

    Both measures are taken along the direction in which the genes swing at that time. A response
    whose strength varies between animals swings along the way that it has moved. Before a tipping
    point, the replicates still lie on both sides of the old mean.
    """
    usual = np.sqrt(means(means(noise**2)))
    swing = np.nan_to_num(quotient(noise, usual))
    axis = leading_axes(swing[t], 1)[0]
    there = present(noise)
    variance = quotient(((swing * axis) ** 2).sum(axis=(1, 2)), there.sum(axis=1) - 1, np.nan)
    ratio = quotient(variance[t], means(np.delete(variance, t)[:, None])[0], np.nan)

    weights = quotient(axis, usual)
    sizes, level = present(values).sum(axis=1), means(values)
    spread = ((residuals(values)[0] @ weights) ** 2).sum(axis=1) / (sizes - 1)
    earlier = [0, t - 1] if t else []
    shift = np.abs(np.nan_to_num(level[t] - level[earlier]) @ weights)
    in_errors = quotient(shift, np.sqrt(spread[t] / sizes[t] + spread[earlier] / sizes[earlier]))
    in_deviations = quotient(shift, np.sqrt(spread[t]))
    has_moved = (in_errors > _MOVED_ERRORS) & (in_deviations > _MOVED_DEVIATIONS)
    return Behaviour(float(ratio), in_deviations.max() if t else np.nan, bool(has_moved.any()))
