"""The topological overlap matrix (TOM): two genes are close if they share their neighbours.

With edge weights a (zero diagonal) and connectivity k_i = sum_u |a_iu|,

    overlap_ij = |sum_u a_iu a_uj + a_ij| / (min(k_i, k_j) + 1 - |a_ij|)

Weights with signs give the signed overlap, in which neighbours that disagree cancel.
"""

from collections.abc import Callable

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.matrices import (
    SQUARE,
    Matrix,
    connectivity_of,
    edges_of,
    mirror,
    next_stage,
    tile_size,
)
from dynnetkit.coexpression._wgcna.tom_skipping import Plan, reorder
from dynnetkit.core.compiled import kernel
from dynnetkit.core.work import check_cancelled, spans, stream_blocks, upper_tiles

OVERLAPS = ("unsigned", "signed")
PRODUCT = "Finding shared neighbours"
_TERMS_AT_ONCE = 3072
# With fewer genes, or less to skip, reordering costs more than skipping saves.
_FEWEST_GENES_TO_SKIP, _LEAST_SHARE_TO_SKIP = 10_000, 0.15


def topological_overlap(weights: Matrix) -> xr.Dataset:
    """Compute the topological overlap matrix (TOM): how far two genes share their neighbours.

    With edge weights a and connectivity k = Σ |a|::

        TOM_ij = |Σ_u a_iu a_uj + a_ij| / (min(k_i, k_j) + 1 − |a_ij|)

    Parameters
    ----------
    weights : xarray.Dataset or xarray.DataArray
        A result of ``adjacency`` or ``hard_adjacency``.

    Returns
    -------
    xarray.Dataset
        The matrix ``overlap(gene, other_gene)``, from 0 to 1, and each gene's ``connectivity``.

    Notes
    -----
    From 10,000 genes on, parts of the sum that cannot change any value by more than 0.0001 are
    skipped.

    References
    ----------
    Ravasz E, Somera AL, Mongru DA, Oltvai ZN, Barabási AL (2002). Hierarchical organization of
    modularity in metabolic networks. Science 297:1551–1555.

    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> tom = dnk.coexpression.topological_overlap(weights)
    >>> tom.overlap.shape
    (400, 400)
    """
    matrix = edges_of(weights)
    mirror(to_overlap(matrix, connectivity_of(matrix)))
    finding = f"The topological overlap matrix (TOM) of {len(matrix):,} genes."
    return next_stage(weights, "topological_overlap", {"overlap": (SQUARE, matrix)}, finding)


def shared_neighbours(weights: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """One tile of ``weights @ weights``, summed in parts so that it can be cancelled soon."""
    first, *rest = spans(len(weights), _TERMS_AT_ONCE)
    shared = weights[rows, first] @ weights[columns, first].T
    for part in rest:
        check_cancelled()
        shared += weights[rows, part] @ weights[columns, part].T
    return shared


def to_overlap(weights: np.ndarray, connectivity: np.ndarray) -> np.ndarray:
    """Replace the upper triangle of symmetric ``weights`` with topological overlaps."""
    genes = len(weights)
    plan = Plan(weights, connectivity) if genes >= _FEWEST_GENES_TO_SKIP else None
    if plan is None or plan.share_skipped < _LEAST_SHARE_TO_SKIP:
        _fill_bands(weights, connectivity, upper_tiles(genes, tile_size(genes)), shared_neighbours)
    else:
        reorder(weights, plan.order)
        _fill_bands(weights, connectivity[plan.order], plan.tiles, plan.shared_neighbours)
        reorder(mirror(weights), np.argsort(plan.order))
    np.fill_diagonal(weights, 1)
    return weights


def _fill_bands(
    weights: np.ndarray,
    connectivity: np.ndarray,
    tiles: list[tuple[slice, slice]],
    product: Callable[[np.ndarray, slice, slice], np.ndarray],
) -> None:
    """Turn the upper triangle into overlaps, from the top down.

    One buffer is enough: a band of rows is needed only by its own and earlier bands of the upper
    triangle, so it can be overwritten as soon as its own overlaps are known.
    """

    def overlap_tile(tile: tuple[slice, slice]) -> np.ndarray:
        rows, columns = tile
        shared = product(weights, rows, columns)
        direct = np.ascontiguousarray(weights[rows, columns])
        normalize(shared, direct, connectivity[rows], connectivity[columns])
        return shared

    band = []
    for number, block in enumerate(stream_blocks(overlap_tile, tiles, PRODUCT)):
        rows, columns = tiles[number]
        band.append(block)
        if columns.stop == len(weights):
            np.concatenate(band, axis=1, out=weights[rows, rows.start :])
            band.clear()


@kernel
def normalize(
    shared: np.ndarray, direct: np.ndarray, k_rows: np.ndarray, k_columns: np.ndarray
) -> None:
    """Turn a tile of shared neighbours into overlaps, in place."""
    for i in range(shared.shape[0]):
        for j in range(shared.shape[1]):
            most = min(k_rows[i], k_columns[j]) + 1 - abs(direct[i, j])
            shared[i, j] = abs(shared[i, j] + direct[i, j]) / most
