"""A numeral's text as an integer, a style and spare digits, and back.

A column with `scale` s holds each number times 10^s, rounded. Digits finer than that are spare.
The style says how the spelling differs from the plainest one, so in a tidy file it never changes.
The digit at place p is worth 10^p.
"""

from typing import NamedTuple

from mdlzip.arrays import Bytes, i64, u64
from mdlzip.coding.varints import fold, unfold
from mdlzip.kernels import step

MAX_LENGTH = 48
MAX_DIGITS = 16  # Of a column's integers.
MAX_SPELLED = 2 * MAX_LENGTH + 7  # The most bytes that any style can spell.
STYLE_BITS = 36

_PLUS, _MINUS, _ZERO, _NINE, _LOWER_E, _UPPER_E = b"+-09eE"


class Numeral(NamedTuple):
    """The parts of a numeral's text. A sign or letter that is absent is 0."""

    sign: int
    whole_digits: int
    has_point: int
    decimals: int
    letter: int
    exponent_sign: int
    exponent_digits: int
    exponent: int


class Notation(NamedTuple):
    scale: int
    fewest_decimals: int  # Trailing zeros are written up to this many decimals.
    point: int


@step
def _digits_end(data: Bytes, at: int, stop: int) -> int:
    while at < stop and _ZERO <= data[u64(at)] <= _NINE:
        at += 1
    return at


@step
def _one_of(data: Bytes, at: int, stop: int, one: int, other: int) -> int:
    byte = i64(data[u64(at)]) if at < stop else 0
    return byte if byte == one or byte == other else 0  # noqa: SIM109


@step
def parse(data: Bytes, first: int, stop: int, point: int) -> tuple[bool, Numeral]:
    """Whether data[first:stop] is a numeral, and if so its parts."""
    sign = _one_of(data, first, stop, _PLUS, _MINUS)
    start = first + (sign > 0)
    at = _digits_end(data, start, stop)
    whole_digits = at - start
    has_point = i64(_one_of(data, at, stop, point, point) > 0)
    start = at + has_point
    at = _digits_end(data, start, stop)
    decimals = at - start
    valid = whole_digits + decimals > 0 and stop - first <= MAX_LENGTH
    letter = _one_of(data, at, stop, _LOWER_E, _UPPER_E)
    exponent_sign = exponent_digits = exponent = 0
    if letter:
        exponent_sign = _one_of(data, at + 1, stop, _PLUS, _MINUS)
        start = at + 1 + (exponent_sign > 0)
        at = _digits_end(data, start, min(stop, start + 3))
        exponent_digits = at - start
        valid &= exponent_digits > 0
        for i in range(start, at):
            exponent = 10 * exponent + i64(data[i]) - _ZERO
    exponent = -exponent if exponent_sign == _MINUS else exponent
    return valid and at == stop, Numeral(
        sign, whole_digits, has_point, decimals, letter, exponent_sign, exponent_digits, exponent
    )


@step
def _highest_place(numeral: Numeral) -> int:
    return numeral.exponent + numeral.whole_digits - 1


@step
def _lowest_place(numeral: Numeral) -> int:
    return numeral.exponent - numeral.decimals


@step
def _position(numeral: Numeral, first: int, place: int) -> int:
    """Where the digit at `place` stands, in a numeral whose text starts at `first`."""
    past_point = numeral.has_point if place < numeral.exponent else 0
    return first + (numeral.sign > 0) + _highest_place(numeral) - place + past_point


@step
def significant_places(data: Bytes, first: int, numeral: Numeral) -> tuple[int, int]:
    """The highest and lowest places that do not hold 0. For zero, the first is below the second."""
    highest, lowest = _highest_place(numeral), _lowest_place(numeral)
    while highest >= lowest and data[_position(numeral, first, highest)] == _ZERO:
        highest -= 1
    while highest > lowest and data[_position(numeral, first, lowest)] == _ZERO:
        lowest += 1
    return highest, lowest


@step
def take_digits(
    data: Bytes, first: int, numeral: Numeral, scale: int, spare: Bytes, spare_count: int
) -> tuple[int, int]:
    """The numeral's integer, which must fit. Append its spare digits, and give their new count."""
    size = 0
    for place in range(_highest_place(numeral), _lowest_place(numeral) - 1, -1):
        byte = i64(data[u64(_position(numeral, first, place))])
        if place >= -scale:
            size = 10 * size + byte - _ZERO
        else:
            size += place == -scale - 1 and byte >= _ZERO + 5
            spare[u64(spare_count)] = byte
            spare_count += 1
    for _ in range(_lowest_place(numeral) + scale if size else 0):
        size *= 10
    return -size if numeral.sign == _MINUS else size, spare_count


@step
def _plainest(value: int, scale: int) -> tuple[int, int]:
    """The highest and lowest places of `value` that do not hold 0. For zero, both are 0."""
    if value == 0:
        return 0, 0
    size, lowest = abs(value), -scale
    while size % 10 == 0:
        size //= 10
        lowest += 1
    highest = lowest
    while size >= 10:
        size //= 10
        highest += 1
    return highest, lowest


@step
def _plain_lengths(value: int, exponent: int, column: Notation) -> tuple[int, int]:
    """The whole digits and decimals that `value` needs with this exponent."""
    if value == 0:
        return 1, column.fewest_decimals
    highest, lowest = _plainest(value, column.scale)
    return max(highest - exponent + 1, 1), max(exponent - lowest, column.fewest_decimals)


@step
def style_of(numeral: Numeral, value: int, column: Notation) -> int:
    """All that `value` and the column leave unsaid of `numeral`."""
    whole_digits, decimals = _plain_lengths(value, numeral.exponent, column)
    style = fold(numeral.decimals - decimals)
    style |= (numeral.sign == _PLUS) << 7 | (numeral.sign == _MINUS and value == 0) << 8
    style |= (numeral.has_point == 1 and numeral.decimals == 0) << 9
    style |= fold(numeral.whole_digits - whole_digits) << 10
    if numeral.letter:
        style |= numeral.exponent_digits << 17 | (numeral.letter == _UPPER_E) << 19
        style |= (numeral.exponent_sign == 0) << 20
        style |= (numeral.exponent_sign == _MINUS and numeral.exponent == 0) << 21
        style |= fold(numeral.exponent - _plainest(value, column.scale)[0]) << 22
    return style


@step
def numeral_of(style: int, value: int, column: Notation) -> tuple[bool, Numeral]:
    """Undo `style_of`, and say whether the lengths are possible."""
    sign = _MINUS if value < 0 or style >> 8 & 1 else _PLUS if style >> 7 & 1 else 0
    letter = exponent_sign = exponent = 0
    exponent_digits = style >> 17 & 3
    if exponent_digits:
        letter = _UPPER_E if style >> 19 & 1 else _LOWER_E
        exponent = _plainest(value, column.scale)[0] + unfold(style >> 22)
        exponent_sign = 0 if style >> 20 & 1 else _PLUS
        if exponent < 0 or style >> 21 & 1:
            exponent_sign = _MINUS
    whole_digits, decimals = _plain_lengths(value, exponent, column)
    whole_digits += unfold(style >> 10 & 127)
    decimals += unfold(style & 127)
    has_point = i64(decimals > 0) | style >> 9 & 1
    return 0 <= whole_digits <= MAX_LENGTH and 0 <= decimals <= MAX_LENGTH, Numeral(
        sign, whole_digits, has_point, decimals, letter, exponent_sign, exponent_digits, exponent
    )


@step
def spare_digits(numeral: Numeral, scale: int) -> int:
    return max(min(_highest_place(numeral), -scale - 1) - _lowest_place(numeral) + 1, 0)


@step
def spell(
    numeral: Numeral, value: int, column: Notation, spare: Bytes, out: Bytes, first: int
) -> int:
    """Write the numeral at `first`, with exactly the digits in `spare`, and give its end."""
    size, lowest = abs(value), _lowest_place(numeral)
    if len(spare) and _highest_place(numeral) >= -column.scale - 1 and spare[0] >= _ZERO + 5:
        size = max(size - 1, 0)  # It was rounded up.
    for _ in range(min(lowest + column.scale, MAX_DIGITS + 1)):
        size //= 10
    for place in range(lowest, _highest_place(numeral) + 1):
        at = u64(_position(numeral, first, place))
        if place < -column.scale:
            out[at] = spare[len(spare) - 1 - (place - lowest)]
        else:
            out[at] = _ZERO + size % 10
            size //= 10
    at = _put(out, first, numeral.sign) + numeral.whole_digits
    at = _put(out, at, column.point * numeral.has_point) + numeral.decimals
    at = _put(out, _put(out, at, numeral.letter), numeral.exponent_sign)
    size = abs(numeral.exponent)
    for i in range(numeral.exponent_digits - 1, -1, -1):
        out[at + i] = _ZERO + size % 10
        size //= 10
    return at + numeral.exponent_digits


@step
def _put(out: Bytes, at: int, byte: int) -> int:
    if byte:
        out[u64(at)] = byte
    return at + (byte > 0)
