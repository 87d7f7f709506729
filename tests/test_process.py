"""The command as a process: pipes, terminals, signals and limits."""

import os
import pty
import shlex
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest
from sources import noise
from streams import BLOCK, COMMAND, FLAGS, TEXT, pack, spawn, split_blocks

import mdlzip
from mdlzip.container.frames import Header
from mdlzip.limits import MAX_BLOCK_BYTES

STORED = ["--code", "stored", "--symbols", "bytes"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(mdlzip.__file__).parent.parent))
    Path("f").write_bytes(TEXT)


def shell(script):
    script = f'set -o pipefail; mdlzip() {{ {shlex.join(COMMAND)} "$@"; }}; {script}'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def open_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    return screen, terminal


def read_screen(screen, until=None):
    text = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while not (until and until in text) and (more := os.read(screen, 4096)):
            text += more
    return text.decode(errors="replace")


@pytest.mark.parametrize("args", ["--help", "--version", "compress --help", "-l f.mdlz"])
def test_light_commands_import_neither_numpy_nor_numba(args):
    Path("f.mdlz").write_bytes(pack(TEXT))
    command = [sys.executable, "-X", "importtime", "-m", "mdlzip", *args.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports and "numpy" not in imports and "numba" not in imports


def test_tar():
    program = shlex.quote(shlex.join([*COMMAND, "-3", *STORED]))
    result = shell(f"tar -I {program} -cf t.mdlz f && tar -I {program} -xOf t.mdlz")
    assert (result.returncode, result.stdout.encode(), result.stderr) == (0, TEXT, "")
    assert TEXT in mdlzip.decompress(Path("t.mdlz").read_bytes())


def test_recovery_from_a_pipe():
    process = spawn("-d", "--recover", stdin=PIPE)
    out, error = process.communicate(b"".join(split_blocks(pack(TEXT))[1:]))
    assert (process.returncode, out) == (1, TEXT[BLOCK:])
    assert b"lost bytes 0 to 199" in error


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
@pytest.mark.parametrize("redirect", [">", ">>"])
def test_a_name_for_standard_output_neither_truncates_nor_replaces(name, redirect):
    Path("link").symlink_to("/dev/stdout")
    Path("log").write_bytes(b"old ")
    Path("f.mdlz").write_bytes(pack(b"two "))
    result = shell(f"(printf 'one '; mdlzip -df --rm -o {name} f.mdlz; printf end) {redirect} log")
    assert Path("log").read_text() == "old " * (redirect == ">>") + "one two end"
    assert "kept" in result.stderr and Path("f.mdlz").exists()


def test_a_closed_pipe_is_silent():
    Path("f.mdlz").write_bytes(pack(bytes(1 << 20), block_size=1 << 18))
    result = shell("mdlzip -dc f.mdlz | head -c 1")
    assert (result.returncode, result.stderr) == (128 + signal.SIGPIPE, "")


@pytest.mark.parametrize("args", [f"-c {shlex.join(FLAGS)} f", "--help"])
def test_a_write_that_fails_at_the_last_flush(args):
    result = shell(f"mdlzip {args} > /dev/full")
    assert result.returncode == 1
    assert result.stderr.endswith("No space left on device\n") and result.stderr.count("\n") == 1


@pytest.mark.parametrize("rest", ["--rm f", "-c f > out"])
def test_a_write_that_fails_halfway(rest):
    Path("f").write_bytes(data := noise(50_000))
    result = shell(f"ulimit -f 20; PYTHONUNBUFFERED=1 mdlzip {shlex.join(STORED)} {rest}")
    assert (result.returncode, result.stderr) == (1, "mdlzip: f: File too large\n")
    assert {path.name for path in Path().iterdir()} <= {"f", "out"}
    assert Path("f").read_bytes() == data


ENDLESS_KERNEL = """
import os, pathlib, numba
from mdlzip.container import encoder
from mdlzip.cli import main

@numba.njit("void(int64)", nogil=True)
def spin(x):
    while x != 1:
        x = (x * x * 2 + 6) % 1000

def encode_message(data, choice):
    pathlib.Path("started").touch()
    spin(0)

encoder.encode_message = encode_message
if "NAMED" in os.environ:
    del os.O_TMPFILE
main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_cuts_into_a_kernel_and_leaves_nothing_behind(number, monkeypatch):
    if number != signal.SIGKILL:  # As on a system that has no nameless files.
        monkeypatch.setenv("NAMED", "1")
    command = [sys.executable, "-c", ENDLESS_KERNEL, "--rm", "f"]
    # A test run in the background would hand down an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stderr=PIPE)
    signal.signal(signal.SIGINT, inherited)
    try:
        wait_until(Path("started").exists)
        assert any(Path().glob(".*.part")) == (number != signal.SIGKILL)
        process.send_signal(number)
        assert process.communicate(timeout=60)[1] == b""
    finally:
        process.kill()
    assert process.returncode == -number
    assert sorted(path.name for path in Path().iterdir()) == ["f", "started"]


@pytest.mark.parametrize(("args", "end"), [("-c f", "stdout"), ("-d", "stdin")])
def test_compressed_bytes_avoid_the_terminal(args, end):
    screen, terminal = open_terminal()
    process = spawn(*args.split(), **{end: terminal})
    assert b"terminal" in process.communicate()[1] and process.returncode == 1
    os.close(terminal)
    assert read_screen(screen) == ""


def test_long_work_on_a_terminal_shows_progress():
    screen, terminal = open_terminal()
    process = spawn(*FLAGS, stdin=PIPE, stderr=terminal)
    os.close(terminal)
    assert "(stdin): " in read_screen(screen, until=b"B/s")  # The input stays open until it does.
    assert process.communicate(TEXT)[0] == pack(TEXT)


def test_the_limits_hold_under_a_cap_on_memory_and_time():
    """The largest block, in under 30 bytes, and a header that claims the longest message."""
    blob = pack(bytes(MAX_BLOCK_BYTES), code="stored", block_size=MAX_BLOCK_BYTES)
    Path("bomb").write_bytes(blob * 1000)
    Path("claim").write_bytes(Header.following(None, 1, True, 1 << 29, crc=0).tobytes())
    caps = "export OPENBLAS_NUM_THREADS=1; ulimit -d 250000 -t 60"
    result = shell(f"{caps}; mdlzip -t --max-size 255M bomb claim; mdlzip -t bomb")
    assert len(blob) < 30
    assert result.stderr.splitlines() == [
        "mdlzip: bomb: block 1: the file holds more than 267,386,880 bytes",
        "mdlzip: claim: block 1: the file is truncated",
        "mdlzip: bomb: out of memory: try fewer threads or smaller blocks",
    ]


@pytest.mark.parametrize("kilobytes", [25_000, 100_000, 250_000])
def test_too_little_memory_to_load_the_libraries_gives_no_traceback(kilobytes):
    result = shell(f"ulimit -v {kilobytes}; mdlzip -T4 {shlex.join(FLAGS)} f")
    assert "Traceback" not in result.stderr
    assert sorted(map(str, Path().iterdir())) == ["f", "f.mdlz"][: 1 + (result.returncode == 0)]
