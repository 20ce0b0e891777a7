"""Long tables, with one value in each row: gene, sample, time, value."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.memory import require_memory
from dynnetkit.io.tables.columns import check_numbers
from dynnetkit.io.tables.names import GENE
from dynnetkit.io.tables.table import Contents, Table, frame_table

_VALUE = re.compile(
    r"values?|expr(ession)?|counts?|abundance|intensity|(log.?)?[tc]pm|[fr]pkm", re.I
)
_SAMPLE = re.compile(r"sample[ _.]?(id|name)?", re.I)


def as_wide(table: Table, design: Collection[int]) -> Contents | None:
    """The table with a column for each array, or None if it is not long."""
    gene, value, sample = (
        next((c for c, name in enumerate(table.columns) if pattern.fullmatch(name)), None)
        for pattern in (GENE, _VALUE, _SAMPLE)
    )
    if gene is None or value is None or (sample is None and not design):
        return None
    check_numbers(table, [value])
    names = {c: name for c, name in enumerate(table.columns) if name and c not in (gene, value)}
    cells = pd.DataFrame({column: table.text(column) for column in names}, dtype=object)
    rows, genes = pd.factorize(table.cells(gene))
    keys = list(dict.fromkeys(c for c in (sample, *design) if c is not None))
    of_gene = [c for c in names if c not in keys and _follows(cells[c], rows)]
    for column in (c for c in names if c not in keys + of_gene):  # such as a replicate's number
        is_ambiguous = cells[keys].assign(gene=rows).duplicated().any()
        if is_ambiguous and cells[column].nunique() <= len(rows) / len(genes):
            keys.append(column)
    places = cells.groupby(keys, sort=False).ngroup().to_numpy()
    for row in np.flatnonzero(pd.Index(places * len(genes) + rows).duplicated())[:1]:
        raise InputError(
            f"{table.name}, row {table.lines[row]}: {genes[rows[row]]} has a second value for "
            f"{some(cells.loc[row, keys])}. Add a column that tells the replicates apart."
        )

    require_memory(16 * len(genes) * (places.max() + 1), table.name, "Is it really a long table?")
    values = np.full((len(genes), places.max() + 1), np.nan)
    values[rows, places] = table.numbers[:, value]
    of_array = [c for c in names if c not in of_gene and _follows(cells[c], places)]
    arrays = cells.loc[~pd.Index(places).duplicated(), of_array]
    if sample is not None and arrays[sample].is_unique:
        ids = arrays.pop(sample).tolist()
    else:
        ids = arrays[keys].agg(" ".join, axis=1).tolist()
        names |= {} if sample is None else {sample: "series"}  # a sample followed through time
    notes = cells.loc[~pd.Index(rows).duplicated(), of_gene].rename(columns=names).set_axis(genes)
    wide = pd.concat([notes, pd.DataFrame(values, genes, ids)], axis=1)
    sheet = frame_table(arrays.rename(columns=names).set_axis(ids), table.name)
    return Contents(frame_table(wide, table.name), "rows", [*range(1, len(of_gene) + 1)], [sheet])


def _follows(cells: pd.Series, keys: np.ndarray) -> bool:
    """Whether rows with the same key always have the same cell."""
    return bool(cells.groupby(keys).nunique().max() == 1)
