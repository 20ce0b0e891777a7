"""``turnover``: the nodes and edges that are high on only one side of the tipping point."""

import operator
from functools import reduce

import numpy as np
import xarray as xr

from dynnetkit.core.data import annotations, check_timecourse, select
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import check_result, finish, parameters
from dynnetkit.core.stats.t_tests import welch_t
from dynnetkit.tipping._arms import place_name
from dynnetkit.tipping._iscore.differential_network import changes
from dynnetkit.tipping._iscore.local_networks import LocalNetworks
from dynnetkit.tipping._moments import moments, quotient
from dynnetkit.tipping._top_genes import WITH_NETWORK, edge_ends, ranked_genes, time_position


def turnover(
    result: xr.Dataset, course: xr.DataArray, *, time: float | str | None = None, top: int = 12
) -> xr.Dataset:
    """Measure how much the top local networks differ before and after a tipping point.

    A gene turns over if its mean differs between the times before and after (Welch's t), and an
    edge if its |r| does (Fisher's z). Both tests are two-sided, at the result's ``alpha``. The last
    time counts as its own "after". The table describes and does not test, because the networks were
    picked from the same data.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore`` or ``landscape``.
    course : xarray.DataArray
        The time course that was analysed.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    top : int, default 12
        How many local networks to describe.

    Returns
    -------
    xarray.Dataset
        For each centre ``gene``.

        - ``local_score``, ``nodes``, ``edges``: its local network's score and size.
        - ``node_turnover``, ``edge_turnover``: the shares that turned over.
        - ``network_node_turnover``, ``network_edge_turnover``: the same in the whole network, for
          comparison.

    References
    ----------
    Chen P, Li Y, Liu X, Liu R, Chen L (2017). Detecting the tipping points in a three-state model
    of complex diseases by temporal differential networks. J Transl Med 15:217.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> table = dnk.tipping.turnover(result, course)
    >>> (table.node_turnover > table.network_node_turnover).all().item()
    True
    """
    check_result(result, *WITH_NETWORK)
    check_number("top", top, 1, whole=True)
    course, t = check_timecourse(course), time_position(result, time)
    if t == 0:
        raise InputError("Nothing comes before the first time, so it has no turnover.")
    course = on_log_scale(course)
    for dim in course.dims:
        course = select(course, result, str(dim))
    values, edges = course.values.transpose(2, 1, 0), edge_ends(result)
    edges, genes = edges[:, (edges >= 0).all(axis=0)].astype(np.int32), values.shape[2]
    sides, alpha = (values[:t], values[min(t + 1, len(values) - 1) :]), parameters(result)["alpha"]

    p_value = welch_t(*(side.reshape(-1, genes).T for side in sides)).p_value
    before, after = (reduce(operator.add, (moments(x, edges) for x in side)) for side in sides)
    links = changes(after, before, alpha / 2)
    turned = np.concatenate([p_value <= alpha, links.sign[genes:] != 0])
    tested = np.concatenate([~np.isnan(p_value), links.tested[genes:]])
    tested[:genes] &= np.isin(np.arange(genes), edges)

    centres = ranked_genes(result, t)[:top]
    networks, is_node = LocalNetworks(edges, genes, centres), np.arange(len(tested)) < genes
    variables: dict[str, object] = {
        "local_score": ("gene", result["local_score"].values[centres, t]),
        "nodes": ("gene", networks.nodes),
        "edges": ("gene", networks.items - networks.nodes),
    }
    for kind, items in (("node", tested & is_node), ("edge", tested & ~is_node)):
        share = quotient(networks.count(turned & items), networks.count(items), np.nan)
        variables[f"{kind}_turnover"] = "gene", share
        variables[f"network_{kind}_turnover"] = turned[items].mean() if items.any() else np.nan
    table = xr.Dataset(variables, annotations(result.isel(gene=centres), "gene", avoid=variables))
    return finish(
        table,
        "tipping.turnover",
        data=result,
        parameters={"time": result["time"].values[t], "top": top, "alpha": alpha},
        finding=_finding(table, place_name(result, t)),
    )


def _finding(table: xr.Dataset, time: str) -> str:
    shares = [
        f"{np.nanmean(local):.0%} of their {kind}s "
        f"(whole network: {table[f'network_{kind}_turnover'].item():.0%})"
        for kind in ("node", "edge")
        if not np.isnan(local := table[f"{kind}_turnover"].values).all()
    ]
    if not shares:
        return f"No local network can be compared across {time}."
    return f"Across {time}, the top local networks turn over {' and '.join(shares)}."
