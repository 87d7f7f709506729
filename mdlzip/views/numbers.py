"""A text column of y, or of x and y. The symbols are the y's as integers.

All else is layout: x, how each number is spelled, and the text around the numbers, which takes in
every row that is not an observation.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from mdlzip.arrays import Bytes, Floats, Integers, i64
from mdlzip.coding import varints
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.text import numerals
from mdlzip.text.marks import FIRST, INSIDE
from mdlzip.text.numerals import MAX_DIGITS, MAX_LENGTH, MAX_SPELLED, STYLE_BITS, Notation
from mdlzip.text.observations import (
    DECIMALS,
    HIGHEST,
    LENGTH,
    LOWEST,
    MAX_OBSERVATIONS,
    Observations,
    find_observations,
)
from mdlzip.text.separators import SEPARATORS, separator_number
from mdlzip.views import gaps, positions
from mdlzip.views.gaps import Gaps, split_gaps
from mdlzip.views.interface import SideInfo, View, check_size
from mdlzip.views.positions import LARGEST, join_positions, quantile, split_positions, thinned

_MAX_SCALE = 1100
_USUAL_DIGITS = MAX_DIGITS - 2  # This leaves room for outliers a hundred times as large.
_COLUMN_SETTINGS = {"scale": 2 * _MAX_SCALE, "decimals": MAX_LENGTH, "style": 2**STYLE_BITS - 1}
_SCALES, _DECIMALS, _STYLES = (slice(first, 7, 3) for first in (1, 2, 3))  # Among the settings.
_POINTS = b".,"

_GLANCE_BYTES = 1024
_NUMERIC_BYTES = b'0123456789+-.eE,; \t\r\n"'


class NumbersView(View):
    # The setting `reading` is 4 × separator + 2 × (decimal commas) + (there is a column of x).
    settings: ClassVar[dict[str, int]] = {
        "reading": 4 * len(SEPARATORS) - 1,
        **{f"{axis} {name}": most for axis in "xy" for name, most in _COLUMN_SETTINGS.items()},
        "rows left out": MAX_BLOCK_BYTES,
    }
    layout = (*gaps.LAYOUT, *positions.LAYOUT, "styles", "spare digits")

    @classmethod
    def suits(cls, data: Bytes) -> bool:
        head = data[:_GLANCE_BYTES].tobytes()
        below_titles = head[len(head) // 3 :]
        if 16 * len(below_titles.translate(None, _NUMERIC_BYTES)) > len(below_titles):
            return False
        lines = below_titles.splitlines()
        return len(lines) >= max(8, len(below_titles) // 56)

    @classmethod
    def split(cls, data: Bytes) -> tuple[Symbols, SideInfo]:
        found, scales = _within_range(find_observations(data))
        decimals = [quantile(column, 0.02) for column in found.notes[..., DECIMALS].T]
        columns = np.array([*zip(scales, decimals, found.point * len(scales), strict=True)])
        has_x, rows = len(columns) - 1, found.rows
        reading = 4 * separator_number(found.separator) + 2 * _POINTS.index(found.point) + has_x
        left_out = found.filled_rows - len(rows)

        marks, spare = np.zeros(len(data), np.uint8), np.empty(len(data), np.uint8)
        values, styles = (np.empty(found.starts.shape, np.int64) for _ in range(2))
        count = _take_apart(data, found.starts, found.notes, columns, marks, values, styles, spare)
        usual = [quantile(thinned(column), 0.5) for column in styles.T]
        styles ^= usual
        spelling = varints.pack(varints.trim(styles.reshape(-1))), spare[:count].copy()
        around = split_gaps(data, marks)
        del found, marks, styles, spare  # Each is as large as the input, or larger.

        settings = [0] * len(_COLUMN_SETTINGS) * (1 - has_x)
        for scale, fewest_decimals, style in zip(scales, decimals, usual, strict=True):
            settings += [varints.fold(scale), fewest_decimals, style]
        x = values[:, 0].copy() if has_x else np.subtract(rows, rows[0], dtype=np.int64)
        side = SideInfo((reading, *settings, left_out), (*around, *split_positions(x), *spelling))
        return Symbols(np.ascontiguousarray(values[:, -1]), _shape(x)), side

    @classmethod
    def shape(cls, n: int, side: SideInfo) -> Shape:
        if not 0 < n <= MAX_OBSERVATIONS:
            raise DamagedError("n is out of range")
        groups, text, high, planes, _, _ = side.layout
        Gaps.read(groups, text, n << _has_x(side))  # Most damage shows here, before x is made.
        return _shape(join_positions(high, planes, n))

    @classmethod
    def join(cls, values: Integers, side: SideInfo, max_bytes: int) -> Bytes:
        groups, text, high, planes, style_string, spare = side.layout
        if values.min() < -LARGEST or values.max() > LARGEST:
            raise DamagedError("a number is out of range")
        columns = _columns(side)
        if _has_x(side):
            values = np.column_stack((join_positions(high, planes, len(values)), values))
        styles = varints.unpack(style_string, 1 << STYLE_BITS)
        if len(styles) > values.size:
            raise DamagedError("there are more styles than numbers")
        styles = np.pad(styles, (0, values.size - len(styles))).reshape(-1, len(columns))
        styles ^= side.settings[_STYLES][-len(columns) :]

        spelled = np.empty(min(values.size * MAX_SPELLED, max_bytes) + MAX_SPELLED, np.uint8)
        bounds = np.zeros(values.size + 1, np.int64)
        size_bytes = _spell(values.reshape(styles.shape), styles, columns, spare, spelled, bounds)
        if size_bytes < 0:
            raise DamagedError("a number's spelling is impossible")
        check_size(size_bytes, max_bytes)
        items = np.arange(values.size, dtype=np.uint32)
        return Gaps.read(groups, text, len(items)).join(items, spelled, bounds, max_bytes)

    @classmethod
    def units(cls, side: SideInfo) -> tuple[float, float]:
        """What 1 is worth in the file's own terms, in the integers for x and for y."""
        x_unit, y_unit = (float(f"1e{-varints.unfold(s)}") for s in side.settings[_SCALES])
        return x_unit, y_unit

    @classmethod
    def points(cls, symbols: Symbols, side: SideInfo) -> tuple[Floats, Floats]:
        """x and y in the file's own terms. Without a column of x, rows count from 0."""
        x_unit, y_unit = cls.units(side)
        return np.asarray(symbols.shape.x) * x_unit, symbols.values * y_unit


def _shape(x: Integers) -> Shape:
    return Shape(len(x), 0, np.array([len(x)], np.int64), x)


def _has_x(side: SideInfo) -> int:
    return side.settings[0] & 1


def _columns(side: SideInfo) -> Integers:
    """The fields of a `Notation` for each column in the file."""
    point = _POINTS[side.settings[0] >> 1 & 1]
    both = zip(side.settings[_SCALES], side.settings[_DECIMALS], strict=True)
    columns = np.array([(varints.unfold(scale), decimals, point) for scale, decimals in both])
    return columns[1 - _has_x(side) :]


def _within_range(found: Observations) -> tuple[Observations, list[int]]:
    """Each column's scale, and the observations whose integers are not too large with it."""
    notes = found.notes
    # A y finer than most of its column would make all the others cost a digit more.
    scales = [_scale(notes[:, 0], 0.99)] * (notes.shape[1] - 1) + [_scale(notes[:, -1], 0.75)]
    too_high = MAX_DIGITS - np.array(scales, np.int16)
    kept = ((notes[..., HIGHEST] < too_high) | _are_zero(notes)).all(axis=1)
    if not kept.any():
        raise UnsuitableError("not a column of numbers: each row has one out of range")
    if not kept.all():
        found = replace(found, rows=found.rows[kept], starts=found.starts[kept], notes=notes[kept])
    return found, scales


def _are_zero(notes: Integers) -> NDArray[np.bool]:
    return notes[..., HIGHEST] < notes[..., LOWEST]


def _scale(notes: Integers, exact_share: float) -> int:
    """The fewest decimal places that hold this share of a column exactly, within its digits.

    It depends on the numbers alone, and not on how they are spelled.
    """
    filled = ~_are_zero(notes)
    finest = quantile(-notes[:, LOWEST][filled], exact_share)
    return min(finest, _USUAL_DIGITS - 1 - quantile(notes[:, HIGHEST][filled], 0.9))


@kernel
def _take_apart(
    data: Bytes,
    starts: Integers,
    notes: Integers,
    columns: Integers,
    marks: Bytes,
    values: Integers,
    styles: Integers,
    spare: Bytes,
) -> int:
    """Mark each numeral, find its value and style, and count the spare digits."""
    spare_count = i64(0)
    for row in range(len(starts)):
        for c in range(len(columns)):
            column = Notation(columns[c, 0], columns[c, 1], columns[c, 2])
            first = i64(starts[row, c])
            stop = first + i64(notes[row, c, LENGTH])
            for at in range(first, stop):
                marks[at] = INSIDE | FIRST if at == first else INSIDE
            _, numeral = numerals.parse(data, first, stop, column.point)
            values[row, c], spare_count = numerals.take_digits(
                data, first, numeral, column.scale, spare, spare_count
            )
            styles[row, c] = numerals.style_of(numeral, values[row, c], column)
    return spare_count


@kernel
def _spell(
    values: Integers,
    styles: Integers,
    columns: Integers,
    spare: Bytes,
    out: Bytes,
    bounds: Integers,
) -> int:
    """Write the numerals and give their size, or −1 for damage. Stop once `out` is nearly full."""
    size = used = i64(0)
    for row in range(len(values)):
        for c in range(len(columns)):
            column = Notation(columns[c, 0], columns[c, 1], columns[c, 2])
            possible, numeral = numerals.numeral_of(styles[row, c], values[row, c], column)
            stop = used + numerals.spare_digits(numeral, column.scale)
            if not possible or stop > len(spare):
                return -1
            size = numerals.spell(numeral, values[row, c], column, spare[used:stop], out, size)
            bounds[row * len(columns) + c + 1], used = size, stop
            if size > len(out) - MAX_SPELLED:
                return size
    return size if used == len(spare) else -1
