"""What `fit` returns, as the model of a message."""

import pickle

import numpy as np
import pytest
from reference.container import decode_file
from reference.fitted import load
from sources import chain, prose

import mdlzip

WEATHER = ["sun", "rain", "fog"]


def weather(seed, separator="\n", n=400):
    return (separator.join(WEATHER[value] for value in chain(n, 3, 1, seed)) + "\n").encode()


def rows(first):
    return b"".join(weather(seed, ",", 30) for seed in range(first, first + 9))


def fasta(seed):
    bases = "".join("ACGT"[value] for value in chain(600, 4, 1, seed))
    return "\n".join([">one", *(bases[at : at + 60] for at in range(0, 600, 60))]).encode()


def points(seed, digits=2):
    noise = np.random.default_rng(seed).normal(0, 2, 80)
    return "".join(f"{x},{3 + x * x / 50 + e:.{digits}f}\n" for x, e in enumerate(noise)).encode()


CASES = {
    "lines": (weather(0), {}, weather(1)),
    "an unknown label": (weather(0), {"order": 1}, weather(0) + b"snow\nsun\n"),
    "labels from Python": (weather(0).decode().split(), {}, weather(1)),
    "sequences": (rows(0), {"order": 2}, rows(20)),
    "a column": (
        b"sky,n\n" + weather(0, ",1\n"),
        {"column": "sky"},
        b"sky,n\n" + weather(1, ",2\n"),
    ),
    "characters": (prose(3000).decode(), {"order": 1}, prose(600) + "é".encode()),
    "bytes": (prose(3000) + b"\xff", {"symbols": "bytes", "order": 1}, prose(600) + b"\xff\xfe"),
    "bits": (prose(300), {"symbols": "bits", "order": 3}, prose(60, 1)),
    "fasta": (fasta(0), {}, fasta(1)),
    "a tree": (weather(0), {"code": "tree"}, weather(1)),
    "a curve": (points(0), {}, points(1)),
    "a curve below its header": (b"x,y\n" + points(0), {}, b"x,y\n" + points(1)),
    "labels below their header": (b"sky\n" + weather(0), {}, b"sky\n" + weather(1)),
    "named columns of x and y": (
        b"t;v\n" + points(0).replace(b",", b";"),
        {"column": "v", "x": "t", "code": "poly"},
        b"t;v\n" + points(1).replace(b",", b";"),
    ),
    "fewer digits and an outlier": (points(0), {}, points(1, 1) + b"90,-5000.0\n"),
}


@pytest.mark.parametrize(("old", "options", "new"), CASES.values(), ids=CASES)
def test_codelength_is_the_length_of_the_data(old, options, new, tmp_path):
    model = mdlzip.fit(old, **options)
    blob = mdlzip.compress(new, model=model)
    parts = mdlzip.describe(blob, model=model)
    assert parts.code == "fitted" and parts.model_bits == 0
    assert -1 < parts.data_bits - model.codelength(new) < 3
    model.save(tmp_path / "model")
    for again in mdlzip.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert mdlzip.decompress(blob, model=again) == new
    assert decode_file(blob, load((tmp_path / "model").read_bytes())) == new


def test_regular_text_adds_only_its_length_and_a_byte():
    model, new = mdlzip.fit(weather(0)), weather(1)
    parts = mdlzip.describe(mdlzip.compress(new, raw=True, model=model), raw=True, model=model)
    assert (parts.header_bits, parts.layout_bits) == (19, 8)


def test_numbers_finer_than_the_curve_go_without_it():
    model, new = mdlzip.fit(points(0)), points(1, 4)
    blob = mdlzip.compress(new, model=model)
    assert mdlzip.describe(blob, model=model).code != "fitted"
    assert mdlzip.decompress(blob, model=model) == decode_file(blob, load(model.tobytes())) == new
