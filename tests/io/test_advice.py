"""An error that names an argument leads to the right result when its advice is followed."""

import ast
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

import dynnetkit as dnk
from tests.io.test_formats import GEO
from tests.io.test_layouts import star

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")

CLEAN = "gene,a,b\nx,1,2\ny,3,4\n"
SALMON = "Name\tLength\tTPM\tNumReads\nx\t9\t1\t5\ny\t9\t3\t6\n"
FRAME = pd.DataFrame({"a": [1.0, 3], "b": [2.0, 4]})
VALUES = [[1, 2], [3, 4]]


def zipped(**files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def workbook():
    with pd.ExcelWriter(stream := io.BytesIO(), engine="xlsxwriter") as book:
        (2 * FRAME).to_excel(book, sheet_name="one")
        FRAME.to_excel(book, sheet_name="other")
    return stream.getvalue()


def workspace(**objects):
    return lambda file: rdata.write_rda(file, objects)


def texts(**columns):
    return pd.DataFrame({name: pd.array(cells, "string") for name, cells in columns.items()})


def expression(path, **options):
    return dnk.read_expression(path, **options).values.tolist()


def course(path, **options):
    return dnk.read_timecourse(path, **options).values[0].tolist()


def edges(path, **options):
    return list(dnk.read_network(path, **options).edges(data="weight"))


# The reader, the file or files, the options that fail, what the error advises, and the result.
ADVICE = [
    (expression, "gene,a,b\nx,1,2\ny,3,4\nz,5,?\n", {}, {"missing": ["?"]}, [*VALUES, [5, np.nan]]),
    (expression, "gene\ta\tb\nx\t1,234\t2\n", {}, {"decimal": "."}, [[1234, 2]]),
    (expression, "gene,a,n,b\nx,1,7,2\ny,3,low,4\n", {}, {"annotations": ["n"]}, VALUES),
    (expression, "gene,logFC,FDR\nx,1,0.5\ny,3,0.1\n", {}, {"annotations": ["FDR"]}, [[1], [3]]),
    (expression, CLEAN.replace("a,b", "a,a"), {}, {"number_samples": True}, VALUES),
    (expression, "x,y\n1.5,3\n2.5,4\n", {}, {"genes": "columns"}, [[1.5, 2.5], [3, 4]]),
    (expression, "a,b,mass\n1.5,2,7.5\n3.5,4,8.5\n", {}, {"ids": "mass"}, [[1.5, 2], [3.5, 4]]),
    (expression, "sample,a\nx,1\ny,3\n", {}, {"genes": "rows"}, [[1], [3]]),
    (expression, ",sex,x,y\na,f,1,3\nb,m,2,4\n", {}, {"genes": "columns"}, VALUES),
    (expression, star(70, 30), {}, {"measure": "forward"}, [[70], [0]]),
    (expression, [star(9, 1), star(1, 9)], {}, {"measure": "unstranded"}, [[10, 10], [0, 0]]),
    (expression, SALMON, {"measure": "FPKM"}, {"measure": "TPM"}, [[1], [3]]),
    (expression, CLEAN, {"measure": "TPM"}, {"measure": None}, VALUES),
    (expression, CLEAN, {"transcripts": {"x": "g", "y": "g"}}, {"scale": "counts"}, [[4, 6]]),
    (expression, zipped(one="other", two=CLEAN), {}, {"name": "two"}, VALUES),
    (expression, workspace(one=2 * FRAME, two=FRAME), {}, {"name": "two"}, VALUES),
    (
        course,
        "gene,time,value\nx,1h,1\nx,end,3\nx,2h,2\n",
        {},
        {"stages": ["1h", "2h", "end"]},
        [[1, 2, 3]],
    ),
    (
        edges,
        "source,target,weight\nA,B,1\nB,C,none\n",
        {},
        {"missing": ["none"]},
        [("A", "B", 1), ("B", "C", None)],
    ),
    (
        edges,
        "source,target,weight\nA,B,0.5\nB,C,0.1\n",
        {"min_score": 9},
        {"min_score": 0.5},
        [("A", "B", 0.5)],
    ),
    (
        edges,
        workspace(n=texts(source=["A"], target=["B"]), m=FRAME),
        {},
        {"name": "n"},
        [("A", "B", None)],
    ),
    (
        edges,
        zipped(one="other", two="source,target\nA,B\n"),
        {},
        {"name": "two"},
        [("A", "B", None)],
    ),
    (
        dnk.read_symbols,
        workspace(n=texts(id=["x"], symbol=["A"]), m=FRAME),
        {},
        {"name": "n"},
        {"x": "A"},
    ),
    (
        dnk.read_gene_sets,
        workspace(n=texts(set=["x"], gene=["A"]), m=FRAME),
        {},
        {"name": "n"},
        {"x": ["A"]},
    ),
    (dnk.read_gene_sets, "x\tna\tA\n", {"category": "a"}, {"category": None}, {"x": ["A"]}),
]


@pytest.mark.parametrize(
    ("read", "contents", "options", "advice", "right"), ADVICE, ids=range(len(ADVICE))
)
def test_following_the_advice_gives_the_right_result(write, read, contents, options, advice, right):
    if isinstance(contents, list):
        path = [write(text, f"{number}.txt") for number, text in enumerate(contents)]
    elif callable(contents):
        contents(path := write("", "saved.rda"))
    else:
        path = write(contents, "table.txt")
    with pytest.raises(dnk.InputError, match=f"{next(iter(advice))}="):
        read(path, **options)
    np.testing.assert_equal(read(path, **options | advice), right)


def test_a_file_in_the_wrong_place_is_sent_to_the_right_one(write):
    values = write("gene,GSM1,GSM2\np1,1,2\n")
    series = write(re.sub(r'"p\d.*\n', "", GEO), "series.txt")
    platform = "^PLATFORM = GPL1\n!platform_table_begin\nID\tSymbol\np1\tA\n!platform_table_end\n"
    for file, argument in ((series, "samples"), (write(platform, "GPL1.soft"), "chip")):
        with pytest.raises(dnk.InputError, match=f"{argument}="):
            dnk.read_expression(file)
    expr = dnk.read_expression(values, samples=series, chip=file)
    assert (list(expr.sex.values), list(expr.symbol.values)) == (["f", "m"], ["A"])


def test_a_workbooks_sheet_can_be_chosen(write):
    book = write(workbook(), "book.xlsx")
    with pytest.warns(dnk.Caution, match="name="):
        dnk.read_expression(book)
    assert expression(book, name="other") == VALUES


def test_every_argument_that_a_reader_advises_is_followed_above():
    advised = set()
    for file in (Path(dnk.__file__).parent / "io").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Raise):
                parts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
                advised |= set(re.findall(r"(\w+)=", " ".join(map(str, parts))))
    followed = {name for *_, advice, _ in ADVICE for name in advice}
    assert advised <= followed | {"samples", "chip", "info"}
