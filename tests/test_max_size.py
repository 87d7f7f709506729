"""Every way of decoding gives a file one budget of work, and none without `max_size`."""

import io
from pathlib import Path

import pytest
from streams import TEXT, pack

import mdlzip
from mdlzip import budget
from mdlzip.adapters.numcodecs import Mdlzip
from mdlzip.budget import TooMuchWorkError
from mdlzip.cli.program import run
from mdlzip.container import decoder
from mdlzip.container.recovery import Recovery

SIZE = len(TEXT)
BLOCKS = 5

READERS = {
    "decompress": lambda blob, size: mdlzip.decompress(blob, max_size=size),
    "describe": lambda blob, size: mdlzip.describe(blob, max_size=size),
    "open": lambda blob, size: mdlzip.open(io.BytesIO(blob), max_size=size).read(),
    "Decompressor": lambda blob, size: trickle(mdlzip.Decompressor(max_size=size), blob),
    "Recovery": lambda blob, size: list(Recovery(io.BytesIO(blob), size)),
}


def trickle(decompressor, blob):
    return b"".join(decompressor.decompress(bytes([byte])) for byte in blob)


@pytest.fixture
def afford(monkeypatch):
    """Makes each message cost the same, and sets how many a file can pay for."""
    price, read_message = 10**12, decoder.read_message

    def costly(source, max_bytes):
        source.budget.spend(price)
        return read_message(source, max_bytes)

    monkeypatch.setattr(decoder, "read_message", costly)
    return lambda count: monkeypatch.setattr(budget, "WORK_PER_FILE", count * price + price // 2)


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_the_blocks_share_one_budget(afford, read):
    afford(BLOCKS)
    assert read(pack(TEXT), SIZE)
    afford(BLOCKS - 1)
    with pytest.raises(TooMuchWorkError):
        read(pack(TEXT), SIZE)
    assert read(pack(TEXT), None)


def test_so_do_joined_streams_and_a_raw_message_has_one_too(afford):
    afford(3)
    with pytest.raises(TooMuchWorkError, match="block 4"):
        mdlzip.decompress(pack(b"a") * 4, max_size=SIZE, threads=1)
    afford(0)
    with pytest.raises(TooMuchWorkError):
        mdlzip.decompress(pack(b"a", raw=True), raw=True, max_size=SIZE)


def test_seeking_to_and_fro_does_not_use_it_up(afford):
    afford(BLOCKS)
    file = mdlzip.open(io.BytesIO(pack(TEXT)), max_size=SIZE)
    for _ in range(3):
        assert file.seek(0) == 0 and file.read() == TEXT


def test_an_array_to_fill_is_no_limit_on_work(afford):
    afford(0)
    assert bytes(Mdlzip().decode(pack(TEXT), bytearray(SIZE))) == TEXT


@pytest.mark.parametrize("action", ["-t", "-d", "-d --recover", "info"])
def test_the_command_does_not_call_it_damage(afford, tmp_path, monkeypatch, capsys, action):
    monkeypatch.chdir(tmp_path)
    Path("f.mdlz").write_bytes(pack(TEXT))
    afford(1)
    assert run([*action.split(), "--max-size", "1k", "f.mdlz"]) == 1
    assert "more work than a size limit of 1,024 bytes allows" in capsys.readouterr().err
