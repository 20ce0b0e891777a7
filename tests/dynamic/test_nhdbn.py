import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from scipy.special import ndtr, softmax

import dynnetkit as dnk
from dynnetkit.dynamic._nhdbn import nhdbn as analysis
from dynnetkit.dynamic._nhdbn import posterior
from dynnetkit.simulate._dynamic import labelled_course
from tests.dynamic import enumeration

pytestmark = pytest.mark.filterwarnings("ignore:.*transitions are few:dynnetkit.Caution")
nhdbn = dnk.dynamic.nhdbn


def flipping(times=7, series=1, noise=0.3, genes=3, seed=0):
    """A drives B, with a sign that flips half way."""
    values = np.random.default_rng(seed).normal(size=(genes, series, times))
    sign = np.where(np.arange(1, times) <= times // 2, 1, -1)
    values[1, :, 1:] = sign * values[0, :, :-1] + noise * values[1, :, 1:]
    return labelled_course(values, list("ABCDEFGH"[:genes]), "A flipping edge")


def gap_to_enumeration(result, course, target, *arguments, **options):
    names = ("edge_score", "changepoint_probability", "segment_probability")
    expected = enumeration.posterior(course, target, *arguments, **options)
    found = (result[name].isel(target=target).values for name in names)
    return max(np.abs(a - b).max() for a, b in zip(found, expected, strict=True))


@pytest.mark.parametrize(("series", "noise"), [(1, 0.3), (2, 0.3), (3, 0.001)])
def test_the_exact_posterior_is_that_of_brute_force(series, noise):
    course = flipping(6, series, noise)
    result = nhdbn(course, coupling="none", changepoint_prior=[0, 0.02, 0.4])
    assert (result.inference == "exact").all()
    for prior in (0, 0.02, 0.4):
        for target in (0, 1):
            one = result.sel(changepoint_prior=prior)
            assert gap_to_enumeration(one, course, target, "none", prior) < 1e-6


@pytest.mark.parametrize("coupling", ["none", "sequential", "global"])
def test_each_sampler_finds_the_enumerated_posterior(coupling):
    course = flipping(6, 2)
    result = nhdbn(course, coupling=coupling, changepoint_prior=0.2, inference="sampler")
    assert result.converged.all() and (result.r_hat < 1.01).all()
    for target in (0, 1):
        assert gap_to_enumeration(result, course, target, coupling, 0.2) < 0.02


@pytest.mark.parametrize(("inference", "limit"), [("exact", 1e-6), ("sampler", 0.02)])
def test_options_change_the_posterior_as_they_should(inference, limit):
    course = flipping(8, genes=4)
    prior = nx.DiGraph([("C", "B", {"weight": 4}), ("D", "B", {"weight": 0})])
    options = {"own_lag": True, "fan_in": 1}
    result = nhdbn(
        course,
        coupling="none",
        changepoint_prior=0.3,
        min_segment=2,
        edge_prior=prior,
        inference=inference,
        **options,
    )
    options |= {"shortest": 2, "odds": np.array([1, 1, 4, 0])}
    assert gap_to_enumeration(result, course, 1, "none", 0.3, **options) < limit


def test_coupled_coefficients_and_intervals_are_those_of_the_joint_gaussian():
    course = flipping(25, genes=2)
    result = nhdbn(course, changepoints=[13], edge_prior=nx.DiGraph([("A", "B", {"weight": 1e9})]))
    before, after, _ = enumeration.transitions(course)
    x, y = np.column_stack([np.ones(24), before[:, 0]]), after[:, 1]
    log_weight, spread, covariance = enumeration.global_grid([x[:12], x[12:]], y)
    with_y = x[:, 1] * (1 + spread[:, None] * (np.arange(24) < 12))  # of the first slope
    solved = np.linalg.solve(covariance, with_y[..., None])[..., 0]
    mean, deviation = solved @ y, np.sqrt(1 + spread - (solved * with_y).sum(axis=1))
    edge, weight = result.sel(regulator="A", target="B", time=1), softmax(log_weight)
    assert edge.coefficient.item() == pytest.approx(weight @ mean, abs=0.02)
    for end, level in ((edge.coefficient_low, 0.025), (edge.coefficient_high, 0.975)):
        assert weight @ ndtr((end.item() - mean) / deviation) == pytest.approx(level, abs=0.015)


@pytest.mark.parametrize("coupling", ["none", "sequential", "global"])
def test_a_flip_is_found_and_a_homogeneous_model_misses_it(coupling):
    result = nhdbn(flipping(21, 2), coupling=coupling, changepoint_prior=[0, 0.02], tolerance=0.02)
    homogeneous, changing = (
        result.sel(regulator="A", target="B").isel(changepoint_prior=i) for i in (0, 1)
    )
    assert homogeneous.edge_score < 0.7 and homogeneous.mean_segments == pytest.approx(1)
    assert changing.edge_score > 0.99 and changing.changepoint_probability.idxmax() == 11
    assert changing.coefficient_low.sel(time=3) > 0.4
    assert changing.coefficient_high.sel(time=18) < -0.4


def test_exact_and_sampled_coefficients_agree():
    exact, sampled = (
        nhdbn(flipping(15), coupling="none", changepoint_prior=0.1, inference=inference)
        for inference in ("exact", "sampler")
    )
    assert abs(exact.coefficient - sampled.coefficient).max() < 0.05
    assert abs(exact.coefficient_high - sampled.coefficient_high).mean() < 0.03


def test_series_end_to_end_can_change_at_their_join():
    result = nhdbn(flipping(9, 2), series="concatenate", changepoints="series", tolerance=0.05)
    assert result.time.values.tolist() == [*range(1, 9), *range(10, 18)]
    np.testing.assert_allclose(result.changepoint_probability.sel(target="B"), result.time == 10)


def test_chains_that_are_cut_short_say_so():
    with pytest.warns(dnk.Caution, match="not converged"):
        result = nhdbn(flipping(21), max_moves=1, tolerance=0.001)
    assert not result.converged.all()


def test_a_result_is_reproducible_on_any_executor_and_survives_saving(tmp_path):
    class Pickling(ThreadPoolExecutor):
        def submit(self, *call):
            return super().submit(*pickle.loads(pickle.dumps(call)))

    options = {"changepoint_prior": [0, 0.1], "tolerance": 0.05}
    result = nhdbn(flipping(), **options)
    with Pickling(3) as executor:
        xr.testing.assert_identical(result, nhdbn(flipping(), executor=executor, **options))
    assert not result.edge_score.equals(nhdbn(flipping(), rng=1, **options).edge_score)
    dnk.save(result, tmp_path / "network.nc")
    xr.testing.assert_identical(result, dnk.load(tmp_path / "network.nc"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coupling": "both"}, "coupling"),
        ({"changepoint_prior": 1}, "changepoint_prior"),
        ({"changepoint_prior": []}, "empty"),
        ({"changepoint_prior": "high"}, "changepoint_prior"),
        ({"changepoints": [99]}, "first time of a new segment"),
        ({"changepoints": "series"}, "concatenate"),
        ({"min_segment": 7}, "min_segment"),
        ({"inference": "exact"}, "coupling='none'"),
        ({"edge_prior": nx.DiGraph([("A", "B", {"weight": "high"})])}, "not a number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(dnk.InputError, match=message):
        nhdbn(flipping(series=2), **options)


def test_a_shared_trend_is_no_finding_but_a_slow_genes_regulator_is():
    steps = np.random.default_rng(0).normal(size=(8, 1, 61))
    walks = labelled_course(steps.cumsum(axis=2), list("ABCDEFGH"), "Random walks")
    result = nhdbn(walks, changepoint_prior=0, tolerance=0.03)
    assert (result.edge_score >= 0.9).sum() > 5 and not result.edge_supported.any()
    assert "unconfirmed candidates, led by" in result.finding

    walks[1, :, 1:] = 2 * walks.values[0, :, :-1] + steps[1, :, 1:]
    result = nhdbn(walks[:2], changepoint_prior=0)
    assert result.edge_supported.values.tolist() == [[False, True], [False, False]]
    assert "1 supported edge: A → B" in result.finding


def test_a_mode_that_is_hard_to_find_is_found_with_any_seed(data):
    prepared = analysis.prepare(dnk.datasets.tcell(), analysis.Options())
    # Half of this gene's posterior lies in a narrow mode.
    jobs = [posterior._jobs(prepared.setup, seed)[20] for seed in range(3)]
    edges = [posterior._sample(prepared.setup, 0.02, prepared.stopping, job).edges for job in jobs]
    assert np.ptp(edges, axis=0).max() < 0.1


def test_irma_is_recovered_better_than_by_the_homogeneous_model_with_any_seed(data):
    course, truth = dnk.datasets.irma(), dnk.datasets.irma_network()
    scan = nhdbn(course, changepoint_prior=[0, 0.02], series="concatenate")
    homogeneous, coupled = dnk.dynamic.score(scan, truth).auroc.values
    assert coupled >= 0.83 > homogeneous
    other = nhdbn(course, series="concatenate", rng=1)
    assert abs(other.edge_score - scan.edge_score[1]).max() < 0.03
