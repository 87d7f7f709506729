from collections import Counter
from math import lgamma, log, log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.reader import bounds_of
from round_trip import written_bits
from sources import as_symbols, chain, coin, corpus, noise, prose

from mdlzip.arrays import as_array
from mdlzip.codes import kt
from mdlzip.codes.kt import Kt, prediction
from mdlzip.codes.kt.mixture import mixture_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.views.plain import BytesView


def symbols_of(data):
    return BytesView.split(as_array(data))[0]


def closed_form(sequences, m, k):
    grams = [tuple(s[i - k : i + 1]) for s in sequences for i in range(k, len(s))]
    nats = sum(lgamma(n + m / 2) - lgamma(m / 2) for n in Counter(g[:-1] for g in grams).values())
    nats -= sum(lgamma(c + 0.5) - lgamma(0.5) for c in Counter(grams).values())
    return nats / log(2) + sum(min(k, len(s)) for s in sequences) * log2(m)


@pytest.mark.parametrize(
    ("counts", "bits"),
    [((3, 7), 10.8401), ((0, 10), 2.5047), ((300, 700), 886.5999), ((10, 20, 30, 40), 193.9635)],
)
def test_known_lengths(counts, bits):
    symbols = as_symbols([np.repeat(range(len(counts)), counts)], len(counts))
    fit = Kt.fit(symbols, 0)
    assert fit.data_bits == pytest.approx(bits, abs=1e-4)
    assert 0 <= written_bits(fit, symbols) - fit.bits < 2.2


def test_the_coin():
    assert Kt.fit(symbols_of(coin()), None).data_bits == pytest.approx(1005.020, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "order", "bits"),
    [
        ("bnrf1EB", 1, 7732.1),
        ("el_nino", 2, 401.5),
        ("gene_s", 1, 7328.1),
        ("pewee", 4, 575.0),
        ("rain", 1, 1527.9),
        ("three_changes", 2, 6690.8),
    ],
)
def test_known_orders(name, order, bits):
    symbols = symbols_of(corpus(f"sequences/{name}.txt"))
    data_bits = mixture_bits(symbols)
    assert np.argmin(data_bits) == order
    assert Kt.fit(symbols, order).data_bits == pytest.approx(bits, abs=0.05)
    totals = [Kt.fit(symbols, k).bits for k in range(8)]
    assert Kt.fit(symbols, None).model.order == np.argmin(totals)


@given(
    sequences=st.lists(st.lists(st.integers(0, 2), max_size=70), min_size=1, max_size=5).filter(
        any
    ),
    m=st.sampled_from([2, 3, 4, 5, 17, 256, 257]),
    order=st.sampled_from([0, 1, 2, 3, 9, 64]),
)
def test_search_prediction_and_stream_agree_with_the_closed_form(sequences, m, order):
    sequences = [[-s % m for s in sequence] for sequence in sequences]
    symbols = as_symbols(sequences, m)
    searched = mixture_bits(symbols)
    assert searched == pytest.approx([closed_form(sequences, m, k) for k in range(len(searched))])
    fit = Kt.fit(symbols, order)
    assert fit.data_bits == pytest.approx(closed_form(sequences, m, order))
    assert -0.1 < written_bits(fit, symbols) - fit.bits < 2.2


@pytest.mark.parametrize("order", [0, 1, 5])
def test_the_largest_alphabet(order):
    values = (np.random.default_rng(0).zipf(1.3, 20_000) * 40_503 % 65_536).tolist()
    symbols = as_symbols([values], 65_536)
    fit = Kt.fit(symbols, order)
    assert fit.data_bits == pytest.approx(closed_form([values], 65_536, order))
    assert written_bits(fit, symbols, reference=False) == pytest.approx(fit.bits, abs=2 + 20)


def test_an_order_beyond_any_dense_table_is_found():
    assert Kt.fit(symbols_of(bytes(v for v in chain(300, 2, 0, 1, 50)) * 100), None).model.order > 8
    symbols = symbols_of(prose(20_000))
    fit = Kt.fit(symbols, 12)
    assert written_bits(fit, symbols) == pytest.approx(fit.bits, abs=2 + 20)


def test_a_context_seen_more_often_than_the_coder_has_units():
    values = np.zeros(9_000_000, np.uint8)
    values[-3:] = 1, 2, 0
    symbols = Symbols(values, Shape.single(len(values), 3))
    fit = Kt.fit(symbols, 0)
    assert written_bits(fit, symbols, reference=False) < fit.bits + 12


def test_large_counts_get_the_intervals_of_the_format():
    counts = [2**31 - 9, 0, 5, 0]
    scales = prediction._scales(np.array(counts, np.uint32), 0, 4)
    intervals = [prediction._interval(sum(counts[:v]), counts[v], v, scales) for v in range(4)]
    bounds = bounds_of([2 * count + 1 for count in counts])
    assert intervals == list(zip(bounds, np.diff(bounds), strict=False))


def test_a_long_input_gets_the_order_of_its_start(monkeypatch):
    monkeypatch.setattr(kt, "SEARCHED_SYMBOLS", 3000)
    sequences = [chain(2000, 3, 2)] * 3
    fit = Kt.fit(as_symbols(sequences, 3), None)
    assert fit.model.order == 2
    assert fit.data_bits == pytest.approx(closed_form(sequences, 3, 2))


def test_an_order_that_would_not_fit_is_refused():
    values = np.frombuffer(noise(2_200_000), np.uint16).copy()
    with pytest.raises(UnsuitableError, match="would not fit in memory"):
        Kt.fit(Symbols(values, Shape.single(len(values), 65_536)), 2)


def test_it_gives_up_only_when_beaten():
    symbols = symbols_of(prose(2000))
    bits = Kt.fit(symbols, None).bits
    assert Kt.fit(symbols, None, bits - 1) is None
    assert Kt.fit(symbols, None, bits + 1).bits == bits
