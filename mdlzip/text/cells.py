"""Finding the cells of separated text, once the separator is known."""

import numpy as np

from mdlzip.arrays import Bytes, Integers, as_array, i64, u64
from mdlzip.kernels import kernel, step
from mdlzip.text.marks import (
    CELL_END,
    FIRST,
    INSIDE,
    MISSING,
    NEWLINE,
    QUOTE,
    RETURN,
    ROW_END,
    SPACE,
    TAB,
    ends_line,
    text_end,
)

WHOLE_LINES = b"\n"  # The separator of a table with one cell a row.

# Without quotes, each of these is a missing value. So is `""` alone on a line.
MISSING_WORDS = b"NA", b"N/A", b"n/a", b"#N/A", b"<NA>", b"NaN", b"nan", b"NaT", b"NULL"

_PACKED_MISSING = tuple(int.from_bytes(word) for word in MISSING_WORDS)
_LONGEST_MISSING = max(map(len, MISSING_WORDS))
_UNIT_SEPARATOR = b"\x1f"  # Stands in for a separator of several bytes.


def mark_cells(data: Bytes, start: int, separator: bytes) -> Bytes:
    """Flag the cells from `start` on, less their quotes and the spaces around them."""
    if len(separator) > 1:
        data = as_array(data.tobytes().replace(separator, _UNIT_SEPARATOR.ljust(len(separator))))
        separator = _UNIT_SEPARATOR
    marks = np.zeros(len(data), np.uint8)
    _mark_cells(data[: text_end(data)], start, separator[0], marks)
    return marks


def locate_cells(marks: Bytes) -> tuple[Integers, Integers, Integers]:
    """The start, row and column of each cell that is not empty. Blank rows are not counted."""
    starts, rows, columns = np.empty((3, np.count_nonzero(marks & (FIRST | MISSING))), np.int32)
    _locate_cells(marks, starts, rows, columns)
    return starts, rows, columns


def split_rows(data: Bytes, start: int, separator: bytes) -> list[tuple[int, list[bytes]]]:
    """Where each row from `start` on begins, and its cells up to the last that is not empty."""
    marks = mark_cells(data, start, separator)
    inside = np.flatnonzero(np.diff(marks & INSIDE > 0, prepend=False, append=False))
    ends = np.append(np.flatnonzero(marks & (CELL_END | ROW_END)), len(data))
    row_ends = np.append(marks[ends[:-1]] & ROW_END > 0, True)
    row_of_cell = row_ends.cumsum() - row_ends
    first_cells = np.append(0, np.flatnonzero(row_ends) + 1)
    row_starts = np.append(start, ends[row_ends] + 1).tolist()

    cells = ends.searchsorted(inside[::2])
    places = row_of_cell[cells].tolist(), (cells - first_cells[row_of_cell[cells]]).tolist()
    text = data.tobytes()
    rows: dict[int, list[bytes]] = {}
    for row, column, (first, stop) in zip(*places, inside.reshape(-1, 2).tolist(), strict=True):
        found = rows.setdefault(row_starts[row], [])
        found += [b""] * (column - len(found))
        found.append(unescape(text[first:stop]))
    return list(rows.items())


def unescape(cell: bytes) -> bytes:
    return cell.replace(b'""', b'"')


def unescape_labels(spellings: list[bytes]) -> list[bytes]:
    """They stay as they are spelt if two would become one, as stray quotes can make them."""
    labels = list(map(unescape, spellings))
    return labels if len(set(labels)) == len(labels) else spellings


@step
def _separates(byte: int, separator: int) -> bool:
    return (byte == separator) | ((separator == SPACE) & (byte == TAB))


@step
def _pads(byte: int, separator: int) -> bool:
    return (byte == SPACE) | ((byte == TAB) & (separator != TAB))


@step
def _ends_cell(data: Bytes, at: int, separator: int) -> bool:
    return at == len(data) or ends_line(data[u64(at)]) or _separates(data[u64(at)], separator)


@step
def _past_padding(data: Bytes, at: int, separator: int) -> int:
    while at < len(data) and _pads(data[u64(at)], separator):
        at += 1
    return at


@step
def _quoted_cell(data: Bytes, opening: int, separator: int) -> tuple[int, int]:
    """The closing quote and the cell's end, or (−1, −1) if the quotes do not enclose the cell."""
    at = opening + 1
    while at < len(data):
        if data[u64(at)] != QUOTE:
            at += 1
        elif at + 1 < len(data) and data[u64(at + 1)] == QUOTE:
            at += 2
        else:
            end = at + 1 if separator == SPACE else _past_padding(data, at + 1, separator)
            return (at, end) if _ends_cell(data, end, separator) else (-1, -1)
    return -1, -1


@step
def _plain_cell(data: Bytes, first: int, separator: int) -> tuple[int, int]:
    """Where the text of an unquoted cell stops, and the cell's end."""
    stop = end = first
    while not _ends_cell(data, end, separator):
        end += 1
        if not _pads(data[u64(end - 1)], separator):
            stop = end
    return stop, end


@step
def _is_missing(data: Bytes, first: int, stop: int) -> bool:
    if stop - first > _LONGEST_MISSING:
        return False
    packed = 0
    for at in range(first, stop):
        packed = packed << 8 | i64(data[u64(at)])
    return packed in _PACKED_MISSING


@kernel
def _mark_cells(data: Bytes, at: int, separator: int, marks: Bytes) -> None:
    ends_row = True
    while at < len(data):
        first = _past_padding(data, at, separator)
        stop = end = i64(-1)
        if first < len(data) and data[u64(first)] == QUOTE:
            stop, end = _quoted_cell(data, first, separator)
        quoted = end >= 0
        if quoted:
            first += 1
        else:
            stop, end = _plain_cell(data, first, separator)
        for i in range(first, stop):
            marks[u64(i)] = INSIDE | FIRST if i == first else INSIDE
        starts_row, ends_row = ends_row, end == len(data) or ends_line(data[u64(end)])
        if starts_row and ends_row and first == stop if quoted else _is_missing(data, first, stop):
            marks[u64(first)] |= MISSING
        if end + 1 < len(data) and data[u64(end)] == RETURN and data[u64(end + 1)] == NEWLINE:
            end += 1
        if end < len(data):
            marks[u64(end)] = ROW_END if ends_row else CELL_END
        at = end + 1


@kernel
def _locate_cells(marks: Bytes, starts: Integers, rows: Integers, columns: Integers) -> None:
    count = row = column = 0
    for at in range(len(marks)):
        mark = marks[u64(at)]
        if mark & (FIRST | MISSING):
            starts[count], rows[count], columns[count] = at, row, column
            count += 1
        elif mark & CELL_END:
            column += 1
        elif mark & ROW_END:
            row, column = rows[count - 1] + 1 if count else 0, 0
