"""Taking sequences out of a table: a file's, a DataFrame or a dict of columns."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

from mdlzip.analysis.labels import as_list, decoded, encoded, grouped
from mdlzip.analysis.typesetting import shown
from mdlzip.errors import MdlzipError
from mdlzip.text.marks import text_start
from mdlzip.text.table import NUMBER, Table

MISSING_CELLS = (b"", b"NA")
LISTED_COLUMNS = 30


def from_file(table: Table, column: Hashable, group: Hashable | None) -> list[list[Any]]:
    """Columns are known by name, or by number from 1."""
    names, rows = _header_and_rows(table, str(column))
    width = len(names) if names else max(map(len, rows), default=0)
    for number, row in enumerate(rows, 1):
        if len(row) > width:
            raise MdlzipError(
                f"row {number:,} of the data has {len(row)} cells, but {width} columns are named: "
                "a label that holds the separator needs quotes"
            )

    def cells(wanted: Hashable) -> list[str | None]:
        at = _place(wanted, list(map(decoded, names or ())), width)
        found = [row[at] if at < len(row) else b"" for row in rows]
        label_of = {cell: decoded(cell) for cell in set(found) if cell not in MISSING_CELLS}
        return list(map(label_of.get, found))

    return [cells(column)] if group is None else grouped(cells(column), cells(group))


def from_frame(frame: Any, column: Hashable, group: Hashable | None) -> list[list[Any]]:
    if not (hasattr(frame, "columns") or isinstance(frame, Mapping)):
        raise MdlzipError(f"column= needs a table, not {type(frame).__name__}")
    names = list(getattr(frame, "columns", frame))

    def cells(wanted: Hashable) -> list[Any]:
        if wanted not in names:
            raise _no_such_column(wanted, names)
        return as_list(frame[wanted])

    return [cells(column)] if group is None else grouped(cells(column), cells(group))


def refuse_columns(table: Table) -> None:
    """Read whole, a table would give its row numbers and its data as symbols of one sequence."""
    if table.header and table.has_columns:
        raise MdlzipError(
            f"this is a table with the columns {_listed(list(map(decoded, table.header)))}: name "
            "the sequence with --column, and with --group any column that tells sequences apart"
        )
    if _starts_with_keys(table.first_rows):
        raise MdlzipError(
            "the first cell of each row looks like a key, not a symbol: pick columns by number, as "
            "in --column 2 --group 1, or use --symbols tokens to read each row as a sequence"
        )


def _header_and_rows(table: Table, column: str) -> tuple[list[bytes] | None, list[list[bytes]]]:
    """Where the table's form shows no header, a column's name shows which row is one."""
    if table.header or column.isdecimal():
        return table.header, table.rows()
    rows = replace(table, start=text_start(table.data)).rows()
    top = rows[: len(table.titles) + 1]
    at = next((at for at, row in enumerate(top) if encoded(column) in row), 0)
    return rows[at] if rows else None, rows[at + 1 :]


def _starts_with_keys(rows: list[list[bytes]]) -> bool:
    """Whether the first column shares nothing with the rest, and is varied or alone numeric."""
    firsts = {row[0] for row in rows}
    others = Counter(cell for row in rows for cell in row[1:])
    if len(rows) < 8 or others.total() < max(2 * len(others), len(rows) / 2):
        return False
    numbered = all(map(NUMBER.fullmatch, firsts)) and not any(map(NUMBER.fullmatch, others))
    varied = len(firsts) >= max(8, len(rows) / 10)
    return firsts.isdisjoint(others) and (numbered or varied)


def _place(wanted: Hashable, names: list[str], width: int) -> int:
    text = str(wanted)
    if names.count(text) > 1:
        raise MdlzipError(f"several columns are named {text!r}: give one's number, from 1")
    if text in names:
        return names.index(text)
    if text.isdecimal() and 1 <= int(text) <= width:
        return int(text) - 1
    raise _no_such_column(wanted, names or list(range(1, width + 1)))


def _no_such_column(wanted: Hashable, names: list[Any]) -> MdlzipError:
    return MdlzipError(f"there is no column {wanted!r}: the columns are {_listed(names)}")


def _listed(names: list[Any]) -> str:
    more = ", …" * (len(names) > LISTED_COLUMNS)
    return (", ".join(shown(name)[:40] for name in names[:LISTED_COLUMNS]) or "none") + more
