"""Autoregression: each number is predicted from earlier ones, in the order of the rows.

For n values, p lags and noise σ in units of the last digit,

    L ≈ (the first value)  +  (p + 1)/2 · log n  +  (which lags)  +  n log(σ √(2πe)).

A random walk has no coefficient to pay for, and a season costs one lag however long it is.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

from mdlzip.arrays import Integers
from mdlzip.codes.ar.fitting import Span
from mdlzip.codes.ar.forms import LEVEL, Sums
from mdlzip.codes.ar.recurrence import LARGEST, MAX_LAGS, Recurrence
from mdlzip.codes.interface import Code, Fit
from mdlzip.codes.poly.noise import SCALE_BITS
from mdlzip.coding.bits import BitReader, BitWriter, natural_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import UnsuitableError


def first_bits(values: Integers) -> int:
    return natural_bits(fold(int(values[0])))


def write_first(values: Integers, out: BitWriter) -> None:
    """Nothing predicts the first value, so it is sent as it is."""
    out.natural(fold(int(values[0])))


def read_first(source: BitReader, values: Integers) -> None:
    values[0] = unfold(source.natural(2 * LARGEST))


@dataclass(eq=False)
class Ar(Code):
    """Its order is the longest lag. An order that is asked for gives every lag up to it."""

    recurrence: Recurrence

    def __post_init__(self) -> None:
        self.order = max(self.recurrence.lags, default=0)

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        if order is not None and order > MAX_LAGS:
            raise UnsuitableError(f"ar takes orders up to {MAX_LAGS}, not {order}")
        whole = Span(symbols.values, 1, symbols.shape.n)
        if order is None:
            model, model_bits, data_bits = whole.best(Sums(symbols.values))
        else:
            lags = tuple(range(1, order + 1))
            model, model_bits, data_bits = whole.shortest([LEVEL._replace(lags=lags)])
        return Fit(cls(model), SCALE_BITS + model_bits, first_bits(symbols.values) + data_bits)

    def write(self, out: BitWriter) -> None:
        out.uint(self.recurrence.usual_scale, SCALE_BITS)
        self.recurrence.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        source.field("usual scale")
        return cls(Recurrence.read(source, shape.n - 1, source.uint(SCALE_BITS)))

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        write_first(symbols.values, out)
        self.recurrence.encode(symbols.values, 1, symbols.shape.n, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        read_first(source, values := shape.empty())
        self.recurrence.decode(source, values, 1, shape.n)
        return values
