"""Normalised maximum likelihood of order 0: the code with the least worst-case regret.

    L = −log P(x | θ̂(x))  +  log C(m, n),    where C(m, n) is the sum of P(y | θ̂(y)) over all y.

The counts are sent with their share of that sum, and then the sequence, uniformly among all that
have these counts. Both go in one stream: there is no part one, and the file adds nothing.

Limits: n ≤ 2^20 for two symbols. For more, n ≤ 2^16 and m·n ≤ 2^24, so bytes reach 65,536.

Memory: a table of 8·m·(n + 1) bytes, which is at most 129 MiB. C(2, r) is kept for the life of the
process, so its 10^8 divisions at most are made once and are not charged to a file's budget.
"""

from math import inf, log2
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, Words, i64
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.nml import shtarkov
from mdlzip.codes.nml.counts import put_counts, take_counts
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel, step

MAX_BINARY_SYMBOLS = 1 << 20
MAX_SYMBOLS = 1 << 16
MAX_CELLS = 1 << 24

_SYMBOL_WORK = 200  # r^r / r! for one r, and one draw.
_CELL_WORK = 14  # A step of the recurrence, and its terms in the masses of a count.


class Nml(Code):
    order = 0

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        refuse_order("nml", order, only=0)
        n, m = symbols.shape.n, symbols.shape.m
        _refuse_length(n, m)
        counts = symbols.counts[symbols.counts > 0]
        likelihood_bits = float(counts @ np.log2(n / counts))
        return Fit(cls(), 0, likelihood_bits + shtarkov.complexity_bits(m, n))

    def write(self, out: BitWriter) -> None:
        """There is nothing to say."""

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        if shape.n > longest(shape.m):
            raise DamagedError("n is out of range")
        return cls()

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        n, m = symbols.shape.n, symbols.shape.m
        _refuse_length(n, m)
        if m > 1:
            words = rc.room_for(n * log2(m) + shtarkov.complexity_bits(m, n))
            coder = _encode(symbols.values, symbols.counts.copy(), shtarkov.table(m, n), words)
            rc.finish_encoder(coder, words, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        values = np.zeros(shape.n, shape.dtype)
        if shape.m > 1:
            source.budget.spend(shape.n * (_SYMBOL_WORK + _CELL_WORK * shape.m))
            words, counts = source.words(), np.zeros(shape.m, np.int64)
            coder, valid = _decode(words, shtarkov.table(shape.m, shape.n), counts, values)
            if not valid:
                raise DamagedError("nml's counts are not coded as they should be")
            rc.finish_decoder(coder, words, source)
        return values


def longest(m: int) -> float:
    """The largest n for an alphabet of m."""
    return inf if m == 1 else MAX_BINARY_SYMBOLS if m == 2 else min(MAX_SYMBOLS, MAX_CELLS // m)


def _refuse_length(n: int, m: int) -> None:
    if n > longest(m):
        raise UnsuitableError(
            f"nml takes at most {longest(m):,} symbols from an alphabet of {m:,}, and this "
            f"input has {n:,}: use kt, which comes close to it at any size"
        )


@step
def _draw(counts: Integers, value: int, below: int, left: int) -> tuple[int, int]:
    """Take `value` from an urn of `left` symbols, `below` of them smaller. Give its interval."""
    cumulative = (below << rc.PRECISION) // left
    stop = (below + counts[value] << rc.PRECISION) // left
    counts[value] -= 1
    return cumulative, stop - cumulative


@kernel
def _encode(values: Integers, counts: Integers, table: Integers, words: Words) -> rc.Coder:
    coder = put_counts(rc.start_encoder(), words, table, counts)
    for i in range(len(values)):
        value, below = i64(values[i]), 0
        for smaller in range(value):
            below += counts[smaller]
        cumulative, frequency = _draw(counts, value, below, len(values) - i)
        coder = rc.put(coder, words, cumulative, frequency)
    return coder


@kernel
def _decode(
    words: Words, table: Integers, counts: Integers, values: Integers
) -> tuple[rc.Coder, bool]:
    coder, valid = take_counts(rc.start_decoder(words), words, table, counts)
    for i in range(len(values)):
        left = len(values) - i
        rank = ((rc.peek(coder) + 1) * left - 1) >> rc.PRECISION
        value = below = 0
        while below + counts[value] <= rank:
            below += counts[value]
            value += 1
        cumulative, frequency = _draw(counts, value, below, left)
        coder = rc.drop(coder, words, cumulative, frequency)
        values[i] = value
    return coder, valid
