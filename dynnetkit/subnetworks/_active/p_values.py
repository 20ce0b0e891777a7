"""Genes' p-values for ``active``: taken from a table or a result, or tested between classes."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.comparison import Adjustment, indicators
from dynnetkit.core.data import check_array
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.stats.linear_model import linear_tests
from dynnetkit.core.stats.scaling import mean_and_sd
from dynnetkit.io.source import opened
from dynnetkit.io.tables.names import SYMBOL, names_ids
from dynnetkit.io.tables.table import Table, frame_table, read_table
from dynnetkit.subnetworks._classes import gene_labels

# The columns of DESeq2, limma, edgeR, Seurat, scanpy and dnk.table, in lower case and unpunctuated.
_P_VALUE = "pval(ue)?s?"
_ADJUSTED = "padj|adjpval(ue)?|fdr|qval(ue)?|pvals?adj"
_CHANGE = "(avg)?log2?(fc|foldchanges?)|difference"


@dataclass(frozen=True)
class ClassTest:
    """The moderated t or F test of ``logs`` (gene, sample), for any labelling of the samples."""

    logs: np.ndarray
    adjustment: Adjustment

    def p_values(self, labels: np.ndarray) -> np.ndarray:
        """As (gene, one condition); NaN for a gene that cannot be tested."""
        comparison = self.adjustment.compare(indicators(labels)[1:])
        assert comparison is not None
        values = comparison.unit_values(self.logs)
        return linear_tests(values, comparison.model, moderate=True).p_value[:, None]


def given_p_values(scores: object) -> tuple[xr.DataArray, xr.Dataset]:
    """p-values as (gene, condition), and any fold changes that came with them."""
    scores, change = as_result(scores), None
    if isinstance(scores, xr.Dataset) and "p_value" in scores:
        change = scores.get("difference", scores.get("log_fold_change"))
        scores = scores["p_value"].assign_attrs(scores.attrs)
        if change is not None and "contrast" in change.dims:
            named = ", ".join(change["contrast"].values)
            change = change.mean("contrast").assign_attrs(contrast=f"mean of {named}")
        elif change is not None and "time" in change.dims:
            largest = change.isel(time=abs(change).fillna(-1).argmax("time"))
            change = largest.assign_attrs(contrast="the largest over time")
    elif isinstance(scores, xr.DataArray) and "p_value" in scores.coords:
        change, scores = scores, scores.copy(data=scores["p_value"].broadcast_like(scores).values)
    elif isinstance(scores, Mapping | pd.Series | pd.DataFrame):
        table = scores if isinstance(scores, pd.DataFrame) else pd.Series(scores).to_frame("p")
        labels = {"gene": table.index.tolist(), "condition": table.columns.tolist()}
        scores = xr.DataArray(table.to_numpy(), coords=labels)
    if not isinstance(scores, xr.DataArray) or "gene" not in scores.dims or scores.ndim > 2:
        raise InputError(
            "Give p-values by gene: a table from DESeq2, edgeR or limma, a Series, a DataFrame "
            "with a column for each condition, or a result of dnk.preprocess.differential."
        )

    others = [dim for dim in scores.dims if dim != "gene"]
    conditions = scores[others[0]].values.astype(str) if others else np.array(["p"])
    values = scores.transpose("gene", ...).values.reshape(scores.sizes["gene"], len(conditions))
    p_values = xr.DataArray(
        values, {**gene_labels(scores), "condition": conditions}, ("gene", "condition")
    ).assign_attrs(scores.attrs)
    p_values = check_array(p_values, ("gene", "condition"), "numbers from 0 to 1")
    if (outside := (p_values.values < 0) | (p_values.values > 1)).any():
        raise InputError(
            f"p-values lie between 0 and 1, but {p_values['gene'].values[outside.any(axis=1)][0]} "
            f"has {p_values.values[outside][0]:g}. For expression data, name the classes with "
            "phenotype=."
        )
    mean_change = np.full(len(values), np.nan)
    if change is not None:
        mean_change = mean_and_sd(change.transpose("gene", ...).values.reshape(len(values), -1))[0]
    contrast = {"contrast": ", ".join(conditions) if others else "case / control"}
    if change is not None and "contrast" in change.attrs:
        contrast = {"contrast": change.attrs["contrast"]}
    genes = xr.Dataset({"log_fold_change": ("gene", mean_change, contrast)}, gene_labels(p_values))
    return p_values, genes


def as_result(scores: object) -> object:
    """A table of differential expression as a result; anything else as it is."""
    if isinstance(scores, str | os.PathLike):
        with opened(scores) as source:
            table = read_table(source)
        if (result := _from_table(table)) is None:
            raise InputError(
                f"{table.name} has no column of p-values, such as pvalue, P.Value or PValue. "
                f"It has {some(filter(None, table.columns), 8)}."
            )
        return result
    if not isinstance(scores, pd.DataFrame) or scores.empty:
        return scores
    result = _from_table(frame_table(scores, "The table"))
    return scores if result is None else result


def _from_table(table: Table) -> xr.Dataset | None:
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in table.columns]

    def find(pattern: str) -> list[int]:
        return [column for column, name in enumerate(plain) if re.fullmatch(pattern, name)]

    def numbers(column: int) -> tuple[str, np.ndarray]:
        if (is_text := table.is_text(column)).any():
            row = int(is_text.argmax())
            raise InputError(
                f"{table.place(row, column)}: {table.cells(column)[row]!r} is no number."
            )
        return "gene", table.numbers[:, column]

    if not (tests := find(_P_VALUE) or find(_ADJUSTED)):
        return None
    symbol = [column for column, name in enumerate(table.columns) if SYMBOL.fullmatch(name)]
    symbols = table.text(symbol[0]) if symbol else None
    ids = pd.Series(table.cells(_id_column(table, symbol)), dtype=str)
    if (repeat := ids.groupby(ids).cumcount()).any():  # probes of one gene
        symbols = ids.to_numpy() if symbols is None else symbols
        ids = ids.where(repeat == 0, ids + " #" + (repeat + 1).astype(str))
    result = xr.Dataset({"p_value": numbers(tests[0])}, {"gene": ids.to_numpy(str)})
    if changes := find(_CHANGE):
        result["log_fold_change"] = numbers(changes[0])
    return result if symbols is None else result.assign_coords(symbol=("gene", symbols.astype(str)))


def _id_column(table: Table, symbol: list[int]) -> int:
    """The first column, unless it only numbers the rows. Entrez ids are numbers too, but larger."""
    if table.is_text(0).any() or (table.columns[0] and names_ids(table.columns[0])):
        return 0
    others = range(1, len(table.columns))
    named = [c for c in others if names_ids(table.columns[c]) and c not in symbol]
    if not symbol or np.nanmax(table.numbers[:, 0], initial=0) <= len(table.lines):
        named += [c for c in others if table.is_text(c).mean() > 0.5]
    return named[0] if named else 0
