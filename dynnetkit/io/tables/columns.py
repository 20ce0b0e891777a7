"""Which columns of a table are annotations, and which are data."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.tables import names
from dynnetkit.io.tables.numerals import advice, is_numeral
from dynnetkit.io.tables.table import Table, is_numbering, is_whole

_FEWEST_ROWS_TO_JUDGE, _ROWS_JUDGED, _SAMPLES_COMPARED = 20, 500, 20


def find_column(table: Table, name: str) -> int | None:
    """The column with this name; letter case matters only in a tie."""
    if name in table.columns:
        return table.columns.index(name)
    folded = [column.casefold() for column in table.columns]
    return folded.index(name.casefold()) if name.casefold() in folded else None


def column_named(table: Table, name: str) -> int:
    """The same, for a name that the user gave."""
    if (column := find_column(table, str(name))) is None:
        raise InputError(f"{table.name} has no column {name}: {some(table.columns, 10)}.")
    return column


def annotation_columns(
    table: Table, key: int | None, genes: str, stated: Collection[int], guess: bool
) -> tuple[list[int], list[str]]:
    """The columns that are not data: those ``stated``, those of text, and any ``guess``-ed ones."""
    others = [column for column in range(len(table.columns)) if column != key]
    text = [c for c in others if c in table.written and _is_words(table, c)]
    notes = {*stated, *text}
    if not table.columns[0]:  # unnamed row numbers are never data
        notes.add(0)
    if guess:
        notes |= {c for c in others if _is_named_annotation(table, c, genes)}
    if guess and genes == "rows":
        notes |= _statistics(table, [column for column in others if column not in notes])
    data = [column for column in others if column not in notes]
    if not data:
        return sorted(notes - {key}), []

    # Words among the samples, in a column with numbers too, are damaged values: an error later.
    mixed = [c for c in text if c not in stated and _may_be_damaged(table, c, genes)]
    notes -= {column for column in mixed if column > data[0]}
    if not guess:
        return sorted(notes - {key}), []
    odd = _parted_from_the_rest(data, notes | {key or 0} if genes == "rows" else notes)
    odd += _whole_among_fractions(table, data[len(odd) :])
    odd += _unlike_the_samples(table, data[len(odd) :]) if genes == "rows" else []
    doubtful = [table.columns[c] for c in odd if table.columns[c] and not table.is_text(c).any()]
    doubtful += [table.columns[column] for column in mixed if column == data[0] - 1]
    caution = (
        f"These columns hold numbers but are unlike the rest, and were taken for annotations: "
        f"{some(doubtful)}. To choose yourself, pass annotations=[...]."
    )
    return sorted(notes.union(odd) - {key}), [caution] if doubtful else []


def check_numbers(table: Table, data: list[int], is_expression: bool = True) -> None:
    """Refuse text and infinities among the ``data`` columns, saying where they are."""
    for column in sorted(table.written.keys() & set(data)):
        for row in np.flatnonzero(table.is_text(column))[:1]:
            cell = table.cells(column)[row]
            hint = advice(cell)
            if is_expression and is_numeral(cell) and re.search(r"\d[,\s]\d|\.\d{3}", cell):
                hint += ' Or say which mark is the decimal one, with decimal="," or decimal=".".'
            elif is_expression and table.is_text(column).mean() > 0.3:
                hint += " If the column is not data, name it in annotations=[...]."
            raise InputError(f'{table.place(row, column)}: "{cell}" is not a number. {hint}')
    infinite = np.flatnonzero(np.isinf(table.numbers).any(axis=0)).tolist()
    for column in sorted(set(infinite) & set(data)):
        first = int(np.argmax(np.isinf(table.numbers[:, column])))
        raise InputError(f"{table.place(first, column)} is infinite. Was the log of 0 taken?")


def _is_words(table: Table, column: int) -> bool:
    words = table.cells(column)[table.is_text(column)]
    sample = words[:: max(len(words) // 200, 1)]
    share = np.mean([not is_numeral(cell) for cell in sample]) if len(sample) else 0
    return bool(share > 0.5 and share * len(words) > np.isfinite(table.numbers[:, column]).sum())


def _may_be_damaged(table: Table, column: int, genes: str) -> bool:
    is_known = _is_named_annotation(table, column, genes)
    is_known |= bool(names.DESIGN.fullmatch(table.columns[column]))
    return not is_known and bool(np.isfinite(table.numbers[:, column]).any())


def _is_named_annotation(table: Table, column: int, genes: str) -> bool:
    name, values = table.columns[column], table.numbers[:, column]
    if names.NUMBERING.fullmatch(name) and len(values) > 3 and is_numbering(values):
        return True
    if genes == "columns":
        known = (names.TIME, names.DESIGN, names.TRAIT, names.MEASURED_TRAIT)
        return names.names_ids(name) or any(pattern.fullmatch(name) for pattern in known)
    if names.POSITION.fullmatch(name):
        return is_whole(values)
    return bool(names.DESCRIPTOR.fullmatch(name) or names.SYMBOL.fullmatch(name))


def _statistics(table: Table, columns: list[int]) -> set[int]:
    """Results and summaries beside the samples that they were computed from."""
    found = {c for c in columns if names.STATISTIC.fullmatch(table.columns[c])}
    if found:  # a sample "B" would stand among the samples, and not next to a statistic
        is_lesser = [bool(names.LESSER_STATISTIC.fullmatch(name)) for name in table.columns]
        for column in (*columns, *reversed(columns)):
            if is_lesser[column] and {column - 1, column + 1} & found:
                found.add(column)
    totals = {c for c in columns if names.TOTAL.fullmatch(table.columns[c])}
    rest = [column for column in columns if column not in found | totals]
    if not rest and any(map(names.TEST.fullmatch, table.columns)):
        raise InputError(
            f"{table.name} holds results ({some(table.columns[c] for c in columns)}), and no "
            "samples. Read the table of counts or intensities. If these are the values to analyse, "
            "name the other columns of numbers in annotations=[...]."
        )
    if not rest:
        return set()
    # A sample may be "Total", as opposed to nuclear; a sum is never less than its parts.
    top = table.numbers[:_ROWS_JUDGED]
    return found | {c for c in totals if not (top[:, rest] > top[:, [c]]).any()}


def _parted_from_the_rest(data: list[int], notes: set[int]) -> list[int]:
    """A few leading columns, with an annotation between them and the rest."""
    middle = data[len(data) // 2]
    if any(middle < column < data[-1] for column in notes):
        return []  # annotations alternate with the samples
    last_note = max((column for column in notes if column < middle), default=-1)
    parted = [column for column in data if column < last_note]
    return parted if 2 * len(parted) < len(data) else []


def _whole_among_fractions(table: Table, data: list[int]) -> list[int]:
    """Leading columns of whole numbers, where the samples have fractions."""
    found: list[int] = []
    if len(table.lines) < _FEWEST_ROWS_TO_JUDGE or is_whole(table.numbers[:, data[len(data) // 2]]):
        return found
    for column in data:
        values = table.numbers[:, column]
        if not is_whole(values) or len(np.unique(values[~np.isnan(values)])) < 2:
            break  # a constant column may be the reference of log ratios
        found.append(column)
    return found


def _unlike_the_samples(table: Table, data: list[int]) -> list[int]:
    """Columns before or after a run of numbered samples, whose values are of another kind too.

    A sample that failed is named like the others, so it stays for quality control to find.
    """
    kinds = [re.sub(r"\d+", "#", table.columns[column]) for column in data]
    uses = Counter(kinds)
    alike = [c for c, kind in zip(data, kinds, strict=True) if "#" in kind and uses[kind] > 1]
    if len(table.lines) < _FEWEST_ROWS_TO_JUDGE or len(alike) < max(3, len(data) / 2):
        return []
    outer = [c for c in data if not alike[0] <= c <= alike[-1]]
    if not outer:
        return []
    rows = table.numbers[:: len(table.lines) // _ROWS_JUDGED + 1]
    samples = pd.DataFrame(rows[:, alike[:: len(alike) // _SAMPLES_COMPARED + 1]])
    low, high = samples.stack().quantile([0.01, 0.99])
    level = samples.rank().mean(axis=1)

    def agreement(values: pd.Series) -> float:
        return pd.DataFrame({"level": level, "values": values}).corr("spearman").iloc[0, 1]

    usual = samples.corr("spearman").median().median()
    sums = np.nansum(rows[:, alike], axis=1)

    def is_unlike(values: pd.Series) -> bool:
        is_apart = values.quantile(0.9) < low or values.quantile(0.1) > high
        is_unrelated = usual > 0.6 and agreement(values) < usual / 2
        is_summary = any(np.allclose(values, s, 1e-3, 0.006) for s in (sums, sums / len(alike)))
        return values.nunique() > 1 and (is_apart or is_unrelated or is_summary)

    return [column for column in outer if is_unlike(pd.Series(rows[:, column]))]
