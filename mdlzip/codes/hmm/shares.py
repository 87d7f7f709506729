"""A row of probabilities, stated only as precisely as pays.

Each is in proportion to the square of a whole number, so that the grid is even in Fisher's metric.
For a row that is used N times the numbers go up to about √(N / 3): Wallace and Freeman's spacing.
"""

from dataclasses import dataclass
from math import log2
from typing import Self

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.errors import DamagedError

_MAX_WIDTH, _WIDTH_BITS = 12, 4
_FLOOR = 64  # A root of 0 weighs so many times less than a root of 1, and so nothing is impossible.


@dataclass(frozen=True, eq=False)
class Shares:
    width: int  # The largest root is 2^width, and need not be sent.
    low_bits: int  # Of each other root, after an Elias word for the rest of it.
    roots: Integers

    @property
    def weights(self) -> Integers:
        return _FLOOR * self.roots**2 + 1

    @classmethod
    def fit(cls, counts: Floats) -> Self:
        """Those that make themselves and these counts shortest."""
        counts = counts + 1e-9
        near = round(log2(counts.max() / 3 + 1) / 2)
        widths = np.arange(near - 2, near + 2).clip(0, _MAX_WIDTH)
        roots = np.rint(np.outer(2.0**widths, np.sqrt(counts / counts.max()))).astype(np.int64)
        weights = _FLOOR * roots**2 + 1
        data_bits = -np.log2(weights / weights.sum(axis=1, keepdims=True)) @ counts
        options = []
        for width, row, bits in zip(widths.tolist(), roots, data_bits, strict=True):
            lows, others = np.arange(width + 1), np.delete(row, row.argmax())
            stated = (2 * np.frexp((others >> lows[:, None]) + 1)[1] - 1 + lows[:, None]).sum(
                axis=1
            )
            stated += [gamma_bits(width - low + 1) for low in range(width + 1)]
            options.append((bits + stated.min(), cls(width, int(stated.argmin()), row)))
        return min(options, key=lambda option: option[0])[1]

    def write(self, out: BitWriter) -> None:
        likeliest = int(self.roots.argmax())
        out.uint(self.width, _WIDTH_BITS)
        out.gamma(self.width - self.low_bits + 1)
        out.uint(likeliest, (len(self.roots) - 1).bit_length())
        for root in np.delete(self.roots, likeliest).tolist():
            out.gamma((root >> self.low_bits) + 1)
            out.uint(root & (1 << self.low_bits) - 1, self.low_bits)

    @classmethod
    def read(cls, source: BitReader, count: int) -> Self:
        width = source.uint(_WIDTH_BITS)
        low_bits = width + 1 - source.gamma(width + 1)
        likeliest = source.uint((count - 1).bit_length())
        roots = [
            source.gamma(1 << width + 1) - 1 << low_bits | source.uint(low_bits)
            for _ in range(count - 1)
        ]
        if width > _MAX_WIDTH or likeliest >= count or max(roots, default=0) > 1 << width:
            raise DamagedError("a row of probabilities is out of range")
        roots.insert(likeliest, 1 << width)
        return cls(width, low_bits, np.array(roots, np.int64))
