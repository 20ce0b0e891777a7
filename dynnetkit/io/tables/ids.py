"""Which column of a table holds the ids, and whether those are genes or samples."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.tables import names
from dynnetkit.io.tables.names import names_ids
from dynnetkit.io.tables.table import Table, is_numbering, is_whole

_SAMPLE_ID = re.compile(r"(GSM|[SED]R[RXS]|SAM[NED]A?)\d{4,}.*|(TCGA|GTEX)[-._].+|(?i:sample).?\d+")
_GENE_ID = re.compile(
    r"(ENS[A-Z]*[GTP]|FBgn|WBGene|ILMN_|[NX][MR]_|AT\dG|A_\d\d_P|cg)\d{5,}.*|.+_at"
    r"|Y[A-P][LR]\d{3}[CW].*"
)
_MANY_GENES = 1000


def id_column(table: Table, design: Collection[int], genes: str | None) -> int | None:
    """The first column, unless it holds row numbers, measurements, one label or the ``design``.

    None says that the rows are samples without ids.
    """
    title, half = table.columns[0], len(table.lines) / 2
    is_text = table.is_text(0).mean() > 0.5
    if is_text and not design and _seems_to_be_ids(table):
        return 0
    distinct = {c: len(set(table.text(c))) for c in table.written if table.is_text(c).mean() > 0.5}
    if design:
        return _sample_ids(table, design, distinct)
    if (beside := _beside_row_numbers(table, distinct)) is not None:
        return beside
    first = table.numbers[:, 0]
    if not is_text and names_ids(title) and np.isfinite(first).any():
        return 0
    named = [column for column in distinct if names_ids(table.columns[column])]
    varied = [column for column in distinct if distinct[column] > half]
    if is_text:
        return next(iter([column for column in named if column in varied] or varied), 0)
    if named:
        return max(named, key=lambda c: (distinct[c], not names.SYMBOL.fullmatch(table.columns[c])))
    is_gene = genes == "columns" and not (names.DESIGN.fullmatch(title) or is_numbering(first))
    if is_whole(first) and len(np.unique(first)) > half and not is_gene:
        return 0
    if varied or genes == "columns":
        return max(varied, key=distinct.__getitem__, default=None)
    raise InputError(
        f"{table.name} has no column of ids: its first column, {title!r}, holds "
        f"{some(filter(None, table.cells(0)), 3) or 'nothing'}. Name the right one with ids=. If "
        'the rows are samples without ids, pass genes="columns".'
    )


def _seems_to_be_ids(table: Table) -> bool:
    """Whether a first column of text needs no comparison with the others."""
    title = table.columns[0]
    if names.DESCRIPTOR.fullmatch(title) or title.lower() == "locus":
        return False
    return names_ids(title) or 2 * len(set(table.cells(0))) > len(table.lines)


def _sample_ids(table: Table, design: Collection[int], text: Collection[int]) -> int | None:
    """Beside a column of times, ids are optional, and must all differ."""
    title, named = table.columns[0], [c for c in text if names_ids(table.columns[c])]
    places = [0, *named] if 0 in text or (title and names_ids(title)) else named
    unique = (c for c in places if len(set(table.cells(c))) == len(table.lines))
    return next((column for column in unique if column not in design), None)


def _beside_row_numbers(table: Table, distinct: dict[int, int]) -> int | None:
    """The first column of text, if the table starts with the numbers of its rows."""
    first, column = table.numbers[:, 0], min(distinct, default=0)
    if not column or not names.NUMBERING.fullmatch(table.columns[0]) or not is_whole(first):
        return None
    title = table.columns[column]
    is_named = names_ids(title) or bool(names.NUMBERING.fullmatch(title))
    if not is_numbering(first):  # rows were dropped or sorted; or these are Entrez ids
        return column if is_named and not names.SYMBOL.fullmatch(title) else None
    is_varied = distinct[column] > len(first) / 2 and not names.DESIGN.fullmatch(title)
    return column if is_named or is_varied else None


def orientation(table: Table, key: int) -> str:
    """Whether the genes are "rows" or "columns", by the ids and titles; if in doubt, an error."""
    title, header = table.columns[key], table.columns[:key] + table.columns[key + 1 :]
    ids, rows = table.cells(key)[:200].tolist(), len(table.lines)
    if _mostly(_GENE_ID, ids) or _mostly(_SAMPLE_ID, header):
        return "rows"
    if _mostly(_GENE_ID, header) or _mostly(_SAMPLE_ID, ids):
        return "columns"
    has_traits = any(names.TRAIT.fullmatch(table.columns[c]) for c in table.written if c != key)
    if names.SAMPLE.fullmatch(title):
        if rows <= len(header) or has_traits:
            return "columns"
        if rows >= _MANY_GENES and title.lower() == "sample":  # in UCSC Xena it names the header
            return "rows"
        doubt = f"calls its column of ids {title!r}"
    elif has_traits and not names.GENE.fullmatch(title):
        doubt = "has columns that seem to describe samples"
    elif len(header) > 5 * rows and len(header) > 100:
        doubt = f"has {rows:,} rows and {len(header):,} columns"
    else:
        return "rows"
    raise InputError(
        f"{table.name} {doubt}, so its genes may be the columns. Say which with "
        'genes="columns" or genes="rows".'
    )


def _mostly(pattern: re.Pattern[str], ids: Sequence[str]) -> bool:
    return 2 * sum(map(bool, map(pattern.fullmatch, ids))) > len(ids)
