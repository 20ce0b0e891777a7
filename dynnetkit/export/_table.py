"""Tables as CSV, TSV and Excel, in which a name can never become a formula."""

import math
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson
import pandas as pd
import xarray as xr
import xlsxwriter

from dynnetkit.core.errors import InputError, check_choice, some
from dynnetkit.core.main_table import names_along
from dynnetkit.core.main_table import table as main_table
from dynnetkit.core.results import cautions, parameters
from dynnetkit.core.work import spans, steps
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.io.tables.rows import protected

FORMATS = ("csv", "xlsx", "tsv")
Tabular: TypeAlias = pd.DataFrame | pd.Series | xr.DataArray | xr.Dataset
_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384  # of an Excel sheet
_ROWS_AT_ONCE = 1000


def table(data: Tabular, path: PathLike) -> None:
    """Write a table, an array or a result as .csv, .tsv or .xlsx.

    Of a result, a CSV or TSV file holds the main table, as ``dnk.table`` gives it. A workbook
    starts with that table, and has a sheet about the result and one for each set of dims. To write
    other variables, choose them, as in ``result[["label", "color"]]``.

    Parameters
    ----------
    data : table, array or result
        What to write.
    path : str or path
        The file. Its ending chooses the format.

    Notes
    -----
    Spreadsheets run text that starts with =, +, - or @. In Excel files such cells are typed as
    text; in CSV and TSV they get an apostrophe in front.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.export.table(result[["label", "color"]], "modules.csv")
    """
    kind = Path(path).suffix.lower().lstrip(".")
    check_choice("The file's ending", kind, FORMATS)
    is_result = isinstance(data, xr.Dataset) and "method" in data.attrs
    has_many = isinstance(data, xr.Dataset) and len({v.dims for v in data.values()}) > 1
    sheets = {}
    if isinstance(data, xr.Dataset) and is_result and has_many:
        sheets["main table"] = main_table(data)
    if kind == "xlsx":
        sheets |= _about(data) | _sheets(data)
    elif len(sheets := sheets or _sheets(data)) > 1:
        raise InputError(
            f"This has {len(sheets)} tables ({some(sheets)}). Write it as .xlsx, or "
            "choose variables with the same dims."
        )
    with replacing(path) as draft:
        if kind == "xlsx":
            _write_workbook(sheets, draft)
        else:
            _write_text(*sheets.values(), path=draft, separator="," if kind == "csv" else "\t")


def _sheets(data: Tabular) -> dict[str, pd.DataFrame]:
    if isinstance(data, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(data)
        is_labelled = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
        return {"table": frame.reset_index(allow_duplicates=True) if is_labelled else frame}
    if isinstance(data, xr.DataArray):
        data = data.reset_coords(drop=True).to_dataset(
            name="value" if data.name in data.dims else data.name or "value"
        )
    if not isinstance(data, xr.Dataset) or not data.data_vars:
        raise InputError(f"Give a DataFrame, an array or a result, not a {type(data).__name__}.")
    groups: dict[tuple[Hashable, ...], list[Hashable]] = {}
    for name, variable in data.data_vars.items():
        groups.setdefault(variable.dims, []).append(name)
    return {
        " by ".join(map(str, dims)) or "values": _frame(data[names], dims)
        for dims, names in groups.items()
    }


def _frame(part: xr.Dataset, dims: tuple[Hashable, ...]) -> pd.DataFrame:
    """One row for each combination of ``dims``, except that a lone matrix stays a matrix."""
    if not dims:
        return pd.DataFrame([{name: value.item() for name, value in part.data_vars.items()}])
    if len(dims) == 2 and len(part.data_vars) == 1 and part.sizes[dims[1]] < _MOST_COLUMNS:
        (matrix,) = part.data_vars.values()
        frame = pd.DataFrame(matrix.to_pandas())
        if dims[1] == "module":
            frame.columns = pd.Index(names_along(part, "module"))
        return frame.reset_index(allow_duplicates=True)
    return (
        (part if len(dims) == 1 else part.reset_coords(drop=True)).to_dataframe(dims).reset_index()
    )


def _about(data: Tabular) -> dict[str, pd.DataFrame]:
    if not isinstance(data, xr.Dataset) or "method" not in data.attrs:
        return {}
    rows = [(name, data.attrs.get(name)) for name in ("method", "finding", "source", "seed")]
    rows += [("caution", caution) for caution in cautions(data)]
    rows += parameters(data).items()
    return {"about": pd.DataFrame([(a, str(b)) for a, b in rows], columns=["name", "value"])}


def _write_text(frame: pd.DataFrame, *, path: Path, separator: str) -> None:
    columns = [column.array for _, column in frame.items()]
    # Excel takes a file for UTF-8 only if it starts with the byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(separator.join(_field(name, separator) for name in frame.columns) + "\n")
        for rows in steps(spans(len(frame), _ROWS_AT_ONCE), "Writing the table"):
            fields = (_fields(column[rows], separator) for column in columns)
            # Readers skip a blank line, so a lone empty field is quoted.
            lines = (separator.join(row) or '""' for row in zip(*fields, strict=True))
            file.write("\n".join(lines) + "\n")


def _fields(cells: Any, separator: str) -> list[str]:
    numbers = np.ascontiguousarray(cells)
    if cells.dtype.name not in ("float64", "float32", "int64") or np.isinf(numbers).any():
        return [_field(cell, separator) for cell in cells]
    # orjson writes the same digits as pandas, ten times as fast.
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[1:-1].replace("null", "").split(",")


def _field(cell: Any, separator: str) -> str:
    if pd.isna(cell) is True:
        return ""
    text = protected(cell) if isinstance(cell, str) else str(cell)
    if any(mark in text for mark in (separator, '"', "\n", "\r")):
        return '"' + text.replace('"', '""') + '"'
    return text


def _write_workbook(sheets: dict[str, pd.DataFrame], path: Path) -> None:
    for name, frame in sheets.items():
        if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
            raise InputError(f"The table {name!r} is too large for Excel. Write it as .csv.")
    # Rows go straight to the file. pandas would first make a styled object of every cell.
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name[:31])
            sheet.freeze_panes(1, 0)
            for place, title in enumerate(frame.columns):
                _write_cell(sheet, 0, place, title, bold)
            columns = [column for _, column in frame.items()]
            writers = [
                sheet.write_number if _is_plain_numbers(column) else partial(_write_cell, sheet)
                for column in columns
            ]
            for row, cells in enumerate(zip(*(c.tolist() for c in columns), strict=True), 1):
                for place, cell in enumerate(cells):
                    writers[place](row, place, cell)


def _is_plain_numbers(column: pd.Series) -> bool:
    values = column.to_numpy()
    return values.dtype.kind in "fiu" and bool(np.isfinite(values).all())


def _write_cell(sheet: Any, row: int, column: int, cell: Any, *style: Any) -> None:
    """Text is always written as text: by default it could become a formula or a link."""
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, cell, *style)
    elif isinstance(cell, int | float | np.number) and math.isfinite(cell):
        sheet.write_number(row, column, cell, *style)
    elif pd.isna(cell) is not True and str(cell):
        sheet.write_string(row, column, str(cell), *style)
