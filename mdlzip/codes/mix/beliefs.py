"""From each lane's history to the mixer's inputs, by way of what has followed such a history.

A belief is the probability of a yes. `lanes` is one strand's scratch, a column for each lane.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.codes.mix.histories import HISTORIES, LANES, NEXT, ONE_SIDED
from mdlzip.codes.mix.mixer import STRETCH, Inputs
from mdlzip.kernels import step
from mdlzip.kernels.vectors import load, store, total, where

BUCKETS, STATES, _BELIEFS, _ODDS, SCRATCH = (row * LANES for row in range(5))

_MATCH = LANES - 1
_ONE = 1 << 22


def _first_beliefs() -> Integers:
    beliefs = np.full((LANES, 256), _ONE // 2, np.int32)
    for number, (noes, yeses, _) in enumerate(HISTORIES):
        doubt = 10 if noes and yeses else 3
        beliefs[:_MATCH, number] = _ONE * (25 * yeses + doubt) // (25 * (noes + yeses) + 2 * doubt)
    wrong = 2 * _ONE // (5 + np.arange(1, 128) // 4)
    beliefs[_MATCH, 2::2], beliefs[_MATCH, 3::2] = wrong, _ONE - wrong
    return beliefs.ravel()


FIRST_BELIEFS = _first_beliefs()


@step
def consult(
    beliefs: Integers, table: Bytes, lanes: Integers, contexts: int, slot: int, match_state: int
) -> None:
    """Look up each lane's history, its belief, and that as log odds."""
    for lane in range(contexts):
        believe(beliefs, lanes, lane, i64(table[u64(i64(lanes[BUCKETS + lane]) + slot)]))
    believe(beliefs, lanes, _MATCH, match_state)


@step
def believe(beliefs: Integers, lanes: Integers, lane: int, history: int) -> None:
    belief = i64(beliefs[u64(256 * lane + history)])
    lanes[STATES + lane] = history
    lanes[_BELIEFS + lane] = belief
    lanes[_ODDS + lane] = STRETCH[u64(belief >> 10)]


@step
def inputs_of(lanes: Integers) -> tuple[Inputs, int]:
    """Each lane's log odds, its probability, and the odds again if it has seen only one answer.

    Also how many lanes have seen anything.
    """
    history = load(lanes, STATES, LANES)
    odds = where(history > 0, load(lanes, _ODDS, LANES), 0)
    linear = where(history > 0, load(lanes, _BELIEFS, LANES) - _ONE // 2 >> 11, 0)
    return (odds, linear, where(history < ONE_SIDED, odds, 0)), total(history > 0)


@step
def remember(
    beliefs: Integers, table: Bytes, lanes: Integers, contexts: int, slot: int, bit: int, rate: int
) -> None:
    old = load(lanes, _BELIEFS, LANES)
    store(lanes, _BELIEFS, old - (old - np.int32(bit * (_ONE - 512)) >> np.int32(rate)))
    for lane in range(contexts):
        history = i64(lanes[STATES + lane])
        beliefs[u64(256 * lane + history)] = lanes[_BELIEFS + lane]
        table[u64(i64(lanes[BUCKETS + lane]) + slot)] = NEXT[u64(bit), u64(history)]
    beliefs[u64(256 * _MATCH + i64(lanes[STATES + _MATCH]))] = lanes[_BELIEFS + _MATCH]
