"""Cluster the samples on a subnetwork's representatives, and measure how the classes mix."""

import numpy as np
from scipy import special

from dynnetkit.core.compiled import kernel


def cluster_count(labels: np.ndarray) -> int:
    """sqrt(n / 2), but at least one cluster for each class."""
    return max(round((len(labels) / 2) ** 0.5), int(labels.max()) + 1)


@kernel
def ward_clusters(values: np.ndarray, chosen: np.ndarray, clusters: int) -> np.ndarray:
    """For each row of ``chosen``, the samples' clusters on those rows of ``values``.

    As in R's ``ward.D``, Ward's update is applied to Euclidean distances that are not squared:
    d(a + b, c) = ((n_a + n_c) d(a, c) + (n_b + n_c) d(b, c) − n_c d(a, b)) / (n_a + n_b + n_c).
    """
    samples = values.shape[1]
    found = np.empty((len(chosen), samples), np.int32)
    distance, size = np.empty((samples, samples)), np.empty(samples)
    # Each cluster's nearest among the later ones. A cluster that is gone is infinitely far.
    nearest, gap = np.empty(samples, np.int64), np.empty(samples)
    joined = np.empty(samples, np.int64)
    for subnetwork in range(len(chosen)):
        for a in range(samples):
            for c in range(samples):
                distance[a, c] = 0
            for probe in range(chosen.shape[1]):
                row = chosen[subnetwork, probe]
                here = values[row, a]
                for c in range(samples):
                    distance[a, c] += (values[row, c] - here) ** 2
            for c in range(samples):
                distance[a, c] = np.sqrt(distance[a, c])
            distance[a, a], size[a], joined[a], nearest[a] = np.inf, 1, a, -1

        a = b = -1
        for _ in range(samples - clusters):
            # A join brings no cluster closer, so only those that lost their nearest look again.
            closest, least = 0, np.inf
            for c in range(samples):
                if joined[c] != c:
                    continue
                if nearest[c] == a or nearest[c] == b:
                    best, smallest = c, np.inf
                    for other in range(c + 1, samples):
                        if distance[c, other] < smallest:
                            best, smallest = other, distance[c, other]
                    nearest[c], gap[c] = best, smallest
                if gap[c] < least:
                    closest, least = c, gap[c]
            a, b = closest, nearest[closest]
            n_a, n_b = size[a], size[b]
            for c in range(samples):
                weighted = (n_a + size[c]) * distance[a, c] + (n_b + size[c]) * distance[b, c]
                distance[a, c] = (weighted - size[c] * least) / (n_a + n_b + size[c])
            for c in range(samples):
                distance[c, a], distance[c, b] = distance[a, c], np.inf
            size[a], joined[b] = n_a + n_b, a

        number = 0
        for c in range(samples):
            found[subnetwork, c] = number if joined[c] == c else found[subnetwork, joined[c]]
            number += joined[c] == c
    return found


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
