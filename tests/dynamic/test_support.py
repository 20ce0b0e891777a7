"""Which edges are claimed, and which are only candidates."""

import threading
import time
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import dynnetkit as dnk
from dynnetkit import dynamic
from dynnetkit.core.results import quietly
from dynnetkit.core.work import check_cancelled, run_blocks
from dynnetkit.dynamic._shared.candidates import prior_log_odds
from dynnetkit.dynamic._shared.snapshots import snapshots_of
from dynnetkit.dynamic._shared.support import p_values
from dynnetkit.dynamic._shared.transitions import transitions_of
from dynnetkit.simulate import shared_stimulus
from tests.dynamic.test_dbn import course_of

MODELS = {
    "dbn": dynamic.dbn,
    "nhdbn": partial(dynamic.nhdbn, chains=2, tolerance=0.1, max_moves=10_000),
    "nsdbn": partial(dynamic.nsdbn, chains=2, max_moves=20_000),
    "autoregression": partial(dynamic.autoregression, resamples=6),
    "ode": partial(dynamic.ode, resamples=6),
    "tesla": partial(dynamic.tesla, sparsity=0.1, fusion=1),
    "keller": partial(dynamic.keller, sparsity=0.1, bandwidth=0.8),
    "multitask": partial(dynamic.multitask, context=2, sparsity=0.1, sharing=0.1),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture(autouse=True)
def no_warnings():
    with quietly():
        yield


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def claims(result):
    return dynamic.edge_table(result).query("supported")[["regulator", "target"]].values.tolist()


def test_the_guard_is_a_partial_t_test_with_hc3_errors():
    values = noise(2, 5, 13)
    values[1, :, 1:] += 0.5 * values[0, :, :-1]
    found = p_values(transitions_of(course_of(values)), np.array([[0, 1.0], [0, 0]]), None, 1)
    before, after = (
        np.clip(part, *np.sort(part.reshape(2, -1))[:, [1, -2]].T[..., None, None])
        for part in (values[..., :-1], values[..., 1:])
    )
    lag = before[1]
    second_lag = np.column_stack([lag.mean(axis=1), lag[:, :-1]])
    times, subjects = np.tile(np.eye(12), (5, 1)), np.eye(5).repeat(12, axis=0)
    given = np.column_stack([times, subjects[:, 1:], lag.ravel(), second_lag.ravel()])
    pair = np.column_stack([before[0].ravel(), after[1].ravel()])
    x, y = (pair - given @ np.linalg.lstsq(given, pair)[0]).T
    slope, freedom = x @ y / (x @ x), 60 - given.shape[1]
    error = y - slope * x
    usual = error @ error / (freedom - 1) / (x @ x)
    robust = np.sum((x * error / (1 - x**2 / (x @ x))) ** 2) / (x @ x) ** 2 * 60 / freedom
    expected = 2 * stats.t.sf(abs(slope) / np.sqrt(max(usual, robust)), freedom - 1)
    assert found.throughout[0, 1] == pytest.approx(expected, rel=1e-4)


@each_model
def test_a_shared_stimulus_gives_candidates_and_no_claim(model):
    result = model(shared_stimulus(genes=6, series=8, rng=1))
    table = dynamic.edge_table(result)
    assert len(table) and not table.supported.any() and not result.edge_supported.any()
    assert result.finding.startswith("No edge is supported.")
    assert table.regulator[0] in result.finding
    assert not any(mark for *_, mark in dynamic.to_graph(result).edges(data="supported"))


@each_model
def test_an_edge_within_the_arms_is_claimed_and_their_different_responses_are_not(model):
    values = noise(4, 16, 12)
    values[1] += 1.5 * values[0]
    values[1, :, 1:] += 1.5 * values[0, :, :-1]
    values[2:, :8] += 6 * np.sin(np.arange(12) / 2 + [[[0]], [[-0.5]]])
    course = course_of(values).assign_coords(group=("sample", ["drug"] * 8 + ["control"] * 8))
    assert claims(model(course)) == [["g0", "g1"]]


def test_few_unconnected_sets_have_a_claim_and_most_claims_in_circuits_are_true():
    unconnected = [shared_stimulus(rng=seed, variation=0.3) for seed in range(10)]
    unconnected += [course_of(steps.cumsum(axis=-1)) for steps in noise(10, 10, 1, 41)]
    assert sum(bool(claims(dynamic.dbn(course))) for course in unconnected) <= 2
    circuits = [dnk.simulate.gene_circuit(series=8, rng=seed) for seed in range(10)]
    is_true = [truth.has_edge(*ends) for c, truth in circuits for ends in claims(dynamic.dbn(c))]
    assert len(is_true) > 25 and np.mean(is_true) >= 0.85


def test_one_wild_pair_of_values_is_no_claim():
    values = noise(4, 4, 20)
    values[0, 1, 7] = values[1, 1, 8] = 20
    result = dynamic.dbn(course_of(values))
    assert result.edge_score[0, 1] > 0.99 and not claims(result)


def test_an_edge_that_changes_sign_is_claimed_and_the_time_is_named():
    values = noise(3, 5, 21)
    values[1, :, 1:] += 2 * values[0, :, :-1] * np.repeat([1, -1], 10)
    result = dynamic.nhdbn(course_of(values), tolerance=0.05)
    assert claims(result) == [["g0", "g1"]] and "at time 11 (g1)" in result.finding


def test_a_gene_that_is_flat_for_a_stretch_gets_no_regulator():
    values = 5 + noise(6, 3, 15)
    values[1, :, 1:] = values[0, :, :-1] + 0.3 * values[1, :, 1:]
    values[3, :, :8] = 0
    assert claims(dynamic.nhdbn(course_of(values), coupling="none")) == [["g0", "g1"]]


def test_a_short_course_of_other_animals_is_said_to_be_too_small():
    course = shared_stimulus(times=6).assign_coords(paired=False)
    assert "too small" in dynamic.dbn(course).finding


def test_a_result_without_a_verdict_has_only_candidates():
    result = dynamic.dbn(dnk.simulate.gene_circuit(series=12)[0])
    marks = dynamic.edge_table(result, threshold=0).supported
    assert marks.sum() == result.edge_supported.sum() > 0 and marks.is_monotonic_decreasing
    assert not dynamic.edge_table(result.drop_vars("edge_supported")).supported.any()


@pytest.mark.parametrize("paired", [True, False])
def test_keller_ignores_the_numbering_of_quantile_normalised_replicates(paired):
    course = dnk.simulate.rewiring(lagged=False, times=6, series=10, epochs=1)[0]
    levels = np.linspace(4, 12, 10)
    course = course.copy(data=levels[course.values.argsort(axis=0).argsort(axis=0)])
    course = course.assign_coords(paired=paired)
    renumbered = course.copy(data=course.values[:, ::-1])
    first, second = snapshots_of(course), snapshots_of(renumbered)
    np.testing.assert_allclose(first.after, second.after)
    assert first.sample.tolist() == second.sample.tolist()
    xr.testing.assert_allclose(dynamic.keller(course), dynamic.keller(renumbered))


def test_a_baseline_that_the_arms_share_counts_once():
    values = noise(3, 4, 5)
    values[:, 2:, 0] = values[:, :2, 0]
    course = course_of(values).assign_coords(group=("sample", list("aabb")), paired=False)
    assert len(snapshots_of(course).after) == 18


def test_a_declared_batch_links_no_genes():
    values, batch = noise(4, 60, 2), np.arange(60) % 2
    values[:2] += 4 * batch[:, None]
    course = course_of(values).assign_coords(paired=False)
    assert claims(MODELS["multitask"](course)) == [["g0", "g1"]]
    assert claims(MODELS["multitask"](course.assign_coords(batch=("sample", batch)))) == []


def test_a_signed_prior_favours_activators_and_repressors_alike():
    design = transitions_of(course_of(noise(3, 2, 8)))
    signed = nx.DiGraph([("g0", "g1", {"weight": 1}), ("g1", "g2", {"weight": -1})])
    expected = np.array([[1, 10, 1], [1, 1, 10], [1, 1, 1]])
    for prior in (signed, nx.to_pandas_adjacency(signed), nx.DiGraph(list(signed.edges))):
        np.testing.assert_allclose(np.exp(prior_log_odds(design, prior)[0]), expected)
    activators = signed.subgraph(["g0", "g1"])
    assert np.exp(prior_log_odds(design, activators)[0][0, 1]) == pytest.approx(10)
    factors = pd.DataFrame({"g1": [3.0, 1]}, ["g0", "g2"])
    assert np.exp(prior_log_odds(design, factors)[0][:, 1]) == pytest.approx([3, 1, 1])


@each_model
def test_a_whole_transcriptome_is_refused_with_the_way_to_fewer_genes(model):
    with pytest.raises(dnk.InputError, match=r"as_timecourse\(dnk.coexpression.modules"):
        model(course_of(noise(20_000, 3, 6)))


def test_ctrl_c_ends_chains_that_are_running():
    ended, started = [], threading.Event()

    def chain(block):
        try:
            for _ in range(3000 * block):
                started.set()
                time.sleep(0.01)
                check_cancelled()
        except dnk.Cancelled:
            ended.append(block)

    def ctrl_c(*_):
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), dnk.watch(ctrl_c):
        run_blocks(chain, [0, 1], "Sampling", None)
    assert ended == [1]
