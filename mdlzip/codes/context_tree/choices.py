"""The two kinds of choice that part one is made of, each with odds that adapt.

One step serves the writer and the reader: it takes the value to write, which the reader leaves
arbitrary, and returns the value in the stream.
"""

from math import log2
from typing import NamedTuple

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.coding import range_coder as rc
from mdlzip.kernels import step

ZOOMS = 8  # The contexts that a number uses, one for each halving of its range.
_MEMORY = 1 << 11  # A context's weights are halved when their sum passes this.


class Channel(NamedTuple):
    reading: bool
    words: Words
    coder: Integers  # The range coder's state.
    odds: Integers  # odds[context] holds the weights of no and of yes.


@step
def flag(channel: Channel, context: int, yes: bool) -> bool:
    return _weighted_flag(channel, context, yes, 1, 1)


@step
def number(channel: Channel, context: int, value: int, size: int, guess: int) -> int:
    """A value below `size`. Flags say whether it is in the half nearest `guess`, and so on."""
    rank, zoom, first = _rank(value, size, guess), 0, 0
    within = size
    while within > 1 and first == 0:
        near = within // 2
        if _weighted_flag(channel, context + zoom, rank < near, within - near, near):
            within, zoom = near, min(zoom + 1, ZOOMS - 1)
        else:
            first = near
    return _unrank(first + _uniform(channel, rank - first, within - first), size, guess)


@step
def number_bits(channel: Channel, context: int, value: int, size: int, guess: int) -> float:
    """What `number` would cost now."""
    rank, zoom, chance = _rank(value, size, guess), 0, 1.0
    while size > 1:
        near = size // 2
        yes = _yes_frequency(channel, context + zoom, size - near, near) / rc.TOTAL
        if rank >= near:
            return -log2(chance * (1 - yes) / (size - near))
        size, zoom, chance = near, min(zoom + 1, ZOOMS - 1), chance * yes
    return -log2(chance)


@step
def load(channel: Channel) -> rc.Coder:
    return u64(channel.coder[0]), u64(channel.coder[1]), i64(channel.coder[2])


@step
def store(channel: Channel, coder: rc.Coder) -> None:
    channel.coder[0], channel.coder[1], channel.coder[2] = coder


@step
def _yes_frequency(channel: Channel, context: int, no_ways: int, yes_ways: int) -> int:
    no, yes = channel.odds[context, 0] * no_ways, channel.odds[context, 1] * yes_ways
    return yes * rc.TOTAL // (no + yes)


@step
def _weighted_flag(channel: Channel, context: int, yes: bool, no_ways: int, yes_ways: int) -> bool:
    border = rc.TOTAL - _yes_frequency(channel, context, no_ways, yes_ways)
    coder, bit = rc.code_bit(load(channel), channel.words, border, yes, channel.reading)
    store(channel, coder)
    odds = channel.odds
    odds[context, bit] += 2
    if odds[context, 0] + odds[context, 1] > _MEMORY:
        odds[context, 0], odds[context, 1] = odds[context, 0] + 1 >> 1, odds[context, 1] + 1 >> 1
    return bit > 0


@step
def _uniform(channel: Channel, value: int, size: int) -> int:
    if size == 1:
        return 0
    if channel.reading:
        coder, value = rc.take_uniform(load(channel), channel.words, size)
    else:
        coder = rc.put_uniform(load(channel), channel.words, value, size)
    store(channel, coder)
    return value


@step
def _rank(value: int, size: int, guess: int) -> int:
    """The place of `value` in the order guess, guess + 1, guess − 1, …, within range(size)."""
    distance, paired = abs(value - guess), min(guess, size - 1 - guess)
    if distance > paired:
        return paired + distance
    return 2 * distance - (1 if value > guess else 0)


@step
def _unrank(rank: int, size: int, guess: int) -> int:
    paired = min(guess, size - 1 - guess)
    if rank > 2 * paired:
        return rank if paired == guess else size - 1 - rank
    return guess + (rank + 1) // 2 if rank & 1 else guess - rank // 2
