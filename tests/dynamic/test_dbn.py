from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.dynamic._shared.candidates import KEPT, screened, screening_cautions
from dynnetkit.dynamic._shared.parent_sets import weigh_sets
from dynnetkit.dynamic._shared.transitions import transitions_of
from dynnetkit.simulate._dynamic import labelled_course


def course_of(values):
    return labelled_course(values, [f"g{i}" for i in range(len(values))], "A test")


def test_the_search_gives_the_evidence_of_the_joint_gaussian():
    random, rows = np.random.default_rng(0), 12
    terms, y = random.normal(size=(rows, 2, 6)), random.normal(size=rows)
    follows = np.arange(rows) % 6 > 0
    found = weigh_sets(terms, y, follows, np.array([0, 0, -1, -2, 0.5, 0]), 3)
    assert len(found.terms) == sum(len(list(combinations(range(4), n))) for n in range(4))
    neighbours = np.diag(1.0 * follows[1:], 1) + np.diag(1.0 * follows[1:], -1)
    for chosen, log_evidence in zip(found.terms, found.log_evidence, strict=True):
        x = terms[..., np.union1d(chosen, [0, 1])].reshape(rows, -1)
        covariances = [(1 + e**2) * np.eye(rows) - e * neighbours + x @ x.T for e in (0, 0.3, 0.6)]
        expected = [
            -np.linalg.slogdet(c)[1] / 2 - rows / 2 * np.log(y @ np.linalg.solve(c, y) + 0.01)
            for c in covariances
        ]
        assert log_evidence == pytest.approx(np.logaddexp.reduce(expected))


def test_a_circuit_is_recovered_with_its_signs_whatever_the_order_of_genes(tmp_path):
    course, truth = dnk.simulate.gene_circuit(genes=15, series=20)
    result = dnk.dynamic.dbn(course)
    assert dnk.dynamic.score(result, truth).average_precision > 0.6
    edges = dnk.dynamic.to_graph(result, threshold=0.9).edges
    signs = [
        sign == edges[a, b]["sign"] for a, b, sign in truth.edges(data="sign") if (a, b) in edges
    ]
    assert len(signs) > 5 and all(signs)
    backwards = dnk.dynamic.dbn(course[::-1]).edge_score
    assert abs(result.edge_score - backwards).max() < 1e-6
    dnk.save(result, tmp_path / "network.nc")
    xr.testing.assert_identical(result, dnk.load(tmp_path / "network.nc"))


def test_noise_and_independent_drifts_give_no_strong_edge():
    noise = np.random.default_rng(0).normal(size=(20, 4, 21))
    for values in (noise, noise.cumsum(axis=-1)):
        assert dnk.dynamic.dbn(course_of(values)).finding.startswith("No edge")


def test_a_bent_response_needs_the_kink_and_a_forbidden_edge_stays_out():
    values = np.random.default_rng(0).normal(size=(3, 4, 30))
    values[1, :, 1:] = np.abs(values[0, :, :-1]) + 0.5 * values[1, :, 1:]
    course, forbidden = course_of(values), nx.DiGraph([("g0", "g1", {"weight": 0})])
    assert dnk.dynamic.dbn(course).edge_score[0, 1] > 0.99
    assert dnk.dynamic.dbn(course, nonlinear=False).edge_score[0, 1] < 0.5
    assert dnk.dynamic.dbn(course, edge_prior=forbidden).edge_score[0, 1] == 0


def test_screening_keeps_a_parent_that_shows_only_beside_another():
    values = np.random.default_rng(0).normal(size=(900, 2, 31))
    values[0, :, 1:] = 10 * values[5, :, :-1] + values[7, :, :-1] + 0.3 * values[0, :, 1:]
    design = transitions_of(course_of(values))
    kept = screened(design, 0, np.zeros(900))
    assert len(kept) == KEPT and {5, 7} <= set(kept)
    assert "only the 100" in screening_cautions(design)[0]


@pytest.mark.parametrize(("size", "least"), [(10, 0.63), (100, 0.35)])
def test_dream4_networks_are_recovered(data, size, least):
    pairs = [
        (dnk.datasets.dream4(size, i), dnk.datasets.dream4_network(size, i)) for i in (1, 2, 3)
    ]
    scores = [dnk.dynamic.score(dnk.dynamic.dbn(course), truth) for course, truth in pairs]
    assert np.mean([each.average_precision for each in scores]) >= least
