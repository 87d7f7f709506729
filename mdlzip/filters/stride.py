"""Fixed-size records: each field less the one a record earlier, and like bytes brought together.

This suits tables, images, arrays and sound. The record size is found from the data, as a distance
at which bytes resemble each other more than they do at the distances around it.
"""

from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel
from mdlzip.kernels.vectors import load, total, where
from mdlzip.views.interface import Filter, SideInfo

_WIDTHS = (0, 1, 2, 4, 8)  # Of the little-endian integers to subtract. 0 subtracts nothing.
_LONGEST_STRIDE = 4096
_PROBES, _PROBE_BYTES = 64, 64
_FEWEST_RECORDS = 16


class StrideFilter(Filter):
    """Records of `stride` + 1 bytes start after `skip`. `planes` is 1 to list them by column."""

    settings: ClassVar = {"stride": 1 << 20, "skip": 1 << 20, "width": 4, "planes": 1}

    @classmethod
    def proposals(cls, data: Bytes) -> list[tuple[int, ...]]:
        found: list[tuple[int, ...]] = []
        for stride in likely_strides(data):
            for index, width in enumerate(_WIDTHS):
                if (
                    stride % max(width, 1) == 0
                    and (stride > 1 or width)
                    and (width < 2 or stride <= 32)
                ):
                    skip = _first_low_byte(data, stride, width) if width > 1 else 0
                    planes = (1,) if width != 1 else (0,) if stride == 1 else (1, 0)
                    found += [(stride - 1, skip, index, plane) for plane in planes]
        return found

    @classmethod
    def split(cls, data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, SideInfo]:
        filtered = data.copy()
        records, width, planes = _records(filtered, settings)
        if width:
            fields = records.view(f"<i{width}")
            change = fields[1:] - fields[:-1]
            # Zigzag, so that a small change of either sign has high bytes of zero.
            fields[1:] = change << 1 ^ change >> 8 * width - 1
        if planes:
            records[:] = records.T.reshape(records.shape).copy()
        return filtered, SideInfo(settings)

    @classmethod
    def join(cls, filtered: Bytes, side: SideInfo, max_bytes: int) -> Bytes:
        records, width, planes = _records(filtered, side.settings)
        if planes:
            records[:] = records.reshape(records.shape[::-1]).T.copy()
        if width:
            fields = records.view(f"<u{width}")
            fields[1:] = fields[1:] >> 1 ^ -(fields[1:] & 1)
            fields.cumsum(axis=0, dtype=fields.dtype, out=fields)
        return filtered


def _records(data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, int, int]:
    """The whole records as rows that share `data`'s memory, the width, and `planes`."""
    stride, skip, width, planes = settings[0] + 1, settings[1], _WIDTHS[settings[2]], settings[3]
    if width and stride % width:
        raise DamagedError("a record does not hold a whole number of fields")
    body = data[skip:]
    return body[: len(body) - len(body) % stride].reshape(-1, stride), width, planes


def likely_strides(data: Bytes) -> list[int]:
    longest = min(_LONGEST_STRIDE, len(data) // _FEWEST_RECORDS)
    if len(data) < 4 * _PROBE_BYTES:
        return []
    unlike = unlikeness(data, longest + 1)
    typical = np.median(unlike[1:])
    # How far each distance lies below both neighbours. A row of pixels makes a wide dip.
    dips = np.minimum(unlike[1:-2], unlike[3:]) - unlike[2:-1]
    depths = np.where(dips > 0, typical - unlike[2:-1] + dips, 0)
    strides = [1] if unlike[1] < 0.75 * typical else []
    for reach in (32, longest):
        best = depths[:reach].max()
        stride = 2 + int((depths >= 0.7 * best).argmax())
        if best > 0.15 * typical and stride not in strides:
            strides.append(stride)
    return strides


def unlikeness(data: Bytes, longest: int) -> Integers:
    """For each distance, roughly the bits in the differences between bytes that far apart."""
    unlike = np.zeros(longest + 1, np.int64)
    _compare(data, unlike)
    return unlike


@kernel
def _compare(data: Bytes, unlike: Integers) -> None:
    room = len(data) - len(unlike) - _PROBE_BYTES
    for start in range(0, room, max(room // _PROBES, _PROBE_BYTES)):
        here = load(data, start, _PROBE_BYTES)
        for distance in range(1, len(unlike)):
            there = load(data, start + distance, _PROBE_BYTES)
            gap = where(here > there, here, there) - where(here > there, there, here)
            unlike[distance] += 2 * total(gap > 0) + total(gap > 3) + total(gap > 15)


def _first_low_byte(data: Bytes, stride: int, width: int) -> int:
    """Where fields begin: at the byte that changes most, after the one that changes least."""
    middle = len(data) // 2 // stride * stride
    records, _, _ = _records(data[middle : middle + 512 * stride], (stride - 1, 0, 0, 0))
    changes = np.log1p(np.abs((records[1:] - records[:-1]).view(np.int8).astype(np.int64)))
    by_byte = changes.reshape(-1, width).sum(axis=0)
    return int((by_byte - np.roll(by_byte, 1)).argmax())
