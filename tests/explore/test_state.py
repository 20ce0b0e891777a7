import json

import networkx as nx

import dynnetkit as dnk


def test_settings_edits_and_the_tab_come_back_through_json():
    study = dnk.simulate.subnetworks(communities=8, samples=30, classes=3)
    first, second = (dnk.explore.subnetworks(*study, permutations=0) for _ in range(2))
    states = []
    first.on_state_change(lambda: states.append(first.state()))
    dragged, removed, *_ = first.graph
    first.param.update(classes=["type A", "type C"], moved=[[dragged, 0.5, 0.25]])
    first.removed = [removed]
    first.tab_bar.active = 1
    second.restore(json.loads(json.dumps(states[-1])))
    assert second.settings == first.settings
    assert second.tab_bar.active == 1
    assert nx.utils.graphs_equal(second.graph, first.graph)


def test_settings_that_no_longer_fit_are_left_out():
    course, network = dnk.simulate.tipping_course(genes=60, module=10, control=True)
    explorer = dnk.explore.tipping(course, network)
    before = explorer.settings
    settings = {"control": "air", "time": 99, "switch_prior": 7, "gone": 1, "gene": {}}
    explorer.restore({"settings": settings | {"alpha": 0.1}, "tab": "Gone"})
    assert explorer.settings == before | {"alpha": 0.1}
