"""An RNA-seq time course in which known regulators act one after another."""

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import check_number
from dynnetkit.core.work import Seed, seed_of

_HOURS = np.array([0.0, 1, 2, 4, 8, 12, 24])
_WAVES = {
    "EARLY": [0, 1, 0.9, 0.4, 0.1, 0, 0],
    "MIDDLE": [0, 0, 0.3, 1, 0.9, 0.4, 0.1],
    "LATE": [0, 0, 0, 0.1, 0.4, 0.9, 1],
    "SILENCED": [0, -0.4, -0.8, -1, -1, -1, -1],
}
_IDLE_REGULATORS = 26


def response(
    *, genes: int = 2000, replicates: int = 3, effect: float = 2.0, rng: Seed = 0
) -> tuple[xr.DataArray, nx.DiGraph]:
    """Simulate read counts of a treated and a control arm at seven times, with their regulators.

    Four of 30 regulators respond to the treatment: EARLY, MIDDLE, LATE and SILENCED. Every
    regulator's activity also varies from sample to sample, so its targets are co-expressed.

    Parameters
    ----------
    genes : int, default 2000
        The number of genes. Each regulator has a fortieth of them as targets.
    replicates : int, default 3
        The samples of each arm at each time, from different cultures.
    effect : float, default 2.0
        A target's typical log₂ fold change at its peak. With 0, nothing responds.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same data.

    Returns
    -------
    course : xarray.DataArray
        The counts, in hours. ``planted`` names each gene's responding regulator, or is "".
    targets : networkx.DiGraph
        Edges from regulators to targets, with a ``weight`` of 1, or −1 for repression.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response()
    >>> course.shape
    (2000, 6, 7)
    """
    check_number("genes", genes, 200, whole=True)
    check_number("replicates", replicates, 1, whole=True)
    check_number("effect", effect, 0, 10)
    random = np.random.default_rng(seed_of(rng))
    names = [*_WAVES, *(f"TF{number + 1}" for number in range(_IDLE_REGULATORS))]
    ids = np.array([f"G{number + 1}" for number in range(genes)])
    owner = random.permutation(genes) % 40  # the genes of owners past the 30th have no regulator
    is_owned, sign = owner < len(names), random.choice([1.0, -1.0], genes, p=[0.85, 0.15])

    activity = random.normal(0, 0.15, (40, 2 * replicates, len(_HOURS)))
    activity[: len(_WAVES), replicates:] += effect * np.array(list(_WAVES.values()))[:, None]
    strength = is_owned * sign * random.uniform(0.6, 1.4, genes)
    logs = random.normal(8, 1.5, (genes, 1, 1)) + strength[:, None, None] * activity[owner]
    depth = random.uniform(0.7, 1.4, logs.shape[1:])
    counts = random.poisson(depth * 2 ** (logs + random.normal(0, 0.2, logs.shape)))

    arms = np.repeat(["control", "treated"], replicates)
    coords = {
        "gene": ids,
        "planted": ("gene", np.array([*_WAVES, ""])[np.minimum(owner, len(_WAVES))]),
        "sample": [f"{arm} {number % replicates + 1}" for number, arm in enumerate(arms)],
        "group": ("sample", arms),
        "time": ("time", _HOURS, {"units": "h"}),
        "paired": False,
    }
    targets = nx.DiGraph()
    targets.add_weighted_edges_from(
        (names[owner[gene]], str(ids[gene]), float(sign[gene])) for gene in np.flatnonzero(is_owned)
    )
    about = {"source": "Simulated response to a treatment"}
    return xr.DataArray(
        counts.astype(float), coords, ("gene", "sample", "time"), attrs=about
    ), targets
