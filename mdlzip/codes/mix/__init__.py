"""`mix`: predict each symbol from the past, and pay only for saying which predictors to use.

    decisions   a byte -> a few yes-or-no decisions
    features    the past -> what contexts are made of      (recipe says which; choosing finds it)
    histories   a context -> what it has seen at this decision
    beliefs     a history -> log odds
    match       the past -> the byte that followed the longest match
    mixer       all their log odds -> one probability
    predictor   the loop that joins them, for encoder and decoder alike

Sequences are treated as one. The tables take at most 280 MiB, and far less on a small input.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.codes.adaptive import Adaptive
from mdlzip.codes.interface import Fit, refuse_order
from mdlzip.codes.mix.choosing import choose_recipe
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.codes.mix.predictor import run
from mdlzip.codes.mix.recipe import Recipe
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.splits import Splits
from mdlzip.coding.symbols import Shape, Symbols, histogram
from mdlzip.errors import DamagedError, TruncatedError, UnsuitableError
from mdlzip.views.plain import to_bytes

MAX_SYMBOLS = 1 << 30

_SETUP_WORK = 200_000  # Python reads the recipe and makes its plan,
_SYMBOL_WORK = 5_000  # and a node for each symbol.


@dataclass(eq=False)
class Mix(Adaptive):
    parts: tuple[Recipe, Decisions] | None  # None if there is one symbol, and nothing to predict.
    order = None

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        refuse_order("mix", order)
        shape = symbols.shape
        if not _takes(shape):
            raise UnsuitableError(f"mix takes up to {MAX_SYMBOLS:,} symbols of up to 256 kinds")
        if shape.m == 1:
            return cls(None).price(symbols, limit_bits)
        decisions = Decisions.fit(_bytes_of(shape), symbols.counts)
        recipe = choose_recipe(to_bytes(symbols.values, _bytes_of(shape)), decisions)
        return cls((recipe, decisions)).price(symbols, limit_bits)

    def write(self, out: BitWriter) -> None:
        if self.parts:
            self.parts[0].write(out)
            self.parts[1].splits.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        if not _takes(shape):
            raise DamagedError("mix does not take so many symbols")
        if shape.m == 1:
            return cls(None)
        recipe = Recipe.read(source)
        source.field("decisions")
        source.budget.spend(_SETUP_WORK + _SYMBOL_WORK * shape.m)
        return cls((recipe, Decisions(Splits.read(source, shape.m), _bytes_of(shape))))

    def learn(self, symbols: Symbols, out: BitWriter, limit_bits: float) -> float | None:
        if not _takes(symbols.shape):
            return None
        if self.parts:
            data = to_bytes(symbols.values, self.parts[1].alphabet)
            # A decision costs at most 16 bits.
            words = rc.room_for(min(16 * self.parts[1].most(data), limit_bits))
            coder = run(*self.parts, data, words[:-16], decoding=False)
            if coder is None or rc.exhausted(coder, words[:-16]):
                return None
            rc.finish_encoder(coder, words, out)
        return len(out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        data = np.zeros(shape.n, np.uint8)
        if not self.parts:
            return data
        words = source.words()
        coder = run(*self.parts, data, words, decoding=True, budget=source.budget)
        if coder is None:
            raise TruncatedError("the message is truncated")
        rc.finish_decoder(coder, words, source)
        symbol_of = np.full(256, shape.m, np.int64)
        symbol_of[self.parts[1].alphabet] = np.arange(shape.m)
        if histogram(data, 256)[symbol_of == shape.m].any():  # A guess can copy an unwritten zero.
            raise DamagedError("a byte is not in the alphabet")
        return to_bytes(data, symbol_of.astype(np.uint8))


def _takes(shape: Shape) -> bool:
    return shape.m <= 256 and shape.n <= MAX_SYMBOLS


def _bytes_of(shape: Shape) -> Bytes:
    """Words and lines are found in the bytes that the symbols stand for, if the view sent them."""
    return np.arange(shape.m, dtype=np.uint8) if shape.alphabet is None else shape.alphabet
