"""The non-stationary dynamic Bayesian network (nsDBN): edges are gained and lost between epochs."""

from collections.abc import Hashable, Iterable
from concurrent.futures import Executor

import numpy as np
import xarray as xr

from dynnetkit.core.data import labels
from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.dynamic._nsdbn import moves
from dynnetkit.dynamic._nsdbn.bde_score import Observations, geometric_prior, observations
from dynnetkit.dynamic._nsdbn.chains import (
    Draws,
    draws_per_chain,
    sample,
    switches,
    transition_times,
)
from dynnetkit.dynamic._shared.candidates import require_room
from dynnetkit.dynamic._shared.convergence import Stopping
from dynnetkit.dynamic._shared.edges import EDGE_IN_TIME
from dynnetkit.dynamic._shared.levels import MOST_LEVELS, natural_levels
from dynnetkit.dynamic._shared.result import likely_changepoints, network_result
from dynnetkit.dynamic._shared.support import stretches_of_time, supported_edges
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
    """Infer a network that gains and loses edges: a non-stationary DBN (nsDBN).

    Time is cut into epochs, at transitions that all genes share. Genes are discretised into levels.
    Within an epoch, a gene's level depends on its parents' levels one step earlier, and networks
    are scored by BDe. Give ``transitions`` if their times are known, ``epochs`` if only their
    number is, or neither.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    transitions : list of float or str, optional
        The first ``time`` of each new epoch, or the name of an annotation of time, such as "stage".
    epochs : int, optional
        The number of epochs.
    epoch_penalty : float, default 1.0
        The prior of m epochs is proportional to exp(−epoch_penalty × m).
    change_penalty : float, default 1.0
        The same, for the number of edges that change at a transition.
    edge_penalty : float, optional
        Minus the log prior odds of an edge in the first epoch. By default, a gene expects about one
        parent.
    max_epochs : int, default 20
        The most epochs.
    max_changes : int, default 10
        The most edges that change at one transition.
    fan_in : int, default 3
        The most parents of one gene.
    levels : int, optional
        The number of levels, up to 4. By default, discrete data keep theirs, and other data are cut
        at each gene's median.
    equivalent_samples : float, default 10.0
        The weight of BDe's pseudocounts.
    own_lag : bool, default True
        Whether a gene may also depend on its own last level. Without this, any two slow genes seem
        to regulate each other.
    series : {"aligned", "concatenate"}, default "aligned"
        Whether the series share one clock, and so their changepoints, or run end to end.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    chains : int, default 4
        The number of Markov chains.
    tolerance : float, default 0.02
        Chains run until R-hat ≤ 1.05 and no probability has a standard error above this.
    max_moves : int, optional
        The most moves of each chain. By default it grows with the number of possible edges.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The network through time.

        - ``edge_score_at(time, regulator, target)``: the probability of an edge in the step into
          each time.
        - ``edge_score``, ``edge_sign``: the probability that it is ever there, and its sign.
        - ``edge_supported``: whether the edge is more than a candidate. See ``dbn``.
        - ``changepoint_probability(time)``: that an epoch starts.
        - ``epoch_probability(epochs)``: the posterior of the number of epochs.
        - ``r_hat``, ``effective_samples``, ``sampling_error``, ``moves``, ``converged``, ``trace``:
          whether the chains converged.

    References
    ----------
    Robinson JW, Hartemink AJ (2010). Learning non-stationary dynamic Bayesian networks. J Mach
    Learn Res 11:3647–3680.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> result = dnk.dynamic.nsdbn(course)
    >>> int(result.epoch_probability.idxmax())
    2
    """
    check_number("epoch_penalty", epoch_penalty, 0, 1000)
    check_number("change_penalty", change_penalty, 0, 1000)
    check_number("max_epochs", max_epochs, 1, 200, whole=True)
    check_number("max_changes", max_changes, 1, 50, whole=True)
    check_number("fan_in", fan_in, 1, 6, whole=True)
    check_number("equivalent_samples", equivalent_samples, 1e-3)
    check_choice("own_lag", own_lag, (True, False))
    design, seed = transitions_of(course, regulators=regulators, series=series), seed_of(rng)
    if edge_penalty is None:
        edge_penalty = float(np.log(design.usable[design.regulators].sum()))
    check_number("edge_penalty", edge_penalty, 0, 1000)
    pairs = len(design.regulators) * len(design.usable)
    max_moves = max(2_400_000, 1000 * pairs) if max_moves is None else max_moves
    check_number("max_moves", max_moves, 10_000, whole=True)
    stopping = Stopping(chains, tolerance, max_moves)
    require_room(design, 24 * len(design.times) + 24 * chains * draws_per_chain(pairs))

    levels = natural_levels(design) if levels is None else levels
    check_number("levels", levels, 2, MOST_LEVELS, whole=True)
    menu, known, most = _setting(design, transitions, epochs, max_epochs)
    data = observations(design, levels, bool(own_lag), fan_in, equivalent_samples)
    penalties = {
        "epoch_penalty": epoch_penalty,
        "change_penalty": change_penalty,
        "edge_penalty": edge_penalty,
    }
    prior = geometric_prior(data, epochs=most, changes=max_changes, **penalties)
    histories, run = sample(data, prior, menu, known, stopping, seed, executor)

    ever, through_time = _edge_probabilities(design, data, histories)
    draw, time = transition_times(histories)
    draws = len(histories.first)
    by_count = (
        np.bincount(np.bincount(draw, minlength=draws), minlength=len(prior.of_count)) / draws
    )
    trace = histories.log_posterior.reshape(chains, -1)
    cautions = []
    if not run.converged:
        cautions.append(
            f"The chains have not converged after {run.moves:,} moves (R-hat {run.r_hat:.2f}, "
            f"standard error {run.sampling_error:.3f}). Raise max_moves, or use fewer genes."
        )
    if menu == moves.UNKNOWN and 1 < max_epochs == len(by_count) and by_count[-1] > 0.1:
        cautions.append(f"The data may hold more than max_epochs={max_epochs} epochs. Raise it.")
    likeliest = count(int(by_count.argmax()) + 1, "epoch")
    how_sure = f"probability {by_count.max():.2f}" if menu == moves.UNKNOWN else "as given"
    starts = np.bincount(time, None, len(design.times)) / draws
    remark = f"{likeliest} ({how_sure})."
    if places := likely_changepoints(starts):
        remark += f" The network changes at time {some(labels(design.times[places]), 10)}."
    elif by_count.argmax():
        remark += " No time stands out as a changepoint."
    stretches = stretches_of_time(design)
    if menu == moves.KNOWN_TIMES:
        epoch = np.searchsorted(known, design.position, side="right")
        stretches = epoch == np.arange(most)[:, None]
    return network_result(
        design,
        "dynamic.nsdbn",
        ever,
        _direction(design, through_time),
        supported_edges(design, ever, stretches=stretches, executor=executor),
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
            "chains": chains,
            "tolerance": tolerance,
            "max_moves": max_moves,
        },
        variables={
            "edge_score_at": (EDGE_IN_TIME, through_time),
            "changepoint_probability": ("time", starts),
            "epochs": np.arange(1, len(by_count) + 1),
            "epoch_probability": ("epochs", by_count),
            **run._asdict(),
            "trace": (("chain", "draw"), trace[:, :: trace.shape[1] // _TRACE_POINTS]),
        },
        remark=remark,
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
    design: Transitions, data: Observations, draws: Draws
) -> tuple[np.ndarray, np.ndarray]:
    """That an edge is ever there, and that it is there at each time."""
    changed = switches(draws)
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
