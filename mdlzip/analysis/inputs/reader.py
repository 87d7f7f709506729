"""The one way in for `explain` and `fit`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mdlzip.analysis.inputs.cells import Cells, as_list, categories_of, is_table
from mdlzip.analysis.inputs.content import open_content
from mdlzip.analysis.inputs.from_file import read_file
from mdlzip.analysis.inputs.from_table import labels_reading, read_column, read_table
from mdlzip.analysis.inputs.labels import label_sequences
from mdlzip.analysis.inputs.options import ReadOptions
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.inputs.series import are_measurements
from mdlzip.analysis.inputs.table import FrameTable
from mdlzip.errors import MdlzipError
from mdlzip.limits import DEFAULT_BLOCK_BYTES
from mdlzip.options import Choice
from mdlzip.registry import ViewEntry

LONGEST_LONE_LABEL = 30  # Longer strings, none of which repeats, were meant as sequences.


def read(data: Any, options: ReadOptions) -> Reading:
    """For `explain`, up to one block of a file. For a model, all of it."""
    views = [
        entry for entry in Choice(symbols=options.symbols).chain if isinstance(entry, ViewEntry)
    ]
    block_bytes = DEFAULT_BLOCK_BYTES // (views[0].load().symbols_per_byte if views else 1)
    content = open_content(data, None if options.for_model else block_bytes)
    if content is None:
        return _read_object(data, options)
    reading = replace(read_file(content, options), access=content.access)
    if content.is_cut:
        size = len(content.data)
        reading.notes.insert(0, f"The input is longer: only its first {size:,} bytes were read.")
    return reading


def _read_object(data: Any, options: ReadOptions) -> Reading:
    if options.separator is not None:
        options = replace(options, separator=None, steps=options.separator)
    if is_table(data):
        return read_table(FrameTable(data), options)
    if options.columns:
        raise MdlzipError(f"a column can be named only in a table, not in {type(data).__name__}")
    if isinstance(data, np.ndarray) and data.shape[1:] == (1,):
        data = data[:, 0]
    items = as_list(data)
    nested = {_is_sequence(kind) for kind in set(map(type, items))}
    if len(nested) > 1:
        raise MdlzipError("the data mixes labels and sequences: give only one or the other")
    if nested == {True}:
        lists = list(map(as_list, items))
        column = Cells.joined(lists, None, categories_of(items[0]))
        if len(lists) > 1:
            if options.symbols != "tokens" and are_measurements(column, options, whole=False):
                raise MdlzipError(
                    "a polynomial is fitted to one series of numbers, not to several: put "
                    'measurements in bins, or give symbols="tokens" to take each as a label'
                )
            labelled = label_sequences(column, list(map(len, lists)))
            return labels_reading(labelled, "given in Python", [], options)
    else:
        column = Cells.joined([items], getattr(data, "name", None), categories_of(data))
    if not hasattr(data, "iloc") and options.steps is None:
        options = replace(options, steps="\n")  # A string in a list is one label.
        _refuse_texts(column)
    return read_column(FrameTable({}, data, len(column.codes)), column, options, "given in Python")


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes)


def _refuse_texts(column: Cells) -> None:
    texts = column.values
    lone = len(texts) == len(column.codes) and all(isinstance(t, str | bytes) for t in texts)
    if lone and sum(map(len, texts)) > LONGEST_LONE_LABEL * len(texts):
        raise MdlzipError(
            "each string in a list is one label, and none of these repeats: "
            "for several sequences, pass [list(text) for text in texts], or give separator="
        )
