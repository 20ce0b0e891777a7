import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

import dynnetkit as dnk
from dynnetkit import coexpression as co

allow_cautions = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


@allow_cautions
def test_one_extreme_sample_makes_no_finding():
    expr = dnk.simulate.coexpression(genes=300, samples=40, modules=3).reset_coords(drop=True)
    trait = np.random.default_rng(0).normal(size=40)
    expr[:, 0], trait[0] = expr[:, 0] + 30 * (expr[:, 1] - expr[:, 2]), 30
    expr = expr.assign_coords(insulin=("sample", trait))
    eigengenes = co.module_eigengenes(
        expr, xr.DataArray(np.arange(300) % 2 + 1, {"gene": expr.gene})
    )
    for table in co.gene_significance(expr), co.module_traits(eigengenes):
        assert table.student_p_value.min() < 1e-6 < 0.05 < table.fdr.min()
        assert table.finding.startswith("No ")


def test_binary_traits_give_the_t_test_and_fdr_is_by_trait(pair):
    expr = pair[0]
    table = co.gene_significance(expr, ["diet=chow", "age"])
    is_chow = expr.diet.values == "chow"
    expected = stats.ttest_ind(expr[:, is_chow], expr[:, ~is_chow], axis=1).pvalue
    assert_allclose(table.student_p_value[:, 0], expected, rtol=1e-6)
    assert_allclose(table.fdr[:, 0], stats.false_discovery_control(table.p_value[:, 0]))
    assert co.gene_significance(expr, "age").finding.startswith("No gene")


@pytest.mark.parametrize("asked", [None, "survival_time", ["survival_event", "survival"]])
def test_survival_is_one_trait_everywhere(pair, found, asked):
    for table in (co.module_traits(found, asked), co.gene_significance(pair[0], asked)):
        assert [name for name in table.trait.values if "survival" in name] == ["survival"]
        one = table.sel(trait="survival")
        assert one.correlation.isnull().all()
        assert ((one.hazard_low < one.hazard_ratio) & (one.hazard_ratio < one.hazard_high)).all()


def test_the_planted_hazard_ratio_is_found():
    expr = dnk.simulate.coexpression(genes=200, samples=1500, modules=2, survival=True)
    result = co.module_eigengenes(expr, expr.planted)
    curves = co.eigengene_survival(result, "blue")
    assert curves.hazard_low < 2 < curves.hazard_high
    low, high = curves.surviving.sel(time=24, method="nearest")
    assert high < low - 0.2
    assert curves.at_risk[:, 0].values.tolist() == [750, 750]
    assert co.module_traits(result, "survival").finding.startswith("Blue tracks survival (hazard")


def test_module_significance_is_the_mean_and_hubs_lead(pair, found):
    table = co.module_significance(found, pair[0], "weight")
    genes = table.isel(gene=found.label.values == 1)
    r = [stats.pearsonr(gene, found.weight)[0] for gene in pair[0].sel(gene=genes.gene).values]
    assert_allclose(table.mean_significance[0], np.abs(r).mean())
    expected = stats.spearmanr(genes.k_within, np.abs(r))[0]
    assert_allclose(table.hub_correlation[0], expected)
    assert expected > 0.5
    sweep = co.robustness(found, pair[0], "weight")
    assert_allclose(sweep.soft_signal.sel(power=4), expected, atol=1e-3)
    hard = (np.abs(np.corrcoef(pair[0].sel(gene=genes.gene))) > 0.5).sum(axis=1)
    assert_allclose(sweep.hard_signal.sel(threshold=0.5), stats.spearmanr(hard, np.abs(r))[0])


def test_screening_follows_its_definition(pair, found):
    first, second = pair
    screen = co.screen_hubs(found, first, "weight", validation=second[::-1], top=15)
    before, after = (co.gene_significance(one, "weight").isel(trait=0) for one in pair)
    within = co.intramodular_connectivity(found, first).k_within
    hubs = within.where((found.label == 1) & (before.p_value < 0.05), 0).values.argsort()[-15:]
    validated = ((after.p_value < 0.05) & (after.correlation * before.correlation > 0)).values
    for row, genes in enumerate((hubs, before.p_value.values.argsort()[:15])):
        assert set(np.flatnonzero(screen.chosen[row])) == set(genes)
        assert screen.validation_rate[row] == validated[genes].mean()
    assert screen.background_rate == validated.mean()


@allow_cautions
def test_held_out_samples_do_not_validate_a_trait_of_noise(pair, found):
    random, claims = np.random.default_rng(0), 0
    for seed in range(30):
        expr = pair[0].assign_coords(noise=("sample", random.normal(size=80)))
        screen = co.screen_hubs(found, expr, "noise", rng=seed)
        claims += screen.signature_p_value[0].item() < 0.05
    assert claims <= 4
    once, again = (co.screen_hubs(found, pair[0], "survival", rng=3) for _ in range(2))
    xr.testing.assert_identical(once, again)


def test_a_module_that_does_not_track_the_trait_is_flagged(pair, found):
    assert co.module_significance(found, pair[0], "age").finding.startswith("No module")
    for function in (co.screen_hubs, co.robustness):
        with pytest.warns(dnk.Caution, match="does not track age"):
            function(found, pair[0], "age")


def test_bad_input_names_the_cause(pair, found):
    expr = pair[0]
    three = expr.assign_coords(site=("sample", np.resize(["a", "b", "c"], 80)))
    bare = expr.reset_coords(drop=True)
    for call, message in (
        (lambda: co.module_significance(found, expr, "height"), "No trait is called height"),
        (lambda: co.module_significance(found, three, "site"), "Choose one of: site=a"),
        (lambda: co.gene_significance(bare), "no traits"),
        (lambda: co.eigengene_survival(found, 1, "age"), "not a survival trait"),
        (lambda: co.screen_hubs(found, expr, "age", validation=bare), "validation data need"),
        (lambda: co.robustness(found, expr, "age", module="mauve"), "no module 'mauve'"),
    ):
        with pytest.raises(dnk.InputError, match=message):
            call()


@pytest.mark.parametrize(("case", "control"), [("COVID-19", "Healthy"), ("treated", "control")])
def test_findings_name_the_case_whatever_the_alphabet_says(planted, case, control):
    result = dnk.coexpression.modules(planted, 4)
    state = ("sample", np.where(result.eigengene.values[0] > 0, case, control))
    table = dnk.coexpression.module_traits(result.assign_coords(state=state), "state")
    assert table.trait.values.tolist() == [f"state={control}", f"state={case}"]
    assert table.finding.startswith(f"Turquoise tracks state={case} (r = 0.")
