import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import panel as pn
import pytest

import dynnetkit as dnk

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
each_notebook = pytest.mark.parametrize(
    "path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem
)
STAND_IN = "simulated data stand in"


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    """Send every download to a port of this test's own, which refuses it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


@each_notebook
def test_a_notebook_runs_under_jupyter_execute(path, tmp_path, monkeypatch):
    assert not any(cell.outputs for cell in code_cells(path))
    if data := os.environ.get("DYNNETKIT_DATA"):
        monkeypatch.setenv("DYNNETKIT_DATA", str(Path(data).resolve()))
    copy = shutil.copy(path, tmp_path)
    command = [sys.executable, "-m", "jupyter", "execute", "--inplace", copy]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=900)
    cells = code_cells(copy)
    assert all(cell.execution_count for cell in cells)
    outputs = [output for cell in cells for output in cell.outputs]
    # In a notebook a caution is a displayed note, not printed text.
    shown = "".join(one.get("text") or one.get("data", {}).get("text/plain", "") for one in outputs)
    assert (STAND_IN in shown) == (not data)
    # nbclient answers an Output widget, as in @interact, on the socket where it awaits the cell's
    # reply. If the reply is already there, it is never noticed.
    assert "OutputModel" not in str(nbformat.read(copy, as_version=4).metadata.get("widgets"))


@each_notebook
@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_a_notebook_goes_on_without_its_data_and_says_so(path, tmp_path, monkeypatch):
    monkeypatch.delenv("DYNNETKIT_DATA", raising=False)
    monkeypatch.chdir(tmp_path)
    # Sliders and explorers take most of the time, and the test above has run them.
    bind = pn.bind
    monkeypatch.setattr(pn, "bind", lambda _, *sliders: bind(lambda *_: None, *sliders))
    code = [cell.source for cell in code_cells(path) if "dnk.explore" not in cell.source]
    with pytest.warns(dnk.Caution, match=STAND_IN):
        exec("\n".join(code), {})
