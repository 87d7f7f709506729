"""A Markov chain or a context tree: its probabilities, predictions, samples and prices."""

import warnings
from bisect import bisect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from mdlzip.analysis.inputs.again import labels_again
from mdlzip.analysis.inputs.cautions import folded
from mdlzip.analysis.inputs.cells import as_list
from mdlzip.analysis.inputs.labels import Labelled
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.models import counts
from mdlzip.analysis.models.base import Model
from mdlzip.analysis.models.shared_chain import SharedChain
from mdlzip.analysis.models.stationary import long_run_shares
from mdlzip.analysis.models.transitions import SHOWN_CONTEXTS, Transition, observed_transitions
from mdlzip.analysis.report.frames import to_frame
from mdlzip.analysis.report.typesetting import Passage
from mdlzip.analysis.wording import encoded
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.contexts import MAX_CELLS
from mdlzip.coding.symbols import Shape
from mdlzip.errors import MdlzipError

Context = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ChainModel(Model):
    """A context is a sequence of labels, oldest first.

    One that was never followed by a symbol gives way to the longest ending of it that was, if need
    be the empty one. A tree knows only the contexts on the way to its leaves.
    """

    labels: tuple[Hashable, ...]
    starts: Integers  # The weight of each symbol as the first of a sequence.
    levels: list[counts.Level]
    is_tree: bool

    @classmethod
    def of(cls, reading: Reading, order: int, leaves: list[tuple[int, ...]] | None = None) -> Self:
        symbols, shape = reading.symbols, reading.symbols.shape
        firsts = symbols.values[(shape.ends - shape.lengths)[shape.lengths > 0]]
        starts = np.bincount(firsts, minlength=shape.m) if len(firsts) > 1 else symbols.counts
        levels = counts.count_levels(symbols, order, leaves)
        about = reading.convention, reading.notes, reading.access
        return cls(*about, reading.labelled.labels, starts, levels, leaves is not None)

    @property
    def order(self) -> int:
        return len(self.levels) - 1

    @property
    def symbols(self) -> str | None:
        """The view that read the data, or None if it came as labels."""
        return self.convention.view

    @property
    def n(self) -> int:
        """The number of symbols that it was fitted to."""
        return int(self.levels[0].totals[0])

    @cached_property
    def probabilities(self) -> dict[Context, dict[Hashable, float]]:
        """probabilities[context][label]: the observed frequency, for each pair that occurs."""
        return {self._spelt(row.context): row.by_label(self.labels) for row in self._rows}

    @cached_property
    def counts(self) -> dict[Context, dict[Hashable, int]]:
        """counts[context][label]: how often the label followed, for each pair that occurs."""
        rows = zip(self.probabilities.items(), self._rows, strict=True)
        return {
            context: {label: round(p * (row.seen or 0)) for label, p in frequencies.items()}
            for (context, frequencies), row in rows
        }

    @property
    def contexts(self) -> list[Context]:
        """The rows of `transition_matrix`: each label up to order 1, else each context seen."""
        return [(label,) for label in self.labels] if self.order <= 1 else list(self.probabilities)

    @cached_property
    def transition_matrix(self) -> Floats:
        """`predict` as an array, with a row for each of `contexts` and a column for each label."""
        contexts, m = self.contexts, len(self.labels)
        if len(contexts) * m > MAX_CELLS:
            raise MdlzipError(
                f"{len(contexts):,} × {m:,} is too large a matrix: use `probabilities`"
            )
        rows = [self._frequencies([self._symbol_of[label] for label in c]) for c in contexts]
        return np.array(rows).reshape(-1, m)

    @property
    def initial(self) -> dict[Hashable, float]:
        """How often each label starts a sequence. If only one was fitted, its share overall."""
        return self._by_label(self.starts / self.starts.sum())

    @cached_property
    def stationary(self) -> dict[Hashable, float]:
        """Each label's share in the long run, starting from `initial`."""
        return self._by_label(long_run_shares(self.levels, self.starts))

    def to_frame(self) -> Any:
        """A row for each context and label that followed it, with its count and probability."""
        rows = [
            (context, label, count, self.probabilities[context][label])
            for context, followers in self.counts.items()
            for label, count in followers.items()
        ]
        return to_frame(rows, ["context", "label", "count", "probability"])

    def predict(self, context: Any = (), *, smooth: bool = False) -> dict[Hashable, float]:
        """The probability of each label after `context`, of which only the end matters.

        These are observed frequencies. With `smooth` they are those that `codelength` uses: none
        is zero, and what they lack of 1 is kept for labels never seen.
        """
        history = self._history(context)
        if not smooth:
            return self._by_label(self._frequencies(history))
        m = len(self.labels)
        rows = np.column_stack((np.tile(np.array(history, np.int64), (m, 1)), np.arange(m)))
        ends = np.arange(1, m + 1) * rows.shape[1]
        shape = Shape(rows.size, m, ends)
        return self._by_label(counts.smoothed(self.levels, rows.reshape(-1), shape, ends - 1))

    def sample(self, n: int, seed: int | None = None) -> list[Hashable]:
        """One sequence of n labels drawn from `predict`, the first from `initial`."""
        if not isinstance(n, Integral) or n < 0:
            raise MdlzipError(f"n must be a whole number, 0 or more, not {n!r}")

        @cache
        def choices(history: tuple[int, ...] | None) -> tuple[list[int], list[float]]:
            start = np.arange(len(self.labels)), self.starts
            followers, seen = start if history is None else counts.followers(self.levels, history)
            return followers.tolist(), (seen.cumsum() / seen.sum()).tolist()

        drawn: list[int] = []
        order = self.order
        for i, point in enumerate(np.random.default_rng(seed).random(n).tolist()):
            followers, cumulative = choices(tuple(drawn[max(i - order, 0) :]) if i else None)
            drawn.append(followers[bisect(cumulative, point)])
        return list(self._spelt(drawn))

    def codelength(self, data: Any, **options: Any) -> float:
        """The price of new data in bits: −log2 of its probability under the smoothed model.

        It is the data's part of the message that `compress` writes with this as its `model`.
        A label never seen is also spelt out, at 8 bits for each byte of its text and 8 to end it.
        """
        new, m = self._read(data, options), len(self.labels)
        symbol_for = np.array(list(map(self._symbol_for, new.labels)), np.min_scalar_type(m))
        shape = new.symbols.shape
        bits = counts.smoothed_bits(self.levels, symbol_for[new.symbols.values], shape, 0, shape.n)
        for at in np.flatnonzero(symbol_for == m).tolist():
            bits += int(new.symbols.counts[at]) * 8 * (len(encoded(str(new.labels[at]))) + 1)
        return bits

    @cached_property
    def shared(self) -> SharedChain:
        return SharedChain(self)

    def __repr__(self) -> str:
        return f"<mdlzip.Model of order {self.order} on {len(self.labels):,} labels>"

    def _passages(self) -> list[Passage]:
        kind = "context tree of depth" if self.is_tree else "Markov chain of order"
        transitions = observed_transitions(self.levels, SHOWN_CONTEXTS, self.is_tree)
        return transitions.passages(self.labels, f"A {kind} {self.order}")

    @cached_property
    def _rows(self) -> list[Transition]:
        return observed_transitions(self.levels, None, self.is_tree).in_order()

    @cached_property
    def _symbol_of(self) -> dict[Hashable, int]:
        return {label: symbol for symbol, label in enumerate(self.labels)}

    @cached_property
    def _symbol_of_text(self) -> dict[str, int]:
        return {str(label): symbol for symbol, label in enumerate(self.labels)}

    def _symbol_for(self, label: Hashable) -> int:
        """1 and "1" are one label, since a file has only text. An unknown label gives m."""
        return self._symbol_of.get(label, self._symbol_of_text.get(str(label), len(self.labels)))

    def _spelt(self, symbols: Sequence[int]) -> Context:
        return tuple(self.labels[symbol] for symbol in symbols)

    def _by_label(self, values: Floats) -> dict[Hashable, float]:
        return dict(zip(self.labels, values.tolist(), strict=True))

    def _frequencies(self, history: Sequence[int]) -> Floats:
        followers, seen = counts.followers(self.levels, history)
        return np.bincount(followers, seen, len(self.labels)) / seen.sum()

    def _history(self, context: Any) -> list[int]:
        if isinstance(context, str | bytes) and context not in self._symbol_of:
            read = self._read(context, {})
            last = read.symbols.values[len(read.symbols.values) - read.symbols.shape.lengths[-1] :]
            labels = [read.labels[symbol] for symbol in last.tolist()]
        elif np.iterable(context) and not isinstance(context, str | bytes):
            labels = as_list(context)
        else:
            labels = [context]
        labels = labels[max(len(labels) - self.order, 0) :]
        history = list(map(self._symbol_for, labels))
        for label, symbol in zip(labels, history, strict=True):
            if symbol == len(self.labels):
                self._object_to(label)
        return history

    def _object_to(self, label: Hashable) -> None:
        """Refuse a slip for a known label. In text, though, a capital is just another character."""
        text = folded(str(label))
        meant = [known for known in self.labels if folded(str(known)) == text]
        if meant and len(text) > 1:
            raise MdlzipError(f"the model has no label {label!r}, but it has {meant[0]!r}")
        warnings.warn(f"{label!r} was never seen, so only what follows it counts", stacklevel=4)

    def _read(self, data: Any, options: dict[str, Any]) -> Labelled:
        return labels_again(data, self.convention, options, self._symbol_of_text)
