"""How much of a block has occurred before: the one thing about it that no sample shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import MIXER, Bytes, Integers, i64, u64
from mdlzip.kernels import kernel

_ANCHORS = 1 << 12  # Up to about so many stretches are looked at. Their content picks them.
_BASE = 5  # Of the rolling hash. So small a factor takes one step of the processor.
_GEARS = np.array([pow(int(MIXER), i + 2, 2**64 - 59) for i in range(256)], np.uint64)


class Recurrence(NamedTuple):
    """Two estimates of the same thing, each steady where it is small."""

    new_share: float
    repeated_share: float


def recurrence(values: Bytes, length: int) -> Recurrence:
    """Of the stretches of `length` symbols."""
    rarity_bits = _rarity_bits(len(values))
    new, met = _tally([values], length, rarity_bits)
    return Recurrence(min((new + 1 << rarity_bits) / len(values), 1), (met - new) / max(met, 1))


def common_share(parts: Sequence[Bytes], length: int) -> float:
    """Of the stretches that are new to their own part, the share that an earlier part has."""
    rarity_bits = _rarity_bits(sum(map(len, parts)))
    apart = sum(_tally([part], length, rarity_bits)[0] for part in parts)
    return 1 - _tally(parts, length, rarity_bits)[0] / max(apart, 1)


def _rarity_bits(n: int) -> int:
    return (n // _ANCHORS).bit_length()


def _tally(strings: Sequence[Bytes], length: int, rarity_bits: int) -> tuple[int, int]:
    seen, leaving = np.zeros(4 * _ANCHORS, np.uint64), _GEARS * u64(pow(_BASE, length, 2**64))
    counts = 0, 0
    for values in strings:
        counts = _count_new(values, length, leaving, rarity_bits, seen, counts)
    return counts


@kernel
def _count_new(
    values: Bytes,
    length: int,
    leaving: Integers,
    rarity_bits: int,
    seen: Integers,
    counts: tuple[int, int],
) -> tuple[int, int]:
    """Of the stretches whose hash starts with so many zeros: the new ones, and all.

    They are added to `counts`.
    """
    window, (new, met) = u64(0), counts
    highest = u64(2**64 - 1) >> u64(rarity_bits)
    for i in range(len(values)):
        left = leaving[values[u64(i - length)]] if i >= length else u64(0)
        window = window * u64(_BASE) + (_GEARS[values[i]] - left)
        mixed = window * MIXER
        if mixed <= highest and 2 * new < len(seen):
            slot = i64(mixed >> u64(24)) & len(seen) - 1
            while seen[u64(slot)] and seen[u64(slot)] != window:
                slot = slot + 1 & len(seen) - 1
            new += i64(seen[u64(slot)] != window)
            seen[u64(slot)] = window
            met += 1
    return new, met
