"""Take out of a time course what genes can share without regulating each other.

Where an arm has replicates, that is the mean at each time and each subject's own level. If both
genes have a clear mean response, it is also each subject's strength and timing of that response.
An arm with one series has no such mean, so it loses its slow waves instead.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from dynnetkit.dynamic._shared.transitions import Transitions

_REPLICATED = 1.5  # rows at each time
_TIMES_PER_WAVE, _MOST_WAVES = 4, 30
_CLEAR_RESPONSE = 3.0  # as an F ratio of the time means
_SHORTEST_SCALED = 5
_RIDGE = 1e-9  # the columns overlap, and this makes their equations solvable

Remover = Callable[[np.ndarray], np.ndarray]


class Trends:
    """The trends of one design, as the columns of a sparse regression."""

    def __init__(self, design: Transitions) -> None:
        self._design = design
        self._cell = _numbered(design.arm, design.clock)
        arm = _numbered(design.arm)
        cells_in_arm = np.bincount(arm[np.unique(self._cell, return_index=True)[1]])
        self._is_replicated = (np.bincount(arm) >= _REPLICATED * cells_in_arm)[arm]
        # Other animals at each time, one at a time, follow each other as a series does.
        is_alone = np.bincount(_numbered(design.sample)).max() == 1
        is_strung = is_alone & ~self._is_replicated
        self._series = _numbered(arm, np.where(is_strung, -1, design.sample))

    @property
    def freedom(self) -> int:
        """The degrees of freedom that are left to a gene without gaps or a clear response."""
        return self._freedom(np.ones(len(self._cell), bool), self._columns)

    def earlier(self, values: np.ndarray) -> np.ndarray:
        """``values(row, gene)`` one step earlier; a series' first row gets the series' mean."""
        order = np.lexsort((self._design.clock, self._series))
        follows = np.diff(self._series[order]) == 0
        is_followed = np.bincount(self._series)[self._series] > 1
        earlier = _means(values, self._series) * is_followed[:, None]
        earlier[order[1:][follows]] = values[order[:-1][follows]]
        return earlier

    def of(self, target: int, regulators: np.ndarray) -> tuple[np.ndarray, Remover, int]:
        """The target's rows, a function that takes trends out of them, and the freedom left."""
        rows, own = self._design.measured[:, target], self._responses(target, regulators)
        if rows.all() and not own:
            return rows, *self._usual
        columns = sparse.hstack([self._columns, *own], format="csr")
        return rows, _remover(columns[rows]), self._freedom(rows, columns)

    @cached_property
    def _usual(self) -> tuple[Remover, int]:
        return _remover(self._columns), self.freedom

    @cached_property
    def _columns(self) -> sparse.csr_array:
        design, is_replicated = self._design, self._is_replicated
        has_level = np.bincount(self._series)[self._series] > 1
        columns = [_by(self._cell, is_replicated), _by(self._series, has_level)]
        for arm in np.unique(design.arm[~is_replicated]):
            rows = design.arm == arm
            times = np.unique(design.clock[rows])
            place = (np.searchsorted(times, design.clock) + 0.5) / len(times)
            waves = 1 + np.arange(min(len(times) // _TIMES_PER_WAVE + 1, _MOST_WAVES))
            columns.append(sparse.csr_array(rows[:, None] * np.cos(np.pi * np.outer(place, waves))))
        return sparse.hstack(columns, format="csr")

    @cached_property
    def _response(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's mean response, and whether that is clear in the row's arm; (row, gene)."""
        arm, cell = _numbered(self._design.arm), self._cell
        values = self._design.after - _means(self._design.after, self._series)
        curve = _means(values, cell)
        replicates = 1 / _means(1 / np.bincount(cell)[cell, None], arm)
        between, within = _means(curve**2, arm), _means((values - curve) ** 2, arm)
        is_long = np.bincount(self._series)[self._series] >= _SHORTEST_SCALED
        is_clear = between * (replicates - 1) > _CLEAR_RESPONSE * within
        return curve, is_clear & (self._is_replicated & is_long)[:, None]

    def _responses(self, target: int, regulators: np.ndarray) -> list[sparse.csr_array]:
        """For each subject, the target's mean response and that of one step earlier."""
        curve, is_clear = self._response
        rows = is_clear[:, target] & is_clear[:, regulators].any(axis=1)
        if not rows.any():
            return []
        shapes = curve[:, [target]], self.earlier(curve[:, [target]])
        return [_by(self._series, rows * shape[:, 0]) for shape in shapes]

    def _freedom(self, rows: np.ndarray, columns: sparse.csr_array) -> int:
        """Rows less columns. In an arm, the subjects' levels add up to its time means."""
        has_both = rows & self._is_replicated & (np.bincount(self._series)[self._series] > 1)
        used = np.count_nonzero(abs(columns[rows]).sum(axis=0))
        return int(rows.sum() - used + len(np.unique(self._design.arm[has_both])))


def _numbered(*labels: np.ndarray) -> np.ndarray:
    return np.unique(np.column_stack(labels), axis=0, return_inverse=True)[1].ravel()


def _by(group: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    """A column for each group, with ``values`` in its rows."""
    return sparse.csr_array((values.astype(float), (np.arange(len(group)), group)))


def _means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each row of ``values(row, gene)``, the mean of its group."""
    return (_by(group, 1 / np.bincount(group)[group]).T @ values)[group]


def _remover(columns: sparse.csr_array) -> Remover:
    solve = splu((columns.T @ columns + _RIDGE * sparse.eye_array(columns.shape[1])).tocsc()).solve
    return lambda values: values - columns @ solve(columns.T @ values)
