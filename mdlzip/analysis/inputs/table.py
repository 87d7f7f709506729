"""A table's columns, alike for a file, a DataFrame and a dict."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence, Sized
from itertools import chain, islice
from typing import Any

import numpy as np

from mdlzip.analysis.inputs.cells import MISSING, Cells, as_list, categories_of
from mdlzip.analysis.wording import decoded, listed
from mdlzip.arrays import Integers
from mdlzip.errors import MdlzipError
from mdlzip.text import marks as flags
from mdlzip.text.cells import locate_cells, mark_cells, unescape_labels
from mdlzip.text.labels import number_items
from mdlzip.text.schema import Schema
from mdlzip.text.separators import FIGURE

_TOTALS = re.compile(rb'(?i)(?<=[\r\n])"?((?:grand )?totals?:?|sum)"?[,;\t][^\r\n]*[\s,;]*\Z')
_LAST_ROW_BYTES = 4096


class Table(ABC):
    """`numbers.read_numbers` and `dates.read_dates` give a column's values their type."""

    names: list[Hashable]
    rows: int
    separator: bytes | None = None  # A file's.

    @abstractmethod
    def column(self, place: int, rows: int | None = None) -> Cells:
        """The column at `place`, from 0, or its first `rows`."""

    @abstractmethod
    def across(self, places: Sequence[int]) -> tuple[Cells, Integers]:
        """The cells in these columns, row after row, and how many each row has."""

    @property
    def filled(self) -> list[int]:
        """The places of the columns that may hold data."""
        return list(range(len(self.names)))

    def index(self) -> Cells | None:
        """A DataFrame's, unless it counts the rows from 0, or only says where each once stood."""
        return None

    def refuse_long_rows(self, rows: Any = slice(None)) -> None:  # noqa: B027
        """Raise if any of these has more cells than there are columns."""

    def place(self, wanted: Hashable) -> int:
        """Where the column is that has this name, or else has it but for case or type."""
        loosely: list[Hashable] = [str(name).casefold() for name in self.names]
        for names, name in (self.names, wanted), (loosely, str(wanted).casefold()):
            if names.count(name) > 1:
                raise MdlzipError(
                    f"several columns are named {wanted!r}: give one's number, from 1"
                )
            if name in names:
                return names.index(name)
        if str(wanted).isdecimal() and 1 <= int(str(wanted)) <= len(self.names):
            return int(str(wanted)) - 1
        raise MdlzipError(f"there is no column {wanted!r}: the columns are {listed(self.names)}")


class FileTable(Table):
    def __init__(self, schema: Schema, width: int | None = None) -> None:
        """Columns that have no name are numbered from 1, up to `width` or the widest row's."""
        self._data, self.separator = schema.data, schema.separator
        self._marks = mark_cells(schema.data, schema.start, schema.separator)
        self.totals = _find_totals(schema)
        if self.totals:
            self._marks[self.totals.start() :] = 0
        self._starts, self._rows, self._places = locate_cells(self._marks)
        self._widths = self._places[np.diff(self._rows, append=-1) != 0] + 1
        self.rows = len(self._widths)
        numbers = range(1, (width or int(self._widths.max(initial=0))) + 1)
        self.names = list(map(decoded, schema.header)) if schema.header else list(numbers)

    @property
    def filled(self) -> list[int]:
        """Less the empty ones, and the row numbers that pandas and R write without a name."""
        used = np.flatnonzero(np.bincount(self._places)[: len(self.names)]).tolist()
        return [place for place in used if place or self.names[0] != ""]

    def column(self, place: int, rows: int | None = None) -> Cells:
        rows = self.rows if rows is None else min(rows, self.rows)
        chosen = (self._places == place) & (self._rows < rows)
        return self._gather(self.names[place], chosen, self._rows[chosen], rows)

    def across(self, places: Sequence[int]) -> tuple[Cells, Integers]:
        """Empty cells at the end of a row are padding, and not missing values."""
        chosen = np.isin(self._places, places)
        rank_of = np.zeros(max(places) + 1, np.int32)
        rank_of[places] = np.arange(len(places))
        rows, ranks = self._rows[chosen], rank_of[self._places[chosen]]
        lengths = np.zeros(self.rows, np.int64)
        np.maximum.at(lengths, rows, ranks + 1)
        slots = (lengths.cumsum() - lengths)[rows] + ranks
        return self._gather(None, chosen, slots, int(lengths.sum())), lengths

    def refuse_long_rows(self, rows: Any = slice(None)) -> None:
        numbers = np.arange(self.rows)[rows]
        for row in numbers[self._widths[rows] > len(self.names)][:1].tolist():
            raise MdlzipError(
                f"row {row + 1:,} of the data has {self._widths[row]} cells, but there are "
                f"{len(self.names)} columns: a value that holds the separator needs quotes"
            )

    def _gather(self, name: Hashable | None, chosen: Any, slots: Integers, size: int) -> Cells:
        """A column of `size` rows, with the chosen cells at `slots`."""
        starts = self._starts[chosen]
        known = self._marks[starts] & flags.MISSING == 0
        stop = flags.item_end(self._marks, int(starts[-1])) if len(starts) else 0
        marks = self._marks[:stop] & np.uint8(flags.INSIDE)
        marks[starts[known]] |= flags.FIRST
        numbers = np.empty(np.count_nonzero(known), np.int32)
        texts = number_items(self._data, marks, numbers, len(numbers)) or []
        codes = np.full(size, MISSING, np.int32)
        codes[slots[known]] = numbers
        return Cells(name, codes, list(map(decoded, unescape_labels(texts))))


def _find_totals(schema: Schema) -> re.Match[bytes] | None:
    """A last row that adds up the others, as a spreadsheet's may."""
    if not schema.has_columns or not any(map(FIGURE.fullmatch, chain(*schema.first_rows[:9]))):
        return None
    text = schema.data.data
    found = _TOTALS.search(text, max(len(text) - _LAST_ROW_BYTES, schema.start))
    return found if found and all(row[0] != found[1] for row in schema.first_rows[:-1]) else None


class FrameTable(Table):
    def __init__(self, frame: Any, indexed: Any = None, rows: int = 0) -> None:
        """A table with no columns can stand around a series, which is then `indexed`."""
        self._indexed = frame if indexed is None else indexed
        self.names = list(getattr(frame, "columns", frame))
        by_place = hasattr(frame, "iloc")  # A DataFrame's names may repeat.
        self._columns = [
            frame.iloc[:, place] if by_place else frame[name]
            for place, name in enumerate(self.names)
        ]
        self.rows = max((len(c) for c in self._columns if isinstance(c, Sized)), default=rows)

    def index(self) -> Cells | None:
        index: Any = getattr(self._indexed, "index", None)
        if getattr(index, "nlevels", 0) != 1 or np.array_equal(index, np.arange(self.rows)):
            return None
        is_row_numbers = index.name is None and index.dtype.kind in "iu"
        if is_row_numbers and not index.is_monotonic_increasing:  # Sorting has left them behind.
            return None
        return Cells.of(index, "index" if index.name is None else index.name)

    def column(self, place: int, rows: int | None = None) -> Cells:
        data = self._columns[place]
        column = Cells.of(data if rows is None else list(islice(data, rows)), self.names[place])
        if rows is None and len(column.codes) < self.rows:
            raise MdlzipError(f"the columns differ in length: {column.name!r} is too short")
        return column

    def across(self, places: Sequence[int]) -> tuple[Cells, Integers]:
        columns = [self._columns[place] for place in places]
        lists = list(map(as_list, columns))
        if any(len(values) < self.rows for values in lists):
            raise MdlzipError("the columns differ in length")
        cells = list(chain.from_iterable(zip(*lists, strict=True)))
        declared = chain.from_iterable(map(categories_of, columns))
        return Cells.joined([cells], None, declared), np.full(self.rows, len(places))
