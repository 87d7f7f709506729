"""Symbols as yes-or-no decisions, which is what `ctw` and `mix` predict.

A decision splits a range of symbols in two, and is named by the first symbol of the upper part.
Splits that balance the counts leave about H decisions a symbol, and keep neighbours together.
"""

from collections.abc import Callable

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError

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
    def balanced(cls, counts: Integers, bonus_bits: Floats | None = None) -> "Splits":
        """Make each decision as informative as can be, with `bonus_bits[s]` for splitting at s."""
        below = np.append(0, np.cumsum(counts + 1))
        bonus = np.zeros(len(counts)) if bonus_bits is None else bonus_bits

        def choose(low: int, high: int) -> int:
            share = (below[low + 1 : high] - below[low]) / (below[high] - below[low])
            entropy_bits = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
            return low + 1 + int((entropy_bits + bonus[low + 1 : high]).argmax())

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
