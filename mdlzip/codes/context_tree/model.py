"""The parts of the `Code` interface that are the same for any context tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log2
from typing import ClassVar, Self, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers
from mdlzip.codes import contexts
from mdlzip.codes.context_tree import walk
from mdlzip.codes.context_tree.counting import Counts
from mdlzip.codes.context_tree.description import DEPTH, SPLIT, Nodes, describe, read_nodes
from mdlzip.codes.interface import Code, Fit, read_order
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.range_coder import TOTAL
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

MAX_SYMBOLS = (1 << 32) - 1

# A search takes θ to cost at least this share of its estimate. The nodes' prices are surer, and
# are scaled by its square root.
LEAST_SHARE = 0.5

Leaf: TypeAlias = tuple[tuple[int, ...], Floats]


@dataclass(frozen=True, eq=False)
class Fitting:
    """What the writer knows of a model and the reader does not."""

    symbols: Symbols
    positions: Integers  # For each node, the first symbol that follows its context.
    description: BitWriter
    data_bits: float


@dataclass(eq=False)
class ContextTree(Code):
    order: int
    table: Nodes
    fitting: Fitting | None = None

    variable_order: ClassVar[bool]

    @classmethod
    def priced(
        cls, symbols: Symbols, counts: Counts, order: int, split: Bytes | None = None
    ) -> Fit:
        """The tree with these nodes split, or with all above `order`, at its exact price."""
        shape = symbols.shape
        table, description, data_bits = describe(counts, shape, order, split)
        origin = table.origin[: len(table.nodes)]
        if cls.variable_order:
            at_leaves = int(counts.seen[origin[table.nodes[:, SPLIT] == 0]].sum(dtype=np.int64))
            data_bits += (shape.n - at_leaves) * log2(shape.m)
        else:
            data_bits += contexts.start_bits(shape, order)
        model = cls(order, table, Fitting(symbols, counts.position[origin], description, data_bits))
        return Fit(model, gamma_bits(order + 1) + len(description), data_bits)

    def write(self, out: BitWriter) -> None:
        out.gamma(self.order + 1)
        out.bits += self._fitted.description.bits

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        if shape.n > MAX_SYMBOLS:
            raise DamagedError("n is out of range")
        order = read_order(source)
        source.field("tree and parameters" if cls.variable_order else "parameters")
        return cls(order, read_nodes(source, shape, order, cls.variable_order))

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        walk.encode(self.table, symbols, self._uniform, self._fitted.data_bits, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        return walk.decode(self.table, source, shape, self._uniform)

    def leaves(self) -> Iterator[Leaf]:
        """Each context of a fitted model, oldest symbol first, with the m probabilities sent."""
        for context, node in sorted(self._leaf_nodes().items()):
            yield context, self._probabilities(node)

    def _leaf_nodes(self) -> dict[tuple[int, ...], int]:
        nodes, values = self.table.nodes, self._fitted.symbols.values
        leaves = np.flatnonzero(nodes[:, SPLIT] == 0)
        stops = self._fitted.positions[leaves]
        spans = zip(leaves.tolist(), stops - nodes[leaves, DEPTH], stops, strict=True)
        return {tuple(values[start:stop].tolist()): leaf for leaf, start, stop in spans}

    def _probabilities(self, leaf: int) -> Floats:
        first, size, _, _ = self.table.nodes[leaf].tolist()
        frequencies = np.diff(self.table.cumulative[first : first + size + 1])
        probabilities = np.zeros(self._fitted.symbols.shape.m)
        probabilities[self.table.symbol[first : first + size]] = frequencies / TOTAL
        return probabilities

    @property
    def _uniform(self) -> int:
        """How many symbols at the start of each sequence are uniform even if they reach a leaf."""
        return 0 if self.variable_order else self.order

    @property
    def _fitted(self) -> Fitting:
        assert self.fitting, "a model that was read can only decode"
        return self.fitting


def refuse_length(code: str, shape: Shape) -> None:
    if shape.n > MAX_SYMBOLS:
        raise UnsuitableError(f"{code} takes at most {MAX_SYMBOLS:,} symbols, not {shape.n:,}")
