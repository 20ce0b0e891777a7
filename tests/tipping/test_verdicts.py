"""Planted peaks are found, and noise is not called one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.tipping._peak_test import pair_up


def test_the_planted_time_and_genes_are_found(method, small):
    result = method(small[0])
    assert (result.peak_time, result.pair_peak_time) == (6, 6)
    assert result.p_value <= 0.05
    assert result.finding.startswith("Early warning at time 6")
    assert small[0].planted.sel(gene=dnk.tipping.top_genes(result, top=15)).mean() > 0.85


def test_most_runs_find_and_confirm_the_peak(method, small):
    courses = (
        dnk.simulate.tipping_course(network=small[1], module=25, rng=run)[0] for run in range(20)
    )
    results = list(map(method, courses))
    assert sum(result.peak_time == 6 for result in results) >= 17
    assert sum(result.p_value <= 0.05 for result in results) >= 10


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
    assert result.peak_time == 5
    assert result.p_value > 0.05
    assert result.score_without.sel(time=5).idxmin() == "R1"


@pytest.mark.parametrize("name", ["iscore", "dnb"])
def test_real_noise_with_shifted_means_rarely_raises_an_alarm(name, data):
    values, alarms = dnk.datasets.tcell().values, 0
    for run in range(60):
        random = np.random.default_rng(run)
        noise = values[:, random.permutation(34)[:30], run % 10].reshape(58, 6, 5)
        course = xr.DataArray(
            noise + random.normal(size=(58, 1, 5)), {"paired": False}, ("gene", "sample", "time")
        )
        alarms += getattr(dnk.tipping, name)(course, permutations=19).p_value <= 0.05
    assert alarms <= 7


def test_three_replicates_give_an_untested_candidate(method, small):
    result = method(small[0].isel(sample=slice(3)))
    assert np.isnan(result.p_value)
    assert "untested candidate: a test needs 4 replicates, and it has 3" in result.finding
    assert result.score_without.sel(time=6).notnull().all()


def test_a_design_that_cannot_reach_significance_does_not_deny_the_peak(method, small):
    result = method(small[0].isel(sample=slice(4), time=[3, 4, 5]))
    assert result.p_value > 0.05
    assert "untested candidate" in result.finding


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


def test_followed_subjects_keep_their_partner_in_every_shuffle():
    values = np.random.default_rng(0).normal(size=(5, 7, 4))
    values[3:, 0] = np.nan
    pairs = pair_up(values, True, 0)
    slots = pairs.shuffled(np.random.default_rng(1))
    assert len(set(pairs.stratum)) == 3
    assert (pairs.stratum[slots] == pairs.stratum[pairs.slots]).all()
    assert sorted(slots.ravel()) == sorted(pairs.slots.ravel()) != slots.ravel().tolist()


def test_results_repeat_on_any_executor_and_survive_saving(method, small, tmp_path):
    course = small[0].copy()
    result = method(course)
    with ThreadPoolExecutor(3) as executor:
        xr.testing.assert_identical(result, method(course, executor=executor))
    xr.testing.assert_identical(course, small[0])
    dnk.save(result, tmp_path / "result.nc")
    xr.testing.assert_identical(result, dnk.load(tmp_path / "result.nc"))
