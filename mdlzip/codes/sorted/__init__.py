"""`sorted`: sort the block, cut it into runs, and code each run with a table that part one sent.

    suffixes    symbols -> the Burrows–Wheeler column     (induction is one level of it)
    transform   the column -> its runs, and back
    runs        a run -> a rank token and a length token
    contexts    a token's history -> a cell of a grid      (scoring chooses how)
    partition   a cell -> a leaf
    tables      a leaf -> integer intervals
    streams     part two

Sequences are sorted as one. Encoding mostly takes 6 to 9 bytes a symbol, but 16 for noise that
alternates between high and low values. Decoding takes 5, or 9 beyond 2^24 symbols.
"""

from dataclasses import dataclass
from math import factorial, inf
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.sorted.contexts import Contexts
from mdlzip.codes.sorted.partition import Partition, grow_partition, read_partition
from mdlzip.codes.sorted.runs import Runs, tokenise
from mdlzip.codes.sorted.scoring import choose_contexts
from mdlzip.codes.sorted.streams import Lookup, locate, read_streams, write_streams
from mdlzip.codes.sorted.tables import Tables
from mdlzip.codes.sorted.transform import MAX_LANES, Lanes, invert, sort_into_runs
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

MAX_SYMBOLS = 1 << 28

# For the budget: reading a cut and building a table, and a run of one symbol with its cache miss.
_LEAF_WORK, _SYMBOL_WORK = 20_000, 100


@dataclass(eq=False)
class Sorted(Code):
    contexts: Contexts
    partitions: list[Partition]  # For ranks, then for lengths.
    tables: list[Tables]
    order = None

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        """Gives up as soon as what is known of the price passes the limit."""
        refuse_order("sorted", order)
        _require(symbols.shape)
        if _queue_bits(symbols.shape.m) > limit_bits:
            return None
        written, coded = BitWriter(), BitWriter()
        runs = _write_raw_fields(symbols, coded)
        if len(coded) > limit_bits:
            return None

        model, token_bits = cls(choose_contexts(runs), [], []), 0.0
        cells, counts = locate(runs, model.contexts)
        for kind, by_cell in enumerate(counts):
            partition = grow_partition(by_cell, model.contexts.grid(kind))
            tables, bits = Tables.fit(partition.gather(by_cell))
            model.partitions.append(partition)
            model.tables.append(tables)
            token_bits += bits
        model.write(written)
        if len(written) + len(coded) + token_bits > limit_bits:
            return None
        write_streams(runs.tokens, cells, model._lookups(), coded)
        return Fit(model, len(written), len(coded), coded)

    def write(self, out: BitWriter) -> None:
        self.contexts.write(out)
        for partition, tables in zip(self.partitions, self.tables, strict=True):
            partition.write(out)
            tables.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        if not _takes(shape):
            raise DamagedError("sorted does not take so many symbols")
        source.field("scores")
        model = cls(Contexts.read(source), [], [])
        for kind, name in enumerate(("rank", "length")):
            source.field(f"{name} contexts")
            model.partitions.append(read_partition(source, model.contexts.grid(kind)))
            source.budget.spend(_LEAF_WORK * model.partitions[kind].leaves)
            source.field(f"{name} tables")
            model.tables.append(Tables.read(source, model.partitions[kind].leaves))
        return model

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        _require(symbols.shape)
        coded = BitWriter()
        runs = _write_raw_fields(symbols, coded)
        cells, counts = locate(runs, self.contexts)
        for by_cell, tables in zip(counts, self.tables, strict=True):
            if by_cell[:, tables.tokens :].any():
                raise UnsuitableError("these symbols have a run that the model has no token for")
        write_streams(runs.tokens, cells, self._lookups(), coded)
        out.bits += coded.bits

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        source.budget.spend(_SYMBOL_WORK * shape.n)
        lanes, queue = _read_start(source, shape)
        links, counts = read_streams(source, shape.n, queue, self.contexts.packed, self._lookups())
        return invert(links, counts, lanes)

    def _lookups(self) -> list[Lookup]:
        pairs = zip(self.partitions, self.tables, strict=True)
        return [Lookup(partition.leaf_of.ravel(), tables.cumulative) for partition, tables in pairs]


def _takes(shape: Shape) -> bool:
    return shape.m <= 256 and shape.n <= MAX_SYMBOLS


def _require(shape: Shape) -> None:
    if not _takes(shape):
        raise UnsuitableError(f"sorted takes up to {MAX_SYMBOLS:,} symbols of up to 256 kinds")


def _queue_bits(m: int) -> int:
    return (factorial(m) - 1).bit_length()


def _write_raw_fields(symbols: Symbols, out: BitWriter) -> Runs:
    """Sort, and write the fields of part two that no model has a say in."""
    run_symbols, ends, lanes = sort_into_runs(symbols.values)
    runs, queue, extras = tokenise(run_symbols, ends)
    _write_start(lanes, queue, symbols.shape, out)
    out.natural(len(extras))
    out.bits += extras.bits
    return runs


def _write_start(lanes: Lanes, queue: Bytes, shape: Shape, out: BitWriter) -> None:
    """Where the inverse transform starts, and the queue as one of the m! orders."""
    out.uint(len(lanes.rows) > 1, 1)
    if len(lanes.rows) > 1:
        out.uint(lanes.length, shape.n.bit_length())
    for row in lanes.rows.tolist():
        out.uint(row, (shape.n - 1).bit_length())
    unplaced, index = bytearray(range(shape.m)), 0
    for symbol in queue[: shape.m].tolist():
        place = unplaced.index(symbol)
        index = index * len(unplaced) + place
        del unplaced[place]
    out.uint(index, _queue_bits(shape.m))


def _read_start(source: BitReader, shape: Shape) -> tuple[Lanes, Bytes]:
    source.field("lanes")
    length = source.uint(shape.n.bit_length()) if source.uint(1) else shape.n
    if not length <= shape.n <= length * MAX_LANES:
        raise DamagedError("the lanes' length is out of range")
    rows = [source.uint((shape.n - 1).bit_length()) for _ in range(0, shape.n, length)]
    source.field("queue")
    index = source.uint(_queue_bits(shape.m))
    if max(rows) >= shape.n or index >= factorial(shape.m):
        raise DamagedError("a lane or the queue is out of range")
    places = []
    for choices in range(1, shape.m + 1):
        index, place = divmod(index, choices)
        places.append(place)
    unplaced, queue = list(range(shape.m)), np.zeros(257, np.uint8)
    queue[: shape.m] = [unplaced.pop(place) for place in reversed(places)]
    return Lanes(length, np.array(rows, np.int64)), queue
