"""Compressed files as file objects, with the interface of `lzma.open` and `lzma.LZMAFile`."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, TypeAlias

from mdlzip.container.blocks import Block, read_block, read_places, skip_block
from mdlzip.container.decoder import decode_blocks
from mdlzip.container.encoder import Buffer, Encoder, byte_view
from mdlzip.container.frames import write_all
from mdlzip.container.settings import block_bytes, size_limit, thread_count
from mdlzip.errors import MdlzipError
from mdlzip.incremental import Guard
from mdlzip.options import Choice

File: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes]

_READ_BUFFER_BYTES = 1 << 17


class ModeError(MdlzipError, ValueError):
    """The mode is unknown, or at odds with another argument. `lzma` raises ValueError for that."""


def open(
    filename: File,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Any,
) -> Any:
    """Open a compressed file: an `MdlzipFile`, or with "t" in the mode a text file around one."""
    if "t" not in mode:
        if (encoding, errors, newline) != (None, None, None):
            raise ModeError("encoding, errors and newline need a text mode, such as 'rt'")
        return MdlzipFile(filename, mode, **options)
    if "b" in mode:
        raise ModeError(f"the mode {mode!r} is both text and binary")
    encoding = io.text_encoding(encoding)
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # Refuse before emptying any file.
    binary: Any = MdlzipFile(filename, mode.replace("t", "", 1), **options)
    return io.TextIOWrapper(binary, encoding, errors, newline)


class MdlzipFile(io.BufferedIOBase):
    """A binary file, for reading ("r") or for writing ("w", "x", "a").

    `filename` is a path, or a file object that is then left open. The options are those of
    `compress` and `decompress`. What is written is complete only after `close`.
    """

    def __init__(
        self,
        filename: File,
        mode: str = "r",
        *,
        code: str | None = None,
        symbols: str | None = None,
        order: int | None = None,
        block_size: int | None = None,
        preset: int | None = None,
        max_size: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._closing = ExitStack()
        if mode.removesuffix("b") not in ("r", "w", "x", "a"):
            raise ModeError(f"the mode must be r, w, x or a, not {mode!r}")
        self.mode = "rb" if mode[0] == "r" else "wb"
        encoder = Encoder(Choice(code, symbols, order), block_bytes(block_size, preset), threads)
        max_size = size_limit(max_size)
        if isinstance(filename, str | bytes | os.PathLike):
            path = Path(os.fsdecode(filename))
            filename = self._closing.enter_context(path.open(mode[0] + "b"))
        elif not hasattr(filename, "read" if self.mode == "rb" else "write"):
            raise TypeError(f"expected a path or a file object, not {type(filename).__name__}")
        self._file = filename
        self._stream: io.BufferedReader[_Reader] | _Writer
        if self.mode == "rb":
            reader = _Reader(self._file, max_size, thread_count(threads))
            self._stream = io.BufferedReader(reader, _READ_BUFFER_BYTES)
        else:
            self._stream = _Writer(self._file, encoder)
        self._closing.callback(self._stream.close)

    def close(self) -> None:
        try:
            self._closing.close()
        finally:
            super().close()

    @property
    def name(self) -> Any:
        return self._file.name

    def fileno(self) -> int:
        self._require_open()
        return self._file.fileno()

    def readable(self) -> bool:
        self._require_open()
        return self.mode == "rb"

    def writable(self) -> bool:
        return not self.readable()

    def seekable(self) -> bool:
        return self.readable() and self._reader.seekable()

    def read(self, size: int | None = -1) -> bytes:
        return self._reader.read(size)

    def read1(self, size: int = -1) -> bytes:
        return self._reader.read1(size)

    def readinto(self, buffer: Buffer) -> int:
        return self._reader.readinto(buffer)

    def readline(self, size: int | None = -1) -> bytes:
        return self._reader.readline(size)

    def peek(self, size: int = 0) -> bytes:
        return self._reader.peek(size)

    def __iter__(self) -> Iterator[bytes]:
        # This spares a call to `readline` a line. `yield from` would close the file on a `break`.
        for line in self._reader:  # noqa: UP028
            yield line

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move within the decompressed bytes. The blocks passed over are not decoded."""
        return self._reader.seek(offset, whence)

    def tell(self) -> int:
        self._require_open()
        return self._stream.tell()

    def write(self, data: Buffer) -> int:
        if not self.writable():
            raise io.UnsupportedOperation("the file is not open for writing")
        return self._stream.write(data)

    @property
    def _reader(self) -> "io.BufferedReader[_Reader]":
        if isinstance(self._stream, _Writer):
            self._require_open()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._stream

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")


class _Writer:
    def __init__(self, file: IO[bytes], encoder: Encoder) -> None:
        self._file = file
        self._encoder = encoder
        self._guard = Guard()
        self._position = 0

    def tell(self) -> int:
        return self._position

    def write(self, data: Buffer) -> int:
        view = byte_view(data)
        with self._guard():
            write_all(self._file, self._encoder.feed(view))
            self._position += len(view)
        return len(view)

    def close(self) -> None:
        with self._guard():
            write_all(self._file, self._encoder.finish())


class _Reader(io.RawIOBase):
    """The decompressed bytes. BufferedReader lets in one thread at a time."""

    def __init__(self, file: IO[bytes], max_size: int | None, threads: int) -> None:
        self._file = file
        self._max_size = max_size
        self._threads = threads
        self._origin = file.tell() if hasattr(file, "seekable") and file.seekable() else None
        self._position = 0
        self._start_over()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._origin is not None

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._start_over()  # This frees the blocks held.
        super().close()

    def readinto(self, buffer: Buffer) -> int:
        piece = self._take(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        out = io.BytesIO()
        while piece := self._take(sys.maxsize):
            out.write(piece)
        return out.getvalue()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        assert self._origin is not None  # BufferedReader has asked `seekable`.
        if whence == io.SEEK_END:
            offset += self.seek(sys.maxsize)
        elif whence == io.SEEK_CUR:
            offset += self._position
        self._position = max(offset, 0)
        if self._position < self._block_start or self._guard.failed:
            self._file.seek(self._origin)
            self._start_over()
        self._reach_position()
        return self._position

    def _start_over(self) -> None:
        self._guard = Guard()
        self._blocks = decode_blocks(self._wanted_blocks(), self._threads)
        self._block = memoryview(b"")
        self._block_start = 0

    def _wanted_blocks(self) -> Iterator[Block]:
        for place in read_places(self._file, self._max_size):
            # The next header's offset vouches for a block's size. Only decoding does for the last.
            if place.stop <= self._position and not place.header.last:
                skip_block(self._file, place)
            else:
                yield read_block(self._file, place)

    def _reach_position(self) -> None:
        """Decode the block that holds the position, or stop at the end of the file."""
        with self._guard():
            while (stop := self._block_start + len(self._block)) <= self._position:
                block = next(self._blocks, None)
                if block is None:
                    self._position = stop
                    return
                assert block.place
                self._block, self._block_start = block.data, block.place.start

    def _take(self, most_bytes: int) -> memoryview:
        self._reach_position()
        piece = self._block[self._position - self._block_start :][:most_bytes]
        self._position += len(piece)
        return piece
