"""Which column of a table holds the ids, which are annotations, and which are data."""

import re
from collections.abc import Collection

import numpy as np

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.tables.header import names_ids
from dynnetkit.io.tables.numerals import advice, is_numeral
from dynnetkit.io.tables.table import Table
from dynnetkit.io.times import UNIT

_FEWEST_ROWS_TO_JUDGE = 20


def _words(pattern: str) -> re.Pattern[str]:
    """Matches names whatever their case; a space stands for any or no divider between words."""
    return re.compile(pattern.replace(" ", r"[\W_]*"), re.IGNORECASE)


TIME = _words(rf"(time (point)?|hour|day|minute|week)s?( (in )?({UNIT})\W?)?")
GENE = _words(r"(gene|probe|feature|protein|transcript)s? (id|name)?|(gene )?symbol")
SYMBOL = _words(
    r"(pr |external |hgnc |mgi |approved |official )?(gene )?symbols?|common"
    r"|(external )?gene (short )?names?|feature name"
)
_DESIGN = _words(
    r"(replicate|rep|subject|patient|donor|mouse|animal|individual|series|batch|group|condition"
    r"|treatment|sample|sex|dose|stage|class|label|phenotype)( (id|no|number))?"
)
_POSITION = _words(
    r"(gene |tx |transcript |exon |effective )?(chr|chrom|chromosome|start|end|stop|strand|width"
    r"|tss|pos|position|locus|entrez|locus link|essential|essentiality)( (gene|position|name|id))*"
    r"|.*([\W_]id|(?-i:[a-z]I[Dd]))|(gene )?id"
)
_STATISTIC = _words(
    r"(gene |transcript |effective )?(length|gc( content)?)|(adj )?[pq] val(ue)?|p adj|fdr"
    r"|base mean|ave expr|log 2? (fc|fold change)|lfc se|description|cyto (band|genetic.*)"
)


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


def id_column(table: Table, design: Collection[int]) -> int | None:
    """The first column, unless that holds row numbers, measurements or the study's ``design``."""
    first, title = table.numbers[:, 0], table.columns[0]
    if not design and table.is_text(0).mean() > 0.5:
        return 0
    distinct = {c: len(set(table.text(c))) for c in table.written if table.is_text(c).mean() > 0.5}
    named = [c for c in distinct if names_ids(table.columns[c])]
    if design:
        places = [0, *named] if 0 in distinct or (title and names_ids(title)) else named
        unique = (c for c in places if c not in design and len(set(table.cells(c))) == len(first))
        return next(unique, None)
    is_numbering = first[0] in (0, 1) and (np.diff(first) == 1).all()
    if is_numbering and not title and distinct.get(1, 0) > len(first) / 2:
        return int(1 in named or not _DESIGN.fullmatch(table.columns[1]))
    if names_ids(title) and np.isfinite(first).any():
        return 0
    if named:
        return max(named, key=lambda c: (distinct[c], not SYMBOL.fullmatch(table.columns[c])))
    if _is_whole(first) and len(np.unique(first)) > len(first) / 2:
        return 0
    if distinct and distinct[best := max(distinct, key=distinct.__getitem__)] > len(first) / 2:
        return best
    raise InputError(
        f"{table.name} has no column of ids: its first column, {title!r}, holds "
        f"{some(filter(None, table.cells(0)), 3) or 'nothing'}. Put the ids first, under a name "
        "such as 'gene'."
    )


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
    data = [column for column in others if column not in notes]
    # Words beside or among the samples, in a column with numbers too, may be damaged values.
    mixed = [
        column
        for column in text
        if data
        and column not in stated
        and np.isfinite(table.numbers[:, column]).any()
        and not _is_named_annotation(table, column, genes)
        and not _DESIGN.fullmatch(table.columns[column])
    ]
    notes -= {column for column in mixed if column > data[0]}
    odd = _unlike_the_data(table, data, notes) if guess else []
    doubtful = [table.columns[c] for c in odd if table.columns[c] and not table.is_text(c).any()]
    doubtful += [table.columns[column] for column in mixed if guess and column == data[0] - 1]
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


def _is_named_annotation(table: Table, column: int, genes: str) -> bool:
    name = table.columns[column]
    if genes == "columns":
        return bool(TIME.fullmatch(name) or _DESIGN.fullmatch(name) or names_ids(name))
    if _POSITION.fullmatch(name):  # samples may be called "start" and "end" too
        return _is_whole(table.numbers[:, column])
    return bool(_STATISTIC.fullmatch(name) or SYMBOL.fullmatch(name))


def _is_whole(values: np.ndarray) -> bool:
    return not (np.floor(values) < values).any()


def _unlike_the_data(table: Table, data: list[int], notes: set[int]) -> list[int]:
    """Leading columns that an annotation parts from the rest, or whole numbers among fractions."""
    if not data:
        return []
    middle = data[len(data) // 2]
    last_note = max((column for column in notes if column < middle), default=-1)
    is_interleaved = any(middle < column < data[-1] for column in notes)
    odd = [] if is_interleaved else [column for column in data if column < last_note]
    odd = odd if 2 * len(odd) < len(data) else []
    if len(table.lines) >= _FEWEST_ROWS_TO_JUDGE and not _is_whole(table.numbers[:, middle]):
        for column in data[len(odd) :]:
            values = table.numbers[:, column]
            if not _is_whole(values) or len(np.unique(values[~np.isnan(values)])) < 2:
                break  # a constant column may be the reference of log ratios
            odd.append(column)
    return odd
