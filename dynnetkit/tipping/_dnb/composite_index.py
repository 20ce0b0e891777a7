"""The composite index of an arm, of the arm without one replicate, and of pair differences.

Find the module with the highest composite index, in many sets of replicates at once.

A dynamic network biomarker swings along one direction. So the most variable genes are ranked by
their loading on each of their leading principal axes, and every head of each ranking is tried.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from dynnetkit.core.compiled import kernel
from dynnetkit.tipping._moments import quotient, residuals, sum_of_squares
from dynnetkit.tipping._peak_test import Pairs, Statistic

# A gene that is nearly flat elsewhere would top every list, so its usual variance is drawn to the
# median gene's with the weight of this many degrees of freedom.
_PRIOR_FREEDOM = 2
# In shuffles, this many genes stand for all those outside a module.
_PANEL = 400
_AXES = 3
# A module needs other genes to be compared with.
_LARGEST_SHARE = 2 / 3


@dataclass(frozen=True)
class Modules:
    """For each set of replicates, the best module: the first ``size`` of its ``ranked`` genes."""

    ranked: np.ndarray
    size: np.ndarray
    deviation: np.ndarray
    inside: np.ndarray
    outside: np.ndarray
    gene_deviation: np.ndarray

    @property
    def index(self) -> np.ndarray:
        """NaN for a set in which too few genes vary."""
        return np.sqrt(self.size) * self.deviation * self.inside / self.outside

    @property
    def member(self) -> np.ndarray:
        flags = np.zeros(self.gene_deviation.shape, bool)
        is_in = np.arange(self.ranked.shape[1]) < self.size[:, None]
        np.put_along_axis(flags, self.ranked, is_in, axis=1)
        return flags


@dataclass(frozen=True)
class Search:
    """Modules are sought among the ``top`` most variable genes."""

    top: int
    min_size: int

    def among(self, values: np.ndarray, usual: np.ndarray) -> Modules:
        """The best module of each time of ``values`` (time, replicate, gene)."""
        return best_modules(*residuals(values), usual, top=self.top, min_size=self.min_size)


def usual_variance(values: np.ndarray) -> np.ndarray:
    """For each time and gene, the variance within all the other times of ``values``."""
    centred, freedom = residuals(values)
    squares = sum_of_squares(centred)
    return _Pool.of(squares, freedom).without(squares, freedom)


@dataclass(frozen=True)
class _Pool:
    """Each gene's sum of squares and freedom over everything, and the median gene's variance."""

    squares: np.ndarray
    freedom: np.ndarray
    typical: float

    @classmethod
    def of(cls, squares: np.ndarray, freedom: np.ndarray) -> "_Pool":
        squares, freedom = squares.sum(axis=0), freedom.sum(axis=0)
        variance = quotient(squares, freedom)
        return cls(
            squares, freedom, float(np.median(variance[variance > 0])) if variance.any() else 0
        )

    def without(self, squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        rest = self.squares - squares + _PRIOR_FREEDOM * self.typical
        return rest / (self.freedom - freedom + _PRIOR_FREEDOM)


def composite_statistic(search: Search, pairs: Pairs) -> Statistic:
    """The composite index of each time's differences, times how evenly they share the swing.

    The evenness is √(geometric / arithmetic mean) of the module's energy in each difference. It
    is near 1 for a biomarker and near 0 for one outlying animal. Scaling, gene selection and
    module search are all repeated in each shuffle.
    """
    pool = _Pool.of(pairs.differences**2, pairs.measured)
    by_variance = np.argsort(quotient(pool.squares, pool.freedom))
    places = np.linspace(0, len(by_variance) - 1, min(_PANEL, len(by_variance))).round()
    return partial(_even_index, search, pairs, pool, by_variance[places.astype(int)])


def _even_index(
    search: Search, pairs: Pairs, pool: _Pool, panel: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    differences, freedom = pairs.differences[slots], pairs.measured[slots].sum(axis=1)
    usual = pool.without(sum_of_squares(differences), freedom)
    found = best_modules(
        differences, freedom, usual, top=search.top, min_size=search.min_size, panel=panel
    )
    energy = np.einsum("trg,trg,tg->tr", differences, differences, quotient(found.member, usual))
    pairs_there = (slots >= 0).sum(axis=1, keepdims=True)
    relative = quotient(energy * pairs_there, energy.sum(axis=1, keepdims=True))
    evenness = np.prod(relative ** (0.5 / pairs_there), axis=1, where=slots >= 0)
    return np.nan_to_num(found.index * evenness)


def best_modules(
    centred: np.ndarray,
    freedom: np.ndarray,
    usual: np.ndarray,
    *,
    top: int,
    min_size: int,
    panel: np.ndarray | slice = slice(None),
) -> Modules:
    """Search each set of ``centred`` (set, replicate, gene), given each gene's ``usual`` variance.

    Correlation with the other genes is taken on ``panel``, which may be a fair sample of them.
    """
    squares = sum_of_squares(centred)
    most_freedom = freedom.max(axis=1, keepdims=True)
    # Two values correlate perfectly with anything, so a gene with gaps must keep three.
    usable = freedom >= np.minimum(2, most_freedom)
    deviation = np.sqrt(quotient(squares, freedom * usual * usable))
    length = np.sqrt(squares) * (deviation > 0)
    top = min(top, centred.shape[2])
    chosen = np.argpartition(-deviation, top - 1, axis=1)[:, :top]
    sets = np.arange(len(centred))[:, None]

    unit = quotient(np.take_along_axis(centred, chosen[:, None], 2), length[sets, chosen][:, None])
    scaled = unit * deviation[sets, chosen][:, None]
    axes = np.linalg.eigh(scaled @ scaled.mT)[1][:, :, ::-1][:, :, :_AXES]
    # An axis beyond the data's rank is rounding noise, so the first stands in for it.
    axes = np.where(np.arange(axes.shape[2]) < most_freedom[..., None], axes, axes[:, :, :1])
    order = np.argsort(-np.abs(axes.mT @ scaled), axis=2)
    others = quotient(centred[:, :, panel], length[:, None, panel])
    unit, others = (np.ascontiguousarray(each, np.float32) for each in (unit, others))
    within, to_panel = _link_sums(unit, others, order)

    varying = np.count_nonzero(length, axis=1)[:, None, None]
    in_panel = np.count_nonzero(length[:, panel], axis=1)[:, None, None]
    size = np.arange(1, top + 1)
    ranked = chosen[sets[..., None], order]
    mean_deviation = deviation[sets[..., None], ranked].cumsum(axis=2) / size
    inside = 2 * within / np.maximum(size * (size - 1), 1)
    to_all = to_panel * varying / np.maximum(in_panel, 1)
    outside = (to_all - size - 2 * within) / np.maximum(size * (varying - size), 1)
    # Among a handful of genes, luck alone can bring the divisor near zero.
    outside = np.maximum(outside, _chance_correlation(most_freedom[..., None]) / 2)
    allowed = (size >= min_size) & (size <= np.maximum(min_size, _LARGEST_SHARE * varying))
    allowed &= size < varying
    index = np.where(allowed, np.sqrt(size) * mean_deviation * inside / outside, -1)

    axis, last = np.divmod(index.reshape(len(index), -1).argmax(axis=1), top)
    best = sets[:, 0], axis, last
    found = index[best] > 0
    sd, r_in, r_out = np.where(found, [mean_deviation[best], inside[best], outside[best]], np.nan)
    return Modules(ranked[best[:2]], (last + 1) * found, sd, r_in, r_out, deviation)


def _chance_correlation(freedom: np.ndarray) -> np.ndarray:
    """The mean |r| of independent Gaussian genes."""
    half = np.maximum(freedom, 1) / 2
    return np.exp(special.gammaln(half) - special.gammaln(half + 0.5)) / np.sqrt(np.pi)


@kernel
def _link_sums(
    unit: np.ndarray, others: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each head of each ranking, the sum of |r| over its pairs, and from it to ``others``."""
    sets, replicates, top = unit.shape
    within, to_others = np.empty(order.shape), np.empty(order.shape)
    links, totals = np.empty((top, top), np.float32), np.empty(top)
    r, earlier = np.empty(others.shape[2], np.float32), np.empty(top, np.float32)
    for s in range(sets):
        for a in range(top):
            r[:] = 0
            links[a] = 0
            for replicate in range(replicates):
                value = unit[s, replicate, a]
                for b in range(len(r)):
                    r[b] += value * others[s, replicate, b]
                for b in range(top):
                    links[a, b] += value * unit[s, replicate, b]
            total = np.float32(0)
            for b in range(len(r)):
                total += abs(r[b])
            totals[a] = total
        for axis in range(order.shape[1]):
            earlier[:] = 0  # each gene's summed |r| with the head so far
            pairs = outward = 0.0
            for rank in range(top):
                a = order[s, axis, rank]
                pairs += earlier[a]
                outward += totals[a]
                within[s, axis, rank], to_others[s, axis, rank] = pairs, outward
                for b in range(top):
                    earlier[b] += abs(links[a, b])
    return within, to_others
