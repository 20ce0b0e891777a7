"""Match the names in a network or in gene sets to the genes of the data."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

import networkx as nx
import numpy as np
import xarray as xr
from scipy import sparse

from dynnetkit.core.errors import InputError, some

SYMBOL_SEPARATOR = "///"
_ENSEMBL_VERSION = re.compile(r"^(ENS[A-Z]*\d+)\.\d+$")
_POOR_MATCH, _PARTIAL_MATCH = 0.1, 0.5
GeneSets = Mapping[str, Iterable[str]]


def match_key(name: object) -> str:
    """A name without letter case or Ensembl version.

    >>> match_key("Tp53"), match_key("ENSG00000141510.17")
    ('TP53', 'ENSG00000141510')
    """
    return _ENSEMBL_VERSION.sub(r"\1", str(name).strip().upper())


def match_genes(
    data: xr.DataArray | xr.Dataset, names: Iterable[Hashable], what: str
) -> tuple[dict[Hashable, list[int]], list[str]]:
    """For each of ``names`` that the data have, its genes' positions; and cautions.

    A name matches by id, else by ``symbol``, which may list several as "A /// B". Several probes
    can share a name. A poor match is an error that calls the names' source ``what``.
    """
    ids, names = data["gene"].values.tolist(), list(dict.fromkeys(names))
    exact = {gene: [position] for position, gene in enumerate(ids)}
    by_id, by_symbol = defaultdict(list), defaultdict(list)
    for position, gene in enumerate(ids):
        by_id[match_key(gene)].append(position)
    symbols = data["symbol"].fillna("").values.tolist() if "symbol" in data.coords else []
    for position, listed in enumerate(symbols):
        for key in {match_key(symbol) for symbol in str(listed).split(SYMBOL_SEPARATOR)} - {""}:
            by_symbol[key].append(position)

    found = {}
    for name in names:
        key = match_key(name)
        if positions := exact.get(name) or by_id.get(key) or by_symbol.get(key):
            found[name] = positions
    # A small network in a whole transcriptome is a good match, and so is the reverse.
    genes_found = len({position for positions in found.values() for position in positions})
    share = max(len(found) / max(len(names), 1), genes_found / len(ids))
    if share < _POOR_MATCH:
        raise InputError(
            f"Only {len(found):,} of the {len(names):,} names in {what} match the data. "
            f"It has {some(names, 3) or 'none'}; the data have {some(ids, 3)}"
            + (f" (symbols {some(filter(None, symbols), 3)})." if any(symbols) else ".")
        )
    if share < _PARTIAL_MATCH:
        return found, [
            f"Only {len(found):,} of the {len(names):,} names in {what} match the data. They "
            f"cover {genes_found:,} of its {len(ids):,} genes."
        ]
    return found, []


def check_graph(network: object) -> nx.Graph:
    """Refuse anything but a networkx graph with edges."""
    if not isinstance(network, nx.Graph):
        raise InputError(
            f"The network must be a networkx graph, not a {type(network).__name__}. "
            "Read one with dnk.read_network."
        )
    if nx.is_empty(network):
        raise InputError("The network has no edges.")
    return network


def graph_matrix(graph: nx.Graph, nodes: list[Hashable]) -> sparse.csr_array:
    """The 0/1 matrix of the edges among ``nodes``: undirected, without loops or repeats."""
    index = {node: position for position, node in enumerate(nodes)}
    ends = [index.get(node, -1) for edge in graph.edges() for node in edge]
    pairs = np.array(ends, np.int32).reshape(-1, 2)
    a, b = pairs[(pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])].T
    both_ways = np.ones(2 * len(a), bool), (np.concatenate([a, b]), np.concatenate([b, a]))
    return sparse.csr_array(both_ways, shape=(len(nodes), len(nodes))).astype(np.int8)


def check_sets(sets: object) -> dict[str, list[str]]:
    """Gene sets as text, without repeats."""
    if not isinstance(sets, Mapping) or any(
        isinstance(genes, str) or not isinstance(genes, Iterable) for genes in sets.values()
    ):
        raise InputError(
            "Give gene sets that map names to lists of genes, as from dnk.read_gene_sets, not this "
            f"{type(sets).__name__}."
        )
    if not sets:
        raise InputError("There are no gene sets.")
    return {str(name): list(dict.fromkeys(map(str, genes))) for name, genes in sets.items()}


def set_positions(
    data: xr.DataArray | xr.Dataset, sets: object, what: str
) -> tuple[dict[str, list[int]], list[str]]:
    """The positions among the data's genes of each set that has any; and cautions on the match."""
    listed = check_sets(sets)
    found, cautions = match_genes(data, (g for genes in listed.values() for g in genes), what)
    places = {n: [p for gene in genes for p in found.get(gene, ())] for n, genes in listed.items()}
    return {name: positions for name, positions in places.items() if positions}, cautions


def set_matrix(
    data: xr.DataArray | xr.Dataset, sets: object, what: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """``set_positions`` as the sets' names and a (set, gene) mask."""
    places, cautions = set_positions(data, sets, what)
    is_member = np.zeros((len(places), data.sizes["gene"]), bool)
    for row, positions in zip(is_member, places.values(), strict=True):
        row[positions] = True
    return np.array(list(places), str), is_member, cautions
