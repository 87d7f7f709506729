"""Flags and small integers in an arithmetic-coded stream, each answer at the odds seen so far.

An integer's number of binary digits goes in unary, and then its digits. Each step serves both
directions: it takes the value to write, which a reader leaves arbitrary, and gives the one sent.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, Words, i64
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

SIGNED_PLACES = 14  # So a signed value's magnitude is below 2^14.
_NUMBER_DIGITS = 15
NUMBER_PLACES = 2 * _NUMBER_DIGITS  # For the unary answers, and for the digit after each.
LAPLACE, JEFFREYS = 2, 1  # The halves that each count starts with.


class Answers(NamedTuple):
    words: Words
    halves: Integers  # For each place, twice the number of noes and of yeses.
    decoding: bool

    @classmethod
    def of(cls, words: Words, places: int, decoding: bool, prior: int = LAPLACE) -> "Answers":
        return cls(words, np.full((places, 2), prior, np.int64), decoding)


def write_signed(values: Integers, out: BitWriter) -> None:
    """Write int64 `values` as a stream of their own. The reader must know how many."""
    words = rc.room_for(len(values) * 4 * SIGNED_PLACES)
    rc.finish_encoder(_code(Answers.of(words, SIGNED_PLACES, False), values), words, out)


def read_signed(source: BitReader, count: int) -> Integers:
    values = np.zeros(count, np.int64)
    words = source.words(count * rc.PRECISION * (SIGNED_PLACES + 1) + 64)
    rc.finish_decoder(_code(Answers.of(words, SIGNED_PLACES, True), values), words, source)
    return values


@step
def start_coder(answers: Answers) -> rc.Coder:
    return rc.start_decoder(answers.words) if answers.decoding else rc.start_encoder()


@step
def code_flag(coder: rc.Coder, answers: Answers, place: int, flag: bool) -> tuple[rc.Coder, int]:
    """Neither interval is empty while a place has under 2^22 answers."""
    words, halves, decoding = answers
    split = (halves[place, 0] << rc.PRECISION) // (halves[place, 0] + halves[place, 1])
    coder, answer = rc.code_bit(coder, words, split, flag, decoding)
    halves[place, answer] += 2
    return coder, answer


@step
def _code_length(
    coder: rc.Coder, answers: Answers, place: int, length: int, most: int
) -> tuple[rc.Coder, int]:
    sent, more = 0, 1
    while more and sent < most:
        coder, more = code_flag(coder, answers, place + sent, length > sent)
        sent += more
    return coder, sent


@step
def code_signed(coder: rc.Coder, answers: Answers, place: int, value: int) -> tuple[rc.Coder, int]:
    """With the `SIGNED_PLACES` from `place` on. The sign and the later digits are uniform."""
    coder, digits = _code_length(coder, answers, place, bit_length(abs(value)), SIGNED_PLACES)
    rest = 2 * abs(value) - (1 << digits) + i64(value < 0) if digits else 0
    if answers.decoding:
        coder, rest = rc.take_uniform(coder, answers.words, 1 << digits)
    else:
        coder = rc.put_uniform(coder, answers.words, rest, 1 << digits)
    magnitude = (rest + (1 << digits)) >> 1
    return coder, -magnitude if rest & 1 else magnitude


@step
def code_number(coder: rc.Coder, answers: Answers, place: int, number: int) -> tuple[rc.Coder, int]:
    """From 0 to 2^16 − 2, with the `NUMBER_PLACES` from `place` on.

    Of the digits of one more than it, the second has odds of its own, and the rest are even.
    """
    coder, digits = _code_length(coder, answers, place, bit_length(number + 1) - 1, _NUMBER_DIGITS)
    value = 1
    for digit in range(digits - 1, -1, -1):
        is_set = number + 1 >> digit & 1 == 1
        if value == 1:
            coder, bit = code_flag(coder, answers, place + _NUMBER_DIGITS + digit, is_set)
        else:
            coder, bit = rc.code_bit(coder, answers.words, rc.TOTAL // 2, is_set, answers.decoding)
        value = 2 * value + bit
    return coder, value - 1


@kernel
def _code(answers: Answers, values: Integers) -> rc.Coder:
    coder = start_coder(answers)
    for i in range(len(values)):
        coder, values[i] = code_signed(coder, answers, i64(0), values[i])
    return coder
