"""What each context has seen at each decision, as one byte, in a hash table of buckets.

A history is about how many noes and yeses came, and which came last. A bucket is a check byte and
the histories of 15 decisions. A context may use either bucket of one pair.
"""

import numpy as np

from mdlzip.arrays import Bytes, i64, u64
from mdlzip.kernels import step
from mdlzip.kernels.vectors import Vector, aligned_zeros, load, store

LANES = 16  # One for each context, and the last for the match model.
LINE = 64
BUCKET = 16
_PAIR = 2 * BUCKET
_EMPTY = np.zeros(BUCKET, np.uint8)

_KEPT = (0, 1, 2, 3, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6, 7)  # What is left of a count when it is wrong.
_MOST = (48, 28, 14, 9, 7, 6, 6)  # The most that the larger count may be, given the smaller.

History = tuple[int, int, int]


def _after(history: History, bit: int) -> History:
    same, other = history[bit] + 1, _KEPT[min(history[1 - bit], len(_KEPT) - 1)]
    while max(same, other) > _MOST[min(same, other, len(_MOST) - 1)]:
        if same > other > 1 or other > same:
            other -= 1
        else:
            same -= 1
    return (other, same, 1) if bit else (same, other, 0)


def _reachable() -> list[History]:
    """The empty history first, then those that have seen only one answer, then the rest."""
    found, new = set[History](), {(0, 0, 0)}
    while new:
        found |= new
        new = {_after(history, bit) for history in new for bit in (0, 1)} - found
    return sorted(found, key=lambda history: (min(history[:2]), history))


HISTORIES = _reachable()
ONE_SIDED = sum(min(history[:2]) == 0 for history in HISTORIES)

_NUMBERS = {history: number for number, history in enumerate(HISTORIES)}
NEXT = np.zeros((2, 256), np.uint8)
NEXT[:, : len(HISTORIES)] = [[_NUMBERS[_after(h, bit)] for h in HISTORIES] for bit in (0, 1)]
_WORTH = np.zeros(256, np.uint8)
_WORTH[: len(HISTORIES)] = [1 + noes + yeses for noes, yeses, _ in HISTORIES]


def new_table(line_bits: int) -> Bytes:
    """With a spare bucket at the end, which `find_bucket` empties when it need empty none."""
    return aligned_zeros((LINE << line_bits) + BUCKET, np.uint8)


@step
def scramble(hashes: Vector, node: int) -> Vector:
    """The keys of the buckets that start at `node`."""
    keys = (hashes ^ hashes >> 15) * np.uint32(0x2C1B3C6D) + np.uint32(
        node * 0x3D4D51CB & 0xFFFFFFFF
    )
    return (keys ^ keys >> 13) * np.uint32(0x297A2D39)


@step
def pair_of(table: Bytes, key: int) -> int:
    return (key * (len(table) // _PAIR) >> 32) * _PAIR


@step
def _check(key: int) -> int:
    return (key ^ key >> 8) & 255


@step
def look_up(table: Bytes, key: int) -> int:
    """The key's bucket, or else the spare one. The table is only read."""
    first, check = pair_of(table, key), _check(key)
    otherwise = first + BUCKET if table[u64(first + BUCKET)] == check else len(table) - BUCKET
    return first if table[u64(first)] == check else otherwise


@step
def find_bucket(table: Bytes, key: int) -> int:
    """The first bucket of the key's pair that has its check, or else the less used, emptied."""
    first, check = u64(pair_of(table, key)), _check(key)
    second = first + u64(BUCKET)
    in_first, in_second = table[first] == check, table[second] == check
    lesser = _WORTH[table[second + u64(1)]] < _WORTH[table[first + u64(1)]]
    bucket = second if (table[first] != check) & (in_second | lesser) else first
    store(
        table,
        len(table) - BUCKET if in_first | in_second else i64(bucket),
        load(_EMPTY, 0, BUCKET),
    )
    table[bucket] = check
    return i64(bucket)
