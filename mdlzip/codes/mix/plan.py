"""A recipe as the kernel wants it, and the hashing of its contexts."""

from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, u64
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.codes.mix.feature import FEATURES
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.recipe import Recipe
from mdlzip.kernels import step
from mdlzip.kernels.vectors import Vector, load

# Odd multipliers that make a hash of features: one row a feature, and one to tell lanes apart.
_MULTIPLIERS = np.array(
    [pow(0x9E3779B1, (i + 1) ** 2, 2**32 - 5) | 1 for i in range((FEATURES + 1) * LANES)], np.uint32
).reshape(-1, LANES)


class Hashing(NamedTuple):
    features: Integers  # Those used,
    multipliers: Integers  # and a row for each, 0 in the lanes that leave it out.


class Plan(NamedTuple):
    nodes: Integers
    contexts: int
    used: int
    hashing: Hashing
    sizes: Integers
    shifts: Integers
    selector: int
    guess_confidence: int
    final_rate: int
    early_rate: int
    belief_rate: int
    calibration_rate: int


def hashing_for(contexts: tuple[int, ...]) -> Hashing:
    masks = np.zeros(LANES, np.int64)
    masks[: len(contexts)] = contexts
    holds = (masks >> np.arange(FEATURES)[:, None] & 1).astype(np.uint32)
    features = np.flatnonzero(holds.any(axis=1))
    return Hashing(features, np.append((_MULTIPLIERS[:-1] * holds)[features], _MULTIPLIERS[-1]))


def plan_for(recipe: Recipe, decisions: Decisions) -> Plan:
    tuning = recipe.tuning
    return Plan(
        decisions.nodes.ravel(),
        len(recipe.contexts),
        reduce(or_, recipe.contexts, 1 << tuning.selector),
        hashing_for(recipe.contexts),
        np.array([recipe.stride, tuning.period]),
        np.array([tuning.short_shift, tuning.long_shift]) + 1,
        tuning.selector,
        4 * tuning.guess_class + 4,
        4 * tuning.final_rate,
        16 * tuning.early_rate,
        tuning.belief_rate + 2,
        8 * tuning.calibration_rate,
    )


@step
def context_hashes(hashing: Hashing, known: Integers) -> Vector:
    hashes = load(hashing.multipliers, len(hashing.features) * LANES, LANES)
    for row in range(len(hashing.features)):
        value = np.uint32(known[u64(hashing.features[row])])
        hashes = hashes + load(hashing.multipliers, row * LANES, LANES) * value
    return hashes
