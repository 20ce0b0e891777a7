"""Markov chains over the histories of a non-stationary DBN."""

import math
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from dynnetkit.core.compiled import kernel
from dynnetkit.core.work import block_seeds, check_cancelled, run_blocks, spans
from dynnetkit.dynamic._nsdbn import moves
from dynnetkit.dynamic._nsdbn.bde_score import (
    Observations,
    Prior,
    gene_score,
    log_prior_of_changes,
    workspace,
)
from dynnetkit.dynamic._nsdbn.moves import (
    ADD_EDGE,
    CLOSE,
    DELETE_EDGE,
    EXCHANGE,
    OPEN,
    Hints,
    hints_from,
    propose_changes,
    propose_first,
    propose_window,
)
from dynnetkit.dynamic._shared.convergence import (
    Convergence,
    Diagnosis,
    Stopping,
    diagnose,
)

_MOVES_BETWEEN_CHECKS = 100_000
_IRRESISTIBLE = 1e6


class Draws(NamedTuple):
    """Histories along the first axis."""

    first: np.ndarray  # (draw, edge)
    changes: np.ndarray  # (draw, room), padded with -1
    log_posterior: np.ndarray


class Switches(NamedTuple):
    """All the changes of some draws, as one long table."""

    draw: np.ndarray
    time: np.ndarray
    edge: np.ndarray
    gain: np.ndarray  # 1 if the edge appears and -1 if it goes


class _Sampler(NamedTuple):
    """What a chain samples from, and how it proposes moves."""

    data: Observations
    prior: Prior
    menu: np.ndarray
    hints: Hints


def draws_per_chain(edges: int) -> int:
    """Fewer for a large network, to bound the memory."""
    return int(np.clip(2_000_000 // edges // 16 * 16, 256, 4096))


def sample(
    data: Observations,
    prior: Prior,
    menu: tuple[int, ...],
    known_times: np.ndarray,
    stopping: Stopping,
    seed: int,
    executor: Executor | None,
) -> tuple[Draws, Convergence]:
    """Run ever longer rounds until they converge. The last two are kept, chain after chain."""
    chains, max_moves = stopping.chains, stopping.max_moves
    edges, draws = len(data.source), draws_per_chain(len(data.source))
    room = (len(prior.of_count) - 1) * (len(prior.of_size) - 1) + 2
    changes = np.full((1, room), -1)
    changes[0, : len(known_times)] = known_times * edges + (data.source != data.target).argmax()
    states = [Draws(np.zeros((1, edges), bool), changes, np.zeros(1))] * chains
    seeds = block_seeds(seed, chains)

    def advance(weights: Prior, allowed: tuple[int, ...], kept: int, thin: int) -> list[Draws]:
        blocks = [(state, own.spawn(1)[0]) for state, own in zip(states, seeds, strict=True)]
        seen = switches(_join(states))
        hints = hints_from(seen.edge, seen.time, edges, len(data.first_row) - 1)
        chain = partial(_continue, _Sampler(data, weights, np.array(allowed), hints), kept, thin)
        return run_blocks(chain, blocks, f"Sampling {kept * thin:,} moves a chain", executor)

    length = max(min(max(100_000, 100 * edges), max_moves // 2), draws)
    warm_up = moves.UNKNOWN if menu == moves.KNOWN_NUMBER else menu
    states = advance(prior, warm_up, draws, length // draws)
    if menu == moves.KNOWN_NUMBER:
        # Transitions found freely start far better than random ones; now add any still lacking.
        eager = prior._replace(of_count=_IRRESISTIBLE * np.arange(len(prior.of_count)))
        states = advance(eager, (moves.CREATE,), 1, 10_000 + 100 * room)
        states = advance(prior, menu, draws, length // draws)
    done, earlier = length, [Draws(*(part[:0] for part in state)) for state in states]
    pooled = earlier[0]

    def one_round(this_length: int) -> tuple[Diagnosis, int, int]:
        nonlocal states, done, earlier, pooled, length
        length, states = this_length, advance(prior, menu, draws, this_length // draws)
        done += length // draws * draws
        pooled = _join([part for pair in zip(earlier, states, strict=True) for part in pair])
        # The next round is twice as long, so every second draw of this one is as far apart.
        earlier = [Draws(*(part[::2] for part in state)) for state in states]
        watched = _watched(pooled, len(data.first_row) - 1)
        return diagnose(watched.reshape(chains, len(watched) // chains, -1)), len(watched), done

    def next_length(_: Convergence) -> int:
        return 0 if done + length > max_moves else min(2 * length, max_moves - done)

    convergence = stopping.run(one_round, length, next_length)
    return pooled, convergence


def switches(draws: Draws) -> Switches:
    """List the changes, and work out from their order which are gains."""
    draw, place = np.nonzero(draws.changes >= 0)
    time, edge = np.divmod(draws.changes[draw, place], draws.first.shape[1])
    order = np.lexsort((time, edge, draw))
    draw, time, edge = draw[order], time[order], edge[order]
    history = draw * draws.first.shape[1] + edge
    earlier = np.arange(len(draw)) - np.searchsorted(history, history)
    return Switches(draw, time, edge, np.where(draws.first[draw, edge] == earlier % 2, 1, -1))


def transition_times(draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """The draw and the time of every transition."""
    time = draws.changes // draws.first.shape[1]
    draw, place = np.nonzero(np.diff(time, prepend=0) > 0)
    return draw, time[draw, place]


def _watched(draws: Draws, times: int) -> np.ndarray:
    """What chains must agree on: each edge's share of the time, and the number of epochs."""
    share, changed = draws.first.astype(np.float32), switches(draws)
    np.add.at(share, (changed.draw, changed.edge), changed.gain * (1 - changed.time / times))
    counts = np.bincount(transition_times(draws)[0], minlength=len(share))
    return np.hstack([share[:, share.var(axis=0) > 1e-3], counts[:, None] == np.unique(counts)])


def _join(parts: list[Draws]) -> Draws:
    return Draws(*map(np.concatenate, zip(*parts, strict=True)))


def _continue(
    sampler: _Sampler,
    draws: int,
    thin: int,
    block: tuple[Draws, np.random.SeedSequence],
) -> Draws:
    """Go on from a chain's last draw, keeping every ``thin``-th history."""
    last, random = block[0], np.random.default_rng(block[1])
    first, changes = last.first[-1].copy(), last.changes[-1].copy()
    kept = Draws(*(np.empty((draws, *part.shape[1:]), part.dtype) for part in last))
    for span in spans(draws, max(_MOVES_BETWEEN_CHECKS // thin, 1)):
        check_cancelled()
        part = Draws(*(whole[span] for whole in kept))
        _walk(sampler, thin, first, changes, part, workspace(sampler.data), random)
    return kept


@kernel
def _walk(
    sampler: _Sampler,
    thin: int,
    first: np.ndarray,
    changes: np.ndarray,
    kept: Draws,
    work: np.ndarray,
    random: np.random.Generator,
) -> None:
    """Metropolis-Hastings, in place. A move rescores only the genes whose parents it changes."""
    data, prior, menu, hints = sampler
    edges, times, genes = len(first), len(data.first_row) - 1, len(data.first_edge) - 1
    total = 0
    while changes[total] >= 0:
        total += 1
    proposed, heads, luck = changes.copy(), np.empty(len(changes) + 1, np.int64), np.empty(6)
    score, new_score, touched = np.empty(genes), np.empty(genes), np.empty(genes, np.int64)
    for gene in range(genes):
        score[gene] = gene_score(data, gene, first, changes[:total], work)
    log_prior = log_prior_of_changes(data, prior, changes[:total])
    count = _find_heads(changes, total, edges, heads)

    for draw in range(len(kept.first)):
        for _ in range(thin):
            move = menu[int(random.random() * len(menu))]
            for k in range(len(luck)):
                luck[k] = random.random()
            for k in range(total):
                proposed[k] = changes[k]
            if move in (ADD_EDGE, DELETE_EDGE, EXCHANGE):
                size, ratio, a, b = propose_first(move, data, first, proposed[:total], luck)
            elif move in (OPEN, CLOSE):
                size, ratio, a, b = propose_window(
                    move, proposed, heads[: count + 1], edges, times, hints, luck
                )
            else:
                size, ratio, a, b = propose_changes(
                    move, proposed, heads[: count + 1], edges, times, hints, luck
                )
            if ratio == -np.inf:
                continue
            _sort(proposed, size)
            new_prior = log_prior_of_changes(data, prior, proposed[:size])
            if new_prior == -np.inf:
                continue

            ratio += new_prior - log_prior + prior.of_edge * _switch(first, a, b)
            found = _touched(data.target, changes[:total], proposed[:size], a, b, touched)
            for k in range(found):
                new_score[k] = gene_score(data, touched[k], first, proposed[:size], work)
                ratio += new_score[k] - score[touched[k]]
            if math.log(random.random()) >= ratio:
                _switch(first, a, b)
                continue
            for k in range(found):
                score[touched[k]] = new_score[k]
            for k in range(max(size, total)):
                changes[k] = proposed[k] if k < size else -1
            total, log_prior, count = size, new_prior, _find_heads(changes, size, edges, heads)

        kept.log_posterior[draw] = log_prior + score.sum()
        for edge in range(edges):
            kept.first[draw, edge] = first[edge]
            kept.log_posterior[draw] += prior.of_edge * first[edge]
        for k in range(len(changes)):
            kept.changes[draw, k] = changes[k]


@kernel
def _find_heads(changes: np.ndarray, total: int, edges: int, heads: np.ndarray) -> int:
    """Note where each transition starts in ``changes``, and return their number."""
    count = 0
    for k in range(total):
        if k == 0 or changes[k] // edges != changes[k - 1] // edges:
            heads[count], count = k, count + 1
    heads[count] = total
    return count


@kernel
def _sort(values: np.ndarray, size: int) -> None:
    """By insertion, which is the fastest way for a short list that is nearly in order."""
    for k in range(1, size):
        while k > 0 and values[k] < values[k - 1]:
            values[k - 1], values[k], k = values[k], values[k - 1], k - 1


@kernel
def _switch(first: np.ndarray, a: int, b: int) -> int:
    """Switch two edges (-1 is none), and return how many more there are now."""
    gained = 0
    for edge in (a, b):
        if edge >= 0:
            first[edge] = not first[edge]
            gained += 1 if first[edge] else -1
    return gained


@kernel
def _touched(
    target: np.ndarray, old: np.ndarray, new: np.ndarray, a: int, b: int, genes: np.ndarray
) -> int:
    """List the targets of edges ``a`` and ``b``, and of changes in only one of two sorted lists."""
    found, i, j = 0, 0, 0
    while a >= 0 or b >= 0 or i < len(old) or j < len(new):
        if a >= 0 or b >= 0:
            change, a, b = max(a, b), min(a, b), -1
        elif j == len(new) or (i < len(old) and old[i] < new[j]):
            change, i = old[i], i + 1
        elif i == len(old) or new[j] < old[i]:
            change, j = new[j], j + 1
        else:
            i, j = i + 1, j + 1
            continue
        gene, place = target[change % len(target)], 0
        while place < found and genes[place] != gene:
            place += 1
        genes[place], found = gene, max(found, place + 1)
    return found
