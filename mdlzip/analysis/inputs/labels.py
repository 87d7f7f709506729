"""Sequences of labels as symbols."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mdlzip.analysis.inputs.cells import MISSING, Cells
from mdlzip.analysis.wording import decoded, encoded
from mdlzip.arrays import Bytes, as_array
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import MdlzipError
from mdlzip.limits import MAX_ALPHABET, MAX_BLOCK_BYTES
from mdlzip.text.characters import mark_characters
from mdlzip.text.labels import EXTRACT_TITLE
from mdlzip.views.tokens import number_labels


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

    def extract(self) -> tuple[Bytes, list[bytes]]:
        """Text that holds just these sequences, and how it spells each label between its quotes."""
        spellings = [encoded(text).replace(b'"', b'""') for text in self.texts()]
        cell_bytes = np.array([len(spelling) + len('"",') for spelling in spellings], np.int64)
        if len(EXTRACT_TITLE) + self.symbols.counts @ cell_bytes > MAX_BLOCK_BYTES:
            raise MdlzipError(f"as text, the labels pass the limit of {MAX_BLOCK_BYTES:,} bytes")
        # As Latin-1, since joining bytes takes 80 bytes an item.
        cells = np.array([f'"{spelling.decode("latin-1")}"' for spelling in spellings], object)
        bounds = pairwise([0, *self.symbols.shape.ends.tolist()])
        rows = (",".join(cells[self.symbols.values[a:b]].tolist()) + "\n" for a, b in bounds)
        return as_array(EXTRACT_TITLE + "".join(rows).encode("latin-1")), spellings


def label_sequences(column: Cells, lengths: Any) -> Labelled:
    """Cut `column` into sequences. A missing value ends its sequence, and another starts after it.

    Labels are sorted, unless they were declared. A message has no room for more labels than
    symbols, so then those that never occur are dropped.
    """
    gaps = np.flatnonzero(column.codes == MISSING)
    codes = np.delete(column.codes, gaps) if len(gaps) else column.codes
    order = list(range(len(column.values)))
    if len(order) > len(codes):
        order = np.unique(codes).tolist()
    if len(order) > MAX_ALPHABET:
        raise MdlzipError(f"there are {len(order):,} labels, and the limit is {MAX_ALPHABET:,}")
    if not column.declared:
        with suppress(TypeError):  # Labels of mixed types stay in the order of their first use.
            order = sorted(order, key=column.values.__getitem__)

    stops = np.concatenate((gaps, np.cumsum(lengths, dtype=np.int64), [len(column.codes)]))
    ends = np.unique(stops - gaps.searchsorted(stops))
    shape = Shape(len(codes), len(order), ends[ends > 0] if len(codes) else ends)
    symbol_of = np.zeros(len(column.values), shape.dtype)
    symbol_of[order] = np.arange(len(order))
    labels = tuple(column.values[code] for code in order)
    return Labelled(Symbols(symbol_of[codes], shape), labels, len(gaps))


def label_lists(lists: list[list[Any]]) -> Labelled:
    return label_sequences(Cells.joined(lists), list(map(len, lists)))


def label_characters(data: Bytes) -> Labelled:
    """Every character of some UTF-8, white space too, as one sequence."""
    values, labels = number_labels(data, mark_characters(data, 0, spaces=True))
    symbols = Symbols(values, Shape.single(len(values), len(labels)))
    return Labelled(symbols, tuple(map(decoded, labels)))
