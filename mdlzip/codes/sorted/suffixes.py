"""Sorting suffixes in linear time: each level names its valleys, and the next sorts the names.

All levels have their queues in one array of four bytes a symbol, and their tables too if those fit.
The lists of valleys take about two bytes more.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.sorted.induction import POSITION, induce_column, induce_ranks, name_valleys
from mdlzip.kernels import kernel

# With so many names to a symbol, most are unique, and leaving those out repays its four passes.
_MOSTLY_UNIQUE = 0.55
_KEPT = 31  # This bit of a name's entry says that the shorter text has it.


def sort_column(values: Bytes, lane_length: int, lane_rows: Integers, room: Words) -> Bytes:
    """The Burrows–Wheeler column. Fills `lane_rows`. `room` is scratch, longer than `values`."""
    level = _sort_valleys(values, 256, room)
    column = np.empty(len(values) + 1, np.uint8)
    induce_column(values, *level, (column, lane_rows, lane_length))
    column[0], whole = values[-1], lane_rows[0] + 1
    column[whole:-1] = column[whole + 1 :]
    return column[:-1]


def _sort_valleys(text: Integers, kinds: int, room: Words) -> tuple[Words, Words, Words, Words]:
    """The queues, their starts, room for their heads and the valleys: all that is needed."""
    places, keys = len(text) + 1, 2 * kinds + 2
    if len(room) < places:
        room = np.empty(places, np.uint32)
    starts, room = _take(room, keys, places)
    queues, valleys = room[-places:], np.empty(places // 2 + 1, np.uint32)
    count, names = name_valleys(text, queues, starts, _take(room, 2 * keys, places)[0], valleys)
    if names < count:
        rank = _rank_repeated if names > _MOSTLY_UNIQUE * count else _rank
        rank(room[-count:], names, room[:-count])
    return queues, starts, _take(room, keys, places)[0], valleys[len(valleys) - count :]


def _take(room: Words, length: int, reserved: int = 0) -> tuple[Words, Words]:
    """An array from the start of `room` if `reserved` places remain, and what is left of it."""
    if length + reserved > len(room):
        return np.empty(length, np.uint32), room
    return room[:length], room[length:]


def _rank(text: Words, kinds: int, room: Words) -> None:
    induce_ranks(text, *_sort_valleys(text, kinds, room))


def _rank_repeated(text: Words, kinds: int, room: Words) -> None:
    """A unique name gives its own suffix's rank, and ends every comparison that reaches it.

    So only the repeated names need sorting, each run of them with the name that follows it.
    """
    entries, room = _take(room, kinds, len(text) + 1)
    length, kinds = _shorten(text, entries, room)
    _rank(room[:length], kinds, room[length:])
    _merge_ranks(text, entries, room)


@kernel
def _shorten(text: Words, entries: Words, shorter: Words) -> tuple[int, int]:
    """The shorter text's length and number of names.

    A name's entry counts it at first. In the end it is the new name if it is kept, or else a rank.
    """
    for name in range(len(entries)):
        entries[name] = 0
    for position in range(len(text)):
        entries[text[position]] += 1
    length = after_repeated = 0
    for position in range(len(text)):
        shorter[u64(length)] = old = text[position]
        entry = i64(entries[old])
        repeated = i64(entry & POSITION > 1)
        entries[old] = entry | (repeated | after_repeated) << _KEPT
        length += repeated | after_repeated
        after_repeated = repeated
    kinds = rank = 0
    for name in range(len(entries)):
        entry = i64(entries[name])
        kept = entry >> _KEPT
        entries[name] = rank + ((kinds | 1 << _KEPT) - rank & -kept)
        kinds, rank = kinds + kept, rank + (entry & POSITION)
    for position in range(length):
        shorter[position] = i64(entries[shorter[position]]) & POSITION
    return length, kinds


@kernel
def _merge_ranks(text: Words, entries: Words, ranks: Words) -> None:
    """A kept suffix moves up by one for each smaller name that was left out."""
    taken = 0
    for position in range(len(text)):
        name = i64(text[position])
        entry = i64(entries[u64(name)])
        kept, value = entry >> _KEPT, entry & POSITION
        moved = (i64(ranks[u64(taken)]) & POSITION) + name - value
        text[position] = value + (moved - value & -kept)
        taken += kept
