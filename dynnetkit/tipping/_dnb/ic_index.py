"""The index of criticality: genes agree with each other, while samples stop agreeing."""

import numpy as np

from dynnetkit.core.stats.scaling import unit_vectors
from dynnetkit.tipping._moments import means

# Samples can cease to agree altogether, and the index must stay finite and positive.
_LEAST_AGREEMENT = 0.05


def criticality(values: np.ndarray) -> float:
    """Ic = mean |r| between genes / mean r between samples, for a module (replicate, gene).

    Gene correlations are shrunk towards 0 and sample correlations towards 1, so that few
    replicates or a small module lower the index instead of inflating it.
    """
    if min(values.shape) < 2:
        return np.nan
    values = np.where(np.isnan(values), means(values), values)
    genes, samples = unit_vectors(values.T), unit_vectors(values)
    r = (genes @ genes.T)[np.triu_indices(len(genes), 1)]
    together = (1 - shrinkage(genes, 0)) * np.abs(r).mean()
    agreement = 1 - (1 - shrinkage(samples, 1)) * (1 - _mean_product(samples))
    return float(together / max(agreement, _LEAST_AGREEMENT))


def shrinkage(unit: np.ndarray, target: float) -> float:
    """λ = Σ Var(r) / Σ (r − target)² over the pairs of rows, which are centred and of length 1.

    A shrunk correlation is λ target + (1 − λ) r. The sums need no matrix of the rows' pairs, so the
    work is linear in thousands of cells.

    >>> round(shrinkage(unit_vectors(np.array([[1.0, 2, 3, 5], [1, 3, 2, 5]])), 0), 2)
    0.45
    """
    rows, n = unit.shape
    products = unit.T @ unit if rows > n else unit @ unit.T
    squared = (np.sum(products**2) - np.sum(np.sum(unit**2, axis=1) ** 2)) / (rows * (rows - 1))
    variance = (n * _mean_product(unit**2) - squared) / (n - 1)
    distance = squared - 2 * target * _mean_product(unit) + target**2
    return float(np.clip(variance / distance, 0, 1)) if distance > 1e-12 else 1.0


def _mean_product(rows: np.ndarray) -> float:
    """The mean dot product of two different rows."""
    return (np.sum(rows.sum(axis=0) ** 2) - np.sum(rows**2)) / (len(rows) * (len(rows) - 1))
