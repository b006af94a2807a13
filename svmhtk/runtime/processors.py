"""How many processors this process can keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress

_CGROUP_ROOT = "/sys/fs/cgroup"
_OWN_CGROUPS = "/proc/self/cgroup"
# The files that hold a quota and its period: those of Linux's control groups v2, and of v1.
_QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))


def available_threads() -> int:
    """Return the processors that this process may run on, or its container's quota if fewer."""
    if hasattr(os, "sched_getaffinity"):
        return min([len(os.sched_getaffinity(0)), *_quotas()])
    return os.cpu_count() or 1


def _quotas() -> Iterator[int]:
    """Yield each limit on this process's share of the processors, rounded up."""
    for folder in _cgroup_folders():
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # "max" and -1 both mean no limit
                text = " ".join(_contents(os.path.join(folder, name)) for name in names)
                quota, period = map(int, text.split())
                if quota > 0 and period > 0:
                    yield math.ceil(quota / period)


def _cgroup_folders() -> set[str]:
    """Return the folders of our groups and of their parents. A container sees its own as root."""
    folders = {_CGROUP_ROOT, os.path.join(_CGROUP_ROOT, "cpu")}
    with suppress(OSError, ValueError):
        for line in _contents(_OWN_CGROUPS).splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                parts = group.split("/")
                for depth in range(len(parts) + 1):
                    folders.add(os.path.join(_CGROUP_ROOT, controllers, *parts[:depth]))
    return folders


def _contents(path: str) -> str:
    with open(path) as file:
        return file.read()
