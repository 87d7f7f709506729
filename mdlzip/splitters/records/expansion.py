"""Following the templates: from columns back to text."""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length, load, store
from mdlzip.splitters.records import templates as t
from mdlzip.splitters.records.calendar import DAY_SECONDS, MONTH_NAMES, WEEKDAY_NAMES, date_of
from mdlzip.splitters.records.templates import SLACK, ZERO, Program

TENS = np.array([10**power for power in range(20)], np.uint64)
_FOURS = (ZERO + np.arange(10_001)[:, None] // [1000, 100, 10, 1] % 10).astype(np.uint8).ravel()
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef0123456789ABCDEF", np.uint8)
_MINUS, _DOT, _SPACE = b"-. "
_CHUNK = 32


class _Time(NamedTuple):
    day_number: int
    year: int
    month: int
    day: int
    second: int  # Of the day.
    fraction: int  # Of the second, in units of 10^−MAX_DIGITS.


def expand(program: Program, pool: Integers, starts: Integers, records: int, size: int) -> Bytes:
    """Field f's values start at pool[starts[f]], and are as many as the templates will take."""
    out, stack = np.empty(size + 2 * SLACK, np.uint8), np.empty((t.MAX_NESTING + 1, 2), np.int64)
    code = program.text, program.steps, program.firsts, program.first_templates
    if _expand(code, pool, starts, records, stack, out) != size:
        raise DamagedError("the records are not of the size that they say")
    return out[:size]


@kernel
def _expand(
    code: tuple[Bytes, Integers, Integers, Integers],
    pool: Integers,
    cursors: Integers,
    records: int,
    stack: Integers,
    out: Bytes,
) -> int:
    """Give the size of the text, or stop as soon as it is too long."""
    text, steps, firsts, first_templates = code
    size, room, value = i64(0), len(out) - 2 * SLACK, i64(0)
    time = _Time(i64(0), i64(1970), i64(1), i64(1), i64(0), i64(0))
    for _ in range(records):
        template = _next_template(first_templates, pool, cursors, 0)
        at, stop, depth = i64(firsts[u64(template)]), i64(firsts[u64(template + 1)]), 0
        while True:
            now = steps[u64(at)]
            field = i64(now[t.STEP_FIELD])
            if field and first_templates[u64(field)] < first_templates[u64(field + 1)]:
                template = _next_template(first_templates, pool, cursors, field)
                first, last = i64(firsts[u64(template)]), i64(firsts[u64(template + 1)])
                size = _copy(text, steps[u64(first)], out, size, room)
                if first + 1 < last and size <= room:
                    stack[depth, 0], stack[depth, 1] = at, stop
                    at, stop, depth = first + 1, last, depth + 1
                    continue
            else:
                if field:
                    value = pool[u64(cursors[u64(field)])]
                    cursors[u64(field)] += 1
                size, time = _direct(
                    i64(now[t.DIRECTIVE]), i64(now[t.SETTINGS]), value, time, out, size
                )
            size = _copy(text, now, out, size, room)
            while at + 1 == stop and depth:
                depth -= 1
                at, stop = stack[depth, 0], stack[depth, 1]
                size = _copy(text, steps[u64(at)], out, size, room)
            at += 1
            if size > room:
                return size
            if at == stop:
                break
    return size


@step
def _next_template(first_templates: Integers, pool: Integers, cursors: Integers, field: int) -> int:
    first = first_templates[u64(field)]
    if first + 1 == first_templates[u64(field + 1)]:
        return first
    cursors[u64(field)] += 1
    return first + pool[u64(cursors[u64(field)] - 1)]


@step
def _copy(text: Bytes, now: Integers, out: Bytes, size: int, room: int) -> int:
    """Past `room` it only counts."""
    start, length = i64(now[t.TEXT_START]), i64(now[t.TEXT_STOP]) - i64(now[t.TEXT_START])
    if size + length <= room:
        store(out, size, load(text, start, _CHUNK))
        for done in range(_CHUNK, length, _CHUNK):
            store(out, size + done, load(text, start + done, _CHUNK))
    return size + length


@step
def _direct(
    letter: int, settings: int, value: int, time: _Time, out: Bytes, size: int
) -> tuple[int, _Time]:
    """Do one directive, which prints fewer than SLACK bytes."""
    width, sign = settings & 255, value >> 63
    magnitude = u64((value ^ sign) - sign)
    if letter == t.INTEGER:
        out[u64(size)] = _MINUS
        return _digits(magnitude, 1, out, size - sign), time
    if letter == t.DECIMAL:
        out[u64(size)] = _MINUS
        return _decimal(magnitude, settings, out, size - sign), time
    if letter == t.TIME:
        return size, _time_of(value, width, time)
    if letter in (t.HEX, t.UPPER_HEX):
        return _hex(u64(value), width, 16 * i64(letter == t.UPPER_HEX), out, size), time
    if letter == t.ADDRESS:
        for shift in range(24, -1, -8):
            size = _digits(u64(value >> shift & 255), 1, out, size) + 1
            out[u64(size - 1)] = _DOT
        return size - 1, time
    if letter in (t.MONTH_NAME, t.WEEKDAY):
        if letter == t.WEEKDAY:
            store(out, size, load(WEEKDAY_NAMES, 3 * (time.day_number % 7), 4))
        else:
            store(out, size, load(MONTH_NAMES, 3 * (time.month - 1), 4))
        return size + 3, time
    if letter == t.NOTHING:
        return size, time
    out[u64(size)] = _SPACE
    size += i64(letter == t.SPACED_DAY and time.day < 10)
    number, width = _part(letter, width, magnitude, time)
    return _digits(number, width, out, size), time


@step
def _part(letter: int, width: int, magnitude: int, time: _Time) -> tuple[int, int]:
    """A part of a time, and its width."""
    if letter == t.CLOCK:
        return magnitude + magnitude // u64(60) * u64(40), width
    if letter == t.FRACTION:
        return u64(time.fraction) // TENS[t.MAX_DIGITS - width], width
    if letter == t.YEAR:
        return u64(abs(time.year)), 4
    if letter in (t.MONTH, t.SHORT_MONTH):
        return u64(time.month), 1 + i64(letter == t.MONTH)
    if letter in (t.HOUR, t.SHORT_HOUR):
        return u64(time.second) // u64(3600), 1 + i64(letter == t.HOUR)
    if letter in (t.MINUTE, t.SECOND):
        return (u64(time.second) // u64(60) if letter == t.MINUTE else u64(time.second)) % u64(
            60
        ), 2
    return u64(time.day), 1 + i64(letter == t.DAY)


@step
def _time_of(value: int, scale: int, last: _Time) -> _Time:
    seconds, fraction = value, i64(0)
    if scale:
        seconds, fraction = divmod(value, i64(TENS[scale]))
    day_number, second = seconds // DAY_SECONDS, seconds % DAY_SECONDS
    year, month, day = last.year, last.month, last.day
    if day_number != last.day_number:
        year, month, day = date_of(day_number)
    return _Time(day_number, year, month, day, second, fraction * i64(TENS[t.MAX_DIGITS - scale]))


@step
def digit_count(number: int) -> int:
    """Of an unsigned number. Zero has none."""
    count = bit_length(number) * 1233 >> 12  # The logarithm to base ten, or one more.
    return count + i64(number >= TENS[u64(count)])


@step
def _digits(number: int, width: int, out: Bytes, size: int) -> int:
    """At least `width` digits, four at a time. It may spoil the three bytes after them."""
    count = max(digit_count(number), width, 1)
    left = count - 1 & -4
    lead, stop = count - left, size + count
    while left > 0:
        head = number // TENS[u64(left)]
        store(out, size, load(_FOURS, 4 * i64(head) + 4 - lead, 4))
        number, size, left, lead = number - head * TENS[u64(left)], size + lead, left - 4, 4
    store(out, size, load(_FOURS, 4 * i64(number) + 4 - lead, 4))
    return stop


@step
def _decimal(magnitude: int, settings: int, out: Bytes, size: int) -> int:
    width, scale, fewest = settings & 255, settings >> 8 & 255, settings >> 16 & 255
    whole = magnitude // TENS[u64(scale)]
    point = _digits(whole, width, out, size)
    out[u64(point)] = t.POINTS[u64(settings >> 24)]
    size = _digits(magnitude - whole * TENS[u64(scale)], scale, out, point + 1)
    while size > point + 1 + min(fewest, scale) and out[u64(size - 1)] == ZERO:
        size -= 1
    return size - i64(size == point + 1)


@step
def _hex(number: int, width: int, first_digit: int, out: Bytes, size: int) -> int:
    count = max(bit_length(number) + 3 >> 2, width)
    for at in range(size + count - 1, size - 1, -1):
        out[u64(at)] = _HEX_DIGITS[u64(first_digit) + (number & u64(15))]
        number >>= u64(4)
    return size + count
