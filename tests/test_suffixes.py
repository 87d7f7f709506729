"""The suffix sorter, against divsufsort."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources import machine_code, noise, prose

from mdlzip.arrays import as_array
from mdlzip.codes.sorted import suffixes

divsufsort = pytest.importorskip("pydivsufsort").divsufsort


def check(data):
    values, n = as_array(data), len(data)
    lane_length = -(-n // 5)
    rows = np.empty(-(-n // lane_length), np.int64)
    # The sorter must not rely on what its memory held.
    column = suffixes.sort_column(values, lane_length, rows, as_array(noise(4 * n + 4)).view("u4"))
    starts = divsufsort(values)
    assert column.tolist() == [values[-1], *values[starts[starts > 0] - 1]]
    assert starts[rows].tolist() == list(range(0, n, lane_length))


def fibonacci(size):
    shorter, longer = b"b", b"a"
    while len(longer) < size:
        shorter, longer = longer, longer + shorter
    return longer


HARD = {
    "zeros": bytes(5000),
    "rising": bytes(range(256)),
    "falling": bytes(range(256))[::-1],
    "period": b"abcab" * 1000,
    "fibonacci": fibonacci(10_000),
    "ruler": bytes(20 - (n & -n).bit_length() for n in range(1, 1 << 13)),
    "noise": noise(20_000),
    "noise twice": noise(40_000) * 2,
    "prose": prose(30_000),
    "code": machine_code(),
}


def test_every_short_string():
    for n in range(1, 7):
        for word in product((0, 1, 255), repeat=n):
            check(bytes(word))


@given(st.lists(st.sampled_from([b"a", b"b", b"ab", b"aab", b"cab", b"\xff\0"]), min_size=1))
def test_strings_with_repeats(parts):
    check(b"".join(parts + parts[1:]))


@pytest.mark.parametrize("data", HARD.values(), ids=HARD)
def test_hard_strings_sort_in_linear_work(data, monkeypatch):
    lengths, name_valleys = [], suffixes.name_valleys

    def noting(text, *tables):
        lengths.append(len(text))
        return name_valleys(text, *tables)

    monkeypatch.setattr(suffixes, "name_valleys", noting)
    check(data)
    assert len(data) <= sum(lengths) <= 2 * len(data)
