"""What the codes that learn as they go have in common: to price the data is to encode it."""

from abc import abstractmethod
from math import inf

from mdlzip.codes.interface import Code, Fit
from mdlzip.coding.bits import BitWriter
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError

MAX_SYMBOLS = 1 << 31  # So that a count fits in 32 bits.


class Adaptive(Code):
    @abstractmethod
    def learn(self, symbols: Symbols, out: BitWriter, limit_bits: float) -> float | None:
        """Write part two and give its price, or None if it ran out of bits or memory."""

    def price(self, symbols: Symbols, limit_bits: float = inf) -> Fit | None:
        """The fit keeps the stream by which it was priced, so that nothing is encoded twice."""
        model, coded = BitWriter(), BitWriter()
        self.write(model)
        if len(model) >= limit_bits:
            return None
        data_bits = self.learn(symbols, coded, limit_bits - len(model))
        return None if data_bits is None else Fit(self, len(model), data_bits, coded)

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        if symbols.shape.n > MAX_SYMBOLS or self.learn(symbols, out, inf) is None:
            raise UnsuitableError("what the model would learn of these symbols does not fit")
