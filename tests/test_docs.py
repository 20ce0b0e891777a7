"""Every Python example in the README and the docs runs, page by page."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README, STUDIES = ROOT / "README.md", sorted((ROOT / "docs" / "studies").glob("*.md"))
PAGES = [README, *sorted((ROOT / "docs").glob("*.md")), *STUDIES]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
@pytest.mark.parametrize(
    "path", [page for page in PAGES if examples(page)], ids=lambda path: path.name
)
def test_the_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(path):
        exec(compile(example, path.name, "exec"), names)
    assert "dnk" in names


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
@pytest.mark.parametrize("path", [README, *STUDIES], ids=lambda path: path.name)
def test_a_worked_study_prints_what_its_page_shows(path, data, tmp_path, monkeypatch):
    monkeypatch.setenv("DYNNETKIT_DATA", str(data))
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testfile(
        str(path), False, optionflags=doctest.NORMALIZE_WHITESPACE, encoding="utf-8"
    )
    assert outcome.attempted > outcome.failed == 0
