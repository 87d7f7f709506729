"""Changes, lags and hidden states, as `explain` and `fit` find them."""

import json
from itertools import product
from statistics import mean

import numpy as np
import pytest
from scores import covering, f1
from sources import CORPORA, chain

import mdlzip


def public(name):
    if not (path := CORPORA.parent / name).exists():
        pytest.skip("the data with known answers is absent")
    return path


def flat(shown):
    return " ".join(str(shown).split())


def hidden_path(rng, states, n):
    return np.cumsum((rng.random(n) < 0.05) * rng.integers(1, states, n)) % states


def letters(rng, path):
    """Each state favours a letter of its own."""
    return [
        "abcd"[s]
        for s in np.where(rng.random(len(path)) < 0.7, path, rng.integers(0, 4, len(path)))
    ]


def noisy(rng, signal):
    return (signal + rng.normal(size=len(signal))).round(2)


def times_right(make, is_right):
    return sum(
        is_right(mdlzip.explain(make(np.random.default_rng(s))).as_dict()) for s in range(20)
    )


PLANTED_CHANGES = {
    "levels": (3, lambda rng: noisy(rng, np.repeat([0, 3, -1, 2], 100))),
    "variances": (2, lambda rng: (rng.normal(size=600) * np.repeat([1, 4, 1], 200)).round(2)),
    "slopes": (1, lambda rng: noisy(rng, np.abs(np.arange(-150, 150)) / 4)),
    "labels": (3, lambda rng: letters(rng, np.repeat([0, 1, 2, 0], 200))),
}
PLANTED_STATES = {
    "numbers": (3, lambda rng: noisy(rng, 5 * hidden_path(rng, 3, 800))),
    "counts": (3, lambda rng: rng.poisson(np.array([3, 15, 35])[hidden_path(rng, 3, 800)])),
    "labels": (4, lambda rng: letters(rng, hidden_path(rng, 4, 2000))),
}
NOTHING_MORE = {
    "noise": ({"poly"}, lambda rng: noisy(rng, np.zeros(300))),
    "a line": ({"poly"}, lambda rng: noisy(rng, np.arange(200) / 20)),
    "a random walk": ({"ar"}, lambda rng: rng.normal(size=400).cumsum().round(2)),
    "one chain": (
        {"mml", "kt", "tree", "ctw"},
        lambda rng: ["abc"[s] for s in chain(1500, 3, 1, rng.integers(1000))],
    ),
}


@pytest.mark.parametrize(("count", "make"), PLANTED_CHANGES.values(), ids=PLANTED_CHANGES)
def test_planted_changes_are_counted(count, make):
    assert times_right(make, lambda found: len(found["changes"]) == count) >= 19


@pytest.mark.parametrize(("count", "make"), PLANTED_STATES.values(), ids=PLANTED_STATES)
def test_planted_states_are_counted(count, make):
    def is_right(found):
        return found["winner"]["code"] == "hmm" and found["hmm"]["states"] == count

    assert times_right(make, is_right) >= 19


@pytest.mark.parametrize(("winners", "make"), NOTHING_MORE.values(), ids=NOTHING_MORE)
def test_nothing_more_is_found(winners, make):
    def is_right(found):
        lags = found["ar"]["lags"] if found["ar"] else []
        is_plain = found["changes"] == [] and lags == [1] * ("ar" in winners)
        return found["winner"]["code"] in winners and is_plain and not found["misfit"]

    assert times_right(make, is_right) >= 19


def test_hundreds_of_changes_in_a_long_series():
    rng = np.random.default_rng(0)
    levels = (rng.uniform(3, 5, 201) * rng.choice([-1, 1], 201)).cumsum()
    lengths = rng.integers(40, 160, 201)
    found = mdlzip.fit(noisy(rng, levels.repeat(lengths)), code="segments").changes
    assert len(found) == 200 and np.abs(found - lengths.cumsum()[:-1]).max() <= 2


def test_an_outlier_is_no_change():
    y = noisy(np.random.default_rng(0), np.repeat([0, 4], 150))
    y[[40, 200, 201]] = 90, -70, -80
    assert mdlzip.explain(y).changes == [150]


def test_the_turing_series_beat_every_published_default():
    marks, scores = json.loads(public("models/changes/turing/annotations.json").read_text()), []
    for name, by_person in marks.items():
        found = mdlzip.explain(public(f"models/changes/turing/{name}.csv")).as_dict()
        marked, n = list(by_person.values()), found["reading"]["n"]
        scores.append([f1(marked, found["changes"]), covering(marked, found["changes"], n)])
        scores[-1] += [f1(marked, []), covering(marked, [], n)]
    our_f1, our_covering, *no_change = map(mean, zip(*scores, strict=True))
    assert no_change == pytest.approx([0.589, 0.496], abs=0.001)  # As TCPDBench has them.
    assert our_f1 >= 0.75 and our_covering >= 0.67


def test_the_nile_fell_in_1899():
    found = mdlzip.explain(public("models/changes/turing/nile.csv"))
    assert "The winner is segments: 1 change, at 28." in flat(found)
    assert [round(segment["mean"]) for segment in found.as_dict()["segments"]] == [1098, 850]


def test_coal_mines_grew_safer_in_1892():
    found = mdlzip.explain(public("models/changes/coal_yearly.csv"), column="disasters").as_dict()
    rates = [sum(int(k) * p for k, p in s["shares"].items()) for s in found["segments"]]
    assert found["changes"] == [1892 - 1851] and rates == pytest.approx([3.10, 0.90], abs=0.005)


@pytest.mark.parametrize(
    ("name", "order", "changes"),
    [
        ("sequences/three_changes.txt", None, [2500, 3500, 4000]),
        ("bio/lambda_virus.fa", 0, [22540, 27820, 38020, 46520]),
    ],
)
def test_changes_in_labels(name, order, changes):
    found = mdlzip.fit(public(f"{CORPORA.name}/{name}"), order, code="segments")
    assert found.changes == pytest.approx(changes, abs=20)


def test_the_casino_has_a_loaded_die():
    rolls = public("models/hidden/casino_rolls.txt")
    assert mdlzip.explain(rolls).winner.name == "hmm-2"
    found = mdlzip.fit(rolls, code="hmm")
    assert found.transition_matrix == pytest.approx(np.array([[0.95, 0.05], [0.1, 0.9]]), abs=0.03)
    assert found.emissions[1]["probabilities"]["6"] == pytest.approx(0.5, abs=0.03)
    is_loaded = np.array(list(public("models/hidden/casino_states.txt").read_text())) == "L"
    assert np.mean(found.path == is_loaded) > 0.77


def test_earthquakes_come_at_two_or_three_rates():
    counts = public("models/hidden/earthquakes.csv")
    assert mdlzip.explain(counts).as_dict()["hmm"]["states"] in (2, 3)
    emissions = mdlzip.fit(counts, 3, code="hmm").emissions
    assert {emission["family"] for emission in emissions} == {"poisson"}
    assert [e["mean"] for e in emissions] == pytest.approx([13.1, 19.7, 29.7], abs=0.7)


def test_two_states_of_english_reach_the_better_optimum():
    found = mdlzip.explain(public("models/hidden/english_letters.txt"), "hmm", "bytes", 2)
    assert found.winner.data_bits / 50_000 < 3.925


def test_wind_is_better_told_by_its_past_than_by_any_curve():
    found = mdlzip.explain(public("cases/wind.csv"), column="wind")
    assert {row.code for row in found.hypotheses[:2]} == {"ar", "hmm"}
    assert found.as_dict()["ar"]["coefficients"] == pytest.approx([0.42], abs=0.06)


def test_the_path_is_the_likeliest_of_all():
    rng = np.random.default_rng(0)
    sequences = [letters(rng, hidden_path(rng, 2, length)) for length in (9, 500, 1, 500)]
    found = mdlzip.fit(sequences, 2, code="hmm")
    about = found.as_dict()["hmm"]

    def chance(path):
        rows = [about["initial"], *(about["transitions"][state] for state in path)]
        steps = zip(rows, path, sequences[0], strict=False)
        return np.prod([row[s] * about["emissions"][s]["probabilities"][c] for row, s, c in steps])

    assert tuple(found.path[:9]) == max(product(range(2), repeat=9), key=chance)


@pytest.mark.parametrize("code", ["ar", "segments"])
@pytest.mark.parametrize("kind", ["reverting", "seasonal walk", "lines"])
def test_a_formula_leaves_the_noise_that_is_stated(code, kind):
    y, t = np.random.default_rng(0).normal(size=600), np.arange(600)
    for at in range(8, 600):
        y[at] += {"reverting": 0.7 * y[at - 1], "seasonal walk": 0.6 * y[at - 7]}.get(kind, 0)
    y = {"reverting": y, "seasonal walk": y.cumsum(), "lines": y + abs(t - 300 * (code != "ar"))}
    y = (y[kind] + 5000).round(2)
    found = mdlzip.fit(y, code=code).as_dict()
    for rule in found.get("segments") or [found["ar"] | {"start": 0, "stop": 600}]:
        formula = rule["formula"].partition("= ")[2].replace(" y", "*y").replace("+*", "+")
        formula = formula.replace(" t", "*t").replace(" (", "*(")
        rows = t[max(rule["start"], 9) : rule["stop"]]
        errors = y[rows] - eval(formula, {"y": y, "t": rows})
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(rule["noise"], rel=0.12)
        assert rule["noise"] == pytest.approx(1, abs=0.15)


def test_a_forecast_goes_on_with_the_season():
    season = np.array([0, 9, 30, 4, -20, 11, 50])
    found = mdlzip.fit(noisy(np.random.default_rng(0), np.tile(season, 80)), code="ar")
    assert found.forecast(14) == pytest.approx(np.tile(season, 2), abs=2.5)


def test_structure_that_no_code_has_is_reported():
    rng, y = np.random.default_rng(0), [0.3]
    for _ in range(400):
        y.append(3.99 * y[-1] * (1 - y[-1]))
    found = mdlzip.explain(np.round(y, 4), ["poly", "ar", "segments"])
    assert "No hypothesis fits well" in flat(found) and "square" in found.as_dict()["misfit"]
    walk = rng.normal(size=400).cumsum().round(2)
    assert "1 apart correlate" in mdlzip.explain(walk, "poly").misfit


def test_points_in_no_order_are_not_taken_for_a_series():
    rng = np.random.default_rng(0)
    found = mdlzip.explain({"x": rng.random(99), "y": rng.random(99)}, column="y", x="x").as_dict()
    assert [found[key] for key in ("changes", "ar", "hmm")] == [None] * 3


@pytest.mark.parametrize("code", ["ar", "hmm", "segments"])
@pytest.mark.parametrize("y", [[1.5], [1.5, 2.5], [0.5] * 30, [1.5, 2.5, 4.5] * 20], ids=len)
def test_tiny_and_exact_series_are_shown_kept_and_drawn(code, y, tmp_path):
    found = mdlzip.explain(y, code, "numbers", keep=tmp_path)
    json.dumps(found.as_dict(), allow_nan=False)
    assert str(fitted := mdlzip.fit(y, code=code, symbols="numbers")).startswith("The best")
    assert flat(fitted.passages()[0]) in flat(found) and len(fitted.to_frame()) >= (code != "ar")
    (kept,) = tmp_path.glob(f"{code}*")
    assert list(map(float, mdlzip.decompress(kept.read_bytes()).split())) == y
    assert len(found.plot().axes) == 2


@pytest.mark.parametrize("code", ["hmm", "segments"])
def test_labels_stay_text_in_reports_and_pictures(code, tmp_path):
    labels = ["<b>", "$x^$", "_\x1b[2J"]
    found = mdlzip.explain([labels[s] for s in np.repeat([0, 1, 2, 0], 50)], code)
    found.plot(tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text()
    assert "&lt;b&gt;" in drawn and "$x^$" in drawn and "<b>" not in found._repr_html_()
    assert "\x1b" not in drawn + str(found)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(2000) * 100,
        lambda rng: rng.exponential(9, 300),
        lambda rng: rng.lognormal(3, 0.6, 300),
        lambda rng: rng.lognormal(3, 0.6, 2000),
        lambda rng: rng.standard_t(3, 2000) * 9,
    ],
    ids=["uniform", "exponential", "skewed", "skewed and long", "long-tailed"],
)
def test_independent_noise_that_is_not_normal_has_no_states_changes_or_classes(draw):
    for seed in range(6):
        found = mdlzip.explain(draw(np.random.default_rng(seed)).round(2))
        assert found.winner.code in ("poly", "mixture")
        assert not found.changes
        assert "fall into" not in str(found)


@pytest.mark.parametrize(("share", "distance"), [(0.5, 3.5), (0.05, 6)])
def test_two_peaks_are_classes(share, distance):
    rng = np.random.default_rng(0)
    found = mdlzip.explain(
        (rng.normal(0, 1, 2000) + distance * (rng.random(2000) < share)).round(2)
    )
    assert "The winner is mixture: 2 classes." in str(found)
    assert not found.as_dict()["mixture"]["one_peak"]
