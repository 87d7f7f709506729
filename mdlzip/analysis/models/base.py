"""What every fitted model has."""

from abc import abstractmethod
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from mdlzip.analysis.inputs.options import Convention
from mdlzip.analysis.report.typesetting import Passage, to_html, to_text
from mdlzip.analysis.wording import shown
from mdlzip.output.access import Access
from mdlzip.output.files import named_file
from mdlzip.shared.interface import Shareable


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shareable):
    """A chain, a tree or a curve, as `fit` or `Model.load` gives it."""

    convention: Convention
    notes: list[str]  # On how its data was read.
    access: Access | None  # That of its data's file, which a saved copy does not exceed.

    @abstractmethod
    def codelength(self, data: Any, **options: Any) -> float:
        """The price of new data in bits. It is read as the fitted data was, but for `options`."""

    @abstractmethod
    def to_frame(self) -> Any:
        """The parameters as a tidy pandas DataFrame."""

    @abstractmethod
    def _passages(self) -> list[Passage]: ...

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON. Its labels must be strings, numbers or booleans."""
        content = self.tobytes()
        with named_file(Path(path), self.access, overwrite=True) as file:
            file.write(content)

    def tobytes(self) -> bytes:
        """What `save` writes."""
        from mdlzip.analysis.models.saving import dumps  # It imports every kind of model.

        return dumps(self).encode()

    @staticmethod
    def load(path: str | PathLike[str]) -> Any:
        from mdlzip.analysis.models.saving import loads

        with Path(path).open("rb") as file:
            return loads(file.read(), Access.of(file))

    def __str__(self) -> str:
        return to_text([*self._passages(), *map(shown, self.notes)])

    def _repr_html_(self) -> str:
        return to_html([*self._passages(), *map(shown, self.notes)])
