"""The numcodecs codec "mdlzip", which Zarr format 2 uses."""

from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from mdlzip.api import compress, decompress
from mdlzip.options import Choice


class Mdlzip(Codec):  # type: ignore[misc]
    """Each chunk is one stream, coded on one thread: the caller spreads chunks over cores."""

    codec_id = "mdlzip"

    def __init__(
        self, code: str | None = None, symbols: str | None = None, order: int | None = None
    ) -> None:
        Choice(code, symbols, order)  # Refuse now, not at the first chunk.
        self.code, self.symbols, self.order = code, symbols, order

    def encode(self, buf: Any) -> bytes:
        data = ensure_contiguous_ndarray(buf)
        return compress(data, self.code, self.symbols, self.order, threads=1)

    def decode(self, buf: Any, out: Any = None) -> Any:
        max_size = None if out is None else ensure_contiguous_ndarray(out).nbytes
        data = decompress(ensure_contiguous_ndarray(buf), max_size=max_size, threads=1)
        return ndarray_copy(data, out)
