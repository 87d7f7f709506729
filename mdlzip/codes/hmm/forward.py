"""Coding cells by the forward probabilities, in integers. No path of states is ever sent."""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.coding import range_coder as rc
from mdlzip.coding.frequencies import intervals_for
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

_BELIEF_BITS = 30


class Tables(NamedTuple):
    """The bounds of intervals from 0 to TOTAL, none of which is empty."""

    moves: Integers  # A row for each state, and then one for the start of a sequence.
    emissions: Integers  # A row for each state.


def bounds_of(rows: list[Integers]) -> Integers:
    return intervals_for(np.maximum(rows, 1))


@step
def _bound(emissions: Integers, expected: Integers, total: int, cell: int) -> int:
    """The mixture's bound. Each state's rises by at least 1 a cell, and so this does."""
    mixed = 0
    for state in range(len(expected)):
        mixed += expected[state] * emissions[state, u64(cell)]
    return mixed // total


@step
def _advance(tables: Tables, expected: Integers, believed: Integers, cell: int) -> int:
    """Weigh each state by the cell just seen, and move on. The new weights sum to below 2^25."""
    moves, emissions = tables
    total = 0
    for state in range(len(expected)):
        believed[state] = expected[state] * (emissions[state, cell + 1] - emissions[state, cell])
        total += believed[state]
    excess, total = bit_length(total) - _BELIEF_BITS, 0
    for state in range(len(expected)):
        believed[state] = believed[state] >> excess if excess > 0 else believed[state] << -excess
    for to in range(len(expected)):
        flow = 0
        for state in range(len(expected)):
            flow += believed[state] * (moves[state, to + 1] - moves[state, to])
        expected[to] = (flow >> _BELIEF_BITS) + 1
        total += expected[to]
    return total


@kernel
def code_cells(
    tables: Tables, cells: Integers, ends: Integers, room: Integers, decoding: bool, words: Words
) -> rc.Coder:
    """Write `cells`, or fill them in. `room` has two rows, and a column for each state."""
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    expected, believed, first = room[0], room[1], i64(0)
    for stop in ends:
        total = i64(rc.TOTAL)
        for state in range(len(expected)):
            expected[state] = tables.moves[-1, state + 1] - tables.moves[-1, state]
        for at in range(first, stop):
            if decoding:
                point, cell, count = rc.peek(coder), i64(0), tables.emissions.shape[1] - 1
                while count > 1:
                    half = count >> 1
                    is_past = _bound(tables.emissions, expected, total, cell + half) <= point
                    cell += half if is_past else 0
                    count -= half
                cells[at] = cell
            low = _bound(tables.emissions, expected, total, cells[at])
            size = _bound(tables.emissions, expected, total, cells[at] + 1) - low
            if decoding:
                coder = rc.drop(coder, words, low, size)
            else:
                coder = rc.put(coder, words, low, size)
            total = _advance(tables, expected, believed, cells[at])
        first = stop
    return coder
