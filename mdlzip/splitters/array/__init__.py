"""`array`: numbers of one fixed width, in rows, after any header.

Each place in a row is a column of integers in its `Units`. NaN, infinities and marks for a missing
value are *exceptions*: a column of labels says which one stands where, or that a number does.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.codes.network.predictors import find_period
from mdlzip.coding import varints
from mdlzip.coding.siblings import Column, Selection, Siblings
from mdlzip.errors import DamagedError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.splitters.array.elements import FLOAT, MAX_FIELDS, Element, find_element, find_header
from mdlzip.splitters.interface import Caption, Hint, Split, Splitter
from mdlzip.splitters.quotients import find_decimals, scattered, split_numbers
from mdlzip.splitters.units import Units, as_floats, ordered
from mdlzip.views.interface import SideInfo, check_size

_MAX_EXCEPTIONS = 15
_FEWEST_BYTES = 1 << 12
# Many short columns of integers are nearly always records of mixed types, which other codes suit.
_FEW_FIELDS, _FIELD_BYTES = 8, 1 << 13
_NUMBER = np.zeros(1, np.int64)  # The label of a value that is no exception.


class _Field(NamedTuple):
    exceptions: int
    filled: int  # 1 if there is a number, which is ignored, at each exception too.
    units: Units


class Array(Splitter):
    """The one part is the header, each field's exceptions, and the bytes after the last row."""

    settings: ClassVar = {
        "width": 3,
        "kind": FLOAT,
        "big-endian": 1,
        "fields": MAX_FIELDS,
        "rows": MAX_BLOCK_BYTES,
        "header": MAX_BLOCK_BYTES,
    }
    layout: ClassVar = ("units",)

    @classmethod
    def proposals(cls, data: Bytes) -> list[Hint]:
        """The hint has the first field's decimals or size too, which tell like arrays apart."""
        if len(data) < _FEWEST_BYTES or not (found := find_element(data)):
            return []
        element, phase = found
        if element.kind != FLOAT and element.fields > max(_FEW_FIELDS, len(data) // _FIELD_BYTES):
            return []
        sample = np.unique(_integers(scattered(element.rows(data[phase:]), 64)[:, 0], element))
        decimals = find_decimals(sample, element.float_bytes).decimals
        # The sign is left out, since it is a guess that may change along one array.
        return [(*element._replace(kind=element.kind == FLOAT), decimals, _size(sample, element))]

    @classmethod
    def split(cls, data: Bytes, hint: Hint | None) -> Split:
        element, phase = find_element(data) or (Element(), 0)
        header = min(find_header(data, element, phase), len(data))
        rows = element.rows(data[header:])
        rest, numbers, columns = [data[:header]], list[int](), list[Integers]()
        for place in range(element.fields * bool(len(rows))):
            values = _integers(rows[:, place], element)
            exceptions, filled = _find_exceptions(values, element), 0
            if len(exceptions):
                labels = np.zeros(len(values), np.int64)
                for label, exception in enumerate(exceptions, 1):
                    labels[values == exception] = label
                is_number = labels == 0
                closed = values[is_number]
                values = closed[np.maximum(is_number.cumsum() - 1, 0)]
                # Closing the gaps would put the rows of an image out of line.
                filled = int(find_period(values, rows_only=True) > 0)
                values = values if filled else closed
                rest.append(_elements(exceptions, element).view(np.uint8))
                columns.append(labels)
            units, own = split_numbers(values, element.float_bytes)
            numbers += [2 * len(exceptions) + filled, *units.numbers()]
            columns += own
        rest.append(data[header + rows.nbytes :])
        settings = *element._replace(fields=element.fields * bool(len(rows))), len(rows), header
        side = SideInfo(settings, (varints.pack(np.array(numbers, np.int64)),))
        return Split(side, [np.concatenate(rest)], dict(enumerate(columns)))

    def __init__(self, side: SideInfo, parts: Sequence[Bytes]) -> None:
        *element, self._rows, self._header = side.settings
        self._element, self._fields = Element(*element), list[_Field]()
        if self._element.kind == FLOAT and self._element.width == 0:
            raise DamagedError("there are no floats of one byte")
        numbers, columns = iter(varints.unpack(side.layout[0], 1 << 62).tolist()), list[Column]()
        try:
            for _ in range(self._element.fields):
                exceptions, filled = divmod(next(numbers), 2)
                field = _Field(exceptions, filled, Units.read(numbers, self._element.float_bytes))
                rows = Selection(len(columns), _NUMBER) if exceptions and not filled else self._rows
                columns += [Column(1 + exceptions, self._rows)] * (exceptions > 0)
                columns += field.units.columns(rows)
                self._fields.append(field)
        except StopIteration:
            raise DamagedError("the array's units are cut short") from None
        self._tail = self._header + self._element.size * sum(f.exceptions for f in self._fields)
        if len(parts) != 1 or self._tail > len(parts[0]) or next(numbers, None) is not None:
            raise DamagedError("the array's part or units do not fit it")
        self.columns, self._rest = columns, parts[0]

    def join(self, siblings: Siblings, max_bytes: int) -> Bytes:
        element, rest, header = self._element, self._rest, self._header
        stop = header + self._rows * element.fields * element.size
        check_size(stop + len(rest) - self._tail, max_bytes)
        data = np.empty(stop + len(rest) - self._tail, np.uint8)
        data[:header], data[stop:] = rest[:header], rest[self._tail :]
        rows = data[header:stop].view(element.dtype).reshape(self._rows, element.fields)
        listed = rest[header : self._tail].view(element.dtype)
        columns = (siblings.values.pop(index) for index in range(len(self.columns)))
        for place, (exceptions, filled, units) in enumerate(self._fields):
            labels = next(columns) if exceptions else None
            values = _elements(units.join([next(columns) for _ in range(units.count)]), element)
            if labels is None:
                rows[:, place] = values
                continue
            rows[slice(None) if filled else labels == 0, place] = values
            marked = np.flatnonzero(labels)
            rows[marked, place], listed = listed[labels[marked] - 1], listed[exceptions:]
        return data

    def captions(self) -> list[Caption]:
        captions = [Caption("header and tail", "bytes")]
        for number, (exceptions, _, units) in enumerate(self._fields, 1):
            name = f"field {number}" if len(self._fields) > 1 else "values"
            captions += [Caption(f"{name} (exceptions)", "labels")] * (exceptions > 0)
            captions += units.captions(name, self._element.name)
        return captions


def _size(sample: Integers, element: Element) -> int:
    """About how many bytes the integers need."""
    return 0 if element.float_bytes else abs(int(sample[len(sample) // 2])).bit_length() // 16


def _integers(elements: Integers, element: Element) -> Integers:
    native = elements.astype(elements.dtype.newbyteorder("="), copy=False)
    return np.ascontiguousarray(ordered(native) if element.float_bytes else native, np.int64)


def _elements(values: Integers, element: Element) -> Integers:
    if element.float_bytes:
        values = ordered(values.astype(f"i{element.size}", copy=False))
    return values.astype(element.dtype, copy=False)


def _find_exceptions(values: Integers, element: Element) -> Integers:
    """What is not finite, and a common value that lies far beyond all the others."""
    sample = scattered(values, 1024)
    kinds, counts = np.unique(sample, return_counts=True)
    numbers = as_floats(kinds, element.float_bytes) if element.float_bytes else kinds
    is_exception = ~np.isfinite(numbers)
    if element.float_bytes:
        is_exception |= kinds == np.iinfo(f"i{element.size}").min
    usual = np.flatnonzero(~is_exception)
    if len(usual) > 8:
        low, second, *_, last_but_one, high = numbers[usual[[0, 1, -2, -1]]].tolist()
        for end, gap in ((usual[0], second - low), (usual[-1], high - last_but_one)):
            is_exception[end] = counts[end] > 1 and gap > 4 * (last_but_one - second)
    exceptions = kinds[is_exception][:_MAX_EXCEPTIONS]
    return exceptions if len(exceptions) < len(kinds) else exceptions[:0]
