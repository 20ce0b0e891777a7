"""Sparse linear models of each gene on the others' past: autoregression and a linear ODE."""

from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.work import Seed, run_blocks, seed_of, spans
from dynnetkit.dynamic._shared.candidates import (
    Edges,
    describe_edges,
    prior_log_odds,
    require_room,
    screened,
    screening_cautions,
)
from dynnetkit.dynamic._shared.edges import EDGE
from dynnetkit.dynamic._shared.result import network_result
from dynnetkit.dynamic._shared.support import supported_edges
from dynnetkit.dynamic._shared.transitions import FEWEST_TRANSITIONS, Transitions, transitions_of

# Penalties around the chosen one, so that edges too weak or too strong for it are still ranked.
_LADDER = 2.0 ** np.array([1.5, 1.0, 0.5, 0.0, -0.5, -1.0, -1.5])
_MOST_SWEEPS = 20_000
_RUN = 4  # neighbouring transitions are resampled together, as they are not independent


class Regression(NamedTuple):
    """One target's problem, with what is not penalised already taken out."""

    x: np.ndarray  # (row, lag × candidate)
    y: np.ndarray
    decay_time: float = np.nan


# From the design, the target, and its candidate regulators' positions among the genes.
Model = Callable[[Transitions, int, np.ndarray], Regression]


@dataclass(frozen=True)
class _Fitting:
    """The options that both models share."""

    penalty: float | None
    edge_prior: Edges | None
    resamples: int
    seed: int
    executor: Executor | None


def autoregression(
    course: xr.DataArray,
    *,
    lags: int = 1,
    penalty: float | None = None,
    l1_ratio: float = 0.9,
    regulators: Iterable[Hashable] | None = None,
    edge_prior: Edges | None = None,
    resamples: int = 24,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Infer a fixed directed network by vector autoregression (VAR) with the elastic net.

    Each gene y is regressed on the last values of all genes x, with no penalty on its own past.
    Edges are ranked by stability selection::

        y(t) = Σₗ wₗ · x(t − l) + noise

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    lags : int, default 1
        How many steps back a regulator may act.
    penalty : float, optional
        The z-score that a regulator needs on its own. By default √(2 log edges), which chance
        seldom reaches.
    l1_ratio : float, default 0.9
        The lasso's share of the elastic net's penalty.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    edge_prior : networkx.Graph or table, optional
        Prior knowledge: factors on the edges' prior odds, with regulators in rows. A graph's edge
        without a ``weight`` counts 10, and 0 forbids an edge. In a signed graph, −1 and 1 both
        count 10, and the data decide the sign.
    resamples : int, default 24
        The number of bootstrap resamples.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The network, along ``(regulator, target)``.

        - ``edge_score``: the share of resamples and nearby penalties that select the edge. This is
          not a probability.
        - ``edge_supported``: whether the edge is more than a candidate. See ``dbn``.
        - ``effect``, ``edge_sign``: the coefficient in z-scores, summed over lags, and its sign.
        - ``converged(target)``: whether the solver converged.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.raf(epsilon=0, snr=10, series=3)
    >>> bool(dnk.dynamic.score(dnk.dynamic.autoregression(course), truth).auroc > 0.8)
    True
    """
    check_number("lags", lags, 1, 20, whole=True)
    check_number("l1_ratio", l1_ratio, 0.01, 1)
    design = transitions_of(course, regulators=regulators)
    if (rows := len(_with_history(design, lags))) < max(FEWEST_TRANSITIONS, 2 * lags + 1):
        raise InputError(f"With lags={lags}, only {count(rows, 'transition')} remain. Use fewer.")
    model, options = partial(_autoregressive, lags), {"lags": lags, "l1_ratio": l1_ratio}
    fitting = _Fitting(penalty, edge_prior, resamples, seed_of(rng), executor)
    return _fit(design, "autoregression", model, options, fitting)


def ode(
    course: xr.DataArray,
    *,
    decay_time: float | None = None,
    penalty: float | None = None,
    regulators: Iterable[Hashable] | None = None,
    edge_prior: Edges | None = None,
    resamples: int = 24,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Infer a fixed directed network of linear differential equations, as the Inferelator does.

    Each gene y relaxes towards a level that its regulators x set: τ dy/dt = −y + β · x. With x held
    during a step Δ, which may be uneven or longer than τ, the solution is::

        y(t + Δ) = k y(t) + (1 − k) β · x(t),   k = exp(−Δ / τ)

    β is fitted by the lasso, and edges are ranked by stability selection.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    decay_time : float, optional
        The time τ, in the units of ``time``. By default it is fitted for each gene.
    penalty : float, optional
        The z-score that a regulator needs on its own. By default √(2 log edges), which chance
        seldom reaches.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    edge_prior : networkx.Graph or table, optional
        Prior knowledge: factors on the edges' prior odds, with regulators in rows. A graph's edge
        without a ``weight`` counts 10, and 0 forbids an edge. In a signed graph, −1 and 1 both
        count 10, and the data decide the sign.
    resamples : int, default 24
        The number of bootstrap resamples.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        As in ``autoregression``: ``edge_score``, ``edge_supported``, ``edge_sign``, ``converged``
        and ``effect``, which is β. Also each target's ``decay_time``.

    References
    ----------
    Greenfield A, Hafemeister C, Bonneau R (2013). Robust data-driven incorporation of prior
    knowledge into the inference of dynamic regulatory networks. Bioinformatics 29:1060–1067.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> scores = dnk.dynamic.score(dnk.dynamic.ode(course), truth)
    >>> bool(scores.average_precision > 2 * scores.chance_precision)
    True
    """
    if decay_time is not None:
        check_number("decay_time", decay_time, 1e-12)
    design = transitions_of(course, regulators=regulators, assumes_even_steps=False)
    model, options = partial(_relaxing, decay_time), {"decay_time": decay_time}
    fitting = _Fitting(penalty, edge_prior, resamples, seed_of(rng), executor)
    return _fit(design, "ode", model, options, fitting)


def _with_history(design: Transitions, lags: int) -> np.ndarray:
    """The rows that have ``lags`` earlier points in their own series."""
    rows = np.arange(lags - 1, len(design.sample))
    return rows[design.sample[rows] == design.sample[rows - lags + 1]]


def _autoregressive(lags: int, design: Transitions, target: int, genes: np.ndarray) -> Regression:
    rows = _with_history(design, lags)
    rows = rows[design.measured[rows, target]]
    past = design.before[:, np.append(genes, target)][rows[:, None] - np.arange(lags)]
    others = past[..., :-1].reshape(len(rows), lags * len(genes))
    table = without(past[..., -1], np.column_stack([others, design.after[rows, target]]))
    return Regression(table[:, :-1], table[:, -1])


def _relaxing(tau: float | None, design: Transitions, target: int, genes: np.ndarray) -> Regression:
    rows = design.measured[:, target]
    step, start, end = design.step[rows], design.before[rows, target], design.after[rows, target]

    def problem(tau: float, inputs: np.ndarray, fitted: bool = False) -> Regression:
        kept = np.exp(-step / tau)
        x, y = design.before[:, inputs][rows] * (1 - kept[:, None]), end - kept * start
        # A fitted τ could move: what it would then explain must not go to a similar regulator.
        fixed = np.column_stack([1 - kept, kept * step * start][: 1 + fitted])
        table = without(fixed / (np.abs(fixed).max(axis=0) + 1e-300), np.column_stack([x, y]))
        return Regression(table[:, :-1], table[:, -1], tau)

    if tau is not None:
        return problem(tau, genes)
    grid, few = np.geomspace(step.min() / 4, 50 * step.max(), 40), genes[:0]
    for _ in range(2):  # τ for the present regulators, then regulators for that τ
        trials = [problem(tau, few) for tau in grid]
        misfit = [np.square(without(trial.x, trial.y)).sum() for trial in trials]
        best = problem(grid[np.argmin(misfit)], genes, fitted=True)
        if not len(few := genes[best_few(best.x, best.y)[0]]):
            break
    return best


def _fit(
    design: Transitions, name: str, model: Model, options: dict[str, Any], fitting: _Fitting
) -> xr.Dataset:
    genes, seed = len(design.usable), fitting.seed
    penalty, edge_prior, resamples = fitting.penalty, fitting.edge_prior, fitting.resamples
    if penalty is None:
        penalty = np.sqrt(2 * np.log(design.usable[design.regulators].sum() * design.usable.sum()))
    check_number("penalty", penalty, 0.1)
    check_number("resamples", resamples, 1, whole=True)
    require_room(design, 140, 40_000 * genes)
    log_odds, cautions = prior_log_odds(design, edge_prior)
    fit = partial(
        _fit_targets, design, model, penalty, options.get("l1_ratio", 1.0), resamples, seed
    )
    blocks = [(np.arange(genes)[span], log_odds[:, span]) for span in spans(genes, 5)]
    parts = zip(*run_blocks(fit, blocks, "Regressing each gene", fitting.executor), strict=True)
    (score, effect, sign), decay_time, converged = (np.concatenate(p, -1) for p in parts)

    names = gene_names(design.course)
    if not converged.all():
        cautions.append(f"The solver did not converge for {some(names[~converged])}.")
    return network_result(
        design,
        f"dynamic.{name}",
        score,
        sign,
        supported_edges(
            design, score, lags=options.get("lags", 1), log_odds=log_odds, executor=fitting.executor
        ),
        parameters={
            **options,
            "penalty": penalty,
            "regulators": design.regulator_ids if len(design.regulators) < genes else None,
            "edge_prior": describe_edges(edge_prior, log_odds),
            "resamples": resamples,
        },
        variables={
            "effect": (EDGE, effect),
            "converged": ("target", converged),
            **({"decay_time": ("target", decay_time)} if "decay_time" in options else {}),
        },
        cautions=cautions + screening_cautions(design),
        seed=seed,
    )


def _fit_targets(
    design: Transitions,
    model: Model,
    penalty: float,
    l1_ratio: float,
    resamples: int,
    seed: int,
    block: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores, effects and signs by (regulator, target); decay times; convergence."""
    targets, log_odds = block
    score, effect, sign = tables = np.zeros((3, len(design.regulators), len(targets)))
    decay_time, converged = np.full(len(targets), np.nan), np.ones(len(targets), bool)
    for k, target in enumerate(targets):
        rows = screened(design, target, log_odds[:, k])
        if len(rows) == 0:
            continue
        x, y, tau = model(design, target, design.regulators[rows])
        if len(y) < FEWEST_TRANSITIONS:
            continue
        hurdles = np.sqrt(np.maximum(penalty**2 - 2 * log_odds[rows, k], penalty**2 / 9))
        hurdles = np.tile(hurdles, x.shape[1] // len(rows))
        # All targets share their resamples, so that the order of genes does not matter.
        found = select(x, y, hurdles, l1_ratio, resamples, np.random.default_rng(seed))
        score[rows, k] = found.frequency.reshape(-1, len(rows)).max(axis=0)
        effect[rows, k] = found.coefficient.reshape(-1, len(rows)).sum(axis=0)
        alone = (y @ x * found.frequency).reshape(-1, len(rows)).sum(axis=0)
        sign[rows, k] = np.where(effect[rows, k], effect[rows, k], alone)
        decay_time[k], converged[k] = tau, found.converged
    return tables, decay_time, converged


class Selection(NamedTuple):
    """One value per predictor."""

    frequency: np.ndarray
    coefficient: np.ndarray  # by least squares on those chosen at least half the time
    converged: bool


def without(fixed: np.ndarray, table: np.ndarray) -> np.ndarray:
    """What is left of ``table`` after an intercept and ``fixed``, which no penalty touches."""
    basis = np.column_stack([np.ones(len(table)), fixed])
    return table - basis @ np.linalg.lstsq(basis, table, rcond=1e-9)[0]


def best_few(x: np.ndarray, y: np.ndarray) -> tuple[list[int], float]:
    """Forward selection while the extended BIC improves; the choice, and its residual variance."""
    rows = len(y)
    chosen: list[int] = []
    x, y = x.copy(), y.copy()
    price = np.log(rows) + 2 * np.log(x.shape[1])
    while len(chosen) < min(x.shape[1], rows // 4):
        explained = (y @ x) ** 2 / (np.einsum("ij,ij->j", x, x) + 1e-9)
        best = int(explained.argmax())
        if explained[best] <= (y @ y) * -np.expm1(-price / rows):
            break
        unit = x[:, best] / np.linalg.norm(x[:, best])
        x, y = x - np.outer(unit, unit @ x), y - unit * (unit @ y)
        chosen.append(best)
    return chosen, float(y @ y) / max(rows - len(chosen) - 2, 1)


def select(
    x: np.ndarray,
    y: np.ndarray,
    hurdles: np.ndarray,
    l1_ratio: float,
    resamples: int,
    random: np.random.Generator,
) -> Selection:
    """Regress centred ``y`` on ``x``. Alone, predictor j gets in if its z-score is ``hurdles[j]``.

    Penalties are in units of the noise, so one setting suits every gene and length of series.
    """
    from sklearn.linear_model import enet_path  # slow to import

    rows = len(y)
    # A floor on the noise keeps the problem well posed when a gene is almost deterministic.
    noise = np.sqrt(max(best_few(x, y)[1], 0.01 * y.var(), 1e-12))
    scaled = z_scores(x, axis=0, ddof=0, size=1) * (hurdles.max() / hurdles)
    alphas = _LADDER * hurdles.max() / np.sqrt(rows) / l1_ratio

    run = min(_RUN, max(rows // 10, 1))
    frequency, sweeps = np.zeros(x.shape[1]), 0
    for starts in random.integers(rows, size=(resamples, -(-rows // run), 1)):
        drawn = (starts + np.arange(run)).ravel()[:rows] % rows
        _, path, _, used = enet_path(
            np.asfortranarray(scaled[drawn]),
            y[drawn] / noise,
            l1_ratio=l1_ratio,
            alphas=alphas,
            precompute=False,
            check_input=False,
            return_n_iter=True,
            max_iter=_MOST_SWEEPS,
            tol=1e-3,
        )
        frequency += (path != 0).mean(axis=1) / resamples
        sweeps = max(sweeps, *used)

    coefficient, stable = np.zeros(x.shape[1]), frequency >= 0.5
    coefficient[stable] = np.linalg.lstsq(x[:, stable], y, rcond=1e-6)[0]
    return Selection(np.minimum(frequency, 1), coefficient, sweeps < _MOST_SWEEPS)
