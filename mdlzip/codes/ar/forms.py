"""The plain forms of a stretch of numbers, and about what each would cost, from running sums."""

from math import e, log2, pi, sqrt
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.kernels import kernel, step

ROUNDING_VARIANCE = 1 / (2 * pi * e)  # With this added, residuals of zero cost zero bits.
_SUM_ERROR = 2e-15  # The share of a running sum that floats cannot vouch for.
_FIXED_BITS = 8  # For the form, the noise, the number of lags and the end of a stream.
_LAG_BITS = 6  # For a first lag, but for the digits of its coefficient.
_PROHIBITIVE_BITS = 1e4


class Form(NamedTuple):
    walks: bool
    terms: int
    lags: tuple[int, ...] = ()


LEVEL, LINE, WALK, DRIFT, REVERTING = FORMS = (
    Form(False, 1),
    Form(False, 2),
    Form(True, 0),
    Form(True, 1),
    Form(False, 1, (1,)),
)


class Sums:
    """Row t holds y[t − 1] and, for all before t, the sums of y, y², t y and (Δy)²."""

    def __init__(self, values: Integers) -> None:
        self._rows = np.zeros((len(values) + 1, 5))
        _accumulate(values, float(values.mean()), self._rows)

    def bits(self, firsts: Integers, stops: Integers) -> Floats:
        """A row for each stretch, and a column for each of FORMS. Value 0 is in no stretch."""
        bits = np.empty((len(FORMS), len(firsts)))
        _estimate(self._rows, firsts, stops, bits)
        return bits.T


@kernel
def _accumulate(values: Integers, mean: float, rows: Floats) -> None:
    for t in range(len(values)):
        y, change = values[t] - mean, float(values[t] - values[max(t - 1, 0)])
        rows[t + 1, 0] = y
        rows[t + 1, 1] = rows[t, 1] + y
        rows[t + 1, 2] = rows[t, 2] + y * y
        rows[t + 1, 3] = rows[t, 3] + y * t
        rows[t + 1, 4] = rows[t, 4] + change * change


@step
def _bits(n: int, squares: float, floor: float, one: float, other: float, terms: int) -> float:
    """For residuals with this sum of squares, and a trend with up to two terms of these sizes."""
    if n <= 2 * terms:  # So few would fit by chance.
        return _PROHIBITIVE_BITS
    variance = max(squares / n, floor) + ROUNDING_VARIANCE
    bits = _FIXED_BITS + n / 2 * log2(variance / ROUNDING_VARIANCE)
    if terms:
        # A term costs ½ log n bits if it is within σ, and a little over a bit for each doubling.
        sizes = (1 + one * one / variance) * (1 + other * other / variance)
        bits += log2(sizes * sqrt(sqrt(sizes)) * (n if terms == 1 else float(n) * n)) / 2
    return bits


@kernel
def _estimate(rows: Floats, firsts: Integers, stops: Integers, bits: Floats) -> None:
    for i in range(len(firsts)):
        first = max(firsts[i], 1)
        stop = max(stops[i], first)
        n, base, last = max(stop - first, 1), rows[first, 0], rows[stop, 0]
        total, changes = rows[stop, 1] - rows[first, 1], rows[stop, 4] - rows[first, 4]
        mean, floor = total / n, _SUM_ERROR * rows[stop, 2] / sqrt(n)
        squares = rows[stop, 2] - rows[first, 2] - total * mean
        tilt = rows[stop, 3] - rows[first, 3] - total * (first + stop - 1) / 2
        slope = 12 * tilt / max(n * (float(n) * n - 1), 1)
        drift = (last - base) / n
        of_changes = changes - n * drift * drift
        # The values one step earlier: their own squares, and their products with these.
        earlier = squares + (base - mean) ** 2 - (last - mean) ** 2 - n * drift * drift
        products = (squares + earlier - of_changes) / 2
        a = products / max(earlier, ROUNDING_VARIANCE)
        change_floor = _SUM_ERROR * rows[stop, 4] / sqrt(n)

        bits[0, i] = _bits(n, squares, floor, mean - base, 0.0, 1)
        bits[1, i] = _bits(n, squares - slope * tilt, floor, mean - base, slope * n / 2, 2)
        bits[2, i] = _bits(n, changes, change_floor, 0.0, 0.0, 0)
        bits[3, i] = _bits(n, of_changes, change_floor, drift, 0.0, 1)
        level = (1 - a) * (mean - base) + a * drift
        bits[4, i] = _LAG_BITS + _bits(n, squares - a * products, floor, level, 0.0, 2)
