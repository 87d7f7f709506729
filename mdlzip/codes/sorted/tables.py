"""The leaves' tables, each sent as corrections to the one before, only as finely as pays.

A table is its hazards: for each token in turn, the log odds of stopping there. The first table is
predicted to be geometric. Each says about how many tokens it codes, and that fixes the size of a
correction's step: the one at which rounding loses about what a finer step would cost.
"""

from dataclasses import dataclass
from math import isqrt, log2
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, i64
from mdlzip.codes.sorted.runs import ROW, TOKENS
from mdlzip.coding.answers import read_signed, write_signed
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.range_coder import PRECISION, TOTAL
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step

_MAX_ODDS = 256  # Log odds are in sixteenths of a bit.
_FIRST_ODDS = -24
_MAX_SIZE = 28
_MAX_STEP = 24


def _hazard(odds: int) -> int:
    """2^20 / (1 + 2^(−odds/16)), from integers alone."""
    against = 1 << 16 * 32 - odds
    for _ in range(4):
        against = isqrt(against)
    return (1 << 52) // ((1 << 32) + against)


_HAZARDS = np.array([_hazard(odds) for odds in range(-_MAX_ODDS, _MAX_ODDS + 1)])


@dataclass(frozen=True, eq=False)
class Tables:
    tokens: int  # Only so many occur.
    corrections: Integers
    cumulative: Integers  # A row for each leaf, flat.

    @classmethod
    def fit(cls, counts: Integers) -> tuple[Self, float]:
        """Tables for counts[leaf, token], and what the tokens cost under them."""
        tokens = int(np.flatnonzero(counts.sum(axis=0))[-1]) + 1
        corrections = np.empty(len(counts) * tokens, np.int64)
        cumulative = np.full(counts.size, TOTAL, np.int32)
        used, bits = _build(counts, tokens, corrections, np.empty(ROW, np.int64), cumulative)
        return cls(tokens, corrections[:used], cumulative), bits

    def write(self, out: BitWriter) -> None:
        out.uint(self.tokens - 1, 5)
        out.natural(len(self.corrections))
        write_signed(self.corrections, out)

    @classmethod
    def read(cls, source: BitReader, leaves: int) -> Self:
        tokens = source.uint(5) + 1
        if tokens > TOKENS:
            raise DamagedError("a table has too many tokens")
        corrections = read_signed(source, source.natural(leaves * tokens))
        cumulative = np.full(leaves * ROW, TOTAL, np.int32)
        padded = np.pad(corrections, (0, leaves * tokens - len(corrections)))
        no_counts = np.empty((0, ROW), np.int64)
        used, _ = _build(no_counts, tokens, padded, np.empty(ROW, np.int64), cumulative)
        if used != len(corrections):
            raise DamagedError("the tables have the wrong number of corrections")
        return cls(tokens, corrections, cumulative)


@kernel
def _build(
    counts: Integers, tokens: int, corrections: Integers, odds: Integers, cumulative: Integers
) -> tuple[int, float]:
    """Fill `cumulative` from the corrections. Given counts, choose each correction first."""
    fitting = len(counts) > 0
    used, size, bits, remaining = 0, 0, 0.0, 0
    for token in range(ROW):
        odds[token] = _FIRST_ODDS
    for leaf in range(len(cumulative) // ROW):
        if fitting:
            for token in range(tokens):
                remaining += counts[leaf, token]
            corrections[used] = _size_for(remaining, size, leaf == 0) - size
        size = min(max(size + corrections[used], 0), _MAX_SIZE)
        used += 1
        left, drift = TOTAL - tokens, 0
        cumulative[leaf * ROW] = 0
        for token in range(tokens):
            share = left
            if token < tokens - 1:
                guess = _within(odds[token] + drift)
                if left << size >= TOTAL:  # At least one token is expected to get this far.
                    stride = _step(left << size, guess)
                    if fitting:
                        corrections[used] = _correct(guess, stride, counts[leaf, token], remaining)
                    guess = _within(guess + corrections[used] * stride)
                    used += 1
                drift = (guess - odds[token] + 1) >> 1 if token else 0
                odds[token] = guess
                share = left * _HAZARDS[guess + _MAX_ODDS] >> 20
            left -= share
            cumulative[leaf * ROW + token + 1] = cumulative[leaf * ROW + token] + share + 1
            if fitting:
                remaining -= counts[leaf, token]
                bits += counts[leaf, token] * (PRECISION - log2(share + 1))
    return used, bits


@step
def _within(odds: int) -> int:
    return min(max(odds, -_MAX_ODDS), _MAX_ODDS)


@step
def _size_for(count: int, previous: int, first: bool) -> int:
    """About log `count`. Staying at the previous table's size is cheap, and precise enough."""
    size = log2(count + 1)
    return previous if abs(size - previous) < 1 and not first else i64(size + 0.5)


@step
def _step(expected: int, odds: int) -> int:
    """About √(12 / Fisher information), for `expected` / TOTAL tokens at these odds."""
    hazard = _HAZARDS[odds + _MAX_ODDS]
    information = (expected >> 20) * max(hazard * ((1 << 20) - hazard) >> 32, 4)  # times 4096
    stride = 1
    while stride < _MAX_STEP and stride * stride * information < 6400 * 4096:
        stride += 1
    return stride


@step
def _correct(guess: int, stride: int, stops: int, reached: int) -> int:
    """The correction that makes itself and the data shortest."""
    ideal = 16 * log2((stops + 0.01) / (reached - stops + 0.01))
    nearest = i64((_within(i64(ideal)) - guess) / stride)
    best, best_bits = 0, 1e30
    for correction in range(min(nearest - 1, 0), max(nearest + 1, 0) + 1):
        if abs(correction) < 8 or abs(correction - nearest) < 2:
            hazard = _HAZARDS[_within(guess + correction * stride) + _MAX_ODDS] / (1 << 20)
            bits = -stops * log2(hazard) - (reached - stops) * log2(1 - hazard)
            bits += 2.2 * log2(1 + abs(correction))
            if bits < best_bits:
                best, best_bits = correction, bits
    return best
