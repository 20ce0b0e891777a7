"""Local networks: a centre gene, its neighbours, and all the edges among them."""

import numpy as np
from scipy import special

from dynnetkit.core.compiled import kernel
from dynnetkit.core.memory import require_memory
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.tipping._background import neighbourhoods
from dynnetkit.tipping._moments import means, quotient, residuals, sum_of_squares

FEWEST_CENTRES = 10


class LocalNetworks:
    """Counts flagged items, the genes followed by the edges, in the network of each centre.

    An item is listed with the centres that hold it: a gene with itself and its neighbours, an
    edge with the centres next to both its ends. So a count visits only the flagged items.
    """

    def __init__(self, edges: np.ndarray, genes: int, centres: np.ndarray) -> None:
        near = neighbourhoods(edges, genes)
        self.edges, self.genes, self.centres = edges, genes, centres
        self.nodes = np.diff(near.indptr)[centres]
        near = near[:, centres]
        starts, holders = near.indptr.astype(np.int64), near.indices.astype(np.int32)
        most = int(np.diff(starts)[edges].min(axis=0).sum())
        require_memory(8 * most, "Listing the local networks", "Use a sparser network.")
        edge_ends, edge_holders = _shared(starts, holders, edges, len(centres), most)
        self._starts = np.concatenate([starts, starts[-1] + edge_ends])
        self._holders = np.concatenate([holders, edge_holders])
        self.items = np.bincount(self._holders, minlength=len(centres))

    def count(self, flags: np.ndarray) -> np.ndarray:
        """How many of each local network's items are flagged."""
        if 2 * np.count_nonzero(flags) > len(flags):
            return self.items - self.count(~flags)
        return _tally(self._starts, self._holders, np.flatnonzero(flags), len(self.centres))


def differ_from_control(case: np.ndarray, control: np.ndarray) -> np.ndarray:
    """Which genes differ between the arms at some time: an F test at an FDR of 0.05.

    F = mean over times of (difference of means)² / (1/n₁ + 1/n₂), over the variance pooled
    within all times and both arms. Pooling gives power with three animals, and it means that
    shuffling the fluctuations across times selects the very same genes.
    """
    counts = [np.sum(~np.isnan(arm), axis=1) for arm in (case, control)]
    weight = quotient(counts[0] * counts[1], counts[0] + counts[1])
    times = (weight > 0).sum(axis=0)
    between = quotient(np.nansum(weight * (means(case) - means(control)) ** 2, axis=0), times)
    (x, x_freedom), (y, y_freedom) = residuals(case), residuals(control)
    freedom = (x_freedom + y_freedom).sum(axis=0)
    variance = quotient((sum_of_squares(x) + sum_of_squares(y)).sum(axis=0), freedom)
    p_value = special.fdtrc(times, freedom, quotient(between, variance, np.nan))
    return false_discovery_rate(p_value) <= FDR


def choose_centres(
    edges: np.ndarray, case: np.ndarray, control: np.ndarray | None
) -> tuple[np.ndarray, list[str]]:
    """The genes with a neighbour or, given a control arm, those of them that differ from it."""
    linked = np.unique(edges)
    if control is None:
        return linked, []
    chosen = linked[differ_from_control(case, control)[linked]]
    if len(chosen) >= min(FEWEST_CENTRES, len(linked)):
        return chosen, []
    return linked, [
        f"Too few genes ({len(chosen)}) differ from the control arm, so every gene is a centre."
    ]


@kernel
def _shared(
    starts: np.ndarray, holders: np.ndarray, edges: np.ndarray, centres: int, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The centres that hold both ends of each edge, and where each edge's list ends."""
    ends, shared = np.empty(edges.shape[1], np.int64), np.empty(most + 1, np.int32)
    marked_by = np.full(centres, -1, np.int32)
    size = 0
    for edge in range(edges.shape[1]):
        a, b = edges[0, edge], edges[1, edge]
        if edge == 0 or a != edges[0, edge - 1]:
            for place in range(starts[a], starts[a + 1]):
                marked_by[holders[place]] = a
        for place in range(starts[b], starts[b + 1]):
            shared[size] = holders[place]
            size += marked_by[holders[place]] == a
        ends[edge] = size
    return ends, shared[:size]


@kernel
def _tally(starts: np.ndarray, holders: np.ndarray, items: np.ndarray, centres: int) -> np.ndarray:
    counts = np.zeros(centres, np.int64)
    for item in items:
        for place in range(starts[item], starts[item + 1]):
            counts[holders[place]] += 1
    return counts
