"""Non-blocking pipes: a pause is not the end, and a full pipe has not taken the bytes."""

import io
import os
import select
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest
from sources import noise
from streams import FLAGS, TEXT, pack, spawn

import mdlzip
from mdlzip.container import pipes

STORED = {"code": "stored", "symbols": "bytes"}
BULK = noise(300_000)  # More than a pipe holds.


def pipe(non_blocking_end):
    ends = os.pipe()
    os.set_blocking(ends[non_blocking_end], False)
    return ends


class Halting(io.RawIOBase):
    """Pauses before each byte, and has no descriptor to wait on."""

    def __init__(self, data=b""):
        self.inner, self.ready = io.BytesIO(data), True

    def read(self, size):
        self.ready = not self.ready
        return self.inner.read(1) if self.ready else None

    def write(self, data):
        self.ready = not self.ready
        return self.inner.write(data[:1]) if self.ready else None


def test_none_means_wait(monkeypatch):
    monkeypatch.setattr(pipes, "_RETRY_SECONDS", 0)
    with mdlzip.open(out := Halting(), "w", **STORED) as file:
        file.write(TEXT)
    assert mdlzip.open(Halting(2 * out.inner.getvalue())).read() == 2 * TEXT


def test_but_an_object_that_gives_no_count_has_taken_all():
    class Sink(list):
        write = list.append

    with mdlzip.open(sink := Sink(), "w", **STORED) as file:
        file.write(TEXT)
    assert mdlzip.decompress(b"".join(sink)) == TEXT


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_file_object_at_each_end(buffering):
    reading, writing = pipe(0)
    os.set_blocking(writing, False)

    def write():
        with os.fdopen(writing, "wb", buffering) as out:
            for _ in range(2):
                with mdlzip.open(out, "w", **STORED) as file:
                    file.write(BULK)

    with os.fdopen(reading, "rb", buffering) as source, ThreadPoolExecutor(1) as pool:
        written = pool.submit(write)
        assert mdlzip.open(source).read() == 2 * BULK
        written.result()


@pytest.mark.parametrize(
    ("args", "decoding"), [(FLAGS, False), (["-d"], True), (["-d", "--recover"], True)]
)
def test_the_command_reads_past_a_pause(args, decoding):
    reading, writing = pipe(0)
    process = spawn(*args, stdin=reading)
    for _ in range(3):
        os.write(writing, pack(TEXT) if decoding else TEXT)
        while process.poll() is None and select.select([reading], [], [], 0)[0]:
            time.sleep(0.01)  # Until it has taken all that there is.
    os.close(writing)
    os.close(reading)
    assert process.communicate() == (3 * TEXT if decoding else pack(3 * TEXT), b"")


@pytest.mark.parametrize("args", ["-d", "-d -o /dev/stdout", "-lv"])
def test_the_command_waits_for_a_full_pipe(args, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    listing = args == "-lv"
    (tmp_path / "f").write_bytes(pack(b"a") * 2000 if listing else mdlzip.compress(BULK, **STORED))
    reading, writing = pipe(1)
    with (tmp_path / "f").open("rb") as source:
        process = spawn(*args.split(), stdin=source, stdout=writing, stderr=PIPE)
    while process.poll() is None and select.select([], [writing], [], 0)[1]:
        time.sleep(0.01)  # Until it has filled the pipe.
    os.close(writing)
    with os.fdopen(reading, "rb") as file:
        out = file.read()
    assert (process.communicate()[1], process.returncode) == (b"", 0)
    assert out.count(b"\n") == 2002 if listing else out == BULK
