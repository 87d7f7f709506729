"""The symbols on which all models are compared, and how they were found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mdlzip.analysis.inputs.labels import Labelled
from mdlzip.analysis.inputs.options import Convention
from mdlzip.analysis.inputs.series import Axes
from mdlzip.analysis.inputs.table import Table
from mdlzip.analysis.messages import Viewed
from mdlzip.analysis.wording import counted, listed
from mdlzip.coding.symbols import Symbols
from mdlzip.output.access import Access
from mdlzip.text.labels import EXTRACT, EXTRACT_TITLE
from mdlzip.views.tokens import TokensView

LISTED_LABELS = 12


@dataclass(frozen=True, eq=False)
class Reading:
    labelled: Labelled  # Numbers have no labels.
    manner: str
    notes: list[str]
    convention: Convention = field(default_factory=Convention)
    source: Viewed | None = None  # None for labels that were taken out of something else.
    axes: Axes | None = None  # Only for numbers.
    access: Access | None = None
    table: Table | None = None  # One that was read whole. There are then no symbols.

    @property
    def symbols(self) -> Symbols:
        return self.labelled.symbols

    @cached_property
    def viewed(self) -> Viewed:
        """What each message decodes to, as a view splits it."""
        if self.source:
            return self.source
        data, spellings = self.labelled.extract()
        symbols, side, _ = TokensView.split_as(data, len(EXTRACT_TITLE), EXTRACT, spellings)
        return Viewed(data, "tokens", side, symbols)

    @property
    def view(self) -> str:
        return self.source.name if self.source else "tokens"

    @property
    def numeric(self) -> bool:
        return self.axes is not None

    @cached_property
    def labels(self) -> list[str]:
        return self.labelled.texts()

    @property
    def sequences(self) -> int:
        return int((self.symbols.shape.lengths > 0).sum())

    @property
    def description(self) -> str:
        size = counted(self.symbols.shape.n, "number" if self.numeric else "symbol")
        if self.sequences > 1:
            size += f" in {self.sequences:,} sequences"
        if self.labels:
            size += f", {len(self.labels):,} distinct"
        if 0 < len(self.labels) <= LISTED_LABELS:
            size += f": {listed(self.labels)}"
        return " ".join([f"Read as {self.view} ({self.manner}): {size}.", *self.notes])

    def as_dict(self) -> dict[str, Any]:
        return {
            "symbols": self.view,
            "manner": self.manner,
            "notes": self.notes,
            "n": self.symbols.shape.n,
            "sequences": self.sequences,
            "labels": self.labels,
        }
