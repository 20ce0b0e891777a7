"""The permutation test of the fluctuation score, and the verdict on each time.

Each time is held against every shuffle's highest time, so the p-values are family-wise. Shuffling
the samples' time labels would turn a shift of the mean into variance, so residuals are dealt out
instead. Three replicates leave too few of those, but with a control arm whole sets can be shuffled.
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from dynnetkit.core.stats.permutations import permutation_null, permutation_p_value
from dynnetkit.core.stats.significance import LEVEL
from dynnetkit.core.work import steps
from dynnetkit.tipping._arms import Arms
from dynnetkit.tipping._background import neighbourhoods
from dynnetkit.tipping._moments import present
from dynnetkit.tipping._noise import has_few_replicates
from dynnetkit.tipping._peak_test.leading_genes import behaviour, leading_genes
from dynnetkit.tipping._peak_test.surge import Networks, Pairs, Singles, Windows

Statistic = Pairs | Singles | Windows
FEWEST_TESTED = 4  # replicates; with fewer, one odd animal and a biomarker look the same
_FEWEST_AMONG_MANY = 8
# With thousands of cells, any difference between times is significant.
LEAST_VARIANCE_RATIO = 1.5
WARNING, CHANCE, UNTESTED = "early warning", "within chance", "untested"
MOVED, SLIGHT, FIRST, LAST = "means have moved", "slight rise", "first time", "last time"
# Shuffles go on while a p-value is within this many standard errors of the level.
_SETTLED_ERRORS, _MOST_FOLD, _MOST_WORK = 3.5, 128, 2e10
_WORK_PER_BLOCK, _MOST_PER_BLOCK = 2e8, 100


@dataclass(frozen=True)
class PeakTest:
    """The fluctuation score by time, as observed and in each shuffle. NaN at untested times."""

    observed: np.ndarray
    null: np.ndarray
    variance_ratio: np.ndarray
    mean_shift: np.ndarray
    if_passed: np.ndarray  # the verdict on each time, should its p-value be small
    by_windows: bool

    @property
    def highest(self) -> np.ndarray:
        return np.nanmax(self.null, axis=1)

    @property
    def p_values(self) -> np.ndarray:
        return permutation_p_value(self.observed, self.highest)

    @property
    def verdict(self) -> np.ndarray:
        p = self.p_values
        is_open = np.isnan(p) | (1 / (1 + len(self.null)) > LEVEL)
        return np.where(is_open, UNTESTED, np.where(p <= LEVEL, self.if_passed, CHANCE))


def peak_test(
    design: Arms,
    edges: np.ndarray,
    centres: np.ndarray,
    is_candidate: np.ndarray,
    permutations: int,
    seed: int,
    executor: Executor | None,
) -> PeakTest | None:
    """Test the candidate times on the local networks of ``centres``, if the design allows it."""
    sizes, is_few = present(design.noise[0]).sum(axis=1), has_few_replicates(design.case)
    by_windows = design.control is not None and bool(np.median(sizes) < FEWEST_TESTED)
    fewest = 3 if by_windows else FEWEST_TESTED if is_few else _FEWEST_AMONG_MANY
    tested = is_candidate & (sizes >= fewest)
    if permutations == 0 or not tested.any():
        return None
    networks = Networks(centres, neighbourhoods(edges, design.case.shape[2])[centres])
    statistic: Statistic
    if by_windows:
        statistic = Windows(design.noise, networks, design.is_followed)
    else:
        statistic = (Pairs if is_few else Singles)(design.noise[0], networks, design.is_followed)
    observed = np.where(tested, statistic.score(), np.nan)

    ratio, shift, moved = np.full((3, len(sizes)), np.nan)
    local = statistic.local()
    for t in steps(np.flatnonzero(tested).tolist(), "Looking at the leading genes"):
        genes = leading_genes(local[t], statistic.members)
        ratio[t], shift[t], moved[t] = behaviour(
            design.case[..., genes], design.noise[0][..., genes], t
        )
    place = np.arange(len(sizes))
    if_passed = np.select(
        [place == 0, place == place[-1], moved == 1, ~(ratio >= LEAST_VARIANCE_RATIO)],
        [FIRST, LAST, MOVED, SLIGHT],
        WARNING,
    )
    null = _null(statistic, observed, if_passed == WARNING, permutations, seed, executor)
    return PeakTest(observed, null, ratio, shift, if_passed, by_windows)


def _null(
    statistic: Statistic,
    observed: np.ndarray,
    may_warn: np.ndarray,
    permutations: int,
    seed: int,
    executor: Executor | None,
) -> np.ndarray:
    """Scores (shuffle, time). Their number doubles while another seed could change a warning."""
    per_block = int(np.clip(_WORK_PER_BLOCK / statistic.work, 1, _MOST_PER_BLOCK))
    most = min(_MOST_FOLD * (permutations + 1), _MOST_WORK / statistic.work, 1e6)
    shuffle = partial(permutation_null, statistic.score, per_block=per_block, per_seed=per_block)
    seeds, null, more = np.random.default_rng(seed), np.empty((0, len(observed))), permutations
    while True:
        scores = shuffle(more, int(seeds.integers(2**62)), "Shuffling replicates", executor)
        null = np.vstack([null, np.where(np.isnan(observed), np.nan, scores)])
        p = permutation_p_value(observed[may_warn], np.nanmax(null, axis=1))
        more = len(null) + 1
        error = np.sqrt(np.maximum(p, LEVEL) * (1 - LEVEL) / more)
        if 2 * more > most or not (np.abs(p - LEVEL) < _SETTLED_ERRORS * error).any():
            return null
