"""Module labels: 0 is unassigned, and modules count from 1."""

from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.colors import color_names
from dynnetkit.core.data import select
from dynnetkit.core.errors import InputError, some

Labels = xr.Dataset | xr.DataArray


def members(labels: np.ndarray) -> dict[int, np.ndarray]:
    """The genes of each module, by increasing label."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    groups = zip(found.tolist(), np.split(order, starts[1:]), strict=True)
    return {label: genes for label, genes in groups if label != 0}


def by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber modules from the largest down; ties keep their order."""
    sizes = np.bincount(labels)[1:]
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.concatenate([[0], rank + 1])[labels]


def dissolve_small(labels: np.ndarray, min_size: int) -> np.ndarray:
    """Unassign the genes of modules with fewer than ``min_size``."""
    return np.where(np.bincount(labels)[labels] >= min_size, labels, 0)


def cross_counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The number of genes with each pair of labels; the labels are the row and column numbers."""
    counts = np.zeros((first.max(initial=-1) + 1, second.max(initial=-1) + 1), np.int64)
    np.add.at(counts, (first, second), 1)
    return counts


def jaccard(counts: np.ndarray) -> np.ndarray:
    """From ``cross_counts``: the genes in both modules as a share of those in either."""
    return counts / np.maximum(counts.sum(axis=1)[:, None] + counts.sum(axis=0) - counts, 1)


def adjusted_rand_index(counts: np.ndarray) -> float:
    """From ``cross_counts``: the pairs of genes that both keep together, from chance (0) to 1."""
    both, first, second, every = (
        float(np.sum(n * (n - 1.0))) for n in (counts, counts.sum(1), counts.sum(0), counts.sum())
    )
    chance, most = first * second / (every or 1), (first + second) / 2
    return (both - chance) / (most - chance) if most > chance else 1.0


def label_variables(labels: np.ndarray) -> dict[str, tuple[str, np.ndarray]]:
    """``label`` and ``color`` along ``gene``."""
    return {"label": ("gene", labels), "color": ("gene", color_names(labels))}


def module_coords(modules: np.ndarray) -> dict[str, Any]:
    """The coordinates along ``module`` for these labels."""
    return {"module": modules, "module_color": ("module", color_names(modules))}


def labels_of(labels: Labels, like: xr.DataArray | None = None) -> np.ndarray:
    """Whole-number labels from a result or a DataArray, in the gene order of ``like``."""
    array = labels.get("label") if isinstance(labels, xr.Dataset) else labels
    if not isinstance(array, xr.DataArray) or array.dims != ("gene",):
        raise InputError("Give modules as a result with label(gene), or as that DataArray.")
    if array.dtype.kind not in "iu" or (array.values < 0).any():
        raise InputError(
            f"Module labels must be whole numbers, with 0 for unassigned, not {some(array.values)}."
        )
    return (array if like is None else select(array, like, "gene")).values.astype(np.int64)


def module_label(result: xr.Dataset, module: int | str) -> int:
    """The label of the module with this label or colour name."""
    labels, colors = result["module"].values.tolist(), result["module_color"].values.tolist()
    known = dict(zip(labels + colors, labels * 2, strict=True))
    if module not in known:
        listed = some(colors, 10) or "none"
        raise InputError(f"There is no module {module!r}. The modules are: {listed}.")
    return known[module]
