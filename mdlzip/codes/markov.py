"""The textbook two-part code for Markov chains.

With n symbols from an alphabet of m, a chain of order k costs

    L = (2⌊log(k + 1)⌋ + 1)  +  m^k (m − 1) ⌈log(n + 1)⌉  −  log P(x | θ)

for the Elias word, for θ on the grid 0, 1/n, …, 1, and for the data. Contexts that never occur
are paid for like the rest. `mml` is the code that saves on that.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from mdlzip.arrays import Integers, i64
from mdlzip.codes import contexts
from mdlzip.codes.interface import Fit
from mdlzip.codes.meaning import Row, context_text, theta_text
from mdlzip.codes.starts import Chain, uniform_start_bits, up_to_place
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel


@dataclass(eq=False)
class Markov(Chain):
    theta: Integers  # theta[context, symbol] / n is the probability, so each row sums to n.

    @classmethod
    def fit_part(
        cls, symbols: Symbols, order: int | None, limit_bits: float, skipped: int = 0
    ) -> Fit | None:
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
        data_bits = uniform_start_bits(shape, order, skipped)
        data_bits += contexts.likelihood_bits(counts, theta)
        return Fit(cls(order, theta, skipped=skipped), model_bits(shape, order), data_bits)

    def write_part(self, out: BitWriter) -> None:
        n = int(self.theta[0].sum())
        out.uints(self.theta[:, :-1].flatten(), n.bit_length())

    @classmethod
    def read_part(cls, source: BitReader, shape: Shape, order: int) -> Self:
        if not _fits_in_memory(shape, order):
            raise DamagedError("order is out of range")
        source.field("parameters")
        source.require(parameters(shape.m, order) * shape.n.bit_length())
        free = np.empty((shape.m**order, shape.m - 1), np.uint32)
        source.uints(free.reshape(-1), shape.n.bit_length())
        last = shape.n - free.sum(axis=1, dtype=np.int64)
        if last.min() < 0:
            raise DamagedError("a context's probabilities sum to more than 1")
        model = cls(order, np.column_stack((free, last.astype(np.uint32))))
        source.explain(lambda: theta_text(model._rows(shape), len(model.theta), shape))
        return model

    def encode_part(self, symbols: Symbols, out: BitWriter) -> None:
        contexts.encode(symbols, self.order, self.skipped, self.theta, out)

    def decode_part(self, source: BitReader, shape: Shape, values: Integers) -> None:
        contexts.decode(source, shape, self.order, self.skipped, self.theta, values)

    def _rows(self, shape: Shape) -> Iterator[Row]:
        for context, row in zip(
            product(range(shape.m), repeat=self.order), self.theta, strict=True
        ):
            yield context_text(context, shape), row / shape.n


class Likelihood(NamedTuple):
    bits: float  # −log P at the best θ.
    parameters: int


def likelihoods(symbols: Symbols, order: int) -> list[Likelihood]:
    """The chain of this order with uniform starts, and with a distribution fitted to them."""
    shape, counts = symbols.shape, contexts.count(symbols, order)
    bits, free = contexts.likelihood_bits(counts, counts), parameters(shape.m, order)
    start_bits = sum(contexts.likelihood_bits(c, c) for c in start_counts(symbols, order))
    return [
        Likelihood(bits + uniform_start_bits(shape, order), free),
        Likelihood(bits + start_bits, free + shape.m**order - 1),
    ]


def start_counts(symbols: Symbols, order: int) -> list[Integers]:
    """For each place j < `order` that a sequence reaches, counts[its first j symbols, the next]."""
    places = range(min(order, int(symbols.shape.lengths.max())))
    return [contexts.count(up_to_place(symbols, place), place) for place in places]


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
        data_bits = uniform_start_bits(shape, order) + contexts.likelihood_bits(counts, counts)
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
