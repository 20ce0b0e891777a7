"""Read the result that every dynamic model returns: its edges as tables and graphs.

Always there: ``edge_score(regulator, target)``, from 0 to 1, which ranks the edges;
``edge_supported``, which is the claim; and ``edge_sign``. A model that changes through time adds
any of ``edge_score_at``, ``coefficient``, ``coefficient_low`` and ``coefficient_high``, each
``(time, regulator, target)``, and ``changepoint_probability``.
"""

from collections.abc import Hashable, Iterable

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import find_gene, gene_names
from dynnetkit.core.errors import InputError, check_number

EDGE = ("regulator", "target")
EDGE_IN_TIME = ("time", *EDGE)
LIKELY = 0.5


def check_network(result: object, *, single: bool = True) -> None:
    """Refuse anything but a network result; if ``single``, also one that stacks several."""
    if not isinstance(result, xr.Dataset) or "edge_score" not in result:
        raise InputError("This needs a network from dnk.dynamic, such as dnk.dynamic.dbn(course).")
    if single and (extra := [dim for dim in result["edge_score"].dims if dim not in EDGE]):
        raise InputError(f"This result holds several networks. Choose with .sel({extra[0]}=...).")


def genes_of(result: xr.Dataset) -> xr.Dataset:
    """The result's genes along ``gene``, as the kit's ways to name and match genes expect."""
    symbols = {"symbol": ("gene", result["symbol"].values)} if "symbol" in result.coords else {}
    return xr.Dataset(coords={"gene": result["target"].values, **symbols})


def regulator_positions(result: xr.Dataset) -> np.ndarray:
    """Where each regulator stands among the targets."""
    return result.indexes["target"].get_indexer(result.indexes["regulator"])


def edges_at(result: xr.Dataset, time: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Scores and signed strengths at the time nearest ``time``, or overall if it is ``None``."""
    check_network(result)
    score, strength = result["edge_score"].values, result["edge_sign"].values.astype(float)
    if time is not None and "time" in result.dims:
        check_number("time", time, -np.inf)
        now = np.abs(result["time"].values - time).argmin()
        score = result["edge_score_at"].values[now] if "edge_score_at" in result else score
        strength = result["coefficient"].values[now] if "coefficient" in result else strength
    return score, strength


def supported_at(result: xr.Dataset, time: float | None = None) -> np.ndarray:
    """Which edges are supported, and present at ``time``. None is, if the result has no verdict."""
    score = edges_at(result, time)[0]
    if "edge_supported" not in result:
        return np.zeros(score.shape, bool)
    return result["edge_supported"].values & (score >= LIKELY)


def edge_table(
    result: xr.Dataset, *, threshold: float = 0.5, time: float | None = None
) -> pd.DataFrame:
    """List a network's edges: the supported ones, and then the candidates, best first.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    threshold : float, default 0.5
        The smallest score of an edge.
    time : float, optional
        The time at which to read a network that changes. By default, the network overall.

    Returns
    -------
    pandas.DataFrame
        The ``regulator``, ``target``, ``score`` and ``sign`` of each edge. ``strength`` is its
        coefficient at ``time`` if the model has one, and otherwise its sign. ``supported`` is
        true for an edge that the data support, and false for one that is only a candidate.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> list(dnk.dynamic.edge_table(result))
    ['regulator', 'target', 'score', 'sign', 'strength', 'supported']
    """
    check_number("threshold", threshold, 0, 1)
    score, strength = edges_at(result, time)
    rows, columns = np.nonzero((score >= threshold) & (score > 0) & pairs_of(result))
    is_supported = supported_at(result, time)
    order = np.lexsort((-score[rows, columns], ~is_supported[rows, columns]))
    rows, columns = rows[order], columns[order]
    return pd.DataFrame(
        {
            "regulator": result["regulator"].values[rows],
            "target": result["target"].values[columns],
            "score": score[rows, columns],
            "sign": np.sign(strength[rows, columns]).astype(int),
            "strength": strength[rows, columns],
            "supported": is_supported[rows, columns],
        }
    )


def arrow(result: xr.Dataset) -> str:
    """What to write between the two ends of an edge."""
    return "→" if result["directed"].item() else "–"


def pairs_of(result: xr.Dataset, *, directed: bool | None = None) -> np.ndarray:
    """Which cells are possible edges: no loops and, without direction, each pair only once."""
    regulators, genes = regulator_positions(result), result.sizes["target"]
    if result["directed"].item() if directed is None else directed:
        return regulators[:, None] != np.arange(genes)
    return each_pair_once(regulators, genes)


def each_pair_once(regulators: np.ndarray, genes: int) -> np.ndarray:
    """The cells that stand for undirected edges, given the regulators' positions."""
    columns = np.arange(genes)
    return (regulators[:, None] < columns) | ~np.isin(columns, regulators)


def to_graph(
    result: xr.Dataset,
    *,
    threshold: float = 0.5,
    time: float | None = None,
    most: int | None = None,
) -> nx.Graph:
    """Turn a network result into a graph, as ``dnk.write_network`` takes.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    threshold : float, default 0.5
        The smallest score of an edge.
    time : float, optional
        The time at which to read a network that changes. By default, the network overall.
    most : int, optional
        The most edges to keep, best first.

    Returns
    -------
    networkx.Graph
        All genes, and the edges of ``edge_table`` with its columns as attributes. An edge's
        ``supported`` tells it from a candidate.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> dnk.dynamic.to_graph(result, threshold=0, most=5).number_of_edges()
    5
    """
    table = edge_table(result, threshold=threshold, time=time)[:most]
    graph = nx.DiGraph() if result["directed"].item() else nx.Graph()
    names: Iterable[tuple[Hashable, str]] = zip(
        result["target"].values.tolist(), gene_names(genes_of(result)).tolist(), strict=True
    )
    graph.add_nodes_from((gene, {"name": name}) for gene, name in names)
    graph.add_edges_from(
        (edge.pop("regulator"), edge.pop("target"), edge) for edge in table.to_dict("records")
    )
    return graph


def choose_edge(
    result: xr.Dataset, regulator: str | None = None, target: str | None = None
) -> tuple[int, int]:
    """The row and column of the best edge between the named genes; either may be left open."""
    check_network(result)
    genes, rows = genes_of(result), regulator_positions(result)[:, None]
    columns = np.arange(result.sizes["target"])
    is_wanted = np.ones(result["edge_score"].shape, bool)
    for name, ends in ((regulator, rows), (target, columns)):
        if name is not None and name != "":
            if (gene := find_gene(genes, str(name))) is None:
                raise InputError(f"No gene is called {name}.")
            is_wanted &= ends == gene
    if not is_wanted.any():
        raise InputError(f"{regulator} is not among the candidate regulators.")
    merit = np.where(is_wanted, result["edge_score"].values - (rows == columns), -np.inf)
    return divmod(int(merit.argmax()), len(columns))


def edge_changes(
    result: xr.Dataset, start: float, end: float, *, threshold: float = 0.5
) -> pd.DataFrame:
    """List the edges that were gained, lost or kept between two times.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    start : float
        The earlier time.
    end : float
        The later time.
    threshold : float, default 0.5
        The smallest score of an edge.

    Returns
    -------
    pandas.DataFrame
        The ``regulator``, ``target``, ``change``, ``score_before``, ``score_after`` and ``sign`` of
        each edge, the largest change first. ``supported`` says whether the edge itself is more than
        a candidate; it is no test of the change.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> result = dnk.dynamic.nsdbn(course)
    >>> int((dnk.dynamic.edge_changes(result, 100, 500).change != "kept").sum())
    1
    """
    check_number("threshold", threshold, 0, 1)
    (before, old), (after, new) = edges_at(result, start), edges_at(result, end)
    was, is_now = ((s >= threshold) & (s > 0) & pairs_of(result) for s in (before, after))
    cells = np.nonzero(was | is_now)
    table = pd.DataFrame(
        {
            "regulator": result["regulator"].values[cells[0]],
            "target": result["target"].values[cells[1]],
            "change": np.select([~was[cells], ~is_now[cells]], ["gained", "lost"], "kept"),
            "score_before": before[cells],
            "score_after": after[cells],
            "sign": np.sign(np.where(is_now[cells], new[cells], old[cells])).astype(int),
            "supported": supported_at(result)[cells],
        }
    )
    return table.iloc[np.argsort(-np.abs(after - before)[cells])].reset_index(drop=True)


def scores_in_time(result: xr.Dataset) -> xr.DataArray:
    """``edge_score_at``, or an error for a result whose edges cannot change."""
    check_network(result)
    if "edge_score_at" not in result or "time" not in result["edge_score_at"].dims:
        raise InputError("This needs edges that change in time, as from dnk.dynamic.tesla.")
    return result["edge_score_at"]
