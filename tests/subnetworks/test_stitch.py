import networkx as nx
import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.subnetworks import cossy, stitch

SETS = {name: [f"{name}{i}" for i in range(5)] for name in "abc"}
CHANGES = {"w": 0.1, "x": 3.0, "y": -2.0, "z": 0.1}


@pytest.fixture(scope="module")
def result():
    genes = [*np.ravel(list(SETS.values())), *CHANGES]
    values = np.tile(np.random.default_rng(0).normal(size=(len(genes), 10)).round(2), 2)
    values[15:] = np.outer(list(CHANGES.values()), np.arange(20) >= 10)
    expr = xr.DataArray(values, {"gene": genes, "sample": range(20)})
    expr = expr.assign_coords(phenotype=("sample", np.arange(20) // 10))
    return cossy(expr, SETS, permutations=0, normalization="none")


def network(*paths, kind=nx.Graph):
    graph = kind()
    for path in (*SETS.values(), *(path.split() for path in paths)):
        nx.add_path(graph, path)
    return graph


def connectors(graph):
    return {node for node, is_connector in graph.nodes(data="connector") if is_connector}


def test_a_direct_edge_needs_no_connector(result):
    whole = network("a0 b0", "a1 x b1")
    graph = stitch(result, whole, ["a", "b"])
    assert connectors(graph) == set()
    assert [{a, b} for a, b, new in graph.edges(data="stitched") if new] == [{"a0", "b0"}]
    assert not nx.is_connected(stitch(result, whole, ["a", "b"], max_length=0))


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_paths_rank_by_length_then_fold_change_then_page_rank(result, kind):
    paths = "a0 w b0", "a1 y b1", "a0 z b0", "a2 x v b2", "q z", "r z", "s z"
    whole = network(*paths, kind=kind)
    found = [connectors(stitch(result, whole, ["a", "b"], paths=n)) for n in (1, 2, 3, 4)]
    assert found == [set("y"), set("yz"), set("yzw"), set("yzwxv")]


def test_a_path_has_at_most_four_edges(result):
    whole = network("a0 p q r b0", "b4 s t u v c0")
    graph = stitch(result, whole, ["a", "b", "c"])
    assert connectors(graph) == set("pqr")
    assert graph.graph["parts"] == nx.number_connected_components(graph) == 2
    assert all(whole.has_edge(*edge) for edge in graph.edges)


def test_subnetworks_that_are_already_joined_get_no_more_paths(result):
    graph = stitch(result, network("a0 x b0", "b1 y c1", "a2 p q c2"))
    assert connectors(graph) == {"x", "y"}
    assert graph.nodes["y"]["log_fold_change"] == pytest.approx(-2)


def test_an_unknown_subnetwork_is_named(result):
    with pytest.raises(dnk.InputError, match="No subnetwork is called d"):
        stitch(result, network(), ["a", "d"])


def test_a_genes_fold_change_does_not_depend_on_its_best_probe(study):
    expr, network = study
    # Every gene gets a second, dim probe that changes the other way.
    second = (8 - expr / 2).assign_coords(gene=[f"{gene}b" for gene in expr.gene.values])
    both = xr.concat([expr, second], "gene")
    both = both.assign_coords(symbol=("gene", [*expr.gene.values] * 2), gene=range(len(both)))
    changes = []
    for method in ("icossy", "cossy"):
        result = cossy(both, network, top=25, permutations=0, method=method)
        changes.append(dict(stitch(result, network, max_length=0).nodes(data="log_fold_change")))
    bright = dict(zip(expr.gene.values, result.log_fold_change.values, strict=False))
    planted = expr.gene.values[expr.planted > 0]
    assert [changes[0][gene] for gene in planted] == [changes[1][gene] for gene in planted]
    assert np.median([changes[0][gene] / bright[gene] for gene in planted]) > 0.8
