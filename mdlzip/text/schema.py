"""The schema of a text file: its separator, its title lines, its header, and where its rows start.

These are judged from the start of the file, by the rules in docs/reading.md. A wrong guess can
cost bits or mislead a report, but the bytes come back all the same.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from mdlzip.arrays import Bytes, as_array
from mdlzip.text.cells import MISSING_WORDS, WHOLE_LINES, split_rows
from mdlzip.text.marks import text_end, text_start
from mdlzip.text.separators import DELIMITERS, FIGURE, MAX_TITLES, filled_lines, find_separator

_SAMPLE_BYTES = 16 << 10
_COMMENTS = re.compile(rb"(?:\s*#[ \t#]+\w[^\r\n]*[\r\n]+|(?:sep=.|```\w*)[\r\n]+)*")
# Three words, a colon, or a blank line below: a label seldom has any of these.
_TITLE = re.compile(rb"\s*\S+ +\S+ +\S|[^\r\n]*+(?:\r\n|\r|\n)[ \t,;]*+[\r\n]|[^\r\n]*:")
_NUMBERED = re.compile(rb"(\D*)(\d{1,9})")
_JUDGED_CELLS = 64  # Of a column, to say whether it holds figures.

Row = list[bytes]


@dataclass(frozen=True, eq=False)
class Schema:
    data: Bytes
    separator: bytes
    header: Row | None  # The names of the columns, or None if they have none.
    top: int  # Where the text begins, past any byte-order mark and comment lines.
    start: int  # Where the first row begins.
    first_rows: list[Row]  # Those that the text was judged by.

    @property
    def has_columns(self) -> bool:
        """Whether this is a table of named columns, and not one sequence, or one a row."""
        return self.header is not None and len(self.header) > 1


def read_schema(
    data: Bytes,
    separator: bytes | None = None,
    header: bool | None = None,
    names: Sequence[bytes] = (),
) -> Schema:
    """The schema of any bytes, finding what is not given.

    If `header` is False, every line is a row. A row near the top that holds all of `names`, in
    any case, is the header.
    """
    top = past_comments(data)
    text = sample(data, top)
    likeliest = separator or find_separator(text)
    for mark in [likeliest] if separator else [likeliest, *DELIMITERS, b" ", WHOLE_LINES]:
        found = split_rows(as_array(text), 0, mark)
        header_row = _row_naming([cells for _, cells in found], names)
        if header_row is not None or not names:
            break
    else:
        mark, found, header = likeliest, split_rows(as_array(text), 0, likeliest), True
    rows, starts = [cells for _, cells in found], [start for start, _ in found]

    first_row = 0
    if header_row is None and header is not False:
        header_row = _find_header(rows, mark)
    if header_row is None and header is not False:
        first_row = _rows_above_figures(rows) or _rows_above_labels(rows, starts, text)
        if first_row and max(map(len, rows[first_row - 1 :])) == 1:
            header_row = first_row - 1  # The name of the only column.
        elif header and rows:
            header_row = max(first_row - 1, 0)
    if header_row is not None:
        first_row = header_row + 1 + _starts_with_units(rows[header_row + 1 :])
    start = top + (starts[first_row] if first_row < len(rows) else len(text) * bool(rows))
    named = None if header_row is None else rows[header_row]
    return Schema(data, mark, named, top, start, rows[first_row:])


def past_comments(data: Bytes) -> int:
    """Where the text begins, past any byte-order mark and comment lines."""
    begin = text_start(data)
    comments = _COMMENTS.match(data[begin : begin + 4 * _SAMPLE_BYTES].tobytes())
    return begin + (comments.end() if comments else 0)


def lines_above(data: Bytes, start: int) -> list[bytes]:
    """The titles and the header that stand above `start`."""
    return filled_lines(data[past_comments(data) : start].tobytes())


def sample(data: Bytes, start: int) -> bytes:
    """Enough from `start` to judge by, without a cut last line unless that is most of it."""
    text = data[start : min(start + _SAMPLE_BYTES, text_end(data))].tobytes()
    whole_lines = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
    is_cut = len(text) == _SAMPLE_BYTES and start + len(text) < len(data)
    return text[:whole_lines] if is_cut and whole_lines > len(text) // 2 else text


def numbered(names: Sequence[bytes]) -> list[int]:
    """The places of three or more names such as t1, t2, t3 or 1980, 1981, 1982, as they count."""
    series = defaultdict(list)
    for place, name in enumerate(names):
        if match := _NUMBERED.fullmatch(name):
            series[match[1]].append((int(match[2]), place))
    longest = max(series.values(), key=len, default=[])
    is_series = len(dict(longest)) == len(longest) > 2
    return [place for _, place in sorted(longest)] if is_series else []


def are_numbered(names: Sequence[bytes]) -> bool:
    return bool(names) and numbered(names) == list(range(len(names)))


def count_strange_rows(rows: Sequence[Sequence[bytes]], new_share: float) -> int:
    """How many rows at the top are made of things that the others, which repeat, never use."""
    most = min(MAX_TITLES + 1, len(rows) - 1)
    below = Counter(chain.from_iterable(rows[most + 1 :]))
    for count in range(most, 0, -1):
        below.update(rows[count])
        if all(_is_strange(row, below, new_share) for row in rows[:count]) and _repeats(below):
            return count
    return 0


def _is_strange(row: Iterable[bytes], below: Counter[bytes], new_share: float) -> bool:
    distinct = set(row) - {b""}
    new = [cell for cell in distinct if cell not in below and cell not in MISSING_WORDS]
    # One new character alone is more likely a symbol that occurs only first.
    return len(new) >= new_share * len(distinct) and sum(map(len, new)) > 1


def _repeats(counts: Counter[bytes]) -> bool:
    """Whether something new is unlikely. Its chance is the share seen once (Good–Turing)."""
    return counts.total() >= 8 and 10 * list(counts.values()).count(1) <= counts.total()


def _rows_above_labels(rows: list[Row], starts: list[int], text: bytes) -> int:
    """Strange rows are events that never recur, unless they are titles and perhaps one name."""
    count = count_strange_rows(rows, 0.75)
    titles = count - (count > 0 and len(rows[count - 1]) == 1)
    return count if all(_TITLE.match(text, start) for start in starts[:titles]) else 0


def _rows_above_figures(rows: list[Row]) -> int:
    """How many rows of words stand above what is mostly figures."""
    for count, row in enumerate(rows[: MAX_TITLES + 2]):
        if _are_figures(row):
            return count if _are_figures(list(chain.from_iterable(rows[count:]))) else 0
    return 0


def _are_figures(cells: Sequence[bytes]) -> bool:
    filled = [cell for cell in cells[:_JUDGED_CELLS] if cell and cell not in MISSING_WORDS]
    return sum(FIGURE.fullmatch(cell) is not None for cell in filled) >= 0.8 * len(filled)


def _starts_with_units(rows: list[Row]) -> bool:
    """Whether the first row of a table has no figures, and nothing that recurs, above figures."""
    if len(rows) < 3 or max(map(len, rows)) < 2:
        return False
    units, below = set(rows[0]) - {b""}, rows[1:]
    has_figures = any(any(column) and _are_figures(column) for column in zip(*below, strict=False))
    is_strange = units.isdisjoint(chain(MISSING_WORDS, *below))
    return has_figures and is_strange and not any(map(FIGURE.fullmatch, units))


def _row_naming(rows: list[Row], names: Sequence[bytes]) -> int | None:
    """The row must be as wide as the next, since a title may use the names as words."""
    wanted = {name.lower() for name in names}
    for at, row in enumerate(rows[: MAX_TITLES + 2] if names else ()):
        is_wide = all(len(row) >= len(below) for below in rows[at + 1 : at + 2])
        if is_wide and wanted <= set(map(bytes.lower, row)):
            return at
    return None


def _find_header(rows: list[Row], separator: bytes) -> int | None:
    """The row that names two or more columns, if one does."""

    def is_header(at: int, needs_figures: bool) -> bool:
        row, below = rows[at], rows[at + 1 :]
        if len(row) < 2 or not _could_be_names(row, below):
            return False
        widths = Counter(map(len, below))
        usual_width, usual_count = widths.most_common(1)[0]
        if max(widths) > len(row):
            return False
        if are_numbered(row[1:]):
            return True
        if 2 * usual_count < len(below):
            return False
        columns = list(zip(*(cells for cells in below if len(cells) >= usual_width), strict=False))
        if any(map(_is_word_over_figures, row, columns)):
            is_title = separator == b" " or (usual_width == 1 and b" " in b"".join(row))
            return usual_width == len(row) or not is_title  # The last columns may be empty.
        some_repeat = any(len(set(column)) < len(column) for column in columns)
        return usual_width > 1 and max(widths) == len(row) and some_repeat and not needs_figures

    for at in range(min(MAX_TITLES + 1, len(rows) - 2)):
        if is_header(at, needs_figures=False):
            # A title may happen to have as many words as the table has columns.
            is_wordy = separator == b" " or b" " in b"".join(rows[at])
            return at + (is_wordy and is_header(at + 1, needs_figures=True))
    return None


def _could_be_names(row: Row, below: list[Row]) -> bool:
    names = row[1:] if row[0] == b"" else row  # An index column often has no name.
    if are_numbered(row[1:]) and row[0] and _are_figures([cells[0] for cells in below]):
        names = row[:1]  # The others may be numbers that recur as data.
    return (
        all(names)
        and len(set(names)) == len(names)
        and not (row[0] and FIGURE.fullmatch(row[0]))
        and (are_numbered(names) or not _are_figures(names))
        and set(names).isdisjoint(chain.from_iterable(below))
    )


def _is_word_over_figures(name: bytes, column: Sequence[bytes]) -> bool:
    return any(column) and _are_figures(column) and not _are_figures([name])
