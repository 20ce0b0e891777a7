from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

import dynnetkit as dnk
from dynnetkit.subnetworks import cossy, cross_validate, members, partition, predict
from dynnetkit.subnetworks._cossy.clusters import quick_clusters, ward_clusters
from dynnetkit.subnetworks._cossy.ranking import Fit, Ranking, Voters, shuffled_genes
from dynnetkit.subnetworks._cossy.representatives import merge_overlapping, probe_scores


def planted_in(expr, result):
    """The planted community of each subnetwork's best representative."""
    return expr.planted.sel(gene=result.representative.values[:, 0]).values


def test_clusters_are_scipys_on_the_roots_of_the_distances():
    values = np.random.default_rng(0).normal(size=(50, 37))
    chosen = np.arange(50).reshape(10, 5)
    for rows, found in zip(chosen, ward_clusters(values, chosen, 4), strict=True):
        tree = hierarchy.ward(np.sqrt(pdist(values[rows].T)))
        assert found.tolist() == hierarchy.cut_tree(tree, 4).ravel().tolist()


@pytest.mark.parametrize("test", ["welch", "iqr"])
def test_a_clear_cut_probe_scores_highest_and_a_constant_one_nothing(test):
    values = np.array([[0, 0, 0, 1, 1, 1], [0.1, 0, 0.2, 0.9, 1, 0.7], [0.1] * 6])
    clear, good, constant = probe_scores(values, np.repeat([0, 1], 3), test)
    assert clear > good > constant == 0


def test_merging_repeats_with_the_new_representatives():
    chosen = np.array([[0, 1, 2, 8, 9], [0, 1, 2, 3, 4], [5, 6, 7, 10, 11], [2, 3, 4, 12, 13]])
    merged, owner = merge_overlapping(chosen, -np.arange(14.0))
    assert owner.tolist() == [0, 0, 2, 0]
    assert merged[0].tolist() == [0, 1, 2, 3, 4]


def test_only_the_original_method_merges_and_it_unites_the_genes(study):
    expr, _ = study
    shifted, quiet = (expr.gene.values[expr.planted == which].tolist() for which in (1, 0))
    sets = {"a": shifted + quiet[:2], "b": shifted + quiet[2:4], "c": quiet[4:12]}
    assert cossy(expr, sets, permutations=0).sizes["subnetwork"] == 3
    result = cossy(expr, sets, permutations=0, method="cossy", consistency=True)
    assert members(result) == {"a + b": shifted + quiet[:4], "c": quiet[4:12]}


def test_consistency_prefers_frequent_subnetworks_then_low_fold_entropies():
    def ranking(*entropy):
        return Ranking(None, None, np.array(entropy), np.zeros(4), np.arange(4))

    parts = [ranking(0.9, 0.3, 0.8, 0.1), ranking(0.9, 0.8, 0.2, 0.1)]
    fit = Fit(None, None, ranking(0.0, 0.1, 0.2, 0.3), parts, [])
    assert fit.select(2, consistency=False).tolist() == [0, 1]
    assert fit.select(2, consistency=True).tolist() == [2, 3]


def test_a_tied_vote_goes_to_the_nearest_cluster_that_leans():
    centers, ballots = np.array([[[0.0], [1], [5]]]), np.array([[[0.5, 0.5], [0, 1], [1, 0]]])
    called, votes = Voters(np.array([[0]]), centers, ballots).vote(np.array([[0.0, 6]]))
    assert called.tolist() == [1, 0]
    assert votes.tolist() == [[0.5, 0.5], [1, 0]]


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_fold_changes_are_case_over_control_on_any_scale(study):
    expr, network = study
    is_case = expr.phenotype.values == "disease"
    expr = expr.assign_coords(phenotype=("sample", np.where(is_case, "COVID-19", "Healthy")))
    expected = expr[:, is_case].mean("sample") - expr[:, ~is_case].mean("sample")
    spiked = expr.copy()
    spiked[-1, 0] = 99
    for values, tolerance in ((spiked, 1e-9), (1000 * 2**expr, 0.03)):
        change = cossy(values, network, top=2, permutations=0).log_fold_change
        np.testing.assert_allclose(change[:-1], expected[:-1], atol=tolerance)
        assert change.contrast == "COVID-19 / Healthy"


@pytest.mark.parametrize("method", ["icossy", "cossy"])
def test_planted_subnetworks_lead_in_every_fold(study, method):
    result = cossy(*study, top=2, permutations=39, method=method)
    assert sorted(planted_in(study[0], result)[:2]) == [1, 2]
    assert result.frequency.values[:2].tolist() == [1, 1]
    assert result.p_value.values[:2].tolist() == [0.025, 0.025]
    assert "separate control from disease beyond chance" in result.finding


def test_the_network_matters_only_while_the_genes_keep_their_names(study, ranked):
    assert ranked.network_matters.values[:3].tolist() == [True, True, False]
    expr, network = study
    names = np.random.default_rng(0).permutation(expr.gene.values)
    renamed = cossy(expr.assign_coords(gene=names), network, permutations=39)
    assert renamed.supported.any()
    assert not renamed.network_matters.any()


def test_shuffled_genes_keep_their_probes_together():
    genes = np.random.default_rng(0).permutation(np.repeat(np.arange(30), [1, 2, 3] * 10))
    moved = shuffled_genes(genes, np.random.default_rng(1))
    assert sorted(moved) == list(range(60))
    assert len(set(zip(genes, genes[moved], strict=True))) == 30
    assert (genes != genes[moved]).mean() > 0.6


def test_perfect_separations_are_ranked_by_margin_and_not_by_name(study):
    expr = study[0][:15].copy(data=np.random.default_rng(0).normal(8, 0.1, (15, 40)))
    expr = expr + np.repeat([1, 3, 2], 5)[:, None] * (expr.phenotype.values == "disease")
    sets = dict(zip("abc", expr.gene.values.reshape(3, 5).tolist(), strict=True))
    result = cossy(expr, sets, top=1, permutations=0, normalization="none")
    assert result.entropy.values.tolist() == [0, 0, 0]
    assert result.subnetwork.values.tolist() == ["b", "c", "a"]


def test_quick_clusters_give_each_sample_to_the_nearest_mean():
    values, few = np.random.default_rng(0).normal(size=(5, 200)), np.arange(0, 200, 4)
    (found,) = quick_clusters(values, np.arange(5)[None], 7, few)
    tree = hierarchy.ward(np.sqrt(pdist(values[:, few].T)))
    assert found[few].tolist() == hierarchy.cut_tree(tree, 7).ravel().tolist()
    means = [values[:, few[found[few] == cluster]].mean(axis=1) for cluster in range(7)]
    nearest = cdist(values.T, means).argmin(axis=1)
    assert np.delete(found, few).tolist() == np.delete(nearest, few).tolist()


def test_many_samples_all_count_towards_a_weak_effect():
    expr, network = dnk.simulate.subnetworks(communities=12, samples=600, planted=1, effect=0.4)
    result = cossy(expr, network, top=1, permutations=39)
    assert planted_in(expr, result)[0] == 1
    assert result.supported.values.tolist() == [True] + [False] * (len(result.supported) - 1)


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_a_change_below_zero_does_not_vanish(study):
    expr = 2 ** study[0] - 150
    expr[0] = np.where(expr.phenotype == "disease", -10, -140)
    assert cossy(expr, study[1], permutations=0).log_fold_change[0] > 1


def test_noise_is_rarely_a_finding():
    expr, network = dnk.simulate.subnetworks(communities=8, samples=24, planted=0)
    sets, random = partition(network), np.random.default_rng(0)
    findings = [
        cossy(
            expr.assign_coords(phenotype=("sample", random.permutation(expr.phenotype.values))),
            sets,
            permutations=19,
            folds=2,
            rng=run,
        ).finding
        for run in range(40)
    ]
    assert sum(not finding.startswith("No subnetwork passes") for finding in findings) <= 5


def test_three_classes_are_ranked_and_classified():
    expr, network = dnk.simulate.subnetworks(communities=15, classes=3, planted=2, effect=2.5)
    assert sorted(planted_in(expr, cossy(expr, network, permutations=0))[:2]) == [1, 2]
    assert cross_validate(expr, network, top=2, consistency=False).balanced_accuracy > 0.9
    pair = cossy(expr, network, permutations=0, classes=["type C", "type A"])
    assert pair.sizes["sample"] == 40
    assert pair.log_fold_change.contrast == "type A / type C"


def test_held_out_accuracy_on_noise_is_a_coin_toss():
    noise = dnk.simulate.subnetworks(communities=20, samples=80, planted=0)
    assert cross_validate(*noise, top=(1, 5, 9), folds=4).accuracy < 0.67


@pytest.mark.parametrize("normalization", ["fuzzy", "quantile", "none"])
def test_a_saved_model_predicts_as_cross_validation_does(study, normalization, tmp_path):
    expr, network = study
    expr = expr.assign_coords(half=("sample", np.arange(40) % 2))
    options = {"top": (1, 3, 5), "normalization": normalization}
    model = cossy(expr[:, ::2], network, permutations=0, **options)
    dnk.save(model, tmp_path / "model.nc")
    xr.testing.assert_identical(loaded := dnk.load(tmp_path / "model.nc"), model)
    calls = predict(loaded, expr[::-1, 1::2])
    held_out = cross_validate(expr, network, folds="half", **options).isel(sample=slice(1, None, 2))
    np.testing.assert_allclose(calls.vote, held_out.vote)
    assert (calls.predicted == expr.phenotype).mean() > 0.85


def test_prediction_names_missing_genes(study, ranked):
    gene = ranked.representative.values[0, 0]
    with pytest.warns(dnk.Caution, match=gene):
        predict(ranked, study[0].drop_sel(gene=gene))
    with pytest.raises(dnk.InputError, match="lack most of the genes"):
        predict(ranked, study[0][:20])


def test_the_workers_and_the_order_of_genes_do_not_matter(study, ranked):
    with ThreadPoolExecutor(1) as pool:
        again = cossy(study[0][::-1], study[1], top=5, permutations=39, executor=pool)
    xr.testing.assert_identical(again.sortby("gene"), ranked)


@pytest.mark.parametrize("method", ["icossy", "cossy"])
def test_missing_values_and_labels_give_cautions(method):
    expr, network = dnk.simulate.subnetworks(communities=15, planted=1, effect=2.5, missing=0.05)
    expr[0], expr[:, 1], expr.phenotype.values[0] = np.nan, np.nan, ""
    with pytest.warns(dnk.Caution):
        result = cossy(expr, network, permutations=0, method=method)
    assert planted_in(expr, result)[0] == 1
    assert len(dnk.cautions(result)) == 3


def test_classes_smaller_than_the_folds_give_cautions(study):
    few = study[0].isel(sample=[0, 1, 2, 37, 38, 39])
    with pytest.warns(dnk.Caution) as caught:
        result = cossy(few, study[1], permutations=39)
        assert cross_validate(few, study[1], top=1).sizes["sample"] == 6
    assert result.finding.startswith("No subnetwork passes")
    assert "control (3)" in str(caught[0].message)
    assert "separated perfectly too" in str(caught[1].message)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda expr: {"expr": expr[:, :20]}, "only one class"),
        (lambda expr: {"expr": expr[:, :22]}, "disease has 2 samples"),
        (lambda expr: {"phenotype": "diet"}, "no annotation 'diet'"),
        (lambda expr: {"classes": ["control", "cured"]}, "no class cured"),
        (lambda expr: {"expr": expr.assign_coords(phenotype=expr[0].variable)}, "40 different"),
        (lambda expr: {"network": nx.path_graph("ABCDEF")}, "Only 0 of the 6 names"),
        (lambda expr: {"network": {"small": expr.gene.values[:4]}}, "5 measured probes"),
        (lambda expr: {"network": "string.tsv"}, "not this str"),
        (lambda expr: {"top": 0}, "top must be"),
        (lambda expr: {"top": []}, "top must be"),
        (lambda expr: {"test": "t"}, "test='t'"),
        (lambda expr: {"permutations": -1}, "permutations must be"),
    ],
)
def test_bad_input_is_named(study, change, message):
    with pytest.raises(dnk.InputError, match=message):
        cossy(**{"expr": study[0], "network": study[1]} | change(study[0]))


def test_folds_that_hold_a_whole_class_are_refused(study):
    with pytest.raises(dnk.InputError, match="fewer than two samples of control"):
        cross_validate(*study, folds="phenotype")
