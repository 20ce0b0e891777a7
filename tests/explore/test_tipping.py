from pathlib import Path

import pytest
import xarray as xr
from playwright.sync_api import expect

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from tests import browser
from tests.explore.test_coexpression import open_every_tab


@pytest.fixture(scope="module")
def study():
    return dnk.simulate.tipping_course(genes=150, module=20, control=True, rng=1)


@pytest.mark.parametrize("method", ["iscore", "dnb", "ic", "landscape"])
def test_the_code_gives_the_result_on_screen(study, method):
    course, network = study
    explorer = dnk.explore.tipping(course, network, method=method, alpha=0.1, switch_prior=0.2)
    names = {"dnk": dnk, "course": course, "network": network}
    with quietly():
        exec(explorer.code(), names)
    xr.testing.assert_identical(explorer.result, names["result"])
    assert dnk.parameters(explorer.result)["control"] == "control"


def test_the_views_follow_the_time_the_gene_and_the_arms(study):
    course, network = study
    sets = dnk.simulate.module_gene_sets(course)
    explorer = dnk.explore.tipping(course, network, "control", sets, method="dnb")
    explorer.page()
    assert explorer.time == 6
    assert course.planted.sel(gene=explorer.selection()).mean() > 0.8
    explorer.param.update(gene="g007", time=1.0)
    open_every_tab(explorer)
    assert [explorer.tabs[place].title for place in explorer.tab_bar.disabled] == ["Turnover"]
    assert set(explorer.content("Network: Local network")) <= {"G007", *network["G007"]}
    explorer.time = 6.0
    arms = {part.label: part for part in explorer.content("Figure: Case and control")}
    assert arms["Case arm"]["score"][5] > arms["Control arm"]["score"][5]
    assert b"gained" in explorer.download("Network: Differential network", "graphml")
    explorer.param.update(method="iscore", control="case")
    assert explorer.case == "control"
    assert explorer.result.finding.startswith("No tipping point")


def test_one_sample_per_time_opens_on_the_landscape_and_bad_settings_are_refused(study):
    assert dnk.explore.tipping(study[0][:, :1]).result.method == "tipping.landscape"
    for settings in ({"control": "air"}, {"alpha": 3}, {"case": "x"}):
        with pytest.raises(dnk.InputError, match=next(iter(settings))):
            dnk.explore.tipping(study[0], **settings)


def test_the_slider_changes_the_candidate_on_the_page(page):
    with browser.panel_server(Path(__file__).parents[2] / "dashboards/tipping.py") as url:
        page.goto(f"{url}/tipping")
        expect(page.locator(".finding")).to_contain_text("Early warning at time 6")
        browser.wait_for_figure(page, "Edges at time 6")
        browser.slider(page, "time").fill("1")
        browser.wait_for_figure(page, "I-score at time 4")
        browser.wait_for_figure(page, "Edges at time 4")
        browser.choose(page, "method", "Composite index")
        expect(page.locator(".finding")).to_contain_text("Early warning at time 6")
