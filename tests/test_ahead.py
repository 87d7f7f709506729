"""Many files in one command, with other processes compressing ahead."""

import subprocess
from pathlib import Path

import pytest
from sources import prose

import mdlzip
from mdlzip.cli import ahead, conversion
from mdlzip.cli.program import run
from mdlzip.container import encoder

NAMES = [f"d/{number:02}" for number in range(12)]


@pytest.fixture(autouse=True)
def own_blocks(tmp_path, monkeypatch):
    """Those that this process compresses. A helper costs nothing here, so it takes every other."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ahead, "_HELPER_COST", 1)
    Path("d").mkdir()
    for seed, name in enumerate(NAMES):
        Path(name).write_bytes(prose(900, seed))
    blocks, encode = [], encoder.encode_message
    monkeypatch.setattr(encoder, "encode_message", lambda *a: blocks.append(a[0]) or encode(*a))
    return blocks


@pytest.fixture
def started(monkeypatch):
    processes, start = [], subprocess.Popen

    def record(*args, **options):
        processes.append(start(*args, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    return processes


def assert_compressed(names, **options):
    for name in names:
        expected = mdlzip.compress(Path(name).read_bytes(), **options)
        assert Path(f"{name}.mdlz").read_bytes() == expected


@pytest.mark.parametrize(
    ("flags", "options"),
    [(NAMES, {}), (["-r", "--raw", "--order", "1", "d"], {"raw": True, "order": 1})],
)
def test_helpers_share_the_work_and_change_no_byte(flags, options, own_blocks, started):
    assert run(["-T3", *flags]) == 0
    assert len(own_blocks) == 4
    assert [helper.poll() is None for helper in started] == [False, False]
    assert_compressed(NAMES, **options)


@pytest.mark.parametrize("flags", [["-T1"], ["-T2", "-vv"]])
def test_some_flags_start_no_helper(flags, started):
    assert run([*flags, *NAMES]) == 0
    assert not started


def test_no_helper_compresses_what_has_an_output_already(started):
    for name in NAMES[1:]:
        Path(f"{name}.mdlz").touch()
    assert run(["-T2", "-r", "d"]) == 1
    assert not started
    assert_compressed(NAMES[:1])


@pytest.mark.parametrize(
    "change", [bytes.upper, lambda data: data + b"more", lambda data: data[:9]]
)
def test_a_file_that_changes_after_a_helper_read_it_is_compressed_as_it_now_is(change, monkeypatch):
    def wait_and_change(helpers, name):
        ready = ahead.prepared(helpers, name)
        Path(name).write_bytes(change(Path(name).read_bytes()))
        monkeypatch.setattr(conversion, "_has_shrunk", lambda *_: False)
        return ready

    monkeypatch.setattr(conversion, "prepared", wait_and_change)
    assert run(["-T2", *NAMES]) == 0
    assert_compressed(NAMES)


def test_a_file_that_fails_leaves_the_others_their_own_streams(monkeypatch, own_blocks, capfd):
    start = ahead._start

    def start_and_remove(*args):
        Path(NAMES[3]).unlink()
        return start(*args)

    monkeypatch.setattr(ahead, "_start", start_and_remove)
    assert run(["-T2", *NAMES]) == 1
    assert capfd.readouterr().err == f"mdlzip: {NAMES[3]}: No such file or directory\n"
    assert len(own_blocks) == 6
    assert_compressed(NAMES[:3] + NAMES[4:])


@pytest.mark.parametrize("python", ["false", "/no/such/python"])
def test_the_command_does_the_work_of_a_helper_that_dies_or_cannot_start(python, monkeypatch):
    monkeypatch.setattr("sys.executable", python)
    assert run(["-T2", *NAMES]) == 0
    assert_compressed(NAMES)


def test_a_helper_imports_nothing_from_the_folder_that_it_works_in(own_blocks, monkeypatch):
    monkeypatch.setattr("sys.path", [entry for entry in ahead.sys.path if entry])
    Path("numpy.py").write_text("raise SystemExit")
    assert run(["-T2", *NAMES]) == 0
    assert len(own_blocks) == 6
