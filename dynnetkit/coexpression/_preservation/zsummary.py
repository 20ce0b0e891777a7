"""Module preservation: are the modules of one data set found again in another (Zsummary)?"""

from concurrent.futures import Executor
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.coexpression._shared_genes import usable_in_all
from dynnetkit.coexpression._wgcna.adjacency import soften
from dynnetkit.coexpression._wgcna.eigengenes import eigengene, first_component
from dynnetkit.coexpression._wgcna.labels import Labels, labels_of, members, module_coords
from dynnetkit.coexpression._wgcna.options import NetworkOptions
from dynnetkit.coexpression._wgcna.usable_genes import network_values
from dynnetkit.core.data import select
from dynnetkit.core.errors import check_number, count, some
from dynnetkit.core.results import finish
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.permutations import permutation_null, permutation_p_value
from dynnetkit.core.stats.scaling import mean_and_sd, scaled, z_scores
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.threads import serial_blas
from dynnetkit.core.work import Seed, run_blocks, seed_of

WEAK, STRONG = 2, 10  # the customary marks on Zsummary
_FEWEST_GENES = 5
_USUAL_POWER = 6
# Is the module still tight in the test data?
DENSITY = ("variance_explained", "mean_kme", "mean_correlation", "mean_adjacency")
# Are the same genes its hubs, and the same pairs its strongest?
CONNECTIVITY = ("cor_connectivity", "cor_kme", "cor_correlation")
STATISTICS = DENSITY + CONNECTIVITY


def module_preservation(
    result: Labels,
    expr: xr.DataArray,
    test: xr.DataArray,
    *,
    permutations: int = 200,
    max_size: int = 1000,
    unassigned: bool = False,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Test whether modules are preserved in a second data set, by Zsummary.

    Four statistics ask whether a module is still dense, and three whether its genes are connected
    alike. Each becomes Z = (observed − mean) / SD over permutations that put random genes of the
    test data in the module's place. Then::

        Zsummary = (median Z of density + median Z of connectivity) / 2

    Over 10 is strong evidence of preservation, and under 2 is none. Zsummary grows with a module's
    size; the median rank does not.

    Parameters
    ----------
    result : xarray.Dataset or xarray.DataArray
        The modules. The network is built as it was for them; bare labels get unsigned Pearson at
        power 6.
    expr : xarray.DataArray
        The reference data, with dims ``(gene, sample)``.
    test : xarray.DataArray
        The second data set. Genes are matched by id, or else by symbol.
    permutations : int, default 200
        The number of permutations. The smallest possible p-value is 1 / (permutations + 1).
    max_size : int, default 1000
        A larger module is represented by this many random genes.
    unassigned : bool, default False
        Whether to measure the unassigned (grey) genes too.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The evidence for each module.

        - ``z_summary(module)``, ``z_density(module)``, ``z_connectivity(module)``: Zsummary and its
          two parts.
        - ``median_rank(module)``: its median rank over the statistics. 1 is the best preserved.
        - ``p_value(module)``, ``fdr(module)``: the permutation test of Zsummary.
        - ``genes_compared(module)``: how many of its genes were used.
        - ``observed(module, statistic)``, ``z(module, statistic)``: the seven statistics.

    Notes
    -----
    For Z and p, a missing value counts as its gene's average, in the module and in its permutations
    alike. ``observed`` uses the samples that each pair of genes shares.

    References
    ----------
    Langfelder P, Luo R, Oldham MC, Horvath S (2011). Is my network module preserved and
    reproducible? PLoS Comput Biol 7:e1001057.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, other = dnk.simulate.coexpression_pair(genes=600, modules=4, lost=[2])
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> kept = dnk.coexpression.module_preservation(result, expr, other, permutations=50)
    >>> (kept.z_summary > 2).values.tolist()
    [True, False, True, True]
    """
    check_number("permutations", permutations, 10, whole=True)
    check_number("max_size", max_size, _FEWEST_GENES, whole=True)
    seed, labels = seed_of(rng), labels_of(result)
    options = NetworkOptions.after(result)
    power, network = options.power or _USUAL_POWER, options.network
    sets = {"the reference": select(network_values(expr), result, "gene"), "the test": test}
    (first, second), cautions = usable_in_all(sets, options.correlation, options.max_outliers)

    modules = np.unique(labels if unassigned else labels[labels > 0])
    shared, random = members(labels[first.genes] + 1), np.random.default_rng(seed)
    groups = [random.permutation(shared.get(label + 1, []))[:max_size] for label in modules]
    sizes = np.array([len(genes) for genes in groups], np.int64)
    is_tested = sizes >= _FEWEST_GENES

    def measure(genes: np.ndarray) -> tuple[Reference, list[float], list[float]]:
        here, there = (
            exact_wiring(one.profiles.alike(one.values[genes]), power, network)
            for one in (first, second)
        )
        reference, quick = (
            Reference(here),
            quick_wiring(second.profiles.unit[genes], power, network),
        )
        return reference, reference.compare(there), reference.compare(quick)

    observed, z = np.full((2, len(modules), len(STATISTICS)), np.nan)
    p_value = np.full(len(modules), np.nan)
    if tested := [genes for genes in groups if len(genes) >= _FEWEST_GENES]:
        with serial_blas():
            measured = run_blocks(measure, tested, "Comparing modules")
        references, observed[is_tested], quick = zip(*measured, strict=True)
        trial = partial(_random_modules, list(references), second.profiles.unit, power, network)
        null = permutation_null(trial, permutations, seed, "Permuting genes", executor)
        z[is_tested] = scaled(np.array([quick]), *mean_and_sd(null, axis=0), axis=0)[0]
        p_value[is_tested] = _p_values(np.array(quick), null)

    z_density, z_connectivity = _medians(z)
    ranks = pd.DataFrame(observed).rank(ascending=False).to_numpy()
    along_modules = {
        "z_summary": (z_density + z_connectivity) / 2,
        "z_density": z_density,
        "z_connectivity": z_connectivity,
        "median_rank": np.median(ranks, axis=1),
        "p_value": p_value,
        "fdr": false_discovery_rate(p_value),
        "genes_compared": sizes,
    }
    table = xr.Dataset(
        {name: ("module", values) for name, values in along_modules.items()}
        | {"observed": (("module", "statistic"), observed), "z": (("module", "statistic"), z)},
        coords=module_coords(modules) | {"statistic": list(STATISTICS)},
    )
    colors = table["module_color"].values
    if not is_tested.all():
        cautions.append(f"Too few shared genes to test {some(colors[~is_tested])}.")
    if (sizes > len(second.values) / 2).any():
        cautions.append(
            f"Over half the genes are in {colors[sizes.argmax()]}, so random genes resemble it "
            "and its z_density understates how dense it is."
        )
    return finish(
        table,
        "coexpression.module_preservation",
        data=result,
        parameters=asdict(replace(options, power=power))
        | {"permutations": permutations, "max_size": max_size, "unassigned": unassigned},
        finding=_finding(table.isel(module=is_tested & (modules > 0))),
        cautions=cautions,
        seed=seed,
    )


def _medians(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.median(z[..., : len(DENSITY)], axis=-1), np.median(z[..., len(DENSITY) :], axis=-1)


def _p_values(observed: np.ndarray, null: np.ndarray) -> list[np.ndarray]:
    """The observed values are standardised as one more permutation, which keeps the test exact."""
    pooled = np.concatenate([observed[None], null], dtype=null.dtype)
    summaries = np.add(*_medians(z_scores(pooled, axis=0))).T
    return [permutation_p_value(summary[0], summary[1:]) for summary in summaries]


def _finding(table: xr.Dataset) -> str:
    if table.sizes["module"] == 0:
        return "There is no module to compare."
    table = table.sortby("z_summary")
    z, colors = table["z_summary"].values, table["module_color"].values
    # A permutation p-value cannot be tiny, so a large Z counts even if it misses the FDR.
    is_kept = (z > STRONG) | ((z >= WEAK) & (table["fdr"].values <= FDR))
    strong, moderate = (is_kept & (z > STRONG)).sum(), (is_kept & (z <= STRONG)).sum()
    finding = (
        f"{strong} of {count(len(z), 'module')} are strongly preserved (Zsummary > {STRONG}) and "
        f"{moderate} moderately."
    )
    if not is_kept.all():
        finding += f" There is no evidence that the other {(~is_kept).sum()} are preserved."
    return f"{finding} The least preserved is {colors[0]} (Zsummary {z[0]:.1f})."


class Wiring(NamedTuple):
    """One module in one data set."""

    r: np.ndarray  # with a zero diagonal
    kme: np.ndarray
    connectivity: np.ndarray


def exact_wiring(profiles: Profiles, power: float, network: str) -> Wiring:
    """With each pair on its shared samples, and the eigengene as ``modules`` finds it."""
    kme = profiles.against(eigengene(profiles.values)[0][None])[:, 0]
    return _wiring(np.nan_to_num(profiles.matrix()), np.nan_to_num(kme), power, network)


def quick_wiring(unit: np.ndarray, power: float, network: str) -> Wiring:
    """From unit rows alone. For Pearson's correlation without gaps, this is exact too."""
    return _wiring(unit @ unit.T, unit @ first_component(unit)[0], power, network)


def _wiring(r: np.ndarray, kme: np.ndarray, power: float, network: str) -> Wiring:
    np.fill_diagonal(r, 0)
    return Wiring(r, kme, soften(r.copy(), power, network).sum(axis=1))


class Reference:
    """A module in the reference data, ready to be compared many times."""

    def __init__(self, wiring: Wiring) -> None:
        self.size = len(wiring.r)
        self.pairs = self.size * (self.size - 1)
        self.kme, self.connectivity = wiring.kme, wiring.connectivity
        self.signs = np.sign(wiring.r)
        self.pattern = wiring.r - wiring.r.sum() / self.pairs
        np.fill_diagonal(self.pattern, 0)
        self.pattern /= np.linalg.norm(self.pattern) or 1

    def compare(self, test: Wiring) -> list[float]:
        """``STATISTICS``, in order. An eigengene's sign is arbitrary, hence the two ``abs``."""
        spread = float(np.vdot(test.r, test.r)) - float(test.r.sum()) ** 2 / self.pairs
        return [
            np.mean(test.kme**2),
            abs(np.mean(np.sign(self.kme) * test.kme)),
            np.vdot(self.signs, test.r) / self.pairs,
            test.connectivity.sum() / self.pairs,
            _pearson(self.connectivity, test.connectivity),
            abs(_pearson(self.kme, test.kme)),
            np.vdot(self.pattern, test.r) / np.sqrt(spread) if spread > 0 else 0.0,
        ]


def _pearson(x: np.ndarray, y: np.ndarray) -> float:
    x, y = x - x.mean(dtype=float), y - y.mean(dtype=float)
    return x @ y / (np.sqrt((x @ x) * (y @ y)) or 1)


def _random_modules(
    references: list[Reference],
    unit: np.ndarray,
    power: float,
    network: str,
    random: np.random.Generator,
) -> np.ndarray:
    """The (module, statistic) table, with random rows of ``unit`` in each module's place."""
    table = []
    for reference in references:
        genes = random.choice(len(unit), reference.size, replace=False)
        table.append(reference.compare(quick_wiring(unit[genes], power, network)))
    return np.array(table, np.float32)
