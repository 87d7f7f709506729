"""Models of how sequences start, in every chain and tree code."""

import csv
from collections import Counter, defaultdict
from math import e, log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from round_trip import written_bits
from sources import CORPORA, as_symbols

from mdlzip.codes.markov import Markov, likelihoods, start_counts
from mdlzip.codes.starts import Chain
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.registry import CODES

CHAINS = {name: e.load() for name, e in CODES.items() if issubclass(e.load(), Chain)}
every_code = pytest.mark.parametrize("code", CHAINS.values(), ids=CHAINS)


def panel(people, length, m, order, seed=0):
    """Nearly all start in state 0, and then mostly go back to the state `order` steps before."""
    rng = np.random.default_rng(seed)
    states = rng.choice(m, (people, length), p=[0.85] + [0.15 / (m - 1)] * (m - 1))
    for t in range(order, length if order else 0):
        states[:, t] = np.where(rng.random(people) < 0.7, states[:, t - order], states[:, t])
    return states.tolist()


def best_by_criteria(symbols):
    fitted = [likelihoods(symbols, k) for k in range(4)]
    return [
        int(np.argmin([min(bits + free * cost for bits, free in both) for both in fitted]))
        for cost in (log2(e), log2(symbols.shape.n) / 2)
    ]


def test_these_are_the_chain_codes():
    assert {"markov", "mml", "tree", "kt", "ctw"} <= CHAINS.keys()


@every_code
@pytest.mark.parametrize(("m", "order"), [(2, 0), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2)])
def test_the_order_of_a_short_panel_is_found(code, m, order):
    symbols = as_symbols(panel(2000, 4, m, order), m)
    fit = code.fit(symbols, None)
    # Depth that ctw does not use costs it next to nothing.
    assert fit.model.order >= order if code is CHAINS["ctw"] else fit.model.order == order
    assert written_bits(fit, symbols) == pytest.approx(fit.bits, abs=8)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_aic_and_bic_find_it_too(order):
    assert best_by_criteria(as_symbols(panel(2000, 4, 3, order), 3)) == [order, order]


@every_code
def test_people_who_never_change_are_not_independent(code):
    symbols = as_symbols([[0, 0]] * 900 + [[1, 1]] * 100, 2)
    fit = code.fit(symbols, None)
    assert (fit.model.order, len(fit.model.starts)) == (1, 1)
    assert fit.data_bits == pytest.approx(1000 * 0.469, abs=25)  # The entropy of the first state.


def test_a_long_panel_climbs_past_the_order_that_uniform_starts_give():
    symbols = as_symbols(panel(20_000, 4, 3, 2), 3)
    assert Markov.fit_part(symbols, None, np.inf).model.order < 2
    assert Markov.fit(symbols, None).model.order == 2


@pytest.mark.parametrize(
    ("name", "column", "group", "orders"),
    [
        ("tiny_panel", "s", "id", [1]),
        ("short_panel", "status", "person", [1]),
        ("union_panel", "union", "nr", range(2, 8)),
    ],
)
@pytest.mark.parametrize("code", ["markov", "mml", "tree", "kt"])
def test_known_panels(code, name, column, group, orders):
    path = CORPORA.parent / "cases" / f"{name}.csv"
    if not path.exists():
        pytest.skip("the cases are absent")
    people, labels = defaultdict(list), {}
    for row in csv.DictReader(path.read_text().splitlines()):
        people[row[group]].append(labels.setdefault(row[column], len(labels)))
    symbols = as_symbols(list(people.values()), len(labels))
    assert CHAINS[code].fit(symbols, None).model.order in orders


@every_code
@settings(max_examples=30)
@given(
    tails=st.lists(st.lists(st.integers(0, 2), max_size=6), min_size=40, max_size=60),
    m=st.sampled_from([2, 3, 300]),
    order=st.sampled_from([None, 1, 2]),
)
def test_uneven_sequences_round_trip_and_never_cost_more(code, tails, m, order):
    sequences = [[], [1], *([1, 0] + [s % m for s in tail] for tail in tails), []]
    order = 1 if code is Markov and m == 300 else order
    symbols = as_symbols(sequences, m)
    fit = code.fit(symbols, order)
    assert fit.bits <= code.fit_part(symbols, order, np.inf).bits
    streams = len(fit.model.starts) + 1
    assert -0.1 < written_bits(fit, symbols, reference=m < 300) - fit.bits < 2.2 * streams


@every_code
def test_starts_that_are_uniform_are_left_so(code):
    sequences = [[i % 2, 1 - i % 2] * 10 for i in range(40)]
    assert not code.fit(as_symbols(sequences, 2), 1).model.starts


def test_likelihoods_are_those_of_a_naive_count():
    sequences = [*panel(50, 4, 3, 1), [2], []]
    steps = Counter((tuple(s[max(i - 2, 0) : i]), s[i]) for s in sequences for i in range(len(s)))
    seen = Counter(context for context, _ in steps.elements())
    bits = sum(times * log2(seen[context] / times) for (context, _), times in steps.items())
    symbols = as_symbols(sequences, 3)
    assert likelihoods(symbols, 2)[1] == (pytest.approx(bits), 2 + 6 + 18)
    assert start_counts(symbols, 1)[0].tolist() == [[steps[(), s] for s in range(3)]]


@pytest.mark.parametrize(
    ("words", "reason"),
    [([65 + 3], "no sequence goes on"), ([66, 2], "out of range"), ([66, 1, 1], "not that of")],
)
def test_starts_that_do_not_fit_the_sequences_are_refused(words, reason):
    out = BitWriter()
    for word in words:
        out.gamma(word)
    with pytest.raises(DamagedError, match=reason):
        CHAINS["kt"].read(BitReader(out.tobytes()), as_symbols([[0, 1, 0]] * 2, 2).shape)
