"""Compressing, decompressing and describing whole buffers."""

from collections.abc import Iterable, Iterator
from io import BytesIO

import numpy as np

from mdlzip.buffers import Buffer, byte_view
from mdlzip.container.decoder import DecodedBlock, decode_file, with_padding
from mdlzip.container.description import Description, describe_block, describe_file
from mdlzip.container.encoder import Encoder
from mdlzip.container.settings import Size, block_bytes
from mdlzip.errors import MdlzipError
from mdlzip.options import Choice
from mdlzip.shared import AnyModel, as_shared


def compress(
    data: Buffer,
    code: str | None = None,
    symbols: str | None = None,
    order: int | None = None,
    raw: bool = False,
    *,
    extreme: bool = False,
    block_size: Size | None = None,
    preset: int | None = None,
    threads: int | None = None,
    model: AnyModel | None = None,
) -> bytes:
    """Compress any bytes-like object. MDL picks whichever of the hypothesis is left as None.

    `code` names a code, or is "best" to choose among all. `symbols` names a view. With `raw`, the
    result is one bare message with no checksum. `preset`, 0 to 9, is a shorthand for `block_size`.
    `extreme` prices every two-part candidate in full.
    `threads` defaults to the cores available, and never changes the result.
    `model` is one that the receiver has too: from `train` or `fit`, or a function of the past.
    """
    choice = Choice(code, symbols, order, extreme)
    encoder = Encoder(
        choice, block_bytes(block_size, preset), threads, _is_raw(raw), as_shared(model)
    )
    return _join(encoder.encode([data]))


def decompress(
    blob: Buffer,
    raw: bool = False,
    max_size: Size | None = None,
    *,
    threads: int | None = None,
    model: AnyModel | None = None,
) -> bytes:
    """Restore the bytes of one stream, or of several joined.

    Give `max_size` for input that you do not trust: a few bytes can stand for 256 MiB.
    """
    return _join(block.data for block in _decode(blob, raw, max_size, threads, model))


def describe(
    blob: Buffer,
    raw: bool = False,
    max_size: Size | None = None,
    *,
    threads: int | None = None,
    model: AnyModel | None = None,
) -> Description:
    """The hypothesis in `blob` and the length of each part, in all and for each of its "blocks".

    It decodes the file and estimates nothing. The header, layout, model and data bits add up to
    `message_bits`, and that and `container_bits` to 8 × `file_bytes`.
    """
    blocks = with_padding(_decode(blob, raw, max_size, threads, model))
    return describe_file(map(describe_block, blocks))


def _decode(
    blob: Buffer, raw: bool, max_size: Size | None, threads: int | None, model: AnyModel | None
) -> Iterator[DecodedBlock]:
    # BytesIO shares the memory of `bytes`, and copies anything else.
    source = BytesIO(blob if isinstance(blob, bytes) else byte_view(blob))
    return decode_file(source, _is_raw(raw), max_size, threads, as_shared(model))


def _is_raw(raw: object) -> bool:
    """`lzma` takes a format's number in this place, and a bare message has no checksum to fail."""
    if not isinstance(raw, bool | np.bool_):
        raise MdlzipError(f"raw must be True or False, not {raw!r}: there is no format to choose")
    return bool(raw)


def _join(pieces: Iterable[bytes | memoryview]) -> bytes:
    # bytes.join would hold every piece and the result at once.
    out = BytesIO()
    out.writelines(pieces)
    return out.getvalue()
