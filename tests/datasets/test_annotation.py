import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit import datasets
from dynnetkit.datasets import _annotation

pytestmark = [
    pytest.mark.usefixtures("data"),
    pytest.mark.filterwarnings("ignore::dynnetkit.Caution"),
]


def test_ensembl_and_entrez_ids_are_recognised():
    for ids in (["ENSG00000141510.17", "ENSG00000136997"], [7157, 4609]):
        expr = xr.DataArray([[1.0], [2.0]], {"gene": ids, "sample": ["s"]})
        assert datasets.add_symbols(expr).symbol.values.tolist() == ["TP53", "MYC"]
    with pytest.raises(dnk.InputError, match="organism="):
        datasets.add_symbols(expr.assign_coords(gene=[1, 2]))


def test_other_organisms_come_from_string():
    assert datasets.symbols("ecoli")["b0002"] == "thrA"
    assert "thrA" in datasets.gene_sets(511145, "GO")["Threonine metabolic process (GO:0006566)"]
    for call, cause in [
        (lambda: datasets.regulators("yeast"), "read_network"),
        (lambda: datasets.gene_sets("yeast", "hallmarks"), "human and mouse"),
        (lambda: datasets.symbols("unicorn"), "taxon number"),
    ]:
        with pytest.raises(dnk.InputError, match=cause):
            call()


def test_the_mouse_borrows_human_regulators_and_is_told_so():
    with pytest.warns(dnk.Caution, match="human regulators"):
        assert datasets.regulators("mouse").has_edge("Trp53", "Cdkn1a")


def test_p53_leads_the_irradiated_cells_and_myc_then_e2f_the_t_cells():
    targets = datasets.regulators()
    at_4 = dnk.response.regulators(datasets.irradiation(), targets).sel(time=4)
    assert at_4.score.idxmax() == "TP53" and at_4.fdr.sel(regulator="TP53") < 0.05
    cells = dnk.response.regulators(datasets.tcell_activation(), targets)
    assert cells.regulator.values[:3].tolist() == ["MYC", "E2F1", "E2F4"]
    assert cells.peak_time[0] < cells.peak_time[1] and cells.responds[:3].all()


def test_patients_whose_melanoma_shrank_lived_longer():
    expr = datasets.melanoma()
    died = expr.survival_event.groupby("response").mean()
    assert died.sel(response="PRCR") < 0.3 < 0.7 < died.sel(response="PD")


def test_the_table_of_symbols_is_parsed_once(tmp_path, monkeypatch):
    parsed, table = [], tmp_path / "table.rda"
    monkeypatch.setattr(
        _annotation, "_parse_ensembl_table", lambda file: parsed.append(file) or {"7157": "TP53"}
    )
    in_a_new_process = _annotation._ensembl_symbols.__wrapped__
    monkeypatch.setenv("DYNNETKIT_CACHE", str(tmp_path))
    table.write_text("one release")
    assert in_a_new_process(table) == in_a_new_process(table) == {"7157": "TP53"}
    assert len(parsed) == 1
    next(tmp_path.glob("symbols/*")).write_text("{broken")
    assert in_a_new_process(table) == {"7157": "TP53"}
    table.write_text("another release")
    monkeypatch.setenv("DYNNETKIT_CACHE", str(table))  # nothing can be written there
    assert in_a_new_process(table) == {"7157": "TP53"}
    assert len(parsed) == 3
