"""Long repeats, each replaced by its length and how far back it stood.

Block sorting pays a little for every byte of a second copy, and sorts it slowly. The Markov codes
cannot see a copy at all.
"""

from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.views.interface import Filter, SideInfo, check_size

_FIELDS = 3  # A copy is the bytes kept before it, its length, and its distance.
_SHORTEST_GAP = 8
_LONGEST_GAP = 256
_SHORTEST_RARE = 96  # The shortest copy worth making of a text that occurs twice,
_SHORTEST_COMMON = 1 << 14  # and of one that occurs all over.


class RepeatsFilter(Filter):
    """`copies` holds 32-bit fields, as one plane for each of their bytes."""

    layout: ClassVar = ("copies",)

    @classmethod
    def proposals(cls, data: Bytes) -> list[tuple[int, ...]]:
        return [()] if len(data) > 2 * _SHORTEST_RARE else []

    @classmethod
    def split(cls, data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, SideInfo]:
        copies = _find(data)
        rest = np.empty(len(data) - int(copies[:, 1].sum()), np.uint8)
        _move(data, copies, rest, False)
        planes = copies.astype(">u4").view(np.uint8).T.flatten()
        return rest, SideInfo(layout=(planes,))

    @classmethod
    def join(cls, filtered: Bytes, side: SideInfo, max_bytes: int) -> Bytes:
        (planes,) = side.layout
        if len(planes) % (4 * _FIELDS):
            raise DamagedError("the list of copies is cut short")
        copies = planes.reshape(4 * _FIELDS, -1).T.copy().view(">u4").astype(np.int64)
        kept, lengths, distances = copies.T
        size_bytes = len(filtered) + int(lengths.sum())
        check_size(size_bytes, max_bytes)
        starts = (kept + lengths).cumsum() - lengths
        if kept.sum() > len(filtered) or ((distances < 1) | (distances > starts)).any():
            raise DamagedError("a copy lies outside the data")
        data = np.empty(size_bytes, np.uint8)
        _move(data, copies, filtered, True)
        return data


def repeated_share(data: Bytes) -> float:
    """The share of `data` that lies in copies worth making."""
    return int(_find(data)[:, 1].sum()) / len(data)


def _find(data: Bytes) -> Integers:
    """The copies worth making. They are sought only at anchors, which the content picks."""
    anchors = np.empty((len(data) // _SHORTEST_GAP + 1, 3), np.int32)
    slots = np.zeros((1 << (len(data) // 16 + 64).bit_length(), 2), np.int32)
    anchors = anchors[: _drop_anchors(data, anchors, slots)]
    copies = np.empty((len(anchors), _FIELDS), np.int64)
    return copies[: _choose(data, anchors, slots, copies)]


@kernel
def _drop_anchors(data: Bytes, anchors: Integers, slots: Integers) -> int:
    """An anchor is a position, its window's slot, and that slot's previous position.

    A slot holds its latest position and how often it was met.
    """
    count = last = window = 0
    for position in range(len(data)):
        window = (window << 1) + (i64(data[position]) + 1) * 0x9E3779B1 & 0xFFFFFFFF
        gap = position - last
        if (window >> 27 == 0 and gap >= _SHORTEST_GAP) or gap >= _LONGEST_GAP:
            anchors[count, 0] = last = position
            anchors[count, 1] = window * 0x2545F491 >> 30 & len(slots) - 1
            count += 1
    for anchor in anchors[:count]:
        slot = slots[anchor[1]]
        anchor[2], slot[0] = slot[0], anchor[0]
        slot[1] += 1
    return count


@kernel
def _choose(data: Bytes, anchors: Integers, slots: Integers, copies: Integers) -> int:
    count = copied_to = index = 0
    while index < len(anchors):
        position, earlier = i64(anchors[index, 0]), i64(anchors[index, 2])
        if earlier == 0:
            index += 1
            continue
        start, stop = _extend(data, position, position - earlier, copied_to)
        # The more often a text occurs, the less one more copy costs a block sorter.
        rarity, met = 0.0, 0
        while index < len(anchors) and (met == 0 or anchors[index, 0] < stop):
            rarity += 2 / max(slots[anchors[index, 1], 1], 2)
            met, index = met + 1, index + 1
        if (stop - start) * rarity / met >= _SHORTEST_RARE or stop - start >= _SHORTEST_COMMON:
            copies[count, 0], copies[count, 1] = start - copied_to, stop - start
            copies[count, 2] = position - earlier
            count, copied_to = count + 1, stop
    return count


@step
def _extend(data: Bytes, position: int, distance: int, earliest: int) -> tuple[int, int]:
    start = stop = position
    earliest = max(earliest, distance, position - 4096)
    while start > earliest and data[u64(start - 1)] == data[u64(start - 1 - distance)]:
        start -= 1
    while stop < len(data) and data[u64(stop)] == data[u64(stop - distance)]:
        stop += 1
    return start, stop


@kernel
def _move(data: Bytes, copies: Integers, rest: Bytes, restoring: bool) -> None:
    """Fill `rest` with what lies between the copies in `data`, or else `data` from both."""
    position = taken = 0
    for index in range(len(copies) + 1):
        kept = copies[index, 0] if index < len(copies) else len(rest) - taken
        source, target = data[position : position + kept], rest[taken : taken + kept]
        if restoring:
            source, target = target, source
        for i in range(kept):
            target[i] = source[i]
        position, taken = position + kept, taken + kept
        if index < len(copies):
            length, distance = copies[index, 1], copies[index, 2]
            for i in range(position, position + length * restoring):
                data[u64(i)] = data[u64(i - distance)]
            position += length
