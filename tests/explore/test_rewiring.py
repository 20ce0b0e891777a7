"""The rewiring models in the dynamic explorer."""

import pytest
import xarray as xr
from playwright.sync_api import expect

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from tests import browser
from tests.explore.test_coexpression import open_every_tab


@pytest.mark.parametrize(
    "model", ["nsdbn", "tesla", "keller", "multitask", "autoregression", "ode"]
)
def test_every_view_draws_and_the_code_reproduces_the_result(model):
    course = dnk.simulate.rewiring(genes=4, times=8, series=12, epochs=2, lagged=False)[0]
    explorer = dnk.explore.dynamic(course, model=model, other_model="ode", time=6)
    explorer.page()
    open_every_tab(explorer)
    names = {"dnk": dnk, "course": course}
    with quietly():
        exec(explorer.code(), names)
    xr.testing.assert_identical(names["result"], explorer.result)


def test_a_second_model_is_drawn_at_its_own_time_and_known_epochs_are_used():
    course = dnk.simulate.rewiring(genes=3, times=10, series=4, epochs=2)[0]
    settings = {"model": "nsdbn", "other_model": "keller", "series": "concatenate"}
    explorer = dnk.explore.dynamic(course, **settings, changepoints=[15], time=25)
    assert dnk.parameters(explorer.result)["transitions"] == [15]
    title = explorer.content("Figure: Second model").opts.get().kwargs["title"]
    assert "at time 5" in title


def test_another_models_controls_do_not_refit_this_one():
    course = dnk.simulate.rewiring(genes=4, times=8, series=12, epochs=2, lagged=False)[0]
    explorer = dnk.explore.dynamic(course, model="keller", other_model="keller")
    fitted = explorer.value(explorer.analysis.result)
    explorer.param.update(fusion=3, changepoint_prior=0.3)
    assert explorer.value(explorer.analysis.result) is fitted
    assert explorer.value(explorer.analysis.other) is fitted


def test_gained_and_lost_opens_on_the_whole_course():
    course = dnk.simulate.rewiring(genes=4, times=8, series=12, epochs=2, lagged=False)[0]
    explorer = dnk.explore.dynamic(course, model="keller")
    explorer.page()
    title = explorer.content("Figure: Gained and lost").opts.get().kwargs["title"]
    assert title.startswith("Time {:g} to {:g}:".format(*course.time.values[[0, -1]]))


def test_a_page_plays_through_gained_and_lost_edges_beside_a_second_model(page, url):
    page.goto(f"{url}/dynamic?data.dataset=Simulated:+a+network+that+rewires")
    expect(page.locator(".finding")).to_contain_text("3 epochs")
    page.get_by_role("tab", name="Gained and lost").click()
    browser.wait_for_figure(page, "Time 1 to 599:")
    expect(page.get_by_role("gridcell").filter(has_text="gained").first).to_be_visible()
    page.locator(".control-time").get_by_role("button").first.click()
    # A busy machine skips frames, so any later time will do while it plays.
    later = "title => /^Time 1 to (?!599)/.test(title)"
    page.wait_for_function(f"() => ({browser.FIGURE_TITLES})().some({later})")
    page.locator(".control-time").get_by_role("button").first.click()
    browser.slider(page, "time").fill("1")
    browser.wait_for_figure(page, ": 0 gained")
    page.get_by_role("tab", name="Two models").click()
    browser.choose(page, "other_model", "Autoregression")
    browser.wait_for_figure(page, "autoregression: ")
    browser.slider(page, "epoch_penalty").fill("20")
    expect(page.locator(".finding")).not_to_contain_text("3 epochs (probability 0.9")
