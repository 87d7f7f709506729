"""`sorted`: sort the block, cut it into runs, and code each run with a table that part one sent.

    transform   symbols -> the runs of the Burrows–Wheeler column
    runs        a run -> a rank token and a length token
    contexts    a token's history -> a cell of a grid      (scoring chooses how)
    partition   a cell -> a leaf
    tables      a leaf -> integer intervals
    streams     part two

Sequences are sorted as one. Encoding takes 5 to 9 bytes a symbol and decoding 5, or 9 beyond 2^24
symbols.
"""

from dataclasses import dataclass, replace
from math import factorial, inf, prod
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.sorted.contexts import Contexts
from mdlzip.codes.sorted.partition import Partition, grow_partition, read_partition
from mdlzip.codes.sorted.runs import LENGTH, RANK, tokenise
from mdlzip.codes.sorted.scoring import choose_contexts
from mdlzip.codes.sorted.streams import Lookup, locate, read_streams, write_streams
from mdlzip.codes.sorted.tables import Tables
from mdlzip.codes.sorted.transform import MAX_LANES, Lanes, invert, sort_into_runs
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

MAX_SYMBOLS = 1 << 28


@dataclass(eq=False)
class Sorted(Code):
    contexts: Contexts
    partitions: list[Partition]  # For ranks, then for lengths.
    tables: list[Tables]
    data: BitWriter | None = None  # Fitting writes part two, which is far smaller than its runs.
    order = None

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        refuse_order("sorted", order)
        shape = symbols.shape
        if not _takes(shape):
            raise UnsuitableError(f"sorted takes up to {MAX_SYMBOLS:,} symbols of up to 256 kinds")
        run_symbols, ends, lanes = sort_into_runs(symbols.values)
        runs = tokenise(run_symbols, ends)
        del run_symbols, ends
        contexts = choose_contexts(runs)
        grids = [contexts.grid(kind) for kind in (RANK, LENGTH)]
        cells, counts = locate(runs, contexts.packed(), max(map(prod, grids)))
        runs = replace(runs, symbols=np.empty(0, np.uint8))  # Part two can use their memory.

        model, token_bits = cls(contexts, [], []), []
        for grid, by_cell in zip(grids, counts, strict=True):
            partition = grow_partition(by_cell, grid)
            tables, bits = Tables.fit(partition.gather(by_cell))
            model.partitions.append(partition)
            model.tables.append(tables)
            token_bits.append(bits)
        written, model.data = BitWriter(), BitWriter()
        model.write(written)
        _write_start(lanes, runs.queue, shape, model.data)
        write_streams(runs, cells, model._lookups(), max(token_bits), model.data)
        return Fit(model, len(written), len(model.data))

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
            source.field(f"{name} tables")
            model.tables.append(Tables.read(source, model.partitions[kind].leaves))
        return model

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        assert self.data is not None, "the model was not fitted"
        out.bits += self.data.bits

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        lanes, queue = _read_start(source, shape)
        links, counts = read_streams(
            source, shape.n, queue, self.contexts.packed(), self._lookups()
        )
        return invert(links, counts, lanes)

    def _lookups(self) -> list[Lookup]:
        pairs = zip(self.partitions, self.tables, strict=True)
        return [Lookup(partition.leaf_of.ravel(), tables.cumulative) for partition, tables in pairs]


def _takes(shape: Shape) -> bool:
    return shape.m <= 256 and shape.n <= MAX_SYMBOLS


def _write_start(lanes: Lanes, queue: Bytes, shape: Shape, out: BitWriter) -> None:
    """Where the inverse transform starts, and the queue as one of the m! orders."""
    out.uint(len(lanes.rows) > 1, 1)
    if len(lanes.rows) > 1:
        out.uint(lanes.length, shape.n.bit_length())
    for row in lanes.rows:
        out.uint(row, (shape.n - 1).bit_length())
    unplaced, index = list(range(shape.m)), 0
    for symbol in queue[: shape.m].tolist():
        index = index * len(unplaced) + unplaced.index(symbol)
        unplaced.remove(symbol)
    out.uint(index, (factorial(shape.m) - 1).bit_length())


def _read_start(source: BitReader, shape: Shape) -> tuple[Lanes, Bytes]:
    source.field("lanes")
    length = source.uint(shape.n.bit_length()) if source.uint(1) else shape.n
    if not length <= shape.n <= length * MAX_LANES:
        raise DamagedError("the lanes' length is out of range")
    rows = [source.uint((shape.n - 1).bit_length()) for _ in range(0, shape.n, length)]
    source.field("queue")
    index = source.uint((factorial(shape.m) - 1).bit_length())
    if max(rows) >= shape.n or index >= factorial(shape.m):
        raise DamagedError("a lane or the queue is out of range")
    places = []
    for choices in range(1, shape.m + 1):
        index, place = divmod(index, choices)
        places.append(place)
    unplaced, queue = list(range(shape.m)), np.zeros(257, np.uint8)
    queue[: shape.m] = [unplaced.pop(place) for place in reversed(places)]
    return Lanes(length, np.array(rows, np.int64)), queue
