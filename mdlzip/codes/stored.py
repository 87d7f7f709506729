"""The null theory: no model, and every symbol at log m bits."""

from math import inf, log2
from typing import Self

from mdlzip.arrays import Integers, Words, i64
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.kernels import kernel


class Stored(Code):
    """When m is a power of two the symbols stand in binary. Otherwise they are arithmetic-coded."""

    order = None

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        refuse_order("stored", order)
        return Fit(cls(), 0, symbols.shape.n * log2(symbols.shape.m))

    def write(self, out: BitWriter) -> None:
        """There is nothing to say."""

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        return cls()

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        m = symbols.shape.m
        if m.bit_count() == 1:
            out.uints(symbols.values, m.bit_length() - 1)
        else:
            words = rc.room_for(symbols.shape.n * log2(m))
            rc.finish_encoder(_encode(symbols.values, m, words), words, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        whole_bits = shape.m.bit_length() - 1
        source.require(shape.n * whole_bits)
        values = shape.empty()
        if shape.m.bit_count() == 1:
            source.uints(values, whole_bits)
        else:
            words = source.words()
            rc.finish_decoder(_decode(words, shape.m, values), words, source)
        return values


@kernel
def _encode(values: Integers, m: int, words: Words) -> rc.Coder:
    coder = rc.start_encoder()
    for value in values:
        coder = rc.put_uniform(coder, words, i64(value), m)
    return coder


@kernel
def _decode(words: Words, m: int, values: Integers) -> rc.Coder:
    coder = rc.start_decoder(words)
    for i in range(len(values)):
        coder, values[i] = rc.take_uniform(coder, words, m)
    return coder
