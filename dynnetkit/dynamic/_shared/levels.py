"""Cut each gene's values into a few levels."""

import numpy as np

from dynnetkit.dynamic._shared.transitions import Transitions

MOST_LEVELS = 4


def natural_levels(design: Transitions) -> int:
    """As many levels as discrete data have; 2 for any other data."""
    most = max(len(np.unique(gene[~np.isnan(gene)])) for gene in design.course.values)
    return most if most <= MOST_LEVELS else 2


def discretise(design: Transitions, values: np.ndarray, levels: int) -> np.ndarray:
    """The level, from 0, of ``values(row, gene)``, which are on the design's scale."""
    genes = zip(design.course.values, values.T, strict=True)
    return np.column_stack([np.searchsorted(cuts(seen, levels), gene) for seen, gene in genes])


def cuts(values: np.ndarray, levels: int) -> np.ndarray:
    """Thresholds that make levels as equally common as ties allow.

    >>> cuts(np.array([0, 0, 0, 0, 0, 1.0]), 2), cuts(np.arange(6.0), 3)
    (array([0.5]), array([1.5, 3.5]))
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    between = (distinct[1:] + distinct[:-1]) / 2
    if len(distinct) <= levels:
        return between
    wanted = counts.sum() * np.arange(1, levels) / levels
    return between[np.abs(np.cumsum(counts)[:-1] - wanted[:, None]).argmin(axis=1)]
