"""t tests of many genes at once. Samples lie along the last axis; NaN is a missing value."""

from typing import NamedTuple

import numpy as np
from scipy import special

from dynnetkit.core.stats.scaling import mean_and_sd


class Contrast(NamedTuple):
    """Case minus control. ``t`` is NaN where there are too few values, or none that vary."""

    difference: np.ndarray
    t: np.ndarray
    freedom: np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        """Two-sided."""
        return 2 * special.stdtr(self.freedom, -np.abs(self.t))


def welch_t(case: np.ndarray, control: np.ndarray) -> Contrast:
    """t = (mean₁ − mean₂) / sqrt(v₁ + v₂) with v = s² / n, on Satterthwaite's degrees of freedom.

    >>> test = welch_t(np.array([[4.0, 5, 6]]), np.array([[1.0, 2, 3]]))
    >>> test.t.round(2).item(), test.freedom.round().item(), test.p_value.round(3).item()
    (3.67, 4.0, 0.021)
    """
    (mean1, v1, freedom1), (mean2, v2, freedom2) = _mean_and_error(case), _mean_and_error(control)
    variance = np.where(v1 + v2 > 0, v1 + v2, np.nan)
    freedom = variance**2 / (v1**2 / freedom1 + v2**2 / freedom2)
    return Contrast(mean1 - mean2, (mean1 - mean2) / np.sqrt(variance), freedom)


def paired_t(case: np.ndarray, control: np.ndarray) -> Contrast:
    """t = mean(d) / sqrt(s² / n), for the differences d within the complete pairs."""
    mean, variance, freedom = _mean_and_error(case - control)
    return Contrast(mean, mean / np.sqrt(np.where(variance > 0, variance, np.nan)), freedom)


def _mean_and_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, its variance s² / n, and n − 1."""
    mean, deviation = mean_and_sd(values)
    size = (~np.isnan(values)).sum(axis=-1)
    size = np.where(size > 1, size, np.nan)
    return mean, deviation**2 / size, size - 1
