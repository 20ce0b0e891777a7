"""AnnData, in memory or as .h5ad: samples are its rows, and genes its columns."""

from types import ModuleType
from typing import Any

import pandas as pd
from scipy import sparse

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.memory import require_memory
from dynnetkit.io.netcdf import check_self_contained
from dynnetkit.io.source import Source
from dynnetkit.io.tables.table import Contents, frame_table


def anndata_module(purpose: str) -> ModuleType:
    """The optional package anndata, or an error that says how to install it."""
    try:
        import anndata
    except ImportError as error:
        raise InputError(f'{purpose} needs: pip install "dynnetkit[anndata]"') from error
    return anndata


def read_anndata(source: Source) -> Any:
    """The ``AnnData`` in an .h5ad file. A sparse matrix stays sparse."""
    anndata = anndata_module(f"Reading {source.name}")
    try:
        check_self_contained(source.file, source.name)
        return anndata.read_h5ad(source.file)
    except InputError:
        raise
    except Exception as error:  # h5py and anndata raise a dozen kinds
        raise InputError(f"{source.name} is damaged, or is not an AnnData file.") from error


def matrices(data: Any) -> dict[str, tuple[Any, pd.DataFrame]]:
    """Each matrix of an ``AnnData`` by name, with the table of its genes."""
    found = {} if data.X is None else {"X": (data.X, data.var)}
    if data.raw is not None:
        found["raw"] = data.raw.X, data.raw.var
    return found | {name: (layer, data.var) for name, layer in data.layers.items() if name}


def with_symbol_column(genes: pd.DataFrame) -> pd.DataFrame:
    """The genes' table, with the symbols of CELLxGENE, scanpy or 10x as ``symbol``."""
    named = [name for name in ("symbol", "feature_name", "gene_symbols") if name in genes]
    return genes.rename(columns={named[0]: "symbol"}) if named else genes


def anndata_contents(data: Any, name: str, layer: str | None = None) -> Contents:
    """``X``, ``raw`` or a layer as a dense table, with ``obs`` and ``var`` as annotations."""
    if (layer or "X") not in (known := matrices(data)):
        raise InputError(f"{name} has no {layer or 'X'}. Choose with name= from: {some(known)}.")
    matrix, genes = known[layer or "X"]
    way_out = "Sum its cells first, with dnk.cells.pseudobulk or dnk.cells.metacells."
    require_memory(32 * data.n_obs * len(genes), name, way_out)
    values = matrix.toarray() if sparse.issparse(matrix) else matrix[:]
    notes = with_symbol_column(genes).rename_axis("gene")
    frame = pd.concat([notes, pd.DataFrame(values.T, notes.index, data.obs_names)], axis=1)
    annotations = [*range(1, notes.shape[1] + 1)]
    return Contents(frame_table(frame, name), "rows", annotations, [frame_table(data.obs, name)])
