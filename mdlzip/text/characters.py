"""Text typed one character a symbol: telling it from a table, and finding its characters."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise
from math import log2

import numpy as np

from mdlzip.arrays import Bytes, i64, u64
from mdlzip.kernels import kernel
from mdlzip.text.cells import WHOLE_LINES
from mdlzip.text.marks import FIRST, INSIDE, ROW_END, SPACE, TAB, ends_line, text_end
from mdlzip.text.schema import Schema, count_strange_rows, sample
from mdlzip.text.separators import FIGURE

_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]+|\S")
_WIDEST_WRAP = 256
_TAIL_BYTES = 8 * _WIDEST_WRAP
_USUAL_WRAPS = 50, 60, 64, 70, 72, 75, 76, 78, 79, 80, 100, 120, 128
# Line ends are breaks if, as transitions, they cost this much more than chance: in all, and each.
_DOUBT_BITS, _DOUBT_BITS_EACH = 8, 0.2
_LONGEST_LABEL = 20  # Lines or words as long as this, on average, are strings of symbols.


@dataclass(frozen=True)
class Typed:
    start: int  # Where the first line of symbols begins.
    wrapped: bool  # Whether the lines are one sequence, and not one each.


def read_typed(schema: Schema) -> Typed | None:
    """How the characters lie, or None if the cells are the symbols."""
    if schema.separator not in (WHOLE_LINES, b" ") or schema.has_columns:
        return None
    # Titles are judged afresh, since a line of symbols may well be unlike all the other lines.
    text = sample(schema.data, schema.top)
    found = [line for line in re.finditer(rb"[^\r\n]+", text) if line[0].strip()]
    lines = [_CHARACTER.findall(line[0]) for line in found]
    titles = count_strange_rows(lines, 0.5)
    body = [line[0].strip() for line in found[titles:]]
    if not body or body[-1].startswith(b'"'):
        return None
    words = b" ".join(body).split() if schema.separator == b" " else body
    if schema.separator == b" " and not _are_blocks(words):
        return None
    if _are_labels([_CHARACTER.findall(word) for word in words]):
        return None
    last_line = schema.data[-_TAIL_BYTES:].tobytes().rstrip().splitlines()[-1:]
    last_length = len(_CHARACTER.findall(b"".join(last_line)))
    return Typed(schema.top + found[titles].start(), _is_one_sequence(lines[titles:], last_length))


def _are_blocks(words: list[bytes]) -> bool:
    """Whether spaces only cut the text into blocks for the eye, as in `ACGTTGCAAC GGTACCATGA`."""
    lengths = list(map(len, words))
    return max(lengths) >= 8 and lengths.count(max(lengths)) >= 0.8 * len(lengths) - 1


def _is_one_sequence(lines: list[list[bytes]], last_length: int) -> bool:
    """Lines of just one length may as well be people, each observed for so many steps."""
    lengths = list(map(len, lines))
    if len(lines) == 1 or not _is_wrapped(lengths):
        return False
    if set(lengths) == {last_length} and last_length not in _USUAL_WRAPS:
        return False
    within = Counter(chain.from_iterable(map(pairwise, lines)))
    uses = Counter(chain.from_iterable(lines))
    joins = ((above[-1], below[0]) for above, below in pairwise(lines))
    # Half a count keeps a pair that is never seen from being impossible.
    odds = ((within[a, b] + 0.5) * uses.total() / (uses[a] * uses[b]) for a, b in joins)
    return sum(map(log2, odds)) > -_DOUBT_BITS - _DOUBT_BITS_EACH * len(lines)


def _is_wrapped(lengths: list[int]) -> bool:
    width = max(lengths)
    full = lengths[:-1].count(width)
    mostly_full = width >= 40 and full >= 0.8 * len(lengths)
    return width <= _WIDEST_WRAP and (full == len(lengths) - 1 or mostly_full)


def _are_labels(words: list[list[bytes]]) -> bool:
    """Whether the words, each a list of characters, are symbols and not strings of symbols.

    Labels are short and spelled with many characters, or few and repeated. Strings of symbols
    draw on few characters in many ways.
    """
    lengths = list(map(len, words))
    mean_length = sum(lengths) / len(words)
    distinct = {b"".join(word) for word in words}
    characters = len({character for word in words for character in word})
    repeated = len(distinct) <= 0.75 * len(words)
    if len(words) == 1 or max(lengths) == 1:
        return len(words) > 1
    if all(FIGURE.fullmatch(word) and not word.isdigit() for word in distinct):  # Such as dates.
        return mean_length < _LONGEST_LABEL
    if _is_wrapped(lengths) and max(lengths) >= 8:
        return repeated and characters >= 8 and max(lengths) < _LONGEST_LABEL
    if mean_length >= _LONGEST_LABEL:
        return repeated and characters >= 12
    varied = characters >= max(8, 1.5 * mean_length)
    return varied or (repeated and (len(distinct) <= 2 * characters or max(lengths) <= 3))


def mark_characters(data: Bytes, start: int, spaces: bool = False) -> Bytes:
    """Flag each UTF-8 character from `start` on, or each byte of none. Spaces only if asked."""
    marks = np.zeros(len(data), np.uint8)
    _mark_characters(data if spaces else data[: text_end(data)], start, spaces, marks)
    return marks


@kernel
def _mark_characters(data: Bytes, start: int, spaces: bool, marks: Bytes) -> None:
    awaited = 0  # The bytes still to come of the present character.
    for at in range(start, len(data)):
        byte = i64(data[u64(at)])
        if awaited > 0 and byte >> 6 == 2:
            marks[u64(at)] = INSIDE
            awaited -= 1
            continue
        awaited = (byte >= 0xC2) + (byte >= 0xE0) + (byte >= 0xF0)
        if ends_line(byte) and not spaces:
            marks[u64(at)] = ROW_END
        elif spaces or (byte != SPACE and byte != TAB):
            marks[u64(at)] = FIRST | INSIDE
