"""A table of numbers and text. Every table-like format is read through here."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd

from dynnetkit.core.data import label
from dynnetkit.core.errors import InputError
from dynnetkit.core.work import run_blocks
from dynnetkit.io.source import Source
from dynnetkit.io.tables.header import find_header
from dynnetkit.io.tables.numerals import MISSING, Numerals, decimal_mark
from dynnetkit.io.tables.parsing import Parser
from dynnetkit.io.tables.rows import Row, clean, head_of, of_width, split_rows
from dynnetkit.io.tables.workbook import as_text

_USUAL = Numerals()


@dataclass(frozen=True)
class Table:
    """``numbers`` has every cell that is a number, and NaN elsewhere.

    ``written`` keeps the cells as written, for the columns that hold text or may be ids.
    ``lines`` is each row's place in the file, for messages.
    """

    name: str
    columns: list[str]
    lines: np.ndarray
    numbers: np.ndarray
    written: dict[int, np.ndarray]
    missing: tuple[str, ...] = MISSING

    def cells(self, column: int) -> np.ndarray:
        """A column as it was written: a gene may be called "NA" or "001"."""
        if column in self.written:
            return self.written[column]
        return np.array([label(number) for number in self.numbers[:, column].tolist()], object)

    def text(self, column: int) -> np.ndarray:
        """A column as text, with "" where it is missing."""
        cells = self.cells(column)
        return np.where(pd.Index(cells, object).isin(self.missing), "", cells)

    def is_text(self, column: int) -> np.ndarray:
        """Which cells of a column are neither numbers nor missing."""
        if column not in self.written:
            return np.zeros(len(self.lines), bool)
        return np.isnan(self.numbers[:, column]) & (self.text(column) != "")

    def values(self, column: int, text: type = str) -> np.ndarray:
        """Floats if a column holds only numbers, and not codes such as "007"; else ``text``."""
        cells = self.written.get(column, ())
        if self.is_text(column).any() or any(c[:1] == "0" != c and c.isdigit() for c in cells):
            return self.text(column).astype(text)
        return self.numbers[:, column].copy()

    def take(self, rows: np.ndarray) -> "Table":
        """The table with only these rows."""
        written = {column: cells[rows] for column, cells in self.written.items()}
        return replace(self, lines=self.lines[rows], numbers=self.numbers[rows], written=written)

    def select(self, columns: list[int], names: list[str]) -> "Table":
        """The table with only these columns, under these names."""
        written = {new: self.written[old] for new, old in enumerate(columns) if old in self.written}
        return replace(self, columns=names, numbers=self.numbers[:, columns], written=written)

    def place(self, row: int, column: int) -> str:
        """Where a cell is, for a message."""
        return f"{self.name}, row {self.lines[row]}, column {self.columns[column] or column + 1}"


def is_whole(values: np.ndarray) -> bool:
    """Whether no value has a fraction."""
    return not (np.floor(values) < values).any()


def is_numbering(values: np.ndarray) -> bool:
    """Whether the values count the rows, from 0 or 1."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def read_table(
    source: Source,
    numerals: Numerals = _USUAL,
    *,
    verbatim: bool = True,
    is_header: Callable[[list[str], list[list[str]]], bool] | None = None,
    sheet: str | None = None,
) -> Table:
    """Read delimited text or a workbook, below any titles and comments.

    Unless ``verbatim``, only the first column and those with text are kept as written, which is
    far faster. ``is_header`` sees the first row and some below it, for formats that need no
    header; without one, the columns' names are "".
    """
    source = as_text(source, sheet)
    source.check_ending()
    rows = split_rows(source.lines(), source.name)
    head = head_of(rows)
    first, header = find_header(head, source.name)
    below = head[first + 1 :]
    if is_header and not is_header(header, [row.cells() for row in below[:20]]):
        header, below = [""] * len(header), head[first:]
    return parse_rows(source, header, chain(below, rows), numerals, verbatim=verbatim)


def parse_rows(
    source: Source,
    header: list[str],
    rows: Iterator[Row],
    numerals: Numerals,
    *,
    verbatim: bool = False,
    is_whole_file: bool = True,
) -> Table:
    """The table of ``rows`` under ``header``, for formats that find their own header.

    ``is_whole_file`` says that the rows are the file's own lines, to its end.
    """
    name, width = source.name, len(header)
    rows = of_width(rows, width, name)
    head = head_of(rows)
    if not head:
        raise InputError(f"{name} has a header but no rows.")
    seen = [row.cells() for row in head]
    decimal = numerals.decimal or decimal_mark(chain.from_iterable(seen), head[0].separator)
    numerals = replace(numerals, decimal=decimal)
    kept = {0, *(range(width) if verbatim else _text_columns(seen, numerals))}

    batches = Parser(source, width, kept, numerals).frames(head, rows, is_whole_file)
    lines = np.concatenate([batch_lines for batch_lines, _ in batches])
    starts = np.cumsum([0, *(len(frame) for _, frame in batches)]).tolist()
    numbers = np.empty((len(lines), width), order="F")

    def fill(place: int) -> dict[int, np.ndarray]:
        return _fill(numbers[starts[place] : starts[place + 1]], batches[place][1], numerals)

    pieces: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for start, written in zip(
        starts, run_blocks(fill, range(len(batches)), f"Reading {name}"), strict=False
    ):
        for column, cells in written.items():
            pieces[column].append((start, cells))
    table = Table(name, header, lines, numbers, {}, numerals.missing)
    for column, parts in sorted(pieces.items()):
        cells = np.empty(len(lines), object) if column in kept else table.cells(column)
        for start, part in parts:
            cells[start : start + len(part)] = part
        table.written[column] = cells
    return table


def frame_table(frame: pd.DataFrame, name: str, numerals: Numerals = _USUAL) -> Table:
    """A DataFrame as a table whose first column is its index."""
    numbers = np.empty((len(frame), frame.shape[1] + 1), order="F")
    ids = [" ".join(map(label, i)) if isinstance(i, tuple) else label(i) for i in frame.index]
    written = _fill(numbers[:, :1], pd.DataFrame({0: ids}, dtype=object), numerals)
    written |= {c + 1: cells for c, cells in _fill(numbers[:, 1:], frame, numerals).items()}
    numbers[np.isnan(numbers)] = np.nan  # R's NA is a signalling NaN, at which NumPy warns
    columns = [clean(label(column)) for column in (frame.index.name, *frame.columns)]
    return Table(name, columns, np.arange(len(frame)) + 1, numbers, written, numerals.missing)


def _text_columns(rows: list[list[str]], numerals: Numerals) -> Iterator[int]:
    for column, cells in enumerate(zip(*rows, strict=False)):
        if any(c not in numerals.missing and np.isnan(numerals.value(c)) for c in cells[:5]):
            yield column


def _fill(numbers: np.ndarray, frame: pd.DataFrame, numerals: Numerals) -> dict[int, np.ndarray]:
    """Put the frame's numbers into ``numbers``, and return its other columns as written."""
    written, is_number = {}, np.array([kind.kind in "fiu" for kind in frame.dtypes], bool)
    for start, stop in np.flatnonzero(np.diff(is_number, prepend=0, append=0)).reshape(-1, 2):
        numbers[:, start:stop] = frame.iloc[:, start:stop].to_numpy(float)
    for column in np.flatnonzero(~is_number).tolist():
        codes, distinct = pd.factorize(frame.iloc[:, column].to_numpy(object))
        cells = [clean(cell if type(cell) is str else label(cell)) for cell in distinct.tolist()]
        cells.append("")  # for the code -1, a missing cell
        written[column] = np.array(cells, object)[codes]
        numbers[:, column] = np.array(list(map(numerals.value, cells)))[codes]
    return written


@dataclass
class Contents:
    """A table, with whatever its format says about it.

    ``genes`` is "rows" or "columns" and ``annotations`` lists the columns that are not data, where
    the format knows. ``sheets`` annotate the rows or the columns, by the ids in their first column.
    ``scale`` is that of the values, if known, and ``measures`` lists what the file has for each
    sample, with the one that was read first. ``steps`` says what the reader did. Where ``genes``
    is known, the ids are in the column ``key``, if that is known too.
    """

    table: Table
    genes: str | None = None
    annotations: list[int] | None = None
    sheets: list[Table] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    attrs: dict[str, str] = field(default_factory=dict)
    scale: str | None = None
    measures: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    key: int | None = 0
