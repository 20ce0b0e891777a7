"""The rewiring models against enumeration, a general solver and planted truth."""

from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import comb, gammaln, softmax

import dynnetkit as dnk
from dynnetkit import dynamic
from dynnetkit.core.results import quietly
from dynnetkit.dynamic import _multitask as joint_lasso
from dynnetkit.dynamic._nsdbn import moves as epoch_hints
from dynnetkit.dynamic._tesla_keller import fused_logistic as logistic
from dynnetkit.dynamic._tesla_keller import tesla_keller as time_varying
from dynnetkit.simulate._dynamic import labelled_course


@pytest.fixture(autouse=True)
def no_warnings():
    with quietly():
        yield


def log_posterior(x, history):
    """Of ``history(step, target)``: whether the other of two genes is the parent."""
    steps, sizes = len(history), (history[1:] != history[:-1]).sum(axis=1)
    changes = sizes[sizes > 0]
    total = -len(changes) - np.log(comb(steps - 1, len(changes))) - np.log(2) * history[0].sum()
    total += np.log(softmax([-1, -2])[changes - 1] / comb(2, changes)).sum()
    for gene in (0, 1):
        for rows in np.split(np.arange(steps), 1 + np.flatnonzero(np.diff(history[:, gene]))):
            counts = np.zeros((1 + history[rows[0], gene], 2))
            np.add.at(counts, (x[1 - gene, rows] * history[rows, gene], x[gene, rows + 1]), 1)
            a = 10 * len(rows) / steps / counts.size
            total += (gammaln(2 * a) - gammaln(2 * a + counts.sum(axis=1))).sum()
            total += (gammaln(a + counts) - gammaln(a)).sum()
    return total


@pytest.mark.parametrize("known", [{}, {"epochs": 3}, {"transitions": [3, 5]}])
def test_nsdbn_matches_enumeration(known, monkeypatch):
    monkeypatch.setattr(epoch_hints, "_PERIODS", 2)  # of several times each, as in a long course
    x = np.array([[0, 1, 1, 0, 1, 0, 0], [1, 0, 1, 1, 1, 0, 1]])
    course = dnk.simulate.rewiring(genes=2, times=7, epochs=1)[0].copy(data=x[:, None])
    histories = np.array(list(product((0, 1), repeat=12))).reshape(-1, 6, 2)
    starts = (np.diff(histories, axis=1) != 0).any(axis=2)
    weight = softmax([log_posterior(x, history) for history in histories])
    if known:
        weight *= starts.sum(1) == 2 if "epochs" in known else (starts == [0, 1, 0, 1, 0]).all(1)
    weight /= weight.sum()
    result = dynamic.nsdbn(course, own_lag=False, epoch_penalty=1, tolerance=0.002, **known)
    epochs = np.bincount(starts.sum(axis=1), weight)[: result.sizes["epochs"]]
    exact = np.r_[np.tensordot(weight, histories, 1).ravel(), weight @ starts, epochs]
    edges = result.edge_score_at.values.sum(axis=1).ravel()
    found = np.r_[edges, result.changepoint_probability[1:], result.epoch_probability]
    assert found == pytest.approx(exact, abs=0.01)


def test_nsdbn_finds_an_edge_that_is_switched_for_one_epoch_only():
    course, truth = dnk.simulate.rewiring(genes=8, rng=3)
    assert truth.edges["G2", "G6"]["epochs"] == [1, 2, 3, 4, 6, 7]
    result = dynamic.nsdbn(course)
    assert result.converged and result.epoch_probability.idxmax() == 7


@pytest.mark.parametrize("model", [dynamic.tesla, dynamic.keller, dynamic.multitask])
def test_slow_genes_are_a_finding_only_if_they_are_linked(model):
    for shape in (12, 1, 60), (12, 8, 12):
        walks = np.random.default_rng(3).normal(size=shape).cumsum(axis=-1)
        result = model(labelled_course(walks, list("ABCDEFGHIJKL"), "Random walks"))
        assert result.finding.startswith("No edge") and not result.edge_supported.any()
    assert dynamic.edge_table(result).empty  # whole series were held out

    course, truth = dnk.simulate.rewiring(lagged=False, times=12, series=30, epochs=2, rng=2)
    result = model(course.copy(data=lfilter([1], [1, -0.7], course.values)))
    claimed = dynamic.edge_table(result).query("supported")[["regulator", "target"]].values
    assert len(claimed) >= 4 and all(truth.has_edge(*ends) for ends in claimed)
    assert dynamic.score(result, truth).auroc > 0.8


def general_minimum(loss, start, sizes, prices):
    """Minimise loss(v) + prices · |sizes @ v| by SLSQP, with a bound on each absolute value."""
    n, eye = len(start), np.eye(len(sizes))
    rows = np.block([[sizes, eye], [-sizes, eye]])
    return minimize(
        lambda v: loss(v[:n]) + prices @ v[n:],
        np.r_[start, np.abs(sizes @ start)],
        constraints={"type": "ineq", "fun": lambda v: rows @ v, "jac": lambda v: rows},
        method="SLSQP",
        options={"ftol": 1e-11, "maxiter": 500},
    ).fun


@pytest.mark.parametrize("times", [4, 1], ids=["tesla", "keller"])
def test_logistic_reaches_a_general_solver(times):
    random = np.random.default_rng(0)
    x, weight = random.choice([-1.0, 1], (3, 40)), random.random(40) * times / 20
    y = np.sign(x[0] * np.linspace(2, -1, 40) + x[1] + random.normal(size=40))
    first, of_row = np.arange(times + 1) * (40 // times), np.arange(40) * times // 40
    jumps = np.kron(np.eye(3), np.diff(np.eye(times), axis=0))
    sizes = np.vstack([np.eye(3 * times), jumps])
    prices = np.r_[np.full(3 * times, 0.05), np.full(len(jumps), 0.1)]

    def loss(v):
        return weight @ np.logaddexp(0, -2 * y * (v.reshape(3, times)[:, of_row] * x).sum(axis=0))

    theta = logistic.solve_each(x, y, weight[None], first, 0.05, 0.1, 1e-4)[0].ravel()
    best = general_minimum(loss, np.zeros(3 * times), sizes, prices)
    assert loss(theta) + prices @ np.abs(sizes @ theta) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("fused", [True, False], ids=["fused", "group"])
def test_joint_lasso_reaches_a_general_solver(fused):
    random = np.random.default_rng(0)
    s = np.stack([np.corrcoef(random.normal(size=(3, 15))) for _ in range(3)])
    problem = joint_lasso.Problem(s, np.array([0.8, 1, 1.2]), 0.05, 0.03, fused)
    i, j = np.triu_indices(3, 1)

    def loss(v):
        theta = np.exp(v[9:]).reshape(3, 3, 1) * np.eye(3)
        theta[:, i, j] = theta[:, j, i] = v[:9].reshape(3, 3)
        roots = np.maximum(np.linalg.eigvalsh(theta), 1e-12)
        misfit = problem.weights @ ((s * theta).sum(axis=(1, 2)) - np.log(roots).sum(axis=1))
        lengths = np.sqrt((v[:9].reshape(3, 3) ** 2).sum(axis=0) + 1e-12)
        return misfit + 0.06 * lengths.sum() * (not fused)

    sizes = np.vstack([np.eye(9), np.kron(np.eye(3)[i] - np.eye(3)[j], np.eye(3))])
    prices = np.repeat([0.1, 0.06 * fused], 9)
    best = general_minimum(loss, np.zeros(18), np.pad(sizes, [(0, 0), (0, 9)]), prices)
    precision, converged = joint_lasso.solve(problem, 1e-5)
    assert converged
    assert joint_lasso.objective(problem, precision) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("name", ["nsdbn", "tesla", "keller", "multitask", "autoregression", "ode"])
def test_noise_with_gaps_gives_no_edges_and_survives_saving(name, tmp_path):
    course = dnk.simulate.rewiring(lagged=False, edges=0, epochs=1, times=12, series=10)[0]
    course[0], course[1, 2, 3] = 1.0, np.nan
    result = getattr(dynamic, name)(course)
    assert len(dynamic.edge_table(result, threshold=0.7)) == 0
    assert any("constant" in caution for caution in dnk.cautions(result))
    dnk.save(result, tmp_path / "result.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "result.nc"), result)
    with pytest.raises(dnk.InputError):
        getattr(dynamic, name)(course[:, :1, :2])


def test_iohmm_finds_planted_splits_and_none_in_noise(tmp_path):
    course, targets = dnk.simulate.branching_response()
    result = dynamic.iohmm(course, targets)
    found = dynamic.branch_table(result, fdr=0.001)
    planted = {("INDUCER", 2), ("SUSTAINER", 4), ("REPRESSOR", 5)}
    upstream = {("SUSTAINER", 2), ("REPRESSOR", 2)}  # their targets all pass one first branch
    assert set(zip(found.regulator, found.time, strict=True)) == planted | upstream
    dnk.save(result, tmp_path / "result.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "result.nc"), result)
    noise = course.copy(data=np.random.default_rng(0).normal(size=course.shape))
    assert dynamic.iohmm(noise, targets).sizes["path"] == 1


def test_iohmm_names_the_heat_shock_factors_on_an_induced_branch(data):
    course = dnk.read_timecourse(data / "yeast_heat/heat_shock_hs1.csv")
    assert course.time.values.tolist() == [5, 10, 15, 20, 30, 40, 60, 80]
    bound = pd.read_csv(data / "yeast_heat/yeast_anycond005.txt.gz", sep="\t", index_col=0)
    found = dynamic.branch_table(dynamic.iohmm(course, bound))
    assert {"HSF1", "MSN2"} <= set(found.regulator[found.level > 0])


def test_nsdbn_finds_when_an_edge_changes():
    course, truth = dnk.simulate.rewiring(genes=6, times=600, epochs=3, effect=5)
    result = dynamic.nsdbn(course)
    assert result.converged and result.epoch_probability.idxmax() == 3
    for start in truth.graph["starts"][1:]:
        assert result.changepoint_probability.sel(time=slice(start - 60, start + 60)).sum() > 0.8
    assert dynamic.score_in_time(result, truth).average_precision.mean() > 0.95


@pytest.mark.parametrize(
    ("name", "option", "apart"),
    [("tesla", "fusion", 0), ("keller", "bandwidth", 1e-3), ("multitask", "sharing", 0)],
)
def test_sharing_beats_one_pooled_network_and_separate_ones(name, option, apart):
    size = {"genes": 12, "times": 8, "series": 40, "epochs": 2, "changes": 10}
    course, truth = dnk.simulate.rewiring(lagged=False, rng=11, **size)
    results = [getattr(dynamic, name)(course, **{option: x}) for x in (None, 100, apart)]
    chosen, *others = (dynamic.score_in_time(r, truth).average_precision.mean() for r in results)
    assert chosen > max(others)
    assert f"{option} {dnk.parameters(results[0])[option]:.3g}" in results[0].finding


def test_a_network_that_does_not_change_is_not_said_to():
    course = dnk.simulate.rewiring(lagged=False, times=12, series=20, epochs=1)[0]
    assert "one network that does not change" in dynamic.keller(course).finding


@pytest.mark.parametrize("coupling", ["fused", "group"])
def test_multitask_gives_a_network_for_each_tissue(coupling, tmp_path):
    course, truth = dnk.simulate.rewiring(lagged=False, times=2, series=300, epochs=2, changes=3)
    expr = dnk.as_expression(course)
    expr = expr.assign_coords(tissue=("sample", np.where(expr.time == 0, "gut", "liver")))
    result = dynamic.multitask(expr, "tissue", coupling=coupling)
    for epoch, tissue in enumerate(("gut", "liver"), start=1):
        table = dynamic.edge_table(result.sel(context=tissue))
        planted = {frozenset(ends) for *ends, when in truth.edges(data="epochs") if epoch in when}
        assert set(map(frozenset, table[["regulator", "target"]].values)) == planted
    dnk.report(result, tmp_path / "report.html")
    assert 'alt="Context liver"' in (tmp_path / "report.html").read_text("utf-8")


def test_a_solver_that_is_cut_short_says_so(monkeypatch):
    course = dnk.simulate.rewiring(lagged=False, times=4, series=20, epochs=2)[0]
    monkeypatch.setattr(joint_lasso, "_MOST_ROUNDS", 2)
    monkeypatch.setattr(time_varying, "TOLERANCE", -1.0)
    for result in (
        dynamic.multitask(course, sparsity=0.05, sharing=0.01),
        dynamic.tesla(course, sparsity=0.1, fusion=0.1),
    ):
        assert not result.converged.all()
        assert any("did not converge" in caution for caution in dnk.cautions(result))


def test_a_delayed_effect_needs_its_lag_and_a_prior_can_forbid_it():
    values = np.random.default_rng(0).normal(size=(4, 3, 40))
    values[1, :, 2:] -= 1.5 * values[0, :, :-2]
    course = labelled_course(values, list("ABCD"), "A delayed edge")
    assert dynamic.edge_table(dynamic.autoregression(course)).empty
    table = dynamic.edge_table(dynamic.autoregression(course, lags=2))
    assert table[["regulator", "target", "sign"]].values.tolist() == [["A", "B", -1]]
    forbidden = nx.DiGraph([("A", "B", {"weight": 0})])
    assert dynamic.edge_table(dynamic.autoregression(course, lags=2, edge_prior=forbidden)).empty


def test_ode_recovers_the_decay_time_from_uneven_steps():
    random = np.random.default_rng(0)
    times = np.cumsum(random.choice([0.2, 1, 6], 60))
    values = random.normal(size=(4, 3, 60))
    for step, kept in enumerate(np.exp(-np.diff(times) / 2)):
        settled = kept * values[1, :, step] + (1 - kept) * values[0, :, step]
        values[1, :, step + 1] = settled + 0.05 * values[1, :, step + 1]
    course = labelled_course(values, list("ABCD"), "Relaxing").assign_coords(time=times)
    result = dynamic.ode(course)
    assert dynamic.edge_table(result)[["regulator", "target"]].values.tolist() == [["A", "B"]]
    assert result.decay_time.sel(target="B") == pytest.approx(2, rel=0.15)
    assert dnk.cautions(result) == []
    assert "uneven" in dnk.cautions(dynamic.autoregression(course))[0]
