import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from dynnetkit.coexpression._wgcna.adjacency import soften
from dynnetkit.coexpression._wgcna.linkage import average_linkage, leaf_positions
from dynnetkit.coexpression._wgcna.matrices import block_means, connectivity_of, mirror
from dynnetkit.coexpression._wgcna.tom import to_overlap
from dynnetkit.coexpression._wgcna.tree_cut import branches_at


def correlations(genes, seed=0):
    return np.corrcoef(np.random.default_rng(seed).normal(size=(genes, 8))).astype(np.float32)


@pytest.mark.parametrize("power", [1, 6, 2.5])
def test_weights_follow_their_formulas(power):
    r = correlations(20)
    bases = {"unsigned": np.abs(r), "signed": (1 + r) / 2, "signed hybrid": r.clip(min=0)}
    for network, base in bases.items():
        expected = base**power * (1 - np.eye(20))
        np.testing.assert_allclose(soften(r.copy(), power, network), expected, atol=1e-6)


@pytest.mark.parametrize("keep_sign", [False, True])
def test_overlap_in_one_buffer_follows_its_formula(keep_sign):
    weights = soften(correlations(700), 3, "unsigned", keep_sign=keep_sign)
    a = weights.astype(float)
    k = np.abs(a).sum(axis=1)
    expected = np.abs(a @ a + a) / (np.minimum.outer(k, k) + 1 - np.abs(a))
    np.fill_diagonal(expected, 1)
    found = mirror(to_overlap(weights, connectivity_of(weights)))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([2, 3, 40, 600]))
def test_linkage_equals_scipy_and_keeps_the_similarities(seed, genes):
    similarity = mirror(correlations(genes, seed))
    np.fill_diagonal(similarity, 1)
    before = similarity.copy()
    expected = hierarchy.linkage(squareform(1 - before.astype(float)), "average")
    tree = average_linkage(similarity)
    np.testing.assert_allclose(tree.height, expected[:, 2], atol=1e-6)
    np.testing.assert_array_equal(similarity, before)
    ours = np.column_stack([tree.children, tree.height, expected[:, 3]])
    np.testing.assert_allclose(hierarchy.cophenet(ours), hierarchy.cophenet(expected), atol=1e-6)
    np.testing.assert_array_equal(np.argsort(leaf_positions(tree)), hierarchy.leaves_list(ours))
    flat = hierarchy.fcluster(expected, 0.5, "distance")
    assert adjusted_rand_score(branches_at(tree, 0.5), flat) == 1


def test_linkage_ends_when_everything_ties():
    tree = average_linkage(np.zeros((50, 50), np.float32))
    assert sorted(tree.children.ravel()) == list(range(98))
    assert (tree.height == 1).all()


def test_block_means_leave_out_the_diagonal():
    matrix = np.array([[1, 0.2, 0.4, 0], [0.2, 1, 0, 0], [0.4, 0, 1, 0.6], [0, 0, 0.6, 1]])
    np.testing.assert_allclose(block_means(matrix, np.arange(4), 2), [[0.2, 0.1], [0.1, 0.6]])
