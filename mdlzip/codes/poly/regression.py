"""The search for a curve: least squares in floats, which only guide the encoder."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import e, log2, pi, sqrt
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.chebyshev import chebval, chebvander
from numpy.typing import NDArray

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.poly.curve import FINEST, MAX_DEGREE, WIDTH_BITS, Curve

_CHUNK = 4096  # Points are factored so many at a time, and screened on so many.
_OUTLIER_SIGMAS = 6  # About where the normal's table ends and the escape takes over.
_NEIGHBOURS = 3
_SCREENING_ROUNDS = 8
_CLOSE_BITS = 12  # How far a degree's estimate may be from its price.
_ROUNDING_VARIANCE = 1 / (2 * pi * e)  # With this added, residuals of zero cost zero bits.


def candidate_curves(x: Integers, y: Integers, degree: int | None) -> Iterator[Curve]:
    """The curves worth pricing, fitted with and without the outliers. There is at least one."""
    span = max(int(x.max()) - int(x.min()), 1)
    t = (x - x.min()) * (2 / span) - 1
    stride = len(t) // _CHUNK | 1
    rough, sigma = _robust_fit(t[::stride], y[::stride].astype(float))
    errors = (np.abs(y[chunk] - chebval(t[chunk], rough)) for chunk in _chunks(len(t)))
    inliers = np.concatenate([error <= _OUTLIER_SIGMAS * sigma for error in errors])
    # All the points can reveal a few more terms than a sample of them does.
    highest = MAX_DEGREE if stride == 1 else min(len(rough) + 4, MAX_DEGREE)
    for kept in [inliers] if inliers.all() else [np.ones_like(inliers), inliers]:
        squares = LeastSquares.of(t, y, kept, highest if degree is None else degree)
        close = squares.estimated_bits <= squares.estimated_bits.min() + _CLOSE_BITS
        for chosen in np.flatnonzero(close).tolist() if degree is None else [degree]:
            yield squares.curve(chosen)


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The fits of every degree at once, from the QR factors of the Chebyshev polynomials and y."""

    n: int
    triangle: Floats  # R, for the degrees that the x's can tell apart.
    projections: Floats  # Qᵀy.
    residual_squares: Floats  # For each degree.

    @classmethod
    def of(cls, t: Floats, y: Floats | Integers, kept: NDArray[np.bool], highest: int) -> Self:
        n = int(kept.sum())
        factor: Floats = np.zeros((highest + 2, highest + 2))
        for chunk in _chunks(len(t)):
            rows = np.column_stack((chebvander(t[chunk], highest), y[chunk]))[kept[chunk]]
            factor = np.asarray(np.linalg.qr(np.vstack((rows, factor)), mode="r"))
        distinct = np.abs(factor.diagonal()[:-1]) > 1e-9 * sqrt(n)
        terms = int(distinct.cumprod().sum())
        left_over = (factor[::-1, -1] ** 2).cumsum()[::-1]
        return cls(n, factor[:terms, :terms], factor[:terms, -1], left_over[1 : terms + 1])

    @cached_property
    def solutions(self) -> Floats:
        """Column d holds the coefficients of the fit of degree d."""
        return (np.linalg.inv(self.triangle) * self.projections).cumsum(axis=1)

    @cached_property
    def steps(self) -> Floats:
        """For each degree, the step at which one more bit a coefficient saves one bit of data."""
        return np.sqrt(24 * (self.residual_squares / self.n + _ROUNDING_VARIANCE) / self.n)

    @cached_property
    def estimated_bits(self) -> Floats:
        """The total for each degree, near enough to rule most out."""
        degrees = np.arange(len(self.steps))
        sizes = np.log2(1 + 2 * np.abs(self.solutions) / self.steps)
        widths = sizes[1:].max(axis=0, initial=0) + 1
        curve_bits = sizes[0] + 2 * np.log2(degrees + 1) + degrees * widths
        return curve_bits + WIDTH_BITS * (degrees > 0) + self._data_bits(self.residual_squares)

    def curve(self, degree: int) -> Curve:
        """The fit of this degree, at the precision that pays."""
        for fitted in range(min(degree, len(self.steps) - 1), -1, -1):
            near = max(round(log2(self.steps[fitted])), FINEST + 1)
            rounded = [self._round(fitted, degree, near + shift) for shift in (-1, 0, 1, 2)]
            if valid := [(bits, curve) for bits, curve in rounded if curve.spare_bits >= 0]:
                return min(valid, key=lambda priced: priced[0])[1]
        return Curve(0, (round(self.solutions[0, 0]),) + (0,) * degree)

    def _round(self, fitted: int, degree: int, precision: int) -> tuple[float, Curve]:
        """Round from the highest term down, and let the lower terms make up for each error."""
        left, step = self.projections[: fitted + 1].copy(), 2.0**precision
        coefficients = [0] * (degree + 1)
        for j in range(fitted, -1, -1):
            coefficients[j] = round(left[j] / self.triangle[j, j] / step)
            left -= self.triangle[: fitted + 1, j] * (coefficients[j] * step)
        curve = Curve(precision, tuple(coefficients))
        return curve.bits + float(
            self._data_bits(self.residual_squares[fitted] + left @ left)
        ), curve

    def _data_bits(self, squares: Floats) -> Floats:
        return self.n / 2 * np.log2(1 + squares / self.n / _ROUNDING_VARIANCE)


def _chunks(n: int) -> Iterator[slice]:
    return (slice(at, at + _CHUNK) for at in range(0, n, _CHUNK))


def _robust_fit(t: Floats, y: Floats) -> tuple[Floats, float]:
    """Chebyshev coefficients and a σ that outliers do not sway.

    It starts from the points that are most like their neighbours, and refits on those near it.
    """
    by_t = t.argsort(kind="stable")
    t, y = t[by_t], y[by_t]
    windows = sliding_window_view(np.pad(y, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1)
    oddness = np.abs(y - np.sort(windows, axis=1)[:, _NEIGHBOURS])
    inliers = oddness <= np.sort(oddness)[len(y) * 4 // 5]
    for _ in range(_SCREENING_ROUNDS):
        squares = LeastSquares.of(t, y, inliers, min(MAX_DEGREE, len(y) // 3))
        degree = squares.estimated_bits.argmin()
        coefficients = squares.solutions[: degree + 1, degree]
        errors = np.abs(y - chebval(t, coefficients))
        sigma = max(1.48 * np.sort(errors)[len(y) // 2], 0.5)
        inliers, before = errors <= _OUTLIER_SIGMAS * sigma, inliers
        if (inliers == before).all():
            break
    return coefficients, sigma
