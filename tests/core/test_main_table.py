from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk

SAVED = Path(__file__).parents[1] / "format1"


def load(name):
    return dnk.load(SAVED / f"{name}.nc")


def with_symbols(result, dim="gene"):
    return result.assign_coords(symbol=(dim, [name.lower() for name in result[dim].values]))


def test_every_kind_of_result_has_a_table():
    for path in SAVED.glob("*.nc"):
        if isinstance(result := dnk.load(path), xr.Dataset):
            frame = dnk.table(result)
            assert frame.columns.is_unique, path.stem
            assert len(frame) or "edge_score" in result, path.stem


def test_modules_list_genes_with_symbols_and_membership_by_colour():
    result = with_symbols(load("modules"))
    frame = dnk.table(result)
    assert list(frame)[:4] == ["gene", "symbol", "label", "color"]
    assert frame["symbol"].tolist() == result.symbol.values.tolist()
    np.testing.assert_array_equal(frame["kME blue"], result.kme.sel(module=2))


def test_tests_come_best_first_and_keep_their_labels():
    result = load("module_traits")
    frame = dnk.table(result)
    assert frame["p_value"].is_monotonic_increasing
    for row in frame.itertuples():
        cell = result.sel(module=row.module, trait=row.trait)
        assert (row.fdr, row.module_color) == (cell.fdr, cell.module_color)


def test_supported_edges_come_first_and_undirected_ones_once():
    result = with_symbols(load("nhdbn"), "target")
    weakest = result.edge_score.where(result.edge_score > 0).min()
    frame = dnk.table(result.assign(edge_supported=result.edge_score == weakest))
    assert len(frame) == 12
    assert frame["edge_score"][0] == weakest
    assert frame["edge_score"][1:].is_monotonic_decreasing
    assert frame["regulator_symbol"].equals(frame["regulator"].str.lower())
    assert len(dnk.table(result.assign_coords(directed=False))) == 6


def test_subnetworks_list_their_genes():
    result = with_symbols(load("cossy"))
    frame = dnk.table(result)
    assert frame["genes"].str.split(", ").map(len).tolist() == frame["subnetwork_size"].tolist()
    assert frame["genes"][0].startswith("g03, g05")


def test_an_unknown_kind_has_a_row_for_each_test():
    result = xr.Dataset(
        {"log_fold_change": (("gene", "time"), [[1, 2], [3, 4]]), "fdr": ("gene", [0.5, 0.01])},
        {"gene": ["a", "b"], "time": [0, 1], "stage": ("time", ["early", "late"])},
    )
    assert dnk.table(result).iloc[0].to_dict() == {
        "gene": "b",
        "log_fold_change early": 3,
        "log_fold_change late": 4,
        "fdr": 0.01,
    }
    with pytest.raises(dnk.InputError, match="not a DataArray"):
        dnk.table(result.fdr)
