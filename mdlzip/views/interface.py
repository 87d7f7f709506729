"""What every view provides. Views never touch bits: the message layer writes what they return."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import TooLargeError


@dataclass(frozen=True, eq=False)
class SideInfo:
    """What a view sets aside to restore the bytes exactly.

    The settings are small numbers. Each layout string is sent as a message of its own, and holds
    at most `limits.max_layout_bytes`. `alphabet` gives the byte that each symbol stands for.
    """

    settings: tuple[int, ...] = ()
    layout: tuple[Bytes, ...] = ()
    alphabet: Bytes = field(default_factory=lambda: np.empty(0, np.uint8))


class Transform:
    """The part that views and filters share. Neither has instances."""

    settings: ClassVar[dict[str, int]] = {}  # The name and largest value of each setting.
    layout: ClassVar[tuple[str, ...]] = ()  # The name of each layout string.


class View(Transform, ABC):
    """Turns bytes into symbols."""

    sends_alphabet: ClassVar[bool] = False
    symbols_per_byte: ClassVar[int] = 1  # n is at most this many times the input's size.

    @classmethod
    def suits(cls, data: Bytes) -> bool:
        """Whether to price this view unasked. Every block meets this test, so it reads little."""
        return True

    @classmethod
    @abstractmethod
    def split(cls, data: Bytes) -> tuple[Symbols, SideInfo]:
        """Read `data`, or raise UnsuitableError to say why not."""

    @classmethod
    def shape(cls, n: int, side: SideInfo) -> Shape:
        """The shape of what `split` gave. Raise DamagedError if `side` does not fit n."""
        return Shape.single(n, len(side.alphabet), side.alphabet)

    @classmethod
    @abstractmethod
    def join(cls, values: Integers, side: SideInfo, max_bytes: int) -> Bytes:
        """Undo `split`, with arguments that may be hostile. Call `check_size` before allocating."""

    @classmethod
    def labels(cls, side: SideInfo) -> list[bytes]:
        """What each symbol stands for."""
        return [bytes([byte]) for byte in side.alphabet.tolist()]


class Filter(Transform, ABC):
    """Turns bytes into at most as many bytes, for a further view to read."""

    @classmethod
    @abstractmethod
    def proposals(cls, data: Bytes) -> list[tuple[int, ...]]:
        """The settings worth pricing on `data`, the most promising first. Often there are none."""

    @classmethod
    @abstractmethod
    def split(cls, data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, SideInfo]:
        """Filter any bytes."""

    @classmethod
    @abstractmethod
    def join(cls, filtered: Bytes, side: SideInfo, max_bytes: int) -> Bytes:
        """Undo `split`, with arguments that may be hostile. Call `check_size` before allocating."""


def check_size(size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise TooLargeError(f"the message holds more than {max_bytes:,} bytes")
