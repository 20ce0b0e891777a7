"""How well a subnetwork separates the classes: the entropy of its clusters, and its margin."""

import numpy as np
from scipy import special

from dynnetkit.subnetworks._cossy.clusters import cluster_count


def class_shares(cluster: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The share of each class that lies in each cluster, as (subnetwork, cluster, class)."""
    shape = len(cluster), cluster_count(labels), labels.max() + 1
    cell = (np.arange(len(cluster))[:, None] * shape[1] + cluster) * shape[2] + labels
    return np.bincount(cell.ravel(), minlength=np.prod(shape)).reshape(shape) / np.bincount(labels)


def entropy(shares: np.ndarray) -> np.ndarray:
    """The mean entropy of the classes within clusters, with every class weighted equally.

    For K classes it is in base K: 0 if every cluster is pure, 1 if all are evenly mixed.

    >>> entropy(np.array([[[1.0, 0], [0, 1]], [[0.5, 0.5], [0.5, 0.5]]])).tolist()
    [0.0, 1.0]
    """
    weight, classes = shares.sum(axis=2, keepdims=True), shares.shape[2]
    total = (weight * special.entr(shares / weight)).sum(axis=(1, 2))
    # Rounded, so that equal entropies tie whatever the order of their sums.
    return np.round(total / (classes * np.log(classes)), 12) + 0.0


def margin(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How much nearer samples lie to their own class, for values as (subnetwork, slot, sample).

    With a the distance to the mean of the sample's class, and b that to the nearest other class's,
    it is the mean of (b − a) / max(a, b), with every class weighted equally. The best is 1.

    >>> margin(np.array([[[0.0, 0, 4, 4]], [[-1, 1, 3, 5]]]), np.array([0, 0, 1, 1])).round(2)
    array([1.  , 0.73])
    """
    is_own = np.arange(labels.max() + 1)[:, None] == labels
    weight = is_own / is_own.sum(axis=1, keepdims=True)
    means = np.moveaxis(values @ weight.T, 2, 0)[..., None]
    distance = np.stack([np.linalg.norm(values - mean, axis=1) for mean in means], axis=1)
    own, other = (distance * is_own).sum(axis=1), np.where(is_own, np.inf, distance).min(axis=1)
    lead = (other - own) / np.maximum(np.maximum(own, other), 1e-12)
    return np.round(lead @ weight.mean(axis=0), 12)
