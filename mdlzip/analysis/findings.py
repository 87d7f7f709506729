"""What an explanation holds: the ranked hypotheses, and the models worth showing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mdlzip.analysis import counts
from mdlzip.analysis.curve import FittedCurve
from mdlzip.analysis.ranking import Row, ladder_code
from mdlzip.analysis.reading import Reading
from mdlzip.analysis.transitions import Transitions, chain_transitions, tree_transitions

LISTED_CONTEXTS = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    reading: Reading
    hypotheses: list[Row]  # Shortest first.
    left_out: dict[str, str]  # The reason for each code that has no row.
    markov_order: int | None  # None for numbers, and if there are no symbols.
    order_asked: bool  # If so, the chain is of that order and may not be the best.

    @property
    def winner(self) -> Row:
        return self.hypotheses[0]

    @property
    def ties(self) -> list[Row]:
        """The other rows that are as short as the winner."""
        return [row for row in self.hypotheses[1:] if row.behind_bits == 0]

    @property
    def ladder(self) -> list[Row]:
        """The rows of the code that is listed at every order, lowest first."""
        code = ladder_code([row.code for row in self.hypotheses])
        rows = [row for row in self.hypotheses if row.code == code]
        return sorted(rows, key=lambda row: row.order or 0)

    @cached_property
    def levels(self) -> list[counts.Level]:
        """The counts of the best Markov chain."""
        return counts.count_levels(self.reading.symbols, self.markov_order or 0)

    @cached_property
    def chain(self) -> Transitions | None:
        if self.markov_order is None:
            return None
        return chain_transitions(self.levels, LISTED_CONTEXTS)

    @cached_property
    def tree(self) -> Transitions | None:
        fit = self._best_fit("tree")
        values = self.reading.symbols.values
        return tree_transitions(fit.leaves(), values, LISTED_CONTEXTS) if fit else None

    @cached_property
    def curve(self) -> FittedCurve | None:
        fit = self._best_fit("poly")
        return FittedCurve.of(fit.model, self.reading) if fit else None

    def as_dict(self) -> dict[str, Any]:
        """All of it in plain types, as `explain --json` prints it."""
        labels = self.reading.labels
        markov = self.chain and {"order": self.markov_order, **self.chain.as_dict(labels)}
        return {
            "reading": self.reading.as_dict(),
            "winner": self.winner.as_dict(),
            "ties": [row.as_dict() for row in self.ties],
            "hypotheses": [row.as_dict() for row in self.hypotheses],
            "left_out": self.left_out,
            "markov": markov,
            "tree": self.tree and self.tree.as_dict(labels),
            "polynomial": self.curve and self.curve.as_dict(),
        }

    def _best_fit(self, code: str) -> Any:
        fits = (row.hypothesis.fit for row in self.hypotheses if row.code == code)
        return next((fit for fit in fits if fit), None)
