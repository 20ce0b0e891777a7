"""Intramodular connectivity, and the hub genes that have the most of it."""

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import soften
from dynnetkit.coexpression._wgcna.labels import label_variables, members, module_label
from dynnetkit.coexpression._wgcna.module_summary import module_eigengenes
from dynnetkit.coexpression._wgcna.options import NetworkOptions
from dynnetkit.coexpression._wgcna.soft_threshold import connectivity_by_power
from dynnetkit.coexpression._wgcna.usable_genes import network_values, usable_part
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import annotations, gene_names, select
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.results import check_result, finish, parameters, quietly
from dynnetkit.core.stats.correlation import Profiles

_SMALLEST_MODULE = 3
_GENES_CHECKED = 500
_WITH_MODULES = (
    "modules",
    "cut_tree",
    "cut_static",
    "module_eigengenes",
    "trim_modules",
    "merge_modules",
)


def intramodular_connectivity(result: xr.Dataset, expr: xr.DataArray) -> xr.Dataset:
    """Split each gene's connectivity into the part inside its module and the rest.

    As in R, the unassigned genes count as one more module.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``, or of a stage that gives modules, such as ``merge_modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.

    Returns
    -------
    xarray.Dataset
        Along ``gene``, beside its ``label`` and ``color``.

        - ``k_total``, ``k_within``, ``k_outside``: its summed edge weights to all genes, to its own
          module, and to the rest.
        - ``k_difference``: within minus outside.
        - ``own_kme``: its correlation with its own module's eigengene.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> k = dnk.coexpression.intramodular_connectivity(result, expr)
    >>> bool((k.k_within <= k.k_total + 1e-3).all())
    True
    """
    result, options = with_network(result, expr), network_options(result)
    values, labels = analysed(result, expr).values, result["label"].values
    within = np.full(len(labels), np.nan)
    for genes in members(np.where(result["dropped"].values == "", labels + 1, 0)).values():
        within[genes] = connectivity_among(values[genes], options)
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
    """Find each module's hub genes: those with the highest intramodular connectivity.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``, or of a stage that gives modules, such as ``merge_modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    top : int, default 10
        How many hubs to keep for each module.

    Returns
    -------
    xarray.Dataset
        The hubs, module by module, each with its ``hub_rank`` (1 is the strongest) and, as in
        ``intramodular_connectivity``, its ``label``, ``color``, ``k_total``, ``k_within``,
        ``k_outside``, ``k_difference`` and ``own_kme``.

    References
    ----------
    Horvath S, Zhang B, Carlson M, et al. (2006). Analysis of oncogenic signaling networks in
    glioblastoma identifies ASPM as a novel molecular target. PNAS 103:17402–17407.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.coexpression.hubs(result, expr, top=2).label.values.tolist()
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
    result = with_network(result, expr)
    label = module_label(result, module)
    genes = np.flatnonzero(result["label"].values == label)
    within = connectivity_among(analysed(result, expr).values[genes], network_options(result))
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
    """Make the graph of a module's hub genes, to draw or to open in Cytoscape.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``, or of a stage that gives modules, such as ``merge_modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    module : int or str
        A module's label or colour.
    top : int, default 24
        How many hubs to include.
    threshold : float, default 0.0
        The smallest |r| of an edge.

    Returns
    -------
    networkx.Graph
        The hubs, strongest first. Nodes have ``name``, ``module``, ``k_within`` and ``kme``; edges
        have ``correlation`` and ``weight``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> len(dnk.coexpression.hub_network(result, expr, "blue", top=10))
    10
    """
    check_number("top", top, 1, whole=True)
    check_number("threshold", threshold, 0, 1)
    result, options = with_network(result, expr), network_options(result)
    table = module_genes(result, expr, module).isel(gene=slice(top))
    ids = table["gene"].values.tolist()
    rows = result.indexes["gene"].get_indexer(ids)
    r = profiles_of(analysed(result, expr).values[rows], options).matrix()
    weights = soften(r.copy(), parameters(result)["power"], options.network)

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


def analysed(result: xr.Dataset, expr: xr.DataArray) -> xr.DataArray:
    """The result's genes in ``expr``, on the samples that its network was built on.

    Other data with the same ids are refused: they would not give the result's kME.
    """
    options, expr, result = network_options(result), network_values(expr), by_array(result)
    expr = select(expr, result, "gene")
    if "eigengene" not in result:
        return expr
    is_used = ~np.isnan(result["eigengene"].values).any(axis=0)
    expr = select(expr, result["sample"][is_used], "sample")
    genes = np.flatnonzero(result["dropped"].values == "")
    genes = genes[:: len(genes) // _GENES_CHECKED + 1]
    kme = profiles_of(expr.values[genes], options).against(result["eigengene"].values[:, is_used])
    _check_same(kme, result["kme"].values[genes])
    return expr


def _check_same(found: np.ndarray, recorded: np.ndarray) -> None:
    if not np.allclose(found, recorded, rtol=0.01, atol=0.01, equal_nan=True):
        raise InputError(
            "These are not the data in which the modules were found: the ids match, but the "
            "values do not. Pass the same data, preprocessed in the same way. To study the "
            "modules in other data, first call module_eigengenes(other_data, result)."
        )


def network_options(result: xr.Dataset) -> NetworkOptions:
    """How the network behind ``result`` was built."""
    check_result(result, *(f"coexpression.{name}" for name in _WITH_MODULES))
    options = NetworkOptions.after(result)
    if options.power is None:
        raise InputError(
            "Connectivity needs a soft-threshold power, and these modules were not found with "
            "one. Use a result of modules, or of stages that start from adjacency."
        )
    return options


def with_network(result: xr.Dataset, expr: xr.DataArray) -> xr.Dataset:
    """``result`` with what ``modules`` would give, if it comes from a stage that lacks some."""
    options, result = network_options(result), by_array(result)
    if "kme" in result and "connectivity" in result:
        return result
    data = analysed(result, expr)
    with quietly():
        whole = result if "kme" in result else module_eigengenes(data, result)
    usable = usable_part(data, options.correlation, options.max_outliers)
    total = usable.for_all_genes(connectivity_among(usable.values, options))
    if "connectivity" in result:
        _check_same(total, result["connectivity"].values)
    return whole.assign(connectivity=("gene", total))


def profiles_of(values: np.ndarray, options: NetworkOptions) -> Profiles:
    """``values`` made ready for the network's correlation."""
    return Profiles(
        values, options.correlation, max_outliers=options.max_outliers, dtype=np.float32
    )


def connectivity_among(values: np.ndarray, options: NetworkOptions) -> np.ndarray:
    """Each row's summed edge weights to the other rows."""
    if len(values) < _SMALLEST_MODULE:
        return np.zeros(len(values))
    tiles, power = profiles_of(values, options).tile, np.array([options.power])
    return connectivity_by_power(tiles, len(values), power, options.network)[0]
