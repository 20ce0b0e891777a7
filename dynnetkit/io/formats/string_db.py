"""STRING's tables of proteins: their names, aliases and enrichment terms."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.source import opened
from dynnetkit.io.tables.table import Table, read_table

# The sources of an alias that give a gene's symbol, best first.
_SYMBOL_SOURCES = (
    *("Ensembl_HGNC_symbol", "Ensembl_HGNC", "BioMart_HUGO", "Ensembl_MGI", "SGD_PRIMARY"),
    *("RefSeq_gene", "UniProt_GN_Name", "Ensembl_EntrezGene", "KEGG_NAME"),
)
_NOT_AN_ID = r"(?i)synonym|product|_DE_|_EC$|PDB|paralog|description|prev|alias"


def has_proteins(table: Table) -> bool:
    """Whether this is one of STRING's tables with a protein in its first column."""
    return table.columns[0] in ("string_protein_id", "protein_external_id")


def without_taxon(protein: str) -> str:
    """STRING calls a protein 4932.YBR020W: the taxon, a dot, and its id."""
    return re.sub(r"^\d+\.(?=\S*[A-Za-z])", "", protein)


def read_names(path: PathLike) -> dict[str, str]:
    """Each protein's gene symbol, from the file of protein info or of aliases."""
    with opened(path) as source:
        return _names(read_table(source))


def _names(table: Table) -> dict[str, str]:
    if "alias" not in table.columns:
        return dict(zip(table.cells(0), table.cells(1), strict=True))
    aliases = _frame(table)
    rank = aliases["source"].map({source: n for n, source in enumerate(_SYMBOL_SOURCES)})
    best = aliases.loc[rank.dropna().sort_values(kind="stable").index].drop_duplicates("protein")
    return dict(zip(best["protein"], best["alias"], strict=True))


def symbols(table: Table) -> dict[str, str]:
    """The symbol for each protein's id, and for every other id that belongs to one gene only."""
    if "term" in table.columns:
        raise InputError(f"{table.name} holds gene sets. Symbols are in STRING's protein.info.")
    names, others = _names(table), {}
    if "alias" in table.columns:
        aliases = _frame(table).assign(symbol=lambda frame: frame["protein"].map(names))
        sources = pd.Series(aliases["source"].unique())
        ids = aliases[aliases["source"].isin(sources[~sources.str.contains(_NOT_AN_ID)])]
        ids = ids.drop_duplicates(["alias", "symbol"]).drop_duplicates("alias", keep=False).dropna()
        others = dict(zip(ids["alias"], ids["symbol"], strict=True))
    return others | {without_taxon(protein): name for protein, name in names.items()}


def term_sets(table: Table, category: str | None, names: Mapping[str, str]) -> dict[str, list[str]]:
    """The proteins of each enrichment term whose category's name holds ``category``."""
    terms = _frame(table)
    if "term" not in terms:
        raise InputError(f"{table.name} has no gene sets. Those are in protein.enrichment.terms.")
    if category is not None:
        known = terms["category"].unique()
        if not (chosen := [name for name in known if category.casefold() in name.casefold()]):
            raise InputError(f"{table.name} has no category {category!r}: {some(known, 20)}.")
        terms = terms[terms["category"].isin(chosen)]
    codes, proteins = pd.factorize(terms["protein"])
    if names and not names.keys() & set(proteins):
        raise InputError(f"The info file names none of the proteins in {table.name}.")
    genes = np.array([names.get(p) or without_taxon(p) for p in proteins], object)[codes]
    groups = terms.groupby(["description", "term"], sort=False).indices
    return {f"{title} ({term})": genes[rows].tolist() for (title, term), rows in groups.items()}


def _frame(table: Table) -> pd.DataFrame:
    names = ["protein", *table.columns[1:]]
    return pd.DataFrame({name: table.cells(c) for c, name in enumerate(names)}, dtype=object)
