import bz2
import gzip
import json
import lzma
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from dynnetkit.io import source
from dynnetkit.io.tables import parsing

CLEAN = "gene,a,b,c\nNA,1.5,2,3\n001,4,,6.25\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        ("My study\n\n" + CLEAN + ",,,\n", "utf-8"),
        (CLEAN.removeprefix("gene,"), "utf-8"),
        (CLEAN.replace("\n", ",,\r"), "utf-8"),
        (CLEAN.replace("\n", ",\n").replace("c,", "c"), "utf-8"),
        (CLEAN.replace(",,", ",NA,").replace(",", "  "), "utf-8"),
        ("# made by a tool, today\nTreated,,Control,\n" + CLEAN.replace(",", ", "), "utf-8"),
        ("Données à 37 °C\nBy,Zoë\n\n" + CLEAN.replace("6.25", '"6.25"'), "cp1252"),
        ("#" + CLEAN.replace("1.5", "15e-1"), "utf-8"),
    ],
)
def test_saved_variants_read_alike(write, text, encoding):
    expr = dnk.read_expression(write(text, encoding=encoding))
    assert (list(expr.gene.values), list(expr["sample"].values)) == (["NA", "001"], ["a", "b", "c"])
    np.testing.assert_array_equal(expr, [[1.5, 2, 3], [4, np.nan, 6.25]])


def test_a_sheet_is_matched_by_id_and_decides_the_orientation(write):
    file = write("id,g1,g2,g3\ns1,1.5,2,3\ns2,4,5,6\n")
    sheet = write("weight,mouse,sex\n30,s2,f\n31,s9,f\n32,s1,m\n", "sheet.csv")
    expr = dnk.read_expression(file, sheet)
    assert (list(expr.weight.values), list(expr.sex.values)) == ([32, 30], ["m", "f"])
    assert expr.sel(gene="g2", sample="s2") == 5


def test_text_in_a_cell_is_placed_and_can_be_declared_missing(write):
    file = write(CLEAN.replace("6.25", "n.d."))
    with pytest.raises(dnk.InputError, match=r'row 3, column c: "n\.d\." is not a number'):
        dnk.read_expression(file)
    assert np.isnan(dnk.read_expression(file, missing=["n.d."]).values[1, 2])


def test_a_far_wider_table_asks_where_the_genes_are(planted, tmp_path):
    planted.to_pandas().T.rename_axis("").to_csv(tmp_path / "wide.csv")
    with pytest.raises(dnk.InputError, match='genes="columns"'):
        dnk.read_expression(tmp_path / "wide.csv")
    np.testing.assert_allclose(dnk.read_expression(tmp_path / "wide.csv", genes="columns"), planted)


def test_a_frame_keeps_its_annotations_and_averages_repeated_genes():
    frame = pd.DataFrame(
        {"symbol": ["A", "B", "A"], "x": [1.0, 2, 2], "y": [0.5, 1, 1.5]}, [1, 2, 1]
    )
    with pytest.warns(dnk.Caution, match="mean: 1"):
        expr = dnk.as_expression(frame)
    assert (expr.values.tolist(), list(expr.symbol.values)) == ([[1.5, 1], [2, 1]], ["A", "B"])


def test_archives_and_workbooks_read_like_text(write, tmp_path):
    plain = dnk.read_expression(write(CLEAN))
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("__MACOSX/._table.csv", "junk")
        archive.writestr("folder/table.csv", CLEAN)
    with pd.ExcelWriter(tmp_path / "table.xlsx", engine="xlsxwriter") as book:
        plain.to_pandas().to_excel(book, sheet_name="values", startrow=2)
        (2 * plain).to_pandas().to_excel(book, sheet_name="doubled")
    xr.testing.assert_equal(dnk.read_expression(write(gzip.compress(CLEAN.encode()))), plain)
    xr.testing.assert_equal(dnk.read_expression(tmp_path / "table.zip"), plain)
    xr.testing.assert_equal(dnk.read_expression(tmp_path / "table.xlsx", name="doubled"), 2 * plain)
    with pytest.warns(dnk.Caution, match="sheets values, doubled"):
        xr.testing.assert_equal(dnk.read_expression(tmp_path / "table.xlsx"), plain)


def test_an_archive_that_unpacks_too_far_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "ALWAYS_UNPACKED", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", b"0" * 10**7)
    for file in (write(gzip.compress(b"0" * 10**7)), tmp_path / "big.xlsx"):
        with pytest.raises(dnk.InputError, match="unpacks to over"):
            dnk.read_expression(file)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\n<!DOCTYPE html><p>404, not found</p>", "web page"),
        (CLEAN[:-7], "row 3: 2 cells.*cut off"),
        (gzip.compress(CLEAN.encode())[:-9], "cut off"),
        (CLEAN.replace("1.5", "-inf"), "row 2, column a is infinite"),
        (CLEAN.replace("a,b", "a,a"), "repeats the sample ids a.*number_samples"),
        (CLEAN.replace("001", '"001'), "row 3: a quotation mark"),
        (CLEAN.replace("1.5", "1,5"), "row 2: 5 cells"),
        ("gene\ta\tb\nx\t1,234\t5\ny\t2,345\t6\n", 'row 2, column a: "1,234".*decimal='),
        ("a,b\n1.5,2.5\n3.5,4.5\n", "no column of ids"),
        ("G1,5,3\nG2,7,4\n", "no header"),
        ("gene,a,b\nx,1,n.d.\ny,2,n.d.\nz,3,4\n", "row 2, column b"),
    ],
)
def test_damage_and_ambiguity_are_named(write, text, cause):
    with pytest.raises(dnk.InputError, match=cause):
        dnk.read_expression(write(text))


def test_a_stated_decimal_mark_settles_thousands(write):
    file = write("gene\ta\tb\nx\t1,234\t5\n")
    assert dnk.read_expression(file, decimal=".").values.tolist() == [[1234, 5]]
    assert dnk.read_expression(file, decimal=",").values.tolist() == [[1.234, 5]]


def test_batches_join_up_and_late_text_is_placed(write, planted, monkeypatch):
    monkeypatch.setattr(parsing, "_BATCH_CELLS", 1)
    frame = planted.to_pandas().iloc[:, :3].rename(index={"G600": "β-actin"})
    expr = dnk.read_expression(write(frame.to_csv(), encoding="utf-8"))
    pd.testing.assert_frame_equal(expr.to_pandas(), frame, check_exact=True, check_index_type=False)
    with pytest.raises(dnk.InputError, match='row 602, column S02: "x"'):
        dnk.read_expression(write(frame.to_csv() + "last,1,x,3\n"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "\n\n",
        CLEAN.replace("\n001", "\n\n# a note\n001"),
        'A title, "quoted"\n' + CLEAN.replace("NA,", '"N,A",').replace(",3\n", ",\n"),
        CLEAN.replace(",c", ',"c\nd"') + "x,1,2,3\n",
        CLEAN.replace(",,", ",NA,").replace(",", " "),
        CLEAN + "x,1,2",
        "gene,a,b\n" + "".join(f"g{n},1,2\n" for n in range(300)) + "x,0.5,NA\n",
        CLEAN + "x,1,2,3,4\n",
        CLEAN + ",1,2,3\n",
        CLEAN + "\nx,1,inf,3\n",
        CLEAN + "x,1,2,3\n" * 5 + "y,1,?,3\n",
    ],
)
def test_a_large_file_gives_what_a_small_one_does(write, monkeypatch, text):
    def outcome():
        try:
            with quietly():
                expr = dnk.read_expression(write(text))
            return expr.to_pandas().to_json(), expr.attrs
        except dnk.InputError as error:
            return str(error)

    in_batches = outcome()
    monkeypatch.setattr(parsing, "_LARGE_FILE", 0)
    assert outcome() == in_batches


def test_a_large_regular_file_needs_no_second_reading(write, monkeypatch):
    monkeypatch.delattr(parsing.Parser, "_batch")
    header, cells = ",".join(f"s{n}" for n in range(300)), "1.25," * 299
    rows = "".join(f'"g,{n}",{cells}NA\n' for n in range(4000))
    monkeypatch.setattr(parsing, "_BATCH_CELLS", 100_000)
    expr = dnk.read_expression(write(f"# a note\ngene,{header}\nNA,{cells}7\n{rows}\n"))
    assert expr.gene.values.tolist() == ["NA", *(f"g,{n}" for n in range(4000))]
    assert expr.sum() == 4001 * 299 * 1.25 + 7
    with pytest.raises(dnk.InputError, match='row 4003, column s299: "x"'):
        dnk.read_expression(write(f"gene,{header}\nNA,{cells}7\n{rows}last,{cells}x"))


def test_feature_counts_and_htseq(write):
    text = (
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tout/a.bam\tout/b.bam\n"
    )
    text += "g1\t1\t10\t90\t+\t81\t500\t7\ng2\t2\t20\t70\t-\t51\t0\t9\n"
    counts = dnk.read_expression(write(text), write("id,arm\nB,y\nA,x\n", "sheet.csv"))
    assert (counts.values.tolist(), list(counts.arm.values)) == ([[500, 7], [0, 9]], ["x", "y"])
    assert json.loads(counts.reading)["annotations"] == ["Chr", "Start", "End", "Strand", "Length"]

    a = write("g1\t500\ng2\t0\n__no_feature\t99\n", "a.txt")
    b = write("g2\t9\ng1\t7\n__no_feature\t99\n", "b.txt")
    both = dnk.read_expression([a, b])
    assert both.to_pandas().to_dict() == {"a": {"g1": 500, "g2": 0}, "b": {"g1": 7, "g2": 9}}
    with pytest.raises(dnk.InputError, match="log_cpm"):
        dnk.coexpression.modules(both)


def test_samples_with_the_names_of_annotations_stay_samples(write):
    file = write("gene,start,day,end,lipid\nx,1.5,2.5,3.5,4\ny,0.5,1,2.5,3\n")
    assert dnk.read_expression(file).shape == (2, 4)
    assert list(dnk.read_expression(file, annotations=["LIPID"]).lipid.values) == [4, 3]


def test_repeated_counts_are_added_and_dates_are_reported(write):
    with pytest.warns(dnk.Caution) as raised:
        counts = dnk.read_expression(write("gene,a,b\n1-Mar,200,1\nB,5,5\n1-Mar,20,2\n"))
    assert counts.sel(gene="1-Mar").values.tolist() == [220, 3]
    assert dnk.cautions(counts) == [str(caution.message) for caution in raised]
    assert ["dates" in dnk.cautions(counts)[0], "sum: 1-Mar" in dnk.cautions(counts)[1]] == [1, 1]


@pytest.mark.parametrize(
    ("sheet", "caution"),
    [
        ("id,arm\na,x\nb,y\n", "no row for 1 sample: c"),
        ("id,arm\na,control\nb,Control.\nc,x\n", "differ only in letter case"),
        ("id,dose\na,1\nb,about 2\nc,3\n", 'row 3, column dose: "about 2"'),
    ],
)
def test_slips_in_a_sheet_are_reported(write, sheet, caution):
    with pytest.warns(dnk.Caution, match=caution):
        dnk.read_expression(write(CLEAN), write(sheet, "sheet.csv"))


@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz", "table.csv.bz2"])
@pytest.mark.parametrize("pack", [bytes, partial(bz2.compress, compresslevel=1), lzma.compress])
def test_compression_is_told_by_the_contents(write, name, pack):
    plain = dnk.read_expression(write(CLEAN))
    xr.testing.assert_equal(dnk.read_expression(write(pack(CLEAN.encode()), name)), plain)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_letters_beyond_ascii_survive_wherever_they_come(write, encoding):
    rows = "".join(f"g{number},1.5,2.5\n" for number in range(100_000))
    expr = dnk.read_expression(write(f"gene,a,b\n{rows}Müller µ,1,2\n", encoding=encoding))
    assert expr.gene.values[[0, -1]].tolist() == ["g0", "Müller µ"]
