"""The generalised TOM (GTOM) of neighbours several steps away, and the multi-node TOM (MTOM)."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.coexpression._topology.hard_threshold import unweighted_edges
from dynnetkit.coexpression._wgcna.matrices import (
    SQUARE,
    Matrix,
    connectivity_of,
    edges_of,
    mirror,
    next_stage,
    require_matrix,
    tile_size,
)
from dynnetkit.coexpression._wgcna.tom import PRODUCT, normalize, shared_neighbours
from dynnetkit.core.data import find_gene, gene_names
from dynnetkit.core.errors import InputError, check_number, some
from dynnetkit.core.work import run_blocks, steps, upper_tiles

# Products of weights below this change no overlap, and would become denormal in float32.
_NEGLIGIBLE = 1e-15


def generalized_overlap(weights: Matrix, order: int = 2) -> xr.Dataset:
    """Compute the generalised TOM (GTOM), of neighbours up to several steps away.

    With N(i) the genes within ``order`` steps of gene i::

        GTOM_ij = (|N(i) ∩ N(j)| + a_ij) / (min(|N(i)|, |N(j)|) + 1 − a_ij)

    Parameters
    ----------
    weights : xarray.Dataset or xarray.DataArray
        A result of ``hard_adjacency``.
    order : int, default 2
        The number of steps. 1 gives the usual TOM, and higher orders favour larger modules.

    Returns
    -------
    xarray.Dataset
        The matrix ``overlap(gene, other_gene)``, which ``build_tree`` takes.

    References
    ----------
    Yip AM, Horvath S (2007). Gene network interconnectedness and the generalized topological
    overlap measure. BMC Bioinformatics 8:22.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> r = dnk.coexpression.correlate(expr)
    >>> dnk.coexpression.generalized_overlap(dnk.coexpression.hard_adjacency(r, 0.5)).overlap.shape
    (400, 400)
    """
    check_number("order", order, 1, whole=True)
    edges = unweighted_edges(weights)
    require_matrix(len(edges), bytes_per_entry=8)
    tiles = upper_tiles(len(edges), tile_size(len(edges)))
    reach, product = edges.copy(), np.empty_like(edges)

    def step_further(tile: tuple[slice, slice]) -> None:
        product[tile] = (reach[tile[0]] @ edges[tile[1]].T + reach[tile]) > 0

    for _ in range(order - 1):
        run_blocks(step_further, tiles, "Widening neighbourhoods")
        np.fill_diagonal(mirror(product), 0)
        if np.array_equal(reach, product):
            break
        reach, product = product, reach
    size = connectivity_of(reach)

    def fill(tile: tuple[slice, slice]) -> None:
        shared = shared_neighbours(reach, *tile)
        normalize(shared, np.ascontiguousarray(edges[tile]), size[tile[0]], size[tile[1]])
        product[tile] = shared

    run_blocks(fill, tiles, PRODUCT)
    np.fill_diagonal(mirror(product), 1)
    finding = f"Overlaps of order {order} among {len(edges):,} genes."
    variables = {"overlap": (SQUARE, product)}
    return next_stage(weights, "generalized_overlap", variables, finding, order=order)


def multinode_overlap(weights: Matrix, genes: Iterable[str]) -> xr.Dataset:
    """Compute the multi-node topological overlap (MTOM) of a set of genes.

    For two genes it is their TOM. For m genes it is::

        (neighbours shared by all + edges within the set)
        / (the fewest neighbours shared by all but one + m (m − 1) / 2)

    Parameters
    ----------
    weights : xarray.Dataset or xarray.DataArray
        A result of ``adjacency`` or ``hard_adjacency``.
    genes : list of str
        Two or more ids or symbols.

    Returns
    -------
    xarray.Dataset
        The number ``overlap``, from 0 to 1.

    References
    ----------
    Li A, Horvath S (2007). Network neighborhood analysis with the multi-node topological overlap
    measure. Bioinformatics 23:222–231.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> found = dnk.coexpression.multinode_overlap(weights, ["G001", "G002", "G003"])
    >>> bool(0 <= found.overlap <= 1)
    True
    """
    edges = _magnitudes(weights)
    *others, last = chosen = _positions(weights, genes, fewest=2)
    overlap = _overlap_with_each(edges, others)[last]
    finding = f"{some(gene_names(weights)[chosen])} overlap by {overlap:.3g}."
    result = next_stage(weights, "multinode_overlap", {"overlap": overlap}, finding)
    return result.isel(gene=chosen)


def neighborhood(weights: Matrix, seeds: str | Iterable[str], *, size: int = 20) -> xr.Dataset:
    """Find the neighbourhood of some genes, by adding the gene with the highest MTOM each time.

    Growth stops early if no other gene is linked to the set.

    Parameters
    ----------
    weights : xarray.Dataset or xarray.DataArray
        A result of ``adjacency`` or ``hard_adjacency``.
    seeds : str or list of str
        The ids or symbols of the genes to start from.
    size : int, default 20
        How many genes to add.

    Returns
    -------
    xarray.Dataset
        For the seeds, and then the genes as they joined: the ``step`` (0 for a seed) and the set's
        ``overlap`` after it.

    References
    ----------
    Li A, Horvath S (2007). Network neighborhood analysis with the multi-node topological overlap
    measure. Bioinformatics 23:222–231.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> seed = expr.gene.values[expr.planted == 2][0]
    >>> dnk.coexpression.neighborhood(weights, seed, size=5).planted.values.tolist()
    [2, 2, 2, 2, 2, 2]
    """
    check_number("size", size, 1, whole=True)
    edges = _magnitudes(weights)
    chosen = _positions(weights, seeds, fewest=1)
    first = len(chosen)
    step, overlap = np.zeros(len(edges), np.int64), np.full(len(edges), np.nan)
    for number in steps(range(1, size + 1), "Growing the neighbourhood"):
        candidates = _overlap_with_each(edges, chosen)
        is_linked = edges[chosen].max(axis=0) > 0
        is_linked[chosen] = False
        if not is_linked.any():
            break
        chosen.append(best := int(np.argmax(np.where(is_linked, candidates, -1))))
        step[best], overlap[best] = number, candidates[best]
    names = gene_names(weights)[chosen]
    finding = f"Nearest to {some(names[:first])}: {some(names[first:], 10) or 'no gene'}."
    variables = {"step": ("gene", step), "overlap": ("gene", overlap)}
    result = next_stage(weights, "neighborhood", variables, finding, seeds=names[:first], size=size)
    return result.isel(gene=chosen)


def _overlap_with_each(edges: np.ndarray, chosen: list[int]) -> np.ndarray:
    """The multi-node overlap of the ``chosen`` genes with each other gene in turn."""
    rows = edges[chosen].astype(float)
    # Row 0 weighs each gene as a neighbour of all the chosen; row s, of all but the s-th.
    products = np.array(
        [rows.prod(axis=0), *(np.delete(rows, s, axis=0).prod(axis=0) for s in range(len(rows)))]
    )
    products[:, chosen] = 0
    products[products < _NEGLIGIBLE] = 0
    shared, *without_one = products.astype(edges.dtype) @ edges
    fewest = np.min([products[0].sum() - products[0], *without_one], axis=0)
    inside = rows[:, chosen].sum() / 2 + rows.sum(axis=0)
    return (shared + inside) / (fewest + len(chosen) * (len(chosen) + 1) / 2)


def _magnitudes(weights: Matrix) -> np.ndarray:
    edges = edges_of(weights)
    return np.abs(edges, out=edges)


def _positions(weights: Matrix, genes: str | Iterable[str], fewest: int) -> list[int]:
    is_list = isinstance(genes, Iterable) and not isinstance(genes, str)
    names = [str(gene) for gene in np.ravel(list(genes) if is_list else [genes])]
    found = {name: find_gene(weights, name) for name in names}
    if absent := [name for name, position in found.items() if position is None]:
        raise InputError(f"The network lacks {some(absent)}; it has {some(gene_names(weights))}.")
    positions = [position for position in dict.fromkeys(found.values()) if position is not None]
    if len(positions) < fewest:
        raise InputError(f"Name at least {fewest} of the network's genes, not {len(positions)}.")
    return positions
