import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynnetkit as dnk
from dynnetkit.core.matching import graph_matrix
from dynnetkit.subnetworks import partition
from dynnetkit.subnetworks._partition import adopt_leftovers, modularity_tree


def arrays(graph):
    matrix = graph_matrix(graph, sorted(graph))
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


@pytest.mark.parametrize("seed", range(3))
def test_every_join_raises_modularity_most(seed):
    graph = nx.connected_watts_strogatz_graph(24, 4, 0.4, seed=seed)
    parent, size = modularity_tree(*arrays(graph))
    groups = {node: {node} for node in graph}

    def joined(a, b):
        others = [group for key, group in groups.items() if key not in (a, b)]
        return nx.community.modularity(graph, [*others, groups[a] | groups[b]])

    for branch in range(24, 47):
        a, b = np.flatnonzero(parent[:branch] == branch)
        owner = {node: key for key, group in groups.items() for node in group}
        pairs = {(owner[u], owner[v]) for u, v in graph.edges if owner[u] != owner[v]}
        assert joined(a, b) == pytest.approx(max(joined(*pair) for pair in pairs))
        groups[branch] = groups.pop(a) | groups.pop(b)
        assert size[branch] == len(groups[branch])


def test_a_tied_leftover_looks_two_steps_away_and_a_far_one_waits():
    graph = nx.Graph([(0, 1), (0, 2), (1, 3), (2, 4), (2, 5), (0, 6)])
    adopted = adopt_leftovers(*arrays(graph), np.array([-1, 7, 8, 7, 8, 8, -1]))
    assert adopted.tolist() == [8, 7, 8, 7, 8, 8, -1]


@given(st.integers(0, 1000), st.integers(1, 4))
def test_parts_are_connected_cover_the_graph_and_ignore_its_order(seed, density):
    graph = nx.relabel_nodes(nx.gnm_random_graph(90, 60 * density, seed=seed), str)
    parts = partition(graph, max_size=15)
    assert sorted(gene for genes in parts.values() for gene in genes) == sorted(graph)
    assert all(nx.is_connected(graph.subgraph(genes)) for genes in parts.values())
    reordered = nx.MultiDiGraph(list(graph.edges)[::-1] * 2)
    reordered.add_nodes_from(graph)
    assert partition(reordered, max_size=15) == parts


def test_planted_communities_are_found(study):
    expr, network = study
    parts = partition(network).values()
    pure = sum(np.bincount(expr.community.sel(gene=genes)).max() for genes in parts)
    assert pure > 0.9 * len(network)


def test_pathways_are_split_one_at_a_time():
    graph = nx.relabel_nodes(nx.path_graph(8), dict(enumerate("ABCDEFGH")))
    parts = partition(graph, pathways={"one": list("abcde"), "two": list("DEFGH"), "no": []})
    assert parts == {"one: B": list("ABCDE"), "two: E": list("DEFGH")}
    with pytest.raises(dnk.InputError, match="No gene of the pathways"):
        partition(graph, pathways={"other": ["X"]})
