"""What an explanation holds: the ranked hypotheses, and the models worth showing."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mdlzip.analysis.chains import CHAIN_CODES
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.misfit import misfit
from mdlzip.analysis.models import counts
from mdlzip.analysis.models.curve import CurveModel, find_outliers, prefers_line
from mdlzip.analysis.models.transitions import Transitions, observed_transitions, tree_transitions
from mdlzip.analysis.ranking import CURVE, NULL, Row
from mdlzip.analysis.scatter import Scatter
from mdlzip.analysis.structures import STRUCTURES
from mdlzip.analysis.structures.base import Structure, is_in_time
from mdlzip.views.numbers import NumbersView

LISTED_CONTEXTS = 4096
# Each has one law for the whole series.
_CHANGELESS = (NULL, *CHAIN_CODES, "tree", CURVE, "ar", "mixture")


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    reading: Reading
    hypotheses: list[Row]  # Shortest first.
    left_out: dict[str, str]  # The reason for each code that has no row.
    markov_order: int | None  # None for numbers, and if there are no symbols.
    order_asked: bool  # If so, the chain is of that order and may not be the best.
    structures: dict[str, Structure]  # By code. One that is empty may have no row.
    only_structures: bool = field(default=False, kw_only=True)  # No other code was asked for.

    @property
    def winner(self) -> Row:
        return self.hypotheses[0]

    @property
    def ties(self) -> list[Row]:
        """The other rows that are as short as the winner."""
        return [row for row in self.hypotheses[1:] if row.behind_bits == 0]

    @property
    def orders(self) -> list[Row]:
        """The rows of the best code that has several, lowest order first."""
        by_code = ([r for r in self.hypotheses if r.code == row.code] for row in self.hypotheses)
        return sorted(next((rows for rows in by_code if len(rows) > 1), []), key=_order)

    @property
    def posterior(self) -> dict[int, float]:
        """The probability of each order listed under the best chain code, or of each degree."""
        rows = sorted(self.hypotheses, key=_order)
        return {_order(row): row.posterior for row in rows if row.posterior is not None}

    @cached_property
    def levels(self) -> list[counts.Level]:
        """The counts of the best Markov chain."""
        return counts.count_levels(self.reading.symbols, self.markov_order or 0)

    @cached_property
    def chain(self) -> Transitions | None:
        if self.markov_order is None:
            return None
        return observed_transitions(self.levels, LISTED_CONTEXTS)

    @cached_property
    def tree(self) -> Transitions | None:
        fit = self._best_fit("tree")
        values = self.reading.symbols.values
        return tree_transitions(fit.leaves(), values, LISTED_CONTEXTS) if fit else None

    @cached_property
    def curve(self) -> Scatter | None:
        fits: dict[int, Any] = {
            _order(row): row.hypothesis.fit for row in self.hypotheses if row.code == CURVE
        }
        if not fits:
            return None
        degree = max(fits) if self.order_asked else next(iter(fits))
        if degree == 0 and 1 in fits and prefers_line(fits[0], fits[1]):
            degree = 1
        fit = fits[degree]
        poly, symbols = fit.model, self.reading.symbols
        x, y = NumbersView.points(symbols, self.reading.viewed.side)
        outliers = np.flatnonzero(find_outliers(symbols, poly)[1])
        return Scatter(CurveModel.of(self.reading, poly), x, y, outliers)

    @property
    def changes(self) -> list[int] | None:
        """Where new segments start, if that was tried: nowhere, if one law for all is as short."""
        if (found := self.structures.get("segments")) is None:
            return None
        best = next(row.code for row in self.hypotheses if row.code in ("segments", *_CHANGELESS))
        return list(found.model.changes) if best == "segments" else []

    @property
    def shown_structures(self) -> list[Structure]:
        """The winner's, any changes that stand, and all if nothing else was asked for."""
        wanted = {self.winner.code, "segments"} if self.changes else {self.winner.code}
        codes = [row.code for row in self.hypotheses if row.code in self.structures]
        return [self.structures[c] for c in codes if c in wanted or self.only_structures]

    @cached_property
    def misfit(self) -> str | None:
        """Any plain structure in the winner's residuals."""
        reading, surprises = self.reading, None
        if self.winner.code in self.structures:
            surprises = self.structures[self.winner.code].surprises()
        elif self.curve and is_in_time(reading):
            surprises = self.curve.surprises()
        y = reading.symbols.values.astype(float) if reading.numeric else None
        return None if surprises is None else misfit(surprises, y)

    def as_dict(self) -> dict[str, Any]:
        """All of it in plain types, as `explain --json` prints it."""
        labels = self.reading.labels
        markov = self.chain and {"order": self.markov_order, **self.chain.as_dict(labels)}
        structures = dict.fromkeys(key for kind in STRUCTURES.values() for key in kind.keys)
        for structure in self.structures.values():
            structures |= structure.as_dict()
        return {
            "reading": self.reading.as_dict(),
            "winner": self.winner.as_dict(),
            "ties": [row.as_dict() for row in self.ties],
            "hypotheses": [row.as_dict() for row in self.hypotheses],
            "left_out": self.left_out,
            "posterior": [{"order": k, "probability": p} for k, p in self.posterior.items()],
            "markov": markov,
            "tree": self.tree and self.tree.as_dict(labels),
            "polynomial": self.curve and self.curve.as_dict(),
            "network": None,  # Only a table has one.
            **structures,
            "changes": self.changes,
            "segments": structures["segments"] if self.changes else None,
            "misfit": self.misfit,
        }

    def _best_fit(self, code: str) -> Any:
        fits = (row.hypothesis.fit for row in self.hypotheses if row.code == code)
        return next((fit for fit in fits if fit), None)


def _order(row: Row) -> int:
    return row.order or 0
