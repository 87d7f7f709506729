"""Reading a table: which columns hold the data, and whether they are labels or measurements."""

from dataclasses import replace

import numpy as np

from mdlzip.analysis.inputs import cautions, sequences
from mdlzip.analysis.inputs.cells import Cells
from mdlzip.analysis.inputs.labels import Labelled, label_lists
from mdlzip.analysis.inputs.options import Convention, ReadOptions
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.inputs.series import are_measurements, could_be_x, read_series
from mdlzip.analysis.inputs.table import Table
from mdlzip.analysis.wording import decoded, encoded, listed, shown
from mdlzip.arrays import Bytes
from mdlzip.errors import MdlzipError
from mdlzip.text.cells import WHOLE_LINES
from mdlzip.text.schema import numbered


def read_table(table: Table, options: ReadOptions) -> Reading:
    if not table.rows:
        raise MdlzipError("there is no data: the table has no rows")
    taken = {table.place(name) for name in options.columns}
    rest = [place for place in table.filled if place not in taken]
    if options.column is not None or len(rest) == 1:
        column = table.column(rest[0] if options.column is None else table.place(options.column))
        if column.missing == table.rows:
            raise MdlzipError(f"there is no data: the column {column.name!r} is empty")
        return read_column(table, column, options, f"the column {shown(column.name)}")
    if not rest:
        raise MdlzipError("there is no data: every other column is empty")
    is_numbered = len(numbered([encoded(str(name)) for name in table.names])) == len(table.names)
    may_be_whole = not options.columns and options.symbols is None and options.tables != "never"
    whole = Reading(label_lists([]), "a row a case", [], Convention(options=options), table=table)
    if may_be_whole and options.tables == "always":
        return whole
    if not options.columns and (points := find_points(table, options)):
        return read_points(table, *points, options)
    if may_be_whole and not is_numbered:
        return whole

    is_wide = options.group is not None or options.symbols == "tokens" or is_numbered
    if not is_wide or options.x is not None or options.time is not None:
        # Read whole, it would give its row numbers and its data as symbols of one sequence.
        raise MdlzipError(
            f"this is a table with the columns {listed(table.names)}: name the sequence with "
            "--column, and with --group any column that tells sequences apart. For a curve, name y "
            "with --column and x with --x. For a sequence a row, name its key with --group, or if "
            "it has none give --symbols tokens"
        )
    notes: list[str] = []
    table.refuse_long_rows()
    labelled = sequences.across_rows(table, rest, options.group, notes)
    return labels_reading(labelled, "one sequence a row", notes, options)


def read_column(table: Table, column: Cells, options: ReadOptions, manner: str) -> Reading:
    """`column` as numbers, as a path in each cell, or as labels in a sequence for each group."""
    keys = None if options.group is None else table.column(table.place(options.group))
    several = keys is not None and len(keys.values) > 1
    whole = False if several or options.for_model else None
    if (
        options.symbols == "numbers"
        or options.x is not None
        or (options.symbols is None and are_measurements(column, options, whole))
    ):
        if several:
            raise MdlzipError(
                "a polynomial is fitted to one series of numbers, not to several: leave out "
                "--group, or give --symbols tokens and no --x to take each number as a label"
            )
        x = options.time if options.x is None else options.x
        return read_points(
            table, column, None if x is None else table.column(table.place(x)), options
        )

    table.refuse_long_rows()
    notes: list[str] = []
    steps = options.step_mark
    if steps is None and (keys is None or len(keys.values) == table.rows):
        steps = sequences.path_separator(column)
    if steps is None or steps == WHOLE_LINES:
        steps, labelled = WHOLE_LINES, sequences.down_column(table, column, keys, options, notes)
        manner += "" if keys is None else f", one sequence for each {shown(keys.name)}"
        manner += "" if options.time is None else f", sorted by {shown(options.time)}"
    else:
        labelled = sequences.inside_cells(column, steps)
        manner += f", one sequence a cell, split at {decoded(steps)!r}"
        if options.step_mark is None:
            notes.append(
                f"Cells were split at {decoded(steps)!r}: --separator '\\n' keeps them whole."
            )
    if options.symbols is None and whole is False and are_measurements(column, options, True):
        notes.append(
            "The numbers were taken as labels: --symbols numbers fits a curve to one series."
        )
    return labels_reading(labelled, manner, notes, replace(options, steps=decoded(steps)))


def labels_reading(
    labelled: Labelled, manner: str, notes: list[str], options: ReadOptions
) -> Reading:
    if options.symbols not in (None, "tokens"):
        raise MdlzipError(f"labels from a table or from Python cannot be read as {options.symbols}")
    notes = [*notes, *cautions.about_labels(labelled)]
    return Reading(labelled, manner, notes, Convention(options=replace(options, symbols="tokens")))


def find_points(table: Table, options: ReadOptions) -> tuple[Cells, Cells | None] | None:
    """y and any x, if that is all that the table holds."""
    filled = table.filled
    if options.symbols == "tokens" or len(filled) not in (1, 2):
        return None
    y, x = table.column(filled[-1]), table.column(filled[0]) if filled[1:] else None
    if options.symbols == "numbers":
        return y, x
    whole = True if x and isinstance(y.name, str) else None  # Named columns are no sequence.
    return (
        (y, x)
        if (not x or could_be_x(x, options)) and are_measurements(y, options, whole)
        else None
    )


def read_points(
    table: Table, y: Cells, x: Cells | None, options: ReadOptions, text: Bytes | None = None
) -> Reading:
    """Messages decode to `text` if the view `numbers` finds the same points there."""
    if options.symbols not in (None, "numbers"):
        raise MdlzipError(f"--x is for numbers, which cannot be read as {options.symbols}")
    notes = []
    if x is None and (index := table.index()):
        if could_be_x(index, options):
            x = index
            notes.append("The index was taken for x.")
        else:
            notes.append("The index holds no numbers or dates, so x counts the rows from 0.")
    series = read_series(y, x, options, table.separator)
    table.refuse_long_rows(series.rows)
    viewed = series.viewed(text)
    notes += [*series.notes, *series.losses(viewed)]
    axes = series.axes
    against = shown(axes.x_label) if x else "the row's number"
    if x is None and options.symbols is None and not np.any(series.y % 1):
        notes.append("If these numbers are the names of states, give --symbols tokens.")
    manner = f"{shown(axes.y)} against {against}"
    return Reading(
        Labelled(viewed.symbols, ()),
        manner,
        notes,
        Convention(options=series.options),
        viewed,
        axes,
    )
