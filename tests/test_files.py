"""File objects and the incremental classes, alone and against each other."""

import io
import pickle
import random
import re
import tarfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from reference.container import decode_file
from sources import ROOT, noise
from streams import BLOCK, OPTIONS, TEXT, flip, pack, split_blocks

import mdlzip
from mdlzip import MdlzipError
from mdlzip.container import decoder, encoder


class Trickle(io.RawIOBase):
    """A pipe that moves three bytes at a time."""

    def __init__(self, data=b""):
        self.inner = io.BytesIO(data)

    def read(self, size):
        return self.inner.read(min(size, 3))

    def write(self, data):
        return self.inner.write(data[:3])


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def write_file(data):
    pipe = Trickle()
    with mdlzip.open(pipe, "wb", **OPTIONS) as file:
        file.writelines(pieces(data, 7))
    assert not pipe.closed
    return pipe.inner.getvalue()


def write_incrementally(data):
    compressor = mdlzip.Compressor(**OPTIONS)
    return b"".join(map(compressor.compress, pieces(data, 1))) + compressor.flush()


def read_file(blob):
    return mdlzip.open(io.BytesIO(blob)).read()


def read_lines(blob):
    return b"".join(mdlzip.open(Trickle(blob)))


def read_incrementally(blob):
    """As `lzma.decompress` drives its decompressor."""
    data = b""
    while True:
        decompressor = mdlzip.Decompressor()
        data += decompressor.decompress(blob)
        if not decompressor.eof:
            raise MdlzipError("truncated")
        if not (blob := decompressor.unused_data):
            return data


READERS = [mdlzip.decompress, read_file, read_lines, read_incrementally]


def test_every_writer_gives_the_same_bytes_and_every_reader_restores_them():
    for size in [*range(65), BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, len(TEXT)]:
        data = TEXT[:size]
        blob = pack(data)
        assert write_file(data) == write_incrementally(data) == blob
        assert [read(blob) for read in READERS] == [data] * len(READERS)


@pytest.mark.parametrize("read", READERS)
def test_joined_streams_decode_and_stray_bytes_do_not(read):
    blob = pack(TEXT)
    assert read(blob + pack(b"") + pack(b"more")) == TEXT + b"more"
    for bad in (b"", blob + b"\0", blob + b"\0" * 5, blob + b"\x89", blob + b"stray", blob[:-1]):
        with pytest.raises(MdlzipError):
            read(bad)


@pytest.mark.parametrize("data", [b"", TEXT], ids=["empty", "text"])
def test_a_byte_in_and_a_byte_out_loses_no_tail(data):
    decompressor, source, out = mdlzip.Decompressor(), io.BytesIO(pack(data)), []
    while not decompressor.eof:
        hungry = decompressor.needs_input
        out.append(decompressor.decompress(source.read(1) if hungry else b"", max_length=1))
        assert len(out[-1]) == 1 or (hungry and not out[-1])
    assert b"".join(out) == data
    assert source.read() == decompressor.unused_data == b""


def test_max_length_decodes_no_more_than_it_needs():
    *good, last = split_blocks(pack(TEXT))
    decompressor = mdlzip.Decompressor()
    assert decompressor.decompress(b"".join(good) + flip(last, -5), max_length=0) == b""
    assert not decompressor.needs_input
    assert decompressor.decompress(b"", max_length=BLOCK) == TEXT[:BLOCK]
    for _ in range(2):
        with pytest.raises(MdlzipError, match="block 5"):
            decompressor.decompress(b"")


def test_the_end_of_a_stream_is_as_in_lzma():
    decompressor, compressor = mdlzip.Decompressor(), mdlzip.Compressor(**OPTIONS)
    assert decompressor.decompress(compressor.flush() + b"rest") == b""
    assert (decompressor.eof, decompressor.unused_data) == (True, b"rest")
    with pytest.raises(EOFError):
        decompressor.decompress(b"")
    with pytest.raises(ValueError, match="flushed"):
        compressor.compress(b"x")


@pytest.mark.parametrize("read", [*READERS[:3], decode_file])
def test_zeros_after_a_stream_come_in_fours_or_fill_a_record(read):
    one = pack(b"one")
    assert len(one) % 4
    assert read(one + bytes(4) + one + bytes(12)) == b"oneone"
    assert read((one + bytes(4) + one).ljust(1024, b"\0") + one.ljust(512, b"\0")) == b"oneoneone"
    for bad in (bytes(4) + one, one + bytes(3) + one, one + bytes(4) + b"x", one + bytes(6)):
        with pytest.raises((MdlzipError, AssertionError)):
            read(bad)


def test_a_cut_file_is_an_eof_error_as_in_lzma():
    with pytest.raises(EOFError):
        read_file(pack(TEXT)[:-1])


def test_sizes_may_have_units_and_every_writer_takes_extreme(monkeypatch):
    asked, encode_message = [], encoder.encode_message
    monkeypatch.setattr(
        encoder,
        "encode_message",
        lambda d, c: asked.append((len(d), c.extreme)) or encode_message(d, c),
    )
    options = OPTIONS | {"block_size": "1KiB", "extreme": True, "threads": 1}
    blob = mdlzip.compress(bytes(1025), **options)
    compressor = mdlzip.Compressor(**options)
    assert compressor.compress(bytes(1025)) + compressor.flush() == blob
    with mdlzip.open(io.BytesIO(), "w", **options) as file:
        file.write(bytes(1025))
    assert asked == [(1024, True), (1, True)] * 3
    with pytest.raises(MdlzipError, match="more than 1,024"):
        mdlzip.decompress(blob, max_size="1k")


def test_max_size_holds_for_every_reader():
    with pytest.raises(MdlzipError, match="more than 500"):
        mdlzip.Decompressor(max_size=500).decompress(pack(TEXT))
    with pytest.raises(MdlzipError, match="more than 500"):
        mdlzip.open(io.BytesIO(pack(TEXT)), max_size=500).read()


@pytest.mark.parametrize("threads", [1, 3])
def test_seeking_and_reading_agree_with_a_plain_file(threads):
    source = io.BytesIO(b"prefix" + pack(TEXT) + pack(b"") + pack(TEXT))
    source.seek(6)
    ours, plain, rng = mdlzip.open(source, threads=threads), io.BytesIO(2 * TEXT), random.Random(0)
    for _ in range(300):
        target, whence = rng.randrange(2 * len(TEXT) + 1), rng.randrange(3)
        offset = target - (0, plain.tell(), 2 * len(TEXT))[whence]
        assert ours.seek(offset, whence) == plain.seek(offset, whence)
        method, size = rng.choice(["read", "readline"]), rng.choice([-1, 0, 1, 50, 450])
        assert getattr(ours, method)(size) == getattr(plain, method)(size)
        assert ours.tell() == plain.tell()
    assert ours.seek(10**9) == 2 * len(TEXT)


def test_seeking_decodes_only_the_block_it_lands_in(monkeypatch):
    sizes, read_message = [], decoder.read_message
    monkeypatch.setattr(decoder, "read_message", lambda s, n: sizes.append(n) or read_message(s, n))
    file = mdlzip.open(io.BytesIO(pack(TEXT)), threads=1)
    file.seek(4 * BLOCK + 10)
    assert (file.read(), sizes) == (TEXT[4 * BLOCK + 10 :], [50])


def test_seeking_over_a_damaged_header_never_gives_wrong_bytes():
    blob, refused = pack(TEXT), 0
    for at in range(len(blob)):
        file = mdlzip.open(io.BytesIO(flip(blob, at, 2) + blob), threads=1)
        try:
            file.seek(len(TEXT) + 10)
            assert file.read(20) == TEXT[10:30]
        except MdlzipError:
            refused += 1
    assert 0 < refused < len(blob)


def test_a_failed_read_never_turns_into_an_end_of_file_but_can_be_passed():
    blocks = split_blocks(pack(TEXT))
    file = mdlzip.open(io.BytesIO(b"".join([blocks[0], flip(blocks[1], 30), *blocks[2:]])))
    for _ in range(2):
        with pytest.raises(MdlzipError, match="block 2"):
            file.read()
    file.seek(2 * BLOCK)
    assert file.read() == TEXT[2 * BLOCK :]


def test_a_failed_write_never_turns_into_a_whole_stream():
    file = mdlzip.open("/dev/full", "w", code="stored", symbols="bytes", block_size=BLOCK)
    with pytest.raises(OSError, match="No space"):
        file.write(TEXT * 40)
    with pytest.raises((MdlzipError, OSError)):
        file.close()
    assert file.closed


def test_modes(tmp_path):
    path = tmp_path / "f.mdlz"
    for mode, name in (("xt", path), ("at", bytes(path))):
        with mdlzip.open(name, mode, encoding="utf-16-le", newline="\r\n", **OPTIONS) as file:
            file.write("żółć\n")
    with pytest.raises(FileExistsError):
        mdlzip.open(path, "x")
    for mode, options in [("rw", {}), ("", {}), ("wbt", {}), ("w", {"encoding": "ascii"})]:
        with pytest.raises(ValueError, match="mode"):
            mdlzip.open(path, mode, **options)
    for options in ({"code": "zip"}, {"encoding": "none"}):
        with pytest.raises((MdlzipError, LookupError)):
            mdlzip.open(path, "wt", **options)
    with mdlzip.open(str(path), "rt", encoding="utf-16-le") as file:
        assert (list(file), file.name) == (["żółć\n"] * 2, str(path))


def test_a_file_does_only_what_it_is_open_for():
    reader, writer = mdlzip.open(io.BytesIO(pack(TEXT))), mdlzip.open(io.BytesIO(), "w", **OPTIONS)
    pipe = mdlzip.open(Trickle(pack(TEXT)))
    for wrong in (reader.write, writer.read, writer.seek, pipe.seek):
        with pytest.raises(io.UnsupportedOperation):
            wrong(0)
    first = next(iter(reader))
    assert reader.peek()[:1] == reader.read1(1) == TEXT[len(first) :][:1]
    for file in (reader, writer):
        file.close()
        file.close()
        for late in (file.read, file.tell, file.readable):
            with pytest.raises(ValueError, match="closed"):
                late()


def test_memory_does_not_grow_with_the_stream(tmp_path):
    path, block = tmp_path / "f.mdlz", noise(1 << 16)

    def peak_bytes(blocks):
        tracemalloc.start()
        options = {"code": "stored", "symbols": "bytes", "block_size": len(block), "threads": 2}
        with mdlzip.open(path, "w", **options) as file:
            file.writelines([block] * blocks)
        with mdlzip.open(path, threads=2) as file:
            assert sum(iter(lambda: file.read(len(block)) == block, False)) == blocks
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # Loads the kernels.
    assert peak_bytes(200) < 24 * len(block)


def test_the_examples_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("".join(examples), {})


def test_threads_can_share_a_writer():
    out, lines = io.BytesIO(), [b"line %d\n" % i for i in range(400)]
    with mdlzip.open(out, "w", **OPTIONS) as file, ThreadPoolExecutor(4) as pool:
        list(pool.map(file.write, lines))
    assert sorted(mdlzip.decompress(out.getvalue()).splitlines(True)) == sorted(lines)


def test_tarfile_pandas_and_pickle(tmp_path):
    path, table = tmp_path / "f.mdlz", pd.DataFrame({"a": range(99), "b": ["x", "y", "z"] * 33})
    with mdlzip.open(path, "w", **OPTIONS) as file, tarfile.open(fileobj=file, mode="w") as tar:
        for name in "ab":
            member = tarfile.TarInfo(name)
            member.size = len(TEXT)
            tar.addfile(member, io.BytesIO(TEXT))
    with mdlzip.open(path) as file, tarfile.open(fileobj=file) as tar:
        assert [tar.extractfile(name).read() for name in "ba"] == [TEXT, TEXT]

    for kind in "bt":
        with mdlzip.open(path, "w" + kind, **OPTIONS) as file:
            table.to_csv(file, index=False)
        with mdlzip.open(path, "r" + kind) as file:
            assert pd.read_csv(file).equals(table)

    values = np.asfortranarray(np.arange(20_000.0).reshape(100, 200))
    with mdlzip.open(path, "w", code="stored", symbols="bytes") as file:
        pickle.dump(values, file, protocol=5)
    with mdlzip.open(path) as file:
        assert (pickle.load(file) == values).all()
