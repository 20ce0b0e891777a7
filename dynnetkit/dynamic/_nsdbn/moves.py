"""The Metropolis-Hastings moves between the histories of a non-stationary DBN.

The first ten are those of Robinson and Hartemink (2010). In theirs, a change switches its edge
from then on, so an edge that is always present cannot become one that appears late without
first being lost. Here a coin decides whether the time after or the time before is switched.
``REPLACE`` and ``EXCHANGE`` swap rival edges in one step. ``OPEN`` and ``CLOSE`` switch an edge
for a while, where either of the two changes alone would fit badly.

Where the chains of a non-stationary DBN propose new changes.

A change that half of all histories hold is hit once in thousands of blind guesses, so chains
would seldom cross between those with it and those without. Each round therefore proposes the
changes that the round before has seen. Hints stay fixed within a round and enter the Hastings
factor, so they alter how fast the posterior is explored and not what it is.
"""

import math
from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import kernel
from dynnetkit.dynamic._nsdbn.bde_score import Observations

ADD_EDGE, DELETE_EDGE, ADD_CHANGE, DELETE_CHANGE, MOVE_CHANGE = range(5)
SHIFT, MERGE, SPLIT, CREATE, DELETE, REPLACE, EXCHANGE, RELOCATE, OPEN, CLOSE = range(5, 15)
# A move and its reverse are listed equally often, so the choice of move cancels in the ratio.
KNOWN_TIMES = (ADD_EDGE, DELETE_EDGE, ADD_CHANGE, DELETE_CHANGE, MOVE_CHANGE, REPLACE, EXCHANGE)
KNOWN_NUMBER = (*KNOWN_TIMES, SHIFT, SHIFT, RELOCATE)
UNKNOWN = (*KNOWN_NUMBER, MERGE, SPLIT, CREATE, DELETE, CREATE, DELETE, OPEN, CLOSE)
# What a move returns: the new number of changes, the log of the Hastings factor, and up to two
# edges (else -1) to switch in the first epoch.
Proposal = tuple[int, float, int, int]
_IMPOSSIBLE = (0, -np.inf, -1, -1)
_PERIODS = 32
_BLIND = 0.3  # the share of proposals that ignore what was seen


@kernel
def propose_first(
    move: int, data: Observations, first: np.ndarray, changes: np.ndarray, luck: np.ndarray
) -> Proposal:
    """Add, delete or exchange one gene's edges. ``luck`` holds uniform random numbers."""
    gene = int(luck[0] * (len(data.first_edge) - 1))
    low, high = data.first_edge[gene], data.first_edge[gene + 1]
    present = 0
    for edge in range(low, high):
        present += first[edge]
    absent = high - low - present
    choices = absent if move == ADD_EDGE else present
    if choices == 0:
        return _IMPOSSIBLE
    edge, to_pass = low - 1, int(luck[1] * choices)
    while to_pass >= 0:
        edge += 1
        to_pass -= first[edge] != (move == ADD_EDGE)

    if move == ADD_EDGE:
        return len(changes), math.log(absent / (present + 1)), edge, -1
    if move == DELETE_EDGE:
        return len(changes), math.log(present / (absent + 1)), edge, -1
    other = low + int(luck[2] * (high - low))  # the two edges trade their whole histories
    for k in range(len(changes)):
        changed = changes[k] % len(first)
        changes[k] += (other - edge) * (int(changed == edge) - int(changed == other))
    return (len(changes), 0.0, -1, -1) if first[other] else (len(changes), 0.0, edge, other)


class Hints(NamedTuple):
    """Chances by edge and period. Within a period, all ``span`` times are alike."""

    cumulative: np.ndarray  # (edge * periods + period + 1,), from 0 to 1
    periods: int
    span: int


@kernel
def propose_changes(
    move: int,
    changes: np.ndarray,
    heads: np.ndarray,
    edges: int,
    times: int,
    hints: Hints,
    luck: np.ndarray,
) -> Proposal:
    """Edit ``changes``, leaving them unsorted. Transition i is ``heads[i]`` to ``heads[i + 1]``."""
    transitions, total = len(heads) - 1, heads[-1]
    new_edge, new_time = suggest(hints, -1, luck[0], luck[1])
    new_flip = new_edge if luck[2] < 0.5 else -1
    if move == CREATE:
        if not _is_free(changes, total, edges, times, new_time):
            return _IMPOSSIBLE
        changes[total] = new_time * edges + new_edge
        chance = chance_of_change(hints, new_edge, new_time)
        return total + 1, -math.log(chance * (transitions + 1)), new_flip, -1
    if transitions < (2 if move == MERGE else 1):
        return _IMPOSSIBLE

    i = int(luck[3] * (transitions - (move == MERGE)))
    low, high = heads[i], heads[i + 1]
    size, k = high - low, low + int(luck[4] * (high - low))
    time, edge = divmod(changes[k], edges)
    flip = edge if luck[5] < 0.5 else -1

    if move == ADD_CHANGE:
        changes[total] = time * edges + new_edge
        return total + 1, -math.log(chance_of_edge(hints, new_edge) * (size + 1)), new_flip, -1
    if move == DELETE_CHANGE and size > 1:
        changes[k] = changes[total - 1]
        return total - 1, math.log(chance_of_edge(hints, edge) * size), flip, -1
    if move == DELETE and size == 1:
        changes[k] = changes[total - 1]
        return total - 1, math.log(chance_of_change(hints, edge, time) * transitions), flip, -1
    if move == MOVE_CHANGE and size > 1:
        j = int(luck[1] * transitions)
        changes[k] = changes[heads[j]] // edges * edges + edge
        return total, math.log(size / (heads[j + 1] - heads[j] + (j != i))), -1, -1
    if move == REPLACE:
        changes[k] = time * edges + new_edge
        odds = chance_of_edge(hints, edge) / chance_of_edge(hints, new_edge)
        return total, math.log(odds), flip, new_flip
    if move == RELOCATE and size == 1 and _is_free(changes, total, edges, times, new_time):
        changes[k] = new_time * edges + new_edge
        odds = chance_of_change(hints, edge, time) / chance_of_change(hints, new_edge, new_time)
        return total, math.log(odds), flip, new_flip

    if move == SHIFT:  # steps of every scale, as a time may be sharp or vague
        step = int(times ** luck[1]) * (1 if luck[2] < 0.5 else -1)
        if _is_free(changes, total, edges, times, time + step):
            for k in range(low, high):
                changes[k] += step * edges
            return total, 0.0, -1, -1
    if move == MERGE:
        end = heads[i + 2]
        gap = (changes[end] // edges if end < total else times) - time - 1
        for k in range(high, end):
            changes[k] = time * edges + changes[k] % edges
        return total, -math.log(gap * (2.0 ** (end - low) - 2)), -1, -1
    if move == SPLIT and size > 1:
        gap = (changes[high] // edges if high < total else times) - time - 1
        if gap > 0:
            subsets = (1 << size) - 2
            later, step = 1 + int(luck[0] * subsets), 1 + int(luck[1] * gap)
            for k in range(size):
                changes[low + k] += (later >> k & 1) * step * edges
            return total, math.log(gap * subsets), -1, -1
    return _IMPOSSIBLE


@kernel
def propose_window(
    move: int,
    changes: np.ndarray,
    heads: np.ndarray,
    edges: int,
    times: int,
    hints: Hints,
    luck: np.ndarray,
) -> Proposal:
    """Add or remove two consecutive changes of one edge, each a transition by itself."""
    transitions, total = len(heads) - 1, heads[-1]
    if move == OPEN:
        edge, one = suggest(hints, -1, luck[0], luck[1])
        _, other = suggest(hints, edge, luck[2], luck[3])
        start, end = min(one, other), max(one, other)
        is_possible = start < end and _is_free(changes, total, edges, times, start)
        for k in range(total):
            is_possible &= changes[k] % edges != edge or not start < changes[k] // edges < end
        if not is_possible or not _is_free(changes, total, edges, times, end):
            return _IMPOSSIBLE
        changes[total], changes[total + 1] = start * edges + edge, end * edges + edge
        chance = _chance_of_window(hints, edge, start, end)
        return total + 2, -math.log(chance * (transitions + 2)), -1, -1

    i = int(luck[0] * transitions)
    if transitions < 2 or heads[i + 1] - heads[i] > 1:
        return _IMPOSSIBLE
    start, edge = divmod(changes[heads[i]], edges)
    later = heads[i] + 1
    while later < total and changes[later] % edges != edge:
        later += 1
    for j in range(i + 1, transitions):
        if heads[j] == later == heads[j + 1] - 1:
            chance = _chance_of_window(hints, edge, start, changes[later] // edges)
            changes[later] = changes[total - 1]
            changes[heads[i]] = changes[total - 2]
            return total - 2, math.log(chance * transitions), -1, -1
    return _IMPOSSIBLE


@kernel
def _chance_of_window(hints: Hints, edge: int, start: int, end: int) -> float:
    both = chance_of_change(hints, edge, start) * chance_of_change(hints, edge, end)
    return 2 * both / chance_of_edge(hints, edge)


@kernel
def _is_free(changes: np.ndarray, total: int, edges: int, times: int, time: int) -> bool:
    """Whether a new transition may lie at ``time``."""
    is_free = 0 < time < times
    for k in range(total):
        is_free &= not time * edges <= changes[k] < (time + 1) * edges
    return is_free


def hints_from(edge: np.ndarray, time: np.ndarray, edges: int, times: int) -> Hints:
    """Favour the changes listed by ``edge`` and ``time``; with none, all are alike."""
    span = max(math.ceil((times - 1) / _PERIODS), 1)
    periods = max(math.ceil((times - 1) / span), 1)
    seen = np.bincount(edge * periods + (time - 1) // span, minlength=edges * periods)
    # The root lifts rare changes, which need the help, towards those that every history holds.
    weight = np.sqrt(seen)
    weight += _BLIND / (1 - _BLIND) * weight.mean() or 1
    cumulative = np.append(0, weight.cumsum())
    return Hints(cumulative / cumulative[-1], periods, span)


@kernel
def suggest(hints: Hints, edge: int, cell_luck: float, time_luck: float) -> tuple[int, int]:
    """Draw a change of ``edge``, or of any if that is -1. Its time may lie past the end."""
    cumulative, low, high = hints.cumulative, 0, len(hints.cumulative) - 1
    if edge >= 0:
        low, high = edge * hints.periods, (edge + 1) * hints.periods
    point = cumulative[low] + cell_luck * (cumulative[high] - cumulative[low])
    cell = min(np.searchsorted(cumulative, point, side="right"), high) - 1
    edge, period = divmod(cell, hints.periods)
    return edge, 1 + period * hints.span + int(time_luck * hints.span)


@kernel
def chance_of_edge(hints: Hints, edge: int) -> float:
    """That ``suggest`` draws this edge, at whatever time."""
    return hints.cumulative[(edge + 1) * hints.periods] - hints.cumulative[edge * hints.periods]


@kernel
def chance_of_change(hints: Hints, edge: int, time: int) -> float:
    """That ``suggest`` draws this edge and time."""
    cell = edge * hints.periods + (time - 1) // hints.span
    return (hints.cumulative[cell + 1] - hints.cumulative[cell]) / hints.span
