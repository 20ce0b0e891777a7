"""Centre and scale genes. Samples lie along ``axis``, and NaN is a missing value.

A gene is *constant* if its standard deviation is no more than the rounding error of its values.
Its SD is then exactly 0, and so are its z-scores.
"""

from typing import NamedTuple

import numpy as np

_ROUNDING = {np.dtype(np.float32): 1e-5, np.dtype(np.float64): 1e-10}


class Centred(NamedTuple):
    """Genes minus their means. All but ``residuals`` keep the sample axis, with length 1."""

    residuals: np.ndarray  # 0 for a missing value, and throughout a constant gene
    mean: np.ndarray
    squares: np.ndarray  # the sum of squared residuals
    present: np.ndarray  # how many values are not missing


def centre(values: np.ndarray, *, axis: int = -1, size: float = 0.0) -> Centred:
    """Subtract each gene's mean.

    Values that are themselves differences, such as residuals, carry the rounding error of the
    numbers that they came from. ``size`` says how large those were.
    """
    rounding = _ROUNDING.get(values.dtype, _ROUNDING[np.dtype(np.float64)])
    is_present = ~np.isnan(values)
    present = is_present.sum(axis, keepdims=True)
    residuals = np.where(is_present, values, np.float64(0))
    mean = residuals.sum(axis, keepdims=True) / np.where(present > 0, present, np.nan)
    np.subtract(residuals, mean, out=residuals, where=is_present)
    turned = np.moveaxis(residuals, axis, -1)
    squares = np.expand_dims(np.einsum("...i,...i->...", turned, turned), axis)
    varies = squares > present * (rounding * np.fmax(np.abs(mean), size)) ** 2
    if not varies.all():
        residuals, squares = residuals * varies, squares * varies
    return Centred(residuals, mean, squares, present)


def mean_and_sd(
    values: np.ndarray, *, axis: int = -1, ddof: int = 1, size: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's mean and standard deviation; NaN where it has too few values."""
    _, mean, squares, present = centre(values, axis=axis, size=size)
    sd = np.sqrt(squares / np.where(present > ddof, present - ddof, np.nan))
    return mean.squeeze(axis), sd.squeeze(axis)


def scaled(values: np.ndarray, mean: np.ndarray, sd: np.ndarray, *, axis: int = -1) -> np.ndarray:
    """(value − mean) / SD, with a mean and SD that may come from other samples."""
    mean, sd = np.expand_dims(mean, axis), np.expand_dims(sd, axis)
    return (values - mean) / np.where(sd > 0, sd, np.inf)


def z_scores(values: np.ndarray, *, axis: int = -1, ddof: int = 1, size: float = 0.0) -> np.ndarray:
    """Scale each gene to mean 0 and SD 1. Missing values stay missing."""
    return scaled(values, *mean_and_sd(values, axis=axis, ddof=ddof, size=size), axis=axis)


def unit_vectors(values: np.ndarray) -> np.ndarray:
    """Centre each row and scale it to length 1, so that products of rows are correlations."""
    residuals, _, squares, _ = centre(values)
    return np.divide(residuals, np.sqrt(squares), out=residuals, where=squares > 0)
