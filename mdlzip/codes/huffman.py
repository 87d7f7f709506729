"""Huffman's code of order 0: the length of each symbol's word, then the words.

    L = m ⌈log(spread of the lengths + 2)⌉  +  Σ count(s) · length(s)

The lengths are optimal, with no cap, so part two is under 1 bit a symbol above the empirical
entropy. Beyond the symbols and the message, it needs at most 100 bytes for each of the m symbols.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.meaning import theta_text
from mdlzip.codes.room import IMPOSSIBLE
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel, step

MAX_LENGTH = 56  # A longer word needs counts that grow like Fibonacci's, past any block's size.
_INDEX_BITS = 10  # The decoder looks up a word's length by so many of its first bits.

_WORD_WORK = 100  # To sort one symbol by its length.
_SYMBOL_WORK = 20


@dataclass(eq=False)
class Huffman(Code):
    lengths: Integers  # 0 for a symbol that never occurs, and for one that occurs alone.
    only: int | None = None  # The symbol that occurs alone, if one does.
    order = 0

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        refuse_order("huffman", order, only=0)
        counts, m = symbols.counts, symbols.shape.m
        rising = counts.argsort(kind="stable")[m - np.count_nonzero(counts) :]
        lengths = np.zeros(m, np.int64)
        if len(rising) == 1:
            return Fit(cls(lengths, int(rising[0])), 1 + (m - 1).bit_length(), 0)
        tree = np.empty((2, 2 * len(rising) - 1), np.int64)
        _merge_rarest(counts, rising, tree[0], tree[1], lengths)
        model = cls(lengths)
        shortest, width = model._range()
        model_bits = gamma_bits(shortest + 1) + gamma_bits(width) + m * width
        return Fit(model, model_bits, int(counts @ lengths))

    def write(self, out: BitWriter) -> None:
        if self.only is not None:
            out.gamma(1)
            out.uint(self.only, (len(self.lengths) - 1).bit_length())
            return
        shortest, width = self._range()
        out.gamma(shortest + 1)
        out.gamma(width)
        out.uints(np.maximum(self.lengths - shortest + 1, 0).astype(np.uint32), width)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        source.field("lengths")
        shortest = source.gamma(MAX_LENGTH + 1) - 1
        if shortest == 0:
            only = source.uint((shape.m - 1).bit_length())
            if only >= shape.m:
                raise DamagedError("the only symbol is out of range")
            return cls(np.zeros(shape.m, np.int64), only)
        steps = np.empty(shape.m, np.uint32)
        source.uints(steps, source.gamma(MAX_LENGTH.bit_length()))
        lengths = np.where(steps, steps.astype(np.int64) + shortest - 1, 0)
        if not _is_complete(lengths):
            raise DamagedError("the word lengths do not make a complete prefix code")
        source.explain(lambda: theta_text([("", np.where(lengths, 0.5**lengths, 0))], 1, shape))
        return cls(lengths)

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        possible = (
            self.lengths > 0 if self.only is None else np.arange(len(self.lengths)) == self.only
        )
        if symbols.counts[~possible].any():
            raise UnsuitableError(IMPOSSIBLE)
        if self.only is not None:
            return
        in_order, starts = self._canonical()
        padded = np.zeros_like(self.lengths)
        padded[in_order] = starts
        length_bits = int(symbols.counts @ self.lengths)
        words = np.zeros(length_bits // 32 + 3, np.uint32)
        _encode(symbols.values, padded, self.lengths, words)
        out.words(words, length_bits)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        if self.only is not None:
            return np.full(shape.n, self.only, shape.dtype)
        source.require(shape.n)
        source.budget.spend(_WORD_WORK * shape.m + _SYMBOL_WORK * shape.n)
        in_order, starts = self._canonical()
        # For each length: how many words are shorter, and where in code space they end.
        firsts = self.lengths[in_order].searchsorted(np.arange(MAX_LENGTH + 2))
        bounds = np.append(starts, 1 << MAX_LENGTH)[firsts]
        heads = np.arange(1 << _INDEX_BITS) << MAX_LENGTH - _INDEX_BITS
        least = bounds.searchsorted(heads, side="right") - 1
        values = shape.empty()
        source.skip(_decode(source.words(), least, bounds, firsts, in_order, values))
        return values

    def _range(self) -> tuple[int, int]:
        """The shortest length, and the bits that tell the others from it and from none."""
        used = self.lengths[self.lengths > 0]
        shortest = int(used.min())
        return shortest, (int(used.max()) - shortest + 1).bit_length()

    def _canonical(self) -> tuple[Integers, Integers]:
        """The symbols by the length of their words, and those words padded to MAX_LENGTH bits."""
        in_order = self.lengths.argsort(kind="stable")[-np.count_nonzero(self.lengths) :]
        spans = 1 << MAX_LENGTH - self.lengths[in_order]
        return in_order, spans.cumsum() - spans


def _is_complete(lengths: Integers) -> bool:
    """Whether Kraft's sum is exactly 1, so that any bits begin with one word."""
    words = np.bincount(lengths).tolist()
    return len(words) <= MAX_LENGTH + 1 and (
        sum(count << MAX_LENGTH - length for length, count in enumerate(words) if length)
        == 1 << MAX_LENGTH
    )


@kernel
def _merge_rarest(
    counts: Integers, rising: Integers, weight: Integers, above: Integers, lengths: Integers
) -> None:
    """Huffman's algorithm. Merged nodes come out in rising order, so it needs no heap."""
    leaves = len(rising)
    for node in range(leaves):
        weight[node] = counts[rising[node]]
    leaf, merged = 0, leaves
    for node in range(leaves, len(weight)):
        weight[node] = 0
        for _ in range(2):
            if leaf < leaves and (merged == node or weight[leaf] <= weight[merged]):
                rarest, leaf = leaf, leaf + 1
            else:
                rarest, merged = merged, merged + 1
            weight[node] += weight[rarest]
            above[rarest] = node
    above[-1] = 0  # From the root down, each node's parent gives way to its depth.
    for node in range(len(weight) - 2, -1, -1):
        above[node] = above[above[node]] + 1
    for node in range(leaves):
        lengths[rising[node]] = above[node]


@kernel
def _encode(values: Integers, padded: Integers, lengths: Integers, words: Words) -> None:
    """Lay each word over the zeros in `words`. It may lie across three of them."""
    position = 0
    for value in values:
        at, skipped = position >> 5, u64(position & 31)
        codeword = u64(padded[u64(value)]) << u64(64 - MAX_LENGTH)
        words[u64(at)] |= codeword >> skipped >> u64(32)
        words[u64(at + 1)] |= codeword >> skipped & u64(0xFFFFFFFF)
        words[u64(at + 2)] = codeword << u64(32) - skipped & u64(0xFFFFFFFF)
        position += i64(lengths[u64(value)])


@kernel
def _decode(
    words: Words,
    least: Integers,
    bounds: Integers,
    firsts: Integers,
    in_order: Integers,
    values: Integers,
) -> int:
    """Fill `values`, and return the number of bits that they took."""
    position = 0
    for i in range(len(values)):
        ahead = _look(words, position)
        length = i64(least[u64(ahead >> MAX_LENGTH - _INDEX_BITS)])
        while ahead >= bounds[u64(length + 1)]:
            length += 1
        place = ahead - bounds[u64(length)] >> MAX_LENGTH - length
        values[i] = in_order[u64(firsts[u64(length)] + place)]
        position += length
    return position


@step
def _look(words: Words, position: int) -> int:
    """The MAX_LENGTH bits from `position`. Past the end of the message they mean nothing."""
    at, skipped = min(position >> 5, len(words) - 3), u64(position & 31)
    high = u64(words[u64(at)]) << u64(32) | u64(words[u64(at + 1)])
    ahead = high << skipped | u64(words[u64(at + 2)]) << skipped >> u64(32)
    return i64(ahead >> u64(64 - MAX_LENGTH))
