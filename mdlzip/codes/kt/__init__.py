"""The Krichevsky–Trofimov code: the Jeffreys mixture of all Markov chains of order k.

A symbol seen c times in a context seen N times is predicted with (c + ½) / (N + m/2). The product
of these predictions is the mixture, so each context costs

    log Γ(N + m/2) / Γ(m/2)  −  Σ log Γ(c + ½) / Γ(½).

The file adds the Elias word for k + 1, and log m for each of a sequence's first k symbols
unless starts are modelled.

Limits: any alphabet, n ≤ 2^31, and any order whose counts fit in 2^23 nodes. A pair of context and
symbol that occurs takes at most ⌈log₄ m⌉ nodes, and one that does not takes none.

Memory: at most 128 MiB to choose the order, then 256 MiB of nodes and 128 MiB to find them by.
"""

from typing import Self

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.codes.adaptive import MAX_SYMBOLS, Adaptive
from mdlzip.codes.interface import Fit
from mdlzip.codes.kt import prediction
from mdlzip.codes.kt.mixture import mixture_bits
from mdlzip.codes.starts import Chain
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.limits import DEFAULT_BLOCK_BYTES

SEARCHED_SYMBOLS = DEFAULT_BLOCK_BYTES  # A longer input gets the order that suits its start.


class Kt(Chain, Adaptive):
    @classmethod
    def fit_part(
        cls, symbols: Symbols, order: int | None, limit_bits: float, skipped: int = 0
    ) -> Fit | None:
        if symbols.shape.n > MAX_SYMBOLS:
            raise UnsuitableError(f"kt takes at most {MAX_SYMBOLS:,} symbols")
        if order is None:
            data_bits = mixture_bits(_head(symbols, SEARCHED_SYMBOLS))
            totals = [gamma_bits(k + 1) + bits for k, bits in enumerate(data_bits)]
            if min(totals) >= limit_bits:
                return None
            return cls._first_that_fits(symbols, totals)
        if fit := cls(order, skipped=skipped).price(symbols):
            return fit
        raise UnsuitableError(
            f"kt of order {order} would not fit in memory: its contexts here need more than "
            f"{prediction.MAX_NODES:,} nodes. Ask for a lower order or smaller blocks"
        )

    @classmethod
    def _first_that_fits(cls, symbols: Symbols, totals: list[float]) -> Fit:
        """The best order, the lowest of equals, or failing that the best below it. 0 fits."""
        while not (fit := cls(order := totals.index(min(totals))).price(symbols)):
            totals = totals[:order]
        return fit

    @classmethod
    def read_part(cls, source: BitReader, shape: Shape, order: int) -> Self:
        if shape.n > MAX_SYMBOLS:
            raise DamagedError("n is out of range")
        return cls(order)

    def learn(self, symbols: Symbols, out: BitWriter, limit_bits: float) -> float | None:
        return prediction.encode(symbols, self.order, self.skipped, out)

    def encode_part(self, symbols: Symbols, out: BitWriter) -> None:
        Adaptive.encode(self, symbols, out)

    def decode_part(self, source: BitReader, shape: Shape, values: Integers) -> None:
        prediction.decode(source, shape, self.order, self.skipped, values)


def _head(symbols: Symbols, n: int) -> Symbols:
    """The first n symbols, or all if there are no more."""
    shape = symbols.shape
    if n >= shape.n:
        return symbols
    ends = np.append(shape.ends[shape.ends < n], n)
    return Symbols(symbols.values[:n], Shape(n, shape.m, ends))
