"""The reading half of `MdlzipFile`: the decompressed bytes as a raw file that can seek."""

import io
import sys
from collections.abc import Iterator
from typing import IO

from mdlzip.budget import Budget
from mdlzip.buffers import Buffer
from mdlzip.container.blocks import Block, read_block, read_places, skip_block
from mdlzip.container.decoder import decode_blocks
from mdlzip.incremental import Guard
from mdlzip.shared.interface import SharedModel


class Reader(io.RawIOBase):
    """BufferedReader lets in one thread at a time."""

    def __init__(
        self, file: IO[bytes], max_size: int | None, threads: int, model: SharedModel | None
    ) -> None:
        self._file = file
        self._max_size = max_size
        self._threads = threads
        self._model = model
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
        self._guard.run(self._reach_position)
        return self._position

    def _start_over(self) -> None:
        """Each pass has the file's whole budget, so that no amount of seeking back uses it up."""
        budget = Budget(self._max_size)
        self._guard = Guard()
        self._blocks = decode_blocks(
            self._wanted_blocks(budget), self._threads, budget, self._model
        )
        self._block = memoryview(b"")
        self._block_start = 0

    def _wanted_blocks(self, budget: Budget) -> Iterator[Block]:
        for place in read_places(self._file, self._max_size):
            # The next header's offset vouches for a block's size. Only decoding does for the last.
            if place.stop <= self._position and not place.header.last:
                skip_block(self._file, place)
                budget.credit(place.header.message_bytes)
            else:
                yield read_block(self._file, place)

    def _reach_position(self) -> None:
        """Decode the block that holds the position, or stop at the end of the file."""
        while (stop := self._block_start + len(self._block)) <= self._position:
            block = next(self._blocks, None)
            if block is None:
                self._position = stop
                return
            assert block.place
            self._block, self._block_start = block.data, block.place.start

    def _take(self, most_bytes: int) -> memoryview:
        self._guard.run(self._reach_position)
        piece = self._block[self._position - self._block_start :][:most_bytes]
        self._position += len(piece)
        return piece
