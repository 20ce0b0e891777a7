"""Lines of text as rows: which separator, and how many cells. pandas parses the cells."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from dynnetkit.core.errors import InputError
from dynnetkit.io.source import Lines

_HEAD_ROWS, _FEWEST_HEAD_ROWS, _HEAD_CELLS = 200, 12, 20_000
_SEPARATORS = "\t;,"
_MOST_LINES_IN_A_CELL = 100
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    """A row as it was written, with the number of its first line."""

    line: int
    text: str
    separator: str
    width: int

    def cells(self) -> list[str]:
        """The cells, without quotes or outer spaces."""
        if '"' not in self.text:
            return [clean(cell) for cell in self.text.split(self.separator)]
        try:
            cells = next(csv.reader([self.text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"Row {self.line} cannot be split into cells: {error}.") from error
        return [clean(cell) for cell in cells]


def clean(cell: str) -> str:
    """A cell without outer spaces, or the apostrophe that keeps a spreadsheet from running it."""
    cell = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell.strip())
    return cell[1:] if cell[:1] == "'" and cell.startswith(_FORMULA_STARTS, 1) else cell


def protected(cell: str) -> str:
    """A cell that a spreadsheet shows as text and does not run; ``clean`` undoes this."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def trimmed(cells: list[str]) -> list[str]:
    """``cells`` without the empty ones at the end."""
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]


def split_rows(lines: Lines, name: str, separator: str | None = None) -> Iterator[Row]:
    """The rows that hold anything. A quoted cell may hold separators and line breaks."""
    head = list(islice(lines, _HEAD_ROWS))
    separator, lines = separator or _separator([text for _, text in head]), chain(head, lines)
    if separator == " ":
        lines = ((number, _tabbed(text)) for number, text in lines)
        separator = "\t"
    quoted = re.compile(rf'(?:^|(?<={separator})) *"([^"]*+(?:""[^"]*+)*+)("?)')
    something = re.compile(rf'[^{separator}\s"]|"""')
    for number, text in lines:
        hidden = 0
        if '"' in text:
            cells = quoted.findall(text, 0, text.rindex('"') + 1)
            while cells and not cells[-1][1]:
                more = next(lines, None)
                if more is None or more[0] > number + _MOST_LINES_IN_A_CELL:
                    raise InputError(f"{name}, row {number}: a quotation mark is never closed.")
                cells = quoted.findall(text := text + more[1])
            hidden = sum(cell.count(separator) for cell, _ in cells)
        if hidden or something.search(text):
            yield Row(number, text, separator, text.count(separator) + 1 - hidden)


def head_of(rows: Iterator[Row]) -> list[Row]:
    """Enough of the first rows to understand a table by: fewer if they are long."""
    head, cells = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        if (cells := cells + row.width) > _HEAD_CELLS and len(head) >= _FEWEST_HEAD_ROWS:
            break
    return head


def _tabbed(line: str) -> str:
    return "\t".join(re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split()) + "\n"


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines; spaces only if no other splits half of them."""
    uncommented = [line for line in lines if not line.startswith("#")] or lines
    plain = [re.sub(r'"[^"]*"', "_", line) for line in uncommented]

    def lines_split(separator: str) -> int:
        return sum(separator in (line.strip() if separator == " " else line) for line in plain)

    best = max(_SEPARATORS, key=lines_split)
    return best if 2 * lines_split(best) >= lines_split(" ") else " "


def of_width(rows: Iterator[Row], width: int, name: str) -> Iterator[Row]:
    """pandas would fill up a short row in silence, and so hide a file that is cut off."""
    for row in rows:
        if row.width != width:
            if row.text.startswith("#"):
                continue
            if row.width < width or len(trimmed(row.cells())) > width:
                hint = "Is a separator inside a cell?" if row.width > width else "Is it cut off?"
                raise InputError(
                    f"{name}, row {row.line}: {row.width} cells, but the table has {width} "
                    f"columns. {hint}"
                )
            text = row.text.rsplit(row.separator, row.width - width)[0] + "\n"
            row = row._replace(text=text, width=width)
        yield row
