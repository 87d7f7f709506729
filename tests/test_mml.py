"""`mml` against the textbook code, the Jeffreys mixture, and its own probabilities."""

from math import log2

import numpy as np
import pytest
from sources import as_symbols, chain, corpus, corpus_names, noise

import mdlzip
from mdlzip.codes import contexts
from mdlzip.codes.context_tree import counting
from mdlzip.codes.markov import parameters
from mdlzip.codes.mml import Mml


def message_bits(data, code, order=None):
    return mdlzip.describe(mdlzip.compress(data, code, "bytes", order))["message_bits"]


@pytest.mark.parametrize("name", corpus_names())
def test_shorter_than_markov(name):
    data = corpus(name)
    if len(data) <= 1000 or not data.strip(data[:1]):
        pytest.skip("too short, or one symbol")
    mml, markov = (mdlzip.compress(data, code, "bytes") for code in ("mml", "markov"))
    assert len(mml) < len(markov)


def assert_near_kt(data, k):
    _, values = np.unique(np.frombuffer(data, np.uint8), return_inverse=True)
    m = int(values.max()) + 1
    assert contexts.count(as_symbols([values], m), k).sum(axis=1).min() >= 40
    assert message_bits(data, "mml", k) <= message_bits(data, "kt", k) + 8 + parameters(m, k)


@pytest.mark.parametrize(
    ("name", "orders"),
    [
        ("sequences/bnrf1EB.txt", 3),
        ("sequences/el_nino.txt", 3),
        ("sequences/gene_s.txt", 2),
        ("sequences/pewee.txt", 2),
        ("sequences/rain.txt", 3),
        ("sequences/three_changes.txt", 4),
        ("artificial/random.txt", 2),
    ],
)
def test_near_kt_on_public_sequences(name, orders):
    for k in range(orders):
        assert_near_kt(corpus(name), k)


@pytest.mark.parametrize(("m", "k"), [(2, 0), (2, 1), (2, 4), (3, 2), (4, 3), (10, 1), (200, 0)])
@pytest.mark.parametrize("seed", range(3))
def test_near_kt_on_random_chains(m, k, seed):
    assert_near_kt(bytes(chain(20_000, m, k, seed, concentration=2)), k)


@pytest.mark.parametrize(("m", "k"), [(2, 0), (2, 6), (4, 3), (20, 2)])
def test_finds_the_order_of_a_chain(m, k):
    assert Mml.fit(as_symbols([chain(30_000, m, k, concentration=0.5)], m), None).model.order == k


def test_finds_an_order_that_no_lower_one_hints_at():
    values = [0, 1]
    for error in np.random.default_rng(0).choice(2, 20_000, p=[0.9, 0.1]):
        values.append((values[-1] + values[-2] + error) % 26)
    assert Mml.fit(as_symbols([values], 26), None).model.order == 2


def test_contexts_that_never_occur_cost_nothing():
    """26^12 contexts, of which 26 occur."""
    found = mdlzip.describe(mdlzip.compress(bytes(range(26)) * 100, "mml", "bytes", 12))
    assert found["order"] == 12
    assert found["model_bits"] < 26 * 12


def test_a_jpeg_gains_200_bytes():
    data = corpus("modern/snappy_fireworks.jpeg")
    assert len(mdlzip.compress(data, "mml", "bytes")) <= len(data) - 200


@pytest.mark.parametrize("k", [0, 1, 3, 7])
def test_the_leaves_are_the_probabilities_that_code_the_data(k):
    sequences = [chain(n, 5, 2, seed=1, concentration=0.1) for n in (2, 0, 700, 5, 300)]
    fit = Mml.fit(as_symbols(sequences, 5), k)
    leaves = dict(fit.leaves())
    steps = [(tuple(s[i - k : i]), s[i]) for s in sequences for i in range(k, len(s))]
    assert leaves.keys() == {context for context, _ in steps}
    start_bits = (1007 - len(steps)) * log2(5)
    assert fit.data_bits == pytest.approx(start_bits - sum(log2(leaves[c][s]) for c, s in steps))


def test_an_order_with_too_many_contexts_is_refused(monkeypatch):
    monkeypatch.setattr(counting, "MAX_NODES", 1000)
    data = noise(5000)
    with pytest.raises(mdlzip.MdlzipError, match=r"order 3 would not fit in memory"):
        mdlzip.compress(data, "mml", "bytes", 3)
    assert mdlzip.decompress(mdlzip.compress(data * 2, "mml", "bytes")) == data * 2


def test_gives_up_on_a_limit_out_of_reach():
    symbols = as_symbols([list(noise(3000))], 256)
    assert Mml.fit(symbols, None, limit_bits=8 * 3000) is None
