"""The tree that the encoder has chosen: its price, and writing it with its data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from mdlzip.arrays import Bytes
from mdlzip.codes.interface import Fit
from mdlzip.coding.alphabet import alphabet_bits, write_alphabet
from mdlzip.coding.bits import BitWriter, natural_bits
from mdlzip.coding.symbols import Symbols
from mdlzip.message import framing
from mdlzip.registry import CodeEntry, TransformEntry
from mdlzip.views.interface import SideInfo


@dataclass(frozen=True, eq=False)
class Stage:
    """A filter, view or splitter as applied, with a hypothesis for each layout string."""

    view: TransformEntry
    side: SideInfo
    layout: tuple["Node", ...] = ()

    @property
    def layout_bits(self) -> float:
        return sum(map(natural_bits, self.side.settings)) + sum(h.bits for h in self.layout)

    @cached_property
    def bits(self) -> float:
        """With its number and any alphabet."""
        alphabet = alphabet_bits(self.side.alphabet) if len(self.side.alphabet) else 0
        return framing.number_bits(self.view.number) + self.layout_bits + alphabet

    def write(self, out: BitWriter) -> None:
        framing.write_number(self.view.number, out)
        for setting in self.side.settings:
            out.natural(setting)
        for layout in self.layout:
            layout.write(out)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A way to read an input as one stream of symbols, and a model of them."""

    stages: tuple[Stage, ...]
    symbols: Symbols
    code: CodeEntry
    fit: Fit | None  # None if there are no symbols.

    @cached_property
    def bits(self) -> float:
        """The message's price, which differs from its length by the coder's rounding."""
        fitted_bits = self.fit.bits if self.fit else 0
        return framing_bits(self.stages, self.symbols, self.code.number) + fitted_bits

    def write(self, out: BitWriter) -> None:
        for stage in self.stages:
            stage.write(out)
        framing.write_number(self.code.number, out)
        out.natural(self.symbols.shape.n)
        if self.fit:
            if len(alphabet := self.stages[-1].side.alphabet):
                write_alphabet(alphabet, out)
            self.fit.write(self.symbols, out)


def framing_bits(stages: tuple[Stage, ...], symbols: Symbols, code_number: int = 0) -> float:
    """The price of all that comes before the model."""
    stage_bits = sum(stage.bits for stage in stages)
    return stage_bits + framing.number_bits(code_number) + natural_bits(symbols.shape.n)


@dataclass(frozen=True, eq=False)
class Leaf:
    """A model of one of a splitter's columns."""

    index: int
    symbols: Symbols
    code: CodeEntry
    fit: Fit

    @property
    def bits(self) -> float:
        n = self.symbols.shape.n
        return framing.number_bits(self.code.number) + framing.size_bits(n) + self.fit.bits

    def write(self, out: BitWriter) -> None:
        framing.write_number(self.code.number, out)
        self.fit.write(self.symbols, written := BitWriter())
        framing.write_sized(written, out, self.symbols.shape.n)


@dataclass(frozen=True, eq=False)
class Branch:
    """A way to split an input, and a hypothesis for each stream that this gives."""

    stages: tuple[Stage, ...]
    parts: tuple["Node", ...]
    leaves: tuple[Leaf, ...]  # In the order in which they are sent.
    part_bytes: Sequence[Bytes]  # What each part holds.

    @cached_property
    def bits(self) -> float:
        bits = sum(stage.bits for stage in self.stages) + natural_bits(len(self.parts))
        bits += sum(framing.size_bits() + part.bits for part in self.parts)
        return bits + sum(framing.turn_bits(*turn) + leaf.bits for turn, leaf in self._turns())

    def write(self, out: BitWriter) -> None:
        for stage in self.stages:
            stage.write(out)
        out.natural(len(self.parts))
        for part in self.parts:
            framing.write_sized(message_of(part), out)
        for turn, leaf in self._turns():
            framing.write_turn(*turn, out)
            leaf.write(out)

    def _turns(self) -> Iterator[tuple[tuple[int, int], Leaf]]:
        """Each leaf, after its place among those that are still waiting, and their number."""
        waiting = sorted(leaf.index for leaf in self.leaves)
        for leaf in self.leaves:
            yield (waiting.index(leaf.index), len(waiting)), leaf
            waiting.remove(leaf.index)


Node: TypeAlias = Hypothesis | Branch


def message_of(node: Node) -> BitWriter:
    out = BitWriter()
    node.write(out)
    return out
