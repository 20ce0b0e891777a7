import networkx as nx
import numpy as np
import pytest
from scipy import linalg

import dynnetkit as dnk
from dynnetkit.simulate._tipping import _MODES, five_node_rates


def test_the_eight_node_model_has_the_stationary_covariance_of_its_steps():
    course, _ = dnk.simulate.eight_node(replicates=20_000)
    for time in (1, 20):
        q = 0.96 ** (1 / course.parameter.sel(time=time).item())
        rates = np.diag([-0.4 * q, -0.8, -1, -1.2, -1.4, -1.6, -1.8, -2])
        step = linalg.expm(_MODES @ rates @ np.linalg.inv(_MODES))
        expected = linalg.solve_discrete_lyapunov(step, 0.25 * np.eye(8))
        np.testing.assert_allclose(np.cov(course.sel(time=time)), expected, rtol=0.05, atol=0.03)


@pytest.mark.parametrize("p", [0.4, 0.01])
def test_the_five_node_model_rests_with_the_stated_eigenvalue(p):
    rest = np.array([1.0, 0, 1, 3, 2])[:, None]
    np.testing.assert_allclose(five_node_rates(rest, p), 0, atol=1e-10)
    jacobian = five_node_rates(rest + 1e-7 * np.eye(5), p) / 1e-7
    assert np.linalg.eigvals(jacobian).real.max() == pytest.approx(-30 * p, rel=1e-3)


def test_the_planted_module_is_connected_and_swings_only_in_the_case_arm():
    course, network = dnk.simulate.tipping_course(genes=60, module=9, replicates=2000, control=True)
    assert nx.is_connected(network.subgraph(course.gene.values[course.planted]))
    variance = course[course.planted.values].groupby("group").var().mean("gene")
    expected = [1, 1, 1, 1, 1 + 16 / 9, 17, 1, 1, 1]
    np.testing.assert_allclose(variance.sel(group="case"), expected, rtol=0.1)
    np.testing.assert_allclose(variance.sel(group="control"), 1, rtol=0.1)
