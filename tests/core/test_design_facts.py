"""The study's design: how it is guessed and stated, and that analyses read it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk
from dynnetkit.core.data import flattened, with_arrays
from tests.preprocess.test_differential import labelled, noise

co, pre = dnk.coexpression, dnk.preprocess
pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
RANDOM = np.random.default_rng(0)
LOGS = noise(400, 12)
COUNTS = RANDOM.poisson(2**LOGS).astype(float)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (COUNTS, "counts"),
        (COUNTS + 0.37 * (RANDOM.random(COUNTS.shape) < 0.4), "counts"),
        (RANDOM.poisson(2 ** (LOGS - 8.5)), "counts"),
        (2**LOGS, "linear"),
        (2**LOGS - 40, "linear"),
        ((2 ** (LOGS + 16)).round(), "linear"),
        (LOGS, "log"),
        (np.where(LOGS.max() == LOGS, 9999, LOGS), "log"),
        (1000 * (LOGS - 8), "log"),
        (RANDOM.integers(0, 3, (400, 12)), "log"),
    ],
)
def test_the_scale_is_judged_from_the_values(values, scale):
    assert dnk.design(labelled(values)).scale == scale


def test_a_scale_does_not_outlive_the_values_that_it_described():
    counts = labelled(COUNTS)
    assert dnk.design(np.log2(pre.filter_genes(counts) + 1)).scale == "log"
    assert dnk.design(pre.log_cpm(counts).copy(data=COUNTS)).scale == "counts"
    stated = dnk.set_design(counts, scale="linear")
    assert dnk.design(stated[:100]).scale == "linear"
    with pytest.raises(dnk.InputError, match="now look like logs"):
        co.modules(stated.copy(data=LOGS))


def test_choosing_genes_from_counts_keeps_the_depth_of_the_whole_table():
    counts = labelled(COUNTS * np.linspace(1, 3, 12).round())
    chosen, logs = pre.filter_genes(counts, most_variable=10), pre.log_cpm(counts)
    assert set(chosen.gene.values) == set(pre.filter_genes(logs, most_variable=10).gene.values)
    assert np.ptp((pre.normalize(chosen) - logs).values) < 1e-9


def test_depth_makes_no_module_and_unlogged_values_give_the_planted_ones(planted):
    depth = np.resize([1, 3], 30) * RANDOM.uniform(0.8, 1.2, 30)
    counts = RANDOM.poisson(2 ** noise(300, 30) * depth) + 0.5 * (RANDOM.random((300, 30)) < 0.2)
    result = co.modules(labelled(counts))
    assert result.sizes["module"] == 0
    assert dnk.design(result).scale == "counts"
    assert "counts per million" in pre.steps(result)[0]
    found = co.modules(planted.copy(data=50 * 2**planted.values), 6)
    assert adjusted_rand_score(found.label, co.modules(planted, 6).label) > 0.8


def test_zeros_far_below_all_other_values_are_gaps():
    frame = pd.DataFrame(np.where(RANDOM.random(LOGS.shape) < 0.1, 0, LOGS + 15)).add_prefix("s")
    assert (dnk.as_expression(frame).isnull() == (frame == 0).to_numpy()).all()
    assert not dnk.as_expression(frame, scale="log").isnull().any()
    assert not dnk.as_expression(np.log2((frame > 0) * COUNTS + 1)).isnull().any()


def test_roles_come_from_the_sheet_or_the_names_and_survive_saving(tmp_path):
    notes = {"PatientID": np.arange(12) // 2, "Visit": ["Pre", "On"] * 6, "Plate": [1, 2, 3] * 4}
    facts = dnk.design(expr := labelled(LOGS, **notes))
    assert (facts.subject, facts.group, facts.control, facts.batch) == (
        "PatientID",
        "Visit",
        "Pre",
        "Plate",
    )
    dnk.save(pre.differential(dnk.set_design(expr, control="On", batch=False)), tmp_path / "r.nc")
    facts = dnk.design(dnk.load(tmp_path / "r.nc"))
    assert (facts.subject, facts.control, facts.batch) == ("PatientID", "On", None)

    ids = [f"Pt{n}_{visit}" for n in range(6) for visit in ("Pre", "On")]
    named = dnk.as_expression(pd.DataFrame(LOGS, columns=ids))
    assert_allclose(pre.differential(named).t, pre.differential(expr.drop_vars("Plate")).t)
    assert "names" in dnk.design(named).origin["subject"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": "tpm"}, "Choose from 'counts'"),
        ({"subject": "mouse"}, "not an annotation"),
        ({"control": "air"}, "not a value of group"),
    ],
)
def test_a_design_that_does_not_fit_the_data_is_refused(options, message):
    with pytest.raises(dnk.InputError, match=message):
        dnk.set_design(labelled(LOGS, group=["a", "b"] * 6), **options)


def test_a_course_follows_the_sheets_subjects_and_arms():
    notes = {"time": [0, 1, 2] * 8, "mouse": np.arange(24) // 3}
    expr = labelled(noise(30, 24), group=np.repeat(["LPS", "PBS"], 12), **notes)
    course = dnk.as_timecourse(expr)
    assert (course.shape, bool(course.paired)) == ((30, 8, 3), True)
    result = dnk.tipping.dnb(course, permutations=0)
    assert dnk.parameters(result)["control"] == "PBS"
    assert dnk.explore.tipping(course).case == "LPS"
    pooled = dnk.as_timecourse(expr, subject=False, group=False)
    assert not pooled.paired and "group" not in pooled.coords
    restated = expr.assign_coords(group=("sample", ["control", "early", "late"] * 8))
    assert "group" not in dnk.as_timecourse(restated).coords


def test_a_shared_baseline_counts_once():
    arms = ["", "", "mock", "mock", "drug", "drug"]
    expr = labelled(noise(5, 6), time=[0, 0, 1, 1, 1, 1], group=arms)
    course = dnk.as_timecourse(expr)
    flat = flattened(course)
    assert (course.sizes["sample"], sorted(flat.group.values)) == (4, sorted(arms))
    assert with_arrays(course, flat.values).equals(course)


def test_technical_replicates_make_no_module_but_changes_within_subjects_do(planted):
    values = noise(400, 8).repeat(3, axis=1) + 0.05 * RANDOM.normal(size=(400, 24))
    expr = labelled(values, subject=np.arange(24) // 3)
    assert co.modules(expr, 8).sizes["module"] == 0
    assert co.modules(dnk.set_design(expr, subject=False), 8).sizes["module"] > 2
    visits = planted.assign_coords(donor=("sample", np.arange(60) // 20))
    assert (co.modules(visits, 6).p_value < 0.05).sum() == 4


def test_modules_allow_for_a_batch_unless_it_is_confounded(planted):
    run = np.arange(60) % 3
    shifted = planted.reset_coords(drop=True) + 3 * RANDOM.normal(size=(600, 3))[:, run]
    expr = shifted.assign_coords(batch=("sample", run + 1))
    result = co.modules(expr, 6)
    assert adjusted_rand_score(result.label, co.modules(planted, 6).label) > 0.9
    assert "allowing for batch" in result.finding
    assert co.hubs(result, expr, top=1).sizes["gene"] == result.sizes["module"]
    left_in = co.module_traits(co.modules(dnk.set_design(expr, batch=False), 6))
    assert left_in.trait.values.tolist() == ["batch=1", "batch=2", "batch=3"]
    assert left_in.fdr.min() < 1e-10
    confounded = co.modules(expr.assign_coords(group=("sample", run == 0)), 6)
    assert "batch is confounded with group" in " ".join(dnk.cautions(confounded))


def test_trait_tests_count_subjects_and_allow_for_covariates(planted):
    result = co.modules(planted, 6)
    twice = result.isel(sample=np.arange(120) // 2).assign_coords(sample=np.arange(120))
    twice = twice.assign_coords(
        donor=("sample", np.arange(120) // 2), Lab_ID=twice["sample"].variable
    )
    once, found = co.module_traits(result), co.module_traits(twice)
    assert found.trait.equals(once.trait)
    assert_allclose(found.p_value, once.p_value)
    proxy = result.assign_coords(length=result.weight + 2 * RANDOM.normal(size=60))
    assert co.module_traits(proxy, "length").fdr.min() < 1e-3
    assert co.module_traits(proxy, "length", covariates="weight").fdr.min() > 0.05
    grade = np.array(["mild", "worse", "bad"])[pd.qcut(result.weight.values, 3, labels=False)]
    graded = result.assign_coords(grade=("sample", grade))
    trend = co.module_traits(graded, "grade", order={"grade": ["mild", "worse", "bad"]})
    assert trend.correlation.argmax("module") == once.correlation.sel(trait="weight").argmax(
        "module"
    )


def test_the_default_power_does_not_starve_the_network(liver):
    expr = pre.filter_genes(liver, most_variable=2000)
    assert co.soft_threshold(expr).fitting_power == 18
    assert (co.modules(expr).label > 0).sum() > 1800


@pytest.mark.parametrize("mark", ["-999", "[Not Available]", "'--", "?"])
def test_marks_for_missing_traits_are_gaps(tmp_path, mark):
    (tmp_path / "x.csv").write_text("gene,a,b,c,d\ng,1.5,2.5,3.5,4.5\n")
    (tmp_path / "s.csv").write_text(f"sample,weight\na,60\nb,{mark}\nc,71\nd,55\n")
    expr = dnk.read_expression(tmp_path / "x.csv", tmp_path / "s.csv")
    assert_allclose(expr.weight, [60, np.nan, 71, 55])
