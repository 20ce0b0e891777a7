"""Summarise modules by their eigengenes, each gene's kME, and a test against chance."""

from collections.abc import Collection

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.chance_bound import module_p_values
from dynnetkit.coexpression._wgcna.labels import (
    Labels,
    label_variables,
    labels_of,
    members,
    module_coords,
)
from dynnetkit.coexpression._wgcna.linkage import (
    TREE_NAMES,
)
from dynnetkit.coexpression._wgcna.options import ModuleOptions, NetworkOptions
from dynnetkit.coexpression._wgcna.through_time import on_course
from dynnetkit.coexpression._wgcna.usable_genes import Usable, usable_part
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import annotations
from dynnetkit.core.design.facts import removed_effects
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.scaling import z_scores

_OWN_NAMES = {
    *("label", "color", "dropped", "unmerged_label", "connectivity", "eigengene", "kme"),
    *("module", "module_color", "module_size", "variance_explained", "p_value", "join", "side"),
    *TREE_NAMES,
}


def module_eigengenes(
    expr: xr.DataArray,
    labels: Labels,
    *,
    correlation: str | None = None,
    max_outliers: float | None = None,
) -> xr.Dataset:
    """Summarise each module by its eigengene, and each gene by its module membership (kME).

    The eigengene is the first principal component of the module's standardised genes. It has length
    1 and rises with the module's average gene. Missing values are first filled in from the ten
    nearest genes. The data need not be those in which the modules were found.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    labels : xarray.Dataset or xarray.DataArray
        The modules: a result with ``label(gene)``, or that array. Options that are not given are
        those of this result, or else the defaults of ``modules``.
    correlation : {"pearson", "spearman", "bicor"}, optional
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, optional
        For bicor, the largest share of samples on each side that may count as outliers.

    Returns
    -------
    xarray.Dataset
        As in ``modules``: ``label``, ``color``, ``dropped``, ``eigengene``, ``kme``,
        ``module_size``, ``variance_explained`` and ``p_value``.

    References
    ----------
    Langfelder P, Horvath S (2007). Eigengene networks for studying the relationships between
    co-expression modules. BMC Syst Biol 1:54.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.coexpression.module_eigengenes(expr, expr.planted).eigengene.shape
    (3, 100)
    """
    usable, found = labelled_genes(expr, labels, correlation, max_outliers)
    return described_stage(found, usable, labels, "module_eigengenes")


def labelled_genes(
    expr: xr.DataArray, labels: Labels, correlation: str | None, max_outliers: float | None
) -> tuple[Usable, np.ndarray]:
    """The usable part of ``expr``, correlated as in the stage before, and its genes' labels."""
    options = NetworkOptions.after(labels, correlation=correlation, max_outliers=max_outliers)
    usable = usable_part(expr, options.correlation, options.max_outliers)
    return usable, labels_of(labels, usable.expr["gene"][usable.genes])


def described_stage(
    found: np.ndarray,
    usable: Usable,
    before: Labels,
    method: str,
    **options: object,
) -> xr.Dataset:
    """The result of a stage that ends with the labels ``found``."""
    result = describe_modules(found, usable)
    finding, doubts = finding_and_cautions(
        result, ModuleOptions.alpha, removed_effects(usable.expr)
    )
    result, response, of_response = on_course(result, usable.course)
    return finish(
        result,
        f"coexpression.{method}",
        data=usable.expr,
        parameters=parameters(before) | usable.parameters | options,
        finding=finding + response,
        cautions=usable.cautions + doubts + of_response,
    )


def describe_modules(labels: np.ndarray, usable: Usable) -> xr.Dataset:
    """Eigengenes, kME, sizes and p-values of the modules that ``labels`` gives the usable genes."""
    modules, profiles, explained = usable.eigengenes(labels)
    groups = list(members(labels).values())
    sizes = np.array([len(genes) for genes in groups], np.int64)
    return xr.Dataset(
        {
            **label_variables(usable.for_all_genes(labels, 0)),
            "dropped": ("gene", usable.dropped),
            "eigengene": (("module", "sample"), usable.for_all_samples(profiles)),
            "kme": (("gene", "module"), usable.for_all_genes(usable.profiles.against(profiles))),
            "module_size": ("module", sizes),
            "variance_explained": ("module", explained),
            "p_value": ("module", module_p_values(usable.strata, groups, profiles)),
        },
        coords={
            **annotations(usable.expr, "gene", "sample", avoid=_OWN_NAMES),
            **module_coords(modules),
        },
    )


def size_finding(result: xr.Dataset, alpha: float) -> tuple[str, list[str]]:
    """The finding of a set of modules, and cautions about their number and p-values."""
    sizes, genes = result["module_size"].values, result.sizes["gene"]
    if len(sizes) == 0:
        advice = "If you expect some, try a lower power, a smaller min_size or more samples."
        return "No modules.", [f"No module was found. {advice}"]
    finding = f"{count(len(sizes), 'module')} with {sizes.sum():,} of {genes:,} genes"
    cautions = []
    if len(sizes) == 1:
        cautions.append(
            "Only one module was found. To split it, raise deep_split or lower merge_height."
        )
    if len(doubtful := result["module_color"].values[result["p_value"].values > alpha]):
        finding += f"; {len(doubtful)} could be chance"
        cautions.append(
            f"With this many samples, independent genes could give a module as tight as "
            f"{some(doubtful)}. See p_value."
        )
    return f"{finding}.", cautions


def opposite_genes(result: xr.Dataset) -> np.ndarray:
    """How many genes of each module fall as its eigengene rises, as unsigned networks allow."""
    is_member = result["label"].values[:, None] == result["module"].values
    return (is_member & (result["kme"].values < 0)).sum(axis=0)


def finding_and_cautions(
    result: xr.Dataset, alpha: float, removed: Collection[str]
) -> tuple[str, list[str]]:
    """The modules' sizes, what was ``removed`` first, and a caution about outliers."""
    finding, cautions = size_finding(result, alpha)
    if removed:
        finding = f"{finding.removesuffix('.')}, allowing for {' and '.join(removed)}."
    if opposite := opposite_genes(result).sum():
        finding += f" Of these genes, {opposite:,} run opposite to their eigengene."
    squares = np.sort(np.nan_to_num(result["eigengene"].values) ** 2)
    is_lopsided = (squares[:, -2:].sum(axis=1) > 0.8) & (result.sizes["sample"] >= 15)
    if len(lopsided := result["module_color"].values[is_lopsided]):
        cautions.append(
            f"One or two samples hold over 80% of the variance in {some(lopsided)}. "
            "Check them for outliers, or use bicor."
        )
    return finding, cautions


def standard_eigengenes(result: xr.Dataset) -> np.ndarray:
    """A result's eigengenes as z-scores: (module, sample)."""
    if not isinstance(result, xr.Dataset) or "eigengene" not in result:
        raise InputError("This needs eigengenes: a result of modules or module_eigengenes.")
    eigengenes = by_array(result)["eigengene"].transpose("module", "sample").values
    return z_scores(eigengenes)
