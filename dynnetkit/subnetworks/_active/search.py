"""Search a network for the connected set of genes with the highest score."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import kernel
from dynnetkit.subnetworks._active.score import Scoring, score_sets

SEARCHES = ("greedy", "annealing")
_SEEDS = 50
_STEPS, _HOT, _COLD = 20_000, 1.0, 0.01


class _Problem(NamedTuple):
    """One search: the network as CSR arrays, the genes' z, and which genes may be used."""

    starts: np.ndarray
    neighbors: np.ndarray
    z: np.ndarray
    scoring: Scoring
    is_free: np.ndarray


@dataclass(frozen=True)
class Searcher:
    """The network as CSR arrays, and how to search it."""

    starts: np.ndarray
    neighbors: np.ndarray
    search: str

    def best(
        self, z: np.ndarray, scoring: Scoring, is_free: np.ndarray, random: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """The score and the nodes of the best module among the free nodes."""
        alone = np.empty(len(z))
        score_sets(z, len(z), 1, scoring, alone)
        free = np.flatnonzero(is_free)
        seeds = free[np.argsort(-alone[free], kind="stable")[:_SEEDS]]
        problem = _Problem(self.starts, self.neighbors, z, scoring, is_free)
        score, module = grow(problem, seeds)
        if self.search == "annealing":
            heat = np.geomspace(_HOT, _COLD, _STEPS)
            # A loss is accepted with probability exp(−loss / heat): when it is below this.
            tolerated = heat * random.exponential(size=_STEPS)
            score, module = anneal(problem, module, score, tolerated, random.random((_STEPS, 3)))
        return score, module

    def around(self, module: np.ndarray) -> set[int]:
        """The nodes that are linked to any of ``module``."""
        lists = [self.neighbors[self.starts[node] : self.starts[node + 1]] for node in module]
        return set(np.concatenate(lists).tolist())


@kernel
def grow(
    problem: _Problem,
    seeds: np.ndarray,
) -> tuple[float, np.ndarray]:
    """From each seed, add the best neighbour until the size cap; keep the best set on the way.

    Going on after the score falls lets a module cross a quiet gene to active ones behind it.
    """
    starts, neighbors, z, scoring, is_free = problem
    nodes, conditions = z.shape
    max_size = len(scoring.mean) - 1
    module, border = np.empty(max_size, np.int64), np.empty(nodes, np.int64)
    totals, scores, met_from = np.empty_like(z), np.empty(nodes), np.full(nodes, -1)
    best_score, best = -np.inf, module[:0].copy()
    for seed in seeds:
        total = np.zeros(conditions)
        border[0], met_from[seed], candidates, size = seed, seed, 1, 0
        while candidates and size < max_size:
            for place in range(candidates):
                for condition in range(conditions):
                    totals[place, condition] = total[condition] + z[border[place], condition]
            score_sets(totals, candidates, size + 1, scoring, scores)
            place = int(scores[:candidates].argmax())
            node = module[size] = border[place]
            size, candidates = size + 1, candidates - 1
            border[place] = border[candidates]
            for condition in range(conditions):
                total[condition] = totals[place, condition]
            if scores[place] > best_score:
                best_score, best = scores[place], module[:size].copy()
            for other in neighbors[starts[node] : starts[node + 1]]:
                if is_free[other] and met_from[other] != seed:
                    border[candidates], met_from[other] = other, seed
                    candidates += 1
    return best_score, best


@kernel
def anneal(
    problem: _Problem,
    best: np.ndarray,
    best_score: float,
    tolerated: np.ndarray,
    dice: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Improve on ``best``: add a random neighbour or drop a member, if the loss is tolerated."""
    starts, neighbors, z, scoring, is_free = problem
    nodes, conditions = z.shape
    max_size, size, score = len(scoring.mean) - 1, len(best), best_score
    module, is_inside = np.empty(max_size, np.int64), np.zeros(nodes, np.bool_)
    total, proposed, new_score = np.zeros(conditions), np.empty((1, conditions)), np.empty(1)
    for place, node in enumerate(best):
        module[place], is_inside[node] = node, True
        for condition in range(conditions):
            total[condition] += z[node, condition]
    queue, reached_at = np.empty(max_size, np.int64), np.full(nodes, -1)

    for step in range(len(tolerated)):
        place = int(dice[step, 0] * size)
        node, change = module[place], -1
        degree = starts[node + 1] - starts[node]
        if dice[step, 1] < 0.7 and degree:  # most neighbours are poor, so try more of them
            node, change = neighbors[starts[node] + int(dice[step, 2] * degree)], 1
            if is_inside[node] or not is_free[node]:
                continue
        if not 1 <= size + change <= max_size:
            continue
        for condition in range(conditions):
            proposed[0, condition] = total[condition] + change * z[node, condition]
        score_sets(proposed, 1, size + change, scoring, new_score)
        if score - new_score[0] > tolerated[step]:
            continue

        if change < 0:
            # The others must still reach each other without it.
            queue[0] = module[(place + 1) % size]
            reached_at[node] = reached_at[queue[0]] = step
            done, reached = 0, 1
            while done < reached < size - 1:
                for edge in range(starts[queue[done]], starts[queue[done] + 1]):
                    other = neighbors[edge]
                    if is_inside[other] and reached_at[other] != step:
                        queue[reached], reached_at[other] = other, step
                        reached += 1
                done += 1
            if reached < size - 1:
                continue
            module[place] = module[size - 1]
        else:
            module[size] = node
        is_inside[node], size, score = change > 0, size + change, new_score[0]
        for condition in range(conditions):
            total[condition] = proposed[0, condition]
        if score > best_score + 1e-9:
            best_score, best = score, module[:size].copy()
    return best_score, best
