"""Each stage takes its options from the result before it."""

import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit import coexpression as co

SIGNED = {"network": "signed", "correlation": "bicor"}


@pytest.fixture(scope="module")
def stages(planted):
    weights = co.adjacency(co.correlate(planted, correlation="bicor"), 9, network="signed")
    tom = co.topological_overlap(weights)
    cut = co.cut_tree(co.build_tree(tom), tom, min_size=20)
    return cut, co.merge_modules(planted, co.trim_modules(planted, cut))


def test_a_chain_of_stages_gives_the_modules_and_hubs_of_one_call(planted, stages):
    whole, (_, merged) = co.modules(planted, 9, min_size=20, **SIGNED), stages
    assert dnk.parameters(merged).items() >= {**SIGNED, "min_size": 20}.items()
    xr.testing.assert_equal(merged.label, whole.label)
    xr.testing.assert_allclose(merged.kme, whole.kme)
    xr.testing.assert_allclose(co.hubs(merged, planted), co.hubs(whole, planted), rtol=1e-4)
    by_stages, at_once = (co.module_significance(r, planted, "weight") for r in (merged, whole))
    xr.testing.assert_allclose(by_stages, at_once, rtol=1e-4)


def test_trimming_a_signed_result_drops_the_genes_that_run_the_other_way(planted):
    result = co.modules(planted, 9, **SIGNED)
    lumped = result.assign(label=planted.planted.variable)
    trimmed = co.trim_modules(planted, lumped)
    own = [trimmed.kme.sel(module=m).values[trimmed.label == m] for m in trimmed.module.values]
    assert np.concatenate(own).min() > 0
    assert (co.trim_modules(planted, lumped, network="unsigned").label > 0).sum() > len(
        np.concatenate(own)
    )


@pytest.mark.filterwarnings("ignore:With this many samples")  # the labels fit other data badly
def test_other_data_with_the_same_ids_are_refused(planted, stages):
    other = dnk.simulate.coexpression(genes=600, samples=60, modules=4, rng=1)
    for result in (co.modules(planted, 6), *stages):
        assert co.hubs(result, planted.round(4)[::-1, ::-1], top=1).sizes["gene"] > 0
        for function in (co.hubs, co.intramodular_connectivity):
            with pytest.raises(dnk.InputError, match="not the data in which"):
                function(result, other)
        with pytest.raises(dnk.InputError, match="not the data in which"):
            co.screen_hubs(result, other, "weight")
        assert co.hubs(co.module_eigengenes(other, result), other, top=1).sizes["gene"] > 0
