"""`copies`: the data as literals and copies, each token coded with a table that part one sent.

    look        whether to try at all
    matches     where copies could come from, found once
    parse       the cheapest steps under a model
    steps       a step -> tokens, each with a context
    regimes     a position -> one byte of that context
    trees       a context -> a leaf                     (growing chooses how)
    tables      a leaf -> integer intervals, and prices
    streams     part two

Fitting takes turns: the best steps for the model, then the best model for the steps. Sequences are
treated as one.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.codes.copies import steps
from mdlzip.codes.copies.growing import grow
from mdlzip.codes.copies.look import may_win
from mdlzip.codes.copies.matches import Matches, find_matches
from mdlzip.codes.copies.parse import Script, cheapest_script
from mdlzip.codes.copies.regimes import ONE_REGIME, choose_regimes, read_regimes, write_regimes
from mdlzip.codes.copies.steps import AFTER, BEFORE, ROW, TREES, Regimes
from mdlzip.codes.copies.streams import batches, count_tokens, read_stream, write_stream
from mdlzip.codes.copies.tables import Tables
from mdlzip.codes.copies.trees import Forest, jump_table
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

MAX_SYMBOLS = 1 << 28
_MOST_SAMPLES = 1 << 20  # Trees are grown on about so many tokens, though tables count all.
# The first parse takes one stretch in so many, or more to reach so many symbols.
_SAMPLE_SHARE, _LEAST_SAMPLE = 8, 1 << 14
# How far the data's bits may exceed the final total: by the sample, and by the first whole parse.
# A sample also errs by some bits a symbol, since it cuts long copies short.
_SAMPLE_DOUBT, _PASS_DOUBT = 1.1, 1.01
_SAMPLE_SLACK_BITS = 0.3
_SYMBOL_WORK = 200


@dataclass(frozen=True, eq=False)
class Copies(Code):
    regimes: Regimes
    tables: Tables
    order = None

    @classmethod
    def promising(cls, symbols: Symbols) -> bool:
        return may_win(symbols)

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        refuse_order("copies", order)
        if not _takes(symbols.shape):
            raise UnsuitableError(f"copies takes up to {MAX_SYMBOLS:,} symbols of up to 256 kinds")
        data = _padded(symbols)
        n, matches = symbols.shape.n, find_matches(data)
        every = min(n // _LEAST_SAMPLE + 1, _SAMPLE_SHARE)
        script = cls(ONE_REGIME, _first_guess(symbols))._parse(data, matches, every)
        model, bits = cls._fitted(data, script, ONE_REGIME)
        if bits * every > limit_bits * _SAMPLE_DOUBT + n * _SAMPLE_SLACK_BITS:
            return None

        script = model._parse(data, matches)
        model, bits = cls._fitted(
            data, script, choose_regimes(batches(data, script, ONE_REGIME), n)
        )
        if bits > limit_bits * _PASS_DOUBT:
            return None

        del script
        script = model._parse(data, matches)
        del matches
        # Growing the trees once more would gain next to nothing.
        trees = model.tables.forest, len(model.tables.trees)
        model, _ = cls._fitted(data, script, model.regimes, trees)
        written, coded = BitWriter(), BitWriter()
        model.write(written)
        model._write_script(data, script, coded)
        return Fit(model, len(written), len(coded), coded)

    @classmethod
    def _fitted(
        cls, data: Bytes, script: Script, regimes: Regimes, trees: tuple[Forest, int] | None = None
    ) -> tuple[Self, float]:
        """The best model for these steps, with any `trees` given, and about what the steps cost."""
        forest, nodes = trees or _grown(data, script, regimes)
        jumps, counts = jump_table(forest, nodes), np.zeros((nodes, ROW), np.int64)
        plain_bits = sum(
            count_tokens(b, jumps, counts.ravel()) for b in batches(data, script, regimes)
        )
        bits = plain_bits + _x_log_x(counts.sum(axis=1)) - _x_log_x(counts)
        return cls(regimes, Tables.fit(forest, counts.ravel())), bits

    def write(self, out: BitWriter) -> None:
        write_regimes(self.regimes, out)
        out.bits += self.tables.written.bits

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        if not _takes(shape):
            raise DamagedError("copies does not take so many symbols")
        source.field("regimes")
        regimes = read_regimes(source)
        source.field("tables")
        return cls(regimes, Tables.read(source))

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        data = _padded(symbols)
        self._write_script(data, self._parse(data, find_matches(data)), out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        source.budget.spend(_SYMBOL_WORK * shape.n)
        values = read_stream(
            source, shape.n, self.regimes, (self._jumps(), self.tables.cumulative())
        )
        if shape.m < 256 and values.max() >= shape.m:
            raise DamagedError("a literal lies outside the alphabet")
        return values

    def _jumps(self) -> Integers:
        return jump_table(self.tables.forest, len(self.tables.trees))

    def _parse(self, data: Bytes, matches: Matches, every: int = 1) -> Script:
        return cheapest_script(
            data, matches, self.regimes, (self._jumps(), self.tables.prices()), every
        )

    def _write_script(self, data: Bytes, script: Script, out: BitWriter) -> None:
        most_bits = 48 * (len(script.tokens) + 2 * len(script.numbers))
        lookup = self._jumps(), self.tables.cumulative()
        write_stream(batches(data, script, self.regimes), lookup, most_bits, out)


def _grown(data: Bytes, script: Script, regimes: Regimes) -> tuple[Forest, int]:
    every = 2 * len(script.tokens) // _MOST_SAMPLES | 1  # Odd, since tokens mostly come in pairs.
    parts = ([part[::every].copy() for part in b[:3]] for b in batches(data, script, regimes))
    return grow(*map(np.concatenate, zip(*parts, strict=True)))


def _first_guess(symbols: Symbols) -> Tables:
    """Tables without contexts, in shares that are typical of binary files."""
    shares = np.zeros((TREES, ROW))
    literals = np.pad(symbols.counts, (0, 256 - symbols.shape.m)).reshape(16, 16) ** 0.6
    shares[:16, :16] = literals / literals.sum()
    differences = np.arange(2 * steps.MOST_ADJUSTED) - steps.MOST_ADJUSTED
    shares[steps.ADJUSTED : steps.NEW, :16] = 1 / (2 + abs(differences).reshape(-1, 16))
    shares[steps.STEP, : steps.NEW] = shares[: steps.NEW].sum(axis=1) * ([0.5] * 16 + [0.009] * 4)
    shares[steps.STEP, steps.NEW] = 0.25
    shares[steps.STEP, steps.AGAIN :] = 0.035 / np.arange(1, ROW - steps.NEW) ** 1.3
    shares[steps.DISTANCE] = steps.BASES[:ROW] < symbols.shape.n
    shares[[steps.LENGTH, steps.LENGTH_AGAIN]] = (2 + np.minimum(np.arange(ROW), 16)) ** -1.5
    return Tables.fit(Forest.roots(), (shares.ravel() * 1e5).astype(np.int64))


def _x_log_x(counts: Integers) -> float:
    present = counts[counts > 0]
    return float(present @ np.log2(present))


def _takes(shape: Shape) -> bool:
    return shape.m <= 256 and shape.n <= MAX_SYMBOLS


def _padded(symbols: Symbols) -> Bytes:
    data = steps.padded(symbols.shape.n)
    data[BEFORE:-AFTER] = symbols.values
    return data
