"""Write modules back into an AnnData, for scanpy's plots."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.cells._matrix import cells_of
from dynnetkit.cells._read import as_anndata
from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import match_genes


def annotate(adata: Any, result: xr.Dataset, *, layer: str | None = None) -> Any:
    """Add modules to a copy of an AnnData: each gene's module and kME, and each cell's scores.

    A cell's score is the mean of the module's genes, as z-scores of their log values, weighted by
    their module membership (kME). So it rises with the eigengene, also in an unsigned module.

    Parameters
    ----------
    adata : anndata.AnnData or xarray.DataArray
        The cells, as from ``read`` or scanpy, or expression whose samples are cells.
    result : xarray.Dataset
        A result of ``dnk.coexpression.modules``, from these cells or from other data.
    layer : str, optional
        The matrix to use: a layer, ``"X"`` or ``"raw"``. By default, whichever holds the counts.

    Returns
    -------
    anndata.AnnData
        A copy with these additions.

        - ``var["module"]``, ``var["kme"]``: each gene's module colour, and its kME in that module.
          Genes that were not analysed have none, and unassigned ones are grey.
        - ``varm["kme"]``: its kME in every module.
        - ``obsm["module_scores"]``: each cell's score for each module. The scores are also in
          ``obs``, as in ``scanpy.pl.umap(adata, color="module_blue")``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> adata = dnk.simulate.cells()
    >>> result = dnk.coexpression.modules(dnk.cells.metacells(adata))
    >>> dnk.cells.annotate(adata, result).obsm["module_scores"].columns.tolist()
    ['turquoise', 'blue', 'brown']
    """
    if not isinstance(result, xr.Dataset) or "kme" not in result:
        raise InputError("This needs a result of dnk.coexpression.modules.")
    adata = as_anndata(adata)
    cells, colors = cells_of(adata, layer), result["module_color"].values.tolist()
    kme = result["kme"].transpose("gene", "module").values
    own = np.where(result["label"].values[:, None] == result["module"].values, kme, 0)

    is_assigned = result["label"].values > 0
    rows = _rows_in(result, cells.genes.index)
    genes = np.flatnonzero((rows >= 0) & is_assigned[rows])
    logs = cells.logs(genes).astype(np.float64)
    mean = logs.mean(axis=0)
    sd = np.sqrt(np.maximum(logs.power(2).mean(axis=0) - mean**2, 0))
    weights = np.nan_to_num(own[rows[genes]]) * (sd > 1e-6)[:, None]
    total = np.abs(weights).sum(axis=0)
    weights /= np.where(sd > 1e-6, sd, 1)[:, None]
    scores = (logs @ weights - mean @ weights) / np.where(total > 0, total, np.nan)

    copy = adata.to_memory(copy=True)
    rows = _rows_in(result, copy.var_names)
    is_known = rows >= 0
    module = np.where(is_known, result["color"].values[rows], None)  # type: ignore[call-overload]
    copy.var["module"] = pd.Categorical(module)
    copy.var["kme"] = np.where(is_known & is_assigned[rows], own.sum(axis=1)[rows], np.nan)
    every = np.where(is_known[:, None], kme[rows], np.nan)
    copy.varm["kme"] = pd.DataFrame(every, copy.var_names, colors)
    copy.obsm["module_scores"] = table = pd.DataFrame(scores, copy.obs_names, colors)
    copy.obs = copy.obs.assign(**{f"module_{color}": table[color].to_numpy() for color in colors})
    return copy


def _rows_in(result: xr.Dataset, genes: pd.Index) -> np.ndarray:
    """Each gene's place in the result, by id or symbol; -1 if it has none."""
    found, _ = match_genes(result, genes, "the cells")
    return np.array([found.get(gene, [-1])[0] for gene in genes])
