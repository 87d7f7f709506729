"""Compressing, decompressing and describing whole buffers."""

from collections.abc import Iterable
from io import BytesIO

from mdlzip.container.decoder import decode_file
from mdlzip.container.description import Description, describe_block, describe_file
from mdlzip.container.encoder import Buffer, Encoder, byte_view
from mdlzip.container.settings import block_bytes
from mdlzip.options import Choice


def compress(
    data: Buffer,
    code: str | None = None,
    symbols: str | None = None,
    order: int | None = None,
    raw: bool = False,
    *,
    block_size: int | None = None,
    preset: int | None = None,
    threads: int | None = None,
) -> bytes:
    """Compress any bytes-like object. MDL picks whichever of the hypothesis is left as None.

    `code` names a code, or is "best" to choose among all. `symbols` names a view. With `raw`, the
    result is one bare message with no checksum. `preset`, 0 to 9, is a shorthand for `block_size`.
    `threads` defaults to the cores available, and never changes the result.
    """
    encoder = Encoder(Choice(code, symbols, order), block_bytes(block_size, preset), threads, raw)
    return _join(encoder.encode([data]))


def decompress(
    blob: Buffer, raw: bool = False, max_size: int | None = None, *, threads: int | None = None
) -> bytes:
    """Restore the bytes of one stream, or of several joined.

    Give `max_size` for input that you do not trust: a few bytes can stand for 256 MiB.
    """
    return _join(block.data for block in decode_file(_reader(blob), raw, max_size, threads))


def describe(
    blob: Buffer, raw: bool = False, max_size: int | None = None, *, threads: int | None = None
) -> Description:
    """The hypothesis in `blob` and the length of each part, in all and for each of its "blocks".

    It decodes the file and estimates nothing. The header, layout, model and data bits add up to
    `message_bits`, and that and `container_bits` to 8 × `file_bytes`.
    """
    return describe_file(map(describe_block, decode_file(_reader(blob), raw, max_size, threads)))


def _reader(blob: Buffer) -> BytesIO:
    # BytesIO shares the memory of `bytes`, and copies anything else.
    return BytesIO(blob if isinstance(blob, bytes) else byte_view(blob))


def _join(pieces: Iterable[bytes | memoryview]) -> bytes:
    # bytes.join would hold every piece and the result at once.
    out = BytesIO()
    out.writelines(pieces)
    return out.getvalue()
