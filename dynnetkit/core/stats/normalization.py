"""Normalisation of a genes × samples array. Missing values stay missing.

What is learnt from samples (a reference, means, deviations) is returned apart from its use,
so that a classifier can treat new samples exactly as it treated its training samples.
"""

import numpy as np

from dynnetkit.core.errors import InputError


def quantile_reference(values: np.ndarray) -> np.ndarray:
    """The mean of the sorted columns: the distribution that every sample is to be given.

    A sample with missing values is stretched to the full length first.
    """
    grid = np.linspace(0, 1, len(values))
    present = [column[~np.isnan(column)] for column in np.sort(values.T, axis=1)]
    stretched = [
        column if len(column) == len(grid) else np.interp(grid, _grid(column), column)
        for column in present
        if len(column)
    ]
    return np.mean(stretched, axis=0) if stretched else np.full(len(grid), np.nan)


def to_quantiles(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Replace each value by the ``reference`` at its rank. Ties take their average rank.

    >>> values = np.array([[5.0, 40], [2, 10], [3, 40]])
    >>> to_quantiles(values, quantile_reference(values)).tolist()
    [[22.5, 22.0], [6.0, 6.0], [21.5, 22.0]]
    """
    normalized, grid = np.full(values.T.shape, np.nan), _grid(reference)
    for target, column in zip(normalized, values.T, strict=True):
        present = ~np.isnan(column)
        _, level, ties = np.unique(column[present], return_inverse=True, return_counts=True)
        rank = np.cumsum(ties) - (ties + 1) / 2
        target[present] = np.interp(rank / max(len(level) - 1, 1), grid, reference)[level]
    return normalized.T


def _grid(values: np.ndarray) -> np.ndarray:
    return np.linspace(0, 1, len(values))


def fuzzy_ranks(values: np.ndarray, top: float = 0.05, bottom: float = 0.15) -> np.ndarray:
    """In each sample, 1 for the ``top`` share of genes, 0 for the ``bottom``, linear between."""
    if np.isnan(values).all(axis=0).any():
        raise InputError("A sample has no values, so its genes cannot be ranked. Drop it first.")
    low, high = np.nanquantile(values, [bottom, 1 - top], axis=0)
    if (flat := np.flatnonzero(low >= high)).size:
        raise InputError(
            f"In sample number {flat[0] + 1}, nearly all genes have one value, so fuzzy ranks "
            "are not defined. Filter out the genes that are not expressed."
        )
    return np.clip((values - low) / (high - low), 0, 1)
