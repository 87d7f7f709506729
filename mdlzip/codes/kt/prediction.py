"""Coding each symbol with (c + ½) / (N + m/2), from the counts so far.

A context's counts are a trie over the symbol's base-4 digits. A node holds four counts and four
links, and the links of the last level lead to the context that follows. So the hash table of
contexts is consulted only when a symbol is new to its context. Node 0 is the null link.
"""

import os
from math import log2
from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step

MAX_NODES = 1 << 23

_LEVEL_WORK = 25  # For each digit of a symbol, and once more for its interval.
_HASH_WORK = 4  # For each symbol of a context that is hashed and compared.

_LINKS = 4  # A node is eight words, and this is where its links start.
# The stream does not depend on it. It is random so that no input can be made to collide.
_MULTIPLIER = u64(int.from_bytes(os.urandom(8)) | 1)

# The nodes, whose first word counts those in use; the hash table, whose rows hold a context's root
# and a position that it precedes; and the hash's multiplier.
Counts: TypeAlias = tuple[Words, Words, int]


def encode(symbols: Symbols, order: int, skipped: int, out: BitWriter) -> float | None:
    """Write the stream and give its ideal length, or None if the counts would not fit."""
    shape = symbols.shape
    if shape.m == 1:
        return 0.0
    counts = _no_counts(shape, order)
    # A context costs at most log m a symbol, and under a bit more for its learning.
    words = rc.room_for(shape.n * (log2(shape.m) + 2))
    coder, bits = _encode(symbols.values, shape.ends, shape.m, order, skipped, counts, words)
    if _overflowed(counts):
        return None
    rc.finish_encoder(coder, words, out)
    return bits


def decode(source: BitReader, shape: Shape, order: int, skipped: int, values: Integers) -> None:
    """`values` must be zero where it is not skipped."""
    if shape.m > 1:
        # A context is looked up only after a symbol that is new to its own, which costs a bit.
        look_ups = min(shape.n, len(shape.ends) + source.remaining_bits)
        source.budget.spend(
            _LEVEL_WORK * (_levels(shape.m) + 1) * shape.n + _HASH_WORK * order * look_ups
        )
        words, counts = source.words(), _no_counts(shape, order)
        source.budget.spend_on_tables(counts[0].nbytes + counts[1].nbytes)
        coder = _decode(words, shape.ends, shape.m, order, skipped, counts, values)
        if _overflowed(counts):
            raise DamagedError("kt's contexts need more nodes than the format allows")
        rc.finish_decoder(coder, words, source)


def _no_counts(shape: Shape, order: int) -> Counts:
    contexts, levels = min(shape.m**order, shape.n), _levels(shape.m)
    most_nodes = min(contexts * shape.m, shape.n * levels, MAX_NODES)
    # Beside the null node, there is room for the one symbol that goes over the limit.
    nodes = np.zeros(8 * (1 + most_nodes + levels), np.uint32)
    slots = np.zeros((2 << (min(contexts, MAX_NODES) - 1).bit_length(), 2), np.uint32)
    return nodes, slots, _MULTIPLIER


@step
def _levels(m: int) -> int:
    levels = 1
    while 1 << 2 * levels < m:
        levels += 1
    return levels


@step
def _overflowed(counts: Counts) -> bool:
    return counts[0][0] > MAX_NODES


@step
def _new_node(nodes: Words) -> int:
    nodes[0] += 1
    return 8 * i64(nodes[0])


@step
def _same_context(values: Integers, i: int, j: int, order: int) -> bool:
    while order and values[i - order] == values[j - order]:
        order -= 1
    return order == 0


@step
def _look_up(counts: Counts, values: Integers, i: int, order: int) -> int:
    """The root for the context of position i, made if it is new."""
    nodes, slots, multiplier = counts
    mixed = u64(0)
    for j in range(i - order, i):
        mixed = np.multiply(mixed ^ u64(values[j]) + u64(1), multiplier)
        mixed ^= mixed >> u64(32)
    slot = i64(mixed & u64(len(slots) - 1))
    while slots[slot, 0] and not _same_context(values, i, i64(slots[slot, 1]), order):
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[slot, 0]:
        slots[slot, 0], slots[slot, 1] = _new_node(nodes), i
    return i64(slots[slot, 0])


@step
def _root(counts: Counts, link: int, values: Integers, i: int, order: int) -> int:
    """The root for position i. `link` is the last symbol's, or null if none had a context."""
    nodes = counts[0]
    if link and nodes[u64(link)]:
        return i64(nodes[u64(link)])
    root = _look_up(counts, values, i, order)
    if link:
        nodes[link] = root
    return root


@step
def _child(nodes: Words, link: int) -> int:
    if not nodes[u64(link)]:
        nodes[link] = _new_node(nodes)
    return i64(nodes[u64(link)])


@step
def _running_counts(nodes: Words, node: int) -> tuple[int, int, int, int]:
    one = i64(nodes[u64(node)])
    two = one + i64(nodes[u64(node + 1)])
    three = two + i64(nodes[u64(node + 2)])
    return one, two, three, three + i64(nodes[u64(node + 3)])


@step
def _count_before(nodes: Words, node: int, digit: int) -> int:
    one, two, three, _ = _running_counts(nodes, node)
    return (three if digit & 1 else two) if digit & 2 else (one if digit & 1 else 0)


@step
def _scales(nodes: Words, root: int, m: int) -> tuple[int, int, int]:
    """Symbol v, with b counts below it, starts at (b·per_count + v·per_symbol) / total."""
    total = 2 * _running_counts(nodes, root)[3] + m
    if total <= rc.TOTAL:
        return 2 * rc.TOTAL, rc.TOTAL, total
    shared = rc.TOTAL - m  # The rest gives each symbol one unit, which rounding might deny it.
    return 2 * shared, shared + total, total


@step
def _interval(below: int, count: int, value: int, scales: tuple[int, int, int]) -> tuple[int, int]:
    per_count, per_symbol, total = scales
    start = below * per_count + value * per_symbol
    cumulative = i64(u64(start) // u64(total))
    return cumulative, i64(u64(start + count * per_count + per_symbol) // u64(total)) - cumulative


@step
def _find_value(nodes: Words, node: int, levels: int, value: int) -> tuple[int, int]:
    """Count `value`. Give the counts below it, and the cell that holds its own."""
    below = cell = 0
    for level in range(levels - 1, -1, -1):
        digit = value >> 2 * level & 3
        below += _count_before(nodes, node, digit)
        cell = node + digit
        nodes[u64(cell)] += 1
        if level:
            node = _child(nodes, cell + _LINKS)
    return below, cell


@step
def _find_point(
    nodes: Words, node: int, levels: int, point: int, scales: tuple[int, int, int]
) -> tuple[int, int, int]:
    """The value whose interval holds `point`, then the same as `_find_value`."""
    per_count, per_symbol, total = scales
    value = below = cell = 0
    for level in range(levels - 1, -1, -1):
        left = (point + 1) * total - below * per_count - value * per_symbol
        quarter = per_symbol << 2 * level
        one, two, three, _ = _running_counts(nodes, node)
        digit = i64(one * per_count + quarter < left)
        digit += i64(two * per_count + 2 * quarter < left)
        digit += i64(three * per_count + 3 * quarter < left)
        value += digit << 2 * level
        below += _count_before(nodes, node, digit)
        cell = node + digit
        nodes[u64(cell)] += 1
        if level:
            node = _child(nodes, cell + _LINKS)
    return value, below, cell


@kernel
def _encode(
    values: Integers, ends: Integers, m: int, order: int, skipped: int, counts: Counts, words: Words
) -> tuple[rc.Coder, float]:
    nodes, levels = counts[0], _levels(m)
    coder = rc.start_encoder()
    bits, odds = 0.0, 1.0  # The ideal length is bits + log odds: one logarithm for many symbols.
    start = 0
    for end in ends:
        for i in range(start + skipped, min(start + order, end)):
            coder = rc.put_uniform(coder, words, i64(values[i]), m)
            bits += log2(m)
        link = 0
        for i in range(start + order, end):
            root, value = _root(counts, link, values, i, order), i64(values[u64(i)])
            scales = _scales(nodes, root, m)
            below, cell = _find_value(nodes, root, levels, value)
            count, link = i64(nodes[u64(cell)]) - 1, cell + _LINKS
            cumulative, frequency = _interval(below, count, value, scales)
            coder = rc.put(coder, words, cumulative, frequency)
            odds *= scales[2] / (2 * count + 1)
            if odds > 1e280:
                bits, odds = bits + log2(odds), 1.0
            if _overflowed(counts):
                return coder, bits
        start = end
    return coder, bits + log2(odds)


@kernel
def _decode(
    words: Words, ends: Integers, m: int, order: int, skipped: int, counts: Counts, values: Integers
) -> rc.Coder:
    nodes, levels = counts[0], _levels(m)
    coder = rc.start_decoder(words)
    start = 0
    for end in ends:
        for i in range(start + skipped, min(start + order, end)):
            coder, values[i] = rc.take_uniform(coder, words, m)
        link = 0
        for i in range(start + order, end):
            root = _root(counts, link, values, i, order)
            scales = _scales(nodes, root, m)
            value, below, cell = _find_point(nodes, root, levels, rc.peek(coder), scales)
            count, link = i64(nodes[u64(cell)]) - 1, cell + _LINKS
            cumulative, frequency = _interval(below, count, value, scales)
            coder = rc.drop(coder, words, cumulative, frequency)
            values[u64(i)] = value
            if _overflowed(counts) or rc.exhausted(coder, words):
                return coder
        start = end
    return coder
