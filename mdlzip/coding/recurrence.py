"""How much of a block has occurred before: the one thing about it that no sample shows."""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel

_ANCHORS = 1 << 12  # Up to about so many stretches are looked at. Their content picks them.
_BASE = 5  # Of the rolling hash. So small a factor takes one step of the processor.
_MIXER = u64(0x9E3779B97F4A7C15)
_GEARS = np.array([pow(int(_MIXER), i + 2, 2**64 - 59) for i in range(256)], np.uint64)


class Recurrence(NamedTuple):
    """Two estimates of the same thing, each steady where it is small."""

    new_share: float
    repeated_share: float


def recurrence(values: Bytes, length: int) -> Recurrence:
    """Of the stretches of `length` symbols."""
    rarity_bits = (len(values) // _ANCHORS).bit_length()
    seen = np.zeros(4 * _ANCHORS, np.uint64)
    leaving = _GEARS * u64(pow(_BASE, length, 2**64))
    new, met = _count_new(values, length, leaving, rarity_bits, seen)
    return Recurrence(min((new + 1 << rarity_bits) / len(values), 1), (met - new) / max(met, 1))


@kernel
def _count_new(
    values: Bytes, length: int, leaving: Integers, rarity_bits: int, seen: Integers
) -> tuple[int, int]:
    """Of the stretches whose hash starts with so many zeros: the new ones, and all."""
    window, new, met = u64(0), 0, 0
    highest = u64(2**64 - 1) >> u64(rarity_bits)
    for i in range(len(values)):
        left = leaving[values[u64(i - length)]] if i >= length else u64(0)
        window = window * u64(_BASE) + (_GEARS[values[i]] - left)
        mixed = window * _MIXER
        if mixed <= highest and 2 * new < len(seen):
            slot = i64(mixed >> u64(24)) & len(seen) - 1
            while seen[u64(slot)] and seen[u64(slot)] != window:
                slot = slot + 1 & len(seen) - 1
            new += i64(seen[u64(slot)] != window)
            seen[u64(slot)] = window
            met += 1
    return new, met
