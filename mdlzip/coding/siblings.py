"""The columns that a splitter gives, and how one is lined up with another.

Each value belongs to a record. A column may have one value in each record, or only in those that
another column selects. So any column can be given to any other: as its latest value in the same
record or an earlier one.
"""

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.budget import Budget
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel
from mdlzip.limits import MAX_ALPHABET
from mdlzip.registry import Kind

Result = TypeVar("Result")

_SELECTING_WORK = 2  # For each row of the selector, in the units of `Budget`.


class Selection(NamedTuple):
    """A column has a value wherever an earlier one, its `selector`, has one of `labels`."""

    selector: int
    labels: Integers  # Rising, and int64. One that is listed twice brings two values.


@dataclass(frozen=True, eq=False)
class Column:
    m: int  # The number of labels, or 0 for integers. With one label there is nothing to send.
    rows: int | Selection  # A number stands for one value in each of so many records.

    @property
    def kind(self) -> Kind:
        """Labels that are too many for an alphabet can still be coded by their numbers."""
        return "labels" if 0 < self.m <= MAX_ALPHABET else "integers"


class Siblings:
    """The columns, and the int64 values of those that are known so far."""

    def __init__(self, columns: Sequence[Column], budget: Budget | None = None) -> None:
        self.columns = columns
        self._budget = budget or Budget(None)
        self.values: dict[int, Integers] = {}
        # Columns that lie in the same records share one of them as their model.
        self._model: list[int] = []
        self._records: dict[int, Integers] = {}
        self._counts: dict[int, Integers] = {}
        self._shared: dict[Hashable, Any] = {}
        first_with: dict[Hashable, int] = {}
        for index, column in enumerate(columns):
            rows = column.rows
            if isinstance(rows, int):
                self._model.append(first_with.setdefault(rows, index))
            elif (labels := rows.labels.tobytes()) == _every(columns[rows.selector].m, len(labels)):
                self._model.append(self._model[rows.selector])
            else:
                self._model.append(first_with.setdefault((rows.selector, labels), index))

    @property
    def sent(self) -> list[int]:
        """The columns whose values have to be sent."""
        return [index for index, column in enumerate(self.columns) if column.m != 1]

    def needs(self, index: int) -> list[int]:
        """The columns that say where this one's values lie, and so must be sent before it."""
        rows = self.columns[self._model[index]].rows
        if isinstance(rows, int):
            return []
        return self.needs(rows.selector) + [rows.selector] * (self.columns[rows.selector].m > 1)

    def in_step_with(self, index: int) -> list[int]:
        """The sent columns that have their values in the same records as this one."""

        def group() -> dict[int, list[int]]:
            groups: dict[int, list[int]] = {}
            for member in self.sent:
                groups.setdefault(self._model[member], []).append(member)
            return groups

        return self.shared("in step", group)[self._model[index]]

    def shared(self, name: Hashable, work_out: Callable[[], Result]) -> Result:
        """Something that the models of several columns need, worked out once."""
        if name not in self._shared:
            self._shared[name] = work_out()
        return self._shared[name]

    def forget(self) -> None:
        """Let go of the values, and of all that was worked out from them."""
        for held in (self.values, self._records, self._counts, self._shared):
            held.clear()

    def length(self, index: int) -> int:
        rows = self.columns[self._model[index]].rows
        if isinstance(rows, int):
            return rows
        if self.columns[rows.selector].m == 1:
            return self.length(rows.selector) * len(rows.labels)
        if rows.selector not in self._counts:
            m = self.columns[rows.selector].m
            self._counts[rows.selector] = np.bincount(self.known(rows.selector), minlength=m)
        return int(self._counts[rows.selector][rows.labels].sum())

    def known(self, index: int) -> Integers:
        if index not in self.values:
            raise DamagedError("a column is used before it is sent")
        return self.values[index]

    def records(self, index: int) -> Integers:
        """The record of each value."""
        index = self._model[index]
        if index not in self._records:
            rows = self.columns[index].rows
            if isinstance(rows, int):
                records = np.arange(rows, dtype=np.int32)
            elif (m := self.columns[rows.selector].m) == 1:
                records = self.records(rows.selector).repeat(len(rows.labels))
            else:
                labels, times = self.known(rows.selector), np.bincount(rows.labels, minlength=m)
                self._budget.spend(_SELECTING_WORK * (len(labels) + m))
                records = np.empty(self.length(index), np.int32)
                _select(self.records(rows.selector), labels, times, records)
            self._records[index] = records
        return self._records[index]

    def aligned(self, source: int, target: int, picks: Integers | None = None) -> Integers:
        """`source` as it stands at each of `target`'s values, or at those in the rising `picks`."""
        values = self.known(source)
        if self._model[source] == self._model[target]:
            return values if picks is None else values[picks]
        wanted = self.records(target) if picks is None else self.records(target)[picks]
        out = np.empty(len(wanted), np.int64)
        _latest(values, self.records(source), wanted, out)
        return out


@dataclass(frozen=True, eq=False)
class Place:
    """Where a column stands among its siblings: it may be given any of `earlier`."""

    siblings: Siblings
    index: int
    earlier: Container[int] = ()


def _every(m: int, size_bytes: int) -> bytes | None:
    """The bytes of a selection of all m labels, if it is of this size."""
    return np.arange(m, dtype=np.int64).tobytes() if size_bytes == 8 * m else None


@kernel
def _select(records: Integers, labels: Integers, times: Integers, selected: Integers) -> None:
    count = 0
    for row in range(len(labels)):
        for _ in range(times[u64(labels[row])]):
            selected[u64(count)] = records[row]
            count += 1


@kernel
def _latest(values: Integers, records: Integers, wanted: Integers, out: Integers) -> None:
    """Galloping, so that a short column costs little beside a long one."""
    passed = 0  # So many of `records` are at or before the wanted one.
    for i in range(len(wanted)):
        record, stride = i64(wanted[i]), 1
        while passed + stride <= len(records) and records[u64(passed + stride - 1)] <= record:
            passed += stride
            stride *= 2
        while stride > 1:
            stride >>= 1
            if passed + stride <= len(records) and records[u64(passed + stride - 1)] <= record:
                passed += stride
        out[i] = values[u64(passed - 1)] if passed else 0
