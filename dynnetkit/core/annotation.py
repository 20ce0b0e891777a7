"""Work with the annotations of genes and samples: find one, add symbols, merge by one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import is_raw_counts, label
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.matching import match_genes
from dynnetkit.core.results import recorded
from dynnetkit.core.traits import trait_names


def find_trait(data: xr.DataArray, name: object, option: str) -> str:
    """The sample annotation that ``option=name`` means; letter case matters only in a tie."""
    known = trait_names(data)
    alike = [trait for trait in known if trait.casefold() == str(name).strip().casefold()]
    if name in known or len(alike) == 1:
        return str(name) if name in known else alike[0]
    there = f"They have: {some(known, 12)}." if known else "They have none: give a sample sheet."
    raise InputError(f"{option}={name!r} is not an annotation of the samples. {there}")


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
    rule = "sum" if is_raw_counts(data) else "mean"
    turned = data.transpose(dim, ...)
    groups = pd.DataFrame(turned.values.reshape(len(turned), -1)).groupby(keys, sort=False)
    merged = groups.sum(min_count=1) if rule == "sum" else groups.mean()
    first = turned.isel({dim: ~pd.Index(keys).duplicated()})
    values = merged.to_numpy(copy=True).reshape(first.shape)
    return first.copy(data=values).transpose(*data.dims), rule
