"""`fields`: JSON, whose cells are its values, and logs, whose one cell is the line.

A line's numbers and times then become columns as those in any cell do, and what is left of it is
its label.
"""

import re
import string
from collections import Counter

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding.keys import in_order_of_appearance
from mdlzip.coding.symbols import pieces
from mdlzip.kernels import kernel, step
from mdlzip.splitters.interface import Hint
from mdlzip.splitters.records import FEWEST_BYTES, Records
from mdlzip.splitters.records.cells import END_OF_RECORD, MAX_COLUMNS, Cutting, new_items
from mdlzip.splitters.records.columns import USUAL_SEPARATORS, Columns
from mdlzip.text.marks import NEWLINE, QUOTE, RETURN

_LINES, _JSON = range(2)

_SAMPLE_BYTES, _PIECES = 1 << 14, 8
_KEY = re.compile(rb'[{,]\s*"([^"\\\n]*)"\s*:')
_BARE_ARRAYS = b"0123456789+-.eE[], \t\r\n"
_DIGITS = b"0123456789"
_LETTERS, _LETTER_SHARE = string.ascii_letters.encode(), 0.25
_TO_SHAPE = bytes.maketrans(_DIGITS, b"0" * 10)
_BYTES_A_KEY = 256  # JSON has a key at least so often, and its keys recur.
_FEWEST_LINES, _DIGIT_SHARE = 16, 0.03
_ALIKE_SHARE, _OPENING_BYTES = 0.6, 20

_FEWEST_RECORDS = 8  # Records lie at the least depth that has so many.
_MOST_PLACES = 4  # The later items of an array share a column, and each starts a record.
_STACK = 64
_COLON, _BACKSLASH, _OPEN_ARRAY = b":\\["
_GAP, _OPENS, _CLOSES, _BARE = range(4)
_CLASSES = np.full(256, _BARE, np.uint8)
_CLASSES[list(b" \t\r\n,:")], _CLASSES[list(b"[{")], _CLASSES[list(b"]}")] = _GAP, _OPENS, _CLOSES
_MIXER = 0x1E3779B97F4A7C15


class Fields(Records):
    """A hint is _LINES or _JSON."""

    @classmethod
    def proposals(cls, data: Bytes) -> list[Hint]:
        if len(data) < FEWEST_BYTES:
            return []
        texts = _sample(data)
        if _is_json(texts):
            return [(_JSON,)]
        return [(_LINES,)] if _is_log(texts) and not _is_table(data, texts) else []

    @classmethod
    def cut(cls, data: Bytes, hint: Hint | None) -> Cutting:
        items = new_items(data)
        if not (hint == (_JSON,) if hint else _is_json(_sample(data))):
            return Cutting(items[: _cut_lines(data, items)], lines=True)
        values, paths = (
            np.empty((len(data) + 1, 4), np.int32),
            np.empty((len(data) + 1, 2), np.int64),
        )
        count = _find_values(data, np.zeros((_STACK, 3), np.int64), values, paths)
        values, paths = values[:count], paths[:count]
        depths, times = np.unique(values[:, 2], return_counts=True)
        record_depth = int(depths[(times >= _FEWEST_RECORDS).argmax()]) if count else 0
        # Keys outside the records, which may all differ, do not tell columns apart.
        inner = values[:, 3] > record_depth + 1
        columns, _ = in_order_of_appearance(paths[:, 0] + inner * paths[:, 1])
        seen = np.full(MAX_COLUMNS, -1, np.int64)
        return Cutting(items[: _cut_records(values, columns, record_depth, len(data), seen, items)])


def _sample(data: Bytes) -> list[bytes]:
    return [piece.tobytes() for piece in pieces(data, _SAMPLE_BYTES, _PIECES)]


def _is_json(texts: list[bytes]) -> bool:
    text = b"".join(texts)
    if text.count(b"[") > 16 and len(text.translate(None, _BARE_ARRAYS)) < len(text) / 16:
        return True
    keys = _KEY.findall(text) if _BYTES_A_KEY * text.count(b'":') > len(text) else []
    return _BYTES_A_KEY * len(keys) > len(text) and 2 * len(set(keys)) <= len(keys)


def _is_table(data: Bytes, texts: list[bytes]) -> bool:
    """A log too may have as many spaces or colons in each line, but it has words."""
    text = b"".join(texts)
    has_words = len(text.translate(None, _LETTERS)) < (1 - _LETTER_SHARE) * len(text)
    return any(
        not has_words or (mark in USUAL_SEPARATORS and width > 2)
        for mark, width in Columns.proposals(data)
    )


def _is_log(texts: list[bytes]) -> bool:
    """Whether most lines are like others but for their digits, or open with digits in one way."""
    text = b"".join(texts)
    if b"\0" in text or len(text) - len(text.translate(None, _DIGITS)) < _DIGIT_SHARE * len(text):
        return False
    lines = [line for piece in texts for line in piece.split(b"\n")[1:-1]]
    numbered = [line for line in lines if len(line.translate(None, _DIGITS)) < len(line)]
    if len(numbered) < max(_FEWEST_LINES, _ALIKE_SHARE * len(lines)):
        return False
    shapes = {line.translate(None, _DIGITS) for line in numbered}
    openings = Counter(line[:_OPENING_BYTES].translate(_TO_SHAPE) for line in numbered)
    stamped = sum(n for opening, n in openings.items() if n > 2 and opening.count(b"0") >= 4)
    return len(shapes) < _ALIKE_SHARE * len(numbered) or stamped > _ALIKE_SHARE * len(numbered)


@step
def _put(items: Integers, count: int, start: int, stop: int, column: int) -> int:
    items[u64(count), 0], items[u64(count), 1], items[u64(count), 2] = start, stop, column
    return count + 1


@kernel
def _cut_lines(data: Bytes, items: Integers) -> int:
    at = count = 0
    while at < len(data) or count == 0:
        start = at
        while at < len(data) and data[u64(at)] != NEWLINE:
            at += 1
        stop, at = at - i64(at > start and data[u64(at - 1)] == RETURN), min(at + 1, len(data))
        count = _put(items, _put(items, count, start, stop, 0), at, at, END_OF_RECORD)
    return count


@step
def _string_end(data: Bytes, at: int) -> int:
    """Past the closing quote, or at the end of the line."""
    at += 1
    while at < len(data) and data[u64(at)] != QUOTE and data[u64(at)] != NEWLINE:
        at += 1 + i64(data[u64(at)] == _BACKSLASH)
    return min(at + i64(at < len(data) and data[u64(at)] == QUOTE), len(data))


@kernel
def _find_values(data: Bytes, stack: Integers, values: Integers, paths: Integers) -> int:
    """Note each value's start, stop, least depth since the last, and depth. Count them.

    Its path is a hash of its key and its place in any array, and then one of the key around that.
    `stack` has for each depth the latest key, the items since, and whether it is an array.
    """
    at = count = depth = least_depth = 0
    while at < len(data):
        start, kind, level = at, _CLASSES[data[u64(at)]], stack[u64(depth & _STACK - 1)]
        if kind != _BARE:
            depth += i64(kind == _OPENS) - i64(kind == _CLOSES)
            least_depth, at = min(least_depth, depth), at + 1
            if kind == _OPENS:
                inner = stack[u64(depth & _STACK - 1)]
                inner[0], inner[1], inner[2] = level[0], 0, data[u64(start)] == _OPEN_ARRAY
            continue
        at = _string_end(data, at) if data[u64(at)] == QUOTE else at
        if at < len(data) and _CLASSES[data[u64(at)]] == _BARE:
            # Not a string, or quotes that do not pair off: a block may start within a string.
            at = start + 1
            while at < len(data) and _CLASSES[data[u64(at)]] == _BARE:
                at += 1
        after = at + i64(at + 1 < len(data) and data[u64(at)] == ord(" "))
        if after < len(data) and data[u64(after)] == _COLON:
            level[0] = level[1] = level[2] = 0
            for i in range(start, at):
                level[0] = level[0] * 131 + i64(data[u64(i)])
            continue
        row, around = values[u64(count)], stack[u64(depth - 1 - level[2] & _STACK - 1), 0]
        row[0], row[1], row[2], row[3] = start, at, least_depth, depth - level[2]
        paths[u64(count), 0] = level[0] * _MIXER + min(level[1], _MOST_PLACES)
        paths[u64(count), 1] = around * _MIXER * _MIXER
        level[1] += level[2]
        count, least_depth = count + 1, depth
    return count


@kernel
def _cut_records(
    values: Integers,
    columns: Integers,
    record_depth: int,
    size: int,
    seen: Integers,
    items: Integers,
) -> int:
    """A record ends where the text comes out to `record_depth`, or where a column would recur."""
    count = record = stop = 0
    for i in range(len(values)):
        column = i64(columns[i]) % len(seen)
        if i and (values[i, 2] <= record_depth or seen[column] == record):
            count, record = _put(items, count, stop, stop, END_OF_RECORD), record + 1
        stop, seen[column] = i64(values[i, 1]), record
        count = _put(items, count, i64(values[i, 0]), stop, column)
    return _put(items, count, size, size, END_OF_RECORD)
