"""The arithmetic coder: constriction's range coder, with the shortest prefix-free ending.

A model gives each symbol an interval [cumulative, cumulative + frequency) within [0, TOTAL), and
the coder knows nothing else. Its state is a tuple that the steps take and return, so that it
stays in registers. To code a stream:

    words = room_for(bits)                      words = source.words()
    coder = start_encoder()        # kernel     coder = start_decoder(words)
    coder = put(coder, words, c, f)             coder = drop(coder, words, c, f)  # after `peek`
    finish_encoder(coder, words, out)           finish_decoder(coder, words, source)

A kernel returns its last state for the `finish_` call.
"""

from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import step
from mdlzip.kernels.vectors import load, total

PRECISION = 24
TOTAL = 1 << PRECISION
OVERREAD = 32

# The interval is [low, low + width), below `count` words already written. The decoder holds the
# stream's offset from `low` in place of `low`. Between steps, width ≥ 2^32.
Coder: TypeAlias = tuple[int, int, int]

_FULL = u64(2**64 - 1)
_WORD = u64(32)
_LANES = np.arange(OVERREAD, dtype=np.int32)


def room_for(length_bits: float) -> Words:
    """A buffer for a stream of at most this ideal length, with room for the coder's rounding."""
    return np.empty(int(length_bits * 1.01) // 32 + 64, np.uint32)


@step
def start_encoder() -> Coder:
    return u64(0), _FULL, i64(0)


@step
def put(coder: Coder, words: Words, cumulative: int, frequency: int) -> Coder:
    """Narrow the interval to one symbol's share."""
    low, width, count = coder
    scale = width >> u64(PRECISION)
    moved = low + scale * u64(cumulative)
    if moved < low:
        _carry(words, count)
    width = _share(width, scale, frequency)
    if width >> _WORD == 0:
        words[u64(min(count, len(words) - 1))] = moved >> _WORD  # `finish_encoder` sees overflow.
        return moved << _WORD, width << _WORD, count + 1
    return moved, width, count


@step
def _share(width: int, scale: int, frequency: int) -> int:
    # A certain symbol costs nothing, not even the coder's rounding.
    return width if frequency == TOTAL else scale * u64(frequency)


@step
def _carry(words: Words, count: int) -> None:
    for i in range(min(count, len(words)) - 1, -1, -1):
        words[i] = (i64(words[i]) + 1) & 0xFFFFFFFF
        if words[i] != 0:
            break


def finish_encoder(coder: Coder, words: Words, out: BitWriter) -> None:
    """End the stream and append it to `out`."""
    low, width, count = map(int, coder)
    if count + 2 > len(words):
        raise AssertionError("the stream outgrew the room that its code asked for")
    point, tail_bits = _ending(low, width)
    if point >> 64:
        _carry(words, count)
    words[count : count + 2] = divmod(point % 2**64, 2**32)
    out.words(words, 32 * count + tail_bits)


def _ending(low: int, width: int) -> tuple[int, int]:
    """The shortest bit string whose continuations all lie in the interval: its value and length."""
    if width == _FULL:  # Nothing uncertain was coded.
        return 0, 0
    tail_bits = 65 - width.bit_length()
    while True:
        unit = 1 << 64 - tail_bits
        point = -(-low // unit) * unit
        if point + unit <= low + width:
            return point, tail_bits
        tail_bits += 1


@step
def start_decoder(words: Words) -> Coder:
    return u64(words[0]) << _WORD | u64(words[1]), _FULL, i64(0)


@step
def peek(coder: Coder) -> int:
    """A point in the next symbol's interval. It is below TOTAL even if the stream is damaged."""
    offset, width, _ = coder
    return i64(min(offset // (width >> u64(PRECISION)), u64(TOTAL - 1)))


@step
def reaches(coder: Coder, cumulative: int) -> bool:
    """Whether `peek` ≥ `cumulative`, for 0 < cumulative < TOTAL, without dividing."""
    offset, width, _ = coder
    return offset >= (width >> u64(PRECISION)) * u64(cumulative)


@step
def lies_in(coder: Coder, cumulative: int, frequency: int) -> bool:
    """Whether this interval is surely the next symbol's, without dividing."""
    offset, width, _ = coder
    scale = width >> u64(PRECISION)
    return scale * u64(cumulative) <= offset < scale * u64(cumulative + frequency)


@step
def drop(coder: Coder, words: Words, cumulative: int, frequency: int) -> Coder:
    """Follow the encoder's `put` of the symbol just recognised."""
    offset, width, count = coder
    scale = width >> u64(PRECISION)
    offset -= scale * u64(cumulative)
    width = _share(width, scale, frequency)
    if width >> _WORD == 0:
        word = u64(words[u64(min(count + 2, len(words) - 1))])  # The last word is zero.
        return offset << _WORD | word, width << _WORD, count + 1
    return offset, width, count


@step
def exhausted(coder: Coder, words: Words) -> bool:
    """Whether the decoder has left the message behind. A slow loop should stop then."""
    return coder[2] >= len(words)


def finish_decoder(coder: Coder, words: Words, source: BitReader) -> None:
    """Check that the stream ends as the encoder would end it, and move `source` past it."""
    offset, width, count = map(int, coder)
    source.require(32 * count)
    if count + 2 > len(words):
        raise DamagedError("an arithmetic-coded stream runs past its end")
    window = int(words[count]) << 32 | int(words[count + 1])
    point, tail_bits = _ending((window - offset) % 2**64, width)
    source.skip(32 * count + tail_bits)
    if tail_bits and (offset >= width or (window ^ point % 2**64) >> 64 - tail_bits):
        raise DamagedError("an arithmetic-coded stream does not end as it should")


@step
def put_uniform(coder: Coder, words: Words, value: int, m: int) -> Coder:
    """One of m ≤ TOTAL equally likely values."""
    cumulative = (value << PRECISION) // m
    return put(coder, words, cumulative, ((value + 1) << PRECISION) // m - cumulative)


@step
def take_uniform(coder: Coder, words: Words, m: int) -> tuple[Coder, int]:
    value = ((peek(coder) + 1) * m - 1) >> PRECISION
    cumulative = (value << PRECISION) // m
    return drop(coder, words, cumulative, ((value + 1) << PRECISION) // m - cumulative), value


@step
def put_entry(coder: Coder, words: Words, cumulative: Integers, entry: int) -> Coder:
    """The symbol whose interval runs from `cumulative[entry]` to the next."""
    start = i64(cumulative[u64(entry)])
    return put(coder, words, start, i64(cumulative[u64(entry + 1)]) - start)


@step
def take_entry(
    coder: Coder, words: Words, cumulative: Integers, first: int, count: int
) -> tuple[Coder, int]:
    """Which of `count` entries from `first` comes next. Their intervals run from 0 to TOTAL.

    `cumulative` is uint32, with OVERREAD spare items at its end.
    """
    point, entry = peek(coder), first
    while count > 4 * OVERREAD:
        half = count >> 1
        entry += half if i64(cumulative[u64(entry + half)]) <= point else 0
        count -= half
    reached = at = 0
    while at < count:
        starts = load(cumulative, entry + at, OVERREAD)
        reached += total((starts <= point) & (load(_LANES, 0, OVERREAD) < count - at))
        at += OVERREAD
    entry += reached - 1
    start = i64(cumulative[u64(entry)])
    return drop(coder, words, start, i64(cumulative[u64(entry + 1)]) - start), entry


@step
def put_bit(coder: Coder, words: Words, split: int, bit: int) -> Coder:
    """0 has the interval below `split`, and 1 the rest."""
    return put(coder, words, split & -bit, TOTAL - split if bit else split)


@step
def take_bit(coder: Coder, words: Words, split: int) -> tuple[Coder, int]:
    # Without the second test, damage could pick an empty interval at the top.
    bit = i64(reaches(coder, split) & (split < TOTAL))
    return drop(coder, words, split & -bit, TOTAL - split if bit else split), bit


@step
def code_bit(
    coder: Coder, words: Words, split: int, bit: bool, decoding: bool
) -> tuple[Coder, int]:
    """Encode `bit`, or decode one in its place, so that one loop serves both directions."""
    if decoding:
        return take_bit(coder, words, split)
    return put_bit(coder, words, split, i64(bit)), i64(bit)
