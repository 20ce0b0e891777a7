import holoviews as hv
import numpy as np
import pytest

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from dynnetkit.export._catalogue import entry_for


@pytest.fixture(scope="module")
def found():
    course, targets = dnk.simulate.response(genes=600)
    with quietly():
        modules = dnk.coexpression.modules(course, 6, min_size=10)
        return dnk.response.genes(course), modules, dnk.response.regulators(course, targets)


def test_the_figures_show_the_results_numbers(found):
    genes, modules, regulators = found
    passes = genes.responds & (genes.time_fdr <= 0.05) & (genes.log_fold_change > 0)
    rising = dnk.plot.response_counts(genes).get(0).dimension_values(1)
    np.testing.assert_array_equal(rising, passes.sum("gene")[1:])
    assert len(dnk.plot.response_volcano(genes, time=4).get(1)) == passes.sel(time=4).sum()
    dots = dnk.plot.regulator_heatmap(regulators, top=30).traverse(specs=[hv.Points])[0]
    assert len(dots) == (regulators.fdr <= 0.05).sum()
    treated = dnk.plot.eigengene_curves(modules, 1).traverse(specs=[hv.Curve])[1]
    np.testing.assert_allclose(treated.dimension_values(1), modules.eigengene[0, 3:].mean("sample"))
    with pytest.raises(dnk.InputError, match="Use 1, 2, 4"):
        dnk.plot.regulator_ranking(regulators, time=3)


def test_the_figures_say_what_their_fdr_covers(found):
    genes, modules, regulators = found
    families = {
        f"{genes.sizes['gene']} genes": (
            genes,
            "response_heatmap response_counts response_volcano",
        ),
        f"{modules.sizes['module']} modules": (modules, "eigengene_heatmap eigengene_curves"),
        f"{len(regulators.score)} regulators": (regulators, "regulator_heatmap regulator_ranking"),
    }
    for family, (result, names) in families.items():
        for name in names.split():
            assert f"over {family}" in hv.render(getattr(dnk.plot, name)(result)).above[0].text


def test_each_result_has_its_figures_and_a_table(found):
    for result, figure in zip(found, ("Response", "Eigengene", "Regulator"), strict=True):
        figures = entry_for(result).figures
        assert hv.render(figures[f"{figure} heatmap"](result)).renderers
        assert len(dnk.table(result)) >= 30
