"""The classes of samples to tell apart, and how each gene differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import annotations, check_expression, label
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.stats.scaling import mean_and_sd
from dynnetkit.core.traits import MOST_LEVELS, trait_names

# A variance needs two samples, even while a third is held out.
SMALLEST_CLASS = 3
_LARGEST_LOG_VALUE = 50
_FLOOR_QUANTILE = 0.05


@dataclass(frozen=True)
class Classes:
    """``labels`` numbers each sample of ``expr`` by its place in ``names``."""

    expr: xr.DataArray
    phenotype: str
    names: list[str]
    labels: np.ndarray
    cautions: list[str]

    @property
    def in_words(self) -> str:
        """For a sentence: "A from B", or "A, B and C"."""
        joint = " from " if len(self.names) == 2 else " and "
        return ", ".join(self.names[:-1]) + joint + self.names[-1]

    def dataset(self) -> xr.Dataset:
        """What a result says of its samples and genes. The last class is the case."""
        rest = self.names[0] if len(self.names) == 2 else "the rest"
        change = log_fold_changes(self.expr.values, self.labels == len(self.names) - 1)
        return xr.Dataset(
            {
                "sample_class": ("sample", np.array(self.names)[self.labels]),
                "log_fold_change": ("gene", change, {"contrast": f"{self.names[-1]} / {rest}"}),
            },
            coords={**gene_labels(self.expr), "sample": self.expr["sample"].values},
        ).assign_coords(class_name=self.names)


def gene_labels(data: xr.DataArray | xr.Dataset) -> dict:
    """The coordinates by which genes are matched and named."""
    return {name: c for name, c in annotations(data, "gene").items() if name in ("gene", "symbol")}


def class_of_samples(expr: xr.DataArray, phenotype: str) -> np.ndarray:
    """Each sample's class as text; "" if it has none."""
    if phenotype not in trait_names(expr):
        raise InputError(
            f"The samples have no annotation {phenotype!r} to give their classes; they have "
            f"{some(trait_names(expr), 10) or 'none'}. Read the data with a CLS file or a sample "
            "sheet (samples=...), and name its column with phenotype=."
        )
    return np.array([label(value) for value in expr[phenotype].values], str)


def find_classes(expr: object, phenotype: str, classes: Sequence[object] | None) -> Classes:
    """The samples of the chosen (or all) classes, or an error that says why they will not do."""
    data = check_expression(expr)
    text = class_of_samples(data, phenotype)
    known = sorted(set(text.tolist()) - {""})
    chosen = [classes] if isinstance(classes, str) else classes
    names = known if chosen is None else list(dict.fromkeys(map(label, chosen)))
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{phenotype!r} has no class {some(unknown)}. It has {some(known, 10)}.")
    if len(names) < 2:
        raise InputError(
            f"At least two classes are needed, but {phenotype!r} gives only one class ({names[0]})."
            if names
            else f"At least two classes are needed, but {phenotype!r} gives none."
        )
    if len(names) > MOST_LEVELS:
        raise InputError(
            f"{phenotype!r} has {len(names)} different values ({some(names, 3)}). Group them into "
            f"at most {MOST_LEVELS} classes, or choose some with classes=."
        )

    is_empty = np.isnan(data.values).all(axis=0)
    cautions = [
        f"Samples with no {lack} were left out: {some(data['sample'].values[which])}."
        for lack, which in (("class", text == ""), ("values", is_empty))
        if which.any()
    ]
    labels = np.where(is_empty, -1, pd.Index(names).get_indexer(pd.Index(text)))
    for name, size in zip(
        names, np.bincount(labels + 1, minlength=len(names) + 1)[1:], strict=True
    ):
        if size < SMALLEST_CLASS:
            raise InputError(
                f"The class {name} has {count(int(size), 'sample')}, and each needs at least "
                f"{SMALLEST_CLASS}. Choose other classes with classes=."
            )
    return Classes(data.isel(sample=labels >= 0), phenotype, names, labels[labels >= 0], cautions)


def log_fold_changes(values: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """The difference of the means of logged data; otherwise log₂ of their ratio.

    Data that exceed 50 are taken as not logged. Their means are floored at the 5th percentile of
    the positive ones, because old arrays report negative intensities.
    """
    means = np.array([mean_and_sd(values[:, side])[0] for side in (is_case, ~is_case)])
    if np.nanmax(values) > _LARGEST_LOG_VALUE and (means > 0).any():
        means = np.log2(np.maximum(means, np.quantile(means[means > 0], _FLOOR_QUANTILE)))
    return means[0] - means[1]


def stratified_folds(labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each sample: every class is shuffled, then dealt round like cards."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return np.argsort(order) % folds
