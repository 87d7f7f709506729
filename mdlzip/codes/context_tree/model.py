"""The parts of the `Code` interface that are the same for any context tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import log2
from typing import Self, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers
from mdlzip.codes.context_tree import walk
from mdlzip.codes.context_tree.counting import Counts
from mdlzip.codes.context_tree.description import DEPTH, SPLIT, Nodes, describe, read_nodes
from mdlzip.codes.context_tree.grams import distinct_grams
from mdlzip.codes.interface import Fit
from mdlzip.codes.meaning import theta_text
from mdlzip.codes.starts import Chain, count_starts, uniform_start_bits
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.range_coder import TOTAL
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

MAX_SYMBOLS = (1 << 32) - 1

# A search takes θ to cost at least this share of its estimate. The nodes' prices are surer, and
# are scaled by its square root.
LEAST_SHARE = 0.5

Leaf: TypeAlias = tuple[tuple[int, ...], Floats]


@dataclass(eq=False)
class ContextTree(Chain):
    """Children have no names. In any data, each belongs to the context that first claims it."""

    table: Nodes
    description: BitWriter  # The table as part one holds it.

    @classmethod
    def priced(
        cls, symbols: Symbols, counts: Counts, order: int, skipped: int, split: Bytes | None = None
    ) -> "TreeFit":
        """The tree with these nodes split, or with all above `order`, at its exact price."""
        shape, description = symbols.shape, BitWriter()
        table, origin, data_bits, _ = describe(counts, shape, order, split, description)
        if cls.variable_order:
            at_leaves = int(counts.seen[origin[table.nodes[:, SPLIT] == 0]].sum(dtype=np.int64))
            data_bits += (shape.n - count_starts(shape, skipped) - at_leaves) * log2(shape.m)
        else:
            data_bits += uniform_start_bits(shape, order, skipped)
        model = cls(order, table, description, skipped=skipped)
        model_bits = gamma_bits(order + 1) + len(description)
        return TreeFit(
            model, model_bits, data_bits, symbols=symbols, positions=counts.position[origin]
        )

    def write_part(self, out: BitWriter) -> None:
        out.bits += self.description.bits

    @classmethod
    def read_part(cls, source: BitReader, shape: Shape, order: int) -> Self:
        if shape.n > MAX_SYMBOLS:
            raise DamagedError("n is out of range")
        source.field("tree and parameters" if cls.variable_order else "parameters")
        start_bit, description = source.position, BitWriter()
        model = cls(order, read_nodes(source, shape, order, cls.variable_order), description)
        description.bits += source.bits[start_bit : source.position]
        source.explain(lambda: model._meaning(shape))
        return model

    def encode_part(self, symbols: Symbols, out: BitWriter) -> None:
        walk.encode(self.table, symbols, self._opening, out)

    def decode_part(self, source: BitReader, shape: Shape, values: Integers) -> None:
        walk.decode(self.table, source, shape, self._opening, values)

    def leaf_nodes(self) -> Integers:
        return np.flatnonzero(self.table.nodes[:, SPLIT] == 0)

    def probabilities(self, leaf: int, m: int) -> Floats:
        first, size, _, _ = self.table.nodes[leaf].tolist()
        frequencies = np.diff(self.table.cumulative[first : first + size + 1])
        probabilities = np.zeros(m)
        probabilities[self.table.symbol[first : first + size]] = frequencies / TOTAL
        return probabilities

    def _meaning(self, shape: Shape) -> str:
        leaves = self.leaf_nodes()
        rows = (
            (f"leaf {number}" if self.order else "", self.probabilities(leaf, shape.m))
            for number, leaf in enumerate(leaves, 1)
        )
        return theta_text(rows, len(leaves), shape)

    @property
    def _opening(self) -> walk.Opening:
        return walk.Opening(self.skipped, 0 if self.variable_order else self.order)


@dataclass(frozen=True)
class TreeFit(Fit):
    """A tree with the symbols that it was fitted to, which say whose each leaf is."""

    model: ContextTree
    symbols: Symbols = field(kw_only=True)
    positions: Integers = field(kw_only=True)  # Of the first symbol after each node's context.

    def leaves(self) -> Iterator[Leaf]:
        """Each context, oldest symbol first, with the m probabilities sent.

        A chain gives each context of its full order that occurs, though a branch may stop sooner.
        """
        model, values = self.model, self.symbols.values
        leaves = model.leaf_nodes()
        stops = self.positions[leaves]
        spans = zip(leaves.tolist(), stops - model.table.nodes[leaves, DEPTH], stops, strict=True)
        nodes = {tuple(values[start:stop].tolist()): leaf for leaf, start, stop in spans}
        for context in sorted(nodes if model.variable_order else self._full_contexts()):
            suffixes = (context[cut:] for cut in range(len(context) + 1))
            leaf = next(nodes[suffix] for suffix in suffixes if suffix in nodes)
            yield context, model.probabilities(leaf, self.symbols.shape.m)

    def _full_contexts(self) -> set[tuple[int, ...]]:
        symbols, k = self.symbols, self.model.order
        grams = distinct_grams(symbols, k, symbols.shape.n, skipped=k)
        assert grams is not None
        return {tuple(symbols.values[stop - k : stop].tolist()) for stop in (grams >> 32).tolist()}


def refuse_length(code: str, shape: Shape) -> None:
    if shape.n > MAX_SYMBOLS:
        raise UnsuitableError(f"{code} takes at most {MAX_SYMBOLS:,} symbols, not {shape.n:,}")
