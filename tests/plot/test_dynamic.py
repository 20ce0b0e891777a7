import holoviews as hv
import numpy as np
import pytest

import dynnetkit as dnk
from dynnetkit.plot._style import BLUE, VERMILION
from tests.dynamic.test_nhdbn import flipping
from tests.explore.test_dynamic import TRUTH

COURSE = flipping(13, 2).assign_coords(symbol=("gene", ["a{", "", "c"]))


@pytest.fixture(scope="module")
def scan():
    return dnk.dynamic.nhdbn(COURSE, changepoint_prior=[0, 0.05], tolerance=0.05)


def test_every_figure_draws_and_exports_for_each_model(scan, tmp_path):
    figures = [dnk.plot.area_by_prior(dnk.dynamic.score(scan, TRUTH))]
    for result in (scan.isel(changepoint_prior=1), dnk.dynamic.dbn(COURSE)):
        scores = dnk.dynamic.score(result, TRUTH)
        figures += [
            dnk.plot.dynamic_network(result, threshold=1),
            dnk.plot.edge_heatmap(result, scores=scores),
            dnk.plot.changepoint_traces(result, COURSE),
            dnk.plot.edge_coefficient(result, time=3),
            dnk.plot.roc_curve(scores),
            dnk.plot.precision_recall(scores),
            dnk.plot.chain_traces(result),
            dnk.plot.chain_agreement(result),
        ]
    assert all(hv.render(figure).title.text for figure in figures)
    for figure in figures[:9]:
        dnk.export.figure(figure, tmp_path / "figure.svg")


def test_figures_show_the_flip(scan):
    result = scan.isel(changepoint_prior=1)
    for time, color in ((2, BLUE), (11, VERMILION)):
        edges = dnk.plot.dynamic_network(result, time=time, threshold=0.95).get(0)
        assert set(edges["ink"]) == {color}
    bars = dnk.plot.changepoint_traces(result, COURSE).get(0)
    assert bars["end"][np.argmax(bars["top"] - bars["y"])] == 7
    line = dnk.plot.edge_coefficient(result, "a{", "B").get(2)
    np.testing.assert_array_equal(line["low"], result.coefficient.sel(regulator="A", target="B"))


def test_several_priors_and_unknown_genes_are_explained(scan):
    with pytest.raises(dnk.InputError, match=r"\.sel\(changepoint_prior"):
        dnk.plot.dynamic_network(scan)
    with pytest.raises(dnk.InputError, match="No gene is called Z"):
        dnk.plot.edge_coefficient(scan.isel(changepoint_prior=0), "Z")


def test_candidates_are_dashed_and_counted(scan):
    result = scan.isel(changepoint_prior=1)
    best = result.edge_score == result.edge_score.max()
    figure = dnk.plot.dynamic_network(result.assign(edge_supported=best), threshold=0)
    assert hv.render(figure).title.text == "Network: 1 supported edge, 5 candidates"
    assert (figure.Segments.I["dash"] == "dashed").sum() == 5
