"""What a reader of the report should know about how the file was taken."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from mdlzip.analysis.labels import decoded
from mdlzip.analysis.typesetting import shown
from mdlzip.arrays import Bytes
from mdlzip.text.columns import find_observations
from mdlzip.text.table import read_table

_PADDING = re.compile(r"^[\s\x00]+|[\s\x00.]+$")


def about_labels(labels: list[str]) -> Iterator[str]:
    """Name the first two labels that a person might have meant as one."""
    first: dict[str, str] = {}
    for label in labels:
        plain = _PADDING.sub("", normalize("NFKC", label).casefold())
        if plain and first.setdefault(plain, label) != label:
            yield f"The labels {first[plain]!a} and {label!a} look alike, but count as different."
            return


def about_unread_rows(data: Bytes) -> Iterator[str]:
    """Name the first row of a column of numbers that the fit leaves out."""
    if fault := find_observations(data).fault:
        yield f"The first row left out is {fault}."


def about_numbers(data: Bytes) -> Iterator[str]:
    """Say which column is y."""
    table = read_table(data)
    if table.header and table.has_columns:
        *_, x, y = (shown(decoded(name)) for name in table.header)
        yield f"The column {y} is fitted against {x}."
