"""A damaged file gives the original or an error that names the block, and its rest can be saved."""

import subprocess
import sys
import zlib
from io import BytesIO
from itertools import accumulate, permutations

import pytest
from sources import ROOT, noise
from streams import BLOCK, TEXT, flip, pack, split_blocks

import mdlzip
from mdlzip import MdlzipError
from mdlzip.container.decoder import decode_file
from mdlzip.container.frames import Header
from mdlzip.container.recovery import Recovery
from mdlzip.errors import TooLargeError

PARTS = [TEXT[start : start + BLOCK] for start in range(0, len(TEXT), BLOCK)]


@pytest.fixture(scope="module")
def blocks():
    return split_blocks(pack(TEXT))


def numbered_bytes(blocks):
    return enumerate(number for number, block in enumerate(blocks, 1) for _ in block)


def recover(blob, max_size=None):
    recovery = Recovery(BytesIO(blob), max_size)
    return b"".join(recovery), recovery.faults


def test_any_changed_cut_added_or_dropped_byte_is_refused_by_name(blocks):
    blob = b"".join(blocks)
    for at, number in numbered_bytes(blocks):
        other = bytes([blob[at] ^ 0x55])
        for damaged in (flip(blob, at, 1 << at % 8), blob[:at], blob[:at] + other + blob[at:]):
            with pytest.raises(MdlzipError, match=f"^block {number}: "):
                mdlzip.decompress(damaged, threads=1)
        with pytest.raises(MdlzipError):
            mdlzip.decompress(blob[:at] + blob[at + 1 :], threads=1)


def test_any_other_selection_or_order_of_blocks_is_refused(blocks):
    for count in range(1, len(blocks) + 1):
        for chosen in permutations(blocks, count):
            if list(chosen) != blocks:
                with pytest.raises(MdlzipError, match=r"^block \d"):
                    mdlzip.decompress(b"".join(chosen), threads=1)


@pytest.mark.parametrize("index", range(len(PARTS)))
def test_a_block_from_another_file_is_noticed(blocks, index):
    other = split_blocks(pack(TEXT.upper()))
    spliced = b"".join([*blocks[:index], other[index], *blocks[index + 1 :]])
    with pytest.raises(MdlzipError, match="another file"):
        mdlzip.decompress(spliced)
    assert "different files" in recover(spliced)[1][0]


def test_padding_must_be_zero_and_short_even_under_a_valid_check():
    message = pack(b"", raw=True)
    for padded in (flip(message, -1), message + b"\0"):
        header = Header.following(None, 0, True, len(padded), crc=0)
        with pytest.raises(MdlzipError, match="stray bits"):
            mdlzip.decompress(header.tobytes() + padded)


@pytest.mark.parametrize("threads", [1, 2, 8])
@pytest.mark.parametrize("at", [0, 30], ids=["header", "message"])
def test_exactly_the_blocks_before_a_fault_are_handed_on(blocks, threads, at):
    damaged, handed_on = b"".join([*blocks[:2], flip(blocks[2], at), *blocks[3:]]), []
    with pytest.raises(MdlzipError, match="block 3"):
        for block in decode_file(BytesIO(damaged), threads=threads):
            handed_on.append(block.data)
    assert handed_on == PARTS[:2]


def test_recovery_of_an_intact_file_finds_no_fault(blocks):
    assert recover(b"".join(blocks) * 2 + pack(b"")) == (TEXT * 2, [])


def test_recovery_takes_padding_for_no_fault_and_other_zeros_for_one():
    one = pack(b"one")
    assert recover(one + bytes(4) + one + bytes(8)) == (b"oneone", [])
    assert recover(one + bytes(1))[1] == [
        f"no intact block in bytes {len(one)} to {len(one)} of this file"
    ]


def test_one_changed_byte_costs_at_most_its_block(blocks):
    blob, starts = b"".join(blocks), [0, *accumulate(map(len, blocks))]
    for at, number in numbered_bytes(blocks):
        if at - starts[number - 1] < 16 or at % 16 == 0:
            saved, faults = recover(flip(blob, at, 1 << at % 8))
            assert saved in (TEXT, b"".join(PARTS[: number - 1] + PARTS[number:]))
            assert faults
            if saved != TEXT:
                assert f"lost bytes {(number - 1) * BLOCK} to " in faults[-1]


def test_recovery_names_the_ranges_lost(blocks):
    saved, faults = recover(blocks[1] + noise(70_000) + blocks[3] + blocks[4][:-1])
    assert saved == PARTS[1] + PARTS[3]
    assert [fault for fault in faults if fault.startswith("lost")] == [
        "lost bytes 0 to 199 of the original",
        "lost bytes 400 to 599 of the original",
        "lost bytes 800 to the end of the original",
    ]


def test_recovery_puts_blocks_back_in_order(blocks):
    swapped = b"".join(blocks[i] for i in (0, 3, 2, 4, 1))
    assert recover(swapped) == (TEXT, ["the blocks of the original were out of order"])


def test_recovery_keeps_joined_streams_apart(blocks):
    saved, faults = recover(b"".join(blocks + blocks[1:]))
    assert (saved, faults) == (TEXT + TEXT[BLOCK:], ["lost bytes 0 to 199 of stream 2"])


def test_recovery_does_not_take_an_archive_inside_a_damaged_block_for_the_file():
    inner = b"\xff" + pack(b"inner")
    first = Header.following(None, 99, False, len(inner), crc=0)
    message = pack(b"tail", raw=True)
    second = Header.following(first, 4, True, len(message), zlib.crc32(b"tail"))
    assert recover(first.tobytes() + inner + second.tobytes() + message)[0] == b"tail"


def test_recovery_keeps_to_max_size_and_needs_one_block(blocks):
    with pytest.raises(TooLargeError):
        recover(b"".join(blocks), max_size=len(TEXT) - 1)
    for hopeless in (b"", noise(1000)):
        with pytest.raises(MdlzipError, match="no block is intact"):
            recover(hopeless)


def test_seeded_mutations_of_every_code_and_view(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    script = [sys.executable, ROOT / "scripts" / "fuzz.py", "mutate", "--runs", "1500"]
    result = subprocess.run(script, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("1,500 mutations")
