"""Hidden Markov models. With k states, each of which emits by a law of d parameters,

    L ≈ k (k − 1 + d)/2 · log(n / k)  −  log Σ over every path of states P(path, x | θ).

The sum is what the forward probabilities give, so no bits are lost on naming one path.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from math import inf, log2
from typing import Self

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.codes.hmm.emissions import MAX_LABELS, Categorical, Emission, Normal, Poisson, Support
from mdlzip.codes.hmm.forward import Tables, bounds_of, code_cells
from mdlzip.codes.hmm.shares import Shares
from mdlzip.codes.hmm.training import Trainer
from mdlzip.codes.interface import BITS, Code, Fit
from mdlzip.codes.room import IMPOSSIBLE, write_stream
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

MAX_STATES = 16
SEARCHED_STATES = 8
_LARGEST_COUNT = 400  # Past this, a Poisson law is as good as normal.
_BINS_A_STEP = 8  # At least so many bins span a short step from one number to the next.
_PLANE_BITS = 24  # The bits within bins are sent so many at a time.
_CELL_WORK, _STATE_WORK = 100, 3


@dataclass(eq=False)
class Hmm(Code):
    """Its order is the number of states."""

    cells: Support
    moves: list[Shares]  # From each state, and perhaps then from the start of a sequence.
    emissions: list[Emission]

    def __post_init__(self) -> None:
        self.order = len(self.emissions)

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        if order is not None and not 1 <= order <= MAX_STATES:
            raise UnsuitableError(f"hmm takes 1 to {MAX_STATES} states, not {order}")
        if symbols.shape.m > MAX_LABELS:
            raise UnsuitableError(f"hmm takes up to {MAX_LABELS} labels, not {symbols.shape.m:,}")
        fits = []
        for family, cells in _families(symbols):
            trainer = Trainer.of(family, cells, symbols.values, symbols.shape.ends)
            best = cls._trained(symbols, trainer, order or 1)
            for states in range(2, SEARCHED_STATES + 1) if order is None else ():
                # Two states may show nothing of a cycle of three.
                if states > max((best.model.order or 0) + 1, 3):
                    break
                best = min(best, cls._trained(symbols, trainer, states), key=BITS)
            fits.append(best)
        return min(fits, key=BITS)

    @classmethod
    def _trained(cls, symbols: Symbols, trainer: Trainer, states: int) -> Fit:
        moves, emitted = trainer.train(states)
        is_labels = trainer.family is Categorical
        sizes = -emitted.sum(axis=1) if is_labels else emitted @ trainer.used / emitted.sum(axis=1)
        ranked = sizes.argsort(kind="stable")
        rows = [*ranked, states] if len(symbols.shape.ends) > 1 else ranked
        model = cls(
            trainer.cells,
            [Shares.fit(moves[row, ranked]) for row in rows],
            [trainer.family.fit(emitted[row], trainer.used, trainer.cells) for row in ranked],
        )
        model.write(out := BitWriter())
        model.encode(symbols, coded := BitWriter())
        return Fit(model, len(out), len(coded), coded)

    @cached_property
    def tables(self) -> Tables:
        states = len(self.emissions)
        moves = [*(shares.weights for shares in self.moves), np.ones(states, np.int64)]
        emitted = [emission.weights(self.cells) for emission in self.emissions]
        return Tables(bounds_of(moves[: states + 1]), bounds_of(emitted))

    def write(self, out: BitWriter) -> None:
        states = len(self.emissions)
        out.gamma(states)
        if not isinstance(self.emissions[0], Categorical):
            out.uint(isinstance(self.emissions[0], Poisson), 1)
            self.cells.write(out)
        out.uint(len(self.moves) > states, 1)
        for shares in self.moves if states > 1 else ():
            shares.write(out)
        for emission in self.emissions:
            emission.write(out, self.cells)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        source.field("states")
        states = source.gamma(MAX_STATES)
        if shape.m > MAX_LABELS:
            raise DamagedError(f"hmm takes up to {MAX_LABELS} labels")
        family = Categorical if shape.m else (Normal, Poisson)[source.uint(1)]
        cells = Support(shape.m) if shape.m else Support.read(source)
        source.budget.spend(_CELL_WORK * states * cells.count)
        source.field("transitions")
        rows = range(states + source.uint(1))
        moves = [
            Shares.read(source, states) if states > 1 else Shares.fit(np.ones(1)) for _ in rows
        ]
        source.field("emissions")
        return cls(cells, moves, [family.read(source, cells) for _ in range(states)])

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        cells, low_bits = self.cells.of(symbols.values), self.cells.low_bits
        if cells.min() < 0 or cells.max() >= self.cells.count:
            raise UnsuitableError(IMPOSSIBLE)
        for shift in range(0, low_bits, _PLANE_BITS):
            width = min(low_bits - shift, _PLANE_BITS)
            out.uints(symbols.values >> shift & (1 << width) - 1, width)
        run = partial(code_cells, self.tables, cells, symbols.shape.ends, self._room(), False)
        write_stream(run, len(cells) * log2(self.cells.count + 1), out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        states, low_bits = len(self.emissions), self.cells.low_bits
        source.budget.spend(shape.n * _STATE_WORK * (states + 4) * (states + 4))
        values, cells = np.zeros(shape.n, np.int64), np.empty(shape.n, np.int64)
        for shift in range(0, low_bits, _PLANE_BITS):
            source.uints(cells, min(low_bits - shift, _PLANE_BITS))
            values |= cells << shift
        words = source.words()
        coder = code_cells(self.tables, cells, shape.ends, self._room(), True, words)
        rc.finish_decoder(coder, words, source)
        cells += self.cells.lowest
        cells <<= low_bits
        cells += values
        return cells.astype(shape.dtype, copy=False)

    def _room(self) -> Integers:
        return np.empty((2, len(self.emissions)), np.int64)


def _families(symbols: Symbols) -> list[tuple[type[Emission], Support]]:
    values = symbols.values
    if symbols.shape.m:
        return [(Categorical, Support(symbols.shape.m))]
    steps = np.sort(np.abs(np.diff(values[: 1 << 16], prepend=values[0])))
    # The lower quartile, since most steps may be from one state to another.
    low_bits = max((int(steps[len(steps) // 4]) // _BINS_A_STEP).bit_length() - 1, 0)
    are_counts = values.min() >= 0 and values.max() <= _LARGEST_COUNT
    counts = [(Poisson, Support(int(values.max()) + 1))] if are_counts else []
    return [(Normal, Support.covering(values, low_bits)), *counts]
