import holoviews as hv
import networkx as nx
import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import pdist

import dynnetkit as dnk
from dynnetkit.plot._layout import seat


@pytest.fixture(scope="module")
def study():
    expr, network = dnk.simulate.subnetworks(communities=12, samples=30, planted=1, effect=2.5)
    return expr, network, dnk.subnetworks.cossy(expr, network, top=2, permutations=19)


def drawn(figure):
    assert hv.render(figure).renderers
    return figure


@pytest.mark.parametrize("graph", [nx.complete_graph(25), nx.empty_graph(25), nx.path_graph(2)])
def test_no_two_genes_share_a_seat(graph):
    places = np.array(list(seat(graph).values()))
    assert pdist(places).min() > 0.15
    assert np.abs(places).max() < 1.25


def test_each_subnetwork_keeps_together_inside_its_own_outline():
    graph = nx.random_partition_graph([20] * 5, 0.3, 0.05, seed=0)
    nx.set_node_attributes(graph, {n: f"part {n // 20}" for n in graph}, "subnetwork")
    figure = dnk.plot.subnetwork_graph(graph)
    for part, outline in enumerate(figure.Polygons.I.split(datatype="array")):
        inside = Path(outline[:, :2]).contains_points(figure.Points.I.array(["x", "y"]))
        assert inside[20 * part : 20 * part + 20].all()
        assert inside.sum() <= 22


def test_genes_are_coloured_by_fold_change_and_connectors_marked():
    graph = nx.path_graph("ABC")
    graph.add_node("A", subnetwork="one", log_fold_change=1.5)
    graph.add_node("B", connector=True, log_fold_change=-1.0)
    nodes = hv.render(dnk.plot.subnetwork_graph(graph)).renderers[1]
    data = nodes.data_source.data
    np.testing.assert_array_equal(data[nodes.glyph.fill_color.field], [1.5, -1, np.nan])
    assert list(data["marker"]) == ["circle", "diamond", "square"]
    drawn(dnk.plot.subnetwork_graph(nx.path_graph(3)))
    assert len(drawn(dnk.plot.subnetwork_graph(nx.Graph())).Points.I) == 0


def test_the_heatmap_sorts_samples_by_class_and_can_be_empty(study):
    expr, _, result = study
    cells = drawn(dnk.plot.representative_heatmap(result, expr[:, ::-1])).Image.I.data
    assert cells.shape == (10, 30)
    change = result.log_fold_change.sel(gene=result.representative[0]).values
    assert (np.sign(cells[:5, 15:].mean(axis=1)) == np.sign(change)).all()
    drawn(dnk.plot.representative_heatmap(result, expr, []))


def test_every_subnetwork_and_sample_is_a_point(study):
    expr, network, result = study
    untested = dnk.subnetworks.active(expr, network, phenotype="phenotype", permutations=0)
    for figure, points in (
        (dnk.plot.subnetwork_significance(result), result.sizes["subnetwork"]),
        (dnk.plot.subnetwork_significance(untested), 5),
        (dnk.plot.class_votes(dnk.subnetworks.predict(result, expr)), 30),
    ):
        assert sum(drawn(figure).traverse(len, [hv.Points])) == points


def test_pathways_run_from_left_to_right_and_can_be_empty():
    course, network = dnk.simulate.signal_cascade()
    flow = dnk.subnetworks.timed_flow(course, network)
    nodes = drawn(dnk.plot.flow_paths(flow)).values()[1]
    x = dict(zip(nodes["Gene"], nodes["x"], strict=True))
    assert all(x[a] < x[b] for a, b in dnk.subnetworks.to_graph(flow).edges)
    drawn(
        dnk.plot.flow_paths(
            dnk.subnetworks.timed_flow(course, network, early_reward=0, middle_reward=0)
        )
    )
    pathway = dnk.subnetworks.temporal_pathway(course, network, "R")
    nodes = drawn(dnk.plot.signaling_pathway(pathway, most=20)).values()[1]
    assert len(nodes) == 20
    assert nodes["Gene"][nodes["x"].argmin()] == "R"
