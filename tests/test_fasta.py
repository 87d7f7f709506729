"""The view `fasta`: records are sequences, and nothing else reaches the model."""

import lzma

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.message import decode_raw
from sources import chain, corpus, noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.views.fasta import FastaView

BASES = bytes(b"ACGT"[v] for v in chain(3000, 4, 2))


def read(data):
    """The sequences in `data`, which must also come back exactly."""
    symbols, side = FastaView.split(as_array(data))
    assert FastaView.join(symbols.values, side, len(data)).tobytes() == data
    return [
        part.tobytes() for part in np.split(side.alphabet[symbols.values], symbols.shape.ends[:-1])
    ]


def wrap(letters, width=60, end=b"\n"):
    return b"".join(letters[i : i + width] + end for i in range(0, len(letters), width))


SAVED = {
    "wrapped": b">chr1 GRCh38.p14 12345\n" + wrap(BASES),
    "one line": b">x\n" + BASES,
    "crlf": b">x\r\n" + wrap(BASES, 70, b"\r\n"),
    "byte-order mark": b"\xef\xbb\xbf>x\n" + wrap(BASES) + b"\n\n",
    "comment": b";old style\n>x\n" + wrap(BASES),
    "ragged": b">x\n" + wrap(BASES[:1000], 61) + wrap(BASES[1000:], 47),
    "lower case": b">x\n" + wrap(BASES.lower()),
    "soft-masked": b">x\n" + wrap(BASES[:500] + BASES[500:900].lower() + BASES[900:]),
    "unknown": b">x\n" + wrap(b"N" * 5000 + BASES[:777] + b"nN" * 99 + BASES[777:] + b"N"),
    "mid-record": wrap(BASES),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_layout_never_changes_the_bases(data):
    assert FastaView.suits(as_array(data))
    assert read(data) == [BASES]


def test_each_record_is_a_sequence():
    data = b"AC\n>a\nACGNN\nNT\n>empty\n>unknown\nNNN\n>b\nNNggC"
    assert read(data) == [b"AC", b"ACGT", b"", b"", b"GGC"]


def test_asparagine_is_a_symbol():
    assert read(b">protein\nMKNNNLVEQW\n") == [b"MKNNNLVEQW"]


@settings(max_examples=200)
@given(st.text("ACNNNnnax>; \r\n", max_size=60) | st.text("ANn>\n", max_size=60))
def test_any_text_comes_back(text):
    data = text.encode()
    assert decode_raw(mdlzip.compress(data, "markov", "fasta", raw=True)) == data
    read(data)


def test_other_files_are_not_priced_unasked():
    for data in (prose(3000), noise(3000), b"> quoted\nreply\nand more words\n", BASES, b""):
        assert not FastaView.suits(as_array(data))


def test_regular_layout_costs_the_same_at_any_length():
    data = b">x\n" + wrap(BASES * 100 + b"N" * 100000 + BASES.lower() * 100 + b"A")
    blob = mdlzip.compress(data, "stored", "fasta", raw=True)
    assert mdlzip.describe(blob, raw=True)["layout_bits"] < 8 * 64


@pytest.mark.parametrize("name", ["bio/lambda_virus.fa", "bio/sars_cov_2.fasta"])
def test_the_default_reads_a_genome_as_fasta_and_beats_xz(name):
    data = corpus(name)
    blob = mdlzip.compress(data, raw=True)
    assert mdlzip.describe(blob, raw=True)["symbols"] == "fasta"
    assert len(blob) < 0.9 * len(lzma.compress(data, preset=9))
