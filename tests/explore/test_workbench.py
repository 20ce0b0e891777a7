"""The served app without a browser: with no event loop, every page is made at once."""

import io
import json
import re
import threading
import zipfile
from base64 import b64encode
from urllib.parse import parse_qsl, urlsplit

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import panel as pn
import pytest
import xarray as xr
from scipy import sparse

import dynnetkit as dnk
from dynnetkit.core.data import flattened
from dynnetkit.explore._engine.background import _workers
from dynnetkit.explore._engine.cache import ABSENT, Cache, Shelf
from dynnetkit.explore._widgets.text import summary
from dynnetkit.explore._workbench import study_file
from dynnetkit.explore._workbench.examples import needs_download
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.sample_files import sample_files
from dynnetkit.explore._workbench.site import Limits, Site
from dynnetkit.explore._workbench.storage import Studies, usual_folder
from dynnetkit.explore._workbench.study import Given, Study
from dynnetkit.explore._workbench.visit import Visit

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(Studies(tmp_path_factory.mktemp("kept")), Limits(upload_megabytes=1, genes=500))


@pytest.fixture
def visit(site, request):
    visit = follow(site, "data?data.most_variable=200", request.node.name)
    yield visit
    visit.close()


@pytest.fixture(scope="module")
def counts(planted):
    depth = np.random.default_rng(0).uniform(0.5, 2, planted.sizes["sample"])
    return (2 ** planted.to_pandas() * depth).round().astype(int)


def upload(visit, slot, name, content):
    """Say to the slot what a browser would."""
    content = content.to_csv() if isinstance(content, pd.DataFrame) else content
    content = content.encode() if isinstance(content, str) else content
    button = visit.slots[slot]
    button.hear({"files": [[name, len(content)]]})
    if not button.error:
        button.hear({"number": 0, "piece": b64encode(content)})
    return button.error


def text(visit):
    panes = visit.page.select(pn.pane.HTML)
    return " ".join(re.sub("<[^>]*>", " ", pane.object) for pane in panes)


def follow(site, address, owner="a stranger"):
    url = urlsplit(address)
    query = {name: [value.encode()] for name, value in parse_qsl(url.query)}
    return Visit(site, Place.from_query(url.path, query), lambda: owner)


def files_of(visit):
    visit.site.studies.flush()
    home = visit.site.studies.home(visit.owner)
    return sorted(file.name for file in home.glob("**/upload-*/*"))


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
    assert visit.place.address() == f"coexpression?study={visit.study.id}"

    counts.to_csv(tmp_path / "counts.csv")
    monkeypatch.chdir(tmp_path)
    exec(visit.explorer.download("Python", "py"), names := {})
    xr.testing.assert_identical(names["result"], visit.explorer.result)
    assert names["result"].sizes["gene"] == 400


def test_the_reading_can_be_corrected(visit, planted):
    table = planted[:40, :20].to_pandas()
    upload(visit, "table", "wide.csv", table.T)
    assert "Columns (guessed)" in visit.explorer._menus["genes"].options
    visit.explorer.genes = "rows"
    assert "20 genes × 40 samples" in text(visit)
    visit.explorer.genes = "columns"
    assert "40 genes × 20 samples" in text(visit)
    upload(visit, "table", "tall.csv", table)
    visit.explorer.annotations = ("S01",)
    assert "40 genes × 19 samples" in text(visit)
    visit.go("tipping")
    assert "needs a time course" in text(visit)


@pytest.mark.parametrize(
    ("table", "control", "choice", "shown"),
    [
        (
            "gene,a,a,b\nx,1.5,2,3\ny,2,3,1\n",
            "Number repeated ids",
            {"number_samples": True},
            "a_2",
        ),
        (
            "gene,a,b,c\nx,1.5,2,3\ny,2,lost,1\nz,2,3,1\n",
            "Marks for missing values: lost",
            {"missing": "lost"},
            "3 genes × 3 samples",
        ),
    ],
)
def test_advice_names_a_control_that_works(visit, table, control, choice, shown):
    upload(visit, "table", "odd.csv", table)
    assert f"“{control}”" in text(visit)
    assert not re.search(r"dnk\.|number_samples|missing=|Simulated", text(visit))
    visit.explorer.param.update(choice)
    visit.explorer.restore({"tab": "2 Design"})
    assert shown in text(visit) + str(visit.explorer._left_out.options)


def test_after_an_error_no_explorer_is_offered(visit, counts):
    page = visit.explorer
    page.restore({"tab": "4 Analysis"})
    assert not page._buttons["coexpression"].disabled
    upload(visit, "table", "bad.csv", "gene,a,b\nx,1,2\ny,3,oops\nz,4,5\n")
    assert all(button.disabled for button in page._buttons.values())


def test_empty_and_oversized_files_are_refused_in_words(visit, counts):
    upload(visit, "table", "good.csv", counts[:100])
    assert upload(visit, "table", "a.csv", b"") == "a.csv is empty. good.csv is still in use."
    assert "has 1.2 MB, and this server takes 1 MB" in upload(visit, "table", "b", b"1" * 1_200_000)
    visit.slots["table"].hear({"files": [["small.csv", 3]]})
    visit.slots["table"].hear({"number": 0, "piece": b64encode(b"more than was said")})
    assert "grew" in visit.slots["table"].error
    assert files_of(visit) == ["good.csv"]
    upload(visit, "table", "../../better.csv", counts[:90])
    assert files_of(visit) == ["better.csv"]


def test_an_upload_goes_to_disk_piece_by_piece_so_that_others_are_served(visit, monkeypatch):
    slot, content, answers = visit.slots["table"], sample_files()["table"][1].encode(), []
    monkeypatch.setattr(slot, "_send_msg", answers.append)
    slot.hear({"files": [["table.csv", len(content)]]})
    slot.hear({"number": 0, "piece": b64encode(content[:100])})
    (partial,) = visit.site.studies.home(visit.owner).glob("**/table.csv")
    assert (partial.read_bytes(), visit.explorer.table) == (content[:100], None)
    slot.hear({"number": 0, "piece": b64encode(content[100:])})
    assert [answer["more"] for answer in answers] == [True, True, False]
    assert "150 genes × 24 samples" in text(visit)


def test_a_visitor_cannot_fill_the_disk(tmp_path):
    visit = follow(Site(Studies(tmp_path, quota=30_000)), "data?data.most_variable=200")
    assert not upload(visit, "table", *sample_files()["table"])
    assert "Download and delete one" in upload(visit, "other", "large.csv", b"1" * 20_000)


def test_the_sample_files_fit_one_another(visit):
    for slot, file in sample_files().items():
        assert slot == "transcripts" or not upload(visit, slot, *file)
    for shown in ("150 genes × 24 samples", "150 nodes, 300 edges", "16 samples"):
        assert shown in text(visit)


def test_p_values_and_a_network_are_enough_for_subnetworks(visit, tmp_path, monkeypatch):
    visit.go("data", visit.site.studies.new(visit.owner, {"dataset": "Your files"}))
    for slot in ("p_values", "network"):
        name, content = sample_files()[slot]
        assert not upload(visit, slot, name, content)
        (tmp_path / name).write_text(content)
    visit.go("subnetworks")
    monkeypatch.chdir(tmp_path)
    exec(visit.explorer.download("Python", "py"), names := {})
    assert names["result"].method == "subnetworks.active"
    xr.testing.assert_identical(names["result"], visit.explorer.result)


def test_public_annotation_is_added_only_when_it_is_chosen(site, data):
    visit = follow(site, "data?data.dataset=Pasilla+(raw+counts)", "annotator")
    ids = [*dnk.datasets.symbols("human")][:300]
    values = np.random.default_rng(0).normal(8, 1, (300, 8))
    upload(visit, "table", "table.csv", pd.DataFrame(values, ids, [*"abcdefgh"]))
    page, stage = visit.explorer, site.preparation.study
    assert set(page.value(stage).data) == {"expr"}
    page.param.update(add_symbols=True, public_sets="hallmarks", public_targets=True)
    study = page.value(stage).data
    assert study["expr"].symbol.sel(gene="ENSG00000000003") == "TSPAN6"
    assert len(study["gene_sets"]) == 50 and study["targets"].has_edge("TP53", "CDKN1A")
    page.param.update(add_symbols=False, public_sets="", public_targets=False)
    page.param.update(organism="yeast", public_network="physical")
    assert "YBR020W" in page.value(stage).data["network"]
    assert "string_network(4932, physical=True)" in page.value(stage).code


def test_the_design_is_shown_and_set(visit, planted):
    table = planted[:100, :24].to_pandas()
    sheet = {"treatment": ["PBS", "LPS"] * 12, "sex": [*"ffmm"] * 6, "plate": [1] * 12 + [2] * 12}
    upload(visit, "table", "table.csv", table)
    upload(visit, "sheet", "sheet.csv", pd.DataFrame(sheet, table.columns))
    page = visit.explorer
    shown = [
        next(iter(page._menus[fact].options)) for fact in ("scale", "group", "control", "batch")
    ]
    assert shown == [f"{guess} (guessed)" for guess in ("Logs", "treatment", "PBS", "plate")]
    page.param.update(group="sex", control="m", batch="")
    page._columns.clear()  # as on a served page, if the guesses are ready before the columns
    page._show_guesses(page.value(page._stages.stated), page.value(page._stages.designed))
    visit.go("coexpression")
    facts = dnk.design(visit.explorer.result)
    assert (facts.group, facts.control, facts.batch) == ("sex", "m", None)


def test_samples_of_a_time_course_are_left_out_by_their_own_names(visit):
    course, _ = dnk.simulate.tipping_course(
        genes=200, module=20, times=6, replicates=4, tipping_time=4
    )
    arrays = dnk.as_expression(course)
    table = arrays.to_pandas().set_axis([f"GSM{number}" for number in range(24)], axis=1)
    table["GSM2"] += np.random.default_rng(0).normal(0, 8, len(table))
    upload(visit, "table", "table.csv", table)
    upload(visit, "sheet", "sheet.csv", pd.DataFrame({"hour": arrays.time}, table.columns))
    page = visit.explorer
    page.restore({"tab": "3 Quality"})
    page._flagged.clicks += 1
    assert page.left_out == ("GSM2",)
    page._left_out.value = ["GSM2", "GSM9"]
    assert set(table) - set(page.result["sample"].values) == {"GSM2", "GSM9"}


def test_single_cells_are_pooled_as_chosen(visit, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    obs = {"donor": rng.choice([*"abcd"], 800), "cell_type": rng.choice(["B", "T"], 800)}
    obs["pseudotime"] = rng.random(800)
    counts = sparse.csr_matrix(rng.poisson(rng.gamma(1, 2, 120), (800, 120)).astype("float32"))
    cells = anndata.AnnData(counts, pd.DataFrame(obs, [f"cell{n}" for n in range(800)]))
    cells.write_h5ad(file := tmp_path / "cells.h5ad", compression="gzip")
    upload(visit, "table", file.name, file.read_bytes())
    page = visit.explorer
    assert list(page._menus["cell_type"].options) == ["All", "B", "T"]
    assert next(iter(page._menus["subject"].options)) == "donor (guessed)"
    page.aggregate = "pseudobulk"
    assert "× 8 samples" in text(visit)
    page.cell_type = "T"
    assert "× 4 samples" in text(visit)
    monkeypatch.chdir(tmp_path)
    exec("import dynnetkit as dnk\n" + page.code(), names := {})
    xr.testing.assert_identical(names["result"], page.result)
    page.param.update(aggregate="timecourse", time="pseudotime", bins=5)
    assert page.value(page._stages.study).data["course"].sizes["time"] == 5


def test_studies_are_private_and_go_when_deleted(site, visit, counts):
    shared_before = set(site.shared._entries)
    upload(visit, "table", "secret.csv", counts[:300])
    file = visit.explorer.table.path
    visit.go("coexpression")
    assert "secret.csv" in text(visit)
    assert set(site.shared._entries) == shared_before

    assert "This study is not here" in text(follow(site, visit.place.address()))
    for address in (f"data?data.table={file}", f"data?data.dataset={file}", "data", ""):
        assert "300 genes" not in text(follow(site, address))
    visit.delete(study := visit.study)
    assert "secret.csv" not in files_of(visit)
    assert not study.folder.exists()
    assert study.id not in {key[0] for key in site.private._entries}


def test_an_example_deletes_nothing_and_new_data_keep_the_sliders(site, visit, counts):
    upload(visit, "table", "mine.csv", counts[:300])
    visit.go("coexpression")
    visit.explorer.param.update(power=3, min_size=12)
    visit.go("data")
    visit.explorer.left_out = (counts.columns[0],)
    visit.choose_example("Simulated: dynamic networks")
    again = follow(site, "coexpression", visit.owner)
    assert "mine.csv · 300 genes × 59 samples" in text(again)
    assert (again.explorer.power, again.explorer.min_size) == (3, 12)


def test_a_study_file_reopens_here_and_in_a_notebook(site, visit, counts, tmp_path):
    upload(visit, "table", "mine.csv", counts[:300])
    visit.explorer.left_out = (counts.columns[0],)
    visit.go("coexpression")
    visit.explorer.power = 3
    with (file := tmp_path / "mine.study.zip").open("wb") as stream:
        study_file.pack(visit.study, stream)
    xr.testing.assert_identical(dnk.explore.open_study(file).result, visit.explorer.result)
    other = follow(site, "", "a colleague")
    upload(other, "study", file.name, file.read_bytes())
    xr.testing.assert_identical(other.explorer.result, visit.explorer.result)
    assert files_of(other) == ["mine.csv"]

    file.write_bytes(file.read_bytes()[:-300])
    with pytest.raises(dnk.InputError, match="is damaged"):
        dnk.explore.open_study(file)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("study.json", json.dumps({"format": 2}))
    with pytest.raises(dnk.InputError, match="newer dynnetkit"):
        dnk.explore.open_study(file)


def test_the_sweep_takes_only_what_has_expired(tmp_path):
    lasting, brief = Studies(tmp_path), Studies(tmp_path, days=1e-12)
    (theirs := tmp_path / "notes" / "draft").mkdir(parents=True)
    kept, old = lasting.new("one"), brief.new("one")
    for study in (kept, old):
        study.save()
        study.studies.flush()
    assert [study.id for study in Studies(tmp_path, days=1e-12).sweep()] == [old.id]
    assert [folder.exists() for folder in (kept.folder, old.folder, theirs)] == [True, False, True]


def test_without_a_writable_home_studies_go_to_a_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.delenv("DYNNETKIT_STUDIES")
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path / "home")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.warns(dnk.Caution, match="--studies"):
        assert usual_folder().parent == tmp_path


def test_reading_a_file_does_not_wait_for_others_analyses(site):
    study, release = site.studies.new("one"), threading.Event()
    try:
        for _ in range(4):
            _workers(site.cache_of(study)).submit(release.wait)
        assert _workers(site.cache_of(study, is_brief=True)).submit(str, 7).result(60) == "7"
    finally:
        release.set()


def test_a_file_on_the_command_line_reaches_every_explorer(tmp_path):
    course, _ = dnk.simulate.tipping_course(genes=60, module=10)
    given = Given(Study({"expr": dnk.as_expression(course).assign_attrs(source="mine.csv")}), {})
    visit = follow(Site(Studies(tmp_path), given=given), "tipping")
    assert "mine.csv · 60 genes" in text(visit)
    visit.go("subnetworks")
    assert "needs a network" in text(visit)


def test_genes_are_sent_with_the_control_arm_and_cut_to_what_fits(visit, monkeypatch):
    course, _ = dnk.simulate.tipping_course(
        genes=150, module=10, times=6, tipping_time=4, control=True
    )
    arrays = dnk.as_expression(course)
    table, arms = arrays.to_pandas(), np.where(arrays.group == "control", "left", "right")
    upload(visit, "table", "table.csv", table)
    upload(
        visit, "sheet", "sheet.csv", pd.DataFrame({"hour": arrays.time, "arm": arms}, table.columns)
    )
    sent = Place("dynamic", visit.study.choices, tuple(table.index[:120]), control="left")
    explorer, _ = visit.site.explorer(sent, visit.site.private)
    assert set(explorer.course["group"].values) == {"right"}
    assert explorer.course.sizes["gene"] == min(120, ROUTES["dynamic"].most_genes)

    visit.go("tipping")
    visit.explorer.param.update(control="left", case="right")
    monkeypatch.setattr(visit, "go", lambda *_: None)
    visit.send("dynamic")
    assert visit.study.place("dynamic").control == "left"


def test_examples_that_need_a_download_are_marked(tmp_path, monkeypatch):
    for name in ("DYNNETKIT_DATA", "DYNNETKIT_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "tcell").mkdir()
    (tmp_path / "tcell" / "tcell.rda").touch()
    names = ("Mouse liver", "T-cell activation", "Simulated: modules")
    assert [needs_download(name) for name in names] == [True, False, False]


def test_a_link_reopens_a_view_of_an_example(site, visit):
    visit.go("coexpression")
    visit.explorer.param.update(power=3, network="signed")
    visit.explorer.tab_bar.active = len(visit.explorer.tabs) - 1
    other = follow(site, visit.place.address())
    assert other.explorer.state() == visit.explorer.state()
    assert other.explorer.value(other.explorer.result_stage) is visit.explorer.value(
        visit.explorer.result_stage
    )
    assert "Could not be restored: Power" in text(
        follow(site, "coexpression?data.most_variable=200&power=99")
    )


@pytest.mark.parametrize("route", ROUTES)
def test_an_examples_script_gives_its_result_which_makes_a_report(site, route, tmp_path):
    explorer, _ = site.explorer(Place(route), site.shared)
    exec(explorer.script(), names := {})
    xr.testing.assert_identical(names["result"], explorer.result)
    dnk.report(explorer.result, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(part in report for part in ("image/svg+xml", "<h2>References"))


def test_a_saved_result_opens_in_its_explorer_once_its_data_are_there(site, visit, counts):
    upload(visit, "table", "counts.csv", counts[:300])
    visit.go("coexpression")
    visit.explorer.power = 5
    result, file = visit.explorer.result, visit.explorer.download("Result", "nc")
    visit.explorer.power = 3
    visit.go("")
    assert "old.nc is damaged" in upload(visit, "saved", "old.nc", b"not a result")
    upload(visit, "saved", "old.nc", file)
    assert (visit.place.route, visit.explorer.power) == ("coexpression", 5)

    other = follow(site, "", "a reviewer")
    upload(other, "saved", "old.nc", file)
    xr.testing.assert_identical(other.explorer.result, result)
    assert "power: 5" in text(other)
    other.go("data")
    upload(other, "table", "counts.csv", counts[:300])
    other.go("coexpression")
    xr.testing.assert_identical(other.explorer.result, result)


def test_many_cautions_fold_away():
    shown, folded = summary(["A finding."], ["one", "two", "three", "four"]).split("<details>")
    assert (shown.count('"caution"'), folded.count('"caution"')) == (2, 2)
    assert "2 more cautions" in folded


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


def test_uploaded_files_reach_regulators_which_are_sent_on_as_a_course(site):
    example, visit = dnk.explore.example("response"), follow(site, "data", "a biologist")
    arrays = flattened(example["course"][:800])
    sheet = arrays["sample"].to_dataframe()[["group", "time"]]
    edges = nx.to_pandas_edgelist(example["targets"]).set_index("source")
    for slot, frame in {"table": arrays.to_pandas(), "sheet": sheet, "network": edges}.items():
        upload(visit, slot, f"{slot}.csv", frame)
    visit.go("response")
    sender = visit.explorer
    assert sender.content("Table: Regulators")["Regulator"][0] in (
        "EARLY",
        "LATE",
        "MIDDLE",
        "SILENCED",
    )
    sender.summary = "regulators"
    sent = sender.small_course()
    visit.send("tipping")
    np.testing.assert_array_equal(visit.explorer.course, sent)
    visit.close()
    assert Place.from_query(
        "tipping", {"only.summary": [b'[["summary","regulators"],3]']}
    ).summary == (("summary", "regulators"),)
