"""The cheapest steps under given prices: a shortest path, found one window at a time.

Each position keeps only its cheapest arrival, with the recent distances and trail of that path.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.codes.copies import steps
from mdlzip.codes.copies.matches import LEVELS, Matches
from mdlzip.codes.copies.steps import (
    ADJUSTED,
    AFTER,
    AGAIN,
    BEFORE,
    LANES,
    MOST_ADJUSTED,
    NEW,
    OF_DISTANCE,
    OF_LENGTH,
    RECENT,
    ROW,
    Regimes,
    after_number,
    after_step,
    context,
    token_for,
)
from mdlzip.codes.copies.tables import PRICE_OF_BIT
from mdlzip.codes.copies.trees import leaf
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import Vector, convert, leading, load, prefetch, store, total, where

_WINDOW = 1 << 13  # Its price stays below 2^25.
_LONG = 128  # A longer copy is taken at once. Up to here, a length has no plain bits.
_AHEAD = _LONG + 16
_STRETCH = 1021  # A prime, so that a sample does not fall into step with pages or records.
# No step leaves a position if the next is reached for so little more.
_MARGIN = 3 * PRICE_OF_BIT // 4

# An arrival is its price, then its step's length, then its move: a token, or ROW + a new distance.
_PRICE, _LENGTH = 38, 29
_NO_MOVE, SKIPPED = -1, ROW - 1
_UNREACHED = (1 << 63) - 1
_LOWEST_BIT = np.array([(mask & -mask).bit_length() - 1 for mask in range(256)], np.int8)

Prices: TypeAlias = tuple[Integers, Integers]  # The jump table, and a row of prices for each leaf.
Window: TypeAlias = tuple[Integers, Integers, Integers]  # Arrivals, recent distances and trails.
Written: TypeAlias = tuple[int, int]  # How many of a script's tokens and numbers.


class Script(NamedTuple):
    tokens: Bytes  # The first token of each step, or `SKIPPED` for a gap in a sample.
    numbers: Integers  # For each copy, its distance if that is new, and its length.


def cheapest_script(
    data: Bytes, matches: Matches, regimes: Regimes, prices: Prices, every: int = 1
) -> Script:
    """The steps for the data, or for one short stretch in `every`."""
    script = Script(np.empty(len(data), np.uint8), np.empty(2 * len(data), np.int32))
    arrivals = np.empty(_WINDOW + _AHEAD + 1, np.int64)
    window = arrivals, steps.first_distances(_WINDOW + 1), np.zeros(_WINDOW + 1, np.int64)
    held = np.zeros(LEVELS, np.int64)
    count, numbers = _parse(data, matches, held, regimes, prices, every, window, script)
    return Script(script.tokens[:count], script.numbers[:numbers])


@kernel
def _parse(
    data: Bytes,
    matches: Matches,
    held: Integers,
    regimes: Regimes,
    prices: Prices,
    every: int,
    window: Window,
    script: Script,
) -> Written:
    """`held` has the distance of each level's match, and `ends` where those matches end."""
    arrivals, n = window[0], len(data) - AFTER
    ends, change = load(LANES, 0, LEVELS), i64(0)
    start = resumed = seen = i64(BEFORE)
    written = i64(0), i64(0)
    while start < n:
        for i in range(_AHEAD):
            arrivals[i] = _UNREACHED
        arrivals[0] = i = i64(0)
        length, move = i64(0), i64(_NO_MOVE)
        size = min(_WINDOW if every == 1 else _STRETCH, n - start)
        while True:
            is_passed = arrivals[u64(i + 1)] >> _PRICE < (arrivals[u64(i)] >> _PRICE) + _MARGIN
            if i and (i == size or not is_passed):
                last_length, last_move = _step_of(arrivals[u64(i)])
                _arrive(window, i - last_length, i, last_move, last_length)
            if i == size:
                break
            arrivals[u64(i + _AHEAD)] = _UNREACHED
            if not is_passed:
                ends, change = _update(data, seen, start + i, matches, change, held, ends)
                seen = start + i + 1
                longest, its_move = _offer_steps(
                    data, start + i, (held, ends), regimes, prices, window, i
                )
                if longest > _LONG:
                    length, move = longest, its_move
                    break
            i += 1

        written = _write_path(arrivals, i, script, written)
        _arrive(window, i, 0, move, length)
        start += i + length
        if length:
            written = _write_step(move, length, script, written)
        if every > 1 and start - resumed >= _STRETCH and start < n:
            gap = min((start - resumed) * (every - 1), n - start)
            written = _write_step(SKIPPED, gap, script, written)
            start = resumed = start + gap
    return written


@step
def _offer_steps(
    data: Bytes,
    at: int,
    found: tuple[Integers, Vector],
    regimes: Regimes,
    prices: Prices,
    window: Window,
    i: int,
) -> tuple[int, int]:
    """Offer every step from `at`, the window's position i. Return the longest one and its move."""
    (arrivals, distances, trails), (held, ends) = window, found
    price, trail, recent = arrivals[u64(i)] >> _PRICE, trails[u64(i)], RECENT * i + 1
    symbol, expected = i64(data[u64(at)]), i64(data[u64(at - distances[u64(recent)])])
    around = steps.surroundings(steps.last_four(data, at), expected, regimes, at)
    here = context(around, trail)
    row = leaf(prices[0], steps.STEP, here)
    _offer_literal(prices, arrivals, i, price, row, here, symbol, expected)

    longest, its_move, alike = i64(1), i64(0), 0
    for rank in range(RECENT):
        alike |= i64(data[u64(at - distances[u64(recent + rank)])] == symbol) << rank
    while alike:
        rank, alike = i64(_LOWEST_BIT[u64(alike)]), alike & alike - 1
        distance, move = i64(distances[u64(recent + rank)]), AGAIN + rank
        length = _match_end(data, at, distance) - at
        if length > longest:
            longest, its_move = length, move
        after = after_number(after_step(trail, move), OF_DISTANCE, token_for(OF_DISTANCE, distance))
        offer = (price + i64(prices[1][u64(row + move)])) << _PRICE | move
        _offer_lengths(prices, arrivals, i, offer, steps.LENGTH_AGAIN, around, after, length)
    while total(ends > at + longest):  # A new distance must give more than all before it.
        level = leading(ends <= at + longest)
        longest, its_move = _lane(ends, level) - at, ROW + held[u64(level)]
        after, cost = _distance_price(prices, around, after_step(trail, NEW), held[u64(level)])
        offer = (price + i64(prices[1][u64(row + NEW)]) + cost) << _PRICE | its_move
        _offer_lengths(prices, arrivals, i, offer, steps.LENGTH, around, after, longest)
    return longest, its_move


@step
def _lane(vector: Vector, lane: int) -> int:
    return total(where(load(LANES, 0, LEVELS) == lane, vector, 0))


@step
def _match_end(data: Bytes, at: int, distance: int) -> int:
    n = len(data) - AFTER
    while True:
        same = leading(load(data, at, 32) == load(data, at - distance, 32))
        at += same
        if same < 32 or at >= n:
            return min(at, n)


@step
def _update(
    data: Bytes, first: int, last: int, matches: Matches, change: int, held: Integers, ends: Vector
) -> tuple[Vector, int]:
    """Take in the changes from position `first` to `last`, and measure the matches from there."""
    stop, changed = change, 0
    for at in range(first, last + 1):
        stop += i64(matches.counts[u64(at)])
    for entry in range(change, stop):
        distance, level = divmod(i64(matches.changes[u64(entry)]), LEVELS)
        held[u64(level)] = distance
        changed |= 1 << level
    while changed:
        level, changed = i64(_LOWEST_BIT[u64(changed)]), changed & changed - 1
        ends = where(
            load(LANES, 0, LEVELS) != level, ends, _match_end(data, last, held[u64(level)])
        )
    for entry in range(stop + 4, min(stop + 7, len(matches.changes))):
        prefetch(data, last + 4 - i64(matches.changes[u64(entry)]) // LEVELS)
    return ends, stop


@step
def _offer_literal(
    prices: Prices,
    arrivals: Integers,
    i: int,
    price: int,
    row: int,
    here: int,
    symbol: int,
    expected: int,
) -> None:
    best = arrivals[u64(i + 1)]
    adjusted = (symbol - expected + MOST_ADJUSTED) & 255
    for value in (symbol, 16 * ADJUSTED + min(adjusted, 2 * MOST_ADJUSTED - 1)):
        token = value >> 4
        low = leaf(prices[0], token, here) + (value & 15)
        cost = i64(prices[1][u64(row + token)]) + i64(prices[1][u64(low)])
        offer = (price + cost) << _PRICE | 1 << _LENGTH | token
        best = min(best, offer if token < ADJUSTED or adjusted < 2 * MOST_ADJUSTED else _UNREACHED)
    arrivals[u64(i + 1)] = best


@step
def _distance_price(prices: Prices, around: int, trail: int, distance: int) -> tuple[int, int]:
    """The trail after a new distance, and its price."""
    jumps, rows = prices
    token = token_for(OF_DISTANCE, distance)
    price = i64(rows[u64(leaf(jumps, steps.DISTANCE, context(around, trail)) + token)])
    trail = after_number(trail, OF_DISTANCE, token)
    low = leaf(jumps, steps.DISTANCE_LOW, context(around, trail)) + (distance - 1 & 15)
    price += i64(rows[u64(low)])
    return trail, price + PRICE_OF_BIT * (i64(steps.WIDTHS[u64(token)]) - 4)


@step
def _offer_lengths(
    prices: Prices,
    arrivals: Integers,
    i: int,
    offer: int,
    tree: int,
    around: int,
    trail: int,
    length: int,
) -> None:
    """Offer a copy at each length up to `length`, sixteen at a time."""
    jumps, rows = prices
    row = low = leaf(jumps, tree, context(around, trail))
    lengths, done, extra = convert(load(LANES, 0, 16), np.int64) + 1, 0, i64(0)
    while True:
        costs = convert(load(rows, low, 16), np.int64) + extra
        offers = (costs << _PRICE) + (lengths << _LENGTH) + offer
        before = load(arrivals, i + 1 + done, 16)
        store(
            arrivals, i + 1 + done, where((lengths <= length) & (offers < before), offers, before)
        )
        done, lengths = done + 16, lengths + 16
        if done >= length or length > _LONG:
            break
        token = 15 + done // 16
        extra = i64(rows[u64(row + token)])
        low = leaf(jumps, steps.LENGTH_LOW, context(around, after_number(trail, OF_LENGTH, token)))


@step
def _step_of(arrival: int) -> tuple[int, int]:
    return arrival >> _LENGTH & 511, arrival & (1 << _LENGTH) - 1


@step
def _arrive(window: Window, source: int, target: int, move: int, length: int) -> None:
    """The recent distances and trail after a move."""
    _, distances, trails = window
    token = NEW if move >= ROW else move
    trail = after_step(trails[u64(source)], token) if move != _NO_MOVE else trails[u64(source)]
    rank = RECENT - 1 if token == NEW else max(token - AGAIN, 0)
    distance = move - ROW if token == NEW else i64(distances[u64(RECENT * source + 1 + rank)])
    steps.promote(distances, source, target, rank, distance)
    if token >= NEW:
        trail = after_number(trail, OF_DISTANCE, token_for(OF_DISTANCE, distance))
        trail = after_number(trail, OF_LENGTH, token_for(OF_LENGTH, length))
    trails[u64(target)] = trail


@step
def _write_path(arrivals: Integers, end: int, script: Script, written: Written) -> Written:
    """Turn the path to `end` round, so that each position holds the step that leaves it."""
    i, leaving = end, i64(0)
    while i > 0:
        arrivals[u64(i)], leaving = leaving, arrivals[u64(i)]
        i -= _step_of(leaving)[0]
    while i < end:
        length, move = _step_of(leaving)
        written = _write_step(move, length, script, written)
        i += length
        leaving = arrivals[u64(i)]
    return written


@step
def _write_step(move: int, length: int, script: Script, written: Written) -> Written:
    count, numbers = written
    script.tokens[u64(count)] = NEW if move >= ROW else move
    script.numbers[u64(numbers)] = move - ROW
    numbers += i64(move >= ROW)
    script.numbers[u64(numbers)] = length
    return count + 1, numbers + i64(move >= NEW)
