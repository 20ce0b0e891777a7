"""Single cells: reading, summing, time courses, and the way back to AnnData."""

import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk

co = dnk.coexpression
pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution", "ignore:::anndata")
COUNTS = sparse.csc_matrix([[0, 4, 1], [9, 0, 0], [7, 7, 7]])  # genes × cells
FEATURES = [["E1", "CD3E", "Gene Expression"], ["E2", "NA", "Gene Expression"]]
FEATURES.append(["A1", "CD3", "Antibody Capture"])


@pytest.fixture(scope="module")
def adata():
    return dnk.simulate.cells()


def write_folder(folder, prefix=""):
    folder.mkdir(exist_ok=True)
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, COUNTS)
    (folder / f"{prefix}features.tsv").write_text("".join("\t".join(f) + "\r\n" for f in FEATURES))
    (folder / f"{prefix}barcodes.tsv").write_text("AA-1\nCC-1\nGG-1\n")
    return folder


def write_hdf5(path, without=None):
    parts = {name: getattr(COUNTS, name) for name in ("data", "indices", "indptr", "shape")}
    parts["barcodes"] = np.array(["AA-1", "CC-1", "GG-1"], "S")
    for name, column in zip(("id", "name", "feature_type"), np.array(FEATURES, "S").T, strict=True):
        parts[f"features/{name}"] = column
    with h5py.File(path, "w") as file:
        for name in parts.keys() - {without}:
            file[f"matrix/{name}"] = parts[name]
    return path


def test_10x_folders_and_hdf5_give_sparse_counts_of_the_genes(tmp_path):
    write_folder(tmp_path / "geo", "GSM1_")
    for path in (
        write_folder(tmp_path / "run"),
        tmp_path / "geo" / "GSM1_matrix.mtx.gz",
        write_hdf5(tmp_path / "filtered_feature_bc_matrix.h5"),
    ):
        found = dnk.cells.read(path)
        assert found.X.toarray().tolist() == [[0, 9], [4, 0], [1, 0]]
        assert found.var["symbol"].to_dict() == {"E1": "CD3E", "E2": "NA"}
        assert dnk.read_expression(path).sel(gene="E1", sample="CC-1") == 4


def test_several_libraries_are_joined_with_their_sheets(tmp_path):
    folders = [write_folder(tmp_path / name) for name in ("ctrl", "stim")]
    sheet = pd.DataFrame({"barcode": ["GG-1", "AA-1", "CC-1"], "donor": list("bab")})
    found = dnk.cells.read(folders, sheet)
    assert found.obs["library"].tolist() == ["ctrl"] * 3 + ["stim"] * 3
    assert found.obs["donor"].tolist() == list("abb") * 2
    assert found.obs_names.is_unique


def test_incomplete_10x_files_name_what_they_lack(tmp_path):
    with pytest.raises(dnk.InputError, match=r"10x HDF5.*lacks indptr"):
        dnk.cells.read(write_hdf5(tmp_path / "x.h5", without="indptr"))
    folder = write_folder(tmp_path / "run")
    (folder / "barcodes.tsv").write_text("AA-1\n")
    with pytest.raises(dnk.InputError, match="3 cells, but 3 features and 1 barcodes"):
        dnk.cells.read(folder)
    (folder / "barcodes.tsv").unlink()
    with pytest.raises(dnk.InputError, match=r"needs barcodes\.tsv"):
        dnk.cells.read(folder)


def test_pseudobulk_sums_the_counts_wherever_they_are_kept(adata, tmp_path):
    import anndata

    frame = adata.to_df().groupby([adata.obs["donor"], adata.obs["condition"]], observed=True).sum()
    processed = adata.copy()
    processed.var["feature_name"] = "Sym" + processed.var_names
    processed.raw = processed
    processed = processed[:, :100].copy()
    processed.X = processed.X.log1p()
    found = dnk.cells.pseudobulk(processed)
    assert_array_equal(found.T, frame)
    facts = dnk.design(found)
    assert (facts.scale, facts.subject, facts.control) == ("counts", "donor", "control")
    assert found.symbol[0] == "SymG001"
    assert dnk.design(dnk.cells.pseudobulk(processed, layer="X")).scale == "log"
    with anndata.settings.override(allow_write_nullable_strings=True):
        processed[:20].write_h5ad(tmp_path / "cells.h5ad")
    assert dnk.read_expression(tmp_path / "cells.h5ad", name="raw").shape == (600, 20)


def test_metacells_use_each_cell_once_and_recover_modules_that_single_cells_hide(adata):
    expr = dnk.cells.metacells(adata)
    assert_array_equal(expr.groupby("donor").sum(), dnk.cells.pseudobulk(adata, "donor"))
    result, truth = co.modules(expr), adata.var["planted"]
    assert adjusted_rand_score(truth[result.gene.values], result.label) > 0.8
    logs = np.log1p(adata.to_df().T / adata.to_df().sum(axis=1) * 600)
    assert adjusted_rand_score(truth, co.modules(dnk.as_expression(logs), 6).label) < 0.2
    assert co.modules(dnk.cells.metacells(dnk.simulate.cells(modules=0))).sizes["module"] == 0


def test_annotate_scores_cells_on_a_copy(adata):
    result = co.modules(dnk.cells.metacells(adata))
    copy = dnk.cells.annotate(adata[:, ::-1], result)
    assert "module" not in adata.var
    color = copy.var["module"][copy.var["planted"] == 2].mode()[0]
    assert copy.obsm["module_scores"].corrwith(copy.obs["pseudotime"]).idxmax() == color
    gene = copy.var_names[(copy.var["module"] == color) & (copy.var["planted"] == 2)][0]
    assert_allclose(copy.var["kme"][gene], result.kme.sel(gene=gene).max())
    assert_array_equal(copy.obs[f"module_{color}"], copy.obsm["module_scores"][color])


def test_a_course_of_cells_has_the_same_depth_at_every_time():
    adata = dnk.simulate.cells(1200, 200, modules=0, donors=1, depth=800)
    day = np.arange(1200) // 400
    rates = adata.X.toarray().astype(int)
    adata.X = sparse.csr_matrix(
        np.random.default_rng(0).binomial(rates, 0.2 + 0.8 * (day != 1)[:, None])
    )
    adata.obs["day"] = pd.Categorical.from_codes(day, ["start", "middle", "end"], ordered=True)
    course = dnk.cells.timecourse(adata, "day", group=False)
    assert (course.stage.values.tolist(), bool(course.paired)) == (
        ["start", "middle", "end"],
        False,
    )
    variance = course.var("sample").mean("gene")
    assert variance.max() < 1.1 * variance.min()


def test_a_fast_stretch_of_pseudotime_adds_no_correlation_to_its_bin():
    adata = dnk.simulate.cells(1200, 200, modules=0, donors=1, depth=4000)
    rise = 1 / (1 + np.exp(-40 * (adata.obs["pseudotime"].to_numpy() - 0.5)))
    counts = adata.X.toarray()
    added = rise * counts.sum(axis=1) / 130
    counts[:, :20] += np.random.default_rng(0).poisson(added[:, None], (1200, 20))
    adata.X = sparse.csr_matrix(counts)
    course = dnk.cells.timecourse(adata, "pseudotime", bins=5, group=False)
    r = np.corrcoef(course[:20, :, 2])
    in_bin = pd.qcut(adata.obs["pseudotime"], 5, labels=False) == 2
    untreated = np.corrcoef(np.log1p(counts[in_bin, :20].T / counts[in_bin].sum(axis=1) * 4000))
    assert np.median(r) < 0.15 < 0.4 < np.median(untreated)


def test_an_interferon_module_follows_stimulation_in_real_cells(data):
    folder = data / "sc_pbmc_kang"
    result = co.modules(
        dnk.cells.metacells(dnk.cells.read([folder / "10x_ctrl", folder / "10x_stim"]))
    )
    (module,) = set(result.label.sel(gene=["ISG15", "IFI6", "MX1", "IFIT3"]).values)
    link = co.module_traits(result, "condition=stim").sel(module=module)
    assert link.correlation > 0.9 and link.fdr < 1e-4


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_two_libraries_without_donors_do_not_make_a_finding():
    adata = dnk.simulate.cells(1200, 200, modules=2, donors=2, depth=2000)
    is_first = (adata.obs.donor == adata.obs.donor.iloc[0]).to_numpy()
    adata.X = adata.X.toarray() * (1 + np.outer(is_first, np.arange(200) % 10 == 0))
    adata.obs = adata.obs[[]].assign(condition=np.where(is_first, "ctrl", "stim"))
    expr = dnk.cells.metacells(adata)
    result = co.modules(expr)
    assert result.sizes["module"] >= 2
    assert co.module_traits(result, "condition").finding.startswith("No trait can be tested")
    with pytest.raises(dnk.InputError, match="no replicate"):
        dnk.preprocess.differential(expr)
    as_if_independent = dnk.cells.metacells(adata, subject=False)
    assert (dnk.preprocess.differential(as_if_independent).fdr <= 0.05).any()
