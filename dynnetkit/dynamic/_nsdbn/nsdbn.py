"""The non-stationary dynamic Bayesian network: edges are gained and lost between epochs."""

from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.memory import require_memory
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.dynamic._edges import EDGE_IN_TIME, network_result, strong_edges
from dynnetkit.dynamic._nsdbn import chains, moves
from dynnetkit.dynamic._nsdbn.bde_score import Observations, geometric_prior, observations
from dynnetkit.dynamic._shared.levels import MOST_LEVELS, natural_levels
from dynnetkit.dynamic._shared.transitions import Transitions, transitions_of

_TRACE_POINTS = 256


def nsdbn(
    course: xr.DataArray,
    *,
    transitions: Iterable[float] | str | None = None,
    epochs: int | None = None,
    epoch_penalty: float = 1.0,
    change_penalty: float = 1.0,
    edge_penalty: float | None = None,
    max_epochs: int = 20,
    max_changes: int = 10,
    fan_in: int = 3,
    levels: int | None = None,
    equivalent_samples: float = 10.0,
    own_lag: bool = True,
    series: str = "aligned",
    regulators: Iterable[Hashable] | None = None,
    chains: int = 4,
    tolerance: float = 0.02,
    max_moves: int | None = None,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Find a directed network that gains and loses edges at transitions shared by all genes.

    Genes are cut into levels. Within an epoch, a gene's level depends on its parents' levels one
    step earlier, and the BDe score integrates out how (Robinson and Hartemink 2010). Give
    ``transitions`` if their times are known, ``epochs`` if only the number is, or neither.

    Parameters
    ----------
    transitions
        The first ``time`` of each new epoch, or the name of a coordinate of time, like "stage".
    epoch_penalty, max_epochs
        m epochs have a prior ∝ exp(−penalty · m) up to the maximum, at any times alike.
    change_penalty, max_changes
        Likewise for the number of edges, at least 1, that change at a transition.
    edge_penalty
        Minus the log prior odds of an edge in the first epoch. By default a gene expects about
        one parent; 0 makes all first networks alike.
    levels
        Discrete data keep their levels, up to 4. Other data are cut at each gene's median.
    equivalent_samples
        The weight of BDe's pseudocounts, which intervals share by their length.
    own_lag
        Let a gene depend on its own last level, throughout or not at all, besides its ``fan_in``
        parents. Without this, any two slow genes seem to regulate each other.
    chains, tolerance, max_moves
        Chains run until R-hat ≤ 1.05 and standard errors ≤ ``tolerance``, or for ``max_moves``.

    Returns
    -------
    ``edge_score_at(time, regulator, target)``, the probability of an edge in the step into
    ``time``; ``edge_score``, that it is ever there; ``changepoint_probability(time)``, that an
    epoch starts; ``epoch_probability(epochs)``; ``r_hat``, ``effective_samples``,
    ``sampling_error``, ``moves``, ``converged`` and the ``trace`` of the log posterior.

    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> int(dnk.dynamic.nsdbn(course).epoch_probability.idxmax())
    2
    """
    check_number("epoch_penalty", epoch_penalty, 0, 1000)
    check_number("change_penalty", change_penalty, 0, 1000)
    check_number("max_epochs", max_epochs, 1, 200, whole=True)
    check_number("max_changes", max_changes, 1, 50, whole=True)
    check_number("fan_in", fan_in, 1, 6, whole=True)
    check_number("equivalent_samples", equivalent_samples, 1e-3)
    check_choice("own_lag", own_lag, (True, False))
    check_number("chains", chains, 2, 64, whole=True)
    check_number("tolerance", tolerance, 1e-4, 1)
    design, seed = transitions_of(course, regulators=regulators, series=series), seed_of(rng)
    levels = natural_levels(design) if levels is None else levels
    check_number("levels", levels, 2, MOST_LEVELS, whole=True)
    if edge_penalty is None:
        edge_penalty = float(np.log(design.usable[design.regulators].sum()))
    check_number("edge_penalty", edge_penalty, 0, 1000)
    pairs = len(design.regulators) * len(design.usable)
    max_moves = max(2_400_000, 1000 * pairs) if max_moves is None else max_moves
    check_number("max_moves", max_moves, 10_000, whole=True)
    require_memory(
        pairs * (24 * len(design.times) + 24 * chains * chains.draws_per_chain(pairs)),
        f"Following {pairs:,} possible edges through {len(design.times):,} times",
        "Use fewer genes, or name candidates with regulators=[...].",
    )

    menu, known, most = _setting(design, transitions, epochs, max_epochs)
    data = observations(design, levels, bool(own_lag), fan_in, equivalent_samples)
    penalties = {
        "epoch_penalty": epoch_penalty,
        "change_penalty": change_penalty,
        "edge_penalty": edge_penalty,
    }
    prior = geometric_prior(data, epochs=most, changes=max_changes, **penalties)
    limits: dict[str, Any] = {"chains": chains, "tolerance": tolerance, "max_moves": max_moves}
    run = chains.sample(data, prior, menu, known, seed=seed, executor=executor, **limits)

    ever, through_time = _edge_probabilities(design, data, run.draws)
    draw, time = chains.transitions(run.draws)
    draws = len(run.draws.first)
    by_count = (
        np.bincount(np.bincount(draw, minlength=draws), minlength=len(prior.of_count)) / draws
    )
    trace = run.draws.log_posterior.reshape(chains, -1)
    cautions = [
        f"The chains have not converged after {run.moves:,} moves (R-hat {run.r_hat:.2f}, "
        f"standard error {run.error:.3f}). Raise max_moves, or use fewer genes."
    ] * (not run.converged)
    if menu == moves.UNKNOWN and 1 < max_epochs == len(by_count) and by_count[-1] > 0.1:
        cautions.append(f"The data may hold more than max_epochs={max_epochs} epochs. Raise it.")
    likeliest = count(int(by_count.argmax()) + 1, "epoch")
    how_sure = f"probability {by_count.max():.2f}" if menu == moves.UNKNOWN else "as given"
    return network_result(
        design,
        "dynamic.nsdbn",
        ever,
        _direction(design, through_time),
        parameters={
            "transitions": None if transitions is None else design.times[known],
            "epochs": epochs,
            **penalties,
            "max_epochs": max_epochs,
            "max_changes": max_changes,
            "fan_in": fan_in,
            "levels": levels,
            "equivalent_samples": equivalent_samples,
            "own_lag": own_lag,
            "series": series,
            "regulators": None if regulators is None else design.regulator_ids,
            **limits,
        },
        variables={
            "edge_score_at": (EDGE_IN_TIME, through_time),
            "changepoint_probability": ("time", np.bincount(time, None, len(design.times)) / draws),
            "epochs": np.arange(1, len(by_count) + 1),
            "epoch_probability": ("epochs", by_count),
            "r_hat": run.r_hat,
            "effective_samples": run.effective_samples,
            "sampling_error": run.error,
            "moves": run.moves,
            "converged": run.converged,
            "trace": (("chain", "draw"), trace[:, :: trace.shape[1] // _TRACE_POINTS]),
        },
        finding=f"{likeliest} ({how_sure}). {strong_edges(design, ever)}",
        cautions=cautions,
        seed=seed,
    )


def _setting(
    design: Transitions,
    transitions: Iterable[float] | str | None,
    epochs: int | None,
    max_epochs: int,
) -> tuple[tuple[int, ...], np.ndarray, int]:
    """The moves allowed, the places of known transitions among the times, and the most epochs."""
    times, none = design.times, np.zeros(0, int)
    if epochs is not None:
        check_number("epochs", epochs, 1, min(len(times), 200), whole=True)
    if transitions is None and epochs is None:
        return moves.UNKNOWN, none, max_epochs
    if transitions is None:
        return moves.KNOWN_NUMBER, none, epochs or 1

    if isinstance(transitions, str):
        coords = design.course.coords
        check_choice("transitions", transitions, [c for c in coords if coords[c].dims == ("time",)])
        if design.offset.any():
            raise InputError("Concatenated series need their transitions as times, not a name.")
        label = design.course[transitions].sel(time=times).values
        transitions = times[1:][label[1:] != label[:-1]]
    listed = list(transitions) if isinstance(transitions, Iterable) else [transitions]
    listed = [np.asarray(time).tolist() for time in listed]
    for time in listed:
        check_number("A transition", time, -np.inf)
        if not times[0] < time <= times[-1]:
            raise InputError(
                f"A transition at {time:g} leaves an epoch without data. It must come after "
                f"{times[0]:g}, when the first step ends, and no later than {times[-1]:g}."
            )
    known = np.unique(np.searchsorted(times, np.array(listed, float)))
    if len(known) < len(listed):
        raise InputError(f"Two of the transitions {some(listed)} have no observation between them.")
    if epochs not in (None, len(known) + 1):
        raise InputError(f"These transitions make {len(known) + 1} epochs, not epochs={epochs}.")
    return moves.KNOWN_TIMES, known, len(known) + 1


def _edge_probabilities(
    design: Transitions, data: Observations, draws: chains.Draws
) -> tuple[np.ndarray, np.ndarray]:
    """That an edge is ever there, and that it is there at each time."""
    changed = chains.switches(draws)
    ever = draws.first.copy()
    ever[changed.draw, changed.edge] = True
    steps = np.zeros((len(design.times), len(data.source)), np.int32)
    steps[0] = draws.first.sum(axis=0)
    np.add.at(steps, (changed.time, changed.edge), changed.gain)

    def square(counts: np.ndarray, dtype: type) -> np.ndarray:
        real = data.source != data.target
        rows = np.searchsorted(design.regulators, data.source[real])
        shape = (*counts.shape[:-1], len(design.regulators), len(design.usable))
        table: np.ndarray = np.zeros(shape, dtype)
        table[..., rows, data.target[real]] = counts[..., real] / len(ever)
        return table

    return square(ever.sum(axis=0), float), square(steps.cumsum(0, np.int32), np.float32)


def _direction(design: Transitions, probability: np.ndarray) -> np.ndarray:
    """The lagged covariance of each pair, over the times when it is an edge."""
    before, after = design.before[:, design.regulators], design.after * design.measured
    total = np.zeros(probability.shape[1:])
    for time, present in enumerate(probability):
        rows = design.position == time
        total += present * (before[rows].T @ after[rows])
    return total
