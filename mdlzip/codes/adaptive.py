"""What the codes that learn as they go have in common: to price the data is to encode it."""

from abc import abstractmethod
from dataclasses import dataclass, field
from math import inf, log2

import numpy as np

from mdlzip.arrays import Words
from mdlzip.codes.interface import Code, Fit
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitWriter
from mdlzip.symbols import Shape, Symbols

MAX_SYMBOLS = 1 << 31  # So that a count fits in 32 bits.


@dataclass(eq=False)
class Adaptive(Code):
    """A model that keeps the stream by which it was priced, so that nothing is encoded twice."""

    _stream: BitWriter | None = field(default=None, init=False, repr=False)

    @abstractmethod
    def learn(self, symbols: Symbols, out: BitWriter, limit_bits: float) -> float | None:
        """Write part two and give its price, or None if it ran out of bits or memory."""

    def price(self, symbols: Symbols, limit_bits: float = inf) -> Fit | None:
        model, stream = BitWriter(), BitWriter()
        self.write(model)
        if len(model) >= limit_bits:
            return None
        data_bits = self.learn(symbols, stream, limit_bits - len(model))
        if data_bits is None:
            return None
        self._stream = stream
        return Fit(self, len(model), data_bits)

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        assert self._stream is not None, "the model was not fitted"
        out.bits += self._stream.bits


def finish_within(coder: rc.Coder, words: Words, out: BitWriter) -> float | None:
    """End a stream and give −log of its interval's width, or None if it outgrew `words`."""
    _, width, count = map(int, coder)
    if count + 2 > len(words):
        return None
    rc.finish_encoder(coder, words, out)
    return 32 * count + 64 - log2(width)


def head(symbols: Symbols, n: int) -> Symbols:
    """The first n symbols, or all if there are no more."""
    shape = symbols.shape
    if n >= shape.n:
        return symbols
    ends = np.append(shape.ends[shape.ends < n], n)
    return Symbols(symbols.values[:n], Shape(n, shape.m, ends))
