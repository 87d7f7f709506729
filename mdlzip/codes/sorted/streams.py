"""Part two: a stream of rank tokens, one of length tokens, and the raw extra bits.

The decoder only looks things up. With two streams, the coder's two divisions a run overlap.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.sorted.contexts import Contexts, averages, cell, learn, new_history, start
from mdlzip.codes.sorted.runs import LENGTH, RANK, ROW, Runs, requeue, take_value
from mdlzip.codes.sorted.transform import SPILL, append_run, new_links
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import load, total


class Lookup(NamedTuple):
    """From a cell to the intervals of its tokens."""

    leaf_of: Bytes
    cumulative: Integers


def locate(runs: Runs, contexts: Contexts) -> tuple[Integers, list[Integers]]:
    """cells[kind, run], and for each kind counts[cell, token]."""
    cells = np.empty(runs.tokens.shape, np.uint16)
    counts = [np.zeros((prod(contexts.grid(kind)), ROW), np.int32) for kind in (RANK, LENGTH)]
    _locate(runs.symbols, runs.tokens, contexts.packed, new_history(), cells, *counts)
    return cells, counts


@kernel
def _locate(
    symbols: Bytes,
    tokens: Bytes,
    plan: Integers,
    history: Integers,
    cells: Integers,
    rank_counts: Integers,
    length_counts: Integers,
) -> None:
    recent, length = start(history), 0
    for run in range(len(symbols)):
        symbol, rank = i64(symbols[run]), i64(tokens[RANK, run])
        own = averages(history, symbol)
        cells[RANK, run] = rank_cell = cell(plan, RANK, recent, own, length)
        cells[LENGTH, run] = length_cell = cell(plan, LENGTH, recent, own, rank)
        length = i64(tokens[LENGTH, run])
        rank_counts[u64(rank_cell), u64(rank)] += 1
        length_counts[u64(length_cell), u64(length)] += 1
        recent = learn(plan, history, recent, symbol, rank, length)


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
