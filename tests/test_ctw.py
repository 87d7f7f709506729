from fractions import Fraction
from math import log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.codes import ctw as reference
from round_trip import written_bits
from sources import as_symbols, chain, corpus, corpus_names, prose

import mdlzip
from mdlzip.codes.ctw import Ctw, Tuning, binary, bytewise
from mdlzip.coding.bits import BitReader
from mdlzip.coding.splits import Splits
from mdlzip.errors import DamagedError


def weighted(events, depth):
    """The textbook's Pw, for events (past with the latest first, bit)."""
    estimate, counts = Fraction(1), [0, 0]
    for _, bit in events:
        estimate *= Fraction(2 * counts[bit] + 1, 2 * sum(counts) + 2)
        counts[bit] += 1
    if depth == 0 or not events:
        return estimate
    zero, one = ([(past[1:], bit) for past, bit in events if past[0] == x] for x in (0, 1))
    return (estimate + weighted(zero, depth - 1) * weighted(one, depth - 1)) / 2


def textbook_bits(sequences, depth):
    events = [(s[i - depth : i][::-1], s[i]) for s in sequences for i in range(depth, len(s))]
    p = weighted(events, depth)
    return log2(p.denominator) - log2(p.numerator) + sum(min(depth, len(s)) for s in sequences)


@pytest.mark.parametrize(
    ("past", "data", "probability"), [("010", "0110100", 95 / 32768), ("110", "0100110", 7 / 2048)]
)
def test_the_published_examples(past, data, probability):
    fit = Ctw.fit(symbols := as_symbols([list(map(int, past + data))], 2), 3)
    assert fit.data_bits == pytest.approx(3 - log2(probability), abs=1e-5)
    assert 0 <= written_bits(fit, symbols) - fit.bits <= 2


@settings(max_examples=40)
@given(
    sequences=st.lists(
        st.lists(st.integers(0, 1), min_size=1, max_size=90), min_size=1, max_size=3
    ),
    depth=st.sampled_from([0, 1, 2, 5, 30, 64]),
)
def test_two_symbols_follow_the_textbook(sequences, depth):
    fit = Ctw.fit(symbols := as_symbols(sequences, 2), depth)
    assert fit.data_bits == pytest.approx(textbook_bits(sequences, depth), abs=0.05)
    assert 0 <= written_bits(fit, symbols) - fit.bits <= 2


def test_odds_of_hundreds_of_bits_are_remembered():
    """The first half speaks for depth 1 and the second undoes it, which a clamp would miss."""
    sequences = [[0, 1] * 300 + [0] * 300 + [1] * 300]
    fit = Ctw.fit(as_symbols(sequences, 2), 1)
    assert fit.data_bits == pytest.approx(textbook_bits(sequences, 1), abs=0.3)


def test_a_full_tree_stops_growing(monkeypatch):
    symbols = as_symbols([chain(500, 2, 4)], 2)
    unbounded_bits = Ctw.fit(symbols, 8).bits
    monkeypatch.setattr(binary, "MAX_NODES", 12)
    monkeypatch.setattr(reference, "MAX_NODES", 12)
    assert written_bits(Ctw.fit(symbols, 8), symbols) > unbounded_bits + 10


@settings(max_examples=40)
@given(st.tuples(*(st.sampled_from([1, 2, largest]) for largest in bytewise.LARGEST)))
def test_extreme_constants_and_a_crowded_table(constants):
    symbols = as_symbols([chain(150, 5, 1), [4] * 100], 5)
    tuning = Tuning(bytewise.Constants(*constants), Splits.balanced(symbols.counts))
    fit = Ctw(3, tuning).price(symbols)
    assert 0 <= written_bits(fit, symbols) - fit.bits <= 2


def test_the_largest_alphabet():
    symbols = as_symbols([np.random.default_rng(0).integers(0, 65_536, 50).tolist() * 20], 65_536)
    fit = Ctw.fit(symbols, 2)
    assert written_bits(fit, symbols) - fit.model_bits < 3000


def test_splits_that_nest_too_deep_or_lie_outside_their_range_are_refused():
    with pytest.raises(DamagedError, match="more than 64"):
        Splits.read(BitReader(bytes(99)), 70)
    with pytest.raises(DamagedError, match="out of range"):
        Splits.read(BitReader(b"\xff"), 4)


@pytest.mark.parametrize("n", [2000, 20_000])
def test_it_gives_up_only_when_beaten(n):
    symbols = as_symbols([list(prose(n))], 128)
    bits = Ctw.fit(symbols, None).bits
    assert Ctw.fit(symbols, None, bits / 2) is None
    assert Ctw.fit(symbols, None, bits + 1).bits == bits


def test_the_published_calgary_mean():
    corpus("calgary/bib")
    files = [corpus(name) for name in corpus_names() if name.startswith("calgary/")]
    blobs = [mdlzip.compress(data, code="ctw", symbols="bytes") for data in files]
    assert len(files) == 14
    assert np.mean([8 * len(b) / len(f) for b, f in zip(blobs, files, strict=True)]) <= 2.237
    assert mdlzip.decompress(blobs[0]) == files[0]
