"""Build and read subnetwork results: member genes, the finding, and pathways as graphs.

NetCDF cannot hold lists of different lengths, so the members are kept as one long table.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import LEVEL

RANKINGS = ("subnetworks.cossy", "subnetworks.active")
_FEWEST_PERMUTATIONS = 19


def membership(sets: Mapping[str, list[str]]) -> xr.Dataset:
    """``sets`` as the variables of a result."""
    names, sizes = np.array(list(sets), str), np.array([len(s) for s in sets.values()], np.int64)
    return xr.Dataset(
        {
            "subnetwork_size": ("subnetwork", sizes),
            "member_of": ("member", np.repeat(names, sizes)),
            "member_name": ("member", np.array([g for s in sets.values() for g in s], str)),
        },
        coords={"subnetwork": names},
    )


def members(
    result: xr.Dataset, subnetworks: str | Iterable[str] | None = None
) -> dict[str, list[str]]:
    """List the genes of subnetworks, as the network names them.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``cossy`` or ``active``.
    subnetworks : str or list of str, optional
        Their names. By default, the selected ones.

    Returns
    -------
    dict
        Each subnetwork's name, with its genes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> result = dnk.subnetworks.cossy(expr, network, top=3, permutations=19)
    >>> len(dnk.subnetworks.members(result))
    3
    """
    return {
        name: result["member_name"].values[result["member_of"].values == name].tolist()
        for name in subnetwork_names(result, subnetworks)
    }


def subnetwork_names(result: xr.Dataset, subnetworks: str | Iterable[str] | None) -> list[str]:
    """The names asked for, checked; by default those of the selected subnetworks."""
    check_result(result, *RANKINGS)
    known = result["subnetwork"].values
    if subnetworks is None:
        return known[result["selected"].values].tolist()
    if isinstance(subnetworks, xr.DataArray):
        subnetworks = subnetworks.values.tolist()
    asked = [subnetworks] if isinstance(subnetworks, str | int) else subnetworks
    names = list(dict.fromkeys(map(str, asked)))
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"No subnetwork is called {some(unknown)}. The first are {some(known)}.")
    return names


def representative_names(result: xr.Dataset) -> list[str]:
    """For each subnetwork, the names of its representatives in one text."""
    name = dict(zip(result["gene"].values.astype(str), gene_names(result), strict=True))
    return [
        ", ".join(dict.fromkeys(name[probe] for probe in probes if probe))
        for probes in result["representative"].values
    ]


def verdicts(p_value: np.ndarray, network_p_value: np.ndarray) -> dict[str, Any]:
    """The two tests of each subnetwork and their verdicts, as the variables of a result."""
    variables = {
        "p_value": p_value,
        "supported": p_value <= LEVEL,
        "network_p_value": network_p_value,
        # Neighbours are co-expressed, so on its own the second test would pass on noise.
        "network_matters": (p_value <= LEVEL) & (network_p_value <= LEVEL),
    }
    return {name: ("subnetwork", values) for name, values in variables.items()}


def verdict(result: xr.Dataset, permutations: int, claim: str, best: str) -> str:
    """The headline. ``claim`` is what a subnetwork would do, and ``best`` describes the first."""
    if permutations < _FEWEST_PERMUTATIONS:
        return (
            f"The first subnetwork is {best}, but whether any can {claim} beyond chance was not "
            f"tested: that takes at least {_FEWEST_PERMUTATIONS} permutations."
        )
    p_values, supported = result["p_value"].values, result["supported"].values
    if not supported.any():
        return (
            f"No subnetwork passes the permutation test (the smallest family-wise p is "
            f"{p_values.min():.2g}). None was shown to {claim}, so the ranking may be noise. The "
            f"first candidate is {best}."
        )
    smallest = result["network_p_value"].values[supported].min()
    wiring = (
        f"Shuffled gene names do about as well (the smallest network p is {smallest:.2g}), so the "
        "network was not shown to matter."
    )
    if len(wired := result["subnetwork"].values[result["network_matters"].values]):
        wiring = f"The network matters for {some(wired, 3)}: shuffled gene names do worse."
    return (
        f"{supported.sum():,} of {len(p_values):,} subnetworks {claim} beyond chance (family-wise "
        f"p ≤ {LEVEL:g}). The first is {best}, p = {p_values[0]:.2g}. {wiring}"
    )


def to_graph(result: xr.Dataset) -> nx.DiGraph:
    """Turn a pathway result into a graph, as ``dnk.write_network`` takes.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``timed_flow`` or ``temporal_pathway``.

    Returns
    -------
    networkx.DiGraph
        The variables along ``node`` and ``edge`` become attributes, and ``kind`` becomes
        ``interaction``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.signal_cascade()
    >>> dnk.subnetworks.to_graph(dnk.subnetworks.timed_flow(course, network)).is_directed()
    True
    """
    check_result(result, "subnetworks.timed_flow", "subnetworks.temporal_pathway")

    def along(dim: str) -> list[dict]:
        renamed = {"kind": "interaction", "node_name": "name"}
        columns = {
            renamed.get(str(name), name): variable.values.tolist()
            for name, variable in result.variables.items()
            if variable.dims == (dim,)
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    graph = nx.DiGraph()
    graph.add_nodes_from((row.pop("node"), row) for row in along("node"))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in along("edge"))
    return graph
