"""Symbols, gene sets and regulators' targets, for human, mouse or any organism of STRING."""

import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import networkx as nx
import pandas as pd
import pooch
import xarray as xr

from dynnetkit.core.annotation import with_symbols
from dynnetkit.core.data import check_either, labels
from dynnetkit.core.errors import InputError, check_choice, check_number, some
from dynnetkit.core.gene_ids import id_kind
from dynnetkit.core.matching import SYMBOL_SEPARATOR
from dynnetkit.core.results import quietly, warn
from dynnetkit.datasets._downloads import cache_folder, fetch
from dynnetkit.datasets._geo_string import string_file
from dynnetkit.io.formats.r_data import only_frame
from dynnetkit.io.gene_sets import read_gene_sets
from dynnetkit.io.networks.formats import read_network
from dynnetkit.io.safe_writing import replacing
from dynnetkit.io.source import opened
from dynnetkit.io.symbols import read_symbols

Organism = str | int
HUMAN, MOUSE = 9606, 10090
TAXA = {
    "human": HUMAN,
    "mouse": MOUSE,
    "rat": 10116,
    "zebrafish": 7955,
    "fly": 7227,
    "worm": 6239,
    "arabidopsis": 3702,
    "yeast": 4932,
    "pombe": 284812,
    "ecoli": 511145,
}
_LATIN = {"homo sapiens": "human", "mus musculus": "mouse"}
_ID_TABLES = {HUMAN: "ids/grch38.rda", MOUSE: "ids/grcm38.rda"}
_ENSEMBL_PREFIXES = {"ENSG": HUMAN, "ENSMUSG": MOUSE, "ENSRNOG": 10116, "ENSDARG": 7955}
_HUMAN_SETS = {
    "go": "genesets/enrichr.GO_Biological_Process_2021.gmt",
    "reactome": "genesets/ReactomePathways.gmt",
    "hallmarks": "genesets/h.all.v7.0.symbols.gmt",
}
_MOUSE_GO = "genesets/Mus_musculus_GSEA_GO_sets_bp_symbols_highquality_April_2015.gmt.zip"
_STRING_CATEGORIES = {
    "go": "Biological Process",
    "go_function": "Molecular Function",
    "go_component": "Cellular Component",
    "reactome": "Reactome",
}
_BORROWED = "These are the human {}, under mouse spellings. Orthologues with other names are lost."


def symbols(organism: Organism = "human") -> dict[str, str]:
    """Load the gene symbols for an organism's ids.

    Parameters
    ----------
    organism : str or int, default "human"
        "human" and "mouse" give Ensembl's symbols for Ensembl and Entrez ids. Others come from
        STRING's aliases: "rat", "zebrafish", "fly", "worm", "arabidopsis", "yeast", "pombe",
        "ecoli", or NCBI's number for any organism in STRING.

    Returns
    -------
    dict
        The symbol for each id. An id of several genes has "A /// B".

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> symbols = dnk.datasets.symbols("human")
    >>> symbols["ENSG00000141510"], symbols["7157"]
    ('TP53', 'TP53')
    """
    if (taxon := _taxon(organism)) in _ID_TABLES:
        return dict(_ensembl_symbols(fetch(_ID_TABLES[taxon])))
    return read_symbols(string_file(taxon, "aliases"))


def add_symbols(data: xr.DataArray, organism: Organism | None = None) -> xr.DataArray:
    """Give genes their symbols, from ``symbols``. Their ids and values stay as they are.

    Parameters
    ----------
    data : xarray.DataArray
        Expression, or a time course.
    organism : str or int, optional
        As in ``symbols``. By default it is recognised from Ensembl ids, or from Entrez ids of human
        or mouse.

    Returns
    -------
    xarray.DataArray
        The data with the coordinate ``symbol``, by which gene sets and networks are matched.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> expr = xr.DataArray([[1.0], [2.0]], {"gene": ["7157", "4609"], "sample": ["s"]})
    >>> dnk.datasets.add_symbols(expr).symbol.values.tolist()
    ['TP53', 'MYC']
    """
    data = check_either(data)
    organism = _organism_of(data) if organism is None else organism
    return with_symbols(data, symbols(organism), f"the table for {_name(_taxon(organism))}")


def gene_sets(organism: Organism = "human", collection: str = "go") -> dict[str, list[str]]:
    """Load a collection of gene sets, by gene symbol.

    Parameters
    ----------
    organism : str or int, default "human"
        As in ``symbols``. Other organisms than human and mouse get STRING's terms.
    collection : {"go", "reactome", "hallmarks", "go_function", "go_component"}, default "go"
        "go" is the Gene Ontology's biological processes; its other two parts come from STRING.
        The hallmarks are for human and mouse only. The mouse's hallmarks and Reactome pathways
        are the human ones, matched by symbol.

    Returns
    -------
    dict
        Each set's name, with its genes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> "CDKN1A" in dnk.datasets.gene_sets("human", "hallmarks")["HALLMARK_P53_PATHWAY"]
    True
    """
    taxon, kind = _taxon(organism), str(collection).lower()
    kind = {"hallmark": "hallmarks", "go_bp": "go"}.get(kind, kind)
    check_choice("collection", kind, _HUMAN_SETS | _STRING_CATEGORIES)
    if taxon not in _ID_TABLES or kind not in _HUMAN_SETS:
        if kind == "hallmarks":
            raise InputError('The hallmarks are for human and mouse. Use "go" or "reactome".')
        terms, names = string_file(taxon, "enrichment.terms"), string_file(taxon, "aliases")
        return read_gene_sets(terms, category=_STRING_CATEGORIES[kind], info=names)

    is_native = taxon == HUMAN or kind == "go"
    file = fetch(_MOUSE_GO if is_native and taxon == MOUSE else _HUMAN_SETS[kind])
    with quietly():
        sets = read_gene_sets(file)
    if kind == "reactome":  # the file has dashes for spaces
        sets = {name.replace("-", " "): genes for name, genes in sets.items()}
    if taxon == HUMAN:
        return sets
    if is_native:  # its names end in the term's depth, and its symbols are in capitals
        sets = {re.sub(r"\([\d&]+\)$", "", n).replace("_", " "): genes for n, genes in sets.items()}
    else:
        warn(_BORROWED.format("sets"))
    return {name: [_as_mouse(gene) for gene in genes] for name, genes in sets.items()}


def regulators(organism: Organism = "human") -> nx.DiGraph:
    """Load CollecTRI: 1,186 transcription factors with their signed targets, from the literature.

    Parameters
    ----------
    organism : {"human", "mouse"}, default "human"
        The mouse's table is the human one, matched by symbol.

    Returns
    -------
    networkx.DiGraph
        Edges from regulators to targets. Their ``weight`` is 1, or −1 for repression. AP1 and NFKB
        stand for complexes.

    References
    ----------
    Müller-Dott S, Tsirvouli E, Vazquez M, et al. (2023). Expanding the coverage of regulons from
    high-confidence prior knowledge for accurate estimation of transcription factor activities.
    Nucleic Acids Res 51:10934–10949.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.regulators("human").edges["TP53", "CDKN1A"]["weight"]
    1.0
    """
    if (taxon := _taxon(organism)) not in _ID_TABLES:
        raise InputError(
            f"There is no table of regulators for {_name(taxon)}, only for human and mouse. Read "
            "your own with dnk.read_network: its columns are source, target and weight."
        )
    graph = nx.DiGraph(read_network(fetch("tf/collectri.csv"), directed=True))
    if taxon == MOUSE:
        warn(_BORROWED.format("regulators and targets"))
        graph = nx.relabel_nodes(graph, _as_mouse)
    graph.graph["citation"] = "Müller-Dott et al. (2023) Nucleic Acids Research 51:10934"
    return graph


def _taxon(organism: Organism) -> int:
    if not isinstance(organism, str):
        check_number("organism", organism, 1, whole=True)
        return int(organism)
    name = organism.strip().lower()
    if name.isdecimal():
        return int(name)
    if (name := _LATIN.get(name, name)) not in TAXA:
        raise InputError(
            f"The organism {organism!r} is not known by name. Use {some(TAXA, len(TAXA))}, or "
            "NCBI's taxon number as STRING lists it."
        )
    return TAXA[name]


def _name(taxon: int) -> str:
    return next((name for name, number in TAXA.items() if number == taxon), str(taxon))


def _organism_of(data: xr.DataArray) -> int:
    ids = pd.Series(labels(data["gene"].values))
    kind = id_kind(ids.to_numpy())
    prefix = ids.str.extract(r"^([A-Z]*)")[0].mode()[0]
    if kind == "Ensembl" and prefix in _ENSEMBL_PREFIXES:
        return _ENSEMBL_PREFIXES[prefix]
    # An Entrez id belongs to one organism, so a fair share of them settles it.
    for taxon in _ID_TABLES if kind == "Entrez" else ():
        if ids.isin(symbols(taxon).keys()).mean() > 0.3:
            return taxon
    raise InputError(
        f"The organism cannot be told from ids such as {some(ids, 3)}. Name it with organism=. "
        "For probes, read the data with their platform's table as chip=."
    )


@cache
def _ensembl_symbols(file: Path) -> dict[str, str]:
    """R's table takes ten seconds to parse, so its symbols are kept beside the downloads."""
    kept = cache_folder() / "symbols" / f"{pooch.file_hash(str(file))}.json"
    with suppress(OSError, ValueError):
        return json.loads(kept.read_bytes())
    found = _parse_ensembl_table(file)
    with suppress(OSError):  # a class may share a cache that it cannot write to
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as draft:
            draft.write_text(json.dumps(found))
    return found


def _parse_ensembl_table(file: Path) -> dict[str, str]:
    with opened(file) as source:
        table = only_frame(source)
    pairs = pd.DataFrame(
        {
            "id": [*table["ensgene"], *labels(table["entrez"].to_numpy(object))],
            "symbol": 2 * labels(table["symbol"].to_numpy(object)).tolist(),
        }
    )
    found: dict[str, str] = {}
    for gene, symbol in pairs[(pairs != "").all(axis=1)].drop_duplicates().to_numpy().tolist():
        found[str(gene)] = f"{found[gene]} {SYMBOL_SEPARATOR} {symbol}" if gene in found else symbol
    return found


def _as_mouse(symbol: str) -> str:
    """A human symbol as the mouse's is usually spelt: MYC is Myc, and TP53 is Trp53."""
    if symbol in ("AP1", "NFKB"):
        return symbol
    return re.sub(r"^Tp(?=53|63|73)", "Trp", symbol.capitalize())
