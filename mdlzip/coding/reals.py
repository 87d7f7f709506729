"""Positive real numbers in integer arithmetic, for decoders that need a vast range.

A real is mantissa · 2^(exponent − 30) with 2^30 ≤ mantissa < 2^31, packed into one integer as
exponent · 2^31 + mantissa. Packed reals compare as their values do. Every operation rounds down.
"""

from typing import TypeAlias

from mdlzip.kernels import step

Real: TypeAlias = int

POINT = 30
ONE = 1 << POINT


@step
def mantissa(x: Real) -> int:
    return x & 2 * ONE - 1


@step
def exponent(x: Real) -> int:
    return x >> POINT + 1


@step
def real(value: int, power: int = 0) -> Real:
    """value · 2^power, for 0 < value < 2^62."""
    top = 0
    for shift in (32, 16, 8, 4, 2, 1):
        top += shift if value >> top + shift else 0
    digits = value >> top - POINT if top > POINT else value << POINT - top
    return (top + power << POINT + 1) + digits


@step
def _normalised(digits: int, power: int) -> Real:
    """The real with this exponent and a mantissa that may be one bit too long."""
    excess = digits >> POINT + 1
    return (power + excess << POINT + 1) + (digits >> excess)


@step
def times(x: Real, y: Real) -> Real:
    return _normalised(mantissa(x) * mantissa(y) >> POINT, exponent(x) + exponent(y))


@step
def over(x: Real, y: Real) -> Real:
    return _normalised((mantissa(x) << POINT + 1) // mantissa(y), exponent(x) - exponent(y) - 1)


@step
def plus(x: Real, y: Real) -> Real:
    large, small = max(x, y), min(x, y)
    return _normalised(mantissa(large) + fixed(small, POINT - exponent(large)), exponent(large))


@step
def fixed(x: Real, power: int) -> int:
    """⌊x · 2^power⌋, which must be below 2^62."""
    shift = exponent(x) + power - POINT
    return mantissa(x) << shift if shift >= 0 else mantissa(x) >> min(-shift, POINT + 1)
