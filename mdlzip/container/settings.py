"""The block size, threads, size limit and model that a user may give, checked once."""

import re
from numbers import Integral
from typing import TypeAlias

from mdlzip.container.cores import usable_cores
from mdlzip.errors import MdlzipError
from mdlzip.limits import DEFAULT_BLOCK_BYTES, MAX_BLOCK_BYTES
from mdlzip.options import Choice
from mdlzip.shared.interface import SharedModel

Size: TypeAlias = int | str

PRESETS = range(10)
DEFAULT_PRESET = 6
_FREE = Choice()


def parse_size(text: str) -> int:
    """A number of bytes, as in 4096, 64k or 16MiB. As in xz, the units are powers of 1024."""
    if match := re.fullmatch(r"(\d{1,30}) ?(?:([KMGT])I?)?B?", text.upper()):
        return int(match[1]) << 10 * " KMGT".index(match[2] or " ")
    raise MdlzipError(f"{text!r} is not a size such as 4096, 64k or 16MiB")


def block_bytes(block_size: Size | None, preset: int | None = None) -> int:
    """The block size asked for. Failing that, each step of `preset` doubles it."""
    steps = DEFAULT_PRESET if preset is None else _whole("preset", preset, 0, PRESETS[-1])
    if block_size is None:
        return DEFAULT_BLOCK_BYTES << steps >> DEFAULT_PRESET
    return _whole("the block size", _in_bytes(block_size), 1, MAX_BLOCK_BYTES)


def thread_count(threads: int | None) -> int:
    """None and 0 ask for one thread for each core that this process may use."""
    if threads is not None and (count := _whole("threads", threads, 0)):
        return count
    return usable_cores()


def threads_for(model: SharedModel | None, threads: int | None) -> int:
    count = thread_count(threads)
    return count if model is None or model.takes_threads else 1


def check_model(choice: Choice, model: SharedModel | None) -> None:
    if model and choice != _FREE:
        raise MdlzipError(
            "a model is the whole hypothesis: give no code, symbols, order or extreme"
        )


def size_limit(max_size: Size | None) -> int | None:
    return None if max_size is None else _whole("max_size", _in_bytes(max_size), 0)


def _in_bytes(size: Size) -> int:
    return parse_size(size) if isinstance(size, str) else size


def _whole(name: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, Integral) and int(value) >= least and (most is None or value <= most):
        return int(value)
    bounds = f"{least} or more" if most is None else f"{least} to {most:,}"
    raise MdlzipError(f"{name} must be a whole number, {bounds}, not {value!r}")
