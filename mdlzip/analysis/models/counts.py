"""How often each symbol follows each context that occurs, for every length up to the order.

The contexts form a tree. A context's parent is the same without its oldest symbol, and the
contexts of one length are numbered in the order of parent · m + oldest symbol.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.coding.symbols import Shape, Symbols

_CHUNK = 1 << 16  # Positions are taken so many at a time, since each needs several int64s.
_DENSE_KEYS = 1 << 24  # Up to so many possible keys, counting needs no sort.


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


def count_levels(
    symbols: Symbols, order: int, leaves: Iterable[tuple[int, ...]] | None = None
) -> list[Level]:
    """A level for each length from 0 to `order`. Those past the longest sequence are empty.

    With `leaves`, only the contexts on the way to them are counted.
    """
    shape, values, m = symbols.shape, symbols.values, symbols.shape.m
    firsts = shape.ends - shape.lengths
    wanted = None if leaves is None else _tree_keys(leaves, order, m)
    context = np.zeros(shape.n, np.min_scalar_type(-min(m**order, shape.n) - 1))  # −1 is none.

    def keys(back: int) -> Iterator[tuple[Integers, Integers]]:
        """Positions that have a context, each with context · m + the symbol so far back."""
        for start in range(0, shape.n, _CHUNK):
            at = start + np.flatnonzero(context[start : start + _CHUNK] >= 0)
            yield at, context[at].astype(np.int64) * m + values[at - back]

    contexts: Integers = np.zeros(1, np.int64)
    levels = []
    for length in range(order + 1):
        if length:
            context[(firsts + length - 1)[shape.lengths >= length]] = -1
            size = len(contexts) * m
            contexts = wanted[length - 1] if wanted else _tally(keys(length), size, shape.n)[0]
            places = _places(contexts, size, shape.n)
            for at, key in keys(length):
                context[at] = places(key)
        levels.append(Level(m, contexts, *_tally(keys(0), len(contexts) * m, shape.n)))
    return levels


def _is_dense(size: int, n: int) -> bool:
    """Whether an array with a place for each of `size` keys is worth having, to look up n."""
    return size <= max(_DENSE_KEYS, 4 * n)


def _places(keys: Integers, size: int, n: int) -> Callable[[Integers], Integers]:
    """What tells where others stand among these `keys` from range(size), or else gives −1."""

    def search(wanted: Integers) -> Integers:
        place, found = _find(keys, wanted)
        return np.where(found, place, -1)

    if not _is_dense(size, n):
        return search
    table = np.full(size, -1, np.int32)
    table[keys] = np.arange(len(keys))
    return table.take


def _tree_keys(leaves: Iterable[tuple[int, ...]], depth: int, m: int) -> list[Integers]:
    """The contexts of each level from 1 on."""
    leaves, levels = list(leaves), []
    number: dict[tuple[int, ...], int] = {(): 0}
    for length in range(1, depth + 1):
        nodes = {leaf[-length:] for leaf in leaves if len(leaf) >= length}
        keyed = sorted((number[node[1:]] * m + node[0], node) for node in nodes)
        number = {node: place for place, (_, node) in enumerate(keyed)}
        levels.append(np.array([key for key, _ in keyed], np.int64))
    return levels


def _tally(
    chunks: Iterable[tuple[Integers, Integers]], size: int, n: int
) -> tuple[Integers, Integers]:
    """The distinct keys, which lie in range(size), and how often each occurs."""
    if _is_dense(size, n):
        counts = np.zeros(size, np.int64)
        for _, keys in chunks:
            np.add.at(counts, keys, 1)
        return counts.nonzero()[0], counts[counts > 0]
    parts = [np.unique(keys, return_counts=True) for _, keys in chunks]
    distinct, places = np.unique(np.concatenate([part[0] for part in parts]), return_inverse=True)
    return distinct, np.bincount(places, np.concatenate([p[1] for p in parts])).astype(np.int64)


def followers(levels: list[Level], history: Sequence[int]) -> tuple[Integers, Integers]:
    """The row of the longest counted context that ends `history`. m is an unknown symbol."""
    level, context = contexts_along(levels, history)[-1]
    return level.row(context)


def contexts_along(levels: list[Level], history: Sequence[int]) -> list[tuple[Level, int]]:
    """Each counted context that ends `history`, the shortest first."""
    found, context = [(levels[0], 0)], 0
    for level, symbol in zip(levels[1:], reversed(history), strict=False):
        key = context * level.m + symbol
        place = int(level.contexts.searchsorted(key))
        if symbol == level.m or place == len(level.contexts) or level.contexts[place] != key:
            break
        found.append((level, context := place))
    return found


def spell(levels: list[Level], contexts: Integers) -> Integers:
    """The symbols of these contexts of the last level, a row each, oldest first."""
    spelt = np.empty((len(contexts), len(levels) - 1), np.int64)
    for column, level in enumerate(levels[:0:-1]):
        contexts, spelt[:, column] = np.divmod(level.contexts[contexts], level.m)
    return spelt


def smoothed(levels: list[Level], values: Integers, shape: Shape, at: Integers) -> Floats:
    """The probability of the value at each of `at`, after those before it. m is an unknown symbol.

    This is Witten and Bell's rule. A context seen n times with t distinct symbols gives
    P(s) = (count of s + t · P′(s)) / (n + t), where P′ is its parent's. The empty context's P′ is
    uniform over the m symbols and one more, which stands for all others.
    """
    m = levels[0].m
    sequence = shape.ends.searchsorted(at, "right")
    room = at - shape.ends[sequence] + shape.lengths[sequence]
    probabilities = np.full(len(at), 1 / (m + 1))
    live = np.arange(len(at))  # Those whose context is still known.
    context: Integers = np.zeros_like(live)
    for length, level in enumerate(levels):
        if not len(level.contexts):
            break
        if length:
            reaches = room[live] >= length
            live, context = live[reaches], context[reaches]
            oldest = values[at[live] - length]
            context, found = _find(level.contexts, context * m + oldest)
            live, context = live[found & (oldest < m)], context[found & (oldest < m)]
        symbol = values[at[live]]
        cell, found = _find(level.cells, context * m + symbol)
        distinct = level.bounds[context + 1] - level.bounds[context]
        weight = level.counts[cell] * (found & (symbol < m)) + distinct * probabilities[live]
        probabilities[live] = weight / (level.totals[context] + distinct)
    return probabilities


def smoothed_bits(
    levels: list[Level], values: Integers, shape: Shape, start: int, stop: int
) -> float:
    """The price of values[start:stop] under `smoothed`."""
    chunks = (np.arange(at, min(at + _CHUNK, stop)) for at in range(start, stop, _CHUNK))
    return float(sum(-np.log2(smoothed(levels, values, shape, at)).sum() for at in chunks))


def _find(keys: Integers, wanted: Integers) -> tuple[Integers, Integers]:
    """Where each of `wanted` stands in `keys`, and whether it is there at all."""
    place = keys[:-1].searchsorted(wanted)
    return place, keys[place] == wanted
