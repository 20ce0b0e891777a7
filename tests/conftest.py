"""Fixtures for real data, R and a browser. Each skips, with the reason, where it is absent."""

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import dynnetkit as dnk
from tests import browser

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("DYNNETKIT_DATA"):
        pytest.skip("needs real data: set DYNNETKIT_DATA")
    return Path(os.environ["DYNNETKIT_DATA"]).resolve()


@pytest.fixture(scope="session")
def reference(data):
    """Reads a table of answers that R gave, from the folder ``reference`` beside the data."""
    folder = data.parent / "reference"
    if not folder.is_dir():
        pytest.skip("needs R's answers in a folder 'reference' beside DYNNETKIT_DATA")
    return lambda name, **options: pd.read_csv(folder / name, **options)


@pytest.fixture(scope="session")
def liver(data):
    folder = data / "liver"
    return dnk.read_expression(folder / "female_134x3600.csv", folder / "female_traits_134.csv")


@pytest.fixture(scope="session")
def rscript():
    """Runs an R script with arguments, and returns what it printed."""
    check = ["Rscript", "-e", "stopifnot(c('WGCNA', 'limma', 'edgeR') %in% .packages(TRUE))"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        pytest.skip("needs R with WGCNA, limma and edgeR")
    return lambda *arguments: subprocess.check_output(["Rscript", *map(str, arguments)], text=True)


@pytest.fixture
def page():
    """A Chromium page. Script errors and requests to other servers fail the test."""
    if not browser.CHROMIUM:
        pytest.skip("needs Chromium on the PATH, or named by CHROMIUM")
    with browser.new_page() as opened:
        yield opened
    assert opened.problems == []


@pytest.fixture(scope="session")
def url():
    """The address of a ``dynnetkit serve`` that tests share."""
    with browser.dynnetkit_server() as address:
        yield address


@pytest.fixture(scope="session")
def planted():
    return dnk.simulate.coexpression(genes=600, samples=60, modules=4)


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time of day, and parallel workers must agree on every test's id."""
    return argname if isinstance(val, bytes) else None
