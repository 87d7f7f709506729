"""From cells to a split: the templates, the list of fields, and the values of every column."""

from itertools import pairwise

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding import varints
from mdlzip.kernels import kernel
from mdlzip.splitters.interface import Split
from mdlzip.splitters.quotients import split_numbers
from mdlzip.splitters.records.cells import (
    END_OF_RECORD,
    FIRST,
    LAST,
    TAG,
    Cutting,
    Numbered,
    find_distinct,
    find_shapes,
    parent_and_column,
)
from mdlzip.splitters.records.numerals import Numerals, find_numerals
from mdlzip.splitters.records.slots import (
    AS_TEXT,
    SCALE,
    SLOT_COLUMN,
    Slots,
    choose_slots,
    put_numeral,
)
from mdlzip.splitters.records.templates import END, put_field, put_text
from mdlzip.views.interface import SideInfo

_LONGEST_DIRECTIVES = 64  # Of one numeral, in bytes.
_FREQUENT = 4  # Rarer labels come last, in order of appearance, so that a new one is "the next".
_OWN_PART_BYTES = 1 << 14  # So long a dictionary is better off with a hypothesis of its own.


def encode(data: Bytes, cells: Cutting) -> Split:
    nodes, record_ends = find_shapes(data, cells.items)
    distinct, cell_numbers = find_distinct(data, cells.items)
    numerals = find_numerals(data, distinct.keys, cells.decimal_comma)
    slots = choose_slots(distinct, numerals, cells.lines)
    del cells
    used = np.bincount(slots.of_numerals + 1, minlength=len(slots.settled) + 1)[1:] > 0
    column_fields, slot_fields = _number_fields(
        distinct.keys[:, TAG], slots.settled[:, SLOT_COLUMN], used
    )
    field_count = 1 + max(column_fields.max(initial=0), slot_fields.max(initial=0))

    # First a template for each shape and each different cell. Then the different templates.
    shapes, shape_numbers = np.unique(record_ends, return_inverse=True)
    items = np.empty((len(shapes) + len(distinct.keys), 3), np.int32)
    text = np.empty(8 * len(data) + 16 + _LONGEST_DIRECTIVES * (len(numerals.values) + 1), np.uint8)
    size = _write_shapes(
        data, nodes.keys, shapes, column_fields, np.empty(len(nodes.keys), np.int64), text, items
    )
    _write_cells(
        data,
        distinct.keys,
        numerals,
        slots,
        (column_fields, slot_fields),
        text,
        size,
        items[len(shapes) :],
    )
    templates, template_numbers = find_distinct(text, items)
    uses = np.bincount(
        template_numbers, np.append(np.bincount(shape_numbers), distinct.counts)
    ).astype(np.int64)
    owners = templates.keys[:, TAG]
    order = np.lexsort((-uses * (uses >= _FREQUENT), owners))
    sizes = np.bincount(owners, minlength=field_count)
    labels = np.empty(len(order), np.int64)
    labels[order] = np.arange(len(order)) - (sizes.cumsum() - sizes)[owners[order]]
    labels = labels.take(template_numbers)

    cell_fields = np.where(sizes > 1, np.arange(field_count), 0)[items[len(shapes) :, 2]]
    numeral_fields = np.append(slot_fields, 0)[slots.of_numerals]
    sources = cell_fields, labels[len(shapes) :], numerals.firsts, numeral_fields, numerals.values
    values = _deal(cell_numbers, distinct, sources, field_count)
    values[0] = labels.take(shape_numbers)
    scales = dict(zip(slot_fields.tolist(), slots.settled[:, SCALE].tolist(), strict=True))
    listed, columns = _list_fields(sizes.tolist(), values, scales)
    side = SideInfo((len(record_ends), len(data)), (varints.pack(np.array(listed, np.int64)),))
    return Split(side, _gather_parts(text, templates.keys[order]), columns)


def uncut(data: Bytes) -> Cutting:
    """One record with no cells. Its template is at most twice as long as the text."""
    return Cutting(np.array([(len(data), len(data), END_OF_RECORD)], np.int32))


def _number_fields(
    cell_columns: Integers, slot_columns: Integers, used: Integers
) -> tuple[Integers, Integers]:
    """After field 0, each column that has cells and then its slots. An unused slot gets 0."""
    present = np.bincount(cell_columns) > 0
    fields_in = present + np.bincount(slot_columns[used], minlength=len(present))
    column_fields = 1 + fields_in.cumsum() - fields_in
    return column_fields * present, (present.cumsum()[slot_columns] + used.cumsum()) * used


@kernel
def _write_shapes(
    data: Bytes,
    nodes: Integers,
    shapes: Integers,
    column_fields: Integers,
    path: Integers,
    text: Bytes,
    items: Integers,
) -> int:
    size = 0
    for shape in range(len(shapes)):
        node, depth, start = i64(shapes[shape]), 0, size
        while node >= 0:
            path[depth], node, depth = node, parent_and_column(nodes[node, TAG])[0], depth + 1
        for place in range(depth - 1, -1, -1):
            key = nodes[path[place]]
            size, column = (
                put_text(data, key[FIRST], key[LAST], text, size),
                parent_and_column(key[TAG])[1],
            )
            if column != END_OF_RECORD:
                size = put_field(column_fields[column], text, size)
        items[shape, 0], items[shape, 1], items[shape, 2] = start, size, 0
    return size


@kernel
def _write_cells(
    data: Bytes,
    cells: Integers,
    numerals: Numerals,
    slots: Slots,
    fields: tuple[Integers, Integers],
    text: Bytes,
    size: int,
    items: Integers,
) -> None:
    column_fields, slot_fields = fields
    for cell in range(len(cells)):
        start, at = size, i64(cells[cell, FIRST])
        for numeral in range(numerals.firsts[cell], numerals.firsts[cell + 1]):
            slot = slots.of_numerals[numeral]
            if slot != AS_TEXT:
                size = put_text(data, at, i64(numerals.spans[numeral, 0]), text, size)
                size = put_numeral(
                    data, numerals, numeral, slots.settled[slot], slot_fields[slot], text, size
                )
                at = i64(numerals.spans[numeral, 1])
        size = put_text(data, at, i64(cells[cell, LAST]), text, size)
        items[cell, 0], items[cell, 1], items[cell, 2] = (
            start,
            size,
            column_fields[cells[cell, TAG]],
        )


# For each different cell, its field and label, and its first numeral. For each of those, its field
# and value. A field of 0 takes nothing.
_Sources = tuple[Integers, Integers, Integers, Integers, Integers]


def _deal(
    cell_numbers: Integers, distinct: Numbered, sources: _Sources, fields: int
) -> list[Integers]:
    """The values of each field."""
    cell_fields, _, firsts, numeral_fields, _ = sources
    lengths = np.bincount(cell_fields, distinct.counts, fields)
    lengths += np.bincount(numeral_fields, distinct.counts.repeat(np.diff(firsts)), fields)
    lengths[0] = 0
    stops = lengths.astype(np.int64).cumsum()
    pool = np.empty(stops[-1], np.int64)
    _deal_cells(cell_numbers, sources, np.append(0, stops[:-1]), pool)
    return [pool[start:stop] for start, stop in pairwise([0, *stops.tolist()])]


@kernel
def _deal_cells(
    cell_numbers: Integers, sources: _Sources, cursors: Integers, pool: Integers
) -> None:
    cell_fields, labels, firsts, numeral_fields, values = sources
    for cell in cell_numbers:
        field = cell_fields[u64(cell)]
        if field:
            pool[u64(cursors[u64(field)])] = labels[u64(cell)]
            cursors[u64(field)] += 1
        for numeral in range(firsts[u64(cell)], firsts[u64(cell + 1)]):
            field = numeral_fields[u64(numeral)]
            if field:
                pool[u64(cursors[u64(field)])] = values[u64(numeral)]
                cursors[u64(field)] += 1


def _list_fields(
    sizes: list[int], values: list[Integers], scales: dict[int, int]
) -> tuple[list[int], dict[int, Integers]]:
    """The numbers that describe the fields, and the values of the columns that are sent."""
    listed, columns, count = [], dict[int, Integers](), 0
    for field, size in enumerate(sizes):
        listed.append(size)
        own = [values[field]]
        if size == 0:
            units, own = split_numbers(values[field], places=scales[field])
            listed += units.numbers()
            # The pool is held in any case, so the first column may as well lie in it.
            values[field][:], own[0] = own[0], values[field]
        columns |= dict(enumerate(own, count)) if size != 1 else {}
        count += len(own)
    return listed, columns


def _gather_parts(text: Bytes, templates: Integers) -> list[Bytes]:
    """The templates in order, cut around each long dictionary."""
    stops = (templates[:, LAST] - templates[:, FIRST] + 1).cumsum()
    joined = np.empty(stops[-1], np.uint8)
    _gather(text, templates, joined)
    field_stops = stops[np.append(np.flatnonzero(np.diff(templates[:, TAG])), len(stops) - 1)]
    is_long = np.diff(field_stops, prepend=0) >= _OWN_PART_BYTES
    cuts = [0]
    for stop in field_stops[:-1][is_long[:-1] | is_long[1:]].tolist():
        if min(stop - cuts[-1], len(joined) - stop) >= _OWN_PART_BYTES // 8:
            cuts.append(stop)
    return np.split(joined, cuts[1 : 1 << 10])


@kernel
def _gather(text: Bytes, templates: Integers, joined: Bytes) -> None:
    size = 0
    for template in templates:
        for at in range(template[FIRST], template[LAST]):
            joined[u64(size)] = text[u64(at)]
            size += 1
        joined[u64(size)] = END
        size += 1
