"""Sample sheets as pipelines and people write them."""

import pandas as pd
import pytest

import dynnetkit as dnk


@pytest.fixture
def read(write):
    def read(ids, sheet):
        values = pd.DataFrame([[0.5] * len(ids)] * 2, ["g1", "g2"], ids)
        return dnk.read_expression(write(values.to_csv()), write(sheet, "sheet.csv"))

    return read


def test_barcodes_match_by_the_patient(cases):
    folder = cases / "sheet-ids-are-shorter"
    with pytest.warns(dnk.Caution, match="shared part"):
        expr = dnk.read_expression(folder / "expression.tsv", folder / "samples.csv")
    ages = pd.read_csv(folder / "samples.csv", index_col=0)["age"]
    assert list(expr.age.values) == [ages[name[:12]] for name in expr["sample"].values]


@pytest.mark.parametrize(
    ("ids", "cells"),
    [
        ("treated1 untreated1 treated10", "treated1fb untreated1fb treated10fb"),
        ("run/S1/Aligned.out.bam run/S10/Aligned.out.bam run/S2/Aligned.out.bam", "S1 S10 S2"),
        ("A_1_sorted A_1_2_sorted B_1_sorted", "A_1 A_1_2 B_1"),
        (
            "TCGA.AB.0001.01A TCGA.AB.0002.01A TCGA.AB.0003.01A",
            "TCGA-AB-0001 TCGA-AB-0002 TCGA-AB-0003",
        ),
        ("a1 b1 c1", "/fq/a1_R1.fq.gz /fq/b1_R1.fq.gz /fq/c1_R1.fq.gz"),
    ],
)
def test_ids_match_by_a_shared_part(read, ids, cells):
    rows = [f"{cell},{dose}\n" for dose, cell in enumerate(cells.split(), start=1)]
    with pytest.warns(dnk.Caution, match="shared part"):
        assert list(read(ids.split(), "file,dose\n" + "".join(rows[::-1])).dose.values) == [1, 2, 3]


def test_a_patients_row_serves_each_of_their_samples(read):
    ids = ["Pa_T", "Pa_N", "Pb_T", "Pb_N", "Pc_T"]
    with pytest.warns(dnk.Caution, match="shared part"):
        expr = read(ids, "patient,age\nPc,3\nPb,2\nPa,1\n")
    assert (list(expr.age.values), dnk.design(expr).subject) == ([1, 1, 2, 2, 3], "patient")


@pytest.mark.parametrize(
    ("ids", "sheet"),
    [
        ("S1 S2 S3", "id,dose\nP1,1\nP2,2\nP3,3\n"),
        ("treated1 treated2", "id,dose\nuntreated1,5\nuntreated2,6\n"),
        ("a b", "id,dose\na_pre,5\na_post,6\nb_pre,7\nb_post,8\n"),
        ("a_x b_y", "one,other\na,y\nb,x\n"),
        ("WT_1 WT_2 KO_1 KO_2", "id,arm\ns1,WT\ns2,WT\ns3,KO\ns4,KO\n"),
    ],
)
def test_a_doubtful_pairing_is_refused(read, ids, sheet):
    with pytest.raises(dnk.InputError, match=ids.split()[0]):
        read(ids.split(), sheet)


def test_the_rows_of_lanes_are_merged(cases, read):
    folder = cases / "sheet-repeats-rows"
    expr = dnk.read_expression(folder / "expression.csv", folder / "samples.csv")
    assert "".join(expr.group.values) == "bababa"
    assert expr.fastq_1.values[1] == "S02_L1_R1.fq.gz + S02_L2_R1.fq.gz"
    expr = read(["a", "b"], "sample,lane,dose\nb,1,7\na,1,5\na,2,5\n")
    assert list(expr.dose.values) == [5, 7]
    with pytest.raises(dnk.InputError, match="disagree on arm: x, y"):
        read(["a", "b"], "sample,lane,arm\na,1,x\na,2,y\nb,1,y\n")


def test_a_sheet_on_its_side(cases, read):
    folder = cases / "sheet-on-its-side"
    expr = dnk.read_expression(folder / "expression.csv", folder / "design.csv")
    assert (list(expr.genotype.values), "".join(expr.treatment.values)) == (
        ["wt", "ko"] * 3,
        "aaabbb",
    )
    expr = read(["a", "b", "c"], ";c;b;a\ndose;0,5;1,5;2\narm;x;y;y\n")
    assert (list(expr.dose.values), list(expr.arm.values)) == ([2, 1.5, 0.5], ["y", "y", "x"])


def test_entrez_ids_do_not_match_a_sheets_numbers(write):
    values = write("gene,p1_a,p2_a\n" + "".join(f"{n},1.5,2.5\n" for n in range(40, 60)))
    with pytest.warns(dnk.Caution, match="shared part"):
        expr = dnk.read_expression(values, write("patient,age\np1,45\np2,51\n", "sheet.csv"))
    assert (expr.shape, list(expr.age.values)) == ((20, 2), [45, 51])
