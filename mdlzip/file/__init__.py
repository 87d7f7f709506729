"""Compressed files as file objects, with the interface of `lzma.open` and `lzma.LZMAFile`."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, TypeAlias

from mdlzip.buffers import Buffer
from mdlzip.container.encoder import Encoder
from mdlzip.container.settings import Size, block_bytes, size_limit, thread_count
from mdlzip.errors import MdlzipError
from mdlzip.file.reader import Reader
from mdlzip.file.writer import Writer
from mdlzip.options import Choice
from mdlzip.shared import AnyModel, as_shared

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
    # Text that the wrapper held back would miss the exit, or be written again by a forked child.
    return io.TextIOWrapper(binary, encoding, errors, newline, write_through=True)


class MdlzipFile(io.BufferedIOBase):
    """A binary file, for reading ("r") or for writing ("w", "x", "a").

    `filename` is a path, or a file object that is then left open. The options are those of
    `compress` and `decompress`. What is written is complete only after `close`, or at exit.
    """

    def __init__(
        self,
        filename: File,
        mode: str = "r",
        *,
        code: str | None = None,
        symbols: str | None = None,
        order: int | None = None,
        extreme: bool = False,
        block_size: Size | None = None,
        preset: int | None = None,
        max_size: Size | None = None,
        threads: int | None = None,
        model: AnyModel | None = None,
    ) -> None:
        self._closing = ExitStack()
        if mode.removesuffix("b") not in ("r", "w", "x", "a"):
            raise ModeError(f"the mode must be r, w, x or a, not {mode!r}")
        self.mode = "rb" if mode[0] == "r" else "wb"
        choice, shared = Choice(code, symbols, order, extreme), as_shared(model)
        encoder = Encoder(choice, block_bytes(block_size, preset), threads, model=shared)
        max_size = size_limit(max_size)
        if isinstance(filename, str | bytes | os.PathLike):
            path = Path(os.fsdecode(filename))
            filename = self._closing.enter_context(path.open(mode[0] + "b"))
        elif not hasattr(filename, "read" if self.mode == "rb" else "write"):
            raise TypeError(f"expected a path or a file object, not {type(filename).__name__}")
        self._file = filename
        self._stream: io.BufferedReader[Reader] | Writer
        if self.mode == "rb":
            reader = Reader(self._file, max_size, thread_count(threads), shared)
            self._stream = io.BufferedReader(reader, _READ_BUFFER_BYTES)
        else:
            self._stream = Writer(self._file, encoder)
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
        self._require_open()
        if not isinstance(self._stream, Writer):
            raise io.UnsupportedOperation("the file is not open for writing")
        return self._stream.write(data)

    @property
    def _reader(self) -> "io.BufferedReader[Reader]":
        if isinstance(self._stream, Writer):
            self._require_open()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._stream

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")
