"""Simulated time courses with known directed networks."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import xarray as xr
from scipy.special import expit

from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.work import Seed, seed_of

_SUBSTEPS = 10
_SETTLING_TIME = 30
_INTRINSIC_NOISE = 0.04
# The 11 proteins and 20 edges of Sachs et al. (2005).
_TARGETS = {
    "pip3": ["plc", "pip2", "akt"],
    "plc": ["pip2", "pkc"],
    "pip2": ["pkc"],
    "pkc": ["pka", "raf", "mek", "jnk", "p38"],
    "pka": ["raf", "mek", "erk", "akt", "jnk", "p38"],
    "raf": ["mek"],
    "mek": ["erk"],
    "erk": ["akt"],
}
_DYNAMIC_VARIANCE = 0.025
_MOST_PARENTS, _MOST_NEIGHBOURS = 2, 3
_PARTIAL_CORRELATION = 0.35  # three neighbours allow up to 1 / (2√2) in a tree
_PATHS = np.array(
    [
        [0, 0.1, 1.2, 1.8, 2.4, 2.6, 2.6],
        [0, 0.1, 1.2, 1.8, 0.9, 0.4, 0.2],
        [0, 0.1, -0.4, -0.7, -0.8, -0.2, 0.0],
        [0, 0.1, -0.4, -0.7, -0.8, -1.6, -2.0],
    ]
)
_STEERED = {"INDUCER": (0, 1), "SUSTAINER": (0,), "REPRESSOR": (3,)}
_BOUND, _BOUND_BY_CHANCE = 0.5, 0.05


def gene_circuit(
    *,
    genes: int = 10,
    series: int = 5,
    times: int = 21,
    hubs: float = 1.0,
    stimulated: float = 0.2,
    noise: float = 0.04,
    rng: Seed = 0,
) -> tuple[xr.DataArray, nx.DiGraph]:
    """Simulate time series from a random gene circuit with saturating regulation.

    Each gene follows dx/dt = decay × (production − x). Production is a logistic function of the
    signed Hill terms xⁿ / (xⁿ + Kⁿ) of up to three regulators. Each series starts away from rest.

    Parameters
    ----------
    genes : int, default 10
        The number of genes.
    series : int, default 5
        The number of series, each followed through time.
    times : int, default 21
        The number of time points.
    hubs : float, default 1.0
        The r-th gene is picked as a regulator in proportion to r^−hubs, so 0 gives no hubs.
    stimulated : float, default 0.2
        The share of genes that an unrecorded stimulus pushes in each series, for a while.
    noise : float, default 0.04
        The standard deviation of the measurement noise.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        The time course, with values near 0 to 1.
    truth : networkx.DiGraph
        The network. Edges have their ``sign``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> course.shape
    (10, 5, 21)
    """
    check_number("genes", genes, 2, whole=True)
    check_number("series", series, 1, whole=True)
    check_number("times", times, 2, whole=True)
    check_number("hubs", hubs, 0, 5)
    check_number("stimulated", stimulated, 0, 1)
    check_number("noise", noise, 0)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)

    regulator, target = _random_edges(genes, hubs, random)
    strength = random.uniform(2, 5, len(target)) * random.choice([-1, 1], len(target))
    half, steepness = random.uniform(0.3, 0.7, len(target)), random.uniform(1, 4, len(target))
    decay, basal = random.uniform(0.2, 0.8, genes), random.normal(0, 0.5, genes)

    def advance(x: np.ndarray, stimulus: np.ndarray | float) -> np.ndarray:
        for _ in range(_SUBSTEPS):
            hill = 1 - 1 / (1 + (x[:, regulator] / half) ** steepness)
            drive = np.zeros_like(x) + basal + stimulus
            np.add.at(drive.T, target, (strength * (hill - 0.5)).T)
            x = x + decay * (1 / (1 + np.exp(-drive)) - x) / _SUBSTEPS
            x = np.abs(x + _INTRINSIC_NOISE * np.sqrt(x / _SUBSTEPS) * random.normal(size=x.shape))
        return x

    x = np.full((series, genes), 0.5)
    for _ in range(_SETTLING_TIME):
        x = advance(x, 0)
    states = [x * random.lognormal(0, 0.3, x.shape)]
    push = random.normal(0, 3, x.shape) * (random.random(x.shape) < stimulated)
    start, length = random.uniform([0, 0.3], [0.4, 0.8], (series, 1, 2)).T * times
    for time in range(times - 1):
        states.append(advance(states[-1], push * ((start <= time) & (time < start + length)).T))
    values = np.array(states).T + random.normal(0, noise, (genes, series, times))

    names = [f"G{i:0{len(str(genes))}}" for i in range(1, genes + 1)]
    truth = nx.DiGraph()
    truth.add_nodes_from(names)
    for a, b, sign in zip(regulator, target, np.sign(strength), strict=True):
        truth.add_edge(names[a], names[b], sign=int(sign))
    return labelled_course(values, names, f"Simulated gene circuit (seed {seed})"), truth


def _random_edges(genes: int, hubs: float, random: np.random.Generator) -> np.ndarray:
    """The regulators and the targets of the edges, as two rows."""
    appeal = random.permutation(np.arange(1.0, genes + 1) ** -hubs)
    edges = []
    for target in range(genes):
        chance = np.where(np.arange(genes) == target, 0, appeal)
        parents = min(int(random.choice([1, 2, 3], p=[0.5, 0.35, 0.15])), genes - 1)
        edges += [(a, target) for a in random.choice(genes, parents, False, chance / chance.sum())]
    return np.array(edges).T


def shared_stimulus(
    *,
    genes: int = 10,
    series: int = 6,
    times: int = 12,
    noise: float = 0.2,
    variation: float = 0.0,
    rng: Seed = 0,
) -> xr.DataArray:
    """Simulate genes that all answer one stimulus, and do not regulate each other.

    Each gene rises or falls after its own delay, and may return. Any edge among them is false.

    Parameters
    ----------
    genes : int, default 10
        The number of genes.
    series : int, default 6
        The number of subjects, each followed through time.
    times : int, default 12
        The number of times.
    noise : float, default 0.2
        The standard deviation of the measurements. A response is 1 to 3 in size.
    variation : float, default 0.0
        How much the subjects differ in the strength of their response, as a share of it.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    xarray.DataArray
        The time course.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> result = dnk.dynamic.dbn(dnk.simulate.shared_stimulus())
    >>> bool(result.edge_score.max() > 0.9), bool(result.edge_supported.any())
    (True, False)
    """
    check_number("genes", genes, 2, whole=True)
    check_number("series", series, 1, whole=True)
    check_number("times", times, 2, whole=True)
    check_number("noise", noise, 0)
    check_number("variation", variation, 0)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)
    delay, length, width, size = (
        random.uniform(low, high, (genes, 1, 1))
        for low, high in [(0.05, 0.5), (0.15, 1), (0.02, 0.1), (1, 3)]
    )
    since = np.linspace(0, 1, times) - delay
    response = random.choice([-1, 1], size.shape) * size * expit(since / width)
    response = response * expit((length - since) / width)
    strength = np.maximum(random.normal(1, variation, (series, 1)), 0)
    values = random.normal(strength * response, noise)
    names = [f"G{i:0{len(str(genes))}}" for i in range(1, genes + 1)]
    return labelled_course(values, names, f"Simulated response to one stimulus (seed {seed})")


def raf(
    *,
    epsilon: float = 0.25,
    snr: float = 3.0,
    segments: int = 4,
    segment_length: int = 10,
    series: int = 1,
    rng: Seed = 0,
) -> tuple[xr.DataArray, nx.DiGraph]:
    """Simulate the RAF signalling pathway, with coefficients that change between segments.

    Each gene is a linear function of its parents one step earlier, plus noise. In segment h its
    coefficients are w + epsilon × uₕ, scaled to length 1, for random directions w and uₕ.

    Parameters
    ----------
    epsilon : float, default 0.25
        How much the segments differ. 0 gives a homogeneous process, and 1 segments that have little
        in common.
    snr : float, default 3.0
        The signal-to-noise ratio: each gene's SD over that of its measurement noise.
    segments : int, default 4
        The number of segments.
    segment_length : int, default 10
        The number of times in each.
    series : int, default 1
        The number of series, each followed through time.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        The time course. ``segment(time)`` numbers the true segments.
    truth : networkx.DiGraph
        The 20 edges, each with its ``coefficients`` in the segments.

    References
    ----------
    Grzegorczyk M, Husmeier D (2013). Regularization of non-homogeneous dynamic Bayesian networks
    with global information-coupling based on hierarchical Bayesian models. Mach Learn 91:105.

    Sachs K, Perez O, Pe'er D, Lauffenburger DA, Nolan GP (2005). Causal protein-signaling networks
    derived from multiparameter single-cell data. Science 308:523–529.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.raf()
    >>> course.shape, truth.number_of_edges()
    ((11, 1, 41), 20)
    """
    check_number("epsilon", epsilon, 0)
    check_number("snr", snr, 1e-3)
    check_number("segments", segments, 1, whole=True)
    check_number("segment_length", segment_length, 1, whole=True)
    check_number("series", series, 1, whole=True)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)
    truth = nx.DiGraph(_TARGETS)
    genes = list(truth)

    # Row 0 is the intercept; a column holds one target's coefficients.
    is_used = np.vstack([np.ones(len(genes)), nx.to_numpy_array(truth)])
    directions = _unit(is_used * random.normal(size=(1 + segments, *is_used.shape)))
    weights = _unit(directions[0] + epsilon * directions[1:])
    for a, b, edge in truth.edges(data=True):
        edge["coefficients"] = weights[:, 1 + genes.index(a), genes.index(b)].tolist()

    segment = np.append(0, np.repeat(np.arange(segments), segment_length))
    values = random.normal(0, np.sqrt(_DYNAMIC_VARIANCE), (len(segment), series, len(genes)))
    for time in range(1, len(segment)):
        values[time] += weights[segment[time], 0] + values[time - 1] @ weights[segment[time], 1:]
    values[1:] += random.normal(size=values[1:].shape) * values[1:].std(axis=(0, 1)) / snr

    source = f"Simulated RAF pathway (ε = {epsilon:g}, SNR {snr:g}, seed {seed})"
    course = labelled_course(values.T, genes, source)
    return course.assign_coords(segment=("time", segment + 1)), truth


def _unit(columns: np.ndarray) -> np.ndarray:
    """Columns of length 1. At epsilon 1 a parentless gene's two directions can cancel."""
    length = np.linalg.norm(columns, axis=-2, keepdims=True)
    return columns / np.where(length > 1e-9, length, 1)


def rewiring(
    *,
    genes: int = 10,
    times: int = 1020,
    epochs: int = 7,
    changes: int = 1,
    edges: int | None = None,
    series: int = 1,
    lagged: bool = True,
    effect: float = 3.0,
    rng: Seed = 0,
) -> tuple[xr.DataArray, nx.Graph]:
    """Simulate a network that gains and loses edges between equally long epochs.

    Parameters
    ----------
    genes : int, default 10
        The number of genes.
    times : int, default 1020
        The number of time points.
    epochs : int, default 7
        The number of epochs.
    changes : int, default 1
        How many edges are gained or lost at each transition.
    edges : int, optional
        The number of edges at the start. By default, 0.8 for each gene.
    series : int, default 1
        The number of series, each followed through time.
    lagged : bool, default True
        If true, genes are 0 or 1 and depend on their parents one step earlier. Otherwise the
        network is undirected, and each observation is an independent Gaussian draw with partial
        correlations near ±0.35 on the edges.
    effect : float, default 3.0
        If ``lagged``, how far a parent's state shifts its child's log odds, up or down.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        The time course. ``epoch(time)`` numbers the epochs from 1.
    truth : networkx.Graph
        Every edge that ever exists, with its ``sign`` and its ``epochs``. ``truth.graph["starts"]``
        are the epochs' first times.

    References
    ----------
    Robinson JW, Hartemink AJ (2010). Learning non-stationary dynamic Bayesian networks. J Mach
    Learn Res 11:3647–3680.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(times=90, epochs=3)
    >>> course.shape, truth.graph["starts"]
    ((10, 1, 90), [0.0, 30.0, 60.0])
    """
    check_number("genes", genes, 2, whole=True)
    check_number("times", times, 1, whole=True)
    check_number("epochs", epochs, 1, times, whole=True)
    check_number("changes", changes, 1, whole=True)
    edges = int(0.8 * genes) if edges is None else edges
    check_number("edges", edges, 0, whole=True)
    check_number("series", series, 1, whole=True)
    check_number("effect", effect, 0)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)

    present = _histories(genes, edges, epochs, changes, lagged, random)
    signs = random.choice([-1, 1], (genes, genes))
    weights, epoch = present * signs, np.arange(times) * epochs // times
    if lagged:
        values = random.integers(2, size=(times, series, genes)).astype(float)
        for time in range(1, times):
            log_odds = effect * (values[time - 1] - 0.5) @ weights[epoch[time]]
            values[time] = random.random((series, genes)) < expit(log_odds)
    else:
        links = _PARTIAL_CORRELATION * (weights + weights.swapaxes(1, 2))
        links *= 0.9 / max(np.linalg.eigvalsh(links).max(), 0.9)  # keeps the variances finite
        covariance = np.linalg.inv(np.eye(genes) - links)
        noise = random.normal(size=(times, series, genes))
        values = noise @ np.linalg.cholesky(covariance).swapaxes(1, 2)[epoch]
        values /= np.sqrt(np.einsum("kii->ki", covariance))[epoch, None]

    names = [f"G{i:0{len(str(genes))}}" for i in range(1, genes + 1)]
    starts = np.searchsorted(epoch, np.arange(epochs)).astype(float).tolist()
    truth = (nx.DiGraph if lagged else nx.Graph)(starts=starts)
    truth.add_nodes_from(names)
    for a, b in np.argwhere(present.any(axis=0)):
        within = (1 + np.flatnonzero(present[:, a, b])).tolist()
        truth.add_edge(names[a], names[b], sign=int(signs[a, b]), epochs=within)
    source = f"Simulated network with {epochs} epochs (seed {seed})"
    return labelled_course(values.T, names, source).assign_coords(epoch=("time", epoch + 1)), truth


def _histories(
    genes: int, edges: int, epochs: int, changes: int, directed: bool, random: np.random.Generator
) -> np.ndarray:
    """Which edges each epoch has. Gains and losses are equally likely where both can happen."""
    pairs = ~np.eye(genes, dtype=bool) if directed else ~np.tri(genes, dtype=bool)
    now, history = np.zeros((genes, genes), bool), []
    for epoch in range(epochs):
        untouched = pairs.copy()
        for _ in range(changes if epoch else edges):
            if directed:
                has_room = np.broadcast_to(now.sum(axis=0) < _MOST_PARENTS, now.shape)
            else:
                is_open = (now | now.T).sum(axis=0) < _MOST_NEIGHBOURS
                has_room = np.outer(is_open, is_open)
            kinds = [kind for kind in (~now & has_room & untouched, now & untouched) if kind.any()]
            if not kinds:
                raise InputError(f"{genes} genes have no room for so many edges or changes.")
            cell = random.choice(np.flatnonzero(kinds[random.integers(len(kinds))]))
            now.flat[cell], untouched.flat[cell] = not now.flat[cell], False
        history.append(now.copy())
    return np.array(history)


def branching_response(
    *, genes: int = 800, bystanders: int = 20, noise: float = 0.3, rng: Seed = 0
) -> tuple[xr.DataArray, dict[str, list[str]]]:
    """Simulate a response in which genes branch into four paths, steered by three regulators.

    At time 2 the genes part, and INDUCER's targets tend to rise. At time 4 SUSTAINER keeps some of
    these up, and at time 5 REPRESSOR takes some of the others further down. A regulator binds half
    of the genes on its branch, and 5% of the rest.

    Parameters
    ----------
    genes : int, default 800
        The number of genes.
    bystanders : int, default 20
        The number of further regulators, which bind 5% of the genes at random.
    noise : float, default 0.3
        The standard deviation of the measurement noise.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        The time course. ``true_path(gene)`` numbers the paths from the highest.
    targets : dict
        Each regulator's targets.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.branching_response()
    >>> course.shape, len(targets)
    ((800, 1, 7), 23)
    """
    check_number("genes", genes, 4, whole=True)
    check_number("bystanders", bystanders, 0, whole=True)
    check_number("noise", noise, 0)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)
    path = random.integers(len(_PATHS), size=genes)
    values = random.normal(8, 1, (genes, 1)) + random.normal(_PATHS[path], noise)
    names = np.array([f"G{i:0{len(str(genes))}}" for i in range(1, genes + 1)])

    targets = {}
    for name, branch in (_STEERED | {f"TF{i + 1}": () for i in range(bystanders)}).items():
        chance = np.where(np.isin(path, branch), _BOUND, _BOUND_BY_CHANCE)
        targets[name] = names[random.random(genes) < chance].tolist()
    source = f"Simulated branching response (seed {seed})"
    course = labelled_course(values[:, None], names.tolist(), source)
    return course.assign_coords(true_path=("gene", path + 1)), targets


def labelled_course(values: np.ndarray, genes: Sequence[str], source: str) -> xr.DataArray:
    """``values(gene, sample, time)`` as a course at times 0, 1, 2 and so on."""
    _, series, times = values.shape
    return xr.DataArray(
        values,
        dims=("gene", "sample", "time"),
        coords={
            "gene": list(genes),
            "sample": [f"S{i:0{len(str(series))}}" for i in range(1, series + 1)],
            "time": np.arange(times, dtype=float),
            "paired": True,
        },
        name="expression",
        attrs={"source": source},
    )
