"""What the codes that learn as they go have in common: to price the data is to encode it."""

from abc import abstractmethod
from dataclasses import dataclass, field
from math import inf

from mdlzip.codes.interface import Code, Fit
from mdlzip.coding.bits import BitWriter
from mdlzip.coding.symbols import Symbols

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
