"""Models of any kind, from their files. Loading one runs none of its code."""

from os import PathLike
from pathlib import Path
from typing import Any

from mdlzip.output.access import Access
from mdlzip.shared.trained import TrainedModel
from mdlzip.shared.trained.file import MAGIC


def load_model(path: str | PathLike[str]) -> Any:
    """What `save` or `mdlzip --train` wrote: a `TrainedModel`, or a fitted `Model`."""
    with Path(path).open("rb") as file:
        return model_from(file.read(), Access.of(file))


def model_from(content: bytes, access: Access | None = None) -> Any:
    if content.startswith(MAGIC):
        return TrainedModel(content, access)
    from mdlzip.analysis.models.saving import loads

    return loads(content, access)
