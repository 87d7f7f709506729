"""A byte as a few yes-or-no decisions: a search tree over the alphabet, balanced by frequency.

Text takes about five decisions a byte in place of eight. The tree keeps the bytes in order, so
that a decision still parts digits from letters, or small numbers from large.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.symbols import histogram

BUCKET_NODES = 15
THRESHOLD, CHILD, NEXT_SLOT = 0, 1, 3  # Columns of `nodes`. The last two are pairs: no, and yes.
GUESS = 255  # The node that asks, before the tree, whether a long match goes on.
LEAF = 256  # A child of LEAF + b is the byte b.

_ROUNDNESS_BITS = 0.05  # What a cut is worth for each low bit in which its two sides differ.


@dataclass(frozen=True, eq=False)
class Decisions:
    """A node asks whether the byte is at least its threshold. Slot 0 means a new bucket."""

    nodes: Integers
    cuts: list[tuple[int, int]]  # For each node, which of how many cuts it makes.

    @classmethod
    def fit(cls, alphabet: Bytes, counts: Integers) -> Self:
        below = np.append(0, np.cumsum(counts + 0.01))
        roundness = _ROUNDNESS_BITS * np.frexp(alphabet[1:] ^ alphabet[:-1])[1]

        def best_cut(start: int, stop: int) -> int:
            share = (below[start + 1 : stop] - below[start]) / (below[stop] - below[start])
            entropy = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
            return int((entropy + roundness[start : stop - 1]).argmax())

        return cls._grow(alphabet, best_cut)

    def most(self, data: Bytes) -> int:
        """The most decisions that `data` can take: a wrong guess, and then the tree."""
        depths = np.zeros(2 * LEAF, np.int64)
        for node, children in enumerate(self.nodes[: len(self.cuts), CHILD:NEXT_SLOT].tolist()):
            depths[children[0]] = depths[children[1]] = depths[node] + 1
        return len(data) + int(depths[LEAF:] @ histogram(data, 256))

    def write(self, out: BitWriter) -> None:
        for cut, ways in self.cuts:
            out.uint(cut, (ways - 1).bit_length())

    @classmethod
    def read(cls, source: BitReader, alphabet: Bytes) -> Self:
        return cls._grow(alphabet, lambda start, stop: source.uint((stop - start - 2).bit_length()))

    @classmethod
    def _grow(cls, alphabet: Bytes, next_cut: Callable[[int, int], int]) -> Self:
        """Breadth first, a bucket at a time: what does not fit starts a bucket of its own."""
        nodes = np.zeros((LEAF, 8), np.int64)
        nodes[GUESS, CHILD + 1] = LEAF
        cuts: list[tuple[int, int]] = []
        roots = [(0, len(alphabet), 0, 0)]  # A stretch of the alphabet, its parent, and which side.
        for root in roots:
            bucket = [root]
            for slot, (start, stop, parent, side) in enumerate(bucket, 1):
                if slot > BUCKET_NODES:
                    roots += bucket[BUCKET_NODES:]
                    break
                node, ways = len(cuts), stop - start - 1
                cut = next_cut(start, stop) if ways > 1 else 0
                if cut >= ways:
                    raise DamagedError("a decision's cut lies outside the alphabet")
                cuts.append((cut, ways))
                middle = start + cut + 1
                if node:
                    nodes[parent, CHILD + side] = node
                    nodes[parent, NEXT_SLOT + side] = slot if slot > 1 else 0
                nodes[node, THRESHOLD] = alphabet[middle]
                for answer, (low, high) in enumerate(((start, middle), (middle, stop))):
                    nodes[node, CHILD + answer] = LEAF + int(alphabet[low])
                    if high - low > 1:
                        bucket.append((low, high, node, answer))
        return cls(nodes, cuts)
