"""Compressing and decompressing piece by piece, with the interface of `lzma`'s classes."""

from collections.abc import Callable, Iterator
from io import BytesIO
from math import inf
from threading import Lock
from typing import Any, TypeVar

from mdlzip.budget import Budget
from mdlzip.buffers import Buffer, byte_view
from mdlzip.container.blocks import Block, Location, next_place
from mdlzip.container.decoder import decode_blocks
from mdlzip.container.encoder import Encoder
from mdlzip.container.frames import MAX_HEADER_BYTES
from mdlzip.container.settings import Size, block_bytes, size_limit, thread_count
from mdlzip.errors import MdlzipError, TruncatedError
from mdlzip.options import Choice
from mdlzip.shared import AnyModel, as_shared

Result = TypeVar("Result")


class FinishedError(MdlzipError, EOFError, ValueError):
    """The stream has ended. `lzma` raises EOFError or ValueError for that."""


class Guard:
    """Lets in one thread at a time, and none after a failure, which may have dropped a block."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._failure: MdlzipError | None = None

    @property
    def failed(self) -> bool:
        return self._failure is not None

    def run(self, action: Callable[..., Result], *arguments: Any) -> Result:
        with self._lock:
            if self._failure:
                raise self._failure
            try:
                return action(*arguments)
            except MdlzipError as error:
                self._failure = error
                raise
            except BaseException as error:
                self._failure = MdlzipError(f"an earlier call was cut short by {error!r}")
                raise


class Compressor:
    """Like `lzma.LZMACompressor`. The options, and the bytes in all, are those of `compress`."""

    def __init__(
        self,
        code: str | None = None,
        symbols: str | None = None,
        order: int | None = None,
        *,
        extreme: bool = False,
        block_size: Size | None = None,
        preset: int | None = None,
        threads: int | None = None,
        model: AnyModel | None = None,
    ) -> None:
        choice = Choice(code, symbols, order, extreme)
        self._encoder = Encoder(
            choice, block_bytes(block_size, preset), threads, model=as_shared(model)
        )
        self._guard = Guard()
        self._flushed = False

    def compress(self, data: Buffer) -> bytes:
        """Take more input, and return whatever blocks are ready."""
        return self._guard.run(self._compress, byte_view(data))

    def flush(self) -> bytes:
        """End the stream, and return the rest of it."""
        return self._guard.run(self._flush)

    def _compress(self, view: memoryview) -> bytes:
        self._refuse_if_flushed()
        return b"".join(self._encoder.feed(view))

    def _flush(self) -> bytes:
        self._refuse_if_flushed()
        self._flushed = True
        return b"".join(self._encoder.finish())

    def _refuse_if_flushed(self) -> None:
        if self._flushed:
            raise FinishedError("the compressor has been flushed")


class Decompressor:
    """Like `lzma.LZMADecompressor`: it reads one stream, and leaves the rest in `unused_data`.

    The stream is whole only once `eof` is true. `needs_input` is false while a call with no new
    data could return more.
    """

    def __init__(
        self,
        *,
        max_size: Size | None = None,
        threads: int | None = None,
        model: AnyModel | None = None,
    ) -> None:
        self.eof = False
        self.needs_input = True
        self.unused_data = b""
        self._max_size = size_limit(max_size)
        self._budget = Budget(self._max_size)
        self._threads = thread_count(threads)
        self._model = as_shared(model)
        self._guard = Guard()
        self._input = bytearray()
        self._output = bytearray()
        self._taken: Location | None = None  # The latest block to leave `_input`.

    def decompress(self, data: Buffer, max_length: int = -1) -> bytes:
        """Take more input, and return checked bytes: at most `max_length`, if that is ≥ 0."""
        return self._guard.run(self._decompress, byte_view(data), max_length)

    def _decompress(self, view: memoryview, max_length: int) -> bytes:
        if self.eof:
            raise FinishedError("the end of the stream was already reached")
        self._input += view
        wanted_bytes = inf if max_length < 0 else max_length
        # One byte more than is wanted shows whether any is left without new input.
        blocks = self._take_blocks(wanted_bytes + 1 - len(self._output))
        for block in decode_blocks(blocks, self._threads, self._budget, self._model):
            self._output += block.data
        result = _take(self._output, int(min(wanted_bytes, len(self._output))))
        self.eof = self._took_last and not self._output
        self.needs_input = not (self.eof or self._output)
        if self.eof:
            self.unused_data = _take(self._input, len(self._input))
        return result

    @property
    def _took_last(self) -> bool:
        return self._taken is not None and self._taken.header.last

    def _take_blocks(self, wanted_bytes: float) -> Iterator[Block]:
        while wanted_bytes > 0 and not self._took_last:
            try:
                place = next_place(
                    BytesIO(self._input[:MAX_HEADER_BYTES]), self._taken, self._max_size
                )
            except TruncatedError:
                return
            if place is None or len(self._input) < place.header.block_bytes:
                return
            del self._input[: len(place.header.tobytes())]
            self._taken = place
            wanted_bytes -= place.header.size_bytes
            yield Block(place, _take(self._input, place.header.message_bytes))


def _take(queue: bytearray, size_bytes: int) -> bytes:
    front = bytes(memoryview(queue)[:size_bytes])
    del queue[:size_bytes]  # A bytearray drops its front without moving the rest.
    return front
