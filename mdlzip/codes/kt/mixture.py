"""The Jeffreys mixture in closed form, for every order at once.

Each position gives a key: the symbols from there on, as many as fit, then how many those are. Once
the keys are sorted, the positions where any one string occurs form a run. The runs of strings of k
symbols give order k its context counts N, and those of k + 1 its symbol counts c:

    bits = n log m  +  Σ rise(N, m/2)  −  Σ rise(c, ½),    rise(c, a) = log Γ(c + a) / (Γ(a) a^c).

rise(1, a) = 0, so the many strings that occur once need no work. No run mixes first symbols, so
the keys are made and sorted a group of first symbols at a time.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import lgamma, log, log2

import numpy as np

from mdlzip.arrays import Floats, Integers, i64, u64
from mdlzip.coding.symbols import Symbols
from mdlzip.kernels import kernel, step

_LENGTH_BITS = 6
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1
_KEY_BITS = 63
_TABULATED = 1024  # Most runs are shorter, and their rises are looked up.
_GROUP_KEYS = 1 << 20  # More keys than this are sorted in about
_GROUPS = 4  # so many groups, which trades passes over the symbols for memory.


def mixture_bits(symbols: Symbols) -> list[float]:
    """−log P for each order from 0: up to 56 for two symbols, 6 for bytes and 2 for any m."""
    n, m = symbols.shape.n, symbols.shape.m
    if m == 1:
        return [0.0]
    width = (m - 1).bit_length()
    longest = (_KEY_BITS - _LENGTH_BITS) // width
    context_nats, symbol_nats = sums = np.zeros((2, longest + 1))
    rises, runs = np.empty((2, min(n, _TABULATED))), np.zeros((2, longest + 1), np.int64)
    for low, high in _groups(symbols):
        keys = np.empty(symbols.counts[low:high].sum() + 1, np.int64)
        _make_keys(symbols.values, symbols.shape.ends, width, longest, low, high, keys)
        keys[:-1].sort()
        _sum_rises(keys[:-1], width, m, rises, runs, sums)
        del keys
    context_nats[0] = _rise(n, m / 2)
    return (n * log2(m) + (context_nats[:-1] - symbol_nats[1:]) / log(2)).tolist()


def _groups(symbols: Symbols) -> Iterator[tuple[int, int]]:
    """Ranges of symbols that are about equally common."""
    size = max(symbols.shape.n / _GROUPS, _GROUP_KEYS)
    middles = symbols.counts.cumsum() - symbols.counts / 2
    cuts = np.flatnonzero(np.diff(middles // size)) + 1
    return pairwise([0, *cuts.tolist(), symbols.shape.m])


@kernel
def _make_keys(
    values: Integers, ends: Integers, width: int, longest: int, low: int, high: int, keys: Integers
) -> None:
    """The keys that begin with a symbol in range(low, high). The last of `keys` is spare."""
    kept = -1 << _KEY_BITS - longest * width
    start = count = 0
    for end in ends:
        ahead = 0
        for i in range(end - 1, start - 1, -1):
            value = i64(values[u64(i)])
            ahead = (value << _KEY_BITS - width | ahead >> width) & kept
            keys[u64(count)] = ahead | min(end - i, longest)
            count += i64((low <= value) & (value < high))
        start = end


@step
def _rise(count: int, a: float) -> float:
    return lgamma(count + a) - lgamma(a) - count * log(a)


@step
def _look_up_rise(count: int, a: float, rises: Floats, row: int) -> float:
    return rises[row, u64(count)] if count < rises.shape[1] else _rise(count, a)


@kernel
def _sum_rises(
    keys: Integers, width: int, m: int, rises: Floats, runs: Integers, sums: Floats
) -> None:
    """For each length of string, add up rise(N, m/2) in sums[0] and rise(c, ½) in sums[1]."""
    for count in range(rises.shape[1]):
        rises[0, count], rises[1, count] = _rise(count, m / 2), _rise(count, 0.5)

    # A run is open for each length up to `depth`. Strings that end a sequence sort first in their
    # run, and are the context of nothing.
    first, first_context = runs[0], runs[1]
    depth = 0
    for i in range(1, len(keys) + 1):
        before, key = keys[i - 1], keys[min(i, len(keys) - 1)]
        known = min(before & _LENGTH_MASK, key & _LENGTH_MASK) if i < len(keys) else 0
        differing = before ^ key
        while depth > known or differing >> _KEY_BITS - depth * width:
            sums[0, depth] += _look_up_rise(i - first_context[depth], m / 2, rises, 0)
            sums[1, depth] += _look_up_rise(i - first[depth], 0.5, rises, 1)
            depth -= 1
        while depth < known and not differing >> _KEY_BITS - (depth + 1) * width:
            depth += 1
            first[depth] = first_context[depth] = i - 1
        if before & _LENGTH_MASK == depth:
            first_context[depth] = i
