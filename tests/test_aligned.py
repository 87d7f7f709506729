from dataclasses import replace

import numpy as np
import pytest
from reference.message import decode_raw
from sources import prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.aligned import Aligned
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.views.plain import BytesView


def genome(size, seed=0):
    return np.random.default_rng(seed).choice(as_array(b"ACGT"), size).tobytes()


def turned(bases):
    return bases.translate(bytes.maketrans(b"ACGT", b"TGCA"))[::-1]


def mutated(bases, every):
    bases, rng = bytearray(bases), np.random.default_rng(1)
    for at in np.flatnonzero(rng.random(len(bases)) < 1 / every):
        bases[at] = rng.choice([base for base in b"ACGT" if base != bases[at]])
    return bytes(bases)


def fasta(*records):
    lines = ([b">a", *(r[at : at + 70] for at in range(0, len(r), 70))] for r in records)
    return b"".join(line + b"\n" for record in lines for line in record)


def symbols_of(data):
    return BytesView.split(as_array(data))[0]


@pytest.mark.parametrize("form", [fasta, lambda *records: b"".join(records)], ids=["fasta", "bare"])
def test_by_default_the_other_strand_adds_under_a_tenth(form):
    one = genome(100_000)
    both = form(one, mutated(turned(one), 500))
    blob = mdlzip.compress(both)
    assert mdlzip.decompress(blob) == both
    assert len(blob) < 1.1 * len(mdlzip.compress(form(one)))


def test_both_decoders_follow_substitutions_insertions_and_either_strand():
    one = genome(3000)
    edited = mutated(one[:900] + one[903:2000] + b"GATTACA" + one[2000:], 40)
    data = fasta(one, edited, genome(200, seed=2), turned(edited), b"ACG" * 200, b"RYN")
    blob = mdlzip.compress(data, "aligned", "fasta", raw=True)
    assert mdlzip.decompress(blob, raw=True) == decode_raw(blob) == data
    assert len(blob) < 1.5 * len(one) / 4


def test_a_copy_takes_the_closest_relative_and_not_the_latest():
    one = genome(20_000)
    copies = Aligned.fit(symbols_of(one + mutated(one, 30) + one), None).model.copies
    _, length, _, source = copies[-1]
    assert length > 18_000 and source + length == len(one)


def test_it_is_tried_unasked_only_on_dna_with_repeats():
    assert not Aligned.promising(symbols_of(prose(2000)))
    assert not Aligned.promising(symbols_of(genome(9000)))
    assert Aligned.promising(symbols_of(genome(9000) + turned(genome(500))))


def test_a_model_refuses_data_of_another_length():
    model = Aligned.fit(symbols_of(genome(500) * 2), None).model
    with pytest.raises(UnsuitableError, match="1,000 symbols"):
        model.encode(symbols_of(genome(999)), BitWriter())


@pytest.mark.parametrize(
    "copy",
    [(10, 5, 1, 10), (10, 5, 1, -1), (10, 5, -1, 3), (10, 991, 1, 0)],
    ids=["itself", "before the start", "back past the start", "past the end"],
)
def test_a_copy_outside_the_data_is_refused(copy):
    symbols, out = symbols_of(genome(1000)), BitWriter()
    replace(Aligned.fit(symbols, None).model, copies=np.array([copy])).write(out)
    with pytest.raises(DamagedError, match="a copy lies outside"):
        Aligned.read(BitReader(out.tobytes()), symbols.shape)
