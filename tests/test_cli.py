import subprocess
import sys
from pathlib import Path

import psutil

from dynnetkit.cli import main

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def run(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_a_bad_file_is_one_line_and_no_traceback(tmp_path):
    (tmp_path / "bad.csv").write_text("gene,a,b\nx,1,2\ny,3,oops\nz,4,5\n")
    done = run("-m", "dynnetkit.cli", "serve", tmp_path / "bad.csv")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert 'row 3, column b: "oops" is not a number' in done.stderr


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, dynnetkit; print({'numba', 'panel', 'holoviews'} & set(sys.modules))"
    assert run("-c", code).stdout.strip() == "set()"


def test_lab_listens_on_the_port_that_is_asked_for(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "call", lambda command, cwd: started.append(command))
    assert main(["lab", str(tmp_path), "--port", "9123"]) == 0
    assert started[0][2:] == ["jupyterlab", "--port=9123", "--port-retries=0"]
    assert main(["lab", str(tmp_path), "--port", "0"]) == 1


def test_only_the_first_use_compiles_in_the_background(tmp_path, monkeypatch):
    def look(command, cwd):
        children = [child for child in psutil.Process().children() if child not in before]
        seen.append([(child.cmdline()[-2:], child.nice() != 0) for child in children])

    seen, before = [], psutil.Process().children()
    monkeypatch.setenv("DYNNETKIT_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "call", look)
    main(["lab", str(tmp_path)])
    monkeypatch.setattr("dynnetkit.cli.rehearse", lambda route: None)
    main(["prepare", "--no-data"])
    main(["lab", str(tmp_path)])
    assert seen == [[(["prepare", "--no-data"], True)], []]


def test_the_course_is_copied_but_never_over_a_students_work(tmp_path):
    folder = tmp_path / "course"
    assert main(["lab", str(folder), "--copy-only"]) == 0
    first, *others = copied = sorted(folder.iterdir())
    assert [path.name for path in copied] == sorted(path.name for path in NOTEBOOKS.glob("*.ipynb"))
    first.write_text("my answers")
    for path in others:
        path.unlink()
    assert main(["lab", str(folder), "--copy-only"]) == 0
    assert (first.read_text(), sorted(folder.iterdir())) == ("my answers", copied)
