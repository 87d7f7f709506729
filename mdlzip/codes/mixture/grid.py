"""What a column's tokens stand for: labels, or bins of numbers and an escape."""

from typing import NamedTuple, Self

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.varints import fold, unfold

MAX_BINS, MAX_SHIFT = 1024, 62
FEW_BINS = 8  # So few values are more likely names than amounts, and get a table.
_FAR = 4  # A value this many times further out than the usual range is wide takes the escape.
_WIDEST_BITS = 31  # That `BitWriter.uints` takes.


class Grid(NamedTuple):
    """Bin b starts at low + b · 2^shift. Token `bins` is the escape. Arithmetic wraps."""

    low: int
    bins: int
    shift: int

    @classmethod
    def of(cls, values: Integers) -> Self:
        some = np.sort(values[:: len(values) // 4096 | 1])
        rare = min(len(some) // 100 + 1, len(some) // 8)
        low, high = int(some[rare]), int(some[-1 - rare])
        reach = _FAR * max(high - low, MAX_BINS // (4 * _FAR))
        near = values[(values >= low - reach) & (values <= high + reach)]
        low, span = int(near.min()), int(near.max()) - int(near.min())
        shift = (span // MAX_BINS).bit_length()
        return cls(low, (span >> shift) + 1, shift)

    def tokens(self, values: Integers) -> Integers:
        bins = (values - self.low).view(np.uint64) >> self.shift
        return np.minimum(bins, self.bins).astype(np.int32)

    def write(self, out: BitWriter) -> None:
        for number in fold(self.low), self.bins - 1, self.shift:
            out.natural(number)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        low = unfold(source.natural(2**64 - 1))
        return cls(low, source.natural(MAX_BINS - 1) + 1, source.natural(MAX_SHIFT))

    def write_rest(self, values: Integers, tokens: Integers, out: BitWriter) -> None:
        """What the tokens leave unsaid: the offsets within the bins, and then the escaped."""
        for rows, width in self._kinds(tokens):
            rest = values[rows] - self.low
            for at in range(0, width, _WIDEST_BITS):
                piece = min(width - at, _WIDEST_BITS)
                out.uints(rest >> at & (1 << piece) - 1, piece)

    def read_rest(self, source: BitReader, tokens: Integers) -> Integers:
        values = np.where(tokens < self.bins, tokens.astype(np.int64) << self.shift, 0)
        for rows, width in self._kinds(tokens):
            pieces = np.empty(np.count_nonzero(rows), np.int64)
            for at in range(0, width, _WIDEST_BITS):
                source.uints(pieces, min(width - at, _WIDEST_BITS))
                values[rows] |= pieces << at
        return values + self.low

    def _kinds(self, tokens: Integers) -> list[tuple[Integers, int]]:
        return [(tokens < self.bins, self.shift), (tokens == self.bins, 64)]
