"""Telling from the bytes alone what kind of number an array holds, and where the numbers start."""

import re
from math import log2
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.coding.symbols import histogram
from mdlzip.filters.stride import unlikeness
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length, unaligned
from mdlzip.splitters.quotients import find_decimals
from mdlzip.splitters.units import ordered

UNSIGNED, SIGNED, FLOAT = range(3)
MAX_FIELDS = 64

_PAIRS, _BYTES = u64(0x0000FFFF0000FFFF), u64(0x00FF00FF00FF00FF)  # Every other one in a word.
_PIECES, _PIECE_BYTES = 24, 192
_LONGEST_ROW = 256
_LONGEST_HEADER = 1 << 14
_TEXT = re.compile(rb"[ -~\t\r\n]{24,}")
_TEXT_SHARE = 0.9  # With more printable bytes than this, it is no array.
# The high bytes of floats whose size is from about 10^−15 to 10^15, their sign aside.
_USUAL_HIGH_BYTES = {4: (0x26, 0x58), 8: (0x3C, 0x43)}
_FLOAT_SHARE = 0.95
_TIE = 0.04  # Of readings within this share, the widest is taken.
_FIELD_BITS = 1.0  # What reading rows must save of each value.
# Integers are worth pricing if their changes take this share of the bytes' entropy or less.
_PROMISE = 0.92

# Each reading: the log of the size, whether it is big-endian, and where the first one starts.
_READINGS = np.array(
    [(w, big, phase) for w in range(4) for big in range(1 + (w > 0)) for phase in range(1 << w)]
)


class Element(NamedTuple):
    width: int = 0  # The log of its size.
    kind: int = UNSIGNED
    big_endian: int = 0
    fields: int = 1  # In a row.

    @property
    def size(self) -> int:
        return 1 << self.width

    @property
    def float_bytes(self) -> int:
        return self.size * (self.kind == FLOAT)

    @property
    def dtype(self) -> str:
        """Floats are handled as their bits."""
        return f"{'<>'[self.big_endian]}{'uii'[self.kind]}{self.size}"

    @property
    def name(self) -> str:
        return (
            f"{'big-endian ' * self.big_endian}{('uint', 'int', 'float')[self.kind]}{8 * self.size}"
        )

    def rows(self, data: Bytes) -> Integers:
        whole = len(data) - len(data) % (self.size * self.fields)
        return data[:whole].view(self.dtype).reshape(-1, self.fields)


def find_element(data: Bytes) -> tuple[Element, int] | None:
    """The element, and where within its size the first one starts. None if it is no array."""
    reach = _PIECE_BYTES + _LONGEST_ROW + 32
    if len(data) < 2 * reach:
        return None
    starts = np.arange(1, 2 * _PIECES, 2) * (len(data) - reach) // (2 * _PIECES) & -8
    sample = data[starts[:, None] + np.arange(_PIECE_BYTES)]
    counts = histogram(sample.ravel(), 256)
    if _text_bytes(counts) > _TEXT_SHARE * sample.size:
        return None
    unlike = unlikeness(data, _LONGEST_ROW)[1:]
    row_bytes = 1 + int((unlike <= 1.08 * unlike.min()).argmax())
    bits = np.empty((len(_READINGS), 2))
    _price(data, starts, row_bytes, bits)
    sizes = 1 << _READINGS[:, 0]
    has_rows = (bits[:, 1] < bits[:, 0] - _FIELD_BITS) & (row_bytes <= MAX_FIELDS * sizes)
    rates = np.where(has_rows, bits[:, 1], bits[:, 0]) / sizes

    floats = _are_floats(sample.reshape(-1, 8))
    shares = counts[counts > 0] / sample.size
    if not floats.any() and rates.min() > _PROMISE * -(shares @ np.log2(shares)):
        return None
    # A decimal's bytes repeat, and so its changes may look smaller in the wrong byte order.
    rivals = np.flatnonzero(floats) if floats.sum() > 1 else ()
    decimals = [r for r in rivals if _are_decimals(sample, *_READINGS[r].tolist())]
    floats = np.isin(np.arange(len(floats)), decimals) if decimals else floats
    rates = np.where(floats | ~floats.any(), rates, np.inf)
    close = np.flatnonzero(rates <= rates.min() * (1 + _TIE) + 0.02)
    best = min(close, key=lambda r: (-sizes[r], _READINGS[r, 1], _READINGS[r, 2] > 0, rates[r]))
    width, big, phase = _READINGS[best].tolist()
    element = Element(width, FLOAT, big, row_bytes >> width if has_rows[best] else 1)
    if not floats[best]:
        values = sample[:, phase : phase - 8].copy().view(element.dtype).ravel()
        half = 1 << 8 * element.size - 1
        # Signed numbers gather about zero, and unsigned ones that are as large about the middle.
        near_zero = np.count_nonzero(values // (half // 4) == -1)
        near_middle = np.count_nonzero(values // (half // 4) == -4)
        element = element._replace(
            kind=SIGNED if near_zero > near_middle or width == 3 else UNSIGNED
        )
    return element, phase


def _text_bytes(counts: Integers) -> int:
    """Printable ASCII, and UTF-8 if it has about as many trailing bytes as its leads ask for."""
    leads = np.add.reduceat(counts[:0xF5], [0xC2, 0xE0, 0xF0])
    trailing, asked = counts[0x80:0xC0].sum(), leads @ [1, 2, 3]
    is_utf8 = abs(trailing - asked) <= _PIECES and not counts[0xF5:].any()
    return int(counts[32:127].sum() + counts[9:14].sum() + (trailing + leads.sum()) * is_utf8)


def _are_floats(eights: Bytes) -> Integers:
    """For each reading, whether nearly all is zero, not finite, or of a usual size."""
    high, found = eights & 0x7F, np.zeros(len(_READINGS), np.bool)
    blank = ((high == 0) | (high == 0x7F)).mean(axis=0)
    for size, (least, most) in _USUAL_HIGH_BYTES.items():
        usual = ((high >= least) & (high <= most)).mean(axis=0)
        # Each has a row for each element in eight bytes, and a column for each place in it.
        is_high = ((usual > 0.1) & (usual > _FLOAT_SHARE * (1 - blank))).reshape(-1, size)
        # If the middle byte would pass for a high one too, the numbers are half as wide.
        is_narrow = (np.roll(usual, size // 2) >= _FLOAT_SHARE).reshape(-1, size)
        own = 1 << _READINGS[:, 0] == size
        _, big, phase = _READINGS[own].T
        found[own] = (is_high.all(axis=0) & ~is_narrow.all(axis=0))[(phase + big - 1) % size]
    return found


def _are_decimals(sample: Bytes, width: int, big: int, phase: int) -> bool:
    """Whether most of the floats are short decimals. Read out of line, they would not be."""
    element = Element(width, FLOAT, big)
    bits = sample[::4, phase : phase - 8].copy().view(element.dtype).astype(f"i{element.size}")
    values = np.unique(ordered(bits.ravel())).astype(np.int64)
    units = find_decimals(values, element.size)
    return bool(units.decimals and (units.spelled(units.quotients(values)) == values).mean() > 0.75)


def find_header(data: Bytes, element: Element, phase: int) -> int:
    """Up to the end of the last text near the start."""
    stop = 0
    for text in _TEXT.finditer(data[:_LONGEST_HEADER].tobytes()):
        # Numbers of two bytes may pass for text, but then every other byte is much the same.
        if text.start() <= stop + 2048 and min(len(set(text[0][i::2])) for i in (0, 1)) > 5:
            stop = text.end()
    # A number's first bytes may pass for text, and so the nearer boundary is the likelier.
    return max((stop - phase + element.size // 2) // element.size * element.size, 0) + phase


@step
def _number(data: Bytes, at: int, width: int, big: int) -> int:
    """In the high bits, so that differences wrap as the element's do."""
    word = unaligned(data, at)
    if big:
        word = word >> u64(32) | word << u64(32)
        word = word >> u64(16) & _PAIRS | (word & _PAIRS) << u64(16)
        word = word >> u64(8) & _BYTES | (word & _BYTES) << u64(8)
        word >>= u64(64 - (8 << width))
    return i64(word << u64(64 - (8 << width)))


@kernel
def _price(data: Bytes, starts: Integers, row_bytes: int, bits: Floats) -> None:
    """bits[reading, 0 or 1]: about the cost of a change from the last element, or row."""
    for reading in range(len(_READINGS)):
        width, big, phase = _READINGS[reading, 0], _READINGS[reading, 1], _READINGS[reading, 2]
        size, spare = 1 << width, 64 - (8 << width)
        for way in range(2):
            distance, total, count, changed, used = row_bytes if way else size, 0, 0, 0, i64(0)
            for start in starts:
                for at in range(start + phase, start + _PIECE_BYTES, max(size, 2) + (size == 1)):
                    change = _number(data, at + distance, width, big) - _number(
                        data, at, width, big
                    )
                    change >>= spare
                    total += bit_length((change ^ change >> 63) - (change >> 63))
                    count, changed, used = count + 1, changed + i64(change != 0), used | change
            zeros = max(bit_length(used & -used) - 1, 0)  # At the end of every change.
            share = (changed + 0.5) / (count + 1)
            flag_bits = -share * log2(share) - (1 - share) * log2(1 - share)
            sign_and_length = min(2.0, 8 * size - total / max(changed, 1) + 0.5)
            price = (total + changed * (sign_and_length - zeros)) / count + flag_bits
            bits[reading, way] = price if distance % size == 0 else 64.0
