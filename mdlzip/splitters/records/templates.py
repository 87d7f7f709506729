"""The language of templates, and turning it into steps that a kernel can follow.

A template is text up to a line feed. In it, FIELD and a field's number stand for that field's next
value: a label's template, or a number, which the *directives* after it print. A directive is
ESCAPE, a letter, and its settings, each one byte that counts from "0".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step

FIELD, ESCAPE, END = 1, 2, 10
ZERO = ord("0")
MAX_DIGITS, MAX_NESTING = 18, 3
SLACK = 64  # Text is copied in whole vectors, so each array of it has this much to spare.

# DECIMAL has a width, a scale, its fewest decimals and its point. The next three have a width.
INTEGER, DECIMAL, CLOCK, HEX, UPPER_HEX, ADDRESS = b"dfcxXi"
# TIME has a scale, and reads the number as a time whose parts the others print.
TIME, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION = b"TYmDHMSu"
SHORT_MONTH, SHORT_DAY, SHORT_HOUR, SPACED_DAY, MONTH_NAME, WEEKDAY = b"ojkeba"
POINTS = np.frombuffer(b".,", np.uint8)

_SETTINGS = np.full(256, -1, np.int64)  # How many each directive has.
_SETTINGS[list(b"diYmDHMSojkeba")] = 0
_SETTINGS[list(b"cxXTu")] = 1
_SETTINGS[DECIMAL] = 4

# A step takes a field's next value if it names one, then does its directive, and copies its text.
STEP_FIELD, DIRECTIVE, SETTINGS, TEXT_START, TEXT_STOP, STEP_SIZE = range(6)
NO_FIELD = NOTHING = 0


@step
def put_text(data: Bytes, start: int, stop: int, out: Bytes, size: int) -> int:
    """Append data[start:stop] to a template. An escaped byte counts from "0", as a setting does."""
    for at in range(start, stop):
        byte = data[u64(at)]
        special = (byte == FIELD) | (byte == ESCAPE) | (byte == END)
        out[u64(size)] = ESCAPE
        size += i64(special)
        out[u64(size)] = byte + ZERO * i64(special)
        size += 1
    return size


@step
def put_field(field: int, out: Bytes, size: int) -> int:
    """Six bits a byte, lowest first, counted from 192 if more follow and from 128 if not."""
    out[u64(size)] = FIELD
    while field >= 64:
        size += 1
        out[u64(size)], field = 192 + (field & 63), field >> 6
    out[u64(size + 1)] = 128 + field
    return size + 2


@step
def put_directive(letter: int, settings: int, out: Bytes, size: int) -> int:
    """`settings` has a byte for each, the first lowest."""
    out[u64(size)], out[u64(size + 1)] = ESCAPE, letter
    for place in range(_SETTINGS[letter]):
        out[u64(size + 2 + place)] = ZERO + (settings >> 8 * place & 255)
    return size + 2 + _SETTINGS[letter]


@dataclass(frozen=True, eq=False)
class Program:
    """Template t is the steps from `firsts[t]` to `firsts[t + 1]`. Its first step is only text."""

    source: Bytes
    text: Bytes
    steps: Integers
    firsts: Integers
    first_templates: Integers  # Of each field, and then their number.

    @classmethod
    def read(cls, parts: Sequence[Bytes], sizes: list[int]) -> Self:
        """For fields with so many labels each, or 0 for numbers."""
        source = np.concatenate([np.empty(0, np.uint8), *parts])
        if sum(sizes) != np.count_nonzero(source == END) or source[-1] != END:
            raise DamagedError("the templates do not match their fields")
        text, firsts = np.empty(len(source) + SLACK, np.uint8), np.empty(sum(sizes) + 1, np.int32)
        steps = np.empty((np.count_nonzero(source <= ESCAPE) + len(firsts), STEP_SIZE), np.int32)
        first_templates = np.cumsum([0, *sizes])
        if not _compile(source, first_templates, text, steps, firsts):
            raise DamagedError("a template is malformed")
        return cls(source, text, steps[: firsts[-1]], firsts, first_templates)

    def users(self) -> Iterator[tuple[int, Integers]]:
        """For each field, the one whose templates use it, and their labels, once for each use."""
        uses = np.flatnonzero(self.steps[:, STEP_FIELD])
        uses = uses[self.steps[uses, STEP_FIELD].argsort(kind="stable")]
        fields, templates = (
            self.steps[uses, STEP_FIELD],
            self.firsts.searchsorted(uses, "right") - 1,
        )
        owners = self.first_templates.searchsorted(templates, "right") - 1
        labels = templates - self.first_templates[owners]
        bounds = fields.searchsorted(np.arange(1, len(self.first_templates))).tolist()
        depths, parents = [0], owners.tolist()
        yield 0, labels[:0]
        for field, (start, stop) in enumerate(pairwise(bounds), 1):
            if start == stop or not parents[start] == parents[stop - 1] < field:
                raise DamagedError("a field is not used by exactly one earlier field")
            depths.append(depths[parents[start]] + 1)
            if depths[-1] > MAX_NESTING:
                raise DamagedError("fields are nested too deeply")
            yield parents[start], labels[start:stop]


@kernel
def _compile(
    source: Bytes, first_templates: Integers, text: Bytes, steps: Integers, firsts: Integers
) -> bool:
    """`source` ends with END, which no number, letter or setting can be."""
    at = size = count = 0
    for template in range(len(firsts) - 1):
        firsts[template] = count
        count, has_number = _begin_step(steps, count, NO_FIELD, size), False
        while source[u64(at)] != END:
            byte, at = i64(source[u64(at)]), at + 1
            letter = i64(source[u64(at)])
            if byte == FIELD:
                field, at = _read_field(source, at)
                if not 0 < field < len(first_templates) - 1:
                    return False
                count = _begin_step(steps, count, field, size)
                has_number = first_templates[field] == first_templates[field + 1]
            elif byte != ESCAPE or letter - ZERO in (FIELD, ESCAPE, END):
                text[u64(size)] = letter - ZERO if byte == ESCAPE else byte
                size, at = size + 1, at + i64(byte == ESCAPE)
                steps[count - 1, TEXT_STOP] = size
            else:
                settings = _read_settings(source, at + 1, letter)
                if settings < 0 or not has_number:
                    return False
                last, at = steps[count - 1], at + 1 + _SETTINGS[letter]
                follows = last[DIRECTIVE] != NOTHING or last[TEXT_START] < size
                # Only a step that takes a value may print nothing, or the work has no bound.
                if follows if letter == TIME else _SETTINGS[letter] > 0 and settings & 255 == 0:
                    return False
                if follows:
                    count = _begin_step(steps, count, NO_FIELD, size)
                steps[count - 1, DIRECTIVE], steps[count - 1, SETTINGS] = letter, settings
        at += 1
    firsts[-1] = count
    return True


@step
def _begin_step(steps: Integers, count: int, field: int, size: int) -> int:
    steps[count, STEP_FIELD], steps[count, DIRECTIVE], steps[count, SETTINGS] = field, NOTHING, 0
    steps[count, TEXT_START] = steps[count, TEXT_STOP] = size
    return count + 1


@step
def _read_field(source: Bytes, at: int) -> tuple[int, int]:
    """The field, or 0 if it is malformed, and where its number ends."""
    field = 0
    for place in range(3):
        byte = i64(source[at + place])
        field |= (byte & 63) << 6 * place
        if byte < 192:
            return field * i64(byte >= 128), at + place + 1
    return 0, at


@step
def _read_settings(source: Bytes, at: int, letter: int) -> int:
    """A byte for each, or −1 if they are malformed."""
    settings = 0
    for place in range(_SETTINGS[letter]):
        setting = i64(source[at + place]) - ZERO
        if not 0 <= setting <= (MAX_DIGITS if place < 3 else len(POINTS) - 1):
            return -1
        settings |= setting << 8 * place
    return settings if _SETTINGS[letter] >= 0 else -1
