"""Reading a message: its bytes, and an outline of the tree that it held."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlzip import registry
from mdlzip.arrays import Bytes
from mdlzip.budget import TooMuchWorkError
from mdlzip.coding.alphabet import read_alphabet
from mdlzip.coding.bits import BitReader, Field, Part
from mdlzip.coding.siblings import Place, Siblings
from mdlzip.coding.symbols import Shape
from mdlzip.errors import DamagedError, TooLargeError
from mdlzip.limits import (
    MAX_BLOCK_BYTES,
    MAX_DEPTH,
    MAX_FILTERS,
    MAX_PARTS,
    max_layout_bytes,
    max_tree_bytes,
)
from mdlzip.message import framing
from mdlzip.registry import BYTES, CodeEntry, FilterEntry, Kind, SplitterEntry, ViewEntry
from mdlzip.splitters.interface import Caption
from mdlzip.views.interface import SideInfo, Transform, check_size

# In the units of `Budget`: what any node or column costs, and any byte that a stage gives.
_NODE_WORK, _BYTE_WORK = 50_000, 10
_DECLARING_WORK = 5_000  # What a column costs even if it is not sent.
_VALUE_BYTES = 8


@dataclass(frozen=True, eq=False)
class Outline:
    """One node or column of a decoded tree."""

    views: tuple[str, ...]
    code: str | None  # None for a splitter.
    order: int | None
    n: int
    bits: int = 0
    column: int | None = None
    given: Sequence[int] = ()  # The columns that its model uses.
    children: Sequence["Outline"] = ()  # A splitter's parts, then its columns as they were sent.
    captions: Callable[[], list[Caption]] = list


@dataclass(frozen=True, eq=False)
class Decoded:
    """A message's bytes, and what its fields said."""

    data: Bytes
    outline: Outline
    _source: BitReader
    _stop_bit: int

    @cached_property
    def fields(self) -> list[Field]:
        return self._source.fields(self._stop_bit)

    def bits(self, part: Part) -> int:
        return sum(field.bits for field in self.fields if field.part == part)


def read_message(source: BitReader, max_bytes: int) -> Decoded:
    """Decode the message ahead, of at most `max_bytes`."""
    data, outline = _Tree(source, max_bytes).node(max_bytes)
    return Decoded(data, outline, source, source.position)


class _Filtering(NamedTuple):
    entry: FilterEntry
    side: SideInfo


class _Tree:
    """Reads nodes, and keeps all of their streams together within one allowance."""

    def __init__(self, source: BitReader, max_bytes: int) -> None:
        self._source = source
        self._max_bytes = max_bytes
        self._left_bytes = max_tree_bytes(max_bytes)

    def node(self, max_bytes: int, depth: int = 0, plain: bool = False) -> tuple[Bytes, Outline]:
        source, filters = self._source, list[_Filtering]()
        source.budget.spend(_NODE_WORK)
        while True:
            source.begin("header", "view")
            entry = registry.transform_numbered(framing.read_number(source))
            if plain and entry is not BYTES:  # So layout nests only one deep.
                raise DamagedError(f"a layout string may not use the view {entry.name}")
            side = self._side(entry.name, entry.load())
            if not isinstance(entry, FilterEntry):
                break
            if len(filters) == MAX_FILTERS:
                raise DamagedError(f"the message has more than {MAX_FILTERS} filters")
            filters.append(_Filtering(entry, side))
        if isinstance(entry, ViewEntry):
            data, outline = self._leaf(entry, side, max_bytes)
        else:
            data, outline = self._branch(entry, side, max_bytes, depth + 1)
        for filtering in reversed(filters):
            data = filtering.entry.load().join(data, filtering.side, max_bytes)
            source.budget.spend(_BYTE_WORK * len(data))
        if filters:
            names = tuple(filtering.entry.name for filtering in filters)
            outline = replace(outline, views=names + outline.views)
        return data, outline

    def _side(self, name: str, transform: type[Transform]) -> SideInfo:
        source, settings, layout = self._source, [], []
        for setting, largest in transform.settings.items():
            source.begin("layout", f"{name} {setting}")
            settings.append(source.natural(largest))
        for string in transform.layout:
            source.begin("layout", f"{name} {string}")
            self._source = source.fork()
            layout.append(self._within(max_layout_bytes(self._max_bytes), plain=True)[0])
            source.position, self._source = self._source.position, source
        return SideInfo(tuple(settings), tuple(layout))

    def _within(self, max_bytes: int, depth: int = 0, plain: bool = False) -> tuple[Bytes, Outline]:
        """A layout string or a part. If it is too large, then so is the message."""
        try:
            data, outline = self.node(min(max_bytes, self._left_bytes), depth, plain)
        except TooMuchWorkError:
            raise
        except TooLargeError:
            check_size(self._max_bytes + 1, self._max_bytes)
        self._take(len(data))
        return data, outline

    def _take(self, size_bytes: int) -> None:
        self._left_bytes -= size_bytes
        check_size(self._max_bytes - min(self._left_bytes, 0), self._max_bytes)

    def _code(self, kind: Kind) -> CodeEntry:
        code = registry.code_numbered(framing.read_number(self._source))
        if kind not in code.takes:
            raise DamagedError(f"the code {code.name} does not take {kind}")
        return code

    def _leaf(self, entry: ViewEntry, side: SideInfo, max_bytes: int) -> tuple[Bytes, Outline]:
        source, view = self._source, entry.load()
        source.begin("header", "code")
        code = self._code(entry.gives)
        source.field("n")
        n = source.natural(view.symbols_per_byte * max_layout_bytes(MAX_BLOCK_BYTES))
        check_size(-(-n // view.symbols_per_byte), max_bytes)
        source.budget.spend(_BYTE_WORK * n)
        if n and view.sends_alphabet:
            source.field("alphabet")
            side = replace(side, alphabet=read_alphabet(source))
        shape = view.shape(n, side)
        order, values = None, np.empty(0, shape.dtype if entry.numeric else np.uint8)
        if n:
            source.begin("model")
            model = code.load().read(source, shape)
            source.begin("data")
            order, values = model.order, model.decode(source, shape)
        return view.join(values, side, max_bytes), Outline((entry.name,), code.name, order, n)

    def _branch(
        self, entry: SplitterEntry, side: SideInfo, max_bytes: int, depth: int
    ) -> tuple[Bytes, Outline]:
        if depth > MAX_DEPTH:
            raise DamagedError(f"splitters are nested more than {MAX_DEPTH} deep")
        self._source.begin("header", "parts")
        read, room_bytes = [], max_layout_bytes(self._max_bytes)
        for _ in range(self._source.natural(MAX_PARTS)):
            read.append(self._part(room_bytes, depth))
            room_bytes -= len(read[-1][0])
        splitter = entry.load()(side, [data for data, _ in read])
        self._source.budget.spend(_DECLARING_WORK * len(splitter.columns))
        children = [outline for _, outline in read]
        siblings = Siblings(splitter.columns, self._source.budget)
        waiting = siblings.sent
        while waiting:
            children.append(self._column(siblings, waiting))
        self._take(sum(siblings.length(i) for i, c in enumerate(splitter.columns) if c.m == 1))
        data = splitter.join(siblings, max_bytes)
        self._source.budget.spend(_BYTE_WORK * len(data))
        n = sum(child.n for child in children)
        return data, Outline((entry.name,), None, None, n, 0, None, (), children, splitter.captions)

    def _part(self, max_bytes: int, depth: int) -> tuple[Bytes, Outline]:
        source, start = self._source, self._source.position
        with framing.read_sized(source):
            data, outline = self._within(max_bytes, depth)
        return data, replace(outline, bits=source.position - start)

    def _column(self, siblings: Siblings, waiting: list[int]) -> Outline:
        source, start = self._source, self._source.position
        source.begin("header", "column")
        index = waiting.pop(framing.read_turn(len(waiting), source))
        n = siblings.length(index)
        if not 0 < n <= MAX_BLOCK_BYTES:
            raise DamagedError("a column is empty or too long")
        self._take(_VALUE_BYTES * n)
        source.budget.spend(_NODE_WORK + _BYTE_WORK * n)
        shape = Shape.column(n, Place(siblings, index))
        code = self._code(siblings.columns[index].kind)
        with framing.read_sized(source, n):
            source.begin("model")
            model = code.load().read(source, shape)
            source.begin("data")
            siblings.values[index] = model.decode(source, shape).astype(np.int64, copy=False)
        return Outline((), code.name, model.order, n, source.position - start, index, model.given)
