"""A seeded user drags, clicks and switches in every explorer, served and in JupyterLab."""

import json
import os
import random
from contextlib import suppress

import nbformat
import pytest
from playwright.sync_api import TimeoutError, expect

from tests import browser

SEED = int(os.environ.get("RANDOM_USE_SEED", 0))
ACTIONS = int(os.environ.get("RANDOM_USE_ACTIONS", 8))
# The explorer's arguments, and the controls to drag and to choose from.
EXPLORERS = {
    "coexpression": (
        "dnk.simulate.coexpression(genes=240, samples=50, modules=4), min_size=15",
        ["power", "merge_height", "edge_threshold"],
        ["module", "network"],
    ),
    "tipping": (
        "*dnk.simulate.tipping_course(genes=80, module=15, times=7)",
        ["time", "alpha"],
        ["method"],
    ),
    "dynamic": (
        "dnk.simulate.rewiring(genes=4, times=8, series=40, epochs=2, lagged=False)[0], "
        "model='keller', other_model='autoregression', sparsity=0.05",
        ["time", "edge_threshold", "sparsity"],
        ["other_model"],
    ),
    "subnetworks": (
        "*dnk.simulate.subnetworks(communities=8, samples=30), permutations=9",
        ["top", "min_change"],
        ["classes", "test"],
    ),
}
# Beside the explorer, a button that says what the kernel or server holds, and what it has logged.
PROGRAM = """
import html, json, logging, panel as pn, dynnetkit as dnk
explorer = dnk.explore.{name}({arguments})
faults, handler = [], logging.Handler(logging.ERROR)
handler.emit = lambda record: faults.append(handler.format(record))
logging.getLogger().addHandler(handler)
ask, truth = pn.widgets.Button(name="Ask"), pn.pane.HTML(css_classes=["truth"], height=0)

def answer(event):
    titles = [view.title for view in explorer.tabs[explorer.tab_bar.active].views]
    figures = [o for view in explorer.views if view.title in titles for o in view.outputs]
    figures = [explorer.content(one.full_title) for one in figures if one.kind == "Figure"]
    known = dict(
        explorer.state(), finding=explorer.result.finding, faults=faults, number=event.new,
        figures=[figure.opts.get().kwargs["title"] for figure in figures],
    )
    truth.object = "<pre hidden>" + html.escape(json.dumps(known)) + "</pre>"

ask.on_click(answer)
"""
TABS = "[role=tab].MuiTab-root:visible"


def drag(page, chance, name):
    """To and fro under the mouse, without waiting for the views."""
    control = page.locator(f".control-{name} .MuiSlider-root")
    box = None
    with suppress(TimeoutError):  # the last choice may be hiding this control just now
        if control.is_visible():
            control.scroll_into_view_if_needed(timeout=5000)
            box = control.bounding_box(timeout=5000)
    if box is None:
        return
    xs = [box["x"] + box["width"] * chance.uniform(0.05, 0.4) for _ in range(4)]
    page.mouse.move(xs[0], y := box["y"] + box["height"] / 2)
    page.mouse.down()
    for x in xs[1:]:
        page.mouse.move(x, y, steps=4)
    page.mouse.up()


def pick(page, chance, name):
    menu = page.locator(f".control-{name}").get_by_role("combobox")
    if not menu.is_visible() or not menu.is_enabled():
        return
    options, share = page.locator("li.MuiMenuItem-root"), chance.random()
    try:
        menu.click(timeout=15000)
    except TimeoutError:
        assert not menu.is_visible() or not menu.is_enabled()  # the last choice has hidden it
        return
    expect(options.first).to_be_visible()
    with suppress(TimeoutError):  # the options may be replaced under the mouse
        options.nth(int(share * options.count())).click(timeout=5000)
    page.keyboard.press("Escape")
    expect(options).to_have_count(0)


def switch(page, chance):
    tabs = page.locator(TABS).all_inner_texts()
    slow = ("Topology", "Stability", "Classifier", "Significance", "Screening")
    with suppress(TimeoutError):  # a tab goes when it no longer applies
        title = chance.choice([title for title in tabs if title not in slow])
        page.locator(TABS).get_by_text(title, exact=True).click(timeout=5000)


def click(page, chance):
    share = chance.random(), chance.uniform(0.2, 0.8), chance.uniform(0.2, 0.8)
    boxes = page.locator(".bk-Canvas").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    if boxes:
        box = boxes[int(share[0] * len(boxes))]
        page.mouse.click(box["x"] + share[1] * box["width"], box["y"] + share[2] * box["height"])


def ask(page, number):
    page.get_by_role("button", name="Ask").click()
    expect(page.locator(".truth pre")).to_contain_text(f'"number": {number},')
    return json.loads(page.locator(".truth pre").text_content())


def screen(page, sliders):
    return {
        "tab": page.locator(".MuiTab-root[aria-selected=true]").text_content(),
        "figures": sorted(page.evaluate(browser.FIGURE_TITLES)),
        "settings": {name: float(browser.slider(page, name).input_value()) for name in sliders},
    }


def use_at_random(page, name):
    _, sliders, menus = EXPLORERS[name]
    chance = random.Random(SEED)
    page.wait_for_function(f"() => ({browser.FIGURE_TITLES})().length > 0")
    actions = [
        lambda: drag(page, chance, chance.choice(sliders)),
        lambda: switch(page, chance),
        lambda: pick(page, chance, chance.choice(menus)),
        lambda: click(page, chance),
    ]
    drag(page, chance, sliders[0])
    for action in chance.choices(actions, [3, 2, 2, 1], k=ACTIONS):
        action()
    number = check(page, sliders, 1)
    page.locator(TABS).first.click()  # the last tab that was opened may have had no figure
    check(page, sliders, number + 1)


def check(page, sliders, first):
    """Wait until the screen shows what the explorer holds. Gives the last question's number."""
    # A player's slider counts steps, and the figures' titles give its time.
    sliders = [one for one in sliders if one != "time" and browser.slider(page, one).is_visible()]
    for number in range(first, first + 1 + browser.PATIENCE // 3000):
        known = ask(page, number)
        assert known["faults"] == []
        wanted = {
            "tab": known["tab"],
            "figures": sorted(known["figures"]),
            "settings": {name: pytest.approx(known["settings"][name]) for name in sliders},
        }
        finding = page.locator(".finding").first.text_content()
        if (shown := screen(page, sliders)) == wanted and known["finding"] in finding:
            break
        page.wait_for_timeout(3000)
    assert shown == wanted
    assert known["finding"] in finding
    expect(page.locator(".status")).to_contain_text("genes ×")
    expect(page.locator('[style*="opacity: 0.3"]:visible')).to_have_count(0)
    expect(page.get_by_text("Traceback")).to_have_count(0)
    return number


def program(name):
    return PROGRAM.format(name=name, arguments=EXPLORERS[name][0])


def test_served(page, tmp_path):
    lines = [
        f"if pn.state.session_args['name'] == [b{name!r}]: exec({program(name)!r})"
        for name in EXPLORERS
    ]
    lines += ["pn.Column(explorer.page(), ask, truth, sizing_mode='stretch_both').servable()"]
    (tmp_path / "try.py").write_text("\n".join(["import panel as pn", *lines]))
    with browser.panel_server(tmp_path / "try.py") as url:
        for name in EXPLORERS:
            page.goto(f"{url}/try?name={name}")
            use_at_random(page, name)


def test_in_jupyterlab(page, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata=kernel)
    nbformat.write(notebook, tmp_path / "try.ipynb")
    page.set_viewport_size({"width": 1440, "height": 1100})
    with browser.jupyter_lab(tmp_path) as url:
        page.goto(f"{url}/lab/tree/try.ipynb?token=test")
        for name in EXPLORERS:
            expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
            (tmp_path / f"{name}_use.py").write_text(program(name))
            code = f"from {name}_use import *; pn.Column(ask, truth, explorer)"
            page.locator(".jp-Cell .cm-content").fill(code)
            page.keyboard.press("Control+Enter")
            expect(page.locator(f".control-{EXPLORERS[name][1][-1]}")).to_be_visible()
            page.wait_for_function(f"() => ({browser.FIGURE_TITLES})().length > 0")
            assert page.evaluate(browser.FIGURES_ARE_WHOLE)
            if name == "subnetworks":
                browser.drag_and_click_first_gene(page)
                browser.download(page, "Network: Edited network", "GraphML", tmp_path)
            use_at_random(page, name)
    # Panel 1.9 asks its own host for the stylesheets of later updates; the page works without them.
    page.problems[:] = [p for p in page.problems if not ("cdn.holoviz.org" in p and ".css" in p)]
