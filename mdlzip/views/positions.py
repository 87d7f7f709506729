"""The x at which each value was observed, as two layout strings.

The x's, or their steps, are sent as deviations from their median, so a regular x leaves only zeros.
A deviation's lowest bits are as good as random, and go apart from the rest.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding import varints
from mdlzip.errors import DamagedError
from mdlzip.text.numerals import MAX_DIGITS

LAYOUT = ("x", "low bits of x")
LARGEST = 10**MAX_DIGITS

_MAX_LOW_BITS = 56


def split_positions(x: Integers) -> tuple[Bytes, Bytes]:
    steps = np.diff(x)
    stepped = int(_typical_bits(thinned(steps)) < _typical_bits(thinned(x)))
    numbers = steps if stepped else x
    centre = quantile(thinned(numbers), 0.5)
    # Nine in ten of the high parts then fit in one byte.
    low_bits = max(quantile(varints.fold(thinned(numbers) - centre), 0.9).bit_length() - 5, 0)
    low_bits *= low_bits > 2
    head = [2 * low_bits + stepped, varints.fold(centre), varints.fold(int(x[0]) * stepped)]
    deviations = numbers - centre
    del steps, numbers
    deviations = varints.fold(deviations if low_bits else varints.trim(deviations))
    planes = [np.packbits((deviations >> bit).astype(np.uint8) & 1) for bit in range(low_bits)]
    deviations >>= low_bits
    high = varints.trim(np.concatenate((head, deviations)))
    return varints.pack(high), np.concatenate([np.empty(0, np.uint8), *planes])


def join_positions(high_string: Bytes, planes: Bytes, n: int) -> Integers:
    high = varints.unpack(high_string, 1 << 57)
    low_bits, stepped = divmod(int(high[0]) if len(high) else 0, 2)
    count = n - stepped
    plane_bytes = (count + 7) // 8
    if low_bits > _MAX_LOW_BITS or len(high) > 3 + count or len(planes) != low_bits * plane_bytes:
        raise DamagedError("x does not fit the number of values")
    high = np.pad(high, (0, 3 + count - len(high)))
    centre, first, deviations = varints.unfold(high[1]), varints.unfold(high[2]), high[3:]
    if deviations.max(initial=0) >> 57 - low_bits:
        raise DamagedError("x is out of range")
    deviations <<= low_bits
    for bit, plane in enumerate(planes.reshape(low_bits, plane_bytes)):
        deviations |= np.unpackbits(plane, count=count).astype(np.int64) << bit
    x = varints.unfold(deviations) + centre
    # A sum cannot overflow without first being out of range.
    x = np.concatenate(([first], x)).cumsum() if stepped else x
    if x.min() < -LARGEST or x.max() > LARGEST:
        raise DamagedError("x is out of range")
    return x


def quantile(numbers: Integers, share: float) -> int:
    """The one of `numbers` with this share of them below it, or 0 if there are none."""
    rank = int(share * len(numbers))
    return int(np.partition(numbers, rank)[rank]) if len(numbers) else 0


def thinned(numbers: Integers) -> Integers:
    """A few thousand of `numbers`, evenly spread."""
    return numbers[:: len(numbers) // 4096 | 1]


def _typical_bits(numbers: Integers) -> float:
    deviations = varints.fold(numbers - quantile(numbers, 0.5))
    return float(np.log2(deviations + 1).sum()) / max(len(numbers), 1)
