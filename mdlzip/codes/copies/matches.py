"""Where copies could come from: for each of eight lengths, the nearest place that starts alike.

Only changes are listed, since most matches are the last position's, one shorter. A hash stands for
the symbols, so the parse checks each match.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.copies.steps import AFTER, BEFORE
from mdlzip.kernels import kernel

LEVELS = 8
_LENGTHS = 2, 3, 4, 6, 8, 12, 20, 40
_MULTIPLIER = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_MULTIPLIER, length, 1 << 64) for length in _LENGTHS], np.uint64)
_MOST_SLOT_BITS = 22  # A long match whose slot was taken is found a few symbols later.
_RING = 64  # A power of two above the longest length.
_SPARE = 1 << 18  # Beyond these, changes are dropped once there are two a symbol.


class Matches(NamedTuple):
    counts: Bytes  # How many of `changes` belong to each position.
    changes: Words  # distance · `LEVELS` + level


def find_matches(data: Bytes) -> Matches:
    n = len(data) - BEFORE - AFTER
    bits = np.minimum(4 + 4 * np.array(_LENGTHS), min(n.bit_length(), _MOST_SLOT_BITS))
    slots = np.zeros((1 << bits).sum(), np.uint32)
    layout = tuple(
        zip((np.cumsum(1 << bits) - (1 << bits)).tolist(), (64 - bits).tolist(), strict=True)
    )
    counts, changes = np.empty(len(data), np.uint8), np.empty(2 * n + _SPARE + LEVELS, np.uint32)
    scratch = np.zeros(_RING, np.uint64), np.zeros(LEVELS, np.int64)
    used = _find(data, slots, layout, (1 << len(data).bit_length()) - 1, scratch, counts, changes)
    return Matches(counts, changes[:used])


@kernel
def _find(
    data: Bytes,
    slots: Words,
    layout: tuple[tuple[int, int], ...],
    position_mask: int,
    scratch: tuple[Integers, Integers],
    counts: Bytes,
    changes: Words,
) -> int:
    """A slot holds a position, and in the bits that are left over more of its hash."""
    prefixes, held = scratch  # The hash of all before each position near here.
    used, prefix, reach = 0, u64(0), _LENGTHS[LEVELS - 1]
    for at in range(BEFORE - reach, len(data) - AFTER):
        prefix = (prefix + u64(data[u64(at + reach - 1)]) + u64(1)) * u64(_MULTIPLIER)
        prefixes[(at + reach) & (_RING - 1)] = prefix
        if at < BEFORE:
            continue
        first, shorter, start = used, 0, prefixes[at & (_RING - 1)]
        has_room = used < 2 * (at - BEFORE) + _SPARE
        for level in range(LEVELS):
            hashed = prefixes[(at + _LENGTHS[level]) & (_RING - 1)] - start * _POWERS[level]
            slot = u64(layout[level][0]) + (hashed >> u64(layout[level][1]))
            entry = i64(hashed >> u64(10)) & 0xFFFFFFFF & ~position_mask | at
            distance = entry - i64(slots[slot])
            slots[slot] = entry
            distance *= i64(u64(distance) < u64(at))
            fresh = distance * i64((distance != shorter) & has_room)
            changes[u64(used)] = fresh * LEVELS + level
            used += i64((fresh != 0) & (fresh != held[level]))
            held[level], shorter = fresh, distance
        counts[u64(at)] = used - first
    return used
