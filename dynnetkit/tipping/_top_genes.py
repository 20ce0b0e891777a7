"""Read genes and networks out of a tipping-point result."""

from collections.abc import Hashable, Sequence

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import check_choice, check_number
from dynnetkit.core.results import check_result

WITH_NETWORK = ("tipping.iscore", "tipping.landscape")
METHODS = (*WITH_NETWORK, "tipping.dnb")
CHANGES = {1: "gained", 0: "unchanged", -1: "lost"}


def time_position(result: xr.Dataset, time: float | str | None) -> int:
    """Where ``time``, or the stage of that name, lies in ``result``; by default the peak."""
    by_stage = isinstance(time, str) and "stage" in result.coords
    labels = result["stage" if by_stage else "time"].values.tolist()
    time = result["peak_time"].item() if time is None else time
    check_choice("time", time, labels)
    return labels.index(time)


def ranked_genes(result: xr.Dataset, t: int) -> np.ndarray:
    """The positions of the genes behind the score of the ``t``-th time, strongest first."""
    score = result["local_score"].values[:, t]
    if "member" in result:
        score = np.where(result["member"].values[:, t], score, np.nan)
    elif "candidate_score" in result:
        # A calm gene can sit among restless neighbours. It comes after those that swing too.
        score = score + ((score > 0.5) & (result["node_change"].values[:, t] > 0))
        score = np.where(np.isnan(result["deviation"].values[:, t]), np.nan, score)
    return np.argsort(-score, kind="stable")[: np.count_nonzero(score > 0)]


def top_genes(result: xr.Dataset, *, time: float | str | None = None, top: int = 50) -> list[str]:
    """List the genes behind a tipping score, strongest first.

    For ``dnb`` these are the members of that time's module. Otherwise they are the centres of the
    local networks that score highest. The list has a top even if the peak is not significant.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    top : int, default 50
        The most genes to list.

    Returns
    -------
    list of str
        The genes' ids.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> course.planted.sel(gene=dnk.tipping.top_genes(result, top=10)).all().item()
    True
    """
    check_result(result, *METHODS)
    check_number("top", top, 1, whole=True)
    return result["gene"].values[ranked_genes(result, time_position(result, time))[:top]].tolist()


def edge_ends(result: xr.Dataset) -> np.ndarray:
    """The edges (2, edge) as positions among the result's genes; −1 for a gene that is gone."""
    genes = result.indexes["gene"]
    return np.array([genes.get_indexer(result[end].values) for end in ("source", "target")])


def among(result: xr.Dataset, genes: Sequence[Hashable]) -> xr.Dataset:
    """``result`` cut down to ``genes`` and the edges between them."""
    part = result.sel(gene=list(genes))
    return part.isel(edge=(edge_ends(part) >= 0).all(axis=0))


def differential_network(
    result: xr.Dataset, *, time: float | str | None = None, unchanged: bool = False
) -> nx.Graph:
    """Make the graph of the genes and edges that were gained or lost at one time.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    unchanged : bool, default False
        Whether to keep the rest of the network too.

    Returns
    -------
    networkx.Graph
        Nodes and edges have a ``change``: "gained", "lost" or "unchanged". Nodes also have their
        ``local_score``, and edges their ``correlation`` and ``baseline_correlation``.

    References
    ----------
    Chen P, Li Y, Liu X, Liu R, Chen L (2017). Detecting the tipping points in a three-state model
    of complex diseases by temporal differential networks. J Transl Med 15:217.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> graph = dnk.tipping.differential_network(result)
    >>> sorted({change for *_, change in graph.edges(data="change")})
    ['gained']
    """
    check_result(result, *WITH_NETWORK)
    now = result.isel(time=time_position(result, time))
    ends, edge_change = edge_ends(now), now["edge_change"].values
    shown = ((edge_change != 0) | unchanged) & (ends >= 0).all(axis=0)
    kept = (now["node_change"].values != 0) | unchanged
    kept[ends[:, shown]] = True

    def rows(chosen: np.ndarray, *columns: np.ndarray) -> zip:
        return zip(*(column[chosen].tolist() for column in columns), strict=True)

    graph = nx.Graph()
    scores = np.nan_to_num(now["local_score"].values)
    nodes = rows(kept, now["gene"].values, gene_names(now), now["node_change"].values, scores)
    for gene, name, change, score in nodes:
        graph.add_node(gene, name=name, change=CHANGES[change], local_score=score)
    ids = (now[end].values for end in ("source", "target"))
    links = (np.nan_to_num(now[name].values) for name in ("correlation", "baseline_correlation"))
    for a, b, change, r, before in rows(shown, *ids, edge_change, *links):
        graph.add_edge(a, b, change=CHANGES[change], correlation=r, baseline_correlation=before)
    return graph
