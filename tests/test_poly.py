"""The view `numbers` and the code `poly`, which only go together."""

import lzma
from contextlib import suppress
from math import e, log2, pi

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.codes import poly as reference
from reference.message import decode_raw
from sources import noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.poly import Poly
from mdlzip.codes.poly.curve import Curve
from mdlzip.codes.poly.noise import Noise
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.message import read_message
from mdlzip.options import Choice
from mdlzip.search import encode_message
from mdlzip.views.numbers import NumbersView

CUBIC = [1.5, -2, 0.25, 0.125]


def planted(coefficients=CUBIC, n=200, sigma=0.5, seed=0):
    x = np.linspace(-5, 5, n)
    return x, np.polyval(coefficients[::-1], x) + np.random.default_rng(seed).normal(0, sigma, n)


def save(row, x, y, head=""):
    return (head + "".join(map(row.format, x.tolist(), y.tolist()))).encode()


def fit(data, order=None):
    symbols, side = NumbersView.split(as_array(data))
    assert NumbersView.join(symbols.values, side, len(data)).tobytes() == data
    return Poly.fit(symbols, order), symbols, side


def points(data):
    return NumbersView.points(*fit(data)[1:])


def round_trip(data, **choice):
    blob = mdlzip.compress(data, code="poly", raw=True, **choice)
    assert mdlzip.decompress(blob, raw=True) == data == decode_raw(blob)
    return mdlzip.describe(blob, raw=True)


X, Y = (column.round(3) for column in planted(n=201))
LAYOUTS = {
    "commas": save("{:.3f},{:.3f}\n", X, Y),
    "header": save("{:.3f}, {:.3f}\r\n", X, Y, "\ufefftime (s), height\r\n"),
    "titles": save("{}\t{}\n", X, Y, "Run 7, May\n# raw\n\nx\ty\n"),
    "aligned": save("{:10.3f}{:+12.4f}\n", X, Y)[:-1],
    "blank rows": save("{:g};{:g};;\n;;;\n\n", X, Y),
    "decimal commas": save("{};{}\n", X, Y, "x;y\n").replace(b".", b","),
    "decimal commas and spaces": save("{} {}\n", X, Y).replace(b".", b","),
    "quoted": save('"{}";"{}"\n', X, Y).replace(b".", b",").replace(b";", b","),
    "exponents": save("{:.6E} {:.8e}\n", X, Y),
    "savetxt": save("{:.18e} {:.18e}\n", X, Y),
    "index": b",x,y\n" + b"".join(b"%d,%g,%g\n" % (i, X[i], Y[i]) for i in range(len(X))),
    "y alone": save("{1:.3f}\n", X, Y),
    "y with a name": save("{1}\r", X, Y, "height\r"),
    "y with decimal commas": save("{1:.3f}\n", X, Y).replace(b".", b","),
    "y with ragged decimal commas": save("{1:g}\n", X, Y).replace(b".", b","),
    "y in a row": save("{1},", X, Y),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_changes_neither_the_numbers_nor_the_degree(name):
    x, y = points(LAYOUTS[name])
    assert y == pytest.approx(Y)
    assert x == pytest.approx(np.arange(len(Y)) if name.startswith("y") else X)
    assert round_trip(LAYOUTS[name])["order"] == 3


def test_two_columns_of_integers_are_not_decimals():
    x, y = points(b"".join(b"%d,%d\n" % (i, 100 + i * i) for i in range(25)))
    assert (y == 100 + x * x).all() and len(x) == 25


@pytest.mark.parametrize("degree", range(9))
@pytest.mark.parametrize("row", ["{:.4f},{:.2f}\n", "{!r} {!r}\n"])
def test_a_planted_degree_is_recovered(degree, row):
    for seed in range(3):
        data = save(row, *planted([1.0] * (degree + 1), seed=seed))
        assert fit(data)[0].model.order == degree


def test_the_model_is_reported_in_the_files_units():
    found, symbols, side = fit(save("{:.5f},{:.3f}\n", *planted(n=20000)))
    x, units = symbols.shape.x, NumbersView.units(side)
    assert found.model.coefficients(x, units) == pytest.approx(CUBIC, abs=0.02)
    assert found.model.function(x, units)(2.0) == pytest.approx(-0.5, abs=0.03)
    assert found.model.sigma(units) == pytest.approx(0.5, rel=0.06)
    assert found.data_bits / 20000 == pytest.approx(log2(500 * (2 * pi * e) ** 0.5), abs=0.02)


@pytest.mark.parametrize("outlier", [50, 1e6, -1e12, 1e300])
@pytest.mark.parametrize("rows", [[0], [77], [3, 4, 90, 150, 199]])
def test_outliers_cost_bits_and_leave_the_degree(outlier, rows):
    x, y = planted()
    clean = round_trip(save("{:.3f},{!r}\n", x, y.round(3)))
    y = y.round(3)
    y[rows] = outlier
    dirty = round_trip(save("{:.3f},{!r}\n", x, y))
    assert dirty["order"] == 3
    assert dirty["data_bits"] < clean["data_bits"] + 70 * len(rows)


def test_a_missing_value_keeps_its_place():
    _, symbols, side = fit(b"y\n0\n1\nNA\n\n9\noops\n25\n")
    x, y = NumbersView.points(symbols, side)
    assert side.settings[-1] == 2
    assert (x.tolist(), y.tolist()) == ([0, 1, 3, 5], [0, 1, 9, 25])


def test_an_exact_polynomial_on_a_regular_x_costs_the_same_at_any_length():
    found = round_trip(b"".join(b"%d %d\n" % (i, i**3 - 7 * i) for i in range(5000)))
    assert (found["order"], found["data_bits"]) == (3, 0)
    assert found["file_bytes"] < 70


@pytest.mark.parametrize(
    "row", ["{:.3f},{:.3f}\n", "{1:.1f}\n", "{!r},{!r}\n", "{:.18e} {:.18e}\n"]
)
@pytest.mark.parametrize("scattered", [False, True])
def test_the_default_matches_poly_and_beats_xz_and_sorted(row, scattered):
    x, y = planted(n=2000)
    if scattered:
        x = np.sort(np.random.default_rng(1).uniform(-5, 5, 2000))
        y = np.polyval(CUBIC[::-1], x) + planted([0], n=2000)[1]
    data = save(row, x, y)
    blob = mdlzip.compress(data, raw=True)
    assert len(blob) <= len(mdlzip.compress(data, code="poly", raw=True))
    assert len(blob) < len(lzma.compress(data, preset=9))
    assert len(blob) < len(mdlzip.compress(data, code="sorted", raw=True))


@pytest.mark.parametrize("order", [0, 1, 7, 24])
@pytest.mark.parametrize("data", [b"5", b"1 2\n1 3\n1 5\n", LAYOUTS["commas"]], ids=len)
def test_any_degree_can_be_asked_for(order, data):
    found, price = round_trip(data, order=order), fit(data, order)[0]
    assert found["order"] == order
    assert found["model_bits"] == price.model_bits
    assert found["data_bits"] == pytest.approx(price.data_bits, abs=3)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "there are none"),
        (b"\nsun\nrain\n", "line 2: 'sun' is not a number"),
        (b"1\r\n\r\nx\x1b\r\nb\r\nc\r\n", r"line 3: 'x\\x1b' is not a number"),
        (b"a,b,c\n1,2,3\n4,5,6\n", "line 2: 3 numbers"),
        (b"day,y\n2024-01-01,3\n2024-01-02,4\n", "line 2: '2024-01-01' is not a number"),
    ],
)
def test_a_refusal_names_the_line_and_the_value(data, reason):
    with pytest.raises(mdlzip.MdlzipError, match=reason):
        mdlzip.compress(data, code="poly", raw=True)


def test_only_numbers_are_priced_unasked():
    assert all(NumbersView.suits(as_array(LAYOUTS[name])) for name in LAYOUTS if "row" not in name)
    for data in (prose(3000), noise(3000), b"31415" * 500, b'{"x": [1, 2]}\n' * 99, b""):
        assert not NumbersView.suits(as_array(data))


NUMERALS = st.from_regex(
    r"[+-]?([0-9]{1,18}\.?|[059]{0,3}\.[0459]{1,22})([eE][+-]?[0-9]{1,3})?", fullmatch=True
)


@settings(max_examples=100)
@given(st.lists(NUMERALS, min_size=1, max_size=12), st.booleans())
def test_every_spelling_comes_back(numerals, has_x):
    rows = (f"{numeral} {numeral}\n" if has_x else f"{numeral}\n" for numeral in numerals)
    round_trip("".join(rows).encode())


@settings(max_examples=200)
@given(st.text('0159-+.,;e \t\r\n"x', max_size=40))
def test_any_text_comes_back_or_is_refused(text):
    with suppress(mdlzip.errors.UnsuitableError):
        round_trip(text.encode())


@given(st.data())
def test_the_curve_agrees_with_big_integers(data):
    precision = data.draw(st.integers(-24, 30))
    largest = 2 ** (56 - max(precision, 0)) - 1
    c = data.draw(st.lists(st.integers(-largest, largest), min_size=1, max_size=25))
    x = data.draw(st.lists(st.integers(-(10**16), 10**16), min_size=1, max_size=5))
    assert Curve(precision, tuple(c)).at(np.array(x)).tolist() == [
        *reference.curve(c, precision, x)
    ]


@pytest.mark.parametrize("sigma", [0.2, 0.7, 3, 40, 1e5, 1e14])
def test_residuals_cost_their_entropy(sigma):
    residuals = np.random.default_rng(0).normal(0, sigma, 5000).round().astype(np.int64)
    found, price = Noise.fit(residuals)
    out, decoded = BitWriter(), np.empty_like(residuals)
    found.encode(residuals, out)
    found.decode(BitReader(out.tobytes()), decoded)
    assert (decoded == residuals).all()
    assert len(out) == pytest.approx(price, abs=4)
    assert price / 5000 < log2(1 + 2 * pi * e * sigma**2) / 2 + 0.1


SHORT = [LAYOUTS[name][:400] for name in ("header", "savetxt")] + [b"1\n2\nNA\n4\n900\n6.50\n"]


@pytest.mark.parametrize("data", SHORT, ids=len)
def test_a_message_decodes_the_same_whatever_follows(data):
    message = encode_message(as_array(data), Choice("poly"))
    for tail in ("0" * 99, "1" * 99):
        source = BitReader((message.bits + tail).tobytes())
        assert read_message(source, len(data)).data.tobytes() == data
        assert source.position == len(message)


@pytest.mark.parametrize("data", SHORT, ids=len)
def test_a_cut_message_is_refused_and_a_hostile_one_kept_within_the_limit(data):
    blob = mdlzip.compress(data, code="poly", raw=True)
    for size in range(len(blob)):
        with pytest.raises(mdlzip.MdlzipError):
            mdlzip.decompress(blob[:size], raw=True, max_size=2000)
    for bit in range(0, 8 * len(blob), 3):
        damaged = bytearray(blob)
        damaged[bit // 8] ^= 1 << bit % 8
        with suppress(mdlzip.MdlzipError):
            assert len(mdlzip.decompress(bytes(damaged), raw=True, max_size=2000)) <= 2000
