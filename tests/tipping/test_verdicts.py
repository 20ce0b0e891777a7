"""Planted peaks are found, and noise is not called one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk


def test_the_planted_time_and_genes_are_found(method, small):
    result = method(small[0])
    assert (result.peak_time, result.pair_peak_time) == (6, 6)
    assert result.is_warning.sel(time=6)
    assert ((result.pair_score > result.null_high) == (result.time_p_value <= 0.05)).all()
    assert result.finding.startswith("Early warning at time 6")
    assert small[0].planted.sel(gene=dnk.tipping.top_genes(result, top=15)).mean() > 0.85


def test_most_runs_find_and_confirm_the_peak(method, small):
    courses = (
        dnk.simulate.tipping_course(network=small[1], module=25, rng=run)[0] for run in range(20)
    )
    results = list(map(method, courses))
    assert sum(result.peak_time == 6 for result in results) >= 17
    assert sum(result.is_warning.sel(time=6) for result in results) >= 15


@pytest.mark.parametrize("model", [dnk.simulate.eight_node, dnk.simulate.five_node])
def test_the_small_models_tip_where_their_eigenvalue_nears_zero(model):
    course, _ = model(replicates=10)
    biomarker = dnk.tipping.dnb(course, permutations=0, min_size=2)
    assert biomarker.peak_time == course.tipping_time
    assert (biomarker.member.sel(time=course.tipping_time) == course.planted).all()


def test_the_iscore_finds_the_critical_step_of_the_eight_node_model():
    results = (dnk.tipping.iscore(*dnk.simulate.eight_node(rng=run), None, 0) for run in range(10))
    assert sum(result.peak_time == 20 for result in results) >= 9


def test_the_ic_index_and_a_graph_from_the_data_find_it_too(small):
    assert dnk.tipping.dnb(small[0], permutations=0, index="ic").peak_time == 6
    assert dnk.tipping.iscore(small[0]).finding.startswith("Early warning at time 6")


def test_a_shift_without_a_warning_is_no_tipping_point(method, small):
    options = {"network": small[1], "module": 25, "strength": 0, "shift": 20}
    courses = (dnk.simulate.tipping_course(**options, rng=run)[0] for run in range(20))
    findings = [method(course, permutations=39).finding for course in courses]
    assert sum(each.startswith("No tipping point stands out") for each in findings) >= 17


def test_one_outlying_animal_is_no_tipping_point(method, small):
    course, _ = dnk.simulate.tipping_course(network=small[1], module=25, strength=0)
    course[course.planted.values, 0, 4] += 15
    result = method(course)
    assert result.score.idxmax() == 5
    assert not result.is_warning.any()
    assert result.score_without.sel(time=5).idxmin() == "R1"


@pytest.mark.parametrize("name", ["iscore", "dnb"])
def test_real_noise_with_shifted_means_rarely_raises_an_alarm(name, data):
    values, alarms = dnk.datasets.tcell().values, 0
    for run in range(40):
        random = np.random.default_rng(run)
        noise = values[:, random.permutation(34)[:30], run % 10].reshape(58, 6, 5)
        course = xr.DataArray(
            noise + random.normal(size=(58, 1, 5)), {"paired": False}, ("gene", "sample", "time")
        )
        alarms += getattr(dnk.tipping, name)(course, permutations=19).is_warning.any()
    assert alarms <= 5


def test_three_replicates_give_an_untested_candidate(method, small):
    result = method(small[0].isel(sample=slice(3)))
    assert np.isnan(result.p_value)
    assert set(result.verdict.values) == {"untested"}
    assert "untested candidate: a test needs 4 replicates, or 3 and a control arm" in result.finding
    assert result.score_without.sel(time=6).notnull().all()


def calm(small, **options):
    options = {"network": small[1], "module": 25, "strength": 0, "shift": 0} | options
    return dnk.simulate.tipping_course(**options)[0]


def swing(course, t, sizes):
    """Add ``sizes``, one for each of the first replicates, to the planted genes."""
    course.values[course.planted.values, : len(sizes), t] += np.asarray(sizes)
    return course


SWING = [-7, -4, -1, 1, 4, 7]


@pytest.mark.parametrize(
    ("t", "mean", "verdict"),
    [(4, 0, "early warning"), (4, 15, "means have moved"), (8, 0, "last time")],
)
def test_a_pulse_or_the_last_time_passes_the_test_but_is_no_warning(
    method, small, t, mean, verdict
):
    result = method(swing(calm(small), t, np.add(SWING, mean)))
    assert result.time_p_value[t] <= 0.05
    assert result.verdict[t] == verdict
    assert result.is_warning.any() == (verdict == "early warning")
    assert result.finding.startswith("Early warning") == result.is_warning.any()


def test_every_time_that_passes_is_named(method, small):
    course = swing(swing(calm(small, replicates=12), 3, SWING * 2), 6, SWING * 2)
    result = method(course)
    assert result.time[result.is_warning].values.tolist() == [4, 7]
    assert "time 4" in result.finding
    assert "time 7" in result.finding


def test_a_declared_batch_is_no_warning(method, small):
    course, batch = calm(small), np.zeros((6, 9), int)
    batch[:, 4] = [0, 0, 1, 1, 2, 2]
    course = swing(course, 4, [0, 0, 8, 8, -8, -8]).assign_coords(day=(("sample", "time"), batch))
    assert method(course).is_warning[4]
    result = method(dnk.set_design(course, batch="day"))
    assert not result.is_warning.any()
    assert result.score[4] < method(course).score[4] * 0.75


def test_a_shallow_time_is_no_warning_and_dropouts_do_not_lead(method, small):
    random, course = np.random.default_rng(0), calm(small)
    counts = random.poisson(2 ** (course - 2 - 0.8 * (course - course.mean(["sample", "time"]))))
    counts[..., 4] = random.binomial(counts[..., 4], 0.2)
    counts[:12, ::2, 5] = 0
    result = method(course.copy(data=counts))
    assert not result.is_warning.any()
    assert not set(dnk.tipping.top_genes(result, time=6)) & set(course.gene.values[:12])


def test_three_replicates_are_tested_against_a_control_arm(method, small):
    course = calm(small, replicates=3, control=True)
    result = method(course)
    assert 0.05 < result.p_value <= 1
    for t in (3, 4, 5):
        swing(course, t, np.roll([-5, 0, 5], t))
    result = method(course)
    assert result.is_warning.any()
    assert set(result.time[result.is_warning].values) <= {4, 5, 6}


def test_a_baseline_that_the_arms_share_counts_once(method, small):
    course = calm(small, replicates=3, control=True)
    course[:, 3:, 0] = course.values[:, :3, 0]
    alone = course.copy()
    alone[:, 3:, 0] = np.nan
    np.testing.assert_allclose(method(course).pair_score, method(alone).pair_score, rtol=1e-4)


def test_shuffling_goes_on_only_while_the_seed_could_matter(method, small):
    course = small[0].isel(sample=slice(4))
    results = [method(course, rng=seed) for seed in range(3)]
    assert len({result.is_warning.values.tobytes() for result in results}) == 1
    assert results[0].sizes["permutation"] > method(calm(small)).sizes["permutation"]


def test_many_replicates_are_left_out_in_groups_and_still_warn(method, small):
    result = method(calm(small, replicates=60, strength=1.5, times=5, tipping_time=4))
    assert result.time[result.is_warning].values.tolist() == [4]
    assert len(np.unique(result.score_without.sel(time=4))) == 5


def test_the_control_arm_picks_centres_and_is_scored():
    course, network = dnk.simulate.tipping_course(genes=400, module=40, control=True)
    result = dnk.tipping.iscore(course, network, "control")
    is_centre = result.local_score.sel(time=6).notnull()
    assert is_centre[course.planted.values].mean() > 0.6
    assert is_centre[~course.planted.values].mean() < 0.1
    for each in (result, dnk.tipping.dnb(course, "control", 0)):
        assert each.control_score.max() < each.score.sel(time=6) / 2
    swapped = dnk.tipping.iscore(course, network, "case", 0)
    assert "The control arm scores as high as this peak." in dnk.cautions(swapped)


def test_the_order_of_genes_and_replicates_does_not_matter(method, small):
    course, random = small[0], np.random.default_rng(0)
    order = np.argsort(random.random((1, 6, 9)), axis=1)
    mixed = course.copy(data=np.take_along_axis(course.values, order, axis=1))
    one, other = method(course), method(mixed.isel(gene=random.permutation(200)))
    for name in ("score", "score_low", "pair_score", "null_peak", "local_score"):
        xr.testing.assert_allclose(one[name], other[name].reindex_like(one[name]), rtol=1e-4)


def test_lasting_differences_between_followed_subjects_do_not_hide_a_warning(method, small):
    course = swing(calm(small), 4, SWING).assign_coords(paired=True)
    course.values[course.planted.values] += np.array([3, -2, 0, 1, -3, 2])[:, None]
    assert method(course).is_warning[4]


def test_results_repeat_on_any_executor_and_survive_saving(method, small, tmp_path):
    course = small[0].copy()
    result = method(course)
    with ThreadPoolExecutor(3) as executor:
        xr.testing.assert_identical(result, method(course, executor=executor))
    xr.testing.assert_identical(course, small[0])
    dnk.save(result, tmp_path / "result.nc")
    xr.testing.assert_identical(result, dnk.load(tmp_path / "result.nc"))
