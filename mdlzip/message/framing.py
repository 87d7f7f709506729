"""The small fields that hold the tree together, each with its price, its writer and its reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError, UnsuitableError

_NUMBER_BITS = 4  # The same for all, so that no code starts with an advantage.
_ESCAPE, _ESCAPED_BITS = 15, 8

# A part or column says its length to within a factor of two. Its decoders then look no further
# ahead than that, and so a message with many of them is read in linear time.
_SIZE_CLASS_BITS = 5
_LEAST_WINDOW_BITS = 64
_FEW_VALUES, _FEW_VALUES_WINDOW_BITS = 256, 1 << 16  # So short a column need not say.


def number_bits(number: int) -> int:
    return _NUMBER_BITS + _ESCAPED_BITS * (number >= _ESCAPE)


def write_number(number: int, out: BitWriter) -> None:
    out.uint(min(number, _ESCAPE), _NUMBER_BITS)
    if number >= _ESCAPE:
        out.uint(number - _ESCAPE, _ESCAPED_BITS)


def read_number(source: BitReader) -> int:
    number = source.uint(_NUMBER_BITS)
    return number + source.uint(_ESCAPED_BITS) if number == _ESCAPE else number


def size_bits(values: float = inf) -> int:
    return _SIZE_CLASS_BITS * (values > _FEW_VALUES)


def write_sized(written: BitWriter, out: BitWriter, values: float = inf) -> None:
    if size_bits(values):
        out.uint(_size_class(len(written)), _SIZE_CLASS_BITS)
    elif len(written) > _FEW_VALUES_WINDOW_BITS:
        raise UnsuitableError("the model is too large for so short a column")
    out.bits += written.bits


@contextmanager
def read_sized(source: BitReader, values: float = inf) -> Iterator[None]:
    """Keep `source` within a part, or a column of so many values."""
    source.begin("header", "size")
    said = source.uint(_SIZE_CLASS_BITS) if size_bits(values) else None
    start = source.position
    with source.window(_FEW_VALUES_WINDOW_BITS if said is None else _LEAST_WINDOW_BITS << said):
        yield
    if said not in (None, _size_class(source.position - start)):
        raise DamagedError("a part is shorter than it says")


def _size_class(length_bits: int) -> int:
    return (max(length_bits - 1, 0) // _LEAST_WINDOW_BITS).bit_length()


def turn_bits(turn: int, waiting: int) -> int:
    """For saying which of the `waiting` columns comes next. The first of them is cheap."""
    return (waiting > 1) + (waiting - 2).bit_length() * (turn > 0)


def write_turn(turn: int, waiting: int, out: BitWriter) -> None:
    width = turn_bits(turn, waiting)
    out.uint(turn and (1 << width - 1) + turn - 1, width)


def read_turn(waiting: int, source: BitReader) -> int:
    turn = waiting > 1 and source.uint(1) and source.uint((waiting - 2).bit_length()) + 1
    if turn >= waiting:
        raise DamagedError("a column's number is out of range")
    return int(turn)
