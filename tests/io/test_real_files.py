import numpy as np
import pandas as pd
import pytest

import dynnetkit as dnk

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


@pytest.mark.parametrize(
    ("files", "shape", "first"),
    [
        ("liver/LiverMale3600.csv", (3600, 124), ("MMT00000044", "F2_4")),
        ("liver/MaleLiver-Data.zip liver/ClinicalTraits.csv", (3600, 124), ("MMT00000044", "F2_4")),
        ("liver/FemaleLiver-01-dataInput.RData", (3600, 134), ("MMT00000044", "F2_2")),
        ("yeast_cell_cycle/YEASTCellCycle.csv", (4000, 44), ("YAL001C", "cln3.1")),
        ("p53/P53.txt p53/P53.cls", (10100, 50), ("TACC2", "786-0")),
        ("golub/all_aml_train.gct", (7129, 38), ("AFFX-BioB-5_at", "ALL_19769_B-cell")),
        ("gct/older_version_v1_2.gct", (5, 3), ("1007_s_at", "DLBCL.205")),
        ("gct/test_parse_gct_int_ids.gct", (3, 2), ("3", "1")),
        ("gct/test_p100.gct", (96, 96), ("10011_DYRK_Y321_IYQY[+80]IQSR", "PM7-27493-001A01-3")),
        ("geo_gse20986/GSE20986_series_matrix.txt.gz", (54675, 12), ("1007_s_at", "GSM524662")),
        ("yeast_heat/yeast_anycond005.txt.gz", (6229, 204), ("YAL001C", "A1 (MATA1)")),
    ],
)
def test_expression(data, files, shape, first):
    expr = dnk.read_expression(*(data / file for file in files.split()))
    assert (expr.shape, (expr.gene.values[0], expr["sample"].values[0])) == (shape, first)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("dnbtools_sample/sample_data_1.csv", "number_samples=True"),
        ("tcell/tcell.rda", r"tcell\.10.*tcell\.34"),
        ("liver/female_134x3600.csv", "genes="),
    ],
)
def test_refusals(data, files, cause):
    with pytest.raises(dnk.InputError, match=cause):
        dnk.read_expression(*(data / file for file in files.split()))


@pytest.mark.parametrize(
    ("file", "nodes", "edges"),
    [
        ("cytoscape/galFiltered.xgmml", 331, 362),
        ("cytoscape/hiddenAtt.xgmml", 2, 1),
        ("cytoscape/listAtt.xgmml", 0, 0),
        ("cytoscape/4-gene_4-edge_Manual-Cytoscape_test-naming.graphml", 4, 4),
        ("cytoscape/multiWordProteinsFileTrailingSpaces.sif", 28, 29),
        ("cytoscape/orphanFirst.sif", 4, 1),
        ("cytoscape/SIF-Japanese.sif", 6, 3),
        ("dream4/insilico_size100_1/goldStandard.tsv", 100, 176),
        ("irma/gold.csv", 5, 8),
        ("raf/edges.csv", 11, 20),
        ("tps_egf/input-network.tsv", 316, 422),
    ],
)
def test_networks(data, file, nodes, edges):
    graph = dnk.read_network(data / file)
    assert (len(graph), graph.number_of_edges()) == (nodes, edges)


def test_gene_sets(data):
    sizes = {file.name: len(dnk.read_gene_sets(file)) for file in data.glob("genesets/*")}
    assert sizes["h.all.v7.0.symbols.gmt"] == 50
    assert sizes["enrichr.GO_Biological_Process_2021.gmt"] == 6036
    assert sizes["msigdb7.5.1.reactome.human.gmt.gz"] == 1615
    assert 3469 in sizes.values()


def test_r_and_csv_copies_agree(data, liver):
    saved = dnk.read_expression(data / "liver/FemaleLiver-01-dataInput.RData")
    np.testing.assert_allclose(saved, liver)
    np.testing.assert_allclose(saved.weight_g, liver.weight_g)
    course = dnk.read_timecourse(data / "tcell/tcell34.csv", subject="replicate")
    np.testing.assert_allclose(course, dnk.datasets.tcell())


def test_two_chips_of_each_mouse_are_averaged(data, write):
    sheet = data / "gse2565/cli.txt"
    ids = pd.read_csv(sheet, sep="\t", index_col=0).loc["!Sample_geo_accession"]
    values = pd.DataFrame([np.arange(104) + 0.5], ["g"], ids.values)
    expr = dnk.read_expression(write(values.to_csv()), sheet, genes="rows")
    expr["mouse"] = expr.title.str.rstrip("AB")
    course = dnk.as_timecourse(expr, "description_4", "mouse", "description_2")
    assert (set(course.group.values), course.paired.item()) == ({"Air", "CG"}, False)
    assert len(set(course.mouse.values.ravel()) - {""}) == 52
    assert course.values[0][course.mouse.values == "104"].tolist() == [1]
