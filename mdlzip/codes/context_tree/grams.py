"""The distinct stretches of a given length in the symbols, so that each is sorted only once."""

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.starts import firsts
from mdlzip.coding.symbols import Symbols
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import prefetch

_KEY_BITS = 62
_FIRST_SLOTS, _MOST_SLOTS = 1 << 20, 1 << 22
_AHEAD = 24  # Symbols between fetching a slot and using it.
_GOLDEN = 0x61C8864680B583EB  # 2^64 / φ², which spreads neighbouring keys far apart.


def distinct_grams(symbols: Symbols, depth: int, most: int, skipped: int = 0) -> Integers | None:
    """A gram for each distinct symbol with `depth` symbols before it, or None if over `most`.

    A gram is `first position << 32 | occurrences`, and they come in order of position. Equal
    stretches stay apart if they are too long for a key, or if merging would save too little.
    The first `skipped` symbols of each sequence have none.
    """
    shape = symbols.shape
    if depth <= deepest_merged(shape.m):
        possible = min(shape.n, shape.m ** (depth + 1))
        slots = min(_FIRST_SLOTS, 2 << possible.bit_length())
        while slots <= _MOST_SLOTS:
            table = np.zeros((slots, 2), np.uint64)
            if _merge(symbols.values, shape.ends, _symbol_bits(shape.m), depth, skipped, table):
                grams = table[:, 1][table[:, 1] > 0]
                grams.sort()
                return grams if len(grams) <= most else None
            slots *= 4
    if shape.n > most:
        return None
    grams = np.arange(1, shape.n << 32, 1 << 32, dtype=np.uint64)
    if skipped:
        kept = np.ones(shape.n, bool)
        for place in range(skipped):
            kept[firsts(shape, place) + place] = False
        grams = grams[kept]
    return grams


def deepest_merged(m: int) -> int:
    """The longest context that fits in a key together with its symbol."""
    return _KEY_BITS // _symbol_bits(m) - 1


@step
def position_of(gram: int) -> int:
    return i64(gram >> u64(32))


@step
def occurrences(gram: int) -> int:
    return i64(gram & u64(0xFFFFFFFF))


@step
def first_slot(key: int, slots: int) -> int:
    """Where to look first for `key` in a hash table whose size is a power of two."""
    return i64(np.multiply(u64(key), u64(_GOLDEN)) >> u64(40)) & slots - 1


def _symbol_bits(m: int) -> int:
    return max(m - 1, 1).bit_length()


@kernel
def _merge(
    values: Integers, ends: Integers, symbol_bits: int, depth: int, skipped: int, table: Integers
) -> bool:
    """Fill the hash table with rows of key and gram. False if it gets too full."""
    slots = len(table)
    room = slots * 5 // 8
    context_mask = (1 << symbol_bits * depth) - 1
    start = 0
    for end in ends:
        recent = coming = 0
        for i in range(start, end):
            coming = (coming & context_mask) << symbol_bits | i64(
                values[u64(min(i + _AHEAD, end - 1))]
            )
            prefetch(table, 2 * first_slot(coming, slots))
            recent = (recent & context_mask) << symbol_bits | i64(values[u64(i)])
            if i - start < skipped:
                continue
            key = recent
            if i - start < depth:  # Mark a short stretch, and its length.
                key |= 1 << _KEY_BITS | 1 << symbol_bits * (i - start + 1)
            slot = first_slot(key, slots)
            while table[u64(slot), 1] and table[u64(slot), 0] != u64(key):
                slot = slot + 1 & slots - 1
            if not table[u64(slot), 1]:
                if room == 0:
                    return False
                room -= 1
                table[u64(slot), 0] = key
                table[u64(slot), 1] = u64(i) << u64(32)
            table[u64(slot), 1] += u64(1)
        start = end
    return True
