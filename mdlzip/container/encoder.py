"""Bytes in, a stream out: the one path behind every way of compressing."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mdlzip.buffers import Buffer, byte_view
from mdlzip.container.frames import Header
from mdlzip.container.settings import check_model, threads_for
from mdlzip.errors import MdlzipError, ModelError
from mdlzip.options import Choice
from mdlzip.search import encode_message
from mdlzip.shared.interface import SharedModel
from mdlzip.workers import Workers


class _Encoded(NamedTuple):
    size_bytes: int
    last: bool
    crc: int
    message: bytes


class Encoder:
    """Cuts what it is fed into blocks, and yields the stream in pieces as they become ready."""

    def __init__(
        self,
        choice: Choice,
        block_bytes: int,
        threads: int | None,
        raw: bool = False,
        model: SharedModel | None = None,
    ) -> None:
        check_model(choice, model)
        self._model = model
        self._choice = choice
        self._block_bytes = block_bytes
        self._raw = raw
        self._workers: Workers[_Encoded] = Workers(threads_for(model, threads))
        self._block = bytearray()
        self._previous: Header | None = None

    @property
    def done_bytes(self) -> int:
        """How much of the input the stream so far stands for."""
        return self._previous.end if self._previous else 0

    def feed(self, data: memoryview) -> Iterator[bytes]:
        while data:
            # A full block waits for one more byte, which shows that it is not the last.
            if len(self._block) == self._block_bytes:
                self._start_block(last=False)
                yield from self._frame(self._workers.ready())
            room = self._block_bytes - len(self._block)
            self._block += data[:room]
            data = data[room:]

    def finish(self) -> Iterator[bytes]:
        self._start_block(last=True)
        yield from self._frame(self._workers.rest())

    def encode(self, chunks: Iterable[Buffer]) -> Iterator[bytes]:
        """The whole stream for `chunks`."""
        for chunk in chunks:
            yield from self.feed(byte_view(chunk))
        yield from self.finish()

    def _start_block(self, last: bool) -> None:
        if self._raw and not last:
            raise MdlzipError(
                f"a raw message holds one block, and the input is over {self._block_bytes:,} bytes"
            )
        block, self._block = self._block, bytearray()
        self._workers.start(partial(_encode_block, block, self._choice, self._model, last), last)

    def _frame(self, blocks: Iterable[_Encoded]) -> Iterator[bytes]:
        for size_bytes, last, crc, message in self._located(blocks):
            if not self._raw:
                identity = self._model.identity if self._model else b""
                header = Header.following(
                    self._previous, size_bytes, last, len(message), crc, identity
                )
                self._previous = header
                yield header.tobytes()
            yield message

    def _located(self, blocks: Iterable[_Encoded]) -> Iterator[_Encoded]:
        """A model counts its positions from the start of a block."""
        try:
            yield from blocks
        except ModelError as error:
            if self.done_bytes:
                error.args = (f"in the block from byte {self.done_bytes:,}, {error}",)
            raise


def _encode_block(
    block: bytearray, choice: Choice, model: SharedModel | None, last: bool
) -> _Encoded:
    crc = zlib.crc32(block)
    data = np.frombuffer(block, np.uint8)
    message = model.write(data) if model else encode_message(data, choice)
    return _Encoded(len(block), last, crc, message.tobytes())
