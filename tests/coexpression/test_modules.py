import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk
from dynnetkit import coexpression as co

allow_cautions = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


@pytest.fixture(scope="module")
def result(planted):
    return co.modules(planted, power=4)


@pytest.mark.parametrize("correlation", ["pearson", "spearman", "bicor"])
def test_planted_modules_are_found_despite_gaps(correlation):
    expr = dnk.simulate.coexpression(genes=600, samples=150, modules=4, missing=0.03)
    before = expr.copy(deep=True)
    found = co.modules(expr, power=4, correlation=correlation)
    assert adjusted_rand_score(expr.planted, found.label) > 0.9
    xr.testing.assert_identical(expr, before)


def test_the_public_stages_give_what_modules_gives(planted, result):
    overlap = co.topological_overlap(co.adjacency(co.correlate(planted), 4))
    cut = co.cut_tree(co.build_tree(overlap), overlap)
    merged = co.merge_modules(planted, co.trim_modules(planted, cut))
    for name in ("label", "eigengene", "kme"):
        xr.testing.assert_allclose(merged[name], result[name])
    backwards = result.label.isel(gene=slice(None, None, -1))
    xr.testing.assert_allclose(co.module_eigengenes(planted, backwards).kme, result.kme)
    assert dnk.parameters(merged)["power"] == 4


def test_the_static_cut_finds_pure_branches(result):
    static = co.cut_static(result, 0.95, min_size=15)
    assert static.label.max() >= 3
    for label in range(1, int(static.label.max()) + 1):
        assert len(set(result.planted.values[static.label == label])) == 1


@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_the_order_of_genes_and_samples_does_not_matter(planted, result, seed):
    random = np.random.default_rng(seed)
    shuffled = planted.isel(gene=random.permutation(600), sample=random.permutation(60)).T
    found = co.modules(shuffled, power=4).sel(gene=planted.gene)
    assert adjusted_rand_score(found.label, result.label) == 1


@allow_cautions
@pytest.mark.parametrize("samples", [6, 10, 30])
def test_noise_gives_no_module(samples):
    for seed in range(3):
        noise = dnk.simulate.coexpression(genes=1200, samples=samples, modules=0, rng=seed)
        found = co.modules(noise)
        assert (found.sizes["module"], found.finding) == (0, "No modules.")
    assert co.module_traits(found).correlation.size == co.hubs(found, noise).sizes["gene"] == 0
    if samples < 15:
        assert co.modules(noise, alpha=1).sizes["module"] > 0


def test_dropped_genes_and_samples_are_named(planted):
    expr = planted.copy()
    expr[0], expr[1, :40], expr[:, 5] = 3.3, np.nan, np.nan
    with pytest.warns(dnk.Caution) as raised:
        found = co.modules(expr, power=4)
    assert [str(warning.message) for warning in raised] == dnk.cautions(found)
    assert dnk.cautions(found) == [
        "Left out 1 gene (constant): G001.",
        "Left out 1 gene (mostly missing): G002.",
        "Left out 1 sample (mostly missing): S06.",
    ]
    assert raised[0].filename == __file__
    assert found.dropped.values[:3].tolist() == ["constant", "mostly missing", ""]
    assert found.eigengene.sel(sample="S06").isnull().all()
    assert co.hubs(found, expr, top=1).sizes["gene"] == found.sizes["module"]


@allow_cautions
def test_one_module_and_no_fitting_power_are_cautions():
    expr = dnk.simulate.coexpression(genes=200, samples=25, modules=1, background=0)
    assert "Only one module" in " ".join(dnk.cautions(co.modules(expr, power=2)))
    scan = co.soft_threshold(expr, [1, 2], network="signed")
    assert scan.suggested_power == 16
    assert "No power gives a scale-free fit" in " ".join(dnk.cautions(scan))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x[:, :3], {}, "at least 4 samples"),
        (lambda x: x * 0 + 0.5, {}, "at least 4 genes"),
        (lambda x: x.to_pandas(), {}, "as_expression"),
        (lambda x: x.where(x.gene != "G002", np.inf), {}, "gene G002, sample S01 is infinite"),
        (lambda x: (2 ** x[:20]).round(), {}, "log_cpm to the whole table"),
        (lambda x: x, {"network": "sined"}, "'sined' is not known. Choose from 'unsigned'"),
        (lambda x: x, {"power": 0}, "power must be a number from 1 to 50"),
        (lambda x: x, {"deep_split": 2.5}, "deep_split must be a whole number"),
    ],
)
def test_bad_input_names_the_cause(planted, change, options, message):
    with pytest.raises(dnk.InputError, match=message):
        co.modules(change(planted), **options)


def test_a_network_past_the_memory_is_refused():
    expr = xr.DataArray(np.random.default_rng(0).normal(size=(10**6, 4)), dims=("gene", "sample"))
    with pytest.raises(dnk.InputError, match="1,000,000 genes needs about 4,0"):
        co.modules(expr)


def test_traits_use_each_pairs_own_samples(result):
    weight = result.weight.where(np.arange(60) >= 10)
    table = co.module_traits(result.assign_coords(weight=weight))
    expected = stats.pearsonr(result.eigengene[0, 10:], weight[10:])
    cell = table.sel(module=1, trait="weight")
    found = [cell.correlation, cell.student_p_value, cell.samples]
    np.testing.assert_allclose(found, [*expected, 50])
    assert cell.fdr < 0.05 < table.fdr.sel(trait="age").min()


def test_traits_that_are_names_are_left_out(result):
    with pytest.warns(dnk.Caution, match="left out: cage"):
        table = co.module_traits(result.assign_coords(cage=("sample", result["sample"].values)))
    assert table.trait.values.tolist() == ["weight", "glucose", "age", "diet=chow", "diet=high fat"]


def test_hubs_have_the_most_weight_within_their_module(planted, result):
    blue = planted[result.label.values == 2]
    weights = np.abs(np.corrcoef(blue)) ** 4
    expected = blue.gene.values[np.argsort(-weights.sum(axis=1))[:5]].tolist()
    hubs = co.hubs(result, planted, top=5)
    assert hubs.gene.values[hubs.label == 2].tolist() == expected
    graph = co.hub_network(result, planted, "blue", top=5)
    assert (list(graph), graph.number_of_edges()) == (expected, 10)
