"""Gene symbols for probes or Ensembl ids, from a chip file, a two-column table or a GTF."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import SYMBOL_SEPARATOR
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.source import Source, opened
from dynnetkit.io.tables.columns import SYMBOL
from dynnetkit.io.tables.header import names_ids
from dynnetkit.io.tables.numerals import MISSING
from dynnetkit.io.tables.table import read_table

_NO_SYMBOL = {*MISSING, "---", "--", "-", "0"}
_GTF_ID = re.compile(r'gene_id[ =]"?([^";\s]+)')
_GTF_NAME = re.compile(r'(?:gene_name|gene_symbol|\bgene|\bName)[ =]"?([^";\n]+)')


def read_symbols(path: PathLike) -> dict[str, str]:
    r"""Read gene symbols for probe or Ensembl ids, from a chip file, a table or a GTF.

    Parameters
    ----------
    path : str or path
        The file. A table has the ids in its first column, and the symbols in a column of that name
        or in the second.

    Returns
    -------
    dict
        Each id's symbol. Several are joined by " /// ".

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> from pathlib import Path
    >>> _ = Path("ids.csv").write_text("probe,symbol\np1,MYC\np2,TP53\n")
    >>> dnk.read_symbols("ids.csv")
    {'p1': 'MYC', 'p2': 'TP53'}
    """
    listed: dict[str, list[str]] = {}
    with opened(path) as source:
        is_gtf = source.suffix in (".gtf", ".gff", ".gff3")
        for gene, symbol in dict.fromkeys(_from_gtf(source) if is_gtf else _from_table(source)):
            listed.setdefault(gene, []).append(symbol)
    symbols = {gene: joined for gene, cells in listed.items() if (joined := _joined(cells))}
    if not symbols:
        raise InputError(f"{source.name} gives no gene symbols.")
    return symbols


def tidy_symbols(cells: Iterable[str]) -> np.ndarray:
    """A column of symbols, with "" for the marks that mean none."""
    return np.array([_joined([cell]) for cell in cells], str)


def _joined(cells: list[str]) -> str:
    symbols = (symbol.strip() for cell in cells for symbol in cell.split(SYMBOL_SEPARATOR))
    return f" {SYMBOL_SEPARATOR} ".join(s for s in dict.fromkeys(symbols) if s not in _NO_SYMBOL)


def _from_gtf(source: Source) -> Iterator[tuple[str, str]]:
    for _, line in source.lines():
        attributes = line.rpartition("\t")[2]
        if (gene := _GTF_ID.search(attributes)) and (name := _GTF_NAME.search(attributes)):
            yield gene[1], name[1]


def _from_table(source: Source) -> Iterator[tuple[str, str]]:
    table = read_table(source, is_header=lambda first, _: any(map(names_ids, first[:2])))
    named = [c for c, name in enumerate(table.columns) if SYMBOL.fullmatch(name)]
    symbol = next((column for column in named if column), named[0] if named else 1)
    return zip(table.cells(0 if symbol else 1), table.cells(symbol), strict=True)
