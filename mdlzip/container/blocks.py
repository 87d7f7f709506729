"""Walking through a file's blocks without decoding them."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import SEEK_CUR
from typing import IO

from mdlzip.container.frames import Header, naming_block, read_exactly, read_header, read_padding
from mdlzip.container.pipes import Resumed, Source
from mdlzip.errors import TooLargeError


@dataclass
class Location:
    """A header, and where it stands among all the streams that are joined in one file."""

    header: Header
    number: int = 1
    start: int = 0  # In the decompressed file.
    at: int = 0  # In the compressed file.
    padding_bytes: int = 0  # After a stream. Known only once `next_place` has gone past it.

    @property
    def file_bytes(self) -> int:
        return self.header.block_bytes + self.padding_bytes

    @property
    def stop(self) -> int:
        return self.start + self.header.size_bytes


@dataclass(frozen=True)
class Block:
    place: Location
    message: bytes


def next_place(source: Source, previous: Location | None, max_size: int | None) -> Location | None:
    """Read the header after `previous`. None means that the file has ended properly."""
    number, start = (previous.number + 1, previous.stop) if previous else (1, 0)
    with naming_block(number):
        if previous and previous.header.last:
            end = previous.at + previous.header.block_bytes
            previous.padding_bytes, ahead = read_padding(source, end)
            if not ahead:
                return None
            source = Resumed(ahead, source)
        header = read_header(source, previous.header if previous else None)
        check_total(start + header.size_bytes, max_size)
    return Location(header, number, start, previous.at + previous.file_bytes if previous else 0)


def check_total(size_bytes: int, max_size: int | None) -> None:
    if max_size is not None and size_bytes > max_size:
        raise TooLargeError(f"the file holds more than {max_size:,} bytes")


def read_places(source: Source, max_size: int | None = None) -> Iterator[Location]:
    """Each header in turn. The caller reads or skips each message before it takes the next."""
    place = None
    while place := next_place(source, place, max_size):
        yield place


def read_block(source: Source, place: Location) -> Block:
    with naming_block(place.number):
        return Block(place, read_exactly(source, place.header.message_bytes))


def skip_block(file: IO[bytes], place: Location) -> None:
    if not file.seekable():
        read_block(file, place)
        return
    # A seek past the end succeeds, so read the last byte.
    file.seek(place.header.message_bytes - 1, SEEK_CUR)
    with naming_block(place.number):
        read_exactly(file, 1)


def read_blocks(source: Source, max_size: int | None = None) -> Iterator[Block]:
    return (read_block(source, place) for place in read_places(source, max_size))
