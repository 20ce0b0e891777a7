"""The limits that Linux control groups set on this process, as Docker, Slurm and systemd do.

psutil and BLAS see only the whole machine. A limit may sit on any group above the process's own.
"""

from collections.abc import Iterator
from pathlib import Path

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_left() -> Iterator[int]:
    """Bytes below each memory limit. Cached files are not counted, since they give way."""
    for group in _groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            if (limit := "".join(_words(group / name))).isdigit():
                words = _words(group / "memory.stat")
                usage = dict(zip(words[::2], words[1::2], strict=False))
                yield max(int(limit) - int(usage.get("anon", usage.get("total_rss", 0))), 0)


def cpu_quotas() -> Iterator[float]:
    """Each quota of processor time, in cores."""
    for group in _groups("cpu"):
        old = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        match _words(group / "cpu.max") or old:
            case [quota, period] if quota.isdigit():
                yield int(quota) / int(period)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's groups and of all above them, in versions 1 and 2."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (MOUNT / controllers / part for part in (group, *group.parents))


def _words(file: Path) -> list[str]:
    return _text(file).split()


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:  # not Linux, or this group has no such limit
        return ""
