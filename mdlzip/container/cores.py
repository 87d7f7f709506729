"""How many cores this process may keep busy."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas()])


@cache
def _quotas() -> list[int]:
    """In whole cores, for the process's control group and each above it.

    A container may see its own group as the root, and then the folders below that are missing.
    """
    with suppress(OSError):
        lines = os.fsdecode(_MEMBERSHIPS.read_bytes()).splitlines()
        return [cores for line in lines for cores in _quotas_of(*line.split(":", 2)[1:])]
    return []


def _quotas_of(controllers: str, group: str) -> Iterator[int]:
    if not controllers:  # Version 2 has one hierarchy, and version 1 one for each controller.
        root, names = _GROUPS, ["cpu.max"]
    elif "cpu" in controllers.split(","):
        root, names = _GROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
    else:
        return
    inner = Path(group.lstrip("/"))
    for folder in (inner, *inner.parents):
        with suppress(OSError, ValueError):  # No quota is written "max", or -1.
            words = b" ".join((root / folder / name).read_bytes() for name in names).split()
            quota, period = map(int, words)
            if quota > 0:
                yield -(-quota // period)
