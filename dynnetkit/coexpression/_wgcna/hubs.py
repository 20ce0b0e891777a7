"""Intramodular connectivity, and the hub genes that have the most of it."""

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import soften
from dynnetkit.coexpression._wgcna.labels import label_variables, members, module_label
from dynnetkit.coexpression._wgcna.soft_threshold import connectivity_by_power
from dynnetkit.core.data import annotations, check_expression, gene_names, select
from dynnetkit.core.errors import check_number
from dynnetkit.core.results import check_result, finish, parameters
from dynnetkit.core.stats.correlation import Profiles

_SMALLEST_MODULE = 3


def intramodular_connectivity(result: xr.Dataset, expr: xr.DataArray) -> xr.Dataset:
    """Split each gene's connectivity into the part inside its module and the rest.

    ``result`` comes from ``modules(expr)``. Returns ``k_total``, ``k_within``, ``k_outside``,
    ``k_difference`` (within minus outside) and ``own_kme`` along ``gene``. As in R, unassigned
    genes count as one more module.
    """
    values, labels = analysed_values(result, expr), result["label"].values
    within = np.full(len(labels), np.nan)
    for genes in members(np.where(result["dropped"].values == "", labels + 1, 0)).values():
        within[genes] = connectivity_among(values[genes], result)
    total = result["connectivity"].values
    own_kme = np.full(len(labels), np.nan)
    for column, genes in enumerate(members(labels).values()):
        own_kme[genes] = result["kme"].values[genes, column]
    variables = {
        **label_variables(labels),
        "k_total": ("gene", total),
        "k_within": ("gene", within),
        "k_outside": ("gene", total - within),
        "k_difference": ("gene", 2 * within - total),
        "own_kme": ("gene", own_kme),
    }
    share = np.nansum(within[labels > 0]) / (np.nansum(total) or 1)
    return finish(
        xr.Dataset(variables, coords=annotations(result, "gene", avoid=variables)),
        "coexpression.intramodular_connectivity",
        data=result,
        parameters=parameters(result),
        finding=f"{share:.0%} of all edge weight lies within modules.",
    )


def hubs(result: xr.Dataset, expr: xr.DataArray, *, top: int = 10) -> xr.Dataset:
    """The ``top`` genes of each module by intramodular connectivity, with their ``hub_rank``.

    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(modules=3)
    >>> hubs(dnk.coexpression.modules(expr, power=6), expr, top=2).label.values.tolist()
    [1, 1, 2, 2, 3, 3]
    """
    check_number("top", top, 1, whole=True)
    table = intramodular_connectivity(result, expr)
    labels, within = table["label"].values, table["k_within"].values
    rank = np.zeros(len(labels), np.int64)
    for genes in members(labels).values():
        rank[genes[np.argsort(-within[genes], kind="stable")]] = np.arange(1, len(genes) + 1)
    chosen = table.assign(hub_rank=("gene", rank)).isel(gene=(rank > 0) & (rank <= top))
    chosen = chosen.sortby(["label", "hub_rank"])
    first = chosen.isel(gene=chosen["hub_rank"].values == 1)
    leaders = zip(gene_names(first), first["color"].values, strict=True)
    return finish(
        chosen,
        "coexpression.hubs",
        data=result,
        parameters=parameters(result) | {"top": top},
        finding=f"Top hubs: {', '.join(f'{name} ({color})' for name, color in leaders) or 'none'}.",
    )


def module_genes(result: xr.Dataset, expr: xr.DataArray, module: int | str) -> xr.Dataset:
    """One module's genes from the strongest hub down, with ``k_within`` and ``kme``."""
    label = module_label(result, module)
    genes = np.flatnonzero(result["label"].values == label)
    within = connectivity_among(analysed_values(result, expr)[genes], result)
    table = result[["kme", "connectivity"]].sel(module=label).isel(gene=genes)
    return table.assign(k_within=("gene", within)).isel(gene=np.argsort(-within, kind="stable"))


def hub_network(
    result: xr.Dataset,
    expr: xr.DataArray,
    module: int | str,
    *,
    top: int = 24,
    threshold: float = 0.0,
) -> nx.Graph:
    """The graph among a module's ``top`` hubs, strongest first. ``module`` is a label or colour.

    Edges whose ``correlation`` is at least ``threshold`` in size also carry their ``weight``.
    Nodes carry ``name``, ``module``, ``k_within`` and ``kme``.
    """
    check_number("top", top, 1, whole=True)
    check_number("threshold", threshold, 0, 1)
    table = module_genes(result, expr, module).isel(gene=slice(top))
    ids, options = table["gene"].values.tolist(), parameters(result)
    rows = result.indexes["gene"].get_indexer(ids)
    r = profiles_for(analysed_values(result, expr)[rows], result).matrix()
    weights = soften(r.copy(), options["power"], options["network"])

    graph = nx.Graph(module=table["module_color"].item(), label=table["module"].item())
    for gene, name, within, kme in zip(
        ids, gene_names(table), table["k_within"].values, table["kme"].values, strict=True
    ):
        graph.add_node(
            gene,
            name=str(name),
            module=graph.graph["module"],
            k_within=float(within),
            kme=float(kme),
        )
    for i, j in np.argwhere(np.triu((np.abs(r) >= threshold) & (weights > 0))):
        graph.add_edge(ids[i], ids[j], weight=float(weights[i, j]), correlation=float(r[i, j]))
    return graph


def analysed_values(result: xr.Dataset, expr: xr.DataArray) -> np.ndarray:
    """The result's genes, on the samples that its network was built on."""
    bare = expr.reset_coords(drop=True) if isinstance(expr, xr.DataArray) else expr
    return analysed(result, bare).values


def analysed(result: xr.Dataset, expr: xr.DataArray) -> xr.DataArray:
    """``analysed_values`` with its labels."""
    check_result(result, "coexpression.modules")
    is_used = ~np.isnan(result["eigengene"].values).any(axis=0)
    samples = xr.Dataset(coords={"sample": result.indexes["sample"][is_used]})
    return select(select(check_expression(expr), result, "gene"), samples, "sample")


def profiles_for(values: np.ndarray, result: xr.Dataset) -> Profiles:
    """``values`` made ready for the correlation that built ``result``."""
    options = parameters(result)
    return Profiles(
        values, options["correlation"], max_outliers=options["max_outliers"], dtype=np.float32
    )


def connectivity_among(values: np.ndarray, result: xr.Dataset) -> np.ndarray:
    """Each row's summed weights to the other rows, in the network that built ``result``."""
    if len(values) < _SMALLEST_MODULE:
        return np.zeros(len(values))
    options = parameters(result)
    tiles, power = profiles_for(values, result).tile, np.array([options["power"]])
    return connectivity_by_power(tiles, len(values), power, options["network"])[0]
