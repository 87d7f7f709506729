from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.message import decode_raw
from reference.views import words as reference
from sources import corpus, noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.errors import DamagedError, TooLargeError
from mdlzip.filters.words import WordsFilter
from mdlzip.views.interface import SideInfo

EVERY_BYTE = bytes(range(256))


def in_script(text, first):
    return text.decode().translate({97 + i: first + 3 * i for i in range(26)}).encode()


def filtered_length(data):
    filtered, side = WordsFilter.split(as_array(data), ())
    assert WordsFilter.join(filtered, side, len(data)).tobytes() == data
    assert bytes(reference.join(filtered.tolist(), side)) == data
    return len(filtered)


def join(filtered, spelt, max_bytes=99):
    return WordsFilter.join(as_array(filtered), SideInfo(layout=(as_array(spelt),)), max_bytes)


def sizes(**words_of):
    return bytes(words_of.get(chr(byte), 0) for byte in range(256))


@pytest.mark.parametrize(
    ("data", "most"),
    [
        (prose(40_000), 0.6),
        (in_script(prose(20_000), 0x410), 0.6),
        (in_script(prose(20_000), 0x4E00), 0.5),
        (b"".join(b" " * (n % 40) + b"<Item>return</Item>\r\n" for n in range(900)), 0.4),
        (EVERY_BYTE + prose(40_000) + EVERY_BYTE, 0.7),
    ],
    ids=["latin", "cyrillic", "chinese", "markup", "no free byte"],
)
def test_text_gets_shorter(data, most):
    assert filtered_length(data) < most * len(data)


parts = st.sampled_from([b"the", b"The", b" ", b" " * 17, b"a" * 16, b"\0", "é漢".encode()])


@given(st.lists(parts | st.binary(max_size=3)), st.sampled_from([b"", EVERY_BYTE]))
def test_any_bytes_come_back_and_are_never_longer(parts, tail):
    data = b"".join(parts) * 99 + tail
    assert filtered_length(data) <= len(data)


def test_a_word_may_lie_across_any_place():
    for size in [*range(40), *range(4090, 4130)]:
        assert filtered_length((b"letters " * 600)[:size]) <= size


def test_the_reference_reads_a_whole_message():
    data = prose(5000)
    assert decode_raw(mdlzip.compress(data, symbols="words", raw=True)) == data


def test_a_dictionary_means_what_the_format_says():
    spelt = sizes(a=1, b=2) + b"\0\0x\0" + b"\2y\0" + b"\1z\0"
    assert join(b"acb\x81b\x80", spelt).tobytes() == b"\0x" + b"c" + b"\0z" + b"\0xy"
    with pytest.raises(TooLargeError):
        join(b"aaa", spelt, max_bytes=5)


@pytest.mark.parametrize(
    ("filtered", "spelt"),
    [
        (b"", bytes(255)),
        (b"", sizes(a=129) + b"\0x\0" * 129),
        (b"", sizes(a=1) + b"\1x\0"),
        (b"", sizes(a=1) + b"\0xy"),
        (b"", sizes(a=1) + b"\0x\0\0"),
        (b"", sizes(a=1) + b"\0" + b"x" * 16 + b"\0"),
        (b"", sizes(a=2) + b"\0" + b"x" * 15 + b"\0\x0fy\0"),
        *((code, sizes(a=2) + b"\0x\0\0y\0") for code in (b"a", b"a\x7f", b"a\x82")),
    ],
    ids=range(10),
)
def test_damage_is_refused(filtered, spelt):
    with pytest.raises(DamagedError):
        join(filtered, spelt)


def test_both_decoders_agree_on_a_damaged_dictionary():
    filtered, side = WordsFilter.split(as_array(prose(600)), ())
    rng, refused = np.random.default_rng(0), 0
    for _ in range(200):
        spelt, ours, theirs = side.layout[0].copy(), None, None
        spelt[rng.integers(200, len(spelt))] = rng.integers(4)
        with suppress(DamagedError):
            ours = join(filtered, spelt, 9999).tolist()
        with suppress(AssertionError, IndexError, ValueError, StopIteration):
            theirs = reference.join(filtered.tolist(), SideInfo(layout=(spelt,)))
        assert ours == theirs
        refused += ours is None
    assert 0 < refused < 200


def test_it_is_proposed_only_for_long_wordy_text():
    text = prose(30_000)
    numbers = b"".join(b"at %d\n" % (n * n) for n in range(3000))
    others = in_script(text, 0x410), noise(30_000), numbers
    assert WordsFilter.proposals(as_array(text * 40)) == [()]
    for data in (text, *(other * 40 for other in others)):
        assert WordsFilter.proposals(as_array(data)) == []


@pytest.mark.parametrize("name", ["large/world192.txt", "large/bible.txt"])
def test_the_default_uses_it_on_real_text_and_gains(name):
    data = corpus(name)[:1_200_000]
    blob = mdlzip.compress(data)
    assert "words" in mdlzip.describe(blob)["symbols"]
    assert len(blob) < len(mdlzip.compress(data, code="sorted", symbols="bytes"))
    assert mdlzip.decompress(blob) == data
