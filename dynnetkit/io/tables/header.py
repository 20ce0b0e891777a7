"""Find a table's header below titles, comments and export details."""

import re
from collections import Counter
from itertools import pairwise

from dynnetkit.core.errors import InputError
from dynnetkit.io.tables.names import names_ids, plain
from dynnetkit.io.tables.numerals import is_numeral
from dynnetkit.io.tables.rows import Row, trimmed


def find_header(head: list[Row], name: str) -> tuple[int, list[str]]:
    """The place of the table's first row among the rows of ``head``, and its cells."""
    top = _Top(head)
    if top.used < 2:
        raise InputError(f"{name} needs two or more columns, separated by commas, tabs or ;.")
    pairs = pairwise(top.plain)
    first = next((p for p, below in pairs if not top.is_above_the_header(p, below)), top.plain[-1])
    if top.follows_commented_header(first):
        title, *rest = top.cells[first - 1]
        return first - 1, [title.lstrip("# "), *rest]
    cells, width = top.cells[first], head[first].width
    if len(cells) == top.used - 1 and width == top.width - 1 and not names_ids(cells[0]):
        return first, ["", *cells]  # R writes no cell above its row names
    return first, cells + [""] * (min(top.used, width) - len(cells))


class _Top:
    """A file's first rows, by their place.

    ``plain`` are those that are not comments, and their lower half, ``body``, is surely part of the
    table. Its rows have ``width`` cells, of which the first ``used`` ever hold anything.
    """

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.cells = rows, [trimmed(row.cells()) for row in rows]
        self.plain = [p for p, row in enumerate(rows) if not row.text.startswith(("#", '"#'))]
        self.body = self.plain[len(self.plain) // 2 :]
        widths = Counter(rows[place].width for place in self.body)
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        regular = [place for place in self.body if rows[place].width == self.width]
        self.used = max((len(self.cells[place]) for place in regular), default=0)
        if self.used < 2:
            self.used = max((len(self.cells[place]) for place in self.plain), default=0)

    def filled(self, place: int) -> int:
        return sum(map(bool, self.cells[place]))

    def has_numbers(self, place: int) -> bool:
        return any(is_numeral(cell) or cell == "NA" for cell in self.cells[place])

    def is_above_the_header(self, place: int, below: int) -> bool:
        row, next_row, cells = self.rows[place], self.rows[below], self.cells[place]
        is_sparse = 2 * self.filled(place) <= max(map(self.filled, self.body))
        if is_sparse and (self.used > 2 or len(cells) < 2):  # a title, or R's header of one sample
            return not (self.used == 2 and self.has_numbers(below) and row.width < self.width)
        is_partial = len(cells) < self.used or not all(cells[1:])
        is_set_apart = next_row.line > row.line + 1 and not self.has_numbers(below)
        is_export_detail = next_row.width == row.width < self.width
        if is_partial and (is_set_apart or is_export_detail):
            return True
        # A row of groups, such as "Treated,,Control,", may stand over the samples' names.
        below_is_header = not self.has_numbers(below) and all(map(self.has_numbers, self.body))
        return below_is_header and (is_partial or len(set(cells)) < len(cells))

    def follows_commented_header(self, place: int) -> bool:
        """Whether the row above, though it starts with "#", names this row's cells."""
        if not place or not re.match(r'"?#\S|#.*\t', self.rows[place - 1].text):
            return False
        title = self.cells[place - 1][0].lstrip("# ")
        is_named = names_ids(title) or plain(title) == "node1"  # as STRING exports it
        is_data = self.has_numbers(place) or (is_named and not names_ids(self.cells[place][0]))
        return is_data and self.filled(place - 1) == self.used
