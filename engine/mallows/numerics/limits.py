"""The cores and the memory that this process may use, within the limits of its container.

Linux keeps those limits in control groups, of version 1 or 2, and every group above the process's
own may set one.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_CPU_FILES = ("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")


def usable_cores(root: Path = Path("/")) -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for group in _groups(root, "cpu"):
        for names in _CPU_FILES:
            with suppress(OSError, ValueError):  # no such file, or it says "max"
                quota, period = (int(word) for name in names for word in _words(group / name))
                cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


def usable_memory(root: Path = Path("/")) -> int:
    """Bytes that this process could still take. Cached files that lie idle count as free."""
    available: int = psutil.virtual_memory().available
    for group in _groups(root, "memory"):
        for limit, usage, idle in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                free = int((group / limit).read_text()) - int((group / usage).read_text())
                with suppress(OSError, ValueError):
                    figures = _words(group / "memory.stat")
                    free += int(figures[figures.index(idle) + 1])
                available = min(available, max(free, 0))
    return available


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of the process's groups and their parents. In a container only some exist."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, own = root / "sys/fs/cgroup" / (controllers and controller), Path(path[1:])
                yield from (mount / folder for folder in (own, *own.parents))


def _words(file: Path) -> list[str]:
    return file.read_text().split()
