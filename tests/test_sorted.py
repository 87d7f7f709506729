from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.message import decode_raw
from sources import as_symbols, noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.sorted import Sorted
from mdlzip.codes.sorted.runs import BASES, RANK, tokenise
from mdlzip.codes.sorted.transform import sort_into_runs
from mdlzip.coding.answers import read_signed, write_signed
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import UnsuitableError
from mdlzip.views.plain import BytesView

short_text = st.text("abcd", min_size=1, max_size=60).map(str.encode)


def compress(data):
    return mdlzip.compress(data, code="sorted", symbols="bytes", raw=True, block_size=1 << 25)


@given(short_text)
def test_the_runs_are_those_of_a_naive_transform(data):
    starts = sorted(range(1, len(data) + 1), key=lambda start: data[start:])
    expected = [(symbol, len(list(run))) for symbol, run in groupby(data[s - 1] for s in starts)]
    symbols, ends, _ = sort_into_runs(as_array(data))
    assert list(zip(symbols, np.diff(ends, prepend=0), strict=True)) == expected


@given(short_text)
def test_a_rank_counts_the_other_symbols_wanted_first(data):
    symbols, ends, _ = sort_into_runs(as_array(data))
    ranks = BASES[RANK][tokenise(symbols, ends)[0].tokens[RANK]]
    for run, symbol in enumerate(symbols):
        between, again, _ = symbols[run + 1 :].tobytes().partition(bytes([symbol]))
        assert ranks[run] == (len(set(between)) if again else 255)


@given(st.lists(st.integers(-(2**14) + 1, 2**14 - 1) | st.integers(-2, 2)))
def test_signed_lists_round_trip(values):
    out = BitWriter()
    write_signed(np.array(values, np.int64), out)
    source = BitReader(out.tobytes())
    assert read_signed(source, len(values)).tolist() == values
    assert source.position == len(out)


def test_the_reference_reads_scores_lanes_and_every_kind_of_token():
    data = prose(60_000) + noise(3000) + b"".join(bytes([n]) * 3**n for n in range(10))
    blob = compress(data)
    assert decode_raw(blob) == mdlzip.decompress(blob, raw=True) == data


@pytest.mark.parametrize("size", [1 << 24, (1 << 24) + 1])
def test_links_hold_the_largest_counts(size):
    data = b"b" + bytes(size - 1)
    assert mdlzip.decompress(compress(data), raw=True) == data


def test_a_million_of_one_symbol_and_one_other_take_a_few_bytes():
    assert len(mdlzip.compress(b"a" * 1_000_000 + b"b")) <= 45


def test_part_one_is_a_small_share_of_a_small_file():
    sizes = mdlzip.describe(compress(prose(4000)), raw=True)
    assert 0 < sizes["model_bits"] < 0.05 * sizes["message_bits"]


def read_back(model, shape):
    out = BitWriter()
    model.write(out)
    return Sorted.read(BitReader(out.tobytes()), shape)


def test_a_model_that_was_read_codes_its_own_data_and_other_data():
    own, other = (BytesView.split(as_array(data))[0] for data in (prose(30_000), prose(900, 1)))
    fit = Sorted.fit(own, None)
    model, again, out = read_back(fit.model, own.shape), BitWriter(), BitWriter()
    model.encode(own, again)
    assert again.bits == fit.coded.bits
    model.encode(other, out)
    assert (model.decode(BitReader(out.tobytes()), other.shape) == other.values).all()


def test_a_run_that_the_model_has_no_token_for_is_refused():
    model, out = Sorted.fit(as_symbols([[0, 1, 2, 0, 1]], 3), None).model, BitWriter()
    with pytest.raises(UnsuitableError, match="no token"):
        model.encode(as_symbols([[0] * 99 + [1]], 3), out)
    assert len(out) == 0


@pytest.mark.parametrize("data", [b"ab", prose(300), noise(3000), prose(30_000)], ids=len)
def test_fitting_gives_up_only_where_it_cannot_meet_the_limit(data):
    symbols = BytesView.split(as_array(data))[0]
    bits = Sorted.fit(symbols, None).bits
    assert Sorted.fit(symbols, None, bits).bits == bits
    for limit_bits in (0, bits / 3, bits - 50):
        assert Sorted.fit(symbols, None, limit_bits) is None
