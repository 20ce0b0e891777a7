"""TESLA and KELLER: an undirected network at every time, from genes that are on or off."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.work import run_blocks, spans, stream_blocks
from dynnetkit.dynamic._shared import cross_validation, slow_genes, snapshots
from dynnetkit.dynamic._shared.candidates import require_room
from dynnetkit.dynamic._shared.levels import discretise
from dynnetkit.dynamic._shared.transitions import Transitions
from dynnetkit.dynamic._tesla_keller.fused_logistic import solve_each

TOLERANCE = 1e-4  # on the duality gap of each regression
_ROUGHLY = 3e-3  # per time; enough to compare penalties
_PROBES = 32  # the most genes that cross-validation regresses
_KNOTS = 24  # the most times at which it fits KELLER
_BANDWIDTHS = (0.025, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_LOPSIDED = 0.5


class Weighting(NamedTuple):
    """How a model turns the observations into ``solve_each``'s problems."""

    weights: np.ndarray  # (problem, row)
    first_row: np.ndarray
    fusion: float
    times: np.ndarray  # those of the solutions


# From the observations' times, the times wanted and the smoothing.
Model = Callable[[np.ndarray, np.ndarray, float], Weighting]


def tesla(
    course: xr.DataArray,
    *,
    sparsity: float | None = None,
    fusion: float | None = None,
    regulators: Iterable[Hashable] | None = None,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Infer an undirected network that changes in jumps, by TESLA.

    Each gene is +1 above its median and −1 below. Each gene y is regressed on the others, x, at the
    same time. The coefficients θₜ of all times t minimise::

        Σₜ mean log(1 + exp(−2 y θₜ · x)) + sparsity Σₜ |θₜ|₁ + fusion Σₜ |θₜ − θₜ₋₁|₁

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    sparsity : float, optional
        The lasso penalty; higher gives fewer edges. By default it is cross-validated.
    fusion : float, optional
        The penalty on changes. 0 gives separate networks, and a large value one network. By default
        it is cross-validated.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The network through time. ``dnk.parameters(result)`` gives the penalties that were chosen.

        - ``coefficient(time, regulator, target)``: the mean of the θ from an edge's two ends.
        - ``edge_score_at(time, regulator, target)``: its size as |θ| / (|θ| + 0.1). This is not a
          probability.
        - ``edge_score``, ``edge_sign``: the largest score over time, and the sign then.
        - ``edge_supported``: whether the edge is more than a candidate. See ``dbn``.
        - ``objective(target)``, ``duality_gap(target)``, ``converged(target)``: how well each
          regression was solved.

    References
    ----------
    Ahmed A, Xing EP (2009). Recovering time-varying networks of dependencies in social and
    biological studies. PNAS 106:11878–11883.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(lagged=False, times=12, series=30, epochs=2)
    >>> bool(dnk.dynamic.score(dnk.dynamic.tesla(course), truth).auroc > 0.9)
    True
    """
    if fusion is not None:
        check_number("fusion", fusion, 0)
    design = snapshots.snapshots_of(course, regulators)
    # Summed over all times, the noise in a gradient is about this large.
    noise = len(design.times) / np.sqrt(len(design.position))
    grid = np.round(noise * 2.0 ** np.arange(-5, 2), 4).tolist()
    return _fit(design, "tesla", _fused, sparsity, ("fusion", fusion), grid, executor)


def keller(
    course: xr.DataArray,
    *,
    sparsity: float | None = None,
    bandwidth: float | None = None,
    regulators: Iterable[Hashable] | None = None,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Infer an undirected network that changes smoothly, by KELLER.

    Each gene is +1 above its median and −1 below. Each gene y is regressed on the others, x, at the
    same time. The coefficients θ at time t give most weight to the observations i near t, and
    minimise::

        Σᵢ wᵢ log(1 + exp(−2 yᵢ θ · xᵢ)) + sparsity |θ|₁,   wᵢ ∝ exp(−(tᵢ − t)² / bandwidth²)

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    sparsity : float, optional
        The lasso penalty; higher gives fewer edges. By default it is cross-validated.
    bandwidth : float, optional
        The width of the kernel, as a share of the whole span of time. By default it is
        cross-validated.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        As in ``tesla``: ``coefficient``, ``edge_score_at``, ``edge_score``, ``edge_sign``,
        ``edge_supported``, ``objective``, ``duality_gap`` and ``converged``.

    References
    ----------
    Song L, Kolar M, Xing EP (2009). KELLER: estimating time-varying interactions between genes.
    Bioinformatics 25:i128–i136.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(lagged=False, times=12, series=30, epochs=2)
    >>> bool(dnk.dynamic.score(dnk.dynamic.keller(course), truth).auroc > 0.9)
    True
    """
    if bandwidth is not None:
        check_number("bandwidth", bandwidth, 1e-6)
    design = snapshots.snapshots_of(course, regulators)
    model = partial(_kernel_weighted, float(np.ptp(design.times)))
    return _fit(design, "keller", model, sparsity, ("bandwidth", bandwidth), _BANDWIDTHS, executor)


def _fused(clock: np.ndarray, _: np.ndarray, fusion: float) -> Weighting:
    times, first_row, replicates = np.unique(clock, return_index=True, return_counts=True)
    weights = np.repeat(1 / replicates, replicates)[None]
    return Weighting(weights, np.append(first_row, len(clock)), fusion, times)


def _kernel_weighted(span: float, clock: np.ndarray, times: np.ndarray, width: float) -> Weighting:
    distance = ((clock - times[:, None]) / (span * width)) ** 2
    weights = np.exp(distance.min(axis=1, keepdims=True) - distance)
    return Weighting(weights / weights.sum(axis=1)[:, None], np.array([0, len(clock)]), 0.0, times)


def _fit(
    design: Transitions,
    name: str,
    model: Model,
    sparsity: float | None,
    option: tuple[str, float | None],
    grid: Sequence[float],
    executor: Executor | None,
) -> xr.Dataset:
    if len(design.times) < 2:
        raise InputError("A network through time needs at least 2 times; the data have 1.")
    require_room(design, 40 + 20 * len(design.times))
    states = ((2.0 * discretise(design, design.after, 2) - 1) * design.measured).T.copy()
    clock, genes = design.times[design.position].astype(float), len(states)
    targets = np.flatnonzero(design.usable)
    probes = targets[np.argsort(snapshots.fingerprint(design.after[:, targets]))[:_PROBES]]
    folds = cross_validation.folds(runs := slow_genes.Drift(design, states.T).runs())

    def gain(sparsity: float, smoothing: float) -> np.ndarray:
        fold = partial(_held_out_gain, states, design.regulators, probes, clock, model, sparsity)
        blocks = [(smoothing, held) for held in folds]
        gains = np.concatenate(run_blocks(fold, blocks, "Choosing penalties", executor))
        return np.bincount(np.concatenate([runs[held] for held in folds]), gains)

    noise = np.sqrt(np.log(len(design.regulators) + 1) / len(clock))
    given = {"sparsity": sparsity, option[0]: option[1]}
    sparsity, smoothing = cross_validation.choose(gain, sparsity, option[1], grid, noise)

    weighting = model(clock, design.times.astype(float), smoothing)
    theta, objective, gap = _networks(design, weighting, sparsity, executor, states)

    is_subset = len(design.regulators) < genes
    return snapshots.snapshot_result(
        design,
        f"dynamic.{name}",
        theta,
        parameters={
            "sparsity": sparsity,
            option[0]: smoothing,
            "regulators": design.regulator_ids if is_subset else None,
        },
        variables={
            "objective": ("target", objective),
            "duality_gap": ("target", gap),
            "converged": ("target", gap <= TOLERANCE),
        },
        cautions=_cautions(design, states, gap),
        tuning=cross_validation.account(given, (sparsity, smoothing), grid),
    )


def _networks(
    design: Transitions,
    weighting: Weighting,
    sparsity: float,
    executor: Executor | None,
    states: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``_regress`` for every gene, with θ averaged over each edge's two ends."""
    targets, genes = np.flatnonzero(design.usable), len(states)
    regress = partial(_regress, states, design.regulators, weighting, sparsity, TOLERANCE)
    blocks = [targets[span] for span in spans(len(targets), 8)]
    theta = np.zeros((len(design.times), len(design.regulators), genes), np.float32)
    objective, gap = np.zeros(genes), np.zeros(genes)
    fits = stream_blocks(regress, blocks, "Regressing each gene", executor)
    for block, fit in zip(blocks, fits, strict=True):
        theta[..., block], objective[block], gap[block] = fit
    for network in theta:
        square = network[:, design.regulators]
        network[:, design.regulators] = (square + square.T) / 2
    return theta, objective, gap


def _regress(
    states: np.ndarray,
    regulators: np.ndarray,
    weighting: Weighting,
    sparsity: float,
    tolerance: float,
    targets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """θ(time, regulator, target), and each target's objective and duality gap."""
    x = states[regulators]
    # Genes with the same states, or just the opposite ones, cannot be told apart. They enter as
    # one and share its coefficient; otherwise the first in the file would take it all.
    flip = np.sign(x[np.arange(len(x)), np.abs(x).argmax(axis=1)])
    keys = [row.tobytes() for row in (x * flip[:, None]).astype(np.int8)]
    pattern = np.unique(keys, return_inverse=True)[1]
    theta = np.zeros((len(targets), len(x), len(weighting.times)), np.float32)
    objective, gap = np.zeros((2, len(targets)))
    for k, target in enumerate(targets):
        others = np.flatnonzero(regulators != target)
        _, first, group, twins = np.unique(pattern[others], True, True, True)
        solutions, objective[k], gap[k] = solve_each(
            x[others[first]] * flip[others[first], None],
            states[target],
            weighting.weights * np.abs(states[target]),
            weighting.first_row,
            sparsity,
            weighting.fusion,
            tolerance,
        )
        paths = solutions.swapaxes(0, 1).reshape(len(first), len(weighting.times))
        theta[k, others] = paths[group] * (flip[others] / twins[group])[:, None]
    return theta.T, objective, gap


def _held_out_gain(
    states: np.ndarray,
    regulators: np.ndarray,
    targets: np.ndarray,
    clock: np.ndarray,
    model: Model,
    sparsity: float,
    block: tuple[float, np.ndarray],
) -> np.ndarray:
    """How much better than a coin the other rows predict each held-out row."""
    smoothing, held = block
    wanted = np.unique(np.quantile(clock[held], np.linspace(0, 1, _KNOTS), method="nearest"))
    weighting = model(clock[~held], wanted, smoothing)
    tolerance = _ROUGHLY * (len(weighting.first_row) - 1)
    seen = np.ascontiguousarray(states[:, ~held])
    theta = _regress(seen, regulators, weighting, sparsity, tolerance, targets)[0]
    place = np.interp(clock[held], weighting.times, np.arange(len(theta)))
    x, y = states[regulators][:, held], states[targets][:, held]
    early, late = (
        np.einsum("ji,ijk->ki", x, theta[side(place).astype(int)]) for side in (np.floor, np.ceil)
    )
    margin = early + place % 1 * (late - early)
    return (np.log(2) - np.logaddexp(0, -2 * y * margin)).sum(axis=0)


def _cautions(design: Transitions, states: np.ndarray, gap: np.ndarray) -> list[str]:
    names, cautions = gene_names(design.course), []
    if (open_ := gap > TOLERANCE).any():
        cautions.append(
            f"The solver did not converge for {count(int(open_.sum()), 'gene')} (duality gap up "
            f"to {gap.max():.1g}): {some(names[open_])}. A larger sparsity is easier to solve."
        )
    lopsided = np.abs(states.sum(axis=1)) > _LOPSIDED * np.abs(states).sum(axis=1)
    if lopsided.sum() > 1:
        cautions.append(
            f"Some genes are mostly in one state, so they agree with each other whether linked "
            f"or not: {some(names[lopsided])}."
        )
    return cautions
