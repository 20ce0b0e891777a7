import re

import holoviews as hv
import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from scipy import stats

import dynnetkit as dnk
from dynnetkit import coexpression as co
from dynnetkit.export._figure import drawn
from dynnetkit.plot._style import VERMILION


@pytest.fixture(scope="module")
def result(planted):
    return co.modules(planted, power=4)


def test_the_tree_has_every_join_and_its_bands(result):
    figure = dnk.plot.tree(result, module="blue")
    assert np.isnan(figure.Curve.I["height"]).sum() == 599
    assert figure.RGB.I.data.shape == (3, 600, 3)
    assert hv.render(figure).title.text == "Tree of 600 genes"


def test_only_cells_that_pass_the_fdr_are_marked(result):
    table = co.module_traits(result)
    cells = dnk.plot.module_traits(table).Labels.I["cell_text"]
    np.testing.assert_array_equal(["*" in c for c in cells], (table.fdr <= 0.05).values.ravel())
    r, p = np.array([re.findall(r"[-.\de]+", cell) for cell in cells], float).T
    np.testing.assert_allclose(r, table.correlation.values.ravel(), atol=0.005)
    np.testing.assert_allclose(p, table.p_value.values.ravel(), rtol=0.5)


def test_cells_have_readable_text_and_keep_r_when_small(result):
    table = co.module_traits(result)
    model = hv.render(dnk.plot.module_traits(table))
    light = to_rgba_array(model.renderers[0].glyph.color_mapper.palette)[:, :3] ** 2.2
    assert (light @ [0.2126, 0.7152, 0.0722] + 0.05).min() / 0.05 > 4.5  # WCAG's contrast to black
    many = table.isel(trait=np.arange(25) % 5)
    with drawn(dnk.plot.module_traits(many), 7, None) as sheet:
        cells = [float(text.get_text().split()[0].strip("*")) for text in sheet.axes[0].texts]
    np.testing.assert_allclose(cells, many.correlation.values.ravel(), atol=0.005)


def test_hubs_grow_with_their_connectivity_and_stand_off_other_edges(result, planted):
    graph = co.hub_network(result, planted, 1, top=16)
    figure = dnk.plot.hub_network(graph)
    genes, edges = figure.Points.I, figure.Segments.I
    assert np.corrcoef(genes["size"], [k for _, k in graph.nodes(data="k_within")])[0, 1] > 0.999
    assert genes["size"].max() > 2 * genes["size"].min()
    start, end = edges["x"] + 1j * edges["y"], edges["x1"] + 1j * edges["y1"]
    seen = ((genes["x"] + 1j * genes["y"])[:, None] - start) / (end - start)
    gaps = np.abs(seen.imag * np.abs(end - start))[np.abs(seen.real - 0.5) < 0.49]
    assert gaps.min() > 0.03


def test_a_choice_of_traits_keeps_the_fdr_of_all(result):
    table = co.module_traits(result)
    model = hv.render(dnk.plot.module_traits(table, traits=["diet", "weight"]))
    assert list(model.xaxis[0].major_label_overrides.values()) == [
        *(name for name in table.trait.values if name.startswith("diet")),
        "weight",
    ]
    assert f"over all {table.fdr.size} module–trait tests. 3 of 5" in model.above[0].text
    with pytest.raises(dnk.InputError, match="not among the traits"):
        dnk.plot.module_traits(table, traits="height")


def test_survival_curves_give_the_log_rank_test_and_the_numbers_at_risk():
    result = co.modules(dnk.simulate.coexpression(genes=200, modules=2, survival=True), power=4)
    figure = dnk.plot.kaplan_meier(co.eigengene_survival(result, 1))
    level, time, died = result.eigengene[0], result.survival_time, result.survival_event == 1
    halves = [level <= level.median(), level > level.median()]
    samples = [stats.CensoredData.right_censored(time[half], ~died[half]) for half in halves]
    p = float(hv.render(figure).title.text.split("= ")[1])
    assert p == pytest.approx(stats.logrank(*samples).pvalue, rel=0.05)
    for half, numbers in zip(halves, figure.Labels, strict=True):
        assert list(map(int, numbers["text"])) == [(time[half] >= t).sum() for t in numbers["x"]]


def test_boxes_show_each_groups_quartiles(result):
    boxes = dnk.plot.eigengene_by_trait(result, 1, "diet").Rectangles.I
    level = result.eigengene[0].to_series()
    groups = ((level - level.mean()) / level.std()).groupby(result.diet.values)
    np.testing.assert_allclose(boxes["y1"], groups.quantile(0.75), rtol=0.02)


def test_the_volcano_colours_the_genes_that_pass(planted):
    table = dnk.preprocess.differential(planted, "diet", control="chow")
    points = dnk.plot.volcano(table).Points.I
    red = table.gene[(table.fdr <= 0.05) & (table.difference > 0)].values
    assert len(red)
    assert set(points["Gene"][points["fill"] == VERMILION]) == set(red)


def test_the_overlap_heatmap_aligns_genes_by_label(planted, result):
    forward, backward = (
        dnk.plot.overlap_heatmap(result, co.topological_overlap(co.adjacency(co.correlate(x), 4)))
        for x in (planted, planted[::-1])
    )
    np.testing.assert_allclose(forward.Image.I.data, backward.Image.I.data, atol=1e-4)


def test_a_figure_of_the_wrong_result_is_refused(result):
    with pytest.raises(
        dnk.InputError, match=r"needs a result of dnk\.coexpression\.soft_threshold"
    ):
        dnk.plot.scale_free_fit(result)
    with pytest.raises(dnk.InputError, match="tree no longer fits"):
        dnk.plot.tree(result.isel(gene=slice(100)))
