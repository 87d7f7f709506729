"""A fitted polynomial, in the units of the file."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.polynomial import Chebyshev

from mdlzip.analysis.reading import Reading
from mdlzip.arrays import Floats
from mdlzip.codes.poly import Poly
from mdlzip.views.numbers import NumbersView


@dataclass(frozen=True, eq=False)
class FittedCurve:
    x: Floats
    y: Floats
    polynomial: Chebyshev
    coefficients: list[float]  # Of 1, x, x², and so on.
    noise: float  # The standard deviation that the message states.

    @classmethod
    def of(cls, model: Poly, reading: Reading) -> Self:
        side = reading.stages[-1].side
        x, y = NumbersView.points(reading.symbols, side)
        units, at = NumbersView.units(side), np.asarray(reading.symbols.shape.x)
        coefficients = model.coefficients(at, units).tolist()
        return cls(x, y, model.function(at, units), coefficients, model.sigma(units))

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def description(self) -> str:
        powers = ["", " x", *(f" x^{power}" for power in range(2, self.degree + 1))]
        terms = [f"{c:.5g}{power}" for c, power in zip(self.coefficients, powers, strict=False)]
        formula = " + ".join(terms).replace("+ -", "- ")
        return f"The best polynomial is y = {formula}, with noise of deviation {self.noise:.3g}."

    def as_dict(self) -> dict[str, Any]:
        return {"degree": self.degree, "coefficients": self.coefficients, "noise": self.noise}
