"""The co-expression explorer on the liver data: first page, and control to repaint.

Usage: python benchmarks/coexpression_explorer.py [start] [controls] [draft] [slow_tabs], when idle.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from repaint import browser, dashboard, move, report
from timing import row, run_parts

LIVER = Path(os.environ["DYNNETKIT_DATA"], "liver")
FILES = (LIVER / "female_134x3600.csv", "--samples", LIVER / "female_traits_134.csv")
FIT, MODULES = ["Scale-free", "Mean conn", "Degree"], ["Tree of", "Hubs of"]


def first_page(name, environment):
    with browser.new_page() as page:
        launched = time.perf_counter()
        with browser.dynnetkit_server(*FILES, env=environment, stdout=subprocess.DEVNULL) as url:
            for visit in (name, "a further visitor"):
                asked = time.perf_counter()
                page.goto(f"{url}/coexpression")
                browser.wait_for_figure(page, "Hubs of")
                now = time.perf_counter()
                since_launch = f" ({now - launched:.1f} s from the command)" * (visit == name)
                print(f"| first page, {visit} | {now - asked:.1f} s{since_launch} |")


def start():
    """The first start compiles what it needs; ``prepare`` then does the rest."""
    with tempfile.TemporaryDirectory() as kernels:
        environment = os.environ | {"NUMBA_CACHE_DIR": kernels, "DYNNETKIT_CACHE": kernels}
        first_page("after installing", environment)
        began = time.perf_counter()
        command = ["dynnetkit", "prepare", "--no-data"]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        row("compiling the rest", f"{time.perf_counter() - began:.0f} s")
        first_page("kernels on disk", environment)


def until_exact(page, name, action):
    """Time the first banner that marks a draft, and the end of all work."""
    began, banner = time.perf_counter(), page.get_by_text("Draft:")
    action()
    banner.wait_for()
    first = time.perf_counter() - began
    banner.wait_for(state="hidden")
    page.locator(".status").get_by_text("genes ×").wait_for()
    row(name, f"draft {first:.1f} s", f"exact {time.perf_counter() - began:.1f} s")


def draft():
    browser.PATIENCE = 600_000  # the exact result can take minutes
    explorer = "dnk.explore.coexpression(dnk.datasets.melanoma('both'), power=6)"
    with dashboard(explorer, "Hubs of") as page:
        page.wait_for_timeout(5000)
        until_exact(page, "melanoma, a new power", lambda: browser.slider(page, "power").fill("8"))


def slow_tabs():
    pair = "*dnk.simulate.coexpression_pair(genes=5000, samples=100, modules=5)"
    with dashboard(f"dnk.explore.coexpression({pair})", "Hubs of") as page:
        until_exact(page, "Stability", page.get_by_role("tab", name="Stability").click)
        began = time.perf_counter()
        page.get_by_role("tab", name="Compare").click()
        page.get_by_text("Stable genes:").wait_for(state="detached")
        page.wait_for_function(f"() => ({browser.FIGURE_TITLES})().length > 0")
        first = time.perf_counter() - began
        page.wait_for_function(f"() => ({browser.FIGURE_TITLES})().length === 5")
        row("Compare", f"first {first:.1f} s", f"all {time.perf_counter() - began:.1f} s")


def controls():
    with browser.dynnetkit_server(*FILES) as url, browser.new_page() as page:
        page.goto(f"{url}/coexpression")
        browser.wait_for_figure(page, "Hubs of")
        for name, setting, values, figures in (
            ("fit curves, the next power", "power", (7, 8, 9, 10, 11), FIT),
            ("fit curves, a distant power", "power", (20, 14, 25, 17, 28), FIT),
            ("a power computed ahead", "power", (27, 26), MODULES),
            ("a new power", "power", (3, 13, 22, 1, 5), MODULES),
            ("a power seen before", "power", (3, 13, 6), MODULES),
            ("minimum size", "min_size", (20, 50, 10, 80, 31), MODULES),
            ("merge height", "merge_height", (0.1, 0.4, 0.6, 0.05, 0.3), MODULES),
            ("deep split", "deep_split", (0, 3, 1, 4), MODULES),
        ):
            report(name, [move(page, setting, value, figures, rest=2) for value in values])


if __name__ == "__main__":
    run_parts(start, controls, draft, slow_tabs)
