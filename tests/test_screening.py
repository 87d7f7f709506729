"""Each rule by which the search drops a candidate, and inputs on which a sample misleads."""

import logging
import re
from functools import cache
from math import inf

import numpy as np
import pytest
from sources import as_symbols, chain, delimited, noise, prose, sales, sound

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.cli.program import run
from mdlzip.coding.recurrence import recurrence
from mdlzip.registry import BYTES, CODES, FILTERS
from mdlzip.search.pricing import filterings
from mdlzip.search.screening import UNFILTERED, hopeful, roughly_best, screen_codes, screen_filters

FOUR = [CODES[name] for name in ("stored", "markov", "tree", "sorted")]


def symbols_of(data):
    return BYTES.load().split(as_array(data))[0]


def codes_kept(symbols):
    dropped = {}
    kept = [code.name for code in screen_codes(symbols, FOUR, None, dropped.__setitem__)]
    assert sorted([*kept, *dropped]) == sorted(code.name for code in FOUR)
    return kept


def filters_kept(data, best_bits=inf):
    array, dropped, judge = as_array(data), {}, CODES["sorted"]
    proposals = [UNFILTERED, *filterings(array, [FILTERS["stride"]])]
    kept = roughly_best(array, proposals, drop := dropped.__setitem__)
    kept = screen_filters(array, hopeful(array, kept, judge, best_bits, drop), judge, drop)
    assert {*kept, *dropped} == set(proposals)
    return kept


def records(count, times):
    """Random records of 32 bytes, each so many times, shuffled."""
    rows = np.frombuffer(noise(32 * count), np.uint8).reshape(-1, 32).repeat(times, axis=0)
    return np.random.default_rng(1).permutation(rows).tobytes()


@cache
def bases(n):
    return bytes(b"ACGT"[s] for s in chain(n, 4, 2))


def test_a_short_input_is_not_screened():
    assert codes_kept(symbols_of(prose(20_000))) == ["sorted", "stored", "markov", "tree"]


def test_a_code_that_trails_on_a_fair_sample_is_dropped():
    assert "markov" not in codes_kept(symbols_of(prose(200_000)))


def test_noise_is_left_to_the_null_theory():
    assert codes_kept(symbols_of(noise(1 << 20))) == ["stored"]


def test_noise_that_recurs_keeps_the_code_that_sees_far():
    assert "sorted" in codes_kept(symbols_of(records(1 << 14, 2)))


def test_a_chain_drops_the_code_that_sees_far_unless_it_recurs():
    values = np.random.default_rng(0).choice(4, 1 << 20, p=[0.4, 0.3, 0.2, 0.1])
    assert "sorted" not in codes_kept(as_symbols([values], 4))
    assert "sorted" in codes_kept(as_symbols([np.tile(values[: 1 << 19], 2)], 4))


@pytest.mark.parametrize("times", [1, 2, 4])
def test_recurrence_measures_the_share_that_is_new(times):
    found = recurrence(as_array(noise(1 << 18) * times), 8)
    assert found == pytest.approx((1 / times, 1 - 1 / times), abs=0.06)


def test_a_filter_with_a_clear_lead_drops_the_plain_bytes():
    kept = filters_kept(sound(100_000))
    assert 1 <= len(kept) <= 2
    assert UNFILTERED not in kept


def test_a_known_price_drops_what_cannot_hope_to_beat_it_unless_it_repeats():
    assert filters_kept(noise(1 << 20), best_bits=2 << 20) == []
    assert UNFILTERED in filters_kept(noise(150_001) * 7, best_bits=2 << 20)


def trace(caplog, data, **options):
    caplog.clear()
    with caplog.at_level(logging.DEBUG, "mdlzip.search"):
        return mdlzip.compress(data, raw=True, **options), caplog.text


def changed_rows():
    """Each row is the one before with a few bytes changed, which suits copies."""
    rng, rows = np.random.default_rng(0), [np.frombuffer(noise(50), np.uint8)]
    for _ in range(4000):
        rows.append(np.where(rng.random(50) < 0.2, rng.integers(256, size=50), rows[-1]))
    return b"".join(row[: rng.integers(40, 50)].astype(np.uint8).tobytes() for row in rows)


def fasta(letters):
    return b">one\n" + b"".join(letters[at : at + 60] + b"\n" for at in range(0, len(letters), 60))


@pytest.mark.parametrize(
    ("make", "line"),
    [
        (lambda: prose(200_000), r"markov: dropped: .* on a sample of 16,384"),
        (lambda: prose(9000) * 2, r"tree: dropped: near context cannot explain"),
        (lambda: prose(9000), r"aligned: dropped: by its own look at the data"),
        (lambda: noise(9000) * 2, r"dropped: it gave up, as it could not beat \d+ bits"),
        (lambda: prose(9000), r"bits: dropped: [\d.]+ bits a byte on a sample of 4,096, against"),
        (changed_rows, r"sorted: dropped: \d+ bits against \d+ on a sample of 32,768"),
        (lambda: prose(90_000) + noise(90_000), r"bytes: dropped: the parts have next to nothing"),
        (lambda: fasta(bases(200_000)), r"bytes: dropped: a view has a clear lead"),
        (lambda: noise(600_000) * 2, r"bytes: dropped: a filter is trusted"),
        (lambda: delimited(sales(6000)), r"unfiltered: dropped: by a sample, it would take"),
    ],
)
def test_the_trace_gives_the_reason_for_each_drop(caplog, make, line):
    assert re.search(line, trace(caplog, make())[1])


def test_extreme_prices_in_full_what_a_sample_would_drop(caplog):
    data = prose(100_000)
    (usual, _), (blob, text) = trace(caplog, data), trace(caplog, data, extreme=True)
    assert len(blob) <= len(usual)
    assert not re.search("sample|own look|on the first|clear lead|trusted", text)
    for code in (code for code in CODES.values() if code.two_part and "labels" in code.takes):
        assert re.search(rf"bytes {code.name}: (\d+ bits|dropped: it gave up)", text), code.name


def test_the_command_prints_the_trace_and_takes_e(tmp_path, capsys):
    (path := tmp_path / "f").write_bytes(data := prose(100_000))
    for flags, extreme in (("-vvf", False), ("-vvfe", True)):
        assert run([flags, str(path)]) == 0
        printed, blob = capsys.readouterr().err, (tmp_path / "f.mdlz").read_bytes()
        assert blob == mdlzip.compress(data, extreme=extreme)
        assert ("on a sample" in printed) != extreme
        prices = re.findall(r"(\d+) bits, the best so far", printed)
        assert int(prices[-1]) == pytest.approx(mdlzip.describe(blob).message_bits, rel=0.001)


def test_records_that_recur_far_apart_are_not_taken_for_noise():
    data = records(1 << 14, 2)
    forced = min(len(mdlzip.compress(data, code, "bytes")) for code in ("sorted", "copies"))
    assert len(mdlzip.compress(data)) <= 1.005 * forced < 0.6 * len(data)


def test_best_is_no_longer_than_one_code_on_such_records():
    data = records(1 << 13, 4)
    size = len(mdlzip.compress(data, "best"))
    assert all(size <= len(mdlzip.compress(data, code, "bytes")) for code in ("sorted", "copies"))


def test_a_filter_goes_before_a_view():
    data = fasta(bases(200_000)) * 3
    assert len(mdlzip.compress(data)) <= 1.005 * len(mdlzip.compress(data, None, "repeats+fasta"))
