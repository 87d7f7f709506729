"""What is known before a byte: 32 features. A context is any set of them, hashed together."""

from enum import IntEnum

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.jit import step


class Feature(IntEnum):
    BYTE_1 = 0  # The last byte, and so on back.
    BYTE_2 = 1
    BYTE_3 = 2
    BYTE_4 = 3
    BYTE_5 = 4
    BYTE_6 = 5
    BYTES_7_8 = 6
    BYTES_9_12 = 7
    HIGH_1 = 8  # The high half of the last byte, and so on back.
    HIGH_2 = 9
    HIGH_3_4 = 10
    PHASE = 11  # The position modulo 4.
    EXPECTED = 12  # What the match model expects.
    WORD = 13
    WORD_1 = 14  # The word before.
    WORD_2 = 15
    SKELETON = 16  # The last few kinds of character.
    COLUMN = 17  # In a record, or else in a line.
    ABOVE = 18
    ABOVE_RIGHT = 19
    ABOVE_LEFT = 20
    ABOVE_2 = 21
    FOLLOWER = 22  # What came after the last byte the last time,
    FOLLOWERS = 23  # the last two times,
    PAIR_FOLLOWERS = 24  # and after the last two bytes the last two times.
    LINE_START = 25
    BRACKET = 26  # The innermost that is open.
    FIELD_NUMBER = 27
    FIELD = 28
    FIELD_1 = 29  # The field before.
    FIELD_ABOVE = 30  # The byte at this offset in the field one period back.
    FIELD_OFFSET = 31  # And whether the two fields agreed on the last byte.


FEATURES = len(Feature)

# After the features, the same array holds what it takes to keep them up.
_LINE, _LINE_BEFORE, _DEPTH, _FIELDS = range(FEATURES, FEATURES + 4)
_RING = 64
_BRACKETS = FEATURES + 4
_FIELD_STARTS = _BRACKETS + _RING
_FOLLOWERS = _FIELD_STARTS + _RING

_LETTER, _DIGIT, _SPACE, _NEWLINE = b"a0 \n"
_KINDS = np.arange(256, dtype=np.uint8)
_KINDS[65:91] = _KINDS[97:123] = _KINDS[128:] = _LETTER
_KINDS[48:58] = _DIGIT
SEPARATES = np.isin(np.arange(256), list(b",;|\t\n")).astype(np.uint8)
_NESTS = np.zeros(256, np.int8)
_NESTS[list(b"([{<")], _NESTS[list(b")]}>")] = 1, -1


def new_features(strands: int) -> tuple[Integers, Integers]:
    """Each strand's features at its start, and the followers of each pair of bytes."""
    return np.zeros((strands, _FOLLOWERS + 256), np.int64), np.zeros(1 << 16, np.uint16)


@step
def advance(
    known: Integers, followers: Integers, data: Bytes, position: int, used: int, sizes: Integers
) -> None:
    """Take in the byte before `position`. A group with no feature in the mask `used` is skipped."""
    byte = i64(data[u64(position - 1)])
    if used >> Feature.FOLLOWER & 7:
        _followers(known, followers, byte)
    _last_bytes(known, byte, position)
    if used >> Feature.WORD & 15:
        _words(known, byte)
    if used >> Feature.COLUMN & 31:
        _columns(known, data, position, sizes[0])
    if used >> Feature.LINE_START & 3:
        _nesting(known, byte)
    if used >> Feature.FIELD_NUMBER:
        _fields(known, data, position, sizes[1])


@step
def _extended(hashed: int, byte: int) -> int:
    return (hashed + byte + 1) * 0x2C9277B5 + (hashed >> 15) & 0xFFFFFFFF


@step
def _earlier(data: Bytes, at: int, position: int) -> int:
    return i64(data[u64(at)]) if 0 <= at < position else 0


@step
def _last_bytes(known: Integers, byte: int, position: int) -> None:
    known[7] = (known[7] << 8 | known[6] >> 8) & 0xFFFFFFFF
    known[6] = (known[6] << 8 | known[5]) & 0xFFFF
    for older in range(5, 0, -1):
        known[older] = known[older - 1]
    known[0] = byte
    known[Feature.HIGH_1] = byte >> 4
    known[Feature.HIGH_2] = known[1] >> 4
    known[Feature.HIGH_3_4] = known[2] >> 4 | known[3] & 0xF0
    known[Feature.PHASE] = position & 3


@step
def _followers(known: Integers, followers: Integers, byte: int) -> None:
    last, pair = u64(_FOLLOWERS + known[0]), u64(known[1] << 8 | known[0])
    known[last] = (known[last] << 8 | byte) & 0xFFFF
    followers[pair] = (i64(followers[pair]) << 8 | byte) & 0xFFFF
    known[Feature.FOLLOWERS] = known[u64(_FOLLOWERS + byte)]
    known[Feature.FOLLOWER] = known[Feature.FOLLOWERS] & 255
    known[Feature.PAIR_FOLLOWERS] = followers[u64(known[0] << 8 | byte)]


@step
def _words(known: Integers, byte: int) -> None:
    kind, word, skeleton = i64(_KINDS[u64(byte)]), known[Feature.WORD], known[Feature.SKELETON]
    ended = (kind != _LETTER) & (word != 0)
    known[Feature.WORD_2] = known[u64(Feature.WORD_2 - i64(ended))]
    known[Feature.WORD_1] = known[u64(Feature.WORD_1 - i64(ended))]
    known[Feature.WORD] = _extended(word, byte | (byte < 128) * 32) if kind == _LETTER else 0
    runs_on = (kind == skeleton & 255) & ((kind == _LETTER) | (kind == _DIGIT) | (kind == _SPACE))
    known[Feature.SKELETON] = skeleton if runs_on else (skeleton << 8 | kind) & 0xFFFFFF


@step
def _columns(known: Integers, data: Bytes, position: int, stride: int) -> None:
    if stride:
        known[Feature.COLUMN] = u64(position) % u64(stride)
    else:
        if data[u64(position - 1)] == _NEWLINE:
            known[_LINE_BEFORE], known[_LINE] = known[_LINE], position
        known[Feature.COLUMN] = min(position - known[_LINE], 255)
        stride = known[_LINE] - known[_LINE_BEFORE]
    known[Feature.ABOVE] = _earlier(data, position - stride, position)
    known[Feature.ABOVE_RIGHT] = _earlier(data, position - stride + 1, position)
    known[Feature.ABOVE_LEFT] = _earlier(data, position - stride - 1, position)
    known[Feature.ABOVE_2] = _earlier(data, position - 2 * stride, position)


@step
def _nesting(known: Integers, byte: int) -> None:
    if byte == _NEWLINE:
        known[Feature.LINE_START] = 0
    elif known[Feature.LINE_START] == 0 and byte > _SPACE:
        known[Feature.LINE_START] = byte
    known[_DEPTH] = depth = (known[_DEPTH] + i64(_NESTS[u64(byte)])) % _RING
    if _NESTS[u64(byte)] > 0:
        known[_BRACKETS + depth] = byte
    known[Feature.BRACKET] = known[u64(_BRACKETS + depth)]


@step
def _fields(known: Integers, data: Bytes, position: int, period: int) -> None:
    byte = i64(data[u64(position - 1)])
    if SEPARATES[u64(byte)]:
        number = min(known[Feature.FIELD_NUMBER] + 1, 63)
        known[Feature.FIELD_NUMBER] = 0 if byte == _NEWLINE else number
        known[Feature.FIELD_1], known[Feature.FIELD] = known[Feature.FIELD], 0
        known[_FIELDS] += 1
        known[_FIELD_STARTS + known[_FIELDS] % _RING] = position
    else:
        known[Feature.FIELD] = _extended(known[Feature.FIELD], byte)
    offset = position - known[u64(_FIELD_STARTS + known[_FIELDS] % _RING)]
    above = known[u64(_FIELD_STARTS + (known[_FIELDS] - period) % _RING)] + offset
    known[Feature.FIELD_ABOVE] = _earlier(data, above, position)
    known[Feature.FIELD_OFFSET] = 2 * min(offset, 30) + (
        _earlier(data, above - 1, position) == byte
    )
