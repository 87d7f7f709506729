"""Bytes in, a stream out: the one path behind every way of compressing."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mdlzip.container.buffers import Buffer, byte_view
from mdlzip.container.frames import Header
from mdlzip.container.settings import thread_count
from mdlzip.container.workers import Workers
from mdlzip.errors import MdlzipError
from mdlzip.options import Choice
from mdlzip.search import encode_message


class _Encoded(NamedTuple):
    size_bytes: int
    last: bool
    crc: int
    message: bytes


class Encoder:
    """Cuts what it is fed into blocks, and yields the stream in pieces as they become ready."""

    def __init__(
        self, choice: Choice, block_bytes: int, threads: int | None, raw: bool = False
    ) -> None:
        self._choice = choice
        self._block_bytes = block_bytes
        self._raw = raw
        self._workers: Workers[_Encoded] = Workers(thread_count(threads))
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
        self._workers.start(partial(_encode_block, block, self._choice, last), last)

    def _frame(self, blocks: Iterable[_Encoded]) -> Iterator[bytes]:
        for size_bytes, last, crc, message in blocks:
            if not self._raw:
                header = Header.following(self._previous, size_bytes, last, len(message), crc)
                self._previous = header
                yield header.tobytes()
            yield message


def _encode_block(block: bytearray, choice: Choice, last: bool) -> _Encoded:
    crc = zlib.crc32(block)
    message = encode_message(np.frombuffer(block, np.uint8), choice)
    return _Encoded(len(block), last, crc, message.tobytes())
