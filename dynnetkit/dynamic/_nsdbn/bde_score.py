"""The posterior of a non-stationary DBN: the BDe score and the priors.

A history is ``first``, which says of each edge whether the first epoch has it, and ``changes``,
a sorted list of ``time * edges + edge``: from that time on, the edge is switched. The changes
that share a time form one transition.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from dynnetkit.core.compiled import kernel
from dynnetkit.dynamic._shared.levels import discretise
from dynnetkit.dynamic._shared.transitions import Transitions

_ALL = np.uint64(2**64 - 1)


class Observations(NamedTuple):
    """Levels as sets of rows, 64 rows to a word, so that counting is AND and a bit count."""

    before: np.ndarray  # (gene, level, word)
    after: np.ndarray  # likewise, without the rows where the gene was not measured
    first_row: np.ndarray  # (time + 1,): rows are in the order of time
    source: np.ndarray  # (edge,): edges are in the order of their targets
    target: np.ndarray
    first_edge: np.ndarray  # (gene + 1,)
    fan_in: int
    equivalent_samples: float


class Prior(NamedTuple):
    """Log prior weights."""

    of_count: np.ndarray  # of one choice of times, by the number of transitions
    of_size: np.ndarray  # of one set of changes, by its size
    of_edge: float  # of each edge in the first epoch


def observations(
    design: Transitions, levels: int, own_lag: bool, fan_in: int, equivalent_samples: float
) -> Observations:
    """Discretise and pack ``design``, and list its possible edges."""
    order = np.argsort(design.position, kind="stable")

    def packed(level: np.ndarray) -> np.ndarray:
        is_at = level[order].T[:, None] == np.arange(levels)[:, None]
        padded = np.pad(is_at, [(0, 0), (0, 0), (0, -len(order) % 64)])
        return np.ascontiguousarray(np.packbits(padded, axis=2, bitorder="little")).view("<u8")

    is_edge = np.diag(design.usable & own_lag)
    for gene, sources in enumerate(is_edge):
        sources[design.regulators[design.candidates(gene)]] = True
    target, source = (np.ascontiguousarray(ends) for ends in np.nonzero(is_edge))
    return Observations(
        before=packed(discretise(design, design.before, levels)),
        after=packed(np.where(design.measured, discretise(design, design.after, levels), -1)),
        first_row=np.searchsorted(design.position[order], np.arange(len(design.times) + 1)),
        source=source,
        target=target,
        first_edge=np.searchsorted(target, np.arange(len(is_edge) + 1)),
        fan_in=int(fan_in),
        equivalent_samples=float(equivalent_samples),
    )


def geometric_prior(
    data: Observations,
    *,
    epochs: int,
    epoch_penalty: float,
    changes: int,
    change_penalty: float,
    edge_penalty: float,
) -> Prior:
    """Truncated geometric priors on how many; which times and which edges is then uniform.

    Dividing by the number of ways to choose matters: otherwise long series and many genes
    would favour many transitions merely because there are more places to put them.
    """

    def log_ways(total: int, chosen: np.ndarray) -> np.ndarray:
        return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

    free_times, edges = len(data.first_row) - 2, int((data.source != data.target).sum())
    counts, sizes = np.arange(min(epochs, free_times + 1)), np.arange(min(changes, edges) + 1)
    of_size = -change_penalty * sizes - logsumexp(-change_penalty * sizes[1:])
    return Prior(
        of_count=-epoch_penalty * counts - log_ways(free_times, counts),
        of_size=of_size - log_ways(edges, sizes),
        of_edge=-float(edge_penalty),
    )


@kernel
def log_prior_of_changes(data: Observations, prior: Prior, changes: np.ndarray) -> float:
    """The prior of sorted ``changes``; -inf if they break a bound or repeat."""
    edges, total, transitions, size = len(data.source), 0.0, 0, 0
    for k in range(len(changes)):
        edge, is_last = changes[k] % edges, k == len(changes) - 1
        size += 1
        if size >= len(prior.of_size) or data.source[edge] == data.target[edge]:
            return -np.inf
        if is_last or changes[k + 1] // edges != changes[k] // edges:
            total, transitions, size = total + prior.of_size[size], transitions + 1, 0
        elif changes[k + 1] == changes[k]:
            return -np.inf
    return total + prior.of_count[transitions] if transitions < len(prior.of_count) else -np.inf


@kernel
def gene_score(
    data: Observations, gene: int, first: np.ndarray, changes: np.ndarray, work: np.ndarray
) -> float:
    """The sum of BDe scores over the intervals in which ``gene`` keeps its parents."""
    edges, times, parents = len(first), len(data.first_row) - 1, work[0]
    size, own = 0, 0
    for edge in range(data.first_edge[gene], data.first_edge[gene + 1]):
        if first[edge]:
            parents[size] = data.source[edge]
            size, own = size + 1, own + (data.source[edge] == gene)

    total, start = 0.0, 0
    for k in range(len(changes) + 1):
        time, edge = divmod(changes[k], edges) if k < len(changes) else (times, -1)
        if edge >= 0 and data.target[edge] != gene:
            continue
        if time > start:
            if size - own > data.fan_in:
                return -np.inf
            total += _bde(data, gene, size, data.first_row[start], data.first_row[time], work)
            start = time
        place = 0
        while place < size and parents[place] != data.source[edge]:
            place += 1
        if place < size:
            parents[place], size = parents[size - 1], size - 1
        else:
            parents[size], size = data.source[edge], size + 1
    return total


@kernel
def _bde(
    data: Observations, gene: int, size: int, start: int, stop: int, work: np.ndarray
) -> float:
    """Σⱼ [log Γ(aⱼ) / Γ(aⱼ + Nⱼ) + Σₖ log Γ(aⱼₖ + Nⱼₖ) / Γ(aⱼₖ)] on rows ``start`` to ``stop``.

    Nⱼₖ counts the rows with the parents in configuration j and the gene at level k. The
    pseudocounts a share out the equivalent samples evenly over rows and configurations.
    """
    levels = data.before.shape[1]
    configurations = levels**size
    for cell in range(configurations * levels):
        work[2, cell] = 0
    for word in range(start // 64, (stop + 63) // 64):
        low, high = max(start - 64 * word, 0), max(64 * word + 64 - stop, 0)
        work[1, 0], known = (_ALL << np.uint64(low)) & (_ALL >> np.uint64(high)), 1
        for place in range(size):  # each parent splits the sets of rows so far by its level
            for level in range(levels - 1, -1, -1):
                rows = np.int64(data.before[work[0, place], level, word])
                for j in range(known):
                    work[1, level * known + j] = work[1, j] & rows
            known *= levels
        for level in range(levels):
            rows = np.int64(data.after[gene, level, word])
            for j in range(configurations):
                work[2, j * levels + level] += _bit_count(work[1, j] & rows)

    of_row = data.equivalent_samples * (stop - start) / data.first_row[-1] / configurations
    of_cell = of_row / levels
    empty_row, empty_cell, total = math.lgamma(of_row), math.lgamma(of_cell), 0.0
    for j in range(configurations):
        seen = 0
        for cell in range(j * levels, (j + 1) * levels):
            if work[2, cell]:
                total += math.lgamma(of_cell + work[2, cell]) - empty_cell
                seen += work[2, cell]
        if seen:
            total += empty_row - math.lgamma(of_row + seen)
    return total


@kernel
def _bit_count(word: int) -> int:
    count = 0
    while word:  # the compiler turns this loop into one instruction
        word, count = word & (word - 1), count + 1
    return count


def workspace(data: Observations) -> np.ndarray:
    """Room for a gene's parents, their sets of rows and their counts."""
    genes, levels, _ = data.before.shape
    return np.zeros((3, max(genes + 1, levels ** (data.fan_in + 2))), np.int64)
