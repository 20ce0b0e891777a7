"""Find the module with the highest composite index among one time's replicates.

A dynamic network biomarker swings along one direction. So the most variable genes are ranked by
their loading on each of their leading principal axes, and every head of each ranking is tried.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from dynnetkit.core.work import check_cancelled, spans
from dynnetkit.tipping._moments import leading_axes, quotient, residuals, sum_of_squares

# A gene that is nearly flat elsewhere would top every list, so its usual variance is drawn to the
# median gene's with the weight of this many degrees of freedom.
_PRIOR_FREEDOM = 2
_AXES = 3
# A module needs other genes to be compared with.
_LARGEST_SHARE = 2 / 3
_GENES_PER_BLOCK = 2000


class Module(NamedTuple):
    """One time's best module. Its three parts are NaN if too few genes vary."""

    member: np.ndarray
    gene_deviation: np.ndarray
    deviation: float = np.nan
    inside: float = np.nan
    outside: float = np.nan

    @property
    def composite(self) -> float:
        return np.sqrt(self.member.sum()) * self.deviation * self.inside / self.outside


@dataclass(frozen=True)
class Search:
    """Modules are sought among the ``top`` most variable genes."""

    top: int
    min_size: int

    def among(self, values: np.ndarray, usual: np.ndarray) -> Module:
        """The best module of ``values`` (replicate, gene), given each gene's ``usual`` variance."""
        centred, freedom = residuals(values)
        squares = sum_of_squares(centred)
        # Two values correlate perfectly with anything, so a gene with gaps must keep three.
        usable = freedom >= min(2, freedom.max())
        deviation = np.sqrt(quotient(squares, freedom * usual * usable))
        member, varying = np.zeros(len(deviation), bool), np.count_nonzero(deviation)
        if varying <= self.min_size:
            return Module(member, deviation)
        centred *= quotient(deviation > 0, np.sqrt(squares))
        unit = centred.astype(np.float32)
        chosen = np.argsort(-deviation, kind="stable")[: min(self.top, varying)]
        own, to_all = unit[:, chosen], np.zeros(len(chosen))
        for block in spans(len(deviation), _GENES_PER_BLOCK):
            check_cancelled()
            to_all += np.abs(own.T @ unit[:, block]).sum(axis=1)
        links = np.abs(own.T @ own)

        # Each of these is (axis, head of the ranking).
        order = np.argsort(-np.abs(leading_axes(own * deviation[chosen], _AXES)), axis=1)
        size = np.arange(1, len(chosen) + 1)
        within = np.array([np.tril(links[o][:, o], -1).sum(axis=1, dtype=float) for o in order])
        within = 2 * within.cumsum(axis=1)
        mean_deviation = deviation[chosen][order].cumsum(axis=1) / size
        inside = quotient(within, size * (size - 1))
        outside = quotient(to_all[order].cumsum(axis=1) - size - within, size * (varying - size))
        # Among a handful of genes, luck alone can bring the divisor near zero.
        outside = np.maximum(outside, _chance_correlation(freedom.max()) / 2)
        allowed = (size >= self.min_size) & (size <= max(self.min_size, _LARGEST_SHARE * varying))
        index = np.where(allowed, np.sqrt(size) * mean_deviation * inside / outside, -1)

        axis, last = best = np.unravel_index(index.argmax(), index.shape)
        member[chosen[order[axis, : last + 1]]] = True
        return Module(member, deviation, mean_deviation[best], inside[best], outside[best])


def usual_variance(values: np.ndarray) -> np.ndarray:
    """For each time and gene, the variance within all the other times of ``values``."""
    squares, freedom = np.empty((2, *values.shape[::2]))
    for t, each in enumerate(values):
        check_cancelled()
        centred, freedom[t] = residuals(each)
        squares[t] = sum_of_squares(centred)
    pooled = quotient(squares.sum(axis=0), freedom.sum(axis=0))
    typical = np.median(pooled[pooled > 0]) if pooled.any() else 0
    rest = squares.sum(axis=0) - squares + _PRIOR_FREEDOM * typical
    return rest / (freedom.sum(axis=0) - freedom + _PRIOR_FREEDOM)


def _chance_correlation(freedom: int) -> float:
    """The mean |r| of independent Gaussian genes."""
    half = max(freedom, 1) / 2
    return np.exp(special.gammaln(half) - special.gammaln(half + 0.5)) / np.sqrt(np.pi)
