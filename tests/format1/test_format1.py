"""What release 0.1.0 saved opens whole, makes a report, and can be analysed further."""

import json
from pathlib import Path

import pytest
import xarray as xr

import dynnetkit as dnk
from tests.format1 import examples

FOLDER = Path(__file__).parent
SAVED = json.loads((FOLDER / "contents.json").read_text("utf-8"))


def load(name):
    return dnk.load(FOLDER / f"{name}.nc")


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_file_loads_whole_and_makes_a_report(name, tmp_path):
    result = load(name)
    found = examples.contents(result)
    assert found["attrs"] == SAVED[name]["attrs"]
    assert found["variables"].keys() == SAVED[name]["variables"].keys()
    for variable, (dims, shape, digest) in SAVED[name]["variables"].items():
        assert found["variables"][variable] == [dims, shape, pytest.approx(digest)]
    if isinstance(result, xr.Dataset):
        dnk.report(result, tmp_path / "report.html")
        assert f"dnk.{result.method}" in (tmp_path / "report.html").read_text("utf-8")


def test_saved_results_can_be_analysed_further():
    modules, expr = load("modules"), load("expression")
    assert dnk.coexpression.hubs(modules, expr, top=3).gene.equals(load("hubs").gene)
    traits = dnk.coexpression.module_traits(modules, "weight")
    xr.testing.assert_allclose(
        traits.correlation, load("module_traits").correlation.sel(trait=["weight"])
    )
    assert dnk.tipping.turnover(load("iscore"), load("timecourse")).equals(load("turnover"))
