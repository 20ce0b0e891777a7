"""Pair the ids in a sheet with those of the data."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.tables.names import names_ids
from dynnetkit.io.tables.table import Table

Words = tuple[str, ...]
_FILE = r"\.([bs]am|cram|cel(\.gz)?|raw|d|mzml|wiff)$"
_AROUND_THE_NAME = re.compile(rf"^.*[/\\](?=.*{_FILE})|{_FILE}|^x(?=\d)")
_MOST_WORDS = 40  # more make a sentence, not an id


def matching_rows(sheet: Table, ids: Sequence[str]) -> tuple[int, np.ndarray]:
    """The sheet's column that names the most of ``ids``, and for each row its id's place, or -1."""
    exact = {name: place for place, name in enumerate(ids)}
    keys = [_loosely(name) for name in ids]
    uses = Counter(keys)
    loose = {key: place for place, key in enumerate(keys) if key and uses[key] == 1}

    def places(column: int) -> np.ndarray:
        cells = sheet.cells(column)
        return np.array(
            [exact[c] if c in exact else loose.get(_loosely(c), -1) for c in cells], int
        )

    def merit(column: int) -> tuple[int, bool]:
        title = sheet.columns[column]
        return len(set(places(column)) - {-1}), bool(title) and names_ids(title)

    key = max(range(len(sheet.columns)), key=merit)
    return key, places(key)


def by_shared_part(sheet: Table, ids: Sequence[str]) -> tuple[int, list[str]] | None:
    """The column whose cells are part of the ids, or hold them; and each id's cell, or "".

    A part is a run of whole words and numbers, so "S1" is not part of "S10", nor "treated1" of
    "untreated1". It must pair most of the ids, or most of the rows, and each id in one way only.
    """
    found = {}
    for column, title in enumerate(sheet.columns):
        cells = [cell for cell in sheet.text(column) if cell]
        if len(set(cells)) == len(cells) or (title and names_ids(title)):
            paired = _paired(list(dict.fromkeys(cells)), ids)
            used = len(set(paired) - {""})
            if 2 * sum(map(bool, paired)) > len(ids) or 2 * used > len(sheet.lines):
                found[column] = paired
    if not found:
        return None
    merits = {c: (sum(map(bool, paired)), len(set(paired))) for c, paired in found.items()}
    best = [column for column in found if merits[column] == max(merits.values())]

    def rows(column: int) -> list[int | None]:
        row_of = {cell: row for row, cell in enumerate(sheet.text(column)) if cell}
        return [row_of.get(cell) for cell in found[column]]

    if any(rows(column) != rows(best[0]) for column in best):
        raise InputError(
            f"The columns {some(sheet.columns[c] for c in best)} of {sheet.name} pair its rows "
            f"with the samples in different ways. Add a column with their ids: {some(ids, 3)}."
        )
    return best[0], found[best[0]]


def _paired(cells: list[str], ids: Sequence[str]) -> list[str]:
    candidates: dict[str, list[str]] = defaultdict(list)
    for name, parts in _parts_among(ids, cells).items():
        # Of "A_1" and "A_1_2", an id that has both means the longer.
        longest = max(parts, key=len)
        if set(_parts_among([longest], parts)[longest]) == set(parts):
            candidates[name].append(longest)
        else:
            candidates[name] += parts
    for cell, parts in _parts_among(cells, ids).items():
        if cell not in candidates[longest := max(parts, key=len)]:
            candidates[longest].append(cell)
    return [candidates[name][0] if len(candidates[name]) == 1 else "" for name in ids]


def _parts_among(wholes: Sequence[str], parts: Sequence[str]) -> dict[str, list[str]]:
    """For each of ``wholes``, the ``parts`` that it holds. A small number is no evidence."""
    by_words: dict[Words, list[str]] = defaultdict(list)
    for part in parts:
        if re.search(r"[^\W\d_]|\d{5}", part):
            by_words[_words(part)].append(part)
    sizes, found = {len(words) for words in by_words}, {}
    for whole in wholes:
        words = _words(whole)[:_MOST_WORDS]
        runs = {words[i : i + size] for size in sizes for i in range(len(words) - size + 1)}
        if held := [part for run in sorted(runs) for part in by_words.get(run, ())]:
            found[whole] = held
    return found


def _words(name: str) -> Words:
    return tuple(re.findall(r"\d+|[^\W\d_]+", name.casefold()))


def _loosely(name: str) -> str:
    """An id without what R, aligners and typists change: case, punctuation, folder and suffix."""
    return re.sub(r"\W", "_", _AROUND_THE_NAME.sub("", name.casefold()))
