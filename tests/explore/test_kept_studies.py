"""A study lasts, in a real browser: through reload, Back, a cut and a restart."""

import json
import os
import re
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler

import psutil
import pytest
from playwright.sync_api import expect

import dynnetkit as dnk
from dynnetkit.datasets._downloads import PINNED
from dynnetkit.explore._workbench.site import Site
from dynnetkit.explore._workbench.storage import Studies
from tests import browser, loopback
from tests.explore.test_served import open_data_page, upload
from tests.explore.test_workbench import follow, text

# Where the first sample of the tree is drawn, in the page's pixels.
FIRST_LEAF = """() => {
    const view = [...Bokeh.index.all_views()].find(
        one => one.model.type === "Plot" && one.model.title.text.startsWith("Tree of"))
    const box = view.el.getBoundingClientRect()
    return [box.left + view.frame.x_scale.compute(0), box.top + view.frame.bbox.bottom - 30]
}"""


def terminate(port):
    """Stop our server as systemd would, and give its exit status."""
    (server,) = [one for one in psutil.Process().children() if str(port) in one.cmdline()]
    server.terminate()
    return server.wait(browser.PATIENCE / 1000)


def test_a_study_outlasts_reload_back_a_cut_and_a_restart(page, planted, tmp_path):
    port, kept, scratch = browser.free_port(), tmp_path / "kept", tmp_path / "scratch"
    scratch.mkdir()
    finding = page.locator(".finding").first

    def shows_my_work(power):
        expect(finding).to_contain_text(f"At power {power}")
        expect(page.locator(".status")).to_contain_text("mine.csv · 300 genes × 59 samples")

    with loopback.Relay(port) as line:
        options = ["--studies", kept, "--allow-websocket-origin", line.url]
        environment = os.environ | {"TMPDIR": str(scratch)}
        with browser.dynnetkit_server(*options, port=port, env=environment):
            open_data_page(page, line.url)
            upload(page, "table", "mine.csv", planted[:300].to_pandas().to_csv())
            expect(finding).to_contain_text("mine.csv")
            page.get_by_role("tab", name="3 Quality").click()
            browser.wait_for_figure(page, "Tree of 60 samples")
            page.mouse.click(*page.evaluate(FIRST_LEAF))
            expect(finding).to_contain_text("Left out 1 sample")
            page.get_by_role("tab", name="Modules").click()
            browser.slider(page, "power").fill("3")
            shows_my_work(3)

            page.reload()
            shows_my_work(3)
            page.go_back()
            browser.wait_for_figure(page, "Tree of 59 samples")
            page.go_forward()
            shows_my_work(3)

            line.is_cut = True
            expect(page.get_by_text("Disconnected")).to_be_visible()
            line.is_cut = False
            expect(page.get_by_text("Disconnected")).to_be_hidden()
            browser.slider(page, "power").fill("11")
            shows_my_work(11)

            other = page.context.browser.new_page()
            other.set_default_timeout(browser.PATIENCE)
            other.goto(page.url)
            expect(other.get_by_text("This study is not here")).to_be_visible()
            link = page.url.replace("coexpression", "study-file")
            assert other.request.get(link).status == 404
            other.get_by_role("tab", name="Data").click()
            expect(other.locator(".finding")).to_contain_text("Simulated")
            upload(other, "table", "theirs.csv", planted[:50].to_pandas().to_csv())
            other.get_by_role("tab", name="Home").click()
            expect(other.locator(".study input")).to_have_value("theirs.csv")
            other.close()
            assert terminate(port) == 0

        assert list(scratch.iterdir()) == []
        (theirs,) = kept.glob("*/*/*/theirs.csv")
        record = json.loads((file := theirs.parents[1] / "study.json").read_text())
        assert record["expires"] - record["used"] == pytest.approx(30 * 86_400)
        file.write_text(json.dumps(record | {"expires": time.time()}))  # a month passes

        expect(page.get_by_text("Disconnected")).to_be_visible()
        with browser.dynnetkit_server(*options, port=port):
            assert not theirs.parents[1].exists()
            expect(page.get_by_text("Disconnected")).to_be_hidden()
            shows_my_work(11)

            page.get_by_role("tab", name="Home").click()
            expect(page.locator(".study input")).to_have_value("mine.csv")
            with page.expect_download() as event:
                page.locator(".study").get_by_text("Download").click()
            event.value.save_as(file := tmp_path / event.value.suggested_filename)
            assert dnk.explore.open_study(file).power == 11
            page.get_by_role("button", name="Delete").click()
            page.get_by_role("button", name="Delete for good").click()
            expect(page.locator(".study")).to_have_count(0)
            assert list(kept.rglob("*.csv")) == []


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_an_example_is_downloaded_when_chosen(data, tmp_path, monkeypatch):
    monkeypatch.delenv("DYNNETKIT_DATA")
    monkeypatch.setenv("DYNNETKIT_CACHE", str(tmp_path / "cache"))
    name, example = "yeast_cell_cycle/YEASTCellCycle.csv", "Yeast cell cycle"
    visit = follow(Site(Studies(tmp_path / "kept")), "data?data.most_variable=100")
    assert f"{example} (needs a download)" in visit._sources.options
    with loopback.serving(partial(SimpleHTTPRequestHandler, directory=data)) as host:
        for path, shown in (("absent", "HTTP 404"), (name, r"genes × \d+ samples")):
            monkeypatch.setitem(PINNED, name, PINNED[name] | {"url": f"{host}/{path}"})
            visit.choose_example(example)
            assert re.search(shown, text(visit))
    visit.go("data")
    assert example in visit._sources.options
