"""Does a design explain the data better than shuffled designs do?

Genes move together, and their noise is not quite normal, so among thousands of F tests a few pass
the FDR in more than 5% of studies without any response. This tests the study as a whole. Its
statistic is the smallest FDR of any row (Simes), which finds one strong gene or many weak ones.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, special

from dynnetkit.core.stats.linear_model import Model
from dynnetkit.core.stats.scaling import centre
from dynnetkit.core.work import check_cancelled

LEVEL = 0.025
_SHUFFLES, _FEWEST_SHUFFLES = 200, 15
_PRIOR_FREEDOM, _ROWS_TO_MODERATE = 4, 100
# A model, and the column of the values that each of its units takes.
Arrangement = tuple[Model, np.ndarray]


def share_of_better_shuffles(
    values: np.ndarray, real: Arrangement, shuffled: Callable[[], Arrangement]
) -> float:
    """The share of shuffles with stronger evidence than the real design has.

    Ties do not count, or a small study, whose shuffles often restore it, could never pass.
    Shuffling stops early once the data are far ahead, or cannot pass any more.
    """
    rows = centre(values).residuals
    observed = _evidence(rows, *real)
    null: list[float] = []
    while len(null) < _SHUFFLES:
        check_cancelled()
        null.append(_evidence(rows, *shuffled()))
        better = int(np.sum(np.array(null) > observed + 1e-6 * max(abs(observed), 1)))
        is_far_ahead = len(null) >= _FEWEST_SHUFFLES and observed > 2 * max(null) + 10
        if is_far_ahead or better >= 4 * LEVEL * _SHUFFLES:
            break
    return better / len(null)


def _evidence(rows: np.ndarray, model: Model, columns: np.ndarray) -> float:
    """−log of the smallest FDR, from F tests that are moderated by a fixed prior."""
    blocks = np.unique(model.blocks)[:, None] == model.blocks
    nuisance = linalg.orth(np.vstack([blocks, model.nuisance]).T, 1e-9)
    rest = model.tested.T - nuisance @ (nuisance.T @ model.tested.T)
    tested = linalg.orth(rest, 1e-9)
    effects, freedom = tested.shape[1], len(columns) - nuisance.shape[1] - tested.shape[1]
    if effects == 0 or freedom < 1:
        return 0.0
    basis = np.zeros((rows.shape[1], effects + nuisance.shape[1]))
    basis[columns] = np.hstack([tested, nuisance])
    squares = (rows @ basis) ** 2
    total = np.einsum("ij,ij,j->i", rows, rows, np.isin(np.arange(len(basis)), columns) * 1.0)
    unexplained = np.maximum(total - squares.sum(axis=1), 1e-12 * total + 1e-300)
    prior = _PRIOR_FREEDOM if len(rows) >= _ROWS_TO_MODERATE else 0
    variance = (unexplained + prior * np.median(unexplained) / freedom) / (freedom + prior)
    f = np.sort(squares[:, :effects].sum(axis=1) / effects / variance)[::-1]
    ranks = np.unique(np.geomspace(1, len(f), 30).round().astype(int))
    fdr = special.fdtrc(effects, freedom + prior, f[ranks - 1]) * len(f) / ranks
    return float(-np.log(max(fdr.min(), 1e-300)))
