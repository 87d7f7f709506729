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
    from mdlzip.model_files import load_model
    from mdlzip.shared.function import Predictor
    from mdlzip.shared.trained import TrainedModel, train

__version__ = "1.1.0"

__all__ = [
    "Compressor",
    "Decompressor",
    "MdlzipError",
    "MdlzipFile",
    "Model",
    "Predictor",
    "TrainedModel",
    "compress",
    "decompress",
    "describe",
    "explain",
    "fit",
    "load_model",
    "open",
    "train",
]

# Loaded on first use, so that `mdlzip --help` waits for neither numpy nor LLVM.
_HOMES = {
    "Compressor": "incremental",
    "Decompressor": "incremental",
    "MdlzipFile": "file",
    "Model": "analysis.model",
    "Predictor": "shared.function",
    "TrainedModel": "shared.trained",
    "compress": "api",
    "decompress": "api",
    "describe": "api",
    "explain": "analysis.explanation",
    "fit": "analysis.model",
    "load_model": "model_files",
    "open": "file",
    "train": "shared.trained",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mdlzip' has no attribute {name!r}")
    return getattr(import_module(f"mdlzip.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
