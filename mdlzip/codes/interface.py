"""What every code provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from operator import attrgetter
from typing import Self

from mdlzip.arrays import Integers
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.siblings import Siblings
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError

BITS = attrgetter("bits")  # To pick the shortest of fits, or of anything else with a price.


class Code(ABC):
    """The class is a code, and an instance is one of its models.

    A code sees at least one symbol, though perhaps m = 1 or n < order. Both of its parts are
    prefix-free: `read` and `decode` stop on the last bit that `write` and `encode` wrote.
    """

    order: int | None  # The order, depth or degree, or None if the code has none.
    given: Sequence[int] = ()  # The sibling columns that the model uses.

    @classmethod
    def promising(cls, symbols: Symbols) -> bool:
        """Whether to price this code unasked. It must cost little beside pricing the others."""
        return True

    @classmethod
    @abstractmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> "Fit | None":
        """The model with the shortest total, among those of `order` if one is given.

        `limit_bits` is the total to beat. A code that can tell cheaply that it will not beat it
        may return None. One that cannot take these symbols or this order raises UnsuitableError.
        """

    @classmethod
    def arrange(cls, siblings: Siblings) -> list[int]:
        """The order in which to send a splitter's columns, for a code that can be given some."""
        return siblings.sent

    @abstractmethod
    def write(self, out: BitWriter) -> None:
        """Write part one, the model."""

    @classmethod
    @abstractmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        """Read part one. Raise DamagedError for anything that `decode` could not safely use."""

    @abstractmethod
    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        """Write part two for any symbols. Raise UnsuitableError if they have no probability."""

    @abstractmethod
    def decode(self, source: BitReader, shape: Shape) -> Integers:
        """Read part two. Every value is in range(m), whatever the bits were."""


@dataclass(frozen=True)
class Fit:
    """A model and its price. What is written differs only by the coder's ending and rounding."""

    model: Code
    model_bits: float
    data_bits: float
    coded: BitWriter | None = None  # Part two, if fitting happened to write it.

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits

    def write(self, symbols: Symbols, out: BitWriter) -> None:
        """Write both parts, for the symbols that were fitted."""
        self.model.write(out)
        if self.coded is None:
            self.model.encode(symbols, out)
        else:
            out.bits += self.coded.bits


def refuse_order(code: str, order: int | None, only: int | None = None) -> None:
    """For a code that has no order, or `only` one."""
    if order not in (None, only):
        has = "no order" if only is None else f"only order {only}"
        raise UnsuitableError(f"{code} has {has}, but order {order} was asked for")
