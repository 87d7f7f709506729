"""Finding where the bytes of a block change in nature, by how often each value occurs.

The block is cut into windows, and like neighbours are joined until only unlike ones are left. Each
cut is then moved to the byte at which the two sides' frequencies explain the most.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import log2

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.kernels import kernel, step

SHORTEST_STRETCH = 1 << 14  # A shorter one would not repay a model of its own.
_MOST_WINDOWS, _SHORTEST_WINDOW = 512, 1 << 12
_COUNTED_BYTES = 1 << 10  # Of each window.
_PATCHES = 16  # They are spread over it in so many patches.
_MOST_STRETCHES = 48
# Neighbours are joined if their frequencies differ by less than this many bits a byte. Two tables
# may differ by little more, and the parts of one book by about half as much.
_LIKE_BITS = 0.08


@dataclass(frozen=True, eq=False)
class Stretch:
    start: int
    stop: int
    counts: Integers  # Of a sample of its bytes.


def find_stretches(data: Bytes) -> list[Stretch]:
    window = max(-(-len(data) // _MOST_WINDOWS), _SHORTEST_WINDOW)
    counts = np.zeros((max(len(data) // window, 1), 256), np.int64)
    _count(data, window, counts)
    firsts, bits = np.arange(len(counts) + 1), np.empty((3, len(counts)))
    fewest_counted = _COUNTED_BYTES * max(SHORTEST_STRETCH // window, 2)
    firsts = firsts[: _join(counts, fewest_counted, firsts, bits)]
    cuts = [0]
    for left, right in pairwise(firsts.tolist()):
        start = max((right - 2) * window, cuts[-1] + window)
        odds = np.log2(_frequencies(counts[left]) / _frequencies(counts[right]))
        cuts.append(start + _best_cut(data[start : (right + 1) * window], odds))
    spans = zip(pairwise([*cuts, len(data)]), firsts, strict=True)
    return [Stretch(start, stop, counts[first]) for (start, stop), first in spans]


def _frequencies(counts: Integers) -> Floats:
    return (counts + 0.25) / (counts.sum() + 64)


@kernel
def _count(data: Bytes, window: int, counts: Integers) -> None:
    for row in range(len(counts)):
        for patch in range(_PATCHES):
            start = row * window + patch * (window // _PATCHES)
            for at in range(start, min(start + _COUNTED_BYTES // _PATCHES, len(data))):
                counts[row, u64(data[u64(at)])] += 1


@step
def _pooled(one: Integers, other: Integers, weight: int) -> tuple[float, int, int]:
    """For `one` plus `weight` times `other`: the bits of the counted bytes, their number, kinds."""
    bits, seen, kinds = 0.0, 0, 0
    for value in range(256):
        count = i64(one[value]) + weight * i64(other[value])
        if count:
            bits -= count * log2(count)
            seen += count
            kinds += 1
    return bits + seen * log2(max(seen, 1)), seen, kinds


@kernel
def divergence(one: Integers, other: Integers) -> float:
    """About the bits a byte that the smaller of two counts loses under their pooled frequencies."""
    return _compared(one, other)[1]


@step
def _compared(one: Integers, other: Integers) -> tuple[float, float, int]:
    """What pooling loses in all and for each byte, beyond chance, and the smaller count."""
    both_bits, _, kinds = _pooled(one, other, 1)
    one_bits, one_seen, _ = _pooled(one, other, 0)
    other_bits, other_seen, _ = _pooled(other, one, 0)
    lost_bits = both_bits - one_bits - other_bits - kinds
    return lost_bits, lost_bits * (1 / one_seen + 1 / other_seen), min(one_seen, other_seen)


@kernel
def _join(counts: Integers, fewest: int, firsts: Integers, bits: Floats) -> int:
    """Leave in `firsts` the first window of each stretch, whose row counts all of it. Count them.

    Of the pairs that are alike or too short, the one that loses least goes first.
    """
    left = len(counts)
    lost, joinable, stale = bits[0], bits[1], bits[2]  # For each stretch, with the next.
    for place in range(left):
        stale[place] = 1
    while left > 1:
        best = -1
        for place in range(left - 1):
            at = firsts[place]
            if stale[at]:
                lost[at], rate, smaller = _compared(counts[at], counts[firsts[place + 1]])
                joinable[at], stale[at] = rate < _LIKE_BITS or smaller < fewest, 0
            if (joinable[at] or left > _MOST_STRETCHES) and (
                best < 0 or lost[at] < lost[firsts[best]]
            ):
                best = place
        if best < 0:
            break
        for value in range(256):
            counts[firsts[best], value] += counts[firsts[best + 1], value]
        stale[firsts[best]] = stale[firsts[max(best - 1, 0)]] = 1
        left -= 1
        for place in range(best + 1, left):
            firsts[place] = firsts[place + 1]
    return left


@kernel
def _best_cut(data: Bytes, odds: Floats) -> int:
    """Where the log odds for the left side, summed from the start, are greatest."""
    best, best_bits, bits = 0, 0.0, 0.0
    for at in range(len(data)):
        bits += odds[u64(data[at])]
        if bits > best_bits:
            best, best_bits = at + 1, bits
    return best
