"""A model stands apart from its data: it is written, read, and applied to other data."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from sources import as_symbols, chain

from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.registry import CODES

SYMBOL_CODES = [name for name, code in CODES.items() if "labels" in code.takes]
# These give any data a probability once they have seen every transition.
BY_SYMBOL = ["stored", "markov", "mml", "huffman", "tree", "kt", "nml", "ctw", "mix"]


def through_bits(model, shape):
    """The model as a reader has it, which must write the same bits again."""
    out, again = BitWriter(), BitWriter()
    model.write(out)
    read = type(model).read(BitReader(out.tobytes()), shape)
    read.write(again)
    assert again.bits == out.bits
    return read


def assert_codes(encoder, decoder, symbols):
    out = BitWriter()
    encoder.encode(symbols, out)
    source = BitReader(out.tobytes())
    assert decoder.decode(source, symbols.shape).tolist() == symbols.values.tolist()
    assert source.position == len(out)
    return len(out)


def numbers(y):
    y = np.array(y, np.int64)
    return Symbols(y, replace(Shape.single(len(y), 0), x=np.arange(len(y))))


@pytest.mark.parametrize("name", BY_SYMBOL)
@pytest.mark.parametrize("m", [2, 4])
@pytest.mark.parametrize("people", [1, 300])
def test_a_model_that_was_read_codes_other_data(name, m, people):
    fitted = np.reshape(chain(6000, m, 1, seed=1, concentration=5), (people, -1))
    fitted[:, 0] *= np.arange(people) % 10 == 0  # With many people, starts are worth a model.
    fitted[:m, 0] = np.arange(m)[:people]
    symbols = as_symbols(fitted.tolist(), m)
    model = CODES[name].load().fit(symbols, None).model
    read = through_bits(model, symbols.shape)
    for other in ([[1]], [chain(9000, m, 2, seed=2)], [[], [1, 0], [0], [m - 1] * 50]):
        other = as_symbols(other, m)
        assert assert_codes(read, model, other) == assert_codes(model, read, other)


@pytest.mark.parametrize("name", BY_SYMBOL)
def test_data_far_longer_than_the_fitted_finds_room(name):
    symbols = as_symbols([[0] * 30_000 + [1, 1, 0]], 2)
    model = CODES[name].load().fit(symbols, 0 if name in ("markov", "mml", "tree") else None).model
    assert_codes(through_bits(model, symbols.shape), model, as_symbols([[1] * 20_000], 2))


@pytest.mark.parametrize("name", ["markov", "mml", "tree", "huffman"])
@pytest.mark.parametrize("fitted", [[0] * 300, [0, 2] * 150])
@pytest.mark.parametrize("unseen", [1, 3])
def test_a_symbol_of_probability_zero_is_refused(name, fitted, unseen):
    model, out = CODES[name].load().fit(as_symbols([fitted], 4), None).model, BitWriter()
    with pytest.raises(UnsuitableError, match="probability of zero"):
        model.encode(as_symbols([[*fitted, unseen, *fitted]], 4), out)


@pytest.mark.parametrize("name", SYMBOL_CODES)
def test_any_other_data_decodes_or_is_refused(name):
    rng, coded = np.random.default_rng(0), 0
    for seed in range(20):
        values = chain(600, 5, 2, seed, concentration=0.1)
        symbols = as_symbols([values[:400]], 5)
        model = through_bits(CODES[name].load().fit(symbols, None).model, symbols.shape)
        for other in (values[:100], values[:400], values[400:], rng.integers(0, 5, 30).tolist()):
            with suppress(UnsuitableError):
                assert_codes(model, model, as_symbols([other], 5))
                coded += 1
    assert coded >= (20 if name == "aligned" else 40)  # Its copies fix the data's length.


def test_a_curve_codes_other_points_and_an_outlier_only_if_it_has_an_escape():
    rng = np.random.default_rng(0)
    line, other = (np.linspace(0, 900, n) + rng.normal(0, 5, n) for n in (200, 77))
    wild = rng.integers(-(10**13), 10**13, 500)
    poly = CODES["poly"].load()
    strict = through_bits(poly.fit(numbers(line), None).model, numbers(line).shape)
    assert assert_codes(strict, strict, numbers(other)) < 5 * len(other)
    with pytest.raises(UnsuitableError, match="probability of zero"):
        strict.encode(numbers(wild), BitWriter())

    line[50] = 10**6
    lenient = poly.fit(numbers(line), None).model
    residuals = wild - lenient.curve.at(np.arange(500))
    bits = assert_codes(lenient, lenient, numbers(wild))
    assert bits == pytest.approx(lenient.noise.price(residuals), abs=3)
    residuals = numbers(line).values - lenient.curve.at(np.arange(200))
    assert np.flatnonzero(lenient.noise.escapes(residuals)).tolist() == [50]


@pytest.mark.parametrize("name", ["markov", "mml", "tree"])
def test_a_reader_can_say_what_theta_is(name):
    def meaning(symbols, order):
        out, code = BitWriter(), CODES[name].load()
        code.fit(symbols, order).model.write(out)
        code.read(source := BitReader(out.tobytes()), symbols.shape)
        return source.fields(source.position)[-1].meaning()

    coin = as_symbols([[0, 0, 0, 1] * 2500], 2)
    coin = Symbols(coin.values, replace(coin.shape, alphabet=np.frombuffer(b"\x1bH", np.uint8)))
    first, second = meaning(coin, 0).split(", ")
    assert first.startswith("P('\\x1b') = ") and second.startswith("P('H') = ")
    assert float(second.split()[-1]) == pytest.approx(0.25, abs=0.01)
    long = meaning(as_symbols([chain(50_000, 40, 1)], 40), 1)
    assert long.endswith("and 36 more") and len(long) < 400
