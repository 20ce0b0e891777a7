"""The background graph, as positions of genes: from the user's network, or from the data."""

from functools import partial

import networkx as nx
import numpy as np
import xarray as xr
from scipy import sparse

from dynnetkit.core.errors import InputError, count
from dynnetkit.core.matching import check_graph, graph_matrix, match_genes
from dynnetkit.core.work import run_blocks, spans
from dynnetkit.tipping._moments import means, present, sum_of_squares

NEIGHBOURS = 5
_GENES_PER_BLOCK, _WORK_PER_BLOCK = 256, 5e9


def background_edges(
    course: xr.DataArray, network: nx.Graph | None, noise: list[np.ndarray]
) -> tuple[np.ndarray, list[str]]:
    """The edges (2, edge) of ``network``, or else of the arms' ``noise``; and cautions."""
    if network is not None:
        return _network_edges(course, network)
    return correlated_edges(noise), []


def _network_edges(course: xr.DataArray, network: nx.Graph) -> tuple[np.ndarray, list[str]]:
    found, cautions = match_genes(course, check_graph(network), "the network")
    # Probes of one gene correlate trivially, so only the brightest stands for it.
    level = np.nan_to_num(means(course.values.reshape(len(course), -1).T), nan=-np.inf)
    gene = np.array([max(probes, key=level.__getitem__) for probes in found.values()])
    if shared := sum(len(probes) > 1 for probes in found.values()):
        cautions.append(
            f"For {count(shared, 'gene')} with several probes, the brightest probe is used."
        )
    a, b = graph_matrix(network, list(found)).nonzero()
    edges = _distinct(gene[a], gene[b])
    if edges.size == 0:
        raise InputError(
            "No edge of the network joins two genes of the data. "
            "Leave the network out, and each gene is joined to those most correlated with it."
        )
    return edges, cautions


def correlated_edges(noise: list[np.ndarray], neighbours: int = NEIGHBOURS) -> np.ndarray:
    """Join each gene to those with the largest |r| in residuals (..., replicate, gene)."""
    centred = np.concatenate([arm[present(arm)] for arm in noise])
    centred[np.isnan(centred)] = 0
    length = np.sqrt(sum_of_squares(centred))
    varying = np.flatnonzero(length > 0)
    if len(varying) < 2:
        raise InputError("Fewer than two genes vary between replicates.")
    unit = (centred[:, varying] / length[varying]).T.astype(np.float32)
    blocks = spans(len(unit), int(np.clip(_WORK_PER_BLOCK / unit.size, 8, _GENES_PER_BLOCK)))
    search = partial(_nearest, unit, neighbours)
    nearest = np.concatenate(run_blocks(search, blocks, "Joining genes"))
    return _distinct(np.repeat(varying, nearest.shape[1]), varying[nearest.ravel()])


def neighbourhoods(edges: np.ndarray, genes: int) -> sparse.csr_array:
    """The 0/1 matrix whose row holds a gene and its neighbours."""
    own = np.arange(genes)
    rows, columns = np.concatenate([edges, edges[::-1], [own, own]], axis=1)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (genes, genes))


def _nearest(unit: np.ndarray, neighbours: int, rows: slice) -> np.ndarray:
    closeness = np.abs(unit[rows] @ unit.T)
    each = np.arange(len(closeness))
    taken = [each + rows.start]
    for _ in range(min(neighbours, len(unit) - 1)):  # a few scans beat one partial sort
        closeness[each, taken[-1]] = -1
        taken.append(closeness.argmax(axis=1))
    return np.column_stack(taken[1:])


def _distinct(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Undirected edges without loops or repeats, sorted by their first end."""
    low, high = np.minimum(a, b)[a != b], np.maximum(a, b)[a != b]
    base = high.max(initial=0) + 1
    return np.array(np.divmod(np.unique(low * base + high), base), np.int32)
