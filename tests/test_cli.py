"""The command, run within this process."""

import errno
import io
import json
import logging
import os
import re
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from streams import BLOCK, FLAGS, TEXT, flip, pack, split_blocks

import mdlzip
from mdlzip.cli import conversion, inputs
from mdlzip.cli.program import run
from mdlzip.container import encoder
from mdlzip.container.settings import parse_size

F, PACKED = Path("f"), Path("f.mdlz")


@pytest.fixture
def cli(tmp_path, monkeypatch, capfdbinary):
    """Runs the command in a folder that holds the file f."""
    monkeypatch.chdir(tmp_path)
    F.write_bytes(TEXT)

    def invoke(*args, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        code = run(list(args))
        out, err = capfdbinary.readouterr()
        assert code == status, err
        return SimpleNamespace(out=out, err=err.decode())

    return invoke


def names():
    return sorted(path.name for path in Path().iterdir())


def while_encoding(monkeypatch, action):
    encode_message = encoder.encode_message

    def interrupted(data, choice):
        action()
        return encode_message(data, choice)

    monkeypatch.setattr(encoder, "encode_message", interrupted)


@pytest.mark.parametrize(("there", "back"), [("-z", "-d"), ("compress", "decompress")])
def test_a_round_trip_keeps_the_input_the_mode_and_the_time(cli, there, back):
    F.chmod(0o640)
    os.utime(F, ns=(10**18, 10**18 + 123_000))
    assert cli(there, *FLAGS, "f").err == ""
    assert PACKED.read_bytes() == pack(TEXT)
    F.unlink()
    cli(back, "f.mdlz")
    assert (names(), F.read_bytes()) == (["f", "f.mdlz"], TEXT)
    for path in (F, PACKED):
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_mtime_ns) == (
            0o640,
            10**18 + 123_000,
        )


def test_the_filter_agrees_with_the_functions(cli):
    for size in [*range(65), BLOCK - 1, BLOCK, BLOCK + 1]:
        blob = cli(*FLAGS, stdin=TEXT[:size]).out
        assert blob == pack(TEXT[:size])
        assert cli("-d", "-", stdin=blob).out == TEXT[:size]


def test_many_files_to_standard_output_decode_to_all(cli):
    assert cli("-dT2", stdin=cli(*FLAGS, "-c", "f", "f").out).out == 2 * TEXT
    assert names() == ["f"]


@pytest.mark.parametrize("action", [["-d"], ["-t"], ["-l"], ["info"], ["-d", "-o", "out"]])
@pytest.mark.parametrize("fault", ["empty", "stray", "truncated", "later", "not an"])
def test_a_bad_file_gives_one_line_and_no_output(cli, action, fault):
    blob = pack(TEXT)
    bad = {"empty": b"", "stray": blob + b"x", "truncated": blob[:-1], "later": flip(blob, 4, 2)}
    Path("bad.mdlz").write_bytes(bad.get(fault, TEXT))
    error = cli(*action, "bad.mdlz", status=1).err
    assert re.fullmatch(f"mdlzip: bad.mdlz: block .*{fault}.*\n", error)
    assert names() == ["bad.mdlz", "f"]


def test_one_bad_file_does_not_stop_the_rest(cli):
    Path("folder").mkdir()
    os.mkfifo("fifo")
    Path("old.mdlz").touch()
    lines = cli(*FLAGS, "missing", "folder", "fifo", "old.mdlz", "", "f", status=1).err.splitlines()
    assert lines[0] == "mdlzip: missing: No such file or directory"
    assert len(lines) == 5
    assert PACKED.read_bytes() == pack(TEXT)
    assert "does not end in .mdlz" in cli("-d", "f", status=1).err


def test_nothing_is_overwritten_without_force(cli):
    PACKED.symlink_to("elsewhere")
    assert "use -f" in cli(*FLAGS, "f", status=1).err
    cli(*FLAGS, "-f", "f")
    assert (names(), PACKED.is_symlink()) == (["f", "f.mdlz"], False)


@pytest.mark.parametrize("has_links", [True, False])
def test_nor_is_a_file_that_appears_meanwhile(cli, monkeypatch, has_links):
    def refuse(*args, **options):
        raise OSError(errno.EPERM, "no links here")

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    cli(*FLAGS, "-o", "other", "f")
    while_encoding(monkeypatch, lambda: PACKED.write_bytes(b"theirs"))
    assert "exists" in cli(*FLAGS, "--rm", "f", status=1).err
    assert (names(), PACKED.read_bytes()) == (["f", "f.mdlz", "other"], b"theirs")


@pytest.mark.parametrize("output", ["f", "./f", "soft", "hard"])
def test_the_output_is_never_the_input(cli, output):
    Path("soft").symlink_to("f")
    Path("hard").hardlink_to("f")
    assert "the output is the input" in cli(*FLAGS, "-f", "--rm", "-o", output, "f", status=1).err
    assert F.read_bytes() == TEXT


def test_nor_is_standard_output(cli, monkeypatch):
    with F.open("a") as appending, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", appending)
        assert "the output is the input" in cli(*FLAGS, "-c", "f", status=1).err


def test_rm_syncs_and_then_removes(cli, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((stat.S_ISDIR(os.fstat(fd).st_mode), F.exists()))
    )
    cli(*FLAGS, "--rm", "f")
    assert (names(), synced) == (["f.mdlz"], [(False, True), (True, True)])
    cli("-d", "--rm", "f.mdlz")
    assert (names(), F.read_bytes()) == (["f"], TEXT)


@pytest.mark.parametrize("flags", ["-t", "-l", "-dc", "-dfk", "-d -o /dev/null", "-df --recover"])
def test_rm_removes_nothing_when_no_checked_copy_is_made(cli, flags):
    PACKED.write_bytes(pack(TEXT))
    cli(*flags.split(), "--rm", "f.mdlz")
    assert PACKED.exists()


def test_rm_keeps_the_input_if_the_output_decodes_to_something_else(cli, monkeypatch):
    monkeypatch.setattr(
        conversion,
        "Encoder",
        lambda *a: SimpleNamespace(encode=lambda chunks: [pack(TEXT[:-1])], done_bytes=0),
    )
    assert "does not match" in cli("--rm", "f", status=1).err
    assert names() == ["f"]


def test_rm_keeps_a_file_that_has_been_replaced(cli, monkeypatch):
    def replace():
        Path("new").write_bytes(b"newer")
        Path("new").replace(F)

    while_encoding(monkeypatch, replace)
    assert "changed" in cli(*FLAGS, "-T1", "--rm", "f", status=1).err
    assert F.read_bytes() == b"newer"


def test_a_full_device_is_reported_and_not_replaced(cli):
    assert cli(*FLAGS, "--rm", "-q", "-o", "/dev/full", "f", status=1).err == (
        "mdlzip: f: No space left on device\n"
    )
    assert F.exists() and Path("/dev/full").is_char_device()


def test_files_named_like_a_command_or_a_flag(cli):
    for name in ("info", "-d", "x" * 250):
        Path(name).write_bytes(b"abc")
    cli("./info", *FLAGS)
    cli(*FLAGS, "-f", "--", "info", "-d", "x" * 250)
    assert sum(name.endswith(".mdlz") for name in names()) == 3


def test_a_name_cannot_command_the_terminal(cli):
    name = os.fsdecode(b"a\x1b[2J\n\xff\xc3\xa9")
    Path(name).write_bytes(pack(b"abc"))
    result = cli("-d", name, status=1)
    for text in (result.err, cli("-l", name).out.decode(), cli("info", name).out.decode()):
        assert r"a\x1b[2J\n\udcffé" in text


@pytest.mark.parametrize(
    "flags",
    [
        "--bogus",
        "--code zip",
        "--symbols runes",
        "--order -1",
        "--block-size 257M",
        "--block-size big",
        "-T -1",
        "--best --code stored",
        "-c -o out",
        "-o out f",
        "--raw -c f",
        "--recover",
        "-l --raw",
        "-S /x",
        "--compile",
        "--suffix=",
        "-r -o out",
        "-r --raw -c",
    ],
)
def test_bad_flags_give_one_line(cli, flags):
    assert re.fullmatch("mdlzip: .*\n", cli(*flags.split(), "f", status=1).err)
    assert names() == ["f"]


def test_levels_and_best(cli, monkeypatch):
    asked = []
    monkeypatch.setattr(
        conversion, "compress_file", lambda request, name, helpers: asked.append(request)
    )
    for flags in ("-k", "-0", "-1", "-9k", "-9 -3", "-9 --block-size 5k", "--best"):
        cli(*flags.split())
    assert [request.block_bytes >> 10 for request in asked] == [
        16384,
        256,
        512,
        131072,
        2048,
        5,
        16384,
    ]
    assert (asked[0].choice.code, asked[-1].choice.code) == (None, "best")


def test_sizes():
    assert list(map(parse_size, ["7", "7B", "2k", "2KB", "3MiB"])) == [7, 7, 2048, 2048, 3 << 20]


def test_raw(cli):
    message = cli(*FLAGS, "--raw", stdin=b"abc").out
    assert message == pack(b"abc", raw=True)
    assert cli("-d", "--raw", stdin=message).out == b"abc"
    assert "one block" in cli(*FLAGS, "--raw", "f", status=1).err
    assert names() == ["f"]


def test_max_size(cli):
    assert "more than 512 bytes" in cli("-t", "--max-size", "512", stdin=pack(TEXT), status=1).err
    assert cli("-tv", "--max-size", "1k", stdin=pack(TEXT)).err == "mdlzip: (stdin): intact\n"


def test_list(cli):
    PACKED.write_bytes(blob := pack(TEXT) + pack(b"x"))
    row = cli("-l", "f.mdlz").out.decode().splitlines()[-1].split()
    assert row[:4] == ["2", "6", f"{len(blob):,}", f"{len(TEXT) + 1:,}"]
    assert cli("-lv", "f.mdlz").out.count(b"block ") == 6


def test_info_adds_up_to_the_file(cli):
    blob = pack(TEXT)
    *parts, total = re.findall(r"([\d,]+) bits", cli("info", stdin=blob).out.decode())
    assert sum(int(part.replace(",", "")) for part in parts) == 8 * len(blob)
    assert total == f"{8 * len(blob):,}"
    assert json.loads(cli("info", "--json", stdin=blob).out) == mdlzip.describe(blob)


def test_info_prints_every_bit_of_a_short_message(cli):
    message = pack(TEXT[:100], raw=True)
    text = cli("info", "--raw", "--bits", stdin=message).out.decode().partition("message 1\n")[2]
    digits = "".join(re.findall(r"  ([01]+)$", text, re.MULTILINE))
    assert digits.ljust(8 * len(message), "0") == "".join(f"{byte:08b}" for byte in message)
    assert len(digits) == mdlzip.describe(message, raw=True).message_bits
    assert re.findall("^  ([a-z]+)", text, re.MULTILINE) == [
        "view",
        "code",
        "n",
        "alphabet",
        "order",
        "parameters",
        "data",
    ]


def test_recover(cli):
    blocks = split_blocks(pack(TEXT))
    Path("g.mdlz").write_bytes(b"".join([blocks[0], flip(blocks[1], 40), *blocks[2:]]))
    error = cli("-d", "--recover", "g.mdlz", status=1).err
    assert "lost bytes 200 to 399 of the original" in error
    assert Path("g").read_bytes() == TEXT[:BLOCK] + TEXT[2 * BLOCK :]


@pytest.mark.parametrize("typed", ["--rn", "--r", "--ram", "--mr"])
def test_rm_is_never_suggested(cli, typed):
    assert "--rm" not in cli(typed, "f", status=1).err
    assert "--force" in cli("--forse", "f", status=1).err


def test_the_last_mode_wins(cli):
    blob = pack(TEXT)
    assert cli("-d", "-z", *FLAGS, stdin=TEXT).out == cli("-tz", *FLAGS, stdin=TEXT).out == blob
    assert cli("-zd", stdin=blob).out == cli("--test", "--uncompress", stdin=blob).out == TEXT
    assert cli("-dt", stdin=blob).out == b""


def test_more_of_the_flags_of_xz(cli, monkeypatch):
    asked = []
    monkeypatch.setattr(
        conversion, "compress_file", lambda request, name, helpers: asked.append(request)
    )
    for flags in ("-9e", "-9 --fast --to-stdout", "compress --extreme --fast -9"):
        cli(*flags.split())
    assert [(r.block_bytes >> 10, r.choice.extreme, r.stdout) for r in asked] == [
        (131072, True, False),
        (256, False, True),
        (131072, True, False),
    ]


def test_twice_verbose_prints_what_the_search_logs(cli, monkeypatch):
    while_encoding(monkeypatch, lambda: logging.getLogger("mdlzip.search").debug("%s", "a\x1bb"))
    assert "mdlzip: a\\x1bb\n" in cli(*FLAGS, "-vv", stdin=b"abc").err
    assert cli(*FLAGS, "-v", stdin=b"abc").err.count("\n") == 1


def test_compile_says_where_the_kernels_went(cli, monkeypatch):
    monkeypatch.setattr("mdlzip.precompile.compile_everything", lambda: (7, Path("there")))
    assert cli("--compile").err.endswith("mdlzip: 7 kernels are in there\n")
    assert cli("--compile", "-q").err == ""


def test_a_suffix(cli):
    cli(*FLAGS, "--rm", "-S", "_m.z", "f")
    assert "already ends in _m.z" in cli("--suffix=_m.z", "f_m.z", status=1).err
    Path("g.mdlz").write_bytes(pack(b"g"))
    cli("-d", "--rm", "-S_m.z", "f_m.z", "g.mdlz")
    assert (names(), F.read_bytes()) == (["f", "g"], TEXT)
    Path(".mdlz").write_bytes(pack(b"g"))
    assert "does not end in" in cli("-df", ".mdlz", status=1).err


def test_recursion_takes_regular_files_and_follows_no_link(cli):
    Path("d/e").mkdir(parents=True)
    Path("d/a").write_bytes(b"a")
    Path("d/e/b").write_bytes(b"b")
    Path("d/old.mdlz").write_bytes(pack(b"old"))
    Path("d/up").symlink_to("..")
    Path("d/link").symlink_to("../f")
    os.mkfifo("d/fifo")

    def regular():
        paths = [*Path("d").iterdir(), *Path("d/e").iterdir()]
        return sorted(p.name for p in paths if stat.S_ISREG(p.lstat().st_mode))

    assert cli(*FLAGS, "-rf", "--rm", "d").err.count("skipped") == 2
    assert (regular(), names()) == (["a.mdlz", "b.mdlz", "old.mdlz"], ["d", "f"])
    assert cli("-drc", "d").out == b"aoldb"
    assert cli("-lr", "d").out.count(b".mdlz") == 3
    cli("-dr", "--rm", "d")
    assert regular() == ["a", "b", "old"]


def test_wildcards_expand_only_where_no_shell_does_it(cli, monkeypatch):
    for name in ("[f]1", "[f]2", "f1"):
        Path(name).write_bytes(name.encode())
    assert "No such file" in cli(*FLAGS, "-c", "[f]?", status=1).err
    monkeypatch.setattr(inputs, "_SHELL_EXPANDS", False)
    for command in ([], ["compress"]):
        blob = cli(*command, *FLAGS, "-c", "[f]?", "*1", "-", stdin=b"!").out
        assert mdlzip.decompress(blob) == b"[f]1[f]2[f]1f1!"
    assert "none*: No such file" in cli("none*", status=1).err


def test_dcf_passes_plain_files_through_but_not_damaged_ones(cli):
    PACKED.write_bytes(pack(b"packed"))
    Path("empty").touch()
    assert cli("-dcf", "f", "empty", "f.mdlz", "-", stdin=b"ab").out == TEXT + b"packedab"
    for flags in ("-dc", "-df", "-tcf"):
        assert "not an mdlzip file" in cli(flags, stdin=TEXT, status=1).err
    assert "truncated" in cli("-dcf", stdin=pack(b"packed")[:-1], status=1).err


def test_padding_counts_as_part_of_the_file(cli):
    PACKED.write_bytes(blob := pack(b"a") + bytes(8) + pack(b"b") + bytes(4))
    assert cli("-l", "f.mdlz").out.splitlines()[-1].split()[:4] == [
        b"2",
        b"2",
        b"%d" % len(blob),
        b"2",
    ]
    assert json.loads(cli("info", "--json", "f.mdlz").out)["file_bytes"] == len(blob)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_rm_skips_a_link_unless_forced(cli, link):
    link(Path("link"), F)
    assert "skipped" in cli(*FLAGS, "--rm", "link", status=1).err
    assert names() == ["f", "link"]
    cli(*FLAGS, "link")
    cli(*FLAGS, "-f", "--rm", "link")
    assert names() == ["f", "link.mdlz"]


@pytest.mark.parametrize("rm", [[], ["--rm"]])
def test_an_input_that_shrinks_fails_and_keeps_what_was_read(cli, monkeypatch, rm):
    F.write_bytes(data := TEXT * 100)
    monkeypatch.setattr(conversion, "_CHUNK_BYTES", 1 << 14)
    while_encoding(monkeypatch, lambda: os.truncate(F, 0))
    assert "shrank" in cli(*FLAGS, "-qT1", *rm, "f", status=1).err
    saved = mdlzip.decompress(PACKED.read_bytes())
    assert data.startswith(saved) and 1 << 14 <= len(saved) < len(data) and F.exists()


def test_an_input_that_grows_gives_a_warning(cli, monkeypatch):
    F.write_bytes(b"short")
    while_encoding(monkeypatch, lambda: F.write_bytes(b"short and more"))
    assert cli(*FLAGS, "f").err == "mdlzip: f: changed while it was being read\n"


@pytest.mark.parametrize("command", ["compress", "decompress", "info"])
def test_help_has_examples(cli, command):
    assert command in cli("-h").out.decode().partition("Commands")[2]
    assert f"mdlzip {command} " in cli(command, "--help").out.decode().partition("Examples")[2]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("dec", "plain,decompress"),
        ("f", "file,f"),
        ("--code mark", "plain,markov"),
        ("compress --symbols bi", "plain,bits"),
        ("info --j", "plain,--json"),
    ],
)
def test_completion(cli, monkeypatch, words, expected):
    monkeypatch.setenv("_MDLZIP_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"mdlzip {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert cli().out.decode().split() == [expected]
