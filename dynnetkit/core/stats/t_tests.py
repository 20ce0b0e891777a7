"""t tests of many genes at once. Samples lie along the last axis; NaN is a missing value."""

from collections.abc import Iterable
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
    return welch_of_moments(_mean_and_error(case), _mean_and_error(control))


def welch_of_moments(case: Iterable[np.ndarray], control: Iterable[np.ndarray]) -> Contrast:
    """``welch_t`` from each side's mean, that mean's variance s² / n, and n − 1."""
    (mean1, v1, freedom1), (mean2, v2, freedom2) = case, control
    variance = np.where(v1 + v2 > 0, v1 + v2, np.nan)
    freedom = variance**2 / (v1**2 / freedom1 + v2**2 / freedom2)
    return Contrast(mean1 - mean2, (mean1 - mean2) / np.sqrt(variance), freedom)


def _mean_and_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, its variance s² / n, and n − 1."""
    mean, deviation = mean_and_sd(values)
    size = (~np.isnan(values)).sum(axis=-1)
    size = np.where(size > 1, size, np.nan)
    return mean, deviation**2 / size, size - 1
