"""The study functions against R: its stored answers on real data, and R run now on tied times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk
from dynnetkit import coexpression as co
from dynnetkit.core.stats.survival import Survival, cox, kaplan_meier

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")

DENSITY = ["propVarExplained", "meanSignAwareKME", "meanSignAwareCorDat", "meanAdj"]
PRESERVATION = [f"{name}.pres" for name in DENSITY] + ["cor.kIM", "cor.kME", "cor.cor"]
UNTRIMMED = {"cut_height": None, "min_kme": 0, "min_core_kme": 0}


@pytest.fixture(scope="module")
def male(data):
    return dnk.datasets.liver("male")


def test_hard_thresholds(liver, reference):
    scan, expected = co.hard_threshold(liver), reference("wgcna/hard_threshold.csv")
    expected["signed"] = -np.sign(expected["slope."]) * expected["SFT.R.sq"]
    columns = {"r_squared": "signed", "slope": "slope.", "truncated_r_squared": "truncated.R.2"}
    columns |= {f"{name}_connectivity": f"{name}.k." for name in ("mean", "median", "max")}
    for ours, theirs in (columns | {"p_value": "p.value", "threshold": "Cut"}).items():
        assert_allclose(scan[ours], expected[theirs], rtol=0, atol=1e-9)
    assert scan.suggested_threshold == 0.65  # not R's 0.1, whose line rises


def test_clustering_and_gene_significance(liver, reference):
    expected = reference("wgcna/gene_stats.csv")
    concepts = co.network_concepts(co.adjacency(co.correlate(liver), 6))
    assert_allclose(concepts.clustering_coefficient, expected.clusterCoef, rtol=0, atol=1e-6)
    significance = co.gene_significance(liver, "weight_g").significance[:, 0]
    assert_allclose(significance, expected.GS_weight.abs(), atol=1e-9)


def test_cox_on_glioblastoma(reference):
    found = co.gene_significance(dnk.datasets.glioblastoma(), "survival").isel(trait=0)
    expected = reference("wgcna/tcga_gbm_cox.csv")
    assert_allclose(found.score**2, expected.score_efron, rtol=0, atol=1e-8)
    assert_allclose(found.student_p_value, expected.p_efron, rtol=0, atol=1e-8)
    assert_allclose(np.log(found.hazard_ratio), expected.coef_efron, rtol=0, atol=1e-6)


def test_preservation_from_female_to_male(liver, male, reference):
    labels = reference("wgcna/labels_tutorial.csv").merged.to_numpy()
    table = co.module_preservation(liver.gene.copy(data=labels), liver, male, unassigned=True)
    observed, z = (
        reference(f"wgcna/preservation_{name}.csv", index_col=0).loc[table.module_color.values]
        for name in ("observed", "Z")
    )
    assert_allclose(table.observed, observed[PRESERVATION], atol=1e-6)
    assert set(table.module_color[1:].sortby(table.z_summary).values[:2]) == {
        "lightgreen",
        "grey60",
    }
    print(f"Zsummary correlates at {np.corrcoef(table.z_summary, z['Zsummary.pres'])[0, 1]:.3f}")
    # R's stored Z rest on 30 permutations, so each has a relative error of about 13%.
    error = np.log(table.z_summary.values / z["Zsummary.pres"])
    assert abs(error.mean()) < 0.13 * 3 / np.sqrt(len(error))
    assert error.std() < 0.13 * 1.25


def test_consensus_of_female_and_male(liver, male, reference):
    result = co.consensus_modules([liver, male], 6, min_kme=0)
    expected = reference("wgcna/labels_consensus.csv").merged
    agreement = adjusted_rand_score(expected, result.label)
    print(f"Adjusted Rand index {agreement:.3f}")
    assert agreement >= 0.95


def test_connectivity_tracks_essentiality_in_yeast(reference):
    yeast = dnk.datasets.yeast_cell_cycle()
    table = co.intramodular_connectivity(co.modules(yeast, 7, **UNTRIMMED), yeast)
    genes, modules = reference("wgcna/yeast_genes.csv"), reference("wgcna/yeast_modules.csv")
    assert adjusted_rand_score(genes.colour, table.label) == 1
    for color, *_, expected in modules.itertuples(index=False):
        one = table.isel(gene=(genes.colour == color).to_numpy())
        assert_allclose(stats.spearmanr(one.k_within, one.essential)[0], expected, atol=1e-4)


def test_tied_times_gaps_and_topology_against_live_r(rscript, tmp_path):
    expr = dnk.simulate.coexpression(genes=60, samples=70, modules=2, missing=0.05, survival=True)
    expr[0, 0] = 60  # an outlier, which sends a plain Newton step far past the root
    time, event = np.ceil(expr.survival_time.values / 10), expr.survival_event.values
    table = pd.DataFrame(
        {"time": time, "event": event, **dict(zip(range(60), expr.values, strict=True))}
    )
    table.to_csv(tmp_path / "table.csv", index=False)
    rscript(Path(__file__).with_name("study.R"), tmp_path)

    def answer(name):
        return pd.read_csv(tmp_path / f"{name}.csv").to_numpy()

    survival = Survival(time, event.astype(float))
    fit = cox(expr.values, survival)
    assert len(np.unique(time)) < 12
    assert_allclose(np.c_[fit.coefficient, fit.standard_error, fit.z**2], answer("cox"), atol=1e-5)
    curve = kaplan_meier(survival, np.unique(time))
    ours = np.column_stack([curve[name] for name in ("surviving", "low", "high", "at_risk")])
    assert_allclose(ours, answer("curve")[:, 1:], atol=1e-9)

    r = co.correlate(expr)
    for order in (1, 2, 3):
        overlap = co.generalized_overlap(co.hard_adjacency(r, 0.55), order).overlap
        assert_allclose(overlap, answer(f"overlap{order}"), atol=1e-6)
    weights = co.adjacency(r, 4)
    shape = co.network_concepts(weights)[["density", "centralization", "heterogeneity"]]
    assert_allclose(shape.to_dataarray(), answer("concepts")[0], atol=1e-6)
    position = co.gene_map(co.topological_overlap(weights)).position
    assert_allclose(np.abs(position), np.abs(answer("map")), atol=1e-5)
