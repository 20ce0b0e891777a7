"""The inputs of a branching hidden Markov model: regulators steer genes at each split."""

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from dynnetkit.core.stats.significance import hypergeometric_p_value
from dynnetkit.core.work import steps
from dynnetkit.dynamic._iohmm.path_tree import Tree, assign, log_emissions, maximise, posterior

_MOST_ROUNDS = 100


def parents(tree: Tree) -> np.ndarray:
    """Each state's parent; -1 is the root, where all genes start."""
    parent = np.full(tree.state.max() + 1, -1)
    parent[tree.state[:, 1:]] = tree.state[:, :-1]
    return parent


def splits(tree: Tree) -> list[np.ndarray]:
    """The states that each split leads to."""
    parent = parents(tree)
    children = [np.flatnonzero(parent == state) for state in np.unique(parent)]
    return [branches for branches in children if len(branches) > 1]


def passes(tree: Tree) -> np.ndarray:
    """Whether each path goes through each state, as (state, path)."""
    return (tree.state == np.arange(tree.state.max() + 1)[:, None, None]).any(axis=2)


def steer(
    tree: Tree, values: np.ndarray, is_target: np.ndarray, penalty: float
) -> tuple[Tree, np.ndarray, np.ndarray, bool]:
    """EM with inputs: the tree, membership(path, gene), weight(state, regulator), convergence."""
    inputs = sparse.csr_array(np.vstack([np.ones(len(values)), is_target]))
    through, membership = passes(tree), assign(tree, values)[0]
    weights, last = np.zeros((len(through), inputs.shape[0])), -np.inf
    for _ in steps(range(_MOST_ROUNDS), "Fitting the regulators"):
        tree = maximise(tree, values, membership)
        log_joint = log_emissions(tree, values)
        for branches in splits(tree):
            taken = through[branches] @ membership
            weights[branches] = _sparse_logistic(inputs, taken, weights[branches], penalty)
            log_joint += through[branches].T @ log_softmax(weights[branches] @ inputs, axis=0)
        membership, likelihood = posterior(log_joint)
        if converged := bool(abs(likelihood.mean() - last) < 1e-4):
            break
        last = likelihood.mean()
    return tree, membership, weights[:, 1:], converged


def _sparse_logistic(
    inputs: sparse.csr_array, taken: np.ndarray, start: np.ndarray, penalty: float
) -> np.ndarray:
    """The lasso for soft labels ``taken(branch, gene)``; ``penalty`` is the z-score needed.

    Each weight is the difference of two that cannot be negative, which makes its size smooth.
    """
    from scipy.optimize import minimize  # slow to import

    present = taken.sum(axis=0)
    share = taken.sum(axis=1, keepdims=True) / present.sum()
    error = np.sqrt((inputs @ present + 1) * (share * (1 - share) + 1e-6))
    price = penalty * (np.arange(inputs.shape[0]) > 0)  # the intercept is free

    def loss(halves: np.ndarray) -> tuple[float, np.ndarray]:
        up, down = halves.reshape(2, *start.shape)
        log_chance = log_softmax((up - down) / error @ inputs, axis=0)
        slope = (inputs @ (present * np.exp(log_chance) - taken).T).T / error
        value = (price * (up + down)).sum() - (taken * log_chance).sum()
        return value, np.ravel([price + slope, price - slope])

    halves = np.maximum([start * error, -start * error], 0).ravel()
    bounds = [(0, None)] * len(halves)
    fit = minimize(loss, halves, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    up, down = fit.x.reshape(2, *start.shape)
    return (up - down) / error


def enrichment(tree: Tree, values: np.ndarray, is_target: np.ndarray) -> tuple[np.ndarray, ...]:
    """Hits, fold and hypergeometric p by (state, regulator), among the genes at each split.

    Genes are placed by their expression alone here. Placing them with the regulators' help and
    then testing those regulators would be circular.
    """
    is_in = passes(tree)[:, assign(tree, values)[0].argmax(axis=0)]
    hits, sizes = is_in.astype(float) @ is_target.T, is_in.sum(axis=1, keepdims=True)
    fold, p_value = np.full((2, *hits.shape), np.nan)
    for branches in splits(tree):
        total, targets = sizes[branches].sum(), hits[branches].sum(axis=0)
        expected = sizes[branches] * targets / max(total, 1)
        fold[branches] = hits[branches] / np.where(expected > 0, expected, np.nan)
        p_value[branches] = hypergeometric_p_value(hits[branches], total, targets, sizes[branches])
    return hits.astype(np.int64), fold, p_value
