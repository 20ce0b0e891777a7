"""The non-homogeneous dynamic Bayesian network.

Tell regulation from a shared trend.

Without a target's own last value among its predictors, any gene that drifts alike can stand in
for it. So the slow targets are fitted once more with that value, and the finding counts only the
edges that hold both ways.
"""

from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core import results
from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.memory import require_memory
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.dynamic._edges import EDGE, LIKELY, STRONG, network_result, strong_edges
from dynnetkit.dynamic._nhdbn import exact, posterior
from dynnetkit.dynamic._nhdbn.chains import Stopping
from dynnetkit.dynamic._nhdbn.regression import COUPLINGS, Setup
from dynnetkit.dynamic._shared.candidates import (
    Edges,
    describe_edges,
    most_candidates,
    prior_log_odds,
    screening_cautions,
)
from dynnetkit.dynamic._shared.transitions import Transitions, transitions_of

INFERENCE = ("auto", "exact", "sampler")
LARGEST_PRIOR = 0.99
_QUICK_SECONDS, _BEARABLE_SECONDS = 5, 3600
_SLOW = 0.5  # the correlation with its own last value, above which a target is fitted again
_ROUGHLY = Stopping(chains=2, tolerance=0.05, max_moves=100_000)


@dataclass(frozen=True)
class Options:
    """Those that all priors share. ``nhdbn`` explains them."""

    coupling: str = "global"
    own_lag: bool = False
    series: str = "aligned"
    changepoints: Iterable[float] | str | None = None
    regulators: Iterable[Hashable] | None = None
    edge_prior: Edges | None = None
    fan_in: int = 3
    min_segment: int = 1
    inference: str = "auto"
    chains: int = 4
    tolerance: float | None = None
    max_moves: int = 10_000_000

    def __post_init__(self) -> None:
        check_choice("coupling", self.coupling, COUPLINGS)
        check_choice("own_lag", self.own_lag, (False, True))
        check_choice("inference", self.inference, INFERENCE)
        check_number("fan_in", self.fan_in, 1, 10, whole=True)
        check_number("chains", self.chains, 2, 64, whole=True)
        check_number("max_moves", self.max_moves, 1, whole=True)


def nhdbn(
    course: xr.DataArray,
    *,
    coupling: str = Options.coupling,
    changepoint_prior: float | Iterable[float] = 0.02,
    own_lag: bool = Options.own_lag,
    series: str = Options.series,
    changepoints: Iterable[float] | str | None = None,
    regulators: Iterable[Hashable] | None = None,
    edge_prior: Edges | None = None,
    fan_in: int = Options.fan_in,
    min_segment: int = Options.min_segment,
    inference: str = Options.inference,
    chains: int = Options.chains,
    tolerance: float | None = None,
    max_moves: int = Options.max_moves,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Find a fixed network whose coefficients change at each gene's own changepoints.

    In each segment h of time, a gene's z-score is a linear function of up to ``fan_in`` parents
    one step earlier: y(t) = wₕ · x(t − 1) + noise (Grzegorczyk and Husmeier 2013).

    Parameters
    ----------
    coupling
        What wₕ is expected to be near: 0 (``"none"``), the segment before (``"sequential"``),
        or a mean that all segments share (``"global"``).
    changepoint_prior
        The prior probability of a changepoint at each time; 0 gives a homogeneous model.
        Several values add the dim ``changepoint_prior``.
    own_lag
        Put the target's own last value in every regression. Without it, any gene with a similar
        slow trend can pass for a parent, so slow targets are checked with it: see
        ``own_lag_score``. The finding counts only the edges that hold both ways.
    series
        ``"aligned"`` series share their changepoints; ``"concatenate"`` runs them end to end.
    changepoints
        Known changepoints, as the first ``time`` of each new segment, or ``"series"`` for the
        joins of concatenated series. The prior and ``min_segment`` are then not used.
    regulators, edge_prior
        The genes that may be parents; and a graph or table of factors on the edges' prior odds.
    min_segment
        The fewest times in a segment.
    inference
        ``"auto"`` is ``"exact"`` for a small uncoupled model and otherwise ``"sampler"``.
    chains, tolerance, max_moves
        Each target's chains run until R-hat ≤ 1.01 and no probability has a standard error above
        ``tolerance`` (0.005 for 5 genes, rising to 0.02 for 20), or for ``max_moves``.

    Returns
    -------
    ``edge_score(regulator, target)``, the posterior probability, and ``edge_sign``;
    ``own_lag_score``, the same with the own lag, roughly, or NaN for a target that was not checked;
    ``changepoint_probability(target, time)``, that the step into ``time`` starts a segment;
    ``segment_probability(target, segments)`` and ``mean_segments``; ``coefficient(time,
    regulator, target)`` with its 95% interval ``coefficient_low`` to ``coefficient_high``,
    counting an absent edge as 0; the ``inference`` used; and by target ``r_hat``,
    ``effective_samples``, ``sampling_error``, ``moves``, ``converged`` and ``trace``.

    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.raf(snr=10)
    >>> result = dnk.dynamic.nhdbn(course, changepoints=[11, 21, 31], tolerance=0.03)
    >>> bool(dnk.dynamic.score(result, truth).auroc > 0.7)
    True
    """
    priors = np.asarray(
        list(changepoint_prior) if np.iterable(changepoint_prior) else changepoint_prior, object
    )
    listed = [np.asarray(prior).tolist() for prior in priors.ravel()]
    if not listed:
        raise InputError("changepoint_prior is empty. Give a probability, or several.")
    for prior in listed:
        check_number("changepoint_prior", prior, 0, LARGEST_PRIOR)
    listed = list(dict.fromkeys(map(float, listed)))
    model = coupling, own_lag, series, changepoints, regulators, edge_prior, fan_in, min_segment
    analysis = prepare(course, Options(*model, inference, chains, tolerance, max_moves), rng)
    tables = analysis.tabulate(executor) if any(listed) or changepoints is not None else None
    if priors.ndim == 0:
        return analysis.fit(listed[0], tables, executor)
    with results.quietly():
        fits = [analysis.fit(prior, tables, executor) for prior in listed]
    stacked = xr.concat(fits, xr.Variable("changepoint_prior", listed), data_vars="all")
    changes = stacked["mean_segments"].values[:, analysis.setup.design.usable].mean(axis=1) - 1
    return results.finish(
        stacked,
        "dynamic.nhdbn",
        data=course,
        parameters={"changepoint_prior": listed} | analysis.parameters,
        finding=f"Over {count(len(listed), 'prior')}: {changes.min():.2f} to {changes.max():.2f} "
        "changepoints per gene.",
        cautions=[caution for fit in fits for caution in results.cautions(fit)],
        seed=analysis.seed,
    )


@dataclass(frozen=True)
class ChangepointModel:
    """``fit`` gives the result for one prior; ``tabulate`` does the part that priors share."""

    setup: Setup
    inference: str
    stopping: Stopping
    seed: int
    parameters: dict[str, Any]
    cautions: list[str]

    def tabulate(self, executor: Executor | None = None) -> list[exact.Table] | None:
        """The exact tables for all priors above 0, or ``None`` if those are to be sampled."""
        if not self._is_exact(self.setup):
            return None
        return posterior.exact_tables(self.setup, self.seed, executor)

    def fit(
        self, prior: float, tables: list[exact.Table] | None, executor: Executor | None = None
    ) -> xr.Dataset:
        """The result for ``prior``, from the ``tables`` that ``tabulate`` gave."""
        setup = self.setup
        if prior == 0 and not setup.is_known:
            whole = replace(setup, block=np.zeros_like(setup.block), is_known=True, min_length=1)
            homogeneous = replace(self, setup=whole)
            return homogeneous.fit(prior, homogeneous.tabulate(executor), executor)
        if tables is None:
            found = posterior.sampled(setup, prior, self.stopping, self.seed, executor)
        else:
            found = posterior.reweighted(setup, tables, prior, self.seed)
        edges, variables = posterior.gathered(setup, found, self.stopping.chains)
        variables["inference"] = (), "sampler" if tables is None else "exact"
        own_lag_score = own_lag_scores(setup, edges, prior, self.seed, executor)
        variables["own_lag_score"] = EDGE, own_lag_score
        changes = variables["mean_segments"][1][setup.design.usable].mean() - 1
        return network_result(
            setup.design,
            "dynamic.nhdbn",
            edges,
            variables["coefficient"][1].sum(axis=0),
            variables=variables,
            parameters={"changepoint_prior": prior} | self.parameters,
            finding=f"At prior {prior:g}: {changes:.2f} changepoints per gene. "
            + _edge_finding(setup.design, edges, own_lag_score),
            cautions=[*self.cautions, *self._disagreement(prior, variables)],
            seed=self.seed,
        )

    def _is_exact(self, setup: Setup) -> bool:
        design = setup.design
        seconds = design.usable.sum() * exact.seconds_needed(
            most_candidates(design), setup.fan_in, setup.blocks
        )
        is_possible = setup.coupling == "none" and len(design.before) <= exact.MOST_ROWS
        if self.inference != "exact":
            return self.inference == "auto" and is_possible and seconds < _QUICK_SECONDS
        if not is_possible or seconds > _BEARABLE_SECONDS:
            raise InputError(
                f"Exact inference needs coupling='none', at most {exact.MOST_ROWS:,} transitions "
                "and few enough parent sets to list within an hour. Use inference='auto'."
            )
        return True

    def _disagreement(self, prior: float, variables: dict[str, Any]) -> list[str]:
        failed = ~variables["converged"][1]
        if not failed.any():
            return []
        return [
            f"At prior {prior:g} the chains have not converged for "
            f"{some(gene_names(self.setup.design.course)[failed])} (R-hat up to "
            f"{np.nanmax(variables['r_hat'][1]):.2f}, probabilities uncertain by "
            f"±{variables['sampling_error'][1].max():.3f}). Raise max_moves."
        ]


def prepare(course: xr.DataArray, options: Options, rng: Seed = 0) -> ChangepointModel:
    """Check the data, and the options that depend on them."""
    design = transitions_of(course, regulators=options.regulators, series=options.series)
    times, genes = len(design.times), len(design.usable)
    check_number("min_segment", options.min_segment, 1, times, whole=True)
    usual = float(np.clip(genes / 1000, 0.005, 0.02))
    tolerance = usual if options.tolerance is None else options.tolerance
    check_number("tolerance", tolerance, 1e-4, 0.5)
    require_memory(
        times * (12 * len(design.regulators) * genes + 32 * most_candidates(design) ** 2),
        f"Following {count(len(design.regulators) * genes, 'edge')} through {times} times",
        "Choose fewer genes, or name candidates with regulators=[...].",
    )

    log_odds, cautions = prior_log_odds(design, options.edge_prior)
    known, own_lag = options.changepoints, bool(options.own_lag)
    block = np.arange(times) if known is None else _known_blocks(design, known)
    is_known, shortest = known is not None, int(options.min_segment) if known is None else 1
    setup = Setup(
        design, log_odds, block, is_known, options.coupling, own_lag, int(options.fan_in), shortest
    )
    parameters = vars(options) | {
        "changepoints": design.times[1:][np.diff(block) > 0] if is_known else None,
        "regulators": None if options.regulators is None else design.regulator_ids,
        "edge_prior": describe_edges(options.edge_prior, log_odds),
        "tolerance": tolerance,
    }
    stopping = Stopping(options.chains, tolerance, options.max_moves)
    cautions += screening_cautions(design)
    return ChangepointModel(setup, options.inference, stopping, seed_of(rng), parameters, cautions)


def _known_blocks(design: Transitions, changepoints: Iterable[float] | str) -> np.ndarray:
    """The segment of each of the design's times."""
    times = design.times
    if isinstance(changepoints, str):
        check_choice("changepoints", changepoints, ["series"])
        if len(times) < len(design.position):
            raise InputError("changepoints='series' needs series='concatenate'.")
        changepoints = times[design.position[1:][np.diff(design.sample) > 0]]
    listed = list(changepoints) if np.iterable(changepoints) else [changepoints]
    is_start = np.zeros(len(times), int)
    for time in (np.asarray(item).tolist() for item in listed):
        if not isinstance(time, int | float) or not times[0] < time <= times[-1]:
            raise InputError(
                f"A changepoint is the first time of a new segment, after {times[0]:g} and up "
                f"to {times[-1]:g}; {time!r} is not."
            )
        is_start[np.searchsorted(times, time)] = 1
    return np.cumsum(is_start)


def own_lag_scores(
    setup: Setup, edges: np.ndarray, prior: float, seed: int, executor: Executor | None
) -> np.ndarray:
    """Edge probabilities with the own lag, for slow targets with a likely edge; otherwise NaN."""
    design, scores = setup.design, np.full(edges.shape, np.nan)
    # For z-scores, the mean squared step is 2 (1 − r).
    persistence = 1 - ((design.after - design.before) ** 2).mean(axis=0) / 2
    is_doubtful = (persistence > _SLOW) & (edges >= LIKELY).any(axis=0) & (not setup.own_lag)
    lagged = replace(setup, own_lag=True)
    for each in posterior.sampled(lagged, prior, _ROUGHLY, seed, executor, is_doubtful):
        scores[:, each.target] = 0
        scores[each.candidates, each.target] = each.edges
    return scores


def _edge_finding(design: Transitions, edges: np.ndarray, own_lag_score: np.ndarray) -> str:
    """``strong_edges``, with those that the own lag explains away set apart."""
    is_trend = (edges >= STRONG) & (own_lag_score < STRONG)
    if not is_trend.any():
        return strong_edges(design, edges)
    rest = np.where(is_trend, 0, edges)
    has_rest = bool((rest >= STRONG).any())
    doubtful = count(int(is_trend.sum()), "further " * has_rest + "edge")
    return (
        f"{strong_edges(design, rest) if has_rest else 'No edge is established.'} Shared trends "
        f"could explain {doubtful}, below {STRONG} once the target's own past is allowed for."
    )
