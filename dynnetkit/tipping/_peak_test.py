"""The permutation test of a peak: shuffle differences between pairs of replicates across times.

The difference (x_a − x_b) / √2 of two replicates no longer depends on their time's mean, but it
keeps the genes' variances and correlations. If the times differ only in their means, such
differences are exchangeable whatever the noise looks like, so the test is exact. Shuffling the
samples' time labels would not do: it turns a shift of the mean into variance. Nor would
shuffling residuals, which depend on each other within a time.
"""

import math
import zlib
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from dynnetkit.core.stats.permutations import permutation_null
from dynnetkit.tipping._arms import present
from dynnetkit.tipping._moments import residuals

# With one pair, an outlying animal and a biomarker look the same.
FEWEST_PAIRS = 2
_SHUFFLES_PER_BLOCK = 25
# Takes ``slots`` and gives a number for each time.
Statistic = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Pairs:
    """Disjoint differences (pair, gene), in which gaps are zeros that are not ``measured``.

    ``slots`` (time, place) lists each time's rows. It is padded with −1, and the last row is
    empty. Only rows of one ``stratum`` may trade places.
    """

    differences: np.ndarray
    measured: np.ndarray
    slots: np.ndarray
    stratum: np.ndarray

    @property
    def is_testable(self) -> np.ndarray:
        return (self.slots >= 0).sum(axis=1) >= FEWEST_PAIRS

    def shuffled(self, random: np.random.Generator) -> np.ndarray:
        """``slots`` after the differences have been shuffled across the times."""
        dealt = np.full(len(self.differences), -1)
        dealt[np.argsort(self.stratum, kind="stable")] = np.lexsort(
            (random.random(len(self.stratum)), self.stratum)
        )
        return dealt[self.slots]

    def smallest_p(self, tested: np.ndarray) -> float:
        """The smallest p-value that this design can reach, roughly."""
        sizes = np.bincount(self.stratum)
        ways = max(
            math.prod(map(math.comb, sizes, np.bincount(self.stratum[rows[rows >= 0]])))
            for rows in self.slots[tested]
        )
        return min(1.0, int(tested.sum()) / ways)


@dataclass(frozen=True)
class PairTest:
    """The statistic by time, as observed and for each shuffle. NaN at untested times."""

    observed: np.ndarray
    null: np.ndarray
    smallest_p: float


def pair_up(values: np.ndarray, is_followed: bool, seed: int) -> Pairs:
    """Pair the replicates of ``values`` (time, replicate, gene) at random.

    Subjects that are followed keep their partner, and their differences move only between their
    own times: one pair of subjects may always differ more than another. That lasting gap is left
    in. If noise carries over between times, removing it would make the first and last stand out.
    """
    measured = present(values)
    order = _random_order(values, is_followed, seed)
    slots = np.full((len(values), measured.sum(axis=1).max() // 2), -1)
    pairs: list[tuple[int, int, int]] = []
    for t, ranked in enumerate(order):
        there = ranked[measured[t, ranked]]
        for place, (a, b) in enumerate(zip(there[::2], there[1::2], strict=False)):
            slots[t, place] = len(pairs)
            pairs.append((t, a, b))
    time, first, second = np.array(pairs).T
    differences = (values[time, first] - values[time, second]) / np.sqrt(2)
    stratum = np.unique((first * values.shape[1] + second) * is_followed, return_inverse=True)[1]
    differences = np.vstack([differences, np.full(values.shape[2], np.nan)])
    return Pairs(np.nan_to_num(differences), ~np.isnan(differences), slots, stratum)


def _random_order(values: np.ndarray, is_followed: bool, seed: int) -> np.ndarray:
    """A random order of each time's replicates that does not depend on their numbering.

    The replicates are first sorted by their distance from the mean. A fixed shuffle of that order
    would always pair, say, the two most extreme, so a checksum of the data joins the seed.
    """
    centred, measured = residuals(values)[0], present(values)
    distance = np.einsum("trg,trg->tr", centred, centred)
    distance = distance.sum(axis=0, keepdims=True) if is_followed else distance
    order = np.argsort(np.where(measured.any(0) if is_followed else measured, distance, np.inf))
    ranked = np.take_along_axis(centred, order[..., None], axis=1)
    checksum = zlib.crc32(np.sum(ranked > 0, axis=2, dtype="<i8").tobytes())
    keys = np.random.default_rng([seed, checksum]).random(order.shape)
    if is_followed:
        # Complete subjects come first, and like with like, so that dropouts split few pairs.
        absent = ~measured[:, order[0]]
        shuffle = np.lexsort((keys[0], *absent, absent.sum(axis=0)))
        return np.tile(order[0, shuffle], (len(values), 1))
    return np.take_along_axis(order, np.argsort(keys), axis=1)


def pair_test(
    statistic_for: Callable[[Pairs], Statistic],
    values: np.ndarray,
    *,
    is_followed: bool,
    is_candidate: np.ndarray,
    permutations: int,
    seed: int,
    executor: Executor | None,
) -> PairTest | None:
    """Run the test at the candidate times with four or more replicates, if there are any."""
    if permutations == 0:
        return None
    pairs = pair_up(values, is_followed, seed)
    if not (tested := is_candidate & pairs.is_testable).any():
        return None
    statistic = statistic_for(pairs)
    table = np.full((1 + permutations, len(values)), np.nan)
    table[0, tested] = statistic(pairs.slots[tested])
    table[1:, tested] = permutation_null(
        partial(_shuffled_statistic, statistic, pairs, tested),
        permutations,
        seed,
        "Shuffling pair differences",
        executor,
        per_seed=_SHUFFLES_PER_BLOCK,
    )
    return PairTest(table[0], table[1:], max(pairs.smallest_p(tested), 1 / len(table)))


def _shuffled_statistic(
    statistic: Statistic, pairs: Pairs, tested: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    return statistic(pairs.shuffled(random)[tested])
