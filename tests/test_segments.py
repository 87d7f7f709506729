"""Cutting a block where its nature changes."""

import io
import re
import tarfile
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources import chain, corpus, delimited, machine_code, noise, prose, sales
from trees import assert_refused, branch, decoded, leaf, round_trip

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.registry import SPLITTERS
from mdlzip.search.pricing import TWO_PART, Scope
from mdlzip.search.selection import shortest, transforms_for

PARTS = [leaf(b"abcd"), leaf(b"XY")]


def test_stretches_are_dealt_from_their_parts():
    assert decoded(branch("segments", (), [0, 1, 1, 2, 1, 0, 0, 3], PARTS)) == b"aXYbcd"


@pytest.mark.parametrize("stretches", [[0, 4, 1], [0, 4, 2, 2], [0, 4, 1, 1], [0, 5, 1, 2], []])
def test_stretches_must_use_up_the_parts(stretches):
    assert_refused(branch("segments", (), stretches, PARTS), "stretches")


@given(st.lists(st.tuples(st.binary(min_size=1, max_size=4), st.integers(0, 40_000)), max_size=4))
def test_any_bytes_are_taken(runs):
    data = b"".join((unit * size)[:size] for unit, size in runs)
    assert round_trip(data, False, symbols="segments", code="huffman").symbols == "segments"


def test_the_cuts_are_found_and_like_stretches_go_together():
    text, bases = prose(80_000), bytes(b"ACGT"[s] for s in chain(50_000, 4, 1))
    found = round_trip(text[:45_000] + bases + text[45_000:], symbols="segments")
    assert [part.name for part in found.parts] == [
        "bytes 0-44999, 95000-129999",
        "bytes 45000-94999",
    ]


@pytest.mark.parametrize("data", [prose(300_000), noise(300_000)], ids=["prose", "noise"])
def test_one_nature_is_not_cut(data):
    assert SPLITTERS["segments"].load().proposals(as_array(data)) == []


def tar(members):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for number, member in enumerate(members):
            header = tarfile.TarInfo(f"member{number}")
            header.size = len(member)
            archive.addfile(header, io.BytesIO(member))
    return out.getvalue()


def made_up():
    heights = np.random.default_rng(0).normal(0, 3, 20_000).cumsum().round(2).tobytes()
    return [prose(150_000), delimited(sales(4000)), heights, machine_code(15_000)]


def real():
    names = "canterbury/alice29.txt", "calgary/geo", "canterbury/kennedy.xls", "calgary/obj2"
    return [corpus(name) for name in names]


@pytest.mark.parametrize("pack", [b"".join, tar], ids=["joined", "tar"])
@pytest.mark.parametrize("members", [made_up, real])
def test_an_archive_costs_about_what_its_members_do(members, pack):
    data = pack(members())
    found = round_trip(data, reference=False)
    assert found.file_bytes <= 1.02 * sum(len(mdlzip.compress(member)) for member in members())
    uncut = [entry for entry in transforms_for(TWO_PART) if entry.name != "segments"]
    assert found.message_bits <= shortest(as_array(data), Scope(transforms=uncut)).bits


def test_a_genome_behind_an_archives_header_is_still_read_as_fasta():
    bases = np.random.default_rng(0).choice(list(b"ACGT"), (5000, 60)).astype(np.uint8)
    genome = b">one\n" + b"".join(row.tobytes() + b"\n" for row in bases)
    assert len(mdlzip.compress(tar([genome]))) <= 1.01 * len(mdlzip.compress(genome))


def test_idle_threads_share_the_parts_of_one_block_and_change_no_byte(monkeypatch):
    data, started, start = b"".join(made_up()), [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda own: started.append(own) or start(own))
    alone = mdlzip.compress(data, threads=1)
    assert not started
    assert {mdlzip.compress(data, threads=threads) for threads in (2, 5)} == {alone}
    assert started


@pytest.mark.parametrize("before", [0, 300_000])
def test_padding_that_fills_every_sample_does_not_choose_the_code(before):
    text = prose(60_000)
    padded = bytes(before) + text + bytes(2_000_000)
    assert len(mdlzip.compress(padded)) <= len(mdlzip.compress(text)) + 100


def test_the_whole_is_priced_in_full_against_parts_with_something_in_common(caplog):
    """No sample shows that the end of this block is its start again, in pieces amid noise."""
    text, filler = prose(300_000), noise(900_000)
    pieces = [text[at : at + 200] + filler[3 * at :][:600] for at in range(0, len(text), 200)]
    with caplog.at_level("DEBUG", "mdlzip"):
        size = len(mdlzip.compress(data := text + b"".join(reversed(pieces))))
    assert any(line.startswith("segments: ") for line in caplog.messages)
    assert any(re.match(r"[\w+]*bytes sorted: (\d|dropped: it gave)", m) for m in caplog.messages)
    assert size <= len(mdlzip.compress(data, code="sorted"))
