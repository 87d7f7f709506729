"""Where copies could come from: for each of eight lengths, the nearest place that starts alike.

Only changes are listed, since most matches are the last position's, one shorter. A hash stands for
the symbols, so the parse checks each match.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.copies.steps import AFTER, BEFORE, LANES
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import convert, load, store

LEVELS = 8
_LENGTHS = np.array([2, 3, 4, 6, 8, 12, 20, 40])
_MULTIPLIER = 0x9E3779B1
_POWERS = np.array([pow(_MULTIPLIER, int(k), 1 << 32) for k in _LENGTHS], np.uint32)
# A short match is no use from afar, and a long one whose slot was taken is found a little later.
_SLOT_BITS = 12, 16, 18, 20, 21, 22, 21, 21
_BATCH = 512  # So many positions are looked up together, so that their cache misses overlap.
_SPARE = 1 << 18  # Beyond so many, changes are dropped once there are two a symbol.


class Matches(NamedTuple):
    counts: Bytes  # How many of `changes` belong to each position.
    changes: Words  # distance · `LEVELS` + level


class _Scratch(NamedTuple):
    fresh: Words  # [level, 1 + position]: the distance, or 0 if the level before has the same.
    prefixes: Words  # The hash of all from the batch's start to each position.
    places: Words  # Each position's slot, at one level.
    entries: Words  # What goes into that slot, and then how far back what was there stood.
    shorter: Words  # Each position's distance at the level before.


def find_matches(data: Bytes) -> Matches:
    n = len(data) - BEFORE - AFTER
    bits = np.minimum(_SLOT_BITS, n.bit_length())
    slots = np.zeros((1 << bits).sum(), np.uint32)
    matches = Matches(np.empty(len(data), np.uint8), np.empty(2 * n + _SPARE, np.uint32))
    rows = (np.zeros(_BATCH + AFTER, np.uint32) for _ in range(4))
    scratch = _Scratch(np.zeros((LEVELS, _BATCH + 1), np.uint32), *rows)
    used = _find(data, slots, bits, (1 << len(data).bit_length()) - 1, scratch, matches)
    return Matches(matches.counts, matches.changes[:used])


@kernel
def _find(
    data: Bytes, slots: Words, bits: Integers, mask: int, scratch: _Scratch, matches: Matches
) -> int:
    used, fresh = 0, scratch.fresh
    for start in range(BEFORE, len(data) - AFTER, _BATCH):
        size, prefix, first_slot = min(_BATCH, len(data) - AFTER - start), 0, 0
        for i in range(size + _LENGTHS[-1]):
            scratch.prefixes[u64(i)] = prefix
            prefix = (prefix + i64(data[u64(start + i)]) + 1) * _MULTIPLIER & 0xFFFFFFFF
        for level in range(LEVELS):
            fresh[level, 0] = fresh[level, _BATCH]
            _look_up(slots, first_slot, bits[level], mask, level, start, size, scratch)
            first_slot += 1 << bits[level]
        for i in range(size):
            first = used
            for level in range(LEVELS):
                distance = i64(fresh[level, u64(i + 1)])
                matches.changes[u64(used)] = distance * LEVELS + level
                used += i64((distance != 0) & (distance != fresh[level, u64(i)]))
            used = min(used, 2 * (start + i - BEFORE) + _SPARE - LEVELS)
            matches.counts[u64(start + i)] = used - first
    return used


@step
def _look_up(
    slots: Words,
    first_slot: int,
    bits: int,
    mask: int,
    level: int,
    start: int,
    size: int,
    scratch: _Scratch,
) -> None:
    """A slot holds a position within `mask`, and more of its hash in the other bits."""
    fresh, prefixes, places, entries, shorter = scratch
    lanes = convert(load(LANES, 0, 16), np.uint32)
    for i in range(0, size, 16):
        hashes = load(prefixes, i + _LENGTHS[level], 16) - load(prefixes, i, 16) * _POWERS[level]
        store(places, i, (hashes >> np.uint32(32 - bits)) + np.uint32(first_slot))
        checks = hashes * np.uint32(_MULTIPLIER) & np.uint32(0xFFFFFFFF - mask)
        store(entries, i, checks + lanes + np.uint32(start + i))
    for i in range(size):
        entry, place = i64(entries[u64(i)]), places[u64(i)]
        entries[u64(i)], slots[place] = (entry - i64(slots[place])) & 0xFFFFFFFF, entry
    for i in range(size):
        distance = i64(entries[u64(i)]) if entries[u64(i)] < start + i else 0
        fresh[level, u64(i + 1)] = distance if (level == 0) | (distance != shorter[u64(i)]) else 0
        shorter[u64(i)] = distance
