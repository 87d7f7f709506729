"""The codes ar, hmm and segments on numbers. The contract tests cover them on labels."""

from contextlib import suppress
from itertools import combinations, pairwise

import numpy as np
import pytest
from reference.message import decode_raw
from sources import as_symbols

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.hmm import Hmm
from mdlzip.codes.segments.search import cut_bits, find_bounds
from mdlzip.coding.bits import BitWriter
from mdlzip.options import Choice
from mdlzip.registry import CODES
from mdlzip.views.numbers import NumbersView

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=300)
SERIES = {
    "one": [5],
    "two": [5, -7],
    "three": [0, 0, 1],
    "constant": [3] * 40,
    "exact line": np.arange(50) * 7,
    "exact steps": np.repeat([0, 10**9, -5], 30),
    "noise": 20 * NOISE,
    "fine noise": 1e13 * NOISE,
    "walk": 50 * NOISE.cumsum(),
    "season": 30 * NOISE + np.tile(RNG.normal(0, 300, 12), 25),
    "levels": 10 * NOISE + np.repeat([0, 80, -40], 100),
    "outliers": 10 * NOISE + 10**12 * (np.arange(300) % 97 == 0),
    "counts": RNG.poisson(np.tile(np.repeat([2, 30], 25), 6)),
    "growth": 1.1 ** np.arange(300),
    "extremes": [(-1) ** i * (10**14 - 1) for i in range(40)],
}
every_code = pytest.mark.parametrize("code", ["ar", "hmm", "segments"])


def text(values):
    return "".join(f"{round(value)}\n" for value in values).encode()


@every_code
@pytest.mark.parametrize("values", SERIES.values(), ids=SERIES)
def test_both_decoders_restore_numbers_at_their_price(code, values):
    data = text(values)
    blob = mdlzip.compress(data, code, "numbers", raw=True)
    assert mdlzip.decompress(blob, raw=True, max_size=len(data)) == data == decode_raw(blob)
    symbols, _ = NumbersView.split(as_array(data))
    fit = CODES[code].load().fit(symbols, None)
    fit.write(symbols, out := BitWriter())
    assert len(out) == pytest.approx(fit.bits, abs=4, rel=0.002)


@pytest.mark.parametrize(("code", "order"), [("ar", 0), ("ar", 32), ("hmm", 16), ("segments", 1)])
@pytest.mark.parametrize("name", ["one", "three", "constant", "season"])
def test_any_order_can_be_asked_for(code, order, name):
    data = text(SERIES[name])
    assert decode_raw(mdlzip.compress(data, code, "numbers", order, raw=True)) == data


@pytest.mark.parametrize(("code", "order"), [("ar", 33), ("hmm", 0), ("hmm", 17), ("segments", 2)])
def test_an_order_out_of_range_is_refused(code, order):
    with pytest.raises(mdlzip.MdlzipError, match=f"not {order}"):
        mdlzip.compress(text(NOISE), code, "numbers", order)


@every_code
@pytest.mark.parametrize("name", ["season", "levels", "counts"])
def test_a_damaged_message_gives_bytes_within_the_limit_or_our_error(code, name):
    blob, refused = mdlzip.compress(text(SERIES[name]), code, "numbers", raw=True), 0
    for bit in range(8 * min(len(blob), 70)):
        damaged = bytearray(blob)
        damaged[bit // 8] ^= 128 >> bit % 8
        refused += 1
        with suppress(mdlzip.MdlzipError):
            assert len(mdlzip.decompress(bytes(damaged), raw=True, max_size=9000)) <= 9000
            refused -= 1
    assert refused > 0


@pytest.mark.parametrize("code", [None, "best"])
def test_none_is_tried_unless_it_is_named(code):
    assert {"ar", "hmm", "segments"}.isdisjoint(entry.name for entry in Choice(code).codes)


def test_the_search_finds_the_cheapest_of_all_partitions():
    n, table = 9, RNG.uniform(0, 9, (10, 10)) * np.abs(np.arange(10) - np.arange(10)[:, None])

    def bits(bounds):
        return sum(table[span] + cut_bits(n, 8) for span in pairwise(bounds))

    every = ([0, *cuts, n] for k in range(n) for cuts in combinations(range(1, n), k))
    assert find_bounds(lambda a, b: table[a, b], n, n)[0].tolist() == min(every, key=bits)


def test_hmm_codes_by_the_sum_over_every_path():
    values = np.where(np.arange(2000) // 40 % 2, RNG.integers(0, 2, 2000), RNG.integers(0, 4, 2000))
    fit = Hmm.fit(as_symbols([values.tolist()], 4), 2)
    moves, emits = (np.diff(table) / 2**24 for table in fit.model.tables)
    belief, bits = moves[-1], 0
    for value in values:
        joint = belief * emits[:, value]
        belief, bits = joint / joint.sum() @ moves[:-1], bits - np.log2(joint.sum())
    assert fit.data_bits == pytest.approx(bits, abs=2.5)
