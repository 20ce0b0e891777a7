from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import ndimage, stats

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


@pytest.mark.filterwarnings("ignore:Small p-values cluster")
def test_noise_is_rarely_a_finding_even_if_neighbours_are_coexpressed():
    results = []
    for run in range(60):
        z = ndimage.uniform_filter(np.random.default_rng(run).normal(size=(10, 10)), 3, mode="wrap")
        p_values = pd.Series(2 * stats.norm.sf(3 * np.abs(z.ravel())), list(GRID))
        results.append(active(p_values, GRID, permutations=19, top=1, rng=run))
    assert sum(result.network_p_value.item() <= 0.05 for result in results) > 12
    assert sum(result.supported.item() for result in results) <= 6


def test_a_change_in_most_genes_separates_the_classes_without_the_network(study):
    expr, network = study
    shift = np.random.default_rng(0).choice([-0.8, 0.8], (len(expr), 1))
    expr = expr.copy(data=np.random.default_rng(1).normal(8, 0.5, expr.shape))
    expr = expr + shift * (expr.phenotype.values == "disease")
    result = active(expr, network, phenotype="phenotype", permutations=39)
    assert result.supported.all()
    assert not result.network_matters.any()
    assert "the network was not shown to matter" in result.finding


def test_modules_are_distinct_clusters_in_the_order_of_their_scores():
    graph = nx.relabel_nodes(nx.ring_of_cliques(12, 20), str)
    p_values = pd.Series(np.random.default_rng(0).random(240), list(map(str, range(240))))
    p_values.iloc[:20], p_values.iloc[100:105] = 1e-9, 1e-5
    result = active(p_values, graph, max_size=5, top=4, permutations=0)
    cliques = [{int(gene) // 20 for gene in genes} for genes in members(result).values()]
    assert cliques[:2] == [{0}, {5}]
    assert (np.diff(result.score) <= 0).all()


@pytest.mark.parametrize("form", ["frame", "id column", "symbols", "csv", "tsv"])
@pytest.mark.parametrize(
    "columns",
    [
        "baseMean log2FoldChange pvalue padj",
        "AveExpr logFC P.Value adj.P.Val",
        "logCPM logFC PValue FDR",
    ],
)
def test_tables_of_differential_expression_are_read(columns, form, tmp_path):
    p_values = noise(0)["a"]
    p_values[SNAKE] = 1e-6
    parts = [100 * p_values, 1 - p_values, p_values, p_values**0.5]
    table = pd.DataFrame(dict(zip(columns.split(), parts, strict=True)))
    if form == "id column":
        table = table.reset_index(names="gene_id")
    elif form == "symbols":
        table = table.assign(SYMBOL=table.index).set_axis(range(5000, 5100))
    elif form != "frame":  # R's write.table gives the row names no title
        table.to_csv(
            tmp_path / form, sep={"csv": ",", "tsv": "\t"}[form], index_label=form != "tsv" and None
        )
        table = tmp_path / form
    result, plain = (active(scores, GRID, permutations=0) for scores in (table, p_values))
    assert members(result) == members(plain)
    np.testing.assert_allclose(result.score, plain.score)
    np.testing.assert_allclose(result.log_fold_change, 1 - p_values)


def test_genes_get_the_test_of_differential(study):
    tested = dnk.preprocess.differential(study[0], "phenotype")
    result = active(*study, phenotype="phenotype", permutations=0)
    np.testing.assert_allclose(
        result.gene_score, active(tested, study[1], permutations=0).gene_score
    )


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
