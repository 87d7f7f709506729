"""What every splitter provides. Like views, splitters never touch bits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.siblings import Column, Siblings
from mdlzip.views.interface import SideInfo, Transform

# What a look at the data found. Stretches of one nature give equal hints.
Hint: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Split:
    """Parts are bytes, each with a hypothesis of its own. Columns are labels or integers."""

    side: SideInfo
    parts: Sequence[Bytes]
    values: dict[int, Integers] = field(default_factory=dict)  # Of each column that is sent.


class Caption(NamedTuple):
    """What a part or a column is called, and what it holds, for people."""

    name: str
    type: str


class Splitter(Transform, ABC):
    """The class splits. An instance is what the decoder knows before it reads the columns."""

    columns: Sequence[Column] = ()

    @classmethod
    @abstractmethod
    def proposals(cls, data: Bytes) -> list[Hint]:
        """The ways of splitting that are worth pricing unasked. Every block meets this test."""

    @classmethod
    @abstractmethod
    def split(cls, data: Bytes, hint: Hint | None) -> Split:
        """Split any bytes, as well as can be done if there is no hint."""

    @abstractmethod
    def __init__(self, side: SideInfo, parts: Sequence[Bytes]) -> None:
        """Raise DamagedError for anything that `join` could not safely use."""

    @abstractmethod
    def join(self, siblings: Siblings, max_bytes: int) -> Bytes:
        """Undo `split`. Labels are in range, and integers may be anything."""

    @abstractmethod
    def captions(self) -> list[Caption]:
        """One for each part, and then one for each column."""
