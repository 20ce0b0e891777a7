"""Networks as tables: edge lists with or without a header, and adjacency matrices."""

import csv
import re
from pathlib import Path

import numpy as np

from dynnetkit.core.data import label
from dynnetkit.core.errors import InputError, some
from dynnetkit.io.networks.parts import Parts
from dynnetkit.io.source import Source
from dynnetkit.io.tables.columns import check_numbers
from dynnetkit.io.tables.header import unused_name
from dynnetkit.io.tables.numerals import is_numeral
from dynnetkit.io.tables.rows import protected
from dynnetkit.io.tables.table import Table, read_table

_END = r"(gene|protein|node|interactor|symbol|id|name|official symbol interactor)[\W_]*"
_REST = r"([\W_]*(gene|node|id|name|symbol))*"
_FIRST = re.compile(rf"(source|src|from|regulator|tf|bait|parent|{_END}[1a]){_REST}", re.I)
_SECOND = re.compile(rf"(target|dst|to|prey|child|{_END}[2b]){_REST}", re.I)
_SCORE = re.compile(r"combined_score|score|weight|confidence", re.I)


def read(source: Source, header: bool | None, min_score: float | None) -> Parts:
    """Columns other than the two ends become attributes of the edges."""
    table = read_table(
        source, is_header=lambda *top: _is_header(*top) if header is None else header
    )
    if len(table.columns) > 2 and sorted(table.columns[1:]) == sorted(table.cells(0)):
        return _from_matrix(table)
    first, second = _ends(table)
    columns: dict[str, int] = {}
    for column, name in enumerate(table.columns):
        if column not in (first, second) and (table.text(column) != "").any():
            is_numbers = np.isfinite(table.numbers[:, column]).mean() >= 0.5
            name = name or ("weight" if is_numbers else "interaction")
            columns[unused_name(name.lower() if _SCORE.fullmatch(name) else name, columns)] = column
    score = next((column for name, column in columns.items() if _SCORE.fullmatch(name)), None)
    if score is not None:
        check_numbers(table, [score])
    if min_score is not None:
        if score is None:
            raise InputError(f"min_score needs a column of scores, which {table.name} lacks.")
        table = table.take(table.numbers[:, score] >= min_score)

    ends = list(zip(table.cells(first).tolist(), table.cells(second).tolist(), strict=True))
    parts = Parts({end: {} for pair in ends for end in pair if end})
    values = {name: table.values(column).tolist() for name, column in columns.items()}
    # A gold standard lists every pair, with 0 for those that are not edges.
    is_standard = not any(table.columns) and set(values.get("weight", ())) == {0, 1}
    seen: dict[tuple[str, str], dict] = {}
    for row, (a, b) in enumerate(ends):
        data = {name: cell for name, cells in values.items() if (cell := cells[row]) == cell != ""}
        if a and b:
            parts.directed |= a != b and seen.get((b, a), data) != data
            seen[a, b] = data
            parts.edges += [] if is_standard and not data["weight"] else [(a, b, data)]
        elif data:
            raise InputError(f"{table.name}, row {table.lines[row]}: the edge has only one end.")
    parts.directed |= bool(re.match("regulator|tf|parent", table.columns[first], re.IGNORECASE))
    return parts


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    if any(map(_FIRST.fullmatch, first)) and any(map(_SECOND.fullmatch, first)):
        return True
    columns = zip(first, zip(*below, strict=False), strict=False)
    is_word = re.compile(r"(?!na$|nan$)[^\W\d].*", re.IGNORECASE).fullmatch
    return not first[0] or any(is_word(top) and all(map(is_numeral, rest)) for top, rest in columns)


def _ends(table: Table) -> tuple[int, int]:
    first, second = (
        next((c for c, name in enumerate(table.columns) if pattern.fullmatch(name)), None)
        for pattern in (_FIRST, _SECOND)
    )
    if first is not None and second is not None:
        return first, second
    is_name = np.isnan(table.numbers)  # a gene may be called NA
    text = [c for c, cells in table.written.items() if (is_name[:, c] & (cells != "")).any()]
    if len(table.columns) == len(text) == 3 and not any(table.columns):
        kinds = [set(table.cells(column)) for column in text]
        if not kinds[1] & (kinds[0] | kinds[2]) and len(kinds[1]) < len(kinds[2]):
            return 0, 2  # the layout of SIF
    if len(text) >= 2 and text[0] < 2:
        return text[0], text[1]
    numbers = table.numbers[:, :2]
    if {0, 1} & set(text) or (np.floor(numbers) < numbers).any():
        first_row = some(table.cells(column)[0] for column in range(len(table.columns)))
        raise InputError(
            f"{table.name} needs two columns of node names, best called source and target. "
            f"Its row {table.lines[0]} has {first_row}."
        )
    return 0, 1


def _from_matrix(table: Table) -> Parts:
    """Rows are sources and columns targets; a symmetric matrix is undirected."""
    nodes = table.cells(0).tolist()
    check_numbers(table, [*range(1, len(table.columns))])
    matrix = np.nan_to_num(table.numbers[:, [table.columns.index(node, 1) for node in nodes]])
    edges = [(nodes[a], nodes[b], {"weight": matrix[a, b].item()}) for a, b in np.argwhere(matrix)]
    return Parts({node: {} for node in nodes}, edges, bool((matrix != matrix.T).any()))


def write(parts: Parts, file: Path) -> None:
    """Write the edges and their attributes; a directed network's first column is "regulator"."""
    names = list(dict.fromkeys(name for *_, data in parts.edges for name in data))
    linked = {end for a, b, _ in parts.edges for end in (a, b)}
    rows = [["regulator" if parts.directed else "source", "target", *names]]
    rows += [[a, b, *(data.get(name, "") for name in names)] for a, b, data in parts.edges]
    rows += [[node, *[""] * (1 + len(names))] for node in parts.nodes if node not in linked]
    with file.open("w", encoding="utf-8", newline="") as stream:
        separator = "," if file.suffix.lower() == ".csv" else "\t"
        csv.writer(stream, delimiter=separator).writerows(
            [protected(cell) if isinstance(cell, str) else label(cell) for cell in row]
            for row in rows
        )
