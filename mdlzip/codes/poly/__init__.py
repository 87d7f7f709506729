"""Two-part regression: a polynomial and a noise scale, then the residuals.

For n values, degree d, coefficients of w bits and noise σ in units of the last digit,

    L ≈ (d + 1) w  +  n log(σ √(2πe)).

The coefficients are rounded to about σ / √n, so each costs ½ log n bits more than its size needs.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.interface import Code, Fit
from mdlzip.codes.poly.curve import MAX_DEGREE, Curve
from mdlzip.codes.poly.noise import Noise
from mdlzip.codes.poly.regression import candidate_curves
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError

_VALUE_WORK = 100  # A residual, at worst an outlier of several chunks,
_TERM_WORK = 10  # and two long products for each term.


@dataclass(eq=False)
class Poly(Code):
    """Methods that take `units`, from `NumbersView.units`, answer in the file's own terms."""

    curve: Curve
    noise: Noise

    def __post_init__(self) -> None:
        self.order = self.curve.degree

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        if order is not None and order > MAX_DEGREE:
            raise UnsuitableError(f"poly takes degrees up to {MAX_DEGREE}, not {order}")
        x, fits = np.asarray(symbols.shape.x), []
        for curve in dict.fromkeys(candidate_curves(x, symbols.values, order)):
            noise, data_bits = Noise.fit(symbols.values - curve.at(x))
            fits.append(Fit(cls(curve, noise), curve.bits + noise.bits, data_bits))
        return min(fits, key=lambda fit: (fit.bits, fit.model.order))

    def write(self, out: BitWriter) -> None:
        self.curve.write(out)
        self.noise.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        return cls(Curve.read(source), Noise.read(source))

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        self.noise.encode(symbols.values - self.curve.at(np.asarray(symbols.shape.x)), out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        source.budget.spend(shape.n * (_VALUE_WORK + _TERM_WORK * self.curve.degree))
        values = shape.empty()
        self.noise.decode(source, values)
        values += self.curve.at(np.asarray(shape.x))  # Within ±2^62 and ±2^61, so it fits.
        return values

    def function(self, x: Integers, units: tuple[float, float]) -> Chebyshev:
        """The curve over the range of `x`. It stays accurate where powers of x would cancel."""
        lowest, highest = int(x.min()), int(x.max())
        domain = [lowest, highest] if highest > lowest else [lowest - 1, lowest + 1]
        step = 2.0**self.curve.precision * units[1]
        return Chebyshev(np.array(self.curve.coefficients) * step, np.array(domain) * units[0])

    def coefficients(self, x: Integers, units: tuple[float, float]) -> Floats:
        """The curve's coefficients of 1, x, x², …"""
        powers = self.function(x, units).convert(kind=Polynomial).coef
        return np.pad(powers, (0, self.curve.degree + 1 - len(powers)))

    def sigma(self, units: tuple[float, float]) -> float:
        """The standard deviation of the noise, outliers aside."""
        return self.noise.sigma * units[1]
