"""Variable-order Markov chains: the pruned context tree with the shortest total, θ at its leaves.

From the deepest nodes up, each node costs the less of

    as a leaf:  θ  −  log P(its symbols | θ)          split:  Σ cost(child)

plus the price of saying which of its parent's symbols it has. That is the optimum over all trees
for given prices. Part one adapts as it goes, so the prices are estimates: the tree is pruned at a
few scales of them, and the shortest real message wins.

An `order` that is asked for is the greatest depth allowed. The model's order, which is sent and
which `describe` reports, is the depth that the tree reaches.

Fitting takes 16 bytes for each distinct symbol-with-context, of which there are at most 2^22 unless
an order is given and 2^24 if it is, 41 for each of at most 2^22 nodes and 6 for each of at most
2^23 entries. Decoding takes at most 56 bytes a node and 10 an entry, and 1 MiB for each level of
depth at the largest alphabet.
"""

from collections.abc import Iterator
from math import inf, log2

import numpy as np

from mdlzip.arrays import Bytes, Floats, i64
from mdlzip.codes.context_tree import counting
from mdlzip.codes.context_tree.counting import Counts
from mdlzip.codes.context_tree.model import LEAST_SHARE, ContextTree, refuse_length
from mdlzip.codes.interface import Fit
from mdlzip.jit import kernel
from mdlzip.limits import MAX_ORDER
from mdlzip.symbols import Symbols

_SCALES = 1.0, 0.8, 0.65, LEAST_SHARE  # Of the estimated prices in part one.
_MOST_SAVED = 0.2  # By the next scale, as a share of part one.
_WORTH_BITS = 6.0  # A leaf that costs less than this cannot pay for children.
_WORTH_DEEPENING = 0.002  # The share of the total that the deepest level must save.


class Tree(ContextTree):
    variable_order = True

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        refuse_length("tree", symbols.shape)
        counts = _count(symbols, order)
        if prune(counts, symbols.shape.m, LEAST_SHARE)[1] >= limit_bits:
            return None
        best = None
        for split in _prunings(counts, symbols.shape.m):
            depth = int(counts.depth[split.nonzero()[0][-1]]) + 1 if split[0] else 0
            fit = cls.priced(symbols, counts, depth, split)
            if best is not None and fit.bits >= best.bits:
                break
            best = fit
            if fit.bits - _MOST_SAVED * fit.model_bits > limit_bits + 8:
                break
        return best


def prune(
    counts: Counts, m: int, scale: float = 1.0, depth: int = MAX_ORDER
) -> tuple[Bytes, float]:
    """Which nodes the cheapest tree of at most `depth` splits, and its estimated total."""
    split, bits = np.empty(len(counts.depth), np.uint8), np.empty(len(counts.depth))
    _prune(counts, log2(m), scale, depth, split, bits)
    return split, float(bits[0])


def _count(symbols: Symbols, order: int | None) -> Counts:
    """The contexts to `order` if they fit, or else deeper and deeper while that pays."""
    if order is not None and (counts := counting.count(symbols, order, worth_bits=_WORTH_BITS)):
        return counts
    m, least = symbols.shape.m, 16 if symbols.shape.n < 4096 else 1
    for counts in counting.deepening(symbols, least, order or MAX_ORDER, _WORTH_BITS):
        shallower_bits = prune(counts, m, depth=int(counts.depth[-1]) - 1)[1]
        if prune(counts, m)[1] >= shallower_bits * (1 - _WORTH_DEEPENING):
            break
    assert counts
    return counts


def _prunings(counts: Counts, m: int) -> Iterator[Bytes]:
    """The different trees that ever lower prices give. Each has more splits than the last."""
    splits = -1
    for scale in _SCALES:
        split, _ = prune(counts, m, scale)
        if splits < (splits := int(np.count_nonzero(split))):
            yield split


@kernel
def _prune(
    counts: Counts, start_bits: float, scale: float, depth: int, split: Bytes, bits: Floats
) -> None:
    """`start_bits` is the cost of a symbol whose sequence starts before a leaf is reached."""
    for node in range(len(split) - 1, -1, -1):
        leaf_bits = scale * counts.theta_bits[node] + counts.data_bits[node]
        split_bits, unplaced = 0.0, i64(counts.seen[node])
        first, stop = i64(counts.first_child[node]), i64(counts.first_child[node + 1])
        for child in range(first, stop):
            split_bits += bits[child]
            unplaced -= i64(counts.seen[child])
        split_bits += unplaced * start_bits
        split[node] = first < stop and counts.depth[node] < depth and split_bits < leaf_bits
        bits[node] = scale * counts.node_bits[node] + (split_bits if split[node] else leaf_bits)
    for node in range(len(split)):
        if not split[node]:
            for child in range(i64(counts.first_child[node]), i64(counts.first_child[node + 1])):
                split[child] = 0
