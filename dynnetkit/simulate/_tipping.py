"""Simulated time courses that pass through a known tipping point."""

from itertools import islice
from typing import Any

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.matching import check_graph
from dynnetkit.core.work import Seed, seed_of

_EDGES_PER_GENE, _TRIANGLE_CHANCE = 4, 0.3
_BYSTANDERS = 0.05
_STEPS = 2000
_MODES = np.array(
    [
        [-2, 1, 0, 0, 0, 0, 0, 0],
        [-1, -1, 0, 0, 0, 0, 0, 0],
        [1, 0, -1, 0, 0, 0, 0, 0],
        [1, 0, 0, -1, 0, 0, 0, 0],
        [1, 0, 0, 0, -1, 0, 0, 0],
        [0, 0, 0, 0, 1, -1, 0, 1],
        [0, 0, 0, 0, 0, 0, -1, 1],
        [0, 0, 0, 0, 0, 0, -1, -1],
    ]
)


def tipping_course(
    *,
    genes: int = 2000,
    module: int = 100,
    times: int = 9,
    replicates: int = 6,
    tipping_time: int | None = None,
    strength: float = 4.0,
    shift: float = 3.0,
    control: bool = False,
    network: nx.Graph | None = None,
    rng: Seed = 0,
) -> tuple[xr.DataArray, nx.Graph]:
    """Simulate a genome-scale time course that passes through a tipping point.

    Every gene has unit Gaussian noise. At the tipping point, the genes of one module also follow a
    shared factor, with loadings of ±1; one time earlier it is a third as strong. Afterwards their
    means have shifted, as have those of 5% of the other genes.

    Parameters
    ----------
    genes : int, default 2000
        The number of genes.
    module : int, default 100
        The number of neighbouring genes that fluctuate.
    times : int, default 9
        The number of time points.
    replicates : int, default 6
        The number of animals at each time.
    tipping_time : int, optional
        Which of the times 1, 2, … is the tipping point. By default, two thirds of the way.
    strength : float, default 4.0
        The SD of the shared factor. 0 leaves the shift without any warning.
    shift : float, default 3.0
        The size of the lasting shift.
    control : bool, default False
        Whether to add an arm in which nothing happens. ``group`` is then "case" or "control".
    network : networkx.Graph, optional
        The network, whose nodes are then the genes. By default, a clustered power-law graph.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        Log expression, with the truth in ``planted(gene)`` and ``attrs["tipping_time"]``.
    network : networkx.Graph
        The network.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=300, module=20, control=True)
    >>> dict(course.sizes), course.tipping_time
    ({'gene': 300, 'sample': 12, 'time': 9}, 6.0)
    """
    genes = genes if network is None else len(check_graph(network))
    check_number("genes", genes, _EDGES_PER_GENE + 1, whole=True)
    check_number("module", module, 1, genes, whole=True)
    check_number("times", times, 3, whole=True)
    check_number("replicates", replicates, 1, whole=True)
    check_number("strength", strength, 0)
    check_number("shift", shift, 0)
    tipping_time = max(3, round(2 * times / 3)) if tipping_time is None else tipping_time
    check_number("tipping_time", tipping_time, 2, times, whole=True)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)

    if network is None:
        network = nx.relabel_nodes(
            nx.powerlaw_cluster_graph(genes, _EDGES_PER_GENE, _TRIANGLE_CHANCE, seed),
            lambda node: f"G{node + 1:0{len(str(genes))}}",
        )
    names = list(network)
    members = _neighbouring(network, module, random)
    planted = np.array([name in members for name in names])

    step = tipping_time - 1
    values = random.normal(size=(genes, replicates * (1 + control), times))
    case = values[:, :replicates]
    sign = random.choice([-1, 1], genes)
    for when, spread in ((step - 1, strength / 3), (step, strength)):
        case[:, :, when] += np.outer(sign * planted, random.normal(0, spread, replicates))
    shifted = planted | (random.random(genes) < _BYSTANDERS)
    case[:, :, step + 1 :] += (shift * sign * shifted)[:, None, None]
    values += random.normal(8, 1.5, (genes, 1, 1))

    arms = {"group": ("sample", np.repeat(["case", "control"], replicates))} if control else {}
    source = f"Simulated course: {module} genes tip at time {tipping_time} (seed {seed})"
    return _labelled(values, names, planted, step, source, **arms), network


def _neighbouring(network: nx.Graph, size: int, random: np.random.Generator) -> set[str]:
    """The first ``size`` genes of a breadth-first walk from a random gene."""
    network = network.to_undirected(as_view=True) if network.is_directed() else network
    largest = max(nx.connected_components(network), key=len)
    if len(largest) < size:
        raise InputError(f"module={size} exceeds the network's largest part, {len(largest)} genes.")
    start = [node for node in network if node in largest][random.integers(len(largest))]
    return {start, *(node for _, node in islice(nx.bfs_edges(network, start), size - 1))}


def eight_node(
    *, critical: float = 0.01, replicates: int = 6, rng: Seed = 0
) -> tuple[xr.DataArray, nx.Graph]:
    """Simulate the linear eight-gene model of the I-score's paper, at 25 values of p.

    Each replicate is the state after 2,000 steps of::

        x ← exp(J) x + 0.5 noise,   J = D diag(−0.4 q, −0.8, −1, …, −2) D⁻¹,   q = 0.96^(1/|p|)

    At time 20 the first mode barely decays, and genes 1 to 5 fluctuate together. Their SD rises
    2.3-fold at p = 0.02, 6-fold at 0.01 and 32-fold at 0.002.

    Parameters
    ----------
    critical : float, default 0.01
        The value of the control parameter p at the tipping point. Nearer 0 fluctuates more.
    replicates : int, default 6
        The number of animals at each time.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        The time course, with the truth in ``planted(gene)`` and ``attrs["tipping_time"]``.
    network : networkx.Graph
        The network.

    References
    ----------
    Chen P, Li Y, Liu X, Liu R, Chen L (2017). Detecting the tipping points in a three-state model
    of complex diseases by temporal differential networks. J Transl Med 15:217.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.eight_node()
    >>> course.std("sample").sel(gene="z1").idxmax().item()
    20.0
    """
    check_number("critical", critical, 0.001, 0.1)
    check_number("replicates", replicates, 1, whole=True)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)
    parameter = np.r_[np.linspace(0.55, 0.1, 19), critical, np.linspace(-0.1, -0.5, 5)]
    to_modes = np.linalg.inv(_MODES)
    values = np.empty((8, replicates, len(parameter)))
    for step, p in enumerate(parameter):
        rates = np.r_[-0.4 * 0.96 ** (1 / abs(p)), np.linspace(-0.8, -2, 7)]
        both = rates[:, None] + rates
        # Each step's noise decays geometrically, so the covariance is a geometric sum.
        covariance = 0.25 * to_modes @ to_modes.T * np.expm1(_STEPS * both) / np.expm1(both)
        noise = random.normal(size=(8, replicates))
        values[:, :, step] = _MODES @ np.linalg.cholesky(covariance) @ noise
    source = f"Simulated eight-node model, critical at time 20 (seed {seed})"
    edges = "12 13 14 15 16 23 24 25 26 56 67 68 78"
    return _with_network(values, parameter, _MODES[:, 0] != 0, edges, source)


def five_node(
    *, critical: float = 0.01, replicates: int = 10, rng: Seed = 0
) -> tuple[xr.DataArray, nx.Graph]:
    """Simulate a nonlinear circuit of five genes that passes through a tipping point.

    It rests at (1, 0, 1, 3, 2), where its leading eigenvalue is −30 |p|. At time 8 of 12, genes z1
    and z2 fluctuate against each other. Each replicate is the state after 2,000 Euler–Maruyama
    steps.

    Parameters
    ----------
    critical : float, default 0.01
        The value of the control parameter p at the tipping point. Nearer 0 fluctuates more.
    replicates : int, default 10
        The number of animals at each time.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        The time course, with the truth in ``planted(gene)`` and ``attrs["tipping_time"]``.
    network : networkx.Graph
        The network.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.five_node()
    >>> course.std("sample").sel(gene="z1").idxmax().item()
    8.0
    """
    check_number("critical", critical, 0.001, 0.1)
    check_number("replicates", replicates, 1, whole=True)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)
    parameter = np.r_[np.linspace(0.5, 0.2, 7), critical, np.linspace(-0.2, -0.5, 4)]
    step = 0.008
    z = np.tile(np.array([1.0, 0, 1, 3, 2])[:, None, None], (1, replicates, len(parameter)))
    for _ in range(_STEPS):
        z += step * five_node_rates(z, np.abs(parameter))
        z += random.normal(0, np.sqrt(2e-5 * step), z.shape)
    source = f"Simulated five-node model, critical at time 8 (seed {seed})"
    return _with_network(z, parameter, np.arange(5) < 2, "12 13 14 15 23 25 34 45", source)


def five_node_rates(z: np.ndarray, p: np.ndarray | float) -> np.ndarray:
    """dz/dt of the five-node model."""
    z1, z2, z3, z4, z5 = z
    return np.array(
        [
            90 * p - 1236 + (240 - 120 * p) / (1 + z3) + 1488 * z4 / (1 + z4) - 30 * p * z1,
            75 * p - 150 + (60 - 30 * p) / (4 * z1 - 2) + (240 - 120 * p) * z3 / (1 + z3) - 60 * z2,
            -1056 + 1488 * z4 / (1 + z4) - 60 * z3,
            -600 + 1350 * z5 / (1 + z5) - 100 * z4,
            108 + 160 / (1 + z1) + 40 / (1 + z2) + 1488 / (1 + z4) - 300 * z5,
        ]
    )


def _with_network(
    values: np.ndarray, parameter: np.ndarray, planted: np.ndarray, edges: str, source: str
) -> tuple[xr.DataArray, nx.Graph]:
    genes = [f"z{i}" for i in range(1, len(values) + 1)]
    step = int(np.abs(parameter).argmin())
    course = _labelled(values, genes, planted, step, source, parameter=("time", parameter))
    return course, nx.Graph((f"z{a}", f"z{b}") for a, b in map(tuple, edges.split()))


def _labelled(
    values: np.ndarray,
    genes: list[str],
    planted: np.ndarray,
    tipping_step: int,
    source: str,
    **coords: Any,
) -> xr.DataArray:
    """``values`` (gene, sample, time) at the times 1, 2, …, with the truth attached."""
    _, samples, times = values.shape
    return xr.DataArray(
        values,
        dims=("gene", "sample", "time"),
        coords={
            "gene": genes,
            "sample": [f"R{i:0{len(str(samples))}}" for i in range(1, samples + 1)],
            "time": np.arange(1.0, times + 1),
            "planted": ("gene", planted),
            "paired": False,
            **coords,
        },
        name="expression",
        attrs={"source": source, "tipping_time": tipping_step + 1.0},
    )
