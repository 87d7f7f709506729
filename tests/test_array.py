"""Arrays of numbers, and the units in which they are sent."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sources import noise, sound
from trees import assert_refused, branch, column, decoded, in_order, leaf, plain_column, round_trip

import mdlzip

DTYPES = ["u1", "i1", *(o + k + s for o in "<>" for k in "uif" for s in "248")]
FACTOR, OFFSET, DECIMALS, SINGLE, LEVELS, REMAINDERS = (1 << bit for bit in range(6))


def walk(n=1500, step=3, seed=0):
    return np.random.default_rng(seed).normal(0, step, n).cumsum()


def one_field(dtype, units, *columns):
    dtype = np.dtype(dtype)
    element = dtype.itemsize.bit_length() - 1, "uif".index(dtype.kind), dtype.byteorder == ">"
    sent = in_order([plain_column(values) for values in columns])
    return branch("array", (*element, 1, len(columns[0]), 0), [0, *units], [leaf(b"")], sent)


@pytest.mark.parametrize(
    ("dtype", "units", "columns", "expected"),
    [
        (">u2", [0], [[1, -1, 65_538]], [1, 65_535, 2]),
        ("<i4", [FACTOR | OFFSET, 60, 7], [[0, -2]], [7, -113]),
        ("<i8", [FACTOR, 2**61], [[4, 9]], [-(2**63), 2**61]),
        ("i1", [LEVELS | REMAINDERS, 2], [[1, 0, 1], [0, 0, -1], [-9, 30]], [30, -9, 29]),
        ("<f2", [0], [[0x3C00, -0x3C00, -0x8000, 0x7C00]], [1, -1, -0.0, np.inf]),
        (">f8", [DECIMALS, 3], [[110, -1, 0]], [1.1, -0.01, 0]),
        ("<f4", [DECIMALS, 2], [[1, -33]], [0.1, -3.3]),
        ("<f8", [DECIMALS | REMAINDERS, 2], [[3], [1]], [0.1 + 0.2]),
        ("<f8", [DECIMALS | SINGLE, 2, 1], [[1]], [np.float32(0.1)]),
        ("<f8", [DECIMALS | SINGLE, 2, 11], [[1]], [0.1000000015]),
        ("<f8", [DECIMALS | SINGLE, 5, 2], [[-1, 2500, 7500]], [-0.0, 0.2, 0.8]),
        ("<i8", [DECIMALS | SINGLE, 2, 11], [[1, -(2**62)]], [1_000_000_015, -(2**62)]),
    ],
)
def test_units_mean_what_the_format_says(dtype, units, columns, expected):
    assert decoded(one_field(dtype, units, *columns)) == np.array(expected, dtype).tobytes()


@settings(max_examples=200)
@given(
    st.sampled_from(["<i8", "<f4", "<f8"]),
    st.integers(1, 23),
    st.integers(0, 23),
    st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-999, 999), min_size=1, max_size=9),
)
def test_exact_fractions_spell_as_floats_do(dtype, decimals, single, values):
    data = decoded(one_field(dtype, [DECIMALS | SINGLE, decimals, single], values))
    assert len(data) == len(values) * np.dtype(dtype).itemsize


@pytest.mark.parametrize(
    ("dtype", "units", "columns", "reason"),
    [
        ("<f8", [DECIMALS, 24], [[1]], "units are out of range"),
        ("<f8", [SINGLE, 1], [[1]], "units are out of range"),
        ("<f2", [DECIMALS, 1], [[1]], "units are out of range"),
        ("u1", [64], [[1]], "units are out of range"),
        ("u1", [FACTOR], [[1]], "cut short"),
        ("u1", [0, 0], [[1]], "do not fit"),
        ("u1", [LEVELS, 1], [[1], [5]], "level is out of range"),
        ("u1", [LEVELS, 1], [[-1], [5]], "level is out of range"),
    ],
)
def test_bad_units_are_refused(dtype, units, columns, reason):
    assert_refused(one_field(dtype, units, *columns), reason)


@pytest.mark.parametrize(("filled", "numbers"), [(0, b"ab"), (1, b"a??b")])
def test_exceptions_stand_where_the_marks_say(filled, numbers):
    columns = plain_column([0, 2, 1, 0], 3), plain_column(list(numbers))
    columns += column("stored", 4, "1000"), plain_column(list(b"123"))
    head = "array", (0, 0, 0, 2, 4, 2), [4 + filled, 0, 2, 0]
    assert decoded(branch(*head, [leaf(b"<<XYZ>")], in_order(columns))) == b"<<aZY1X2b3>"
    assert_refused(branch(*head, [leaf(b"<<XY")], in_order(columns)), "do not fit")


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_comes_back_with_its_extremes(dtype):
    if dtype[-2] == "f":
        values, limits = (100 + walk()).astype(dtype), np.finfo(dtype)
        odd = [-0.0, 0, np.inf, -np.inf, limits.max, limits.min, limits.smallest_subnormal]
        bits, quiet = values.view(dtype.replace("f", "u")), np.array(np.nan, dtype[1:])
        payloads = quiet.view(f"u{dtype[-1]}") + np.arange(30, dtype=f"u{dtype[-1]}")
        bits[5:900:30], bits[7::400] = payloads, np.iinfo(bits.dtype).max
    else:
        values, limits = (100 + walk()).astype(np.int64).astype(dtype), np.iinfo(dtype)
        odd = [limits.min, limits.max, 0]
    values[1000 : 1000 + 50 * len(odd) : 50] = odd
    assert round_trip(values.tobytes(), symbols="array").symbols == "array"


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype[-1] in "48" or "i2" in dtype])
def test_the_element_is_found_from_the_bytes(dtype):
    """A step of the walk has 7.0 bits of entropy."""
    values = 20_000 + walk(8000, 30).round()
    np.save(file := io.BytesIO(), (values / 100 if "f" in dtype else values).astype(dtype))
    found = round_trip(file.getvalue(), reference=False)
    assert found.symbols == "array"
    assert ("big-endian" in found.parts[1].type) == (dtype[0] == ">")
    assert found.message_bits < 7.3 * len(values)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
@pytest.mark.parametrize("seed", range(6))
def test_short_decimals_do_not_pass_for_the_other_byte_order(dtype, seed):
    found = round_trip(walk(seed=seed).round(1).astype(dtype).tobytes(), False, symbols="array")
    order = "big-endian " * (dtype[0] == ">")
    assert f"{order}float{8 * int(dtype[2])}, 1 decimals" in {part.type for part in found.parts}


def gappy(values):
    values[np.random.default_rng(1).random(len(values)) < 0.05] = np.nan
    return values


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (walk().round(2), "2 decimals"),
        ((walk(step=900).round() / 16).astype("f4"), "steps of 625"),
        (walk().round(1).astype("f4").astype("f8"), "1 decimals, float32"),
        (walk(step=40).astype("i8") * 3600 + 7, "steps of 3600"),
        (np.random.default_rng(0).random(40)[walk().astype(int) % 40], "(levels)"),
        (gappy(walk().round(2)), "(exceptions)"),
        (gappy((walk(50, 90) + walk(40)[:, None]).round(1).ravel()), "(exceptions)"),
        (np.frombuffer(sound(1500), "<i2"), "field 2"),
    ],
    ids=[
        "decimals",
        "sixteenths",
        "float32",
        "factor",
        "levels",
        "gaps",
        "image with gaps",
        "rows",
    ],
)
def test_units_are_found(values, words):
    found = round_trip(values.tobytes(), symbols="array")
    assert any(words in f"{part.name} {part.type}" for part in found.parts)


@pytest.mark.parametrize("header", range(1, 9))
def test_a_header_or_a_cut_element_costs_only_its_own_bytes(header):
    data = walk(4000).round(2).tobytes()
    assert len(mdlzip.compress(noise(header) + data[:-3])) < len(mdlzip.compress(data)) + 40


ELEMENTS = st.one_of(
    st.binary(min_size=1, max_size=9),
    st.floats().map(lambda x: struct.pack("<d", x)),
    st.floats(width=32).map(lambda x: struct.pack(">f", x)),
    st.integers(-(2**63), 2**63 - 1).map(lambda x: struct.pack("<q", x)),
)


@pytest.mark.filterwarnings("error")
@given(
    st.sampled_from(DTYPES),
    st.sampled_from([0, 3, 130, 600]),
    st.lists(st.tuples(ELEMENTS, st.integers(1, 300)), max_size=20),
)
def test_any_bytes_are_taken(dtype, n, spoilers):
    data = bytearray(abs(walk(n)).round(1).astype(dtype).tobytes())
    for element, period in spoilers:
        for at in range(0, len(data), period * len(element)):
            data[at : at + len(element)] = element
    assert round_trip(bytes(data), False, symbols="array").symbols == "array"
