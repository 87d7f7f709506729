"""Part two: a stream of tokens, each coded with its cell's table, and the offsets as plain bits.

What the siblings add to each value's prediction, key and cell is worked out first, a column at a
time. The loop over the values then follows only the column's own past.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.codes.network.bins import Bins, bin_of, put_offset, start_of, take_offset
from mdlzip.codes.network.plan import (
    HISTORY,
    OWN,
    SCALE,
    Feature,
    Plan,
    half_octaves,
    level,
    settled,
    signal,
)
from mdlzip.codes.network.recall import rank_of, remember
from mdlzip.codes.network.tables import Tables
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.keys import NO_KEYS, key_at, number_keys
from mdlzip.coding.symbols import Shape
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel, step

_VALUE_WORK, _TERM_WORK = 40, 5  # For each value, in the units of `Budget`.
_FAVOURITE = rc.TOTAL * 3 // 4  # A rarer token would be guessed wrong too often.
_NO_SUMS, _NO_CELLS = np.empty(0, np.int64), np.empty(0, np.uint16)
_FIELDS = len(Feature._fields) + 1  # A feature, and the stride of its levels among the cells.
_KIND, _, _LAG, _OTHER_LAG, _LOW, _SHIFT, _LEVELS, _STRIDE = range(_FIELDS)


class _Walk(NamedTuple):
    """A plan as the kernels want it. An array with a value for each row is empty if not needed."""

    sums: Integers  # Of the siblings' terms.
    keys: Integers
    cells: Integers  # As far as the siblings settle them.
    rows: Integers  # Of `recall`.
    terms: Integers  # The lag and weight of each of the column's own.
    features: Integers  # Its own, a row each.
    keyed_weight: int
    intercept: int
    precision: int
    depth: int
    own_keys: int  # How many labels there are, if the one before is the key.
    fresh: int
    first_bin: int
    bins: Bins


def _prepare(plan: Plan, shape: Shape) -> _Walk:
    def given(source: int) -> Integers:
        assert shape.place
        return shape.place.siblings.aligned(source, shape.place.index)

    sums, cells, own_terms, own_features, keyed_weight = _NO_SUMS, _NO_CELLS, [], [], 0
    for source, lag, weight in plan.predictor.terms:
        if source != OWN:
            sums = sums if len(sums) else np.zeros(shape.n, np.int64)
            _add_term(given(source), lag, weight, sums)
        elif lag:
            own_terms += [lag, weight]
        else:
            keyed_weight = weight
    stride = 1
    for feature in reversed(plan.features):
        if feature.source == OWN:
            own_features += [*feature, stride]
        else:
            cells = cells if len(cells) else np.zeros(shape.n, np.uint16)
            _add_levels(given(feature.source), feature, stride, cells)
        stride *= feature.levels

    own_keys = shape.m * (OWN in plan.recall.keys)
    keys, count = NO_KEYS, max(own_keys, 1)
    if plan.recall.keys and not own_keys:
        assert shape.place
        siblings = shape.place.siblings
        name = plan.recall.keys, siblings.in_step_with(shape.place.index)[0]
        keys, count = siblings.shared(name, lambda: number_keys(map(given, plan.recall.keys)))
    return _Walk(
        sums,
        keys,
        cells,
        np.zeros(count * (plan.recall.depth + 1) + 1, np.int64),
        np.array(own_terms, np.int64).reshape(-1, 2),
        np.array(own_features, np.int64).reshape(-1, _FIELDS),
        keyed_weight,
        plan.predictor.intercept,
        plan.predictor.precision,
        plan.recall.depth,
        own_keys,
        plan.fresh or 0,
        plan.first_bin,
        plan.bins,
    )


@kernel
def _add_term(column: Integers, lag: int, weight: int, sums: Integers) -> None:
    for i in range(len(sums)):
        sums[i] += weight * column[u64(max(i - lag, 0))]


@kernel
def _add_levels(column: Integers, feature: Feature, stride: int, cells: Integers) -> None:
    kind, _, lag, other_lag, low, shift, levels = feature
    for i in range(len(cells)):
        seen = signal(kind, column[u64(max(i - lag, 0))], column[u64(max(i - other_lag, 0))])
        cells[i] += stride * level(seen, low, shift, levels)


@step
def _past(values: Integers, i: int, lag: int, previous: int) -> int:
    return values[u64(i - lag)] if 1 < lag <= i else previous


@step
def _row(walk: _Walk, i: int, previous: int) -> int:
    key = level(previous, 0, 0, walk.own_keys) if walk.own_keys else key_at(walk.keys, i)
    return key * (walk.depth + 1)


@step
def _prediction(walk: _Walk, values: Integers, i: int, previous: int, row: int) -> int:
    """Worked out as a change from the previous value, so that large values do not overflow."""
    total = walk.intercept - (previous << walk.precision)
    total += walk.sums[u64(i)] if len(walk.sums) else 0
    if walk.keyed_weight:
        total += walk.keyed_weight * walk.rows[u64(row + 1)]
    for term in range(len(walk.terms)):
        total += walk.terms[term, 1] * _past(values, i, walk.terms[term, 0], previous)
    return previous + (total >> walk.precision)


@step
def _cell(walk: _Walk, values: Integers, i: int, previous: int, row: int, activity: int) -> int:
    cell = i64(walk.cells[u64(i)]) if len(walk.cells) else 0
    own = walk.features
    for f in range(len(own)):
        if own[f, _KIND] == SCALE:
            seen = half_octaves(activity)
        elif own[f, _KIND] == HISTORY:
            seen = walk.rows[u64(row)] & (1 << 2 * own[f, _LAG]) - 1
        else:
            value = _past(values, i, own[f, _LAG], previous)
            seen = signal(own[f, _KIND], value, _past(values, i, own[f, _OTHER_LAG], previous))
        cell += own[f, _STRIDE] * level(seen, own[f, _LOW], own[f, _SHIFT], own[f, _LEVELS])
    return cell


@dataclass(frozen=True, eq=False)
class Scan:
    """A column under a plan. Token `zero` + b stands for bin b."""

    tokens: Integers
    cells: Integers
    offsets: Words
    offset_bits: int
    seen: Integers  # Whether each token occurs.

    def occurring(self) -> Integers:
        return np.flatnonzero(self.seen)

    def places(self, tokens: Integers) -> Integers:
        """Where each possible token stands in `tokens`, or −1."""
        places = np.full(len(self.seen), -1, np.int32)
        places[tokens] = np.arange(len(tokens))
        return places

    def counts(self, tokens: Integers, cells: int) -> Integers:
        counts = np.zeros((cells, len(tokens)), np.int32)
        _count(self.tokens, self.cells, self.places(tokens), counts)
        return counts


def scan(plan: Plan, values: Integers, shape: Shape) -> Scan:
    walk, zero = _prepare(plan, shape), plan.first_bin + plan.bins.reach
    tokens = np.empty(shape.n, np.uint16)
    cells = walk.cells if len(walk.cells) else np.empty(shape.n, np.uint16)
    offsets, seen = np.empty(2 * shape.n + 3, np.uint32), np.zeros(zero + plan.bins.reach, np.uint8)
    return Scan(
        tokens, cells, offsets, _scan(walk, values, zero, tokens, cells, offsets, seen), seen
    )


@kernel
def _scan(
    walk: _Walk,
    values: Integers,
    zero: int,
    tokens: Integers,
    cells: Integers,
    offsets: Words,
    seen: Integers,
) -> int:
    previous = activity = position = i64(0)
    fresh, offsets[0] = walk.fresh, 0
    for i in range(len(values)):
        value, row = values[i], _row(walk, i, previous)
        error = value - _prediction(walk, values, i, previous, row)
        cells[i] = _cell(walk, values, i, previous, row, activity)
        token = rank = rank_of(walk.rows, row, walk.depth, value)
        if walk.first_bin > walk.depth and value == fresh:
            token, rank, fresh = walk.depth, walk.depth, fresh + 1
        elif rank == walk.depth:
            number, width = bin_of(error, walk.bins)
            put_offset(offsets, position, error, width)
            token, position = zero + number, position + width
        tokens[i], seen[u64(token)] = token, 1
        if walk.depth:
            remember(walk.rows, row, walk.depth, rank, value)
        previous, activity = value, settled(activity, error)
    return position


@kernel
def _count(tokens: Integers, cells: Integers, places: Integers, counts: Integers) -> None:
    for i in range(len(tokens)):
        counts[cells[i], u64(places[tokens[i]])] += 1


def encode(scan: Scan, tables: Tables, out: BitWriter) -> None:
    places = scan.places(tables.tokens)
    words, coder, possible = rc.room_for(rc.PRECISION * len(scan.tokens)), rc.start_encoder(), False
    if (places[scan.occurring()] >= 0).all():
        coder, possible = _encode(scan.tokens, scan.cells, places, *tables.lookup, words)
    if not possible:
        raise UnsuitableError("the model gives these values no probability")
    if tables.has_offsets:
        out.natural(scan.offset_bits)
        out.words(scan.offsets, scan.offset_bits)
    rc.finish_encoder(coder, words, out)


@kernel
def _encode(
    tokens: Integers,
    cells: Integers,
    places: Integers,
    first_entries: Integers,
    cumulative: Integers,
    words: Words,
) -> tuple[rc.Coder, bool]:
    coder = rc.start_encoder()
    for i in range(len(tokens)):
        entry = i64(first_entries[cells[i]]) + i64(places[tokens[i]])
        if cumulative[u64(entry)] == cumulative[u64(entry + 1)]:
            return coder, False
        coder = rc.put_entry(coder, words, cumulative, entry)
    return coder, True


def decode(plan: Plan, tables: Tables, source: BitReader, shape: Shape) -> Integers:
    steps = len(plan.predictor.terms) + 2 * len(plan.features) + 8 * len(plan.recall.keys)
    source.budget.spend(shape.n * (_VALUE_WORK + _TERM_WORK * (steps + plan.recall.depth)))
    offset_bits = source.natural(64 * shape.n) if tables.has_offsets else 0
    offsets = source.words(offset_bits)
    source.skip(offset_bits)
    words, values = source.words(rc.PRECISION * shape.n + 64), np.empty(shape.n, np.int64)
    meanings = np.empty((len(tables.tokens), 3), np.int64)
    zero = plan.first_bin + plan.bins.reach
    lookup = *tables.lookup, np.zeros((plan.cells, 4), np.int32)
    coder, position = _decode(
        _prepare(plan, shape), tables.tokens, zero, meanings, lookup, words, offsets, values
    )
    if position != offset_bits:
        raise DamagedError("the offsets do not match their tokens")
    rc.finish_decoder(coder, words, source)
    return values


@step
def _take(
    coder: rc.Coder,
    words: Words,
    lookup: tuple[Integers, Integers, Integers],
    cell: int,
    count: int,
) -> tuple[rc.Coder, int]:
    """The next token's place. A cell's favourite is tried first, which is thrice as quick."""
    first_entries, cumulative, favourites = lookup
    start, frequency = i64(favourites[cell, 0]), i64(favourites[cell, 1])
    if frequency and rc.lies_in(coder, start, frequency):
        return rc.drop(coder, words, start, frequency), i64(favourites[cell, 2])
    first = i64(first_entries[cell])
    coder, entry = rc.take_entry(coder, words, cumulative, first, count)
    start = i64(cumulative[u64(entry)])
    frequency = i64(cumulative[u64(entry + 1)]) - start
    if frequency > _FAVOURITE:
        favourites[cell, 0], favourites[cell, 1], favourites[cell, 2] = (
            start,
            frequency,
            entry - first,
        )
    return coder, entry - first


@kernel
def _decode(
    walk: _Walk,
    tokens: Integers,
    zero: int,
    meanings: Integers,
    lookup: tuple[Integers, Integers, Integers],
    words: Words,
    offsets: Words,
    values: Integers,
) -> tuple[rc.Coder, int]:
    for place in range(len(tokens)):
        meanings[place, 0] = tokens[place]
        meanings[place, 1], meanings[place, 2] = start_of(tokens[place] - zero, walk.bins)
    coder, fresh = rc.start_decoder(words), walk.fresh
    previous = activity = position = i64(0)
    for i in range(len(values)):
        row, place = _row(walk, i, previous), 0
        prediction = _prediction(walk, values, i, previous, row)
        if len(tokens) > 1:
            cell = _cell(walk, values, i, previous, row, activity)
            coder, place = _take(coder, words, lookup, u64(cell), len(tokens))
        meaning = meanings[u64(place)]
        token, start, width = meaning[0], meaning[1], meaning[2]
        if token >= walk.first_bin:
            value = prediction + (start ^ take_offset(offsets, position, width))
            position += width
        elif token < walk.depth:
            value = walk.rows[u64(row + 1 + token)]
        else:
            value, fresh = fresh, fresh + 1
        if walk.depth:
            remember(walk.rows, row, walk.depth, min(token, walk.depth), value)
        values[i] = previous = value
        activity = settled(activity, value - prediction)
    return coder, position
