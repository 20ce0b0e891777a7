"""Rank subnetworks by entropy: once, across folds, and with labels or gene names shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dynnetkit.core.stats.permutations import shuffled_within
from dynnetkit.core.work import run_blocks, spans, steps
from dynnetkit.subnetworks._classes import stratified_folds
from dynnetkit.subnetworks._cossy.clusters import (
    cluster_count,
    landmarks,
    quick_clusters,
    ward_clusters,
)
from dynnetkit.subnetworks._cossy.entropy import class_shares, entropy, margin
from dynnetkit.subnetworks._cossy.representatives import (
    best_probes,
    merge_overlapping,
    probe_scores,
)

# Ward's time grows with the square of the samples. Beyond these numbers, the rankings that are
# repeated use quick clusters. The ranking on all samples never does.
MOST_EXACT_IN_PERMUTATIONS, MOST_EXACT_IN_FOLDS = 100, 400
_PAIRS_PER_BLOCK = 10_000_000  # of samples; about a tenth of a second


class Voters(NamedTuple):
    """``probes`` (subnetwork, slot), ``centers`` (subnetwork, cluster, slot), and ``ballots``
    (subnetwork, cluster, class), which add up to 1 for each cluster."""

    probes: np.ndarray
    centers: np.ndarray
    ballots: np.ndarray

    @classmethod
    def train(
        cls, values: np.ndarray, labels: np.ndarray, probes: np.ndarray, cluster: np.ndarray
    ) -> "Voters":
        """A cluster's centre is the median of its samples."""
        shares = class_shares(cluster, labels)
        is_inside = cluster[:, None, None, :] == np.arange(shares.shape[1])[:, None, None]
        centers = np.nanmedian(np.where(is_inside, values[probes][:, None], np.nan), axis=-1)
        return cls(probes, centers, shares / shares.sum(axis=2, keepdims=True))

    def first(self, number: int) -> "Voters":
        return Voters(*(part[:number] for part in self))

    def vote(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's class, and the mean vote as (sample, class).

        In a tie, each subnetwork casts one whole vote through its nearest cluster that leans to
        one class. If that ties too, the first class wins.
        """
        offsets = values[self.probes][:, None] - self.centers[..., None]
        distance = (offsets**2).sum(axis=2)
        voter = np.arange(len(distance))[:, None]
        votes = self.ballots[voter, distance.argmin(axis=1)].mean(axis=0)

        favorite = _is_highest(self.ballots)
        leans = favorite.sum(axis=2, keepdims=True) == 1
        nearest_leaning = np.where(leans, distance, np.inf).argmin(axis=1)
        whole_votes = (favorite & leans)[voter, nearest_leaning].sum(axis=0)
        return np.where(_is_highest(votes), whole_votes, -1).argmax(axis=1), votes


@dataclass(frozen=True)
class Ranking:
    """One pass over the subnetworks. One that was merged into its ``owner`` repeats its values."""

    probes: np.ndarray
    cluster: np.ndarray
    entropy: np.ndarray
    margin: np.ndarray
    owner: np.ndarray

    @property
    def order(self) -> np.ndarray:
        """The subnetworks that remain, by rising entropy.

        At 0, where entropy can tell no more, the wider margin leads. Other ties keep the order
        of the input, as in the R package.
        """
        remaining = np.unique(self.owner)
        lead = np.where(self.entropy == 0, self.margin, 0)
        return remaining[np.lexsort((-lead[remaining], self.entropy[remaining]))]

    def voters(self, values: np.ndarray, labels: np.ndarray, which: np.ndarray) -> Voters:
        return Voters.train(values, labels, self.probes[which], self.cluster[which])


@dataclass(frozen=True)
class Ranker:
    """Subnetwork i has the rows ``probes[starts[i]:starts[i + 1]]`` of the values."""

    starts: np.ndarray
    probes: np.ndarray
    test: str
    merge: bool

    def rank(self, values: np.ndarray, labels: np.ndarray, most_exact: float = np.inf) -> Ranking:
        """With more than ``most_exact`` samples, the clusters are the quick ones."""
        values = np.ascontiguousarray(values)
        chosen, place, owner = self._choose(probe_scores(values, labels, self.test))
        cluster, mixing = _clustered(values, labels, chosen, most_exact)
        parts = spans(len(chosen), max(_PAIRS_PER_BLOCK // 100 // len(labels), 1))
        margins = np.concatenate([margin(values[chosen[part]], labels) for part in parts])
        return Ranking(chosen[place], cluster[place], mixing[place], margins[place], owner)

    def _choose(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The representatives of those that remain; each one's place among them, and owner."""
        chosen = best_probes(scores, self.starts, self.probes)
        owner = np.arange(len(chosen))
        if self.merge:
            chosen, owner = merge_overlapping(chosen, scores)
        remaining, place = np.unique(owner, return_inverse=True)
        return chosen[remaining], place, owner

    def with_labels_shuffled(
        self,
        values: np.ndarray,
        labels: np.ndarray,
        blocks: np.ndarray,
        random: np.random.Generator,
    ) -> float:
        """The lowest entropy once the labels are shuffled and the representatives chosen anew."""
        labels = shuffled_within(labels, blocks, random)
        chosen = self._choose(probe_scores(values, labels, self.test))[0]
        return _clustered(values, labels, chosen, MOST_EXACT_IN_PERMUTATIONS)[1].min()

    def with_names_shuffled(
        self, scores: np.ndarray, genes: np.ndarray, random: np.random.Generator
    ) -> float:
        """The highest strength once the genes have changed places in the network."""
        renamed = replace(self, probes=shuffled_genes(genes, random)[self.probes])
        return strength(scores, renamed._choose(scores)[0]).max()

    def permutations_per_block(self, values: np.ndarray) -> int:
        """How many take about a tenth of a second."""
        pairs = values.shape[1] * min(values.shape[1], MOST_EXACT_IN_PERMUTATIONS)
        return int(np.clip(_PAIRS_PER_BLOCK // (len(self.starts) * pairs), 1, 10))


def strength(scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """How differential all five representatives are: the mean root of their scores.

    Entropy would not do for the test of the network, since one good gene can bring it to 0.
    """
    return np.sqrt(scores[chosen]).mean(axis=1)


def shuffled_genes(genes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each row, the row that takes its place. ``genes`` numbers the gene of each row.

    A gene's probes move together, to a gene with as many. So every subnetwork keeps its size.
    """
    probes = np.bincount(genes)
    new_name = shuffled_within(np.arange(len(probes)), probes, random)
    moved = np.empty_like(genes)
    moved[np.argsort(new_name[genes], kind="stable")] = np.argsort(genes, kind="stable")
    return moved


def _clustered(
    values: np.ndarray, labels: np.ndarray, chosen: np.ndarray, most_exact: float
) -> tuple[np.ndarray, np.ndarray]:
    """The clusters and the entropy for each row of representatives."""
    cluster_on = partial(ward_clusters, values, clusters=cluster_count(labels))
    pairs = len(labels) ** 2 // 2
    if len(labels) > most_exact:
        cluster_on = partial(
            quick_clusters, values, clusters=cluster_count(labels), landmarks=landmarks(labels)
        )
        pairs = len(labels) * cluster_count(labels) // 2
    blocks = [chosen[part] for part in spans(len(chosen), max(_PAIRS_PER_BLOCK // pairs, 1))]
    cluster = np.concatenate(run_blocks(cluster_on, blocks, "Clustering the samples"))
    return cluster, entropy(class_shares(cluster, labels))


@dataclass(frozen=True)
class Fit:
    """The ranking on all samples, and those with each fold held out."""

    values: np.ndarray
    labels: np.ndarray
    whole: Ranking
    parts: list[Ranking]
    kept: list[np.ndarray]

    @classmethod
    def of(
        cls, ranker: Ranker, values: np.ndarray, labels: np.ndarray, folds: int, seed: int
    ) -> "Fit":
        fold = stratified_folds(labels, max(folds, 1), seed)
        kept = [fold != number for number in range(min(folds, len(labels)))]
        parts = [
            ranker.rank(values.compress(some, axis=1), labels[some], MOST_EXACT_IN_FOLDS)
            for some in steps(kept, "Ranking in folds")
        ]
        return cls(values, labels, ranker.rank(values, labels), parts, kept)

    def in_top(self, top: int) -> np.ndarray:
        """Whether each subnetwork is among the best ``top``, as (fold, subnetwork)."""
        return np.array([np.isin(part.owner, part.order[:top]) for part in self.parts])

    def select(self, top: int, consistency: bool) -> np.ndarray:
        """The best ``top``, by rising entropy.

        With ``consistency`` they are those that most folds put in their own top; a tie goes to
        the lower sum of entropies in those folds.
        """
        order = self.whole.order
        if not consistency:
            return order[:top]
        in_top = self.in_top(top)
        total = (in_top * [part.entropy for part in self.parts]).sum(axis=0)
        steadiest = np.lexsort((total[order], -in_top.sum(axis=0)[order]))[:top]
        return order[np.sort(steadiest)]

    def choose_top(self, options: Sequence[int]) -> int:
        """The fewest voters whose held-out accuracy is within a third of an SD of the best."""
        if len(options) == 1:
            return options[0]
        right = np.zeros(len(options))
        for part, kept in zip(self.parts, self.kept, strict=True):
            voters = part.voters(
                self.values[:, kept], self.labels[kept], part.order[: max(options)]
            )
            calls = [voters.first(top).vote(self.values[:, ~kept])[0] for top in options]
            right += (np.array(calls) == self.labels[~kept]).sum(axis=1)
        return int(np.array(options)[right >= right.max() - right.std(ddof=1) / 3].min())


def _is_highest(votes: np.ndarray) -> np.ndarray:
    return votes >= votes.max(axis=-1, keepdims=True) - 1e-12
