"""The bits that a column saves by having parents, estimated quickly enough to search among them.

A tree's saving is that of its full table under Jeffreys' prior, with numbers cut into a few levels.
A regression's is that of a normal's likelihood, less the price of its weights.
"""

from collections.abc import Iterator, Sequence
from math import log2
from typing import NamedTuple, Self

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.codes.network.plan import MAX_FEATURES, MAX_LEVELS
from mdlzip.kernels import kernel

MOST_TERMS = 8
_MOST_ENTRIES = 1 << 14  # Of one table. A larger one cannot pay on the rows that are searched.
_BEAM = 8  # So many sets of parents of each size are tried with one more.
_TERM_BITS = 14  # What a term costs in a plan, beside its parent's number and its precision.
_ROUNDING_VARIANCE = 1 / 12  # No error is smaller than that of the last digit.

Family = tuple[float, tuple[int, ...]]  # The saving, and the parents.


class Cut(NamedTuple):
    """A column as levels, as a feature of `network` cuts it."""

    low: int
    shift: int
    levels: int

    @classmethod
    def of(cls, values: Integers, m: int) -> Self:
        """Labels keep their numbers, unless they are too many to be a parent."""
        if m:
            return cls(0, 0, m if m <= MAX_LEVELS else 1)
        low, high = np.quantile(values, (0.02, 0.98), method="nearest").tolist()
        shift = ((high - low) // min(max(round(len(values) ** (1 / 3)), 4), 16)).bit_length()
        return cls(low, shift, (high - low >> shift) + 1)

    def apply(self, values: Integers) -> Bytes:
        return (values - self.low >> self.shift).clip(0, self.levels - 1).astype(np.uint8)


class Trees:
    """For one child, with the `levels` of every column as candidates."""

    def __init__(self, child: Bytes, levels: Bytes, sizes: Integers) -> None:
        self._child, self._levels, self._sizes = child.astype(np.int32), levels, sizes
        self._m = int(child.max()) + 1
        self._extensions: dict[tuple[int, ...], list[float]] = {}
        self._logs = _rising_logs(0.5, len(child)), _rising_logs(self._m / 2, len(child))
        self._alone_bits = self._logs[1][-1] - self._logs[0][np.bincount(child)].sum()

    @property
    def passes(self) -> int:
        """How often the whole table has been gone through."""
        return len(self._extensions)

    def families(self, allowed: Sequence[int]) -> Iterator[Family]:
        """A beam search. Each family that it gives saves more than the one that it came from."""
        beam: list[Family] = [(0.0, ())]
        for _ in range(MAX_FEATURES * (self._m > 1)):
            found: dict[tuple[int, ...], tuple[float, float]] = {}
            for saving, parents in beam:
                savings = self._extended(parents)
                others = sorted(set(allowed) - set(parents), key=savings.__getitem__)
                for other in others[-2 * _BEAM :]:
                    found[tuple(sorted((*parents, other)))] = savings[other], saving
            yield from (
                (new, parents) for parents, (new, old) in found.items() if new > max(old, 0)
            )
            # Parents may tell only together, so a pair is tried even if its first saves nothing.
            hopeful = [
                (new, parents)
                for parents, (new, old) in found.items()
                if new > (old if len(parents) > 1 else -np.inf)
            ]
            beam = sorted(hopeful, reverse=True)[:_BEAM]

    def _extended(self, parents: tuple[int, ...]) -> list[float]:
        if parents not in self._extensions:
            keys, count = self._child, self._m
            for parent in parents:
                keys, count = (
                    keys + self._levels[parent] * np.int32(count),
                    count * self._sizes[parent],
                )
            bits, counts = np.empty(len(self._sizes)), np.zeros(_MOST_ENTRIES, np.int32)
            _price(keys, int(count), self._m, self._levels, self._sizes, self._logs, counts, bits)
            naming_bits = (len(parents) + 1) * log2(len(self._sizes))
            self._extensions[parents] = (self._alone_bits - naming_bits - bits).tolist()
        return self._extensions[parents]


def _rising_logs(start: float, count: int) -> Floats:
    """log₂ of start · (start + 1) · …, for each number of factors up to `count`."""
    return np.append(0, np.log2(start + np.arange(count)).cumsum())


@kernel
def _price(
    keys: Integers,
    count: int,
    m: int,
    levels: Bytes,
    sizes: Integers,
    logs: tuple[Floats, Floats],
    counts: Integers,
    bits: Floats,
) -> None:
    """The child's bits with each column as one more parent. A key is the token + m · the cell."""
    for column in range(len(sizes)):
        entries, of_rows, total = count * sizes[column], levels[column], np.inf
        if count < entries <= len(counts):
            for i in range(len(keys)):
                counts[u64(i64(of_rows[i]) * count + i64(keys[i]))] += 1
            total = 0.0
            for first in range(0, entries, m):
                seen = 0
                for entry in range(first, first + m):
                    times, counts[u64(entry)] = i64(counts[u64(entry)]), 0
                    seen, total = seen + times, total - logs[0][u64(times)]
                total += logs[1][u64(seen)]
        bits[column] = total


def regressions(covariance: Floats, n: int, child: int, allowed: Sequence[int]) -> Iterator[Family]:
    """Forward selection: each step takes the best parent out of all the other columns."""
    columns = [*allowed, child]
    left = covariance[np.ix_(columns, columns)]
    least = 1e-12 * left.diagonal() + _ROUNDING_VARIANCE  # Below this, it is the floats' error.
    term_bits, saving, parents = _TERM_BITS + log2(len(covariance) * n**0.5), 0.0, list[int]()
    while len(parents) < min(MOST_TERMS, len(allowed)):
        explained = left[-1, :-1] ** 2 / np.maximum(left.diagonal(), least)[:-1]
        best, before = int(explained.argmax()), max(left[-1, -1], least[-1])
        gain = n / 2 * log2(before / max(before - explained[best], least[-1])) - term_bits
        if gain <= 0:
            return
        left = left - np.outer(left[best], left[best]) / max(left[best, best], least[best])
        saving, parents = saving + gain, [*parents, columns[best]]
        yield saving, tuple(sorted(parents))
