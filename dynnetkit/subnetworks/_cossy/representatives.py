"""Score probes, choose each subnetwork's best five, and merge subnetworks that share them."""

import heapq
from collections import Counter, defaultdict

import numpy as np
from scipy import sparse

from dynnetkit.core.compiled import kernel
from dynnetkit.core.stats.t_tests import welch_of_moments

REPRESENTATIVES = 5
_SHARED_TO_MERGE = 3
_BEST_SCORE = 300.0


def welch_score(values: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """−log₁₀ of Welch's two-sided p-value."""
    test = welch_of_moments(_moments(values, is_case), _moments(values, ~is_case))
    # Fuzzy ranks can be all 0 in one class and all 1 in the other, which leaves no variance.
    is_clear_cut = np.isnan(test.t) & (np.abs(test.difference) > 1 - 1e-9)
    return -np.log10(np.maximum(np.where(is_clear_cut, 0, test.p_value), 10**-_BEST_SCORE))


@kernel
def _moments(values: np.ndarray, is_inside: np.ndarray) -> np.ndarray:
    """Over some of the samples, each row's mean, s² / n and n − 1, without copying them."""
    found, weight = np.empty((3, len(values))), is_inside.astype(np.float64)
    size, first = weight.sum(), weight.argmax()
    for row in range(len(values)):
        # Measured from one of the values, a constant row has a variance of exactly 0.
        origin, total, squares = values[row, first], 0.0, 0.0
        for sample in range(len(weight)):
            offset = (values[row, sample] - origin) * weight[sample]
            total, squares = total + offset, squares + offset**2
        found[0, row] = origin + total / size
        found[1, row], found[2, row] = (squares - total**2 / size) / (size * (size - 1)), size - 1
    return found


def iqr_score(values: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """|median₁ − median₂| / sqrt(s₁²/n₁ + s₂²/n₂), with s = 0.682 × the interquartile range."""
    medians, variance = [], 0.0
    for is_inside in (is_case, ~is_case):
        ordered = values.compress(is_inside, axis=1)
        ordered.sort(axis=1)
        low, median, high = _quartiles(ordered)
        medians.append(median)
        variance += (0.682 * (high - low)) ** 2 / ordered.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.minimum(np.abs(medians[0] - medians[1]) / np.sqrt(variance), _BEST_SCORE)


def _quartiles(ordered: np.ndarray) -> np.ndarray:
    place = np.array([0.25, 0.5, 0.75]) * (ordered.shape[1] - 1)
    below, above = ordered[:, np.floor(place).astype(int)], ordered[:, np.ceil(place).astype(int)]
    return (below + (above - below) * (place % 1)).T


TESTS = {"welch": welch_score, "iqr": iqr_score}


def probe_scores(values: np.ndarray, labels: np.ndarray, test: str) -> np.ndarray:
    """How well each row sets its most distinct class apart from the rest; 0 if it is constant."""
    last = labels.max()
    cases = [labels == label for label in range(int(last == 1), last + 1)]
    scores = [TESTS[test](np.ascontiguousarray(values, np.float64), case) for case in cases]
    return np.nan_to_num(scores).max(axis=0)


def best_probes(scores: np.ndarray, starts: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The best five of each run ``probes[starts[i]:starts[i + 1]]``. Ties go to the earlier."""
    run = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    order = np.lexsort((-scores[probes], run))
    return probes[order[starts[:-1, None] + np.arange(REPRESENTATIVES)]]


def merge_overlapping(chosen: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge subnetworks while two share three representatives, the most alike first.

    A tie goes to the pair with the higher scores. The earlier of a pair keeps the best five of
    both. Returns the new representatives, and the subnetwork that each is now part of.
    """
    rows = np.arange(0, chosen.size + 1, REPRESENTATIVES)
    uses = sparse.csr_array((np.ones(chosen.size), chosen.ravel(), rows))
    shared = sparse.triu(uses @ uses.T, k=1)
    owner = np.arange(len(chosen))
    if not (close := shared.data >= _SHARED_TO_MERGE).any():
        return chosen, owner

    lists, score = chosen.tolist(), scores.tolist()
    holders = defaultdict(set)
    for subnetwork, probes in enumerate(lists):
        for probe in probes:
            holders[probe].add(subnetwork)

    def bid(a: int, b: int) -> tuple[int, float, int, int]:
        both = lists[a] + lists[b]
        return len(set(both)), -sum(score[probe] for probe in both), a, b

    bids = sorted(map(bid, shared.row[close].tolist(), shared.col[close].tolist()))
    while bids:
        *_, a, b = best = heapq.heappop(bids)
        if owner[a] != a or owner[b] != b or best != bid(a, b):
            continue
        both = list(dict.fromkeys(lists[a] + lists[b]))
        for probe in both:
            holders[probe] -= {a, b}
        lists[a] = sorted(both, key=lambda probe: -score[probe])[:REPRESENTATIVES]
        owner[owner == b] = a
        for other, times in Counter(s for probe in lists[a] for s in holders[probe]).items():
            if times >= _SHARED_TO_MERGE:
                heapq.heappush(bids, bid(min(a, other), max(a, other)))
        for probe in lists[a]:
            holders[probe].add(a)
    return np.array(lists), owner
