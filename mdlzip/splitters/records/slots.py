"""Which slots become columns of numbers, and the usual spelling of each.

A numeral whose slot does not stays in its cell's text. A spelling that is not the usual one makes
a template of its own, so a tidy column has one template and an odd cell costs one label.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding.keys import in_order_of_appearance
from mdlzip.kernels import kernel, step
from mdlzip.splitters.records import templates as t
from mdlzip.splitters.records.cells import MAX_COLUMNS, TAG, Numbered
from mdlzip.splitters.records.expansion import TENS, digit_count
from mdlzip.splitters.records.numerals import (
    CONTINUED,
    DATE_BYTES,
    DECIMALS,
    DIGITS,
    KIND,
    OWN_SCALE,
    PADDED,
    POINT,
    Numerals,
)
from mdlzip.splitters.records.templates import MAX_DIGITS, put_directive, put_field
from mdlzip.splitters.records.times import FORMATS

AS_TEXT = -1
# What is settled for each slot that is kept.
SLOT_COLUMN, SCALE, WIDTH, FEWEST, SLOT_POINT, IS_CLOCK, _DIGITS, _LAST_VALUE, _SETTLED = range(9)
_WIDTHS, _FEWEST, _DECIMALS, _SIGNIFICANT = range(4)  # What the numerals are counted by.

_FEWEST_KINDS, _FEWEST_USES = 4, 8  # A slot with fewer cannot pay for a model.
_FEW_SHAPES = 6
_RARE = 4  # Cells that occur fewer times than this on average gain little from a dictionary.
_SHAPE_SHARE = 0.8  # Text whose cells keep more than this share of their variety is no number.
_USUAL_SHARE = 0.995  # The few with still more digits stay text, so as not to pad all the others.
_FLOATING_DIGITS = 0.3  # What scaling each value apart must save, since it hides their order.
_CLOCK_KINDS = 100  # So many different numbers with no minute past 59 are not chance.


class Slots(NamedTuple):
    of_numerals: Integers  # Each one's slot among those kept, or AS_TEXT.
    settled: Integers


def choose_slots(cells: Numbered, numerals: Numerals, lines: bool) -> Slots:
    """Also brings `numerals.values` to their slots' scales."""
    slots, count = in_order_of_appearance(numerals.slots)
    tallies = np.zeros((count, 4), np.int64)
    _tally(cells.keys, cells.counts, numerals, slots, tallies)
    columns, uses, kinds, _ = tallies.T
    typed = np.ones(1, np.bool) if lines else _typed_columns(cells, numerals)
    kept = np.flatnonzero(typed[columns] & (uses >= _FEWEST_USES) & (kinds >= _FEWEST_KINDS))
    kept = np.sort(kept[np.argsort(-uses[kept], kind="stable")[:MAX_COLUMNS]])
    kept = kept[columns[kept].argsort(kind="stable")]
    places = np.full(count, AS_TEXT, np.int32)
    places[kept] = np.arange(len(kept))
    found = Slots(places.take(slots), np.zeros((len(kept), _SETTLED), np.int64))
    found.settled[:, SLOT_COLUMN] = columns[kept]
    votes = np.zeros((len(kept), 4, MAX_DIGITS + 2), np.int64)
    _survey(numerals, found, votes)
    _settle(found.settled, votes)
    _rescale(numerals, found)
    return found


def _typed_columns(cells: Numbered, numerals: Numerals) -> Integers:
    """Numbers alone, or cells that are too varied for a dictionary but alike apart from numbers."""
    columns = cells.keys[:, TAG]
    kinds, uses = np.bincount(columns), np.bincount(columns, cells.counts)
    numerals_in = np.bincount(columns, np.diff(numerals.firsts))
    shapes, count = in_order_of_appearance(numerals.shapes)
    column_of_shape = np.zeros(count, np.int64)
    column_of_shape[shapes] = columns
    shapes_in = np.bincount(column_of_shape, minlength=len(kinds))
    plain = (shapes_in <= _FEW_SHAPES + kinds / 100) & (numerals_in <= 1.05 * kinds)
    return plain | ((uses < _RARE * kinds) & (shapes_in < _SHAPE_SHARE * kinds))


@kernel
def _tally(
    keys: Integers, counts: Integers, numerals: Numerals, slots: Integers, tallies: Integers
) -> None:
    """For each slot: its column, its uses, how often its value changes, and its last value."""
    for cell in range(len(counts)):
        for numeral in range(numerals.firsts[cell], numerals.firsts[cell + 1]):
            tally, value = tallies[slots[numeral]], numerals.values[numeral]
            tally[2] += i64(tally[1] == 0 or tally[3] != value)
            tally[0], tally[1], tally[3] = keys[cell, TAG], tally[1] + counts[cell], value


@kernel
def _survey(numerals: Numerals, slots: Slots, votes: Integers) -> None:
    """A numeral votes for each width, and each fewest decimals, that would spell it as it is."""
    for numeral in range(len(numerals.values)):
        slot = i64(slots.of_numerals[numeral])
        if slot == AS_TEXT:
            continue
        note, own, value = numerals.notes[numeral], slots.settled[slot], numerals.values[numeral]
        own[SLOT_POINT] |= note[POINT]
        is_whole = note[KIND] == t.DECIMAL and not note[DECIMALS] + note[CONTINUED]
        if is_whole and 0 <= value <= 2400 and value % 100 < 60:
            own[IS_CLOCK] += i64(value > 100 and value != own[_LAST_VALUE])
        else:
            own[IS_CLOCK] = -len(numerals.values)
        own[_LAST_VALUE] = value
        votes[slot, _DECIMALS, note[DECIMALS]] += 1
        if note[KIND] != t.TIME:
            _vote(votes[slot, _WIDTHS], i64(note[DIGITS]), _is_padded(note))
            _vote(votes[slot, _FEWEST], i64(note[DECIMALS]), _keeps_zeros(note, value))
        if note[KIND] == t.DECIMAL:
            votes[slot, _SIGNIFICANT, digit_count(u64(abs(value)))] += 1


def _settle(settled: Integers, votes: Integers) -> None:
    """A column is scaled to its decimals, or to its significant digits if that pads fewer."""
    agreeing = votes[:, [_WIDTHS, _FEWEST], : MAX_DIGITS + 1].cumsum(axis=2)
    settled[:, WIDTH] = 1 + agreeing[:, 0, 1:].argmax(axis=1)
    settled[:, FEWEST] = agreeing[:, 1].argmax(axis=1)
    settled[:, IS_CLOCK] = settled[:, IS_CLOCK] >= _CLOCK_KINDS
    votes[:, _SIGNIFICANT, 0] = 0  # Zero has none.
    counts, digits = votes[:, [_DECIMALS, _SIGNIFICANT]], np.arange(votes.shape[2])
    totals = counts.sum(axis=2)
    most = (counts.cumsum(axis=2) >= _USUAL_SHARE * totals[..., None]).argmax(axis=2)
    padding = (counts * np.maximum(most[..., None] - digits, 0)).sum(axis=2) / np.maximum(totals, 1)
    floating = (padding[:, 0] > padding[:, 1] + _FLOATING_DIGITS) & (
        totals[:, 1] > totals[:, 0] / 2
    )
    settled[:, SCALE], settled[:, _DIGITS] = most[:, 0] * ~floating, most[:, 1] * floating


@kernel
def _rescale(numerals: Numerals, slots: Slots) -> None:
    for numeral in range(len(numerals.values)):
        slot = i64(slots.of_numerals[numeral])
        if slot == AS_TEXT:
            continue
        note, own, value = numerals.notes[numeral], slots.settled[slot], numerals.values[numeral]
        digits, padding = digit_count(u64(abs(value))), own[SCALE] - i64(note[DECIMALS])
        if own[_DIGITS]:
            padding = (own[_DIGITS] - digits) * i64(value != 0)
        note[OWN_SCALE] = scale = i64(note[DECIMALS]) + max(padding, 0)
        if padding < 0 or (padding > 0 and max(digits + padding, scale) > MAX_DIGITS):
            slots.of_numerals[numeral] = AS_TEXT
        else:
            value -= value // 100 * 40 * own[IS_CLOCK]
            numerals.values[numeral] = value * i64(TENS[padding])


@step
def _is_padded(note: Bytes) -> bool:
    """Whether no narrower width would do. The rest of a long numeral keeps its own."""
    return (note[PADDED] > 0 and note[DIGITS] > 1) or note[CONTINUED] & 1 > 0


@step
def _keeps_zeros(note: Bytes, value: int) -> bool:
    return note[DECIMALS] > 0 and (value % 10 == 0 or note[CONTINUED] > 1)


@step
def _vote(votes: Integers, most: int, only: bool) -> None:
    """Votes are kept as their changes from one choice to the next."""
    votes[most * i64(only)] += 1
    votes[most + 1] -= 1


@step
def put_numeral(
    data: Bytes, numerals: Numerals, numeral: int, own: Integers, field: int, out: Bytes, size: int
) -> int:
    """Append the piece of template that prints a numeral from `field`."""
    note, scale = numerals.notes[numeral], i64(numerals.notes[numeral, OWN_SCALE])
    kind, digits, decimals = i64(note[KIND]), i64(note[DIGITS]), i64(note[DECIMALS])
    size = put_field(field, out, size)
    if kind == t.TIME:
        return _put_time(data, numerals.spans[numeral], note, scale, out, size)
    width = digits if _is_padded(note) or digits < own[WIDTH] else own[WIDTH]
    written = numerals.values[numeral] // i64(TENS[scale - decimals])
    fewest = decimals if _keeps_zeros(note, written) or decimals < own[FEWEST] else own[FEWEST]
    point = i64(note[POINT]) if decimals else own[SLOT_POINT]
    if kind == t.HEX and (note[POINT] or own[SLOT_POINT]) == 1:
        kind = t.UPPER_HEX
    if kind == t.DECIMAL and (own[IS_CLOCK] or (width == 1 and scale == 0)):
        kind = t.CLOCK if own[IS_CLOCK] else t.INTEGER
    return put_directive(kind, width | scale << 8 | fewest << 16 | point << 24, out, size)


@step
def _put_time(data: Bytes, span: Integers, note: Bytes, scale: int, out: Bytes, size: int) -> int:
    size = _put_format(note[DIGITS], out, put_directive(t.TIME, scale, out, size))
    out[u64(size)] = data[span[0] + note[DATE_BYTES] * i64(note[POINT] > 0)]
    size = _put_format(note[POINT], out, size + i64(note[DIGITS] > 0 and note[POINT] > 0))
    if note[DECIMALS]:
        out[u64(size)] = data[span[1] - note[DECIMALS] - 1]
        size = put_directive(t.FRACTION, i64(note[DECIMALS]), out, size + 1)
    return size


@step
def _put_format(number: int, out: Bytes, size: int) -> int:
    for byte in FORMATS[number]:
        out[u64(size)] = byte
        size += i64(byte > 0)
    return size
