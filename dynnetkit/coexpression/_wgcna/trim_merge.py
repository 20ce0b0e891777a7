"""After the cut: drop genes that do not follow their module, and merge modules that agree."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy import special

from dynnetkit.coexpression._wgcna.labels import (
    Labels,
    by_size,
    dissolve_small,
    members,
)
from dynnetkit.coexpression._wgcna.linkage import average_linkage
from dynnetkit.coexpression._wgcna.module_summary import described_stage, labelled_genes
from dynnetkit.coexpression._wgcna.options import ModuleOptions, NetworkOptions
from dynnetkit.coexpression._wgcna.tree_cut import (
    branches_at,
)
from dynnetkit.coexpression._wgcna.usable_genes import Usable


def trim_modules(
    expr: xr.DataArray,
    labels: Labels,
    *,
    network: str | None = None,
    correlation: str | None = None,
    max_outliers: float | None = None,
    min_size: int | None = None,
    min_kme: float | None = None,
    min_core_kme: float | None = None,
    reassign_threshold: float | None = None,
) -> xr.Dataset:
    """Remove genes with a low kME from their modules, and dissolve weak modules.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    labels : xarray.Dataset or xarray.DataArray
        The modules: a result with ``label(gene)``, or that array. Options that are not given are
        those of this result, or else the defaults of ``modules``.
    network : {"unsigned", "signed", "signed hybrid"}, optional
        An unsigned network also links genes that run opposite to each other. The other two do not.
    correlation : {"pearson", "spearman", "bicor"}, optional
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, optional
        For bicor, the largest share of samples on each side that may count as outliers.
    min_size : int, optional
        The fewest genes in a module.
    min_kme : float, optional
        A gene leaves its module if it correlates less than this with the eigengene.
    min_core_kme : float, optional
        A module is dissolved unless ``min_size / 3`` of its genes have a kME above this.
    reassign_threshold : float, optional
        A gene moves to another module if its p-value there is smaller by this factor. 0 moves none.

    Returns
    -------
    xarray.Dataset
        As in ``modules``: ``label``, ``color``, ``dropped``, ``eigengene``, ``kme``,
        ``module_size``, ``variance_explained`` and ``p_value``.

    References
    ----------
    Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network analysis.
    BMC Bioinformatics 9:559.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> trimmed = dnk.coexpression.trim_modules(expr, result, min_kme=0.6)
    >>> bool((trimmed.module_size < result.module_size).all())
    True
    """
    network = NetworkOptions.after(labels, network=network).network
    options = ModuleOptions.after(
        labels,
        min_size=min_size,
        min_kme=min_kme,
        min_core_kme=min_core_kme,
        reassign_threshold=reassign_threshold,
    )
    usable, found = labelled_genes(expr, labels, correlation, max_outliers)
    trimmed = refine(found, [usable], network, options)
    used = options.only("min_size", "min_kme", "min_core_kme", "reassign_threshold")
    return described_stage(trimmed, usable, labels, "trim_modules", network=network, **used)


def merge_modules(
    expr: xr.DataArray,
    labels: Labels,
    *,
    merge_height: float | None = None,
    correlation: str | None = None,
    max_outliers: float | None = None,
) -> xr.Dataset:
    """Merge modules whose eigengenes are similar, and number them by size again.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    labels : xarray.Dataset or xarray.DataArray
        The modules: a result with ``label(gene)``, or that array. Options that are not given are
        those of this result, or else the defaults of ``modules``.
    merge_height : float, optional
        Modules merge if their eigengenes correlate by at least 1 minus this.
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
    Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network analysis.
    BMC Bioinformatics 9:559.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.coexpression.merge_modules(expr, result, merge_height=0.9).sizes["module"]
    2
    """
    height = ModuleOptions.after(labels, merge_height=merge_height).merge_height
    usable, found = labelled_genes(expr, labels, correlation, max_outliers)
    merged = merge(found, [usable], height)
    return described_stage(merged, usable, labels, "merge_modules", merge_height=height)


def refine(
    labels: np.ndarray, sets: Sequence[Usable], network: str, options: ModuleOptions
) -> np.ndarray:
    """Trim, then reassign, both against the eigengenes of the modules as they were cut.

    With several data ``sets``, a gene's kME is the lowest that it has in any of them.
    """
    kme = np.array([one.profiles.against(one.eigengenes(labels).profiles) for one in sets])
    if network == "unsigned":
        kme = np.abs(kme)
    trimmed = trim(labels, kme.min(axis=0), options)
    samples = np.array([one.values.shape[1] for one in sets])
    return reassign(trimmed, kme, np.unique(labels[labels > 0]), samples, options)


def trim(labels: np.ndarray, kme: np.ndarray, options: ModuleOptions) -> np.ndarray:
    """Unassign genes below ``min_kme``, and dissolve modules left small or without a core.

    ``kme`` has one column per module, by increasing label. A core is ``min_size / 3`` genes
    above ``min_core_kme``.
    """
    trimmed = labels.copy()
    for column, genes in enumerate(members(labels).values()):
        own = kme[genes, column]
        has_core = (own > options.min_core_kme).sum() >= options.min_size / 3
        trimmed[genes[own < options.min_kme] if has_core else genes] = 0
    return dissolve_small(trimmed, options.min_size)


def reassign(
    labels: np.ndarray,
    kme: np.ndarray,
    modules: np.ndarray,
    samples: np.ndarray,
    options: ModuleOptions,
) -> np.ndarray:
    """Move a gene to its best module if its p there is ``reassign_threshold`` times smaller.

    ``kme`` is (data set, gene, module), with ``modules`` as the labels of its last axis. The
    p-value is that of Fisher's z, and over data sets their geometric mean.
    """
    assigned, threshold = np.flatnonzero(labels), options.reassign_threshold
    if threshold == 0 or len(assigned) == 0:
        return labels
    standing = np.isin(modules, labels)
    kme, modules = np.nan_to_num(kme[:, assigned][:, :, standing]), modules[standing]
    best = kme.min(axis=0).argmax(axis=1)
    own = np.searchsorted(modules, labels[assigned])

    def log_p(columns: np.ndarray) -> np.ndarray:
        strength = np.abs(kme[:, np.arange(len(assigned)), columns]).clip(max=1 - 1e-15)
        return special.log_ndtr(-np.arctanh(strength) * np.sqrt(samples[:, None] - 3)).mean(axis=0)

    moves = log_p(best) - log_p(own) < np.log(threshold)
    moved = labels.copy()
    moved[assigned[moves]] = modules[best[moves]]
    return dissolve_small(moved, options.min_size)


def merge(labels: np.ndarray, sets: Sequence[Usable], height: float) -> np.ndarray:
    """Cluster the eigengenes, merge the modules that join below ``height``, and repeat.

    With several data ``sets``, the lowest correlation of two eigengenes counts.
    """
    while len(modules := np.unique(labels[labels > 0])) > 1:
        each = [one.profiles.alike(one.eigengenes(labels).profiles).matrix() for one in sets]
        similarity = np.nan_to_num(np.min(each, axis=0))
        _, first, group = np.unique(
            branches_at(average_linkage(similarity), height), return_index=True, return_inverse=True
        )
        if len(first) == len(modules):
            break
        new_label = np.zeros(labels.max() + 1, np.int64)
        new_label[modules] = modules[first[group]]
        labels = new_label[labels]
    return by_size(labels)
