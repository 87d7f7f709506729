"""Writers that are never closed, and forks, each in a fresh process."""

import subprocess
import sys
from pathlib import Path

import pytest
from sources import prose

import mdlzip

START = """
import atexit, io, logging, os, sys
import mdlzip
def start(mode="wb", file="x"):
    return mdlzip.open(file, mode, code="markov", symbols="bytes", block_size=3)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(mdlzip.__file__).parent.parent))


def python(script):
    """What it printed on standard error."""
    command = [sys.executable, "-W", "ignore", "-c", script]
    return subprocess.run(command, capture_output=True, text=True, timeout=600).stderr


def kept():
    return mdlzip.decompress(Path("x").read_bytes())


@pytest.mark.parametrize("size", [4, 300_000])
def test_a_writer_left_open_gives_the_bytes_of_compress(size):
    """With the default search, whose imports must work after threads have been shut down."""
    Path("in").write_bytes(data := prose(size))
    script = "import mdlzip; f = mdlzip.open('x', 'wb'); f.write(open('in', 'rb').read())"
    assert python(script) == ""
    assert Path("x").read_bytes() == mdlzip.compress(data)


LEFT_OPEN = {
    "text": "f = start('wt'); f.write('kept')",
    "append": "start().write(b'ke'); f = start('at'); f.write('pt')",
    "file object": "f = start(file=open('x', 'wb')); f.write(b'kept')",
    "logging": """
h = logging.StreamHandler(start('wt')); h.terminator = ''
logging.root.addHandler(h); logging.error('kept')""",
    "earlier handler": "atexit.register(lambda: f.write('pt')); f = start('wt'); f.write('ke')",
    "opened by a handler": """
def late():
    global f
    f = start(); f.write(b'kept')
atexit.register(late)""",
    "thread": """
import threading
f = start()
threading.Thread(target=lambda: (threading.main_thread().join(), f.write(b'kept'))).start()""",
    "own wrapper": "f = io.TextIOWrapper(start()); del start; f.write('kept')",
    "finalizer": """
class Log:
    def __del__(self):
        self.file.write('pt'); self.file.close()
log = Log(); log.file = start('wt'); log.file.write('ke')""",
}


@pytest.mark.parametrize("script", LEFT_OPEN.values(), ids=LEFT_OPEN)
def test_nothing_is_lost_at_exit(script):
    assert (python(START + script), kept()) == ("", b"kept")


def test_nor_after_an_uncaught_exception():
    assert python(START + "f = start('wt'); f.write('kept'); 1 / 0").endswith("by zero\n")
    assert kept() == b"kept"


def test_a_failure_at_exit_is_reported_and_spares_other_files():
    script = "full = start(file='/dev/full'); f = start(); f.write(b'kept')"
    assert "No space left" in python(START + script)
    assert kept() == b"kept"


FORK = """
for file in ("x", open("y", "wb")):
    with start("wt", file) as f:
        f.write("a few blocks, ")
        if os.fork() == 0:
            try:
                f.write("not the child's")
            except mdlzip.MdlzipError:
                own = start(file="child"); own.write(b"its own")
                sys.exit()
        assert os.wait()[1] == 0
        f.write("and the end")
"""


def test_a_forked_child_leaves_its_parents_writer_alone():
    assert python(START + FORK) == ""
    assert kept() == b"a few blocks, and the end"
    assert Path("y").read_bytes() == Path("x").read_bytes()
    assert mdlzip.decompress(Path("child").read_bytes()) == b"its own"


INTERRUPTED = """
import itertools, threading
from mdlzip import workers

def interrupt_at(count):
    calls = itertools.count()
    def profile(frame, event, arg):  # Python answers signals as a call begins or returns.
        ours = frame.f_code.co_filename.endswith(("workers.py", "forking.py"))
        if ours and event in ("call", "c_return") and next(calls) == count:
            raise KeyboardInterrupt
    return profile

def fork():
    if os.fork() == 0:
        os._exit(0)
    os.wait()

for count in itertools.count():
    sys.setprofile(interrupt_at(count))
    try:
        mdlzip.compress(b"abcdefgh", "markov", "bytes", block_size=3, threads=2)
        break
    except KeyboardInterrupt:
        other = threading.Thread(target=fork, daemon=True)
        other.start()
        other.join(60)
        assert not other.is_alive()
assert count > 10
"""


def test_ctrl_c_at_any_point_leaves_fork_working():
    assert python(START + "mdlzip.compress(b'abc', 'markov', 'bytes')" + INTERRUPTED) == ""
