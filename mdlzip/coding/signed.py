"""A list of small signed integers, as one arithmetic-coded stream that learns their sizes.

A value's magnitude has b binary digits. b is sent in unary, each answer at the odds seen so far in
its place. The sign and the digits after the first follow uniformly.
"""

import numpy as np

from mdlzip.arrays import Integers, Words, i64
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.kernels import kernel, step

MAX_DIGITS = 14


def write_signed(values: Integers, out: BitWriter) -> None:
    """Write int64 `values` of magnitude below 2^MAX_DIGITS. The reader must know how many."""
    words = rc.room_for(len(values) * 4 * MAX_DIGITS)
    rc.finish_encoder(_encode(values, _first_counts(), words), words, out)


def read_signed(source: BitReader, count: int) -> Integers:
    values = np.empty(count, np.int64)
    words = source.words(count * rc.PRECISION * (MAX_DIGITS + 1) + 64)
    rc.finish_decoder(_decode(words, _first_counts(), values), words, source)
    return values


def _first_counts() -> Integers:
    """For each place, how often the answer was "stop" and "more"."""
    return np.ones((MAX_DIGITS, 2), np.int64)


@step
def _split(counts: Integers, digits: int) -> int:
    """Where "stop" ends and "more" starts. Neither is empty while a list has under 2^23 values."""
    return (counts[digits, 0] << rc.PRECISION) // (counts[digits, 0] + counts[digits, 1])


@kernel
def _encode(values: Integers, counts: Integers, words: Words) -> rc.Coder:
    coder = rc.start_encoder()
    for value in values:
        digits = 0
        while digits < MAX_DIGITS:
            more = i64(abs(value) >> digits > 0)
            coder = rc.put_bit(coder, words, _split(counts, digits), more)
            counts[digits, more] += 1
            if not more:
                break
            digits += 1
        if digits:
            rest = 2 * abs(value) - (1 << digits) + i64(value < 0)
            coder = rc.put_uniform(coder, words, rest, 1 << digits)
    return coder


@kernel
def _decode(words: Words, counts: Integers, values: Integers) -> rc.Coder:
    coder = rc.start_decoder(words)
    for i in range(len(values)):
        digits = 0
        while digits < MAX_DIGITS:
            coder, more = rc.take_bit(coder, words, _split(counts, digits))
            counts[digits, more] += 1
            if not more:
                break
            digits += 1
        coder, rest = rc.take_uniform(coder, words, 1 << digits)
        magnitude = (rest + (1 << digits)) >> 1
        values[i] = -magnitude if rest & 1 else magnitude
    return coder
