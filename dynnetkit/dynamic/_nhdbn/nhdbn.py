"""The non-homogeneous dynamic Bayesian network (nhDBN): fixed edges whose strengths change."""

from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core import results
from dynnetkit.core.data import gene_names, labels
from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.dynamic._nhdbn import exact, posterior
from dynnetkit.dynamic._nhdbn.chains import STRICT_R_HAT
from dynnetkit.dynamic._nhdbn.regression import COUPLINGS, Setup
from dynnetkit.dynamic._shared.candidates import (
    Edges,
    describe_edges,
    most_candidates,
    prior_log_odds,
    require_room,
    screening_cautions,
)
from dynnetkit.dynamic._shared.convergence import Stopping
from dynnetkit.dynamic._shared.result import likely_changepoints, network_result
from dynnetkit.dynamic._shared.support import stretches_of_time, supported_edges
from dynnetkit.dynamic._shared.transitions import Transitions, transitions_of

INFERENCE = ("auto", "exact", "sampler")
LARGEST_PRIOR = 0.99
_QUICK_SECONDS, _BEARABLE_SECONDS = 5, 3600
_TIMES_NAMED = 3


@dataclass(frozen=True)
class Options:
    """The options of ``nhdbn`` apart from the changepoint prior."""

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
    """Infer a network whose edges change in strength: a non-homogeneous DBN (nhDBN).

    Each gene has its own changepoints, which cut time into segments. In segment h, the gene's
    z-score y is a linear function of its parents x one step earlier::

        y(t) = wₕ · x(t − 1) + noise

    The parents stay the same throughout. Parents and changepoints are sampled by reversible-jump
    MCMC, or summed exactly for a small uncoupled model.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    coupling : {"global", "sequential", "none"}, default "global"
        What wₕ is expected to be near: a mean that all segments share, the segment before, or 0.
    changepoint_prior : float or list of float, default 0.02
        The prior probability of a changepoint at each time. 0 gives a homogeneous model. Several
        values add the dim ``changepoint_prior``.
    own_lag : bool, default False
        Whether each gene's own last value is in its regression. Without it, a gene with a similar
        slow trend can get a high score. ``edge_supported`` allows for the own lag either way.
    series : {"aligned", "concatenate"}, default "aligned"
        Whether the series share one clock, and so their changepoints, or run end to end.
    changepoints : list of float or str, optional
        Known changepoints, as the first ``time`` of each new segment, or "series" for the joins of
        concatenated series. The prior and ``min_segment`` are then not used.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    edge_prior : networkx.Graph or table, optional
        Prior knowledge: factors on the edges' prior odds, with regulators in rows. A graph's edge
        without a ``weight`` counts 10, and 0 forbids an edge. In a signed graph, −1 and 1 both
        count 10, and the data decide the sign.
    fan_in : int, default 3
        The most parents of one gene.
    min_segment : int, default 1
        The fewest times in a segment.
    inference : {"auto", "exact", "sampler"}, default "auto"
        "auto" is exact for a small uncoupled model, and otherwise samples.
    chains : int, default 4
        The number of Markov chains.
    tolerance : float, optional
        Chains run until R-hat ≤ 1.01 and no probability has a standard error above this. By default
        0.005 for 5 genes, rising to 0.02 for 20.
    max_moves : int, default 10000000
        The most moves for one gene, over all chains.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The network and its changes.

        - ``edge_score(regulator, target)``, ``edge_sign``: the posterior probability and sign of
          each edge.
        - ``edge_supported``: whether the edge is more than a candidate. See ``dbn``.
        - ``changepoint_probability(target, time)``: that the step into this time starts a segment.
        - ``segment_probability(target, segments)``, ``mean_segments(target)``: the number of
          segments.
        - ``coefficient(time, regulator, target)``, ``coefficient_low``, ``coefficient_high``: the
          posterior mean and 95% interval. An absent edge counts as 0.
        - ``inference``, ``r_hat``, ``effective_samples``, ``sampling_error``, ``moves``,
          ``converged``, ``trace``: how each target was fitted, and whether its chains converged.

    References
    ----------
    Grzegorczyk M, Husmeier D (2013). Regularization of non-homogeneous dynamic Bayesian networks
    with global information-coupling based on hierarchical Bayesian models. Mach Learn 91:105.

    Examples
    --------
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
    options = Options(
        coupling=coupling,
        own_lag=own_lag,
        series=series,
        changepoints=changepoints,
        regulators=regulators,
        edge_prior=edge_prior,
        fan_in=fan_in,
        min_segment=min_segment,
        inference=inference,
        chains=chains,
        tolerance=tolerance,
        max_moves=max_moves,
    )
    model = prepare(course, options, rng)
    tables = model.tabulate(executor) if any(listed) or changepoints is not None else None
    if priors.ndim == 0:
        return model.fit(listed[0], tables, executor)
    with results.quietly():
        fits = [model.fit(prior, tables, executor) for prior in listed]
    stacked = xr.concat(fits, xr.Variable("changepoint_prior", listed), data_vars="all")
    changes = stacked["mean_segments"].values[:, model.setup.design.usable].mean(axis=1) - 1
    return results.finish(
        stacked,
        "dynamic.nhdbn",
        data=course,
        parameters={"changepoint_prior": listed} | model.parameters,
        finding=f"Over {count(len(listed), 'prior')}: {changes.min():.2f} to {changes.max():.2f} "
        "changepoints per gene.",
        cautions=[caution for fit in fits for caution in results.cautions(fit)],
        seed=model.seed,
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
        design, remark = setup.design, ""
        changes = variables["mean_segments"][1][design.usable].mean() - 1
        if setup.is_known:
            stretches = setup.block[design.position] == np.arange(setup.blocks)[:, None]
            if len(starts := design.times[1:][np.diff(setup.block) > 0]):
                remark = f"Changepoints were given at time {some(labels(starts))}."
        else:
            stretches = stretches_of_time(design)
            remark = _changepoint_finding(design, variables["changepoint_probability"][1] - prior)
        is_supported = supported_edges(
            design, edges, stretches=stretches, log_odds=setup.log_odds, executor=executor
        )
        return network_result(
            setup.design,
            "dynamic.nhdbn",
            edges,
            variables["coefficient"][1].sum(axis=0),
            is_supported,
            variables=variables,
            parameters={"changepoint_prior": prior} | self.parameters,
            remark=f"At prior {prior:g}: {changes:.2f} changepoints per gene. {remark}",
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
    stopping = Stopping(options.chains, tolerance, options.max_moves, STRICT_R_HAT)
    require_room(design, 80 + 12 * times, 32 * times * most_candidates(design) ** 2)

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


def _changepoint_finding(design: Transitions, excess: np.ndarray) -> str:
    """Name the times at which most genes change, from ``excess(target, time)`` over the prior."""
    genes_at: dict[int, list[str]] = {}
    for name, own in zip(gene_names(design.course), excess, strict=True):
        for place in likely_changepoints(own):
            genes_at.setdefault(place, []).append(name)
    if not genes_at:
        return "No time stands out as a changepoint."
    busiest = sorted(genes_at, key=lambda place: -len(genes_at[place]))[:_TIMES_NAMED]
    named = [f"{design.times[place]:g} ({some(genes_at[place], 2)})" for place in sorted(busiest)]
    most = "most often " if len(genes_at) > len(busiest) else ""
    return f"Changepoints are {most}at time {', '.join(named)}."
