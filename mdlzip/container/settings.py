"""The block size, thread count and size limit that a user may give, checked once for all."""

import os
from numbers import Integral

from mdlzip.errors import MdlzipError
from mdlzip.limits import DEFAULT_BLOCK_BYTES, MAX_BLOCK_BYTES

PRESETS = range(10)
DEFAULT_PRESET = 6


def block_bytes(block_size: int | None, preset: int | None = None) -> int:
    """The block size asked for. Failing that, each step of `preset` doubles it."""
    steps = DEFAULT_PRESET if preset is None else _whole("preset", preset, 0, PRESETS[-1])
    if block_size is None:
        return DEFAULT_BLOCK_BYTES << steps >> DEFAULT_PRESET
    return _whole("the block size", block_size, 1, MAX_BLOCK_BYTES)


def thread_count(threads: int | None) -> int:
    """None and 0 ask for one thread for each core that this process may use."""
    if threads is not None and (count := _whole("threads", threads, 0)):
        return count
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def size_limit(max_size: int | None) -> int | None:
    return None if max_size is None else _whole("max_size", max_size, 0)


def _whole(name: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, Integral) and int(value) >= least and (most is None or value <= most):
        return int(value)
    bounds = f"{least} or more" if most is None else f"{least} to {most:,}"
    raise MdlzipError(f"{name} must be a whole number, {bounds}, not {value!r}")
