"""What follows each context of a chain or a tree, by label and as a table."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdlzip.analysis.models import counts
from mdlzip.analysis.report.typesetting import Passage, TextTable, shown_context
from mdlzip.analysis.wording import shown
from mdlzip.arrays import Floats, Integers

SHOWN_CONTEXTS = 16
SHOWN_COLUMNS = 8  # With more labels, a row lists only its likeliest.
SHOWN_LIKELIEST = 5
SAMPLED_POSITIONS = 20_000


@dataclass(frozen=True)
class Transition:
    context: tuple[int, ...]  # Oldest first.
    probabilities: dict[int, float]  # Of the symbols that can follow.
    seen: int | None = None

    def by_label(self, labels: Sequence[Hashable]) -> dict[Hashable, float]:
        return {labels[symbol]: p for symbol, p in self.probabilities.items()}


@dataclass(frozen=True)
class Transitions:
    """Some or all of a model's contexts, the commonest first."""

    rows: list[Transition]
    contexts: int

    def as_dict(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        rows = [
            {
                "context": [labels[s] for s in row.context],
                **({} if row.seen is None else {"seen": row.seen}),
                "probabilities": row.by_label(labels),
            }
            for row in self.in_order()
        ]
        return {"contexts": self.contexts, "transitions": rows}

    def in_order(self, most: int | None = None) -> list[Transition]:
        """The first rows, sorted by their latest symbols, so that a tree's branches stay whole."""
        return sorted(self.rows[:most], key=lambda row: row.context[::-1])

    def passages(self, labels: Sequence[Hashable], title: str) -> list[Passage]:
        rows = self.in_order(SHOWN_CONTEXTS)
        if not rows:
            return [f"{title}. No sequence is longer than that, so no context is followed."]
        observed = rows[0].seen is not None
        title += f". {'Observed frequencies' if observed else 'Probabilities'} of the next symbol"
        if len(rows) < self.contexts:
            title += f", for the {len(rows)} commonest of {self.contexts:,} contexts"

        header = ["after", "seen"] if observed else ["after"]
        cells = [[shown_context(labels, row.context)] for row in rows]
        if observed:
            cells = [[*start, f"{row.seen:,}"] for start, row in zip(cells, rows, strict=True)]
        few = len(labels) <= SHOWN_COLUMNS
        for line, row in zip(cells, rows, strict=True):
            line += _every_label(row, labels) if few else [_likeliest(row, labels)]
        if few:
            return [f"{title}:", TextTable([*header, *map(shown, labels)], cells)]
        return [f"{title}:", TextTable([*header, "likeliest"], cells, left=(0, len(header)))]


def observed_transitions(
    levels: list[counts.Level], most: int | None = None, is_tree: bool = False
) -> Transitions:
    """The frequencies after the commonest contexts of the last level, or of a tree's leaves."""
    rows, contexts = [], 0
    for depth in range(0 if is_tree else len(levels) - 1, len(levels)):
        level = levels[depth]
        parents = [below.contexts // level.m for below in levels[depth + 1 : depth + 2]]
        leaves = np.delete(np.arange(len(level.contexts)), parents[0] if parents else [])
        contexts += len(leaves)
        commonest = leaves[np.argsort(-level.totals[leaves], kind="stable")[:most]]
        spelt = counts.spell(levels[: depth + 1], commonest).tolist()
        for number, context in zip(commonest, spelt, strict=True):
            followers, seen = level.row(number)
            total = int(level.totals[number])
            frequencies = dict(zip(followers.tolist(), (seen / total).tolist(), strict=True))
            rows.append(Transition(tuple(context), frequencies, total))
    return Transitions(sorted(rows, key=lambda row: -(row.seen or 0))[:most], contexts)


def tree_transitions(
    leaves: Iterable[tuple[tuple[int, ...], Floats]], values: Integers, most: int
) -> Transitions:
    """The probabilities that a tree states, at the leaves that a sample of `values` uses most."""
    rows = {}
    for context, theta in leaves:
        followers = theta.nonzero()[0]
        probabilities = dict(zip(followers.tolist(), theta[followers].tolist(), strict=True))
        rows[context] = Transition(context, probabilities)
    depth = max(map(len, rows))
    uses: Counter[tuple[int, ...]] = Counter()
    for stop in range(0, len(values), len(values) // SAMPLED_POSITIONS + 1):
        past = tuple(values[max(stop - depth, 0) : stop].tolist())
        uses.update(past[cut:] for cut in range(len(past) + 1) if past[cut:] in rows)
    commonest = heapq.nlargest(most, rows.values(), key=lambda row: uses[row.context])
    return Transitions(commonest, len(rows))


def _every_label(row: Transition, labels: Sequence[Hashable]) -> list[str]:
    return [f"{row.probabilities.get(s, 0):.4f}" for s in range(len(labels))]


def _likeliest(row: Transition, labels: Sequence[Hashable]) -> str:
    best = heapq.nlargest(SHOWN_LIKELIEST, row.probabilities.items(), key=lambda item: item[1])
    return "   ".join(f"{shown(labels[s])} {p:.3f}" for s, p in best)
