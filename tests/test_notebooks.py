import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_under_jupyter_execute(path, tmp_path):
    copy = shutil.copy(path, tmp_path)
    command = [sys.executable, "-m", "jupyter", "execute", "--inplace", copy]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=900)
    notebook = nbformat.read(copy, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    # nbclient answers an Output widget, as in @interact, on the socket where it awaits the cell's
    # reply. If the reply is already there, it is never noticed.
    assert "OutputModel" not in str(notebook.metadata.get("widgets"))
