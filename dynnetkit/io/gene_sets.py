"""Gene sets, as GMT or as a two-column table."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest

import pandas as pd

from dynnetkit.core.data import labels
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import warn
from dynnetkit.io.formats import r_data, string_db
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.io.source import Source, opened
from dynnetkit.io.tables.names import GENE, SYMBOL, names_ids, unused_name
from dynnetkit.io.tables.table import Table, read_table

Sets = Iterable[tuple[str, list[str]]]
_SET = re.compile(r"(gs|(gene[ _.]?)?set|pathway|term|module|signature)([ _.]?name)?", re.I)


def read_gene_sets(
    path: PathLike,
    *,
    category: str | None = None,
    info: PathLike | None = None,
    name: str | None = None,
) -> dict[str, list[str]]:
    """Read gene sets: GMT, GMX, STRING's enrichment terms, an R list, or a table of set and gene.

    Sets that repeat a name are all kept, as name, name_2 and so on. Empty sets are left out.

    Parameters
    ----------
    path : str or path
        The file.
    category : str, optional
        For STRING's terms, part of the name of the categories to keep, such as "Biological
        Process". By default, all.
    info : str or path, optional
        STRING's protein info or aliases, which give symbols. Without it, genes are STRING's ids
        without the taxon, as in ``read_network``.
    name : str, optional
        Which object of an R file, sheet of a workbook or file of a zip to read.

    Returns
    -------
    dict
        Each set's name, with its genes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.write_gene_sets({"p53 targets": ["CDKN1A", "MDM2"]}, "sets.gmt")
    >>> dnk.read_gene_sets("sets.gmt")
    {'p53 targets': ['CDKN1A', 'MDM2']}
    """
    sets: dict[str, list[str]] = {}
    renamed = []
    with opened(path, name) as source:
        for title, cells in _listed(source, category, info, name):
            genes = [gene for gene in dict.fromkeys(cells) if gene]
            if genes and sets.get(title) != genes:
                if title in sets:
                    renamed.append(title)
                sets[unused_name(title, sets)] = genes
    if not sets:
        raise InputError(
            f"{source.name} has no gene sets. Each line of a GMT file needs a name, a description "
            "and genes, separated by tabs."
        )
    for caution in source.cautions:
        warn(caution)
    if renamed:
        warn(f"Different sets share a name, and were numbered: {some(dict.fromkeys(renamed))}.")
    return sets


def write_gene_sets(sets: Mapping[str, Iterable[str]], path: PathLike) -> None:
    """Write gene sets as a GMT file, which GSEA and ``read_gene_sets`` read.

    Parameters
    ----------
    sets : dict
        Names with lists of genes.
    path : str or path
        The file.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.write_gene_sets({"p53 targets": ["CDKN1A", "MDM2"]}, "sets.gmt")
    """
    rows = [[str(name), "na", *map(str, genes)] for name, genes in sets.items()]
    if broken := [repr(cell) for row in rows for cell in row if set(cell) & set("\t\n\r")]:
        raise InputError(f"GMT cannot hold a tab or line break in a name: {some(broken)}.")
    rows = [[f'"{cell}"' if _is_quoted(cell) else cell for cell in row] for row in rows]
    with replacing(path) as draft:
        draft.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def _listed(source: Source, category: str | None, info: PathLike | None, name: str | None) -> Sets:
    if b"#string_protein_id" in source.start(32):
        names = {} if info is None else string_db.read_names(info)
        return string_db.term_sets(read_table(source), category, names).items()
    if category is not None or info is not None:
        raise InputError(f"category= and info= are for STRING's terms, not for {source.name}.")
    if r_data.is_r_data(source):
        return _from_r(source, name)
    if not _is_table(source):
        return _from_gmt(source)

    def is_header(first: list[str], _: object) -> bool:
        return any(names_ids(cell) or SYMBOL.fullmatch(cell) for cell in first)

    return _from_table(read_table(source, is_header=is_header, sheet=name))


def _is_table(source: Source) -> bool:
    """A table's lines are equally long, and name a set or a gene again and again."""
    if source.suffix in (".gmt", ".gmx") or source.suffix in (".csv", ".xlsx", ".xls"):
        return source.suffix not in (".gmt", ".gmx")
    rows = [line.split("\t") for _, line in islice(source.lines(), 200)]
    widths = {len(row) for row in rows}
    return max(widths) <= 2 or (len(widths) == 1 and 2 * len({r[0] for r in rows}) <= len(rows))


def _from_r(source: Source, name: str | None) -> Sets:
    """A named list of vectors, or a data frame."""
    objects = r_data.r_objects(source)
    lists: dict[str, dict[str, list[str]]] = {}
    for key, genes in r_data.of_kind(objects, pd.Series).items():
        owner, _, title = key.rpartition("$")
        lists.setdefault(owner, {})[title] = labels(genes.to_numpy()).tolist()
    frames = r_data.of_kind(objects, pd.DataFrame)
    chosen = [key for key in [*lists, *frames] if name in (None, key)]
    if len(chosen) != 1:
        held = some(filter(None, [*lists, *frames]), 10) or "no list or data frame"
        raise InputError(f"{source.name} holds {held}. Choose the gene sets with name=.")
    if chosen[0] in lists:
        return lists[chosen[0]].items()
    return _from_table(r_data.r_table(frames[chosen[0]], source.name))


def _from_gmt(source: Source) -> Iterator[tuple[str, list[str]]]:
    lines = dict(source.lines())
    source.check_ending()
    if source.suffix == ".gmx":  # its row of descriptions may be blank, and must keep its place
        lines = {min(lines): "", min(lines) + 1: ""} | lines
    rows = map(_cells, lines.values())
    for cells in zip_longest(*rows, fillvalue="") if source.suffix == ".gmx" else rows:
        yield cells[0], [cell.removesuffix(",1.0") for cell in cells[2:]]  # Enrichr's weights


def _cells(line: str) -> list[str]:
    cells = [cell.strip() for cell in line.split("\t")]
    if '"' in line:  # Excel quotes cells that hold a comma
        return [cell[1:-1] if _is_quoted(cell) else cell for cell in cells]
    return cells


def _from_table(table: Table) -> Sets:
    """Two columns; or, among more, those named like sets and like genes, as from msigdbr."""
    symbols, ids, titles = (
        [c for c, name in enumerate(table.columns) if pattern.fullmatch(name)]
        for pattern in (SYMBOL, GENE, _SET)
    )
    if len(table.columns) == 2:
        gene = next(iter(symbols + ids), 1)
        title = 1 - gene
    elif titles and symbols + ids:
        gene, title = (symbols + ids)[0], titles[0]
    else:
        raise InputError(f"{table.name} needs two columns, set and gene, or to be a .gmt file.")
    sets: dict[str, list[str]] = {}
    for name, member in zip(table.cells(title), table.cells(gene), strict=True):
        sets.setdefault(name, []).append(member)
    return sets.items()
