import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk
from dynnetkit import coexpression as co

allow_cautions = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


def test_only_the_lost_module_is_not_preserved_whatever_the_order_and_names(pair, found):
    first, second = pair
    table = co.module_preservation(found, first, second, permutations=50)
    assert (table.z_summary > 5).values.tolist() == [True, True, False, True]
    assert table.median_rank.argmax(...) == {"module": 2}
    assert table.p_value[2] > 0.05
    renamed = second.assign_coords(symbol=second.gene, gene=np.arange(400).astype(str))
    again = co.module_preservation(found, first, renamed[::-1], permutations=50)
    xr.testing.assert_allclose(table, again)


@allow_cautions
def test_gaps_do_not_pass_for_preservation(pair, found):
    random = np.random.default_rng(0)
    noise = pair[1].copy(data=random.normal(size=pair[1].shape))
    table = co.module_preservation(found, pair[0], noise.where(random.random(noise.shape) > 0.3))
    assert (abs(table.z_summary) < 2).all()
    assert "0 of 4 modules are strongly preserved (Zsummary > 10) and 0 moderately" in table.finding


def test_a_module_that_the_test_data_lack_is_named(pair, found):
    with pytest.warns(dnk.Caution) as raised:
        table = co.module_preservation(found, pair[0], pair[1][found.label != 2], permutations=10)
    assert "Too few shared genes to test blue." in [str(one.message) for one in raised]
    assert table.z_summary.isnull().values.tolist() == [False, True, False, False]


def test_the_consensus_keeps_what_both_sets_have(pair, found):
    first, second = pair
    both = co.consensus_modules({"a": first, "b": second[::-1]}, 4, min_size=20)
    assert adjusted_rand_score(first.planted.where(first.planted != 3, 0), both.label) > 0.85
    assert both.kme.dims == ("data_set", "gene", "module")
    twice = co.consensus_modules([first, first], 4, min_size=20, min_kme=0.3)
    assert (twice.label == found.label).all()
    overlaps = [co.topological_overlap(co.adjacency(co.correlate(x), 4)).overlap for x in pair]
    ours, theirs = (np.log(np.quantile(o.values[np.triu_indices(400, 1)], 0.95)) for o in overlaps)
    assert_allclose(both.calibration_exponent, [1, ours / theirs], rtol=1e-3)


@allow_cautions
def test_the_consensus_names_genes_that_a_set_cannot_use(pair):
    second = pair[1][1:].copy()
    second[0] = 1.5
    both = co.consensus_modules([pair[0], second], 4)
    assert both.dropped.values[:3].tolist() == ["not in all", "constant", ""]
    noise = dnk.simulate.coexpression_pair(genes=400, samples=10, modules=0, lost=[])
    assert co.consensus_modules(noise).sizes["module"] == 0


def test_the_overlap_table_is_fishers_test(pair, found):
    table = co.module_overlap(found, pair[0].planted[::-1])
    ours, theirs = found.label.values == 2, pair[0].planted.values == 2
    counts = stats.contingency.crosstab(ours, theirs).count
    assert_allclose(table.p_value[2, 2], stats.fisher_exact(counts, alternative="greater").pvalue)
    assert_allclose(table.jaccard[2, 2], (ours & theirs).sum() / (ours | theirs).sum())
    assert_allclose(table.adjusted_rand_index, adjusted_rand_score(found.label, pair[0].planted))


def test_rewiring_is_found_and_a_change_of_level_is_not(pair):
    first, second = pair
    table = co.differential_connectivity(first, second, 2, permutations=99)
    k = [(np.corrcoef(one) ** 2).sum(axis=1) - 1 for one in pair]
    assert_allclose(table.difference, k[0] / k[0].max() - k[1] / k[1].max(), atol=1e-5)
    passing = table.planted.values[table.fdr <= 0.05]
    assert len(passing) > 15
    assert (passing == 3).mean() > 0.9
    first, second = dnk.simulate.coexpression_pair(genes=200, samples=40, lost=[])
    shifted = second.copy(data=3 * second.values + 5 * (second.planted.values == 1)[:, None])
    assert co.differential_connectivity(first, shifted, 4, permutations=49).fdr.min() > 0.05


def test_new_samples_get_the_eigengenes_of_known_modules(pair, found):
    first, second = pair
    assert_allclose(
        co.project_eigengenes(found, first, first).eigengene, found.eigengene, atol=1e-9
    )
    projected = co.project_eigengenes(found, first, second)
    own = co.module_eigengenes(second, found.label.where(found.label != 3, 0)).eigengene
    assert xr.corr(projected.eigengene, own, "sample").min() > 0.99
    assert co.module_traits(projected, "weight").finding.startswith("Turquoise tracks")
    with pytest.warns(dnk.Caution, match='scale="own"'):
        co.project_eigengenes(found, first, second + 10)
    rescaled = co.project_eigengenes(found, first, 2 * first + 10, scale="own")
    assert_allclose(rescaled.eigengene, found.eigengene, atol=1e-9)


def test_bad_input_names_the_cause(pair, found):
    first, second = pair
    strangers = second.assign_coords(gene=[f"x{i}" for i in range(400)])
    for call, message in (
        (lambda: co.module_preservation(found, first, strangers), "G001.*x0"),
        (lambda: co.consensus_modules(first), "two or more"),
        (lambda: co.consensus_modules(pair, minimum=3), "'minimum' is not known"),
        (lambda: co.project_eigengenes(found, first, second[:, :1], scale="own"), "at least 3"),
        (lambda: co.differential_connectivity(first, second[:, :3]), "at least 4 samples"),
    ):
        with pytest.raises(dnk.InputError, match=message):
            call()
