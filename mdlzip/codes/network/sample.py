"""The rows on which a column's plan is chosen, and what its siblings hold there.

Columns that lie in the same records share one sample, so each sibling is gathered once.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.codes.network.plan import CHANGE, MAX_LEVELS, VALUE, level, signal
from mdlzip.coding.siblings import Siblings
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

MOST_ROWS = 1 << 14
_FEWEST_ROWS = 1 << 10
# Each sibling is tried on each sampled row. The sample is sized for so many tries a value.
_TRIES_A_VALUE = 4
_LONE_SHARE = 1 / 24  # With no siblings to try, the search should cost less than the coding.
_THIN_ROWS = 1 << 10  # Enough for a regression.
_NEAREST, _LONGEST = 64, 4  # Of a column's siblings, only these are tried.
_SHARERS = 2  # A sample is kept only if so many other columns will want it.
COARSE_LEVELS, _WIDE_LEVELS = 12, 64


class Levels(NamedTuple):
    """Candidate features. `cuts` has the low end, the shift and the number of levels of each."""

    cuts: Integers
    of_rows: Bytes


def neighbours(siblings: Siblings, index: int) -> list[int]:
    """The columns that are worth trying as givens. A short column cannot pay for many."""
    sent = siblings.shared("sent", lambda: np.array(siblings.sent))
    longest = siblings.shared(
        "longest", lambda: sorted(siblings.sent, key=siblings.length, reverse=True)[:_LONGEST]
    )
    shared = len(siblings.in_step_with(index)) > _SHARERS
    count = min(4 + siblings.length(index) // 16, _NEAREST if shared else _NEAREST // 2)
    place = int(sent.searchsorted(index))
    start = max(min(place - count // 2, len(sent) - count - 1), 0)
    nearest = sent[start : start + count + 1].tolist()
    return [j for j in dict.fromkeys([*siblings.needs(index), *longest, *nearest]) if j != index]


class RowSample:
    """Whole stretches of rows, since a value is predicted from those just before it."""

    def __init__(self, n: int, siblings: Siblings | None = None, index: int = 0) -> None:
        sources, tried = [], 0
        if siblings:
            in_step = siblings.in_step_with(index)
            sources = sorted({j for member in in_step for j in neighbours(siblings, member)})
            tried = min(len(sources), _NEAREST)
        share = min(_TRIES_A_VALUE / tried, 1 / 2) if tried > 1 else _LONE_SHARE
        size = min(max(int(n * share), _FEWEST_ROWS), MOST_ROWS)
        # Few and long, if what is recalled by a key must have time to build up.
        stretches = 4 if tried > 1 else min(size // 64, 128)
        self.picks = np.arange(min(n, MOST_ROWS))
        self.first = 0  # The rows before it only warm up what is recalled.
        if n > min(2 * size, MOST_ROWS):
            starts = (np.arange(stretches) * 2 + 1) * (n - size // stretches) // (2 * stretches)
            self.picks = (starts[:, None] + np.arange(size // stretches)).ravel()
            self.first = size // 4 * (tried > 1)
        self.n, self.scale = n, n / (len(self.picks) - self.first)
        self.sources, self.row_of = sources, {source: row for row, source in enumerate(sources)}
        self.values = np.empty((len(sources), len(self.picks)), np.int64)
        self.is_label = np.zeros(len(sources), np.bool)
        self._ranges = np.empty((len(sources), 2), np.int64)
        for row, source in enumerate(sources):
            assert siblings
            self.values[row] = siblings.aligned(source, index, self.picks)
            self.is_label[row] = siblings.columns[source].m > 0
            self._ranges[row] = range_of(siblings, source)
        thin_rows = _THIN_ROWS if tried > 1 else 2 * _THIN_ROWS
        self.thin = np.arange(len(self.picks))[1 :: len(self.picks) // thin_rows | 1]

    @classmethod
    def of(cls, siblings: Siblings, index: int) -> "RowSample":
        first, *others = siblings.in_step_with(index)

        def gather() -> "RowSample":
            return cls(siblings.length(index), siblings, index)

        return siblings.shared(("sample", first), gather) if len(others) >= _SHARERS else gather()

    def rows(self, sources: Sequence[int]) -> Integers:
        return np.array([self.row_of[source] for source in sources], np.int64)

    @cached_property
    def levels(self) -> Levels:
        """Three for each source in turn: its value finely, its value coarsely, and its change."""
        levels = new_levels(3 * len(self.sources), len(self.picks))
        _cut_sources(self.values, self.is_label, self._ranges, np.empty_like(self.picks), levels)
        return levels

    @staticmethod
    def feature_kind(number: int) -> int:
        return CHANGE if number % 3 == 2 else VALUE

    @cached_property
    def thinned(self) -> tuple[Integers, Integers]:
        """The sources at a few rows, and at the rows before those."""
        return self.values.take(self.thin, axis=1), self.values.take(self.thin - 1, axis=1)

    def regressors(self, rows: Integers) -> Floats:
        """Two for each of `rows` in turn: its value and its change."""
        now, before = (values[rows] for values in self.thinned)
        regressors = np.empty((2 * len(rows), now.shape[1]))
        regressors[::2], regressors[1::2] = now - now[:, :1], now - before
        return regressors


def range_of(siblings: Siblings, index: int) -> tuple[int, int]:
    values = siblings.values[index]
    return siblings.shared(("range", index), lambda: (int(values.min()), int(values.max())))


def new_levels(count: int, rows: int) -> Levels:
    return Levels(np.empty((count, 3), np.int64), np.empty((count, rows), np.uint8))


@kernel
def _cut_sources(
    values: Integers, is_label: Integers, ranges: Integers, changes: Integers, levels: Levels
) -> None:
    for row in range(len(values)):
        column, low, high = values[row], ranges[row, 0], ranges[row, 1]
        for i in range(len(column)):
            changes[i] = signal(CHANGE, column[i], column[max(i - 1, 0)])
        exact = is_label[row] or 0 <= high - low < MAX_LEVELS
        fine = (low, 0, min(high - low + 1, MAX_LEVELS)) if exact else _spread(column, _WIDE_LEVELS)
        coarse = (low, 0, COARSE_LEVELS) if is_label[row] else _spread(column, COARSE_LEVELS)
        _fill(column, fine, levels, 3 * row)
        _fill(column, coarse if fine[2] > 2 * COARSE_LEVELS else (0, 0, 1), levels, 3 * row + 1)
        _fill(
            changes,
            (-1, 0, 3) if is_label[row] else _spread(changes, COARSE_LEVELS),
            levels,
            3 * row + 2,
        )


@kernel
def cut_signals(signals: Integers, most_levels: Integers, levels: Levels) -> None:
    for row in range(len(signals)):
        _fill(signals[row], _spread(signals[row], most_levels[row]), levels, row)


@step
def _spread(seen: Integers, most: int) -> tuple[int, int, int]:
    """Each value a level if they are few. If not, levels over the range of all but the rarest."""
    low = high = usual_low = usual_high = seen[len(seen) // 2]
    for value in seen:
        low, high = min(low, value), max(high, value)
    if not 0 <= high - low < most:
        for i in range(1, len(seen), len(seen) // 48 | 1):
            usual_low, usual_high = min(usual_low, seen[i]), max(usual_high, seen[i])
        low, high = max(usual_low - 1, low), min(usual_high + 1, high)
    shift = bit_length(u64(high - low) // u64(most))
    return low, min(shift, 63), i64(u64(high - low) >> u64(min(shift, 63))) + 1


@step
def _fill(seen: Integers, cut: tuple[int, int, int], levels: Levels, number: int) -> None:
    low, shift, count = cut
    levels.cuts[number, 0], levels.cuts[number, 1], levels.cuts[number, 2] = cut
    of_rows = levels.of_rows[number]
    for i in range(len(seen)):
        of_rows[i] = level(seen[i], low, shift, count)
