"""What a reader of the report should know about labels that may not be what was meant."""

import re
import shlex
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from mdlzip.analysis.inputs.labels import Labelled
from mdlzip.analysis.wording import counted, decoded, encoded, quoted
from mdlzip.arrays import Bytes
from mdlzip.text.cells import MISSING_WORDS
from mdlzip.text.labels import CHARACTERS, Dialect
from mdlzip.text.schema import sample
from mdlzip.text.separators import filled_lines, find_path_separator

_PADDING = re.compile(r"^[\s\x00]+|[\s\x00.]+$")
_BLANK_LINE = re.compile(rb'\n(?:(?:"")?[,;\t]+)?\r?\n(?=[^\s,;`])')
_GLANCE_LABELS = 2000


def about_labels(labelled: Labelled) -> Iterator[str]:
    if labelled.missing:
        yield f"Left out {counted(labelled.missing, 'missing value')}."
    texts = labelled.texts()
    if word := next((word for word in map(decoded, MISSING_WORDS) if word in texts), None):
        yield f"{word!r} is a label and not a missing value, since it is quoted or a Python string."
    if mark := find_path_separator(map(encoded, texts[:_GLANCE_LABELS])):
        yield f"The labels look like paths: --separator={shlex.quote(decoded(mark))} splits them."
    yield from about_twins(texts, "labels")


def about_twins(texts: list[str], noun: str) -> Iterator[str]:
    """Name the first two that a person might have meant as one."""
    first: dict[str, str] = {}
    for text in texts:
        if (plain := folded(text)) and first.setdefault(plain, text) != text:
            yield f"The {noun} {first[plain]!a} and {text!a} look alike, but count as different."
            return


def folded(text: str) -> str:
    """Less the differences that a person might not have meant."""
    return _PADDING.sub("", normalize("NFKC", text).casefold())


def about_titles(titles: Sequence[str], has_header: bool = False) -> Iterator[str]:
    if titles:
        more = f" and {counted(len(titles) - 1, 'more line')}" * (len(titles) > 1)
        kind = "title" if has_header else "title or header: --no-header keeps all lines"
        yield f"Took {quoted(titles[0])}{more} for a {kind}."


def about_joins(data: Bytes, start: int, dialect: Dialect) -> Iterator[str]:
    """Say what became of line ends, where they could mean either thing."""
    if dialect.separator == CHARACTERS:
        lengths = list(map(len, filled_lines(sample(data, start))))
        if len(lengths) > 1 and not dialect.by_row:
            yield "The lines were joined as wrapped text: --no-wrapped makes each a sequence."
        elif len(lengths) > 1 and len(set(lengths[:-1])) == 1:
            yield "Each line is a sequence: --wrapped joins them."
    elif not dialect.by_row and _BLANK_LINE.search(data.data, start):
        yield "Blank lines were passed over: for a missing value, write NA."
