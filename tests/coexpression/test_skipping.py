import threading

import numpy as np
import pytest

import dynnetkit as dnk
from dynnetkit.coexpression._wgcna import tom as overlap
from dynnetkit.coexpression._wgcna import tom_skipping as skipping
from dynnetkit.coexpression._wgcna.adjacency import soften


@pytest.fixture
def small_sizes(monkeypatch):
    """Makes a small network take the path of a large one."""

    def shrink():
        monkeypatch.setattr(overlap, "_FEWEST_GENES_TO_SKIP", 100)
        for name, size in (("_TILE", 64), ("_STRETCH", 32), ("_LANDMARKS", 150)):
            monkeypatch.setattr(skipping, name, size)

    return shrink


@pytest.mark.parametrize(("power", "keep_sign"), [(4, False), (6, False), (5, True)])
def test_skipping_stays_within_its_bound(small_sizes, power, keep_sign):
    r = np.corrcoef(dnk.simulate.coexpression(genes=600, samples=200), dtype=np.float32)
    weights = soften(np.ascontiguousarray(r), power, "unsigned", keep_sign=keep_sign)
    k = overlap.connectivity_of(weights)
    exact = overlap.mirror(overlap.to_overlap(weights.copy(), k))
    small_sizes()
    assert skipping.Plan(weights, k).share_skipped > 0.3
    error = np.abs(overlap.mirror(overlap.to_overlap(weights, k)) - exact)
    assert 0 < error.max() <= skipping.TOLERANCE


def test_skipping_keeps_the_labels_and_can_be_cancelled(small_sizes):
    expr = dnk.simulate.coexpression(genes=600, samples=200, modules=5, rng=1)
    exact = dnk.coexpression.modules(expr, 6)
    small_sizes()
    assert (dnk.coexpression.modules(expr, 6).label == exact.label).all()
    cancel, stages = threading.Event(), []

    def report(stage, done, total):
        stages.append(stage)
        if stage == overlap.PRODUCT:
            cancel.set()

    with dnk.watch(report, cancel), pytest.raises(dnk.Cancelled):
        dnk.coexpression.modules(expr, 6)
    assert stages.count(overlap.PRODUCT) == 1


def test_reordering_in_place():
    random = np.random.default_rng(0)
    matrix, order = random.random((40, 40)), np.append(0, 1 + random.permutation(39))
    expected = matrix[np.ix_(order, order)]
    skipping.reorder(matrix, order)
    np.testing.assert_array_equal(matrix, expected)
