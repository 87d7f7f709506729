"""The default comes within 0.5% or 2 bytes of the best two-part choice forced by hand."""

from contextlib import suppress

import numpy as np
import pytest
from sources import chain, coin, image, noise, prose

import mdlzip
from mdlzip.coding.symbols import pieces
from mdlzip.errors import UnsuitableError
from mdlzip.registry import CODES, VIEWS

INPUTS = {
    "coin": coin(),
    "short prose": prose(200),
    "prose": prose(40_000),
    "image": image(),
    "chain of bytes": bytes(chain(60_000, 6, 3)),
    "short chain of many bytes": bytes(chain(16_000, 20, 2, concentration=0.02)),
    "deep chain": bytes(chain(300_000, 4, 6, concentration=0.1)),
    "chain of bits": np.packbits(chain(300_000, 2, 6)).tobytes(),
    "labels": b"\n".join([b"sun", b"rain", b"fog"][s] for s in chain(40_000, 3, 2)),
}


@pytest.mark.parametrize("data", INPUTS.values(), ids=INPUTS)
def test_the_default_is_close_to_every_forced_choice(data):
    size = len(mdlzip.compress(data))
    for code in (name for name, entry in CODES.items() if entry.two_part):
        for view in (name for name, entry in VIEWS.items() if entry.numeric == CODES[code].numeric):
            with suppress(UnsuitableError):
                forced = len(mdlzip.compress(data, code, view))
                assert size <= max(1.005 * forced, forced + 2), (code, view)


@pytest.mark.parametrize("start", [0, 430_000, 1_900_000])
def test_text_amid_noise_is_not_overlooked(start):
    data, text = noise(2_000_000), prose(60_000)
    assert len(mdlzip.compress(data[:start] + text + data[start:])) < len(data) + len(text) * 0.6


def test_a_distant_copy_of_noise_is_found():
    assert len(mdlzip.compress(noise(1_000_000) * 3)) < 1_000_200


def test_a_named_textbook_code_takes_its_best_view():
    data = prose(150_000)
    sizes = [len(mdlzip.compress(data, "markov", view)) for view in ("bytes", "bits")]
    assert len(mdlzip.compress(data, "markov")) == min(sizes)


def test_a_sample_that_misleads_does_not_make_the_file_grow():
    data = np.frombuffer(noise(12_000_000), np.uint8).copy()
    for piece in pieces(data, 1 << 14):
        piece[:] &= 0x3F
    assert len(mdlzip.compress(data)) <= len(data) + 24


def test_best_with_an_order_chooses_among_the_codes_that_have_one():
    assert mdlzip.describe(mdlzip.compress(prose(100_000), "best", "bytes", 2))["order"] == 2


def test_best_gives_the_refusal_of_the_only_code_that_reads_numbers():
    with pytest.raises(UnsuitableError, match="degree"):
        mdlzip.compress(b"1\n4\n9\n16\n" * 5, "best", "numbers", 30)
