"""Speed up a large TOM by skipping the parts of its matrix product that provably cannot matter.

With alike genes side by side, most neighbours u of two genes i and j lie in stretches where both
have only faint edges. Over such stretches, sum a_iu a_uj is replaced by what their mean weights
give. By the Cauchy-Schwarz inequality the error is at most the product of the lengths of the two
genes' deviations from those means, so each tile skips only as much as keeps every one of its
overlaps within ``TOLERANCE``. High powers and many samples let most be skipped; low powers, none.
"""

import numpy as np

from dynnetkit.core.work import check_cancelled, run_blocks, spans, steps, upper_tiles

TOLERANCE = 1e-4
_TILE, _STRETCH, _LANDMARKS = 1024, 512, 1500
_MOST_STRETCHES_AT_ONCE = 16


class Plan:
    """An ``order`` of the genes, and for each of the ``tiles`` the stretches that it can skip."""

    def __init__(self, weights: np.ndarray, connectivity: np.ndarray) -> None:
        genes = len(weights)
        self.order = _alike_order(weights)
        self.tiles = upper_tiles(genes, _TILE)
        self._edges = np.array([span.start for span in spans(genes, _STRETCH)] + [genes])
        self._widths = np.diff(self._edges).astype(weights.dtype)
        moments = run_blocks(
            lambda rows: self._moments(weights[self.order[rows]]),
            spans(genes, 64),
            "Looking for faint edges",
        )
        self._means, self._deviations = np.concatenate(moments, axis=1)
        # An overlap's denominator is at least the smaller of the two genes' floors.
        self._floors = np.maximum(connectivity[self.order], 1)[:, None]
        self._skips = {(a.start, b.start): self._choose(a, b) for a, b in self.tiles}
        self.share_skipped = float(np.mean(list(self._skips.values())))

    def _moments(self, rows: np.ndarray) -> np.ndarray:
        """Each row's mean, and sum of squared deviations from it, in each stretch."""
        rows = rows.take(self.order, axis=1)
        means = np.add.reduceat(rows, self._edges[:-1], axis=1) / self._widths
        squares = np.add.reduceat(np.square(rows, out=rows), self._edges[:-1], axis=1)
        return np.array([means, (squares - self._widths * means**2).clip(min=0)])

    def _choose(self, rows: slice, columns: slice) -> np.ndarray:
        """The mask of the faintest stretches that together stay within the tolerance."""
        sides = self._deviations[rows], self._deviations[columns]
        faintest = np.argsort(sides[0].max(axis=0) + sides[1].max(axis=0))
        left, right = (np.sqrt(side[:, faintest].cumsum(axis=1)) for side in sides)
        error = np.maximum(
            (left / self._floors[rows]).max(axis=0) * right.max(axis=0),
            left.max(axis=0) * (right / self._floors[columns]).max(axis=0),
        )
        return (error <= TOLERANCE)[np.argsort(faintest)]

    def shared_neighbours(self, weights: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """One tile of ``weights @ weights``, where ``weights`` is already in ``order``."""
        skip = self._skips[rows.start, columns.start]
        shared = (self._means[rows] * (self._widths * skip)) @ self._means[columns].T
        kept = np.flatnonzero(~skip)
        # Neighbouring stretches are multiplied as one, which BLAS does faster.
        ends = (np.diff(kept) > 1) | (kept[1:] % _MOST_STRETCHES_AT_ONCE == 0)
        for run in filter(len, np.split(kept, np.flatnonzero(ends) + 1)):
            check_cancelled()
            part = slice(self._edges[run[0]], self._edges[run[-1] + 1])
            shared += weights[rows, part] @ weights[columns, part].T
        return shared


def _alike_order(weights: np.ndarray) -> np.ndarray:
    """Cluster a few landmark genes, and put every gene beside the landmark that it is nearest."""
    from scipy.cluster import hierarchy  # slow to import, and small networks never need it

    landmarks = np.arange(0, len(weights), max(len(weights) // _LANDMARKS, 1))
    among = np.abs(weights[np.ix_(landmarks, landmarks)])[np.triu_indices(len(landmarks), 1)]
    # The root keeps a few strong edges from outweighing the rest in an average.
    tree = hierarchy.linkage(1 - among.clip(max=1) ** 0.25, "average")
    landmarks = landmarks[hierarchy.leaves_list(tree)]
    nearest = run_blocks(
        lambda rows: np.abs(weights[rows].take(landmarks, axis=1)).argmax(axis=1),
        spans(len(weights), 2048),
        "Grouping alike genes",
    )
    return np.argsort(np.concatenate(nearest), kind="stable")


def reorder(matrix: np.ndarray, order: np.ndarray) -> None:
    """Make ``matrix`` into ``matrix[order][:, order]`` with one spare row, cycle by cycle."""
    moves, is_placed = [], np.zeros(len(order), bool)
    for start in range(len(order)):
        row = start
        while not is_placed[row]:
            is_placed[row] = True
            moves.append((start, row))
            row = order[row]
    for some in steps(spans(len(moves), 1024), "Reordering genes"):
        for start, row in moves[some]:
            if row == start:
                spare = matrix[start].copy()
            source = spare if order[row] == start else matrix[order[row]]
            source.take(order, out=matrix[row], mode="clip")
