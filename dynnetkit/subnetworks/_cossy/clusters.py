"""Cluster the samples on each subnetwork's representatives, by Ward's method."""

import numpy as np

from dynnetkit.core.compiled import kernel

_FEWEST_LANDMARKS, _LANDMARKS_PER_CLUSTER = 48, 3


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
    distance, size = np.empty((samples, samples)), np.empty(samples)  # only above the diagonal
    # The clusters that are left, and each one's nearest among the later ones.
    # Unsigned indices spare the compiled code its checks for negative ones.
    alive, nearest, joined = np.empty((3, samples), np.uint64)
    gap = np.empty(samples)
    for subnetwork in range(len(chosen)):
        for first in range(samples):
            later = distance[first, first + 1 :]
            later[:] = 0
            for probe in chosen[subnetwork]:
                here, others = values[probe, first], values[probe, first + 1 :]
                for i in range(len(later)):
                    later[i] += (others[i] - here) ** 2
            for i in range(len(later)):
                later[i] = np.sqrt(later[i])
            size[first], alive[first], joined[first], nearest[first] = 1, first, first, 0

        a = b = np.uint64(0)
        for left in range(samples, clusters, -1):
            # A join brings no cluster closer, so only those that lost their nearest look again.
            closest, least = 0, np.inf
            for place in range(left):
                c = alive[place]
                if nearest[c] == a or nearest[c] == b:
                    best, smallest, rest = c, np.inf, alive[place + 1 : left]
                    for i in range(len(rest)):
                        if distance[c, rest[i]] < smallest:
                            best, smallest = rest[i], distance[c, rest[i]]
                    nearest[c], gap[c] = best, smallest
                if gap[c] < least:
                    closest, least = place, gap[c]
            a = alive[closest]
            b = nearest[a]
            n_a, n_b, kept = size[a], size[b], 0
            for place in range(left):
                c = alive[kept] = alive[place]
                kept += c != b
                if c != a and c != b:
                    weighted = (n_a + size[c]) * distance[min(a, c), max(a, c)]
                    weighted += (n_b + size[c]) * distance[min(b, c), max(b, c)]
                    updated = (weighted - size[c] * least) / (n_a + n_b + size[c])
                    distance[min(a, c), max(a, c)] = updated
            size[a], joined[b] = n_a + n_b, a

        number = 0
        for sample in range(samples):
            is_first = joined[sample] == sample
            found[subnetwork, sample] = number if is_first else found[subnetwork, joined[sample]]
            number += is_first
    return found


def landmarks(labels: np.ndarray) -> np.ndarray:
    """A few samples that stand for all, taken from each class in turn."""
    order = np.random.default_rng(0).permutation(len(labels))  # a fixed part of the score
    turn = np.empty(len(labels), int)
    for label in range(labels.max() + 1):
        turn[labels[order] == label] = np.arange((labels == label).sum())
    wanted = max(_FEWEST_LANDMARKS, _LANDMARKS_PER_CLUSTER * cluster_count(labels))
    return order[np.argsort(turn, kind="stable")[:wanted]]


def quick_clusters(
    values: np.ndarray, chosen: np.ndarray, clusters: int, landmarks: np.ndarray
) -> np.ndarray:
    """Cluster only the landmarks, and give every other sample to the nearest cluster's mean.

    The time grows with samples × clusters, and not with the square of the samples.
    """
    few = values[chosen.reshape(-1, 1), landmarks]
    seeds = ward_clusters(few, np.arange(chosen.size).reshape(chosen.shape), clusters)
    found = _nearest_means(values, chosen, clusters, landmarks, seeds)
    found[:, landmarks] = seeds  # so that no cluster is empty
    return found


@kernel
def _nearest_means(
    values: np.ndarray, chosen: np.ndarray, clusters: int, landmarks: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    samples = values.shape[1]
    found, least = np.empty((len(chosen), samples), np.int32), np.empty(samples)
    for subnetwork, probes in enumerate(chosen):
        total, size = np.zeros((clusters, len(probes))), np.zeros(clusters)
        for place, cluster in enumerate(seeds[subnetwork]):
            size[cluster] += 1
            for slot, probe in enumerate(probes):
                total[cluster, slot] += values[probe, landmarks[place]]
        # The five representatives are written out, which lets the loop over samples vectorise.
        v, w, x = values[probes[0]], values[probes[1]], values[probes[2]]
        y, z, nearest = values[probes[3]], values[probes[4]], found[subnetwork]
        least[:] = np.inf
        for cluster in range(clusters):
            sums, n = total[cluster], size[cluster]
            a, b, c, d, e = sums[0] / n, sums[1] / n, sums[2] / n, sums[3] / n, sums[4] / n
            for i in range(samples):
                square = (v[i] - a) ** 2 + (w[i] - b) ** 2 + (x[i] - c) ** 2
                square += (y[i] - d) ** 2 + (z[i] - e) ** 2
                is_nearer = square < least[i]
                nearest[i] = cluster if is_nearer else nearest[i]
                least[i] = square if is_nearer else least[i]
    return found
