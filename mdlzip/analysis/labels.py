"""Sequences of labels, from lists, arrays and series. pandas is known only by its methods."""

from collections.abc import Hashable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import MdlzipError
from mdlzip.limits import MAX_ALPHABET

LONGEST_LONE_LABEL = 30  # Longer strings, none of which repeats, were meant as sequences.


@dataclass(frozen=True, eq=False)
class Labelled:
    """Symbols, the label that each stands for, and how many missing values were left out."""

    symbols: Symbols
    labels: tuple[Hashable, ...]
    missing: int = 0

    def texts(self) -> list[str]:
        """A distinct string for each label."""
        plain = list(map(str, self.labels))
        return plain if len(set(plain)) == len(plain) else list(map(repr, self.labels))

    def spelt(self) -> list[list[bytes]]:
        """The sequences, with each label as UTF-8."""
        spellings = np.array([encoded(text) for text in self.texts()], object)
        flat = spellings[self.symbols.values].tolist()
        return [flat[start:end] for start, end in pairwise([0, *self.symbols.shape.ends.tolist()])]


def decoded(label: bytes) -> str:
    return label.decode(errors="backslashreplace")


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def as_sequences(data: Any) -> list[list[Any]]:
    """One sequence of labels, or several, as a list of lists."""
    items = as_list(data)
    nested = [_is_sequence(kind) for kind in set(map(type, items))]
    if not any(nested):
        _refuse_texts(items)
        return [items]
    if not all(nested):
        raise MdlzipError("the data mixes labels and sequences: give only one or the other")
    return list(map(as_list, items))


def as_list(data: Any) -> list[Any]:
    if hasattr(data, "columns") or isinstance(data, Mapping):
        names = ", ".join(map(repr, getattr(data, "columns", data)))
        raise MdlzipError(f"this is a table: give column=, and perhaps group=, from {names}")
    if isinstance(data, Set) or not isinstance(data, Iterable) or getattr(data, "ndim", 1) == 0:
        raise MdlzipError(f"a sequence is needed, not {type(data).__name__}")
    return data.tolist() if hasattr(data, "tolist") else list(data)


def grouped(labels: list[Any], keys: list[Any]) -> list[list[Any]]:
    """A sequence for each key. Its rows need not be adjacent, and keep their order."""
    if len(keys) != len(labels):
        raise MdlzipError("the column and the group differ in length")
    groups: dict[Any, list[Any]] = {}
    for key, label in zip(keys, labels, strict=True):
        groups.setdefault(key, []).append(label)
    if any(map(is_missing, groups)):
        row = next(row for row, key in enumerate(keys, 1) if is_missing(key))
        raise MdlzipError(f"row {row:,} of the data has no group, so its sequence is unknown")
    return list(groups.values())


def number_labels(sequences: list[list[Any]]) -> Labelled:
    """Give each label a symbol. A missing value ends its sequence, and another starts after it."""
    try:
        distinct = dict.fromkeys(chain.from_iterable(sequences))
    except TypeError as error:
        raise MdlzipError(f"a label must be hashable: {error}") from None
    labels = [label for label in distinct if not is_missing(label)]
    if len(labels) > MAX_ALPHABET:
        raise MdlzipError(f"there are {len(labels):,} labels, and the limit is {MAX_ALPHABET:,}")
    with suppress(TypeError):  # Labels of mixed types stay in the order of their first use.
        labels = sorted(labels)
    symbol_of = dict.fromkeys(distinct, -1) | {label: s for s, label in enumerate(labels)}
    values = np.fromiter(map(symbol_of.__getitem__, chain.from_iterable(sequences)), np.int32)

    gaps = (values < 0).nonzero()[0]
    stops = np.concatenate((gaps, np.cumsum(list(map(len, sequences)), dtype=np.int64)))
    ends = np.unique(stops - gaps.searchsorted(stops))
    n = len(values) - len(gaps)
    shape = Shape(n, len(labels), ends[ends > 0] if n else ends)
    plain = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    return Labelled(Symbols(values[values >= 0].astype(shape.dtype), shape), plain, len(gaps))


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes)


def is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label) or (isinstance(label, str) and not label)
    except TypeError:  # pandas.NA has no truth value.
        return True


def _refuse_texts(items: list[Any]) -> None:
    texts = bool(items) and all(isinstance(item, str | bytes) for item in items)
    long = texts and sum(map(len, items)) > LONGEST_LONE_LABEL * len(items)
    if long and len(set(items)) == len(items):
        raise MdlzipError(
            "each string in a list is one label, and none of these repeats: "
            "for several sequences, pass [list(text) for text in texts]"
        )
