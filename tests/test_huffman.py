"""Huffman's code against a naive one and against the entropy."""

from collections import Counter
from heapq import heapify, heappop, heappush
from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.codes import huffman as reference
from reference.reader import Reader
from reference.shape import Shape as ReferenceShape
from sources import as_symbols, corpus, noise, prose

import mdlzip
from mdlzip.codes.huffman import Huffman
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape
from mdlzip.errors import DamagedError


def optimal_bits(counts):
    heap, bits = [count for count in counts if count], 0
    heapify(heap)
    while len(heap) > 1:
        merged = heappop(heap) + heappop(heap)
        heappush(heap, merged)
        bits += merged
    return bits


def assert_optimal(data):
    blob = mdlzip.compress(data, "huffman", "bytes")
    counts, found = Counter(data).values(), mdlzip.describe(blob)
    entropy_bits = sum(count * log2(len(data) / count) for count in counts)
    assert found["data_bits"] == optimal_bits(counts)
    assert entropy_bits - 1e-6 <= found["data_bits"] < entropy_bits + len(data)
    assert mdlzip.decompress(blob) == data


@given(st.lists(st.integers(0, 300), min_size=1, max_size=40).filter(any))
def test_the_lengths_are_optimal(counts):
    symbols = as_symbols([np.repeat(range(len(counts)), counts)], len(counts))
    lengths = Huffman.fit(symbols, None).model.lengths
    assert lengths @ counts == optimal_bits(counts)
    assert not lengths[np.equal(counts, 0)].any()


@pytest.mark.parametrize(
    "data", [b"a" * 99, b"a" * 9999 + b"b", prose(5000), noise(5000)], ids=lambda d: str(d[:4])
)
def test_part_two_is_under_a_bit_a_symbol_above_the_entropy(data):
    assert_optimal(data)


@pytest.mark.parametrize("name", ["calgary/book1", "calgary/pic", "sequences/pewee.txt"])
def test_public_files(name):
    assert_optimal(corpus(name))


def test_the_longest_words_round_trip():
    model, values = Huffman(np.array([*range(1, 57), 56])), [*range(57), 56, 0, 33, 55]
    symbols, out = as_symbols([values], 57), BitWriter()
    model.write(out)
    model.encode(symbols, out)
    source = BitReader(out.tobytes())
    assert Huffman.read(source, symbols.shape).decode(source, symbols.shape).tolist() == values
    assert reference.decode(Reader(out.tobytes()), ReferenceShape(57, [len(values)])) == values


@pytest.mark.parametrize("lengths", [[1, 1, 1], [1, 2, 0], [2, 2, 2], [1, 1, 60]])
def test_an_incomplete_or_overfull_code_is_refused(lengths):
    out = BitWriter()
    Huffman(np.array(lengths)).write(out)
    with pytest.raises(DamagedError, match="complete prefix code"):
        Huffman.read(BitReader(out.tobytes()), Shape.single(9, 3))


def test_only_order_zero():
    with pytest.raises(mdlzip.MdlzipError, match="only order 0"):
        mdlzip.compress(b"abc", "huffman", order=1)
