"""Read single cells as AnnData, without making them dense."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.core.data import annotations, check_expression, labels
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import warn
from dynnetkit.io.expression import read_expression
from dynnetkit.io.formats.cell_ranger import library_name, matrix_file, read_folder, read_hdf5
from dynnetkit.io.formats.h5ad import anndata_module
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.sheet import read_sheet, traits_for
from dynnetkit.io.source import opened
from dynnetkit.io.tables.numerals import Numerals
from dynnetkit.io.tables.table import Table, frame_table

Sheet: TypeAlias = PathLike | pd.DataFrame


def read(path: PathLike | Sequence[PathLike], cells: Sheet | Sequence[Sheet] | None = None) -> Any:
    """Read single cells from 10x Genomics files, .h5ad, or any file that holds expression.

    Parameters
    ----------
    path : str or path or list of str or path
        A Cell Ranger folder, matrix.mtx or .h5 file; an .h5ad file; or a file for
        ``dnk.read_expression``, such as a SingleCellExperiment. Several are joined on the genes
        that they share, and ``obs["library"]`` names each cell's file or folder.
    cells : str or path or pandas.DataFrame or list, optional
        A table with a row for each cell, matched by barcode, or one table for each path. A 10x
        folder's own cells.csv or metadata.csv is read by default.

    Returns
    -------
    anndata.AnnData
        The cells. A sparse matrix stays sparse. Of 10x features, only the genes are kept.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> from pathlib import Path
    >>> _ = Path("cells.csv").write_text("gene,c1,c2,c3\\nCD3E,0,4,1\\nLYZ,9,0,0\\n")
    >>> dnk.cells.read("cells.csv").shape
    (3, 2)
    """
    if not isinstance(path, list | tuple):
        return _one(path, cells)  # type: ignore[arg-type]
    sheets = list(cells) if isinstance(cells, list | tuple) else [cells] * len(path)
    if not path or len(sheets) != len(path):
        raise InputError(f"Give some paths, and one table of cells or as many; not {len(sheets)}.")
    names = [library_name(Path(one)) for one in path]
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, start=1)]
    parts = dict(zip(names, map(_one, path, sheets), strict=True))
    anndata = anndata_module("Reading cells")
    joined = anndata.concat(parts, label="library", index_unique="_", merge="same")
    if joined.n_vars == 0:
        raise InputError(f"{some(names)} have no gene in common.")
    return joined


def _one(path: PathLike, sheet: Sheet | None) -> Any:
    if matrix := matrix_file(path):
        adata = read_folder(matrix)
        beside = (matrix.with_name(name) for name in ("cells.csv", "metadata.csv"))
        sheet = next(filter(Path.is_file, beside), None) if sheet is None else sheet
    else:
        with opened(path) as source:
            adata = read_hdf5(source) if source.start().startswith(b"\x89HDF") else None
        if adata is None:
            return as_anndata(read_expression(path, sheet))
    if sheet is not None:
        ids = adata.obs_names.tolist()
        traits, doubts = traits_for(_table(sheet, ids), ids)
        adata.obs = adata.obs.assign(**traits)
        for doubt in doubts:
            warn(doubt)
    return adata


def _table(sheet: Sheet, ids: list[str]) -> Table:
    if isinstance(sheet, pd.DataFrame):
        return frame_table(sheet, "The table of cells")
    with opened(sheet) as source:
        return read_sheet(source, Numerals(), ids)


def as_anndata(data: Any) -> Any:
    """``data`` if it is an ``AnnData``; expression whose samples are cells is turned into one."""
    if hasattr(data, "obs_names"):
        return data
    if not isinstance(data, xr.DataArray):
        raise InputError(
            f"The cells must be an AnnData, not a {type(data).__name__}. Use dnk.cells.read."
        )
    expr = check_expression(data)
    obs, var = (
        pd.DataFrame(
            {name: note.values for name, note in annotations(expr, dim).items() if name != dim},
            labels(expr[dim].values).astype(object),
        )
        for dim in ("sample", "gene")
    )
    matrix = sparse.csr_matrix(expr.values.T, dtype=np.float32)
    return anndata_module("Working with cells").AnnData(matrix, obs, var)
