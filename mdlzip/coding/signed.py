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
    rc.finish_encoder(_code(words, first_counts(MAX_DIGITS), values, False), words, out)


def read_signed(source: BitReader, count: int) -> Integers:
    values = np.zeros(count, np.int64)
    words = source.words(count * rc.PRECISION * (MAX_DIGITS + 1) + 64)
    rc.finish_decoder(_code(words, first_counts(MAX_DIGITS), values, True), words, source)
    return values


def first_counts(places: int) -> Integers:
    """For each place, how often the answer was no and yes."""
    return np.ones((places, 2), np.int64)


@step
def code_flag(
    coder: rc.Coder, words: Words, counts: Integers, place: int, flag: bool, decoding: bool
) -> tuple[rc.Coder, int]:
    """Write `flag`, or read one. Neither interval is empty while a place has under 2^23 answers."""
    split = (counts[place, 0] << rc.PRECISION) // (counts[place, 0] + counts[place, 1])
    coder, answer = rc.code_bit(coder, words, split, flag, decoding)
    counts[place, answer] += 1
    return coder, answer


@step
def code_signed(
    coder: rc.Coder, words: Words, counts: Integers, place: int, value: int, decoding: bool
) -> tuple[rc.Coder, int]:
    """Write `value`, or read one, with the `MAX_DIGITS` places from `place` on."""
    digits = 0
    while digits < MAX_DIGITS:
        is_longer = abs(value) >> digits > 0
        coder, more = code_flag(coder, words, counts, place + digits, is_longer, decoding)
        if not more:
            break
        digits += 1
    rest = 2 * abs(value) - (1 << digits) + i64(value < 0) if digits else 0
    if decoding:
        coder, rest = rc.take_uniform(coder, words, 1 << digits)
    else:
        coder = rc.put_uniform(coder, words, rest, 1 << digits)
    magnitude = (rest + (1 << digits)) >> 1
    return coder, -magnitude if rest & 1 else magnitude


@kernel
def _code(words: Words, counts: Integers, values: Integers, decoding: bool) -> rc.Coder:
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    for i in range(len(values)):
        coder, values[i] = code_signed(coder, words, counts, i64(0), values[i], decoding)
    return coder
