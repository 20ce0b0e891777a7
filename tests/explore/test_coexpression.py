import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import xarray as xr
from playwright.sync_api import expect

import dynnetkit as dnk
from dynnetkit.explore._coexpression.tabs import choose_module_at
from tests import browser
from tests.explore.test_shell import until

MARKUP = "<img src=x onerror=window.ran=1>"


def open_every_tab(explorer):
    for tab in (*range(1, len(explorer.tabs)), 0):
        if explorer.tabs[tab].applies():
            explorer.tab_bar.active = tab
        assert "error" not in explorer.status.pane.object


@pytest.fixture(scope="module")
def study():
    expr, other = dnk.simulate.coexpression_pair(genes=240, samples=70, modules=3, lost=[3])
    return {"expr": expr, "other": other, "gene_sets": dnk.simulate.module_gene_sets(expr)}


def test_study_tabs_compute_when_opened_and_follow_the_controls(study):
    explorer = dnk.explore.coexpression(**study, power=4, min_size=20)
    stages = set()
    with dnk.watch(lambda stage, *_: stages.add(stage)):
        explorer.page()
        assert not stages & {"Permuting genes", "Resampling", "Scanning thresholds"}
        open_every_tab(explorer)
        assert stages >= {"Permuting genes", "Resampling", "Scanning thresholds"}
    assert f"tracks {explorer.trait} " in explorer.value(explorer.analysis.traits).finding
    explorer.param.update(trait="survival", threshold=0.35000000000000003)
    choose_module_at(explorer, explorer.analysis, 1.2, 0)
    assert explorer.content("Table: Gene sets").iloc[0, 0] == "Pathway of planted module 2"
    assert "of blue" in explorer.value(explorer.study.screen).finding
    assert "survival in the second data set" in explorer.value(explorer.study.screen).finding
    assert b"Blue and survival" in explorer.download("Figure: Eigengene and trait", "svg")
    assert b"threshold 0.35:" in explorer.download("Figure: Hard-threshold fit", "svg")
    explorer.param.update(power=30, min_size=200)
    open_every_tab(explorer)
    assert explorer.selection() == []


def test_the_code_gives_the_result_on_screen(planted):
    explorer = dnk.explore.coexpression(planted, power=5)
    explorer.page()
    explorer.param.update(power=4, correlation="bicor", min_size=20)
    names = {"dnk": dnk, "expr": planted}
    exec(explorer.code(), names)
    xr.testing.assert_identical(explorer.result, names["result"])


def test_a_search_chooses_the_genes_module_and_no_modules_is_an_answer(planted):
    explorer = dnk.explore.coexpression(planted, power=4)
    explorer.page()
    explorer.gene = planted.gene.values[explorer.result.label == 3][0].lower()
    assert explorer.module == 3
    explorer.param.update(power=30, min_size=200)
    open_every_tab(explorer)
    assert explorer.result.sizes["module"] == 0


def test_the_static_cut_is_in_the_code_and_in_every_tab(study):
    explorer = dnk.explore.coexpression(**study, power=4, min_size=20)
    explorer.page()
    explorer.param.update(tree_cut="static", cut_height=0.9, merge_height=0.3)
    open_every_tab(explorer)
    exec(explorer.code(), names := {"dnk": dnk, **study})
    xr.testing.assert_identical(explorer.result, names["result"])
    assert dnk.parameters(names["cut"])["height"] == 0.9


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_the_module_of_the_headline_opens_and_is_followed_by_its_genes(liver):
    explorer = dnk.explore.coexpression(liver[:600], power=6)
    explorer.page()
    color = explorer.result.module_color.sel(module=explorer.module).item()
    assert explorer.value(explorer.analysis.traits).finding.startswith(color.capitalize())
    explorer.module = last = explorer.result.sizes["module"]
    before = set(explorer.selection())
    explorer.param.update(power=7, deep_split=4, min_size=10)
    assert explorer.module != last
    assert len(before & set(explorer.selection())) > len(before) / 2
    explorer.param.update(power=6, deep_split=2, min_size=30)
    assert explorer.module == last


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_a_notebooks_explorer_is_whole_when_it_is_first_shown(study):
    async def show():
        explorer = dnk.explore.coexpression(study["expr"], power=4, min_size=20)
        explorer.__panel__()
        assert explorer.module != 1  # the finding's module, whose hubs were not known at first
        assert all(view.shown for view in explorer.tabs[0].views)
        assert "Updating" not in explorer.status.pane.object
        explorer.close()

    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, show()).result()


def test_a_search_lists_every_probe_and_leaves_the_module_of_a_link(planted):
    expr = planted.assign_coords(symbol=("gene", ["Eno1"] * 2 + planted.gene.values[2:].tolist()))
    explorer = dnk.explore.coexpression(expr, power=4, gene="eno1", module=4)
    explorer.page()
    said = explorer.header[-1].pane.object
    assert all(f"{probe} is in" in said for probe in planted.gene.values[:2])
    assert explorer.module == 4


def test_a_large_network_shows_a_marked_draft_that_is_never_downloaded(planted, monkeypatch):
    monkeypatch.setattr("dynnetkit.explore._coexpression.explorer._MOST_GENES_WITHOUT_DRAFT", 500)
    monkeypatch.setattr("dynnetkit.explore._coexpression.stages.DRAFT_GENES", 200)
    explorer, may_finish = dnk.explore.coexpression(planted, power=4), threading.Event()
    exact = explorer.analysis.network.function
    explorer.analysis.network.function = lambda *inputs: may_finish.wait() and exact(*inputs)
    tree = next(view for view in explorer.views if view.title == "Gene tree")

    def shows(genes):
        return tree.pane[0].object and f"Tree of {genes} genes" in tree.pane[0].object.title.text

    async def use():
        explorer.main()
        try:
            await until(lambda: shows(200))
            assert tree.draft.banner.visible
            assert tree.pane.styles.get("opacity", "1") == "1"
        finally:
            may_finish.set()
        assert b"Tree of 600 genes" in explorer.download("Figure: Gene tree", "svg")
        await until(lambda: shows(600))
        assert not tree.draft.banner.visible

    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, use()).result()


def test_a_bad_setting_is_an_input_error(planted):
    for settings in ({"power": 99}, {"colour": 1}):
        with pytest.raises(dnk.InputError, match=next(iter(settings))):
            dnk.explore.coexpression(planted, **settings)


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_the_slider_changes_the_modules_on_the_page(page):
    expr = dnk.simulate.coexpression()
    results = {power: dnk.coexpression.modules(expr, power) for power in (3, 10)}
    assert results[3].finding != results[10].finding
    with browser.panel_server(Path(__file__).parents[2] / "dashboards/coexpression.py") as url:
        page.goto(f"{url}/coexpression")
        browser.wait_for_figure(page, "Hubs of")
        browser.choose(page, "module", re.compile("^turquoise"))
        for power, result in results.items():
            browser.slider(page, "power").fill(str(power))
            expect(page.locator(".finding")).to_contain_text(f"At power {power}: {result.finding}")
            size = f"turquoise ({result.module_size.values[0]} genes)"
            expect(page.locator(".control-module")).to_contain_text(size)
        browser.choose(page, "module", re.compile("^blue"))
        browser.wait_for_figure(page, "Hubs of blue")
        page.get_by_role("tab", name="Significance").click()
        browser.choose(page, "trait", "diet=chow")
        expect(page.get_by_text("significant module for diet=chow")).to_be_visible()
        browser.wait_for_figure(page, "Blue: r =")


def test_a_users_file_is_served_and_its_names_stay_text(page, planted, tmp_path):
    planted.to_pandas().rename(index=lambda gene: MARKUP + gene).to_csv(tmp_path / "genes.csv")
    planted.weight.to_pandas().rename(MARKUP).to_csv(tmp_path / "sheet.csv")
    with browser.dynnetkit_server(
        tmp_path / "genes.csv", "--samples", tmp_path / "sheet.csv"
    ) as url:
        page.goto(f"{url}/coexpression")
        expect(page.locator(".finding")).to_contain_text(f"tracks {MARKUP}")
        browser.wait_for_figure(page, "Hubs of")
        page.wait_for_function(browser.FIGURES_FIT)  # the finding has taken room from them
        page.get_by_role("tab", name="Overlap and traits").click()
        browser.wait_for_figure(page, "Topological overlap")
        page.get_by_role("tab", name="Module genes").click()
        expect(page.get_by_role("gridcell").first).to_contain_text(MARKUP)
        page.get_by_role("tab", name="Power and modules").click()
        browser.slider(page, "edge_threshold").fill("0")
        browser.choose(page, "module", re.compile("^blue"))
        browser.wait_for_figure(page, "Hubs of blue")
        assert page.evaluate("window.ran") is None
