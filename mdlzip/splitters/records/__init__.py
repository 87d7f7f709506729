"""Text as records with columns: what `columns` and `fields` share, which is all but the cutting.

    cells       records and their cells -> the shapes of records, and each column's different cells
    numerals    a cell -> the numbers, dates and addresses in it
    slots       those -> which become columns of integers, and how each is spelled
    encoding    all that -> templates and columns
    templates   the language of templates          expansion   templates and columns -> text

A *field* is either numbers, or labels with a template for each. A template is text with places
for other fields. Field 0 has a label for each record, so its templates are the records' shapes.
"""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.coding import varints
from mdlzip.coding.siblings import Column, Selection, Siblings
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.limits import MAX_BLOCK_BYTES, MAX_COLUMNS, max_layout_bytes
from mdlzip.splitters.interface import Caption, Hint, Split, Splitter
from mdlzip.splitters.records.expansion import expand
from mdlzip.splitters.records.templates import Program
from mdlzip.splitters.units import Units
from mdlzip.views.interface import SideInfo, check_size

if TYPE_CHECKING:
    from mdlzip.splitters.records.cells import Cutting

# On a shorter input the columns' models cost about what they save, and the search takes far longer.
FEWEST_BYTES = 1 << 12


class Records(Splitter):
    """`fields` gives each field's number of labels, or 0 and its units. The parts are templates."""

    settings: ClassVar = {"records": MAX_BLOCK_BYTES, "size": MAX_BLOCK_BYTES}
    layout: ClassVar = ("fields",)

    @classmethod
    @abstractmethod
    def cut(cls, data: Bytes, hint: Hint | None) -> "Cutting":
        """Any cells will do, so long as they are in order and apart."""

    @classmethod
    def split(cls, data: Bytes, hint: Hint | None) -> Split:
        from mdlzip.splitters.records.encoding import encode, uncut  # The decoder needs neither.

        split = encode(data, cls.cut(data, hint))
        if sum(map(len, split.parts)) > max_layout_bytes(len(data)):
            split = encode(data, uncut(data))
        # Reading text has many cases, and a slip in one of them must not lose a file.
        with suppress(DamagedError):
            records = cls(split.side, split.parts)
            siblings = Siblings(records.columns)
            siblings.values.update(split.values)
            if np.array_equal(records.join(siblings, len(data)), data):
                return split
        raise UnsuitableError("the records do not give the text back")

    def __init__(self, side: SideInfo, parts: Sequence[Bytes]) -> None:
        self._records, self._size_bytes = side.settings
        numbers = iter(varints.unpack(side.layout[0], 1 << 62).tolist())
        self._fields: list[int | Units] = []
        try:
            for labels in islice(numbers, MAX_COLUMNS):
                self._fields.append(labels or Units.read(numbers))
        except StopIteration:
            raise DamagedError("the list of fields is cut short") from None
        sizes = [field if isinstance(field, int) else 0 for field in self._fields]
        if not 0 < len(sizes) <= MAX_COLUMNS // 3 or not sizes[0]:
            raise DamagedError("the list of fields is malformed")
        self._part_sizes = [len(part) for part in parts]
        self._program = Program.read(parts, sizes)

        self._first_columns, columns = list[int](), list[Column]()
        for field, (parent, labels) in zip(self._fields, self._program.users(), strict=True):
            rows = Selection(self._first_columns[parent], labels) if columns else self._records
            self._first_columns.append(len(columns))
            columns += [Column(field, rows)] if isinstance(field, int) else field.columns(rows)
        self.columns = columns

    def join(self, siblings: Siblings, max_bytes: int) -> Bytes:
        check_size(self._size_bytes, max_bytes)
        lengths = [
            0 if field == 1 else siblings.length(first)
            for field, first in zip(self._fields, self._first_columns, strict=True)
        ]
        starts = np.cumsum([0, *lengths])
        pool = np.empty(starts[-1], np.int64)
        spans = zip(self._fields, self._first_columns, pairwise(starts.tolist()), strict=True)
        for field, first, (start, stop) in spans:
            if isinstance(field, Units):
                pool[start:stop] = field.join(
                    [siblings.values.pop(first + j) for j in range(field.count)]
                )
            elif field > 1:
                pool[start:stop] = siblings.values.pop(first)
        return expand(self._program, pool, starts, self._records, self._size_bytes)

    def captions(self) -> list[Caption]:
        from mdlzip.splitters.records.naming import captions

        return captions(self._program, self._fields, self._part_sizes)
