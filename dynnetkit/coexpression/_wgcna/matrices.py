"""Genes × genes matrices, and how each stage hands its matrix and options to the next.

Each stage keeps its input, so a chain of stages holds several matrices where ``modules`` holds one.
"""

import numpy as np
import xarray as xr

from dynnetkit.core.data import annotations
from dynnetkit.core.errors import InputError
from dynnetkit.core.memory import require_memory
from dynnetkit.core.results import cautions, finish, parameters
from dynnetkit.core.work import run_blocks, spans

Matrix = xr.Dataset | xr.DataArray
SQUARE = ("gene", "other_gene")
# These stages keep each gene's connectivity, by which ``hubs`` recognises the data again.
_TOWARDS_MODULES = ("topological_overlap", "build_tree", "cut_tree", "cut_static")


def square_values(matrix: Matrix, name: str) -> np.ndarray:
    """The values of a stage's matrix ``name``, or of a bare DataArray, columns ordered as rows."""
    array = matrix.get(name) if isinstance(matrix, xr.Dataset) else matrix
    if not isinstance(array, xr.DataArray) or set(array.dims) != set(SQUARE):
        raise InputError(f"This stage needs {name}(gene, other_gene), from the stage before it.")
    genes, others = array["gene"].values, array["other_gene"].values
    if len(genes) < 2 or len(genes) != len(others) or set(genes) != set(others):
        raise InputError(f"{name} must have the same genes, two or more, along both dims.")
    if not np.array_equal(genes, others):
        array = array.sel(other_gene=genes)
    values = array.transpose(*SQUARE).values
    if max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)) > 1 + 1e-5:
        raise InputError(f"{name} must lie between -1 and 1.")
    return values


def copy_of(matrix: Matrix, name: str) -> np.ndarray:
    """A stage's matrix in memory of its own, which the next stage may overwrite."""
    values = square_values(matrix, name)
    require_matrix(len(values))
    return values.astype(np.float32, order="C")


def without_gaps(matrix: Matrix, name: str) -> np.ndarray:
    """``copy_of``, with 0 for NaN. Band by band, or the masks would double the memory."""
    values = copy_of(matrix, name)
    for rows in spans(len(values), 128):
        values[rows][np.isnan(values[rows])] = 0
    return values


def edges_of(weights: Matrix) -> np.ndarray:
    """A copy of an adjacency matrix, without gaps and without each gene's edge to itself."""
    matrix = without_gaps(weights, "adjacency")
    np.fill_diagonal(matrix, 0)
    return matrix


def next_stage(
    before: Matrix, method: str, variables: dict, finding: str, **options: object
) -> xr.Dataset:
    """A stage's result, which keeps the genes, options and cautions of the stage before."""
    if isinstance(before, xr.Dataset) and "connectivity" in before and method in _TOWARDS_MODULES:
        variables = {"connectivity": before["connectivity"].variable} | variables
    result = xr.Dataset(variables, coords=annotations(before, "gene", avoid=variables))
    if "other_gene" in result.dims:
        result = result.assign_coords(other_gene=result["gene"].values)
    return finish(
        result,
        f"coexpression.{method}",
        data=before,
        parameters=parameters(before) | options,
        finding=finding,
        cautions=cautions(before),
    )


def tile_size(genes: int) -> int:
    """Large tiles are faster in BLAS; several per side keep all threads busy to the end."""
    return int(np.clip(genes // 6, 256, 2048))


def require_matrix(genes: int, bytes_per_entry: int = 4) -> None:
    """Refuse a genes × genes matrix, with its working rows, that cannot fit in memory."""
    require_memory(
        bytes_per_entry * genes * (genes + 2 * tile_size(genes)),
        f"A network of {genes:,} genes",
        "Memory grows with the square of the number of genes: keep the most variable ones.",
    )


def connectivity_of(weights: np.ndarray) -> np.ndarray:
    """Each gene's summed edge weights, ignoring their signs."""
    return np.concatenate(
        run_blocks(
            lambda rows: np.abs(weights[rows]).sum(axis=1, dtype=np.float64),
            spans(len(weights), 128),
            "Summing edge weights",
        )
    )


def mirror(matrix: np.ndarray) -> np.ndarray:
    """Copy the upper triangle onto the lower, in place."""
    sides = spans(len(matrix), 128)

    def fill_band(number: int) -> None:
        rows = sides[number]
        for columns in sides[:number]:
            matrix[rows, columns] = matrix[columns, rows].T
        square = matrix[rows, rows]
        square[:] = np.triu(square) + np.triu(square, 1).T

    run_blocks(fill_band, range(len(sides)), "Completing the matrix")
    return matrix


def block_means(matrix: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    """``matrix`` with both axes in ``order``, shrunk to at most ``size`` a side by averaging.

    The diagonal's ones are left out.
    """
    groups = spans(len(order), -(-len(order) // size))
    starts = [group.start for group in groups]
    sums = np.array(
        [np.add.reduceat(matrix[order[group]].sum(axis=0)[order], starts) for group in groups]
    )
    genes = np.diff([*starts, len(order)])
    pairs = np.outer(genes, genes) - np.diag(genes)
    return np.divide(sums - np.diag(genes), pairs, out=np.ones(pairs.shape), where=pairs > 0)
