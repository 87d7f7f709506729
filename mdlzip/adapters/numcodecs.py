"""The numcodecs codec "mdlzip", which Zarr format 2 uses."""

import reprlib
from base64 import b64decode, b64encode
from functools import lru_cache
from io import BytesIO
from typing import Any, Self

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from mdlzip.api import compress
from mdlzip.budget import Budget
from mdlzip.container.blocks import read_blocks
from mdlzip.container.decoder import decode_blocks
from mdlzip.container.settings import check_model
from mdlzip.errors import DamagedError, ModelError, UnsupportedError
from mdlzip.model_files import model_from
from mdlzip.options import Choice
from mdlzip.shared import as_shared
from mdlzip.shared.interface import SharedModel

_OPTIONS = {"code": str, "symbols": str, "order": int, "extreme": bool}  # With the type in JSON.
_KEPT_MODELS = 4  # Zarr makes a codec from its configuration for every chunk.


def configuration(
    code: str | None, symbols: str | None, order: int | None, extreme: bool, model: Any
) -> dict[str, Any]:
    """The options that were given, checked now and not at the first chunk, as JSON's own types."""
    check_model(Choice(code, symbols, order, extreme), as_shared(model))
    given = zip(_OPTIONS.items(), (code, symbols, order, extreme or None), strict=True)
    if model is None:
        return {name: kind(value) for (name, kind), value in given if value is not None}
    if not hasattr(model, "tobytes"):
        raise ModelError("a codec takes no function as its model: a configuration holds no code")
    return {"model": b64encode(model.tobytes()).decode()}


@lru_cache(_KEPT_MODELS)
def _load(text: str) -> SharedModel:
    try:
        content = b64decode(text, validate=True)
    except ValueError:
        raise DamagedError("the configuration's model is not base64") from None
    return model_from(content).shared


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
        model: Any = None,
    ) -> None:
        self._options = configuration(code, symbols, order, extreme, model)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Stored options are checked only by `encode`. Decoding needs at most the model."""
        codec = cls()
        codec._options = {name: value for name, value in config.items() if value is not None}
        return codec

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **self._options}

    def __repr__(self) -> str:
        shown = (f"{name}={reprlib.repr(value)}" for name, value in self._options.items())
        return f"Mdlzip({', '.join(shown)})"

    @property
    def _model(self) -> SharedModel | None:
        return _load(str(self._options["model"])) if "model" in self._options else None

    def encode(self, buf: Any) -> bytes:
        if unknown := sorted(self._options.keys() - {*_OPTIONS, "model"}):
            raise UnsupportedError(f"unknown option {unknown[0]!r}: it may need a later mdlzip")
        options: dict[str, Any] = self._options | {"model": self._model}
        return compress(ensure_contiguous_ndarray(buf), **options, threads=1)

    def decode(self, buf: Any, out: Any = None) -> Any:
        # `out` bounds the size but not the work, since every valid chunk must open.
        max_size = None if out is None else ensure_contiguous_ndarray(out).nbytes
        blocks = read_blocks(BytesIO(ensure_contiguous_ndarray(buf)), max_size)
        data = b"".join(block.data for block in decode_blocks(blocks, 1, Budget(None), self._model))
        return ndarray_copy(data, out)
