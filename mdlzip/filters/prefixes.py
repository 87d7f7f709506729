"""Lines that start as the line before does: the shared start is replaced by its length.

Block sorting forgets which lines were neighbours, and so does badly on sorted lists and on logs.
"""

from itertools import pairwise
from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, i64, u64
from mdlzip.coding.symbols import pieces
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.views.interface import Filter, SideInfo, check_size

# A line's first byte counts what is kept of the line before, or what is dropped from its end.
_OFF, _KEPT, _DROPPED = range(3)
_MOST = 255
_NEWLINE = 10

_SAMPLE_BYTES = 1 << 13
_FEWEST_LINES = 16
_ALIKE_SHARE = 0.85


class PrefixesFilter(Filter):
    settings: ClassVar = {"counting": _DROPPED}

    @classmethod
    def proposals(cls, data: Bytes) -> list[tuple[int, ...]]:
        """Both ways of counting, if nearly all lines share more than indentation and one byte."""
        lines = np.concatenate(pieces(data, _SAMPLE_BYTES)).tobytes().split(b"\n")
        starts = [line.lstrip()[:2] for line in lines]
        alike = sum(len(a) == 2 and a == b for a, b in pairwise(starts))
        return (
            [(_KEPT,), (_DROPPED,)] if alike > max(_ALIKE_SHARE * len(lines), _FEWEST_LINES) else []
        )

    @classmethod
    def split(cls, data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, SideInfo]:
        filtered = np.empty_like(data)
        size = _shorten(data, settings[0] == _DROPPED, filtered) if settings[0] else -1
        return (data, SideInfo((_OFF,))) if size < 0 else (filtered[:size], SideInfo(settings))

    @classmethod
    def join(cls, filtered: Bytes, side: SideInfo, max_bytes: int) -> Bytes:
        if side.settings[0] == _OFF:
            return filtered
        dropping = side.settings[0] == _DROPPED
        size_bytes = _restore(filtered, dropping, np.empty(0, np.uint8))
        if size_bytes < 0:
            raise DamagedError("a line shares more than the line before it holds")
        check_size(size_bytes, max_bytes)
        data = np.empty(size_bytes, np.uint8)
        _restore(filtered, dropping, data)
        return data


@step
def _kept(count: int, before: int, dropping: bool) -> int:
    """How much a count keeps of a line of `before` bytes."""
    return (0 if count == _MOST else before - count) if dropping else count


@kernel
def _shorten(data: Bytes, dropping: bool, out: Bytes) -> int:
    """The size of the result, or −1 if it would be longer than `data`."""
    start = before = size = 0
    while start < len(data):
        shared, most = 0, min(before, len(data) - start)
        while shared < most and data[u64(start + shared)] == data[u64(start - before - 1 + shared)]:
            shared += 1
        count = min(before - shared if dropping else shared, _MOST)
        position, byte = start + _kept(count, before, dropping), count
        ended = False
        while True:
            if size == len(out):
                return -1
            out[u64(size)] = byte
            size += 1
            if ended or position == len(data):
                break
            byte = i64(data[u64(position)])
            position, ended = position + 1, byte == _NEWLINE
        start, before = position, position - start - 1
    return size


@kernel
def _restore(filtered: Bytes, dropping: bool, data: Bytes) -> int:
    """Fill `data`, unless it is empty, and give the size that it needs. −1 means damage."""
    taken = size = before = 0
    while taken < len(filtered):
        start, kept = size, _kept(i64(filtered[u64(taken)]), before, dropping)
        if not 0 <= kept <= before:
            return -1
        for position in range(start, min(start + kept, len(data))):
            data[u64(position)] = data[u64(position - before - 1)]
        taken, size, ended = taken + 1, size + kept, False
        while taken < len(filtered) and not ended:
            if size < len(data):
                data[u64(size)] = filtered[u64(taken)]
            taken, size, ended = taken + 1, size + 1, filtered[u64(taken)] == _NEWLINE
        before = size - start - 1
    return size
