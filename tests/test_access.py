"""Nothing made from a file is readable by anyone who could not read that file."""

import errno
import os
import stat
import struct
import sys
from pathlib import Path

import pytest
from streams import FLAGS, TEXT

from mdlzip.cli.program import run
from mdlzip.output.access import Access
from mdlzip.output.files import new_file

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
SOURCE, MADE = Path("f"), Path("f.mdlz")

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SOURCE.write_bytes(TEXT)
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def give_acl(path, name, user, group, other):
    """One named user, the owning group and everyone else get these rights, under a mask of r."""
    rights = [(1, 6, -1), (2, user, 4321), (4, group, -1), (16, 4, -1), (32, other, -1)]
    try:
        os.setxattr(path, name, b"\2\0\0\0" + b"".join(struct.pack("<HHi", *r) for r in rights))
    except (AttributeError, OSError):
        pytest.skip("no POSIX ACLs here")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def compress():
    assert run([*FLAGS, "f"]) == 0


def derive():
    with SOURCE.open("rb") as source, new_file(MADE, Access.of(source), False) as file:
        file.write(b"secret")


both_ways = pytest.mark.parametrize("make", [compress, derive])


@both_ways
def test_an_acl_goes_with_the_mode_whose_group_bits_are_its_mask(make):
    give_acl(SOURCE, ACL, user=4, group=0, other=0)
    make()
    assert (mode(MADE), os.getxattr(MADE, ACL)) == (0o640, os.getxattr(SOURCE, ACL))


@both_ways
@pytest.mark.parametrize("call", ["getxattr", "setxattr"])
def test_where_the_acl_cannot_go_only_the_owner_reads(make, monkeypatch, call):
    def refuse(*args):
        raise OSError(errno.EPERM, "not for you")

    give_acl(SOURCE, ACL, user=0, group=4, other=4)
    monkeypatch.setattr(os, call, refuse)
    make()
    assert mode(MADE) == 0o600


@both_ways
def test_the_folder_lets_nobody_in(make):
    SOURCE.chmod(0o640)
    give_acl(".", DEFAULT_ACL, user=4, group=4, other=4)
    make()
    assert mode(MADE) == 0o640 and ACL not in os.listxattr(MADE)


@as_root
@both_ways
@pytest.mark.parametrize(
    ("before", "after"), [(0o664, 0o644), (0o640, 0o600), (0o604, 0o600), ("acl", 0o600)]
)
def test_nobody_gains_if_the_group_cannot_be_kept(make, monkeypatch, before, after):
    os.chown(SOURCE, -1, 12345)
    if before == "acl":
        give_acl(SOURCE, ACL, user=0, group=4, other=4)
    else:
        SOURCE.chmod(before)
    monkeypatch.delattr(os, "fchown")
    make()
    assert mode(MADE) == after


@pytest.mark.parametrize(("before", "after"), [(0o777, 0o644), (0o400, 0o600), (0o750, 0o640)])
def test_what_is_derived_is_an_ordinary_file_at_most(before, after):
    SOURCE.chmod(before)
    derive()
    assert mode(MADE) == after


def test_a_file_on_standard_input_counts_and_a_pipe_does_not(monkeypatch):
    SOURCE.chmod(0o600)
    reading, writing = os.pipe()
    os.close(writing)
    for name, stdin in {"filed": SOURCE.open(), "piped": os.fdopen(reading)}.items():
        with stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            assert run([*FLAGS, "-o", name]) == 0
    assert (mode(Path("filed")), mode(Path("piped"))) == (0o600, 0o644)


@pytest.mark.parametrize("nameless", [True, False])
def test_a_file_is_private_until_it_is_whole(monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with new_file(MADE, None, False) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600 and not MADE.exists()
    assert (mode(MADE), sorted(Path().iterdir())) == (0o644, [SOURCE, MADE])


def test_the_plots_of_verify(monkeypatch):
    SOURCE.write_bytes(b"abracadabra" * 3)
    SOURCE.chmod(0o600)
    assert run(["verify", "f", "--plot", "plots"]) == 0
    assert {mode(path) for path in Path("plots").iterdir()} == {0o600}
