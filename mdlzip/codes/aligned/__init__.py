"""`aligned`: DNA as new stretches and inexact copies of earlier ones, from either strand.

Part one lists the copies. That leaves two strings, each coded under a context tree of its own: the
symbols between the copies, and how each copied symbol differs from its source, which is mostly not
at all. An insertion or a deletion starts a new copy. Sequences are treated as one.
"""

from dataclasses import dataclass
from math import inf
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.codes.aligned.finding import DIRECTION, GAP, LENGTH, SOURCE, find_copies
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.tree import Tree
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel

MAX_SYMBOLS = 1 << 28

_BASES = list(b"ACGTUacgtu")
_PAIRS = b"AU", b"AT", b"CG", b"au", b"at", b"cg"
_LEAST_BASES = 0.9  # The share of the symbols, for them to be taken for DNA.
_LEAST_COPIED = 0.003  # A smaller share gains next to nothing over a tree alone.
_COPY_WORK, _SYMBOL_WORK = 20_000, 10
_found = WeakKeyDictionary[Symbols, Integers]()  # What `promising` finds, `fit` needs again.


@dataclass(frozen=True, eq=False)
class Aligned(Code):
    n: int
    complement: Bytes
    copies: Integers
    trees: list[Code]  # For the new symbols, and for the differences if there are copies.
    order = None

    @classmethod
    def promising(cls, symbols: Symbols) -> bool:
        if symbols.shape.alphabet is None:
            return False
        bases = symbols.counts[np.isin(symbols.shape.alphabet, _BASES)].sum()
        if bases < _LEAST_BASES * symbols.shape.n:
            return False
        return bool(cls._of(symbols).copies[:, LENGTH].sum() > _LEAST_COPIED * symbols.shape.n)

    @classmethod
    def _of(cls, symbols: Symbols) -> Self:
        """The copies, as yet without trees."""
        shape = symbols.shape
        letters = np.arange(shape.m, dtype=np.uint8) if shape.alphabet is None else shape.alphabet
        complement = _complement(letters.tobytes())
        if symbols not in _found:
            _found[symbols] = find_copies(symbols.values, letters, complement)
        return cls(shape.n, complement, _found[symbols], [])

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        refuse_order("aligned", order)
        if not _takes(symbols.shape):
            raise UnsuitableError(f"aligned takes up to {MAX_SYMBOLS:,} symbols of up to 256 kinds")
        model, listed = cls._of(symbols), BitWriter()
        model.write(listed)
        model_bits, data_bits = float(len(listed)), 0.0
        for string in model._strings(symbols):
            fit = Tree.fit(string, None, limit_bits - model_bits - data_bits)
            if not fit:
                return None
            model.trees.append(fit.model)
            model_bits, data_bits = model_bits + fit.model_bits, data_bits + fit.data_bits
        return Fit(model, model_bits, data_bits)

    def write(self, out: BitWriter) -> None:
        out.natural(len(self.copies))
        if len(self.copies):
            out.uints(self.complement, (len(self.complement) - 1).bit_length())
        heading, led_to = 1, 0
        for gap, length, direction, source in self.copies.tolist():
            out.natural(gap)
            out.natural(length - 1)
            out.uint(direction < 0, 1)
            out.natural(fold(source - (led_to + heading * gap)))
            heading, led_to = direction, source + direction * length
        for tree in self.trees:
            tree.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        if not _takes(shape):
            raise DamagedError("aligned does not take so many symbols")
        source.field("copies")
        count, complement = source.natural(shape.n), np.zeros(shape.m, np.uint8)
        if count:
            source.uints(complement, (shape.m - 1).bit_length())
        if complement.max() >= shape.m:
            raise DamagedError("a complement lies outside the alphabet")
        model = cls(shape.n, complement, _read_copies(source, count, shape.n), [])
        for part in model._shapes(shape):
            tree = Tree.read(source, part)
            if tree.starts:
                raise DamagedError("a tree under aligned may not model starts")
            model.trees.append(tree)
        return model

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        if symbols.shape.n != self.n:
            raise UnsuitableError(f"these copies describe {self.n:,} symbols, and no other number")
        for tree, string in zip(self.trees, self._strings(symbols), strict=True):
            tree.encode(string, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        source.budget.spend(_SYMBOL_WORK * shape.n)
        pairs = zip(self.trees, self._shapes(shape), strict=True)
        strings = np.concatenate([tree.decode(source, part) for tree, part in pairs])
        values = shape.empty()
        _follow(self.copies, self.complement, values, strings, True)
        return values

    def _shapes(self, shape: Shape) -> list[Shape]:
        copied = int(self.copies[:, LENGTH].sum())
        new = Shape.single(shape.n - copied, shape.m, shape.alphabet)
        return [new, Shape.single(copied, shape.m)] if copied else [new]

    def _strings(self, symbols: Symbols) -> list[Symbols]:
        strings, shapes = symbols.shape.empty(), self._shapes(symbols.shape)
        _follow(self.copies, self.complement, symbols.values, strings, False)
        return list(map(Symbols, np.split(strings, [shapes[0].n]), shapes))


def _takes(shape: Shape) -> bool:
    return shape.m <= 256 and shape.n <= MAX_SYMBOLS


def _complement(letters: bytes) -> Bytes:
    complement = np.arange(len(letters), dtype=np.uint8)
    for pair in _PAIRS:
        places = [letters.find(letter) for letter in pair]
        if min(places) >= 0:
            complement[places] = places[::-1]
    return complement


def _read_copies(source: BitReader, count: int, n: int) -> Integers:
    source.require(4 * count)
    source.budget.spend(_COPY_WORK * count)
    copies = np.empty((count, 4), np.int64)
    direction, led_to, stop = 1, 0, 0
    for row in copies:
        gap, length = source.natural(n), source.natural(n) + 1
        start, led_to = stop + gap, led_to + direction * gap
        direction = 1 - 2 * source.uint(1)
        first = led_to + unfold(source.natural(4 * n))
        stop, led_to = start + length, first + direction * length
        if not 0 <= first < start or led_to < -1 or stop > n:
            raise DamagedError("a copy lies outside the data")
        row[:] = gap, length, direction, first
    return copies


@kernel
def _follow(
    copies: Integers, complement: Bytes, values: Bytes, strings: Bytes, restoring: bool
) -> None:
    """Fill `strings` with the new symbols and then the differences, or else `values` from them."""
    m, at, new, changed = len(complement), 0, 0, len(values)
    for index in range(len(copies)):
        changed -= copies[index, LENGTH]
    for index in range(len(copies) + 1):
        for _ in range(copies[index, GAP] if index < len(copies) else len(values) - at):
            if restoring:
                values[u64(at)] = strings[u64(new)]
            else:
                strings[u64(new)] = values[u64(at)]
            at, new = at + 1, new + 1
        for done in range(copies[index, LENGTH] if index < len(copies) else 0):
            direction = copies[index, DIRECTION]
            earlier = values[u64(copies[index, SOURCE] + direction * done)]
            expected = i64(earlier if direction > 0 else complement[earlier])
            if restoring:
                symbol = expected + i64(strings[u64(changed)])
                values[u64(at)] = symbol - m if symbol >= m else symbol
            else:
                difference = i64(values[u64(at)]) - expected
                strings[u64(changed)] = difference + m if difference < 0 else difference
            at, changed = at + 1, changed + 1
