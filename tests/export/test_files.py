import re
import zipfile
from base64 import b64decode
from html import escape
from xml.etree import ElementTree

import holoviews as hv
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import dynnetkit as dnk
from dynnetkit.export._figure import drawn, figure_bytes
from dynnetkit.plot._heatmap import image
from dynnetkit.plot._style import styled
from tests.export.lettering import faults

MARKUP = "<img src=x onerror=window.ran=1>"
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "{=A1}", "http://127.0.0.1/"]
READING_EXCEL = pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # in pandas


@pytest.fixture(scope="module")
def modules(planted):
    expr = planted.rename(weight=MARKUP).assign_attrs(source=MARKUP)
    return dnk.coexpression.modules(expr, power=4)


def texts(svg):
    return {node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_text_stays_editable_and_matplotlib_is_left_as_it_was(tmp_path):
    before = dict(mpl.rcParams.copy().items())
    lines = hv.Curve([1, 20, 300], label="_case") * hv.Curve([2, 3, 4], label="$a$ <b>")
    figure = styled(lines, "A {title}", xlabel="Hours", xticks=[(0, "$x^$")], logy=True)
    for ending in ("svg", "pdf"):
        dnk.export.figure(figure, tmp_path / f"figure.{ending}")
    wanted = {"A {title}", "Hours", "$x^$", "_case", "$a$ <b>", "100"}
    assert wanted <= texts((tmp_path / "figure.svg").read_bytes())
    assert b"/CIDFontType2" in (tmp_path / "figure.pdf").read_bytes()
    assert dict(mpl.rcParams.copy().items()) == before


def test_a_heatmap_keeps_its_colours_and_way_up(tmp_path):
    cells = image(np.array([[0, 1], [2, np.nan]]), "v", cmap=["#FF0000", "#00FF00", "#0000FF"])
    figure = styled(cells, "", xaxis=None, yaxis=None)
    dnk.export.figure(figure, tmp_path / "map.png", width=4, height=4, dpi=50)
    pixels = imread(tmp_path / "map.png")
    corners = [pixels[row, column, :3].tolist() for row in (50, 150) for column in (40, 120)]
    assert corners == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]


def test_several_figures_become_lettered_panels(modules):
    panels = dnk.plot.tree(modules) + dnk.plot.eigengene_network(modules)
    panels += dnk.plot.adjacency_functions()
    for layout, rows in ((panels, 2), (panels.clone().cols(3), 1)):
        with drawn(layout, None, None) as sheet:
            letters = [text for text in sheet.texts if len(text.get_text()) == 1]
            assert [text.get_text() for text in letters] == ["A", "B", "C"]
            assert len({text.get_position()[1] for text in letters}) == rows
            assert faults(sheet) == []


@pytest.mark.parametrize("name", ["$$x_6$$", r"\(a\)"])
def test_a_name_is_never_a_formula(planted, name):
    result = dnk.coexpression.modules(planted.rename(weight=name), power=4)
    for figure in (
        dnk.plot.module_traits(dnk.coexpression.module_traits(result)),
        dnk.plot.eigengene_by_trait(result, 1, name),
    ):
        assert name in texts(figure_bytes(figure, "svg"))


def test_the_check_finds_overlapping_and_clipped_text():
    with drawn(styled(hv.Curve([1, 2]), "Title"), 3, 3) as sheet:
        sheet.text(0.02, 0.94, "Over it", rotation=20, rotation_mode="anchor")
        sheet.text(0.95, 0.5, "Past the edge")
        assert faults(sheet) == ["'Past the edge' is cut off", "'Title' overlaps 'Over it'"]


def test_what_cannot_be_written_is_refused(modules, tmp_path):
    for write, thing, name, message in (
        (dnk.export.figure, dnk.plot.tree(modules), "tree.gif", "'svg'"),
        (dnk.export.figure, modules, "tree.svg", "not a Dataset"),
        (dnk.export.figure, hv.Bars([("a", 1)]), "bars.svg", "categorical"),
        (dnk.export.table, modules.drop_attrs(), "all.csv", "as .xlsx"),
        (dnk.report, modules.label, "report.html", "result of an analysis"),
    ):
        with pytest.raises(dnk.InputError, match=message):
            write(thing, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@READING_EXCEL
def test_names_never_become_formulas(tmp_path):
    frame = pd.DataFrame({"=gene": FORMULAS, "r": -0.5})
    dnk.export.table(frame, tmp_path / "genes.xlsx")
    assert pd.read_excel(tmp_path / "genes.xlsx", engine="calamine").equals(frame)
    with zipfile.ZipFile(tmp_path / "genes.xlsx") as book:
        assert not re.search(b"<f[ >]|hyperlink", book.read("xl/worksheets/sheet1.xml"))
    dnk.export.table(frame, tmp_path / "genes.csv")
    back = pd.read_csv(tmp_path / "genes.csv")
    assert back["'=gene"].tolist() == [f"'{text}" for text in FORMULAS[:4]] + FORMULAS[4:]
    assert (back["r"] == -0.5).all()


@READING_EXCEL
def test_a_result_becomes_a_workbook(modules, tmp_path):
    dnk.export.table(modules, tmp_path / "modules.xlsx")
    sheets = pd.read_excel(tmp_path / "modules.xlsx", None, index_col=0, engine="calamine")
    assert sheets["about"].loc["finding", "value"] == modules.finding
    assert sheets["gene"]["color"].to_dict() == modules.color.to_series().to_dict()
    np.testing.assert_allclose(sheets["module by sample"], modules.eigengene)
    assert list(sheets["gene by module"]) == modules.module_color.values.tolist()
    dnk.export.table(modules, tmp_path / "modules.csv")
    for written in (sheets["main table"], pd.read_csv(tmp_path / "modules.csv")):
        np.testing.assert_allclose(written["kME blue"], modules.kme.sel(module=2), atol=1e-6)


def test_a_report_holds_everything_and_names_stay_text(modules, tmp_path):
    traits = dnk.coexpression.module_traits(modules)
    traits.attrs["cautions"] = '["Mind <b>this</b>."]'
    dnk.report([modules, traits], tmp_path / "report.html", title=MARKUP)
    html = (tmp_path / "report.html").read_text("utf-8")
    for part in (
        modules.finding,
        "Mind &lt;b&gt;this",
        "<dt>power</dt><dd>4</dd>",
        "Zhang B, Horvath S (2005)",
    ):
        assert part in html
    assert html.index(escape(traits.finding)) < html.index("<img alt") < html.index("<details>")
    methods = html.split("<h2>Methods</h2>")[1].split("</p>")[0]
    assert methods.count("power") == 1
    assert "soft-threshold power 4" in methods
    assert (
        "(Zhang and Horvath 2005; Langfelder and Horvath 2008; Langfelder et al. 2008)" in methods
    )
    assert MARKUP not in html
    assert "<h1>&lt;img src=x" in html
    sources = re.findall(r'(?:src|href)="([^"]*)"', html)
    tree, heatmap = (b64decode(s.removeprefix("data:image/svg+xml;base64,")) for s in sources)
    assert "Tree of 600 genes" in texts(tree)
    assert "turquoise" in texts(heatmap)


def test_a_given_figure_stands_beside_its_result(modules, tmp_path):
    figures = {"Mine": dnk.plot.adjacency_functions(), "Tree": dnk.plot.tree(modules, module=1)}
    dnk.report(modules, tmp_path / "report.html", figures=figures)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert html.index('alt="Tree"') < html.index("More figures") < html.index('alt="Mine"')
