"""What is written reads back equal, and a damaged file raises InputError and nothing else."""

import contextlib
import gzip
import io
import os
import unicodedata

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from tests.io.test_advice import SALMON
from tests.io.test_formats import GCT, GEO
from tests.io.test_layouts import PROTEINS, star
from tests.io.test_networks import LINKS
from tests.io.test_timecourse import ROWS

NAMES = st.text("aB1 é遺,;\"<&=-#'.", min_size=1, max_size=6).filter(
    lambda name: name == unicodedata.normalize("NFC", name.strip()) and name[0] != "'"
)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
ATTRIBUTES = {"size": st.integers(-9, 10**9), "hub": st.booleans(), "note": NAMES, "p": NUMBERS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@st.composite
def graphs(draw, of_nodes, of_edges):
    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph]))()
    nodes = draw(st.lists(NAMES, min_size=1, max_size=5, unique=True))
    for node in nodes:
        graph.add_node(node, **draw(st.fixed_dictionaries({}, optional=of_nodes)))
    for pair in draw(st.lists(st.tuples(*[st.sampled_from(nodes)] * 2), max_size=6)):
        graph.add_edge(*pair, **draw(st.fixed_dictionaries({}, optional=of_edges)))
    return graph


@pytest.mark.parametrize(
    ("suffix", "of_nodes", "of_edges"),
    [
        (".graphml", ATTRIBUTES, ATTRIBUTES),
        (".xgmml", ATTRIBUTES | {"aliases": st.lists(NAMES, max_size=2)}, ATTRIBUTES),
        (".cyjs", ATTRIBUTES | {"id": NAMES}, ATTRIBUTES | {"source": NAMES}),
        (".sif", {}, {"interaction": NAMES}),
        (".csv", {}, {"weight": NUMBERS}),
        (".tsv", {}, {"weight": NUMBERS}),
    ],
)
@given(data=st.data())
def test_networks_read_back_equal(folder, suffix, of_nodes, of_edges, data):
    graph = data.draw(graphs(of_nodes, of_edges))
    dnk.write_network(graph, folder / f"a{suffix}")
    stated = graph.is_directed() if suffix == ".sif" else None
    back = dnk.read_network(folder / f"a{suffix}", directed=stated)
    assert (type(back), dict(back.nodes(data=True))) == (type(graph), dict(graph.nodes(data=True)))
    assert nx.to_dict_of_dicts(back) == nx.to_dict_of_dicts(graph)


@given(st.dictionaries(NAMES, st.lists(NAMES, min_size=1, max_size=4, unique=True), min_size=1))
def test_gene_sets_read_back_equal(folder, sets):
    dnk.write_gene_sets(sets, folder / "a.gmt")
    assert dnk.read_gene_sets(folder / "a.gmt") == sets


def with_values(reader):
    def read(file):
        (values := file.with_name("values.gct")).write_text(GCT)
        return dnk.read_expression(values, **{reader: file})

    return read


def workbook():
    pd.read_csv(io.StringIO(ROWS)).to_excel(stream := io.BytesIO(), engine="xlsxwriter")
    return stream.getvalue()


GCT_3 = "#1.3\n2\t2\t1\t1\nid\tr\ta\tb\nc\t-666\tx\ty\n3\te\t5\t7\n11\t-666\t13\t17\n"
LONG = "gene,sample,time,value\nA,m,0,1.5\nA,m,1,2\nB,m,0,3\nB,m,1,4\n"
SAMPLES = {
    "table.csv": (dnk.read_expression, 'id,symbol,a,b\n"g,1",A,1.5,2\ng2,B,3,NA\ng3,C,4,5\n'),
    "table.csv.gz": (dnk.read_timecourse, gzip.compress(ROWS.encode(), mtime=0)),
    "table.xlsx": (dnk.read_timecourse, None),
    "course.csv": (lambda file: dnk.read_timecourse(file, subject="mouse"), ROWS),
    "long.csv": (dnk.read_timecourse, LONG),
    "old.gct": (dnk.read_expression, GCT),
    "new.gct": (dnk.read_expression, GCT_3),
    "series.txt": (dnk.read_expression, GEO),
    "sheet.csv": (with_values("samples"), "id,arm,dose\na,x,1\nb,y,2\nc,y,3\n"),
    "a.cls": (with_values("samples"), "3 2 1\n# ALL AML\n0 0 1\n"),
    "numeric.cls": (with_values("samples"), "#numeric\n#dose\n0.5 1 2\n"),
    "a.chip": (with_values("chip"), "Probe Set ID\tGene Symbol\np1\tA /// B\np2\t---\n"),
    "a.gmt": (dnk.read_gene_sets, "a\tna\tX\tY\nb\t\tZ\n"),
    "quant.sf": (dnk.read_expression, SALMON),
    "star.tab": (dnk.read_expression, star(9, 1)),
    "measures.csv": (dnk.read_expression, "id,a_TPM,a_count,b_TPM,b_count\nx,1,2,3,4\ny,5,6,7,8\n"),
    **{tool: (dnk.read_expression, text.replace("|", "\t")) for tool, text in PROTEINS.items()},
    "side.csv": (with_values("samples"), "id,a,b,c\narm,x,y,y\n"),
    "lanes.csv": (with_values("samples"), "sample,lane,n\na_1,1,5\na_1,2,5\nb_1,1,6\n"),
    "signed.csv": (dnk.read_network, "tf,target,mor\nA,B,1\nA,C,-1\n"),
    "links.txt": (dnk.read_network, LINKS),
    "matrix.csv": (dnk.read_network, ",a,b\na,0,1\nb,0,0\n"),
    **{f"a.{kind}": (dnk.read_network, None) for kind in ("sif", "graphml", "xgmml", "cyjs")},
}
JUNK = st.sampled_from([b"", b"\n", b"\r", b"\t", b",", b'"', b"#", b" ", b"\xff", b"9e999", b"x"])


@pytest.fixture(scope="module")
def whole(folder):
    contents = {"table.xlsx": workbook()}
    for name, (read, text) in SAMPLES.items():
        if text is None and read is dnk.read_network:
            dnk.write_network(nx.DiGraph([("a", "b", {"p": 0.5, "n": [1]})]), folder / name)
            contents[name] = (folder / name).read_bytes()
        elif text is not None:
            contents[name] = text if isinstance(text, bytes) else text.encode()
    return contents


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=int(os.environ.get("DAMAGED_FILES", "25")))
@given(
    st.lists(
        st.tuples(st.integers(0, 999), st.sampled_from([0, 1, 2, 5, 20, 9999]), JUNK),
        min_size=1,
        max_size=3,
    )
)
def test_damage_raises_only_input_error(folder, whole, name, edits):
    contents = whole[name]
    for permille, length, junk in edits:
        start = len(contents) * permille // 1000
        contents = contents[:start] + junk + contents[start + length :]
    (folder / name).write_bytes(contents)
    with quietly(), contextlib.suppress(dnk.InputError):
        assert SAMPLES[name][0](folder / name) is not None
