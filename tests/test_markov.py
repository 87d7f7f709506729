"""The textbook code against its formula and its known answers."""

from collections import Counter
from math import ceil, log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.message import decode_raw
from sources import as_symbols, chain, coin, corpus, noise

import mdlzip
from mdlzip.codes import contexts
from mdlzip.codes.markov import Markov
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape
from mdlzip.errors import DamagedError


def textbook_bits(data, k):
    """The two parts at order k, with θ at its maximum likelihood."""
    n, m = len(data), len(set(data))
    grams = Counter(data[i - k : i + 1] for i in range(k, n))
    seen = Counter(data[i - k : i] for i in range(k, n))
    model_bits = 2 * int(log2(k + 1)) + 1 + m**k * (m - 1) * ceil(log2(n + 1))
    data_bits = sum(times * log2(seen[gram[:-1]] / times) for gram, times in grams.items())
    return model_bits, min(k, n) * log2(m) + data_bits


def described(data, order=None):
    blob = mdlzip.compress(data, "markov", "bytes", order, raw=True)
    return mdlzip.describe(blob, raw=True)


def assert_within_rounding(found, ideal_bits):
    """The coder's ending takes 2 bits, and rounding under 1 plus 0.001 a symbol."""
    excess_bits = found["model_bits"] + found["data_bits"] - ideal_bits
    assert -0.06 < excess_bits < 2 + 1 + 0.001 * found["n"]


@pytest.mark.parametrize(("m", "k", "n"), [(2, 0, 500), (2, 4, 9000), (3, 2, 6000), (7, 1, 4000)])
def test_the_order_and_length_are_the_formulas(m, k, n):
    data = bytes(chain(n, m, k, seed=k))
    totals = [sum(textbook_bits(data, order)) for order in range(8)]
    found = described(data)
    assert found["order"] == totals.index(min(totals)) == k
    assert_within_rounding(found, min(totals))


@pytest.mark.parametrize(
    ("name", "order", "bits"),
    [
        ("bnrf1EB", 0, 7794.8),
        ("el_nino", 0, 410.4),
        ("gene_s", 1, 7418.7),
        ("pewee", 2, 736.5),
        ("rain", 1, 1571.6),
        ("three_changes", 0, 6789.2),
    ],
)
def test_known_sequences(name, order, bits):
    data = corpus(f"sequences/{name}.txt")
    found = described(data)
    assert found["order"] == order
    assert sum(textbook_bits(data, order)) == pytest.approx(bits, abs=0.05)
    assert_within_rounding(found, bits)


@pytest.mark.parametrize(
    ("name", "order", "size_bytes"), [("large/E.coli", 4, 1_128_810), ("calgary/book1", 1, 361_065)]
)
def test_known_large_files(name, order, size_bytes):
    found = described(corpus(name))
    assert found["order"] == order
    assert_within_rounding(found, 8 * size_bytes - 8)


def test_the_fair_coin_wins():
    flips = coin()
    assert Markov.fit(as_symbols([[f - 48 for f in flips]], 2), None).bits == pytest.approx(
        1010.711, abs=0.001
    )
    found = mdlzip.describe(mdlzip.compress(flips))
    assert (found["code"], found["model_bits"], found["data_bits"]) == ("stored", 0, 1000)


@settings(max_examples=120)
@given(n=st.integers(1, 700), m=st.integers(1, 256), k=st.integers(0, 6), seed=st.integers(0, 99))
def test_any_length_alphabet_and_order(n, m, k, seed):
    rng = np.random.default_rng(seed)
    m = min(m, int(3000 ** (1 / (k + 1))))
    alphabet = rng.permutation(256)[:m].astype(np.uint8)
    data = rng.choice(alphabet, n, p=rng.dirichlet([0.5] * m)).tobytes()
    blob = mdlzip.compress(data, "markov", "bytes", k, raw=True)
    assert mdlzip.decompress(blob, raw=True) == decode_raw(blob) == data

    found, (model_bits, data_bits) = mdlzip.describe(blob, raw=True), textbook_bits(data, k)
    assert (found["order"], found["model_bits"]) == (k, model_bits)
    assert_within_rounding(found, model_bits + data_bits)


@pytest.mark.parametrize("m", [1, 2, 3, 10, 28, 29, 100, 128, 255, 256])
def test_the_messages_own_fields_are_short(m):
    for extra in (0, 1, 2, 5, 1000):
        alphabet = bytes(np.random.default_rng(extra).permutation(256)[:m].tolist())
        found = described(alphabet + alphabet[:1] * extra, order=0)
        assert found["header_bits"] <= 16 + 2 * found["n"].bit_length() + min(264, 9 * m + 8)


def test_an_order_that_would_not_fit_is_refused():
    with pytest.raises(mdlzip.MdlzipError, match=r"order 9 .* would not fit in memory"):
        mdlzip.compress(noise(2000), "markov", "bytes", 9)


def test_an_order_that_cannot_win_is_not_counted(monkeypatch):
    counted, count = [], contexts.count
    monkeypatch.setattr(contexts, "count", lambda s, k: counted.append(k) or count(s, k))
    Markov.fit(as_symbols([chain(1000, 4, 0)], 4), None)
    assert max(counted) == 2  # Order 3 has 192 parameters of 10 bits, more than order 0 in all.


def test_probabilities_above_one_are_refused():
    out = BitWriter()
    out.gamma(1)
    out.uint(6, 3)
    with pytest.raises(DamagedError, match="more than 1"):
        Markov.read(BitReader(out.tobytes()), Shape.single(5, 2))


def test_counts_of_every_order_stay_within_sequences():
    sequences = [chain(length, 3, 1, seed=length) for length in (0, 1, 2, 3, 50, 0, 400)]
    for k, counts in contexts.count_down(as_symbols(sequences, 3), 4):
        expected = np.zeros((3,) * (k + 1), int)
        for sequence in sequences:
            for i in range(k, len(sequence)):
                expected[tuple(sequence[i - k : i + 1])] += 1
        assert (counts.ravel() == expected.ravel()).all()
