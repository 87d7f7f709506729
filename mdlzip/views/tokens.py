"""Sequences as people save them: labels between separators, or typed one character each.

The symbols are the labels in sorted order, so they do not depend on how the file is laid out.
"""

import re
from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers, as_array
from mdlzip.coding import varints
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.limits import MAX_ALPHABET, MAX_BLOCK_BYTES
from mdlzip.text.cells import unescape_labels
from mdlzip.text.labels import (
    CHARACTERS,
    EXTRACT,
    Dialect,
    find_dialect,
    mark_labels,
    number_items,
)
from mdlzip.text.marks import FIRST
from mdlzip.text.schema import lines_above, read_schema
from mdlzip.text.separators import SEPARATORS, separator_number
from mdlzip.views import gaps
from mdlzip.views.gaps import Gaps, split_gaps
from mdlzip.views.interface import SideInfo, View

# The setting `reading` is 4 × kind + 2 × (a title or header was skipped) + (one sequence a row).
# The kinds are characters, then each of the separators, then extracts.
_EXTRACT_KIND = len(SEPARATORS) + 1

_GLANCE_BYTES = 1024
_NOT_IN_SEQUENCES = re.compile(rb"[\x00-\x08\x0e-\x1f{}\[\]<=]")
_TO_SPACES = bytes.maketrans(b",;", b"  ")


class TokensView(View):
    settings: ClassVar[dict[str, int]] = {"reading": 4 * _EXTRACT_KIND + 3}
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
        dialect, start = find_dialect(read_schema(data))
        symbols, side, _ = cls.split_as(data, start, dialect)
        return symbols, side

    @classmethod
    def split_as(
        cls, data: Bytes, start: int, dialect: Dialect, labels: list[bytes] | None = None
    ) -> tuple[Symbols, SideInfo, int]:
        """Split without guessing, and count the missing values.

        `labels` fixes the symbols' spellings and their order, and may hold some that never occur.
        """
        marks, missing = mark_labels(data, start, dialect)
        values, labels = number_labels(data, marks, labels)
        kind = 0 if dialect.separator == CHARACTERS else 1 + separator_number(dialect.separator)
        titled = bool(lines_above(data, start))
        if dialect == EXTRACT:
            kind, titled = _EXTRACT_KIND, False
        reading = 4 * kind + 2 * titled + dialect.by_row
        side = SideInfo((reading,), (*split_gaps(data, marks), _pack_labels(labels)))
        return Symbols(values, cls.shape(len(values), side)), side, missing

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
        return unescape_labels([label.tobytes() for label in np.split(text, bounds[1:])[:-1]])


def number_labels(
    data: Bytes, marks: Bytes, labels: list[bytes] | None = None
) -> tuple[Integers, list[bytes]]:
    """The place of each item among the labels, which are sorted unless they are given."""
    numbers = np.empty(np.count_nonzero(marks & FIRST), np.uint16)
    found = number_items(data, marks, numbers, MAX_ALPHABET)
    if found is None:
        raise UnsuitableError(f"tokens takes at most {MAX_ALPHABET:,} distinct labels")
    labels = labels or sorted(found)
    place_of = {label: place for place, label in enumerate(labels)}
    dtype = Shape.single(len(numbers), max(len(labels), 1)).dtype
    return np.array([place_of[label] for label in found], dtype)[numbers], labels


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
