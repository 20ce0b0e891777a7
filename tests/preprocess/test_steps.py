import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import dynnetkit as dnk
from dynnetkit import preprocess
from dynnetkit.core.stats.normalization import to_quantiles


def labelled(values, **traits):
    expr = dnk.as_expression(pd.DataFrame(values).add_prefix("s").rename(index="g{}".format))
    return expr.assign_coords({name: ("sample", cells) for name, cells in traits.items()})


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_log_cpm_removes_depth_despite_a_dominant_gene(random):
    depth = np.array([0.5, 1, 2, 1])
    counts = random.poisson(random.uniform(200, 2000, (300, 1)) * depth)
    counts[0, 3], counts[1] = 10**7, [0, 0, 0, 50]
    np.testing.assert_allclose(preprocess.size_factors(labelled(counts)), depth, rtol=0.02)
    logs = preprocess.log_cpm(labelled(counts))
    assert "g1" not in logs.gene
    assert np.ptp(logs.median("gene").values) < 0.05
    with pytest.raises(dnk.InputError, match="not counts"):
        preprocess.log_cpm(logs)


def test_size_factors_follow_the_formula_on_real_counts(data):
    counts = dnk.datasets.pasilla()
    logs = np.log(counts.values[(counts.values > 0).all(axis=1)])
    expected = np.exp(np.median(logs - logs.mean(axis=1)[:, None], axis=0))
    np.testing.assert_allclose(preprocess.size_factors(counts), expected)


def test_scales(random):
    values = random.lognormal(5, size=(200, 6))
    ranks = stats.rankdata(values, axis=0).astype(int) - 1
    expr = labelled(values)
    np.testing.assert_allclose(preprocess.quantile(expr), np.sort(values, 0).mean(1)[ranks])
    np.testing.assert_allclose(preprocess.z_score(expr), stats.zscore(values, axis=1, ddof=1))
    np.testing.assert_allclose(preprocess.log(expr), np.log2(values))
    fuzzy = preprocess.fuzzy_rank(expr).values
    assert ((fuzzy == 0).sum(), (fuzzy == 1).sum()) == (30 * 6, 10 * 6)
    with pytest.raises(dnk.InputError, match="floor="):
        preprocess.log(expr - 100)


def test_a_reference_serves_new_samples_with_gaps_and_constant_genes_score_zero():
    new = to_quantiles(np.array([[9.0], [np.nan], [1]]), np.array([2.0, 4, 8]))
    np.testing.assert_array_equal(new.ravel(), [8, np.nan, 2])
    assert not preprocess.z_score(labelled([[0.1] * 7])).values.any()


def test_steps_travel_into_results_and_leave_the_input_alone(planted):
    before = planted.copy(deep=True)
    expr = preprocess.z_score(preprocess.filter_genes(planted, most_variable=100))
    assert expr.gene.values.tolist() == sorted(
        planted.var("sample").to_series().nlargest(100).index
    )
    done = preprocess.steps(preprocess.differential(expr, "diet"))
    assert [step.split()[0] for step in done] == ["Kept", "Scaled"]
    xr.testing.assert_identical(planted, before)


def test_filters():
    expr = labelled([[0.1, 0.1, 0.1], [1.5, 2, np.nan], [5, 6, 7], [0, 1, 2]])
    assert preprocess.filter_genes(expr).gene.values.tolist() == ["g1", "g2", "g3"]
    assert preprocess.filter_genes(expr, max_missing=0, min_mean=1.5).gene.item() == "g2"


def test_merging_keeps_only_annotations_that_agree():
    expr = labelled([[1, 3, 8.5], [3, 5, 0.5]], mouse=[7, 7, 2], chip=list("ABA"), sex=list("ffm"))
    merged = preprocess.average_replicates(expr, "mouse")
    assert merged.to_pandas().to_dict("list") == {"7": [2, 4], "2": [8.5, 0.5]}
    assert ("chip" in merged.coords, list(merged.sex.values)) == (False, ["f", "m"])
    genes = preprocess.to_symbols(expr, {"G0": "A", "g1": "A"})
    assert genes.sel(gene="A").values.tolist() == [2, 4, 4.5]


def test_an_unbalanced_batch_is_removed_without_the_effect_under_study(random):
    batch, treated = np.repeat([1, 2, 3], 4), np.array([0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1])
    truth = 5.5 + np.outer([2, -1], treated)
    values = truth + np.array([[0, 3, -1, -2], [0, -4, 0, 4]])[:, batch]
    values[1, 0] = truth[1, 0] = np.nan
    expr = labelled(values, batch=batch, treated=treated, copy=batch, age=random.random(12))
    np.testing.assert_allclose(preprocess.remove_batch(expr, "batch", keep="treated"), truth)
    with pytest.raises(dnk.InputError, match="confounded"):
        preprocess.remove_batch(expr, "batch", keep="copy")
    adjusted = preprocess.remove_covariate(expr, "age")[0]
    assert np.corrcoef(adjusted, expr.age)[0, 1] == pytest.approx(0, abs=1e-9)


def test_a_time_course_is_treated_as_its_arrays(random):
    expr = labelled(random.normal(size=(30, 7)), time=[0, 1, 2, 0, 1, 2, 0], run=list("aabbabb"))
    for step in (
        preprocess.quantile,
        preprocess.z_score,
        lambda x: preprocess.remove_batch(x, "run"),
    ):
        xr.testing.assert_allclose(step(dnk.as_timecourse(expr)), dnk.as_timecourse(step(expr)))
    fewer = preprocess.drop_samples(dnk.as_timecourse(expr), "replicate 1 at 2")
    assert dnk.as_expression(fewer).sizes["sample"] == 6
