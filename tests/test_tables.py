"""Whole tables, and the code `mixture`."""

import csv
import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from reference.message import decode_raw
from sources import CORPORA, chain

import mdlzip

MODELS = CORPORA.parent / "models"
SEEDS = range(20)


def known(name):
    if not (MODELS / name).exists():
        pytest.skip("the data with known structure is absent")
    return MODELS / name


def clusters(count, seed, rows=400):
    """Two numbers and a label that tell the classes, and one of each that does not."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(count, size=rows)
    frame = {
        "x": rng.normal(6 * (classes % 3)).round(2),
        "y": rng.normal(12 * (classes // 3), 2).round(1),
        "kind": np.array(list("ab"))[(rng.random(rows) < 0.2 + 0.6 * (classes % 2)) * 1],
        "noise": rng.normal(size=rows).round(3),
        "coin": rng.choice(["heads", "tails"], rows),
    }
    frame["x"][rng.random(rows) < 0.05] = np.nan
    return pd.DataFrame(frame), classes


def linear(seed, rows=1000):
    rng = np.random.default_rng(seed)
    a, b, other = rng.normal(size=(3, rows))
    flag = rng.random(rows) < 0.5
    y = 100 + 2 * a - 3 * b + 4 * flag + rng.normal(0, 0.5, rows)
    return pd.DataFrame({"y": y, "a": a, "other": other, "b": b, "flag": flag}).round(2)


def skeleton(arcs):
    return set(map(frozenset, arcs))


@pytest.mark.parametrize(
    ("name", "classes"),
    [("faithful", 2), ("acidity", 2), ("enzyme", 2), ("carcinoma", 3), ("values", 2)],
)
@pytest.mark.parametrize("code", [None, "mixture"])
def test_published_numbers_of_classes(name, classes, code):
    found = mdlzip.explain(known(f"mixtures/{name}.csv"), code).as_dict()
    assert found["mixture"]["classes"] == classes


def test_the_five_networks_have_few_wrong_arcs():
    wrong = 0
    for name in "asia", "sachs", "child", "alarm", "insurance":
        _, *true = csv.reader(known(f"networks/{name}.arcs.csv").read_text().splitlines())
        found = mdlzip.explain(known(f"networks/{name}.csv"), "network").as_dict()["network"]
        wrong += len(skeleton(found["arcs"]) ^ skeleton(true))
    assert wrong <= 18


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_planted_classes_are_counted(count):
    found = [mdlzip.fit(clusters(count, seed)[0], code="mixture").classes for seed in SEEDS]
    assert found.count(count) >= 19


def test_nothing_is_found_in_independent_columns():
    found = [mdlzip.explain(clusters(1, seed)[0]).as_dict() for seed in SEEDS]
    plain = [f["winner"]["code"] == "independent" and not f["network"]["arcs"] for f in found]
    assert sum(plain) >= 19


@pytest.mark.parametrize("count", [1, 2, 3])
def test_planted_chains_are_counted(count):
    def sequences(seed):
        texts = (chain(1500, 4, 1, 10 * seed + k) for k in range(count))
        return [text[at : at + 50] for text in texts for at in range(0, 1500, 50)]

    found = [mdlzip.fit(sequences(seed), 1, code="mixture").classes for seed in SEEDS]
    assert found.count(count) >= 19


def test_rows_are_put_in_their_classes():
    frame, true = clusters(2, 0)
    model, whole = mdlzip.fit(frame, code="mixture"), frame.x.notna().to_numpy()
    assert abs(np.mean((model.classify() == true)[whole]) - 0.5) > 0.49
    assert (model.classify(frame[:50]) == model.classify()[:50]).all()
    assert (model.classify(frame.to_csv(index=False)) == model.classify()).all()
    assert set(model.to_frame().column.dropna()) == {"x", "kind"}
    new = pd.DataFrame({"x": [0.0, 6.0], "y": [0, 0], "noise": [0, 0], "coin": ["heads"] * 2})
    assert model.predict("kind", new) == ["a", "b"]


def test_sequences_and_numbers_are_put_in_their_classes():
    model = mdlzip.fit([list("ab" * 20)] * 20 + [list("aabb" * 10)] * 10, code="mixture")
    assert model.classify([list("aabbaabb"), list("abababab")]).tolist() == [1, 0]
    numbers = np.random.default_rng(0).normal([0] * 200 + [9] * 100).round(2)
    assert mdlzip.fit(numbers, code="mixture").classify([9.5, -1.0]).tolist() == [1, 0]


@pytest.mark.parametrize("gappy", ["a", "b", "ab"])
def test_missing_numbers_do_not_bias_a_network(gappy, tmp_path):
    rng = np.random.default_rng(0)
    table = {"a": (a := rng.normal(size=900).round(2)), "b": rng.normal(2 * a, 0.1).round(2)}
    for first, name in enumerate(gappy):
        table[name][first::3] = np.nan
    found = mdlzip.fit(table, code="network")
    assert [set(arc) for arc in found.arcs] == [{"a", "b"}]
    assert found.predict("b", {"a": [1.0, -2.0]}) == pytest.approx([2, -4], abs=0.06)
    assert found.predict("a", {"b": [2.0, -4.0]}) == pytest.approx([1, -2], abs=0.06)
    mdlzip.explain(table, "network", keep=tmp_path).plot()
    assert mdlzip.decompress((tmp_path / "network.mdlz").read_bytes()).startswith(b"a,b\n")


def test_a_column_with_too_many_labels_for_an_arc_is_named():
    table = {"zip": [f"z{i % 300}" for i in range(3000)], "state": list("abc") * 1000}
    assert "in no arc: zip" in " ".join(mdlzip.fit(table, code="network").notes)


def test_a_regression_is_found_and_predicts():
    model, new = mdlzip.fit(linear(0), code="network"), linear(1, 200)
    assert sorted(model.arcs) == [("a", "y"), ("b", "y"), ("flag", "y")]
    assert np.std(model.predict("y", new.drop(columns="y")) - new.y) < 0.6
    assert np.std(model.predict("a", new) - new.a) < 0.3  # From its child.
    assert np.mean(model.predict("flag", new) == new.flag) > 0.98
    nodes = mdlzip.explain(linear(0)).as_dict()["network"]["nodes"]
    (line,) = (node["regression"] for node in nodes if node["name"] == "y")
    assert (line["weights"]["a"], line["weights"]["b"]) == pytest.approx((2, -3), abs=0.1)


def test_parents_that_tell_only_together_are_found():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 500))
    arcs = mdlzip.fit({"a": a, "b": b, "c": c, "odd": a ^ b}, code="network").arcs
    assert len(arcs) == 2
    assert set().union(*arcs) == {"a", "b", "odd"}


@pytest.mark.parametrize("code", ["network", "mixture"])
def test_a_model_prices_its_rows_as_the_file_does(code):
    (row,) = (row for row in mdlzip.explain(linear(0), code).hypotheses if row.code == code)
    assert mdlzip.fit(linear(0), code=code).codelength(linear(0)) == pytest.approx(
        row.data_bits, abs=80
    )


AWKWARD = {
    "one row": {"a": ["x"], "b": ["y"], "c": [1.5]},
    "constant": {"a": ["x"] * 30, "b": [None] * 30, "c": [2] * 30},
    "marks": {'a,"\n': ['x,"y"', "\x01\x02\n", None, "é"] * 9, "V1": ["V12", "0_5", "V12"] * 12},
    "extremes": {
        "wide": np.append(np.arange(-60, 60) * 0.25, [1e9, np.nan]),
        "long": np.arange(122) ** 2 * 10**11,
        "tiny": np.arange(122) * 1e-30,
        "name": [f"row {i}" for i in range(122)],
    },
    "classes": clusters(3, 0, 150)[0],
    "line": linear(0, 300),
}


@pytest.mark.parametrize("table", AWKWARD.values(), ids=AWKWARD)
def test_every_row_is_a_file_of_the_table(table, tmp_path):
    found = mdlzip.explain(table, keep=tmp_path)
    mdlzip.explain(table, ["network", "mixture"]).plot(tmp_path / "both.svg")
    assert {row.code for row in found.hypotheses} == {"independent", "network", "mixture"}
    for row in found.hypotheses:
        assert len(row.message) == -(-row.total_bits // 8)
        text = mdlzip.decompress((tmp_path / f"{row.code}.mdlz").read_bytes())
        assert decode_raw(row.message) == text
    header, *rows = csv.reader(text.decode().splitlines(keepends=True))
    assert header == list(table)
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        for cell, value in zip(cells, table[name], strict=True):
            if pd.isna(value):
                assert cell == ""
            else:
                assert cell == str(value) or float(cell) == pytest.approx(value, abs=1e-18)
    assert json.dumps(found.as_dict(), allow_nan=False)
    assert "The winner is" in repr(found)
    found.plot(tmp_path / "plot.svg")


@pytest.mark.parametrize("symbols", [None, "columns", "numbers"])
def test_compress_finds_classes(symbols):
    frame = clusters(3, 0)[0][["y", "x"] if symbols == "numbers" else slice(None)]
    frame.loc[7, "x"] = 1e7
    text = frame.to_csv(index=False).encode()
    blob = mdlzip.compress(text, "mixture", symbols, raw=True)
    assert mdlzip.decompress(blob, raw=True) == decode_raw(blob) == text
    assert len(blob) < len(mdlzip.compress(text, "markov", raw=True))
    rng = np.random.default_rng(0)
    for _ in range(150):
        damaged = bytearray(blob)
        damaged[int(len(blob) * rng.random() ** 2)] ^= 1 << int(rng.integers(8))
        with suppress(mdlzip.MdlzipError):
            assert len(mdlzip.decompress(bytes(damaged), raw=True, max_size=20_000)) <= 20_000


def test_two_columns_stay_a_curve_but_their_classes_are_found():
    found = mdlzip.explain(clusters(5, 0)[0][["x", "y"]].dropna())
    assert found.reading.numeric
    assert found.as_dict()["mixture"]["classes"] == 5
    assert "5 classes" in " ".join(found.reading.notes)
    assert "classes" not in " ".join(mdlzip.explain(linear(0)[["a", "y"]]).reading.notes)


def test_flat_columns_have_one_class():
    cells = np.random.default_rng(0).random((2000, 3)).round(3)
    assert mdlzip.explain(pd.DataFrame(cells, columns=list("abc"))).winner.code == "independent"


def test_rows_with_memory_are_pointed_out():
    walks = np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=0).round(2)
    assert "No hypothesis fits" in repr(mdlzip.explain(pd.DataFrame(walks, columns=list("abc"))))
    assert "No hypothesis fits" not in repr(mdlzip.explain(linear(0)))


def test_the_command_repeats_itself(tmp_path):
    clusters(3, 0)[0].to_csv(path := tmp_path / "table.csv", index=False)
    command = [sys.executable, "-m", "mdlzip", "explain", "--json", path]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed == mdlzip.explain(path).as_dict()
    assert printed["mixture"]["classes"] == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.predict("z"), "not 'z'"),
        (lambda m: m.classify(linear(0).drop(columns="a")), "no column 'a'"),
        (lambda m: m.classify(linear(0).assign(flag="maybe")), "new label 'maybe'"),
        (lambda m: m.classify([1, 2]), "a table is needed"),
        (lambda _: mdlzip.fit(list("abab"), code="network"), "fitted to a table"),
        (lambda _: mdlzip.fit(list("abab"), code="mixture"), "one sequence"),
        (lambda _: mdlzip.explain(linear(0), "markov"), "--column"),
        (lambda _: mdlzip.explain({f"{'x' * i}": ["a"] for i in range(1, 300)}), "256 columns"),
    ],
)
def test_refusals_name_their_cause(call, cause):
    with pytest.raises(mdlzip.MdlzipError, match=cause):
        call(mdlzip.fit(linear(0, 100), code="mixture"))
