"""Classes and networks, as `explain` shows them and `fit` gives them."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mdlzip.analysis.inputs.again import labels_again
from mdlzip.analysis.inputs.cells import Cells, is_table
from mdlzip.analysis.inputs.content import open_content
from mdlzip.analysis.inputs.options import ReadOptions
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.inputs.table import FileTable, FrameTable, Table
from mdlzip.analysis.report.typesetting import Passage
from mdlzip.analysis.structures.base import Structure, is_in_time
from mdlzip.analysis.tables import pictures, text
from mdlzip.analysis.tables.joint import Joint, normalised
from mdlzip.analysis.tables.variables import Variable, point_variables
from mdlzip.analysis.wording import counted, listed, shown
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.mixture.fitting import fit_alone, fit_columns
from mdlzip.codes.mixture.walk import Rows
from mdlzip.codes.network.plan import MAX_LEVELS
from mdlzip.coding.siblings import Column, Siblings
from mdlzip.errors import MdlzipError
from mdlzip.text.schema import read_schema

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A number is predicted from so many points, spread anew each time over those not ruled out.
_POINTS, _ZOOMS, _RULED_OUT = 48, 3, 1e-4


class RowStructure(Structure):
    """Each method takes new `data` of the same columns, or else works on the fitted rows."""

    @cached_property
    def joint(self) -> Joint:
        """For several columns, that is the `model`."""
        model = self.model
        return model if isinstance(model, Joint) else Joint.of_reading(self.reading, model)

    def codelength(self, data: Any, **options: Any) -> float:
        """The price of new rows in bits. Where numbers are missing is not charged for."""
        return float(self._on(data, options).row_bits().sum())

    def predict(self, column: Hashable, data: Any = None, **options: Any) -> Any:
        """From the other columns, each row's likeliest label in a list, or its mean in an array."""
        variables = self.joint.variables
        index = next((i for i, v in variables.items() if str(v.name) == str(column)), None)
        if index is None or self.joint.sequences:
            names = listed([variable.name for variable in variables.values()])
            raise MdlzipError(
                f"predict takes a table's column that varies, not {column!r}: {names}"
            )
        joint, fitted = self._on(data, options, index).around(index), variables[index]
        rows = len(joint.variables[index].values)

        def chances(candidates: Integers) -> Floats:
            """For candidates[row, which]."""
            trials = (
                replace(fitted, values=v.copy(), known=np.ones(rows, np.bool)) for v in candidates.T
            )
            bits = [
                replace(joint, variables=joint.variables | {index: v}).row_bits() for v in trials
            ]
            return normalised(np.column_stack(bits))

        if fitted.labels is not None:
            codes = [code for code, label in enumerate(fitted.labels) if label is not None]
            if len(codes) > MAX_LEVELS:
                raise MdlzipError(
                    f"{shown(column)} has over {MAX_LEVELS} labels: too many to predict"
                )
            best = chances(np.tile(codes, (rows, 1))).argmax(axis=1)
            return [fitted.labels[codes[place]] for place in best]
        low, high = (np.full(rows, end * 1.0) for end in (fitted.values.min(), fitted.values.max()))
        for _ in range(_ZOOMS):
            points, step = np.linspace(low, high, _POINTS, axis=1, retstep=True)
            weights = chances(np.rint(points).astype(np.int64))
            likely = np.where(weights > _RULED_OUT, points, np.nan)
            low, high = np.nanmin(likely, axis=1) - step, np.nanmax(likely, axis=1) + step
        return (weights * points).sum(axis=1) * fitted.unit

    def _on(self, data: Any, given: dict[str, Any], unread: int | None = None) -> Joint:
        """The same models with other rows, which need not have the column `unread`."""
        joint = self.joint
        if data is None:
            return joint
        if joint.sequences:
            (fitted,) = joint.variables.values()
            found = labels_again(
                data, self.reading.convention, given, list(map(str, fitted.labels or ()))
            )
            variable = fitted.like(Cells(None, found.symbols.values, list(found.labels)))
            return Joint({0: variable}, joint.models, Rows.of(found.symbols.shape))
        table = _table(data, replace(self.reading.convention.options, **given), joint.variables)
        if not table.rows:
            raise MdlzipError("there is no data: the table has no rows")
        table.refuse_long_rows()
        blank = Cells(None, np.full(table.rows, -1), [])
        variables = {
            index: v.like(blank if index == unread else table.column(table.place(v.name)))
            for index, v in joint.variables.items()
        }
        return replace(joint, variables=variables)


class Classes(RowStructure):
    """They are numbered from 0, the largest first."""

    keys = ("mixture",)

    @classmethod
    def suits(cls, reading: Reading) -> bool:
        return is_in_time(reading) if reading.numeric else reading.sequences > 1

    @classmethod
    def of_points(cls, reading: Reading) -> tuple[Self, float]:
        """Classes in x and y together, and the bits that they leave for y once x is paid for."""
        variables = dict(enumerate(point_variables(reading)))
        siblings = Siblings([Column(0, reading.symbols.shape.n)] * len(variables))
        siblings.values.update({index: v.values for index, v in variables.items()})
        fits = fit_columns(siblings, list(variables))
        y_bits = sum(fit.bits for fit in fits.values()) - fit_alone(siblings, 0).bits
        return cls(reading, Joint(variables, {i: fit.model for i, fit in fits.items()})), y_bits

    @property
    def classes(self) -> int:
        return len(self.shares)

    @property
    def shares(self) -> Floats:
        return self.joint.shares

    @property
    def is_empty(self) -> bool:
        return self.classes == 1

    @property
    def meaning(self) -> str:
        if self.joint.is_one_peak:
            return "one peak that is not normal"
        return "one class" if self.is_empty else f"{self.classes} classes"

    def classify(self, data: Any = None, **options: Any) -> Integers:
        """Each row's likeliest class."""
        return np.asarray(self.posterior(data, **options).argmax(axis=1))

    def posterior(self, data: Any = None, **options: Any) -> Floats:
        """The probability of each class, for each row."""
        return self._on(data, options).posterior()

    def passages(self) -> list[Passage]:
        return ["A mixture finds just one class."] if self.is_empty else text.classes(self.joint)

    def as_dict(self) -> dict[str, Any]:
        return {"mixture": self.joint.classes_as_dict()}

    def records(self) -> list[dict[str, Any]]:
        names = "class", "column", "parameter", "value"
        return [dict(zip(names, row, strict=True)) for row in text.parameters(self.joint)]

    def draw(self, axes: "Axes") -> None:
        pictures.classes(axes, self.joint)


class Graph(RowStructure):
    keys = ("network",)

    @classmethod
    def suits(cls, reading: Reading) -> bool:
        return reading.table is not None

    @property
    def arcs(self) -> list[tuple[Hashable, Hashable]]:
        """Each as the names of a parent and its child."""
        return self.joint.arcs

    @property
    def is_empty(self) -> bool:
        return not self.arcs

    @property
    def meaning(self) -> str:
        return counted(len(self.arcs), "arc") if self.arcs else "no arcs"

    def passages(self) -> list[Passage]:
        return ["A network finds no arc."] if self.is_empty else text.network(self.joint)

    def as_dict(self) -> dict[str, Any]:
        return {"network": self.joint.network_as_dict()}

    def records(self) -> list[dict[str, Any]]:
        return [{"parent": parent, "child": child} for parent, child in self.arcs]

    def draw(self, axes: "Axes") -> None:
        pictures.graph(axes, self.joint)


def _table(data: Any, options: ReadOptions, variables: dict[int, Variable]) -> Table:
    """A list of numbers stands for the only column."""
    if content := open_content(data):
        header = options.header is not False if len(variables) > 1 else options.header
        return FileTable(read_schema(content.data, options.mark or None, header))
    if not is_table(data) and len(variables) != 1:
        raise MdlzipError(f"a table is needed, not {type(data).__name__}")
    return FrameTable(data if is_table(data) else {v.name: data for v in variables.values()})
