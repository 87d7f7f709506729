"""Part two: one stream of all the steps' tokens."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.copies import steps
from mdlzip.codes.copies.parse import SKIPPED, Script
from mdlzip.codes.copies.steps import (
    ADJUSTED,
    AFTER,
    AGAIN,
    BASES,
    BEFORE,
    MOST_ADJUSTED,
    NEW,
    OF_DISTANCE,
    OF_LENGTH,
    RECENT,
    ROW,
    TREES,
    WIDTHS,
    Regimes,
    after_number,
    context,
    token_for,
)
from mdlzip.codes.copies.trees import leaf
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import load, store, total

Lookup: TypeAlias = tuple[Integers, Integers]  # The jump table, and each leaf's intervals.

_BATCH = 1 << 16
_MOST_A_STEP = 7


class Batch(NamedTuple):
    """Tokens in the order coded. w plain bits have the tree `TREES` + w, and are the context."""

    trees: Bytes
    contexts: Integers
    tokens: Bytes
    places: Integers  # Where each token's step starts.


def batches(data: Bytes, script: Script, regimes: Regimes) -> Iterator[Batch]:
    """A script's tokens. Each batch overwrites the one before."""
    dtypes: list[type] = [np.uint8, np.uint64, np.uint8, np.int32]
    room = Batch(*(np.empty(_BATCH, dtype) for dtype in dtypes))
    distances, state = steps.first_distances(), (0, 0, BEFORE, 0)
    while state[0] < len(script.tokens):
        size, state = _replay(data, script, regimes, distances, state, room)
        yield Batch(*(part[:size] for part in room))


@kernel
def _replay(
    data: Bytes,
    script: Script,
    regimes: Regimes,
    distances: Integers,
    state: tuple[int, int, int, int],
    out: Batch,
) -> tuple[int, tuple[int, int, int, int]]:
    count, numbers, at, trail = state
    size = i64(0)
    while count < len(script.tokens) and size + _MOST_A_STEP <= len(out.tokens):
        token, expected = i64(script.tokens[u64(count)]), i64(data[u64(at - distances[1])])
        if token == SKIPPED:
            count, numbers, at = count + 1, numbers + 1, at + i64(script.numbers[u64(numbers)])
            continue
        around = steps.surroundings(steps.last_four(data, at), expected, regimes, at)
        here, trail, length = context(around, trail), steps.after_step(trail, token), i64(1)
        first = size
        size = _append(out, size, steps.STEP, here, token)
        if token < NEW:
            value = i64(data[u64(at)]) - (expected if token >= ADJUSTED else 0)
            size = _append(out, size, token, here, value & 15)
        else:
            if token == NEW:
                rank, distance, tree = RECENT - 1, i64(script.numbers[u64(numbers)]), steps.LENGTH
                size, trail = _append_number(out, size, steps.DISTANCE, around, trail, distance)
                numbers += 1
            else:
                rank, tree = token - AGAIN, steps.LENGTH_AGAIN
                distance = i64(distances[u64(1 + rank)])
                trail = after_number(trail, OF_DISTANCE, token_for(OF_DISTANCE, distance))
            steps.promote(distances, 0, 0, rank, distance)
            length, numbers = i64(script.numbers[u64(numbers)]), numbers + 1
            size, trail = _append_number(out, size, tree, around, trail, length)
        for j in range(_MOST_A_STEP):
            out.places[u64(first + j)] = at - BEFORE
        count, at = count + 1, at + length
    return size, (count, numbers, at, trail)


@step
def _append(out: Batch, size: int, tree: int, here: int, token: int) -> int:
    out.trees[u64(size)], out.contexts[u64(size)], out.tokens[u64(size)] = tree, here, token
    return size + 1


@step
def _number_kind(tree: int) -> tuple[int, int]:
    """Which ranges a number's tokens stand for, and the tree of its low bits."""
    return (
        (OF_DISTANCE, steps.DISTANCE_LOW)
        if tree == steps.DISTANCE
        else (OF_LENGTH, steps.LENGTH_LOW)
    )


@step
def _append_number(
    out: Batch, size: int, tree: int, around: int, trail: int, number: int
) -> tuple[int, int]:
    of, low_tree = _number_kind(tree)
    token = token_for(of, number)
    size = _append(out, size, tree, context(around, trail), token)
    trail, width = after_number(trail, of, token), i64(WIDTHS[u64(of + token)])
    rest = number - 1 - i64(BASES[u64(of + token)])
    if width > 4:
        size = _append(out, size, TREES + width - 4, u64(rest >> 4), 0)
    if width:
        size = _append(out, size, low_tree, context(around, trail), rest & 15)
    return size, trail


@kernel
def count_tokens(batch: Batch, jumps: Integers, counts: Integers) -> int:
    """Add each token to its leaf's row, and return the number of plain bits."""
    plain_bits = 0
    for i in range(len(batch.tokens)):
        tree = i64(batch.trees[i])
        row = leaf(jumps, min(tree, TREES - 1), batch.contexts[i])
        counts[u64(row + i64(batch.tokens[i]))] += i64(tree < TREES)
        plain_bits += max(tree - TREES, 0)
    return plain_bits


def write_stream(tokens: Iterator[Batch], lookup: Lookup, most_bits: float, out: BitWriter) -> None:
    words, coder = rc.room_for(most_bits), rc.start_encoder()
    for batch in tokens:
        coder = _encode((u64(coder[0]), u64(coder[1]), coder[2]), words, batch, lookup)
    rc.finish_encoder(coder, words, out)


@kernel
def _encode(coder: rc.Coder, words: Words, batch: Batch, lookup: Lookup) -> rc.Coder:
    for i in range(len(batch.tokens)):
        tree, here = i64(batch.trees[i]), batch.contexts[i]
        if tree < TREES:
            entry = leaf(lookup[0], tree, here) + i64(batch.tokens[i])
            coder = rc.put_entry(coder, words, lookup[1], entry)
        else:
            spare = rc.PRECISION - (tree - TREES)
            coder = rc.put(coder, words, i64(here) << spare, 1 << spare)
    return coder


def read_stream(source: BitReader, n: int, regimes: Regimes, lookup: Lookup) -> Bytes:
    data, words = steps.padded(n), source.words()
    coder, is_whole = _decode(words, regimes, lookup, steps.first_distances(), data)
    source.require(32 * coder[2])  # A message that was cut short gives wild copies too.
    if not is_whole:
        raise DamagedError("a copy lies outside the data")
    rc.finish_decoder(coder, words, source)
    return data[BEFORE:-AFTER]


@kernel
def _decode(
    words: Words, regimes: Regimes, lookup: Lookup, distances: Integers, data: Bytes
) -> tuple[rc.Coder, bool]:
    coder, n = rc.start_decoder(words), len(data) - AFTER
    at, distance, trail, before = i64(BEFORE), i64(1), i64(0), i64(0)
    while at < n:
        expected = i64(data[u64(at - distance)])
        around = steps.surroundings(before, expected, regimes, at)
        here = context(around, trail)
        coder, token = _take(coder, words, lookup, steps.STEP, here)
        trail = steps.after_step(trail, token)
        if token < NEW:
            coder, low = _take(coder, words, lookup, token, here)
            symbol = (
                16 * token + (expected - MOST_ADJUSTED if token >= ADJUSTED else 0) + low
            ) & 255
            data[u64(at)] = symbol
            at, before = at + 1, (before & 0xFFFFFF) << 8 | symbol
            continue
        if token == NEW:
            rank, tree = RECENT - 1, steps.LENGTH
            coder, trail, distance = _take_number(
                coder, words, lookup, steps.DISTANCE, around, trail
            )
        else:
            rank, tree = token - AGAIN, steps.LENGTH_AGAIN
            distance = i64(distances[u64(1 + rank)])
            trail = after_number(trail, OF_DISTANCE, token_for(OF_DISTANCE, distance))
        coder, trail, length = _take_number(coder, words, lookup, tree, around, trail)
        if distance > at or length > n - at:
            return coder, False
        steps.promote(distances, 0, 0, rank, distance)
        _copy(data, at, distance, length)
        at += length
        before = steps.last_four(data, at)
    return coder, True


@step
def _take(
    coder: rc.Coder, words: Words, lookup: Lookup, tree: int, here: int
) -> tuple[rc.Coder, int]:
    jumps, cumulative = lookup
    row = leaf(jumps, tree, here)
    token = total(load(cumulative, row, ROW) <= rc.peek(coder)) - 1
    low = i64(cumulative[u64(row + token)])
    return rc.drop(coder, words, low, i64(cumulative[u64(row + token + 1)]) - low), token


@step
def _take_number(
    coder: rc.Coder, words: Words, lookup: Lookup, tree: int, around: int, trail: int
) -> tuple[rc.Coder, int, int]:
    of, low_tree = _number_kind(tree)
    coder, token = _take(coder, words, lookup, tree, context(around, trail))
    trail, width = after_number(trail, of, token), i64(WIDTHS[u64(of + token)])
    number = 1 + i64(BASES[u64(of + token)])
    if width:
        spare = rc.PRECISION - (width - 4)
        plain = rc.peek(coder) >> spare
        coder = rc.drop(coder, words, plain << spare, 1 << spare)
        coder, low = _take(coder, words, lookup, low_tree, context(around, trail))
        number += 16 * plain + low
    return coder, trail, number


@step
def _copy(data: Bytes, at: int, distance: int, length: int) -> None:
    """It may write up to 31 symbols too many. A short period is doubled until a vector fits."""
    source, stop = at - distance, at + length
    while at < stop:
        store(data, at, load(data, source, 32))
        if at - source < 32:
            at += at - source
        else:
            at, source = at + 32, source + 32
