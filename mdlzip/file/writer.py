"""The writing half of `MdlzipFile`, and what becomes of it in a fork and at exit."""

import atexit
import os
import zlib
from contextlib import ExitStack
from typing import IO
from weakref import WeakSet

from mdlzip.buffers import Buffer, byte_view
from mdlzip.coding.bits import BitWriter
from mdlzip.container.encoder import Encoder
from mdlzip.container.frames import Header
from mdlzip.container.pipes import write_all
from mdlzip.errors import MdlzipError
from mdlzip.incremental import Guard
from mdlzip.limits import DEFAULT_BLOCK_BYTES

_unfinished: WeakSet["Writer"] = WeakSet()


class Writer:
    """One stream, written to `file`. It belongs to the process that began it."""

    def __init__(self, file: IO[bytes], encoder: Encoder) -> None:
        self._file = file
        self._encoder = encoder
        self._guard = Guard()
        self._position = 0
        self._process = os.getpid()
        self._finished = False
        _unfinished.add(self)

    def tell(self) -> int:
        return self._position

    def write(self, data: Buffer) -> int:
        view = byte_view(data)
        if self._process != os.getpid():
            raise MdlzipError("the file was opened before a fork: only that process can write it")
        self._guard.run(self._write, view)
        return len(view)

    def close(self) -> None:
        if self._process == os.getpid() and not self._finished:
            _unfinished.discard(self)
            self._guard.run(self._finish)

    def _write(self, view: memoryview) -> None:
        # A file that is open after its stream has ended is one that outlives `_Exit`.
        write_all(self._file, _stored(view) if self._finished else self._encoder.feed(view))
        self._position += len(view)

    def _finish(self) -> None:
        if not self._finished:
            write_all(self._file, self._encoder.finish())
            self._finished = True


class _Exit:
    """Ends each unfinished stream at the last moment when Python can still import.

    That is when `atexit` lets go of its arguments. A handler would run too early: those that were
    registered before it run after it, and may have more to write.
    """

    def __del__(self) -> None:
        with ExitStack() as closing:  # One failure does not stop the rest.
            for writer in _unfinished:
                closing.callback(writer.close)


atexit.register(id, _Exit())


def _stored(view: memoryview) -> list[bytes]:
    """Whole streams, made with no import and no kernel, for what a finalizer writes after that."""
    streams = []
    for start in range(0, len(view), DEFAULT_BLOCK_BYTES):
        block, out = view[start : start + DEFAULT_BLOCK_BYTES], BitWriter()
        out.uint(0, 8)  # The view `bytes` and the code `stored`.
        out.natural(len(block))
        out.uint(0b1_1111_1111, 9)  # The alphabet: a subset, of all 256 values.
        out.bits.frombytes(bytes(block))
        message = out.tobytes()
        header = Header.following(None, len(block), True, len(message), zlib.crc32(block))
        streams.append(header.tobytes() + message)
    return streams
