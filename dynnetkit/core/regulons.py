"""Regulators and their known targets, as a signed matrix over the genes of the data."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.core.errors import InputError
from dynnetkit.core.gene_ids import id_kind
from dynnetkit.core.matching import GeneSets, check_graph, check_sets, match_genes

Targets: TypeAlias = GeneSets | nx.Graph | pd.DataFrame
_SIGN_NAMES = ("sign", "mor", "weight")
_REPRESSION = ("-", "repress", "inhibit", "down", "negative")


def target_weights(
    data: xr.DataArray | xr.Dataset, known: Targets
) -> tuple[np.ndarray, sparse.csr_array, list[str]]:
    """The regulators that have a target in the data, their (regulator, gene) weights; cautions."""
    regulons = _regulons(known)
    genes = (gene for targets in regulons.values() for gene in targets)
    try:
        found, cautions = match_genes(data, genes, "the regulators' targets")
    except InputError as error:
        raise InputError(f"{error}{_symbol_advice(data)}") from None
    rows = {
        str(name): row
        for name, targets in regulons.items()
        if (row := {p: w for gene, w in targets.items() if w for p in found.get(gene, ())})
    }
    weights = np.array([weight for row in rows.values() for weight in row.values()], float)
    places = np.array([place for row in rows.values() for place in row], np.int64)
    starts = np.cumsum([0, *map(len, rows.values())])
    matrix = sparse.csr_array((weights, places, starts), (len(rows), data.sizes["gene"]))
    return np.array(list(rows), str), matrix, cautions


def _symbol_advice(data: xr.DataArray | xr.Dataset) -> str:
    if (kind := id_kind(data["gene"].values)) is None or "symbol" in data.coords:
        return ""
    return f" Those are {kind} ids: give them symbols with dnk.datasets.add_symbols(course)."


def _regulons(known: Targets) -> Mapping[Any, Mapping[Hashable, float]]:
    if isinstance(known, pd.DataFrame):
        if len(known.select_dtypes(["number", "bool"]).columns) < len(known.columns):
            raise InputError(
                "A table of regulators must hold only numbers, with the genes as its index and a "
                "column for each regulator. Read a list of edges with dnk.read_network."
            )
        table = known.astype(float).fillna(0).rename(index=str)
        return {name: column[column != 0].to_dict() for name, column in table.items()}
    if isinstance(known, Mapping):
        return {name: dict.fromkeys(genes, 1.0) for name, genes in check_sets(known).items()}
    regulons: dict[Hashable, dict[Hashable, float]] = {}
    for name, targets in check_graph(known).adjacency():
        for gene, edge in targets.items():
            repeats = edge.values() if known.is_multigraph() else [edge]
            regulons.setdefault(name, {})[str(gene)] = sum(map(_weight, repeats)) / len(repeats)
    return regulons


def _weight(edge: Mapping[str, Any]) -> float:
    """An edge's signed weight; 1 if it states none."""
    value = next((edge[name] for name in _SIGN_NAMES if name in edge), 1.0)
    try:
        return float(value) if abs(float(value)) < np.inf else 1.0
    except (TypeError, ValueError):
        return -1.0 if str(value).strip().lower().startswith(_REPRESSION) else 1.0
