"""A table's columns as labels or as whole numbers of one unit."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import log10, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdlzip.analysis.inputs.cells import MISSING, Cells
from mdlzip.analysis.inputs.numbers import find_decimal, read_numbers
from mdlzip.analysis.inputs.options import ReadOptions
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.inputs.series import are_measurements
from mdlzip.analysis.inputs.table import Table
from mdlzip.analysis.wording import listed, quoted, shown
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.network.plan import MAX_LEVELS
from mdlzip.errors import MdlzipError
from mdlzip.splitters.records.templates import MAX_DIGITS
from mdlzip.views.numbers import NumbersView

MAX_COLUMNS, MAX_CELLS = 256, 1 << 23
_LARGEST = 1e12  # Decimals are kept up to this many units, which leaves a regression room.
_LARGEST_WHOLE = 2**53  # So long a number is a name.
_SIGMAS, _PLAIN_SHARE = 5, 0.2  # Repeats must pass chance by so much, to be both sure and plain.


@dataclass(frozen=True, eq=False)
class Variable:
    """A missing label is the label None. A missing number is not `known`."""

    name: Hashable
    labels: list[Any] | None  # None for numbers.
    values: Integers
    known: NDArray[np.bool]
    decimals: int = 0
    point: str = "."

    @property
    def unit(self) -> float:
        return 10.0**-self.decimals

    @property
    def has_memory(self) -> bool:
        """Whether a value is plainly like the one before: in its label, or side of the median."""
        values = self.values[self.known]
        if self.labels is None:
            values = (values > np.median(values)).astype(np.int64)
        chance = float(((np.bincount(values) / len(values)) ** 2).sum())
        excess = np.count_nonzero(values[1:] == values[:-1]) - chance * len(values)
        noise = _SIGMAS * sqrt(len(values) * chance * (1 - chance))
        return bool(excess > max(noise, _PLAIN_SHARE * (1 - chance) * len(values)))

    def like(self, cells: Cells) -> Self:
        """Other cells of this column. Where a number is missing, the value is a usual one."""
        if self.labels is None:
            return self.holding(read_numbers(cells, self.point).floats())
        code_of: dict[Any, int] = {str(label): code for code, label in enumerate(self.labels)}
        code_of |= {label: code for code, label in enumerate(self.labels)}
        codes = [code_of.get(label, code_of.get(str(label), MISSING)) for label in cells.values]
        values = cells.by_row(np.array(codes, np.int64), code_of.get(None, MISSING))
        for code in cells.codes[(values == MISSING) & (cells.codes != MISSING)][:1]:
            raise MdlzipError(
                f"the column {shown(self.name)} has the new label {quoted(cells.values[code])}: "
                f"its labels are {listed(self.labels)}"
            )
        known = values != MISSING
        return replace(
            self, values=np.where(known, values, np.bincount(self.values).argmax()), known=known
        )

    def holding(self, numbers: Floats) -> Self:
        known, units = ~np.isnan(numbers), np.rint(numbers * 10.0**self.decimals)
        usual = np.median(self.values[self.known] if len(self.values) else units[known])
        values = np.where(known, units, usual).clip(-_LARGEST_WHOLE, _LARGEST_WHOLE)
        return replace(self, values=values.astype(np.int64), known=known)


def read_variables(table: Table, options: ReadOptions, notes: list[str]) -> list[Variable]:
    places = table.filled
    if len(places) > MAX_COLUMNS or len(places) * table.rows > MAX_CELLS:
        raise MdlzipError(
            f"the table has {len(places):,} columns and {table.rows:,} rows, and a whole one may "
            f"have {MAX_COLUMNS} columns and {MAX_CELLS:,} cells: give fewer, or one --column"
        )
    names = [table.names[place] for place in places]
    for name in (name for name in names if names.count(name) > 1):
        raise MdlzipError(f"several columns are named {name!r}: rename them, or give --column")
    table.refuse_long_rows()
    columns = [table.column(place) for place in places]
    numeric = [column for column in columns if are_measurements(column, options, whole=True)]
    point = options.decimal or find_decimal(numeric, table.separator)
    variables, rounded, worded = [], [], []
    for column in columns:
        numbers = read_numbers(column, point).floats() if column in numeric else None
        if numbers is None or not np.fmax.reduce(np.abs(numbers)) < _LARGEST_WHOLE:
            labels = column.values + [None] * (column.missing > 0)
            values = column.codes.astype(np.int64) % len(labels)
            variables.append(Variable(column.name, labels, values, np.ones(len(values), np.bool)))
            continue
        decimals, is_exact = _decimals(numbers[~np.isnan(numbers)])
        empty = Variable(column.name, None, np.empty(0), np.empty(0, np.bool), decimals, point)
        variables.append(empty.holding(numbers))
        rounded += [column.name] * (not is_exact)
        worded += [column.name] * int(np.isnan(numbers).sum() > column.missing)
    notes += [f"Rounded to 12 digits of the largest number: {listed(rounded)}."] * bool(rounded)
    notes += [f"What is no number was taken as missing in: {listed(worded)}."] * bool(worded)
    if many := [v.name for v in variables if len(v.labels or ()) > MAX_LEVELS]:
        notes.append(f"With over {MAX_LEVELS} labels, these are in no arc: {listed(many)}.")
    return variables


def point_variables(reading: Reading) -> list[Variable]:
    """The x and y of a reading of numbers."""
    assert reading.axes
    names, symbols = (reading.axes.x_label, reading.axes.y), reading.symbols
    known, point = np.ones(symbols.shape.n, np.bool), reading.convention.options.decimal or "."
    columns = np.asarray(symbols.shape.x), symbols.values
    return [
        Variable(name, None, values, known, -round(log10(unit or 1)), point)
        for name, values, unit in zip(
            names, columns, NumbersView.units(reading.viewed.side), strict=True
        )
    ]


def _decimals(numbers: Floats) -> tuple[int, bool]:
    """The fewest that hold all the numbers, or else the most that fit."""
    decimals, largest = 0, np.abs(numbers).max()
    while not (np.rint(numbers * 10.0**decimals) / 10.0**decimals == numbers).all():
        if decimals == MAX_DIGITS or largest * 10.0 ** (decimals + 1) >= _LARGEST:
            return decimals, False
        decimals += 1
    return decimals, True
