"""All that lies between the items of a text view, as two layout strings.

The input is cut into groups: so many items with one separator between them, and then an ending. A
group's form is those three and whether it opens a sequence. Each form is spelled out once, and a
run of equal groups costs one number, so regular layout costs the same at any length.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding import varints
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.text.dictionary import Key, new_dictionary, number_of, same_bytes
from mdlzip.text.marks import FIRST, OPENS, item_end
from mdlzip.views.interface import check_size

LAYOUT = ("groups", "gaps")
_NEW_FORM = 0  # Other even codes name a known form, and odd ones repeat the group before.


def split_gaps(data: Bytes, marks: Bytes) -> tuple[Bytes, Bytes]:
    """The two layout strings for `data`, whose items are flagged in `marks`."""
    codes = np.empty(len(data), np.int32)
    room = 16
    while True:
        slots, forms, seed = new_dictionary(room)
        form_count, code_count = _find_groups(data, marks, slots, forms, seed, codes)
        if form_count <= room:
            break
        room *= 8
    forms = forms[:form_count]
    sizes = forms[:, 2::2] - forms[:, 1::2]
    described = np.column_stack((forms[:, 0], sizes)).reshape(-1)
    numbers = np.concatenate(([form_count], described, codes[:code_count]), dtype=np.int64)
    gaps = np.empty(sizes.sum(), np.uint8)
    _copy_gaps(data, forms, gaps)
    return varints.pack(numbers), gaps


@dataclass(frozen=True, eq=False)
class Gaps:
    """The two layout strings, checked. Run j is `repeats[j]` groups of the form `runs[j]`."""

    widths: Integers  # The number of items in each form.
    opens: Integers
    bounds: Integers  # Form f's separator starts at text[bounds[2f]], and its ending follows.
    text: Bytes
    runs: Integers
    repeats: Integers

    @classmethod
    def read(cls, groups: Bytes, text: Bytes, items: int) -> Self:
        """The gaps around so many items."""
        numbers = varints.unpack(groups, 2 * MAX_BLOCK_BYTES + 2)
        if len(numbers) == 0 or 3 * numbers[0] >= len(numbers):
            raise DamagedError("the layout lacks some of its forms")
        forms = numbers[1 : 1 + 3 * numbers[0]].reshape(-1, 3)
        bounds = np.concatenate(([0], forms[:, 1:].cumsum()))
        if bounds[-1] != len(text):
            raise DamagedError("the layout's forms do not fit its gaps")
        widths, codes = forms[:, 0] >> 1, numbers[1 + forms.size :]
        runs, repeats = np.empty((2, len(codes) - np.count_nonzero(codes & 1)), np.int32)
        if items > MAX_BLOCK_BYTES or not _read_runs(codes, widths, items, runs, repeats):
            raise DamagedError("the layout does not fit the number of symbols")
        return cls(widths, forms[:, 0] & 1, bounds, text, runs, repeats)

    def sequence_ends(self, most: int) -> Integers:
        """How many items lie before the end of each sequence, of which there may be `most`."""
        opened = self.opens[self.runs] * self.repeats
        if opened.sum() > most:
            raise DamagedError("the layout has too many sequences")
        ends = np.empty(opened.sum() + 1, np.int64)
        _find_starts(self.widths, self.opens, self.runs, self.repeats, ends)
        return ends[1:] if len(ends) > 1 and ends[0] == 0 else ends

    def join(self, values: Integers, spellings: Bytes, bounds: Integers, max_bytes: int) -> Bytes:
        """Put the gaps around the items, where value v is spellings[bounds[v] : bounds[v + 1]]."""
        sizes = np.diff(self.bounds)
        form_bytes = np.maximum(self.widths - 1, 0) * sizes[::2] + sizes[1::2]
        # In floats nothing can overflow, and every sum that passes the check is exact.
        size_bytes = (form_bytes[self.runs] * self.repeats.astype(float)).sum()
        size_bytes += _spelled_bytes(values, bounds)
        check_size(int(size_bytes), max_bytes)
        out = np.empty(int(size_bytes), np.uint8)
        forms = self.widths, self.bounds, self.text
        _interleave(values, spellings, bounds, forms, self.runs, self.repeats, out)
        return out


@step
def _gap_end(marks: Bytes, at: int) -> int:
    while at < len(marks) and not marks[u64(at)] & (FIRST | OPENS):
        at += 1
    return at


@step
def _next_group(data: Bytes, marks: Bytes, at: int) -> Key:
    """The longest group from `at`: 2 × width + opens, then its separator and its ending."""
    opens = 1 if marks[at] & OPENS else 0
    if not marks[at] & FIRST:
        return opens, at, at, at, _gap_end(marks, at + 1)
    width = separator_start = separator_stop = 0
    while True:
        gap = item_end(marks, at)
        at = _gap_end(marks, gap)
        width += 1
        if at == len(marks) or marks[u64(at)] & OPENS:
            break
        if width == 1:
            separator_start, separator_stop = gap, at
        elif not same_bytes(data, gap, at, separator_start, separator_stop):
            break
    return 2 * width + opens, separator_start, separator_stop, gap, at


@kernel
def _find_groups(
    data: Bytes, marks: Bytes, slots: Integers, forms: Integers, seed: int, codes: Integers
) -> tuple[int, int]:
    """Fill `forms` and `codes`, and count them. Stop at the first form that does not fit."""
    at = form_count = code_count = i64(0)
    previous = -1
    while at < len(data) and form_count <= len(forms):
        group = _next_group(data, marks, at)
        form = number_of(data, group, slots, forms, seed, form_count)
        if form == previous and codes[code_count - 1] & 1:
            codes[code_count - 1] += 2
        else:
            new = form == form_count
            codes[code_count] = 1 if form == previous else _NEW_FORM if new else 2 * form + 2
            code_count += 1
            form_count += new
        previous = form if group[0] >= 2 else -1  # A group without items is never repeated.
        at = group[4]
    return form_count, code_count


@step
def copy_bytes(source: Bytes, start: int, stop: int, out: Bytes, size: int) -> int:
    """Append source[start:stop] to the `size` bytes in `out`, and give the new size."""
    while start < stop:
        out[u64(size)] = source[u64(start)]
        start += 1
        size += 1
    return size


@kernel
def _copy_gaps(data: Bytes, forms: Integers, gaps: Bytes) -> None:
    size = i64(0)
    for f in range(len(forms)):
        size = copy_bytes(data, i64(forms[f, 1]), i64(forms[f, 2]), gaps, size)
        size = copy_bytes(data, i64(forms[f, 3]), i64(forms[f, 4]), gaps, size)


@kernel
def _read_runs(
    codes: Integers, widths: Integers, items: int, runs: Integers, repeats: Integers
) -> bool:
    """Whether `codes` are well formed and place exactly so many items."""
    known = count = width = 0
    for code in codes:
        if code & 1:
            groups = code // 2 + 1
            if width == 0 or groups * width > items:
                return False
            repeats[count - 1] += groups
        else:
            groups, form = 1, known if code == _NEW_FORM else code // 2 - 1
            known += 1 if code == _NEW_FORM else 0
            if form >= known or form >= len(widths):
                return False
            runs[count], repeats[count], width = form, 1, widths[form]
            count += 1
        items -= groups * width
    return items == 0


@kernel
def _find_starts(
    widths: Integers, opens: Integers, runs: Integers, repeats: Integers, starts: Integers
) -> None:
    """How many items come before each group that opens a sequence, and then how many in all."""
    items = count = 0
    for j in range(len(runs)):
        width = widths[runs[j]]
        for group in range(repeats[j] * opens[runs[j]]):
            starts[count] = items + group * width
            count += 1
        items += repeats[j] * width
    starts[count] = items


@kernel
def _spelled_bytes(values: Integers, bounds: Integers) -> int:
    size = 0
    for value in values:
        size += bounds[u64(i64(value) + 1)] - bounds[u64(value)]
    return size


@kernel
def _interleave(
    values: Integers,
    spellings: Bytes,
    bounds: Integers,
    forms: tuple[Integers, Integers, Bytes],
    runs: Integers,
    repeats: Integers,
    out: Bytes,
) -> None:
    widths, text_bounds, text = forms
    size = item = i64(0)
    for j in range(len(runs)):
        form = i64(runs[j])
        separator, ending = text_bounds[2 * form], text_bounds[2 * form + 1]
        for _ in range(repeats[j]):
            for place in range(widths[form]):
                if place > 0:
                    size = copy_bytes(text, separator, ending, out, size)
                value = i64(values[u64(item)])
                size = copy_bytes(spellings, bounds[u64(value)], bounds[u64(value + 1)], out, size)
                item += 1
            size = copy_bytes(text, ending, text_bounds[2 * form + 2], out, size)
