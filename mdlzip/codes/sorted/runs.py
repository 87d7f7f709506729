"""Runs as tokens: for each, the rank at which its symbol is next wanted, and its length.

The queue holds the symbols in the order in which they will next appear. A run takes the symbol at
the front, and its rank says where that symbol goes back in. So the decoder knows a run's symbol
before it reads anything of it, and can use that symbol's own history as context.
"""

from dataclasses import dataclass

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.coding.bits import BitWriter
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
_TOKEN, _WIDTH, _EXTRA = 0, 1, 2


def _split_values(kind: int, values: Integers) -> Bytes:
    """A row for each value: its token, its number of extra bits, and those bits."""
    by_base = np.argsort(BASES[kind, :TOKENS])
    tokens = by_base[BASES[kind, by_base].searchsorted(values, "right") - 1]
    columns = tokens, EXTRA_BITS[kind, tokens], values - BASES[kind, tokens], 0 * tokens
    return np.column_stack(columns).astype(np.uint8)


_RANK_PARTS, _LENGTH_PARTS = (_split_values(kind, np.arange(256)) for kind in (RANK, LENGTH))


@dataclass(frozen=True, eq=False)
class Runs:
    symbols: Bytes
    tokens: Bytes  # tokens[RANK or LENGTH, run]


def tokenise(symbols: Bytes, ends: Words) -> tuple[Runs, Bytes, BitWriter]:
    """The runs, the symbols in order of first appearance, and the extra bits."""
    tokens = np.empty((2, len(symbols)), np.uint8)
    places = np.full(256, NEVER, np.uint8)
    _rank(symbols, places, tokens[RANK])
    # A run of l symbols takes at most 6 + l/3 extra bits.
    words = np.empty((6 * len(symbols) + int(ends[-1]) // 3) // 32 + 2, np.uint32)
    extras = BitWriter()
    extras.words(words, _split_into_tokens(ends, tokens[RANK], tokens[LENGTH], words))
    return Runs(symbols, tokens), places.argsort(kind="stable").astype(np.uint8), extras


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
def _split_into_tokens(ends: Words, ranks: Bytes, lengths: Bytes, extras: Words) -> int:
    """Replace the ranks by their tokens, fill in those of the lengths, and count the extra bits."""
    start = position = latest = 0
    for run in range(len(ends)):
        rank, length = u64(ranks[run]), i64(ends[run]) - start
        start += length
        ranks[run] = _RANK_PARTS[rank, _TOKEN]
        width, extra = i64(_RANK_PARTS[rank, _WIDTH]), i64(_RANK_PARTS[rank, _EXTRA])
        if length < len(_LENGTH_PARTS):
            lengths[run] = _LENGTH_PARTS[u64(length), _TOKEN]
            more = i64(_LENGTH_PARTS[u64(length), _WIDTH])
            width, extra = width + more, extra << more | i64(_LENGTH_PARTS[u64(length), _EXTRA])
        else:
            position, latest = _put_extra(extras, position, latest, width, extra)
            token = TOKENS - 1
            while BASES[LENGTH, token] > length:
                token -= 1
            lengths[run] = token
            width, extra = EXTRA_BITS[LENGTH, token], length - BASES[LENGTH, token]
        position, latest = _put_extra(extras, position, latest, width, extra)
    extras[position >> 5] = latest << 32 - (position & 31) & 0xFFFFFFFF
    return position


@step
def _put_extra(
    extras: Words, position: int, latest: int, width: int, extra: int
) -> tuple[int, int]:
    """`latest` ends with the last 32 bits or more. A word is right once it has been filled."""
    latest = (latest & 0xFFFFFFFF) << width | extra
    extras[u64(position >> 5)] = latest >> (position + width & 31) & 0xFFFFFFFF
    return position + width, latest


@step
def take_value(extras: Words, position: int, kind: int, token: int) -> tuple[int, int]:
    """The value that `token` and the extra bits at `position` stand for, and the next position."""
    word = u64(min(position >> 5, len(extras) - 2))
    ahead = (u64(extras[word]) << u64(32) | u64(extras[word + u64(1)])) << u64(position & 31)
    width = EXTRA_BITS[kind, u64(token)]
    return BASES[kind, u64(token)] + i64(ahead >> u64(1) >> u64(63 - width)), position + width
