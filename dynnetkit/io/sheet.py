"""Sample sheets: one row per sample, matched to the data by id."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dynnetkit.core.design.roles import words
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.io.formats import geo, r_data, soft
from dynnetkit.io.formats.bioconductor import Experiment
from dynnetkit.io.sample_ids import by_shared_part, matching_rows
from dynnetkit.io.source import Source
from dynnetkit.io.tables.names import unused_name
from dynnetkit.io.tables.numerals import NO_NUMBER, Numerals, advice, is_numeral
from dynnetkit.io.tables.table import Table, frame_table, read_table
from dynnetkit.io.tables.workbook import as_text

Notes = dict[str, np.ndarray]

# How TCGA, the GDC and cBioPortal write a missing value.
CLINICAL_MARKS = (
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]"),
    *("'--", "--"),
)
_OF_A_RUN = re.compile(
    r"fastq|\b(fq\d?|r[12]|read\d?|reads|file(name)?\d?|path|bam|url|ftp|md5|lanes?|run|flow ?cell"
    r"|index\d?|barcode|library|lib|unit|experiment|bases|bytes|spots?|size|date|version|sr[rx])\b"
)
_CODES = (-9, -99, -999, -9999, -99999, 999, 9999, 99999)


def read_sheet(source: Source, numerals: Numerals, ids: Sequence[str]) -> Table:
    """A table, an R data frame, or GEO's description of the samples, which are among ``ids``."""
    if r_data.is_r_data(source):
        return _from_r(source, numerals, ids)
    if soft.is_soft(source):
        return soft.sample_sheet(source)
    source = as_text(source)
    fields, _ = geo.read_fields(source.lines())
    return geo.sample_sheet(fields, source.name) if fields else read_table(source, numerals)


def _from_r(source: Source, numerals: Numerals, ids: Sequence[str]) -> Table:
    """Of several data frames, the one with rows for the samples."""
    objects = r_data.r_objects(source)
    frames = r_data.of_kind(objects, pd.DataFrame)
    for key, experiment in r_data.of_kind(objects, Experiment).items():
        if experiment.samples is not None:
            frames[key] = experiment.samples
    if len(frames) > 1:  # the values themselves have the samples' ids above their columns
        others = {k: v for k, v in frames.items() if not v.columns.isin(ids).any()}
        tables = {k: frame_table(v, source.name) for k, v in others.items()}
        frames = {k: frames[k] for k, v in tables.items() if (matching_rows(v, ids)[1] >= 0).any()}
    if len(frames) != 1:
        raise InputError(
            f"{source.name} must hold one table with a row for each sample, not: "
            f"{some(frames) or 'none'}. In R, save the right one alone with saveRDS."
        )
    (frame,) = frames.values()
    fields = frame.astype(str).to_numpy().tolist()
    if any(cells[:1] == ["!Sample_geo_accession"] for cells in fields):
        return geo.sample_sheet(fields, source.name)
    return frame_table(frame, source.name, numerals)


def traits_for(sheet: Table, ids: Sequence[str]) -> tuple[Notes, list[str]]:
    """The sheet's other columns, in the order of ``ids``; and cautions."""
    sheet, key, cells, cautions = _keyed(sheet, ids)
    sheet = _one_row_each(sheet.take(pd.Index(sheet.cells(key)).isin(set(cells) - {""})), key)
    rows = pd.Index(sheet.cells(key)).get_indexer(cells)
    is_shared = len(set(rows[rows >= 0])) < (rows >= 0).sum()  # as a patient's row may be
    if unmatched := [name for name, row in zip(ids, rows, strict=True) if row < 0]:
        cautions.append(
            f"{sheet.name} has no row for {count(len(unmatched), 'sample')}: {some(unmatched)}."
        )
    traits: Notes = {}
    for column, name in enumerate(sheet.columns):
        if name and (column != key or is_shared):
            values, doubtful = _trait(sheet, column)
            blank = "" if values.dtype.kind == "U" else np.nan
            traits[unused_name(name, traits)] = np.where(rows < 0, blank, values[rows])
            cautions += doubtful
    return traits, cautions


def _keyed(sheet: Table, ids: Sequence[str]) -> tuple[Table, int, list[str], list[str]]:
    """The sheet with samples as rows, its column of ids, each sample's cell there, and cautions."""
    key, places = matching_rows(sheet, ids)
    if len(set(places) - {-1}) < len(set(ids)) / 2:
        turned = _turned(sheet, ids)
        if (matching_rows(turned.select([0], [""]), ids)[1] >= 0).sum() > (places >= 0).sum():
            sheet, (key, places) = turned, matching_rows(turned, ids)
    if (places >= 0).any():
        spelt = np.array([*ids, ""], object)[places]
        return replace(sheet, written=sheet.written | {key: spelt}), key, list(ids), []
    if (shared := by_shared_part(sheet, ids)) is None:
        raise InputError(
            f"No column of {sheet.name} names the samples. The data have {some(ids, 3)}; "
            f"the sheet's first column has {some(sheet.cells(0), 3)}."
        )
    key, cells = shared
    pairs = some((f"{name} as {cell}" for name, cell in zip(ids, cells, strict=True) if cell), 3)
    caution = f"The samples were found in {sheet.name} by a shared part of their ids: {pairs}."
    return sheet, key, cells, [caution]


def _turned(sheet: Table, samples: Sequence[str]) -> Table:
    """A sheet that has a column for each sample, with a row for each."""
    if sheet.columns[0] in samples and sheet.columns[-1] not in samples:  # the traits' names last
        sheet = sheet.select([*reversed(range(len(sheet.columns)))], sheet.columns[::-1])
    cells = np.array([sheet.cells(column) for column in range(len(sheet.columns))], object)
    ids = np.array(sheet.columns[1:], object)
    numbers = np.column_stack([np.full(len(ids), np.nan), sheet.numbers[:, 1:].T])
    written = dict(enumerate([ids, *cells[1:].T]))
    lines = np.arange(len(ids)) + 2
    return Table(sheet.name, ["sample", *cells[0]], lines, numbers, written, sheet.missing)


def _one_row_each(sheet: Table, key: int) -> Table:
    """Merge the rows of one sample, which may differ only in its files, lanes and runs."""
    ids = pd.Series(sheet.cells(key))
    if ids.is_unique:
        return sheet
    merged = sheet.take(~ids.duplicated().to_numpy())
    for column, name in enumerate(sheet.columns):
        cells = pd.Series(sheet.text(column))
        listed = cells.groupby(ids, sort=False).agg(lambda c: [*filter(None, dict.fromkeys(c))])
        differing = listed[listed.map(len) > 1]
        if name and len(differing) and not _OF_A_RUN.search(words(name)):
            raise InputError(
                f"{sheet.name} has more than one row for {some(differing.index)}, and they "
                f"disagree on {name}: {some(differing.iloc[0])}."
            )
        numbers = pd.Series(sheet.numbers[:, column]).groupby(ids, sort=False).first()
        merged.numbers[:, column] = numbers.where(listed.map(len) == 1)
        merged.written[column] = listed.map(" + ".join).to_numpy(object)
    return merged


def _trait(sheet: Table, column: int) -> tuple[np.ndarray, list[str]]:
    """A column's values, and cautions. Among numbers, marks such as -999 or "?" are gaps."""
    numbers, is_text = sheet.numbers[:, column], sheet.is_text(column)
    is_mark = is_text & [cell.casefold() in NO_NUMBER for cell in sheet.cells(column)]
    is_code = np.isin(numbers, _CODES)
    rest = numbers[np.isfinite(numbers) & ~is_code]
    if len(np.unique(rest)) > 1 and (is_mark == is_text).all():
        # A code lies farther from the other values than those lie from each other, or is the
        # only negative one.
        is_far = np.abs(numbers - np.clip(numbers, rest.min(), rest.max())) > 2 * np.ptp(rest)
        is_mark |= is_code & (is_far | ((numbers < 0) & (rest.min() >= 0)))
        if is_mark.any() and not np.isinf(numbers).any():
            marks = some(dict.fromkeys(sheet.cells(column)[is_mark]))
            note = f"{sheet.name}, column {sheet.columns[column]}: {marks} was read as missing."
            return np.where(is_mark, np.nan, numbers), [note]
    return sheet.values(column), doubts(sheet, column)


def doubts(sheet: Table, column: int) -> list[str]:
    """Cautions about typing slips, which would quietly make other groups or lose a number."""
    is_text, numbers = sheet.is_text(column), sheet.numbers[:, column]
    for row in np.flatnonzero(np.isinf(numbers))[:1]:
        raise InputError(f"{sheet.place(row, column)} is infinite.")
    has_commas = all("," in cell and is_numeral(cell) for cell in sheet.cells(column)[is_text])
    if is_text.any() and (has_commas or 2 * is_text.sum() <= np.isfinite(numbers).sum()):
        cell = sheet.cells(column)[row := int(np.argmax(is_text))]
        return [
            f'{sheet.place(row, column)}: "{cell}" is not a number, so the column was read as '
            f"text. {advice(cell)}"
        ]
    levels = list(dict.fromkeys(sheet.cells(column)[is_text]))
    spellings = Counter(map(_spelling, levels))
    if alike := [level for level in levels if spellings[_spelling(level)] > 1]:
        return [
            f"{sheet.name}, column {sheet.columns[column]}: {some(alike)} differ only in letter "
            "case or style, and count as different groups."
        ]
    return []


def _spelling(text: str) -> str:
    """A word without letter case, full-width letters or a final stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".,;")
