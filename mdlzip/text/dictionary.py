"""Numbering the distinct pieces of an input in order of appearance, from inside a kernel.

A key is a number and two stretches of the input: (tag, start, stop, start, stop). Two keys are
equal if their tags and their stretches' bytes are.
"""

import os
from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import step

Key: TypeAlias = tuple[int, int, int, int, int]

_MIXER = u64(0x9E3779B97F4A7C15)
_HALF = u64(32)


def new_dictionary(room: int) -> tuple[Integers, Integers, int]:
    """The slots, keys and seed of a dictionary with `room` entries.

    The seed is random, so that no input can be built to collide. It never changes a number.
    """
    slots = np.zeros(2 << room.bit_length(), np.int32)
    return slots, np.empty((room, 5), np.int32), int.from_bytes(os.urandom(7))


@step
def number_of(data: Bytes, key: Key, slots: Integers, keys: Integers, seed: int, count: int) -> int:
    """The number of `key` among `count` known. A new one gets `count`, and is kept if it fits."""
    tag, start, stop, second_start, second_stop = key
    state = _hash(data, second_start, second_stop, _hash(data, start, stop, u64(seed + tag)))
    slot = i64(state >> _HALF) & len(slots) - 1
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
    while start < stop and data[u64(start)] == data[u64(other_start)]:
        start += 1
        other_start += 1
    return start == stop


@step
def _hash(data: Bytes, start: int, stop: int, state: int) -> int:
    for at in range(start, stop):
        state = (state ^ state >> _HALF ^ u64(data[u64(at)])) * _MIXER
    return (state ^ state >> _HALF) * _MIXER
