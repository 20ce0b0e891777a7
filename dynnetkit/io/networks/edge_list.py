"""Networks as tables: edge lists with or without a header, and adjacency matrices."""

import csv
import re
from pathlib import Path

import numpy as np

from dynnetkit.core.data import label
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import warn
from dynnetkit.io.networks import regulators
from dynnetkit.io.networks.parts import Parts
from dynnetkit.io.source import Source
from dynnetkit.io.tables.columns import check_numbers
from dynnetkit.io.tables.names import plain, unused_name
from dynnetkit.io.tables.numerals import NO_NUMBER, Numerals, is_numeral
from dynnetkit.io.tables.rows import protected
from dynnetkit.io.tables.table import Table, read_table

_END = r"(gene|protein|node|interactor|symbol|id|name|official symbol interactor)[\W_]*"
_REST = r"([\W_]*(gene|node|id|name|symbol))*"
_REGULATOR = r"regulator|tf|parent|transcription[\W_]*factor"
_FIRST = re.compile(rf"(source|src|from|{_REGULATOR}|bait|{_END}[1a]){_REST}", re.I)
_SECOND = re.compile(rf"(target|dst|to|prey|child|{_END}[2b]){_REST}", re.I)
_SCORE = re.compile(r"combined[_ .]?score|score|weight|confidence", re.I)
# The two ends, and their ids, in what STRING's web site and its API export.
_STRING_EXPORTS = (
    ("node1", "node2", "node1stringid", "node2stringid"),
    ("preferrednamea", "preferrednameb", "stringida", "stringidb"),
)


def edge_table(source: Source, header: bool | None, numerals: Numerals, name: str | None) -> Table:
    """A text file or workbook, with or without a header."""

    def is_header(first: list[str], below: list[list[str]]) -> bool:
        return _is_header(first, below) if header is None else header

    return read_table(source, numerals, is_header=is_header, sheet=name)


def read(table: Table, min_score: float | None) -> Parts:
    """Columns other than the two ends become attributes of the edges."""
    if len(table.columns) > 2 and sorted(table.columns[1:]) == sorted(table.cells(0)):
        return _from_matrix(table)
    titles = list(map(plain, table.columns))
    names = next((names for names in _STRING_EXPORTS if set(names) <= set(titles)), ())
    of_string = [titles.index(name) for name in names]
    first, second = of_string[:2] or _ends(table)
    columns = _attribute_columns(table, {first, second, *of_string})
    score = _score_column(table, columns)
    if min_score is not None:
        is_string = bool(of_string) or "combined_score" in columns
        table = table.take(_reaching(table, score, min_score, is_string))

    values = {name: table.values(column, object).tolist() for name, column in columns.items()}
    # A gold standard lists every pair, with 0 for those that are not edges.
    is_standard = not any(table.columns) and set(values.get("weight", ())) == {0, 1}
    is_ordered = not table.columns[first].lower().endswith(("1", "a"))  # unlike node1 and node2
    signs = regulators.signs_in(table, (first, second)) if is_ordered else None
    if signs is not None:
        values["weight"] = signs.tolist()
    parts = _edges(table, first, second, values)
    if is_standard:
        parts.edges = [edge for edge in parts.edges if edge[2]["weight"]]
    if signs is not None:
        parts.directed = True
        for caution in regulators.one_edge_per_pair(parts, table.name):
            warn(caution)
    parts.directed |= bool(re.match(_REGULATOR, table.columns[first], re.IGNORECASE))
    parts.directed &= not of_string
    for end, ids in zip((first, second), of_string[2:], strict=False):
        for node, string_id in zip(table.cells(end), table.cells(ids), strict=True):
            parts.nodes.get(node, {})["string_id"] = string_id
    return parts


def _attribute_columns(table: Table, ends: set[int]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, name in enumerate(table.columns):
        if column not in ends and (table.text(column) != "").any():
            is_numbers = np.isfinite(table.numbers[:, column]).mean() >= 0.5
            if not name:  # numbers after a column of words may be anything, such as PubMed ids
                is_weight = is_numbers and regulators.signs_in(table, {*ends, column}) is None
                name = "weight" if is_weight else "note" if is_numbers else "interaction"
            if _SCORE.fullmatch(name):
                name = plain(name).replace("combined", "combined_")
            columns[unused_name(name, columns)] = column
    return columns


def _score_column(table: Table, columns: dict[str, int]) -> int | None:
    """The column of scores, in which marks such as "-" become gaps."""
    for name, column in columns.items():
        # DoRothEA's confidence is a letter.
        is_grade = name == "confidence" and not np.isfinite(table.numbers[:, column]).any()
        if _SCORE.fullmatch(name) and not is_grade:
            cells = table.cells(column)
            is_mark = [cell.casefold() in NO_NUMBER for cell in cells]
            table.written[column] = np.where(is_mark, "", cells)
            check_numbers(table, [column], is_expression=False)
            return column
    return None


def _reaching(table: Table, score: int | None, least: float, is_string: bool) -> np.ndarray:
    """Which rows have a score of at least ``least``. STRING's run to 1 or to 1,000, by the file."""
    if score is None:
        raise InputError(f"min_score needs a column of scores, which {table.name} lacks.")
    scores = table.numbers[:, score]
    low, high = np.fmin.reduce(scores), np.fmax.reduce(scores)
    if is_string and high <= 1 < least:
        least /= 1000
    elif is_string and least < 1 < low:
        least = round(1000 * least, 6)
    if not high >= least:
        raise InputError(
            f"No edge of {table.name} reaches min_score={least:g}: its scores run from {low:g} to "
            f"{high:g}."
        )
    return scores >= least


def _edges(table: Table, first: int, second: int, values: dict[str, list]) -> Parts:
    """The edges, which are directed if A → B and B → A differ."""
    ends = list(zip(table.cells(first).tolist(), table.cells(second).tolist(), strict=True))
    parts = Parts({end: {} for pair in ends for end in pair if end})
    seen: dict[tuple[str, str], dict] = {}
    for row, (a, b) in enumerate(ends):
        data = {name: cell for name, cells in values.items() if (cell := cells[row]) == cell != ""}
        if a and b:
            parts.directed |= a != b and seen.get((b, a), data) != data
            seen[a, b] = data
            parts.edges.append((a, b, data))
        elif data:
            raise InputError(f"{table.name}, row {table.lines[row]}: the edge has only one end.")
    return parts


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    if any(map(_FIRST.fullmatch, first)) and any(map(_SECOND.fullmatch, first)):
        return True
    columns = zip(first, zip(*below, strict=False), strict=False)
    is_word = re.compile(r"(?!na$|nan$)[^\W\d].*", re.IGNORECASE).fullmatch
    return not first[0] or any(is_word(top) and all(map(is_numeral, rest)) for top, rest in columns)


def _ends(table: Table) -> tuple[int, int]:
    places = sorted(
        range(len(table.columns)), key=lambda c: "symbol" not in table.columns[c].lower()
    )
    first, second = (
        next((c for c in places if pattern.fullmatch(table.columns[c])), None)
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
    check_numbers(table, [*range(1, len(table.columns))], is_expression=False)
    matrix = np.nan_to_num(table.numbers[:, [table.columns.index(node, 1) for node in nodes]])
    edges = [(nodes[a], nodes[b], {"weight": matrix[a, b].item()}) for a, b in np.argwhere(matrix)]
    return Parts({node: {} for node in nodes}, edges, bool((matrix != matrix.T).any()))


def _end_names(parts: Parts, attributes: list[str]) -> tuple[str, str]:
    if parts.directed:
        return "regulator", "target"
    weights = [data.get("weight") for *_, data in parts.edges]
    is_signed = -1 in weights or any(map(regulators.SIGN.fullmatch, attributes))
    return ("node1", "node2") if is_signed else ("source", "target")  # those would have a direction


def write(parts: Parts, file: Path) -> None:
    """Write the edges and their attributes; a directed network's first column is "regulator"."""
    names = list(dict.fromkeys(name for *_, data in parts.edges for name in data))
    linked = {end for a, b, _ in parts.edges for end in (a, b)}
    rows = [[*_end_names(parts, names), *names]]
    rows += [[a, b, *(data.get(name, "") for name in names)] for a, b, data in parts.edges]
    rows += [[node, *[""] * (1 + len(names))] for node in parts.nodes if node not in linked]
    with file.open("w", encoding="utf-8", newline="") as stream:
        separator = "," if file.suffix.lower() == ".csv" else "\t"
        csv.writer(stream, delimiter=separator).writerows(
            [protected(cell) if isinstance(cell, str) else label(cell) for cell in row]
            for row in rows
        )
