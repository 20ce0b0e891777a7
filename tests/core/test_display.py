import pickle
from pathlib import Path

import nbformat
import xarray as xr
from nbclient import NotebookClient

import dynnetkit as dnk

SAVED = Path(__file__).parents[1] / "format1"
MARKUP = "<img src=x onerror=window.ran=1>"
CELLS = {
    "data": "import warnings, dynnetkit as dnk\n"
    "expr = dnk.simulate.coexpression(genes=50, samples=10)\nexpr",
    "loop": "for _ in range(12):\n"
    "    warnings.simplefilter('always', dnk.Caution)\n    r = dnk.coexpression.correlate(expr)",
    "shown": "dnk.coexpression.correlate(expr)",
    "caught": "with warnings.catch_warnings(record=True) as caught:\n"
    "    dnk.coexpression.correlate(expr)\ncaught[0].category.__name__",
    "other": "warnings.warn('not ours')",
    "ignored": "warnings.simplefilter('ignore', dnk.Caution)\nr = dnk.coexpression.correlate(expr)",
    "error": "warnings.simplefilter('error', dnk.Caution)\nr = dnk.coexpression.correlate(expr)",
}


def test_a_result_leads_with_its_finding_and_names_stay_text():
    result = dnk.load(SAVED / "modules.nc").assign_coords(symbol=("gene", [MARKUP] * 90))
    result.attrs["cautions"] = f'["Mind {MARKUP}"]'
    assert isinstance(result, xr.Dataset)
    assert " ".join(str(result).split()).startswith(f"{result.finding} Caution: Mind")
    html = result._repr_html_()
    parts = result.finding, "Mind &lt;img", "kME turquoise", "<details>", "tree_height"
    assert [html.index(part) for part in parts] == sorted(html.index(part) for part in parts)
    assert MARKUP not in html
    xr.testing.assert_identical(pickle.loads(pickle.dumps(result)), result)


def test_every_result_and_any_part_of_one_can_be_shown():
    for path in SAVED.glob("*.nc"):
        if isinstance(result := dnk.load(path), xr.Dataset):
            assert "<table" in result._repr_html_(), path.stem
    for name in ("modules", "nhdbn", "cossy", "module_traits", "correlate", "iscore"):
        result = dnk.load(SAVED / f"{name}.nc")
        for dim in result.dims:
            for part in (result.isel({dim: slice(0)}), result.drop_dims(dim)):
                assert "xarray.Dataset" in part._repr_html_()
            if result.sizes[dim]:
                assert "xarray.Dataset" in result.isel({dim: 0})._repr_html_()


def test_in_a_notebook_a_caution_is_one_note_and_still_a_warning(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=tmp_path)
    outputs = dict(zip(CELLS, (cell.outputs for cell in notebook.cells), strict=True))
    assert outputs["data"][0].data["text/plain"].startswith("50 genes in 10 samples\nscale")
    assert "How it was settled" in outputs["data"][0].data["text/html"]
    for name in ("loop", "shown"):
        (output,) = outputs[name]
        assert output.data["text/html"].split("<details>")[0].count("only 10 samples") == 1
    assert [output.data["text/plain"] for output in outputs["caught"]] == ["'Caution'"]
    assert "not ours" in outputs["other"][0].text
    assert outputs["ignored"] == []
    assert outputs["error"][0].ename == "Caution"
