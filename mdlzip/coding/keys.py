"""Numbering the different values in a column, or the different rows of several."""

import os
from collections.abc import Iterable

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.kernels import kernel, step

NO_KEYS = np.empty(0, np.int32)
# Random, so that no input can be made to crowd the hash table.
_SALT = u64(int.from_bytes(os.urandom(8)) | 1)
_HALF = u64(32)


def number_keys(columns: Iterable[Integers]) -> tuple[Integers, int]:
    """A number for each row's values in `columns`, and a bound on those numbers."""
    keys, count = NO_KEYS, 1
    for column in columns:
        low = int(column.min())
        span = int(column.max()) - low + 1
        if count * span <= len(column):
            numbers = np.empty(len(column), np.int32)
            _combine(keys, column, low, span, numbers)
            keys, count = numbers, count * span
        else:
            keys, count = in_order_of_appearance(column, keys)
    return keys, count


def in_order_of_appearance(column: Integers, keys: Integers = NO_KEYS) -> tuple[Integers, int]:
    """The number of each row's value, with its key if it has one, and how many differ."""
    numbers = np.empty(len(column), np.int32)
    slots = np.zeros(2 << len(column).bit_length(), np.int32)
    return numbers, _number(keys, column, _SALT, slots, numbers)


@step
def key_at(keys: Integers, i: int) -> int:
    return i64(keys[u64(i)]) if len(keys) else 0


@kernel
def _combine(keys: Integers, column: Integers, low: int, span: int, numbers: Integers) -> None:
    for i in range(len(column)):
        numbers[i] = key_at(keys, i) * span + column[i] - low


@kernel
def _number(keys: Integers, column: Integers, salt: int, slots: Integers, numbers: Integers) -> int:
    """A slot holds one more than the first row with its pair of key and value."""
    count = 0
    for i in range(len(column)):
        key, value = key_at(keys, i), column[i]
        mixed = u64(value) * salt + u64(key)
        slot = i64((mixed ^ mixed >> _HALF) * salt >> _HALF) & len(slots) - 1
        first = i64(slots[u64(slot)]) - 1
        while first >= 0 and (column[u64(first)] != value or key_at(keys, first) != key):
            slot = slot + 1 & len(slots) - 1
            first = i64(slots[u64(slot)]) - 1
        if first < 0:
            slots[u64(slot)], numbers[i] = i + 1, count
            count += 1
        else:
            numbers[i] = numbers[u64(first)]
    return count
