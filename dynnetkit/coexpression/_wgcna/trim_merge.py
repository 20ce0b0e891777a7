"""After the cut: drop genes that do not follow their module, and merge modules that agree."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy import special

from dynnetkit.coexpression._wgcna.adjacency import network_code
from dynnetkit.coexpression._wgcna.labels import (
    Labels,
    by_size,
    dissolve_small,
    members,
)
from dynnetkit.coexpression._wgcna.linkage import average_linkage
from dynnetkit.coexpression._wgcna.module_summary import (
    described_stage,
    usable_labels,
)
from dynnetkit.coexpression._wgcna.options import ModuleOptions, check_trim
from dynnetkit.coexpression._wgcna.tree_cut import (
    branches_at,
)
from dynnetkit.coexpression._wgcna.usable_genes import Usable, usable_part
from dynnetkit.core.errors import check_number


def trim_modules(
    expr: xr.DataArray,
    labels: Labels,
    *,
    network: str = "unsigned",
    correlation: str = "pearson",
    max_outliers: float = 1.0,
    min_size: int = ModuleOptions.min_size,
    min_kme: float = ModuleOptions.min_kme,
    min_core_kme: float = ModuleOptions.min_core_kme,
    reassign_threshold: float = ModuleOptions.reassign_threshold,
) -> xr.Dataset:
    """Unassign genes with a low kME, dissolve weak modules, and move genes that fit elsewhere."""
    network_code(network)
    check_number("min_size", min_size, 1, whole=True)
    check_trim(min_kme, min_core_kme, reassign_threshold)
    usable = usable_part(expr, correlation, max_outliers)
    options: dict = {
        "network": network,
        "min_size": min_size,
        "min_kme": min_kme,
        "min_core_kme": min_core_kme,
        "reassign_threshold": reassign_threshold,
    }
    found = refine(usable_labels(usable, labels), [usable], **options)
    return described_stage(found, usable, labels, "trim_modules", **options)


def merge_modules(
    expr: xr.DataArray,
    labels: Labels,
    *,
    merge_height: float = ModuleOptions.merge_height,
    correlation: str = "pearson",
    max_outliers: float = 1.0,
) -> xr.Dataset:
    """Merge modules whose eigengenes correlate by 1 - ``merge_height``, and renumber by size."""
    check_number("merge_height", merge_height, 0, 2)
    usable = usable_part(expr, correlation, max_outliers)
    found = merge(usable_labels(usable, labels), [usable], merge_height)
    return described_stage(found, usable, labels, "merge_modules", merge_height=merge_height)


def refine(
    labels: np.ndarray,
    sets: Sequence[Usable],
    *,
    network: str,
    min_size: int,
    min_kme: float,
    min_core_kme: float,
    reassign_threshold: float,
) -> np.ndarray:
    """Trim, then reassign, both against the eigengenes of the modules as they were cut.

    With several data ``sets``, a gene follows a module as well as it does where it does so least.
    """
    kme = np.array([one.profiles.against(one.eigengenes(labels).profiles) for one in sets])
    if network == "unsigned":
        kme = np.abs(kme)
    trimmed = trim(
        labels, kme.min(axis=0), min_size=min_size, min_kme=min_kme, min_core_kme=min_core_kme
    )
    return reassign(
        trimmed,
        kme,
        np.unique(labels[labels > 0]),
        samples=np.array([one.values.shape[1] for one in sets]),
        threshold=reassign_threshold,
        min_size=min_size,
    )


def trim(
    labels: np.ndarray, kme: np.ndarray, *, min_size: int, min_kme: float, min_core_kme: float
) -> np.ndarray:
    """Unassign genes below ``min_kme``, and dissolve modules left small or without a core.

    ``kme`` has one column per module, by increasing label. A core is ``min_size / 3`` genes
    above ``min_core_kme``.
    """
    trimmed = labels.copy()
    for column, genes in enumerate(members(labels).values()):
        own = kme[genes, column]
        has_core = (own > min_core_kme).sum() >= min_size / 3
        trimmed[genes[own < min_kme] if has_core else genes] = 0
    return dissolve_small(trimmed, min_size)


def reassign(
    labels: np.ndarray,
    kme: np.ndarray,
    modules: np.ndarray,
    *,
    samples: np.ndarray,
    threshold: float,
    min_size: int,
) -> np.ndarray:
    """Move a gene to its best module if p there is under ``threshold`` times p in its own.

    ``kme`` is (data set, gene, module), with ``modules`` as the labels of its last axis. The
    p-value is that of Fisher's z, and over data sets their geometric mean.
    """
    assigned = np.flatnonzero(labels)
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
    return dissolve_small(moved, min_size)


def merge(labels: np.ndarray, sets: Sequence[Usable], height: float) -> np.ndarray:
    """Merge modules whose eigengenes average linkage joins by ``height``, again until none are.

    With several data ``sets``, two modules are as alike as they are where they agree least.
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
