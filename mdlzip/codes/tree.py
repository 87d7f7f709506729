"""Variable-order Markov chains: the pruned context tree with the shortest total, θ at its leaves.

From the deepest nodes up, each node costs the less of

    as a leaf:  θ  −  log P(its symbols | θ)          split:  Σ cost(child)

plus the price of saying which of its parent's symbols it has. That is the optimum over all trees
for given prices. Part one adapts as it goes, so the prices are estimates: the tree is pruned at a
few scales of them, a small one is also tried with level leaves, and the shortest real message wins.
With no order given, the search goes deeper for as long as the deepest level saves 0.2%.

An `order` that is asked for is the greatest depth allowed. The model's order, which is sent and
which `describe` reports, is the depth that the tree reaches.

Memory does not grow with n past these bounds, but for one byte a symbol. A tree has at most 2^22
nodes and 2^23 entries, an entry being a symbol that occurs at a node. Fitting takes 64 MiB to find
the distinct grams, 16 bytes for each (at most 2^22 of them, or 2^24 if an order is given), and 50
bytes a node and 6 an entry in each of two trees. Coding takes 66 bytes a node and 10 an entry,
and 16m to 32m for each level of depth.
"""

from collections.abc import Iterator
from math import inf, log2, sqrt

import numpy as np

from mdlzip.arrays import Bytes, Floats, i64
from mdlzip.codes.context_tree import counting
from mdlzip.codes.context_tree.counting import Counts
from mdlzip.codes.context_tree.model import LEAST_SHARE, ContextTree, refuse_length
from mdlzip.codes.interface import Fit
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.kernels import kernel
from mdlzip.limits import MAX_ORDER

_SCALES = 1.0, 0.8, 0.65, LEAST_SHARE  # Of the estimated prices in part one.
_MOST_SAVED = 0.3  # By trying further trees, as a share of part one,
_NEAR_BITS = 8  # and in bits besides.
_SMALL_BITS = 4096  # For a smaller part one than this, the estimates' errors do not average out.
_WORTH_BITS = 6.0  # A leaf that costs less than this cannot pay for children.
_WORTH_DEEPENING = 0.002  # The share of the total that the deepest level must save.


class Tree(ContextTree):
    variable_order = True

    @classmethod
    def fit_part(
        cls, symbols: Symbols, order: int | None, limit_bits: float, skipped: int = 0
    ) -> Fit | None:
        refuse_length("tree", symbols.shape)
        counts, m = _count(symbols, order, limit_bits, skipped), symbols.shape.m
        if prune(counts, m, LEAST_SHARE)[1] >= limit_bits:
            return None
        fits = (cls._pruned(symbols, counts, skipped, split) for split in _prunings(counts, m))
        best = next(fits)
        if best.bits - _MOST_SAVED * best.model_bits - _NEAR_BITS > limit_bits:
            return best
        for fit in fits:
            if fit.bits >= best.bits:
                break
            best = fit
        return (
            cls._or_level(symbols, counts, skipped, best) if best.model_bits < _SMALL_BITS else best
        )

    @classmethod
    def _pruned(cls, symbols: Symbols, counts: Counts, skipped: int, split: Bytes) -> Fit:
        depth = int(counts.depth[split.nonzero()[0][-1]]) + 1 if split[0] else 0
        return cls.priced(symbols, counts, depth, skipped, split)

    @classmethod
    def _or_level(cls, symbols: Symbols, counts: Counts, skipped: int, best: Fit) -> Fit:
        """`best`, or a tree with its leaves all level: so regular that it beats its estimate."""
        shortest_bits = inf
        for depth in range((best.model.order or 0) + 2):
            fit = cls._pruned(
                symbols, counts, skipped, prune(counts, symbols.shape.m, 0.0, depth)[0]
            )
            best = fit if fit.bits < best.bits else best
            if fit.bits > shortest_bits + _NEAR_BITS:
                break
            shortest_bits = min(shortest_bits, fit.bits)
        return best


def prune(
    counts: Counts, m: int, scale: float = 1.0, depth: int = MAX_ORDER
) -> tuple[Bytes, float]:
    """Which nodes the cheapest tree of at most `depth` splits, and its estimated total."""
    split, bits = np.empty(len(counts.depth), np.uint8), np.empty(len(counts.depth))
    _prune(counts, log2(m), scale, depth, split, bits)
    return split, float(bits[0])


def _count(symbols: Symbols, order: int | None, limit_bits: float, skipped: int) -> Counts:
    """The contexts to `order` if they fit, or else deeper and deeper while that pays."""
    if order is not None:
        if counts := counting.count(symbols, order, worth_bits=_WORTH_BITS, skipped=skipped):
            return counts
        if skipped:
            raise UnsuitableError(f"a tree of depth {order} would not fit in memory")
    m, least = symbols.shape.m, 16 if symbols.shape.n < 4096 else 1
    for counts in counting.deepening(symbols, least, order or MAX_ORDER, _WORTH_BITS):
        bits = prune(counts, m)[1]
        gain_bits = prune(counts, m, depth=int(counts.depth[-1]) - 1)[1] - bits
        pays = gain_bits > bits * _WORTH_DEEPENING
        if not (pays and counting.within_reach(counts, gain_bits, bits - limit_bits)):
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
        bits[node] = sqrt(scale) * counts.node_bits[node] + (
            split_bits if split[node] else leaf_bits
        )
    for node in range(len(split)):
        if not split[node]:
            for child in range(i64(counts.first_child[node]), i64(counts.first_child[node + 1])):
                split[child] = 0
