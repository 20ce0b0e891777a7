"""Merge probes into genes, and technical replicates into samples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.annotation import merge_equal, with_symbols
from dynnetkit.core.data import check_either, find_trait, labels
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.results import recorded


def to_symbols(
    expr: xr.DataArray, mapping: Mapping[str, str] | pd.Series | str | None = None
) -> xr.DataArray:
    """Collapse probes or Ensembl ids to one row for each gene symbol.

    Ids without a symbol are dropped. Those that share one are averaged, or added if they are
    counts. A probe for "A /// B" stays one row, because two copies would be perfectly correlated.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    mapping : dict or pandas.Series or str, optional
        Symbols by id, as from ``dnk.read_symbols``, or the name of a gene annotation. By default,
        ``symbol``.

    Returns
    -------
    xarray.DataArray
        The data with symbols as gene ids.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> expr = xr.DataArray([[1.0], [2.0], [9.0]], {"gene": ["p1", "p2", "p3"], "sample": ["s"]})
    >>> dnk.preprocess.to_symbols(expr, {"p1": "MYC", "p2": "MYC"}).to_pandas().to_dict()
    {'s': {'MYC': 1.5}}
    """
    expr = check_either(expr)
    if isinstance(mapping, Mapping | pd.Series):
        named = {str(gene): symbol for gene, symbol in mapping.items()}
        expr, mapping = with_symbols(expr, named, "the mapping"), None
    name = "symbol" if mapping is None else str(mapping)
    if name not in expr.coords or expr[name].dims != ("gene",):
        raise InputError(
            f"The genes have no annotation {name!r}. Pass mapping=dnk.read_symbols(path), with a "
            "chip file, a two-column table or a GTF."
        )
    symbols = labels(expr[name].values)
    if not (mapped := symbols != "").any():
        raise InputError("No gene has a symbol.")
    merged, rule = _merged(expr.isel(gene=mapped), "gene", symbols[mapped])
    step = (
        f"Turned {mapped.sum():,} ids into {count(merged.sizes['gene'], 'symbol')} by their "
        f"{rule}, and dropped {(~mapped).sum():,} without one."
    )
    return recorded(merged.assign_coords(symbol=("gene", merged["gene"].values)), step)


def average_replicates(expr: xr.DataArray, by: str) -> xr.DataArray:
    """Merge technical replicates into one sample each. Counts are added, and other values averaged.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    by : str
        The annotation that the replicates share, such as the animal.

    Returns
    -------
    xarray.DataArray
        One sample for each value of ``by``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import xarray as xr
    >>> expr = xr.DataArray([[1.0, 2, 7]], {"mouse": ("sample", list("aab"))}, ("gene", "sample"))
    >>> dnk.preprocess.average_replicates(expr, "mouse").values.tolist()
    [[1.5, 7.0]]
    """
    expr = check_either(expr)
    name = find_trait(expr, by, "by")
    keys = labels(expr[name].values)
    merged, rule = _merged(expr, "sample", np.where(keys == "", expr["sample"].values, keys))
    step = (
        f"Took the {rule} of the samples of each {name}, which leaves {merged.sizes['sample']:,}."
    )
    return recorded(merged, step)


def _merged(data: xr.DataArray, dim: str, keys: np.ndarray) -> tuple[xr.DataArray, str]:
    """Merge under the keys as ids, keeping the annotations on which merged items agree."""
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    disputed = [
        name
        for name, coord in data.coords.items()
        if dim in coord.dims and not coord.variable.equals(coord.variable.isel({dim: first[kind]}))
    ]
    merged, rule = merge_equal(data.drop_vars(disputed), dim, keys)
    return merged.assign_coords({dim: keys[np.sort(first)].astype(str)}), rule
