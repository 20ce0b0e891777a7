"""TODO."""

import numpy as np


def gene_moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation (with n − 1) along the last axis; NaN where undefined."""
    present = ~np.isnan(values)
    size = present.sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.sum(values, axis=-1, where=present) / size
        squares = np.sum((values - mean[..., None]) ** 2, axis=-1, where=present)
        deviation = np.sqrt(squares / np.maximum(size - 1, 0))
    # A constant gene's mean is rounded, which must not pass for variation.
    return mean, np.where(deviation <= 1e-13 * np.abs(mean), 0, deviation)


def z_scores(values: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """(value − mean) / deviation for each gene; 0 for a gene that did not vary."""
    return (values - mean[:, None]) / np.where(deviation > 0, deviation, np.inf)[:, None]


def standardize(values: np.ndarray) -> np.ndarray:
    """Centre each row and scale it to unit length. Gaps and constant rows become zeros."""
    present = ~np.isnan(values)
    # Measuring from one of its own values leaves a constant row exactly zero.
    origin = np.take_along_axis(values, present.argmax(axis=-1, keepdims=True), axis=-1)
    centred = np.where(present, values - origin, 0.0)
    centred -= centred.sum(-1, keepdims=True) / np.maximum(present.sum(-1, keepdims=True), 1)
    centred *= present
    length = np.sqrt(np.einsum("...i,...i->...", centred, centred))[..., None]
    return np.divide(centred, length, out=centred, where=length > 0)
