"""AnnData, in memory or as .h5ad: samples are its rows, and genes its columns."""

from typing import Any

import pandas as pd
from scipy import sparse

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.memory import require_memory
from dynnetkit.io.netcdf import check_self_contained
from dynnetkit.io.source import Source
from dynnetkit.io.tables.table import Contents, frame_table


def read_h5ad(source: Source, layer: str | None) -> Contents:
    """``X``, or the named ``layer``, with ``obs`` and ``var`` as annotations."""
    try:
        import anndata
    except ImportError as error:
        raise InputError(
            f'Reading {source.name} needs: pip install "dynnetkit[anndata]"'
        ) from error
    try:
        check_self_contained(source.file, source.name)
        data = anndata.read_h5ad(source.file)
    except InputError:
        raise
    except Exception as error:  # h5py and anndata raise a dozen kinds
        raise InputError(f"{source.name} is damaged, or is not an AnnData file.") from error
    return anndata_contents(data, source.name, layer)


def anndata_contents(data: Any, name: str, layer: str | None = None) -> Contents:
    """The same for an ``AnnData`` object."""
    matrix = data.X if layer is None else data.layers.get(layer)
    if matrix is None:
        layers = some(data.layers) or "none"
        raise InputError(f"{name} has no {layer or 'X'}. Its layers, for name=, are: {layers}.")
    require_memory(32 * data.n_obs * data.n_vars, name, "Sum its cells into samples first.")
    values = matrix.toarray() if sparse.issparse(matrix) else matrix[:]
    notes = data.var.rename_axis("gene")
    frame = pd.concat([notes, pd.DataFrame(values.T, notes.index, data.obs_names)], axis=1)
    annotations = [*range(1, notes.shape[1] + 1)]
    return Contents(frame_table(frame, name), "rows", annotations, [frame_table(data.obs, name)])
