"""Finding the numbers in cells: integers, decimals, hex, addresses and times.

Each gets a *slot*, which is a hash of where it stands. Numbers in the same slot make a column.
Near a cell's start that is its place. In a sentence it is the word before, so that `port 22` goes
to one column whatever the rest of the line says.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding.symbols import pieces
from mdlzip.kernels import kernel, step
from mdlzip.splitters.records import templates as t
from mdlzip.splitters.records.cells import FIRST, LAST, TAG
from mdlzip.splitters.records.templates import MAX_DIGITS, ZERO
from mdlzip.splitters.records.times import MAX_FRACTION, PARTS, find_moment, is_day_first, is_digit
from mdlzip.text.marks import QUOTE

# What is noted of a numeral's spelling. For a time, DIGITS and POINT are its two formats.
# For hex, POINT is 1 for upper case, 2 for lower case, and 0 if it has no letters.
KIND, DIGITS, DECIMALS, POINT, PADDED, CONTINUED, DATE_BYTES, OWN_SCALE, _NOTES = range(9)

# The first decimals of a long numeral follow a trend and the others are noise, or repeat. So the
# rest is a numeral of its own, and any column's integers fit in 64 bits.
_MOST_DECIMALS, _MOST_WHOLE_DIGITS = 8, 10
_LONG = 10**12  # A numeral is long if its digits, as one integer, reach this.
_MOST_HEX_DIGITS, _FEWEST_HEX_DIGITS = 16, 7
_MIXER, _COLUMN_MIXER = 0x1E3779B97F4A7C15, 0x2545F4914F6CDD1D

_DIGIT, _LOWER_HEX, _UPPER_HEX, _LETTER, _STARTS_NAME = 1, 2, 4, 8, 16
_HEX = _DIGIT | _LOWER_HEX | _UPPER_HEX
_CLASSES = np.zeros(256, np.uint8)
_CLASSES[[byte for byte in range(256) if byte > 127 or chr(byte).isalpha()]] = _LETTER
_CLASSES[list(b"0123456789")] = _DIGIT
_CLASSES[list(b"abcdef")] |= _LOWER_HEX
_CLASSES[list(b"ABCDEF")] |= _UPPER_HEX
_CLASSES[list(b"JFMASONDTW")] |= _STARTS_NAME
_DOT, _COMMA, _MINUS, _SPACE, _X = b".,- x"
_TIME_MARKS = np.isin(np.arange(256), list(b"-/.: "))


class Numerals(NamedTuple):
    """Those of cell c are from `firsts[c]` to `firsts[c + 1]`."""

    firsts: Integers
    spans: Integers
    notes: Bytes
    values: Integers  # The digits as one integer. For a time, seconds and then their decimals.
    slots: Integers
    shapes: Integers  # For each cell, a hash of its column and of all but its numerals' digits.


def find_numerals(data: Bytes, cells: Integers, decimal_comma: bool) -> Numerals:
    """For the keys of the different cells."""
    room = int((cells[:, LAST] - cells[:, FIRST]).sum(dtype=np.int64)) + 1
    found = Numerals(
        np.empty(len(cells) + 1, np.int32),
        np.empty((room, 2), np.int32),
        np.empty((room, _NOTES), np.uint8),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(len(cells), np.int64),
    )
    hex_votes = np.zeros((int(cells[:, TAG].max(initial=0)) + 1, 3), np.int64)
    _count_hex(data, cells, hex_votes)
    cell_count, all_hex, mixed = hex_votes.T
    hex_columns = (all_hex >= 0.9 * cell_count) & (mixed >= 0.1 * cell_count)
    day_first = is_day_first(np.concatenate(pieces(data, 1 << 13, 16)).tobytes())
    count = _find(
        data, cells, hex_columns, decimal_comma, day_first, np.empty(PARTS, np.int64), found
    )
    firsts, spans, notes, values, slots, shapes = found
    return Numerals(firsts, spans[:count], notes[:count], values[:count], slots[:count], shapes)


@kernel
def _count_hex(data: Bytes, cells: Integers, votes: Integers) -> None:
    """For each column: its cells, those that end in a word of hex, and those that mix its kinds.

    So a short code such as `U+00E9` or `#ff8800` is known for hex by its company.
    """
    for cell in cells:
        stop = cell[LAST] - i64(cell[LAST] > cell[FIRST] and data[cell[LAST] - 1] == QUOTE)
        at, kinds = stop, i64(0)
        while at > cell[FIRST] and _CLASSES[data[u64(at - 1)]] & _HEX:
            at, kinds = at - 1, kinds | i64(_CLASSES[data[u64(at - 1)]])
        is_hex = stop - at > 1 and at - cell[FIRST] < 4
        is_hex = is_hex and (at == cell[FIRST] or not _CLASSES[data[u64(at - 1)]] & _LETTER)
        votes[cell[TAG], 0] += 1
        votes[cell[TAG], 1] += i64(is_hex)
        votes[cell[TAG], 2] += i64(is_hex and kinds & (_DIGIT | _LETTER) == _DIGIT | _LETTER)


@kernel
def _find(
    data: Bytes,
    cells: Integers,
    hex_columns: Integers,
    decimal_comma: bool,
    day_first: bool,
    parts: Integers,
    found: Numerals,
) -> int:
    count = 0
    for cell in range(len(cells)):
        first, stop = i64(cells[cell, FIRST]), i64(cells[cell, LAST])
        found.firsts[cell], column = count, (i64(cells[cell, TAG]) + 1) * _COLUMN_MIXER
        at, last_stop, last_kind, before = first, first, i64(0), i64(0)
        shape = slot = column
        word = gap = stamps = i64(0)  # Hashes of the last word, and of what has come since.
        spaced = worded = False
        while at < stop:
            byte, note = i64(data[u64(at)]), found.notes[u64(count)]
            kind, start, end, value = i64(_CLASSES[u64(byte)]), at, i64(0), i64(0)
            opens = not before & (_DIGIT | _LETTER)
            if opens and kind & (_DIGIT | _STARTS_NAME) and _may_be_time(data, at, stop):
                end, value = _time(data, at, stop, day_first, parts, note)
            if not end and kind & _HEX:
                follows_hex = last_kind == t.HEX and at - last_stop <= 1
                end, value = _hex(
                    data, first, at, stop, opens, follows_hex, hex_columns[cells[cell, TAG]], note
                )
            if not end and kind & _DIGIT and opens:
                end, value = _address(data, first, at, stop, note)
            if not end and kind & _DIGIT:
                continued = at == last_stop and last_kind > 0
                end, value = _decimal(data, first, at, stop, continued, decimal_comma, note)
                if value and _is_signed(data, max(first, last_stop), at, last_stop > first):
                    start, value, shape, gap = at - 1, -value, (shape - _MINUS) // 31, gap >> 8
            if not end:
                starts_word = kind & _LETTER and not before & _LETTER
                word = (0 if starts_word else word) * 31 + byte if kind & _LETTER else word
                gap = 0 if kind & _LETTER else gap << 8 & 0xFFFFFF | byte
                spaced, worded = (
                    spaced or (byte == _SPACE and (word != 0 or last_kind > 0)),
                    worded or kind & _LETTER > 0,
                )
                shape, before, at = (shape & 2**56 - 1) * 31 + byte, kind, at + 1
                continue
            last_kind = i64(note[KIND])
            if last_kind in (t.TIME, t.ADDRESS):
                stamps += 1 << 16 * i64(last_kind == t.TIME)
                has = 2 * i64(note[DIGITS] > 0) + i64(note[POINT] > 0)
                slot = column + (stamps >> 16 if last_kind == t.TIME else stamps & 0xFFFF) * 4 + has
            else:
                slot = (
                    column + word * _MIXER + gap
                    if spaced and worded
                    else slot + gap * i64(spaced and gap & 255 != _SPACE)
                )
            slot = (slot ^ slot >> 29) * _MIXER + last_kind
            found.spans[u64(count), 0], found.spans[u64(count), 1] = start, end
            found.values[u64(count)], found.slots[u64(count)] = value, slot
            shape = (shape ^ shape >> 29) * _MIXER & 2**56 - 1
            count, at, last_stop, before, gap, worded = (
                count + 1,
                end,
                end,
                i64(_DIGIT),
                i64(0),
                False,
            )
        found.shapes[cell] = shape + column
    found.firsts[-1] = count
    return count


@step
def _note(note: Bytes, kind: int, digits: int, decimals: int, point: int, padded: bool) -> None:
    note[KIND], note[DIGITS], note[DECIMALS], note[POINT] = kind, digits, decimals, point
    note[PADDED], note[CONTINUED] = padded, 0


@step
def _run(data: Bytes, at: int, stop: int, value: int) -> tuple[int, int]:
    """Where the digits end, and `value` with them appended."""
    while is_digit(data, at, stop):
        value, at = 10 * value + i64(data[u64(at)]) - ZERO, at + 1
    return at, value


@step
def _may_be_time(data: Bytes, at: int, stop: int) -> bool:
    """It opens with a name, or with digits, a mark, and what is not just more digits."""
    end, _ = _run(data, at, min(stop, at + 5), 0)
    if end == at:
        return at + 8 < stop and (data[u64(at + 3)] == _SPACE or data[u64(at + 3)] == _COMMA)
    if end - at in (3, 5) or end + 2 >= stop or not _TIME_MARKS[data[u64(end)]]:
        return False
    second, _ = _run(data, end + 1, stop, 0)
    if second == end + 1:
        return _CLASSES[data[u64(second)]] & _STARTS_NAME > 0
    mark = data[u64(end)]
    return mark != _SPACE and (mark != _DOT or (second < stop and data[u64(second)] == _DOT))


@step
def _time(
    data: Bytes, at: int, stop: int, day_first: bool, parts: Integers, note: Bytes
) -> tuple[int, int]:
    moment = find_moment(data, at, stop, day_first, parts)
    end, value = moment.stop, moment.seconds
    if (
        moment.time_format
        and is_digit(data, end + 1, stop)
        and (data[u64(end)] == _DOT or data[u64(end)] == _COMMA)
    ):
        end, value = _run(data, end + 1, min(stop, end + 1 + MAX_FRACTION), value)
    _note(
        note, t.TIME, moment.date_format, max(end - moment.stop - 1, 0), moment.time_format, False
    )
    note[DATE_BYTES] = moment.date_stop - at
    return end, value


@step
def _hex(
    data: Bytes,
    first: int,
    at: int,
    stop: int,
    opens: bool,
    follows_hex: bool,
    expected: bool,
    note: Bytes,
) -> tuple[int, int]:
    """After `0x`, or a whole word that mixes digits and letters of one case, or more of that."""
    marked = at >= first + 2 and data[u64(at - 1)] == _X and data[u64(at - 2)] == ZERO
    if not (marked or opens or follows_hex):
        return 0, 0
    end, kinds = at, i64(0)
    while end < min(stop, at + 64) and _CLASSES[data[u64(end)]] & (
        _DIGIT | _LOWER_HEX | _UPPER_HEX
    ):
        kinds, end = kinds | i64(_CLASSES[data[u64(end)]]), end + 1
    mixed = kinds & _DIGIT and kinds & _LETTER and end - at >= _FEWEST_HEX_DIGITS
    chained = follows_hex and (not opens or (data[u64(at - 1)] == _MINUS and end - at >= 4))
    whole = end == min(stop, at + 64) or not _CLASSES[data[u64(end)]] & _LETTER
    if (
        not (marked or mixed or chained or expected)
        or not whole
        or (kinds & _LOWER_HEX and kinds & _UPPER_HEX)
    ):
        return 0, 0
    end, value = min(end, at + _MOST_HEX_DIGITS), i64(0)
    for place in range(at, end):
        byte = i64(data[u64(place)])
        value = value << 4 | (byte & 15) + 9 * (byte >> 6)
    case = 2 * i64(kinds & _LOWER_HEX > 0) + i64(kinds & _UPPER_HEX > 0)
    _note(note, t.HEX, end - at, 0, case, data[u64(at)] == ZERO)
    return end, value


@step
def _after_dotted(data: Bytes, first: int, at: int) -> bool:
    return at >= first + 2 and data[u64(at - 1)] == _DOT and is_digit(data, at - 2, at)


@step
def _before_dotted(data: Bytes, at: int, stop: int) -> bool:
    return is_digit(data, at + 1, stop) and data[u64(at)] == _DOT


@step
def _address(data: Bytes, first: int, at: int, stop: int, note: Bytes) -> tuple[int, int]:
    if _after_dotted(data, first, at):
        return 0, 0
    value = i64(0)
    for place in range(4):
        end, part = _run(data, at, min(stop, at + 4), 0)
        padded = end > at + 1 and data[u64(at)] == ZERO
        if part > 255 or padded or _before_dotted(data, end, stop) != (place < 3):
            return 0, 0
        value, at = value << 8 | part, end + 1
    _note(note, t.ADDRESS, 0, 0, 0, False)
    return at - 1, value


@step
def _decimal(
    data: Bytes, first: int, at: int, stop: int, continued: bool, decimal_comma: bool, note: Bytes
) -> tuple[int, int]:
    """A point counts unless there are more, as in a version number."""
    point, value = _run(data, at, min(stop, at + MAX_DIGITS), 0)
    end, mark = point, i64(data[u64(point)]) if is_digit(data, point + 1, stop) else 0
    if (mark == _DOT or (mark == _COMMA and decimal_comma)) and point - at <= _MOST_WHOLE_DIGITS:
        after, digits = _run(data, point + 1, min(stop, point + 40), value)
        recurs = is_digit(data, after + 1, stop) and data[u64(after)] == mark
        follows = at >= first + 2 and data[u64(at - 1)] == mark and is_digit(data, at - 2, at)
        if not (continued or recurs or follows):
            is_long = after - at > MAX_DIGITS or digits >= _LONG
            end, value = _run(
                data, point + 1, min(after, point + 1 + _MOST_DECIMALS) if is_long else after, value
            )
    decimals = max(end - point - 1, 0)
    _note(
        note,
        t.DECIMAL,
        point - at,
        decimals,
        mark == _COMMA and decimals > 0,
        data[u64(at)] == ZERO,
    )
    note[CONTINUED] = i64(continued) + 2 * i64(decimals > 0 and is_digit(data, end, stop))
    return end, value


@step
def _is_signed(data: Bytes, first: int, at: int, after_numeral: bool) -> bool:
    """Whether a minus stands before it, and is no hyphen. Text is free from `first`."""
    if at == first or data[u64(at - 1)] != _MINUS:
        return False
    if at == first + 1:
        return not after_numeral
    return not _CLASSES[data[u64(at - 2)]] & (_DIGIT | _LETTER)
