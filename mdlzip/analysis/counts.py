"""How often each symbol follows each context that occurs, for every length up to the order.

The contexts form a tree. A context's parent is the same without its oldest symbol, and the
contexts of one length are numbered in the order of parent · m + oldest symbol.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.coding.symbols import Shape, Symbols


@dataclass(frozen=True, eq=False)
class Level:
    """The contexts of one length."""

    m: int
    contexts: Integers  # parent · m + oldest symbol, rising
    cells: Integers  # context · m + next symbol, rising
    counts: Integers  # of each cell

    @cached_property
    def bounds(self) -> Integers:
        """The cells of context c are those from bounds[c] up to bounds[c + 1]."""
        return self.cells.searchsorted(np.arange(len(self.contexts) + 1) * self.m)

    @cached_property
    def totals(self) -> Integers:
        """How often each context is followed by a symbol."""
        return np.add.reduceat(self.counts, self.bounds[:-1])

    def row(self, context: int) -> tuple[Integers, Integers]:
        """The symbols that follow `context`, and their counts."""
        cells = slice(self.bounds[context], self.bounds[context + 1])
        return self.cells[cells] % self.m, self.counts[cells]


def count_levels(symbols: Symbols, order: int) -> list[Level]:
    """A level for each length from 0 to `order`. Those past the longest sequence are empty."""
    m, values = symbols.shape.m, symbols.values
    room = _history_lengths(symbols.shape)
    at = np.arange(symbols.shape.n)
    context: Integers = np.zeros_like(at)
    contexts: Integers = np.zeros(1, np.int64)
    levels = []
    for length in range(order + 1):
        if length:
            reaches = room[at] >= length
            at = at[reaches]
            keys = context[reaches] * m + values[at - length]
            contexts, context = _number(keys, len(contexts) * m)
        cells, counts = np.unique(context * m + values[at], return_counts=True)
        levels.append(Level(m, contexts, cells, counts))
    return levels


def _number(keys: Integers, size: int) -> tuple[Integers, Integers]:
    """The distinct `keys`, which lie in range(size), and each key's place among them."""
    if size > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(size, bool)  # Spares the sort.
    occurs[keys] = True
    return occurs.nonzero()[0], (occurs.cumsum() - 1)[keys]


def known_suffixes(levels: list[Level], history: Sequence[int]) -> Iterator[tuple[Level, int]]:
    """Each context that ends `history` and was counted, shortest first. m is an unknown symbol."""
    context = 0
    yield levels[0], context
    for level, symbol in zip(levels[1:], reversed(history), strict=False):
        key = context * level.m + symbol
        context = int(level.contexts.searchsorted(key))
        if symbol == level.m or context == len(level.contexts) or level.contexts[context] != key:
            return
        yield level, context


def spell(levels: list[Level], contexts: Integers) -> Integers:
    """The symbols of these contexts of the last level, a row each, oldest first."""
    spelt = np.empty((len(contexts), len(levels) - 1), np.int64)
    for column, level in enumerate(levels[:0:-1]):
        contexts, spelt[:, column] = np.divmod(level.contexts[contexts], level.m)
    return spelt


def smoothed_probabilities(levels: list[Level], values: Integers, shape: Shape) -> Floats:
    """The probability of each of `values` after those before it. m is an unknown symbol.

    This is Witten and Bell's rule. A context seen n times with t distinct symbols gives
    P(s) = (count of s + t · P′(s)) / (n + t), where P′ is its parent's. The empty context's P′ is
    uniform over the m symbols and one more, which stands for all others.
    """
    m = levels[0].m
    room = _history_lengths(shape)
    probabilities = np.full(shape.n, 1 / (m + 1))
    at = np.arange(shape.n)
    context: Integers = np.zeros_like(at)
    for length, level in enumerate(levels):
        if not len(level.contexts):
            break
        if length:
            reaches = room[at] >= length
            at = at[reaches]
            context, found = _find(level.contexts, context[reaches], values[at - length], m)
            at, context = at[found], context[found]
        cell, found = _find(level.cells, context, values[at], m)
        distinct = np.diff(level.bounds)[context]
        weight = level.counts[cell] * found + distinct * probabilities[at]
        probabilities[at] = weight / (level.totals[context] + distinct)
    return probabilities


def _find(keys: Integers, context: Integers, symbol: Integers, m: int) -> tuple[Integers, Integers]:
    """Where each context · m + symbol stands in `keys`, and whether it is there at all."""
    wanted = context * m + symbol
    place = keys[:-1].searchsorted(wanted)
    return place, (keys[place] == wanted) & (symbol < m)


def _history_lengths(shape: Shape) -> Integers:
    """For each position, how many symbols of its own sequence come before it."""
    return np.arange(shape.n) - np.repeat(shape.ends - shape.lengths, shape.lengths)
