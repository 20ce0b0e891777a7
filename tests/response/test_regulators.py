import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import dynnetkit as dnk
from dynnetkit.response._ulm import random_target_z

WAVES = ["EARLY", "LATE", "MIDDLE", "SILENCED"]


@pytest.fixture(scope="module")
def result(study):
    return dnk.response.regulators(*study)


def test_planted_regulators_lead_with_their_sign_and_time(result):
    assert sorted(result.regulator.values[:4]) == WAVES and result.responds[:4].all()
    assert np.sign(result.peak_score.sel(regulator=WAVES)).values.tolist() == [1, 1, 1, -1]
    early, late, middle, _ = result.peak_time.sel(regulator=WAVES).values
    assert early < middle < late


def test_scores_and_activities_are_the_t_of_a_slope(study, result):
    course, targets = study
    logs, gene_t = dnk.preprocess.normalize(course), dnk.response.genes(course).t.dropna("gene")
    edges = targets["EARLY"]
    weights = [edges[gene]["weight"] if gene in edges else 0 for gene in logs.gene.values]
    centred = (logs - logs.mean(["sample", "time"]))[:, 4, 2]
    one = result.sel(regulator="EARLY")
    for values, found in ((centred, one.activity[4, 2]), (gene_t[:, 2], one.score[2])):
        fit = stats.linregress(weights, values)
        assert found == pytest.approx(fit.slope / fit.stderr)


def test_targets_that_vary_together_are_no_response():
    course, targets = dnk.simulate.response(genes=1200, effect=0)
    result = dnk.response.regulators(course, targets)
    assert abs(result.score).max() > 5, "the slope's own test would be fooled"
    assert not result.responds.any() and "candidates" in result.finding


def test_the_null_of_random_targets_is_standard_normal_with_hubs_and_heavy_tails():
    random = np.random.default_rng(0)
    chance = random.zipf(1.8, 2000).clip(max=60).astype(float)
    values = (random.standard_t(2, 2000) + np.log(chance))[:, None]
    weights = np.zeros((1500, 2000))
    for row in weights:
        drawn = random.choice(2000, random.choice([8, 300]), p=chance / chance.sum())
        row[drawn] = random.choice([1, -1], len(drawn), p=[0.8, 0.2])
    z = random_target_z(sparse.csr_array(weights), values, chance)
    assert abs(z.mean()) < 0.1 and z.std() == pytest.approx(1, abs=0.07)


def test_sets_tables_and_worded_signs_are_read(study, result):
    course, targets = study
    worded = nx.DiGraph()
    for a, b, weight in targets.edges(data="weight"):
        worded.add_edge(a, b, sign="repression" if weight < 0 else "activation")
    table = nx.to_pandas_adjacency(targets).T
    for same in (worded, table):
        np.testing.assert_allclose(dnk.response.regulators(course, same).score, result.score)
    sets = {name: list(targets[name]) for name in WAVES}
    assert dnk.response.regulators(course, sets).responds.all()


def test_unusable_targets_are_refused_with_the_cause(study):
    course, targets = study
    ensembl = course.assign_coords(gene=[f"ENSG{n:011}" for n in range(len(course))])
    for data, known, cause in [
        (course, targets.to_undirected(), "must be directed"),
        (course, {"A": ["G1", "G2"]}, "5 measured targets"),
        (course, pd.DataFrame({"source": ["A"], "target": ["G1"]}), "dnk.read_network"),
        (ensembl, targets, "Ensembl ids"),
    ]:
        with pytest.raises(dnk.InputError, match=cause):
            dnk.response.regulators(data, known)


def test_activities_make_a_small_course_and_survive_saving(result, tmp_path):
    dnk.save(result, tmp_path / "r.nc")
    small = dnk.as_timecourse(dnk.load(tmp_path / "r.nc").isel(regulator=slice(4)))
    np.testing.assert_array_equal(small, result.activity[:4])
    assert (dnk.design(small).scale, dnk.design(small).control) == ("log", "control")
    assert dnk.response.genes(small).responds.all()


def test_paths_are_those_of_the_difference_between_the_arms(study):
    course, targets = study
    logs = dnk.preprocess.normalize(course)
    drift = np.random.default_rng(0).normal(0, 2, (len(logs), 1, 7))
    plain, drifting = (dnk.dynamic.iohmm(data, targets) for data in (logs, logs + drift))
    np.testing.assert_allclose(drifting.change, plain.change, atol=1e-9)
    of_genes = dnk.dynamic.iohmm(dnk.response.genes(course), targets)
    assert of_genes.sizes["gene"] < 200
    for paths in (plain, of_genes):
        assert set(WAVES) <= set(dnk.dynamic.branch_table(paths)["regulator"])
