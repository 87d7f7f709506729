from collections import Counter
from fractions import Fraction
from itertools import product
from math import log, log2, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import reals as oracle
from round_trip import written_bits
from sources import as_symbols

from mdlzip.codes.nml import Nml, longest
from mdlzip.codes.nml.shtarkov import complexity_bits
from mdlzip.coding import reals
from mdlzip.coding.bits import BitReader
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError


def shuffled(counts):
    shape = Shape.single(int(sum(counts)), len(counts))
    values = np.random.default_rng(0).permutation(np.repeat(range(len(counts)), counts))
    return Symbols(values.astype(shape.dtype), shape)


@pytest.mark.parametrize(
    ("m", "n", "bits", "tolerance"),
    [
        (2, 100, 3.7236, 1e-4),
        (2, 1000, 5.3328, 1e-4),
        (4, 1000, 14.3712, 1e-4),
        (256, 1000, 496.497, 1e-3),
        (2, 2, log2(5 / 2), 1e-12),
        (2, 3, log2(26 / 9), 1e-12),
        (3, 3, log2(53 / 9), 1e-12),
        (10, 50, 13.24 / log(2), 0.01),
        (100, 500, 144.03 / log(2), 0.01),
        (10, 5000, 32.74 / log(2), 0.01),
    ],
)
def test_known_complexities(m, n, bits, tolerance):
    assert complexity_bits(m, n) == pytest.approx(bits, abs=tolerance)


@pytest.mark.parametrize(("m", "n"), [(1, 4), (2, 9), (4, 5), (7, 3)])
def test_the_complexity_is_the_sum_over_all_sequences(m, n):
    words = product(range(m), repeat=n)
    total = sum(prod(Fraction(c, n) ** c for c in Counter(word).values()) for word in words)
    assert complexity_bits(m, n) == pytest.approx(log2(total))


@pytest.mark.parametrize(
    ("counts", "bits"),
    [
        ((3, 7), 11.0333),
        ((0, 10), 2.2204),
        ((300, 700), 886.6237),
        ((10, 20, 30, 40), 194.2396),
        ((490, 510), 1005.044),
    ],
)
def test_known_lengths(counts, bits):
    fit = Nml.fit(symbols := shuffled(counts), None)
    assert fit.bits == pytest.approx(bits, abs=5e-4)
    assert 0 < written_bits(fit, symbols) - bits < 2.2


@pytest.mark.parametrize(("m", "n"), [(2, 1000), (5, 300), (256, 10_000), (2000, 100)])
def test_every_sequence_has_the_same_regret(m, n):
    rng = np.random.default_rng(m)
    constant = [np.eye(m, dtype=int)[s] * n for s in (0, m // 2, m - 1)]
    for counts in constant + [rng.multinomial(n, rng.dirichlet([a] * m)) for a in (0.01, 0.5, 99)]:
        symbols = shuffled(counts)
        likelihood_bits = sum(c * log2(n / c) for c in counts if c)
        regret = written_bits(Nml.fit(symbols, 0), symbols, m * n < 5000) - likelihood_bits
        steps = n + (m - 1) * n.bit_length()  # The coder rounds at each.
        assert 0 < regret - complexity_bits(m, n) < 2.05 + steps / 5000


def test_a_chain_of_steps_in_both_decoders():
    symbols = shuffled([300] + [0] * 79)
    assert written_bits(Nml.fit(symbols, 0), symbols) > 5 * 24


@pytest.mark.parametrize("counts", [(2**20 - 1, 1), (2**16 - 2, 1, 1), [1] * 256 + [0] * 65_280])
def test_the_limits(counts):
    fit = Nml.fit(symbols := shuffled(counts), None)
    n, m = symbols.shape.n, symbols.shape.m
    assert n == longest(m)
    assert 0 < written_bits(fit, symbols, reference=False) - fit.bits < 3 + n / 5000
    with pytest.raises(UnsuitableError, match="use kt"):
        Nml.fit(as_symbols([[0] * (n + 1)], m), None)
    with pytest.raises(DamagedError):
        Nml.read(BitReader(b""), Shape.single(n + 1, m))


def test_only_order_0():
    with pytest.raises(UnsuitableError, match="only order 0"):
        Nml.fit(shuffled((1, 1)), 1)


@given(*[st.tuples(st.integers(1, 2**62 - 1), st.integers(-70, 70))] * 2)
def test_reals_round_down_exactly(a, b):
    def unpacked(x):
        return reals.exponent(x) - 30, reals.mantissa(x)

    x, y = reals.real(*a), reals.real(*b)
    assert unpacked(x) == oracle.real(a[0], 1, a[1])
    assert (x < y) == (unpacked(x) < unpacked(y))
    for name in ("times", "over", "plus"):
        expected = getattr(oracle, name)(unpacked(x), unpacked(y))
        assert unpacked(getattr(reals, name)(x, y)) == expected
