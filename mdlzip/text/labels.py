"""Labels in text: how they lie, where each is, and which are the same."""

from dataclasses import dataclass

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel
from mdlzip.text.cells import mark_cells
from mdlzip.text.characters import mark_characters, read_typed
from mdlzip.text.dictionary import new_dictionary, number_of
from mdlzip.text.marks import CELL_END, FIRST, MISSING, OPENS, ROW_END, item_end
from mdlzip.text.schema import Schema

CHARACTERS = b""  # The separator of labels that are one character each.
EXTRACT_TITLE = b"#rows\n"


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    by_row: bool  # Whether each row is a sequence, or all are one.
    literal: bool = False  # Whether NA and its like are labels.


EXTRACT = Dialect(b",", by_row=True, literal=True)


def is_extract(data: Bytes) -> bool:
    """Whether the first line turns every guess off."""
    return data[: len(EXTRACT_TITLE)].tobytes() == EXTRACT_TITLE


def find_dialect(schema: Schema) -> tuple[Dialect, int]:
    """How the labels lie, and where they start."""
    if is_extract(schema.data):
        return EXTRACT, len(EXTRACT_TITLE)
    if typed := read_typed(schema):
        return Dialect(CHARACTERS, not typed.wrapped), typed.start
    return dialect_of_cells(schema), schema.start


def dialect_of_cells(schema: Schema) -> Dialect:
    by_row = any(len(row) - row.count(b"") > 1 for row in schema.first_rows)
    return Dialect(schema.separator, by_row)


def mark_labels(data: Bytes, start: int, dialect: Dialect) -> tuple[Bytes, int]:
    """Flag the labels and the sequences from `start` on, and count the missing values."""
    if dialect.separator == CHARACTERS:
        marks = mark_characters(data, start)
    else:
        marks = mark_cells(data, start, dialect.separator)
    if dialect.literal:
        marks &= ~np.uint8(MISSING)
    missing = _open_sequences(marks, dialect.by_row)
    return marks, missing


def number_items(data: Bytes, marks: Bytes, numbers: Integers, most: int) -> list[bytes] | None:
    """Number the items by their first use. Give the distinct ones, or None if over `most`."""
    slots, keys, seed = new_dictionary(min(len(numbers), most))
    count = _number_items(data, marks, slots, keys, seed, numbers)
    if count > most:
        return None
    text = data.data
    return [text[start:stop].tobytes() for start, stop in keys[:count, 1:3].tolist()]


@kernel
def _open_sequences(marks: Bytes, by_row: bool) -> int:
    """Unmark and count the missing values. Open a sequence after each, and in each row if `by_row`.

    An empty cell is missing if something stands on each side of it in its row.
    """
    missing = empties = 0
    first_label = -1
    opening = filled = row_filled = False
    for at in range(len(marks)):
        mark = marks[u64(at)]
        if mark & (FIRST | MISSING):
            filled = row_filled = True
            opening |= empties > 0
            missing, empties = missing + empties, 0
            if mark & MISSING:
                for i in range(at, item_end(marks, at)):
                    marks[i] = 0
                missing += 1
                opening = True
            else:
                if first_label < 0:
                    first_label = at
                elif opening:
                    marks[at] = mark | OPENS
                    marks[first_label] |= OPENS  # So that the first row has the others' form.
                opening = False
        elif mark & CELL_END:
            empties += row_filled and not filled
            filled = False
        elif mark & ROW_END:
            opening |= by_row
            filled, row_filled, empties = False, False, 0
    return missing


@kernel
def _number_items(
    data: Bytes, marks: Bytes, slots: Integers, keys: Integers, seed: int, numbers: Integers
) -> int:
    """Stop at the first item that does not fit in the dictionary."""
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
