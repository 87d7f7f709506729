"""From records cut into cells to the records' shapes and each column's different cells."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel, step
from mdlzip.text.dictionary import new_dictionary, number_of, same_bytes

MAX_COLUMNS = 1 << 13
END_OF_RECORD = -1  # In place of a column: no cell, but the record ends here.
START, STOP, COLUMN = range(3)
TAG, FIRST, LAST = range(3)  # Of a dictionary's key.
_TAGS = MAX_COLUMNS + 1
_GROWTH = 8  # Of a dictionary that was too small. The work done in it is lost.


class Cutting(NamedTuple):
    """Each row of the int32 `items` is a cell or the end of a record, the last one included."""

    items: Integers
    decimal_comma: bool = False
    lines: bool = False  # Whether a cell is a whole line.


def new_items(data: Bytes) -> Integers:
    """Room for the most that there can be. Only the pages that are used count."""
    return np.empty((2 * len(data) + 2, 3), np.int32)


class Numbered(NamedTuple):
    """Pieces of text in order of appearance: each one's TAG, FIRST and LAST, and its count."""

    keys: Integers
    counts: Integers


def number_all(
    expected: int, most: int, run: Callable[[Integers, Integers, int, Integers], int], dtype: type
) -> Numbered:
    """`run` takes a dictionary and counts. It gives how many keys it met, or one more than fit."""
    room = max(expected, 256)
    while True:
        (slots, keys, seed), counts = new_dictionary(room, dtype), np.zeros(room, np.int32)
        if (count := run(slots, keys, seed, counts)) <= room:
            return Numbered(keys[:count], counts[:count])
        room = min(_GROWTH * room, most)


def find_shapes(data: Bytes, items: Integers) -> tuple[Numbered, Integers]:
    """A tree of the text between cells, and the node at which each record ends.

    `parent_and_column` reads a node's TAG.
    """
    ends = np.empty(np.count_nonzero(items[:, COLUMN] == END_OF_RECORD), np.int32)
    run = partial(_grow, data, items, ends)
    return number_all(len(items) // 64, len(items), run, np.int64), ends


@step
def parent_and_column(tag: int) -> tuple[int, int]:
    """A node's parent, or −1, and the column of the cell after its text."""
    return tag // _TAGS - 1, tag % _TAGS - 1


@kernel
def _grow(
    data: Bytes,
    items: Integers,
    ends: Integers,
    slots: Integers,
    keys: Integers,
    seed: int,
    successors: Integers,
) -> int:
    """Most nodes are followed by the one that followed them last time, which needs no hashing."""
    count = record = at = opening = i64(0)
    node = i64(-1)
    for item in items:
        column, start = i64(item[COLUMN]), i64(item[START])
        tag = (node + 1) * _TAGS + column + 1
        guess = i64(successors[u64(node)]) if node >= 0 else opening
        key = keys[u64(guess)]
        if not (
            guess < count
            and key[TAG] == tag
            and same_bytes(data, at, start, i64(key[FIRST]), i64(key[LAST]))
        ):
            nothing = i64(0)
            guess = number_of(data, (tag, at, start, nothing, nothing), slots, keys, seed, count)
            count += i64(guess == count)
            if count > len(keys):
                break
        if node >= 0:
            successors[u64(node)] = guess
        else:
            opening = guess
        node, at = guess, i64(item[STOP])
        if column == END_OF_RECORD:
            ends[record], node, record = node, i64(-1), record + 1
    return count


def find_distinct(data: Bytes, items: Integers) -> tuple[Numbered, Integers]:
    """The different cells, tagged with their columns, and the number of each cell among them."""
    numbers = np.empty(np.count_nonzero(items[:, COLUMN] != END_OF_RECORD), np.int32)
    run = partial(_number, data, items, numbers)
    return number_all(len(numbers) // _GROWTH, len(numbers), run, np.int32), numbers


@kernel
def _number(
    data: Bytes,
    items: Integers,
    numbers: Integers,
    slots: Integers,
    keys: Integers,
    seed: int,
    counts: Integers,
) -> int:
    count = cell = nothing = i64(0)
    for item in items:
        if item[COLUMN] != END_OF_RECORD:
            key = i64(item[COLUMN]), i64(item[START]), i64(item[STOP]), nothing, nothing
            numbers[u64(cell)] = number = number_of(data, key, slots, keys, seed, count)
            count, cell = count + i64(number == count), cell + 1
            if count > len(keys):
                break
            counts[u64(number)] += 1
    return count
