"""Gene significance and module significance: how closely genes and modules follow a trait."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import xarray as xr

from dynnetkit.coexpression._topology.hard_threshold import THRESHOLDS, degree_by_threshold
from dynnetkit.coexpression._traits.association import (
    TraitTest,
    associate,
    significance_of,
    trait_test,
    traits_of,
    untestable,
)
from dynnetkit.coexpression._wgcna.adjacency import grid_of, power_grid
from dynnetkit.coexpression._wgcna.hubs import (
    analysed,
    intramodular_connectivity,
    network_options,
    profiles_of,
    with_network,
)
from dynnetkit.coexpression._wgcna.labels import members, module_label
from dynnetkit.coexpression._wgcna.module_summary import standard_eigengenes
from dynnetkit.coexpression._wgcna.soft_threshold import POWERS, connectivity_by_power
from dynnetkit.coexpression._wgcna.usable_genes import network_values
from dynnetkit.core.comparison import Names
from dynnetkit.core.data import annotations, check_either, flattened, gene_names, select
from dynnetkit.core.design.facts import settled
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.stats.survival import Survival


def gene_significance(
    expr: xr.DataArray,
    traits: str | Iterable[str] | None = None,
    *,
    covariates: Names = None,
    order: Mapping[str, Sequence[object]] | None = None,
) -> xr.Dataset:
    """Test each gene against each trait: WGCNA's gene significance.

    The tests are those of ``module_traits``, with variances moderated as in
    ``dnk.preprocess.differential``.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    traits : str or list of str, optional
        The sample annotations to test; by default all but ids.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age, besides the design's subjects and batches.
    order : dict, optional
        For ordered categories, their values in order, to test for a trend: for example
        ``{"severity": ["mild", "moderate", "severe"]}``.

    Returns
    -------
    xarray.Dataset
        The tests, along ``(gene, trait)``.

        - ``significance``: the size of the ``correlation``; for survival, −log₁₀ p.
        - ``p_value``, ``fdr``: the ones to trust. The FDR covers the genes, for each trait apart.
        - ``student_p_value``, ``samples`` and, for survival, ``score``, ``hazard_ratio``,
          ``hazard_low`` and ``hazard_high``: as in ``module_traits``.

    References
    ----------
    Horvath S, Zhang B, Carlson M, et al. (2006). Analysis of oncogenic signaling networks in
    glioblastoma identifies ASPM as a novel molecular target. PNAS 103:17402–17407.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.coexpression.gene_significance(expr, "weight").significance.shape
    (400, 1)
    """
    expr = on_log_scale(flattened(check_either(expr)))
    found, adjustment, cautions = traits_of(expr, traits, order, covariates)
    table = associate(expr.values, found, "gene", adjustment, moderate=True)
    fdr = table["p_value"].copy(data=_fdr_by_trait(table["p_value"].values))
    table = table.assign(significance=significance_of(table), fdr=fdr)
    table = table.assign_coords(annotations(expr, "gene", avoid=table.variables))

    passes = fdr.values <= FDR
    finding = f"No gene tracks a trait at an FDR of {FDR:g}{adjustment.in_words}."
    if (passing := passes.sum(axis=0)).any():
        best = passing.argmax()
        strength = np.where(passes[:, best], table["significance"].values[:, best], -1)
        leader = gene_names(expr)[strength.argmax()]
        finding = (
            f"{list(found)[best]} is tracked by {count(int(passing[best]), 'gene')} "
            f"at an FDR of {FDR:g}, led by {leader}{adjustment.in_words}."
        )
    return finish(
        table,
        "coexpression.gene_significance",
        data=expr,
        parameters={"traits": list(found), "covariates": list(adjustment.effects), "order": order},
        finding=finding,
        cautions=cautions + untestable(table, adjustment),
    )


def _fdr_by_trait(p_value: np.ndarray) -> np.ndarray:
    fdr = p_value.copy()
    for column in fdr.T:
        column[:] = false_discovery_rate(column)
    return fdr


def module_significance(
    result: xr.Dataset, expr: xr.DataArray, trait: str, *, covariates: Names = None
) -> xr.Dataset:
    """Find which modules matter for a trait, and whether their hubs matter most.

    A module's significance is the mean gene significance of its genes. Its genes are far from
    independent, so the p-value is that of its eigengene.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``, or of a stage that gives modules, such as ``merge_modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    trait : str
        The name of a sample annotation. For one level of a category, write ``"name=level"``.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age, besides the design's subjects and batches.

    Returns
    -------
    xarray.Dataset
        The significance of genes and modules.

        - ``significance(gene)``: as in ``gene_significance``, beside the gene's ``label``,
          ``color`` and ``k_within``.
        - ``mean_significance(module)``: the module significance.
        - ``hub_correlation(module)``: Spearman's correlation of its genes' significance and
          connectivity.
        - ``p_value(module)``, ``fdr(module)``: the test of its eigengene. The FDR covers the
          modules.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> found = dnk.coexpression.module_significance(result, expr, "weight")
    >>> found.module_color[found.mean_significance.argmax(...)].item()
    'turquoise'
    """
    result = with_network(result, expr)
    values, test, cautions = values_and_trait(result, expr, trait, covariates)
    table = intramodular_connectivity(result, expr)[["label", "color", "k_within"]]
    significance = significance_of(test.of(values, moderate=True)).values
    groups = members(result["label"].values).values()
    within = table["k_within"].values
    p_value = test.of(standard_eigengenes(result))["p_value"].values
    of_modules = {
        "mean_significance": mean_by_module(significance, groups),
        "hub_correlation": [rank_correlation(within[None, g], significance[g])[0] for g in groups],
        "p_value": p_value,
        "fdr": false_discovery_rate(p_value),
    }
    table = table.assign(
        {"significance": ("gene", significance)}
        | {key: ("module", np.array(cells, float)) for key, cells in of_modules.items()}
    ).assign_coords(annotations(result, "module"))

    finding = f"No module tracks {test.name} at an FDR of {FDR:g}."
    if (table["fdr"] <= FDR).any():
        best = table.isel(table["mean_significance"].where(table["fdr"] <= FDR).argmax(...))
        finding = (
            f"{best['module_color'].item().capitalize()} is the most significant module for "
            f"{test.name}; its genes' connectivity and significance correlate by "
            f"{best['hub_correlation'].item():.2f}."
        )
    measure = "−log₁₀ p" if isinstance(test.trait, Survival) else "|r|"
    return finish(
        table,
        "coexpression.module_significance",
        data=result,
        parameters=parameters(result) | test.parameters | {"measure": measure},
        finding=finding,
        cautions=cautions,
    )


def values_and_trait(
    result: xr.Dataset, expr: xr.DataArray, trait: str, covariates: Names
) -> tuple[np.ndarray, TraitTest, list[str]]:
    """The expression of a result's genes and samples, and the test of a trait of either."""
    analysed(result, expr)
    expr = select(select(network_values(expr), result, "gene"), result, "sample")
    coords = annotations(result, "sample") | annotations(expr, "sample")
    sheet = xr.Dataset(coords=coords, attrs={"design": settled(expr)})
    return expr.values, *trait_test(sheet, trait, covariates)


def mean_by_module(significance: np.ndarray, groups: Iterable[np.ndarray]) -> np.ndarray:
    """The mean over each group of genes. A gene that could not be tested counts as 0."""
    return np.array([np.nan_to_num(significance[genes]).mean() for genes in groups])


def rank_correlation(rows: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Spearman's correlation of each of ``rows`` with ``other``."""
    return Profiles(rows, "spearman").against(other[None])[:, 0]


def robustness(
    result: xr.Dataset,
    expr: xr.DataArray,
    trait: str,
    *,
    covariates: Names = None,
    module: int | str | None = None,
    powers: Iterable[float] = POWERS,
    thresholds: Iterable[float] = THRESHOLDS,
) -> xr.Dataset:
    """Check that the link between connectivity and gene significance holds at other thresholds.

    The signal is Spearman's correlation between the intramodular connectivity and the significance
    of one module's genes. It is computed for each soft and each hard threshold.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``, or of a stage that gives modules, such as ``merge_modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    trait : str
        The name of a sample annotation. For one level of a category, write ``"name=level"``.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age, besides the design's subjects and batches.
    module : int or str, optional
        A module's label or colour. By default, the most significant module.
    powers : list of float, default range(1, 21)
        The soft-threshold powers; by default 1 to 20.
    thresholds : list of float, optional
        The hard thresholds; by default 0.1 to 0.9.

    Returns
    -------
    xarray.Dataset
        The ``soft_signal(power)`` and the ``hard_signal(threshold)``. The latter is NaN where all
        genes have equally many neighbours. ``fdr`` is the test of the module's eigengene; unless it
        passes, the signals are no evidence.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> bool(dnk.coexpression.robustness(result, expr, "weight").soft_signal.min() > 0.5)
    True
    """
    soft, hard = power_grid(powers), grid_of("threshold", thresholds, 0, 1)
    result = with_network(result, expr)
    values, test, cautions = values_and_trait(result, expr, trait, covariates)
    groups = members(result["label"].values)
    if not groups:
        raise InputError("The result has no module whose signal could be followed.")
    significance = significance_of(test.of(values, moderate=True)).values
    row = mean_by_module(significance, groups.values()).argmax()
    if module is not None:
        row = result.get_index("module").get_loc(module_label(result, module))
    genes, color = list(groups.values())[row], result["module_color"].values[row]

    tiles = profiles_of(analysed(result, expr).values[genes], network_options(result)).tile
    network = parameters(result)["network"]
    soft_signal, hard_signal = (
        rank_correlation(connectivity(tiles, len(genes), grid, network), significance[genes])
        for connectivity, grid in ((connectivity_by_power, soft), (degree_by_threshold, hard))
    )
    of_modules = test.of(standard_eigengenes(result))["p_value"].values
    fdr = false_discovery_rate(of_modules)[row]
    finding = (
        f"In {color}, the signal for {test.name} is {_span(soft_signal)} over the powers "
        f"and {_span(hard_signal)} over the hard thresholds."
    )
    if not fdr <= FDR:
        finding = f"{color.capitalize()} does not track {test.name} at an FDR of {FDR:g}. {finding}"
        cautions.append(
            f"{color.capitalize()} does not track {test.name}. Hubs follow even a chance link of "
            "their module most closely, so this signal is no evidence."
        )
    signals = {"soft_signal": ("power", soft_signal), "hard_signal": ("threshold", hard_signal)}
    return finish(
        xr.Dataset(
            signals | {"fdr": ((), fdr)},
            coords={"power": soft, "threshold": hard},
        ),
        "coexpression.robustness",
        data=result,
        parameters=parameters(result) | test.parameters | {"module": color},
        finding=finding,
        cautions=cautions,
    )


def _span(signal: np.ndarray) -> str:
    known = signal[~np.isnan(signal)]
    if len(known) == 0:
        return "undefined"
    return " to ".join(dict.fromkeys([f"{known.min():.2f}", f"{known.max():.2f}"]))
