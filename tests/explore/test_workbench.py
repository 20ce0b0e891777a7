"""The served app without a browser: with no event loop, every page is made at once."""

import io
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import panel as pn
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.explore._engine.cache import ABSENT, Cache, Shelf
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.site import Limits, Site
from dynnetkit.explore._workbench.uploads import Locker
from dynnetkit.explore._workbench.visit import Visit

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


@pytest.fixture(scope="module")
def site():
    return Site(limits=Limits(upload_megabytes=1, genes=500))


@pytest.fixture
def visit(site):
    visit = Visit(site, Place("data"))
    yield visit
    visit.close()


@pytest.fixture(scope="module")
def counts(planted):
    depth = np.random.default_rng(0).uniform(0.5, 2, planted.sizes["sample"])
    return (2 ** planted.to_pandas() * depth).round().astype(int)


def upload(visit, slot, name, frame):
    setattr(visit.explorer, slot, visit.locker.put(slot, name, frame.to_csv().encode()))


def text(visit):
    return " ".join(pane.object for pane in visit.page.select(pn.pane.HTML))


def follow(site, address):
    url = urlsplit(address)
    query = {name: [value.encode()] for name, value in parse_qsl(url.query)}
    return Visit(site, Place.from_query(url.path, query))


def test_counts_are_normalised_and_the_script_gives_the_result(
    visit, counts, tmp_path, monkeypatch
):
    upload(visit, "table", "counts.csv", counts)
    assert "counts per million" in text(visit)
    visit.go("coexpression")
    assert "up to 500 genes of an upload, not 600" in text(visit)
    visit.go("data")
    visit.explorer.most_variable = 400
    visit.go("coexpression")
    visit.explorer.power = 4
    assert visit.place.address() == "coexpression"

    counts.to_csv(tmp_path / "counts.csv")
    monkeypatch.chdir(tmp_path)
    exec(visit.explorer.download("Python", "py"), names := {})
    xr.testing.assert_identical(names["result"], visit.explorer.result)
    assert names["result"].sizes["gene"] == 400


def test_the_reading_can_be_corrected(visit, planted):
    table = planted[:40, :20].to_pandas()
    upload(visit, "table", "wide.csv", table.T)
    assert "20 genes × 40 samples" in text(visit)
    visit.explorer.genes = "columns"
    assert "40 genes × 20 samples" in text(visit)
    upload(visit, "table", "tall.csv", table)
    visit.explorer.annotations = ("S01",)
    assert "40 genes × 19 samples" in text(visit)
    visit.go("tipping")
    assert "needs a time course" in text(visit)
    visit.go("data")
    file = visit.explorer.table.path
    visit.explorer.dataset = "Simulated: dynamic networks"
    assert "each followed through time" in text(visit)
    assert not file.exists()


def test_uploads_are_private_and_go_with_their_owner(site, visit, counts):
    shared_before = set(site.shared._entries)
    upload(visit, "table", "secret.csv", counts[:300])
    file = visit.explorer.table.path
    visit.go("coexpression")
    assert "secret.csv" in text(visit)
    assert set(site.shared._entries) == shared_before

    for address in (visit.place.address(), f"data?data.table={file}", f"data?data.dataset={file}"):
        other = follow(site, address)
        assert "300 genes" not in text(other)
        other.close()
    visit.close()
    assert not file.parent.exists()
    assert not site.private._entries


def test_a_files_name_cannot_choose_its_place():
    locker = Locker(100)
    for name, kept in (("../../a.csv", "a.csv"), ("C:\\b.csv", "b.csv"), ("..", "upload")):
        path = Path(locker.put("table", name, b"x"))
        assert (path.name, path.parent.name[:16]) == (kept, "dynnetkit-upload")
    locker.close()


def test_the_server_enforces_the_upload_limit(visit):
    button = next(iter(visit.page.select(pn.widgets.FileInput)))
    for size, is_taken in ((1_000_001, False), (10, True)):
        chunk = {"name": "a.csv", "chunk": 1, "total_chunks": 1, "mime_type": "text/csv"}
        button._handle_msg({"status": "upload_event", "data": b"1" * size, **chunk})
        button._handle_msg({"status": "finished"})
        assert (visit.explorer.table is not None) == is_taken


def test_a_link_reopens_a_view_of_an_example(site, visit):
    visit.explorer.most_variable = 500
    visit.go("coexpression")
    visit.explorer.param.update(power=3, network="signed", gene="7")
    other = follow(site, visit.place.address())
    assert other.explorer.settings == visit.explorer.settings
    assert other.explorer.value(other.explorer.result_stage) is visit.explorer.value(
        visit.explorer.result_stage
    )
    assert "must be at most 30" in text(
        follow(site, "coexpression?data.most_variable=500&power=99")
    )


@pytest.mark.parametrize("route", ROUTES)
def test_an_examples_script_gives_its_result_which_makes_a_report(site, route, tmp_path):
    explorer, _ = site.explorer(Place(route), site.shared)
    exec(explorer.script(), names := {})
    xr.testing.assert_identical(names["result"], explorer.result)
    dnk.report(explorer.result, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(part in report for part in ("image/svg+xml", "<h2>References"))


def test_a_saved_result_opens_again(site, planted, tmp_path):
    explorer = dnk.explore.coexpression(planted, power=4)
    explorer.power = 5
    visit = Visit(site, Place(""))
    visit._reopen(visit.locker.put("saved", "old.nc", explorer.download("Result", "nc")))
    xr.testing.assert_identical(visit.explorer.result, explorer.result)
    assert "power: 5" in text(visit)
    assert b"Tree of 600 genes" in visit.explorer.download("Figure: Tree", "svg")
    visit._reopen(visit.locker.put("saved", "old.nc", b"not a result"))
    assert "old.nc is damaged" in text(visit)
    visit.close()


def test_a_table_is_downloaded_in_full_for_the_present_setting(planted):
    explorer = dnk.explore.coexpression(planted, power=4)
    explorer.module = 2
    table = pd.read_csv(io.BytesIO(explorer.download("Table: Module genes", "csv")))
    assert set(table["Gene"]) == set(planted.gene.values[explorer.result.label == 2])


def test_shelves_share_a_bound_and_a_closed_one_keeps_nothing():
    cache = Cache(max_bytes=1_000_000)
    first, second = Shelf(cache, "first"), Shelf(cache, "second")
    assert [first.compute("x", lambda: 1), second.compute("x", lambda: 2)] == [1, 2]
    first.close()
    first.compute("late", lambda: 3)
    assert [first.get("x"), first.get("late"), second.get("x")] == [ABSENT, ABSENT, 2]
    Shelf(cache, "third").compute("large", lambda: np.zeros(122_000))
    assert second.get("x") is ABSENT
