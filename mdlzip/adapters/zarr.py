"""The Zarr format 3 codec "mdlzip"."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, Self

from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer

from mdlzip.adapters.numcodecs import Mdlzip, configuration


@dataclass(frozen=True)
class MdlzipCodec(BytesBytesCodec):
    """Pass it to `zarr.create_array` as `compressors`. The options are those of `compress`."""

    is_fixed_size = False

    options: dict[str, Any] = field(hash=False)

    def __init__(
        self,
        code: str | None = None,
        symbols: str | None = None,
        order: int | None = None,
        *,
        extreme: bool = False,
        model: Any = None,
    ) -> None:
        object.__setattr__(self, "options", configuration(code, symbols, order, extreme, model))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Stored options are checked only when a chunk is written."""
        codec = cls()
        codec.options.update(data.get("configuration") or {})
        return codec

    def to_dict(self) -> dict[str, Any]:
        return {"name": Mdlzip.codec_id, "configuration": dict(self.options)}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError  # This is how a codec tells Zarr that the size varies.

    async def _encode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        blob = await asyncio.to_thread(self._codec().encode, chunk_data.as_numpy_array())
        return chunk_spec.prototype.buffer.from_bytes(blob)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = await asyncio.to_thread(self._codec().decode, chunk_data.as_numpy_array())
        return chunk_spec.prototype.buffer.from_bytes(data)

    def _codec(self) -> Mdlzip:
        return Mdlzip.from_config(self.options)
