"""Differential expression: equal to limma, and right about subjects, batches and controls."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import dynnetkit as dnk
from dynnetkit.preprocess import differential

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
SCRIPT = Path(__file__).parents[2] / "benchmarks" / "limma.R"


def labelled(values, **notes):
    ids = {"gene": [f"g{i}" for i in range(len(values))]}
    ids["sample"] = [f"s{i}" for i in range(values.shape[1])]
    coords = ids | {name: ("sample", np.asarray(cells)) for name, cells in notes.items()}
    return xr.DataArray(values, coords, ("gene", "sample"))


def noise(genes, samples, seed=0):
    """Logs whose variance differs between genes, and falls with their level."""
    random = np.random.default_rng(seed)
    level = random.uniform(4, 12, (genes, 1))
    spread = np.sqrt(4 / random.chisquare(6, (genes, 1)) / level)
    return level + spread * random.normal(size=(genes, samples))


@pytest.fixture
def limma(rscript, tmp_path):
    def run(expr, formula, method="trend"):
        files = [tmp_path / f"{name}.csv" for name in ("values", "samples", "out")]
        expr.to_pandas().to_csv(files[0])
        expr["sample"].to_dataframe().drop(columns="sample").to_csv(files[1])
        rscript(SCRIPT, *files, formula, "^arm", method)
        return pd.read_csv(files[2], index_col=0)

    return run


@pytest.mark.parametrize(
    ("arms", "formula", "covariates"),
    [
        (2, "~arm", None),
        (2, "~sex+age+arm", ["sex", "age"]),
        (2, "~donor+arm", None),
        (3, "~batch+age+arm", "age"),
    ],
)
def test_moderated_t_and_f_equal_limmas(limma, arms, formula, covariates):
    random, values = np.random.default_rng(1), noise(500, 18)
    if arms == 2:  # with gaps, limma's F for several groups is approximate
        values[random.random(values.shape) < 0.02] = np.nan
    notes = {
        "arm": np.resize(["control", "drug", "high"][:arms], 18),
        "sex": random.choice(["f", "m"], 18),
        "age": random.uniform(20, 70, 18),
        "donor": np.repeat(list("abcdefghi"), 2),
        "batch": random.permutation(np.repeat(list("xyz"), 6)),
    }
    expr = labelled(values, **{name: notes[name] for name in notes if name in formula})
    expected, found = limma(expr, formula), differential(expr[:, ::-1], covariates=covariates)
    first = found.isel(contrast=0, missing_dims="ignore")
    assert_allclose(first.t, expected["t"], atol=1e-6)
    assert_allclose(first.difference, expected["difference"], atol=1e-6)
    assert_allclose(found.f, expected["f"], atol=1e-6)
    assert_allclose(found.student_p_value, expected["p"], atol=1e-6)
    assert (found.p_value >= found.student_p_value).all()


def test_counts_agree_with_voom(limma, data):
    counts = dnk.datasets.pasilla()
    found = differential(counts)
    expected = limma(counts.assign_coords(arm=counts.condition == "treated"), "~arm", "voom")
    assert found.t.to_series().corr(expected["t"]) > 0.99
    assert 600 < (found.fdr <= 0.05).sum() < 760
    assert found.indexes["gene"].equals(counts.indexes["gene"])


@pytest.mark.parametrize("control", ["sham", "Placebo", "PBS", "healthy donor", "siCtrl"])
def test_a_fold_change_is_case_over_control_and_names_both(control):
    values = noise(100, 6) + np.repeat([2, 0], 3) * (np.arange(100) < 10)[:, None]
    found = differential(labelled(values, group=np.repeat(["LPS", control], 3)))
    assert found.difference.contrast == f"LPS / {control}"
    assert found.difference[:10].mean() == pytest.approx(2, abs=0.3)
    assert (found.difference_low[:10] < 2).mean() > 0.7 < (found.difference_high[:10] > 2).mean()
    assert dnk.design(found).control == control


def test_an_unknown_control_is_asked_for():
    expr = labelled(noise(50, 6), group=np.repeat(["ALL", "AML"], 3))
    with pytest.raises(dnk.InputError, match="Which value of group is the control"):
        differential(expr)
    stated = differential(dnk.set_design(expr, control="AML"))
    assert_allclose(stated.t, -differential(expr, case="AML").t)


def test_repeated_samples_of_a_subject_count_once():
    people, arm = noise(200, 8), np.repeat(["drug", "mock"], 4)
    repeats = people.repeat(5, axis=1) + 0.01 * np.tile([-2, -1, 0, 1, 2], 8)
    expr = labelled(repeats, arm=arm.repeat(5), subject=np.repeat(list("abcdefgh"), 5))
    assert_allclose(differential(expr).p_value, differential(labelled(people, arm=arm)).p_value)
    assert (differential(expr, subject=False).fdr <= 0.05).sum() > 20


def test_removing_a_batch_first_changes_no_test():
    run, arm = np.repeat([1, 2], 10), np.repeat(["drug", "mock"] * 2, [8, 2, 2, 8])
    expr = labelled(noise(300, 20) + np.outer(noise(300, 1, 1) - 8, run), arm=arm, day=run)
    removed = differential(dnk.preprocess.remove_batch(expr, "day", keep="arm"))
    in_model = differential(dnk.set_design(expr, batch="day"))
    assert_allclose(removed.t, in_model.t)
    assert removed.fdr.min() > 0.05 > differential(expr).fdr.min()


def test_a_trend_over_ordered_groups_is_a_slope_per_step():
    grade = np.repeat(["severe", "mild", "moderate"], 4)
    values = noise(100, 12)
    values[:20] += np.repeat([2, 0, 1], 4)
    found = differential(
        labelled(values, grade=grade), "grade", order=["mild", "moderate", "severe"]
    )
    assert found.difference[:20].mean() == pytest.approx(1, abs=0.1)
    assert (found.fdr[:20] <= 0.05).all()


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        ({"batch": list("xxxyyy")}, {}, "confounded with batch.*batch=False"),
        ({"sex": list("fffmmm")}, {"covariates": "sex"}, "confounded with sex"),
        ({"subject": list("aaabbb")}, {}, "no replicate is left"),
        ({}, {"covariates": "age"}, "not an annotation"),
        ({}, {"order": ["mock", "other"]}, "two or more values"),
    ],
)
def test_a_comparison_that_the_study_cannot_make_is_refused(notes, options, message):
    expr = labelled(noise(50, 6), arm=np.repeat(["drug", "mock"], 3), **notes)
    with pytest.raises(dnk.InputError, match=message):
        differential(expr, **options)


def test_one_sample_makes_no_finding_but_a_small_group_that_agrees_does():
    values, arm = noise(200, 100), np.repeat(["rare", "control"], [3, 97])
    values[0, 0] += 20
    values[1, :3] += 20
    found = differential(labelled(values, arm=arm))
    assert found.student_p_value[0] < 1e-6
    assert np.flatnonzero(found.fdr <= 0.05).tolist() == [1]


def test_a_spike_that_both_replicates_show_is_kept():
    values, hour = noise(200, 24), np.arange(24) // 2
    values[0, 10] += 20
    values[1, 10:12] += 20
    found = differential(labelled(values, hour=hour), "hour", control=0)
    assert np.flatnonzero(found.fdr <= 0.05).tolist() == [1]
