"""Pearson, Spearman and biweight correlation between rows, pairwise over missing values.

Each method turns a row into a unit vector, so that correlations are one matrix product. Only
pairs with a gap are then redone, on the samples that both rows have.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from dynnetkit.core.compiled import kernel
from dynnetkit.core.errors import check_choice, check_number
from dynnetkit.core.stats.bicor_spearman import (
    FEWEST_SHARED,
    SortedRows,
    pairwise_bicor,
    pairwise_spearman,
    sort_rows,
)
from dynnetkit.core.stats.scaling import unit_vectors
from dynnetkit.core.work import run_blocks, upper_tiles

METHODS = ("pearson", "spearman", "bicor")
TILE = 512


class Gapped(NamedTuple):
    """Rows in which gaps hold zeros. Row i lacks ``samples[starts[i]:starts[i + 1]]``."""

    values: np.ndarray
    by_sample: np.ndarray  # the values, transposed
    starts: np.ndarray
    samples: np.ndarray
    totals: np.ndarray  # of each row: its sum, and its sum of squares
    rounding: float


class Profiles:
    """The rows of a matrix, made ready to be correlated by one method."""

    def __init__(
        self,
        values: np.ndarray,
        method: str = "pearson",
        *,
        max_outliers: float = 1.0,
        dtype: DTypeLike = np.float64,
    ) -> None:
        check_choice("correlation", method, METHODS)
        check_number("max_outliers", max_outliers, 1e-6, 1)
        self.values = np.ascontiguousarray(values, dtype=np.float64)
        self.method, self.max_outliers = method, float(max_outliers)
        self.present = ~np.isnan(self.values)
        self.has_gap = self.present.sum(axis=1) < self.values.shape[1]
        unit = unit_vectors(self.values) if method == "pearson" else self._sorted.unit
        self.is_flat = ~unit.any(axis=1) | (self.present.sum(axis=1) < FEWEST_SHARED)
        self.unit = unit.astype(dtype, copy=False)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _sorted(self) -> SortedRows:
        return sort_rows(self.values, self.method == "bicor", self.max_outliers)

    @cached_property
    def _gapped(self) -> Gapped:
        return gapped(self.unit, self.present)

    def tile(self, rows: slice, columns: slice, other: "Profiles | None" = None) -> np.ndarray:
        """Correlations of these ``rows`` with the rows ``columns`` of ``other``, or of these.

        NaN where a pair shares under three samples, or one of the two is constant on them.
        """
        other = self if other is None else other
        r = self.unit[rows] @ other.unit[columns].T
        has_gaps = self.has_gap[rows].any() or other.has_gap[columns].any()
        if has_gaps and self.method == "pearson":
            to_pearson(r, self._gapped, rows.start or 0, other._gapped, columns.start or 0)
        elif has_gaps:
            self._mend_robust(r, rows, other, columns)
        r[self.is_flat[rows]] = np.nan
        r[:, other.is_flat[columns]] = np.nan
        return np.clip(r, -1, 1, out=r)

    def matrix(self) -> np.ndarray:
        """All correlations among the rows."""
        r = np.empty((len(self), len(self)), self.unit.dtype)

        def fill(tile: tuple[slice, slice]) -> None:
            rows, columns = tile
            r[rows, columns] = block = self.tile(rows, columns)
            r[columns, rows] = block.T

        run_blocks(fill, upper_tiles(len(self), TILE), "Correlating genes")
        return r

    def alike(self, values: np.ndarray) -> "Profiles":
        """Other rows, made ready in the same way."""
        return Profiles(values, self.method, max_outliers=self.max_outliers, dtype=self.unit.dtype)

    def against(self, values: np.ndarray) -> np.ndarray:
        """Correlations of each row with each row of ``values``."""
        return self.tile(slice(None), slice(None), self.alike(values))

    def _mend_robust(self, r: np.ndarray, rows: slice, other: "Profiles", columns: slice) -> None:
        def redone(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            if self.method == "spearman":
                return pairwise_spearman(self._sorted, left, other._sorted, right)
            return pairwise_bicor(self._sorted, left, other._sorted, right, self.max_outliers)

        left, right = np.arange(len(self))[rows], np.arange(len(other))[columns]
        left_gap, right_gap = self.has_gap[rows], other.has_gap[columns]
        r[left_gap] = redone(left[left_gap], right)
        r[np.ix_(~left_gap, right_gap)] = redone(left[~left_gap], right[right_gap])


def gapped(values: np.ndarray, present: np.ndarray) -> Gapped:
    """Index the gaps of ``values``."""
    sums = values.sum(axis=1, dtype=float), np.einsum("ij,ij->i", values, values, dtype=float)
    return Gapped(
        values,
        np.ascontiguousarray(values.T),
        np.cumsum([0, *(~present).sum(axis=1)]).astype(np.uint32),  # unsigned indices are faster
        np.nonzero(~present)[1].astype(np.uint32),
        np.array(sums),
        100 * float(np.finfo(values.dtype).eps),
    )


@kernel
def to_pearson(r: np.ndarray, x: Gapped, top: int, y: Gapped, left: int) -> None:
    """Turn products into correlations on shared samples, in place.

    ``r`` holds the products of the rows of ``x`` from ``top`` with those of ``y`` from ``left``.
    """
    width, samples = r.shape[1], x.values.shape[1]
    sum_x, squares_x, shared = np.empty(width), np.empty(width), np.empty(width)
    sum_y, squares_y, has = np.empty(width), np.empty(width), np.ones(samples)
    starts, gaps = y.starts[left:], y.samples
    whole_sum, whole_squares = y.totals[0, left:], y.totals[1, left:]

    for i in range(top, top + len(r)):
        lacked, row, products = x.samples[x.starts[i] : x.starts[i + 1]], x.values[i], r[i - top]
        for j in range(width):
            sum_y[j], squares_y[j] = whole_sum[j], whole_squares[j]
        for sample in lacked:
            has[sample], lost = 0, y.by_sample[sample, left:]
            for j in range(width):
                sum_y[j] -= lost[j]
                squares_y[j] -= np.float64(lost[j]) ** 2
        for j in range(width):
            total = squares = count = 0.0
            for place in range(starts[j], starts[j + 1]):
                value = np.float64(row[gaps[place]])
                total, squares, count = total + value, squares + value**2, count + has[gaps[place]]
            sum_x[j], squares_x[j] = x.totals[0, i] - total, x.totals[1, i] - squares
            shared[j] = samples - len(lacked) - count
        for sample in lacked:
            has[sample] = 1
        for j in range(width):
            mean_x, mean_y = sum_x[j] / shared[j], sum_y[j] / shared[j]
            spread_x, spread_y = squares_x[j] - sum_x[j] * mean_x, squares_y[j] - sum_y[j] * mean_y
            varies = (spread_x > x.rounding * squares_x[j] + 1e-14) & (
                spread_y > x.rounding * squares_y[j] + 1e-14
            )
            value = (products[j] - mean_x * sum_y[j]) / np.sqrt(spread_x * spread_y)
            products[j] = value if varies & (shared[j] >= FEWEST_SHARED) else np.nan
