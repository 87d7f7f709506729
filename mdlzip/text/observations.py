"""Finding a table's columns of numbers: y, or x and y."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from mdlzip.arrays import Bytes, Integers, as_array, u64
from mdlzip.errors import UnsuitableError
from mdlzip.kernels import kernel
from mdlzip.text.cells import mark_cells, split_rows
from mdlzip.text.marks import CELL_END, FIRST, MISSING, ROW_END, item_end, text_start
from mdlzip.text.numerals import parse, significant_places
from mdlzip.text.schema import Schema, read_schema, sample
from mdlzip.text.separators import MAX_TITLES, NUMBER

MAX_OBSERVATIONS = 1 << 24  # More than a default block can hold.

# What is noted of each numeral.
LENGTH, DECIMALS, HIGHEST, LOWEST = range(4)


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows that hold a number in every column."""

    separator: bytes
    point: bytes
    filled_rows: int  # All that are not blank, from the first observation on.
    rows: Integers  # Each one's place among the rows that are not blank.
    starts: Integers  # starts[observation, column] is where the numeral begins.
    notes: Integers  # notes[observation, column] is its LENGTH, DECIMALS, HIGHEST and LOWEST.


def find_observations(data: Bytes) -> Observations:
    """Raise UnsuitableError, naming a line, if too few rows are numbers."""
    schema = read_schema(data)
    separator, rows = separator_of_numbers(schema)
    width = _commonest_width(rows)
    has_index = width == 3 and schema.header is not None and schema.header[0] == b""
    marks = mark_cells(data, text_start(data), separator)
    if width > 2 and len(rows) == 1:  # One row is as good as one column.
        marks[marks == CELL_END], width = ROW_END, 1
    if width - has_index > 2:
        raise _refusal(data, _start_of_row(schema, width), separator, 2)
    point = _decimal_point(rows, separator)

    columns = width - has_index
    room = np.count_nonzero(marks & FIRST) // width + 1
    places = np.empty(room, np.int32)
    starts, notes = np.empty((room, columns), np.int32), np.empty((room, columns, 4), np.int16)
    count, strays, stray_at = _scan(data, marks, int(has_index), point[0], places, starts, notes)
    titles = (
        min(places[0], len(data[: schema.start].tobytes().splitlines()) + MAX_TITLES)
        if count
        else 0
    )
    if count == 0 or strays - titles > count:
        raise _refusal(data, schema.start if stray_at < 0 else stray_at, separator, width)
    if count > MAX_OBSERVATIONS:
        raise UnsuitableError(
            f"numbers takes {MAX_OBSERVATIONS:,} rows a block: use smaller blocks"
        )
    filled_rows = count + strays - int(places[0])
    return Observations(
        separator, point, filled_rows, places[:count], starts[:count], notes[:count]
    )


def _numeric_rows(schema: Schema, separator: bytes) -> list[list[bytes]]:
    """The first rows that hold numbers alone, less their empty cells."""
    found = split_rows(as_array(sample(schema.data, schema.start)), 0, separator)
    rows = ([cell for cell in cells if cell] for _, cells in found[:200])
    return [row for row in rows if all(map(NUMBER.fullmatch, row))]


def _commonest_width(rows: list[list[bytes]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 1


def separator_of_numbers(schema: Schema) -> tuple[bytes, list[list[bytes]]]:
    """The separator and numeric rows, unless its commas turn out to be decimal."""
    rows, spaced = _numeric_rows(schema, schema.separator), _numeric_rows(schema, b" ")
    tidy, tidy_spaced = (list(map(len, r)).count(_commonest_width(r)) for r in (rows, spaced))
    if tidy_spaced > tidy or (
        tidy_spaced == tidy and schema.separator == b"," and _are_decimals(rows, schema)
    ):
        return b" ", spaced
    return schema.separator, rows


def _are_decimals(rows: list[list[bytes]], schema: Schema) -> bool:
    """Whether lines such as `3,14` each hold one number and not two."""
    pairs = [row for row in rows if len(row) == 2]
    if schema.has_columns or not pairs or not all(right.isdigit() for _, right in pairs):
        return False
    if any(left == b"-0" or (len(right) > 1 and right[:1] == b"0") for left, right in pairs):
        return True
    if not all(left.lstrip(b"+-").isdigit() for left, _ in pairs):
        return False
    steps = {float(b[0]) - float(a[0]) for a, b in pairwise(pairs)}
    if len(steps) == 1 and 0 not in steps:  # A regular x.
        return False
    fixed_decimals = len({len(right) for _, right in pairs}) == 1
    return fixed_decimals or not any(len(r) > 1 and r.endswith(b"0") for _, r in pairs)


def _decimal_point(rows: list[list[bytes]], separator: bytes) -> bytes:
    text = b"".join(chain.from_iterable(rows))
    return b"," if text.count(b",") + (separator == b";") / 2 > text.count(b".") else b"."


def _start_of_row(schema: Schema, width: int) -> int:
    found = split_rows(as_array(sample(schema.data, schema.start)), 0, schema.separator)
    return schema.start + next((at for at, cells in found if len(cells) >= width), 0)


def _refusal(data: Bytes, start: int, separator: bytes, width: int) -> UnsuitableError:
    return UnsuitableError(f"not a column of numbers: {_fault(data, start, separator, width)}")


def _fault(data: Bytes, start: int, separator: bytes, width: int) -> str:
    """What is wrong with the first row from `start`."""
    found = split_rows(as_array(sample(data, start)), 0, separator)
    if not found:
        return "there are none"
    offset, cells = found[0]
    line = len((data[: start + offset].tobytes() + b".").splitlines())
    cells = [cell for cell in cells if cell]
    words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
    if words or len(cells) == width:
        reason = (
            f"{(words or cells)[0][:40].decode(errors='replace')!r} is not a number it can read"
        )
    else:
        reason = f"{len(cells)} numbers, but each row must hold y alone, or each x and y"
    return f"line {line}: {reason}"


@kernel
def _scan(
    data: Bytes,
    marks: Bytes,
    skipped: int,
    point: int,
    rows: Integers,
    starts: Integers,
    notes: Integers,
) -> tuple[int, int, int]:
    """Note the observations, passing over the first `skipped` cells of each row.

    Give their count, that of the other rows, and where the first of those below an observation is.
    """
    count = strays = cells = row_start = 0
    stray_at, numeric = -1, True
    for at in range(len(data) + 1):
        mark = marks[u64(at)] if at < len(data) else ROW_END
        if mark & FIRST:
            column = cells - skipped
            cells += 1
            if 0 <= column < starts.shape[1] and numeric:
                stop = item_end(marks, at)
                numeric, numeral = parse(data, at, stop, point)
                if numeric:
                    starts[count, column], note = at, notes[count, column]
                    note[LENGTH], note[DECIMALS] = stop - at, numeral.decimals
                    note[HIGHEST], note[LOWEST] = significant_places(data, at, numeral)
        elif mark & MISSING:
            cells, numeric = cells + 1, False
        elif mark & ROW_END:
            if numeric and cells == skipped + starts.shape[1]:
                rows[count] = count + strays
                count += 1
            elif cells > 0:
                strays += 1
                stray_at = row_start if stray_at < 0 and count > 0 else stray_at
            cells, row_start, numeric = 0, at + 1, True
    return count, strays, stray_at
