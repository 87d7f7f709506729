"""Recalling the values that a column had when its key was the same.

Each key has a row: its history, then its last different values, the latest first. All start as
zeros. The history has two bits for each recent value: 1 if it was the latest, 2 if it was another
of those recalled, and 3 if it was none.
"""

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.network.plan import MAX_HISTORY
from mdlzip.kernels import step


@step
def rank_of(rows: Integers, row: int, depth: int, value: int) -> int:
    """Where `value` stands among those recalled, or `depth` if it is none of them."""
    rank = 0
    while rank < depth and rows[u64(row + 1 + rank)] != value:
        rank += 1
    return rank


@step
def remember(rows: Integers, row: int, depth: int, rank: int, value: int) -> None:
    outcome = 1 + i64(rank > 0) + i64(rank >= depth)
    rows[u64(row)] = (rows[u64(row)] << 2 | outcome) & 4**MAX_HISTORY - 1
    for place in range(row + 1, row + 2 + min(rank, depth - 1)):
        rows[u64(place)], value = value, rows[u64(place)]
