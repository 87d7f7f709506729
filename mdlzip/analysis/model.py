"""A Markov chain fitted to labels: its probabilities, predictions, samples and prices."""

from bisect import bisect
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from mdlzip.analysis import counts, saving
from mdlzip.analysis.chains import CHAIN_CODES, best_chain
from mdlzip.analysis.labels import Labelled, as_list, decoded, encoded, number_labels
from mdlzip.analysis.reading import file_content, read_labels
from mdlzip.analysis.transitions import SHOWN_CONTEXTS, chain_transitions
from mdlzip.analysis.typesetting import Passage, to_html, to_text
from mdlzip.arrays import Floats, Integers
from mdlzip.coding.symbols import Shape
from mdlzip.errors import MdlzipError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.options import Choice

MAX_SYMBOLS = 1 << 26


def fit(
    data: Any,
    order: int | None = None,
    *,
    code: str | None = None,
    symbols: str | None = None,
    column: Hashable | None = None,
    group: Hashable | None = None,
) -> "Model":
    """Fit a Markov chain to a sequence, or to a list of sequences.

    `data` is a `Path`, the bytes or text of a file, or a list, array or series of labels. For a
    table, `column` names the labels and `group` the column that tells sequences apart.

    The order is that of the shortest message in the codes markov, mml and kt, or in `code` alone.
    """
    Choice(order=order)
    if code not in (None, *CHAIN_CODES):
        raise MdlzipError(f"fit takes the codes {', '.join(CHAIN_CODES)}, not {code!r}")
    labelled, view = read_labels(data, symbols, column, group)
    shape = labelled.symbols.shape
    if shape.n == 0:
        raise MdlzipError("there are no symbols to fit")
    if shape.n > MAX_SYMBOLS:
        raise MdlzipError(f"there are {shape.n:,} symbols, and fit takes {MAX_SYMBOLS:,} at most")
    if order is None:
        order, _ = best_chain(labelled.symbols, (code,) if code else CHAIN_CODES)
    firsts = labelled.symbols.values[(shape.ends - shape.lengths)[shape.lengths > 0]]
    starts = np.bincount(firsts, minlength=shape.m) if len(firsts) > 1 else labelled.symbols.counts
    return Model(labelled.labels, view, starts, counts.count_levels(labelled.symbols, int(order)))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A Markov chain over `labels`, as `fit` or `Model.load` gives it.

    A context is a sequence of labels, oldest first. One that was never followed by a symbol gives
    way to the longest ending of it that was, if need be the empty one.
    """

    labels: tuple[Hashable, ...]
    symbols: str | None  # The view that read the data, or None if it came as labels.
    _starts: Integers  # The weight of each symbol as the first of a sequence.
    _levels: list[counts.Level]

    @property
    def order(self) -> int:
        return len(self._levels) - 1

    @property
    def n(self) -> int:
        """The number of symbols that it was fitted to."""
        return int(self._levels[0].totals[0])

    @cached_property
    def probabilities(self) -> dict[tuple[Hashable, ...], dict[Hashable, float]]:
        """probabilities[context][label]: the observed frequency, for each pair that occurs."""
        rows = chain_transitions(self._levels).in_order()
        labels = self.labels
        return {tuple(labels[s] for s in row.context): row.by_label(labels) for row in rows}

    def predict(self, context: Any = (), *, smooth: bool = False) -> dict[Hashable, float]:
        """The probability of each label after `context`, of which only the end matters.

        These are observed frequencies. With `smooth` they are those that `codelength` uses: none
        is zero, and what they lack of 1 is kept for labels never seen.
        """
        history = self._history(context)
        m = len(self.labels)
        if smooth:
            rows = np.column_stack((np.tile(np.array(history, np.int64), (m, 1)), np.arange(m)))
            ends = np.arange(1, m + 1) * rows.shape[1]
            row = self._smoothed(rows.reshape(-1), Shape(rows.size, m, ends))[ends - 1]
        else:
            followers, seen = self._followers(history)
            row = np.bincount(followers, seen, m) / seen.sum()
        return dict(zip(self.labels, row.tolist(), strict=True))

    def sample(self, n: int, seed: int | None = None) -> list[Hashable]:
        """One sequence of n labels drawn from `predict`.

        If several sequences were fitted, it starts as one of them did.
        """
        if not isinstance(n, Integral) or n < 0:
            raise MdlzipError(f"n must be a whole number, 0 or more, not {n!r}")

        @cache
        def choices(history: tuple[int, ...] | None) -> tuple[list[int], list[float]]:
            start = np.arange(len(self.labels)), self._starts
            followers, seen = start if history is None else self._followers(history)
            return followers.tolist(), (seen.cumsum() / seen.sum()).tolist()

        drawn: list[int] = []
        order = self.order
        for i, point in enumerate(np.random.default_rng(seed).random(n).tolist()):
            followers, cumulative = choices(tuple(drawn[max(i - order, 0) :]) if i else None)
            drawn.append(followers[bisect(cumulative, point)])
        return [self.labels[symbol] for symbol in drawn]

    def codelength(
        self, data: Any, *, column: Hashable | None = None, group: Hashable | None = None
    ) -> float:
        """The price of new data in bits: −log2 of its probability under the smoothed model.

        It is not the size of a file: it counts neither the model, nor the data's length or layout.
        A label never seen is also spelt out, at 8 bits for each byte of its text and 8 to end it.
        """
        new = self._read(data, column, group)
        if new.symbols.shape.n == 0:
            return 0.0
        values = np.array(self._symbols_for(new.labels))[new.symbols.values]
        bits = -np.log2(self._smoothed(values, new.symbols.shape)).sum()
        for label, uses in zip(new.labels, new.symbols.counts.tolist(), strict=True):
            if label not in self._symbol_of:
                bits += uses * 8 * (len(encoded(str(label))) + 1)
        return float(bits)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON. Its labels must be strings, numbers or booleans."""
        text = saving.dumps(self.labels, self.symbols, self._starts, self._levels)
        Path(path).write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls(*saving.loads(Path(path).read_bytes()))

    def __repr__(self) -> str:
        return f"<mdlzip.Model of order {self.order} on {len(self.labels):,} labels>"

    def __str__(self) -> str:
        return to_text(self._passages())

    def _repr_html_(self) -> str:
        return to_html(self._passages())

    @cached_property
    def _symbol_of(self) -> dict[Hashable, int]:
        return {label: symbol for symbol, label in enumerate(self.labels)}

    def _symbols_for(self, labels: Any) -> list[int]:
        return [self._symbol_of.get(label, len(self.labels)) for label in labels]

    def _passages(self) -> list[Passage]:
        transitions = chain_transitions(self._levels, SHOWN_CONTEXTS)
        return transitions.passages(self.labels, f"A Markov chain of order {self.order}")

    def _followers(self, history: list[int] | tuple[int, ...]) -> tuple[Integers, Integers]:
        *_, (level, context) = counts.known_suffixes(self._levels, history)
        return level.row(context)

    def _smoothed(self, values: Integers, shape: Shape) -> Floats:
        return counts.smoothed_probabilities(self._levels, values, shape)

    def _history(self, context: Any) -> list[int]:
        if isinstance(context, str | bytes):
            read = self._read(context)
            labels = [read.labels[symbol] for symbol in read.symbols.values.tolist()]
        else:
            labels = as_list(context) if np.iterable(context) else [context]
        return self._symbols_for(labels[max(len(labels) - self.order, 0) :])

    def _read(
        self, data: Any, column: Hashable | None = None, group: Hashable | None = None
    ) -> Labelled:
        """Read text as the fitted data was read, so that its labels can match."""
        content = file_content(data, MAX_BLOCK_BYTES) if column is None and group is None else None
        if content is None:
            return read_labels(data, "tokens", column, group)[0]
        if self.symbols not in (None, "tokens"):
            return read_labels(content, self.symbols)[0]
        text = decoded(content)
        characters = all(len(str(label)) == 1 for label in self.labels)
        if text in self._symbol_of or (not characters and text.isalnum()):
            return number_labels([[text]])
        if characters and self.symbols is None:
            return number_labels([list(text)])
        return read_labels(content, "tokens")[0]
