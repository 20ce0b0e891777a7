"""Gene symbols for probes or other ids, from a table, a GEO platform, STRING, a GTF or a GFF."""

import re
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.matching import SYMBOL_SEPARATOR, match_key
from dynnetkit.io.formats import r_data, soft, string_db
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.source import Source, opened
from dynnetkit.io.tables.columns import column_named
from dynnetkit.io.tables.names import SYMBOL, names_ids
from dynnetkit.io.tables.numerals import MISSING
from dynnetkit.io.tables.table import Table, read_table

Pairs = Iterable[tuple[str, str]]

_NO_SYMBOL = {*MISSING, "---", "--", "-", "0"}
# GTF writes key "value"; and GFF writes key=value;
_ATTRIBUTE = re.compile(r'([\w.]+)(?: +"([^"]*)"|[ =]([^;\n]*))')
_LESSER_SYMBOL = re.compile(r"genes?|ilmn_gene|orf|(gene[ _.]?)?names?", re.IGNORECASE)
_ROWS_COMPARED = 20_000


def read_symbols(
    path: PathLike, *, ids: str | None = None, name: str | None = None
) -> dict[str, str]:
    r"""Read gene symbols for probes, or for Ensembl, Entrez or other ids.

    Parameters
    ----------
    path : str or path
        A table or R data frame with a column of symbols (of two columns, the second); a chip file;
        a GEO platform or .annot file; STRING's aliases or protein info; a GTF or GFF.
    ids : str, optional
        The table's column of ids, such as "entrez". By default "ID", or else the first.
    name : str, optional
        Which table of an R file, sheet of a workbook or file of a zip to read.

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
    return symbols_for(path, (), ids, name)


def symbols_for(
    path: PathLike, genes: Collection[str], ids: str | None = None, name: str | None = None
) -> dict[str, str]:
    """The same; of a table's columns, the ids are the one that has most of ``genes``."""
    with opened(path, name) as source:
        if is_annotation(source):
            pairs: Pairs = _from_annotation(source)
        else:
            pairs = _from_table(_table(source, name), genes, ids)
        listed: dict[str, list[str]] = {}
        for gene, symbol in dict.fromkeys(pairs):
            listed.setdefault(gene, []).append(symbol)
    symbols = {gene: joined for gene, cells in listed.items() if (joined := _joined(cells))}
    symbols.pop("", None)
    if not symbols:
        raise InputError(f"{source.name} gives no gene symbols.")
    return symbols


def tidy_symbols(cells: Iterable[str]) -> np.ndarray:
    """A column of symbols, with "" for the marks that mean none."""
    return np.array([_joined([cell]) for cell in cells], str)


def is_annotation(source: Source) -> bool:
    """Whether the file is a GTF or GFF."""
    return source.suffix in (".gtf", ".gff", ".gff3") or source.start().startswith(b"##gff")


def features(source: Source) -> Iterator[tuple[str, dict[str, str]]]:
    """The type and attributes of each feature in a GTF or GFF, but for the parts of transcripts."""
    last = None
    for _, line in source.lines():
        cells = line.split("\t")
        # A GTF may have nothing but exons, whose attributes start with their transcript's.
        if len(cells) == 9 and (start := cells[8].partition("exon_")[0]) != last:
            last = start
            found = _ATTRIBUTE.findall(cells[8])
            yield cells[2], {key: quoted or unquote(bare).strip() for key, quoted, bare in found}


def _joined(cells: list[str]) -> str:
    symbols = (symbol.strip() for cell in cells for symbol in cell.split(SYMBOL_SEPARATOR))
    return f" {SYMBOL_SEPARATOR} ".join(s for s in dict.fromkeys(symbols) if s not in _NO_SYMBOL)


def _from_annotation(source: Source) -> Iterator[tuple[str, str]]:
    for kind, said in features(source):
        is_gene = kind.endswith("gene")  # a transcript's Name is not its gene's
        symbol = said.get("gene_name") or said.get("gene_symbol") or said.get("gene")
        symbol = symbol or (said.get("Name") if is_gene else None)
        ids = [said.get("gene_id") or (said.get("ID") if is_gene else None)]
        if is_gene:  # NCBI's counts go by Entrez id, and those of bacteria by locus tag
            ids += re.findall(r"GeneID:(\d+)", said.get("Dbxref") or said.get("db_xref", ""))
            ids.append(said.get("locus_tag"))
        if symbol:
            yield from ((gene, symbol) for gene in ids if gene)


def _table(source: Source, name: str | None) -> Table:
    if r_data.is_r_data(source):
        return r_data.r_table(r_data.only_frame(source, name), source.name)
    if soft.is_soft(source):
        return soft.platform_table(source)

    def is_header(first: list[str], _: object) -> bool:
        return names_ids(first[0]) or any(
            c and (names_ids(c) or SYMBOL.fullmatch(c)) for c in first
        )

    return read_table(source, is_header=is_header, sheet=name)


def _from_table(table: Table, genes: Collection[str], ids: str | None) -> Pairs:
    if string_db.has_proteins(table):
        return string_db.symbols(table).items()
    column, symbols = _symbol_column(table)
    key = table.columns.index("ID") if "ID" in table.columns else int(column == 0)
    key = key if ids is None else column_named(table, ids)
    if len(genes) and len(table.columns) > 2:
        wanted = {match_key(gene) for gene in genes}

        def matches(other: int) -> tuple[int, bool]:
            cells = pd.unique(table.cells(other)[:_ROWS_COMPARED])
            return len(wanted.intersection(map(match_key, cells))), other == key

        # Positions are whole numbers, as Entrez ids are, but far fewer of them match.
        key = max(range(len(table.columns)), key=matches)
    return zip(table.cells(key), symbols, strict=True)


def _symbol_column(table: Table) -> tuple[int, Iterable[str]]:
    """The column with the symbols, and those."""
    names = table.columns
    named = [c for c, name in enumerate(names) if SYMBOL.fullmatch(name)]
    # Agilent's GENE_NAME is a description, beside GENE_SYMBOL.
    named.sort(key=lambda c: (c == 0, "symbol" not in names[c].lower()))
    if not named and "gene_assignment" in names:  # Affymetrix: accession // symbol // title...
        cells = table.cells(column := names.index("gene_assignment"))
        found = (re.findall(r"(?:^|///)[^/]*// ([^/]*?) *(?=//|$)", cell) for cell in cells)
        return column, map(SYMBOL_SEPARATOR.join, found)
    named = named or [c for c, name in enumerate(names) if c and _LESSER_SYMBOL.fullmatch(name)]
    if not named and len(names) > 2 and any(names):
        raise InputError(
            f"{table.name} has no column of gene symbols. Its columns: {some(names, 12)}. "
            "If one of them holds symbols, call it 'symbol'."
        )
    column = named[0] if named else 1
    return column, table.cells(column)
