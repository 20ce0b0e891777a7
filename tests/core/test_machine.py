"""Machines that are not a laptop: limits by control groups, and kernels without a usable cache."""

import importlib.util

import numba
import pytest

from dynnetkit.core import control_groups, threads
from dynnetkit.core.memory import available_memory

SLURM = {
    "self": "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/slurm/job_7/step_0\n",
    "memory/slurm/job_7/memory.limit_in_bytes": "5000000",
    "memory/slurm/job_7/memory.stat": "cache 900000\ntotal_rss 1000000\n",
    "memory/slurm/job_7/step_0/memory.limit_in_bytes": "9223372036854771712",
    "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": "250000",
    "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": "100000",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
}
SYSTEMD = {
    "self": "0::/lab.slice/kit.service\n",
    "lab.slice/memory.max": "5000000",
    "lab.slice/memory.stat": "anon 1000000\nfile 900000\n",
    "lab.slice/cpu.max": "max 100000",
    "lab.slice/kit.service/memory.max": "max",
    "lab.slice/kit.service/cpu.max": "250000 100000",
}
DOCKER = {"self": "0::/\n", "memory.max": "4000000", "cpu.max": "300000 100000"}


@pytest.mark.parametrize("files", [SLURM, SYSTEMD, DOCKER])
def test_limits_of_control_groups_are_kept(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(control_groups, "MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(control_groups, "MOUNT", tmp_path)
    monkeypatch.setattr(threads._blas(), "info", lambda: [{"num_threads": 64}])
    assert available_memory() == 4_000_000
    assert threads.thread_count.__wrapped__() == 3


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Imports one small kernel anew, as a new process would."""
    source = tmp_path / "doubling.py"
    source.write_text(
        "from dynnetkit.core.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)

    def load():
        spec = importlib.util.spec_from_file_location("doubling", source)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.double

    return load


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_kernel_cache_is_repaired(fresh_kernel, tmp_path, ending):
    assert fresh_kernel()(2) == 4
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:40])
    for hits in (0, 1):
        double = fresh_kernel()
        assert (double(3), sum(double.stats.cache_hits.values())) == (6, hits)


def test_kernels_run_where_nothing_can_be_written(fresh_kernel, tmp_path, monkeypatch):
    (blocked := tmp_path / "__pycache__").touch()  # a file, so not even root can use it as a folder
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    assert fresh_kernel()(2) == 4
    assert not list(tmp_path.rglob("*.nbi"))
