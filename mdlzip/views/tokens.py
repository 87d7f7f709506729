"""Sequences as people save them: labels between separators, or typed one character each.

The symbols are the labels in sorted order, so they do not depend on how the file is laid out.
"""

import re
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers, as_array, i64, u64
from mdlzip.coding import varints
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel, step
from mdlzip.limits import MAX_ALPHABET, MAX_BLOCK_BYTES
from mdlzip.text.cells import mark_cells, unescape
from mdlzip.text.characters import mark_characters, read_typed
from mdlzip.text.dictionary import new_dictionary, number_of
from mdlzip.text.marks import CELL_END, FIRST, INSIDE, OPENS, QUOTE, ROW_END, item_end, text_start
from mdlzip.text.table import SEPARATORS, read_table
from mdlzip.views import gaps
from mdlzip.views.gaps import Gaps, split_gaps
from mdlzip.views.interface import SideInfo, View

# The setting `reading` is 4 × kind + 2 × (a title or header was skipped) + (one sequence a row).
_KINDS = ["one character a symbol", *SEPARATORS.values(), "extracted labels"]
_CHARACTERS, _EXTRACTED = 0, len(_KINDS) - 1
_EXTRACTED_TITLE = b"#rows\n"
_EMPTY_LABEL = b'"'  # An empty item cannot be marked, and no escaped label is a lone quote.
_N, _A = b"NA"

_GLANCE_BYTES = 1024
_NOT_IN_SEQUENCES = re.compile(rb"[\x00-\x08\x0e-\x1f{}\[\]<=]")
_TO_SPACES = bytes.maketrans(b",;", b"  ")


class TokensView(View):
    settings: ClassVar[dict[str, int]] = {"reading": 4 * len(_KINDS) - 1}
    layout = (*gaps.LAYOUT, "labels")

    @classmethod
    def suits(cls, data: Bytes) -> bool:
        head = data[:_GLANCE_BYTES].tobytes()
        if head.startswith(b">") or _NOT_IN_SEQUENCES.search(head):
            return False
        words = head.translate(_TO_SPACES).split()
        if len(words) >= 16 and 4 * len(set(words)) <= len(words):
            return True
        # Typed characters, below any title. Without a line end, `bytes` reads them as well.
        tail = head[len(head) // 4 :]
        has_lines = b"\n" in tail or b"\r" in tail or data[-1:].tobytes() == b"\n"
        return has_lines and b" " not in tail and len(set(tail)) <= min(28, len(tail) // 8)

    @classmethod
    def split(cls, data: Bytes) -> tuple[Symbols, SideInfo]:
        marks, reading = _mark(data)
        values, labels = _number_labels(data, marks)
        side = SideInfo((reading,), (*split_gaps(data, marks), _pack_labels(labels)))
        return Symbols(values, cls.shape(len(values), side)), side

    @classmethod
    def shape(cls, n: int, side: SideInfo) -> Shape:
        groups, text, labels = side.layout
        m = len(_unpack_labels(labels)[1]) - 1
        if m > n or (n and not m):
            raise DamagedError("the number of labels does not fit the number of symbols")
        return Shape(n, m, Gaps.read(groups, text, n).sequence_ends(n + len(groups)))

    @classmethod
    def join(cls, values: Integers, side: SideInfo, max_bytes: int) -> Bytes:
        groups, text, labels = side.layout
        return Gaps.read(groups, text, len(values)).join(values, *_unpack_labels(labels), max_bytes)

    @classmethod
    def labels(cls, side: SideInfo) -> list[bytes]:
        text, bounds = _unpack_labels(side.layout[-1])
        spellings = [label.tobytes() for label in np.split(text, bounds[1:])[:-1]]
        if side.settings[0] // 4 == _EXTRACTED:
            spellings = [b"" if label == _EMPTY_LABEL else label for label in spellings]
        return list(map(unescape, spellings))

    @classmethod
    def describe(cls, side: SideInfo) -> str:
        (reading,) = side.settings
        phrase = f"{_KINDS[reading // 4]}, one sequence" + " a row" * (reading & 1)
        return phrase + ", below a title or header" * (reading >> 1 & 1)


def render(sequences: Iterable[Iterable[bytes]]) -> bytes:
    """Text that `tokens` reads as exactly these sequences, whatever their labels hold.

    Its first line turns every guess off: each row is a sequence, even a blank one.
    """
    rows = (b",".join(map(_quote, sequence)) + b"\n" for sequence in sequences)
    return _EXTRACTED_TITLE + b"".join(rows)


def _quote(label: bytes) -> bytes:
    return b'"' + label.replace(b'"', b'""') + b'"'


def _mark(data: Bytes) -> tuple[Bytes, int]:
    """Flag the labels and the sequences, and say how they were found."""
    if data[: len(_EXTRACTED_TITLE)].tobytes() == _EXTRACTED_TITLE:
        return _mark_extracted(data), 4 * _EXTRACTED + 1
    table = read_table(data)
    if typed := read_typed(table):
        marks, kind = mark_characters(data, typed.start), _CHARACTERS
        by_row = not typed.wrapped
        titled = bool(data[text_start(data) : typed.start].tobytes().strip())
    else:
        marks = mark_cells(data, table.start, table.separator)
        kind = _KINDS.index(SEPARATORS[table.separator])
        titled = bool(table.titles or table.header)
        by_row = any(len(row) - row.count(b"") > 1 for row in table.first_rows)
    by_row = by_row and _has_second_row(marks)
    if by_row or not typed:
        _open_sequences(data, marks, by_row)
    return marks, 4 * kind + 2 * titled + by_row


def _has_second_row(marks: Bytes) -> bool:
    """Whether another row follows the first, which may be longer than the table reader's sample."""
    rest = marks[(marks & FIRST > 0).argmax() :]
    row_end = (rest & ROW_END > 0).argmax()
    return bool(row_end and (rest[row_end:] & FIRST).any())


def _mark_extracted(data: Bytes) -> Bytes:
    start = len(_EXTRACTED_TITLE)
    marks = mark_cells(data, start, b",")
    empty_labels = (data[:-1] == QUOTE) & (data[1:] == QUOTE) & ((marks[:-1] | marks[1:]) == 0)
    marks[:-1][empty_labels] = FIRST | INSIDE
    marks[start - 1] = ROW_END
    marks[1:][marks[:-1] & ROW_END > 0] |= OPENS
    return marks


@step
def _is_missing(data: Bytes, first: int, stop: int) -> bool:
    """Whether a cell is NA without quotes."""
    is_na = stop - first == 2 and data[first] == _N and data[first + 1] == _A
    return is_na and not (stop < len(data) and data[stop] == QUOTE)


@kernel
def _open_sequences(data: Bytes, marks: Bytes, by_row: bool) -> None:
    """Open a sequence after each missing value, and in each row if `by_row`."""
    opening, filled, row_filled = by_row, False, False
    for at in range(len(marks)):
        mark = marks[u64(at)]
        if mark & FIRST:
            filled = row_filled = True
            if _is_missing(data, at, item_end(marks, at)):
                marks[at] = marks[at + 1] = 0
                opening = True
            elif opening:
                marks[at] = mark | OPENS
                opening = False
        elif mark & CELL_END:
            # An empty cell is missing if a label stands on each side of it in its row.
            opening |= row_filled and not filled and _row_goes_on(marks, at)
            row_filled &= filled
            filled = False
        elif mark & ROW_END:
            opening |= by_row
            filled = row_filled = False


@step
def _row_goes_on(marks: Bytes, at: int) -> bool:
    while at < len(marks) and not marks[u64(at)] & (FIRST | ROW_END):
        at += 1
    return at < len(marks) and marks[at] & FIRST != 0


def _number_labels(data: Bytes, marks: Bytes) -> tuple[Integers, list[bytes]]:
    """The place of each item among the sorted labels, and those labels."""
    numbers = np.empty(np.count_nonzero(marks & FIRST), np.uint16)
    slots, keys, seed = new_dictionary(min(len(numbers), MAX_ALPHABET))
    m = _find_labels(data, marks, slots, keys, seed, numbers)
    if m > MAX_ALPHABET:
        raise UnsuitableError(f"tokens takes at most {MAX_ALPHABET:,} distinct labels")
    labels = [data[start:stop].tobytes() for start, stop in keys[:m, 1:3].tolist()]
    order = sorted(range(m), key=labels.__getitem__)
    places: Integers = np.empty(m, np.uint8 if m <= 256 else np.uint16)
    places[order] = np.arange(m)
    return places[numbers], [labels[number] for number in order]


@kernel
def _find_labels(
    data: Bytes, marks: Bytes, slots: Integers, keys: Integers, seed: int, numbers: Integers
) -> int:
    """Number the items and count the labels. Stop at the first label that does not fit."""
    count = item = nothing = i64(0)
    for at in range(len(marks)):
        if marks[u64(at)] & FIRST:
            key = nothing, at, item_end(marks, at), nothing, nothing
            number = number_of(data, key, slots, keys, seed, count)
            count += number == count
            if count > len(keys):
                break
            numbers[u64(item)] = number
            item += 1
    return count


def _pack_labels(labels: list[bytes]) -> Bytes:
    """Each label's length, a zero, and then their bytes."""
    lengths = varints.pack(np.array([*map(len, labels), 0], np.int64))
    return as_array(lengths.tobytes() + b"".join(labels))


def _unpack_labels(string: Bytes) -> tuple[Bytes, Integers]:
    """The labels' bytes, and the bounds between them."""
    zero = string.tobytes().find(0)
    lengths = varints.unpack(string[: max(zero, 0)], MAX_BLOCK_BYTES + 1)
    text = string[zero + 1 :]
    if zero < 0 or len(lengths) > MAX_ALPHABET or lengths.sum() != len(text):
        raise DamagedError("the list of labels is malformed")
    return text, np.concatenate(([0], lengths.cumsum()))
