"""Drive the served pages in Chromium, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import psutil
from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
PATIENCE = int(
    os.environ.get("BROWSER_PATIENCE", 120_000)
)  # milliseconds; a first page compiles its kernels
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=PATIENCE)

# The titles of the figures that are drawn on the page.
FIGURE_TITLES = """() => window.Bokeh?.index === undefined ? [] : [...Bokeh.index.all_views()]
    .filter(view => view.model.type === "Plot" && view.el.isConnected && view.has_finished())
    .map(view => view.model.title.text.replaceAll("\\n", " "))"""
FIGURES_FIT = """() => [...Bokeh.index.all_views()]
    .filter(view => view.model.type === "Plot" && view.el.isConnected)
    .every(view => view.canvas.bbox.height === view.bbox.height)"""
# No figure is narrow, or reaches past the notebook's output area.
FIGURES_ARE_WHOLE = """() => [...Bokeh.index.all_views()]
    .filter(view => view.model.type === "Plot" && view.el.isConnected)
    .map(view => view.el.getBoundingClientRect())
    .every(box => box.width > 200 && box.right <= 1 +
        document.querySelector(".jp-OutputArea").getBoundingClientRect().right)"""
# Where the first gene of the figure is on the page, and its name.
FIRST_GENE = """() => {
    const view = [...Bokeh.index.all_views()].find(view => view.model.type === "Plot"
        && view.el.isConnected)
    const data = view.model.renderers.find(each => each.glyph.type === "Scatter").data_source.data
    const box = view.canvas_view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame
    return [box.x + x_scale.compute(data.x[0]), box.y + y_scale.compute(data.y[0]), data.Gene[0]]
}"""
EDGES_FOLLOW = """() => {
    const view = [...Bokeh.index.all_views()].find(view => view.model.type === "Plot"
        && view.el.isConnected)
    const [edges, genes] = view.model.renderers.map(each => each.data_source.data)
    return edges.x[0] === genes.x[0]
}"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def running(command, port, **options):
    """Run a server until the block ends, and give its address once it listens."""
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            deadline = time.monotonic() + PATIENCE / 1000
            while not _listens(port):
                assert process.poll() is None, "the server stopped"
                assert time.monotonic() < deadline, "the server did not start"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            for child in (
                psutil.Process(process.pid).children(True) if process.poll() is None else ()
            ):
                child.kill()
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def addresses_listening(url):
    """Where the server that this process started at ``url`` listens."""
    sockets = [each for child in psutil.Process().children() for each in child.net_connections()]
    here = [s for s in sockets if s.status == "LISTEN" and url.endswith(f":{s.laddr.port}")]
    return {each.laddr.ip for each in here}


@contextmanager
def dynnetkit_server(*arguments, port=None, **options):
    """``dynnetkit serve`` with these arguments. By default its studies go when it stops."""
    port = port or free_port()
    command = [sys.executable, "-m", "dynnetkit.cli", "serve", "--no-browser", "--port", port]
    with (
        tempfile.TemporaryDirectory() as studies,
        running([*command, "--studies", studies, *arguments], port, **options) as url,
    ):
        yield url


def panel_server(script, **options):
    """``panel serve`` on one script."""
    port = free_port()
    command = [sys.executable, "-m", "panel", "serve", script, "--address", "127.0.0.1"]
    command += ["--port", port, "--allow-websocket-origin", f"127.0.0.1:{port}"]
    return running(command, port, **options)


def jupyter_lab(folder):
    """JupyterLab on ``folder``, with the token "test"."""
    port = free_port()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [f"--port={port}", "--IdentityProvider.token=test", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(folder / "config")}
    return running(command, port, cwd=folder, env=environment)


@contextmanager
def new_page(width=1366, height=768):
    """A page whose ``problems`` lists its script errors and requests to other servers."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE)
        page.problems = []

        def note_if_outside(request):
            if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
                page.problems.append(f"request to {request.url}")

        page.on("request", note_if_outside)
        page.on("pageerror", lambda error: page.problems.append(error.stack or str(error)))
        yield page
        browser.close()


def wait_for_figure(page, title):
    """Wait until a figure whose title contains ``title`` is drawn."""
    page.wait_for_function(f"text => ({FIGURE_TITLES})().some(t => t.includes(text))", arg=title)


def slider(page, name):
    """The slider of a setting: ``fill`` sets it, and arrow keys step it."""
    return page.locator(f".control-{name} input[type=range]")


def choose(page, name, option):
    """Pick ``option`` in the menu of a setting."""
    page.locator(f".control-{name}").get_by_role("combobox").click()
    page.locator("li").filter(has_text=option).first.click()


def drag_and_click_first_gene(page):
    """In the subnetwork editor: its edges must follow the gene, and the click must name it."""
    page.wait_for_function(FIGURES_FIT)
    place = None
    while place != (place := page.evaluate(FIRST_GENE)):  # the layout settles after drawing
        page.wait_for_timeout(2000)
    x, y, gene = place
    page.mouse.move(x, y)
    page.wait_for_function('Bokeh.require("core/ui_gestures").UIGestures.press_threshold > 1000')
    page.mouse.down()
    page.wait_for_timeout(400)  # as people do, and as a busy browser does
    page.mouse.move(x + 25, y + 15, steps=8)
    page.mouse.up()
    assert page.evaluate(FIRST_GENE)[0] > x + 20
    page.wait_for_function(EDGES_FOLLOW)
    page.mouse.click(x + 25, y + 15)
    expect(page.locator(".control-gene input")).to_have_value(gene)


def download(page, title, kind, folder):
    """Save a file from the menu beside a figure or table, such as ("Figure: Gene tree", "SVG")."""
    group = page.locator(f'optgroup[label="{title}"]').first
    with page.expect_download() as event:
        group.locator("..").select_option(group.get_by_text(kind).get_attribute("value"))
    event.value.save_as(file := folder / event.value.suggested_filename)
    return file
