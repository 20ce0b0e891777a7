import holoviews as hv
import numpy as np
import pytest

import dynnetkit as dnk
from dynnetkit.core.results import quietly

FIGURES = ("curves", "index", "parts", "null", "influence", "heatmap")


@pytest.fixture(scope="module")
def results():
    course, network = dnk.simulate.tipping_course(genes=150, module=20, control=True, rng=1)
    with quietly():
        return {
            "iscore": dnk.tipping.iscore(course, network, "control"),
            "untested": dnk.tipping.dnb(course[:, :3]),
            "landscape": dnk.tipping.landscape(course[:, :1], network),
        }


@pytest.mark.parametrize(("name", "time"), [("iscore", 1), ("untested", None), ("landscape", 6)])
def test_every_figure_draws_even_at_a_time_without_a_score(results, name, time):
    result = results[name]
    figures = [
        getattr(dnk.plot, f"tipping_{kind}")(result, **{} if kind == "parts" else {"time": time})
        for kind in FIGURES
    ]
    if "edge" in result.dims:
        figures.append(dnk.plot.tipping_network(result, time=time))
        figures.append(dnk.plot.tipping_local_network(result, "G001", time=time, period="before"))
    assert all(hv.render(figure).title.text for figure in figures)


def test_the_chosen_candidates_curve_is_lit(results, tmp_path):
    result = results["iscore"]
    figure = dnk.plot.tipping_index(result, time=5)
    parts = {element.label: element for element in figure}
    np.testing.assert_array_equal(parts["Chosen candidate"]["score"], result.candidate_score[2])
    np.testing.assert_array_equal(parts["Control arm"]["score"], result.control_score)
    dnk.export.figure(figure, tmp_path / "curves.svg")
    assert "Control arm" in (tmp_path / "curves.svg").read_text()


def test_the_tested_curve_has_its_own_band_and_marks_the_warnings(results):
    result = results["iscore"]
    figure = dnk.plot.tipping_curves(result)
    parts = {element.label: element for element in figure}
    np.testing.assert_array_equal(figure.Curve.I["score"], result.pair_score)
    assert parts["Early warning"]["step"].tolist() == np.flatnonzero(result.is_warning).tolist()
    assert (parts["Early warning"]["score"] > parts["Chance (95% of shuffles)"]["top"][0]).all()


def test_the_top_genes_are_drawn_in_both_arms(results):
    result = results["iscore"]
    parts = {element.label: element for element in dnk.plot.tipping_arms(result, top=5)}
    top = result.sel(gene=dnk.tipping.top_genes(result, top=5), time=6)
    assert parts["Case arm"]["score"][5] == pytest.approx(top.local_score.mean())
    assert parts["Control arm"]["score"][5] == pytest.approx(top.control_local_score.mean())
    assert top.local_score.mean() > 5 * top.control_local_score.mean()
    with pytest.raises(dnk.InputError, match="control arm"):
        dnk.plot.tipping_arms(results["untested"])


def test_nodes_stay_put_as_edges_change(results):
    calm, peak = (dnk.plot.tipping_network(results["iscore"], time=t) for t in (3, 6))
    np.testing.assert_array_equal(calm.Points.I.array(["x", "y"]), peak.Points.I.array(["x", "y"]))
    assert peak.Segments.I["width"].sum() > calm.Segments.I["width"].sum()


def test_an_unknown_time_or_gene_is_an_input_error(results):
    with pytest.raises(dnk.InputError, match="time=99"):
        dnk.plot.tipping_curves(results["iscore"], time=99)
    with pytest.raises(dnk.InputError, match="No gene is called Myc"):
        dnk.plot.tipping_local_network(results["iscore"], "Myc")
