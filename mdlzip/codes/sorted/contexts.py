"""A token's context: a cell in a grid of two scores and the token before it.

Eight moving averages of recent tokens are kept over all runs, and eight more for each symbol. A
score is a weighted sum of these sixteen properties. Part one sends the weights, so two numbers
carry nearly all that the properties say, and a context is one look-up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.sorted.runs import BASES, LENGTH, RANK, ROW
from mdlzip.coding.answers import read_signed, write_signed
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import step
from mdlzip.kernels.vectors import Vector, load, store, total

AVERAGES = 8
PROPERTIES = 2 * AVERAGES
SCORE_SHIFT = 16
MAX_WEIGHT = 1 << 13  # Properties stay below 2^13 in size, so sixteen products fit 31 bits.
MAX_LEVEL_BITS = 5

# CLASS_OF[kind, token]: how a token serves as context for the next.
CLASS_OF = np.array(
    [
        [7, 0, 1, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5] + [6] * 6 + [7] * 13,
        [0, 1, 2, 3, 4, 4, 5, 5] + [6] * 6 + [7] * 18,
    ]
)
CLASS_COUNT = 8


def _log(values: Integers) -> Integers:
    """1024 log v, exact at powers of two and straight between them, up to v = 256."""
    capped = [min(value, 256) for value in values.tolist()]
    return np.array([1024 * (v.bit_length() - 2) + (2048 * v >> v.bit_length()) for v in capped])


# What an average can follow: _SIGNALS[signal, kind, token], summed over a run's two tokens.
_SIGNALS = np.zeros((4, 2, ROW), np.int32)
_SIGNALS[0, RANK] = _log(BASES[RANK]) - 3072
_SIGNALS[1, LENGTH] = _log(BASES[LENGTH]) - 512
_SIGNALS[2, RANK, 1] = 4096
_SIGNALS[3, LENGTH, 0] = -4096


@dataclass(frozen=True, eq=False)
class Score:
    """level = (Σ weight · 2^scale · property) / 2^16 + offset, kept within 2^level_bits levels."""

    level_bits: int = 0
    scale: int = 0
    offset: int = 0
    weights: tuple[int, ...] = (0,) * PROPERTIES


@dataclass(frozen=True, eq=False)
class Contexts:
    signals: tuple[int, ...]  # What each average follows,
    rates: tuple[int, ...]  # and how fast: it moves 2^−rate of the way at each run.
    scores: tuple[Score, ...]  # Two for the rank, then two for the length.

    def grid(self, kind: int) -> tuple[int, int, int]:
        first, second = self.scores[2 * kind : 2 * kind + 2]
        return 1 << first.level_bits, 1 << second.level_bits, CLASS_COUNT

    @cached_property
    def packed(self) -> Integers:
        """All that the steps below need, as one array."""
        weights = np.array([[w << s.scale for w in s.weights] for s in self.scores])
        pulls = _SIGNALS[list(self.signals)].reshape(AVERAGES, -1).T >> np.array(self.rates)
        pushes = pulls @ weights[:, :AVERAGES].T
        bounds = [(s.offset, s.level_bits, (1 << s.level_bits) - 1) for s in self.scores]
        parts = pulls, pushes, self.rates, np.hstack([weights, bounds])
        return np.concatenate([np.ravel(part) for part in parts], dtype=np.int32)

    def write(self, out: BitWriter) -> None:
        for score in self.scores:
            out.gamma(score.level_bits + 1)
        if used := [score for score in self.scores if score.level_bits]:
            for signal, rate in zip(self.signals, self.rates, strict=True):
                out.uint(signal << 3 | rate, 5)
            for score in used:
                out.uint(score.scale, 4)
            write_signed(np.array([v for s in used for v in (s.offset, *s.weights)]), out)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        level_bits = [source.gamma(MAX_LEVEL_BITS + 1) - 1 for _ in range(4)]
        used = [i for i, bits in enumerate(level_bits) if bits]
        averages = [source.uint(5) if used else 0 for _ in range(AVERAGES)]
        scales = [source.uint(4) for _ in used]
        numbers = read_signed(source, len(used) * (1 + PROPERTIES)).reshape(-1, 1 + PROPERTIES)
        scores = [Score()] * 4
        for i, scale, (offset, *weights) in zip(used, scales, numbers.tolist(), strict=True):
            if max(map(abs, weights)) << scale > MAX_WEIGHT:
                raise DamagedError("a score's weight is out of range")
            scores[i] = Score(level_bits[i], scale, offset, tuple(weights))
        return cls(tuple(a >> 3 for a in averages), tuple(a & 7 for a in averages), tuple(scores))


# The parts of the packed plan. For each token: what it adds to the averages, and through those over
# all runs to the four scores. Then the rates, and each score's weights and bounds.
_PUSHES = 2 * ROW * AVERAGES
_RATES = _PUSHES + 2 * ROW * 4
_SCORES = _RATES + AVERAGES
_SCORE_SIZE = PROPERTIES + 3

# The averages over all runs: as they were before the last run but already faded, and that run's
# rank and length tokens. Kept apart, the weighted sums need not wait for those tokens.
Recent: TypeAlias = tuple[Vector, int, int]


def new_history() -> Integers:
    """The averages of each symbol, as they start."""
    return np.zeros(256 * AVERAGES, np.int32)


@step
def start(history: Integers) -> Recent:
    return averages(history, 0), i64(1), i64(0)


@step
def averages(history: Integers, symbol: int) -> Vector:
    return load(history, symbol * AVERAGES, AVERAGES)


@step
def overall(plan: Integers, recent: Recent) -> Vector:
    faded, rank, length = recent
    return _pulled(plan, faded, rank, length)


@step
def cell(plan: Integers, kind: int, recent: Recent, own: Vector, token_before: int) -> int:
    """The context of a rank or length, given the averages over all runs and of its own symbol."""
    first, second = _sum(plan, 2 * kind, recent, own), _sum(plan, 2 * kind + 1, recent, own)
    return first_cell(plan, kind, first, second) + CLASS_OF[1 - kind, u64(token_before)]


@step
def _sum(plan: Integers, score: int, recent: Recent, own: Vector) -> int:
    faded, rank, length = recent
    value = weighted(plan, score, faded, own) + i64(plan[u64(_PUSHES + 4 * rank + score)])
    return value + i64(plan[u64(_PUSHES + 4 * (ROW + length) + score)])


@step
def weighted(plan: Integers, score: int, shared: Vector, own: Vector) -> int:
    at = _SCORES + score * _SCORE_SIZE
    return total(shared * load(plan, at, AVERAGES) + own * load(plan, at + AVERAGES, AVERAGES))


@step
def first_cell(plan: Integers, kind: int, first_sum: int, second_sum: int) -> int:
    """The cell of class 0 at the levels that these weighted sums give."""
    outer = _level(plan, 2 * kind, first_sum, 0)
    return _level(plan, 2 * kind + 1, second_sum, outer) * CLASS_COUNT


@step
def _level(plan: Integers, score: int, weighted_sum: int, outer: int) -> int:
    bounds = _SCORES + score * _SCORE_SIZE + PROPERTIES
    level = (weighted_sum >> SCORE_SHIFT) + i64(plan[bounds])
    return (outer << i64(plan[bounds + 1])) + min(max(level, 0), i64(plan[bounds + 2]))


@step
def learn(
    plan: Integers, history: Integers, recent: Recent, symbol: int, rank: int, length: int
) -> Recent:
    """Move the symbol's averages towards a run's two tokens, and return the new `recent`."""
    own = _faded(plan, averages(history, symbol))
    store(history, symbol * AVERAGES, _pulled(plan, own, rank, length))
    return _faded(plan, overall(plan, recent)), rank, length


@step
def _faded(plan: Integers, values: Vector) -> Vector:
    return values - (values >> load(plan, _RATES, AVERAGES))


@step
def _pulled(plan: Integers, faded: Vector, rank: int, length: int) -> Vector:
    by_rank = load(plan, rank * AVERAGES, AVERAGES)
    return faded + by_rank + load(plan, (ROW + length) * AVERAGES, AVERAGES)
