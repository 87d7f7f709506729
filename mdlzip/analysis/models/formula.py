"""A polynomial written so that it evaluates to the fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, log10
from typing import Self

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.polynomial.polynomial import polyval

from mdlzip.arrays import Floats

_FEWEST_DIGITS, _PLAIN_DIGITS, _MOST_DIGITS = 3, 6, 17
_CHECKED_POINTS = 1025


@dataclass(frozen=True)
class Powers:
    """Σ coefficients[j] t^j, where t = (x − centre) / scale."""

    coefficients: list[float]
    centre: float = 0
    scale: float = 1

    @classmethod
    def of(cls, curve: Chebyshev, centre: float = 0, scale: float = 1) -> Self:
        in_t = Chebyshev(curve.coef, (curve.domain - centre) / scale)
        with np.errstate(all="ignore"):
            powers = in_t.convert(kind=Polynomial).coef
        return cls(np.pad(powers, (0, len(curve.coef) - len(powers))).tolist(), centre, scale)

    @classmethod
    def centred(cls, curve: Chebyshev) -> Self:
        """About a round x near the middle, with t about ±1 at the ends, where no terms cancel."""
        low, high = curve.domain.tolist()
        digits = -floor(log10((high - low) / 4))
        return cls.of(curve, round((low + high) / 2, digits), round((high - low) / 2, digits))

    def rounded(self, digits: int) -> "Powers":
        coefficients = [float(f"{c:.{digits}g}") for c in self.coefficients]
        return Powers(coefficients, self.centre, self.scale)

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(polyval((x - self.centre) / self.scale, self.coefficients))

    def __str__(self) -> str:
        t = f"(x + {_exact(-self.centre)})" if self.centre else "x"
        t = t if self.scale == 1 else f"({t} / {_exact(self.scale)})"
        powers = ["", f" {t}", *(f" {t}^{power}" for power in range(2, len(self.coefficients)))]
        terms = [_exact(c) + power for c, power in zip(self.coefficients, powers, strict=False)]
        return " + ".join(terms).replace("+ -", "- ")


def shortest_formula(curve: Chebyshev, tolerance: float) -> Powers:
    """The plainest spelling that stays within `tolerance` of the curve, over its range of x."""
    x, y = curve.linspace(_CHECKED_POINTS)
    for powers in _spellings(curve):
        if np.abs(powers(x) - y).max() <= tolerance:
            break
    return powers


def _spellings(curve: Chebyshev) -> Iterator[Powers]:
    centred = Powers.centred(curve)
    yield from map(Powers.of(curve).rounded, range(_FEWEST_DIGITS, _PLAIN_DIGITS + 1))
    for powers in Powers.of(curve, centred.centre), centred:
        yield from map(powers.rounded, range(_FEWEST_DIGITS, _MOST_DIGITS + 1))


def _exact(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
