"""Models that sender and receiver share: what all kinds promise, and trained ones."""

import io
import json
import os
import pickle
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.container import decode_file
from reference.trained import Trained
from sources import noise, prose
from test_cli import cli  # noqa: F401

import mdlzip
from mdlzip.adapters.numcodecs import Mdlzip
from mdlzip.adapters.zarr import MdlzipCodec
from mdlzip.container.recovery import Recovery
from mdlzip.errors import DamagedError, MdlzipError, ModelError, TooLargeError, UnsupportedError
from mdlzip.shared.trained import samples
from mdlzip.shared.trained.file import read_parameters, write_parameters


def records(count, seed):
    """Each holds 20 + 3 + 1 bits of choice, and says its number twice."""
    random = Random(seed)
    names = ["ada", "grace", "edsger", "barbara", "donald", "alan", "john", "frances"]
    for _ in range(count):
        number = f"{random.getrandbits(20):05x}"
        record = {"id": number, "user": random.choice(names), "ok": random.random() < 0.5}
        yield json.dumps(record | {"url": f"/orders/{number}"}).encode() + b"\n"


NEW = list(records(100, 1))
TEXT = b"".join(NEW[:12])


@pytest.fixture(scope="module")
def trained():
    return mdlzip.train(records(400, 0))


@pytest.fixture(params=["trained", "fitted", "curve", "function", "labels"])
def model(request, trained):
    return {
        "trained": lambda: trained,
        "fitted": lambda: mdlzip.fit(b"".join(NEW[50:]), 2, symbols="bytes"),
        "curve": lambda: mdlzip.fit([0.5 * x for x in range(30)], code="poly"),
        "function": lambda: lambda past: np.bincount(past, minlength=256) + 0.5,
        "labels": lambda: mdlzip.Predictor(lambda past: [2, 1], ["true", "false"]),
    }[request.param]()


@pytest.mark.parametrize("data", [b"", b"\n", b"\0\1", TEXT, noise(300)], ids=len)
def test_any_bytes_come_back_and_every_bit_is_counted(model, data):
    raw = mdlzip.compress(data, raw=True, model=model)
    assert mdlzip.decompress(raw + b"\xff" * 9, True, len(data), model=model) == data
    assert 0 <= mdlzip.describe(raw, raw=True, model=model).container_bits < 8
    blob = mdlzip.compress(data, block_size=200, threads=3, model=model)
    assert blob == mdlzip.compress(data, block_size=200, threads=1, model=model)
    assert mdlzip.decompress(blob, threads=3, model=model) == data


def test_files_and_the_incremental_classes(model):
    compressor, file = mdlzip.Compressor(block_size=300, model=model), io.BytesIO()
    blob = compressor.compress(TEXT) + compressor.flush()
    with mdlzip.open(file, "w", block_size=300, model=model) as out:
        out.write(TEXT)
    assert file.getvalue() == blob
    decompressor = mdlzip.Decompressor(model=model)
    assert b"".join(decompressor.decompress(bytes([byte])) for byte in blob) == TEXT
    with mdlzip.open(io.BytesIO(blob), model=model) as back:
        back.seek(700)
        assert back.read() == TEXT[700:]


def test_a_missing_or_wrong_model_is_named(model):
    blob = mdlzip.compress(TEXT, model=model)
    assert blob[:5] == b"\x89MDL\x02"  # So version 1.0 asks for a later mdlzip.
    with pytest.raises(ModelError, match=f"needs the .* model {blob[6:10].hex()}: give it"):
        mdlzip.decompress(blob)
    with pytest.raises(ModelError, match=r"needs the .*, not the fitted model"):
        mdlzip.decompress(blob, model=mdlzip.fit("abab"))
    assert mdlzip.decompress(mdlzip.compress(b"plain") + blob, model=model) == b"plain" + TEXT


def test_damage_is_refused_or_harmless(model):
    data = b"0.5\n1.0\n2.5\n" * 3 if hasattr(model, "formula") else NEW[0]
    raw, random = mdlzip.compress(data, raw=True, model=model), Random(0)
    with pytest.raises(TooLargeError):
        mdlzip.decompress(raw, True, len(data) - 1, model=model)
    for cut in range(len(raw)):
        with pytest.raises(MdlzipError):
            mdlzip.decompress(raw[:cut], True, 1000, model=model)
        with suppress(MdlzipError):
            damaged = raw[:cut] + random.randbytes(1) + raw[cut + 1 :]
            assert len(mdlzip.decompress(damaged, True, 1000, model=model)) <= 1000


def test_recovery_needs_the_model_and_not_the_first_block(trained):
    blob = mdlzip.compress(TEXT, block_size=300, model=trained)
    assert b"".join(Recovery(io.BytesIO(blob[9:]), model=trained)) == TEXT[300:]
    with pytest.raises(ModelError, match="needs the trained model"):
        list(Recovery(io.BytesIO(blob)))


@pytest.mark.parametrize("options", [{"code": "markov"}, {"order": 1}, {"model": "a.model"}])
def test_bad_options(trained, options):
    with pytest.raises(MdlzipError, match="model"):
        mdlzip.compress(TEXT, **{"model": trained} | options)


def test_a_record_costs_little_more_than_its_entropy(trained):
    for some in NEW, [record.rstrip() for record in NEW]:
        blobs = [mdlzip.compress(record, raw=True, model=trained) for record in some]
        assert sum(map(len, blobs)) < 7 * len(some)  # From 68 bytes, with 3 of entropy.


def test_records_decode_in_any_order_from_any_thread(trained):
    blobs = [mdlzip.compress(record, raw=True, model=trained) for record in NEW]
    copy = pickle.loads(pickle.dumps(trained))
    with ThreadPoolExecutor(4) as pool:
        back = pool.map(lambda blob: mdlzip.decompress(blob, True, model=copy), blobs[::-1] * 4)
    assert list(back) == NEW[::-1] * 4


@given(st.binary(max_size=300) | st.integers(0, 20_000).map(noise))
def test_no_record_grows_by_more_than_three_bytes(trained, record):
    blob = mdlzip.compress(record, raw=True, model=trained)
    assert len(blob) <= len(record) + 3
    assert mdlzip.decompress(blob, raw=True, model=trained) == record


@pytest.mark.parametrize("data", [prose(40_000), bytes(1 << 20)], ids=len)
def test_a_large_block_does_no_worse_than_without_the_model(trained, data):
    blob = mdlzip.compress(data, raw=True, model=trained)
    assert len(blob) <= len(mdlzip.compress(data, raw=True)) + 3
    assert mdlzip.decompress(blob, raw=True, model=trained) == data


def test_a_call_neither_copies_nor_changes_the_tables(trained):
    tables = [table for table in trained._tables if isinstance(table, np.ndarray)]
    before = [table.copy() for table in tables]
    tracemalloc.start()
    mdlzip.decompress(mdlzip.compress(TEXT[:500], model=trained), model=trained)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < trained._tables.weights.nbytes
    assert all(map(np.array_equal, tables, before))


def test_the_reference_decoder_agrees(trained):
    reference = Trained(trained.tobytes())
    for data in b"", NEW[0], NEW[1].rstrip(), TEXT[:300] + b"\0\0a\xff", noise(40), bytes(1 << 20):
        blob = mdlzip.compress(data, block_size=max(len(data) - 70, 1 << 20), model=trained)
        assert decode_file(blob, reference) == data
    assert (
        decode_file(mdlzip.compress(TEXT[:99], block_size=50, model=trained), reference)
        == TEXT[:99]
    )


def test_a_model_keeps_only_the_samples_that_help():
    repeated = mdlzip.train([b"on\n", b"off\n", b"idle\n"] * 2000)
    assert len(read_parameters(repeated.tobytes()).text) < 24_000 / 3
    assert len(mdlzip.compress(b"idle\n", raw=True, model=repeated)) == 1


@pytest.mark.parametrize("few", [[b"x"], [b"\n"], [b"", bytes(range(256))]])
def test_the_fewest_samples(few):
    model = mdlzip.train(few)
    assert mdlzip.decompress(mdlzip.compress(TEXT, model=model), model=model) == TEXT


@pytest.mark.parametrize("bad", [[], [b""], b"bytes", ["text"], io.StringIO("text")])
def test_what_is_not_samples(bad):
    with pytest.raises(MdlzipError):
        mdlzip.train(bad)


def test_too_many_samples_are_thinned_evenly(monkeypatch):
    monkeypatch.setattr(samples, "MAX_TEXT_BYTES", 6000)
    reservoir = samples.Reservoir()
    reservoir.add_all(b"%05d" % number for number in range(20_000))
    kept = list(map(int, reservoir.records()))
    assert len(kept) == 1000 and kept == sorted(kept) and 9000 < np.median(kept) < 11_000


def test_a_damaged_or_later_model_is_refused(trained):
    content = trained.tobytes()
    for damaged in (
        content[:4],
        content[:-1],
        content[:99] + bytes([content[99] ^ 1]) + content[100:],
    ):
        with pytest.raises(DamagedError, match="checksum"):
            mdlzip.TrainedModel(damaged)
    later = content[:4] + b"\2" + content[5:-4]
    with pytest.raises(UnsupportedError, match="later mdlzip"):
        mdlzip.TrainedModel(later + zlib.crc32(later).to_bytes(4))


@pytest.mark.parametrize(
    "field",
    [
        {"line_share": 0},
        {"line_share": 15},
        {"line_bits": 21},
        {"selector": 24},
        {"contexts": (0, 0)},
        {"contexts": (0,) * 15},
        {"contexts": (0, 0, 1 << 22)},
        {"beliefs": np.full(4096, 1 << 22)},
        {"beliefs": np.full(4096, -1)},
        {"weights": np.zeros(7, np.int32)},
    ],
)
def test_every_field_of_a_model_is_checked(trained, field):
    with pytest.raises(DamagedError, match="out of range"):
        mdlzip.TrainedModel(write_parameters(replace(read_parameters(trained.tobytes()), **field)))


def test_a_codec_carries_its_model_as_json(trained):
    for model in trained, mdlzip.fit("abab"):
        config = json.loads(json.dumps(Mdlzip(model=model).get_config()))
        assert config == {"id": "mdlzip", **MdlzipCodec(model=model).to_dict()["configuration"]}
        del config["id"]
        blob = Mdlzip.from_config(config).encode(TEXT)
        assert blob == mdlzip.compress(TEXT, model=model)
        assert bytes(Mdlzip.from_config(config).decode(blob)) == TEXT
    with pytest.raises(ModelError, match="holds no code"):
        Mdlzip(model=lambda past: [1] * 256)
    with pytest.raises(DamagedError, match="not base64"):
        Mdlzip.from_config({"model": "os:getcwd"}).encode(TEXT)


def test_the_command_neither_removes_nor_replaces_its_model(cli, trained):  # noqa: F811
    Path("d").mkdir()
    Path("d/model").write_bytes(trained.tobytes())
    Path("d/record").write_bytes(TEXT)
    assert "is the model" in cli("-D", "d/model", "-fo", "d/model", "d/record", status=1).err
    assert "kept, since it is the model" in cli("-D", "d/model", "-r", "--rm", "d").err
    assert not Path("d/record").exists()
    assert cli("-D", "d/model", "-dc", "d/record.mdlz").out == TEXT

    Path("even_odds.py").write_text("def odds(past):\n    return [1] * 256\n")
    assert "it is the model" in cli("-D", "even_odds:odds", "--rm", "even_odds.py").err
    assert Path("even_odds.py").exists()


def test_the_command_trains_and_uses_a_model(cli, trained):  # noqa: F811
    Path("lines").write_bytes(b"".join(records(400, 0)))
    cli("--train", "--lines", "lines", "-o", "m")
    assert Path("m").read_bytes() == trained.tobytes()
    Path("new").write_bytes(TEXT)
    cli("-D", "m", "--rm", "new")
    assert "needs the trained model" in cli("-d", "new.mdlz", status=1).err
    assert cli("-dc", "--model", "m", "new.mdlz").out == TEXT
    assert json.loads(cli("info", "--json", "-D", "m", "new.mdlz").out)["code"] == "trained"
    assert b"new.mdlz" in cli("-l", "new.mdlz").out
    assert "exists" in cli("--train", "f", "-o", "m", status=1).err
    assert "is the input" in cli("--train", "f", "-fo", "f", status=1).err
    assert "needs -o" in cli("--train", "f", status=1).err
    assert "lines: not a" in cli("-D", "lines", "f", status=1).err
    cli("--train", "f", "missing", "-o", "other", status=1)
    assert not Path("other").exists()


@pytest.mark.skipif(os.name != "posix", reason="it needs file modes")
@pytest.mark.parametrize("modes", [(0o644, 0o600), (0o640, 0o604)])
def test_a_model_is_no_more_open_than_any_sample(cli, modes):  # noqa: F811
    paths = [Path("a"), Path("b")]
    for path, mode in zip(paths, modes, strict=True):
        path.write_bytes(NEW[0])
        path.chmod(mode)
    cli("--train", "a", "b", "-o", "one")
    mdlzip.train(paths).save("two")
    mdlzip.load_model("one").save("three")
    assert [Path(name).stat().st_mode & 0o777 for name in ("one", "two", "three")] == [0o600] * 3
