from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dynnetkit as dnk
from dynnetkit.core.data import flattened
from tests.response.courses import course_of

LIMMA = Path(__file__).parents[2] / "benchmarks" / "limma_time.R"
ONE = {"arms": ("treated",)}
LONG = {"times": (0, 1, 2, 3, 5, 8, 12, 18, 24), "replicates": 1}
KNOTS = "ns(time, knots = c(2, 5, 12))"


@pytest.mark.parametrize(
    ("design", "formula", "tested"),
    [
        (ONE, "~ factor(time)", "time"),
        (ONE | {"subjects": "crossed"}, "~ subject + factor(time)", "time"),
        ({}, "~ group * factor(time)", ":"),
        ({"subjects": "nested"}, "~ subject + factor(time) + later", "later"),
        ({"subjects": "crossed", "shared": True}, "~ subject + factor(time) + later", "later"),
        (LONG, f"~ group * {KNOTS}", ":"),
    ],
)
def test_the_f_test_equals_limmas(rscript, tmp_path, design, formula, tested):
    course = course_of(**design)
    arrays = flattened(course)
    sheet = arrays["sample"].to_dataframe()
    if "group" in sheet:
        sheet["later"] = "h" + (sheet["time"] * (sheet["group"] == "treated")).astype(str)
    arrays.to_pandas().to_csv(tmp_path / "values.csv")
    sheet.drop(columns="sample").to_csv(tmp_path / "sheet.csv")
    files = [tmp_path / name for name in ("values.csv", "sheet.csv", "out.csv")]
    rscript(LIMMA, *files, formula, tested)
    limma, result = pd.read_csv(files[2]), dnk.response.genes(course)

    np.testing.assert_allclose(result.f, limma["f"], rtol=1e-6)
    np.testing.assert_allclose(result.student_p_value, limma["p"], rtol=1e-5)
    if design is not LONG:
        np.testing.assert_allclose(result.t[:, -1], limma["t"], rtol=1e-6)
        np.testing.assert_allclose(result.log_fold_change[:, -1], limma["change"], atol=1e-9)


def test_planted_waves_are_found_and_described(study):
    result = dnk.response.genes(study[0])
    assert result.responds[result.planted != ""].mean() > 0.9
    assert result.responds[result.planted == ""].mean() < 0.02
    early, late = (result.isel(gene=result.planted == name) for name in ("EARLY", "LATE"))
    assert early.onset_time.median() == 1 and late.peak_time.median() >= 12
    assert early.pattern.str.endswith("transient").mean() > 0.8
    assert late.pattern.str.endswith("sustained").mean() > 0.8
    assert (result.log_fold_change[:, 0].fillna(0) == 0).all()


def test_what_the_control_does_too_is_no_response():
    course = course_of(effect=0)
    course[:20] += course.time / 2
    assert not dnk.response.genes(course).responds.any()
    assert dnk.response.genes(course, case="treated", control=False).responds[:20].all()


def test_a_spline_gives_the_change_and_its_error_at_each_time():
    result = dnk.response.genes(course_of(**ONE, **LONG, genes=1500, effect=4))
    assert dnk.parameters(result)["time_model"] == "spline"
    assert "no replicates" in dnk.cautions(result)[0]
    noise = dnk.response.genes(course_of(**ONE, **LONG, genes=1500, effect=0))
    planted = (result.log_fold_change - noise.log_fold_change)[:20]
    np.testing.assert_allclose(planted - result.time / 6, 0, atol=1e-9)
    np.testing.assert_allclose(result.t[20:, 1:].std("gene"), 1.1, atol=0.1)


def test_every_arm_is_tested_and_the_shown_one_is_named():
    course = course_of(arms=("mock", "mild", "strong"), effect=4)
    result = dnk.response.genes(course)
    assert result.responds[:20].all() and (result.peak_arm[:20] == "strong").all()
    assert result.log_fold_change.contrast == "in mild against mock"
    alone = dnk.response.genes(course, case="strong")
    np.testing.assert_allclose(result.arm_log_fold_change.sel(arm="strong"), alone.log_fold_change)


def test_an_arm_without_a_first_time_takes_the_controls():
    course = course_of()
    course[:, course.group == "treated", 0] = np.nan
    last = course.isel(time=-1).groupby("group").mean()
    np.testing.assert_allclose(
        dnk.response.genes(course).log_fold_change[:, -1], last.diff("group")[:, 0], atol=1e-9
    )


def test_a_time_without_the_control_has_no_estimate():
    course = course_of()
    course[:, course.group == "control", 1] = np.nan
    result = dnk.response.genes(course)
    assert result.log_fold_change[:, 1].isnull().all() and result.responds[:20].mean() > 0.8
    assert "control was not measured at time 2" in dnk.cautions(result)[0]


def test_replicates_that_are_batches_are_allowed_for():
    course = course_of(**ONE).assign_coords(replicate=("sample", [1, 2, 3]))
    plain = dnk.response.genes(course)
    assert dnk.design(plain).batch is None
    course += np.random.default_rng(1).normal(0, 2, (300, 3, 1))
    result = dnk.response.genes(course)
    assert dnk.design(result).batch == "replicate" and result.responds[:20].mean() > 0.8
    assert not dnk.response.genes(dnk.set_design(course, batch=False)).responds.any()


def test_the_numbering_of_unpaired_replicates_does_not_matter():
    course = course_of()
    turned = course.copy()
    turned.values[:, :3, 1] = course.values[:, [2, 0, 1], 1]
    np.testing.assert_allclose(dnk.response.genes(turned).f, dnk.response.genes(course).f)


def test_designs_that_cannot_be_tested_are_refused_with_the_cause():
    course = course_of()
    by_day = course.assign_coords(batch=(("sample", "time"), np.tile(list("abcd"), (6, 1))))
    for data, options, cause in [
        (by_day, {"control": False}, "confounded with batch"),
        (course_of(times=(0, 1, 2), replicates=1), {}, "no replicate"),
        (course, {"case": "treatde"}, "The arms are: control, treated"),
        (course_of(**ONE), {"control": "mock"}, "has none"),
        (course.isel(time=0), {}, "needs a time course"),
    ]:
        with pytest.raises(dnk.InputError, match=cause):
            dnk.response.genes(data, **options)


def test_subjects_that_drift_apart_are_no_response_of_an_arm():
    found = []
    for seed in range(8):
        course = course_of(replicates=6, times=range(8), subjects="nested", effect=0, seed=seed)
        course += np.random.default_rng(seed).normal(0, 0.5, course.shape).cumsum(axis=2)
        result = dnk.response.genes(course)
        found.append([result.student_p_value.min() < 0.05 / 300, result.responds.any()])
    by_f_alone, reported = np.sum(found, axis=0)
    assert by_f_alone >= 4 and reported <= 1
    course[:20] += 2 * course.time * (course.group == "treated")
    assert dnk.response.genes(course).responds[:20].all()


def test_the_smallest_study_and_a_lasting_step_pass_the_shuffles():
    assert dnk.response.genes(course_of(**ONE, times=(0, 1), replicates=2, effect=4)).responds.any()
    course = course_of(shared=True, effect=0)
    course[:5, course.group == "treated", 1:] += 3
    assert dnk.response.genes(course).responds[:5].all()
