"""`network`: any plan means the same to both decoders, and the search finds what was planted."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from reference.codes import network as reference
from reference.columns import Columns
from reference.reader import Reader
from reference.shape import Shape as ReferenceShape
from trees import gamma, natural, packed, signed

from mdlzip.codes.network import Network, costs, fitting, walk
from mdlzip.codes.network.bins import Bins
from mdlzip.codes.network.plan import (
    CHANGE,
    HISTORY,
    OWN,
    SCALE,
    VALUE,
    Feature,
    Plan,
    Predictor,
    Recall,
    Term,
)
from mdlzip.codes.network.sample import new_levels
from mdlzip.codes.network.tables import Tables
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.keys import NO_KEYS
from mdlzip.coding.siblings import Column, Place, Selection, Siblings
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

N = 400
RNG = np.random.default_rng(0)
KEYS = RNG.integers(0, 5, N)
WALK = RNG.normal(0, 30, N).cumsum().astype(np.int64)
SOME = RNG.integers(-9, 9, 2 * np.count_nonzero(KEYS == 1))  # Two in each record with the key 1.
TARGETS = {
    "labels": (9, np.where(RNG.random(N) < 0.8, KEYS, RNG.integers(0, 9, N))),
    "new labels": (N, np.maximum((RNG.random(N) < 0.5).cumsum() - KEYS // 3 * KEYS, 0)),
    "integers": (0, WALK // 3 + 1000 * KEYS + RNG.integers(0, 2, N)),
    "extremes": (0, RNG.choice([-(2**63), 2**63 - 1, 0, -1, 2**62, 12345], N)),
}


def beside(m, values, *others):
    """`values` as the last of some columns, each given as (m, values) or (m, values, rows)."""
    columns = [*others, (m, values)]
    siblings = Siblings([Column(m, *rows or [len(own)]) for m, own, *rows in columns])
    siblings.values.update(enumerate(own for _, own, *_ in columns))
    place = Place(siblings, len(others), range(len(others)))
    return Symbols(values, Shape.column(len(values), place))


def among_three(m, values):
    return beside(m, values, (5, KEYS), (0, WALK), (0, SOME, Selection(0, np.array([1, 1]))))


def by_reference(blob, m):
    columns = Columns([(5, N), (0, N), (0, (0, {1: 2})), (m, N)])
    columns.sent = dict(enumerate(own.tolist() for own in (KEYS, WALK, SOME)))
    return reference.decode(Reader(blob), ReferenceShape(m, [N], columns=columns, index=3))


def by_mdlzip(blob, shape):
    return Network.read(source := BitReader(blob), shape).decode(source, shape).tolist()


def made(kind, *fields):
    """`st.builds` would invent the fields of a named tuple that have defaults."""
    return st.tuples(*fields).map(lambda values: kind(*values))


SOURCES, LAGS = st.sampled_from([OWN, 0, 1, 2]), st.sampled_from([1, 2, 3, 50, 2**20])
NUMBERS = st.integers(-4, 4) | st.integers(-(2**63), 2**63 - 1)
LEVELS = NUMBERS, st.sampled_from([0, 0, 1, 5, 63]), st.integers(2, 5)
FEATURES = st.one_of(
    made(Feature, st.just(VALUE), SOURCES, LAGS, st.just(0), *LEVELS),
    made(Feature, st.just(VALUE), st.integers(0, 2), st.just(0), st.just(0), *LEVELS),
    made(Feature, st.just(CHANGE), SOURCES, LAGS, LAGS, *LEVELS),
    made(Feature, *map(st.just, (SCALE, OWN, 0, 0)), st.integers(0, 24), *LEVELS[1:]),
    made(Feature, st.just(HISTORY), st.just(OWN), st.integers(1, 3), st.just(0), *LEVELS),
)
TERMS = st.lists(made(Term, SOURCES, st.just(0) | LAGS, NUMBERS), min_size=1, max_size=3)
PLANS = made(
    Plan,
    st.just(4),
    made(Predictor, NUMBERS) | made(Predictor, NUMBERS, TERMS, st.integers(0, 30)),
    st.just(Recall())
    | made(Recall, st.integers(1, 8), st.sampled_from([(), (OWN,), (0,), (2, 0), (0, 1, 2)])),
    st.sampled_from([None, 0, 3]),
    made(Bins, st.integers(0, 7), st.sampled_from([0, 0, 1, 9, 62])),
    st.lists(FEATURES, max_size=4),
)


@pytest.mark.parametrize(("m", "values"), TARGETS.values(), ids=TARGETS)
@settings(max_examples=80)
@given(plan=PLANS)
def test_any_plan_means_the_same_to_both_decoders(m, values, plan):
    assume(m or (plan.fresh is None and OWN not in plan.recall.keys))
    symbols = among_three(m, values)
    scan = walk.scan(plan, values, symbols.shape)
    tokens = scan.occurring()
    model = Network(plan, Tables.fit(plan, tokens, scan.counts(tokens, plan.cells)))
    model.write(out := BitWriter())
    model.encode(symbols, out)
    assert by_mdlzip(out.tobytes(), symbols.shape) == values.tolist()
    assert by_reference(out.tobytes(), m) == values.tolist()


@pytest.mark.parametrize(("m", "values"), TARGETS.values(), ids=TARGETS)
def test_both_decoders_agree_on_a_damaged_column(m, values):
    symbols = among_three(m, values)
    (fit := Network.fit(symbols, None)).write(symbols, out := BitWriter())
    assert len(out) == fit.bits
    for at in range(0, min(len(out), 400), 3):
        out.bits.invert(at)
        blob = out.tobytes() + bytes(2000)
        out.bits.invert(at)
        try:
            decoded = by_mdlzip(blob, symbols.shape)
        except DamagedError:
            with pytest.raises((AssertionError, KeyError)):
                by_reference(blob, m)
        else:
            assert by_reference(blob, m) == decoded


PLAIN = gamma(1) + signed(0) + gamma(1) + natural(0) + "000" + natural(0)


@pytest.mark.parametrize(
    ("bits", "reason"),
    [
        (gamma(50), "out of range"),
        (gamma(2) + "0" + natural(2**20 + 1), "out of range"),
        (gamma(1) + signed(0) + gamma(2) + "01" + "0", "a key only alone"),
        (gamma(1) + signed(0) + gamma(1) + natural(1), "out of range"),
        (PLAIN + gamma(2) + "00" + "0" + natural(0), "given itself"),
        (PLAIN + gamma(4) + ("10" + signed(0) + natural(0) + natural(254)) * 3, "too many cells"),
        (PLAIN + gamma(1) + natural(1024), "out of range"),
    ],
)
def test_a_bad_model_is_refused(bits, reason):
    with pytest.raises(DamagedError, match=reason):
        by_mdlzip(packed(bits + "1" * 99), among_three(0, WALK).shape)
    with pytest.raises(AssertionError):
        by_reference(packed(bits + "1" * 99), 0)


def test_a_column_cannot_be_given_one_that_is_yet_to_come():
    symbols = beside(0, 3 * WALK, (0, WALK))
    Network.fit(symbols, None).write(symbols, out := BitWriter())
    del symbols.shape.place.siblings.values[0]
    with pytest.raises(DamagedError, match="before it is sent"):
        by_mdlzip(out.tobytes(), symbols.shape)


def test_the_encoder_follows_the_plan_as_it_is_sent(monkeypatch):
    """A precision is sent only with terms."""
    monkeypatch.setattr(fitting, "choose_plan", lambda *_: Plan(4, Predictor(6, (), 1)))
    symbols = among_three(0, WALK)
    Network.fit(symbols, None).write(symbols, out := BitWriter())
    assert by_mdlzip(out.tobytes(), symbols.shape) == WALK.tolist()


def test_values_with_no_probability_are_declined():
    model = Network.fit(beside(5, KEYS % 2), None).model
    with pytest.raises(UnsuitableError, match="no probability"):
        model.encode(beside(5, KEYS), BitWriter())


def test_the_search_stays_within_its_scratch_when_the_tree_is_full():
    """As plain Python, which checks indexes."""
    count, scratch = 1 << 10, costs.Scratch.new(16 << 10)
    cells = costs.CellTokens(np.array([15], np.uint8), 16, np.array([count - 1], np.int32), count)
    gains = getattr(costs.context_gains, "plain", costs.context_gains)
    gains(
        cells, new_levels(0, 1), np.empty(0, np.int64), costs.Counted(0, 1.0), scratch, np.empty(0)
    )
    assert not scratch.counts.any()


@pytest.mark.parametrize("n", [2, 3, 4])
def test_a_key_gains_the_same_each_time_that_it_is_tried_on_a_short_column(n):
    gains, keys = np.empty((200, 2)), np.zeros((1, n), np.int64)
    key_gains = getattr(costs.key_gains, "plain", costs.key_gains)
    with np.errstate(over="ignore"):
        tries = np.zeros(len(gains), np.int64), costs.Counted(0, 1.0), costs.new_slots(n)
        key_gains(np.arange(n), np.ones(n), NO_KEYS, keys, *tries, gains)
    assert (gains == gains[0]).all()


def planted():
    """Each has one bit a value of noise. With it are the columns that it depends on."""
    rng, n = np.random.default_rng(1), 20_000
    key, other, bit = rng.integers(0, 200, n), rng.integers(0, 4, n), rng.integers(0, 2, n)
    x, y = rng.integers(0, 10**6, (2, n))
    others = (200, key), (4, other), (0, x), (0, y)
    running = np.zeros(n, np.int64)
    for label in range(200):
        running[key == label] = 7919 * label**2 + bit[key == label].cumsum()
    yield pytest.param(beside(0, x - 2 * y + bit, *others), {2, 3}, id="sum")
    yield pytest.param(beside(8, (3 * other + 4 * bit) % 8, *others), {1}, id="table")
    yield pytest.param(beside(0, running, *others), {0}, id="keyed")
    yield pytest.param(beside(0, 2**60 + bit.cumsum(), *others), set(), id="own past")
    yield pytest.param(beside(2, bit, *others), set(), id="noise")


@pytest.mark.parametrize(("symbols", "parents"), list(planted()))
def test_the_search_finds_what_was_planted_and_no_more(symbols, parents):
    fit = Network.fit(symbols, None)
    assert set(fit.model.given) == parents
    assert fit.bits < 1.05 * symbols.shape.n + 40 * 200 * (parents == {0})
