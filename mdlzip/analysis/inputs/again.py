"""Reading more data for a model, as its own was read."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mdlzip.analysis.inputs.cells import is_table
from mdlzip.analysis.inputs.content import open_content
from mdlzip.analysis.inputs.from_file import read_through, read_tokens
from mdlzip.analysis.inputs.labels import Labelled, label_characters, label_lists
from mdlzip.analysis.inputs.options import Convention, ReadOptions
from mdlzip.analysis.inputs.reader import read
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.wording import decoded
from mdlzip.arrays import Bytes
from mdlzip.errors import UnsuitableError
from mdlzip.text.cells import WHOLE_LINES
from mdlzip.text.labels import CHARACTERS, EXTRACT, EXTRACT_TITLE, Dialect, is_extract
from mdlzip.text.schema import past_comments, read_schema, sample
from mdlzip.text.separators import SEPARATORS

_NO_COLUMNS: dict[str, Any] = dict.fromkeys(("column", "group", "time", "x"))


def read_again(data: Any, convention: Convention, given: dict[str, Any]) -> Reading:
    """With the convention's options, or those `given` in their place."""
    given = {name: value for name, value in given.items() if value is not None}
    options = replace(
        convention.options, for_model=True, symbols=convention.options.symbols or "tokens"
    )
    content = open_content(data)
    if "column" in given or not (content or is_table(data)):
        options = replace(options, **_NO_COLUMNS)
    if content is None:
        steps = options.steps if is_table(data) or hasattr(data, "iloc") else None
        return read(data, replace(replace(options, separator=None, steps=steps), **given))
    options, text = replace(options, **given), content.data
    if not options.names and "header" not in given:
        text, options = text[_past_titles(text, convention) :], replace(options, header=False)
    return read(text.data, options)


def labels_again(
    data: Any, convention: Convention, given: dict[str, Any], known: Collection[str]
) -> Labelled:
    """No line of a text is taken for a title unless the fitted data had that title.

    Text in which the model's own separator leaves unknown labels is split at another, but only if
    that leaves none.
    """
    if isinstance(data, str) and data in known:
        return label_lists([[data]])
    is_plain = all(value is None for value in given.values())
    content = open_content(data) if is_plain else None
    if content is None:
        return read_again(data, convention, given).labelled
    text = content.data
    if convention.view not in (None, "tokens"):
        return read_through(text, str(convention.view)).labelled
    content.refuse_utf16()
    if _has_columns(text, convention.options):
        return read_again(text.data, convention, given).labelled
    own, *others = _dialects(text, convention, known)
    start = len(EXTRACT_TITLE) if is_extract(text) else _past_titles(text, convention)
    labelled = read_tokens(text, start, own).labelled if own else label_characters(text)
    if all(label in known for label in labelled.labels):
        return labelled
    for dialect in filter(None, others):
        with suppress(UnsuitableError):
            other = read_tokens(text, start, dialect).labelled
            if other.labels and all(label in known for label in other.labels):
                return other
    by_number = (
        convention.options.columns and not convention.options.names and b"\n" in sample(text, start)
    )
    return read_again(text.data, convention, given).labelled if by_number else labelled


def _dialects(
    text: Bytes, convention: Convention, known: Collection[str]
) -> Iterator[Dialect | None]:
    """The model's own first. None takes every character, and white space too."""
    are_characters = all(len(label) == 1 for label in known)
    if is_extract(text):
        yield EXTRACT
    elif convention.dialect:
        yield convention.dialect
    elif (steps := convention.options.step_mark) not in (None, WHOLE_LINES):
        yield Dialect(steps or CHARACTERS, by_row=True)
    elif are_characters:
        yield Dialect(CHARACTERS, by_row=False) if convention.view else None
    else:
        yield Dialect(WHOLE_LINES, by_row=False)
    if convention.view or not are_characters:
        yield from (Dialect(mark, mark != WHOLE_LINES) for mark in (*SEPARATORS, CHARACTERS))


def _has_columns(text: Bytes, options: ReadOptions) -> bool:
    header = read_schema(text, options.mark or None, None, options.names).header or ()
    return bool(options.names) and {n.lower() for n in options.names} <= {n.lower() for n in header}


def _past_titles(text: Bytes, convention: Convention) -> int:
    """Each title is passed over once, since a label may be spelt as its column's name is."""
    start, titles = past_comments(text), list(convention.titles)
    for line in sample(text, start).splitlines(keepends=True):
        if (title := decoded(line.strip())) in titles:
            titles.remove(title)
        elif title:
            break
        start += len(line)
    return start
