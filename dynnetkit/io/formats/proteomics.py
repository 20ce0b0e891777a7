"""The tables of proteins from MaxQuant, Perseus, FragPipe and DIA-NN."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from dynnetkit.core.design.scale import LARGEST_LOG
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.matching import SYMBOL_SEPARATOR
from dynnetkit.io.measures import chosen_measure, narrowed
from dynnetkit.io.tables.columns import column_named
from dynnetkit.io.tables.names import words
from dynnetkit.io.tables.table import Contents, Table, frame_table

Measures = dict[str, dict[str, int]]  # for each measure, best first, its samples' columns

# Each tool's measures. R writes their titles with dots, so any divider will do.
_MAXQUANT = {
    "LFQ intensity": r"lfq intensity[\W_](.+)",
    "Reporter intensity corrected": r"reporter intensity corrected[\W_](.+)",
    "Reporter intensity": r"reporter intensity[\W_](\d.*)",
    "Ratio H/L normalized": r"ratio h l normalized[\W_](.+)",
    "Intensity": r"intensity[\W_](.+)",
    "iBAQ": r"ibaq[\W_](?!peptides$)(.+)",
}
_FRAGPIPE = {
    "MaxLFQ Intensity": r"(.+)[\W_]maxlfq intensity",
    "Intensity": r"(?!.*(?:maxlfq|unique|total|razor) intensity$)(.+)[\W_]intensity",
    "Spectral Count": r"(?!combined|.*(?:unique|total|razor) spectral)(.+)[\W_]spectral count",
}
# Best first. Sites and precursors come before the proteins that they belong to.
_IDS = (
    *("precursor id", "unique identifier", "index", "protein group", "protein ids", "protein id"),
    *("majority protein ids", "protein", "genes", "gene names"),
)
_SYMBOLS = words(r"gene names?|genes?")
_DESCRIPTIONS = words(
    r"protein names|(first protein )?description|(unique )?peptides|sequence coverage |score"
    r"|mol weight kda |combined total peptides|n sequences|protein group"
)
_UNWANTED = words(r"reverse|(potential )?contaminant|only identified by site")
_UNWANTED_ID = re.compile(r"(REV__|CON__|rev_|contam_|Cont_|cRAP-)")
_RUN = re.compile(r"(?:.*[\\/])?(.+?)(\.(raw|d|mzml|wiff|dia))+", re.IGNORECASE)
_PERSEUS_TYPE = re.compile(r"[CNTM]: ")


def protein_table(table: Table, measure: str | None, ids: str | None) -> Contents | None:
    """One measure of each sample, without decoys and contaminants; None if no tool's layout."""
    table, marked, sheet = _perseus(table)
    key = next((c for name in _IDS if (c := _find(table, name)) is not None), None)
    if key is None and not marked:
        return None
    measures = _maxquant(table) or _fragpipe(table) or _dia_nn(table)
    if marked:
        main = {k: v for k, v in measures.items() if set(v.values()) == set(marked.values())}
        measures = main or {"main columns": marked}
    if not measures:
        return None
    measure = chosen_measure(measures, measure, table.name)
    samples = measures[measure]
    if ids is not None:
        key = column_named(table, ids)
    elif key is None:
        key = next((c for c in table.written if table.is_text(c).all()), 0)

    is_unwanted = _is_unwanted(table, key)
    symbols = [c for c, name in enumerate(table.columns) if _SYMBOLS.fullmatch(name)][:1]
    described = [c for c, name in enumerate(table.columns) if _DESCRIPTIONS.fullmatch(name)]
    notes = [key, *symbols, *(column for column in described if column != key)]
    if is_unwanted.all():
        raise InputError(f"{table.name} has nothing but decoys and contaminants.")
    contents = narrowed(table.take(~is_unwanted), notes, samples)
    if symbols:
        cells = contents.table.text(1)
        contents.table.columns[1] = "symbol"
        contents.table.written[1] = np.array([c.replace(";", SYMBOL_SEPARATOR) for c in cells], "O")
    if sheet is not None:
        described_samples = sheet.loc[list(samples.values())].set_axis(list(samples))
        contents.sheets.append(frame_table(described_samples, table.name))
    contents.measures = [measure, *(other for other in measures if other != measure)]
    contents.steps.append(f"Read the {measure} of each sample.")
    if is_unwanted.any():
        contents.steps.append(
            f"Left out {count(int(is_unwanted.sum()), 'row')} of decoys, contaminants or proteins "
            "identified only by a site."
        )
    _settle_scale(contents, contents.table.numbers[:, len(notes) :], measure)
    return contents


def _settle_scale(contents: Contents, values: np.ndarray, measure: str) -> None:
    """Logs keep their measure's name, so the values decide. An intensity of 0 is a gap."""
    is_log = not (values > 2 * LARGEST_LOG).any()
    if measure == "Spectral Count":
        contents.scale = "counts"
    elif not (values < 0).any():
        contents.scale = "log" if is_log and not measure.startswith("Ratio") else "linear"
        if zeros := int((values == 0).sum()):
            values[values == 0] = np.nan
            contents.steps.append(f"Took {count(zeros, 'zero')} as not detected, and so missing.")


def _find(table: Table, name: str) -> int | None:
    pattern = words(name)
    return next((c for c, title in enumerate(table.columns) if pattern.fullmatch(title)), None)


def _matching(table: Table, patterns: dict[str, str]) -> Measures:
    measures = {}
    for measure, pattern in patterns.items():
        matches = enumerate(map(words(pattern).fullmatch, table.columns))
        if samples := {match[1]: column for column, match in matches if match}:
            measures[measure] = samples
    return measures


def _maxquant(table: Table) -> Measures:
    is_known = any(_find(table, n) is not None for n in ("(majority )?protein ids", "lfq int.*"))
    return _matching(table, _MAXQUANT) if is_known else {}


def _fragpipe(table: Table) -> Measures:
    if (last_note := _find(table, "reference intensity")) is not None:  # TMT-Integrator
        return {"abundance": {n: c for c, n in enumerate(table.columns) if c > last_note}}
    is_known = all(_find(table, name) is not None for name in ("protein id", "entry name"))
    return _matching(table, _FRAGPIPE) if is_known else {}


def _dia_nn(table: Table) -> Measures:
    """Each run's column is called by its raw file."""
    if _find(table, "pg maxlfq") is not None and _find(table, "run") is not None:
        raise InputError(
            f"{table.name} is DIA-NN's long report. Read the report.pg_matrix.tsv beside it."
        )
    runs = {c: match[1] for c, name in enumerate(table.columns) if (match := _RUN.fullmatch(name))}
    has_paths = any(re.search(r"[\\/]", table.columns[column]) for column in runs)
    if not has_paths and _find(table, "protein group") is None:
        return {}  # "S1.raw" may be raw counts
    if len(set(runs.values())) < len(runs):  # only their folders differ
        runs = {column: table.columns[column] for column in runs}
    return {"quantity": {name: column for column, name in runs.items()}} if runs else {}


def _perseus(table: Table) -> tuple[Table, dict[str, int], pd.DataFrame | None]:
    """The table without Perseus's marks; the columns they call samples; and groups, by column.

    It marks each column's type either in its title, as in "N: Score", or in a row "#!{Type}".
    """
    titles = [
        _PERSEUS_TYPE.sub("", name, 1) if name[1:3] == ": " else name for name in table.columns
    ]
    is_main = [title == name for title, name in zip(titles, table.columns, strict=True)]
    rows = {}
    for row, cell in enumerate(table.cells(0)[:50]):
        if mark := re.fullmatch(r"#!\{(.*?)\}(.*)", cell):
            rows[mark[1]] = [mark[2], *(table.cells(c)[row] for c in range(1, len(titles)))]
    if "Type" in rows:
        is_main = [kind == "E" for kind in rows["Type"]]
    elif not any(name.startswith("T: ") for name in table.columns):
        return table, {}, None
    groups = pd.DataFrame(
        {key[2:]: cells for key, cells in rows.items() if key[:2] in ("C:", "N:")}
    )
    table = replace(table, columns=titles).take(np.arange(len(rows), len(table.lines)))
    marked = {title: column for column, title in enumerate(titles) if is_main[column]}
    return table, marked, None if groups.empty else groups


def _is_unwanted(table: Table, key: int) -> np.ndarray:
    flags = [c for c, name in enumerate(table.columns) if _UNWANTED.fullmatch(name)]
    found = [table.cells(column) == "+" for column in flags]
    for column in {key, 0}:
        found.append(np.array([bool(_UNWANTED_ID.match(cell)) for cell in table.cells(column)]))
    return np.any(found, axis=0)
