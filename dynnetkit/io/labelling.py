"""From a table to a (gene, sample) array: orientation, ids, annotations and repeats."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.annotation import merge_equal
from dynnetkit.core.data import check_expression, labels, trait_names
from dynnetkit.core.design.facts import STATED, with_scale
from dynnetkit.core.design.scale import SCALES
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.normalize import with_gaps
from dynnetkit.io.formats.long_table import as_wide
from dynnetkit.io.sample_ids import matching_rows
from dynnetkit.io.sheet import Notes, doubts, traits_for
from dynnetkit.io.symbols import tidy_symbols
from dynnetkit.io.tables import columns
from dynnetkit.io.tables.ids import id_column, orientation
from dynnetkit.io.tables.names import GENE, SYMBOL, TIME, names_ids, unused_name
from dynnetkit.io.tables.table import Contents, Table
from dynnetkit.io.times import stacked_series

_SUMMARY_ROW = re.compile(
    r"_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?:?)|Sum"
)
_MONTH = "(jan|feb|mar|apr|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d\d?[-. ]+{_MONTH}t?(-\d+)?|{_MONTH}-\d\d|20\d\d-\d\d-\d\d.*", re.I)
_MOST_COLUMNS_LISTED = 500


@dataclass(frozen=True)
class Layout:
    """What the user says about a table: the arguments of ``read_expression`` with these names."""

    genes: str | None = None
    ids: str | None = None
    annotations: Collection[str] | None = None
    design: Collection[str] = ()
    number_samples: bool = False


def labelled(
    contents: Contents, sheet: Table | None, layout: Layout, scale: str | None = None
) -> tuple[xr.DataArray, list[str]]:
    """The expression in ``contents``, annotated by ``sheet``, with cautions."""
    table, cautions = contents.table, contents.cautions.copy()
    stated = [c for name in layout.design if (c := columns.find_column(table, name)) is not None]
    timed = [c for c, name in enumerate(table.columns) if TIME.fullmatch(name)]
    planned = list(dict.fromkeys(stated + timed)) if contents.genes is None else []
    if contents.genes is None and (wide := as_wide(table, planned)):
        contents, table, planned, layout = wide, wide.table, [], Layout()
    # Beside a column of genes, one called "day" is a sample, as "night" may be.
    is_timed = planned and not GENE.fullmatch(table.columns[0])
    genes = layout.genes or contents.genes or ("columns" if is_timed else None)
    planned = planned if genes == "columns" else []
    if layout.ids is not None:
        key: int | None = columns.column_named(table, layout.ids)
    elif contents.genes and contents.key is not None:
        key = contents.key
    else:
        key = id_column(table, planned, genes)
        cautions += _doubts_about_ids(table, key)
    genes = genes or _by_the_sheet(table, key or 0, sheet) or orientation(table, key or 0)

    chosen = [columns.column_named(table, name) for name in layout.annotations or ()]
    declared = [*planned, *(contents.annotations or []), *chosen]
    guess = layout.annotations is None and contents.annotations is None
    notes, guessed = columns.annotation_columns(table, key, genes, declared, guess)
    table, data, dropped = _usable(table, key, notes)
    cautions += guessed + dropped
    columns.check_numbers(table, data)

    row_ids = [f"row {line}" for line in table.lines] if key is None else table.cells(key)
    dims = ("gene", "sample") if genes == "rows" else ("sample", "gene")
    ids = dict(zip(dims, (row_ids, [table.columns[column] for column in data]), strict=True))
    sample_ids = _unique_samples(list(ids["sample"]), table.name, layout.number_samples)
    coords = {"gene": np.array(ids["gene"], str), "sample": np.array(sample_ids, str)}
    is_one_run = data[-1] - data[0] < len(data)  # as is usual; a slice then saves a copy
    values = table.numbers[:, slice(data[0], data[-1] + 1) if is_one_run else data]
    expr = xr.DataArray(values, coords, dims, name="expression").transpose("gene", "sample")
    named = [column for column in notes if table.columns[column]]
    expr = annotated(expr, dims[0], {table.columns[c]: table.values(c) for c in named})
    if genes == "columns":
        cautions += [doubt for column in named for doubt in doubts(table, column)]
    series = stacked_series(table.numbers[:, planned[0]]) if key is None and planned else None
    if series is not None and "series" not in expr.coords:
        expr = annotated(expr, "sample", {"series": series})
    if sample_ids != list(ids["sample"]):
        expr = annotated(expr, "sample", {"group": np.array(ids["sample"], str)})
    for described in (*contents.sheets, *([sheet] if sheet else [])):
        traits, unmatched = traits_for(described, sample_ids)
        if described is sheet:  # the user's sheet overrules what the file itself says
            expr = expr.drop_vars(traits.keys() & set(trait_names(expr)))
        expr, cautions = annotated(expr, "sample", traits), cautions + unmatched

    if scale is not None:
        check_choice("scale", scale, SCALES)
        expr = with_scale(expr, scale, STATED)
    elif contents.scale is not None:
        expr = with_scale(expr, contents.scale, "known from the file")
    expr, merged = _one_row_per_gene(with_gaps(expr))
    listed = sorted({*range(min(len(table.columns), _MOST_COLUMNS_LISTED)), *notes} - {key})
    reading = {
        "genes": genes,
        "annotations": [table.columns[column] for column in notes],
        "measures": contents.measures,
        "columns": [table.columns[column] for column in listed],
    }
    expr = expr.assign_attrs(contents.attrs, reading=json.dumps(reading))
    return check_expression(expr), cautions + merged


def annotated(expr: xr.DataArray, dim: str, notes: Notes) -> xr.DataArray:
    """``expr`` with ``notes`` as coordinates. A column of gene symbols becomes ``symbol``."""
    coords: dict = {}
    taken = {*expr.dims, *expr.coords}
    for name, values in notes.items():
        is_text = values.dtype.kind == "U" or name == "symbol"
        is_symbol = dim == "gene" and is_text and SYMBOL.fullmatch(name)
        if is_symbol and "symbol" not in taken:
            name, values = "symbol", tidy_symbols(labels(values).tolist())
        name = unused_name(f"{dim}_{name}" if name in taken else name, taken)
        coords[name] = (dim, values)
        taken.add(name)
    return expr.assign_coords(coords)


def _doubts_about_ids(table: Table, key: int | None) -> list[str]:
    if key is None or names_ids(title := table.columns[key]):
        return []
    if key == 0 and not table.is_text(0).any():
        return [f"The numbers in the first column, {title}, were taken for ids."]
    return [f"The ids were taken from the column {title}. Choose another with ids=."] if key else []


def _by_the_sheet(table: Table, key: int, sheet: Table | None) -> str | None:
    """Where the genes are, if the sheet names the rows or the columns."""
    if sheet is None:
        return None
    in_rows, in_columns = (
        len(set(matching_rows(sheet, ids)[1]) - {-1}) / len(ids)
        for ids in (table.cells(key).tolist(), table.columns[1:])
    )
    if in_rows < 0.5 and not table.is_text(key).any():
        in_rows = 0  # Entrez ids match some of a sheet's numbers by chance
    return "columns" if in_rows > in_columns < 0.5 else "rows" if in_columns else None


def _usable(table: Table, key: int | None, notes: list[int]) -> tuple[Table, list[int], list[str]]:
    """The table without summary rows and rows that lack an id, and its columns of data."""
    cautions, skipped = [], {key, *notes}
    data = [column for column in range(len(table.columns)) if column not in skipped]
    gapped = (column for column in data if np.isnan(table.numbers[0, column]))
    empty = {
        c for c in gapped if np.isnan(table.numbers[:, c]).all() and not table.is_text(c).any()
    }
    data = [column for column in data if column not in empty]
    if named := [table.columns[column] for column in sorted(empty) if table.columns[column]]:
        cautions.append(f"Columns without any value were left out: {some(named)}.")
    if not data:
        raise InputError(f"{table.name} has no column of numbers.")
    if unnamed := [column + 1 for column in data if not table.columns[column]]:
        raise InputError(f"{table.name}: column {some(unnamed)} has values but no name.")

    ids = table.cells(key or 0)
    is_summary = np.array(list(map(_SUMMARY_ROW.fullmatch, ids)), bool)
    is_blank = (ids == "") & (key is not None)
    if totals := [name for name in ids[is_summary] if "_" not in name]:
        cautions.append(f"The row {some(totals)} was left out.")
    if is_blank.any():
        cautions.append(f"Rows without an id were left out: {some(table.lines[is_blank])}.")
    if (is_summary | is_blank).any():
        table = table.take(~(is_summary | is_blank))
    return table, data, cautions


def _unique_samples(ids: Sequence[str], name: str, number: bool) -> list[str]:
    series = pd.Series(ids, dtype=object)
    if series.is_unique:
        return list(ids)
    if not number:
        repeated = series[series.duplicated(keep=False)]
        first = repeated.iloc[0]
        raise InputError(
            f"{name} repeats the sample ids {some(repeated.unique())}: {first} is sample number "
            f"{some(repeated.index[repeated == first] + 1, 3)}. Pass number_samples=True to call "
            f"them {first}_1, {first}_2 and so on."
        )
    return [f"{i}_{n + 1}" for i, n in zip(ids, series.groupby(series).cumcount(), strict=True)]


def _one_row_per_gene(expr: xr.DataArray) -> tuple[xr.DataArray, list[str]]:
    ids, cautions = expr.indexes["gene"], []
    names = [*ids.tolist(), *(expr["symbol"].values.tolist() if "symbol" in expr.coords else [])]
    if dates := list(dict.fromkeys(filter(_DATE.fullmatch, names))):
        cautions.append(
            f"A spreadsheet seems to have made dates of gene symbols such as MARCH1 or SEPT2. "
            f"They were kept as they are: {some(dates, 30)}."
        )
    if ids.has_duplicates:
        # Joining tables copies whole rows, and adding those would double a gene's counts.
        is_copy = pd.DataFrame(expr.values).assign(gene=ids).duplicated().to_numpy()
        if expr.sizes["sample"] > 2 and is_copy.any():
            cautions.append(
                f"{count(int(is_copy.sum()), 'row')} repeated another, and counted once."
            )
            expr, ids = expr[~is_copy], ids[~is_copy]
    if ids.has_duplicates:
        repeated = ids[ids.duplicated()].unique()
        expr, rule = merge_equal(expr, "gene", ids.to_numpy())
        cautions.append(
            f"{count(len(repeated), 'gene id')} with several rows became their {rule}: "
            f"{some(repeated)}."
        )
    return expr, cautions
