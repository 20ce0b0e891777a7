"""Work with the annotations of genes and samples: add symbols, or merge by one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import label
from dynnetkit.core.design.facts import scale_of
from dynnetkit.core.matching import match_genes
from dynnetkit.core.results import recorded


def with_symbols(data: xr.DataArray, symbols: Mapping[str, str], what: str) -> xr.DataArray:
    """``data`` with the coordinate ``symbol``; ids match without letter case or version."""
    found, cautions = match_genes(data.drop_vars("symbol", errors="ignore"), symbols, what)
    column = [""] * data.sizes["gene"]
    for gene, positions in found.items():
        for position in positions:
            column[position] = label(symbols[str(gene)])
    step = f"Found symbols for {sum(map(bool, column)):,} of {len(column):,} ids in {what}."
    data = data.assign_coords(symbol=("gene", np.array(column, str)))
    return recorded(data, step, cautions=cautions)


def merge_equal(data: xr.DataArray, dim: str, keys: np.ndarray) -> tuple[xr.DataArray, str]:
    """Merge the genes or samples that share a key, in order of first appearance.

    Read counts are added, so that they stay counts; other values are averaged. The rule, "sum"
    or "mean", is returned too. Annotations are those of the first of each kind.
    """
    rule = "sum" if scale_of(data) == "counts" else "mean"
    turned = data.transpose(dim, ...)
    groups = pd.DataFrame(turned.values.reshape(len(turned), -1)).groupby(keys, sort=False)
    merged = groups.sum(min_count=1) if rule == "sum" else groups.mean()
    first = turned.isel({dim: ~pd.Index(keys).duplicated()})
    values = merged.to_numpy(copy=True).reshape(first.shape)
    if dim == "sample":  # the merged samples are deeper
        first.attrs = {name: note for name, note in first.attrs.items() if name != "size_factors"}
    return first.copy(data=values).transpose(*data.dims), rule
