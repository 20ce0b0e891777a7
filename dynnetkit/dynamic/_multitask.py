"""Multi-task learning: one network for each of several related contexts, fitted together.

The joint graphical lasso (Danaher, Wang and Witten 2014), by ADMM.

For correlation matrices Sₖ with weights wₖ, it finds the precision matrices that minimise

    Σₖ wₖ (tr SₖΘₖ − log det Θₖ) + Σ_{i≠j} (sparsity Σₖ |θₖᵢⱼ| + sharing P(θ·ᵢⱼ)),

where P is Σ_{k<l} |θₖ − θₗ| if ``fused`` and otherwise the length √(Σₖ θₖ²).
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.compiled import kernel
from dynnetkit.core.data import check_expression, check_timecourse, labels, trait_names
from dynnetkit.core.design.facts import design as design_of
from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.work import check_cancelled, run_blocks
from dynnetkit.dynamic._shared import cross_validation, slow_genes, snapshots
from dynnetkit.dynamic._shared.candidates import require_room
from dynnetkit.dynamic._shared.edges import LIKELY
from dynnetkit.dynamic._shared.transitions import Transitions

COUPLINGS = ("fused", "group")
FEWEST_PER_CONTEXT = 5
_TOLERANCE, _ROUGHLY = 1e-5, 3e-3
_PROBES = 80  # the most genes that cross-validation fits
_MOST_ROUNDS = 3000
_RELAXATION = 1.6


def multitask(
    data: xr.DataArray,
    context: str | int | None = None,
    *,
    coupling: str = "fused",
    sparsity: float | None = None,
    sharing: float | None = None,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Infer one network for each of several related contexts, by the joint graphical lasso.

    Two genes are linked if their partial correlation, −θᵢⱼ / √(θᵢᵢ θⱼⱼ), is not 0. With Sₖ the
    correlations in context k and wₖ its share of the samples, the precision matrices Θₖ minimise::

        Σₖ wₖ (tr SₖΘₖ − log det Θₖ) + sparsity × (sizes of edges) + sharing × (differences)

    Parameters
    ----------
    data : xarray.DataArray
        Expression, or a time course.
    context : str or int, optional
        The annotation that names the contexts, such as "tissue" or "time", or a number of equal
        windows of time. By default the groups of expression data, and the times of a course, or
        windows if it has too few replicates. Their order is not used.
    coupling : {"fused", "group"}, default "fused"
        Whether contexts share an edge's strength, or only its presence.
    sparsity : float, optional
        The lasso penalty; higher gives fewer edges. By default it is cross-validated.
    sharing : float, optional
        The penalty on differences. 0 gives the graphical lasso in each context. By default it is
        cross-validated.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The networks, along ``time`` if the contexts are stretches of time. Otherwise they lie along
        ``context``: read one with ``.sel(context=...)``.

        - ``coefficient``: the partial correlations.
        - ``edge_score_at``, ``edge_score``, ``edge_sign``, ``edge_supported``: as in ``tesla``.
        - ``objective``, ``converged``: how well the problem was solved.

    References
    ----------
    Danaher P, Wang P, Witten DM (2014). The joint graphical lasso for inverse covariance estimation
    across multiple classes. J R Stat Soc B 76:373–397.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(lagged=False, times=3, series=60, epochs=3)
    >>> bool(dnk.dynamic.score(dnk.dynamic.multitask(course), truth).auroc > 0.9)
    True
    """
    check_choice("coupling", coupling, COUPLINGS)
    if sharing is not None:
        check_number("sharing", sharing, 0)
    design, context, names, member, of_time = _contexts(data, context)
    genes, fused = np.flatnonzero(design.usable), coupling == "fused"
    require_room(design, 40 + 20 * len(design.times) + 80 * len(names))
    values = np.where(design.measured, design.after, np.nan)[:, genes]
    groups = [values[member == k] for k in range(len(names))]
    scores, residual = (
        [_standardised(group) for group in groups],
        np.zeros_like(design.after),
    )
    residual[np.argsort(member, kind="stable")[:, None], genes] = np.vstack(scores)
    drift = slow_genes.Drift(design, residual)
    runs = [drift.runs(member == k) for k in range(len(names))]
    folds = list(zip(*map(cross_validation.folds, runs), strict=True))
    run_of_gain = np.concatenate(
        [own[out] for held in folds for own, out in zip(runs, held, strict=True)]
    )

    def gain(sparsity: float, sharing: float) -> np.ndarray:
        fold = partial(_held_out_gain, scores, sparsity, sharing, fused)
        gains = np.concatenate(run_blocks(fold, folds, "Choosing penalties", executor))
        return np.bincount(run_of_gain, gains)

    noise = np.sqrt(len(groups) / len(values))  # of a correlation in one context
    grid = np.round(noise / (len(groups) if fused else 2) * 2.0 ** np.arange(-4, 3), 5).tolist()
    start = np.sqrt(np.log(len(genes)) / len(values))
    # Weights multiply the correlations, so the sparsity that empties the network grows with them.
    heaviest = max(map(len, groups)) * len(groups) / len(values)
    given = {"sparsity": sparsity, "sharing": sharing}
    chosen, sharing = cross_validation.choose(gain, sparsity, sharing, grid, start)
    sparsity = heaviest if sparsity is None and chosen == cross_validation.EMPTY else chosen

    problem = _problem(scores, sparsity, sharing, fused)
    precision, converged = solve(problem, _TOLERANCE)
    partial_r = _partial_correlations(precision, design.usable)

    result = snapshots.snapshot_result(
        design,
        "dynamic.multitask",
        partial_r if of_time is None else partial_r[of_time],
        parameters={
            "context": context,
            "coupling": coupling,
            "sparsity": sparsity,
            "sharing": sharing,
        },
        variables={"objective": objective(problem, precision), "converged": converged},
        cautions=[] if converged else ["The solver did not converge. Try a larger sparsity."],
        tuning=cross_validation.account(given, (sparsity, sharing), grid),
        over="context" if of_time is None else "time",
        member=member,
    )
    if of_time is not None:
        return result.assign_coords(context=("time", names[of_time]))
    signs = np.sign(result["coefficient"]).astype(np.int8)
    score = result["edge_score_at"]
    is_supported = (score >= LIKELY) & result["edge_supported"]
    each = result.assign(edge_score=score, edge_supported=is_supported, edge_sign=signs)
    return each.drop_vars("edge_score_at").assign_coords(context=names)


def _contexts(
    data: xr.DataArray, context: str | int | None
) -> tuple[Transitions, str | int, np.ndarray, np.ndarray, np.ndarray | None]:
    """The design, the option, the contexts' names, that of each row and, if any, of each time."""
    is_course = isinstance(data, xr.DataArray) and "time" in data.dims
    if is_course:
        course = on_log_scale(check_timecourse(data))
    else:
        course = on_log_scale(check_expression(data))
        options = trait_names(course)
        if context is None:
            context = "context" if "context" in options else design_of(course).group
        check_choice("context", context, options)
        # A sample trait called "time" must not pass for the dim that is added here.
        course = course.assign_coords(context=("sample", course[context].values))
        course = course.drop_vars("time", errors="ignore").expand_dims(time=[0.0], axis=2)
    is_there = course.notnull().any("gene")
    replicates = is_there.sum("sample").values
    if context is None:
        enough = replicates[replicates > 0].min(initial=FEWEST_PER_CONTEXT) >= FEWEST_PER_CONTEXT
        context = "time" if enough else int(np.clip(replicates.sum() // 20, 2, 4))

    if not isinstance(context, str):
        check_number("context", context, 2, max(int(np.count_nonzero(replicates)), 2), whole=True)
        window = (np.cumsum(replicates) - replicates / 2) * context // max(replicates.sum(), 1)
        label = xr.DataArray([f"window {k + 1:.0f}" for k in window], dims="time")
    elif is_course:
        options = [str(n) for n, c in course.coords.items() if c.dims and "gene" not in c.dims]
        check_choice("context", context, options)
        label = course[context]
    else:
        label = course["context"]
    cells = label.variable.set_dims(is_there.sizes).transpose(*is_there.dims).values
    known = is_there.values & pd.notna(cells) & (cells.astype(str) != "")
    codes = np.full(cells.shape, -1)
    codes[known], found = pd.factorize(cells[known], sort=True)
    names = labels(found)
    sizes = np.bincount(codes[known], minlength=len(names))
    if len(names) < 2:
        raise InputError(f"context={context!r} gives {count(len(names), 'context')}; 2 are needed.")
    if (sizes < FEWEST_PER_CONTEXT).any():
        raise InputError(
            f"Each context needs {FEWEST_PER_CONTEXT} observations, but with context={context!r} "
            f"these have fewer: {some(names[sizes < FEWEST_PER_CONTEXT])}."
        )

    design = snapshots.snapshots_of(course.where(is_there.copy(data=known)))
    used = np.flatnonzero(known.any(axis=0))
    member = codes[design.course["origin"].values, used[design.position]]
    if unnamed := int((is_there.values & ~known).sum()):
        left_out = f"Left out for lack of a {context}: {count(unnamed, 'observation')}."
        design = replace(design, cautions=(*design.cautions, left_out))
    of_time = codes.max(axis=0)[used] if label.dims == ("time",) else None
    return design, context, names, member, of_time


def _standardised(values: np.ndarray) -> np.ndarray:
    """Z-scores of (observation, gene); 0 where a value is missing."""
    return np.nan_to_num(z_scores(values, axis=0, ddof=0, size=1))


def _partial_correlations(precision: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Of all genes in each context, from the precision matrices of the ``usable`` ones."""
    genes, scale = np.flatnonzero(usable), np.sqrt(np.einsum("kii->ki", precision))
    partial_r = np.zeros((len(precision), len(usable), len(usable)), np.float32)
    partial_r[:, genes[:, None], genes] = -precision / (scale[:, None] * scale[..., None])
    partial_r[:, genes, genes] = 0
    return partial_r


class Problem(NamedTuple):
    correlations: np.ndarray  # (context, gene, gene)
    weights: np.ndarray
    sparsity: float
    sharing: float
    fused: bool


def _problem(scores: list[np.ndarray], sparsity: float, sharing: float, fused: bool) -> Problem:
    sizes = np.array([len(z) for z in scores])
    correlations = np.stack([z.T @ z / len(z) for z in scores])
    np.einsum("kii->ki", correlations)[:] = 1
    return Problem(correlations, sizes / sizes.mean(), sparsity, sharing, fused)


def _held_out_gain(
    scores: list[np.ndarray],
    sparsity: float,
    sharing: float,
    fused: bool,
    held: Sequence[np.ndarray],
) -> np.ndarray:
    """Each held-out row's log likelihood, less that with independent genes."""
    # Scaled by all rows: a spread from three or four would throw the others far out.
    seen = [_standardised(z[~out]) for z, out in zip(scores, held, strict=True)]
    # Of many genes, those with the strongest links stand for all, judged without held-out rows.
    pooled = np.vstack(seen)
    strongest = np.abs(np.triu(pooled.T @ pooled, 1))
    probes = np.argsort(-np.maximum(strongest.max(axis=0), strongest.max(axis=1)))[:_PROBES]
    problem = _problem([z[:, probes] for z in seen], sparsity, sharing, fused)
    gains = []
    for z, out, theta in zip(scores, held, solve(problem, _ROUGHLY)[0], strict=True):
        new = z[out][:, probes]
        gains.append(np.linalg.slogdet(theta)[1] + (new * (new - new @ theta)).sum(axis=1))
    return np.concatenate(gains) / 2


def solve(problem: Problem, tolerance: float) -> tuple[np.ndarray, bool]:
    """The precision matrices, and whether they converged.

    ADMM keeps two copies: one fits the data, the other obeys the penalty, and a running sum of
    their differences pulls them together.
    """
    weights = problem.weights[:, None, None]
    sparse = np.zeros_like(problem.correlations) + np.eye(problem.correlations.shape[1])
    debt, stiffness = np.zeros_like(sparse), 1.0
    for _ in range(_MOST_ROUNDS):
        check_cancelled()
        roots, vectors = np.linalg.eigh(
            stiffness * (sparse - debt) - weights * problem.correlations
        )
        roots = (roots + np.sqrt(roots**2 + 4 * stiffness * weights[:, 0])) / (2 * stiffness)
        fitted = (vectors * roots[:, None]) @ vectors.swapaxes(1, 2)

        last, debt = sparse, debt + _RELAXATION * fitted + (1 - _RELAXATION) * sparse
        sparse = _shrink(
            debt, problem.sparsity / stiffness, problem.sharing / stiffness, problem.fused
        )
        debt -= sparse
        apart, moved = np.abs(fitted - sparse).max(), stiffness * np.abs(sparse - last).max()
        if max(apart, moved) <= tolerance:
            return sparse, True
        if max(apart, moved) > 5 * min(apart, moved):
            factor = 1.5 if apart > moved else 1 / 1.5
            stiffness, debt = stiffness * factor, debt / factor
    return sparse, False


def objective(problem: Problem, precision: np.ndarray) -> float:
    """The value that ``solve`` minimises."""
    misfit = (problem.correlations * precision).sum(axis=(1, 2)) - np.linalg.slogdet(precision)[1]
    edges = precision[:, ~np.eye(precision.shape[1], dtype=bool)]
    if problem.fused:
        spread = sum(np.abs(edges[k] - edges[:k]).sum() for k in range(len(edges)))
    else:
        spread = np.linalg.norm(edges, axis=0).sum()
    penalty = problem.sparsity * np.abs(edges).sum() + problem.sharing * spread
    return float(problem.weights @ misfit + penalty)


@kernel
def _shrink(matrices: np.ndarray, sparsity: float, sharing: float, fused: bool) -> np.ndarray:
    """The penalty's proximal map, edge by edge."""
    contexts, genes, _ = matrices.shape
    out = matrices.copy()
    edge, sums = np.empty(contexts), np.empty(contexts)
    order, sizes = np.arange(contexts), np.empty(contexts, np.int64)
    for i in range(genes):
        for j in range(i):
            largest, length = 0.0, 0.0
            for k in range(contexts):
                edge[k] = matrices[k, i, j]
                largest = max(largest, abs(edge[k]))
            if fused and largest > sparsity:
                _fuse(edge, sharing, order, sums, sizes)
            for k in range(contexts):
                edge[k] = np.sign(edge[k]) * max(abs(edge[k]) - sparsity, 0.0)
                length += edge[k] ** 2
            kept = 1.0 if fused or length == 0 else max(1 - sharing / np.sqrt(length), 0.0)
            for k in range(contexts):
                out[k, i, j] = out[k, j, i] = kept * edge[k]
    return out


@kernel
def _fuse(
    values: np.ndarray, sharing: float, order: np.ndarray, sums: np.ndarray, sizes: np.ndarray
) -> None:
    """Each value moves by ``sharing`` towards every other, and those that meet stay together."""
    total = len(values)
    for k in range(1, total):
        while k > 0 and values[order[k]] < values[order[k - 1]]:
            order[k - 1], order[k], k = order[k], order[k - 1], k - 1
    top = -1
    for rank in range(total):
        top += 1
        sums[top], sizes[top] = values[order[rank]] + sharing * (total - 1 - 2 * rank), 1
        while top > 0 and sums[top] * sizes[top - 1] < sums[top - 1] * sizes[top]:
            top -= 1
            sums[top], sizes[top] = sums[top] + sums[top + 1], sizes[top] + sizes[top + 1]
    rank = 0
    for pool in range(top + 1):
        for _ in range(sizes[pool]):
            values[order[rank]], rank = sums[pool] / sizes[pool], rank + 1
