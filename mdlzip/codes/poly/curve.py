"""A polynomial that evaluates to the same integers on every machine.

It is a sum of Chebyshev polynomials over the range of x. They stay within ±1 and are nearly
orthogonal, so one precision suits every coefficient and no two need to cancel.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, i64
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits, natural_bits
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step

MAX_DEGREE = 24
FINEST = -24  # The lowest precision.
SIZE_BITS = 56  # Each coefficient is below 2^56, both as written and times 2^precision.
WIDTH_BITS = 6

_ONE_BITS = 60  # Numbers within ±1 are held times 2^60.
_HALF_BITS = _ONE_BITS // 2


@dataclass(frozen=True)
class Curve:
    """f(x) = 2^precision × Σ coefficients[j] T_j(t), where t runs from −1 to 1 over the x's."""

    precision: int
    coefficients: tuple[int, ...]

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def spare_bits(self) -> int:
        """How often the coefficients could double. A valid curve's is not negative."""
        return SIZE_BITS - max(map(abs, self.coefficients)).bit_length() - max(self.precision, 0)

    @property
    def bits(self) -> int:
        stated = natural_bits(fold(self.precision)) + natural_bits(fold(self.coefficients[0]))
        others = WIDTH_BITS + self.degree * self._width if self.degree else 0
        return gamma_bits(self.degree + 1) + stated + others

    @property
    def _width(self) -> int:
        return max(map(fold, self.coefficients[1:])).bit_length()

    def write(self, out: BitWriter) -> None:
        """The constant has its own length, so that an offset in y costs the others nothing."""
        out.gamma(self.degree + 1)
        out.natural(fold(self.precision))
        out.natural(fold(self.coefficients[0]))
        if self.degree:
            out.uint(self._width, WIDTH_BITS)
            for coefficient in self.coefficients[1:]:
                out.uint(fold(coefficient), self._width)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        source.field("degree")
        degree = source.gamma(MAX_DEGREE + 1) - 1
        source.field("precision")
        precision = unfold(source.natural(2 * SIZE_BITS))
        source.field("coefficients")
        constant = source.natural(2 << SIZE_BITS)
        width = source.uint(WIDTH_BITS) if degree else 0
        folded = [constant, *(source.uint(width) for _ in range(degree))]
        curve = cls(precision, tuple(map(unfold, folded)))
        if precision < FINEST or curve.spare_bits < 0:
            raise DamagedError("the polynomial's coefficients are out of range")
        source.explain(lambda: f"Chebyshev terms {list(curve.coefficients)} times 2^{precision}")
        return curve

    def at(self, x: Integers) -> Integers:
        """f at each of `x`, rounded."""
        fraction_bits = min(-FINEST, self.spare_bits - min(self.precision, 0))
        scaled = np.array(self.coefficients, np.int64) << fraction_bits + self.precision
        lowest = int(x.min())
        span = int(x.max()) - lowest
        reciprocal = (1 << _ONE_BITS + span.bit_length()) // span if span else 0
        to_unit = lowest, span, _ONE_BITS - span.bit_length(), reciprocal
        out = np.empty(len(x), np.int64)
        _evaluate(scaled, fraction_bits, x, to_unit, out)
        return out


@step
def _times(a: int, b: int) -> int:
    """⌊ab / 2^60⌋ exactly, for a and b within ±2^61."""
    low_mask = (1 << _HALF_BITS) - 1
    a_high, a_low, b_high, b_low = a >> _HALF_BITS, a & low_mask, b >> _HALF_BITS, b & low_mask
    middle = a_high * b_low + a_low * b_high + (a_low * b_low >> _HALF_BITS)
    return a_high * b_high + (middle >> _HALF_BITS)


@kernel
def _evaluate(
    scaled: Integers,
    fraction_bits: int,
    x: Integers,
    to_unit: tuple[int, int, int, int],
    out: Integers,
) -> None:
    lowest, span, shift, reciprocal = to_unit
    for i in range(len(x)):
        t = _times(2 * (x[i] - lowest) - span << shift, reciprocal)
        total, before, chebyshev = scaled[0], i64(1 << _ONE_BITS), t
        for j in range(1, len(scaled)):
            total += _times(scaled[j], chebyshev)
            before, chebyshev = chebyshev, 2 * _times(t, chebyshev) - before
        out[i] = total + (1 << fraction_bits >> 1) >> fraction_bits
