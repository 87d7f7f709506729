"""The decisions that make up a byte, grouped into the buckets that hold their histories.

Text takes about five decisions a byte in place of eight. They keep the bytes in order, so that one
still parts digits from letters, or small numbers from large.
"""

from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.splits import Splits
from mdlzip.coding.symbols import histogram

BUCKET_NODES = 15
THRESHOLD, CHILD, NEXT_SLOT = 0, 1, 3  # Columns of `nodes`. The last two are pairs: no, and yes.
COLUMNS = 8
GUESS = 255  # The node that asks, before the tree, whether a long match goes on.
LEAF = 256  # A child of LEAF + b is the byte b.

_ROUNDNESS_BITS = 0.05  # What a split is worth for each low bit in which its two sides differ.


class Decisions:
    """A node asks whether the byte is at least its threshold. A next slot of 0 is a new bucket."""

    def __init__(self, splits: Splits, alphabet: Bytes) -> None:
        self.splits, self.alphabet = splits, alphabet
        self.nodes = np.zeros((LEAF, COLUMNS), np.int64)
        self.nodes[GUESS, CHILD + 1] = LEAF
        after, node = splits.after.tolist(), 0
        # Each is a split, its parent node, and the answer that leads here.
        roots = [(after[0][0], GUESS, 0)]
        for root in roots:
            bucket = [root]  # Breadth first. What does not fit starts a bucket of its own.
            for slot, (split, parent, way) in enumerate(bucket, 1):
                if slot > BUCKET_NODES:
                    roots += bucket[BUCKET_NODES:]
                    break
                self.nodes[parent, CHILD + way] = node
                self.nodes[parent, NEXT_SLOT + way] = slot if slot > 1 else 0
                self.nodes[node, THRESHOLD] = alphabet[split]
                for answer, child in enumerate(after[split]):
                    if child < 0:
                        self.nodes[node, CHILD + answer] = LEAF + int(alphabet[~child])
                    else:
                        bucket.append((child, node, answer))
                node += 1

    @classmethod
    def fit(cls, alphabet: Bytes, counts: Integers) -> Self:
        roundness = np.frexp(alphabet ^ np.roll(alphabet, 1))[1]
        return cls(Splits.balanced(counts, _ROUNDNESS_BITS * roundness), alphabet)

    def most(self, data: Bytes) -> int:
        """The most decisions that `data` can take: a wrong guess, and then the tree."""
        return len(data) + int(self.splits.lengths @ histogram(data, 256)[self.alphabet])
