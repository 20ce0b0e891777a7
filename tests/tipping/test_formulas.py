"""Each formula against a plain, slow statement of it."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import dynnetkit as dnk
from dynnetkit.core.stats.scaling import unit_vectors
from dynnetkit.tipping._dnb.ic_index import criticality, shrinkage
from dynnetkit.tipping._iscore.hmm import Model, baum_welch, forward_backward
from dynnetkit.tipping._iscore.local_networks import differ_from_control


def emissions(events, items, normal_rate, pre_rate):
    states = ((normal_rate, 10), (pre_rate, 3))
    return np.array([stats.betabinom.pmf(events, items, k * p, k * (1 - p)) for p, k in states])


def enumerated(density, switch):
    """P(pre-disease at each time), from every path of states. ``density`` is (state, time)."""
    move, times = np.array([[1 - switch, switch], [0.5, 0.5]]), density.shape[1]
    paths = np.array(list(product((0, 1), repeat=times)))
    weights = [
        np.prod(move[np.r_[0, path[:-1]], path] * density[path, np.arange(times)]) for path in paths
    ]
    return np.average(paths, axis=0, weights=weights)


def test_forward_backward_equals_the_enumeration_of_paths():
    random = np.random.default_rng(0)
    items = random.integers(0, 30, (7, 5))
    events = random.binomial(items, random.choice([0.05, 0.6], items.shape))
    ratio = np.exp(Model(0.07, 0.6, 0.15).log_ratio(events, items))
    posterior = forward_backward(ratio / (1 + ratio), 0.15)
    density = emissions(events, items, 0.07, 0.6)
    for chain in range(5):
        np.testing.assert_allclose(
            posterior[:, chain], enumerated(density[..., chain], 0.15), 1e-10
        )


def test_baum_welch_ends_at_a_fixed_point_of_its_update():
    random = np.random.default_rng(1)
    items = np.full((4, 30), 20)
    events = random.binomial(items, random.choice([0.15, 0.15, 0.9], items.shape))
    model = baum_welch(events, items, Model(0.05, 2 / 3, 0.1))
    density = emissions(events, items, model.normal_rate, model.pre_rate)
    pre = np.column_stack([enumerated(density[..., chain], 0.1) for chain in range(30)])
    for rate, start, weight in ((model.normal_rate, 0.05, 1 - pre), (model.pre_rate, 2 / 3, pre)):
        update = (30 * start + np.sum(weight * events / items)) / (30 + weight.sum())
        assert rate == pytest.approx(update, abs=1e-5)
        assert rate > start + 0.03


@pytest.mark.parametrize(("baseline", "summary"), [("previous", "mean"), ("earlier", "focused")])
def test_the_iscore_equals_its_definition(baseline, summary):
    course, network = dnk.simulate.tipping_course(genes=30, module=8, times=5, tipping_time=4)
    result = dnk.tipping.iscore(course, network, baseline=baseline, summary=summary)
    centred = course - course.mean("sample")
    past = centred.sel(time=[3] if baseline == "previous" else [1, 2, 3])
    now, before = (
        dict(zip(course.gene.values, x.values.reshape(30, -1), strict=True))
        for x in (centred.sel(time=4), past)
    )
    freedom = 5 * past.sizes["time"]

    def node_event(g):
        ratio = (now[g] @ now[g] / 5) / (before[g] @ before[g] / freedom)
        return ratio > stats.f.ppf(0.95, 5, freedom)

    def edge_event(a, b):
        z = [np.arctanh(abs(np.corrcoef(x[a], x[b])[0, 1])) for x in (now, before)]
        return z[0] - z[1] > stats.norm.ppf(0.95) * np.sqrt(1 / 3 + 1 / (freedom - 2))

    rates = [result[name].sel(candidate=4).item() for name in ("normal_rate", "pre_rate")]
    local, nodes = [], []
    for gene in course.gene.values:
        ego = nx.ego_graph(network, gene)
        events = [*map(node_event, ego), *(edge_event(*edge) for edge in ego.edges)]
        normal, pre = emissions(sum(events), len(events), *rates)
        local.append(0.1 * pre / (0.1 * pre + 0.9 * normal))
        nodes.append(len(ego))
    np.testing.assert_allclose(result.local_score.sel(time=4), local)
    power = 1 if summary == "mean" else 4
    expected = np.average(np.array(local) ** power, weights=nodes) ** (1 / power)
    assert result.score.sel(time=4).item() == pytest.approx(expected)
    assert result.candidate_score.sel(candidate=4, time=4) == result.score.sel(time=4)


def test_no_later_time_enters_a_candidates_curve(small):
    course, network = small
    whole, early = (dnk.tipping.iscore(x, network) for x in (course, course.sel(time=slice(6))))
    np.testing.assert_allclose(whole.candidate_score[:4, :6], early.candidate_score)


def test_leaving_a_replicate_out_equals_a_run_without_it(small):
    course, network = small
    without = course.copy()
    without[:, 2, 5] = np.nan
    for score in (lambda x: dnk.tipping.iscore(x, network), lambda x: dnk.tipping.dnb(x, None, 0)):
        expected = score(without).score[5].item()
        assert score(course).score_without[2, 5].item() == pytest.approx(expected, rel=0.01)


def test_the_composite_index_equals_its_parts(small):
    result = dnk.tipping.dnb(small[0], permutations=0).sel(time=6)
    inside, r = result.member.values, np.abs(np.corrcoef(small[0].sel(time=6)))
    within = r[np.ix_(inside, inside)][np.triu_indices(inside.sum(), 1)].mean()
    outside, deviation = r[np.ix_(inside, ~inside)].mean(), result.local_score[inside].mean()
    np.testing.assert_allclose([result.inside, result.outside], [within, outside], 1e-5)
    index = np.sqrt(inside.sum()) * deviation * within / outside
    np.testing.assert_allclose(result.score, index, 1e-5)
    variance = small[0].var("sample", ddof=1)
    relative = np.sqrt(variance.sel(time=6) / variance.drop_sel(time=6).mean("time"))
    np.testing.assert_allclose(result.local_score, relative, 0.05)  # less the slight moderation


def shrunk(rows, target):
    n = rows.shape[1]
    w = np.array([a * b for a, b in combinations(stats.zscore(rows, axis=1, ddof=1), 2)])
    r, variance = w.sum(1) / (n - 1), (n * (w**2).sum(1) - w.sum(1) ** 2) / (n - 1) ** 3
    weight = min(1, variance.sum() / ((r - target) ** 2).sum())
    return weight, weight * target + (1 - weight) * r


@pytest.mark.parametrize("shape", [(5, 9), (12, 4)])
def test_ic_and_its_shrinkage_follow_their_formulas(shape):
    random = np.random.default_rng(2)
    rows = random.normal(size=shape) + 2 * random.normal(size=shape[1])
    rows += random.normal(size=(shape[0], 1))
    for target in (0, 1):
        assert shrinkage(unit_vectors(rows), target) == pytest.approx(shrunk(rows, target)[0])
    expected = np.abs(shrunk(rows.T, 0)[1]).mean() / shrunk(rows, 1)[1].mean()
    assert criticality(rows) == pytest.approx(expected)


def test_the_landscape_score_equals_its_definition():
    course, network = dnk.simulate.tipping_course(genes=40, module=20, replicates=1, rng=1)
    normal = course.mean("time") + np.random.default_rng(0).normal(size=(40, 1))
    normal = normal.isel(sample=[0] * 20).assign_coords(sample=range(20))
    normal += np.random.default_rng(1).normal(size=normal.shape)
    result = dnk.tipping.landscape(course, network, reference=normal, top=5).sel(time=6)

    x, at = course.sel(time=6).values, {gene: i for i, gene in enumerate(course.gene.values)}
    r = np.corrcoef(normal)
    shift = np.abs(np.corrcoef(np.hstack([normal, x])) - r)
    z = np.abs(x[:, 0] - normal.values.mean(1)) / normal.values.std(1)
    edges = [(at[a], at[b]) for a, b in network.edges]
    own = nx.Graph(e for e in edges if shift[e] * 19 / (1 - r[e] ** 2) > stats.norm.ppf(0.95))
    expected = np.zeros(40)
    for g in (g for g in own if own.degree[g] >= 3):
        outside = np.mean([shift[a, b] for a in own[g] for b in own[a] if b != g])
        expected[g] = z[[g, *own[g]]].mean() * shift[g, list(own[g])].mean() / outside
    assert np.count_nonzero(expected) > 5
    np.testing.assert_allclose(result.local_score, expected)
    assert result.score == pytest.approx(np.sort(expected)[-5:].mean())
    assert np.isnan(result.p_value)


def test_centres_are_the_genes_that_differ_from_the_control():
    case, control = np.random.default_rng(3).normal(size=(2, 6, 3, 500))
    case[3:, :, :40] += 4
    chosen = differ_from_control(case, control)
    assert chosen[:40].all()
    assert chosen[40:].sum() <= 6


def test_turnover_counts_the_shifted_nodes_and_the_rewired_edges(small):
    course, network = small
    result, changed = dnk.tipping.iscore(course, network), course.copy()
    changed[course.planted.values, :, 6:] += np.random.default_rng(0).normal(0, 9, (6, 3))
    table = dnk.tipping.turnover(result, changed)
    ego = nx.ego_graph(network, table.gene.values[0])
    sides = (changed.sel(gene=list(ego), time=t) for t in (slice(5), slice(7, None)))
    before, after = (side.values.reshape(len(ego), -1) for side in sides)
    turned = stats.ttest_ind(before, after, axis=1, equal_var=False).pvalue <= 0.05
    assert (table.nodes[0], table.edges[0]) == (len(ego), ego.number_of_edges())
    assert table.node_turnover[0] == pytest.approx(turned.mean())
    assert table.edge_turnover.mean() > 0.5 > 0.2 > table.network_edge_turnover
