import lzma
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from reference.message import decode_raw
from sources import noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.copies import Copies
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.views.plain import BytesView


def records(count, seed=0):
    """Rows of unlike lengths, as in a database: a counter, a name from a list, and a number."""
    rng = np.random.default_rng(seed)
    names = [rng.bytes(size) for size in rng.integers(3, 40, 50)]
    return b"".join(
        (7 * row).to_bytes(3) + names[rng.integers(50)] + b"\0\0\x17" + rng.bytes(1) + b"\x01\x02"
        for row in range(count)
    )


def symbols_of(data):
    return BytesView.split(as_array(data))[0]


def coded(model, symbols):
    out = BitWriter()
    model.encode(symbols, out)
    return BitReader(out.tobytes())


MIXED = records(600) + prose(9000) + bytes(9000) + noise(700) * 9 + records(300, seed=1)


def test_both_decoders_follow_trees_regimes_and_long_copies():
    model = Copies.fit(symbols_of(MIXED), None).model
    assert len(set(model.regimes[0])) > 1 and len(model.tables.trees) > 60
    blob = mdlzip.compress(MIXED, "copies", "bytes", raw=True)
    assert mdlzip.decompress(blob, raw=True) == decode_raw(blob) == MIXED


@pytest.mark.parametrize("period", [1, 2, 3, 7, 31, 32, 33, 129])
def test_a_copy_may_overlap_itself(period):
    data = noise(period) * (20_000 // period) + b"end"
    blob = mdlzip.compress(data, "copies", "bytes", raw=True)
    assert mdlzip.decompress(blob, raw=True) == data
    assert len(blob) < 2 * period + 70


def test_the_default_beats_xz_on_records():
    data = records(4000)
    blob = mdlzip.compress(data)
    assert mdlzip.describe(blob)["code"] == "copies"
    assert len(blob) < 0.9 * len(lzma.compress(data))


def test_the_default_prices_copies_once_and_before_repeats(monkeypatch):
    data, sizes, fit = records(1500) * 2, [], Copies.fit
    monkeypatch.setattr(Copies, "fit", lambda s, *rest: sizes.append(s.shape.n) or fit(s, *rest))
    assert mdlzip.describe(mdlzip.compress(data))["symbols"] == "bytes"
    assert [size for size in sizes if size > len(data) / 4] == [len(data)]


def test_a_model_that_was_read_back_codes_other_data():
    symbols, other = symbols_of(records(900)), symbols_of(MIXED)
    out = BitWriter()
    Copies.fit(symbols, None).model.write(out)
    model = Copies.read(BitReader(out.tobytes()), other.shape)
    assert (model.decode(coded(model, other), other.shape) == other.values).all()


def test_the_look_tells_records_and_lists_from_prose_and_noise():
    log = b"".join(b"%d.%03d up %d\n" % (1000 + i // 7, 37 * i % 1000, i % 3) for i in range(3000))
    assert Copies.promising(symbols_of(records(900))) and Copies.promising(symbols_of(log))
    assert Copies.promising(symbols_of(b"\n".join(sorted(set(prose(18_000).split())))))
    assert not Copies.promising(symbols_of(prose(18_000)))
    assert not Copies.promising(symbols_of(noise(50_000)))


def test_fitting_gives_up_only_when_it_cannot_win():
    symbols = symbols_of(records(2000))
    bits = Copies.fit(symbols, None).bits
    assert Copies.fit(symbols, None, bits + 1).bits == bits
    assert Copies.fit(symbols, None, 0.8 * bits) is None


def test_what_lies_outside_the_shape_is_refused():
    symbols = symbols_of(noise(300) * 2)
    model = Copies.fit(symbols, None).model
    with pytest.raises(DamagedError, match="a copy lies outside"):
        model.decode(coded(model, symbols), replace(symbols.shape, n=500))
    with pytest.raises(DamagedError, match="outside the alphabet"):
        model.decode(coded(model, symbols), replace(symbols.shape, m=9))


def test_any_bits_give_symbols_or_our_error():
    rng, shape, refused = np.random.default_rng(0), symbols_of(MIXED).shape, 0
    out = BitWriter()
    Copies.fit(symbols_of(MIXED), None).write(symbols_of(MIXED), out)
    for _ in range(100):
        kept = int(len(out) // 8 * rng.random() ** 4)
        source, refused = BitReader(out.tobytes()[:kept] + rng.bytes(3000)), refused + 1
        with suppress(mdlzip.MdlzipError):
            assert len(Copies.read(source, shape).decode(source, shape)) == shape.n
            refused -= 1
    assert refused > 0
