"""A lossless compressor whose every description length is a real file size."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdlzip.errors import MdlzipError

if TYPE_CHECKING:
    from mdlzip.analysis.explanation import explain
    from mdlzip.analysis.model import Model, fit
    from mdlzip.api import compress, decompress, describe
    from mdlzip.file import MdlzipFile, open
    from mdlzip.incremental import Compressor, Decompressor

__version__ = "1.0.0"

__all__ = [
    "Compressor",
    "Decompressor",
    "MdlzipError",
    "MdlzipFile",
    "Model",
    "compress",
    "decompress",
    "describe",
    "explain",
    "fit",
    "open",
]

# Loaded on first use, so that `mdlzip --help` waits for neither numpy nor LLVM.
_HOMES = {
    "Compressor": "incremental",
    "Decompressor": "incremental",
    "MdlzipFile": "file",
    "Model": "analysis.model",
    "compress": "api",
    "decompress": "api",
    "describe": "api",
    "explain": "analysis.explanation",
    "fit": "analysis.model",
    "open": "file",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mdlzip' has no attribute {name!r}")
    return getattr(import_module(f"mdlzip.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
