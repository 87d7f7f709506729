"""A fitted polynomial, in the units of the file."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.polynomial import Polynomial

from mdlzip.analysis.reading import Reading
from mdlzip.arrays import Floats


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats
    polynomial: Polynomial
    noise: float  # The standard deviation that the message states.

    @classmethod
    def of(cls, model: Any, reading: Reading) -> Self:
        raise NotImplementedError

    @property
    def degree(self) -> int:
        return self.polynomial.degree()

    @property
    def coefficients(self) -> list[float]:
        """Of 1, x, x², and so on."""
        return self.polynomial.convert().coef.tolist()

    @property
    def description(self) -> str:
        powers = ["", " x", *(f" x^{power}" for power in range(2, self.degree + 1))]
        terms = [f"{c:.5g}{power}" for c, power in zip(self.coefficients, powers, strict=False)]
        formula = " + ".join(terms).replace("+ -", "- ")
        return f"The best polynomial is y = {formula}, with noise of deviation {self.noise:.3g}."

    def as_dict(self) -> dict[str, Any]:
        return {"degree": self.degree, "coefficients": self.coefficients, "noise": self.noise}
