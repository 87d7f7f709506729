"""From a file or a Python object to the symbols on which all models are compared."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any

from mdlzip.analysis import cautions, columns
from mdlzip.analysis.labels import (
    Labelled,
    as_sequences,
    decoded,
    encoded,
    is_missing,
    number_labels,
)
from mdlzip.analysis.settling import (
    are_measurements,
    could_be_measurements,
    rarely_repeat,
    refuse_utf16,
    settle,
    spell_numbers,
)
from mdlzip.analysis.typesetting import counted, shown
from mdlzip.arrays import Bytes, as_array
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import MdlzipError, UnsuitableError
from mdlzip.limits import DEFAULT_BLOCK_BYTES, MAX_BLOCK_BYTES
from mdlzip.message import Stage
from mdlzip.options import Choice, symbols_name
from mdlzip.search.pricing import read_as
from mdlzip.text.table import read_table
from mdlzip.views.tokens import render

LISTED_LABELS = 12


@dataclass(frozen=True, eq=False)
class Reading:
    data: Bytes  # What each message decodes to.
    stages: tuple[Stage, ...]
    symbols: Symbols
    manner: str
    notes: list[str]

    @property
    def view(self) -> str:
        return symbols_name(tuple(stage.view.name for stage in self.stages))

    @property
    def numeric(self) -> bool:
        return self.stages[-1].view.numeric

    @cached_property
    def labels(self) -> list[str]:
        last = self.stages[-1]
        return [] if self.numeric else list(map(decoded, last.view.load().labels(last.side)))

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
            size += ": " + ", ".join(map(shown, self.labels))
        manner = self.manner.removeprefix(f"{self.view}, ")
        return " ".join([f"Read as {self.view} ({manner}): {size}.", *self.notes])

    def as_dict(self) -> dict[str, Any]:
        return {
            "symbols": self.view,
            "manner": self.manner,
            "notes": self.notes,
            "n": self.symbols.shape.n,
            "sequences": self.sequences,
            "labels": self.labels,
        }


def read(
    data: Any, symbols: str | None, column: Hashable | None, group: Hashable | None
) -> Reading:
    """Read up to one block of a file, or labels spelt out as a file, ready to be encoded."""
    per_byte = Choice(symbols=symbols).chain[-1].load().symbols_per_byte if symbols else 1
    most_bytes = DEFAULT_BLOCK_BYTES // per_byte
    content, notes = file_content(data, most_bytes), []
    if content is not None and len(content) > most_bytes:
        content = _whole_lines(content[:most_bytes])
        notes.append(f"The input is longer: only its first {len(content):,} bytes were read.")
    if content is not None and column is None and group is None:
        return _read_file(as_array(content), symbols, notes)

    content, symbols, missing = _spell_out(_extract(data, content, column, group), symbols)
    manner = "given in Python" if column is None else f"the column {shown(column)}"
    manner += "" if group is None else f", one sequence for each {shown(group)}"
    manner += ", against the row number" if symbols == "numbers" else ""
    notes += [f"Left out {counted(missing, 'missing value')}."] if missing else []
    if symbols == "numbers":  # Missing values have their note already.
        notes += cautions.about_unread_rows(as_array(content.replace(b"NA\n", b"\n")))
    return replace(_through(as_array(content), symbols, notes), manner=manner)


def _read_file(data: Bytes, symbols: str | None, notes: list[str]) -> Reading:
    view, reason = (symbols, "") if symbols else settle(data)
    notes += [f"Not as tokens, since {reason}: --symbols overrides this."] if reason else []
    try:
        reading = _through(data, view, notes)
    except UnsuitableError as error:  # Only the start of the file was judged.
        if symbols:
            raise
        return _through(data, "bytes", [*notes, f"Not as {view}, since {error}."])
    if reading.numeric:
        reading.notes.extend((*cautions.about_numbers(data), *cautions.about_unread_rows(data)))
    elif symbols is None and view == "tokens" and reading.symbols.shape.n == len(data):
        return _through(data, "bytes", reading.notes)  # The same symbols, with no layout.
    return reading


def _through(data: Bytes, symbols: str, notes: list[str]) -> Reading:
    stages, values = read_as(data, Choice(symbols=symbols).chain)
    manner = stages[-1].view.load().describe(stages[-1].side)
    reading = Reading(data, stages, values, manner, list(notes))
    if symbols == "tokens":
        reading.notes.extend(cautions.about_labels(reading.labels))
    return reading


def read_labels(
    data: Any, symbols: str | None, column: Hashable | None = None, group: Hashable | None = None
) -> tuple[Labelled, str | None]:
    """All the symbols with their labels, and the view that read them, if one did."""
    content = file_content(data, MAX_BLOCK_BYTES)
    _check_size(content or b"")
    if content is None or column is not None or group is not None:
        return _as_tokens(_extract(data, content, column, group), symbols), None
    array = as_array(content)
    name = symbols or settle(array)[0]
    if name == "bytes" and symbols is None and isinstance(data, str):
        return number_labels([list(data)]), None
    *filters, view = Choice(symbols=name).chain
    if filters or view.numeric:
        raise _not_labels(name)
    values, side = view.load().split(array)
    return Labelled(values, tuple(map(decoded, view.load().labels(side)))), name


def file_content(data: Any, most_bytes: int) -> bytes | None:
    """The bytes of a file or a text, up to one more than `most_bytes`. None for anything else."""
    if isinstance(data, PathLike):
        with Path(data).open("rb") as file:
            return file.read(most_bytes + 1)
    if hasattr(data, "readline"):
        data = data.read(most_bytes + 1)
    elif isinstance(data, str) and "." in data[-9:] and isfile(data):  # noqa: PTH113
        raise MdlzipError(f"a string is taken as the data: for the file, pass Path({data!r})")
    if isinstance(data, str):
        return encoded(data[: most_bytes + 1])
    return (
        bytes(data)[: most_bytes + 1] if isinstance(data, bytes | bytearray | memoryview) else None
    )


def _whole_lines(content: bytes) -> bytes:
    """Drop a last line that was cut, unless it is a long one."""
    return content[: content.rfind(b"\n", -4096) + 1] or content


def _extract(
    data: Any, content: bytes | None, column: Hashable | None, group: Hashable | None
) -> list[list[Any]]:
    if column is None and group is not None:
        raise MdlzipError("--group needs --column, to name the sequence")
    if column is None:
        return as_sequences(data)
    if content is None:
        return columns.from_frame(data, column, group)
    refuse_utf16(content)
    return columns.from_file(read_table(as_array(content)), column, group)


def _spell_out(sequences: list[list[Any]], symbols: str | None) -> tuple[bytes, str, int]:
    """A file of just these sequences, the view that reads it, and how many values are missing."""
    if symbols == "numbers" and len(sequences) > 1:
        raise MdlzipError("a polynomial is fitted to one series of numbers, not to several")
    if len(sequences) == 1 and symbols in (None, "numbers"):
        (series,) = sequences
        if symbols or could_be_measurements(series):
            lines = _check_size(spell_numbers(series))
            if symbols or are_measurements(as_array(lines)):
                return lines, "numbers", sum(map(is_missing, series))
    labelled = _as_tokens(sequences, symbols)
    return _check_size(render(labelled.spelt())), "tokens", labelled.missing


def _as_tokens(sequences: list[list[Any]], symbols: str | None) -> Labelled:
    if symbols not in (None, "tokens"):
        raise MdlzipError(f"labels from a column or from Python cannot be read as {symbols}")
    labelled = number_labels(sequences)
    shape = labelled.symbols.shape
    fractions = any(isinstance(label, float) and label % 1 for label in labelled.labels)
    if symbols is None and fractions and rarely_repeat(shape.n, shape.m):
        raise _not_labels("numbers")
    return labelled


def _not_labels(view: str) -> MdlzipError:
    return MdlzipError(
        f"a chain is fitted to labels, not to {view}: "
        'put measurements in bins, or give symbols="tokens" to take each as a label'
    )


def _check_size(content: bytes) -> bytes:
    if len(content) > MAX_BLOCK_BYTES:
        raise MdlzipError(f"the data takes more than the limit of {MAX_BLOCK_BYTES:,} bytes")
    return content
