"""Match the genes of two or more data sets, and keep those that are usable in all."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.options import check_power
from dynnetkit.coexpression._wgcna.soft_threshold import scan_powers
from dynnetkit.coexpression._wgcna.usable_genes import Usable, network_values, usable_part
from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import match_genes
from dynnetkit.core.results import Labelled, cautions, quietly

_MOST_UNMENTIONED = 0.1
_FEWEST_GENES = 4


def partners(first: Labelled, second: Labelled) -> tuple[np.ndarray, list[str]]:
    """For each gene of ``first``, its position in ``second`` or -1; and cautions.

    Genes pair by id or, if the ids are of different kinds, by symbol. Where several probes share
    a symbol, the first of each side stands for it.
    """
    if first.get_index("gene").equals(second.get_index("gene")):
        return np.arange(first.sizes["gene"]), []
    names = first["gene"].values.tolist()
    try:
        found, _ = match_genes(second, names, "the first data set")
    except InputError:
        if "symbol" not in first.coords:
            raise
        names = gene_names(first).tolist()
        found, _ = match_genes(second, names, "the first data set")
    wanted = np.array([found.get(name, [-1])[0] for name in names])
    _, earliest = np.unique(wanted, return_index=True)
    position = np.full(len(names), -1)
    position[earliest] = wanted[earliest]
    shared = int(np.sum(position >= 0))
    if shared < (1 - _MOST_UNMENTIONED) * len(names):
        return position, [f"Only {shared:,} of the {len(names):,} genes are in both data sets."]
    return position, []


def values_like(first: Labelled, second: xr.DataArray) -> tuple[np.ndarray, list[str]]:
    """The expression in ``second`` of the genes of ``first``, NaN where absent; and cautions."""
    position, cautions = partners(first, second)
    return np.where(position[:, None] >= 0, second.values[position], np.nan), cautions


def usable_in_all(
    sets: Mapping[str, xr.DataArray], correlation: str, max_outliers: float
) -> tuple[list[Usable], list[str]]:
    """Each set's usable part, with the same rows in each, labelled by the first set's genes.

    The cautions of each set start with its name.
    """
    first, *others = (network_values(expr) for expr in sets.values())
    aligned, notes = [first], []
    is_shared = np.ones(len(first), bool)
    for other in others:
        position, doubts = partners(first, other)
        is_shared &= position >= 0
        ids = {"gene": first["gene"].values}
        aligned.append(other[position].assign_coords(ids))
        notes += doubts

    each = []
    dropped = np.where(is_shared, "", "not in all").astype("U14")
    for name, expr in zip(sets, aligned, strict=True):
        each.append(usable := usable_part(expr[is_shared], correlation, max_outliers))
        notes += [f"In {name}: {note[0].lower()}{note[1:]}" for note in usable.cautions]
        dropped[is_shared] = np.where(usable.genes, dropped[is_shared], usable.dropped)
    kept = (dropped == "")[is_shared]
    if kept.sum() < _FEWEST_GENES:
        raise InputError(f"Only {kept.sum()} genes vary and are mostly present in every data set.")
    return [
        replace(
            one,
            expr=expr,
            dropped=dropped,
            profiles=one.profiles.alike(one.values[kept[one.genes]]),
        )
        for one, expr in zip(each, aligned, strict=True)
    ], notes


def common_power(sets: list[Usable], power: float | None, network: str) -> tuple[float, list[str]]:
    """``power`` or, without one, the highest that ``soft_threshold`` suggests for any set."""
    if power is not None:
        check_power(power)
        return power, []
    with quietly():
        scans = [scan_powers(usable, network) for usable in sets]
    notes = [
        note
        for scan, usable in zip(scans, sets, strict=True)
        for note in cautions(scan)
        if note not in usable.cautions
    ]
    return max(scan["suggested_power"].item() for scan in scans), notes
