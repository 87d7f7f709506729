"""Decision trees that ask about a context's bytes.

A path turns from one byte to another only a few times, so a leaf is found in as few look-ups.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.copies.steps import ROW, STEP, TREES
from mdlzip.kernels import kernel, step

MAX_NODES = 1 << 14
ASKS = 32  # The questions that can be put to one byte.
QUESTIONS = 8 * ASKS
LEAF = -1

_BYTE = np.arange(256)
ANSWERS = np.array(
    [
        *(_BYTE >> bit & 1 for bit in range(8)),
        *(least <= _BYTE >> 4 for least in range(1, 16) if least != 8),
        *(least <= _BYTE & 15 for least in (1, 2, 3, 4, 6, 10, 12, 15)),
        _BYTE == 0,
        _BYTE == 255,
    ],
    np.uint8,
)


class Forest(NamedTuple):
    """The first `TREES` nodes are the roots. A cut's `child` is its "no" side. "Yes" is next."""

    question: Integers  # `LEAF`, or ASKS · the byte + the row of `ANSWERS`.
    child: Integers
    hops: Integers  # How often a path from here may still turn to another byte.
    asked: Integers  # The byte that its parent asks about.

    @classmethod
    def roots(cls) -> "Forest":
        """Trees without cuts, and room for them."""
        forest = cls(*np.empty((4, MAX_NODES), np.int16))
        forest.question[:TREES], forest.asked[:TREES] = LEAF, -1
        forest.hops[:TREES] = [_hops(tree) for tree in range(TREES)]
        return forest


@step
def _hops(tree: int) -> int:
    """Three look-ups take no longer than the decoder's division. Only one tree repays more."""
    return 6 if tree == STEP else 3


@step
def may_ask(forest: Forest, node: int, byte: int) -> bool:
    return bool(forest.hops[node] > 0 or forest.asked[node] == byte)


@step
def cut(forest: Forest, node: int, question: int, nodes: int) -> int:
    """Give `node` two leaves, in a forest of so many nodes. Return the new number."""
    forest.question[node], forest.child[node] = question, nodes
    for side in range(nodes, nodes + 2):
        forest.question[side], forest.asked[side] = LEAF, question // ASKS
        forest.hops[side] = forest.hops[node] - i64(forest.asked[node] != question // ASKS)
    return nodes + 2


def jump_table(forest: Forest, nodes: int) -> Integers:
    """What `leaf` reads. An entry is the start of a row of entries, times 64, plus a shift.

    Each node starts with two entries: where it leads. A leaf leads to itself, whatever the top bit
    of the context is.
    """
    question, asked = forest.question[:nodes], forest.asked[:nodes]
    rows = np.count_nonzero((question != LEAF) & (question // ASKS != asked))
    jumps = np.empty(2 * nodes + 256 * rows, np.int32)
    _link(forest, np.empty(nodes, np.int64), jumps)
    return jumps


@kernel
def _link(forest: Forest, row_of: Integers, jumps: Integers) -> None:
    """First give a row to each node that turns to a new byte, then let each cut share one out."""
    free = 2 * len(row_of)
    for node in range(len(row_of)):
        byte, entry = i64(forest.question[node]) // ASKS, node << 7 | 63
        if forest.question[node] != LEAF and byte != forest.asked[node]:
            entry, row_of[node] = free << 6 | 8 * byte, free
            for value in range(256):
                jumps[u64(free + value)] = entry
            free += 256
        jumps[2 * node] = jumps[2 * node + 1] = entry
    for node in range(len(row_of)):
        if forest.question[node] == LEAF:
            continue
        low, row, own = i64(forest.child[node]), row_of[node], jumps[2 * node]
        no, yes, ask = jumps[2 * low], jumps[2 * low + 2], forest.question[node] % ASKS
        for value in range(256):
            entry, side = jumps[u64(row + value)], yes if ANSWERS[ask, value] else no
            jumps[u64(row + value)] = side if entry == own else entry
        for side in range(low, low + 2):
            if jumps[2 * side] & 63 == 63:
                row_of[side] = row


@step
def leaf(jumps: Integers, tree: int, context: int) -> int:
    """Where the row of the context's leaf starts."""
    entry = u64(jumps[u64(2 * tree)])
    for _ in range(_hops(tree)):
        entry = u64(jumps[(entry >> u64(6)) + (context >> (entry & u64(63)) & u64(255))])
    return i64(entry >> u64(7)) * ROW
