"""The frame around messages, as docs/format/container.md gives it. Nothing here decodes one.

stream = magic version block+
block  = [marker link offset] [model] size excess check message
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from mdlzip.container.pipes import Source, read_up_to
from mdlzip.errors import DamagedError, MdlzipError, TruncatedError, UnsupportedError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.shared.interface import IDENTITY_BYTES

MAGIC = b"\x89MDL"
VERSION, MARKER = 1, b"\xb1\x0c"
MODEL_VERSION, MODEL_MARKER = 2, b"\xb1\x0d"  # In their place, where a block needs a model.
LINK_BYTES = 2
CHECK_BYTES = 4
MAX_VARINT_BYTES = 9
MAX_HEADER_BYTES = len(MARKER) + LINK_BYTES + IDENTITY_BYTES + 3 * MAX_VARINT_BYTES + CHECK_BYTES
MIB = 1 << 20
PADDING_BYTES = 4  # Zeros after a stream come in fours, as in xz,
RECORD_BYTES = 512  # or fill up a record, as tar and dd do on a device.


def max_message_bytes(size_bytes: int) -> int:
    """A forced order can give even a tiny block a model of 256 MiB."""
    return 4 * size_bytes + 512 * MIB


@dataclass(frozen=True)
class Header:
    """A block's header. The first block's, at offset 0, takes in the magic and the version."""

    offset: int  # Where the block's bytes start in the stream's original.
    link: bytes
    size_bytes: int
    last: bool
    message_bytes: int
    check: bytes = b""
    model: bytes = b""  # The identity of the shared model that the message needs.

    @classmethod
    def following(
        cls,
        previous: "Header | None",
        size_bytes: int,
        last: bool,
        message_bytes: int,
        crc: int,
        model: bytes = b"",
    ) -> Self:
        """The header for the block after `previous`, whose original bytes have this CRC-32."""
        if message_bytes > max_message_bytes(size_bytes):
            raise MdlzipError(f"the message would take {message_bytes:,} bytes, past the limit")
        offset, link = (previous.end, previous.next_link) if previous else (0, b"")
        header = cls(offset, link, size_bytes, last, message_bytes, model=model)
        return replace(header, check=header.check_for(crc))

    @property
    def end(self) -> int:
        return self.offset + self.size_bytes

    @property
    def next_link(self) -> bytes:
        return self.check[-LINK_BYTES:]

    @property
    def block_bytes(self) -> int:
        """The length of the header and the message together."""
        return len(self.tobytes()) + self.message_bytes

    def check_for(self, crc: int) -> bytes:
        return zlib.crc32(self._fields(), crc).to_bytes(CHECK_BYTES)

    def tobytes(self) -> bytes:
        return self._fields() + self.check

    def _fields(self) -> bytes:
        if self.offset:
            # Counting whole MiB keeps this field to three bytes for the first TiB.
            scaled = 2 * self.offset if self.offset % MIB else 2 * (self.offset // MIB) + 1
            opening = (MODEL_MARKER if self.model else MARKER) + self.link + _varint(scaled)
        else:
            opening = MAGIC + bytes([MODEL_VERSION if self.model else VERSION])
        excess = self.message_bytes - self.size_bytes
        zigzag = 2 * excess if excess >= 0 else -2 * excess - 1
        return opening + self.model + _varint(2 * self.size_bytes + self.last) + _varint(zigzag)


def read_header(source: Source, previous: Header | None) -> Header:
    """The header that must follow `previous`."""
    if previous is None or previous.last:
        return _read_opening(source, joined=previous is not None)
    if read_exactly(source, len(MARKER)) != (MODEL_MARKER if previous.model else MARKER):
        raise DamagedError("the block's marker is missing")
    header = read_after_marker(source, bool(previous.model))
    if header.offset != previous.end:
        raise DamagedError("the block is out of place: blocks are damaged, missing or reordered")
    if header.link != previous.next_link or header.model != previous.model:
        raise DamagedError("the block is damaged, or belongs to another file")
    return header


def read_after_marker(source: Source, with_model: bool) -> Header:
    link = read_exactly(source, LINK_BYTES)
    count, in_mib = divmod(_read_varint(source), 2)
    if count == 0 or not (in_mib or count % MIB):
        raise DamagedError("the block's offset is malformed")
    return read_sizes(source, with_model, count * MIB if in_mib else count, link)


def read_sizes(source: Source, with_model: bool, offset: int = 0, link: bytes = b"") -> Header:
    """Read the fields that every header ends with."""
    model = read_exactly(source, IDENTITY_BYTES) if with_model else b""
    size_bytes, last = divmod(_read_varint(source), 2)
    if size_bytes > MAX_BLOCK_BYTES or (size_bytes == 0 and (offset or not last)):
        raise DamagedError("the block's size is out of range")
    half, negative = divmod(_read_varint(source), 2)
    message_bytes = size_bytes + (-half - 1 if negative else half)
    if not 0 < message_bytes <= max_message_bytes(size_bytes):
        raise DamagedError("the message's length is out of range")
    check = read_exactly(source, CHECK_BYTES)
    return Header(offset, link, size_bytes, bool(last), message_bytes, check, model)


def read_exactly(source: Source, size_bytes: int) -> bytes:
    data = read_up_to(source, size_bytes)
    if len(data) < size_bytes:
        raise TruncatedError("the file is truncated")
    return data


def read_padding(source: Source, at: int) -> tuple[int, bytes]:
    """Pass the zeros after a stream that ends at byte `at`. Gives their count, and what was read.

    That is the next four bytes, or as many as there are.
    """
    count, ahead = 0, b""
    while piece := read_up_to(source, len(MAGIC) - len(ahead)):
        kept = (ahead + piece).lstrip(b"\0")
        count += len(ahead) + len(piece) - len(kept)
        ahead = kept
    if count % PADDING_BYTES and (at + count) % RECORD_BYTES:
        raise DamagedError("stray bytes follow the end of the stream")
    return count, ahead


@contextmanager
def naming_block(number: int) -> Iterator[None]:
    """Say in any error which block, counted from 1, it is about."""
    try:
        yield
    except MdlzipError as error:
        raise type(error)(f"block {number}: {error}") from None


def _read_opening(source: Source, joined: bool) -> Header:
    magic = read_up_to(source, len(MAGIC))
    if not magic:
        raise TruncatedError("the input is empty")
    if not MAGIC.startswith(magic):
        if joined:
            raise DamagedError("stray bytes follow the end of the stream")
        raise UnsupportedError("not an mdlzip file")
    (version,) = read_exactly(source, 1)
    if version not in (VERSION, MODEL_VERSION):
        raise UnsupportedError(
            f"format version {version} needs a later mdlzip: this one reads up to {MODEL_VERSION}"
            if version > VERSION
            else f"there is no format version {version}"
        )
    return read_sizes(source, version == MODEL_VERSION)


def _varint(value: int) -> bytes:
    """Spelt as in `coding/varints.py`, which needs numpy. Listing a file does without."""
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def _read_varint(source: Source) -> int:
    value = 0
    for place in range(MAX_VARINT_BYTES):
        (byte,) = read_exactly(source, 1)
        value |= (byte & 0x7F) << 7 * place
        if byte == 0 and place:
            break
        if byte < 0x80:
            return value
    raise DamagedError("a number in the block's header is malformed")
