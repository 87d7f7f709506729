"""Fixed-order contexts in dense tables: counting in them, and coding with a table for each.

The context of order k at position i is values[i − k:i] read as a number in base m, oldest symbol
first. The first k symbols of a sequence have none, and are coded uniformly unless `skipped`.
"""

from collections.abc import Iterator
from functools import partial
from math import log2

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.codes.room import write_stream
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.frequencies import accumulate_rows
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import prefetch

MAX_CELLS = 1 << 26  # m^(k+1), the size of a dense table

_SYMBOL_WORK = 40  # A division, and a search of one row.
_CELL_WORK = 15  # A division for its interval.


def count(symbols: Symbols, order: int) -> Integers:
    """counts[context, symbol]."""
    m = symbols.shape.m
    if order == 0:
        return symbols.counts.astype(np.uint32).reshape(1, m)
    counts = np.zeros(m ** (order + 1), np.uint32)
    _count(symbols.values, symbols.shape.ends, m, order, symbols.shape.n, counts)
    return counts.reshape(-1, m)


def count_down(symbols: Symbols, highest: int) -> Iterator[tuple[int, Integers]]:
    """Each order from `highest` to 0 with its counts, from one pass over the symbols."""
    m = symbols.shape.m
    counts = count(symbols, highest)
    yield highest, counts
    for order in range(highest - 1, -1, -1):
        # Forget the oldest symbol, and add the one position a sequence that gains a context.
        shorter = counts.reshape(m, -1).sum(axis=0, dtype=np.uint32)
        _count(symbols.values, symbols.shape.ends, m, order, order + 1, shorter)
        counts = shorter.reshape(-1, m)
        yield order, counts


@kernel
def likelihood_bits(counts: Integers, weights: Integers) -> float:
    """−log P of the counted symbols, when each row of `weights` is in proportion to its θ."""
    bits = 0.0
    for context in range(len(counts)):
        total = 0
        for s in range(counts.shape[1]):
            total += i64(weights[context, s])
        for s in range(counts.shape[1]):
            if counts[context, s] > 0 and weights[context, s] < total:
                bits += counts[context, s] * log2(total / weights[context, s])
    return bits


def encode(symbols: Symbols, order: int, skipped: int, weights: Integers, out: BitWriter) -> None:
    """Arithmetic-code `symbols` under weights[context, symbol]."""
    shape, cumulative = symbols.shape, _intervals(weights)
    run = partial(_encode, symbols.values, shape.ends, shape.m, order, skipped, cumulative)
    write_stream(run, shape.n * (log2(shape.m) + 1), out)


def decode(
    source: BitReader, shape: Shape, order: int, skipped: int, weights: Integers, values: Integers
) -> None:
    source.budget.spend(_CELL_WORK * weights.size + _SYMBOL_WORK * shape.n)
    words = source.words()
    coder = _decode(words, shape.ends, shape.m, order, skipped, _intervals(weights), values)
    rc.finish_decoder(coder, words, source)


@step
def slide(context: int, values: Integers, i: int, m: int, order: int, contexts: int) -> int:
    """The context after position i ≥ order, given the one before it. `contexts` is m^order."""
    return context * m - i64(values[u64(i - order)]) * contexts + i64(values[u64(i)])


@kernel
def _count(
    values: Integers, ends: Integers, m: int, order: int, reach: int, counts: Integers
) -> None:
    """Count the first `reach` positions of each sequence."""
    contexts = len(counts) // m
    start = 0
    for end in ends:
        context = 0
        for i in range(start, min(start + order, end)):
            context = context * m + i64(values[i])
        for i in range(start + order, min(start + reach, end)):
            counts[u64(context * m + i64(values[u64(i)]))] += 1
            context = slide(context, values, i, m, order, contexts)
        start = end


def _intervals(weights: Integers) -> Integers:
    """A row of m + 1 bounds for each context, flat."""
    cumulative = np.empty(weights.size + len(weights) + rc.OVERREAD, np.uint32)
    accumulate_rows(weights, cumulative)
    return cumulative


@kernel
def _encode(
    values: Integers,
    ends: Integers,
    m: int,
    order: int,
    skipped: int,
    cumulative: Integers,
    words: Words,
) -> rc.Coder:
    coder, contexts = rc.start_encoder(), m**order
    start = 0
    for end in ends:
        context = 0
        for i in range(start, min(start + order, end)):
            if not skipped:
                coder = rc.put_uniform(coder, words, i64(values[i]), m)
            context = context * m + i64(values[i])
        for i in range(start + order, end):
            coder = rc.put_entry(coder, words, cumulative, context * (m + 1) + i64(values[u64(i)]))
            context = slide(context, values, i, m, order, contexts)
        start = end
    return coder


@kernel
def _decode(
    words: Words,
    ends: Integers,
    m: int,
    order: int,
    skipped: int,
    cumulative: Integers,
    values: Integers,
) -> rc.Coder:
    coder, contexts = rc.start_decoder(words), m**order
    start = 0
    for end in ends:
        context = 0
        for i in range(start, min(start + order, end)):
            if not skipped:
                coder, values[i] = rc.take_uniform(coder, words, m)
            context = context * m + i64(values[i])
        if m == 2:
            coder = _decode_bits(
                coder, words, cumulative, context, contexts, values[start + order : end]
            )
        else:
            for i in range(start + order, end):
                row = context * (m + 1)
                coder, entry = rc.take_entry(coder, words, cumulative, row, m)
                values[u64(i)] = entry - row
                context = slide(context, values, i, m, order, contexts)
        start = end
    return coder


@step
def _decode_bits(
    coder: rc.Coder, words: Words, cumulative: Integers, context: int, contexts: int, bits: Integers
) -> rc.Coder:
    """With two symbols, both tables that may come next are fetched before the bit is known."""
    mask, split = contexts - 1, i64(cumulative[3 * context + 1])
    for i in range(len(bits)):
        prefetch(cumulative, 3 * (context << 3 & mask))
        after_0 = i64(cumulative[u64(3 * (2 * context & mask) + 1)])
        after_1 = i64(cumulative[u64(3 * (2 * context + 1 & mask) + 1)])
        coder, bit = rc.take_bit(coder, words, split)
        bits[i], context, split = (
            bit,
            2 * context + bit & mask,
            after_0 ^ (after_0 ^ after_1) & -bit,
        )
    return coder
