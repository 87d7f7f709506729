"""Logistic mixing: a weighted sum of log odds, learnt by gradient descent, then calibrated.

Log odds are in 1/256 of a nat, probabilities in 1/65536, and weights in 2^−20.
"""

from itertools import accumulate

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.mix.histories import LANES
from mdlzip.kernels import step
from mdlzip.kernels.vectors import Vector, aligned_zeros, load, store, total

MAX_ODDS = 3071
SET = 3 * LANES  # Weights in a set: one for each input.
SETS = 1 + 3 * 256
KNOTS = 32  # Room for one calibration curve, which has 25.

Inputs = tuple[Vector, Vector, Vector]
Chosen = tuple[int, ...]

# 2^32 e^(−x/256), from integers alone.
_DECAY = accumulate(range(MAX_ODDS), lambda e, _: e * 4278222805 >> 32, initial=1 << 32)
_UPPER = [min((1 << 48) // ((1 << 32) + e), 65535) for e in _DECAY]
_SQUASH = np.array([65536 - p for p in _UPPER[:0:-1]] + _UPPER, np.uint16)
STRETCH = (_SQUASH.searchsorted(np.arange(8, 65536, 16)) - MAX_ODDS).astype(np.int16)


def new_weights(contexts: int) -> Integers:
    """The first set, which always counts, starts as an average. The others are corrections."""
    weights = aligned_zeros(SETS * SET, np.int32)
    weights[:LANES] = (5 << 19) // (contexts + 2)
    return weights


@step
def _bounded(odds: int) -> int:
    return min(max(odds, -MAX_ODDS), MAX_ODDS)


@step
def squash(odds: int) -> int:
    return i64(_SQUASH[u64(_bounded(odds) + MAX_ODDS)])


@step
def mix(weights: Integers, chosen: Chosen, inputs: Inputs) -> int:
    """The log odds under the sum of the chosen sets."""
    first, second, third = inputs
    products = _summed(weights, chosen, 0) * first + _summed(weights, chosen, LANES) * second
    return _bounded(total(products + _summed(weights, chosen, 2 * LANES) * third) >> 14)


@step
def _summed(weights: Integers, chosen: Chosen, part: int) -> Vector:
    summed = load(weights, chosen[0] * SET + part, LANES)
    for place in range(1, len(chosen)):
        summed = summed + load(weights, chosen[place] * SET + part, LANES)
    return summed >> 6


@step
def train(weights: Integers, chosen: Chosen, inputs: Inputs, error: int) -> None:
    """Move the chosen sets down the gradient. `error` is already times the learning rate."""
    first, second, third = inputs
    _add(weights, chosen, 0, first * np.int32(error) + 2048 >> 12)
    _add(weights, chosen, LANES, second * np.int32(error) + 2048 >> 12)
    _add(weights, chosen, 2 * LANES, third * np.int32(error) + 2048 >> 12)


@step
def _add(weights: Integers, chosen: Chosen, part: int, change: Vector) -> None:
    for which in chosen:
        store(weights, which * SET + part, load(weights, which * SET + part, LANES) + change)


@step
def calibrated(curves: Integers, curve: int, odds: int) -> int:
    """The final probability: `odds` plus a correction that is straight between knots."""
    knot, beyond = _place(curve, odds)
    correction = i64(curves[knot]) * (256 - beyond) + i64(curves[knot + u64(1)]) * beyond
    return squash(odds + (correction >> 13))


@step
def calibrate(curves: Integers, curve: int, odds: int, error: int) -> None:
    knot, beyond = _place(curve, odds)
    for at, share in ((knot, 256 - beyond), (knot + u64(1), beyond)):
        curves[at] = min(max(i64(curves[at]) + (error * share + (1 << 20) >> 21), -32768), 32767)


@step
def _place(curve: int, odds: int) -> tuple[int, int]:
    return u64(curve * KNOTS + (odds + MAX_ODDS >> 8)), odds + MAX_ODDS & 255
