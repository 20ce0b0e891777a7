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


@pytest.mark.parametrize(
    ("files", "shape", "corner", "trait", "first"),
    [  # the corner of each matrix, and the first sample's trait, are as R shows them
        ("tc_fission/fission.RData", (7039, 36), [[8, 4], [23, 31]], "id", "wt_0_r1"),
        ("sc_hesc_bargaje/sce_hESC.RData", (96, 929), [[5.62, 5.59], [6.97, 4.93]], "C_Soft", "C1"),
        (
            "sc_lung_treutlein/AT2.sce.RData",
            (3198, 131),
            [[0], [0.0020755]],
            "GEO.access",
            "GSM1271862",
        ),
        ("sc_pbmc_kang/example_sce.rda", (1267, 1556), [[0], [2], [1]], "group_id", "ctrl"),
        ("yeast_heat/gaschYHS.rda", (6152, 173), [[1.53, -0.06], [-0.01, -0.3]], "time", 5),
        ("flu_h3n2_gse30550/fluExample.RData", (4147, 252), [[4.600442]], "Subject", "flu001"),
        (
            "tc_tcell_rade/Count.Matrix.rda tc_tcell_rade/metadata.rda",
            (57133, 44),
            [[26, 18], [220, 170]],
            "Replicates",
            "D1",
        ),
        ("geo_formats/GDS507.soft.gz", (22645, 17), [[4254, 5298.2]], "disease state", "RCC"),
        (
            "geo_formats/GSE164073_raw_counts_GRCh38.p13_NCBI.tsv.gz "
            "geo_formats/GSE164073_family.soft.gz",
            (39376, 18),
            [[2, 5], [244, 236]],
            "tissue",
            "cornea",
        ),
        (
            "pasilla/pasilla_gene_counts.tsv pasilla/pasilla_sample_annotation.csv",
            (14599, 7),
            [[0, 0], [92, 161]],
            "exon counts",
            14924838,
        ),
    ],
)
def test_values_and_traits(data, files, shape, corner, trait, first):
    expr = dnk.read_expression(*(data / file for file in files.split()))
    assert (expr.shape, expr[trait].values[0]) == (shape, first)
    np.testing.assert_allclose(expr[: len(corner), : len(corner[0])], corner, 1e-5)


@pytest.mark.parametrize(
    ("file", "gene", "symbol"),
    [
        ("geo_formats/GPL97.annot.gz", "200001_at", "CAPNS1"),
        ("ids/grcm38.rda", "ENSMUSG00000059552", "Trp53"),
        ("string_ecoli/511145.protein.aliases.v12.0.txt.gz", "b0002", "thrA"),
    ],
)
def test_symbols(data, file, gene, symbol):
    assert dnk.read_symbols(data / file)[gene] == symbol


def test_terms_and_regulators(data):
    file = data / "string_ecoli/511145.protein.enrichment.terms.v12.0.txt.gz"
    sets, terms = dnk.read_gene_sets(file), pd.read_table(file, usecols=[0, 2]).drop_duplicates()
    assert (len(sets), sum(map(len, sets.values()))) == (terms["term"].nunique(), len(terms))
    graph, table = (
        dnk.read_network(data / "tf/collectri.csv"),
        pd.read_csv(data / "tf/collectri.csv"),
    )
    assert set(graph.edges(data="weight")) == set(table.iloc[:, :3].itertuples(index=False))
