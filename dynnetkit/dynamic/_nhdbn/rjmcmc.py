"""The reversible-jump MCMC sampler (RJMCMC), for every coupling.

A move proposes a change to the parents, the changepoints or a scale, and is accepted with
probability min(1, posterior ratio × Hastings factor). An impossible move is a rejection. One more
move leaps to a state that an earlier round visited, which carries a chain between distant modes.
"""

import math
from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import kernel
from dynnetkit.dynamic._nhdbn.evidence import log_evidence
from dynnetkit.dynamic._nhdbn.regression import (
    FIRST_PARENT,
    GLOBAL,
    LARGEST_LOG_SPREAD,
    LOG_COUPLED_SPREAD,
    LOG_NOISE,
    LOG_SPREAD,
    PARENTS,
    SEGMENTS,
    SEQUENTIAL,
    Draws,
    Regression,
)

STRETCH = 250  # moves whose states are averaged into one row of the tally
# Cumulative chances of the kinds of move; the rest change a scale.
_LEAP, _PARENT, _CHANGEPOINT = 0.2, 0.5, 0.88
_IMPOSSIBLE = -np.inf


class Target(NamedTuple):
    """The distribution to sample from. A ``coolness`` below 1 flattens the likelihood."""

    regression: Regression
    log_prior: np.ndarray
    coolness: float


class Visited(NamedTuple):
    """States of earlier rounds, repeats included, in the order of their keys."""

    keys: np.ndarray
    states: np.ndarray
    repeats: np.ndarray
    scales: np.ndarray  # the mean over a state's repeats


class Record(NamedTuple):
    """What ``run_chain`` writes."""

    # Per stretch, the mean of: each edge, a changepoint at each block, each number of
    # segments, the log posterior and its square.
    tally: np.ndarray
    # Evenly spaced draws.
    states: np.ndarray
    scales: np.ndarray
    keys: np.ndarray
    log_posterior: np.ndarray


@kernel
def run_chain(
    target: Target,
    position: Draws,
    visited: Visited,
    record: Record,
    workspace: tuple[np.ndarray, np.ndarray],
    random: np.random.Generator,
) -> None:
    """Move ``position``, a single draw, until ``record`` is full."""
    regression, log_prior, coolness = target
    (state, scales), (columns, work) = position, workspace
    tally, log_odds = record.tally, regression.log_odds
    candidates, blocks = len(log_odds), len(regression.sums) - 1
    first_bound, moves = FIRST_PARENT + regression.fan_in, len(tally) * STRETCH
    thinning, noise_step = moves // len(record.keys), 5 / math.sqrt(regression.sums[-1, 0, 0])
    new, new_scales, current = state.copy(), scales.copy(), -np.inf

    for move in range(-1, moves):
        kind, hastings = random.random(), 0.0
        if move < 0:
            pass  # proposing the present state is how its posterior is first computed
        elif kind < _LEAP:
            hastings = _leap(new, new_scales, first_bound, visited, random.random())
        elif kind < _PARENT:
            chances = random.random(), random.random(), random.random()
            hastings = _change_parents(new, candidates, regression.fan_in, chances)
        elif kind < _CHANGEPOINT:
            chances = random.random(), random.random(), random.random()
            hastings = _change_bounds(new, first_bound, regression.min_length, chances)
        else:
            which, step = LOG_SPREAD, 3.5
            if regression.coupling == SEQUENTIAL and random.random() < 0.5:
                which = LOG_COUPLED_SPREAD
            elif regression.coupling == GLOBAL and random.random() < 0.4:
                which, step = LOG_NOISE, 2 * noise_step
            new_scales[which] += step * (random.random() - 0.5)
        if max(new_scales[LOG_SPREAD], new_scales[LOG_COUPLED_SPREAD]) > LARGEST_LOG_SPREAD:
            hastings = _IMPOSSIBLE

        is_accepted, proposed = False, log_prior[new[SEGMENTS]]
        if hastings + proposed > _IMPOSSIBLE:
            proposed += coolness * log_evidence(regression, new, new_scales, columns, work)[0]
            for i in range(new[PARENTS]):
                proposed += log_odds[new[FIRST_PARENT + i]]
            is_accepted = random.random() < math.exp(proposed - current + hastings)
        if is_accepted:
            current = proposed
        for i in range(first_bound + max(state[SEGMENTS], new[SEGMENTS]) + 1):
            state[i] = new[i] = new[i] if is_accepted else state[i]
        for i in range(len(scales)):
            scales[i] = new_scales[i] = new_scales[i] if is_accepted else scales[i]
        if move < 0:
            continue

        row = move // STRETCH
        for i in range(state[PARENTS]):
            tally[row, state[FIRST_PARENT + i]] += 1 / STRETCH
        for h in range(1, state[SEGMENTS]):
            tally[row, candidates + state[first_bound + h]] += 1 / STRETCH
        tally[row, candidates + blocks + state[SEGMENTS]] += 1 / STRETCH
        tally[row, -2] += current / STRETCH
        tally[row, -1] += current**2 / STRETCH
        if (move + 1) % thinning == 0:
            draw = move // thinning
            for i in range(len(state)):
                record.states[draw, i] = state[i]
            for i in range(len(scales)):
                record.scales[draw, i] = scales[i]
            record.keys[draw], record.log_posterior[draw] = _key(state, first_bound), current


@kernel
def _change_parents(
    state: np.ndarray, candidates: int, fan_in: int, chances: tuple[float, float, float]
) -> float:
    """Add, remove or swap a parent; return the log Hastings factor."""
    parents = state[PARENTS]
    newcomer, leaver = int(chances[1] * candidates), FIRST_PARENT + int(chances[2] * parents)
    if chances[0] < 0.3:
        if parents == 0:
            return _IMPOSSIBLE
        state[leaver], state[PARENTS] = state[FIRST_PARENT + parents - 1], parents - 1
        return math.log(parents / candidates)
    for i in range(parents):
        if state[FIRST_PARENT + i] == newcomer:
            return _IMPOSSIBLE
    if chances[0] < 0.6:
        if parents == min(fan_in, candidates):
            return _IMPOSSIBLE
        state[FIRST_PARENT + parents], state[PARENTS] = newcomer, parents + 1
        return math.log(candidates / (parents + 1))
    state[leaver] = newcomer
    return 0.0 if parents else _IMPOSSIBLE


@kernel
def _change_bounds(
    state: np.ndarray, first: int, min_length: int, chances: tuple[float, float, float]
) -> float:
    """The birth, death or shift of a changepoint; return the log Hastings factor."""
    segments = state[SEGMENTS]
    places, last = state[first + segments] - 1, first + segments
    if chances[0] < 0.35:
        if segments > places:
            return _IMPOSSIBLE
        place, at = 1 + int(chances[1] * places), last + 1
        while state[at - 1] > place:
            state[at] = state[at - 1]
            at -= 1
        state[at], state[SEGMENTS] = place, segments + 1
        hastings = math.log(places / segments)
    elif segments == 1:
        return _IMPOSSIBLE
    else:
        at = first + 1 + int(chances[1] * (segments - 1))
        if chances[0] < 0.7:
            for i in range(at, last):
                state[i] = state[i + 1]
            state[SEGMENTS] = segments - 1
            return math.log((segments - 1) / places)
        if chances[0] < 0.85:  # anywhere between its neighbours, or else one step
            state[at] = state[at - 1] + 1 + int(chances[2] * (state[at + 1] - state[at - 1] - 1))
        else:
            state[at] += 1 if chances[2] < 0.5 else -1
        hastings = 0.0
    is_long_enough = min(state[at] - state[at - 1], state[at + 1] - state[at]) >= min_length
    return hastings if is_long_enough else _IMPOSSIBLE


@kernel
def _leap(
    state: np.ndarray, scales: np.ndarray, first_bound: int, visited: Visited, chance: float
) -> float:
    """Propose a visited state. Only a state that is itself among them could be returned to.

    Modes can differ greatly in d, so the scales shift from those usual here to those usual there.
    """
    key = _key(state, first_bound)
    here, there = np.searchsorted(visited.keys, key), int(chance * len(visited.keys))
    if here == len(visited.keys) or visited.keys[here] != key or visited.keys[there] == key:
        return _IMPOSSIBLE
    for i in range(first_bound + visited.states[there, SEGMENTS] + 1):
        state[i] = visited.states[there, i]
    for i in range(len(scales)):
        scales[i] += visited.scales[there, i] - visited.scales[here, i]
    return math.log(visited.repeats[here] / visited.repeats[there])


@kernel
def _key(state: np.ndarray, first_bound: int) -> np.uint64:
    """A hash of the parents, in any order, and the changepoints."""
    key = np.uint64(0)
    for i in range(state[PARENTS]):
        key += _scramble(2 * state[FIRST_PARENT + i] + 1)
    for h in range(1, state[SEGMENTS]):
        key += _scramble(2 * state[first_bound + h])
    return key


@kernel
def _scramble(number: int) -> np.uint64:
    bits = np.uint64(number)
    for _ in range(3):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(31)
    return bits
