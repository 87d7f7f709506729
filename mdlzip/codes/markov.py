"""The textbook two-part code for Markov chains.

With n symbols from an alphabet of m, a chain of order k costs

    L = (2⌊log(k + 1)⌋ + 1)  +  m^k (m − 1) ⌈log(n + 1)⌉  −  log P(x | θ)

for the Elias word, for θ on the grid 0, 1/n, …, 1, and for the data. Contexts that never occur
are paid for like the rest. `mml` is the code that saves on that.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, i64
from mdlzip.codes import contexts
from mdlzip.codes.interface import Code, Fit, read_order
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel


@dataclass(eq=False)
class Markov(Code):
    order: int
    theta: Integers  # theta[context, symbol] / n is the probability, so each row sums to n.

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        shape = symbols.shape
        if order is not None and not _fits_in_memory(shape, order):
            raise UnsuitableError(
                f"markov of order {order} on {shape.m} symbols would not fit in memory: "
                f"{shape.m}^{order + 1} probabilities, and the limit is {contexts.MAX_CELLS:,}"
            )
        if model_bits(shape, order or 0) >= limit_bits:
            return None
        if order is None:
            order, counts = _best_order(symbols, limit_bits)
        else:
            counts = contexts.count(symbols, order)
        theta = np.zeros_like(counts)
        _round_to_grid(counts, shape.n, theta)
        data_bits = contexts.start_bits(shape, order) + contexts.likelihood_bits(counts, theta)
        return Fit(cls(order, theta), model_bits(shape, order), data_bits)

    def write(self, out: BitWriter) -> None:
        n = int(self.theta[0].sum())
        out.gamma(self.order + 1)
        out.uints(self.theta[:, :-1].flatten(), n.bit_length())

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        order = read_order(source)
        if not _fits_in_memory(shape, order):
            raise DamagedError("order is out of range")
        source.field("parameters")
        source.require(parameters(shape.m, order) * shape.n.bit_length())
        free = np.empty((shape.m**order, shape.m - 1), np.uint32)
        source.uints(free.reshape(-1), shape.n.bit_length())
        last = shape.n - free.sum(axis=1, dtype=np.int64)
        if last.min() < 0:
            raise DamagedError("a context's probabilities sum to more than 1")
        return cls(order, np.column_stack((free, last.astype(np.uint32))))

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        contexts.encode(symbols, self.order, self.theta, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        return contexts.decode(source, shape, self.order, self.theta)


def parameters(m: int, order: int) -> int:
    """The number of free parameters of a chain."""
    return m**order * (m - 1)


def model_bits(shape: Shape, order: int) -> int:
    return gamma_bits(order + 1) + parameters(shape.m, order) * shape.n.bit_length()


def _fits_in_memory(shape: Shape, order: int) -> bool:
    return shape.m ** (order + 1) <= contexts.MAX_CELLS


def _best_order(symbols: Symbols, limit_bits: float) -> tuple[int, Integers]:
    """The order with the shortest total, the lowest of equals, and its counts."""
    shape = symbols.shape

    def total_bits(order: int, counts: Integers) -> float:
        data_bits = contexts.start_bits(shape, order) + contexts.likelihood_bits(counts, counts)
        return model_bits(shape, order) + data_bits

    # An order whose parameters alone cost more than a known message cannot win.
    known_bits = min(limit_bits, total_bits(0, contexts.count(symbols, 0)))
    highest = 0
    while model_bits(shape, highest + 1) < known_bits and _fits_in_memory(shape, highest + 1):
        highest += 1
    return min(contexts.count_down(symbols, highest), key=lambda c: (total_bits(*c), c[0]))


@kernel
def _round_to_grid(counts: Integers, n: int, theta: Integers) -> None:
    """The maximum-likelihood θ in units of 1/n.

    A context occurs at most n times, so a symbol seen in it keeps at least one unit. Each θ is
    rounded to the nearest unit, then the likeliest symbol, which notices least, makes the row
    sum to n. If it cannot spare that much, all are rounded down instead.
    """
    m = counts.shape[1]
    for context in range(len(counts)):
        seen, likeliest = 0, m - 1
        for s in range(m):
            seen += i64(counts[context, s])
            if counts[context, s] > counts[context, likeliest]:
                likeliest = s
        for nudge in (seen // 2, 0):
            left = n
            for s in range(m):
                if s != likeliest and counts[context, s] > 0:
                    theta[context, s] = (i64(counts[context, s]) * n + nudge) // seen
                    left -= i64(theta[context, s])
            if left >= i64(counts[context, likeliest]):
                theta[context, likeliest] = left
                break
