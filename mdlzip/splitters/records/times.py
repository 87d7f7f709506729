"""Recognising dates and times. Each format is a piece of template, and so also prints them."""

import re
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import step
from mdlzip.splitters.records import templates as t
from mdlzip.splitters.records.calendar import (
    DAY_SECONDS,
    MONTH_NAMES,
    WEEKDAY_NAMES,
    date_of,
    day_number,
)
from mdlzip.splitters.records.templates import ESCAPE, ZERO

_DATES = [
    *("%Y-%m-%D", "%Y/%m/%D", "%Y.%m.%D", "%m/%D/%Y", "%o/%j/%Y", "%D/%m/%Y", "%j/%o/%Y"),
    *("%D.%m.%Y", "%D-%m-%Y", "%D/%b/%Y", "%D-%b-%Y", "%D %b %Y", "%b %D %Y", "%b %j, %Y"),
    *("%a %b %D %H:%M:%S %Y", "%a %b %e %H:%M:%S %Y", "%a, %D %b %Y", "%b %j %Y"),
]
_YEARLESS = ["%b %D", "%b %e", "%m-%D"]  # These count only with a time after them.
_TIMES = ["%H:%M:%S", "%k:%M:%S", "%H:%M", "%k:%M", "%H.%M.%S"]  # The last only after a date.
FORMATS = np.array(
    [
        list(text.replace("%", chr(ESCAPE)).encode().ljust(24, b"\0"))
        for text in ["", *_DATES, *_YEARLESS, *_TIMES]
    ],
    np.uint8,
)
_FIRST_YEARLESS, _FIRST_TIME = 1 + len(_DATES), len(FORMATS) - len(_TIMES)
_MONTH_FIRST = 1 + _DATES.index("%m/%D/%Y")  # This format and the next.
_JOINS = np.isin(np.arange(256), list(b"T -:_"))
_SLASHED = re.compile(rb"(?<![\d/])(\d\d?)/(\d\d?)/\d{4}")
_LEAP_YEAR = 2000  # For a date that gives none.
MAX_FRACTION = 6

_YEAR, _MONTH, _DAY, _HOUR, _MINUTE, _SECOND, _WEEKDAY, PARTS = range(8)
# For each directive that is digits: its part, its fewest and most digits, and its greatest value.
_NUMERIC = np.zeros((256, 4), np.int64)
_NUMERIC[[t.YEAR, t.MONTH, t.DAY]] = (_YEAR, 4, 4, 9999), (_MONTH, 2, 2, 12), (_DAY, 2, 2, 31)
_NUMERIC[[t.HOUR, t.MINUTE, t.SECOND]] = (_HOUR, 2, 2, 23), (_MINUTE, 2, 2, 59), (_SECOND, 2, 2, 59)
_NUMERIC[[t.SHORT_MONTH, t.SHORT_DAY]] = (_MONTH, 1, 2, 12), (_DAY, 1, 2, 31)
_NUMERIC[[t.SHORT_HOUR, t.SPACED_DAY]] = (_HOUR, 1, 2, 23), (_DAY, 1, 1, 9)


class Moment(NamedTuple):
    """A format of 0 is none. One byte joins a date to its time."""

    stop: int  # 0 if there is no moment.
    date_format: int
    time_format: int
    date_stop: int
    seconds: int


def is_day_first(text: bytes) -> bool:
    pairs = (
        [(int(one), int(other)) for one, other in _SLASHED.findall(text)] if b"/" in text else []
    )
    return sum(one > 12 for one, _ in pairs) > sum(other > 12 for _, other in pairs)


@step
def is_digit(data: Bytes, at: int, stop: int) -> bool:
    return at < stop and u64(i64(data[u64(at)]) - ZERO) < u64(10)


@step
def find_moment(data: Bytes, start: int, stop: int, day_first: bool, parts: Integers) -> Moment:
    """The date, the time, or both, that start here."""
    at, date_format, date_stop, time_format, number = start, i64(0), start, i64(0), 1
    _forget(parts)
    # One loop for the date and then the time, so that `_match` is compiled once.
    while number < len(FORMATS) - i64(date_format == 0) and not time_format:
        skipped = day_first and 0 <= number - _MONTH_FIRST < 2
        end = 0 if skipped else _match(data, at, stop, FORMATS[number], parts)
        if end and number >= _FIRST_TIME:
            time_format, at = number, end
        elif end and _is_date(parts):
            date_format, date_stop, at = number, end, end + 1
            joined = end < stop and _JOINS[data[u64(end)]] and FORMATS[number, 19] == 0
            number = _FIRST_TIME - 1 if joined else len(FORMATS)
        elif date_format == 0:
            _forget(parts)
        else:
            parts[_HOUR] = parts[_MINUTE] = parts[_SECOND] = 0
        number += 1
    seconds = day_number(parts[_YEAR], parts[_MONTH], parts[_DAY]) * DAY_SECONDS
    seconds += 3600 * parts[_HOUR] + 60 * parts[_MINUTE] + parts[_SECOND]
    end = at if time_format else date_stop * i64(0 < date_format < _FIRST_YEARLESS)
    return Moment(end, date_format, time_format, date_stop, seconds)


@step
def _forget(parts: Integers) -> None:
    parts[_YEAR], parts[_MONTH], parts[_DAY], parts[_WEEKDAY] = _LEAP_YEAR, 1, 1, -1
    parts[_HOUR] = parts[_MINUTE] = parts[_SECOND] = 0


@step
def _is_date(parts: Integers) -> bool:
    number = day_number(parts[_YEAR], parts[_MONTH], parts[_DAY])
    year, month, day = date_of(number)
    same = year == parts[_YEAR] and month == parts[_MONTH] and day == parts[_DAY]
    return same and (parts[_WEEKDAY] < 0 or parts[_WEEKDAY] == number % 7)


@step
def _match(data: Bytes, at: int, stop: int, form: Bytes, parts: Integers) -> int:
    """Where the text in this format ends, or 0 if it is not in it."""
    place = 0
    while form[place]:
        letter = i64(form[place + 1]) if form[place] == ESCAPE else 0
        place += 1 + i64(letter > 0)
        if letter in (0, t.SPACED_DAY):
            if at == stop or data[u64(at)] != (ord(" ") if letter else form[place - 1]):
                return 0
            at += 1
        if letter in (t.MONTH_NAME, t.WEEKDAY):
            is_month = letter == t.MONTH_NAME
            found = (
                _name(data, at, stop, MONTH_NAMES)
                if is_month
                else _name(data, at, stop, WEEKDAY_NAMES)
            )
            if found < 0:
                return 0
            parts[_MONTH if is_month else _WEEKDAY], at = found + i64(is_month), at + 3
        elif letter:
            first, value, rule = at, 0, _NUMERIC[letter]
            while is_digit(data, at, stop) and at - first <= rule[2]:
                value, at = 10 * value + i64(data[u64(at)]) - ZERO, at + 1
            padded = at - first > rule[1] and data[u64(first)] == ZERO
            if not rule[1] <= at - first <= rule[2] or value > rule[3] or padded:
                return 0
            parts[rule[0]] = value
    return at


@step
def _name(data: Bytes, at: int, stop: int, names: Bytes) -> int:
    for place in range(0, len(names) - 1 if at + 3 <= stop and data[at] >= ord("A") else 0, 3):
        if (
            data[at] == names[place]
            and data[at + 1] == names[place + 1]
            and data[at + 2] == names[place + 2]
        ):
            return place // 3
    return -1
