"""Numbering the distinct pieces of an input in order of appearance, from inside a kernel.

A key is a number and two stretches of the input: (tag, start, stop, start, stop). Two keys are
equal if their tags and their stretches' bytes are.
"""

import os
from typing import TypeAlias

import numpy as np

from mdlzip.arrays import MIXER, Bytes, Integers, i64, u64
from mdlzip.kernels import step
from mdlzip.kernels.vectors import unaligned

Key: TypeAlias = tuple[int, int, int, int, int]

_HALF, _ALL = u64(32), u64(2**64 - 1)


def new_dictionary(room: int, dtype: type = np.int32) -> tuple[Integers, Integers, int]:
    """The slots, keys and seed of a dictionary with `room` entries.

    The seed is random, so that no input can be built to collide. It never changes a number.
    """
    slots = np.zeros(2 << room.bit_length(), np.int32)
    return slots, np.empty((room, 5), dtype), int.from_bytes(os.urandom(7))


@step
def number_of(data: Bytes, key: Key, slots: Integers, keys: Integers, seed: int, count: int) -> int:
    """The number of `key` among `count` known. A new one gets `count`, and is kept if it fits."""
    tag, start, stop, second_start, second_stop = key
    state = _hash(
        data, second_start, second_stop, _hash(data, start, stop, u64(seed + tag) * MIXER)
    )
    state = (state ^ state >> _HALF) * MIXER
    slot = i64((state ^ state >> _HALF) * MIXER >> _HALF) & len(slots) - 1
    while slots[slot] != 0:
        known = i64(slots[slot]) - 1
        if (
            keys[known, 0] == tag
            and same_bytes(data, start, stop, i64(keys[known, 1]), i64(keys[known, 2]))
            and same_bytes(
                data, second_start, second_stop, i64(keys[known, 3]), i64(keys[known, 4])
            )
        ):
            return known
        slot = slot + 1 & len(slots) - 1
    if count < len(keys):
        slots[slot] = count + 1
        for field in range(5):
            keys[count, field] = key[field]
    return count


@step
def same_bytes(data: Bytes, start: int, stop: int, other_start: int, other_stop: int) -> bool:
    if stop - start != other_stop - other_start:
        return False
    while start < stop:
        if _word(data, start, stop) != _word(data, other_start, other_stop):
            return False
        start, other_start = start + 8, other_start + 8
    return True


@step
def _word(data: Bytes, start: int, stop: int) -> int:
    """Up to eight of the bytes from `start`, which is below `stop`, the first of them lowest."""
    if start + 8 <= len(data):
        return unaligned(data, start) & _ALL >> u64(8 * max(8 - stop + start, 0))
    word = u64(0)
    for at in range(stop - 1, start - 1, -1):
        word = word << u64(8) | u64(data[u64(at)])
    return word


@step
def _hash(data: Bytes, start: int, stop: int, state: int) -> int:
    state += u64(stop - start) << _HALF
    for at in range(start, stop, 8):
        state = (state ^ state >> _HALF) * MIXER ^ _word(data, at, stop)
    return state
