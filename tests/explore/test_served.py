"""Whole studies in a browser, on one server."""

import html
import re
import urllib.error
import urllib.request

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import dynnetkit as dnk
from dynnetkit.explore._dynamic.explorer import DynamicExplorer
from tests import browser

MARKUP = "<img src=x onerror=window.ran=1>"


def as_counts(logs):
    depth = np.random.default_rng(0).uniform(0.5, 2, logs.shape[1])
    return (2**logs * depth).round().astype(int)


def open_data_page(page, url):
    page.goto(f"{url}/data")
    expect(page.locator(".finding")).to_contain_text("genes")


def upload(page, slot, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.locator(f".control-{slot} input[type=file]").set_input_files(file)
    expect(page.locator(f".control-{slot} .file")).to_have_text(name)


def download(page, title, folder):
    page.get_by_role("tab", name="Download").click()
    with page.expect_download() as event:
        page.get_by_role("button", name=title).first.click()
    event.value.save_as(file := folder / event.value.suggested_filename)
    return file


def test_a_control_shows_a_change_that_came_while_it_was_drawn(page, url):
    open_data_page(page, url)
    page.wait_for_function("""() => {
        const models = [...Bokeh.documents[0].all_models]
        const kind = Object.getPrototypeOf(models.find(one => one.type.endsWith("ReactComponent")))
        const watch = kind.watch
        return kind.catches_up && (kind.watch = function (view, name, ...rest) {
            if (name === "label" && this.data.label.startsWith("Next: quality"))
                this.data.setv({label: "Changed late"}, {sync: false})
            watch.call(this, view, name, ...rest)
        }, true)
    }""")
    page.get_by_role("tab", name="2 Design").click()
    expect(page.get_by_role("button", name="Changed late")).to_be_visible()


def test_counts_and_a_sheet_reach_modules_and_names_stay_text(page, url, planted, tmp_path):
    counts = as_counts(planted.to_pandas()).rename(index=(MARKUP + "{}").format)
    counts = counts.rename(columns=(MARKUP + "{}").format)
    sheet = pd.DataFrame({MARKUP: planted.weight.values}, counts.columns)
    open_data_page(page, url)
    upload(page, "table", f"{MARKUP}.csv", counts.to_csv())
    upload(page, "sheet", "sheet.csv", sheet.to_csv())
    expect(page.locator(".finding").first).to_contain_text(f"{MARKUP}.csv: 600 genes × 60 samples")
    expect(page.locator(".finding").first).to_contain_text("counts per million")
    page.get_by_role("button", name="Next: design").click()
    expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    page.locator(".control-batch").get_by_role("combobox").click()
    expect(page.locator("li").filter(has_text=MARKUP)).to_be_visible()
    page.locator("li").filter(has_text="None").last.click()
    page.get_by_role("tab", name="3 Quality").click()
    browser.wait_for_figure(page, "amples")

    page.get_by_role("tab", name="Modules").click()
    expect(page.locator(".finding").first).to_contain_text(
        re.compile(f"4 modules.*tracks {MARKUP}")
    )
    browser.wait_for_figure(page, "Hubs of")
    browser.slider(page, "power").fill("5")
    expect(page.locator(".finding").first).to_contain_text("At power 5")
    assert dnk.parameters(dnk.load(download(page, "Result", tmp_path)))["power"] == 5
    report = download(page, "Report", tmp_path).read_text("utf-8")
    assert page.evaluate("window.ran") is None

    other = page.context.browser.new_page()
    other.goto(f"{url}/coexpression")
    expect(other.locator(".status")).to_contain_text("Simulated data")
    browser.wait_for_figure(other, "Hubs of")
    browser.slider(other, "power").fill("9")
    expect(other).to_have_url(re.compile(r"coexpression\?.*power=9"))

    page.goto("about:blank")
    page.set_content(report)
    expect(page.locator("p.finding").filter(has_text=f"tracks {MARKUP}")).to_have_count(1)
    assert page.evaluate("window.ran") is None
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_link_cannot_name_a_session(url):
    with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
        urllib.request.urlopen(f"{url}/data?bokeh-session-id=mine")
    refusal.value.close()


def test_gct_cls_chip_and_a_network_give_stitched_subnetworks(page, url, tmp_path):
    expr, network = dnk.simulate.subnetworks(communities=20)
    expr = expr.assign_coords(gene=MARKUP + expr.indexes["gene"])
    network = nx.relabel_nodes(network, (MARKUP + "{}").format)
    probes = "p" + expr.indexes["gene"].rename("Name")
    table = expr.to_pandas().set_index(probes)
    table.insert(0, "Description", "na")
    classes = expr.phenotype.values.tolist()
    chip = pd.DataFrame({"Probe Set ID": probes, "Gene Symbol": expr.gene, "Gene Title": "na"})
    dnk.write_network(network, tmp_path / "net.sif")

    open_data_page(page, url)
    size = "\t".join(map(str, expr.shape))
    upload(page, "table", "study.gct", f"#1.2\n{size}\n" + table.to_csv(sep="\t"))
    names = " ".join(dict.fromkeys(classes))
    upload(page, "sheet", "study.cls", f"{len(classes)} 2 1\n# {names}\n{' '.join(classes)}\n")
    upload(page, "chip", "study.chip", chip.to_csv(sep="\t", index=False))
    upload(page, "network", "net.sif", (tmp_path / "net.sif").read_text())
    page.get_by_role("tab", name="4 Analysis").click()
    page.get_by_role("button", name="Subnetworks →").click()
    browser.wait_for_figure(page, "Subnetwork ")
    page.locator(".tabulator-row input[type=checkbox]").nth(1).click()
    browser.wait_for_figure(page, "2 subnetworks:")
    page.locator(".control-stitch input").check()
    browser.wait_for_figure(page, "2 subnetworks, stitched")
    titles = page.evaluate(browser.FIGURE_TITLES)
    expect(page.locator(".finding")).to_contain_text(MARKUP)
    for tab, figure in (("Evidence", "Representative genes"), ("Classifier", "ote")):
        page.get_by_role("tab", name=tab).click()
        browser.wait_for_figure(page, figure)
    assert page.evaluate("window.ran") is None

    page.get_by_role("tab", name="Subnetworks").last.click()
    graph = dnk.read_network(browser.download(page, "Network: Edited network", "GraphML", tmp_path))
    assert any(f"stitched: {len(graph)} genes" in title for title in titles)
    assert nx.is_connected(graph)
    assert all(network.has_edge(*edge) for edge in graph.edges)


def test_a_whole_study_goes_from_counts_to_a_tipping_point_a_network_and_a_report(
    page, url, tmp_path
):
    course, _ = dnk.simulate.tipping_course(
        genes=300, module=20, times=8, replicates=6, tipping_time=5, control=True
    )
    arrays = dnk.as_expression(course)
    logs = arrays.to_pandas()
    counts = as_counts(10 + 0.3 * logs.sub(logs.mean(axis=1), axis=0))
    arms = np.where(arrays.group == "control", "control", MARKUP)
    sheet = pd.DataFrame({"hour": arrays.time, "treatment": arms}, counts.columns)

    page.goto(url)
    expect(page.locator(".question")).to_contain_text([DynamicExplorer.question])
    page.get_by_role("button", name="Data →").click()
    expect(page.locator(".finding")).to_contain_text("genes")
    upload(page, "table", "counts.csv", counts.rename(index=(MARKUP + "{}").format).to_csv())
    upload(page, "sheet", "sheet.csv", sheet.to_csv())
    expect(page.locator(".control-dataset")).to_contain_text("Your study: counts.csv")
    page.get_by_role("tab", name="2 Design").click()
    expect(page.get_by_role("row", name="Times")).to_contain_text("8: 1, 2, 3")
    page.get_by_role("tab", name="4 Analysis").click()
    page.get_by_role("button", name="Tipping points →").click()
    expect(page.locator(".finding").first).to_contain_text("Early warning at 5 h")

    page.get_by_role("button", name="Send chosen genes to").click()
    page.locator("li").filter(has_text="Dynamic networks").click()
    expect(page.get_by_text("sent here")).to_be_visible()
    browser.choose(page, "model", "Stationary")
    expect(page.locator(".control-hubs")).to_be_visible()
    expect(page.locator(".status")).to_contain_text("6 samples × 8 times")
    finding = page.locator(".finding").inner_text()
    result = dnk.load(download(page, "Result", tmp_path))
    sent = [name.removeprefix(MARKUP) for name in result.target.values]
    assert course.planted.sel(gene=sent).mean() > 0.5  # against 7% of all genes
    assert course.planted.sel(gene=sent).sum() >= course.planted.sum() / 2
    report = download(page, "Report", tmp_path).read_text("utf-8")
    assert page.evaluate("window.ran") is None
    for part in (html.escape(finding), "counts per million", "dnk.dynamic.dbn", "image/svg+xml"):
        assert part in report
    assert MARKUP not in report
