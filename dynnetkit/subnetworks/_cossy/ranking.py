"""Rank subnetworks by entropy: once, across folds, and on shuffled labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from dynnetkit.core.stats.permutations import shuffled_within
from dynnetkit.core.work import run_blocks
from dynnetkit.subnetworks._classes import stratified_folds
from dynnetkit.subnetworks._cossy.entropy import class_shares, cluster_count, entropy, ward_clusters
from dynnetkit.subnetworks._cossy.representatives import (
    best_probes,
    merge_overlapping,
    probe_scores,
)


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
    owner: np.ndarray

    @property
    def order(self) -> np.ndarray:
        """The subnetworks that remain, by rising entropy."""
        remaining = np.unique(self.owner)
        return remaining[np.argsort(self.entropy[remaining], kind="stable")]

    def voters(self, values: np.ndarray, labels: np.ndarray, which: np.ndarray) -> Voters:
        return Voters.train(values, labels, self.probes[which], self.cluster[which])


@dataclass(frozen=True)
class Ranker:
    """Subnetwork i has the rows ``probes[starts[i]:starts[i + 1]]`` of the values."""

    starts: np.ndarray
    probes: np.ndarray
    test: str
    merge: bool

    def rank(self, values: np.ndarray, labels: np.ndarray) -> Ranking:
        scores = probe_scores(values, labels, self.test)
        chosen = best_probes(scores, self.starts, self.probes)
        owner = np.arange(len(chosen))
        if self.merge:
            chosen, owner = merge_overlapping(chosen, scores)
        remaining, place = np.unique(owner, return_inverse=True)
        cluster = ward_clusters(
            np.ascontiguousarray(values), chosen[remaining], cluster_count(labels)
        )
        mixing = entropy(class_shares(cluster, labels))
        return Ranking(chosen[owner], cluster[place], mixing[place], owner)

    def rank_among(self, values: np.ndarray, labels: np.ndarray, kept: np.ndarray) -> Ranking:
        return self.rank(values[:, kept], labels[kept])

    def best_by_chance(
        self,
        values: np.ndarray,
        labels: np.ndarray,
        blocks: np.ndarray,
        random: np.random.Generator,
    ) -> float:
        """The lowest entropy once the labels are shuffled and the representatives chosen anew."""
        return self.rank(values, shuffled_within(labels, blocks, random)).entropy.min()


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
        parts = run_blocks(partial(ranker.rank_among, values, labels), kept, "Ranking in folds")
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
