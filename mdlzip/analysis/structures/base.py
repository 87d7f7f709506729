"""What every structure provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.report.frames import to_frame
from mdlzip.analysis.report.typesetting import Passage, to_html, to_text
from mdlzip.analysis.wording import shown
from mdlzip.arrays import Floats
from mdlzip.views.numbers import NumbersView

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LABELS = 64  # With more, a search for changes or states is slow and seldom pays.
_LIKELIEST_LABELS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Structure(ABC):
    """One code's best model of a reading, in the data's own terms."""

    reading: Reading
    model: Any

    keys: ClassVar[tuple[str, ...]]  # Those of `as_dict`. In `explain` they may be null.

    @classmethod
    @abstractmethod
    def suits(cls, reading: Reading) -> bool:
        """Whether `explain` tries the code unasked."""

    @property
    @abstractmethod
    def is_empty(self) -> bool:
        """Whether it says no more than a plainer code does."""

    @property
    @abstractmethod
    def meaning(self) -> str:
        """A noun phrase, such as "2 hidden states"."""

    @abstractmethod
    def passages(self) -> list[Passage]: ...

    @abstractmethod
    def as_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """The parameters, a row each."""

    @abstractmethod
    def draw(self, axes: "Axes") -> None: ...

    def surprises(self) -> Floats | None:
        """Each prediction's error over its expected size, in the order of time, if it has one."""
        return None

    @property
    def notes(self) -> list[str]:
        return self.reading.notes

    def to_frame(self) -> Any:
        """The parameters as a tidy pandas DataFrame."""
        return to_frame(self.records())

    def __repr__(self) -> str:
        return to_text([*self.passages(), *map(shown, self.notes)])

    def _repr_html_(self) -> str:
        return to_html([*self.passages(), *map(shown, self.notes)])


class SeriesStructure(Structure):
    """One that is found along the rows."""

    @classmethod
    def suits(cls, reading: Reading) -> bool:
        shape = reading.symbols.shape
        return is_in_time(reading) if reading.numeric else 1 < shape.m <= MOST_LABELS

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """x and y. For labels, the position and the label's number."""
        symbols = self.reading.symbols
        if self.reading.numeric:
            return NumbersView.points(symbols, self.reading.viewed.side)
        return np.arange(symbols.shape.n), symbols.values

    @property
    def unit(self) -> float:
        """The last digit of y that is modelled."""
        return NumbersView.units(self.reading.viewed.side)[1]

    def by_label(self, shares: Floats) -> dict[str, float]:
        return dict(zip(self.reading.labels, shares.tolist(), strict=True))


def is_in_time(reading: Reading) -> bool:
    """Whether x only rises or only falls, so that the order of the rows means something."""
    steps = np.diff(np.asarray(reading.symbols.shape.x))
    return bool((steps > 0).all() or (steps < 0).all())


def likeliest_text(shares: dict[str, float]) -> str:
    """The likeliest labels, in their own order."""
    likeliest = sorted(shares, key=shares.__getitem__, reverse=True)[:_LIKELIEST_LABELS]
    terms = [f"{shown(label)} {share:.2f}" for label, share in shares.items() if label in likeliest]
    return ", ".join(terms + ["…"] * (len(shares) > len(terms)))
