"""`columns`: delimited text. Each line with the usual number of cells is a row.

Any other line is a record of its own shape with no cells, and so costs its own bytes and nothing
more. So is the first row, which is often a header, and a mostly empty row at either end, which is
how a spreadsheet saves a title or a total.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel, step
from mdlzip.splitters.interface import Hint
from mdlzip.splitters.records import FEWEST_BYTES, Records
from mdlzip.splitters.records.cells import END_OF_RECORD, MAX_COLUMNS, Cutting, new_items
from mdlzip.text.marks import NEWLINE, QUOTE, RETURN, SPACE, ends_line

_COMMA, _LONGEST_QUOTE = ord(","), 1 << 16
USUAL_SEPARATORS = np.frombuffer(b"\t;|,", np.uint8)  # Commas also stand in cells, so come last.
_UNUSUAL = np.array(
    [
        b
        for b in range(1, 127)
        if not chr(b).isalnum() and chr(b) not in "\t;|,\r\n\"'.-+_()[]{}<>/"
    ],
    np.uint8,
)
# Text may have a few kinds of control byte: separators, and the high bytes of UTF-16.
_CONTROLS, _MOST_CONTROLS = [*range(9), *range(14, 32)], 4
_PIECES, _PIECE_LINES, _PIECE_BYTES = 4, 12, 1 << 16
# The share of lines that must have one number of cells. Spaces and colons are common in any text.
_USUAL_SHARE, _UNUSUAL_SHARE = 0.6, 0.9
_FEWEST_LINES, _TITLE_LINES = 4, 8


class Columns(Records):
    """A hint is the separator and the number of cells in a row."""

    @classmethod
    def proposals(cls, data: Bytes) -> list[Hint]:
        return _find_separator(data, _USUAL_SHARE) if len(data) >= FEWEST_BYTES else []

    @classmethod
    def cut(cls, data: Bytes, hint: Hint | None) -> Cutting:
        separator, width = hint or next(iter(_find_separator(data, 0)), (NEWLINE, 1))
        items = new_items(data)
        return Cutting(
            items[: _cut(data, separator, width, items)], decimal_comma=separator != _COMMA
        )


def _find_separator(data: Bytes, least_share: float) -> list[Hint]:
    counts = np.zeros((_PIECES * _PIECE_LINES, 256), np.int32)
    counts = counts[: _count_marks(data, counts)]
    if len(counts) < _FEWEST_LINES or counts[:, ord("{")].all():
        return []
    if np.count_nonzero(counts[:, _CONTROLS].any(axis=0)) > _MOST_CONTROLS:
        return []
    for marks, share in ((USUAL_SEPARATORS, least_share), (_UNUSUAL, _UNUSUAL_SHARE)):
        by_mark = counts[:, marks]
        usual = np.sort(by_mark, axis=0)[len(counts) // 2]
        shares = (by_mark == usual).mean(axis=0) * (usual > 0) * (usual < MAX_COLUMNS)
        if shares.max() > share:
            # A mark that is as steady but much rarer stands within a cell.
            steady = shares >= 0.9 * shares.max()
            best = int((steady & (2 * usual >= usual[steady].max())).argmax())
            return [(int(marks[best]), int(usual[best]) + 1)]
    return []


@kernel
def _count_marks(data: Bytes, counts: Integers) -> int:
    """Each byte outside quotes, in some lines from across `data`. A run of inner spaces is one."""
    lines = 0
    for piece in range(_PIECES):
        at = (2 * piece + 1) * len(data) // (2 * _PIECES) - len(data) // 16
        stop, last_line = min(at + _PIECE_BYTES + len(data) // 64, len(data)), lines + _PIECE_LINES
        while at < stop and not ends_line(data[at]):
            at += 1
        quoted, previous, filled = False, i64(SPACE), False
        while at < stop and lines < last_line:
            byte, at = i64(data[at]), at + 1
            quoted ^= byte == QUOTE
            if ends_line(byte):
                lines += i64(filled and not quoted)
                quoted, byte, filled = False, i64(SPACE), False
                for mark in range(256 if lines < len(counts) else 0):
                    counts[lines, mark] = 0
            else:
                counts[lines, byte] += i64(not quoted and not (byte == previous == SPACE))
                filled = True
            previous = byte
    return lines


@step
def _cell_end(data: Bytes, at: int, separator: int) -> int:
    """Quotes count only if they enclose the whole cell. Spaces that pad it belong to it."""
    while separator == SPACE and at < len(data) and data[u64(at)] == SPACE:
        at += 1
    if at < len(data) and data[u64(at)] == QUOTE:
        end, stop = at + 1, min(at + _LONGEST_QUOTE, len(data))
        while end < stop and (
            data[u64(end)] != QUOTE or (end + 1 < stop and data[u64(end + 1)] == QUOTE)
        ):
            end += 1 + i64(data[u64(end)] == QUOTE)
        if end < stop and (end + 1 == len(data) or _ends_cell(data[u64(end + 1)], separator)):
            return end + 1
    while at < len(data) and not _ends_cell(data[u64(at)], separator):
        at += 1
    return at


@step
def _ends_cell(byte: int, separator: int) -> bool:
    return (byte == separator) | ends_line(byte)


@kernel
def _cut(data: Bytes, separator: int, width: int, items: Integers) -> int:
    at = count = first = lines = 0
    has_header = False
    while at < len(data) or count == 0:
        more, empty, lines = True, 0, lines + 1
        while more:
            end = _cell_end(data, at, separator)
            item = items[u64(count)]
            item[0], item[1], item[2] = at, end, count - first
            more = end < len(data) and not ends_line(data[u64(end)])
            at, count, empty = min(end + 1, len(data)), count + 1, empty + i64(end == at)
        at += i64(end + 1 < len(data) and data[u64(end)] == RETURN and data[u64(at)] == NEWLINE)
        at_an_end = at == len(data) or (lines <= _TITLE_LINES and not has_header)
        is_row = count - first == width and not (at_an_end and 2 * empty > width)
        count, has_header = count if is_row and has_header else first, has_header or is_row
        items[u64(count), 0], items[u64(count), 1], items[u64(count), 2] = at, at, END_OF_RECORD
        first = count = count + 1
    return count
