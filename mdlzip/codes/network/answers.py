"""Small whole numbers in an arithmetic-coded stream, each kind at the odds seen so far.

One more than the number has d digits after its first. d goes in unary, and then those digits.
Every answer but the later digits has counts of its own. Each step serves both directions.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, Words, i64
from mdlzip.coding import range_coder as rc
from mdlzip.kernels import step
from mdlzip.kernels.vectors import bit_length

MAX_DIGITS = 15
_PLACES = 2 * MAX_DIGITS + 1


class Stream(NamedTuple):
    words: Words
    counts: Integers  # counts[kind, place, answer]
    decoding: bool

    @classmethod
    def of(cls, words: Words, kinds: int, decoding: bool) -> "Stream":
        return cls(words, np.zeros((kinds, _PLACES, 2), np.int64), decoding)


@step
def code_flag(
    coder: rc.Coder, stream: Stream, kind: int, place: int, flag: bool
) -> tuple[rc.Coder, int]:
    """At the odds of Krichevsky and Trofimov. No place has 2^22 answers, so none is certain."""
    noes, ayes = stream.counts[kind, place, 0], stream.counts[kind, place, 1]
    split = (2 * noes + 1 << rc.PRECISION) // (2 * (noes + ayes + 1))
    coder, answer = rc.code_bit(coder, stream.words, split, flag, stream.decoding)
    stream.counts[kind, place, answer] += i64(place < _PLACES - 1)  # The last stays even.
    return coder, answer


@step
def code_number(coder: rc.Coder, stream: Stream, kind: int, number: int) -> tuple[rc.Coder, int]:
    """A number from 0 to 2^(MAX_DIGITS + 1) − 2. One loop, so that little is compiled."""
    wanted = bit_length(number + 1) - 1
    digits, left, value, counting = 0, 0, 1, True
    while counting or left:
        later = MAX_DIGITS + digits - 1 if left == digits else _PLACES - 1
        flag = digits < wanted if counting else number + 1 >> max(left - 1, 0) & 1 == 1
        coder, answer = code_flag(coder, stream, kind, digits if counting else later, flag)
        if counting:
            left = digits = digits + answer
            counting = answer == 1 and digits < MAX_DIGITS
        else:
            value, left = 2 * value + answer, left - 1
    return coder, value - 1
