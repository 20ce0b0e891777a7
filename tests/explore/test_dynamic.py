from pathlib import Path

import networkx as nx
import pytest
import xarray as xr
from playwright.sync_api import expect

import dynnetkit as dnk
from dynnetkit.dynamic._nhdbn import posterior
from tests import browser
from tests.dynamic.test_nhdbn import flipping
from tests.explore.test_coexpression import open_every_tab

TRUTH = nx.DiGraph([("A", "B")])


@pytest.mark.parametrize(
    "settings",
    [
        {"coupling": "none", "changepoint_prior": 0.07, "series": "concatenate"},
        {"changepoint_prior": 0, "own_lag": True, "regulators": "A, C"},
        {"model": "dbn", "hubs": False},
        {"changepoints": "4"},
    ],
)
def test_the_code_gives_the_result_on_screen(settings):
    course = flipping(7, 2)
    explorer = dnk.explore.dynamic(course, coupling="none")
    explorer.page()
    explorer.param.update(**settings)
    open_every_tab(explorer)
    names = {"dnk": dnk, "course": course}
    exec(explorer.code(), names)
    xr.testing.assert_identical(explorer.result, names["result"])


def test_a_new_prior_only_reweights_the_exact_model(monkeypatch):
    explorer = dnk.explore.dynamic(flipping(7, 2), coupling="none")
    before = explorer.result
    monkeypatch.delattr(posterior, "tabulate")
    explorer.changepoint_prior = 0.3
    assert (explorer.result.mean_segments > before.mean_segments).all()
    assert [each["changepoint_prior"] for each in explorer.ahead({})][:3] == [0.2, 0.4, 0.1]


def test_clicks_and_searches_choose_the_edge():
    explorer = dnk.explore.dynamic(flipping(13, 2), TRUTH, coupling="none", regulators=["A", "C"])
    explorer.page()
    views = {view.title: view for view in explorer.views}
    views["Edge scores"].on_tap(0.2, -1.1)
    assert (explorer.regulator, explorer.target) == ("C", "A")
    views["Changepoints"].on_tap(10.2, -0.5)
    assert (explorer.target, explorer.time) == ("B", 10)
    explorer.target = "nobody"
    assert "No gene is called nobody" in views["Edge"].pane.object
    explorer.edge_threshold = 0.8
    assert explorer.selection() == ["A", "B"]
    assert explorer.content("Network: Network at the chosen time").edges["A", "B"]["sign"] == -1


def test_couplings_are_compared_on_the_whole_grid():
    explorer = dnk.explore.dynamic(flipping(5, 3, genes=2), TRUTH)
    areas = explorer.value(explorer.analysis.areas)
    assert list(areas) == ["none", "sequential", "global"]
    assert all(each.auroc.sel(changepoint_prior=0.1) == 1 for each in areas.values())


def test_the_slider_changes_the_network_on_the_page(page):
    course, _ = dnk.simulate.raf(epsilon=0.5, snr=10)
    homogeneous = dnk.dynamic.nhdbn(course, changepoint_prior=0)
    with browser.panel_server(Path(__file__).parents[2] / "dashboards/dynamic.py") as url:
        page.goto(f"{url}/dynamic")
        browser.wait_for_figure(page, "Network at time 1:")
        browser.slider(page, "changepoint_prior").fill("0")
        expect(page.locator(".finding")).to_contain_text(homogeneous.finding)
        browser.slider(page, "time").fill("24")
        browser.wait_for_figure(page, "Network at time 25:")
        page.get_by_role("tab", name="Known network").click()
        browser.wait_for_figure(page, "ROC curve")
