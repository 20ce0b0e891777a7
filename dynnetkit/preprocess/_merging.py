"""Merge probes into genes, and technical replicates into samples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.annotation import find_trait, labels, merge_equal, with_symbols
from dynnetkit.core.data import check_either
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.results import recorded


def to_symbols(
    expr: xr.DataArray, mapping: Mapping[str, str] | pd.Series | str | None = None
) -> xr.DataArray:
    """One row for each gene symbol. Ids without one are dropped; those that share one, averaged.

    ``mapping`` goes from ids to symbols, as from ``dnk.read_symbols``, or names a gene annotation;
    by default it is the coordinate ``symbol``. Read counts are added instead of averaged. A probe
    for "A /// B" stays one row, as two copies of it would be perfectly correlated.

    >>> expr = xr.DataArray([[1.0], [2.0], [9.0]], {"gene": ["p1", "p2", "p3"], "sample": ["s"]})
    >>> to_symbols(expr, {"p1": "MYC", "p2": "MYC"}).to_pandas().to_dict()
    {'s': {'MYC': 1.5}}
    """
    expr = check_either(expr, counts_allowed=True)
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
    """One sample for each value of the annotation ``by``, such as the animal. Counts are added.

    Technical replicates left apart would pass for independent samples, and make every p-value
    too small.
    """
    expr = check_either(expr, counts_allowed=True)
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
