"""Runs as tokens: for each, the rank at which its symbol is next wanted, and its length.

The queue holds the symbols in the order in which they will next appear. A run takes the symbol at
the front, and its rank says where that symbol goes back in. So the decoder knows a run's symbol
before it reads anything of it, and can use that symbol's own history as context.
"""

from dataclasses import dataclass

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import load, store, where

RANK, LENGTH = 0, 1
ROW = 32  # Tables have this many entries: one a token, and an end.
TOKENS = ROW - 1
NEVER = 255  # The rank of a symbol that is not wanted again.

# A token stands for 2^extra values, and that many raw bits say which.
EXTRA_BITS = np.array(
    [
        [0] * 13 + [1] * 4 + [2] * 5 + [3] * 3 + [4] * 2 + [5] * 3 + [6, 0],
        [0] * 8
        + [1] * 4
        + [2] * 2
        + [3] * 3
        + [4, 5, 5, 6, 6, 8, 9, 10, 11, 12, 14, 16, 20, 28, 0],
    ]
)
BASES = (1 << EXTRA_BITS).cumsum(axis=1) - (1 << EXTRA_BITS) + [[0], [1]]
BASES[RANK, 0] = NEVER

_PLACES = np.arange(256, dtype=np.uint8)
_RANK_TOKENS = np.append(BASES[RANK, 1:].searchsorted(_PLACES[:-1], "right"), 0).astype(np.uint8)
_LENGTH_TOKENS = (BASES[LENGTH].searchsorted(np.arange(512), "right") - 1).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Runs:
    symbols: Bytes
    tokens: Bytes  # tokens[RANK or LENGTH, run]
    extras: Words
    extra_bits: int
    queue: Bytes  # The symbols in order of first appearance.


def tokenise(symbols: Bytes, ends: Integers) -> Runs:
    tokens = np.empty((2, len(symbols)), np.uint8)
    places = np.full(256, NEVER, np.uint8)
    _rank(symbols, places, tokens[RANK])
    # A run of l symbols takes at most 6 + l/3 extra bits.
    extras = np.empty((6 * len(symbols) + int(ends[-1]) // 3) // 32 + 2, np.uint32)
    extra_bits = int(_split_into_tokens(ends, tokens, extras))
    queue = np.argsort(places, kind="stable").astype(np.uint8)
    return Runs(symbols, tokens, extras, extra_bits, queue)


@kernel
def _rank(symbols: Bytes, places: Bytes, ranks: Bytes) -> None:
    """Move-to-front, from the last run to the first. `places` ends as each symbol's place."""
    current, rank = load(places, 0, 256), NEVER
    for run in range(len(symbols) - 1, -1, -1):
        ranks[u64(run)] = rank
        # Reading the next place before this move, and correcting it, saves waiting for the move.
        place = i64(places[symbols[u64(max(run - 1, 0))]])
        moved = where(current < rank, current + 1, current)
        current = where(load(_PLACES, 0, 256) != symbols[u64(run)], moved, 0)
        store(places, 0, current)
        rank = place + i64(place < rank)


@step
def requeue(queue: Bytes, symbol: int, rank: int) -> None:
    """Move `symbol` from the front of the queue, which has one spare place, back to `rank`."""
    store(queue, 0, where(load(_PLACES, 0, 256) < rank, load(queue, 1, 256), load(queue, 0, 256)))
    queue[u64(rank)] = symbol


@kernel
def _split_into_tokens(ends: Integers, tokens: Bytes, extras: Words) -> int:
    """Replace the ranks by their tokens, add those of the lengths, and count the extra bits."""
    start = position = pending = 0
    for run in range(len(ends)):
        rank, length = i64(tokens[RANK, run]), i64(ends[run]) - start
        start += length
        tokens[RANK, run] = token = _RANK_TOKENS[u64(rank)]
        position, pending = _put_extra(extras, position, pending, RANK, token, rank)
        tokens[LENGTH, run] = token = _length_token(length)
        position, pending = _put_extra(extras, position, pending, LENGTH, token, length)
    return position


@step
def _length_token(length: int) -> int:
    token = i64(_LENGTH_TOKENS[u64(min(length, len(_LENGTH_TOKENS) - 1))])
    while BASES[LENGTH, u64(token + 1)] <= length:
        token += 1
    return token


@step
def _put_extra(
    extras: Words, position: int, pending: int, kind: int, token: int, value: int
) -> tuple[int, int]:
    """`pending` holds the unfinished word in its bits 30 to 61, and below it what spills over."""
    end = (position & 31) + EXTRA_BITS[kind, u64(token)]
    pending |= (value - BASES[kind, u64(token)]) << 62 - end
    spilt = (pending & (1 << 30) - 1) << 2
    extras[u64(position >> 5)] = pending >> 30
    extras[u64(position >> 5) + u64(1)] = spilt
    return (position & -32) + end, spilt << 30 if end >= 32 else pending


@step
def take_value(extras: Words, position: int, kind: int, token: int) -> tuple[int, int]:
    """The value that `token` and the extra bits at `position` stand for, and the next position."""
    word = u64(min(position >> 5, len(extras) - 2))
    ahead = (u64(extras[word]) << u64(32) | u64(extras[word + u64(1)])) << u64(position & 31)
    width = EXTRA_BITS[kind, u64(token)]
    return BASES[kind, u64(token)] + i64(ahead >> u64(1) >> u64(63 - width)), position + width
