"""Finding what separates a table's cells, or the steps of a path such as `a > b > c`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

from mdlzip.text.cells import WHOLE_LINES

# The format numbers these in this order. A space stands for any run of spaces and tabs.
SEPARATORS = WHOLE_LINES, b",", b";", b"\t", b" "
DELIMITERS = b"\t", b";", b",", b"|"  # Of two that a table uses about as much, the earlier wins.
ARROWS = b"-->", b"->", b"=>", "→".encode(), b">>", b">"
MAX_TITLES = 5  # Comment lines are not counted.

NUMBER = re.compile(rb"[+-]?(?:\d++(?:\.\d*+|,\d++)?|[.,]\d++)(?:[eE][+-]?\d+)?")
FIGURE = re.compile(rb"\W*+\d[\d\W]*+(?:[eET][\d\W]++Z?)?")  # Also $1,200, −3 % or 2020-01-31.

_QUOTED = re.compile(rb'"[^"]*"')
_DECIMAL_COMMA = re.compile(rb"\d,\d")


def separator_number(separator: bytes) -> int:
    """The format's number for a separator. One that has none counts as a comma."""
    return SEPARATORS.index(separator if separator in SEPARATORS else b",")


def find_separator(text: bytes) -> bytes:
    lines = filled_lines(_QUOTED.sub(b"q", text))
    usage = {mark: _usage(lines, mark) for mark in DELIMITERS}
    if most := max(usage.values()):
        first, *others = (mark for mark in DELIMITERS if usage[mark] >= 0.8 * most)
        return next((mark for mark in others if _splits_header(lines, mark, first)), first)
    if mark := find_path_separator(lines):
        return mark
    return b" " if _usage(lines, b" ") and not _are_phrases(lines) else WHOLE_LINES


def find_path_separator(texts: Iterable[bytes]) -> bytes | None:
    """What separates the steps, if most of these texts are paths and not labels."""
    distinct = set(texts)
    marks = *ARROWS, b"|", b";", b",", b"-"
    return next((mark for mark in marks if _are_paths(distinct, mark)), None)


def filled_lines(text: bytes) -> list[bytes]:
    return [stripped for line in text.splitlines() if (stripped := line.strip())]


def _usage(lines: list[bytes], mark: bytes) -> int:
    """The bytes in the lines that hold `mark`, or 0 if it seems to be a title's or a stray."""
    # A bar that starts a line is Markdown's.
    holding = [line for line in lines if mark in line and not mark == line[:1] == b"|"]
    size_bytes = sum(map(len, holding))
    if len(lines) > 2 * MAX_TITLES and not any(mark in line for line in lines[MAX_TITLES + 1 :]):
        return 0
    in_most = 2 * size_bytes > sum(map(len, lines))
    return size_bytes if in_most or len(holding) > MAX_TITLES + len(lines) // 10 else 0


def _splits_header(lines: list[bytes], mark: bytes, rival: bytes) -> bool:
    """Whether `mark` cuts the rows and the line above them alike, where `rival` is only in rows."""
    top = next(at for at, line in enumerate(lines) if rival in line)
    counts = Counter(line.count(mark) for line in lines[top:])
    usual, rows = counts.most_common(1)[0]
    decimals = len(_DECIMAL_COMMA.findall(lines[top])) if mark == b"," else 0
    regular = rows >= 0.9 * counts.total() and usual > decimals
    return top > 0 and regular and lines[top - 1].count(mark) == usual


def _are_paths(texts: set[bytes], mark: bytes) -> bool:
    """An arrow between spaces is proof. Other marks stand in labels too, as in `1-5` or `A>G`.

    So does `>` before a bound, as in `age > 65`.
    """
    holding = [text for text in texts if mark in text]
    paths = [[step.strip() for step in text.split(mark)] for text in holding]
    paths = [path for path in paths if all(path[:-1])]
    if not paths or 2 * len(paths) < len(texts) - (len(texts) > 2):  # One may be a header.
        return False
    are_bounds = all(not FIGURE.fullmatch(p[0]) and FIGURE.match(p[-1]) for p in paths)
    is_arrow = mark != b">" or (all(b" > " in text for text in holding) and not are_bounds)
    if mark in ARROWS and is_arrow:
        return True
    lengths = set(map(len, paths))
    dates = lengths == {3} and all(path[0].isdigit() for path in paths)
    if max(lengths) < 3 or dates:
        return False
    places = defaultdict(set)
    for path in paths:
        for place, step in enumerate(path):
            places[step].add(place)
    moving = sum(len(found) > 1 for found in places.values())
    return 2 * moving >= len(places) or (mark in b">|" and len(lengths) > 1)


def _are_phrases(lines: list[bytes]) -> bool:
    """Whether each line is one label, such as `Paid Search`, and not a row of labels."""
    phrases = [line.split() for line in set(lines[len(lines) // 4 :])]
    words = set(chain.from_iterable(phrases))
    return (
        len(lines) > 1
        and len(phrases) <= len(words)
        and sum(map(len, phrases)) <= 2.5 * len(phrases)
        and all(len(set(phrase)) == len(phrase) for phrase in phrases)
        and any(len(word) > 1 for word in words)
        and not all(NUMBER.fullmatch(phrase[0]) for phrase in phrases)
    )
