"""Reading and writing all of the bytes, where a file moves only some, or none for a while."""

import io
import select
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any, Protocol

_MOST_READ_BYTES = 32 << 20  # So that a false length allocates little more than the input holds.
_RETRY_SECONDS = 0.005  # Where the system cannot say when a file is ready.


class Source(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Resumed:
    """`source`, with bytes put back that were read from it."""

    def __init__(self, start: bytes, source: Source) -> None:
        self._start = io.BytesIO(start)
        self._source = source

    def read(self, size: int, /) -> bytes:
        return self._start.read(size) or read_some(self._source, size)


class WaitingFile(io.FileIO):
    """A descriptor that blocks, whatever another process that shares it has asked for."""

    def read(self, size: int | None = -1) -> Any:
        return io.RawIOBase.read(self, -1 if size is None else size)  # It calls `readinto`.

    def readall(self) -> bytes:
        return io.RawIOBase.readall(self)

    def readinto(self, buffer: Any) -> int:
        while (count := super().readinto(buffer)) is None:
            _wait(self, writing=False)
        return count

    def write(self, data: Any) -> int:
        while (count := super().write(data)) is None:
            _wait(self, writing=True)
        return count


def read_some(source: Source, most_bytes: int) -> bytes:
    """Empty only at the end of the input. A non-blocking file gives None during a pause."""
    while True:
        with suppress(BlockingIOError):
            if (piece := source.read(most_bytes)) is not None:
                return piece
        _wait(source, writing=False)


def read_up_to(source: Source, size_bytes: int) -> bytes:
    pieces = []
    while size_bytes and (piece := read_some(source, min(size_bytes, _MOST_READ_BYTES))):
        pieces.append(piece)
        size_bytes -= len(piece)
    return b"".join(pieces)


def write_all(file: IO[bytes], pieces: Iterable[bytes | memoryview]) -> None:
    """Write and flush each piece, so that a forked child inherits none to write a second time."""
    for piece in pieces:
        while (count := _write_some(file, piece)) < len(piece):
            piece = memoryview(piece)[count:]
            if not count:
                _wait(file, writing=True)
        while not _flush(file):
            _wait(file, writing=True)


def _write_some(file: IO[bytes], piece: bytes | memoryview) -> int:
    try:
        count: int | None = file.write(piece)
    except BlockingIOError as error:
        return getattr(error, "characters_written", 0)
    if count is None:  # A raw file has taken nothing. Other objects take all, and give no count.
        return 0 if isinstance(file, io.RawIOBase) else len(piece)
    return count


def _flush(file: IO[bytes]) -> bool:
    try:
        if isinstance(file, io.BufferedWriter | io.BufferedRandom | io.BufferedRWPair):
            file.flush()
    except BlockingIOError:
        return False
    return True


def _wait(file: Any, writing: bool) -> None:
    try:
        select.select([] if writing else [file], [file] if writing else [], [])
    except (OSError, TypeError, ValueError):
        time.sleep(_RETRY_SECONDS)
