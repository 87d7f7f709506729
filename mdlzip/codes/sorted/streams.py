"""Part two: a stream of rank tokens, one of length tokens, and the raw extra bits.

The decoder only looks things up. With two streams, the coder's two divisions a run overlap.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.sorted.contexts import (
    CLASS_OF,
    Contexts,
    averages,
    cell,
    first_cell,
    learn,
    new_history,
    overall,
    start,
    weighted,
)
from mdlzip.codes.sorted.runs import LENGTH, RANK, ROW, Runs, requeue, take_value
from mdlzip.codes.sorted.transform import SPILL, append_run, new_links
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import load, total

_CHUNK_RUNS = 1 << 9


class Lookup(NamedTuple):
    """From a cell to the intervals of its tokens."""

    leaf_of: Bytes
    cumulative: Integers


def locate(runs: Runs, contexts: Contexts) -> tuple[Integers, list[Integers]]:
    """cells[kind, run], and for each kind counts[cell, token]."""
    cells = np.empty(runs.tokens.shape, np.uint16)
    counts = [np.zeros((prod(contexts.grid(kind)), ROW), np.int32) for kind in (RANK, LENGTH)]
    state = contexts.packed, new_history(), np.empty((4, _CHUNK_RUNS), np.int32)
    _locate(runs.symbols, runs.tokens, state, cells)
    _count(runs.tokens, cells, *counts)
    return cells, counts


@kernel
def _locate(
    symbols: Bytes, tokens: Bytes, state: tuple[Integers, Integers, Integers], cells: Integers
) -> None:
    """Each token's cell, less its class. The sums wait, to become levels a vector at a time."""
    plan, history, sums = state
    recent = start(history)
    for first in range(0, len(symbols), _CHUNK_RUNS):
        count = min(_CHUNK_RUNS, len(symbols) - first)
        for place in range(count):
            run = u64(first + place)
            symbol = i64(symbols[run])
            shared, own = overall(plan, recent), averages(history, symbol)
            scores = (
                weighted(plan, 0, shared, own),
                weighted(plan, 1, shared, own),
                weighted(plan, 2, shared, own),
                weighted(plan, 3, shared, own),
            )
            rank, length = i64(tokens[RANK, run]), i64(tokens[LENGTH, run])
            recent = learn(plan, history, recent, symbol, rank, length)
            sums[0, place], sums[1, place], sums[2, place], sums[3, place] = scores
        for kind in range(2):
            for place in range(count):
                outer, inner = i64(sums[2 * kind, place]), i64(sums[2 * kind + 1, place])
                cells[kind, u64(first + place)] = first_cell(plan, kind, outer, inner)


@kernel
def _count(tokens: Bytes, cells: Integers, by_rank: Integers, by_length: Integers) -> None:
    """Add its class to each cell, and count the tokens in each."""
    length = u64(0)
    for run in range(tokens.shape[1]):
        rank = u64(tokens[RANK, run])
        cells[RANK, run] = rank_cell = i64(cells[RANK, run]) + CLASS_OF[LENGTH, length]
        cells[LENGTH, run] = length_cell = i64(cells[LENGTH, run]) + CLASS_OF[RANK, rank]
        length = u64(tokens[LENGTH, run])
        by_rank[u64(rank_cell), rank] += 1
        by_length[u64(length_cell), length] += 1


def write_streams(tokens: Bytes, cells: Integers, lookups: list[Lookup], out: BitWriter) -> None:
    words, ranks = rc.room_for(rc.PRECISION * tokens.shape[1]), BitWriter()
    coder = _encode(tokens[RANK], cells[RANK], *lookups[RANK], words)
    rc.finish_encoder(coder, words, ranks)
    out.natural(len(ranks))
    out.bits += ranks.bits
    coder = _encode(tokens[LENGTH], cells[LENGTH], *lookups[LENGTH], words)
    rc.finish_encoder(coder, words, out)


@kernel
def _encode(
    tokens: Bytes, cells: Integers, leaf_of: Bytes, cumulative: Integers, words: Words
) -> rc.Coder:
    coder = rc.start_encoder()
    for run in range(len(tokens)):
        entry = i64(leaf_of[cells[run]]) * ROW + i64(tokens[run])
        coder = rc.put_entry(coder, words, cumulative, entry)
    return coder


def read_streams(
    source: BitReader, n: int, queue: Bytes, plan: Integers, lookups: list[Lookup]
) -> tuple[Integers, Integers]:
    """The column as links, and how often each symbol occurs in it."""
    source.field("extra bits")
    extra_bits = source.natural(34 * n)
    extras = source.words(extra_bits)
    source.skip(extra_bits)
    source.field("ranks")
    rank_bits = source.natural(25 * n)
    rank_source, rank_words = source.fork(), source.words(rank_bits)
    source.skip(rank_bits)
    source.field("lengths")
    length_words = source.words()

    (links, ramp), counts = new_links(n), np.zeros(256, np.int64)
    ranks, lengths, extra_position = _decode(
        (rank_words, *lookups[RANK]),
        (length_words, *lookups[LENGTH]),
        extras,
        (plan, new_history(), queue),
        (links, ramp, counts),
    )
    rc.finish_decoder(ranks, rank_words, rank_source)
    if counts.sum() != n or extra_position != extra_bits or rank_source.position != source.position:
        raise DamagedError("the runs do not match their streams")
    rc.finish_decoder(lengths, length_words, source)
    return links, counts


Stream = tuple[Words, Bytes, Integers]  # The words, and a `Lookup`.


@kernel
def _decode(
    rank_stream: Stream,
    length_stream: Stream,
    extras: Words,
    state: tuple[Integers, Integers, Bytes],
    column: tuple[Integers, Integers, Integers],
) -> tuple[rc.Coder, rc.Coder, int]:
    plan, history, queue = state
    links, ramp, counts = column
    ranks, lengths = rc.start_decoder(rank_stream[0]), rc.start_decoder(length_stream[0])
    recent, n = start(history), len(links) - SPILL
    position = extra_position = length_token = 0
    following = i64(queue[0])
    while position < n:
        # A rank is at least 1, so the next run's symbol need not wait for it.
        symbol, following = following, i64(queue[1])
        own = averages(history, symbol)
        ranks, rank_token = _take(ranks, rank_stream, cell(plan, RANK, recent, own, length_token))
        length_cell = cell(plan, LENGTH, recent, own, rank_token)
        lengths, length_token = _take(lengths, length_stream, length_cell)
        recent = learn(plan, history, recent, symbol, rank_token, length_token)

        rank, extra_position = take_value(extras, extra_position, RANK, rank_token)
        length, extra_position = take_value(extras, extra_position, LENGTH, length_token)
        if length > n - position:
            break
        requeue(queue, symbol, min(rank, 255))
        append_run(links, ramp, counts, position, symbol, length)
        position += length
    return ranks, lengths, extra_position


@step
def _take(coder: rc.Coder, stream: Stream, cell: int) -> tuple[rc.Coder, int]:
    words, leaf_of, cumulative = stream
    row = i64(leaf_of[u64(cell)]) * ROW
    token = total(load(cumulative, row, ROW) <= rc.peek(coder)) - 1
    low = i64(cumulative[u64(row + token)])
    return rc.drop(coder, words, low, i64(cumulative[u64(row + token + 1)]) - low), token
