"""The numcodecs codec "mdlzip", which Zarr format 2 uses."""

from io import BytesIO
from typing import Any, Self

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from mdlzip.api import compress
from mdlzip.budget import Budget
from mdlzip.container.blocks import read_blocks
from mdlzip.container.decoder import decode_blocks
from mdlzip.errors import UnsupportedError
from mdlzip.options import Choice

_OPTIONS = {"code": str, "symbols": str, "order": int, "extreme": bool}  # With the type in JSON.


def configuration(
    code: str | None, symbols: str | None, order: int | None, extreme: bool
) -> dict[str, Any]:
    """The options that were given, checked now and not at the first chunk, as JSON's own types."""
    Choice(code, symbols, order, extreme)
    given = zip(_OPTIONS.items(), (code, symbols, order, extreme or None), strict=True)
    return {name: kind(value) for (name, kind), value in given if value is not None}


class Mdlzip(Codec):  # type: ignore[misc]
    """Each chunk is one stream, coded on one thread: the caller spreads chunks over cores."""

    codec_id = "mdlzip"

    def __init__(
        self,
        code: str | None = None,
        symbols: str | None = None,
        order: int | None = None,
        *,
        extreme: bool = False,
    ) -> None:
        self._options = configuration(code, symbols, order, extreme)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Stored options are checked only by `encode`. A chunk says all that decoding needs."""
        codec = cls()
        codec._options = {name: value for name, value in config.items() if value is not None}
        return codec

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **self._options}

    def __repr__(self) -> str:
        return f"Mdlzip({', '.join(f'{name}={value!r}' for name, value in self._options.items())})"

    def encode(self, buf: Any) -> bytes:
        if unknown := sorted(self._options.keys() - _OPTIONS):
            raise UnsupportedError(f"unknown option {unknown[0]!r}: it may need a later mdlzip")
        return compress(ensure_contiguous_ndarray(buf), **self._options, threads=1)

    def decode(self, buf: Any, out: Any = None) -> Any:
        # `out` bounds the size but not the work, since every valid chunk must open.
        max_size = None if out is None else ensure_contiguous_ndarray(out).nbytes
        blocks = read_blocks(BytesIO(ensure_contiguous_ndarray(buf)), max_size)
        data = b"".join(block.data for block in decode_blocks(blocks, 1, Budget(None)))
        return ndarray_copy(data, out)
