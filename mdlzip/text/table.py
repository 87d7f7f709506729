"""The table reader: a text file's separator, title lines, header and rows.

These are judged from the start of the file, by the rules in docs/reading.md. A wrong guess can
cost bits or mislead a report, but the bytes come back all the same.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from mdlzip.arrays import Bytes, as_array
from mdlzip.text.cells import WHOLE_LINES, split_rows
from mdlzip.text.marks import text_start

SEPARATORS = {
    WHOLE_LINES: "one a line",
    b",": "comma-separated",
    b";": "semicolon-separated",
    b"\t": "tab-separated",
    b" ": "space-separated",
}
NUMBER = re.compile(rb"[+-]?(?:\d++(?:\.\d*+|,\d++)?|[.,]\d++)(?:[eE][+-]?\d+)?")
MAX_TITLES = 5  # Comment lines are not counted.

_SAMPLE_BYTES = 16 << 10
_COMMENTS = re.compile(rb"(?:\s*#[ \t#]+\w[^\r\n]*[\r\n]+|sep=.[\r\n]+)*")
_QUOTED = re.compile(rb'"[^"]*"')


@dataclass(frozen=True, eq=False)
class Table:
    data: Bytes
    separator: bytes  # One of SEPARATORS. A space stands for any run of spaces and tabs.
    titles: list[bytes]  # The lines above the header or the first row.
    header: list[bytes] | None  # The names of the columns, or None if they have none.
    top: int  # Where the text begins, past any byte-order mark and comment lines.
    start: int  # Where the first row begins.
    first_rows: list[list[bytes]]  # Those that the table was judged by.

    @property
    def has_columns(self) -> bool:
        """Whether this is a table of named columns, and not one sequence, or one a row."""
        return self.header is not None and len(self.header) > 1

    def rows(self) -> list[list[bytes]]:
        """The cells of every row that is not blank, at least as many as the header has."""
        width = len(self.header or ())
        found = split_rows(self.data, self.start, self.separator)
        return [cells + [b""] * (width - len(cells)) for _, cells in found]


def read_table(data: Bytes, separator: bytes | None = None) -> Table:
    """Read any bytes as a table, finding the separator unless it is given."""
    begin = text_start(data)
    comments = _COMMENTS.match(data[begin : begin + 4 * _SAMPLE_BYTES].tobytes())
    top = begin + (comments.end() if comments else 0)
    text = sample(data, top)
    separator = separator or _find_separator(text)
    found = split_rows(as_array(text), 0, separator)
    rows = [cells for _, cells in found]
    starts = [top + start for start, _ in found] or [top]

    header_row = _find_header(rows, separator)
    title_rows = count_titles(rows, 0.75) if header_row is None else header_row
    if header_row is None and title_rows and max(map(len, rows[title_rows - 1 :])) == 1:
        header_row = title_rows = title_rows - 1  # The name of the only column.
    first_row = title_rows + (header_row is not None)
    titles = filled_lines(data[begin : starts[title_rows]].tobytes())
    header = None if header_row is None else rows[header_row]
    return Table(data, separator, titles, header, top, starts[first_row], rows[first_row:])


def sample(data: Bytes, start: int) -> bytes:
    """Enough from `start` to judge by, without a cut last line unless that is most of it."""
    text = data[start : start + _SAMPLE_BYTES].tobytes()
    whole_lines = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
    is_cut = start + len(text) < len(data)
    return text[:whole_lines] if is_cut and whole_lines > len(text) // 2 else text


def filled_lines(text: bytes) -> list[bytes]:
    return [stripped for line in text.splitlines() if (stripped := line.strip())]


def count_titles(rows: Sequence[Sequence[bytes]], new_share: float) -> int:
    """How many rows at the top are made of things that the others, which repeat, never use."""
    most = min(MAX_TITLES + 1, len(rows) - 1)
    below = Counter(chain.from_iterable(rows[most + 1 :]))
    for count in range(most, 0, -1):
        below.update(rows[count])
        if all(_is_title(row, below, new_share) for row in rows[:count]) and _repeats(below):
            return count
    return 0


def _is_title(row: Iterable[bytes], below: Counter[bytes], new_share: float) -> bool:
    distinct = set(row) - {b""}
    new = [cell for cell in distinct if cell not in below]
    # One new character alone is more likely a symbol that occurs only first.
    return len(new) >= new_share * len(distinct) and sum(map(len, new)) > 1


def _repeats(counts: Counter[bytes]) -> bool:
    """Whether something new is unlikely. Its chance is the share seen once (Good–Turing)."""
    return counts.total() >= 8 and 10 * list(counts.values()).count(1) <= counts.total()


def _find_header(rows: list[list[bytes]], separator: bytes) -> int | None:
    """The row that names two or more columns, if one does."""

    def is_header(at: int, needs_numbers: bool) -> bool:
        row, below = rows[at], rows[at + 1 :]
        if not _could_be_names(row, below):
            return False
        widths = Counter(map(len, below))
        usual_width, usual_count = widths.most_common(1)[0]
        if max(widths) > len(row) or usual_width < 2 or 2 * usual_count < len(below):
            return False
        columns = list(zip(*(cells for cells in below if len(cells) >= usual_width), strict=False))
        if any(map(_is_word_over_numbers, row, columns)):
            return usual_width == len(row) or separator != b" "  # The last columns may be empty.
        some_repeat = any(len(set(column)) < len(column) for column in columns)
        return usual_width == len(row) and some_repeat and not needs_numbers

    for at in range(min(MAX_TITLES + 1, len(rows) - 2)):
        if is_header(at, needs_numbers=False):
            # A title may happen to have as many words as the table has columns.
            return at + is_header(at + 1, needs_numbers=True)
    return None


def _could_be_names(row: list[bytes], below: list[list[bytes]]) -> bool:
    names = row[1:] if row[0] == b"" else row  # An index column often has no name.
    return (
        all(names)
        and len(set(names)) == len(names)
        and not all(map(NUMBER.fullmatch, names))
        and set(names).isdisjoint(chain.from_iterable(below))
    )


def _is_word_over_numbers(name: bytes, column: Sequence[bytes]) -> bool:
    first = column[:64]
    numbers = sum(NUMBER.fullmatch(cell) is not None for cell in first)
    return numbers >= 0.8 * len(first) and not NUMBER.fullmatch(name)


def _find_separator(text: bytes) -> bytes:
    lines = filled_lines(_QUOTED.sub(b"q", text))
    usage = {mark: _usage(lines, mark) for mark in (b"\t", b";", b",")}
    if most := max(usage.values()):
        # Commas come last, since they also stand in titles, labels and decimals.
        return next(mark for mark in usage if usage[mark] >= 0.8 * most)
    return b" " if _usage(lines, b" ") and not _are_phrases(lines) else WHOLE_LINES


def _usage(lines: list[bytes], mark: bytes) -> int:
    """The bytes in the lines that hold `mark`, or 0 if it seems to be a title's or a stray."""
    holding = [line for line in lines if mark in line]
    size_bytes = sum(map(len, holding))
    if len(lines) > 2 * MAX_TITLES and not any(mark in line for line in lines[MAX_TITLES + 1 :]):
        return 0
    in_most = 2 * size_bytes > sum(map(len, lines))
    return size_bytes if in_most or len(holding) > MAX_TITLES + len(lines) // 10 else 0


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
