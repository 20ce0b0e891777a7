"""The classes of samples to tell apart, and how each gene differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.comparison import adjustment_of, indicators, one_per_subject
from dynnetkit.core.data import (
    MOST_LEVELS,
    annotations,
    check_expression,
    label,
    labels,
    trait_names,
)
from dynnetkit.core.design.facts import control_of, scale_of
from dynnetkit.core.design.scale import log_offset
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.stats.linear_model import fit_rows
from dynnetkit.core.stats.scaling import centre

# A variance needs two samples, even while a third is held out.
SMALLEST_CLASS = 3


@dataclass(frozen=True)
class Classes:
    """``labels`` numbers each sample of ``expr`` by its place in ``names``."""

    expr: xr.DataArray
    phenotype: str
    names: list[str]
    labels: np.ndarray
    control: str | None
    blocks: np.ndarray  # labels are shuffled within these: subjects if paired, or else batches
    logs: np.ndarray  # the values of ``expr``, on the log scale
    cautions: list[str]

    @property
    def in_words(self) -> str:
        """For a sentence: "A from B", or "A, B and C"."""
        joint = " from " if len(self.names) == 2 else " and "
        return ", ".join(self.names[:-1]) + joint + self.names[-1]

    def dataset(self) -> xr.Dataset:
        """What a result says of its samples and genes.

        The fold change is over the control. Without one, it is that of the last class.
        """
        if self.control is None:
            cases, controls = self.names[-1:], self.names[:-1]
        else:
            cases, controls = [n for n in self.names if n != self.control], [self.control]
        is_case = np.isin(np.array(self.names)[self.labels], cases)
        adjustment = adjustment_of(self.expr).without(self.phenotype)
        comparison = adjustment.compare(is_case[None].astype(float))
        assert comparison is not None
        change = fit_rows(comparison.unit_values(self.logs), comparison.model).effect[:, 0]
        contrast = " / ".join(
            side[0] if len(side) == 1 else "the rest" for side in (cases, controls)
        )
        return xr.Dataset(
            {
                "sample_class": ("sample", np.array(self.names)[self.labels]),
                "log_fold_change": ("gene", change, {"contrast": contrast}),
                "mean_expression": ("gene", centre(self.logs).mean[:, 0]),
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


def as_cossy_takes(expr: object) -> xr.DataArray:
    """Checked expression. COSSY has its own normalisation, which suits all but raw counts."""
    data = check_expression(expr)
    return on_log_scale(data) if scale_of(data) == "counts" else data


def find_classes(expr: object, phenotype: str, classes: Sequence[object] | None) -> Classes:
    """The samples of the chosen (or all) classes, or an error that says why they will not do."""
    data = as_cossy_takes(expr)
    data = one_per_subject(data, within=class_of_samples(data, phenotype))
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
    data, labels = data.isel(sample=labels >= 0), labels[labels >= 0]
    blocks, logs = _blocks(data, phenotype, labels), _logs(data)
    return Classes(
        data, phenotype, names, labels, control_of(data, phenotype), blocks, logs, cautions
    )


def _logs(data: xr.DataArray) -> np.ndarray:
    """The values on the log scale, which goes on below zero as its own mirror image.

    Intensities less background are often negative. Cut off at 0, they would show no change.
    """
    logs = on_log_scale(data, keep_genes=True).values
    if scale_of(data) != "linear" or not (data.values < 0).any():
        return logs
    return logs - np.log2(1 + np.maximum(-data.values, 0) / log_offset(data.values))


def _blocks(data: xr.DataArray, phenotype: str, classes: np.ndarray) -> np.ndarray:
    """Number the sets of samples that are alike if the classes are."""
    adjustment = adjustment_of(data).without(phenotype)
    comparison = adjustment.compare(indicators(classes)[1:])
    if comparison is not None and comparison.is_paired:
        return adjustment.subjects
    if adjustment.batch not in adjustment.effects:
        return np.zeros(len(classes), int)
    if comparison is None or comparison.freedom[0] == 0:
        raise InputError(
            f"{phenotype} is confounded with {adjustment.batch}, so a difference could come from "
            "either. To go on anyway, use dnk.set_design(data, batch=False)."
        )
    return pd.factorize(labels(data[adjustment.batch].values))[0]


def stratified_folds(labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each sample: every class is shuffled, then dealt round like cards."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return np.argsort(order) % folds
