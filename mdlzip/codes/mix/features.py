"""Keeping each feature up to date as the bytes go by."""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.codes.mix import feature
from mdlzip.codes.mix.feature import FEATURES
from mdlzip.kernels import step

# After the features, the same array holds what it takes to keep them up.
_LINE, _LINE_BEFORE, _DEPTH, _FIELDS = range(FEATURES, FEATURES + 4)
_RING = 64
_BRACKETS = FEATURES + 4
_FIELD_STARTS = _BRACKETS + _RING
_FOLLOWERS = _FIELD_STARTS + _RING
KNOWN = _FOLLOWERS + 256

_LETTER, _DIGIT, _SPACE, _NEWLINE = b"a0 \n"
_KINDS = np.arange(256, dtype=np.uint8)
_KINDS[65:91] = _KINDS[97:123] = _KINDS[128:] = _LETTER
_KINDS[48:58] = _DIGIT
SEPARATES = np.isin(np.arange(256), list(b",;|\t\n")).astype(np.uint8)
_NESTS = np.zeros(256, np.int8)
_NESTS[list(b"([{<")], _NESTS[list(b")]}>")] = 1, -1


def new_features(strands: int) -> tuple[Integers, Integers]:
    """Each strand's features at its start, and the followers of each pair of bytes."""
    return np.zeros((strands, KNOWN), np.int64), np.zeros(1 << 16, np.uint16)


@step
def advance(
    known: Integers, followers: Integers, data: Bytes, position: int, used: int, sizes: Integers
) -> None:
    """Take in the byte before `position`. A group with no feature in the mask `used` is skipped."""
    byte = i64(data[u64(position - 1)])
    if used >> feature.FOLLOWER & 7:
        _followers(known, followers, byte)
    _last_bytes(known, byte, position)
    if used >> feature.WORD & 15:
        _words(known, byte)
    if used >> feature.COLUMN & 31:
        _columns(known, data, position, sizes[0])
    if used >> feature.LINE_START & 3:
        _nesting(known, byte)
    if used >> feature.FIELD_NUMBER:
        _fields(known, data, position, sizes[1])


@step
def as_byte(value: int) -> int:
    return (value + ((value >> 8) * 0x9E3779B1 >> 16)) & 255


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
    known[feature.HIGH_1] = byte >> 4
    known[feature.HIGH_2] = known[1] >> 4
    known[feature.HIGH_3_4] = known[2] >> 4 | known[3] & 0xF0
    known[feature.PHASE] = position & 3


@step
def _followers(known: Integers, followers: Integers, byte: int) -> None:
    last, pair = u64(_FOLLOWERS + known[0]), u64(known[1] << 8 | known[0])
    known[last] = (known[last] << 8 | byte) & 0xFFFF
    followers[pair] = (i64(followers[pair]) << 8 | byte) & 0xFFFF
    known[feature.FOLLOWERS] = known[u64(_FOLLOWERS + byte)]
    known[feature.FOLLOWER] = known[feature.FOLLOWERS] & 255
    known[feature.PAIR_FOLLOWERS] = followers[u64(known[0] << 8 | byte)]


@step
def _words(known: Integers, byte: int) -> None:
    kind, word, skeleton = i64(_KINDS[u64(byte)]), known[feature.WORD], known[feature.SKELETON]
    ended = (kind != _LETTER) & (word != 0)
    known[feature.WORD_2] = known[u64(feature.WORD_2 - i64(ended))]
    known[feature.WORD_1] = known[u64(feature.WORD_1 - i64(ended))]
    known[feature.WORD] = _extended(word, byte | (byte < 128) * 32) if kind == _LETTER else 0
    runs_on = (kind == skeleton & 255) & ((kind == _LETTER) | (kind == _DIGIT) | (kind == _SPACE))
    known[feature.SKELETON] = skeleton if runs_on else (skeleton << 8 | kind) & 0xFFFFFF


@step
def _columns(known: Integers, data: Bytes, position: int, stride: int) -> None:
    if stride:
        known[feature.COLUMN] = u64(position) % u64(stride)
    else:
        if data[u64(position - 1)] == _NEWLINE:
            known[_LINE_BEFORE], known[_LINE] = known[_LINE], position
        known[feature.COLUMN] = min(position - known[_LINE], 255)
        stride = known[_LINE] - known[_LINE_BEFORE]
    known[feature.ABOVE] = _earlier(data, position - stride, position)
    known[feature.ABOVE_RIGHT] = _earlier(data, position - stride + 1, position)
    known[feature.ABOVE_LEFT] = _earlier(data, position - stride - 1, position)
    known[feature.ABOVE_2] = _earlier(data, position - 2 * stride, position)


@step
def _nesting(known: Integers, byte: int) -> None:
    if byte == _NEWLINE:
        known[feature.LINE_START] = 0
    elif known[feature.LINE_START] == 0 and byte > _SPACE:
        known[feature.LINE_START] = byte
    known[_DEPTH] = depth = (known[_DEPTH] + i64(_NESTS[u64(byte)])) % _RING
    if _NESTS[u64(byte)] > 0:
        known[_BRACKETS + depth] = byte
    known[feature.BRACKET] = known[u64(_BRACKETS + depth)]


@step
def _fields(known: Integers, data: Bytes, position: int, period: int) -> None:
    byte = i64(data[u64(position - 1)])
    if SEPARATES[u64(byte)]:
        number = min(known[feature.FIELD_NUMBER] + 1, 63)
        known[feature.FIELD_NUMBER] = 0 if byte == _NEWLINE else number
        known[feature.FIELD_1], known[feature.FIELD] = known[feature.FIELD], 0
        known[_FIELDS] += 1
        known[_FIELD_STARTS + known[_FIELDS] % _RING] = position
    else:
        known[feature.FIELD] = _extended(known[feature.FIELD], byte)
    offset = position - known[u64(_FIELD_STARTS + known[_FIELDS] % _RING)]
    above = known[u64(_FIELD_STARTS + (known[_FIELDS] - period) % _RING)] + offset
    known[feature.FIELD_ABOVE] = _earlier(data, above, position)
    known[feature.FIELD_OFFSET] = 2 * min(offset, 30) + (
        _earlier(data, above - 1, position) == byte
    )
