"""P-values and their correction for many tests."""

import numpy as np
from scipy import special

# What a finding needs, unless a method says otherwise: as a false discovery rate, or as a p-value.
FDR = LEVEL = 0.05


def correlation_p_value(r: np.ndarray, samples: np.ndarray | int) -> np.ndarray:
    """Two-sided p of Student's t = r sqrt((n - 2) / (1 - r²)); NaN below three samples."""
    freedom = np.where(np.asarray(samples) > 2, np.asarray(samples) - 2, np.nan)
    return special.betainc(freedom / 2, 0.5, np.clip(1 - r**2, 0, 1))


def hypergeometric_p_value(
    shared: np.ndarray, genes: np.ndarray | int, first: np.ndarray | int, second: np.ndarray | int
) -> np.ndarray:
    """The chance that random sets of ``first`` and ``second`` genes share as many or more.

    This is the one-sided Fisher's exact test, among ``genes`` genes in all.
    """
    from scipy.stats import hypergeom  # slow to import

    tables = np.stack(np.broadcast_arrays(shared - 1, genes, first, second), axis=-1)
    # Each test is slow, and many gene sets have the same counts.
    distinct, place = np.unique(tables.reshape(-1, 4), axis=0, return_inverse=True)
    return hypergeom.sf(*distinct.T)[place.ravel()].reshape(tables.shape[:-1])


def false_discovery_rate(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg adjusted p-values over the whole array. NaNs are not tests."""
    from scipy.stats import false_discovery_control  # slow to import, and rarely needed

    adjusted = np.full(np.shape(p_values), np.nan)
    tested = ~np.isnan(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted
