from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import dynnetkit as dnk
from tests import browser
from tests.explore.test_coexpression import open_every_tab


@pytest.fixture(scope="module")
def study():
    return dnk.simulate.subnetworks(communities=20, samples=45, classes=3, effect=2.5)


@pytest.fixture
def explorer(study):
    explorer = dnk.explore.subnetworks(*study, permutations=19, top=4)
    explorer.page()
    return explorer


def same_result_from_code(explorer):
    names = {"dnk": dnk, "expr": explorer.expr, "network": explorer.network}
    exec(explorer.code(), names)
    xr.testing.assert_identical(explorer.result, names["result"])
    return names


@pytest.mark.parametrize("method", ["icossy", "cossy", "greedy"])
def test_the_code_gives_the_result_and_the_graph_on_screen(explorer, method):
    explorer.param.update(method=method, test="iqr", classes=["type A", "type C"], stitch=True)
    explorer.table.table.selection = [0, 2]
    same_result_from_code(explorer)
    assert explorer.chosen == tuple(explorer.result.subnetwork.values[[0, 2]])
    stitched = dnk.subnetworks.stitch(explorer.result, explorer.network, explorer.chosen)
    assert nx.utils.edges_equal(stitched.edges, explorer.graph.edges)
    assert set(explorer.selection()) == set(explorer.graph)
    hidden = [explorer.tabs[place].title for place in explorer.tab_bar.disabled]
    assert hidden == (["Classifier"] if method == "greedy" else [])
    open_every_tab(explorer)


def test_edits_leave_other_genes_in_place_and_can_be_undone(explorer, study):
    before, editor = explorer.graph, explorer.editor
    gene = next(gene for gene in before if set(study[1][gene]) - set(before))
    editor.gene.value = gene.lower()
    editor.add_neighbors()
    assert set(explorer.graph[gene]) == set(study[1][gene])
    editor.remove()
    after = explorer.graph
    assert set(before) - set(after) == {gene}
    assert all(after.nodes[node] == before.nodes[node] for node in set(before) - {gene})
    explorer.min_change = 0.5
    kept = set(explorer.graph) & set(before)
    assert kept == {n for n, c in before.nodes(data="log_fold_change") if abs(c) >= 0.5} - {gene}
    editor.gene.value = "nothing"
    with pytest.raises(dnk.InputError, match="no gene nothing"):
        editor.add()
    explorer.min_change = 0
    editor.undo()
    assert set(explorer.graph) == set(after) | {gene}
    editor.undo()
    assert nx.utils.graphs_equal(explorer.graph, before)


def test_ticks_keep_drags_and_an_opened_file_and_added_genes_stay_with_their_subnetwork(explorer):
    editor, first = explorer.editor, explorer.graph
    explorer.table.table.selection = [1]
    second = explorer.graph
    explorer.table.table.selection = [0]
    outside = next(gene for gene in explorer.network if gene not in first and gene not in second)
    editor.gene.value = outside
    editor.add()
    editor.change(moved=[[outside, 0.5, 0.25]])
    edited = explorer.graph
    for ticks, has_gene in (([0, 1], True), ([1], False), ([0], True)):
        explorer.table.table.selection = ticks
        assert (outside in explorer.graph) == has_gene
    assert nx.utils.graphs_equal(explorer.graph, edited)

    explorer.open(edited)
    explorer.table.table.selection = [1]
    assert set(explorer.graph) == {*edited, *second}
    editor.undo()
    assert set(explorer.graph) == set(edited)
    assert explorer.opened


def test_single_genes_are_tested_in_the_direction_of_the_chosen_classes(explorer):
    pairs = {label: pair for label, pair in explorer._classes.options.items() if pair}
    assert len(pairs) == 3
    for label, explorer.classes in pairs.items():
        result, points = explorer.result, explorer.content("Figure: Volcano").Points.I
        change = result.log_fold_change.sel(gene=points["Gene"])
        assert change.contrast == label.replace("against", "/")
        assert points["x"] == pytest.approx(change.values, abs=1e-4)


def test_a_time_course_gives_timed_flow_and_a_signalling_pathway():
    steps = np.arange(5) > np.array([0, 1, 2, 3, 9, 9])[:, None]
    values = 3 * steps[:, None] + np.random.default_rng(0).normal(8, 0.1, (6, 4, 5))
    coords = {"gene": list("ABCDEF"), "sample": list("wxyz"), "time": np.arange(5.0)}
    course, network = xr.DataArray(values, coords), nx.path_graph("ABCDEF")
    nx.set_edge_attributes(network, 0.9, "weight")
    explorer = dnk.explore.subnetworks(course, network, sources="A", permutations=0)
    flow = dnk.subnetworks.to_graph(dnk.subnetworks.timed_flow(course, network))
    assert flow.edges
    assert nx.utils.edges_equal(explorer.content("Network: Timed flow").edges, flow.edges)
    assert ("A", "B") in explorer.content("Network: Signalling pathway").edges
    assert len(explorer.content("Table: Timed flow edges")) == len(flow.edges)


@pytest.mark.parametrize("ending", ["graphml", "xgmml", "sif"])
def test_an_edited_network_opens_again(explorer, ending):
    explorer.param.update(chosen=explorer.result.subnetwork.values[:2].tolist(), stitch=True)
    first, second, *_ = explorer.graph
    explorer.param.update(moved=[[first, 0.5, 0.25]], removed=[second])
    edited, file = explorer.graph, explorer.download("Network: Edited network", ending)
    explorer.param.update(chosen=[], moved=[], removed=[])
    assert len(explorer.graph) == 0
    explorer.editor.open_file(f"saved.{ending}", file)
    assert set(explorer.graph) == set(edited)
    assert nx.utils.edges_equal(explorer.graph.edges, edited.edges)
    if ending != "sif":
        assert dict(explorer.graph.nodes) == dict(edited.nodes)
        assert (edited.nodes[first]["x"], edited.nodes[first]["y"]) == (200, -100)


def test_the_edited_figure_downloads_with_its_names_as_text(explorer):
    assert next(iter(explorer.graph)).encode() in explorer.download("Figure: Subnetworks", "svg")
    assert explorer.download("Figure: Subnetworks", "pdf").startswith(b"%PDF")


def test_gene_sets_and_given_p_values_can_be_explored(study):
    expr, network = study
    sets = dnk.subnetworks.partition(network)
    by_sets = dnk.explore.subnetworks(expr, sets, permutations=0, stitch=True)
    by_sets.page()
    assert set(by_sets.graph) == set(sets[by_sets.result.subnetwork.values[0]])
    p_values = np.where(expr.planted == 1, 1e-8, np.random.default_rng(0).random((3, len(expr))))
    ratios = expr[:, :3].drop_vars("phenotype").assign_coords(p_value=(expr.dims, p_values.T))
    given = dnk.explore.subnetworks(ratios, network, classes=["S02"], permutations=19)
    given.page()
    given.tab_bar.active = 1
    assert same_result_from_code(given)["result"].condition.values.tolist() == ["S02"]
    assert set(expr.gene.values[expr.planted == 1]) <= set(given.graph)


def test_a_table_of_p_values_opens_on_active_subnetworks(study, tmp_path):
    expr, network = study
    is_planted = (expr.planted == 1).values
    p_values = np.where(is_planted, 1e-8, np.random.default_rng(0).random(len(expr)))
    table = pd.DataFrame(
        {"log2FoldChange": 2.0 * is_planted, "pvalue": p_values}, expr.indexes["gene"]
    )
    table.to_csv(path := tmp_path / "deseq2.csv")
    for given in (path, table):
        explorer = dnk.explore.subnetworks(given, network, permutations=19)
        explorer.page()
        open_every_tab(explorer)
        exec(explorer.script(), names := {"expr": given, "network": network})
        xr.testing.assert_identical(explorer.result, names["result"])
        changes = dict(names["networks"]["Edited network"].nodes(data="log_fold_change"))
        assert all(changes[gene] == 2 for gene in table.index[is_planted])


def test_bad_input_is_shown_on_the_page_or_refused(study):
    expr, network = study
    explorer = dnk.explore.subnetworks(expr[:, :15], network)
    explorer.page()
    assert "only one class" in explorer.status.pane.object
    for settings in ({"chosen": "G1"}, {"moved": [["G1", "left"]]}, {"opened": [[], [[0, 1, 0]]]}):
        with pytest.raises(dnk.InputError, match=next(iter(settings))):
            dnk.explore.subnetworks(expr, network, **settings)


def test_two_subnetworks_are_ticked_stitched_edited_and_opened_again(page, tmp_path):
    expr, network = dnk.simulate.subnetworks()
    result = dnk.subnetworks.cossy(expr, network, permutations=0)
    stitched = dnk.subnetworks.stitch(result, network, result.subnetwork[:2])
    with browser.panel_server(Path(__file__).parents[2] / "dashboards/subnetworks.py") as url:
        page.goto(f"{url}/subnetworks")
        browser.wait_for_figure(page, f"Subnetwork {result.subnetwork.values[0]}")
        page.locator(".tabulator-row input[type=checkbox]").nth(1).click()
        browser.wait_for_figure(page, "2 subnetworks:")
        page.locator(".control-stitch input").check()
        browser.wait_for_figure(page, f"2 subnetworks, stitched: {len(stitched)} genes")

        browser.drag_and_click_first_gene(page)
        page.get_by_role("button", name="Remove").click()
        browser.wait_for_figure(page, f"{len(stitched) - 1} genes")

        dnk.write_network(stitched.subgraph(list(stitched)[:7]), tmp_path / "saved.xgmml")
        page.locator(".control-open input[type=file]").set_input_files(tmp_path / "saved.xgmml")
        browser.wait_for_figure(page, ": 7 genes")
