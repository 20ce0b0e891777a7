"""GEO's SOFT files: data sets (GDS), platforms and their .annot files, and families of samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError
from dynnetkit.io.formats import geo
from dynnetkit.io.source import Lines, Source
from dynnetkit.io.tables.columns import check_numbers
from dynnetkit.io.tables.numerals import Numerals
from dynnetkit.io.tables.rows import Row
from dynnetkit.io.tables.table import Contents, Table, frame_table, parse_rows

# GEO calls any intensity a "count".
_SCALES = {"count": "linear", "log ratio": "log", "log2 ratio": "log", "log10 ratio": "log"}


@dataclass
class _Entity:
    """What follows a line such as "^SAMPLE = GSM1": its fields, and its table if it has one."""

    kind: str
    accession: str
    fields: list[tuple[str, str]] = field(default_factory=list)
    table: Table | None = None


def is_soft(source: Source) -> bool:
    """Whether the file starts with an entity."""
    start = source.start(32).lstrip(b"\xef\xbb\xbf\r\n ")
    return bool(re.match(rb"(?i)\^(database|dataset|platform|annotation|series|sample)", start))


def platform_table(source: Source) -> Table:
    """The probes of the file's platform, with their annotations."""
    entities = _entities(source, Numerals(), ("platform", "annotation", "dataset"))
    tables = [entity.table for entity in entities if entity.table]
    if len(tables) != 1:
        raise InputError(f"{source.name} must hold the table of one platform, not {len(tables)}.")
    return _with_symbol(tables[0])


def sample_sheet(source: Source) -> Table:
    """One row for each sample of a data set or family."""
    return _sheet(list(_entities(source, Numerals(), ())), source.name)


def read_soft(source: Source, numerals: Numerals) -> Contents:
    """A data set's table, or the ``VALUE`` of each sample of a family."""
    entities = list(_entities(source, numerals, ("dataset", "sample")))
    said = dict(reversed([pair for entity in entities for pair in entity.fields]))
    tables = {entity.accession: entity.table for entity in entities if entity.table}
    if not tables and any(entity.kind == "sample" for entity in entities):
        raise InputError(geo.no_values(source.name, [said.get("!Series_supplementary_file", "")]))
    if not tables:
        raise InputError(
            f"{source.name} describes a platform. Pass it as chip=, beside the values."
        )
    sheets = [_sheet(entities, source.name)]
    if "!dataset_title" in said:
        table = _with_symbol(next(iter(tables.values())))
        notes = [c for c, name in enumerate(table.columns) if c and not name.startswith("GSM")]
        scale = _SCALES.get(said.get("!dataset_value_type", ""))
        citation = f"GEO {next(iter(tables))}. {said['!dataset_title']}"
        return Contents(table, "rows", notes, sheets, attrs={"citation": citation}, scale=scale)
    if len({v for e in entities for key, v in e.fields if key == "!Sample_platform_id"}) > 1:
        raise InputError(f"{source.name} has several platforms. Read the series matrix of one.")
    values = pd.concat({sample: _values(table) for sample, table in tables.items()}, axis=1)
    return Contents(frame_table(values, source.name), "rows", [], sheets)


def _values(table: Table) -> pd.Series:
    if "VALUE" not in table.columns or not pd.Index(table.cells(0)).is_unique:
        raise InputError(f"{table.name}, row {table.lines[0]}: each probe needs one VALUE.")
    check_numbers(table, [column := table.columns.index("VALUE")])
    return pd.Series(table.numbers[:, column], table.cells(0))


def _with_symbol(table: Table) -> Table:
    """A data set's IDENTIFIER is the gene's symbol, where it has one."""
    if "IDENTIFIER" in table.columns and "Gene symbol" not in table.columns:
        table.columns[table.columns.index("IDENTIFIER")] = "symbol"
    return table


def _entities(source: Source, numerals: Numerals, wanted: tuple[str, ...]) -> Iterator[_Entity]:
    """Each entity; only the tables of the ``wanted`` kinds are parsed."""
    entity, lines = _Entity("", ""), source.lines()
    for _, line in lines:
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("^"):
            yield entity
            entity = _Entity(key[1:].lower(), value)
        elif key.lower().endswith("_table_begin"):
            rows = list(_rows(lines, source.name))
            if entity.kind in wanted and len(rows) > 1:
                entity.table = parse_rows(
                    source, rows[0].cells(), iter(rows[1:]), numerals, is_whole_file=False
                )
        else:
            entity.fields.append((key, value))
    yield entity


def _rows(lines: Lines, name: str) -> Iterator[Row]:
    """A table's rows. Quotation marks mean nothing in SOFT, and empty last cells may be absent."""
    width = 0
    for number, line in lines:
        if line.startswith("!") and "_table_end" in line.lower():
            return
        cells = line.count("\t") + 1
        width = width or cells
        text = line.rstrip("\n").replace('"', "") + "\t" * (width - cells) + "\n"
        yield Row(number, text, "\t", max(width, cells))
    raise InputError(f"{name} lacks the line that ends its table: it is cut off.")


def _sheet(entities: list[_Entity], name: str) -> Table:
    samples = [entity for entity in entities if entity.kind == "sample"]
    if samples:
        lines: dict[tuple[str, int], list[str]] = {}  # laid out as in a series matrix
        for place, sample in enumerate(samples):
            keys = pd.Series([key for key, _ in sample.fields], dtype=object)
            for (key, value), n in zip(sample.fields, keys.groupby(keys).cumcount(), strict=True):
                lines.setdefault((key, n), [key, *[""] * len(samples)])[place + 1] = value
        accessions = ["!Sample_geo_accession", *(sample.accession for sample in samples)]
        return geo.sample_sheet([accessions, *lines.values()], name)
    columns: dict[str, dict[str, str]] = {}
    for entity in entities:
        said = dict(entity.fields)
        for key in said.keys() if entity.kind == "dataset" else ():
            if key.startswith("#GSM"):
                title = re.sub(r"^Value for GSM\d+: |; src:.*", "", said[key])
                columns.setdefault("title", {})[key[1:]] = title
        if entity.kind == "subset":
            members = re.findall(r"GSM\d+", said.get("!subset_sample_id", ""))
            column = columns.setdefault(said.get("!subset_type", "subset"), {})
            column |= dict.fromkeys(members, said.get("!subset_description", ""))
    if not columns:
        raise InputError(f"{name} describes no samples.")
    return frame_table(pd.DataFrame(columns, dtype=object).replace(np.nan, None), name)
