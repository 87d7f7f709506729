"""All that `explain` and `fit` need of the compressor: fitting a code, and writing its message."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from math import inf

from mdlzip.arrays import Bytes
from mdlzip.coding.bits import natural_bits
from mdlzip.coding.symbols import Symbols
from mdlzip.container.frames import Header
from mdlzip.message import Hypothesis, Stage, framing_bits, message_of
from mdlzip.options import symbols_name
from mdlzip.registry import CODES, VIEWS, CodeEntry, TransformEntry
from mdlzip.search.pricing import hypothesise, read_as, stage_for
from mdlzip.views.interface import SideInfo

__all__ = ["Hypothesis", "Viewed", "message_of", "view_through"]


@dataclass(frozen=True, eq=False)
class Viewed:
    """Some bytes as a view's symbols and side information, perhaps after filters."""

    data: Bytes
    view: str
    side: SideInfo
    symbols: Symbols
    filters: tuple[Stage, ...] = ()

    @property
    def name(self) -> str:
        return symbols_name((*(stage.view.name for stage in self.filters), self.view))

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        return *self.filters, stage_for(VIEWS[self.view], self.side)

    def header_bits(self, code: CodeEntry) -> int:
        layout_bits = sum(stage.layout_bits for stage in self.stages)
        return round(framing_bits(self.stages, self.symbols, code.number) - layout_bits)

    @cached_property
    def layout_bits(self) -> int:
        """As written."""
        settings = sum(natural_bits(value) for s in self.stages for value in s.side.settings)
        return settings + sum(len(message_of(layout)) for s in self.stages for layout in s.layout)

    def fit(self, code: str, order: int | None, limit_bits: float = inf) -> Hypothesis | None:
        """The code's best model, or perhaps None if its message would pass `limit_bits`."""
        return hypothesise(self.stages, self.symbols, CODES[code], order, limit_bits)

    def file(self, message: bytes) -> bytes:
        """A .mdlz file of one of its messages."""
        crc = zlib.crc32(self.data.data)
        return Header.following(None, len(self.data), True, len(message), crc).tobytes() + message


def view_through(data: Bytes, chain: list[TransformEntry]) -> Viewed:
    (*filters, last), symbols = read_as(data, chain)
    return Viewed(data, last.view.name, last.side, symbols, tuple(filters))
