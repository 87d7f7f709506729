"""Bins for a prediction's errors: narrow near zero, and wider in proportion further out.

An error's size loses its low `shift` bits, and keeps `digits` binary digits after its first. Those
name the bin, and the bits that were lost are the offset. Error −1 − r lies in bin −1 − b if r ≥ 0
lies in bin b.
"""

from typing import NamedTuple

from mdlzip.arrays import Words, i64, u64
from mdlzip.kernels import step
from mdlzip.kernels.vectors import bit_length

MAX_DIGITS = 7
MAX_WIDTH = 62
_HALF = u64(32)
_LOW_HALF = 0xFFFFFFFF


class Bins(NamedTuple):
    digits: int = MAX_DIGITS
    shift: int = 0

    @property
    def reach(self) -> int:
        """Bins are numbered from −reach to reach − 1."""
        return max(64 - self.shift - self.digits, 2) << self.digits

    def coarser(self) -> "Bins":
        return Bins(self.digits - 1, self.shift)


@step
def bin_of(error: int, bins: Bins) -> tuple[int, int]:
    """The bin, and the width of its offsets in bits."""
    sign = error >> 63
    size = (error ^ sign) >> bins.shift
    dropped = max(bit_length(size) - bins.digits - 1, 0)
    return (dropped << bins.digits) + (size >> dropped) ^ sign, dropped + bins.shift


@step
def start_of(number: int, bins: Bins) -> tuple[int, int]:
    """The error at offset 0 of a bin, and the width. Any other is this, exclusive-or its offset."""
    sign = number >> 63
    size = number ^ sign
    dropped = max((size >> bins.digits) - 1, 0)
    width = dropped + bins.shift
    return size - (dropped << bins.digits) << width ^ sign, width


@step
def put_offset(words: Words, position: int, error: int, width: int) -> None:
    """Lay the offset over zeros. It may lie across three words."""
    at, skipped = position >> 5, u64(position & 31)
    aligned = u64(error ^ error >> 63) << u64(1) << u64(63 - width)
    words[u64(at)] |= aligned >> skipped >> _HALF
    words[u64(at + 1)] = aligned >> skipped & u64(_LOW_HALF)
    words[u64(at + 2)] = aligned << _HALF - skipped & u64(_LOW_HALF)


@step
def take_offset(words: Words, position: int, width: int) -> int:
    """Past the end of `words`, it means nothing."""
    at, skipped = min(position >> 5, len(words) - 3), u64(position & 31)
    high = u64(words[u64(at)]) << _HALF | u64(words[u64(at + 1)])
    ahead = high << skipped | u64(words[u64(at + 2)]) << skipped >> _HALF
    return i64(ahead >> u64(1) >> u64(63 - width))
