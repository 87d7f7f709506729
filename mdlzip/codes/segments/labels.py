"""Segments of labels. Each is a small message in a code of its own."""

from contextlib import suppress
from dataclasses import dataclass
from math import lgamma, log
from typing import NamedTuple, Self

import numpy as np

from mdlzip.arrays import Floats, Integers, u64
from mdlzip.codes.interface import Code
from mdlzip.codes.segments.search import find_bounds
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.kernels import kernel
from mdlzip.registry import CODES

PART_CODES, _CHOICE_BITS = ("stored", "mml", "tree", "kt"), 2

_MOST_CELLS = 256  # The search weighs the orders whose tables are no larger.
_MOST_COUNTS = 1 << 21  # With more running counts than this, cuts fall on a coarser grid.
_EVEN_WORK = 1 << 21  # The cells that may be visited for evenly spaced candidates.
_EVEN_PLACES = 256
_FIXED_BITS = 6  # For the code, its order and the end of its stream.
_SETUP_WORK = 100_000


@dataclass(frozen=True, eq=False)
class Chained:
    """A segment's code and model."""

    code: str
    model: Code

    def write(self, out: BitWriter) -> None:
        out.uint(PART_CODES.index(self.code), _CHOICE_BITS)
        self.model.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape, first: int, stop: int) -> Self:
        source.budget.spend(_SETUP_WORK)
        source.field("segment's code")
        code = PART_CODES[source.uint(_CHOICE_BITS)]
        return cls(code, CODES[code].load().read(source, shape_between(shape, first, stop)))


class FittedChain(NamedTuple):
    model: Chained
    model_bits: float
    data_bits: float


def shape_between(shape: Shape, first: int, stop: int) -> Shape:
    inner = shape.ends[shape.ends.searchsorted(first, "right") : shape.ends.searchsorted(stop)]
    return Shape(stop - first, shape.m, np.append(inner, stop) - first, alphabet=shape.alphabet)


def between(symbols: Symbols, first: int, stop: int) -> Symbols:
    return Symbols(symbols.values[first:stop], shape_between(symbols.shape, first, stop))


def fit_chain(symbols: Symbols, order: int | None) -> FittedChain:
    """The shortest code. The null theory is always allowed."""
    best = None
    for code in PART_CODES:
        limit_bits = best[1].bits if best else np.inf
        with suppress(UnsuitableError):
            fit = CODES[code].load().fit(symbols, order if best else None, limit_bits)
            if fit and fit.bits < limit_bits:
                best = code, fit
    assert best
    code, fit = best
    return FittedChain(Chained(code, fit.model), _CHOICE_BITS + fit.model_bits, fit.data_bits)


def propose(symbols: Symbols, order: int | None) -> list[int]:
    """Bounds that are best if each segment costs what `kt` of its best low order would."""
    n, m = symbols.shape.n, symbols.shape.m
    if m == 1:
        return [0, n]
    top = max(int(log(min(_MOST_CELLS, n)) / log(m) + 1e-9) - 1, 0)
    orders = np.arange(top + 1) if order is None else np.array([min(order, top)])
    cells = int((m ** (orders + 1)).sum())
    grain = -(-n * cells // _MOST_COUNTS)
    counts = np.zeros((-(-n // grain) + 1, cells), np.int32)
    _count(symbols.values.astype(np.uint16), m, orders, grain, counts)
    tables = np.empty((2, n + 1))
    _tabulate(m, tables)

    def prices(firsts: Integers, stops: Integers) -> Floats:
        _estimate(counts, m, orders, tables, firsts, stops, bits := np.empty(len(firsts)))
        return bits + _FIXED_BITS

    even_places = min(int((_EVEN_WORK / cells) ** 0.5), _EVEN_PLACES)
    bounds, _ = find_bounds(prices, len(counts) - 1, even_places, grain)
    return list(np.minimum(bounds * grain, n).tolist())


@kernel
def _count(values: Integers, m: int, orders: Integers, grain: int, counts: Integers) -> None:
    """Row r counts the first r × `grain` symbols in their contexts, for one order after another."""
    recent, span = 0, m ** (orders[-1] + 1)
    for row in range(1, len(counts)):
        for cell in range(counts.shape[1]):
            counts[row, cell] = counts[row - 1, cell]
        for value in values[(row - 1) * grain : row * grain]:
            recent, offset = (recent * m + int(value)) % span, 0
            for order in orders:
                counts[row, offset + recent % m ** (order + 1)] += 1
                offset += m ** (order + 1)


@kernel
def _tabulate(m: int, tables: Floats) -> None:
    """What a symbol's count takes from the KT estimator's bits, and what a context's adds."""
    for count in range(tables.shape[1]):
        tables[0, count] = (lgamma(count + 0.5) - lgamma(0.5)) / log(2)
        tables[1, count] = (lgamma(count + m / 2) - lgamma(m / 2)) / log(2)


@kernel
def _estimate(
    counts: Integers,
    m: int,
    orders: Integers,
    tables: Floats,
    firsts: Integers,
    stops: Integers,
    out: Floats,
) -> None:
    for i in range(len(firsts)):
        before, after, cell, least = counts[firsts[i]], counts[stops[i]], 0, np.inf
        for order in orders:
            bits = 2.0 * order
            for _ in range(m**order):
                seen = 0
                for at in range(cell, cell + m):
                    count = after[u64(at)] - before[u64(at)]
                    bits -= tables[0, u64(count)]
                    seen += count
                bits += tables[1, u64(seen)]
                cell += m
            least = min(least, bits)
        out[i] = least
