"""Genes that are hubs in one condition and not in the other."""

from concurrent.futures import Executor
from functools import partial

import numpy as np
import xarray as xr

from dynnetkit.coexpression._shared_genes import common_power, usable_in_all
from dynnetkit.coexpression._wgcna.adjacency import network_code
from dynnetkit.coexpression._wgcna.soft_threshold import connectivity_by_power
from dynnetkit.core.data import annotations, gene_names
from dynnetkit.core.errors import check_number, count
from dynnetkit.core.results import finish
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.permutations import permutation_p_value
from dynnetkit.core.stats.scaling import gene_moments, z_scores
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.work import Seed, block_seeds, run_blocks, seed_of


def differential_connectivity(
    first: xr.DataArray,
    second: xr.DataArray,
    power: float | None = None,
    *,
    network: str = "unsigned",
    correlation: str = "pearson",
    max_outliers: float = 1.0,
    permutations: int = 199,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Compare each gene's connectivity in two independent groups of samples (Fuller et al. 2007).

    ``difference`` is k1 / max(k1) - k2 / max(k2). It is tested by dealing the samples to the two
    groups afresh, after standardising each gene within its group, so that a change of level or
    spread is not taken for rewiring. ``z`` is the difference in units of the gene's own
    permutations; ``p_value`` ranks it among the permuted z of all genes, which resolves p-values
    small enough for ``fdr``. Also returns ``connectivity(data_set, gene)``, scaled to at most 1.

    The options are those of ``modules``. ``power`` is by default the higher suggested one.

    >>> import dynnetkit as dnk
    >>> first, second = dnk.simulate.coexpression_pair(genes=300, modules=4, lost=[2])
    >>> found = differential_connectivity(first, second, 4, permutations=49)
    >>> first.planted[found.z.argmax(...)].item()
    2
    """
    check_number("permutations", permutations, 19, whole=True)
    network_code(network)
    seed = seed_of(rng)
    sets = {"the first": first, "the second": second}
    usables, cautions = usable_in_all(sets, correlation, max_outliers)
    usable = usables[0]
    power, doubts = common_power(usables, power, network)
    options = {"power": power, "network": network, **usable.parameters}

    pooled = np.hstack([z_scores(one.values, *gene_moments(one.values)) for one in usables])
    deal = partial(_scaled_connectivity, pooled, usable.values.shape[1], options)
    dealt = np.array(
        run_blocks(deal, [None, *block_seeds(seed, permutations)], "Permuting samples", executor)
    )
    differences = dealt[:, 0] - dealt[:, 1]
    # The observed deal counts as one more permutation, so that all are treated alike.
    spread = differences.std(axis=0)
    z = (differences - differences.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    # Genes move together, so the floor is a share of the deals, the observed one included.
    p_value = permutation_p_value(np.abs(z[0]), np.abs(z).ravel())
    fdr = false_discovery_rate(p_value)

    along_genes = {"difference": differences[0], "z": z[0], "p_value": p_value, "fdr": fdr}
    variables = {name: ("gene", usable.for_all_genes(v)) for name, v in along_genes.items()} | {
        "connectivity": (("data_set", "gene"), usable.for_all_genes(dealt[0].T).T)
    }
    coords = annotations(usable.expr, "gene", avoid=variables) | {"data_set": ["first", "second"]}
    finding = f"No gene's connectivity differs at an FDR of {FDR:g}."
    if (passing := fdr <= FDR).any():
        leader = gene_names(usable.expr)[usable.genes][np.abs(differences[0] * passing).argmax()]
        finding = (
            f"Connectivity differs at an FDR of {FDR:g} for {count(int(passing.sum()), 'gene')}, "
            f"most for {leader}."
        )
    return finish(
        xr.Dataset(variables, coords=coords),
        "coexpression.differential_connectivity",
        data=usable.expr,
        parameters=options | {"permutations": permutations},
        finding=finding,
        cautions=cautions + doubts,
        seed=seed,
    )


def _scaled_connectivity(
    pooled: np.ndarray, in_first: int, options: dict, seed: np.random.SeedSequence | None
) -> np.ndarray:
    """(group, gene), for the samples as they stand or, with a ``seed``, dealt afresh."""
    if seed is not None:
        pooled = np.random.default_rng(seed).permutation(pooled, axis=1)
    scaled = []
    for values in np.split(pooled, [in_first], axis=1):
        tiles = Profiles(
            values, options["correlation"], max_outliers=options["max_outliers"], dtype=np.float32
        ).tile
        power = np.array([options["power"]])
        k = connectivity_by_power(tiles, len(values), power, options["network"])[0]
        scaled.append(k / (k.max() or 1))
    return np.array(scaled)
