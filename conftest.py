"""Settings for all tests and docstring examples.

Under CI=true a skipped test fails, so that nothing goes untested unnoticed.
"""

import os
from pathlib import Path

import pytest

from dynnetkit.explore._rehearsal import note_as_compiled


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Skipped under CI=true: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    for item in items:
        if isinstance(item, pytest.DoctestItem):
            item.add_marker(pytest.mark.filterwarnings("ignore::dynnetkit.Caution"))
            if item.name.startswith("dynnetkit.datasets") and not os.environ.get("DYNNETKIT_DATA"):
                item.add_marker(pytest.mark.skip("needs real data: set DYNNETKIT_DATA"))


@pytest.fixture(autouse=True)
def _examples_write_to_a_scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        if data := os.environ.get("DYNNETKIT_DATA"):
            monkeypatch.setenv("DYNNETKIT_DATA", str(Path(data).resolve()))
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))


@pytest.fixture(autouse=True, scope="session")
def _nothing_is_kept_in_the_home_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DYNNETKIT_STUDIES", str(tmp_path_factory.mktemp("studies")))
        patch.setenv("DYNNETKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        note_as_compiled()  # or each server that a test starts would compile everything
        yield
