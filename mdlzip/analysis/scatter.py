"""The points around a fitted curve: which lie far out, and whether they remember each other."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from mdlzip.analysis.inputs.series import autocorrelation
from mdlzip.analysis.models.curve import CurveModel
from mdlzip.arrays import Floats, Integers

_LISTED_OUTLIERS = 100
_SIGMAS = 3  # A smaller correlation may well be chance.


@dataclass(frozen=True, eq=False)
class Scatter:
    model: CurveModel
    x: Floats
    y: Floats
    outliers: Integers  # The points that the message sends apart from the noise.

    @cached_property
    def correlations(self) -> tuple[float, float] | None:
        """Of neighbours in x: that of the y's, and that of the residuals. None if x's repeat."""
        rows = np.delete(np.arange(len(self.x)), self.outliers)
        rows = rows[self.x[rows].argsort()]
        x, y = self.x[rows], self.y[rows]
        if len(x) < 2 or not np.diff(x).all():
            return None
        return autocorrelation(y), autocorrelation(self.model.residuals(x, y).astype(float))

    def surprises(self) -> Floats:
        """The residuals in the order of the rows, with 0 for the outliers and for mere rounding."""
        residuals = self.model.residuals(self.x, self.y).astype(float)
        residuals[self.outliers] = 0
        return residuals * (self.model.noise > self.model.unit / 2)

    @property
    def has_memory(self) -> bool:
        if not (self.correlations and self.model.noise):
            return False
        return abs(self.correlations[1]) * sqrt(len(self.x)) > _SIGMAS

    def as_dict(self) -> dict[str, Any]:
        listed = self.outliers[:_LISTED_OUTLIERS].tolist()
        of_y, of_residuals = self.correlations or (None, None)
        return self.model.as_dict() | {
            "outliers": [{"x": float(self.x[at]), "y": float(self.y[at])} for at in listed],
            "autocorrelation": of_y,
            "residual_autocorrelation": of_residuals,
        }
