"""The posterior of every target under one changepoint prior, exact or sampled, as variables."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dynnetkit.core.compiled import kernel
from dynnetkit.core.work import block_seeds, run_blocks
from dynnetkit.dynamic._nhdbn.chains import TRACE_LENGTH, sample
from dynnetkit.dynamic._nhdbn.evidence import at, log_evidence, workspace
from dynnetkit.dynamic._nhdbn.exact import Table, tabulate
from dynnetkit.dynamic._nhdbn.regression import (
    FIRST_PARENT,
    GLOBAL,
    LOG_SPREAD,
    NOISE_SHAPE,
    PARENTS,
    SEGMENTS,
    Draws,
    Regression,
    Setup,
)
from dynnetkit.dynamic._shared.convergence import Convergence, Stopping
from dynnetkit.dynamic._shared.edges import EDGE_IN_TIME

_Job = tuple[int, np.random.SeedSequence]
TAIL = 0.025


_UNSAMPLED = Convergence(np.nan, np.nan, sampling_error=0.0, moves=0, converged=True)


@dataclass(frozen=True)
class Posterior:
    """One target's marginal probabilities, by candidate, block and number of segments."""

    target: int
    candidates: np.ndarray
    edges: np.ndarray
    changepoints: np.ndarray
    segments: np.ndarray
    bands: np.ndarray
    convergence: Convergence = _UNSAMPLED
    trace: np.ndarray | float = np.nan


def exact_tables(setup: Setup, seed: int, executor: Executor | None) -> list[Table]:
    """The table of each usable target."""
    work = partial(_tabulate, setup)
    return run_blocks(work, _jobs(setup, seed), "Summing over all networks", executor)


def reweighted(setup: Setup, tables: list[Table], prior: float, seed: int) -> list[Posterior]:
    """The exact posteriors under ``prior``."""
    posteriors = []
    for (target, own_seed), table in zip(_jobs(setup, seed), tables, strict=True):
        candidates, regression = setup.regression(target)
        segments = table.segments(setup.log_prior(prior))
        random = np.random.default_rng(own_seed.spawn(1)[0])
        bands = coefficient_bands(regression, table.mixed_draws(segments), random)
        edges, changepoints = np.minimum(segments @ table.edges, 1), segments @ table.changepoints
        posteriors.append(Posterior(target, candidates, edges, changepoints, segments, bands))
    return posteriors


def sampled(
    setup: Setup,
    prior: float,
    stopping: Stopping,
    seed: int,
    executor: Executor | None,
) -> list[Posterior]:
    """The sampled posteriors under ``prior``, of every usable target."""
    jobs = _jobs(setup, seed)
    return run_blocks(partial(_sample, setup, prior, stopping), jobs, "Sampling networks", executor)


def _jobs(setup: Setup, seed: int) -> list[_Job]:
    usable = setup.design.usable
    return [job for job in enumerate(block_seeds(seed, len(usable))) if usable[job[0]]]


def _tabulate(setup: Setup, job: _Job) -> Table:
    return tabulate(setup.regression(job[0])[1], np.random.default_rng(job[1]))


def _sample(setup: Setup, prior: float, stopping: Stopping, job: _Job) -> Posterior:
    target, seed = job
    candidates, regression = setup.regression(target)
    found = sample(regression, setup.log_prior(prior), stopping, seed)
    bands = coefficient_bands(regression, found.draws, np.random.default_rng(seed.spawn(1)[0]))
    marginals = found.edges, found.changepoints, found.segments
    return Posterior(target, candidates, *marginals, bands, found.convergence, found.trace)


def gathered(
    setup: Setup, posteriors: list[Posterior], chains: int
) -> tuple[np.ndarray, dict[str, Any]]:
    """The matrix of edge probabilities, and the other variables of the result."""
    design = setup.design
    times, regulators, genes = len(design.times), len(design.regulators), len(design.usable)
    edges, changepoints = np.zeros((regulators, genes)), np.zeros((genes, times))
    segments = np.zeros((genes, times + 1))
    segments[~design.usable, 1] = 1
    bands = np.zeros((3, times, regulators, genes), np.float32)
    trace = np.full((genes, chains, TRACE_LENGTH), np.nan, np.float32)
    diagnostics = {name: np.full(genes, value) for name, value in _UNSAMPLED._asdict().items()}
    block_starts = np.searchsorted(setup.block, np.arange(setup.blocks))
    for each in posteriors:
        edges[each.candidates, each.target] = each.edges
        changepoints[each.target, block_starts] = np.minimum(each.changepoints, 1)
        segments[each.target, : len(each.segments)] = each.segments
        bands[..., each.target][:, :, each.candidates] = each.bands[:, setup.block]
        trace[each.target] = each.trace
        for name, value in each.convergence._asdict().items():
            diagnostics[name][each.target] = value
    return edges, {
        "changepoint_probability": (("target", "time"), changepoints),
        "segment_probability": (("target", "segments"), segments[:, 1:]),
        "segments": np.arange(1, times + 1),
        "mean_segments": ("target", segments @ np.arange(times + 1)),
        "coefficient": (EDGE_IN_TIME, bands[0]),
        "coefficient_low": (EDGE_IN_TIME, bands[1]),
        "coefficient_high": (EDGE_IN_TIME, bands[2]),
        "trace": (("target", "chain", "draw"), trace),
        **{name: ("target", values) for name, values in diagnostics.items()},
    }


def coefficient_bands(
    regression: Regression, draws: Draws, random: np.random.Generator
) -> np.ndarray:
    """The mean and the ends of the 95% interval, as (3, block, candidate).

    A draw in which the candidate is no parent counts as a coefficient of 0.
    """
    total, blocks = len(draws.states), len(regression.sums) - 1
    chi_squared = random.chisquare(2 * NOISE_SHAPE + regression.sums[-1, 0, 0], total)
    mean, deviation = _conditional_moments(regression, *draws, chi_squared, *workspace(regression))
    # One normal per draw and parent, for all times: the bands then do not jitter.
    values = mean + deviation * random.normal(size=(total, regression.fan_in, 1))

    parents = draws.states[:, FIRST_PARENT : FIRST_PARENT + regression.fan_in]
    parents = np.where(np.arange(regression.fan_in) < draws.states[:, [PARENTS]], parents, -1)
    bands, tail = np.zeros((3, blocks, len(regression.log_odds))), int(TAIL * total)
    for candidate in np.unique(parents[parents >= 0]):
        places = np.nonzero(parents == candidate)
        bands[0, :, candidate] = mean[places].sum(axis=0) / total
        if len(places[0]) > tail:
            padded = np.zeros((blocks, total))
            padded[:, : len(places[0])] = values[places].T
            bands[1:, :, candidate] = np.sort(padded)[:, [tail, -1 - tail]].T
    return bands


@kernel
def _conditional_moments(
    regression: Regression,
    states: np.ndarray,
    scales: np.ndarray,
    chi_squared: np.ndarray,
    columns: np.ndarray,
    work: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each (draw, parent, block), given the draw."""
    shape = (len(states), regression.fan_in, len(regression.sums) - 1)
    means, deviations = np.zeros(shape), np.zeros(shape)
    first_bound = FIRST_PARENT + regression.fan_in
    for draw in range(len(states)):
        state, spread = states[draw], math.exp(scales[draw, LOG_SPREAD])
        size = regression.always + state[PARENTS]
        _, noise = log_evidence(regression, state, scales[draw], columns, work)
        if regression.coupling != GLOBAL:
            noise /= chi_squared[draw]
        for h in range(state[SEGMENTS]):
            for parent in range(state[PARENTS]):
                i = regression.always + parent
                mean, variance = work[h, at(size, i)], -work[h, at(i, i)]
                # The shared m adds A m / d to the mean, and its own uncertainty to the variance.
                for j in range(size if regression.coupling == GLOBAL else 0):
                    pull = -work[h, at(i, j)] / spread
                    mean += pull * work[-1, at(size, j)]
                    for k in range(size):
                        other_pull = -work[h, at(i, k)] / spread
                        variance -= pull * other_pull * work[-1, at(j, k)]
                for block in range(state[first_bound + h], state[first_bound + h + 1]):
                    means[draw, parent, block] = mean
                    deviations[draw, parent, block] = math.sqrt(noise * variance)
    return means, deviations
