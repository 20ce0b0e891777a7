"""Run several chains for one target, in rounds, until they agree.

At first a chain leaps only to modes that it has found itself, so agreement shows that the modes
are easy to find. Chains that still disagree after a long search pool what they have found, and
the count starts again.
"""

import math
from dataclasses import dataclass

import numpy as np

from dynnetkit.core.work import check_cancelled
from dynnetkit.dynamic._nhdbn.evidence import workspace
from dynnetkit.dynamic._nhdbn.regression import (
    FIRST_PARENT,
    SEGMENTS,
    Draws,
    Regression,
    empty_states,
)
from dynnetkit.dynamic._nhdbn.rjmcmc import STRETCH, Record, Target, Visited, run_chain
from dynnetkit.dynamic._shared.convergence import (
    BATCHES,
    Convergence,
    Diagnosis,
    Stopping,
    diagnose_batches,
)

TRACE_LENGTH = 100
# Stricter than usual, as one chain in a mode of its own raises the R-hat of an edge but little.
STRICT_R_HAT = 1.01
_BURN_IN = 0.1
_UNITS_ALONE = 15  # times the effort
_FAR_BELOW, _OFTEN = 8.0, 0.15  # in log posterior; as a share of the descents
_FURTHER_DESCENTS = 12  # times the effort
_SCOUTING = 0.3  # moves spent on scouting, per move of a chain that disagrees
_DRAWS_PER_ROUND, _DRAWS_PER_DESCENT = 500, 10
_ROUNDS_REMEMBERED, _DESCENTS_REMEMBERED = 4, 200
_COOLING = (0.15, 0.35, 0.6, 1.0)


@dataclass(frozen=True)
class Sample:
    """What the chains found for one target, and how far to trust it."""

    edges: np.ndarray
    changepoints: np.ndarray
    segments: np.ndarray
    draws: Draws
    convergence: Convergence
    trace: np.ndarray  # (chain, draw): the log posterior


def sample(
    regression: Regression, log_prior: np.ndarray, stopping: Stopping, seed: np.random.SeedSequence
) -> Sample:
    """Warm up, then add rounds until every probability is precise and R-hat is near 1."""
    candidates, blocks = len(regression.log_odds), len(regression.sums) - 1
    chains = [Chain(regression, log_prior, own) for own in seed.spawn(stopping.chains)]
    # Finding a mode takes longer when there are more parents and changepoints to try.
    effort = math.ceil((candidates + blocks / 4) / 15)
    for chain in chains:
        chain.scout(3 * effort, effort)
    # Where many descents end in poor modes, a good one can hide from all the chains alike.
    levels = np.concatenate([chain.levels_reached() for chain in chains])
    is_rugged = np.mean(levels < levels.max() - _FAR_BELOW) > _OFTEN
    for chain in chains:
        chain.scout(_FURTHER_DESCENTS * effort * is_rugged, effort)
        chain.advance(BATCHES, chain.memory())

    units, first_round, are_pooled = 0, 1, False  # a unit is BATCHES stretches of every chain
    agree, probability = True, np.empty(0)

    def advance(more: int) -> tuple[Diagnosis, int, int]:
        nonlocal units, first_round, are_pooled, probability
        if not agree:
            for chain in chains:
                chain.scout(math.ceil(_SCOUTING * more * BATCHES / (4 * effort)), effort)
            if not are_pooled and units >= _UNITS_ALONE * effort:
                first_round, units, more, are_pooled = len(chains[0].rounds), 0, units // 3, True
        everything = [record for chain in chains for record in chain.memory()]
        for chain in chains:
            chain.advance(more * BATCHES, everything if are_pooled else chain.memory())
        units += more
        tally = np.array([joined(chain.rounds[first_round:], "tally") for chain in chains])
        tally = tally[:, int(_BURN_IN * units) * BATCHES :]
        *mean, level, square = tally.mean(axis=(0, 1))
        probability = np.clip(mean, 0, 1)
        variance = np.append(probability * (1 - probability), square - level**2)
        found = diagnose_batches(tally[..., :-1], variance)
        # The tolerance is for the probabilities of edges and changepoints only.
        found = found._replace(error=found.error[: candidates + blocks])
        return found, tally[..., 0].size * STRETCH, STRETCH * sum(c.stretches for c in chains)

    def next_length(reached: Convergence) -> int:
        nonlocal agree
        agree = reached.r_hat <= stopping.largest_r_hat
        wanted = 1.1 * stopping.shortfall(reached.r_hat, reached.sampling_error) - 1
        growth = min(np.clip(wanted, 0.2, 1), stopping.max_moves / reached.moves - 1)
        return max(math.ceil(units * growth), 0)

    convergence = stopping.run(advance, 2 * effort, next_length)
    latest = [record for chain in chains for record in chain.rounds[first_round:][-2:]]
    trace = np.array([joined(chain.rounds[first_round:], "log_posterior") for chain in chains])
    edges, changepoints, segments = np.split(probability, [candidates, candidates + blocks])
    return Sample(
        edges,
        changepoints,
        segments,
        Draws(joined(latest, "states"), joined(latest, "scales")),
        convergence,
        trace[:, :: trace.shape[1] // TRACE_LENGTH],
    )


class Chain:
    """Starts without parents, in as few segments as the prior allows."""

    def __init__(
        self, regression: Regression, log_prior: np.ndarray, seed: np.random.SeedSequence
    ) -> None:
        self.regression, self.log_prior, self.stretches = regression, log_prior, 0
        self.random, self.workspace = np.random.default_rng(seed), workspace(regression)
        self.state, self.scales = empty_states(regression), np.zeros(3)
        self.state[SEGMENTS] = segments = 1 + int(np.isfinite(log_prior[1:]).argmax())
        bounds = np.linspace(0, len(regression.sums) - 1, segments + 1).round()
        self.state[FIRST_PARENT + regression.fan_in :][: segments + 1] = bounds
        self.rounds: list[Record] = []
        self._descents: list[Record] = []

    def scout(self, descents: int, stretches: int) -> None:
        """Look for modes by simulated annealing of a copy of the chain, ``descents`` times."""
        state, scales = self.state.copy(), self.scales.copy()
        nowhere = Visited(
            np.zeros(0, np.uint64), state[None][:0], np.zeros(0, int), scales[None][:0]
        )
        for _ in range(descents):
            for coolness in _COOLING:
                record = self._run(state, scales, nowhere, coolness, stretches, _DRAWS_PER_DESCENT)
            self._descents.append(record)
        if not self.rounds:
            best = max(self._descents, key=lambda descent: descent.log_posterior[-1])
            self.state, self.scales = best.states[-1].copy(), best.scales[-1].copy()

    def levels_reached(self) -> list[float]:
        """The mean log posterior at the end of each of the scout's descents."""
        return [descent.log_posterior.mean() for descent in self._descents]

    def memory(self) -> list[Record]:
        """What the chain and its scout have seen lately."""
        return [*self._descents[-_DESCENTS_REMEMBERED:], *self.rounds[-_ROUNDS_REMEMBERED:]]

    def advance(self, stretches: int, seen: list[Record]) -> None:
        """Add a round, in which the chain may leap to the states ``seen`` before."""
        keys = joined(seen, "keys")
        order = np.argsort(keys, kind="stable")
        _, first, repeats = np.unique(keys[order], return_index=True, return_counts=True)
        usual = np.add.reduceat(joined(seen, "scales")[order], first) / repeats[:, None]
        states = joined(seen, "states")[order]
        visited = Visited(keys[order], states, repeats.repeat(repeats), usual.repeat(repeats, 0))
        self.rounds.append(
            self._run(self.state, self.scales, visited, 1.0, stretches, _DRAWS_PER_ROUND)
        )

    def _run(
        self,
        state: np.ndarray,
        scales: np.ndarray,
        visited: Visited,
        coolness: float,
        stretches: int,
        draws: int,
    ) -> Record:
        check_cancelled()
        regression = self.regression
        record = Record(
            np.zeros((stretches, len(regression.log_odds) + 2 * len(regression.sums) + 1)),
            empty_states(regression, draws),
            np.zeros((draws, len(scales))),
            np.zeros(draws, np.uint64),
            np.zeros(draws),
        )
        target = Target(regression, self.log_prior, coolness)
        run_chain(target, Draws(state, scales), visited, record, self.workspace, self.random)
        self.stretches += stretches
        return record


def joined(records: list[Record], field: str) -> np.ndarray:
    """One field of several records, end to end."""
    return np.concatenate([getattr(record, field) for record in records])
