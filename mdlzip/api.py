"""Compressing, decompressing and describing whole buffers."""

from typing import Any

from mdlzip.arrays import as_array
from mdlzip.coding.bits import BitReader
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.message import read_message
from mdlzip.options import Choice, symbols_name
from mdlzip.selection import encode_message


def compress(
    data: bytes,
    code: str | None = None,
    symbols: str | None = None,
    order: int | None = None,
    raw: bool = False,
) -> bytes:
    if not raw:
        raise NotImplementedError
    return encode_message(as_array(data), Choice(code, symbols, order)).tobytes()


def decompress(blob: bytes, raw: bool = False, max_size: int | None = None) -> bytes:
    if not raw:
        raise NotImplementedError
    limit = MAX_BLOCK_BYTES if max_size is None else max_size
    return read_message(BitReader(blob), limit).data.tobytes()


def describe(blob: bytes, raw: bool = False) -> dict[str, Any]:
    if not raw:
        raise NotImplementedError
    d = read_message(BitReader(blob), MAX_BLOCK_BYTES)
    total = sum(field.bits for field in d.fields)
    return {
        "code": d.code,
        "symbols": symbols_name(d.views),
        "order": d.order,
        "n": d.n,
        "header_bits": d.bits("header"),
        "layout_bits": d.bits("layout"),
        "model_bits": d.bits("model"),
        "data_bits": d.bits("data"),
        "message_bits": total,
        "container_bits": 8 * len(blob) - total,
        "file_bytes": len(blob),
    }
