"""Genes that are hubs in one condition and not in the other."""

from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial

import numpy as np
import xarray as xr

from dynnetkit.coexpression._shared_genes import common_power, usable_in_all
from dynnetkit.coexpression._wgcna.hubs import connectivity_among
from dynnetkit.coexpression._wgcna.options import NetworkOptions, network_code
from dynnetkit.coexpression._wgcna.usable_genes import network_values
from dynnetkit.core.comparison import one_per_subject
from dynnetkit.core.data import annotations, gene_names
from dynnetkit.core.errors import check_number, count
from dynnetkit.core.results import finish
from dynnetkit.core.stats.permutations import permutation_null, permutation_p_value
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.work import Seed, seed_of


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
    """Find genes that are hubs in one group of samples and not in the other.

    With k a gene's connectivity in each group::

        difference = k₁ / max(k₁) − k₂ / max(k₂)

    It is tested by shuffling the samples between the groups. Each gene is first standardised within
    its group, so that a change of level or spread does not count as rewiring.

    Parameters
    ----------
    first : xarray.DataArray
        Expression of one group, with dims ``(gene, sample)``.
    second : xarray.DataArray
        Expression of another, independent group.
    power : float, optional
        The soft-threshold power. By default, the higher of the two suggested ones.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.
    correlation : {"pearson", "spearman", "bicor"}, default "pearson"
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, default 1.0
        For bicor, the largest share of samples on each side that may count as outliers.
    permutations : int, default 199
        The number of shuffles.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        Along ``gene``.

        - ``difference``, ``connectivity(data_set, gene)``: the difference, and its two scaled
          parts.
        - ``z``: the difference in standard deviations of the gene's own shuffles.
        - ``p_value``, ``fdr``: its rank among the shuffled z of all genes, which allows p-values
          small enough for an FDR.

    References
    ----------
    Fuller TF, Ghazalpour A, Aten JE, Drake TA, Lusis AJ, Horvath S (2007). Weighted gene
    coexpression network analysis strategies applied to mouse weight. Mamm Genome 18:463–472.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, other = dnk.simulate.coexpression_pair(genes=600, modules=4, lost=[2])
    >>> found = dnk.coexpression.differential_connectivity(expr, other, 4, permutations=49)
    >>> expr.planted[found.z.argmax(...)].item()
    2
    """
    check_number("permutations", permutations, 19, whole=True)
    network_code(network)
    seed = seed_of(rng)
    first, second = (one_per_subject(network_values(expr)) for expr in (first, second))
    sets = {"the first": first, "the second": second}
    usables, cautions = usable_in_all(sets, correlation, max_outliers)
    usable = usables[0]
    power, doubts = common_power(usables, power, network)
    options = NetworkOptions(power, network, correlation, max_outliers)
    pooled = np.hstack([z_scores(one.values) for one in usables])
    trial = partial(_scaled_connectivity, pooled, usable.values.shape[1], options)
    observed = trial(None)
    null = permutation_null(trial, permutations, seed, "Permuting samples", executor, per_block=1)
    differences = np.vstack([observed[0] - observed[1], null[:, 0] - null[:, 1]])
    # The observed groups count as one more permutation, which keeps the test exact.
    z = z_scores(differences, axis=0, ddof=0)
    p_value = permutation_p_value(np.abs(z[0]), np.abs(z).ravel())
    fdr = false_discovery_rate(p_value)

    along_genes = {"difference": differences[0], "z": z[0], "p_value": p_value, "fdr": fdr}
    variables = {name: ("gene", usable.for_all_genes(v)) for name, v in along_genes.items()} | {
        "connectivity": (("data_set", "gene"), usable.for_all_genes(observed.T).T)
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
        parameters=asdict(options) | {"permutations": permutations},
        finding=finding,
        cautions=cautions + doubts,
        seed=seed,
    )


def _scaled_connectivity(
    pooled: np.ndarray, in_first: int, options: NetworkOptions, random: np.random.Generator | None
) -> np.ndarray:
    """Connectivity as (group, gene). With ``random``, samples are shuffled between the groups."""
    if random is not None:
        pooled = random.permutation(pooled, axis=1)
    each = [connectivity_among(values, options) for values in np.split(pooled, [in_first], axis=1)]
    return np.array([k / (k.max() or 1) for k in each])
