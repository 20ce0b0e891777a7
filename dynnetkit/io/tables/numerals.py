"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null")
# Among numbers, but not among names, these are gaps too.
NO_NUMBER = {"-", ".", "?", "nd", "n.d.", "missing", "unknown", "not reported", "not available"}
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[+-]?\d{1,3}([, ']\d{3})+(\.\d*)?")
_SWAP_MARKS = str.maketrans(",.", ".,")
_NUMERAL = re.compile(r"[-+−(<>]?\s*[\d.,]*\d[\d.,\s']*([eE][+-]?\d+)?[-)%]?")


@dataclass(frozen=True)
class Numerals:
    """How a file writes numbers. "1,234" is a thousand only if it is known to be ``grouped``."""

    decimal: str | None = None
    missing: tuple[str, ...] = MISSING
    grouped: bool = False

    def value(self, cell: str) -> float:
        """The number in ``cell``, or NaN.

        >>> Numerals(",").value("−1,5"), Numerals(",").value("1.234,5")
        (-1.5, 1234.5)
        """
        if (cell[:1].isalpha() and cell[0] not in "iI") or cell in self.missing:  # inf is a number
            return math.nan
        if not cell.isascii():
            cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if self.decimal == ",":
            cell = cell.translate(_SWAP_MARKS)
        if (self.grouped or "." in cell) and _GROUPED.fullmatch(cell):
            cell = re.sub("[, ']", "", cell)
        return float(cell) if _NUMBER.fullmatch(cell) else math.nan


def with_marks(missing: Iterable[str]) -> tuple[str, ...]:
    """The usual marks for a missing value, and the user's."""
    return (*MISSING, *([missing] if isinstance(missing, str) else map(str, missing)))


def is_numeral(cell: str) -> bool:
    """Whether ``cell`` was meant as a number, in any style: 1.5, 1,5, 1 234, (2), 5%, <0.1."""
    return len(cell) < 40 and bool(_NUMERAL.fullmatch(cell))


def advice(cell: str) -> str:
    """What to do about a cell that should have been a number."""
    if is_numeral(cell) and not cell.startswith(("<", ">")):
        return "Write it as a plain number, such as -1234.5."
    return f'Pass missing=["{cell}"] if it marks a missing value.'


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that most cells use. "1,234" alone could be either, unless ";" separates."""
    points = commas = 0
    for cell in cells:
        if "," not in cell:
            points += "." in cell and bool(_NUMBER.fullmatch(cell))
        elif _NUMBER.fullmatch(cell.replace(",", ".")):
            commas += separator == ";" or not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell)
    return "," if commas > points else "."
