"""GCT 1.2 and 1.3, the expression format of GenePattern, GSEA and CMap."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError
from dynnetkit.io.source import Source
from dynnetkit.io.tables.numerals import Numerals
from dynnetkit.io.tables.rows import split_rows, trimmed
from dynnetkit.io.tables.table import Contents, frame_table, parse_rows

_CMAP_MISSING = "-666"


def read_gct(source: Source, numerals: Numerals) -> Contents:
    """Line 2 gives the numbers of genes and samples and, in 1.3, of their annotations."""
    name, rows = source.name, split_rows(source.lines(), source.name)
    source.check_ending()
    top = [trimmed(row.cells()) for row in islice(rows, 3)]
    sizes = " ".join(top[1]).split() if len(top) == 3 else []
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise InputError(f"{name}: line 2 of a GCT file must give the numbers of rows and columns.")
    genes, samples, gene_notes, sample_notes = [*map(int, sizes), 1, 0][:4]
    header, start = top[2], 1 + gene_notes
    if len(header) <= start:
        raise InputError(f"{name} names no samples on line 3.")

    described = [row.cells() + [""] * len(header) for row in islice(rows, sample_notes)]
    table = parse_rows(source, header, rows, numerals)
    found = len(table.lines), len(header) - start
    if found[0] < genes:
        raise InputError(
            f"{name} declares {genes:,} rows but has {found[0]:,}, so it seems cut off. "
            "If rows were removed on purpose, correct line 2."
        )
    contents = Contents(table, "rows", list(range(1, start)), cautions=source.cautions)
    if found != (genes, samples):
        contents.cautions.append(
            f"{name} declares {genes:,} × {samples:,} values but has {found[0]:,} × {found[1]:,}, "
            "which were all read."
        )
    if len(sizes) == 4:
        marks = replace(numerals, missing=(*numerals.missing, _CMAP_MISSING))
        notes = {cells[0]: cells[start : len(header)] for cells in described}
        for column in range(1, start):
            cells = table.cells(column)
            table.written[column] = np.where(cells == _CMAP_MISSING, "", cells)
            table.numbers[cells == _CMAP_MISSING, column] = np.nan
        contents.sheets.append(frame_table(pd.DataFrame(notes, header[start:]), name, marks))
    return contents
