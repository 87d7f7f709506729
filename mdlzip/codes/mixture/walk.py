"""Part two: each token at the classes' probabilities, summed by what its row has shown so far."""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.codes.mixture.distributions import MASS_BITS
from mdlzip.coding import range_coder as rc
from mdlzip.coding.frequencies import intervals_for
from mdlzip.coding.symbols import Shape
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length


class Rows(NamedTuple):
    """What has a class: a record, a sequence, or each number of a series."""

    of_values: Integers
    number: int

    @classmethod
    def of(cls, shape: Shape) -> "Rows":
        if shape.place:
            siblings = shape.place.siblings
            sizes = (column.rows for column in siblings.columns if isinstance(column.rows, int))
            return cls(
                siblings.records(shape.place.index), siblings.shared("rows", lambda: max(sizes))
            )
        if not shape.m:
            return cls(np.arange(shape.n, dtype=np.int32), shape.n)
        return cls(
            np.arange(len(shape.ends), dtype=np.int32).repeat(shape.lengths), len(shape.ends)
        )

    def contexts(self, tokens: Integers, m: int) -> Integers:
        """For a chain: the token before, or m at the start of a sequence."""
        return np.where(np.diff(self.of_values, prepend=-1) == 0, np.roll(tokens, 1), m)


def first_beliefs(shares: Integers, rows: Rows) -> Integers:
    """beliefs[row, class] is in proportion to the posterior. With one class, one row serves all."""
    return np.tile(shares.astype(np.int32), (rows.number if len(shares) > 1 else 1, 1))


def intervals(weights: Integers) -> Integers:
    """From weights[class, context, token] to cumulative[context, token, class]."""
    return intervals_for(weights, np.int32).transpose(1, 2, 0).copy()


@step
def _summed(belief: Integers, starts: Integers) -> int:
    """Beliefs sum to about 2^30 and starts are at most 2^24, so nothing overflows."""
    total = 0
    for k in range(len(belief)):
        total += i64(belief[k]) * i64(starts[k])
    return total


@kernel
def code(
    tokens: Integers,
    rows: Integers,
    cumulative: Integers,
    beliefs: Integers,
    decoding: bool,
    words: Words,
) -> rc.Coder:
    """No class has an empty interval, and so neither has the sum."""
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    start_context = len(cumulative) - 1
    for i in range(len(tokens)):
        follows = start_context > 0 and i > 0 and rows[i] == rows[i - 1]
        table = cumulative[u64(i64(tokens[i - 1]) if follows else start_context)]
        belief, mass = beliefs[u64(min(i64(rows[i]), len(beliefs) - 1))], 0
        for weight in belief:
            mass += i64(weight)
        if decoding:
            bound, token, count = (rc.peek(coder) + 1) * mass, 0, len(table) - 1
            while count > 1:
                half = count >> 1
                token += half if _summed(belief, table[u64(token + half)]) < bound else 0
                count -= half
            tokens[i] = token
        starts, stops = table[u64(tokens[i])], table[u64(tokens[i] + 1)]
        below, through = _summed(belief, starts), _summed(belief, stops)
        start, frequency = below // mass, through // mass - below // mass
        if decoding:
            coder = rc.drop(coder, words, start, frequency)
        else:
            coder = rc.put(coder, words, start, frequency)
        excess = bit_length(through - below) - MASS_BITS
        up, down = max(-excess, 0), max(excess, 0)
        for k in range(len(belief)):
            belief[k] = i64(belief[k]) * (i64(stops[k]) - i64(starts[k])) << up >> down | 1
    return coder
