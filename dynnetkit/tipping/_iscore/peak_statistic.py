"""The statistic that tests the I-score's peak: do some local networks surge in every pair?

Six replicates leave three differences, too few for the I-score's yes-or-no events: one large
difference sets them off as well as three do, wherever it is shuffled to. So the test keeps the
sizes. For local network i with n_i nodes, and difference j,

    energy_ij = mean over the network's genes of difference² / that gene's mean difference²
    z_i(t)    = √(n_i / m) Σ over the m differences of time t of log(energy_ij / median_j energy_ij)
    surge(t)  = (mean over i of max(z_i(t), 0)⁴)^¼

The logarithm asks that all of a time's differences be large. The fourth power lets the few
networks that surge outweigh the many that do not, and picks them anew in each shuffle.
"""

from functools import partial

import numpy as np

from dynnetkit.tipping._background import correlated_edges, neighbourhoods
from dynnetkit.tipping._moments import quotient, sum_of_squares
from dynnetkit.tipping._peak_test import Pairs, Statistic

# Keeps the logarithm finite where two replicates tie in every gene of a network.
_LEAST_ENERGY = 1e-3


def surge_statistic(edges: np.ndarray | None, centres: np.ndarray, pairs: Pairs) -> Statistic:
    """Without ``edges``, the graph is learned from all the differences, which no shuffle alters."""
    differences, measured = pairs.differences[:-1], pairs.measured[:-1]
    edges = correlated_edges(differences) if edges is None else edges
    near = neighbourhoods(edges, differences.shape[1])[centres]
    variance = quotient(sum_of_squares(differences), measured.sum(axis=0))
    nodes = near @ (measured & (variance > 0)).T
    energy = quotient(near @ quotient(differences**2, variance).T, nodes, otherwise=1)
    level = np.log(energy + _LEAST_ENERGY)
    excess = np.sqrt(nodes) * (level - np.median(level, axis=1, keepdims=True))
    return partial(_surge, np.vstack([excess.T, np.zeros(len(centres))]))


def _surge(excess: np.ndarray, slots: np.ndarray) -> np.ndarray:
    squares = np.maximum(excess[slots].sum(axis=1), 0) ** 2
    return np.mean(squares**2, axis=1) ** 0.25 / np.sqrt((slots >= 0).sum(axis=1))
