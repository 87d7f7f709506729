"""How a text view says what each byte is: one byte of flags beside each byte of the input.

An item is a letter, a label or a number. Every byte outside an item belongs to a gap.
"""

from codecs import BOM_UTF8

from mdlzip.arrays import Bytes, u64
from mdlzip.kernels import step

INSIDE = 1  # A byte of an item.
FIRST = 2  # The first byte of an item. It is INSIDE too.
OPENS = 4  # A sequence starts here: at the first byte of an item, or in a gap.
CELL_END = 8  # The separator after a table's cell.
ROW_END = 16  # The line end after a table's row.
MISSING = 32  # A cell that holds a missing value starts here.

TAB, NEWLINE, RETURN, SPACE, QUOTE = b'\t\n\r "'


def text_start(data: Bytes) -> int:
    """Where the text starts: after the byte-order mark, if there is one."""
    return len(BOM_UTF8) if data[:3].tobytes() == BOM_UTF8 else 0


def text_end(data: Bytes) -> int:
    """Where the text ends: before the closing fence, if it was copied from Markdown."""
    _, fence, rest = data[-16:].tobytes().rpartition(b"\n```")
    return len(data) - (len(fence + rest) - 1 if fence and not rest.strip() else 0)


@step
def item_end(marks: Bytes, first: int) -> int:
    at = first + 1
    while at < len(marks) and marks[u64(at)] & (INSIDE | FIRST) == INSIDE:
        at += 1
    return at


@step
def ends_line(byte: int) -> bool:
    return (byte == NEWLINE) | (byte == RETURN)
