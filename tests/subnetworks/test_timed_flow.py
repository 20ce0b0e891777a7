from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from scipy import sparse
from scipy.optimize import linprog

import dynnetkit as dnk
from dynnetkit.subnetworks import timed_flow, to_graph
from dynnetkit.subnetworks._timexnet import FlowProblem


@pytest.mark.parametrize("seed", range(3))
def test_the_cost_is_that_of_a_program_with_every_route(seed):
    random, graph = np.random.default_rng(seed), nx.gnm_random_graph(40, 130, seed, directed=True)
    nx.set_edge_attributes(
        graph, {edge: random.uniform(0.05, 0.6) for edge in graph.edges}, "weight"
    )
    scores = np.eye(3, 8).repeat(5, axis=1) * random.uniform(0.5, 2, 40)
    capacity = scores.sum(axis=0)[:15]
    tolls = -np.log10(capacity / scores.max(axis=1).repeat(5)) - np.repeat([1, 0.7, 0], 5)
    paths, costs, uses = dict(nx.all_pairs_dijkstra_path(graph)), [], []
    for route in product(range(5), (None, *range(5, 10)), range(10, 15)):
        genes = [gene for gene in route if gene is not None]
        legs = [paths[a].get(b) for a, b in pairwise(genes)]
        if all(legs) and (len(legs) == 1 or legs[0][-2] != legs[1][1]):
            length = sum(nx.path_weight(graph, leg, "weight") for leg in legs)
            costs.append(length + tolls[genes].sum())
            uses.append(np.isin(range(15), genes))
    least = linprog(costs, np.transpose(uses), capacity, method="highs-ipm").fun

    matrix = sparse.csr_array(nx.to_numpy_array(graph))
    problem = FlowProblem(matrix, scores, 1, 0.7)
    assert least < -1
    assert sum(problem.cost(r) * flow for r, flow in problem.solve().items()) == pytest.approx(
        least
    )


def test_planted_paths_are_recovered(tmp_path):
    course, network = dnk.simulate.signal_cascade()
    result = timed_flow(course, network)
    planted = {(a, b) for a, b, yes in network.edges(data="planted") if yes and "R" not in (a, b)}
    assert {tuple(sorted(edge)) for edge in planted} <= set(to_graph(result).edges)
    assert result.role.sel(node=["P1a", "P1b", "P1c", "P1e"]).values.tolist() == [
        *("early", "predicted", "middle", "late")
    ]
    dnk.save(result, tmp_path / "flow.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "flow.nc"), result)


@pytest.mark.parametrize("reward", [0, 1, 50])
def test_all_flow_runs_from_early_to_late_genes(reward):
    course, network = dnk.simulate.signal_cascade(rng=reward)
    graph = to_graph(timed_flow(course, network, middle_reward=reward))
    assert graph.edges
    assert nx.is_directed_acyclic_graph(graph)
    for gene, node in graph.nodes(data=True):
        net = graph.out_degree(gene, "flow") - graph.in_degree(gene, "flow")
        assert net == pytest.approx(node["supply"] - node["demand"], abs=1e-6)
        assert node["supply"] == 0 or node["role"] == "early"
        assert node["demand"] == 0 or node["role"] == "late"


def test_a_middle_gene_draws_the_flow_unless_it_is_a_dead_end():
    groups, graph = (
        ({"E": 1}, {"M": 1, "D": 1}, {"L": 1}),
        nx.Graph(["EL", "EX", "XM", "MZ", "ZL", "DY"]),
    )
    assert list(to_graph(timed_flow(groups, graph, middle_reward=0)).edges) == [("E", "L")]
    assert set(timed_flow(groups, graph, middle_reward=9).node.values) == set("EXMZL")
    assert set(timed_flow(groups, nx.Graph(["EL", "EM"]), middle_reward=9).node.values) == set("EL")


def test_directions_and_string_scores_are_respected():
    graph, groups = nx.DiGraph(), ({"E": 1}, {"M": 1}, {"L": 1})
    graph.add_weighted_edges_from([("L", "E", 999), ("E", "M", 900)], "combined_score")
    assert timed_flow(groups, graph).finding.startswith("No path")
    graph.add_edge("M", "L", combined_score=5)
    assert timed_flow(groups, graph).sizes["edge"] == 0
    assert timed_flow(groups, graph, early_reward=2).sizes["edge"] == 2


def test_noise_carries_no_flow():
    course, network = dnk.simulate.signal_cascade(noise=1)
    with pytest.warns(dnk.Caution, match="No early or middle or late gene"):
        assert timed_flow(course[21:], network).sizes["edge"] == 0


@pytest.mark.parametrize(
    ("groups", "weight", "message"),
    [
        (({"A": 1}, {"B": 1}), 1, "three mappings"),
        (({"A": 1}, {"A": 1}, {"B": 1}), 1, "one group only"),
        (({"A": "up"}, {}, {"B": 1}), 1, "numbers"),
        (({"A": 1}, {}, {"B": 1}), -1, "must be a reliability"),
        (({"X": 1}, {}, {"Y": 1}), 1, "Only 0 of"),
    ],
)
def test_bad_input_is_named(groups, weight, message):
    with pytest.raises(dnk.InputError, match=message):
        timed_flow(groups, nx.Graph([("A", "B", {"weight": weight})]))
