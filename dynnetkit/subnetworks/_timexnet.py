"""TimeXNet: paths through a network, from genes that respond early to those that respond late.

The cheapest flow from early through middle to late genes, as a linear program over routes.

A route runs from an early to a late gene along cheapest paths, directly or by way of one middle
gene. Each variable is the flow on a whole route, so none can arise that has no source. There are
too many routes to list. So a few are solved for, the solution's dual prices show which others
would pay, and those are added until none is left (column generation).
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.core.data import check_timecourse, gene_names
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import check_graph, match_genes
from dynnetkit.core.memory import require_memory
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import FDR
from dynnetkit.core.work import check_cancelled, spans, steps
from dynnetkit.subnetworks._classes import gene_labels
from dynnetkit.subnetworks._responses import change_fdr, time_means

GROUPS = ("early", "middle", "late")
_UNKNOWN_RELIABILITY, _SUREST = 0.5, 0.999
_RELIABILITIES = ("reliability", "combined_score", "confidence", "score", "weight")
NO_FLOW = 1e-7
DIRECT = -1
Route = tuple[int, int, int]  # places among the early, middle (or DIRECT) and late genes


def timed_flow(
    responses: xr.DataArray | Sequence[Mapping[str, float] | pd.Series],
    network: nx.Graph,
    *,
    early_reward: float = 1.0,
    middle_reward: float = 1.0,
    reliability: str | None = None,
    min_change: float = 1.0,
) -> xr.Dataset:
    """Find paths from early through middle to late responding genes, as TimeXNet does.

    An edge costs −log₁₀ of its reliability. A responding gene costs −log₁₀ of its score over its
    group's highest, and carries at most its score over its group's mean. The flow minimises its
    cost minus the rewards. So a path is used if the product of its reliabilities exceeds about
    10^−reward. The paths are hypotheses, and come with no test.

    Parameters
    ----------
    responses : xarray.DataArray or three dicts
        A time course, or the early, middle and late genes, each with their scores. In a course, a
        gene belongs to the third of the times in which it changes most.
    network : networkx.Graph
        An interaction network.
    early_reward : float, default 1.0
        The reward for each unit of flow. Higher rewards admit more genes.
    middle_reward : float, default 1.0
        The further reward for each unit that passes a middle gene.
    reliability : str, optional
        The edge attribute, in (0, 1] or STRING's (0, 1000]. By default a weight or score is used,
        and an edge without one counts 0.5.
    min_change : float, default 1.0
        In a time course, the log fold change from the first time that a gene needs. With replicates
        it also needs an FDR of 0.05.

    Returns
    -------
    xarray.Dataset
        The flow, without cycles.

        - ``source(edge)``, ``target(edge)``, ``flow(edge)``: the edges that are used.
        - ``node_flow(node)``, ``supply(node)``, ``demand(node)``: the flow through, from and into
          each gene.
        - ``role(node)``: "early", "middle", "late", or "predicted" for a gene that did not respond
          itself.

    References
    ----------
    Patil A, Nakai K (2014). TimeXNet: identifying active gene sub-networks using time-course gene
    expression profiles. BMC Syst Biol 8(Suppl 4):S2.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import networkx as nx
    >>> network = nx.Graph([("A", "X"), ("X", "B"), ("B", "C"), ("C", "Y")])
    >>> result = dnk.subnetworks.timed_flow(({"A": 2}, {"B": 1}, {"C": 3}), network)
    >>> result.node.values[result.role == "predicted"].tolist()
    ['X']
    """
    for name, value in zip(
        ("early_reward", "middle_reward", "min_change"),
        (early_reward, middle_reward, min_change),
        strict=True,
    ):
        check_number(name, value, 0)
    nodes = sorted(check_graph(network), key=str)
    is_course = isinstance(responses, xr.DataArray)
    listed = _from_course(responses, min_change) if is_course else _from_lists(responses)
    scores, names, cautions = _node_scores(listed, nodes)
    costs = _arc_costs(network, nodes, reliability)
    graph = FlowProblem(costs, scores, early_reward, middle_reward).graph()

    tail, head = np.array(graph.edges, int).reshape(-1, 2).T
    along = np.array([value for *_, value in graph.edges(data="flow")], float)
    inflow, outflow = (np.bincount(end, along, len(nodes)).astype(float) for end in (head, tail))
    through = np.maximum(inflow, outflow)
    net = np.where(np.abs(outflow - inflow) > NO_FLOW, outflow - inflow, 0)
    role = np.where(scores.any(axis=0), np.array(GROUPS)[scores.argmax(axis=0)], "predicted")
    ids = np.array([str(node) for node in nodes])
    result = xr.Dataset(
        {
            "source": ("edge", ids[tail]),
            "target": ("edge", ids[head]),
            "flow": ("edge", along),
            "node_flow": ("node", through),
            "role": ("node", role),
            "supply": ("node", np.maximum(net, 0)),
            "demand": ("node", np.maximum(-net, 0)),
        },
        coords={"node": ids, "node_name": ("node", names)},
    ).isel(
        node=np.argsort(-through, kind="stable")[: np.count_nonzero(through)],
        edge=np.argsort(-along, kind="stable"),
    )
    return finish(
        result,
        "subnetworks.timed_flow",
        data=listed,
        parameters={"early_reward": early_reward, "middle_reward": middle_reward}
        | {"reliability": reliability, "min_change": min_change},
        finding=_finding(result, scores),
        cautions=cautions,
    )


def _from_course(course: object, min_change: float) -> xr.DataArray:
    """Each gene's score in its group and 0 in the others, as (group, gene)."""
    data = on_log_scale(check_timecourse(course))
    if (later := data.sizes["time"] - 1) < len(GROUPS):
        raise InputError("Early, middle and late responses need at least four times.")
    means = time_means(data)
    change = np.nan_to_num(np.abs(means[:, 1:] - means[:, :1]))
    responds = change >= min_change
    if data.sizes["sample"] > 1:
        responds &= change_fdr(data, np.zeros(later, int)) <= FDR
    group = change.argmax(axis=1) * len(GROUPS) // later
    score = change.max(axis=1) * responds.any(axis=1)
    table = score * (group == np.arange(len(GROUPS))[:, None])
    return xr.DataArray(table, gene_labels(data), ("group", "gene"), attrs=data.attrs)


def _from_lists(lists: object) -> xr.DataArray:
    if not (
        isinstance(lists, Sequence)
        and len(lists) == len(GROUPS)
        and all(isinstance(scores, Mapping | pd.Series) for scores in lists)
    ):
        raise InputError("Give a time course, or three mappings from gene to score.")
    table = pd.DataFrame([dict(scores.items()) for scores in lists])
    if table.empty or any(kind.kind not in "fiu" for kind in table.dtypes):
        raise InputError("The three groups must give genes with numbers as their scores.")
    table = table.fillna(0)
    if not np.isfinite(table).all(axis=None):
        raise InputError(f"The score of {some(table.columns[np.isinf(table).any()])} is infinite.")
    if (repeated := (table != 0).sum() > 1).any():
        raise InputError(f"A gene may be in one group only: {some(table.columns[repeated])}.")
    return xr.DataArray(table.abs().to_numpy(), {"gene": list(table)}, ("group", "gene"))


def _node_scores(listed: xr.DataArray, nodes: list) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Scores over their group's mean as (group, node), the nodes' names, and cautions."""
    found, cautions = match_genes(listed, nodes, "the network")
    scores, names = np.zeros((len(GROUPS), len(nodes))), [str(node) for node in nodes]
    values, ids, symbols = listed.values, listed["gene"].values, gene_names(listed)
    for place, node in enumerate(nodes):
        if node in found:
            row = found[node][values[:, found[node]].max(axis=0).argmax()]
            scores[:, place] = values[:, row]
            names[place] = symbols[row] if ids[row] == node else names[place]
    sizes = np.count_nonzero(scores, axis=1)
    if empty := [group for group, size in zip(GROUPS, sizes, strict=True) if size == 0]:
        cautions.append(f"No {' or '.join(empty)} gene is in the network.")
    means = np.where(sizes > 0, scores.sum(axis=1), 1) / np.maximum(sizes, 1)
    return scores / means[:, None], np.array(names), cautions


def _arc_costs(network: nx.Graph, nodes: list, attribute: str | None) -> sparse.csr_array:
    known = {name for *_, attributes in network.edges(data=True) for name in attributes}
    if attribute is None:
        attribute = next((name for name in _RELIABILITIES if name in known), _RELIABILITIES[0])
    elif attribute not in known:
        raise InputError(f"No edge of the network has the attribute {attribute!r}.")
    place = {node: position for position, node in enumerate(nodes)}
    edges = network.edges(data=attribute, default=np.nan)
    table = pd.DataFrame([(place[a], place[b], r) for a, b, r in edges], columns=["a", "b", "r"])
    given = table["r"].dropna()
    if given.dtype.kind not in "fiu" or ((given <= 0) | (given > 1000)).any():
        raise InputError(
            f"The edge attribute {attribute!r} must be a reliability in (0, 1] or (0, 1000], but "
            f"it has {some(given.unique(), 3)}. Name another with reliability=."
        )
    table["r"] = (table["r"] / (1000 if (given > 1).any() else 1)).fillna(_UNKNOWN_RELIABILITY)
    if not network.is_directed():
        table = pd.concat([table, table.rename(columns={"a": "b", "b": "a"})])
    surest = table[table["a"] != table["b"]].groupby(["a", "b"], as_index=False).max()
    ends = surest["a"].to_numpy(np.int32), surest["b"].to_numpy(np.int32)
    costs = -np.log10(np.minimum(surest["r"].to_numpy(), _SUREST))
    return sparse.csr_array((costs, ends), shape=(len(nodes), len(nodes)))


def _finding(result: xr.Dataset, scores: np.ndarray) -> str:
    if result.sizes["edge"] == 0:
        return "No path from an early to a late gene is worth its cost."
    role = result["role"].values
    shares = [
        f"{(role == group).sum()} of {np.count_nonzero(row)} {group}"
        for group, row in zip(GROUPS, scores, strict=True)
    ]
    predicted = result["node_name"].values[role == "predicted"]
    return (
        f"The flow links {shares[0]}, {shares[1]} and {shares[2]} genes through "
        f"{count(len(predicted), 'unlisted gene')}"
        + (f", led by {', '.join(predicted[:3])}." if len(predicted) else ".")
    )


class Trees(NamedTuple):
    """The cheapest paths from each of ``roots`` to every node."""

    roots: np.ndarray
    cost: np.ndarray
    previous: np.ndarray

    @classmethod
    def grow(cls, costs: sparse.csr_array, roots: np.ndarray, limit: float) -> "Trees":
        shape = len(roots), costs.shape[0]
        require_memory(12 * np.prod(shape), "Finding the paths", "List fewer genes.")
        trees = cls(roots, np.empty(shape), np.empty(shape, np.int32))
        for span in steps(spans(len(roots), 20), "Finding paths"):
            trees.cost[span], trees.previous[span] = sparse.csgraph.dijkstra(
                costs, indices=roots[span], return_predecessors=True, limit=limit
            )
        return trees

    def first_steps(self, ends: np.ndarray) -> np.ndarray:
        """The neighbour through which each root reaches each of ``ends``."""
        step = np.tile(ends, (len(self.roots), 1))
        while True:
            before = np.take_along_axis(self.previous, step, axis=1)
            if not (goes_on := (before >= 0) & (before != self.roots[:, None])).any():
                return step
            step = np.where(goes_on, before, step)

    def path(self, tree: int, end: int) -> list[int]:
        nodes = [int(end)]
        while nodes[-1] != self.roots[tree]:
            nodes.append(int(self.previous[tree, nodes[-1]]))
        return nodes[::-1]


class FlowProblem:
    """``costs`` holds the arcs; ``scores`` is (group, node), relative to each group's mean."""

    def __init__(
        self, costs: sparse.csr_array, scores: np.ndarray, early_reward: float, middle_reward: float
    ) -> None:
        self.early, middle, self.late = groups = [np.flatnonzero(row) for row in scores]
        listed = [row[group] for row, group in zip(scores, groups, strict=True)]
        self.capacity = np.concatenate(listed)
        self.starts = np.cumsum([0, len(self.early), len(middle)])
        rewards = early_reward, middle_reward, 0
        self.tolls = np.concatenate(
            [-np.log10(s / s.max(initial=0)) - r for s, r in zip(listed, rewards, strict=True)]
        )
        limit = early_reward + middle_reward  # no dearer path can pay
        self.direct = Trees.grow(costs, self.early, early_reward)
        self.onward = self.back = Trees.grow(costs, middle, limit)
        if (costs != costs.T).nnz:
            self.back = Trees.grow(costs.T.tocsr(), middle, limit)
        self.ways_in = self.back.first_steps(self.early)
        self.ways_out = self.onward.first_steps(self.late)

    def genes(self, route: Route) -> list[int]:
        """The places in ``capacity`` and ``tolls`` that a route uses."""
        return [start + i for start, i in zip(self.starts, route, strict=True) if i != DIRECT]

    def cost(self, route: Route) -> float:
        e, m, late = self.early[route[0]], route[1], self.late[route[2]]
        if m == DIRECT:
            return self.direct.cost[route[0], late] + self.tolls[self.genes(route)].sum()
        return (
            self.back.cost[m, e] + self.onward.cost[m, late] + self.tolls[self.genes(route)].sum()
        )

    def path(self, route: Route) -> list[int]:
        e, m, late = self.early[route[0]], route[1], self.late[route[2]]
        if m == DIRECT:
            return self.direct.path(route[0], late)
        return self.back.path(m, e)[:0:-1] + self.onward.path(m, late)

    def paying_routes(self, prices: np.ndarray) -> Iterator[Route]:
        """For each gene, its best route, if that pays at these ``prices`` of capacity."""
        early, middle, late = np.split(self.tolls + prices, self.starts[1:])
        direct = self.direct.cost[:, self.late] + early[:, None] + late
        yield from ((e, DIRECT, end) for e, end in _paying(direct))
        inward = self.back.cost[:, self.early] + early + middle[:, None]
        outward = self.onward.cost[:, self.late] + late
        rest, exits = _best_other_way(outward, self.ways_out, self.ways_in)
        yield from ((e, m, int(exits[m, e])) for m, e in _paying(inward + rest))
        rest, entries = _best_other_way(inward, self.ways_in, self.ways_out)
        yield from ((int(entries[m, end]), m, end) for m, end in _paying(outward + rest))

    def solve(self) -> dict[Route, float]:
        """The flows within the genes' capacities that minimise Σ cost × flow."""
        from scipy.optimize import linprog  # slow to import

        if not (len(self.early) and len(self.late)):
            return {}
        costs: dict[Route, float] = {}
        uses, prices, flows = [], np.zeros(len(self.capacity)), np.empty(0)
        while new := sorted(set(self.paying_routes(prices)) - costs.keys()):
            check_cancelled()
            for route in new:
                uses += [(gene, len(costs)) for gene in self.genes(route)]
                costs[route] = self.cost(route)
            shape = len(self.capacity), len(costs)
            load = sparse.csc_array((np.ones(len(uses)), np.transpose(uses)), shape=shape)
            answer = linprog(list(costs.values()), A_ub=load, b_ub=self.capacity)
            if not answer.success:
                raise InputError(f"The flow could not be solved: {answer.message}")
            prices, flows = -answer.ineqlin.marginals, answer.x
        return {route: flow for route, flow in zip(costs, flows, strict=True) if flow > NO_FLOW}

    def graph(self) -> nx.DiGraph:
        """The solution as a ``flow`` on each arc. Flows that oppose each other cancel."""
        graph = nx.DiGraph()
        for route, flow in self.solve().items():
            for a, b in pairwise(self.path(route)):
                graph.add_edge(a, b, flow=flow + graph.get_edge_data(a, b, {"flow": 0})["flow"])
        while not nx.is_directed_acyclic_graph(graph):
            knot = max(nx.strongly_connected_components(graph), key=len)
            cycle = nx.find_cycle(graph.subgraph(knot), min(knot))
            least = min(graph.edges[edge]["flow"] for edge in cycle)
            for edge in cycle:
                graph.edges[edge]["flow"] -= least
                if graph.edges[edge]["flow"] < NO_FLOW:
                    graph.remove_edge(*edge)
        return graph


def _paying(costs: np.ndarray) -> list[tuple[int, int]]:
    """The lowest cell of each row and of each column, if it is negative."""
    if costs.size == 0:
        return []
    cells = [*enumerate(costs.argmin(axis=1).tolist())]
    cells += [(row, column) for column, row in enumerate(costs.argmin(axis=0).tolist())]
    return [cell for cell in cells if costs[cell] < -NO_FLOW]


def _best_other_way(
    costs: np.ndarray, ways: np.ndarray, taken: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of ``taken``, its row's lowest cost on another way, and that cost's column.

    A route must leave a middle gene by another neighbour than it came by; a visit to a dead end
    explains nothing.
    """
    rows = np.arange(len(costs))[:, None]
    best = costs.argmin(axis=1, keepdims=True)
    others = np.where(ways == ways[rows, best], np.inf, costs)
    second = others.argmin(axis=1, keepdims=True)
    is_taken = taken == ways[rows, best]
    lowest = np.where(is_taken, others[rows, second], costs[rows, best])
    return lowest, np.where(is_taken, second, best)
