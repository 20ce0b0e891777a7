"""The answers of R WGCNA 1.72 on the female liver data."""

import numpy as np
import pytest

from dynnetkit import coexpression as co
from dynnetkit.coexpression._wgcna.colors import color_names, color_values

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")

SIGNED_BICOR = {"power": 12, "network": "signed", "correlation": "bicor", "max_outliers": 0.1}
R_DEFAULTS = {
    "power": 6,
    "min_size": 20,
    "merge_height": 0.15,
    "overlap": "signed",
    "pam_respects_tree": True,
    "reassign_threshold": 1e-6,
}


@pytest.fixture(scope="module")
def tutorial(liver):
    return co.modules(liver, power=6)


@pytest.fixture(scope="module")
def overlap_and_tree(liver):
    overlap = co.topological_overlap(co.adjacency(co.correlate(liver), 6))
    return overlap, co.build_tree(overlap)


@pytest.mark.parametrize(
    ("name", "options"),
    [("tutorial", {"power": 6}), ("signed_bicor", SIGNED_BICOR), ("all_defaults", R_DEFAULTS)],
)
def test_labels_match_gene_for_gene(liver, reference, name, options):
    result, expected = co.modules(liver, **options), reference(f"wgcna/labels_{name}.csv")
    np.testing.assert_array_equal(result.unmerged_label, expected.unmerged)
    np.testing.assert_array_equal(result.label, expected.merged)
    np.testing.assert_array_equal(result.color, expected.merged_colour)


@pytest.mark.parametrize("deep_split", range(5))
def test_deep_splits(overlap_and_tree, reference, deep_split):
    overlap, tree = overlap_and_tree
    expected = reference("wgcna/labels_deepsplit.csv")
    modes = {"pam": {}, "pamdendro": {"pam_respects_tree": True}, "nopam": {"pam": False}}
    for mode, options in modes.items():
        cut = co.cut_tree(tree, overlap, deep_split=deep_split, cut_height=None, **options)
        np.testing.assert_array_equal(cut.label, expected[f"ds{deep_split}_{mode}"])


@pytest.mark.parametrize(
    ("network", "fitting", "power"),
    [("unsigned", 6, 6), ("signed", np.nan, 12), ("signed hybrid", 14, 6)],
)
def test_scan(liver, reference, network, fitting, power):
    expected = reference(f"wgcna/soft_threshold_{network.replace(' ', '_')}.csv")
    scan = co.soft_threshold(liver, expected.Power, network=network)
    expected["signed"] = -np.sign(expected.slope) * expected["SFT.R.sq"]
    columns = {"r_squared": "signed", "slope": "slope"}
    columns |= {f"{name}_connectivity": f"{name}.k." for name in ("mean", "median", "max")}
    for ours, theirs in columns.items():
        np.testing.assert_allclose(scan[ours], expected[theirs], rtol=0, atol=1e-4)
    np.testing.assert_array_equal([scan.fitting_power, scan.suggested_power], [fitting, power])


def test_overlaps_and_tree(liver, overlap_and_tree, reference):
    unsigned, tree = overlap_and_tree
    signed = co.topological_overlap(co.adjacency(co.correlate(liver), 6, keep_sign=True))
    for name, found in (("unsigned", unsigned), ("signedTOM_unsignednet", signed)):
        expected = reference(f"wgcna/tom_{name}_first100.csv", index_col=0)
        np.testing.assert_allclose(found.overlap[:100, :100], expected, atol=2e-6)
    heights = reference("wgcna/tree_tutorial.csv").height
    np.testing.assert_allclose(tree.tree_height, heights, atol=2e-6)


def test_eigengenes_and_traits(tutorial, reference):
    names = [f"ME{color}" for color in tutorial.module_color.values]
    expected = reference("wgcna/eigengenes.csv", index_col=0)[names]
    np.testing.assert_allclose(tutorial.eigengene.T, expected, atol=1e-8)
    table = co.module_traits(tutorial)
    r = reference("wgcna/module_trait_cor.csv", index_col=0).loc[names]
    p = reference("wgcna/module_trait_p_pairwise_n.csv", index_col=0).loc[names]
    np.testing.assert_allclose(table.correlation, r, atol=1e-8)
    np.testing.assert_allclose(table.student_p_value, p, rtol=1e-6)
    assert table.finding.startswith("Brown tracks weight_g (r = 0.59")


def test_intramodular_connectivity(liver, tutorial, reference):
    found, expected = (
        co.intramodular_connectivity(tutorial, liver),
        reference("wgcna/gene_stats.csv"),
    )
    for ours, theirs in (("k_total", "kTotal"), ("k_within", "kWithin"), ("k_difference", "kDiff")):
        np.testing.assert_allclose(found[ours], expected[theirs], atol=2e-4)
    assigned = found.label.values > 0
    np.testing.assert_allclose(found.own_kme[assigned], expected.kME_own[assigned], atol=1e-5)


def test_colors(reference):
    expected = reference("wgcna/colours.csv")
    np.testing.assert_array_equal(color_names(expected.label.to_numpy()), expected.colour)
    np.testing.assert_array_equal(color_values(expected.label.to_numpy()), expected.hex)
