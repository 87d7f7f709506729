"""Symbols as yes-or-no decisions, which is what context-tree weighting predicts.

A decision splits a range of symbols in two, and is named by the first symbol of the upper part.
Splits that balance the counts leave about H decisions a symbol, and keep neighbours together.
"""

from collections.abc import Callable

import numpy as np

from mdlzip.arrays import Integers, Words
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.jit import step

MAX_DECISIONS = 64  # For one symbol.


class Splits:
    """`after[decision, answer]` is the next decision, or ~symbol. `after[0, 0]` is the first."""

    def __init__(self, m: int, choose: Callable[[int, int], int]) -> None:
        """Split range(m) at `choose(low, high)`, and then its lower and upper parts likewise."""
        self.after = np.zeros((m, 2), np.int32)
        self.lengths = np.zeros(m, np.int64)  # The number of decisions for each symbol.
        self._ranges: list[tuple[int, int, int]] = []
        self.after[0, 0] = self._divide(0, m, 0, choose)

    def _divide(self, low: int, high: int, length: int, choose: Callable[[int, int], int]) -> int:
        if length > MAX_DECISIONS:
            raise DamagedError(f"a symbol takes more than {MAX_DECISIONS} decisions")
        if high - low == 1:
            self.lengths[low] = length
            return ~low
        split = choose(low, high)
        self._ranges.append((low, split, high))
        self.after[split, 0] = self._divide(low, split, length + 1, choose)
        self.after[split, 1] = self._divide(split, high, length + 1, choose)
        return split

    @classmethod
    def balanced(cls, counts: Integers) -> "Splits":
        below = np.append(0, np.cumsum(counts + 1))

        def choose(low: int, high: int) -> int:
            imbalance = abs(2 * below[low + 1 : high] - below[low] - below[high])
            return low + 1 + int(imbalance.argmin())

        return cls(len(counts), choose)

    def write(self, out: BitWriter) -> None:
        for low, split, high in self._ranges:
            out.uint(split - low - 1, (high - low - 2).bit_length())

    @classmethod
    def read(cls, source: BitReader, m: int) -> "Splits":
        def choose(low: int, high: int) -> int:
            split = low + 1 + source.uint((high - low - 2).bit_length())
            if split >= high:
                raise DamagedError("a split is out of range")
            return split

        return cls(m, choose)


@step
def decide(
    coder: rc.Coder, words: Words, no_frequency: int, answer: bool, decoding: bool
) -> tuple[rc.Coder, bool]:
    """Encode `answer`, or decode one in its place, so that one loop serves both directions."""
    if decoding:
        answer = rc.reaches(coder, no_frequency)
    cumulative = no_frequency if answer else 0
    frequency = rc.TOTAL - no_frequency if answer else no_frequency
    if decoding:
        return rc.drop(coder, words, cumulative, frequency), answer
    return rc.put(coder, words, cumulative, frequency), answer
