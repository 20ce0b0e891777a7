import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import dynnetkit as dnk
from dynnetkit.dynamic._shared.convergence import diagnose
from dynnetkit.dynamic._shared.result import network_result
from dynnetkit.dynamic._shared.transitions import transitions_of

COURSE, TRUTH = dnk.simulate.raf()
IS_TRUE = nx.to_numpy_array(TRUTH) > 0
SCORES = np.round(0.7 * np.random.default_rng(0).random((11, 11)) + 0.3 * IS_TRUE, 1)  # with ties
RESULT = network_result(
    transitions_of(COURSE), "dynamic.dbn", SCORES, SCORES, SCORES > 1, parameters={}
)


@pytest.mark.parametrize(
    "truth",
    [TRUTH, nx.to_pandas_adjacency(TRUTH).iloc[::-1], nx.relabel_nodes(TRUTH, str.upper)],
    ids=["graph", "table", "upper case"],
)
def test_areas_are_those_of_scikit_learn(truth):
    scores, pairs = dnk.dynamic.score(RESULT, truth), ~np.eye(11, dtype=bool)
    ranked = IS_TRUE[pairs], SCORES[pairs]
    assert scores.auroc.item() == pytest.approx(roc_auc_score(*ranked))
    assert scores.average_precision.item() == pytest.approx(average_precision_score(*ranked))


def test_an_undirected_truth_scores_each_pair_once():
    pairs = np.triu_indices(11, 1)
    expected = roc_auc_score((IS_TRUE | IS_TRUE.T)[pairs], np.maximum(SCORES, SCORES.T)[pairs])
    assert dnk.dynamic.score(RESULT, nx.Graph(TRUTH)).auroc.item() == pytest.approx(expected)


def test_a_truth_that_cannot_rank_is_refused():
    for truth, message in ((nx.complete_graph(TRUTH), "All"), (nx.path_graph(3), "match")):
        with pytest.raises(dnk.InputError, match=message):
            dnk.dynamic.score(RESULT, truth)


def test_the_diagnosis_counts_repeats_once_and_sees_chains_that_disagree():
    draws = np.random.default_rng(0).normal(size=(4, 320, 50)).repeat(10, axis=1)
    assert np.median(diagnose(draws).effective_samples) == pytest.approx(1280, rel=0.15)
    draws[0] += 1.5
    assert (diagnose(draws).r_hat > 1.1).all()
