"""What a reader of the report should know about how the file was taken."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from mdlzip.analysis.labels import decoded
from mdlzip.analysis.typesetting import counted, shown
from mdlzip.arrays import Bytes
from mdlzip.views.table import filled_lines, read_table

_PADDING = re.compile(r"^[\s\x00]+|[\s\x00.]+$")


def about_labels(labels: list[str]) -> Iterator[str]:
    """Name the first two labels that a person might have meant as one."""
    first: dict[str, str] = {}
    for label in labels:
        plain = _PADDING.sub("", normalize("NFKC", label).casefold())
        if plain and first.setdefault(plain, label) != label:
            yield f"The labels {first[plain]!a} and {label!a} look alike, but count as different."
            return


def about_numbers(data: Bytes, n: int) -> Iterator[str]:
    """Say which column is y, and how many rows gave no number."""
    table = read_table(data)
    if table.header and table.has_columns:
        *_, x, y = (shown(decoded(name)) for name in table.header)
        yield f"The column {y} is fitted against {x}."
    lines = filled_lines(data[table.start :].tobytes())
    if (others := sum(bool(line.strip(b",;\t")) for line in lines) - n) > 0:
        yield f"Left out {counted(others, 'row')} that could not be read as numbers."
