"""R's files, and Bioconductor's classes."""

import numpy as np
import pytest

import dynnetkit as dnk

GENES, SAMPLES = [f"g{n}" for n in range(1, 61)], [f"s{n}" for n in range(1, 9)]
AGES = [3, 5, 7, 2, 8, 9, 1, 4]


@pytest.fixture
def folder(cases):
    return cases / "bioconductor"


@pytest.mark.parametrize(
    "file",
    ["se.rds", "se_unnamed_assay.rds", "sce_pca.rds", "dds.rds", "ws_fun.RData", "ws_meta.RData"],
)
def test_counts_come_with_their_samples(folder, file):
    expr = dnk.read_expression(folder / file)
    assert (list(expr.gene.values), list(expr["sample"].values)) == (GENES, SAMPLES)
    assert expr.values[:8, 0].tolist() == [38, 50, 82, 596, 23, 556, 584, 239]
    assert (list(expr.age.values), "".join(expr.cond.values)) == (AGES, "abababab")
    np.testing.assert_array_equal(expr, dnk.read_expression(folder / "dgc.rds"))
    assert dnk.design(expr).scale == "counts"


def test_an_objects_names_overrule_those_of_its_assay(folder):
    assert dnk.read_expression(folder / "se.rds").symbol.values[1] == "SYM2"
    expr = dnk.read_expression(folder / "se_renamed.rds")
    assert (expr.gene.values[1], list(expr["sample"].values)) == ("SYM2", SAMPLES[::-1])


def test_transformed_values_are_logs(folder):
    expr = dnk.read_expression(folder / "vsd.rds")
    np.testing.assert_allclose(expr[:2, 0], [5.42380274859905, 5.78749022942054])
    assert (expr.shape, dnk.design(expr).origin["scale"]) == ((60, 8), "known from the file")


def test_a_sheet_may_be_one_of_a_files_objects(folder):
    for sheet in ("ws_meta.RData", "se.rds"):
        assert list(dnk.read_expression(folder / "dgc.rds", folder / sheet).age.values) == AGES


def test_what_r_itself_saves(rscript, tmp_path):
    (tmp_path / "save.R").write_text(
        """
        setwd(commandArgs(TRUE))
        m <- matrix(c(10L, 200L, 3L, 40L, 500L, 6L), 3)
        dimnames(m) <- list(c("x", "y", "z"), c("a", "b"))
        genes <- data.frame(Symbol = c("FOS", NA, "Zo\\u00eb"), row.names = rownames(m))
        y <- edgeR::DGEList(m, group = c("wt", "ko"), genes = genes)
        saveRDS(y, "dge.rds")
        saveRDS(new("EList", list(E = m / 100, weights = m, genes = genes)), "voom.rds")
        txi <- list(abundance = m / 2, counts = m, length = m, countsFromAbundance = "no")
        saveRDS(txi, "txi.rds")
        saveRDS(data.frame(id = c("x", "y"), entrez = 1:2, symbol = c("A", "B")), "ids.rds")
        # Stand-ins with the slots of Seurat's classes.
        setClass("Seurat", representation(assays = "list", meta.data = "data.frame"))
        setClass("Assay", representation(counts = "ANY", data = "ANY"))
        setClass("Assay5", representation(layers = "list", cells = "ANY", features = "ANY"))
        sparse <- Matrix::Matrix(m + 0, sparse = TRUE)
        bare <- Matrix::Matrix(unname(m) + 0, sparse = TRUE)
        map <- function(names) matrix(TRUE, length(names), dimnames = list(names, "counts"))
        seurat <- function(rna) new("Seurat", assays = list(RNA = rna), meta.data = y$samples)
        saveRDS(seurat(new("Assay", counts = sparse, data = log1p(sparse))), "v4.rds")
        rna <- new("Assay5", layers = list(counts = bare))
        rna@cells <- map(colnames(m))
        rna@features <- map(rownames(m))
        saveRDS(seurat(rna), "v5.rds")
        saveRDS(list(up = c("A", "B"), down = "C"), "sets.rds")
        net <- data.frame(tf = "A", confidence = "B", target = c("B", "C"), mor = c(1, -1))
        saveRDS(net, "net.rds")
        """
    )
    rscript(tmp_path / "save.R", tmp_path)
    values = np.array([[10, 40], [200, 500], [3, 6]])
    for file, factor, scale in (("txi", 1, "counts"), ("voom", 0.01, "log"), ("dge", 1, "counts")):
        expr = dnk.read_expression(tmp_path / f"{file}.rds")
        np.testing.assert_allclose(expr, factor * values)
        assert dnk.design(expr).scale == scale
    assert (list(expr.symbol.values), list(expr.group.values)) == (["FOS", "", "Zoë"], ["wt", "ko"])
    for file in ("v4.rds", "v5.rds"):
        cells = dnk.read_expression(tmp_path / file)
        assert cells.to_pandas().equals(expr.to_pandas())
        assert list(cells.group.values) == ["wt", "ko"]
    assert (dnk.read_expression(tmp_path / "txi.rds", measure="abundance") == values / 2).all()
    assert dnk.read_symbols(tmp_path / "ids.rds") == {"x": "A", "y": "B"}
    assert dnk.read_symbols(tmp_path / "ids.rds", ids="entrez") == {"1": "A", "2": "B"}
    assert dnk.read_gene_sets(tmp_path / "sets.rds") == {"up": ["A", "B"], "down": ["C"]}
    network = dnk.read_network(tmp_path / "net.rds")
    assert network.is_directed()
    assert list(network.edges(data="weight")) == [("A", "B", 1), ("A", "C", -1)]
