"""Every figure, on real data and at a journal's two widths, has legible text."""

import runpy
from pathlib import Path

import pytest

import dynnetkit as dnk
from dynnetkit.export._figure import drawn
from tests.export.lettering import faults

DOCS = Path(__file__).parents[2] / "docs"
GALLERY = runpy.run_path(str(DOCS / "make_gallery.py"))


@pytest.fixture(scope="module")
def results(data):
    return GALLERY["Results"]()


@pytest.mark.parametrize("section", GALLERY["SECTIONS"])
def test_no_text_overlaps_or_is_cut_off(results, section):
    found = {}
    for call in GALLERY["SECTIONS"][section][2]:
        figure = results.run(f"dnk.plot.{call}")
        for width in (3.5, 7):
            with drawn(figure, width, None) as sheet:
                found[call, width] = faults(sheet)
    assert {place: listed for place, listed in found.items() if listed} == {}


def test_the_gallery_is_current_and_has_every_figure():
    shown = {call.partition("(")[0] for call in GALLERY["CALLS"]}
    assert set(dnk.plot.__all__) - shown == {"network_layout"}
    assert (DOCS / "gallery.md").read_text("utf-8") == GALLERY["page"](), "run make_gallery.py"
