"""Find a table's header below titles, comments and export details."""

import re
from collections import Counter
from collections.abc import Container, Hashable
from itertools import chain, count, pairwise

from dynnetkit.core.errors import InputError
from dynnetkit.io.tables.numerals import is_numeral
from dynnetkit.io.tables.rows import Row, trimmed

_ID_NAME = re.compile(
    r"(gene|probe|feature|transcript|protein|ensembl|entrez|sample)[ _.-]?(set)?[ _.-]?"
    r"(id|name|symbol|identifier)?s?|id|name|symbol|identifier|id_ref|orf|.*[ _.]id|",
    re.IGNORECASE,
)


def names_ids(name: str) -> bool:
    """Whether a column of this name, such as "", "Gene" or "probe_id", holds identifiers."""
    return bool(_ID_NAME.fullmatch(name))


def unused_name(name: str, taken: Container[Hashable]) -> str:
    """``name``, or else the first of name_2, name_3... that is not ``taken``."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)


def find_header(head: list[Row], name: str) -> tuple[int, list[str]]:
    """The place of the table's first row among the rows of ``head``, and its cells."""
    rows = [trimmed(row.cells()) for row in head]
    plain = [place for place, row in enumerate(head) if not row.text.startswith(("#", '"#'))]
    lower = plain[len(plain) // 2 :]
    widths = Counter(head[place].width for place in lower)
    width = max(widths, key=lambda w: (widths[w], w), default=0)
    used = max((len(rows[place]) for place in lower if head[place].width == width), default=0)
    used = used if used > 1 else max((len(rows[place]) for place in plain), default=0)
    if used < 2:
        raise InputError(f"{name} needs two or more columns, separated by commas, tabs or ;.")

    def filled(place: int) -> int:
        return sum(map(bool, rows[place]))

    def has_numbers(place: int) -> bool:
        return any(is_numeral(cell) or cell == "NA" for cell in rows[place])

    def is_above_the_header(place: int, below: int) -> bool:
        cells = rows[place]
        is_partial = len(cells) < used or not all(cells[1:])
        if 2 * filled(place) <= max(map(filled, lower)) and (used > 2 or len(cells) < 2):
            return not (used == 2 and has_numbers(below) and head[place].width < width)
        if is_partial and not has_numbers(below) and head[below].line > head[place].line + 1:
            return True
        if is_partial and head[below].width == head[place].width < width:
            return True
        below_is_header = not has_numbers(below) and all(map(has_numbers, lower))
        return below_is_header and (is_partial or len(set(cells)) < len(cells))

    candidates = pairwise(plain)
    first = next((p for p, below in candidates if not is_above_the_header(p, below)), plain[-1])
    is_commented = first > 0 and re.match(r'"?#\S|#.*\t', head[first - 1].text)
    is_named = is_commented and names_ids(rows[first - 1][0].lstrip("# "))
    is_data = has_numbers(first) or (is_named and not names_ids(rows[first][0]))
    if is_commented and filled(first - 1) == used and is_data:
        return first - 1, [rows[first - 1][0].lstrip("# "), *rows[first - 1][1:]]
    cells = rows[first]
    if len(cells) == used - 1 and head[first].width == width - 1 and not names_ids(cells[0]):
        return first, ["", *cells]  # R writes no cell above its row names
    return first, cells + [""] * (min(used, head[first].width) - len(cells))
