"""A decision tree that cuts the grid of contexts into boxes, each with a table of its own.

The tree is a list in preorder. 0 is a leaf. j > 0 is the j-th way to cut the node's box in two,
counting the cuts across each axis in turn.
"""

from collections.abc import Callable
from math import log2

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.sorted.runs import ROW
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import Vector, load, store, total

MAX_LEAVES = 256
Grid = tuple[int, int, int]
Box = tuple[int, int, int, int, int, int]  # The start and stop on each axis.

# About what one more table adds to part one: in all, and for each token that it holds.
_LEAF_BITS = 26.0
_TOKEN_BITS = 2.0

_SMALL = np.arange(4096)
_SAVED_BITS = _SMALL * np.log2(np.maximum(_SMALL, 1)) - _TOKEN_BITS * (_SMALL > 0)


class Partition:
    def __init__(self, grid: Grid, next_cut: Callable[[Box, int], int]) -> None:
        """Build the tree by asking `next_cut` of each box, with the number of ways to cut it."""
        self.cuts: list[tuple[int, int]] = []
        self.leaf_of = np.empty(grid, np.uint8)
        self.leaves = 0
        waiting: list[Box] = [(0, grid[0], 0, grid[1], 0, grid[2])]
        while waiting:
            box = waiting.pop()
            ways = box[1] - box[0] + box[3] - box[2] + box[5] - box[4] - 3
            has_room = self.leaves + len(waiting) + 2 <= MAX_LEAVES
            ways = ways if has_room else 0
            cut = next_cut(box, ways) if ways else 0
            self.cuts.append((cut, ways))
            if cut:
                waiting += reversed(_halves(box, cut))
            else:
                self.leaf_of[box[0] : box[1], box[2] : box[3], box[4] : box[5]] = self.leaves
                self.leaves += 1

    def gather(self, counts: Integers) -> Integers:
        """counts[leaf, token], from counts[cell, token]."""
        by_leaf = np.zeros((self.leaves, ROW), np.int64)
        _add_rows(counts, self.leaf_of.ravel(), by_leaf)
        return by_leaf

    def write(self, out: BitWriter) -> None:
        for cut, ways in self.cuts:
            if cut:
                width = (ways - 1).bit_length()
                out.uint((1 << width) + cut - 1, 1 + width)
            elif ways:
                out.uint(0, 1)


def read_partition(source: BitReader, grid: Grid) -> Partition:
    def next_cut(box: Box, ways: int) -> int:
        cut = source.uint(1) and source.uint((ways - 1).bit_length()) + 1
        if cut > ways:
            raise DamagedError("a cut lies outside its box")
        return cut

    return Partition(grid, next_cut)


def grow_partition(counts: Integers, grid: Grid) -> Partition:
    """Cut greedily while it shortens the message. `counts` has a row of tokens for each cell."""
    slices = np.empty((sum(grid) + 3) * ROW, np.int32)
    # Dearer leaves for a long input, so that the limit is not spent on the first boxes.
    leaf_bits = _LEAF_BITS + counts.sum() / 40_000
    flat = counts.reshape(-1)
    return Partition(grid, lambda box, _: _best_cut(flat, grid, box, leaf_bits, slices))


def _halves(box: Box, cut: int) -> tuple[Box, Box]:
    axis = 0
    while cut >= box[axis + 1] - box[axis]:
        cut -= box[axis + 1] - box[axis] - 1
        axis += 2
    low, high = list(box), list(box)
    low[axis + 1] = high[axis] = box[axis] + cut
    return tuple(low), tuple(high)  # type: ignore[return-value]


@kernel
def _best_cut(counts: Integers, grid: Grid, box: Box, leaf_bits: float, slices: Integers) -> int:
    """`slices` is scratch: a row for the box, one for each side of a cut, then one a slice."""
    for i in range(len(slices)):
        slices[i] = 0
    first_rows = 3, 3 + grid[0], 3 + grid[0] + grid[1]
    for a in range(box[0], box[1]):
        for b in range(box[2], box[3]):
            classes = load(slices, ROW, ROW)  # Still zeros.
            for c in range(box[4], box[5]):
                row = load(counts, ((a * grid[1] + b) * grid[2] + c) * ROW, ROW)
                _add(slices, first_rows[2] + c, row)
                classes = classes + row
            for to in (0, first_rows[0] + a, first_rows[1] + b):
                _add(slices, to, classes)

    whole, tokens = load(slices, 0, ROW), ROW
    while tokens and slices[tokens - 1] == 0:
        tokens -= 1
    best_bits, best, cut = _table_bits(slices, 0, tokens) - leaf_bits, 0, 0
    for axis in range(3):
        low = whole - whole
        for level in range(box[2 * axis], box[2 * axis + 1] - 1):
            cut += 1
            added = load(slices, (first_rows[axis] + level) * ROW, ROW)
            if total(added != 0) == 0:  # This cut is as good as the last.
                continue
            low = low + added
            store(slices, ROW, low)
            store(slices, 2 * ROW, whole - low)
            bits = _table_bits(slices, ROW, tokens) + _table_bits(slices, 2 * ROW, tokens)
            if bits < best_bits:
                best_bits, best = bits, cut
    return best


@step
def _add(rows: Integers, row: int, values: Vector) -> None:
    store(rows, row * ROW, load(rows, row * ROW, ROW) + values)


@step
def _table_bits(counts: Integers, first: int, tokens: int) -> float:
    """About what a row of tokens costs with a table of its own, both parts counted."""
    seen = total(load(counts, first, ROW))
    bits = seen * log2(max(seen, 1))
    for place in range(first, first + tokens):
        count = i64(counts[u64(place)])
        is_small = count < len(_SAVED_BITS)
        bits -= _SAVED_BITS[u64(count)] if is_small else count * log2(count) - _TOKEN_BITS
    return bits


@kernel
def _add_rows(counts: Integers, leaf_of: Integers, by_leaf: Integers) -> None:
    for cell in range(len(leaf_of)):
        for token in range(ROW):
            by_leaf[leaf_of[cell], token] += counts[cell, token]
