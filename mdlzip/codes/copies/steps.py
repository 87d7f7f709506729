"""The steps that rebuild the data, their tokens, and the context that a token is coded in.

A step is a literal or a copy. Its first token says which, and for a literal also gives the high
half of the byte. A context is eight bytes in one integer, from the lowest:

    0–3  the four symbols before this one       6  the kinds of the last three steps
    4    the symbol that the last copy would give   7  the last copy's distance and length, roughly
    5    the regime, and the position's low bits

The last two are the `trail`: all that a context keeps of the path that led here.
"""

from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import step
from mdlzip.kernels.vectors import load, store, total, where

ROW = 32  # A table is padded to so many entries, to be searched with one comparison.
RECENT = 8  # So many distances are cheap to repeat.

# A step's first token: a literal's high half, that of its difference from the symbol that the last
# copy would give, a copy from a new distance, or a copy from a recent one.
ADJUSTED, NEW, AGAIN = 16, 20, 21
MOST_ADJUSTED = 32

# The trees. A literal's low half has the tree that its first token numbers.
STEP, DISTANCE, DISTANCE_LOW, LENGTH, LENGTH_AGAIN, LENGTH_LOW, TREES = range(NEW, NEW + 7)

# A distance or length, less 1, is a token for its range. If that holds 16 values or more, plain
# bits follow, then the low four bits as a further token.
_DISTANCE_BITS = [4] * 6 + [5, 6, 6, *range(8, 28)]
_LENGTH_BITS = [0] * 16 + [4] * 7 + [5, 6, 7, 8, 10, 12, 16, 28]
OF_DISTANCE, OF_LENGTH = 0, ROW  # Where each starts in the next three arrays.
WIDTHS = np.array([*_DISTANCE_BITS, 30, 0, 0, *_LENGTH_BITS, 0], np.int32)
BASES = np.concatenate([np.cumsum(1 << w) - (1 << w) for w in np.split(WIDTHS, 2)], dtype=np.int32)
_CLASSES = np.concatenate(
    [
        np.repeat(np.arange(16), [1, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 2, 2, 2, 2, 12]),
        np.repeat(np.arange(16), [1, 1, 1, 1, 1, 2, 4, 5, 1, 1, 1, 1, 1, 2, 4, 5]),
    ]
)
TOKENS = np.array(
    [16] * NEW + [AGAIN + RECENT, len(_DISTANCE_BITS), 16, *[len(_LENGTH_BITS)] * 2, 16]
)

# The data is held between zeros. The first distances reach into those before it, and vectors into
# those after it.
BEFORE, AFTER = RECENT, 64
LANES = np.arange(16, dtype=np.int32)

Regimes: TypeAlias = tuple[Bytes, int]  # One for every 2^shift symbols, and the shift.


def padded(n: int) -> Bytes:
    return np.zeros(BEFORE + n + AFTER, np.uint8)


def first_distances(room: int = 1) -> Integers:
    """`room` lists of recent distances. List i starts at item `RECENT` · i + 1."""
    distances = np.zeros(RECENT * room + 1, np.int32)
    distances[: RECENT + 1] = range(RECENT + 1)
    return distances


@step
def promote(distances: Integers, source: int, target: int, rank: int, distance: int) -> None:
    """Make list `target` from list `source`, with `distance` first and the one at `rank` gone."""
    lanes, at = load(LANES, 0, RECENT), RECENT * source
    moved = where(lanes <= rank, load(distances, at, RECENT), load(distances, at + 1, RECENT))
    store(distances, RECENT * target + 1, where(lanes > 0, moved, distance))


@step
def last_four(data: Bytes, at: int) -> int:
    older = i64(data[u64(at - 3)]) | i64(data[u64(at - 4)]) << 8
    return i64(data[u64(at - 1)]) | i64(data[u64(at - 2)]) << 8 | older << 16


@step
def surroundings(before: int, expected: int, regimes: Regimes, at: int) -> int:
    """A context without its trail. `before` is what `last_four` gives."""
    labels, shift = regimes
    position = at - BEFORE
    place = i64(labels[u64(min(position >> shift, len(labels) - 1))]) << 4 | position & 15
    return before | expected << 32 | place << 40


@step
def context(around: int, trail: int) -> int:
    return u64(around) | u64(trail) << u64(48)


@step
def after_step(trail: int, token: int) -> int:
    kind = max(token - NEW + 2, i64(token >= ADJUSTED))
    return trail & 0xFF00 | kind << 4 | min(trail >> 4 & 15, 3) << 2 | trail >> 2 & 3


@step
def after_number(trail: int, of: int, token: int) -> int:
    shift = 8 if of == OF_LENGTH else 12
    return trail & ~(15 << shift) | i64(_CLASSES[u64(of + token)]) << shift


@step
def token_for(of: int, number: int) -> int:
    return total(load(BASES, of, ROW) < number) - 1
