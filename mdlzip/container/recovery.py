"""Saving the intact blocks of a damaged file.

The file is read twice: once to find the blocks that pass their checks, and once to hand them on in
the order of the original.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import SEEK_END
from typing import IO

from mdlzip.budget import Budget
from mdlzip.container import frames
from mdlzip.container.blocks import Location, check_total, next_place, read_block
from mdlzip.container.decoder import decode_block
from mdlzip.container.frames import MAGIC, MARKER, MODEL_MARKER, MODEL_VERSION, Header
from mdlzip.container.pipes import read_up_to
from mdlzip.errors import DamagedError, MdlzipError, ModelError, UnsupportedError
from mdlzip.shared.interface import SharedModel
from mdlzip.workers import Job

_OPENING = re.compile(b"|".join(map(re.escape, (MAGIC, MARKER, MODEL_MARKER))))
_SCAN_BYTES = 1 << 16


@dataclass(frozen=True)
class _Found:
    header: Header
    at: int  # Where the header starts in the damaged file.


class Recovery:
    """Iterate for the intact bytes. Then `faults` says, a line each, what was wrong or lost."""

    def __init__(
        self, file: IO[bytes], max_size: int | None = None, model: SharedModel | None = None
    ) -> None:
        self._model = model
        self._model_error: ModelError | None = None
        self.faults: list[str] = []
        self._file = file
        self._max_size = max_size
        self._file_bytes = file.seek(0, SEEK_END)
        self._budget = Budget(max_size)
        self._budget.credit(self._file_bytes)  # Once: false headers may claim the same bytes.

    def __iter__(self) -> Iterator[memoryview]:
        streams = _group_into_streams(self._intact_blocks())
        if not streams:
            raise self._model_error or DamagedError("no block is intact")
        self.faults += [str(self._model_error)] if self._model_error else []
        for number, stream in enumerate(streams, 1):
            original = f"stream {number}" if len(streams) > 1 else "the original"
            in_order = sorted(stream, key=lambda found: found.header.offset)
            if in_order != stream:
                self.faults.append(f"the blocks of {original} were out of order")
            self.faults += _losses([found.header for found in in_order], original)
            for found in in_order:
                yield self._decode(found, Budget(None))  # It was paid for when it was found.

    def _intact_blocks(self) -> Iterator[_Found]:
        at = intact_end = total_bytes = 0
        opens_stream = True
        while at < self._file_bytes:
            found = self._header_at(at, opens_stream)
            if found is None or not self._is_intact(found):
                at = self._after(found) or self._next_opening(at + 1)
                continue
            total_bytes += found.header.size_bytes
            check_total(total_bytes, self._max_size)
            self._note_skipped(intact_end, at)
            # The check covers the magic or marker that belongs here, whatever the file has.
            if self._read(at, len(expected := found.header.tobytes())) != expected:
                self.faults.append(f"the header at byte {at:,} was damaged, but not its block")
            yield found
            at += found.header.block_bytes
            opens_stream = found.header.last
            at = intact_end = self._after_padding(at) if opens_stream else at
        self._note_skipped(intact_end, self._file_bytes)

    def _header_at(self, at: int, opens_stream: bool) -> _Found | None:
        """`opens_stream` says which kind of header to try where neither opening is legible."""
        start = self._read(at, len(MAGIC) + 1)
        if opening := _OPENING.match(start):
            opens_stream = opening[0] == MAGIC
        with_model = start[-1] == MODEL_VERSION if opens_stream else start.startswith(MODEL_MARKER)
        self._file.seek(at + (len(MAGIC) + 1 if opens_stream else len(MARKER)))
        with suppress(DamagedError):
            read = frames.read_sizes if opens_stream else frames.read_after_marker
            header = read(self._file, with_model)
            if at + header.block_bytes <= self._file_bytes:
                return _Found(header, at)
        return None

    def _is_intact(self, found: _Found) -> bool:
        if self._max_size is not None and found.header.size_bytes > self._max_size:
            return False
        try:
            self._decode(found, self._budget)
        except (DamagedError, UnsupportedError):
            return False
        except ModelError as error:  # Damage can look like a header that names a model.
            self._model_error = self._model_error or error
            return False
        return True

    def _decode(self, found: _Found, budget: Budget) -> memoryview:
        budget.spend_on_tables(found.header.message_bytes)
        self._file.seek(found.at + len(found.header.tobytes()))
        block = read_block(self._file, Location(found.header))
        return Job(partial(decode_block, block, budget, self._model)).result().data

    def _after_padding(self, at: int) -> int:
        with suppress(DamagedError):
            return at + frames.read_padding(self._file, self._file.seek(at))[0]
        return at

    def _after(self, damaged: _Found | None) -> int | None:
        """The end of a damaged block, if what follows bears out its header.

        A search within the block could find the blocks of an archive that it stores.
        """
        if damaged:
            end = self._file.seek(damaged.at + damaged.header.block_bytes)
            with suppress(MdlzipError):
                next_place(self._file, Location(damaged.header, at=damaged.at), None)
                return end
        return None

    def _next_opening(self, start: int) -> int:
        for at in range(start, self._file_bytes, _SCAN_BYTES):
            if opening := _OPENING.search(self._read(at, _SCAN_BYTES + len(MAGIC))):
                return at + opening.start()
        return self._file_bytes

    def _read(self, at: int, size_bytes: int) -> bytes:
        self._file.seek(at)
        return read_up_to(self._file, size_bytes)

    def _note_skipped(self, start: int, stop: int) -> None:
        if start < stop:
            self.faults.append(f"no intact block in {_span(start, stop)} of this file")


def _group_into_streams(blocks: Iterator[_Found]) -> list[list[_Found]]:
    """A block begins a new stream if it is a first block, or the current one has no room for it."""
    streams: list[dict[int, _Found]] = []
    stream_bytes = None  # Known once the last block is seen.
    for found in blocks:
        offset = found.header.offset
        beyond = stream_bytes is not None and offset >= stream_bytes
        if not streams or offset == 0 or beyond or offset in streams[-1]:
            streams.append({})
            stream_bytes = None
        streams[-1][offset] = found
        if found.header.last:
            stream_bytes = found.header.end
    return [list(stream.values()) for stream in streams]


def _losses(headers: list[Header], original: str) -> Iterator[str]:
    end, link = 0, b""
    for header in headers:
        if header.offset > end:
            yield f"lost {_span(end, header.offset)} of {original}"
        elif header.offset < end or header.link != link:
            yield f"the blocks that meet at byte {end:,} of {original} come from different files"
        end, link = header.end, header.next_link
    if not headers[-1].last:
        yield f"lost bytes {end:,} to the end of {original}"


def _span(start: int, stop: int) -> str:
    return f"bytes {start:,} to {stop - 1:,}"
