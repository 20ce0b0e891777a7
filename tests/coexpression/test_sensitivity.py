import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk
from dynnetkit import coexpression as co
from dynnetkit.coexpression._stability import _inherit


def test_true_members_are_stable_and_strays_are_not(pair, found):
    table = co.module_stability(found, pair[0], resamples=8)
    is_stray = (found.label > 0) & (found.planted == 0)
    assert table.stability[abs(found.kme).max("module") > 0.7].mean() > 0.97
    assert table.stability[is_stray].mean() < 0.7
    with pytest.raises(dnk.InputError, match="must leave some out"):
        co.module_stability(found, pair[0], share=1)


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_modules_of_noise_are_unstable():
    noise = dnk.simulate.coexpression(genes=400, samples=12, modules=0)
    table = co.module_stability(co.modules(noise, 6, alpha=1), noise, resamples=5)
    assert table.sizes["module"] > 1
    assert table.jaccard.max() < 0.6


def test_the_flow_holds_the_modules_of_each_power(pair, found):
    flow = co.power_flow(found, pair[0], [2, 7])
    assert (flow.label.sel(power=4) == found.label).all()
    other = co.modules(pair[0], 7, min_size=20).label
    assert adjusted_rand_score(flow.label.sel(power=7), other) == 1
    assert flow.agreement.sel(power=7) == pytest.approx(adjusted_rand_score(found.label, other))


def test_after_a_split_the_larger_part_keeps_the_label():
    earlier, now = np.array([5, 5, 5, 2, 2, 0, 0]), np.array([2, 2, 3, 1, 1, 4, 0])
    assert _inherit(now, earlier, 6).tolist() == [5, 5, 6, 2, 2, 7, 0]
