"""Compile the kernels before anyone waits for them, by running every explorer's example."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import psutil

import dynnetkit as dnk


def rehearse(route: str) -> None:
    """Compute every tab of an explorer's example, and its result for each entry of its menus.

    Numba keeps on disk what that compiles.
    """
    import param

    from dynnetkit.explore._workbench.routes import ROUTES

    kind = ROUTES[route].explorer
    explorer = kind(**kind.example())
    settings = explorer.settings
    for view in explorer.views:
        for item in view.inputs:
            explorer.values.compute(item, settings)
    for name in settings:
        if isinstance(setting := explorer.param[name], param.Selector):
            for option in setting.objects:
                explorer.values.compute(explorer.result_stage, settings | {name: option})


def rehearse_other_data() -> None:
    """Missing values and many samples have kernels of their own, which no example reaches."""
    from dynnetkit.core.results import quietly
    from dynnetkit.core.stats.correlation import METHODS

    with_gaps = dnk.simulate.coexpression(genes=120, samples=30, modules=2, missing=0.05)
    with quietly():
        for method in METHODS:
            dnk.coexpression.modules(with_gaps, correlation=method)
        dnk.tipping.iscore(*dnk.simulate.tipping_course(genes=60, module=12, replicates=20))
        dnk.subnetworks.cossy(*dnk.simulate.subnetworks(communities=8, samples=120), permutations=9)


def note_as_compiled() -> None:
    """Remember that this installation needs no further rehearsal."""
    with suppress(OSError):  # then it is only rehearsed again
        (mark := _mark()).parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


@contextmanager
def compiling_meanwhile() -> Iterator[None]:
    """On an installation's first use, compile in another process, which gives way to this one."""
    if os.path.exists(_mark()):  # noqa: PTH110 - unlike Path.exists, it bears a closed folder
        yield
        return
    command = [sys.executable, "-m", "dynnetkit.cli", "prepare", "--no-data"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        try:
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _mark() -> Path:
    """A file whose name changes whenever numba would have to compile again."""
    from dynnetkit.datasets._downloads import cache_folder

    package = Path(dnk.__file__).parent
    changed = max(file.stat().st_mtime for file in package.rglob("*.py"))
    state = package, changed, sys.version, version("numba"), os.environ.get("NUMBA_CACHE_DIR")
    name = sha256(repr(state).encode()).hexdigest()[:16]
    return cache_folder() / "compiled" / name
