"""What every code and view in the registry must do. A new one gets these tests for free."""

from contextlib import suppress
from importlib import import_module
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.message import decode_raw
from reference.reader import Reader
from reference.shape import Shape
from sources import as_symbols, chain, coin, noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.message import read_message
from mdlzip.options import Choice
from mdlzip.registry import CODES, TRANSFORMS
from mdlzip.search import encode_message

SYMBOL_CODES = [name for name, code in CODES.items() if not code.numeric]
BYTE_VIEWS = [name for name in TRANSFORMS if name != "numbers"]
CHOICES = [
    *({"code": code, "symbols": view} for code in SYMBOL_CODES for view in ("bytes", "bits")),
    *({"symbols": view} for view in BYTE_VIEWS),
]
INPUTS = {
    "empty": b"",
    "one": b"a",
    "constant": b"a" * 300,
    "last differs": b"a" * 300 + b"b",
    "every byte": bytes(range(256)),
    "noise": noise(300),
    "coin": coin(),
    "prose": prose(1000),
    "fasta": b">one\nACGTNNacgt\nACG\n>two\r\nTTTT",
    "table": b"a,b,c\r\n\r\nb,c\nc, a ,b\n",
    "records": np.arange(0, 9000, 37, dtype="<u4").tobytes() + b"\xe8\x01\x00\x00\x00",
    "list": b"".join(b"item %d\n" % n for n in range(95, 130)),
    "repeats": noise(150) * 4,
}
every_choice = pytest.mark.parametrize("choice", CHOICES, ids=lambda c: "-".join(c.values()))


@every_choice
@pytest.mark.parametrize("data", INPUTS.values(), ids=INPUTS)
def test_both_decoders_restore_the_input(choice, data):
    blob = mdlzip.compress(data, raw=True, **choice)
    assert mdlzip.decompress(blob, raw=True) == data
    assert decode_raw(blob) == data
    assert choice.items() <= mdlzip.describe(blob, raw=True).items()


@every_choice
@settings(max_examples=25)
@given(data=st.binary(max_size=80) | st.text("ab,\n >", max_size=200).map(str.encode))
def test_a_message_decodes_the_same_whatever_follows(choice, data):
    message = encode_message(as_array(data), Choice(**choice))
    length_bits = len(message)
    for tail in ("0" * 99, "1" * 99, "01" * 50):
        source = BitReader((message.bits + tail).tobytes())
        assert read_message(source, len(data)).data.tobytes() == data
        assert source.position == length_bits


def test_no_message_is_a_prefix_of_another():
    inputs = [bytes(word) for n in range(6) for word in product(b"ab", repeat=n)]
    messages = {
        encode_message(as_array(data), Choice(**choice)).bits.to01()
        for data in inputs
        for choice in CHOICES
    }
    assert len(messages) > len(inputs)
    assert not any(b.startswith(a) for a, b in pairwise(sorted(messages)))


@pytest.mark.parametrize("name", SYMBOL_CODES)
@pytest.mark.parametrize("m", [1, 2, 5, 300])
def test_many_sequences_round_trip_at_their_price(name, m):
    sequences = [chain(length, m, 1, seed=m) for length in (0, 1, 2, 900, 0, 3, 400)]
    symbols, code = as_symbols(sequences, m), CODES[name].load()
    try:
        fit = code.fit(symbols, None)
    except UnsuitableError:
        assert m > 256
        return
    out = BitWriter()
    fit.write(symbols, out)
    assert len(out) == pytest.approx(fit.bits, abs=6, rel=0.002)

    source = BitReader(out.tobytes())
    assert (code.read(source, symbols.shape).decode(source, symbols.shape) == symbols.values).all()
    assert source.position == len(out)
    reference = import_module(f"reference.codes.{name}")
    shape = Shape(m, [len(sequence) for sequence in sequences])
    assert reference.decode(Reader(out.tobytes()), shape) == symbols.values.tolist()


@pytest.mark.parametrize("name", CODES)
def test_a_model_that_was_read_encodes_other_data(name):
    """Two stretches change places, which keeps the counts in every short context."""
    code = CODES[name].load()
    if CODES[name].numeric:
        fitted, _ = TRANSFORMS["numbers"].load().split(as_array(b"1\n4\n9\n17\n24\n36\n50\n63\n"))
        other = Symbols(fitted.values + np.array([0, 0, 0, -1, 1, 0, 0, 0]), fitted.shape)
    else:
        values, gap = chain(2000, 4, 1), [0, 1, 2, 3]
        head, one, two = values[:1000] + gap, values[1000:1500] + gap, values[1500:] + gap
        fitted, other = as_symbols([head + one + two], 4), as_symbols([head + two + one], 4)
    code.fit(fitted, None).model.write(part_one := BitWriter())
    model, out = code.read(BitReader(part_one.tobytes()), fitted.shape), BitWriter()
    model.write(out)
    assert out.bits == part_one.bits
    model.encode(other, out)
    source = BitReader(out.tobytes())
    assert (code.read(source, other.shape).decode(source, other.shape) == other.values).all()
    assert source.position == len(out)


@every_choice
def test_a_hostile_message_gives_bytes_within_the_limit_or_our_error(choice):
    rng, refused = np.random.default_rng(0), 0
    for data in (INPUTS["prose"][:300], INPUTS["fasta"], INPUTS["repeats"], INPUTS["list"]):
        blob = mdlzip.compress(data, raw=True, **choice)
        for _ in range(100):
            damaged = bytearray(blob)
            damaged[int(len(blob) * rng.random() ** 2)] ^= 1 << int(rng.integers(8))
            refused += 1
            with suppress(mdlzip.MdlzipError):
                assert len(mdlzip.decompress(bytes(damaged), raw=True, max_size=2000)) <= 2000
                refused -= 1
    assert refused > 0


@every_choice
def test_a_cut_message_is_refused(choice):
    blob = mdlzip.compress(INPUTS["prose"][:100], raw=True, **choice)
    for size in range(len(blob)):
        with pytest.raises(mdlzip.MdlzipError):
            mdlzip.decompress(blob[:size], raw=True, max_size=2000)
