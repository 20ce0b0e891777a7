"""Gene sets, as GMT or as a two-column table."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import warn
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.io.source import Source, opened
from dynnetkit.io.tables.header import names_ids, unused_name
from dynnetkit.io.tables.table import read_table


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Read gene sets from a GMT or GMX file, or from a table with the columns set and gene.

    Sets that repeat a name are all kept, as name, name_2 and so on. Empty sets are left out.

    Parameters
    ----------
    path : str or path
        The file.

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
    with opened(path) as source:
        is_table = source.suffix in (".csv", ".xlsx", ".xls")
        for name, cells in _from_table(source) if is_table else _from_gmt(source):
            genes = [gene for gene in dict.fromkeys(cells) if gene]
            if genes and sets.get(name) != genes:
                if name in sets:
                    renamed.append(name)
                sets[unused_name(name, sets)] = genes
    if not sets:
        raise InputError(
            f"{source.name} has no gene sets. Each line of a GMT file needs a name, a description "
            "and genes, separated by tabs."
        )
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


def _from_gmt(source: Source) -> Iterator[tuple[str, list[str]]]:
    lines = dict(source.lines())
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


def _from_table(source: Source) -> Iterator[tuple[str, list[str]]]:
    table = read_table(source, is_header=lambda first, _: any(map(names_ids, first)))
    if len(table.columns) != 2:
        raise InputError(f"{source.name} needs two columns, set and gene, or to be a .gmt file.")
    gene = 0 if table.columns[0].lower() in ("gene", "symbol", "gene_symbol", "gene_id") else 1
    sets: dict[str, list[str]] = {}
    for name, member in zip(table.cells(1 - gene), table.cells(gene), strict=True):
        sets.setdefault(name, []).append(member)
    yield from sets.items()
