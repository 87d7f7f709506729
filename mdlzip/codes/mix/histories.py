"""What each context has seen at each decision, as one byte, in a hash table of buckets.

A history is about how many noes and yeses came, and which came last. A bucket is a check byte and
the histories of 15 decisions, and four buckets make a cache line.
"""

import numpy as np

from mdlzip.arrays import Bytes, i64, u64
from mdlzip.jit import step
from mdlzip.vectors import Vector, aligned_zeros, load, store

LANES = 16  # One for each context, and the last for the match model.
LINE = 64
_BUCKET = 16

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
    return aligned_zeros(LINE << line_bits, np.uint8)


@step
def scramble(hashes: Vector, node: int) -> Vector:
    """The keys of the buckets that start at `node`."""
    keys = (hashes ^ hashes >> 15) * np.uint32(0x2C1B3C6D) + np.uint32(
        node * 0x3D4D51CB & 0xFFFFFFFF
    )
    return (keys ^ keys >> 13) * np.uint32(0x297A2D39)


@step
def line_of(table: Bytes, key: int) -> int:
    return (key * (len(table) // LINE) >> 32) * LINE


@step
def find_bucket(table: Bytes, key: int) -> int:
    """The first bucket in the key's line with its check, or else the least used, emptied."""
    line, check = line_of(table, key), (key ^ key >> 8) & 255
    best = 255 * LINE
    for bucket in range(0, LINE, _BUCKET):
        worth = i64(_WORTH[table[u64(line + bucket + 1)]])
        best = min(best, worth * LINE * i64(table[u64(line + bucket)] != check) + bucket)
    bucket = line + best % LINE
    store(table, bucket, load(table, bucket, _BUCKET) * np.uint8(best < LINE))
    table[u64(bucket)] = check
    return bucket
