"""A token's context: a cell in a grid of two scores and the token before it.

Eight moving averages of recent tokens are kept over all runs, and eight more for each symbol. A
score is a weighted sum of these sixteen properties. Part one sends the weights, so two numbers
carry nearly all that the properties say, and a context is one look-up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, i64, u64
from mdlzip.codes.sorted.runs import BASES, LENGTH, RANK, ROW
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.signed import read_signed, write_signed
from mdlzip.errors import DamagedError
from mdlzip.jit import step
from mdlzip.vectors import Vector, load, store, total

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

    def packed(self) -> Integers:
        """All that the steps below need, as one array."""
        plan = np.zeros(_PLAN_SIZE, np.int32)
        plan[:_RATES] = _SIGNALS[list(self.signals)].transpose(1, 2, 0).ravel()
        plan[_RATES:_SCORES] = self.rates
        plan[_SCORES:] = [
            number
            for s in self.scores
            for number in (*(w << s.scale for w in s.weights), s.offset, s.level_bits)
        ]
        return plan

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


_RATES = 2 * ROW * AVERAGES
_SCORES = _RATES + AVERAGES
_SCORE_SIZE = PROPERTIES + 2
_PLAN_SIZE = _SCORES + 4 * _SCORE_SIZE


def new_history() -> Integers:
    """The averages of each symbol, and after them those over all runs, as they start."""
    return np.zeros(257 * AVERAGES, np.int32)


@step
def averages(history: Integers, symbol: int) -> Vector:
    return load(history, symbol * AVERAGES, AVERAGES)


@step
def cell(plan: Integers, kind: int, recent: Vector, own: Vector, token_before: int) -> int:
    """The context of a rank or length, given the averages over all runs and of its own symbol."""
    first = _level(plan, _SCORES + 2 * kind * _SCORE_SIZE, recent, own, 0)
    both = _level(plan, _SCORES + (2 * kind + 1) * _SCORE_SIZE, recent, own, first)
    return both * CLASS_COUNT + CLASS_OF[1 - kind, u64(token_before)]


@step
def _level(plan: Integers, at: int, recent: Vector, own: Vector, outer: int) -> int:
    score = total(recent * load(plan, at, AVERAGES) + own * load(plan, at + AVERAGES, AVERAGES))
    offset, bits = i64(plan[at + PROPERTIES]), i64(plan[at + PROPERTIES + 1])
    return (outer << bits) + min(max((score >> SCORE_SHIFT) + offset, 0), (1 << bits) - 1)


@step
def learn(
    plan: Integers, history: Integers, recent: Vector, symbol: int, rank: int, length: int
) -> Vector:
    """Move the symbol's averages towards a run's two tokens, and return the new `recent`."""
    signal = load(plan, rank * AVERAGES, AVERAGES) + load(plan, (ROW + length) * AVERAGES, AVERAGES)
    rates, own = load(plan, _RATES, AVERAGES), averages(history, symbol)
    store(history, symbol * AVERAGES, own + ((signal - own) >> rates))
    return recent + ((signal - recent) >> rates)
