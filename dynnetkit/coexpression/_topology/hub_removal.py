"""What is left of a network as its hubs, or random genes, are taken out."""

from functools import partial

import numpy as np
import xarray as xr
from scipy import sparse

from dynnetkit.coexpression._topology.hard_threshold import unweighted_edges
from dynnetkit.coexpression._wgcna.matrices import Matrix
from dynnetkit.core.compiled import kernel
from dynnetkit.core.errors import check_number
from dynnetkit.core.results import cautions, finish, parameters
from dynnetkit.core.work import Seed, block_seeds, run_blocks, seed_of

_POINTS = 101


def removal_response(weights: Matrix, *, repeats: int = 40, rng: Seed = 0) -> xr.Dataset:
    """Measure how a network falls apart as its hubs, or random genes, are removed.

    A scale-free network tolerates random losses, but breaks up without its hubs.

    Parameters
    ----------
    weights : xarray.Dataset or xarray.DataArray
        A result of ``hard_adjacency``.
    repeats : int, default 40
        The number of random orders.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    xarray.Dataset
        Along ``removed``, the share of genes taken out, and ``order``, which is "hubs" or "random".

        - ``largest_component(order, removed)``: the share of all genes in the largest connected
          part.
        - ``edges_left(order, removed)``: the share of the edges that remain.
        - ``random_low(removed)``, ``random_high(removed)``: the middle 90% of the random orders'
          largest components.

    References
    ----------
    Albert R, Jeong H, Barabási AL (2000). Error and attack tolerance of complex networks. Nature
    406:378–382.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> r = dnk.coexpression.correlate(expr)
    >>> left = dnk.coexpression.removal_response(dnk.coexpression.hard_adjacency(r, 0.5)).edges_left
    >>> bool(left.sel(order="hubs")[20] < left.sel(order="random")[20])
    True
    """
    check_number("repeats", repeats, 1, whole=True)
    seed = seed_of(rng)
    edges = sparse.csr_array(unweighted_edges(weights))
    genes = edges.shape[0]
    orders = [np.random.default_rng(one).permutation(genes) for one in block_seeds(seed, repeats)]
    hubs_first = orders[0][np.argsort(-np.diff(edges.indptr)[orders[0]], kind="stable")]
    response = partial(_rebuild, edges.indptr, edges.indices)
    curves = np.array(run_blocks(response, [hubs_first, *orders], "Removing genes"))
    removed = np.unique(np.linspace(0, genes, _POINTS).round().astype(int))
    largest, left = curves[:, 0, removed] / genes, curves[:, 1, removed] / (edges.nnz / 2 or 1)

    low, high = np.quantile(largest[1:], [0.05, 0.95], axis=0)
    dims = ("order", "removed")
    result = xr.Dataset(
        {
            "largest_component": (dims, [largest[0], largest[1:].mean(axis=0)]),
            "edges_left": (dims, [left[0], left[1:].mean(axis=0)]),
            "random_low": ("removed", low),
            "random_high": ("removed", high),
        },
        coords={"order": ["hubs", "random"], "removed": removed / genes},
    )
    hubs, random = (
        removed[np.argmax(size <= size[0] / 2)] / genes
        for size in result["largest_component"].values
    )
    return finish(
        result,
        "coexpression.removal_response",
        data=weights,
        parameters=parameters(weights) | {"repeats": repeats},
        finding=f"The largest connected component halves after removing {hubs:.0%} of the genes, "
        f"hubs first, or {random:.0%} of them at random."
        if edges.nnz
        else "The network has no edges.",
        cautions=cautions(weights),
        seed=seed,
    )


@kernel
def _rebuild(starts: np.ndarray, neighbours: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The largest component and the edges after each removal, found by putting genes back.

    Joining components is cheap (union-find) where splitting them is not, hence the reverse.
    """
    genes = len(order)
    parent, size = np.full(genes, -1), np.ones(genes)  # -1: not back yet
    response = np.zeros((2, genes + 1))
    largest, edges = 0.0, 0.0
    for removed in range(genes - 1, -1, -1):
        gene = order[removed]
        parent[gene] = gene
        for place in range(starts[gene], starts[gene + 1]):
            root = np.int64(neighbours[place])
            if parent[root] < 0:
                continue
            edges += 1
            while parent[root] != root:
                parent[root] = parent[parent[root]]
                root = parent[root]
            if root != gene:
                parent[root] = gene
                size[gene] += size[root]
        largest = max(largest, size[gene])
        response[0, removed], response[1, removed] = largest, edges
    return response
