"""`mixture`: each row is of a hidden class, as in Wallace's Snob.

    distributions   part one: each class's table or normal curve       grid   bins for numbers
    walk            part two                  fitting, classes         the search

No row's class is sent. A value is coded by the classes' probabilities, summed by the posterior that
its row's earlier values leave. So a row costs −log Σ share · likelihood, and classes that overlap
are not charged for it. A row is a splitter's record, a sequence, or one number of a series.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from math import inf
from typing import Self

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.mixture import distributions, walk
from mdlzip.codes.mixture.distributions import MASS_BITS, Choose
from mdlzip.codes.mixture.grid import FEW_BINS, Grid
from mdlzip.codes.mixture.walk import Rows, first_beliefs
from mdlzip.codes.room import write_stream
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError
from mdlzip.limits import MAX_ALPHABET

MAX_CLASSES, MAX_ENTRIES, MAX_BELIEFS = 64, 1 << 20, 1 << 26
ONE_CLASS = np.array([1 << MASS_BITS])
_VALUE_WORK, _CLASS_WORK, _ENTRY_WORK, _TABLE_WORK = 100, 20, 30, 20_000  # In `Budget`'s units.


@dataclass(frozen=True)
class Form:
    """All of a model that the classes have in common."""

    m: int  # Of labels or bins.
    grid: Grid | None  # None for labels.
    order: int | None  # None for a column, or for numbers.
    sizes: tuple[int, ...]  # About how many values each context has.

    @property
    def is_normal(self) -> bool:
        return self.grid is not None and self.m > FEW_BINS

    def tokens(self, values: Integers) -> Integers:
        return self.grid.tokens(values) if self.grid else values.astype(np.int32)

    def weights(self, choose: Choose, shares: Integers, counts: Floats | None) -> Integers:
        """Send or read weights[class, context, token]. An escape has the least weight."""
        normal = partial(distributions.normal, is_alone=len(shares) == 1)
        state = normal if self.is_normal else distributions.table
        weights = np.ones((len(shares), len(self.sizes), self.m + bool(self.grid)), np.int64)
        for k, share in enumerate(shares.tolist()):
            for context, size in enumerate(self.sizes):
                seen = None if counts is None else counts[k, context]
                weights[k, context, : self.m] = state(
                    choose, size * share >> MASS_BITS, self.m, seen
                )
        return weights


@dataclass(eq=False)
class Mixture(Code):
    form: Form
    shares: Integers  # Of the classes. A column in which they do not differ has just one.
    weights: Integers
    description: BitWriter  # What was sent, or what was read.

    def __post_init__(self) -> None:
        self.order = self.form.order

    @cached_property
    def cumulative(self) -> Integers:
        return walk.intervals(self.weights)

    @cached_property
    def probabilities(self) -> Floats:
        """For each context, token and class."""
        return np.diff(self.cumulative, axis=1) / rc.TOTAL

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        from mdlzip.codes.mixture import fitting  # The decoder need not load it.

        if not (place := symbols.shape.place):
            return fitting.fit_view(symbols, order)
        refuse_order("mixture of columns", order)
        together = partial(fitting.fit_columns, place.siblings, place.siblings.sent)
        return place.siblings.shared("mixture", together)[place.index]

    def write(self, out: BitWriter) -> None:
        out.bits += self.description.bits

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        start, choose = source.position, distributions.reading(source)
        source.field("form")
        form = _read_form(source, shape)
        source.field("classes")
        shares, rows = ONE_CLASS, Rows.of(shape)
        if source.uint(1):

            def read_shares() -> Integers:
                count = source.gamma(min(MAX_CLASSES, MAX_BELIEFS // rows.number) - 1) + 1
                source.budget.spend(_CLASS_WORK * count * rows.number)
                return distributions.table(choose, rows.number, count, None)

            shares = (
                shape.place.siblings.shared("shares", read_shares) if shape.place else read_shares()
            )
        tables = len(shares) * len(form.sizes)
        if tables * form.m > MAX_ENTRIES:
            raise DamagedError("the classes' tables are too large")
        source.budget.spend(tables * (_TABLE_WORK + _ENTRY_WORK * form.m))
        source.field("distributions")
        weights, description = form.weights(choose, shares, None), BitWriter()
        description.bits += source.bits[start : source.position]
        return cls(form, shares, weights, description)

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        rows = Rows.of(symbols.shape)
        self.encode_rows(symbols.values, rows, self._beliefs(symbols.shape, rows), out)

    def encode_rows(self, values: Integers, rows: Rows, beliefs: Integers, out: BitWriter) -> None:
        """It leaves in `beliefs` what these values have shown."""
        tokens = self.form.tokens(values)
        run = partial(walk.code, tokens, rows.of_values, self.cumulative, beliefs, False)
        write_stream(run, (rc.PRECISION + 1) * len(tokens), out)  # Room enough for one run.
        if self.form.grid:
            self.form.grid.write_rest(values, tokens, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        source.budget.spend(shape.n * (_VALUE_WORK + _CLASS_WORK * len(self.shares)))
        rows, tokens = Rows.of(shape), np.zeros(shape.n, np.int32)
        words, beliefs = source.words((rc.PRECISION + 1) * shape.n + 64), self._beliefs(shape, rows)
        coder = walk.code(tokens, rows.of_values, self.cumulative, beliefs, True, words)
        rc.finish_decoder(coder, words, source)
        values = self.form.grid.read_rest(source, tokens) if self.form.grid else tokens
        if shape.m and not 0 <= values.min() <= values.max() < shape.m:
            raise DamagedError("a label is out of range")
        return values.astype(shape.dtype, copy=False)

    def _beliefs(self, shape: Shape, rows: Rows) -> Integers:
        first = partial(first_beliefs, self.shares, rows)
        is_shared = shape.place and len(self.shares) > 1
        return (
            shape.place.siblings.shared("beliefs", first) if is_shared and shape.place else first()
        )


def _read_form(source: BitReader, shape: Shape) -> Form:
    if not 0 < shape.m <= MAX_ALPHABET:
        grid = Grid.read(source)
        return Form(grid.bins, grid, None, (shape.n,))
    order = None if shape.place else source.uint(1)
    if not order:
        return Form(shape.m, None, order, (shape.n,))
    digits = [source.natural(shape.n.bit_length()) for _ in range(shape.m + 1)]
    return Form(shape.m, None, order, chain_sizes(digits))


def chain_sizes(digits: list[int]) -> tuple[int, ...]:
    """The middle of the counts that have so many binary digits."""
    return tuple(3 << count >> 2 for count in digits)
