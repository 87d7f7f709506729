"""The container and the functions on whole buffers."""

import array
import ctypes
import json
import lzma
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.container import decode_file
from sources import ROOT, noise, prose
from streams import BLOCK, TEXT, pack, split_blocks

import mdlzip
from mdlzip import MdlzipError
from mdlzip.container import cores, encoder
from mdlzip.container.frames import MIB, Header, read_header
from mdlzip.container.settings import block_bytes, thread_count
from mdlzip.errors import DamagedError, TooLargeError, UnsupportedError
from mdlzip.limits import DEFAULT_BLOCK_BYTES, MAX_BLOCK_BYTES


def test_the_example_in_the_format_document():
    page = (ROOT / "docs" / "format" / "container.md").read_text("utf-8")
    example = bytes.fromhex("".join(line[:16] for line in page.split("```")[1].splitlines()))
    assert pack(b"aaab", code="stored", block_size=3) == example


@settings(max_examples=60)
@given(data=st.binary(max_size=300), block_size=st.integers(1, 400))
def test_both_decoders_read_what_is_written(data, block_size):
    blob = pack(data, block_size=block_size)
    assert mdlzip.decompress(blob) == decode_file(blob) == data
    assert decode_file(blob + blob) == data + data


def test_offsets_in_whole_mib():
    data = bytes(2 * MIB) + b"end"
    blob = pack(data, block_size=MIB)
    assert [block[4] for block in split_blocks(blob)[1:]] == [3, 5]
    assert mdlzip.decompress(blob) == data


def test_an_empty_file_takes_13_bytes():
    assert len(mdlzip.compress(b"")) == 13


@pytest.mark.parametrize("size", [1, 2, 63, 64, 200, 511, 1000, 1024])
def test_input_up_to_a_kilobyte_grows_by_at_most_16(size):
    assert len(mdlzip.compress(noise(size))) <= size + 16


@pytest.mark.parametrize("offset", [0, DEFAULT_BLOCK_BYTES, (1 << 40) - DEFAULT_BLOCK_BYTES])
@pytest.mark.parametrize("size", [DEFAULT_BLOCK_BYTES - 1, DEFAULT_BLOCK_BYTES])
def test_no_default_block_adds_more_than_24(offset, size):
    own_fields_bytes = 8  # Of a stored message: the view, the code, n and a full alphabet.
    previous = Header(0, b"", offset, False, 1, b"1234") if offset else None
    header = Header.following(previous, size, True, size + own_fields_bytes, crc=0)
    assert header.block_bytes <= size + 24
    assert read_header(BytesIO(header.tobytes()), previous) == header


def test_a_million_a_and_one_b():
    data = b"a" * 1_000_000 + b"b"
    blob = mdlzip.compress(data)
    assert len(blob) <= 40
    assert mdlzip.decompress(blob) == data


def test_the_bytes_do_not_depend_on_the_thread_count():
    blobs = {pack(TEXT, threads=threads) for threads in (None, 0, 1, 2, 7)}
    assert len(blobs) == 1
    (blob,) = blobs
    assert {mdlzip.decompress(blob, threads=threads) for threads in (1, 2, 7)} == {TEXT}


def test_blocks_run_side_by_side_and_no_more_than_asked(monkeypatch):
    three_at_once, running, most = threading.Barrier(3, timeout=60), set(), []
    encode_message = encoder.encode_message

    def meet(data, choice):
        running.add(threading.current_thread())
        most.append(len(running))
        three_at_once.wait()
        running.remove(threading.current_thread())
        return encode_message(data, choice)

    monkeypatch.setattr(encoder, "encode_message", meet)
    pack(bytes(9 * BLOCK), threads=3)
    assert max(most) == 3


def test_one_block_starts_no_thread(monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")
    assert mdlzip.decompress(pack(b"short", threads=8), threads=8) == b"short"


def test_work_goes_on_when_the_system_refuses_a_thread(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert mdlzip.decompress(pack(TEXT, threads=4), threads=4) == TEXT


RECORDS = np.zeros(2, "i4,O")
GRID = np.arange(600, dtype=">u2").reshape(20, 30)


@pytest.mark.parametrize(
    "data",
    [
        memoryview(array.array("H", range(300))),
        bytearray(b"abc"),
        GRID,
        GRID.T,
        GRID[::2, 1::3],
        GRID[:0],
        np.zeros(3, "i4,f8"),
        np.array(1.5),
    ],
    ids=["16-bit", "bytearray", "2-D", "transposed", "strided", "empty", "records", "0-D"],
)
def test_buffers_count_bytes_not_items(data):
    expected = memoryview(data).tobytes()
    blob = pack(data)
    assert blob == pack(expected)
    assert mdlzip.decompress(np.frombuffer(blob, np.uint8).repeat(2)[::2]) == expected
    with mdlzip.open(BytesIO(), "w", code="stored") as file:
        assert file.write(data) == file.tell() == len(expected)


@pytest.mark.parametrize(
    "data",
    [
        "text",
        None,
        5,
        np.array([object()]),
        RECORDS,
        RECORDS[0],
        memoryview(RECORDS),
        np.zeros(1, [("a", [("b", "O", 2)])]),
        np.array(["text"], "T"),
        (ctypes.py_object * 1)(5),
    ],
)
def test_what_is_not_bytes_is_refused(data):
    for function in (mdlzip.compress, mdlzip.decompress):
        with pytest.raises(TypeError) as caught:
            function(data)
        assert isinstance(caught.value, MdlzipError)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"block_size": 0}, "block size"),
        ({"block_size": MAX_BLOCK_BYTES + 1}, "block size"),
        ({"block_size": 1.5}, "block size"),
        ({"block_size": "big"}, "not a size"),
        ({"preset": 10}, "preset"),
        ({"threads": -1}, "threads"),
        ({"code": "zip"}, "unknown code"),
        ({"order": 30, "symbols": "bytes"}, "would not fit in memory"),
        ({"raw": True, "block_size": BLOCK}, "one block"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(MdlzipError, match=words):
        mdlzip.compress(TEXT, **options)


@pytest.mark.parametrize(
    "dtype", ["M8[s]", ">m8[ns]", "i8,M8[D]", [("Owner", [("t", "m8[s]", 2)])]]
)
def test_dates_and_durations_are_bytes_too(dtype):
    values = np.frombuffer(noise(192), dtype).reshape(4, -1)
    for data in (values, values.T, values[::2], values[:0], values[1, 1]):
        assert mdlzip.decompress(pack(data)) == data.tobytes()


def test_a_field_may_have_an_o_in_its_name():
    assert pack(memoryview(np.zeros(2, [("Owner", "i4")]))) == pack(bytes(8))


@pytest.mark.parametrize("number", [lzma.FORMAT_AUTO, lzma.FORMAT_XZ])
def test_a_format_of_lzma_is_not_taken_for_raw(number):
    for function in (mdlzip.decompress, mdlzip.describe):
        with pytest.raises(MdlzipError, match="raw must be True or False"):
            function(pack(b"abc"), number)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/unseen", {"cpu/cpu.cfs_quota_us": "5", "cpu/cpu.cfs_period_us": "10"}, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "10"}, 8),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
    ],
)
def test_the_default_thread_count_keeps_to_a_quota(
    tmp_path, monkeypatch, membership, files, expected
):
    for name, text in (files | {"own": f"4:memory:/\n{membership}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cores, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(cores, "_quotas", cores._quotas.__wrapped__)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(8), raising=False)
    assert (thread_count(None), thread_count(5)) == (expected, 5)


def test_presets_double_the_block_size():
    assert [block_bytes(None, p) for p in (1, 6, 9, None)] == [
        MIB // 2,
        16 * MIB,
        128 * MIB,
        16 * MIB,
    ]


def test_a_raw_message_decodes_the_same_whatever_follows():
    message = pack(TEXT[:BLOCK], raw=True)
    assert message in pack(TEXT[:BLOCK])
    assert mdlzip.decompress(message + noise(20), raw=True) == TEXT[:BLOCK]


@pytest.mark.parametrize("raw", [False, True])
def test_a_description_adds_up_to_the_file(raw):
    blob = pack(TEXT, raw=raw, order=0, block_size=len(TEXT) if raw else BLOCK)
    whole = mdlzip.describe(blob, raw=raw)
    assert (whole["code"], whole.symbols, whole.order, whole.n) == ("markov", "bytes", 0, len(TEXT))
    assert whole.file_bytes == len(blob) == sum(block.file_bytes for block in whole.blocks)
    for part in (whole, *whole.blocks):
        own = part.header_bits + part.layout_bits + part.model_bits + part.data_bits
        assert own == part.message_bits == 8 * part.file_bytes - part.container_bits
    assert json.loads(json.dumps(whole)) == whole


def test_what_blocks_do_not_share_is_none():
    whole = mdlzip.describe(pack(TEXT, code="stored") + pack(TEXT, order=0))
    assert (whole.code, whole.symbols, whole.order) == (None, "bytes", None)
    assert (whole.blocks[0].code, whole.blocks[-1].code) == ("stored", "markov")


def test_the_padding_of_a_message_counts_as_container():
    raw = mdlzip.describe(mdlzip.compress(b"abracadabra", raw=True), raw=True)
    assert mdlzip.describe(mdlzip.compress(b"abracadabra")).message_bits == raw.message_bits
    assert raw.message_bits % 8


def test_a_later_version_says_so():
    with pytest.raises(UnsupportedError, match="version 3 needs a later mdlzip"):
        mdlzip.decompress(b"\x89MDL\x03" + pack(TEXT)[5:])
    with pytest.raises(UnsupportedError, match="not an mdlzip file"):
        mdlzip.decompress(TEXT)


def test_max_size_counts_all_streams_and_refuses_from_the_header():
    blob = pack(TEXT)
    assert mdlzip.decompress(blob, max_size=len(TEXT)) == TEXT
    header_alone = Header.following(None, MAX_BLOCK_BYTES, True, 9, crc=0).tobytes()
    for too_large in (blob + pack(b"x"), header_alone):
        with pytest.raises(TooLargeError, match=f"more than {len(TEXT):,} bytes"):
            mdlzip.decompress(too_large, max_size=len(TEXT))
    with pytest.raises(TooLargeError):
        mdlzip.decompress(pack(b"abc", raw=True), raw=True, max_size=2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"size_bytes": MAX_BLOCK_BYTES + 1}, "size is out of range"),
        ({"size_bytes": 0, "last": False}, "size is out of range"),
        ({"message_bytes": 0}, "length is out of range"),
        ({"message_bytes": 1 << 40}, "length is out of range"),
        ({"size_bytes": 2}, "holds more"),
        ({"size_bytes": 4}, "holds less"),
    ],
)
def test_a_false_header_is_refused(change, words):
    blob = pack(b"abc")
    header = read_header(source := BytesIO(blob), None)
    with pytest.raises(DamagedError, match=f"block 1: .*{words}"):
        mdlzip.decompress(replace(header, **change).tobytes() + source.read())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_amid_work_can_compress_and_finish_that_work():
    data = prose(20_000)
    expected, stop = mdlzip.compress(data), threading.Event()
    compressor = mdlzip.Compressor("markov", "bytes", block_size=BLOCK, threads=8)
    start = compressor.compress(TEXT)

    def keep_busy():
        while not stop.is_set():
            mdlzip.compress(data)

    def child():
        assert mdlzip.compress(data) == expected
        assert start + compressor.flush() == pack(TEXT)

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(3):
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
            process.join(120)
            process.kill()
            assert process.exitcode == 0
    finally:
        stop.set()
        busy.join()


def test_calls_from_many_threads_do_not_mix():
    inputs = [prose(900, seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        blobs = list(pool.map(pack, inputs))
        assert blobs == list(map(pack, inputs))
        assert list(pool.map(mdlzip.decompress, blobs)) == inputs
