"""Sending the counts one at a time, each with its Shtarkov probability.

A count is found by halving its range. The lighter half may have a probability like 2^−900, far
below the coder's unit, and is then sent as a chain of steps whose product that is.
"""

from mdlzip.arrays import Integers, Words
from mdlzip.coding import range_coder as rc
from mdlzip.coding.reals import POINT, Real, exponent, fixed, over, plus, real, times
from mdlzip.kernels import step

_PRECISE = 1 << 12  # A frequency this large is within 0.0004 bits of its probability.


@step
def put_counts(coder: rc.Coder, words: Words, table: Integers, counts: Integers) -> rc.Coder:
    left = table.shape[1] - 1
    for s in range(len(counts) - 1):
        low, high = 0, left + 1
        while high - low > 1:
            middle = (low + high) // 2
            upper_is_rare, chance = _rarer_half(table, len(table) - 1 - s, left, low, high)
            coder = _put_event(coder, words, chance, (counts[s] >= middle) == upper_is_rare)
            low, high = (middle, high) if counts[s] >= middle else (low, middle)
        left -= low
    return coder


@step
def take_counts(
    coder: rc.Coder, words: Words, table: Integers, counts: Integers
) -> tuple[rc.Coder, bool]:
    """Fill `counts`, which sum to n whatever the bits. Also say whether the bits were valid."""
    left, all_valid = table.shape[1] - 1, True
    for s in range(len(counts) - 1):
        low, high = 0, left + 1
        while high - low > 1:
            middle = (low + high) // 2
            upper_is_rare, chance = _rarer_half(table, len(table) - 1 - s, left, low, high)
            coder, happened, valid = _take_event(coder, words, chance)
            all_valid &= valid
            low, high = (middle, high) if happened == upper_is_rare else (low, middle)
        counts[s] = low
        left -= low
    counts[-1] = left
    return coder, all_valid


@step
def _rarer_half(table: Integers, row: int, left: int, low: int, high: int) -> tuple[bool, Real]:
    """Whether the upper half of range(low, high) is the less likely, and that one's chance."""
    middle = (low + high) // 2
    lower, upper = _mass(table, row, left, low, middle), _mass(table, row, left, middle, high)
    return upper < lower, over(min(lower, upper), plus(lower, upper))


@step
def _mass(table: Integers, row: int, left: int, low: int, high: int) -> Real:
    # Summed in fixed point, since a real would lose a last bit to each of a million terms.
    top = 0
    for count in range(low, high):
        top = max(top, exponent(times(table[0, count], table[row, left - count])))
    total = 0
    for count in range(low, high):
        total += fixed(times(table[0, count], table[row, left - count]), POINT - top)
    return real(total, top - POINT)


@step
def _next_step(chance: Real) -> tuple[int, Real]:
    """The frequency just above `chance`, and the chance that is left for further steps."""
    frequency = min(fixed(chance, rc.PRECISION) + 1, rc.TOTAL)
    return frequency, over(chance, real(frequency, -rc.PRECISION))


@step
def _put_event(coder: rc.Coder, words: Words, chance: Real, happened: bool) -> rc.Coder:
    frequency, chance = _next_step(chance)
    if not happened:
        return rc.put(coder, words, frequency, rc.TOTAL - frequency)
    while frequency < _PRECISE:
        coder = rc.put(coder, words, 0, frequency)
        frequency, chance = _next_step(chance)
    return rc.put(coder, words, 0, frequency)


@step
def _take_event(coder: rc.Coder, words: Words, chance: Real) -> tuple[rc.Coder, bool, bool]:
    """Whether the event happened, and whether its chain of steps was whole."""
    frequency, chance = _next_step(chance)
    if rc.reaches(coder, frequency):
        return rc.drop(coder, words, frequency, rc.TOTAL - frequency), False, True
    while frequency < _PRECISE:
        coder = rc.drop(coder, words, 0, frequency)
        frequency, chance = _next_step(chance)
        if rc.peek(coder) >= frequency:
            return coder, True, False
    return rc.drop(coder, words, 0, frequency), True, True
