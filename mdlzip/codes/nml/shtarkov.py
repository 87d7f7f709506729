"""The Shtarkov sum C(m, n), exactly: in floats for the price, and in integers for the coder.

Both start from C(1, n) = 1 and C(2, n) = Σ_k n! / ((n − k)! n^k), and go on by Kontkanen and
Myllymäki's recurrence C(j + 2, n) = C(j + 1, n) + (n / j) C(j, n).
"""

from functools import cache
from math import log2

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.coding.reals import ONE, Real, over, plus, real, times
from mdlzip.kernels import kernel, step

_FRACTION_BITS = 40  # Of the terms of C(2, n). Times n ≤ 2^16, they fit in a word.
_CHUNK = 256  # So many values of C(2, r) are computed and kept together.


def complexity_bits(m: int, n: int) -> float:
    """log C(m, n), the regret of every sequence."""
    bits = 0.0
    growth = 1 + float(np.cumprod(np.arange(n, 0, -1) / n).sum()) if m > 1 else 1.0
    for j in range(1, m):  # growth = C(j + 1, n) / C(j, n)
        bits += log2(growth)
        growth = 1 + n / j / growth
    return bits


def table(m: int, n: int) -> Integers:
    """table[j − 1, r] = T(j, r) = C(j, r) · r^r / r! as a real, for j < m and r ≤ n.

    Scaled so, the chance that the first of j + 1 counts is c, given that they sum to r, is
    T(1, c) · T(j, r − c) / T(j + 1, r).
    """
    sums = np.empty((m - 1, n + 1), np.int64)
    if m > 2:
        sums[1] = np.concatenate([_binary_complexities(r) for r in range(0, n + 1, _CHUNK)])[
            : n + 1
        ]
    _fill(sums)
    return sums


@cache
def _binary_complexities(first: int) -> Integers:
    """C(2, r) from r = `first`. Each takes 7√r divisions: too many to repeat for each message."""
    values = np.empty(_CHUNK, np.int64)
    _fill_binary(first, values)
    return values


@step
def _power_of_itself(r: int) -> Real:
    result, square = ONE, real(r)
    while r:
        if r & 1:
            result = times(result, square)
        square = times(square, square)
        r >>= 1
    return result


@step
def _binary_complexity(r: int) -> Real:
    total = term = 1 << _FRACTION_BITS
    factor = r
    while term:
        term = term * factor // r
        total += term
        factor -= 1
    return real(total, -_FRACTION_BITS)


@kernel
def _fill_binary(first: int, values: Integers) -> None:
    for i in range(len(values)):
        values[i] = _binary_complexity(first + i) if first + i else ONE


@kernel
def _fill(sums: Integers) -> None:
    """Any second row comes holding C(2, r)."""
    rows, columns = sums.shape
    for row in range(rows):
        sums[row, 0] = ONE
    factorial = ONE
    for r in range(1, columns):
        factorial = times(factorial, real(r))
        sums[0, r] = over(_power_of_itself(r), factorial)
        if rows > 1:
            sums[1, r] = times(sums[0, r], sums[1, r])
    for j in range(1, rows - 1):
        for r in range(1, columns):
            sums[j + 1, r] = plus(sums[j, r], over(times(sums[j - 1, r], real(r)), real(j)))
