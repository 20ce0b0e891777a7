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
    genes, samples = shrunk_correlations(values.T, 0), shrunk_correlations(values, 1)
    return float(np.abs(genes).mean() / max(samples.mean(), _LEAST_AGREEMENT))


def shrunk_correlations(rows: np.ndarray, target: float) -> np.ndarray:
    """λ target + (1 − λ) r for each pair of ``rows``, with λ = Σ Var(r) / Σ (r − target)².

    >>> rows = np.array([[1.0, 2, 3, 5], [1, 3, 2, 5]])
    >>> np.corrcoef(rows)[0, 1].round(2).item(), shrunk_correlations(rows, 0).round(2).item()
    (0.89, 0.49)
    """
    unit, n = unit_vectors(rows), rows.shape[1]
    pairs = np.triu_indices(len(rows), 1)
    r = (unit @ unit.T)[pairs]
    variance = (n * (unit**2 @ unit.T**2)[pairs] - r**2) / (n - 1)
    distance = np.sum((r - target) ** 2)
    weight = np.clip(variance.sum() / distance, 0, 1) if distance else 1
    return weight * target + (1 - weight) * r
