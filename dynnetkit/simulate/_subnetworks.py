"""Simulated interaction networks with planted subnetworks and signalling paths."""

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import check_number
from dynnetkit.core.work import Seed, seed_of

_SMALLEST, _LARGEST = 13, 20
_SHARED_NOISE = 0.3
# For each step of a path, the position of the time at which it peaks; None if it stays silent.
_PEAKS = (1, None, 3, None, 5)
_TIMES = (0, 5, 10, 20, 40, 60, 90)


def subnetworks(
    *,
    communities: int = 60,
    samples: int = 60,
    planted: int = 3,
    effect: float = 1.8,
    classes: int = 2,
    missing: float = 0.0,
    rng: Seed = 0,
) -> tuple[xr.DataArray, nx.Graph]:
    """Simulate classes of samples that differ in a few communities of an interaction network.

    The network has communities of 13 to 20 genes, with hubs and a few edges between them. Genes of
    one community share some noise, as neighbours do.

    Parameters
    ----------
    communities : int, default 60
        The number of communities.
    samples : int, default 60
        The number of samples.
    planted : int, default 3
        In how many of them eight connected genes shift in one class, mostly in the same direction.
    effect : float, default 1.8
        The size of that shift, in standard deviations.
    classes : int, default 2
        The number of classes.
    missing : float, default 0.0
        The share of values that are NaN.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    expr : xarray.DataArray
        Log₂ expression with ``phenotype(sample)``. ``community(gene)`` counts from 1, and
        ``planted(gene)`` repeats it for the genes that shift.
    network : networkx.Graph
        The network.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks(planted=2)
    >>> int((expr.planted > 0).sum())
    16
    """
    check_number("communities", communities, 2, whole=True)
    check_number("classes", classes, 2, 12, whole=True)
    check_number("samples", samples, classes, whole=True)
    check_number("planted", planted, 0, communities, whole=True)
    check_number("effect", effect, 0)
    check_number("missing", missing, 0, 1)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)

    sizes = random.integers(_SMALLEST, _LARGEST + 1, communities)
    community, firsts = np.repeat(np.arange(communities), sizes), np.cumsum([0, *sizes])
    genes = len(community)
    network = nx.Graph()
    for number, size in enumerate(sizes.tolist()):
        # Genes attach to earlier ones, so the first eight are connected.
        inner = nx.barabasi_albert_graph(size, 2, seed=int(random.integers(2**31)))
        network.add_edges_from(np.array(inner.edges) + firsts[number])
        for other in {(number + 1) % communities, *random.integers(communities, size=3)} - {number}:
            network.add_edge(*(random.integers(firsts[c], firsts[c + 1]) for c in (number, other)))

    label = np.arange(samples) * classes // samples
    shared = random.normal(size=(communities, samples))[community]
    values = _SHARED_NOISE * shared + random.normal(size=(genes, samples))
    truth = np.where((community < planted) & (np.arange(genes) - firsts[community] < 8), 1, 0)
    direction = (-1) ** community * random.choice([1, -1], genes, p=[0.8, 0.2])
    shift = truth * direction * effect * random.uniform(0.8, 1.2, genes)
    values += shift[:, None] * (label == 1 + community[:, None] % (classes - 1))
    values = random.normal(8, 1.2, (genes, 1)) + random.uniform(0.5, 0.8, (genes, 1)) * values
    values[random.random(values.shape) < missing] = np.nan

    ids = [f"G{i:0{len(str(genes))}}" for i in random.permutation(genes) + 1]
    names = ["control", "disease"] if classes == 2 else [f"type {c}" for c in "ABCDEFGHIJKL"]
    expr = xr.DataArray(
        values,
        dims=("gene", "sample"),
        coords={
            "gene": ids,
            "sample": [f"S{i:0{len(str(samples))}}" for i in range(1, samples + 1)],
            "community": ("gene", community + 1),
            "planted": ("gene", truth * (community + 1)),
            "phenotype": ("sample", np.array(names)[label]),
        },
        name="expression",
        attrs={"source": f"Simulated data with {planted} planted subnetworks (seed {seed})"},
    )
    return expr.sortby("gene"), nx.relabel_nodes(network, dict(enumerate(ids)))


def signal_cascade(
    *, paths: int = 4, bystanders: int = 80, samples: int = 4, noise: float = 0.1, rng: Seed = 0
) -> tuple[xr.DataArray, nx.Graph]:
    """Simulate a signal that runs from the receptor "R" along planted paths of a network.

    Each path runs through an early, a silent, a middle, a silent and a late gene. Each gene that
    responds goes up or down.

    Parameters
    ----------
    paths : int, default 4
        The number of cascades.
    bystanders : int, default 80
        The number of genes that do not respond. Random edges join all genes.
    samples : int, default 4
        The number of replicates at each time.
    noise : float, default 0.1
        The standard deviation of the measurement noise.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    course : xarray.DataArray
        Log₂ expression. ``planted_sign(gene)`` is the direction of the response.
    network : networkx.Graph
        Edges have a reliability ``weight``: 0.7 to 0.95 if ``planted``, and otherwise 0.2 to 0.8.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.signal_cascade(paths=2)
    >>> sum(planted for *_, planted in network.edges(data="planted"))
    10
    """
    check_number("paths", paths, 1, whole=True)
    check_number("bystanders", bystanders, 0, whole=True)
    check_number("samples", samples, 1, whole=True)
    check_number("noise", noise, 0)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)

    chains = [[f"P{path + 1}{step}" for step in "abcde"] for path in range(paths)]
    genes = ["R", *np.ravel(chains).tolist(), *(f"G{i + 1}" for i in range(bystanders))]
    network = nx.relabel_nodes(
        nx.gnm_random_graph(len(genes), 3 * len(genes) // 2, seed=int(random.integers(2**31))),
        dict(enumerate(genes)),
    )
    for edge in network.edges.values():
        edge.update(weight=random.uniform(0.2, 0.8), planted=False)
    for chain in chains:
        for a, b in zip(["R", *chain], chain, strict=False):
            network.add_edge(a, b, weight=random.uniform(0.7, 0.95), planted=True)

    levels, sign = np.zeros((len(genes), len(_TIMES))), np.zeros(len(genes), np.int64)
    for row, peak in enumerate(_PEAKS * paths, start=1):
        if peak is not None:
            sign[row] = random.choice([1, -1], p=[0.7, 0.3])
            levels[row, peak:] = random.uniform(2.5, 3) * 0.85 ** np.arange(len(_TIMES) - peak)
    scatter = random.normal(0, noise, (len(genes), samples, len(_TIMES)))
    course = xr.DataArray(
        8 + (sign[:, None] * levels)[:, None] + scatter,
        dims=("gene", "sample", "time"),
        coords={
            "gene": genes,
            "sample": [f"S{i + 1}" for i in range(samples)],
            "time": ("time", np.array(_TIMES, float), {"units": "min"}),
            "planted_sign": ("gene", sign),
            "paired": False,
        },
        name="expression",
        attrs={"source": f"Simulated data with {paths} planted cascades (seed {seed})"},
    )
    return course, network
