from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import dynnetkit as dnk
from dynnetkit.subnetworks import active, members
from dynnetkit.subnetworks._active.score import Scoring, score_sets

GRID = nx.relabel_nodes(nx.grid_2d_graph(10, 10), lambda place: f"n{place[0]}{place[1]}")
SNAKE = ["n22", "n23", "n24", "n34", "n44", "n45", "n46"]


def noise(seed, conditions=1):
    values = np.random.default_rng(seed).random((100, conditions))
    return pd.DataFrame(values, list(GRID), list("abcd")[:conditions])


@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_best_connected_set_and_its_score_is_idekers(seed):
    graph = nx.connected_watts_strogatz_graph(12, 4, 0.5, seed=seed)
    z = np.random.default_rng(seed).normal(size=12)
    scores = {}
    for size in range(1, 5):
        sets = list(combinations(range(12), size))
        totals = z[np.array(sets)].sum(axis=1)
        for genes, score in zip(sets, stats.zscore(totals), strict=True):
            if nx.is_connected(graph.subgraph(genes)):
                scores[genes] = score
    options = {"search": "annealing", "max_size": 4, "top": 1, "permutations": 0}
    result = active(pd.Series(stats.norm.sf(z)), graph, **options)
    assert result.score.item() == pytest.approx(max(scores.values()))
    assert tuple(sorted(map(int, result.member_name.values))) == max(scores, key=scores.get)


def test_several_conditions_are_scored_by_their_binomial_tail():
    z = np.random.default_rng(0).normal(0.4, 1, size=(60, 4))
    scoring, out = Scoring.calibrate(z, 5), np.empty(1)
    score_sets(z[:5].sum(axis=0, keepdims=True), 1, 5, scoring, out)
    ordered = np.sort(z[:5].sum(axis=0))[::-1] / np.sqrt(5)
    tails = stats.binom.sf(np.arange(4), 4, stats.norm.sf(ordered))[ordered > 0.1]
    raw = out[0] * scoring.deviation[5] + scoring.mean[5]
    assert raw == pytest.approx(stats.norm.isf(tails).max(), abs=1e-4)


@pytest.mark.parametrize("search", ["greedy", "annealing"])
def test_a_module_crosses_a_quiet_gene_and_names_its_conditions(search, tmp_path):
    p_values = noise(0, 4)
    p_values.loc[SNAKE, ["b", "d"]] = 1e-6
    p_values.loc["n34"] = 0.4
    result = active(p_values, GRID, search=search, max_size=8, permutations=39)
    found = list(members(result).values())
    assert set(SNAKE) <= set(found[0])
    assert result.is_active.values[0].tolist() == [False, True, False, True]
    assert (result.p_value <= 0.05).values.tolist() == [True, False, False, False, False]
    assert all(len(genes) <= 8 and nx.is_connected(GRID.subgraph(genes)) for genes in found)
    assert len(set(result.member_name.values)) == result.sizes["member"]
    dnk.save(result, tmp_path / "active.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "active.nc"), result)


def test_noise_is_rarely_a_finding():
    results = [active(noise(run), GRID, permutations=19, rng=run) for run in range(60)]
    assert sum(not result.finding.startswith("No subnetwork passes") for result in results) <= 6


def test_classes_are_tested_and_their_labels_shuffled(study):
    expr, network = study
    result = active(expr, network, phenotype="phenotype", permutations=39)
    assert (expr.planted.sel(gene=result.representative.values[0]) > 0).all()
    assert result.p_value[0] == 0.025


def test_missing_and_equal_p_values_are_answers():
    p_values = noise(0, 2)
    p_values.iloc[0], p_values.iloc[1, 0], p_values.iloc[2], p_values.iloc[3] = np.nan, np.nan, 0, 1
    with pytest.warns(dnk.Caution, match="3 missing values"):
        assert np.isfinite(active(p_values, GRID, permutations=0).score).all()
    assert active(dict.fromkeys(GRID, 0.01), GRID, permutations=19).p_value.min() == 1


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (noise(0) * 5, "between 0 and 1"),
        ({"x": 0.1, "y": 0.2}, "Only 0 of"),
        ({"n00": 0.1, "n99": 0.2}, "No edge"),
        ({"n00": "low"}, "not numbers"),
        ([0.1, 0.2], "Give p-values by gene"),
    ],
)
def test_bad_scores_are_named(scores, message):
    with pytest.raises(dnk.InputError, match=message):
        active(scores, GRID)
