"""A trained model's file, as docs/format/models.md gives it. Reading checks every field."""

import zlib

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.budget import Budget
from mdlzip.codes.mix import mixer
from mdlzip.codes.mix.beliefs import FIRST_BELIEFS
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.splits import Splits
from mdlzip.errors import DamagedError, TooLargeError, UnsupportedError
from mdlzip.message import read_message
from mdlzip.options import Choice
from mdlzip.search import encode_message
from mdlzip.shared.trained.predictor import CODED_SHARES
from mdlzip.shared.trained.tables import (
    BARRED,
    MAX_CONTEXTS,
    MAX_LINE_BITS,
    MAX_TEXT_BYTES,
    OWN_CONTEXTS,
    Parameters,
)

MAGIC = b"\x89MDT"
_VERSION = 1
_CHECK_BYTES = 4
_WIDTHS = {"end": 8, "line_share": 4, "selector": 5, "rate": 8, "line_bits": 5}
_BELIEFS = len(FIRST_BELIEFS)
_NUMBERS = _BELIEFS + mixer.SETS * mixer.SET
_DROPPED_BITS = 10  # Of a belief or a weight. Keeping them would not shorten a record.


def write_parameters(given: Parameters) -> bytes:
    out = BitWriter()
    for name, width in _WIDTHS.items():
        out.uint(getattr(given, name), width)
    out.uint(len(given.contexts), 4)
    for context in given.contexts:
        out.uint(context, 32)
    given.decisions.splits.write(out)
    weights = given.weights + (1 << _DROPPED_BITS - 1)
    numbers = (np.append(given.beliefs, weights) >> _DROPPED_BITS).clip(-(2**15), 2**15 - 1)
    for string in numbers.astype("<i2").view(np.uint8), given.text:
        out.bits += encode_message(string, Choice()).bits
    body = MAGIC + bytes([_VERSION]) + out.tobytes()
    return body + zlib.crc32(body).to_bytes(_CHECK_BYTES)


def read_parameters(content: bytes) -> Parameters:
    if not content.startswith(MAGIC):
        raise UnsupportedError("not a trained model")
    body, check = content[:-_CHECK_BYTES], content[-_CHECK_BYTES:]
    if len(body) <= len(MAGIC) or zlib.crc32(body) != int.from_bytes(check):
        raise DamagedError("the model is damaged: its checksum does not match")
    if (version := body[len(MAGIC)]) != _VERSION:
        raise UnsupportedError(f"a model of version {version} needs a later mdlzip")
    source = BitReader(body[len(MAGIC) + 1 :], Budget(MAX_TEXT_BYTES))
    fields = {name: source.uint(width) for name, width in _WIDTHS.items()}
    contexts = tuple(source.uint(32) for _ in range(source.uint(4)))
    decisions = Decisions(Splits.read(source, 256), np.arange(256, dtype=np.uint8))
    pairs, text = _string(source, 2 * _NUMBERS), _string(source, MAX_TEXT_BYTES)
    _require(len(pairs) == 2 * _NUMBERS and source.remaining_bits < 8)
    numbers = pairs.view("<i2").astype(np.int32) << _DROPPED_BITS
    beliefs, weights = numbers[:_BELIEFS], numbers[_BELIEFS:]
    _require(beliefs.min() >= 0 and beliefs.max() < 1 << 22)
    _require(0 < fields["line_share"] < CODED_SHARES and fields["line_bits"] <= MAX_LINE_BITS)
    _require(OWN_CONTEXTS <= len(contexts) <= MAX_CONTEXTS)
    _require(not any(mask & BARRED for mask in (*contexts, 1 << fields["selector"])))
    return Parameters(text, decisions, contexts, beliefs, weights, **fields)


def _string(source: BitReader, max_bytes: int) -> Bytes:
    try:
        return read_message(source, max_bytes).data
    except TooLargeError:
        raise DamagedError("the model is larger than any may be") from None


def _require(holds: object) -> None:
    if not holds:
        raise DamagedError("a field of the model is out of range")
