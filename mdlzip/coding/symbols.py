"""What a view hands to a code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlzip.arrays import Integers, u64
from mdlzip.coding.siblings import Place
from mdlzip.kernels import kernel
from mdlzip.limits import MAX_ALPHABET


@dataclass(frozen=True, eq=False)
class Shape:
    """All that the decoder knows of the symbols before it reads the model.

    Sequence j is `values[ends[j - 1]:ends[j]]`, and no context reaches back past its start. The
    int64 `ends` never fall, and the last is n. A numeric view has m = 0 and gives the `x` at
    which each value was observed.
    """

    n: int
    m: int
    ends: Integers
    x: Integers | None = None
    alphabet: Integers | None = None  # The byte that each symbol stands for, if that was sent.
    place: Place | None = None  # Only a splitter's column has one.

    @classmethod
    def single(cls, n: int, m: int, alphabet: Integers | None = None) -> "Shape":
        """One sequence of n symbols."""
        return cls(n, m, np.array([n], np.int64), alphabet=alphabet)

    @classmethod
    def column(cls, n: int, place: Place) -> "Shape":
        return cls(n, place.siblings.columns[place.index].m, np.array([n], np.int64), place=place)

    @property
    def dtype(self) -> type[np.uint8 | np.uint16 | np.int64]:
        if 0 < self.m <= MAX_ALPHABET:
            return np.uint8 if self.m <= 256 else np.uint16
        return np.int64

    @cached_property
    def lengths(self) -> Integers:
        lengths = self.ends.copy()
        lengths[1:] -= self.ends[:-1]
        return lengths

    def empty(self) -> Integers:
        """An array for the decoder to fill."""
        return np.empty(self.n, self.dtype)


@dataclass(frozen=True, eq=False)
class Symbols:
    """`values` in range(m), of `shape.dtype`. Codes read them and never change them."""

    values: Integers
    shape: Shape

    @cached_property
    def counts(self) -> Integers:
        """How often each symbol occurs."""
        return histogram(self.values, self.shape.m)


def pieces(values: Integers, size: int, count: int = 4) -> list[Integers]:
    """About `size` items from across `values`, in stretches that start at multiples of 16."""
    if len(values) <= 2 * size:
        return [values]
    length, apart = size // count, len(values) // count
    starts = [(piece * apart + (apart - length) // 2) & -16 for piece in range(count)]
    return [values[start : start + length] for start in starts]


def histogram(values: Integers, m: int) -> Integers:
    # np.bincount would first copy the values to eight bytes each.
    counts = np.zeros((4, m), np.int64)
    _tally(values, counts)
    return counts.sum(axis=0)


@kernel
def _tally(values: Integers, counts: Integers) -> None:
    # Four rows in turn, so that a run of one value does not wait on one counter.
    for i in range(len(values)):
        counts[i & 3, u64(values[i])] += 1
