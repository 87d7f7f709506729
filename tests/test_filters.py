"""Each filter is found from the data, and kept only where the message gets shorter."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.message import decode_raw
from reference.views import prefixes
from sources import image, machine_code, noise, prose, sound

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.filters.prefixes import PrefixesFilter
from mdlzip.filters.stride import StrideFilter


def counters():
    return b"head:" + np.cumsum(np.random.default_rng(0).poisson(300, 5000)).astype("<u4").tobytes()


@pytest.mark.parametrize(
    ("data", "name", "most"),
    [
        (counters(), "stride", 0.5),
        (sound(), "stride", 0.85),
        (image(), "stride", 0.85),
        (machine_code(), "x86", 0.75),
        (b"\n".join(sorted(b"id%d" % (n * n) for n in range(4000))), "prefixes", 0.85),
        (noise(9000) + prose(500) + noise(9000), "repeats", 1),
    ],
    ids=["counters", "sound", "image", "code", "list", "copy"],
)
def test_the_search_finds_the_filter(data, name, most):
    """For `sorted`, since by default a splitter or `copies` may do the filter's job better."""
    blob = mdlzip.compress(data, "sorted", raw=True)
    assert name in mdlzip.describe(blob, raw=True)["symbols"]
    assert len(blob) < most * len(mdlzip.compress(data, "sorted", "bytes", raw=True))
    assert mdlzip.decompress(blob, raw=True) == decode_raw(blob) == data
    assert len(mdlzip.compress(data, raw=True)) <= len(blob)


@pytest.mark.parametrize("data", [prose(30_000), noise(30_000)], ids=["prose", "noise"])
def test_no_filter_is_kept_where_none_helps(data):
    assert mdlzip.describe(mdlzip.compress(data))["symbols"] == "bytes"


@pytest.mark.parametrize("size", [0, 3, 8, 9, 101])
def test_every_stride_setting_is_reversible(size):
    data = as_array(noise(size))
    for settings in product((7, 23), (0, 5), range(5), (0, 1)):
        filtered, side = StrideFilter.split(data, settings)
        assert (StrideFilter.join(filtered, side, size) == data).all()


@given(
    st.lists(st.sampled_from([b"a", b"ab", b"\n", b"\n", b"x" * 10, b"y" * 300])), st.integers(1, 2)
)
def test_prefixes_are_reversible_and_never_longer(parts, counting):
    data = b"".join(parts) * 3
    filtered, side = PrefixesFilter.split(as_array(data), (counting,))
    assert len(filtered) <= len(data)
    assert PrefixesFilter.join(filtered, side, len(data)).tobytes() == data
    assert bytes(prefixes.join(filtered.tolist(), side)) == data


def test_a_named_chain_is_applied_in_order():
    blob = mdlzip.compress(machine_code(), symbols="x86+repeats+bits", code="stored")
    assert mdlzip.describe(blob)["symbols"] == "x86+repeats+bits"
    assert mdlzip.decompress(blob) == machine_code()


def test_copies_cannot_outgrow_max_size():
    blob = mdlzip.compress(b"abc" * 100_000, symbols="repeats", raw=True)
    with pytest.raises(mdlzip.MdlzipError, match="more than 299,999 bytes"):
        mdlzip.decompress(blob, raw=True, max_size=299_999)
