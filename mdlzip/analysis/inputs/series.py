"""Measurements from a table: y, against x, a date or the row's number."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import sqrt
from typing import Any

import numpy as np

from mdlzip.analysis.chains import best_chain
from mdlzip.analysis.inputs.cells import MISSING, Cells
from mdlzip.analysis.inputs.dates import ISO, Calendar, read_dates
from mdlzip.analysis.inputs.labels import label_lists
from mdlzip.analysis.inputs.numbers import Numbers, find_decimal, read_numbers
from mdlzip.analysis.inputs.options import ReadOptions
from mdlzip.analysis.messages import Viewed
from mdlzip.analysis.wording import counted, encoded, quoted
from mdlzip.arrays import Bytes, Floats, Integers, as_array
from mdlzip.codes.poly import Poly
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import MdlzipError, UnsuitableError
from mdlzip.limits import MAX_ALPHABET, MAX_BLOCK_BYTES
from mdlzip.text.observations import MAX_OBSERVATIONS
from mdlzip.text.separators import FIGURE
from mdlzip.views.numbers import NumbersView

FEW_VALUES = 12  # So few distinct numbers are states, not measurements.
_JUDGED_VALUES = 50_000
_GLANCED_VALUES = 100
_FLOAT_ERROR = 1e-12  # Relative. The view keeps 14 digits.
_SIGMAS = 4  # A correlation this far from 0 is no accident.


@dataclass(frozen=True)
class Axes:
    """What x and y are called, and how dates became numbers."""

    x: str
    y: str
    calendar: Calendar | None = None

    @property
    def x_label(self) -> str:
        return f"{self.x}, in {self.calendar}" if self.calendar else self.x


@dataclass(frozen=True, eq=False)
class Series:
    rows: Integers  # Those that hold both an x and a y.
    x: Floats
    y: Floats
    columns: list[Numbers]  # x and y, or y alone if x counts the rows.
    axes: Axes
    options: ReadOptions  # With all that was found out filled in.
    notes: list[str]

    def viewed(self, text: Bytes | None) -> Viewed:
        """Of `text` if the view finds these very points in it, and otherwise of an extract."""
        with suppress(UnsuitableError):
            if text is not None and self._agrees(found := _viewed(text)):
                return found
        return _viewed(self._extract())

    def losses(self, viewed: Viewed) -> Iterator[str]:
        """Say what the view has put in the layout, where no model sees it."""
        _, y = NumbersView.points(viewed.symbols, viewed.side)
        if lost := len(self.y) - len(y):
            yield f"Left out {counted(lost, 'row')} with far more digits than the others."
        elif rounded := np.count_nonzero(np.abs(y - self.y) > _FLOAT_ERROR * np.abs(y).max()):
            unit = NumbersView.units(viewed.side)[1]
            yield f"Rounded {counted(int(rounded), 'number')} to steps of {unit:g}, as most are."

    def _agrees(self, viewed: Viewed) -> bool:
        theirs = NumbersView.points(viewed.symbols, viewed.side)
        axes = zip((self.x, self.y), theirs, NumbersView.units(viewed.side), strict=True)
        same_size = viewed.symbols.shape.n == len(self.rows)
        return same_size and all(
            np.allclose(a, b, _FLOAT_ERROR, 0.51 * unit) for a, b, unit in axes
        )

    def _extract(self) -> Bytes:
        """Text that holds just these points."""
        cells = [
            np.array(numbers.numerals, object)[numbers.column.codes[self.rows]].tolist()
            for numbers in self.columns
        ]
        if len(cells) == 1 and self.rows[-1] >= len(self.rows):
            cells.insert(0, list(map(str, self.rows.tolist())))
        return as_array(encoded("\n".join(map("\t".join, zip(*cells, strict=True))) + "\n"))


def read_series(
    y: Cells,
    x: Cells | None,
    options: ReadOptions,
    separator: bytes | None,
) -> Series:
    """The rows that hold numbers. Raise MdlzipError if they are fewer than those that do not."""
    if (count := np.count_nonzero(y.codes != MISSING)) > MAX_OBSERVATIONS:
        raise MdlzipError(
            f"there are {count:,} numbers, and a series may have {MAX_OBSERVATIONS:,} at most"
        )
    dates = x and read_dates(x, options.date_format)
    decimal = options.decimal or find_decimal([y] if dates or not x else [x, y], separator)
    columns, notes, calendar = [read_numbers(y, decimal)], [], None
    if x and dates:
        calendar = options.calendar or Calendar.of(dates[0])
        days = np.full(len(x.values) + 1, np.nan)
        days[x.codes] = calendar.numbers(dates[0])
        columns.insert(0, Numbers(x, ["" if d != d else repr(d) for d in days[:-1].tolist()]))
    elif x:
        columns.insert(0, read_numbers(x, decimal))

    floats = [numbers.floats() for numbers in columns]
    unread = np.isnan(floats) & (np.array([n.column.codes for n in columns]) != MISSING)
    rows = np.flatnonzero(~np.isnan(floats).any(axis=0))
    faulty = np.flatnonzero(unread.any(axis=0))
    if len(faulty):
        column = columns[unread[:, faulty[0]].argmax()].column
        value = quoted(column.values[column.codes[faulty[0]]])
        kind = "a number or a date" if column is x else "a number"
        fault = f"in row {faulty[0] + 1:,} of the data, {value} is not {kind}"
        if len(faulty) > len(rows):
            raise MdlzipError(fault + ". For an unusual date, give --date-format" * (column is x))
        notes.append(f"Left out {counted(len(faulty), 'unreadable row')}: {fault}.")
    if not len(rows):
        raise MdlzipError("there is no data: no row holds " + ("x and y" if x else "a number"))
    if missing := len(y.codes) - len(rows) - len(faulty):
        notes.append(f"Left out {counted(missing, 'missing value')}.")
    notes += _about_spelling(columns[-1 if dates else 0 :])

    axes = Axes(_name(x, "x") if x else "row", _name(y, "y"), calendar)
    at = floats[0][rows] if x else rows.astype(float)
    found: dict[str, Any] = {"date_format": dates[1], "calendar": calendar} if dates else {}
    options = replace(options, symbols="numbers", decimal=decimal, **found)
    return Series(rows, at, floats[-1][rows], columns, axes, options, notes)


def read_x(column: Cells, options: ReadOptions) -> Floats:
    """More values of x, read as a series' were."""
    dates = options.calendar and (
        read_dates(column, options.date_format) or read_dates(column, ISO)
    )
    if options.calendar and dates:
        x = options.calendar.numbers(dates[0])
    else:
        x = read_numbers(column, options.decimal or ".").floats()
    if np.isnan(x).any():
        raise MdlzipError("each x must be a number" + " or a date" * bool(options.calendar))
    return x


def could_be_x(column: Cells, options: ReadOptions) -> bool:
    """Whether its first values are mostly numbers or dates."""
    values = column.values[:_GLANCED_VALUES]
    some = Cells(None, np.arange(len(values)), values)
    figures = sum(FIGURE.fullmatch(encoded(str(value))) is not None for value in values)
    return 2 * figures > len(values) or read_dates(some, options.date_format, np.size) is not None


def are_measurements(column: Cells, options: ReadOptions, whole: bool | None = None) -> bool:
    """Whether most values are numbers, and those are amounts and not the names of states.

    `whole` decides for varied whole numbers, which may be either.
    """
    if len(column.values) <= 2:
        return False
    some = column.take(column.codes != MISSING).take(slice(_JUDGED_VALUES))
    used, codes = np.unique(some.codes, return_inverse=True)
    some = Cells(None, codes, [column.values[code] for code in used.tolist()])
    readings = (read_numbers(some, point).floats() for point in options.decimal or ".,")
    y = min(readings, key=lambda floats: np.isnan(floats).sum())
    y = y[~np.isnan(y)]
    n, m = len(y), len(np.unique(y))
    if column.declared or 2 * n <= len(codes) or 2 * m <= len(used):
        return False
    rarely_repeat = m > max(n / 2, 4)
    if (y % 1).any():
        return m > FEW_VALUES or rarely_repeat or m == n > 2
    if m <= FEW_VALUES and not rarely_repeat:
        return False
    if whole is not None:
        return whole
    return rarely_repeat or len(column.values) > MAX_ALPHABET or _order_matters(y)


def _order_matters(y: Floats) -> bool:
    """Whether a value leads to a near one when it changes, or a polynomial beats a chain."""
    changes = y[np.diff(y, prepend=np.nan) != 0]
    if autocorrelation(changes) * sqrt(len(changes)) > _SIGMAS:
        return True
    if np.abs(y).max() > 2**53:  # So long a number is a name.
        return False
    shape = Shape(len(y), 0, np.array([len(y)]), np.arange(len(y)))
    curve = Poly.fit(Symbols(y.astype(np.int64), shape), None)
    return curve.bits < best_chain(label_lists([y.tolist()]).symbols)[1]


def autocorrelation(values: Floats) -> float:
    """The correlation of each value with the next."""
    centred = values - values.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred)) if centred.any() else 0.0


def _viewed(text: Bytes) -> Viewed:
    if len(text) > MAX_BLOCK_BYTES:
        raise MdlzipError(f"as text, the numbers pass the limit of {MAX_BLOCK_BYTES:,} bytes")
    symbols, side = NumbersView.split(text)
    return Viewed(text, "numbers", side, symbols)


def _about_spelling(columns: list[Numbers]) -> list[str]:
    """Show the first number that was not written plainly."""
    pairs = (pair for n in columns for pair in zip(n.column.values, n.numerals, strict=True))
    odd = (
        f"Read {quoted(a)} as {b}." for a, b in pairs if b and str(a).strip("+.") != b.strip("+.")
    )
    return list(islice(odd, 1))


def _name(column: Cells, otherwise: str) -> str:
    name: Hashable = column.name
    return name if isinstance(name, str) and name else otherwise
