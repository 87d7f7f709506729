"""From a model's weights to the coder's integer intervals."""

import numpy as np
from numpy.typing import DTypeLike

from mdlzip.arrays import Integers, i64
from mdlzip.coding.range_coder import TOTAL
from mdlzip.kernels import kernel, step


def intervals_for(weights: Integers, dtype: DTypeLike = np.int64) -> Integers:
    """The bounds that `accumulate` gives, along the last axis of `weights`."""
    *others, m = weights.shape
    bounds = np.empty((*others, m + 1), dtype)
    accumulate_rows(weights.reshape(-1, m), bounds.ravel())
    return bounds


@kernel
def accumulate_rows(weights: Integers, cumulative: Integers) -> None:
    """`cumulative` is flat, and gets one more bound for each row than that has weights."""
    for row in range(len(weights)):
        accumulate(weights[row], cumulative[row * (weights.shape[1] + 1) :])


@step
def accumulate(weights: Integers, cumulative: Integers) -> None:
    """Start `cumulative` with the bounds of an interval for each weight, from 0 to TOTAL.

    A weight of zero gets an empty interval. The others get one unit each and share the rest in
    proportion. The weights sum to at least 1 and to less than 2^39.
    """
    total = present = 0
    for weight in weights:
        total += i64(weight)
        present += 1 if weight > 0 else 0
    shared = TOTAL - present
    below = units = 0
    cumulative[0] = 0
    for s in range(len(weights)):
        if weights[s] > 0:
            below += i64(weights[s])
            units += 1
            cumulative[s + 1] = below * shared // total + units
        else:
            cumulative[s + 1] = cumulative[s]
