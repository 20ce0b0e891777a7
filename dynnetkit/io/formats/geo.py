"""GEO's series matrix: lines that describe the series and its samples, then the table."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.source import Lines, Source
from dynnetkit.io.tables.names import unused_name
from dynnetkit.io.tables.numerals import Numerals
from dynnetkit.io.tables.rows import Row, split_rows, trimmed
from dynnetkit.io.tables.table import Contents, Table, frame_table, parse_rows

# The other fields are addresses, dates and protocols.
_FIELDS = re.compile(r"!Sample_(title|source_name|organism|description|platform_id)(?:_ch1)?")


def read_series_matrix(source: Source, numerals: Numerals) -> Contents:
    """The table, with the samples' characteristics by key."""
    name, lines = source.name, source.lines()
    fields, rest = read_fields(lines)
    rows = _until_the_end(split_rows(chain(rest, lines), name, "\t"), name)
    header, first = (next(rows, None), next(rows, None)) if rest else (None, None)
    if header is None or first is None:
        files = [c for cells in fields if "supplementary_file" in cells[0] for c in cells[1:]]
        raise InputError(no_values(name, files))
    table = parse_rows(source, trimmed(header.cells()), chain([first], rows), numerals)
    series = {cells[0]: cells[1] for cells in reversed(fields) if len(cells) > 1}
    parts = ("GEO {}", "geo_accession"), ("{}", "title"), ("PubMed {}", "pubmed_id")
    cited = [form.format(series[k]) for form, key in parts if (k := f"!Series_{key}") in series]
    return Contents(
        table, "rows", [], [sample_sheet(fields, name)], attrs={"citation": ". ".join(cited)}
    )


def has_values(source: Source) -> bool:
    """Whether a series matrix has rows in its table, as those of RNA-seq do not."""
    return len(list(islice((n for n, line in source.lines() if line[0] != "!"), 2))) == 2


def no_values(name: str, files: Iterable[str]) -> str:
    """What to do about a series without a table, given its supplementary ``files``."""
    return (
        f"{name} describes samples but holds no values, as is usual for RNA-seq. Get the "
        f"series' supplementary file ({some(filter(None, files), 2) or 'see its GEO page'}), "
        "read that, and pass this file as samples=."
    )


def read_fields(lines: Lines) -> tuple[list[list[str]], list[tuple[int, str]]]:
    """The cells of the lines that start with "!", and the first other line."""
    fields: list[list[str]] = []
    for number, text in lines:
        if not text.lstrip('"').startswith("!"):
            return fields, [(number, text)]
        # Free text in these lines holds stray quotation marks, so tabs alone divide them.
        fields.append([cell.strip().strip('"').strip() for cell in text.split("\t")])
    return fields, []


def sample_sheet(fields: Iterable[list[str]], name: str) -> Table:
    """One row for each sample. A "key: value" cell goes by its key, whichever line it is on."""
    lines = [cells for cells in fields if cells and cells[0].startswith("!Sample_")]
    ids = next((trimmed(c[1:]) for c in lines if c[0] == "!Sample_geo_accession"), None)
    if not ids:
        raise InputError(f"{name} has no line !Sample_geo_accession.")
    columns: dict[str, dict[int, str]] = {}
    for field, *cells in lines:
        plain, is_keyed = _FIELDS.fullmatch(field), field.startswith("!Sample_characteristics")
        if not plain and not is_keyed:
            continue
        unkeyed = unused_name(plain[1] if plain else "characteristics", columns)
        for sample, cell in enumerate(cells[: len(ids)]):
            pair = re.fullmatch(r"([^:]{1,60}?)\s*:\s*(.*)", cell) if is_keyed else None
            key, value = (pair[1], pair[2]) if pair else (unkeyed, cell)
            if value:
                key = f"{key} (channel 2)" if field.endswith("_ch2") else key
                column = columns.setdefault(key, {})
                column[sample] = f"{column[sample]}; {value}" if sample in column else value
    frame = pd.DataFrame(columns, range(len(ids)), dtype=object)
    return frame_table(frame.set_axis(ids), name)


def _until_the_end(rows: Iterator[Row], name: str) -> Iterator[Row]:
    for row in rows:
        if row.text.lstrip('"').startswith("!series_matrix_table_end"):
            return
        yield row
    raise InputError(f"{name} lacks its last line, !series_matrix_table_end: it is cut off.")
