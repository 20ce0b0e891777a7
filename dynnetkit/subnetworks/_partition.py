"""Split an interaction network into subnetworks, by fast-greedy modularity."""

import heapq
from collections.abc import Iterator

import networkx as nx
import numpy as np
from scipy import sparse

from dynnetkit.core.compiled import kernel
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.matching import GeneSets, check_graph, check_sets, graph_matrix, match_key
from dynnetkit.core.work import check_cancelled

LEFTOVER = -1


def partition(
    network: nx.Graph, *, min_size: int = 5, max_size: int = 25, pathways: GeneSets | None = None
) -> dict[str, list[str]]:
    """Split an interaction network into small connected subnetworks, as COSSY does.

    The fast-greedy modularity tree is cut at its highest branches of at most ``max_size`` genes.
    Genes in branches below ``min_size`` join the branch that holds most of their neighbours, and a
    branch that outgrows ``max_size`` is split again. Small components stay as they are, and so does
    a large one without communities, such as a star. Directions and weights are ignored.

    Parameters
    ----------
    network : networkx.Graph
        An interaction network.
    min_size : int, default 5
        The fewest genes in a subnetwork.
    max_size : int, default 25
        The most genes in a subnetwork.
    pathways : dict, optional
        Gene sets. The network within each is then split on its own, so subnetworks may overlap.

    Returns
    -------
    dict
        The subnetworks, each named after its best-connected gene.

    References
    ----------
    Clauset A, Newman MEJ, Moore C (2004). Finding community structure in very large networks. Phys
    Rev E 70:066111.

    Saha A, Tan AC, Kang J (2014). Automatic context-specific subnetwork discovery from large
    interaction networks. PLoS ONE 9:e84227.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import networkx as nx
    >>> two_cliques = nx.relabel_nodes(nx.barbell_graph(5, 0), dict(enumerate("ABCDEFGHIJ")))
    >>> dnk.subnetworks.partition(two_cliques, max_size=6)
    {'A': ['A', 'B', 'C', 'D', 'E'], 'F': ['F', 'G', 'H', 'I', 'J']}
    """
    check_number("min_size", min_size, 1, whole=True)
    check_number("max_size", max_size, min_size, whole=True)
    nodes = sorted(check_graph(network), key=str)  # so that the order in a file does not matter
    names, matrix = np.array([str(node) for node in nodes]), graph_matrix(network, nodes)
    regions = {"": np.arange(len(nodes))}
    if pathways is not None:
        place = {match_key(name): position for position, name in enumerate(names)}
        regions = {
            f"{name}: ": np.array(sorted({place[k] for k in map(match_key, genes) if k in place}))
            for name, genes in check_sets(pathways).items()
        }

    found: dict[tuple[str, ...], str] = {}
    for prefix, region in regions.items():
        for part in _split_components(matrix, region, min_size, max_size):
            hub = names[part[matrix[part][:, part].sum(axis=1).argmax()]]
            found.setdefault(tuple(names[part].tolist()), f"{prefix}{hub}")
    if not found:
        raise InputError(f"No gene of the pathways is in the network, which has {names[0]}.")
    return {name: list(genes) for genes, name in sorted(found.items(), key=lambda item: item[1])}


def as_sets(network: nx.Graph | GeneSets) -> dict[str, list[str]]:
    """The subnetworks to rank: a graph's partition, or gene sets as they are."""
    return partition(network) if isinstance(network, nx.Graph) else check_sets(network)


def _split_components(
    matrix: sparse.csr_array, nodes: np.ndarray, smallest: int, largest: int
) -> Iterator[np.ndarray]:
    if len(nodes) == 0:
        return
    _, component = sparse.csgraph.connected_components(matrix[nodes][:, nodes], directed=False)
    waiting = _groups(nodes, component)
    while waiting:
        check_cancelled()
        part = waiting.pop()
        pieces = [part]
        if len(part) > largest:
            pieces = _groups(part, _communities(matrix[part][:, part], smallest, largest))
        if len(pieces) == 1:
            yield part
        else:
            waiting += pieces


def _communities(matrix: sparse.csr_array, smallest: int, largest: int) -> np.ndarray:
    graph = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    community = cut_by_size(*modularity_tree(*graph), smallest, largest)
    while 0 < (community == LEFTOVER).sum() < len(community):
        community = adopt_leftovers(*graph, community)
    return community


def _groups(nodes: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.split(nodes[order], np.flatnonzero(np.diff(labels[order])) + 1)


@kernel
def modularity_tree(starts: np.ndarray, neighbors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each branch's parent and size in the fast-greedy tree of Clauset, Newman and Moore (2004).

    Nodes are branches 0 to n − 1, and each join makes the next. With m edges, joining branches of
    total degrees a and b that share w edges raises modularity in proportion to 2mw − ab. A join
    changes only the gains of the new branch, so each branch bids for its best *older* neighbour,
    and looks again only if that one has been taken when the bid comes up.
    """
    nodes, ends = len(starts) - 1, len(neighbors)
    parent, living = np.arange(2 * nodes - 1), np.arange(2 * nodes - 1)
    size, degree = np.ones_like(parent), np.zeros_like(parent)
    # A branch's edges are a linked list, so that two lists are joined without copying.
    first, last, seen_at = np.zeros_like(parent), np.zeros_like(parent), np.full_like(parent, -1)
    target, weight, after = neighbors.copy(), np.ones(ends, np.int64), np.arange(1, ends + 1)
    for node in range(nodes):
        first[node], last[node] = starts[node], starts[node + 1] - 1
        degree[node], after[last[node]] = starts[node + 1] - starts[node], -1

    bids = [(-ends * ends, node, -1) for node in range(nodes)]  # no partner yet: look first
    newest = nodes - 1
    while bids:
        _, branch, partner = heapq.heappop(bids)
        if living[branch] != branch:
            continue
        if partner >= 0 and living[partner] == partner:
            newest += 1
            parent[branch] = parent[partner] = living[branch] = living[partner] = newest
            size[newest] = size[branch] + size[partner]
            degree[newest] = degree[branch] + degree[partner]
            first[newest], after[last[branch]] = first[branch], first[partner]
            branch = newest

        # Point the edges at living branches, add up those that now coincide, drop inner ones.
        edge, kept = first[branch], -1
        while edge >= 0:
            other = target[edge]
            while living[other] != other:
                living[other] = living[living[other]]
                other = living[other]
            if seen_at[other] >= 0:
                weight[seen_at[other]] += weight[edge]
            elif other != branch:
                if kept < 0:
                    first[branch] = edge
                else:
                    after[kept] = edge
                target[edge], seen_at[other], kept = other, edge, edge
            edge = after[edge]
        if kept < 0:
            break  # the root
        after[kept], last[branch] = -1, kept

        edge, best, partner = first[branch], 0, -1
        while edge >= 0:
            other = target[edge]
            gain = ends * weight[edge] - degree[branch] * degree[other]
            if other < branch and (partner < 0 or gain > best):
                best, partner = gain, other
            seen_at[other], edge = -1, after[edge]
        if partner >= 0:
            heapq.heappush(bids, (-best, branch, partner))
    return parent, size


def cut_by_size(parent: np.ndarray, size: np.ndarray, smallest: int, largest: int) -> np.ndarray:
    """Each node's highest branch of at most ``largest`` nodes; ``LEFTOVER`` if that is small."""
    highest = np.where(size[parent] <= largest, parent, np.arange(len(parent)))
    while (highest != highest[highest]).any():
        highest = highest[highest]
    branch = highest[: (len(parent) + 1) // 2]
    return np.where(size[branch] >= smallest, branch, LEFTOVER)


@kernel
def adopt_leftovers(starts: np.ndarray, neighbors: np.ndarray, community: np.ndarray) -> np.ndarray:
    """One round, in which each leftover joins the community that holds most of its neighbours.

    A tie is settled by the nodes two steps away, then three, and so on. A leftover whose
    neighbours are all leftovers waits.
    """
    adopted = community.copy()
    queue, reached_from = np.empty_like(community), np.full_like(community, -1)
    votes = np.zeros(2 * len(community), np.int64)
    for node in range(len(community)):
        if community[node] != LEFTOVER:
            continue
        queue[0], reached_from[node] = node, node
        ring_start, ring_end, in_the_lead = 0, 1, 0
        while True:
            end = ring_end
            for inner in queue[ring_start:ring_end]:
                for outer in neighbors[starts[inner] : starts[inner + 1]]:
                    if reached_from[outer] != node:
                        queue[end], reached_from[outer] = outer, node
                        end += 1
            # Only communities that lead so far may gain votes, so the others fall out for good.
            ring_start, ring_end, most, leaders = ring_end, end, in_the_lead, 0
            for outer in queue[ring_start:ring_end]:
                voted = community[outer]
                if voted != LEFTOVER and votes[voted] >= in_the_lead:
                    votes[voted] += 1
                    if votes[voted] > most:
                        most, leaders, adopted[node] = votes[voted], 1, voted
                    elif votes[voted] == most:
                        leaders += 1
            in_the_lead = most
            if leaders < 2:
                break
        for outer in queue[:ring_end]:
            if community[outer] != LEFTOVER:
                votes[community[outer]] = 0
    return adopted
