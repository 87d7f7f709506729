"""A function of the past as the model, and `verify --model`."""

import json
import sys
from itertools import count
from math import log2
from pathlib import Path

import numpy as np
import pytest
from sources import prose
from test_cli import cli  # noqa: F401

import mdlzip
from mdlzip.errors import ModelError

DATA = prose(2000)


def laplace(past):
    return np.bincount(past, minlength=256) + 1


@pytest.mark.parametrize("scale", [1, 1e-310, 1e305])
def test_the_message_is_the_claim_and_a_length(scale):
    claimed = sum(log2((at + 256) / (DATA[:at].count(byte) + 1)) for at, byte in enumerate(DATA))
    model = mdlzip.Predictor(lambda past: scale * laplace(past))
    parts = mdlzip.describe(mdlzip.compress(DATA, raw=True, model=model), raw=True, model=model)
    assert model.codelength(DATA) == pytest.approx(claimed)
    assert claimed - 1 < parts.data_bits < claimed + 3
    assert parts.message_bits - parts.data_bits == 17


def test_a_certain_model_leaves_only_the_length():
    assert len(mdlzip.compress(b"a" * 100, raw=True, model=lambda past: np.arange(256) == 97)) == 2


def test_the_function_can_reach_only_the_past():
    def look(past):
        whole = np.asarray(past.base.base.obj)
        assert bytes(past.tolist()) == DATA[: len(past)] and not whole[len(past) :].any()
        with pytest.raises(ValueError, match="WRITEABLE"):
            past.flags.writeable = True
        return np.ones(256)

    assert mdlzip.decompress(mdlzip.compress(DATA[:50], model=look), model=look) == DATA[:50]


def test_a_function_may_keep_state_whatever_the_threads():
    counts = np.ones(256)

    def counting(past):
        if len(past):
            counts[past[-1]] += 1
        else:
            counts[:] = 1
        return counts

    blob = mdlzip.compress(DATA, block_size=300, threads=4, model=counting)
    assert blob == mdlzip.compress(DATA, block_size=300, model=laplace)
    assert mdlzip.decompress(blob, threads=4, model=counting) == DATA


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (lambda: np.arange(256) != 100, "zero to byte 100"),
        (lambda: [np.nan] * 256, "NaN"),
        (lambda: [np.inf] * 256, "inf"),
        (lambda: [-1] * 256, "-1"),
        (lambda: [0] * 256, "only weights of zero"),
        (lambda: [1] * 255, "255 weights, not 256"),
        (lambda: {"a": 1}, "dict"),
        (lambda: None, "shape"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: np.random.default_rng().random(256), "same weights twice"),
    ],
)
def test_a_fault_is_reported_with_its_position(bad, complaint):
    with pytest.raises(ModelError, match=f"^at position 3, the model .*{complaint}"):
        mdlzip.compress(b"abcdef", model=lambda past: bad() if len(past) == 3 else np.ones(256))


def test_a_fault_in_a_later_block_says_where_that_starts():
    with pytest.raises(ModelError, match="block from byte 4, at position 1,"):
        mdlzip.compress(b"abcdef", block_size=4, model=lambda past: np.arange(256) != ord("f"))


def test_another_function_is_an_error():
    blob = mdlzip.compress(DATA[:200], model=laplace)
    with pytest.raises(ModelError, match="not the function that wrote this"):
        mdlzip.decompress(blob, model=lambda past: laplace(past) + 1)


def test_labels_are_found_longest_first_and_the_rest_is_layout():
    model = mdlzip.Predictor(lambda past: [2, 1, 1], ["sun", "sunny", "rain"])
    text = b"sun\nsunny\nrain\nsun\n" * 10
    parts = mdlzip.describe(mdlzip.compress(text, model=model), model=model)
    assert (parts.n, model.codelength(text), parts.layout_bits) == (40, 60, 8)
    assert 60 <= parts.data_bits <= 62
    odd = b"sky\0\1\n" + text + b"snow"
    assert mdlzip.decompress(mdlzip.compress(odd, block_size=23, model=model), model=model) == odd


@pytest.mark.parametrize("labels", [[], ["a", "a"], ["a", ""], [1, "1"]])
def test_bad_labels(labels):
    with pytest.raises(ModelError, match="labels"):
        mdlzip.Predictor(laplace, labels)


_calls = count()


def drifting(past):
    """The same while 50 bytes are written, and not when they are read."""
    return np.arange(1, 257) ** (next(_calls) >= 100)


def test_verify_sets_the_real_length_beside_the_claim(cli, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("fifty").write_bytes(DATA[:50])
    Path("flat_model.py").write_text("def predict(past):\n    return [1] * 256\n")
    found = json.loads(cli("verify", "fifty", "--json", "--model", "flat_model:predict").out)
    assert found["holds"] and found["claimed_bits"] == 400 <= found["data_bits"] <= 402
    assert found["file_bytes"] == 52
    drifted = cli("verify", "fifty", "--model", f"{__name__}:drifting", status=1)
    assert "same weights twice" in drifted.err
    assert "importing" in cli("verify", "fifty", "--model", "flat_model:absent", status=1).err
    assert "needs a FILE" in cli("verify", "--model", "flat_model:predict", status=1).err
