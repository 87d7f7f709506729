"""A hypothesis and its data as one prefix-free bit string, and back.

    message = filter* view code n [alphabet model data]

A filter or view is its number, its settings, and a message for each of its layout strings.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlzip import registry
from mdlzip.arrays import Bytes
from mdlzip.codes.interface import Fit
from mdlzip.coding.alphabet import alphabet_bits, read_alphabet, write_alphabet
from mdlzip.coding.bits import BitReader, BitWriter, Field, Part, natural_bits
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import DamagedError, TooLargeError
from mdlzip.limits import MAX_BLOCK_BYTES, MAX_FILTERS, max_layout_bytes
from mdlzip.registry import NUMBER_BITS, CodeEntry, ViewEntry
from mdlzip.views.interface import SideInfo, check_size


@dataclass(frozen=True, eq=False)
class Stage:
    """One filter or view as applied to an input, with a hypothesis for each layout string."""

    view: ViewEntry
    side: SideInfo
    layout: tuple["Hypothesis", ...] = ()

    @property
    def layout_bits(self) -> float:
        return sum(map(natural_bits, self.side.settings)) + sum(h.bits for h in self.layout)

    @cached_property
    def bits(self) -> float:
        """With its number and any alphabet."""
        alphabet = self.side.alphabet
        return NUMBER_BITS + self.layout_bits + (alphabet_bits(alphabet) if len(alphabet) else 0)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A way to read an input and a model of the symbols: all that is needed to write it."""

    stages: tuple[Stage, ...]
    symbols: Symbols
    code: CodeEntry
    fit: Fit | None  # None if there are no symbols.

    @cached_property
    def bits(self) -> float:
        """The message's price, which differs from its length by the coder's rounding."""
        return framing_bits(self.stages, self.symbols) + (self.fit.bits if self.fit else 0)


def framing_bits(stages: tuple[Stage, ...], symbols: Symbols) -> float:
    """The price of all that comes before the model."""
    return sum(stage.bits for stage in stages) + NUMBER_BITS + natural_bits(symbols.shape.n)


def write_message(hypothesis: Hypothesis, out: BitWriter) -> None:
    for stage in hypothesis.stages:
        out.uint(stage.view.number, NUMBER_BITS)
        for setting in stage.side.settings:
            out.natural(setting)
        for layout in stage.layout:
            write_message(layout, out)
    out.uint(hypothesis.code.number, NUMBER_BITS)
    out.natural(hypothesis.symbols.shape.n)
    if hypothesis.fit:
        if len(alphabet := hypothesis.stages[-1].side.alphabet):
            write_alphabet(alphabet, out)
        hypothesis.fit.write(hypothesis.symbols, out)


@dataclass(frozen=True, eq=False)
class Decoded:
    """A message's bytes, and what its fields said."""

    data: Bytes
    views: tuple[str, ...]
    code: str
    order: int | None
    n: int
    fields: list[Field]

    def bits(self, part: Part) -> int:
        return sum(field.bits for field in self.fields if field.part == part)


def read_message(source: BitReader, max_bytes: int, is_layout: bool = False) -> Decoded:
    """Decode the message ahead, of at most `max_bytes`."""
    *filters, (view, side) = stages = _read_stages(source, max_bytes, is_layout)
    source.field("code")
    code = registry.code_numbered(source.uint(NUMBER_BITS))
    if code.numeric != view.numeric:
        raise DamagedError(f"the code {code.name} does not take the view {view.name}")
    source.field("n")
    per_byte = view.load().symbols_per_byte
    n = source.natural(per_byte * max_layout_bytes(MAX_BLOCK_BYTES))
    check_size(-(-n // per_byte), max_bytes)
    if n and view.load().sends_alphabet:
        source.field("alphabet")
        side = SideInfo(side.settings, side.layout, read_alphabet(source))
    shape = view.load().shape(n, side)

    order, values = None, np.empty(0, shape.dtype if view.numeric else np.uint8)
    if n:
        _begin(source, "model")
        model = code.load().read(source, shape)
        _begin(source, "data")
        order, values = model.order, model.decode(source, shape)

    data = view.load().join(values, side, max_bytes)
    del values
    for entry, set_aside in reversed(filters):
        data = entry.load().join(data, set_aside, max_bytes)
    names = tuple(entry.name for entry, _ in stages)
    return Decoded(data, names, code.name, order, n, source.fields())


def _begin(source: BitReader, part: Part, name: str = "") -> None:
    source.part = part
    source.field(name or part)


def _read_stages(
    source: BitReader, max_bytes: int, is_layout: bool
) -> list[tuple[ViewEntry, SideInfo]]:
    stages: list[tuple[ViewEntry, SideInfo]] = []
    _begin(source, "header", "view")
    while len(stages) <= MAX_FILTERS:
        entry = registry.view_numbered(source.uint(NUMBER_BITS))
        if is_layout and entry.name != "bytes":  # So messages nest only one deep.
            raise DamagedError(f"a layout string may not use the view {entry.name}")
        stages.append((entry, _read_side(source, entry, max_bytes)))
        _begin(source, "header", "view")
        if not entry.filter:
            return stages
    raise DamagedError(f"the message has more than {MAX_FILTERS} filters")


def _read_side(source: BitReader, entry: ViewEntry, max_bytes: int) -> SideInfo:
    settings, layout = [], []
    for name, largest in entry.load().settings.items():
        _begin(source, "layout", f"{entry.name} {name}")
        settings.append(source.natural(largest))
    for name in entry.load().layout:
        _begin(source, "layout", f"{entry.name} {name}")
        inner = source.fork()
        try:
            layout.append(read_message(inner, max_layout_bytes(max_bytes), is_layout=True).data)
        except TooLargeError:
            check_size(max_bytes + 1, max_bytes)
        source.position = inner.position
    return SideInfo(tuple(settings), tuple(layout))
