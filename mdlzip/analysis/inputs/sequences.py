"""Sequences from a table: down a column, across the rows, or inside the cells."""

import re
import shlex
from collections.abc import Hashable, Iterator
from contextlib import suppress
from decimal import Decimal

import numpy as np

from mdlzip.analysis.inputs.cautions import about_twins
from mdlzip.analysis.inputs.cells import MISSING, Cells
from mdlzip.analysis.inputs.dates import read_dates
from mdlzip.analysis.inputs.labels import Labelled, label_lists, label_sequences
from mdlzip.analysis.inputs.numbers import find_decimal, read_numbers
from mdlzip.analysis.inputs.options import ReadOptions
from mdlzip.analysis.inputs.table import Table
from mdlzip.analysis.wording import counted, decoded, encoded, listed, quoted, shown
from mdlzip.arrays import Integers
from mdlzip.errors import MdlzipError
from mdlzip.text.cells import MISSING_WORDS
from mdlzip.text.schema import numbered
from mdlzip.text.separators import find_path_separator

_TIME_NAME = re.compile(r"(?i).*(?:time|date|stamp).*|t|ts|day|week|month|year|step|wave|seq")
_GLANCE_ROWS = 2000  # Enough to notice a time column that runs backward, or that cells are paths.
_GLANCE_COLUMNS = 30
_MISSING_STEPS = frozenset(map(decoded, MISSING_WORDS))


def down_column(
    table: Table, column: Cells, keys: Cells | None, options: ReadOptions, notes: list[str]
) -> Labelled:
    """A sequence for each group. Its rows need not be adjacent, and keep their order."""
    if keys is None and options.time is None:
        notes += _about_times(table, options, np.zeros(min(table.rows, _GLANCE_ROWS)))
        return label_sequences(column, [table.rows])
    groups = np.zeros(table.rows, np.int32) if keys is None else _groups(keys)
    notes += about_twins(list(map(str, keys.values)), "groups") if keys else ()
    if options.time is None:
        rows = groups.argsort(kind="stable")
        notes += _about_times(table, options, groups)
    else:
        times = _times(table, table.column(table.place(options.time)), options)
        rows = np.lexsort((times, groups))
        if ties := np.count_nonzero((np.diff(times[rows]) == 0) & (np.diff(groups[rows]) == 0)):
            notes.append(f"Kept the data's order for {counted(int(ties), 'tie')} in time.")
    return label_sequences(column.take(rows), np.bincount(groups))


def across_rows(
    table: Table, places: list[int], group: Hashable | None, notes: list[str]
) -> Labelled:
    """A sequence for each row. If some columns are numbered, they alone are its steps."""
    if group is not None and _groups(table.column(table.place(group))).max() + 1 < table.rows:
        raise MdlzipError(
            f"the keys in the column {group!r} repeat, so a row is no sequence: "
            f"name the sequence with --column, from {listed(table.names)}"
        )
    steps = [places[at] for at in numbered([encoded(str(table.names[p])) for p in places])]
    if others := steps and sorted(set(places) - set(steps)):
        names = listed([table.names[place] for place in others])
        notes.append(f"Only the numbered columns were read, and not {names}.")
    return label_sequences(*table.across(steps or places))


def path_separator(column: Cells) -> bytes | None:
    """What separates the steps, if the cells are paths."""
    some = column.values[:_GLANCE_ROWS]
    texts = not column.declared and all(isinstance(value, str) for value in some)
    return find_path_separator(map(encoded, some)) if texts else None


def inside_cells(column: Cells, separator: bytes) -> Labelled:
    """A sequence for each cell."""
    mark = decoded(separator)

    def steps(cell: str) -> list[str | None]:
        if mark.strip(" "):
            parts = cell.split(mark)
        else:
            parts = cell.split() if mark else list("".join(cell.split()))
        return [None if (step := part.strip()) in _MISSING_STEPS else step for part in parts]

    paths = [*(steps(str(value)) for value in column.values), [None]]
    return label_lists([paths[code] for code in column.codes.tolist()])


def _groups(keys: Cells) -> Integers:
    """Each row's group. They are numbered by key, so the order of the rows never matters."""
    if keys.missing:
        row = (keys.codes == MISSING).argmax() + 1
        raise MdlzipError(f"row {row:,} of the data has no group, so its sequence is unknown")
    return _ranks(_ranks(np.array(list(map(repr, keys.values)), object))[keys.codes])


def _times(table: Table, column: Cells, options: ReadOptions) -> Integers:
    """Each row's rank in time."""
    if column.declared:
        times, unknown = column.codes, column.codes == MISSING
    elif dates := read_dates(column, options.date_format, _ranks):
        times, unknown = dates[0], np.isnat(dates[0])
    else:
        numbers = read_numbers(column, options.decimal or find_decimal([column], table.separator))
        times = numbers.floats()
        unknown = np.isnan(times)
        if not unknown.any() and np.abs(times).max(initial=0) > 2**53:  # As nanoseconds are.
            times = column.by_row(np.array(list(map(Decimal, numbers.numerals)), object), None)
    if unknown.any():
        code = column.codes[row := unknown.argmax()]
        cause = (
            "is missing"
            if code == MISSING
            else f"{quoted(column.values[code])} is no number or date"
        )
        advice = "" if code == MISSING else ". For an unusual date, give --date-format"
        raise MdlzipError(f"row {row + 1:,} of the data cannot be sorted: its time {cause}{advice}")
    return _ranks(times)


def _ranks(values: Integers) -> Integers:
    return np.unique(values, return_inverse=True)[1]


def _about_times(table: Table, options: ReadOptions, groups: Integers) -> Iterator[str]:
    """Name a column that looks like the time, if the rows do not follow it."""
    used = set(map(table.place, options.columns))
    groups = groups[:_GLANCE_ROWS]
    rows = groups.argsort(kind="stable")
    doubts = []
    for place in range(min(len(table.names), _GLANCE_COLUMNS)):
        with suppress(MdlzipError):
            column = table.column(place, _GLANCE_ROWS)
            named = _TIME_NAME.fullmatch(str(column.name))
            if place not in used and (named or read_dates(column, None, _ranks)):
                steps = np.diff(_times(table, column, options)[rows])[np.diff(groups[rows]) == 0]
                if (steps < 0).any():
                    doubts.append((shown(column.name), (steps > 0).any()))
                elif steps.any():
                    return
    for name, mixed in doubts[:1]:
        yield (
            f"The column {name} {'is out of order' if mixed else 'runs backward'}, and the rows "
            f"were taken as they stand: --time {shlex.quote(name)} sorts them."
        )
