"""Fit a tree of expression paths: the states and emissions of a branching hidden Markov model.

A gene follows one path from the root to a leaf. Its value at each time is that state's mean,
plus noise, plus a shift of its own that lasts. Without the shift, the error in a gene's baseline
would make noise look like branches.
"""

from typing import NamedTuple

import numpy as np

from dynnetkit.core.work import steps

_CLEARLY = 3.0  # standard errors
_SMALLEST_GAP = 0.5  # between branches, in standard deviations of the noise
_FEWEST_GENES = 5
_MOST_SEARCHED = 3000


class Tree(NamedTuple):
    state: np.ndarray  # (path, time): paths that have not parted yet share their state
    mean: np.ndarray  # (path, time)
    share: np.ndarray  # (path,)
    noise: np.ndarray  # (time,): variances
    shift: float  # the variance of genes' own shifts

    @property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(np.diag(self.noise) + self.shift)


def log_emissions(tree: Tree, values: np.ndarray) -> np.ndarray:
    """The log density of each gene's values on each path, as (path, gene), up to a constant."""
    precision = tree.precision
    pulled = tree.mean @ precision
    squares = np.einsum("ij,ij->i", values @ precision, values) - 2 * pulled @ values.T
    squares += (pulled * tree.mean).sum(axis=1)[:, None]
    return (np.linalg.slogdet(precision)[1] - squares) / 2


def posterior(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The E step: each path's probability for each gene, and each gene's log likelihood."""
    top = log_joint.max(axis=0)
    joint = np.exp(log_joint - top)
    total = joint.sum(axis=0)
    return joint / total, top + np.log(total)


def assign(tree: Tree, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``posterior`` from expression alone."""
    return posterior(log_emissions(tree, values) + np.log(tree.share)[:, None])


def maximise(tree: Tree, values: np.ndarray, membership: np.ndarray) -> Tree:
    """The M step: states' means by generalised least squares, then the two variances."""
    sizes, sums, precision = membership.sum(axis=1) + 1e-9, membership @ values, tree.precision
    normal = np.zeros((tree.state.max() + 1,) * 2)
    np.add.at(
        normal, (tree.state[..., None], tree.state[:, None]), sizes[:, None, None] * precision
    )
    right = np.bincount(tree.state.ravel(), (sums @ precision).ravel())
    mean = np.linalg.solve(normal, right)[tree.state]

    crossed = sums.T @ mean
    scatter = (values.T @ values - crossed - crossed.T + mean.T * sizes @ mean) / len(values)
    to_shift = tree.shift * precision.sum(axis=0)  # from a gene's residuals to its expected shift
    shift = tree.shift * (1 - to_shift.sum()) + to_shift @ scatter @ to_shift
    noise = np.diag(scatter) - 2 * scatter @ to_shift + shift
    return Tree(tree.state, mean, sizes / sizes.sum(), np.maximum(noise, 1e-6), float(shift))


def refine(tree: Tree, values: np.ndarray, rounds: int) -> tuple[Tree, float, bool]:
    """EM: the tree, its log likelihood per gene, and whether that stopped rising."""
    last = -np.inf
    for _ in range(rounds):
        membership, likelihood = assign(tree, values)
        if likelihood.mean() - last < 1e-5:
            return tree, last, True
        tree, last = maximise(tree, values, membership), likelihood.mean()
    return tree, last, False


def grow(values: np.ndarray, max_paths: int, random: np.random.Generator) -> Tree:
    """Add paths while they clearly raise the likelihood of a held-out third of the genes."""
    mixed = random.permutation(values[np.lexsort(values.T)])  # whatever the order of genes
    held, seen = np.split(mixed, [len(mixed) // 3])
    seen, times = seen[:_MOST_SEARCHED], values.shape[1]
    spread = seen.var(axis=0) / 2 + 1e-6
    tree = Tree(np.arange(times)[None], seen.mean(axis=0)[None], np.ones(1), spread, spread.min())
    tree = refine(tree, seen, 200)[0]
    for _ in steps(range(max_paths - 1), "Adding paths"):
        membership, before = assign(tree, seen)[0], assign(tree, held)[1]
        trials = [refine(split, seen, 15) for split in _splits(tree, seen, membership)]
        for trial, _, _ in sorted(trials, key=lambda trial: -trial[1])[:3]:
            larger = refine(_tied(refine(trial, seen, 60)[0], len(seen)), seen, 60)[0]
            gain = assign(larger, held)[1] - before
            if (
                len(np.unique(larger.state[:, -1])) == len(larger.state)
                and larger.share.min() * len(seen) >= _FEWEST_GENES
                and gain.mean() > _CLEARLY * gain.std() / np.sqrt(len(gain))
            ):
                tree = larger
                break
        else:
            break
    return tree


def _splits(tree: Tree, values: np.ndarray, membership: np.ndarray) -> list[Tree]:
    """Each path halved along its two widest spreads, with no state shared for now."""
    trials, root = [], np.linalg.cholesky(tree.precision)
    free = np.arange(tree.mean.size + len(tree.noise)).reshape(-1, len(tree.noise))
    for path, weight in enumerate(membership):
        residual = values - tree.mean[path]
        white = residual @ root
        for direction in np.linalg.eigh(white.T * weight @ white)[1].T[-2:]:
            moved = weight * (white @ direction > 0)
            halves = np.vstack([membership, moved])
            halves[path] -= moved
            trials.append(maximise(tree._replace(state=free), values, halves))
    return trials


def _tied(tree: Tree, genes: int) -> Tree:
    """Let paths share their states until they differ by enough, and never again after."""
    state, sizes = np.zeros_like(tree.state), tree.share * genes
    mean, groups, number = tree.mean.copy(), [list(range(len(sizes)))], 0
    for time, noise in enumerate(tree.noise):
        parted = []
        for group in groups:
            parts = [[path] for path in sorted(group, key=lambda path: tree.mean[path, time])]
            while len(parts) > 1:
                size = np.array([sizes[part].sum() for part in parts])
                level = np.array([sizes[part] @ tree.mean[part, time] for part in parts]) / size
                error = np.sqrt((noise + tree.shift) * (1 / size[1:] + 1 / size[:-1]))
                apart = np.diff(level) / np.maximum(
                    _SMALLEST_GAP * np.sqrt(noise), _CLEARLY * error
                )
                if apart[closest := int(apart.argmin())] >= 1:
                    break
                parts[closest : closest + 2] = [parts[closest] + parts[closest + 1]]
            parted += parts
        for group in (groups := parted):
            state[group, time], number = number, number + 1
            mean[group, time] = np.average(tree.mean[group, time], weights=sizes[group])
    return tree._replace(state=state, mean=mean)
