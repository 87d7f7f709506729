"""A model of bytes that is learnt from samples, for records too small to carry their own.

samples     what the user gave -> as many records as a model may hold
training    records -> parameters
file        parameters ⇅ bytes
tables      parameters -> the tables that every record reads
predictor   a record ⇅ an arithmetic-coded stream
"""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mdlzip.arrays import Bytes, as_array
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import TruncatedError
from mdlzip.message import Outline, read_message
from mdlzip.options import Choice
from mdlzip.output.access import Access
from mdlzip.output.files import named_file
from mdlzip.search import encode_message
from mdlzip.shared.interface import SharedModel, identity_of
from mdlzip.shared.trained.file import read_parameters, write_parameters
from mdlzip.shared.trained.predictor import CODED_SHARES, run
from mdlzip.shared.trained.samples import Reservoir
from mdlzip.shared.trained.tables import tables_for
from mdlzip.shared.trained.training import choose_parameters
from mdlzip.views.interface import check_size

_ESCAPE, _ESCAPE_BITS, _SIZE_BITS = CODED_SHARES, 4, 20
_ORDINARY = (1 << _SIZE_BITS) - 1  # In place of a size. A record must be shorter than this.
_SEARCHED_BYTES = 1 << 14  # From here on, a block may be better off with a model of its own.
_SPARE_WORDS = 4  # For the stream's ending.


def train(samples: Iterable[Any]) -> "TrainedModel":
    """Learn a model from samples: bytes-like objects, `Path`s, or the lines of a binary file.

    Give it as `model` to compress and to decompress. It holds parts of the samples.
    """
    reservoir = Reservoir()
    reservoir.add_all(samples)
    return TrainedModel.of(reservoir)


class TrainedModel(SharedModel):
    """It codes any bytes, each record alone, from any number of threads."""

    def __init__(self, content: bytes, access: Access | None = None) -> None:
        """`content` is a model's file. A saved copy is open to nobody who lacks `access`."""
        self._content, self._access = bytes(content), access
        self.identity = identity_of("trained", self._content)
        self._tables = tables_for(read_parameters(self._content))

    @classmethod
    def of(cls, reservoir: Reservoir) -> "TrainedModel":
        return cls(write_parameters(choose_parameters(reservoir.records())), reservoir.access)

    def tobytes(self) -> bytes:
        return self._content

    def save(self, path: str | PathLike[str]) -> None:
        with named_file(Path(path), self._access, overwrite=True) as file:
            file.write(self._content)

    def __reduce__(self) -> tuple[Any, ...]:
        return TrainedModel, (self._content, self._access)

    def write(self, block: Bytes) -> BitWriter:
        messages = [self._coded(block), _stored(block)] if len(block) < _ORDINARY else []
        if len(block) >= _SEARCHED_BYTES:
            messages.append(_escaped(_ORDINARY, encode_message(block, Choice()).tobytes()))
        return min(filter(None, messages), key=len)

    def _coded(self, block: Bytes) -> BitWriter | None:
        """None if it would be far longer than the block."""
        record, words = block.tobytes(), rc.room_for(8 * len(block))
        data = as_array(record.removesuffix(b"\n") + b"\0")
        room = words[:-_SPARE_WORDS]
        coder, _, _ = run(self._tables, data, record.endswith(b"\n"), room, False)
        if rc.exhausted(coder, room):
            return None
        rc.finish_encoder(coder, words, out := BitWriter())
        return out

    def read(self, source: BitReader, max_bytes: int) -> tuple[Bytes, Outline]:
        if source.fork().uint(_ESCAPE_BITS) != _ESCAPE:
            code, data = "trained", self._decoded(source, max_bytes)
        else:
            source.begin("header", "n")
            source.skip(_ESCAPE_BITS)
            if (size := source.uint(_SIZE_BITS)) == _ORDINARY:
                ordinary = read_message(source, max_bytes)
                return ordinary.data, ordinary.outline
            check_size(size, max_bytes)
            source.begin("data")
            code, data = "stored", as_array(source.uint(8 * size).to_bytes(size))
        return data, Outline(("bytes",), code, None, len(data))

    def _decoded(self, source: BitReader, max_bytes: int) -> Bytes:
        source.begin("data")
        most_bytes = min(max_bytes, _ORDINARY - 1)
        words, room = source.words(), np.empty(most_bytes + 1, np.uint8)
        coder, size, is_line = run(self._tables, room, False, words, True)
        if rc.exhausted(coder, words):
            raise TruncatedError("the message is truncated")
        check_size(size + is_line, most_bytes)
        rc.finish_decoder(coder, words, source)
        room[size] = ord("\n")
        return room[: size + is_line].copy()


def _stored(block: Bytes) -> BitWriter:
    return _escaped(len(block), block.tobytes())


def _escaped(size: int, rest: bytes) -> BitWriter:
    out = BitWriter()
    out.uint(_ESCAPE << _SIZE_BITS | size, _ESCAPE_BITS + _SIZE_BITS)
    out.bits.frombytes(rest)
    return out
