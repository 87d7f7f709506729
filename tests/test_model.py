import json
import tracemalloc
from collections import Counter, defaultdict
from datetime import date
from math import log2

import numpy as np
import pytest
from sources import ROOT, chain, prose

import mdlzip
from mdlzip import MdlzipError, Model

SEQUENCES = [chain(n, 4, 2, seed=n) for n in (1, 2, 3, 40, 200)]


def naive_counts(sequences, order):
    counts = defaultdict(Counter)
    for sequence in sequences:
        for i, label in enumerate(sequence):
            for length in range(min(order, i) + 1):
                counts[tuple(sequence[i - length : i])][label] += 1
    return counts


def naive_smoothed(counts, context, label):
    below = naive_smoothed(counts, context[1:], label) if context else 1 / (len(counts[()]) + 1)
    row = counts.get(context)
    return (row[label] + len(row) * below) / (row.total() + len(row)) if row else below


@pytest.mark.parametrize("order", [0, 1, 3, 9])
def test_probabilities_are_the_observed_frequencies(order):
    expected = {
        context: {label: count / row.total() for label, count in row.items()}
        for context, row in naive_counts(SEQUENCES, order).items()
        if len(context) == order
    }
    assert mdlzip.fit(SEQUENCES, order).probabilities == expected


@pytest.mark.parametrize("order", [0, 1, 3, 9])
def test_codelength_is_witten_and_bells_with_new_labels_spelt_out(order):
    counts, model = naive_counts(SEQUENCES, order), mdlzip.fit(SEQUENCES, order)
    new = [[*chain(60, 4, 1), 77, 0, 1], [2], SEQUENCES[3]]
    expected = 24 - sum(
        log2(naive_smoothed(counts, tuple(s[max(i - order, 0) : i]), s[i]))
        for s in new
        for i in range(len(s))
    )
    assert model.codelength(new) == pytest.approx(expected)
    assert model.codelength([]) == 0
    context = tuple(SEQUENCES[3][:order])
    smoothed = {label: naive_smoothed(counts, context, label) for label in range(4)}
    assert model.predict(context, smooth=True) == pytest.approx(smoothed)


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_the_planted_order_is_found(order):
    assert mdlzip.fit(chain(5000, 3, order, seed=3)).order == order


@pytest.mark.filterwarnings("ignore:.*never seen")
def test_an_unseen_context_gives_way_to_its_longest_seen_ending():
    model = mdlzip.fit(list("abcabd"), order=2)
    assert model.predict("xxab") == {"a": 0, "b": 0, "c": 0.5, "d": 0.5}
    assert model.predict("da") == model.predict("?a") == {"a": 0, "b": 1, "c": 0, "d": 0}
    assert (
        model.predict("a?") == model.predict() == {"a": 2 / 6, "b": 2 / 6, "c": 1 / 6, "d": 1 / 6}
    )


@pytest.mark.filterwarnings("ignore:.*never seen")
def test_text_is_read_as_the_fitted_data_was():
    weather = mdlzip.fit(ROOT / "corpora" / "weather.txt")
    assert weather.predict("sun") == weather.predict(b"rain,sun") == weather.predict(["sun"])
    assert weather.predict("hail") == weather.predict([])
    assert weather.codelength("sun sun rain\n") == weather.codelength(["sun", "sun", "rain"])
    gene = mdlzip.fit(ROOT / "corpora" / "gene.fasta")
    assert gene.codelength(">new\nacg\ntt\n") == gene.codelength(list("ACGTT"))
    letters = mdlzip.fit(prose(2000).decode())
    assert letters.codelength("a a a") == letters.codelength(list("a a a"))
    pages = mdlzip.fit(["/a.html", "/b.html"] * 9)
    assert pages.codelength("/a.html") == pages.codelength(["/a.html"])
    assert pages.predict("") == pages.predict([])
    assert mdlzip.fit([1, 2] * 9).predict(1) == {1: 0, 2: 1}


def test_a_sample_follows_the_model_and_its_seed():
    model = mdlzip.fit(chain(5000, 3, 2, concentration=5), order=2)
    sample = model.sample(30_000, seed=1)
    assert sample == model.sample(30_000, seed=1) != model.sample(30_000, seed=2)
    for context, row in mdlzip.fit(sample, order=2).probabilities.items():
        assert row == pytest.approx(model.probabilities[context], abs=0.05)
    assert model.sample(0) == []


def test_a_sample_starts_as_the_sequences_did():
    model = mdlzip.fit([list("abc")] * 3 + [list("ade")])
    assert {"".join(model.sample(3, seed)) for seed in range(40)} == {"abc", "ade"}


def test_constant_input():
    model = mdlzip.fit("a" * 500)
    assert (model.order, model.predict("a"), model.sample(3)) == (0, {"a": 1}, ["a"] * 3)
    assert model.codelength("a" * 500) < 1 < model.codelength("b")


@pytest.mark.parametrize(
    "data", [SEQUENCES, "é,ü,é,é\n", [True, 2.5, "x"] * 3, b"\0\1\1" * 9, "ab"]
)
def test_a_saved_model_loads_the_same(data, tmp_path):
    model = mdlzip.fit(data, order=3)
    model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert (loaded.order, loaded.labels, loaded.n) == (3, model.labels, model.n)
    assert loaded.probabilities == model.probabilities
    assert loaded.sample(50, seed=0) == model.sample(50, seed=0)
    assert loaded.codelength(data) == model.codelength(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.pop("levels"),
        lambda saved: saved.update(format="mdlzip model 2"),
        lambda saved: saved.update(labels=[[1], [2], [3], [4]]),
        lambda saved: saved.update(starts=[0, 0, 0, 0]),
        lambda saved: saved["levels"][1]["cells"].reverse(),
        lambda saved: saved["levels"][1]["contexts"].append(4),
        lambda saved: saved["levels"][1]["counts"].pop(),
        lambda saved: saved["levels"][0].update(counts=[10**30] * 4),
    ],
)
def test_a_damaged_model_is_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    mdlzip.fit(SEQUENCES, 1).save(path)
    saved = json.loads(path.read_text())
    damage(saved)
    path.write_text(json.dumps(saved))
    with pytest.raises(MdlzipError, match="model"):
        Model.load(path)


def test_refusals(tmp_path):
    for call, message in [
        (lambda: mdlzip.fit(b""), "no symbols"),
        (lambda: mdlzip.fit([None]), "no symbols"),
        (lambda: mdlzip.fit("ab", code="ctw"), "fit takes the codes"),
        (lambda: mdlzip.fit(range(70_000)), "70,000 labels"),
        (lambda: mdlzip.explain(["x" * 10**6] * 300), "limit"),
        (lambda: mdlzip.fit("ab").sample(-1), "whole number"),
        (lambda: mdlzip.fit([date(2000, 1, 1)]).save(tmp_path / "m"), "only strings and numbers"),
    ]:
        with pytest.raises(MdlzipError, match=message):
            call()


@pytest.mark.parametrize(
    ("name", "order", "n", "new", "bits"),
    [
        ("lines", 1, 1000, "sun\nrain\nhail\nsun\n", 64.307743),
        ("fasta", 2, 6000, ">new\nacg\ntt\n", 12.927721),
        ("coin", 1, 1000, "HTTH", 3.969579),
        ("bits", 2, 320, b"\x0f", 7.636918),
        ("typed", 2, 21, [2, 1, "x"], 9.676266),
        ("characters", 2, 50, "là où", 9.124635),
        ("commas", 1, 63, "a,b,c\nb,c\n", 4.438126),
        ("column", 1, 2510, "Paid Search,home,basket\n", 8.676784),
    ],
)
def test_a_model_saved_by_the_first_release_gives_the_same_prices(name, order, n, new, bits):
    model = Model.load(ROOT / "tests" / "fixtures" / f"model-{name}.json")
    assert (model.order, model.n) == (order, n)
    assert model.codelength(new) == pytest.approx(bits, abs=1e-6)


@pytest.mark.parametrize(
    ("data", "options", "new", "labels"),
    [
        ("sky\n" + "light rain\nsun\n" * 9, {}, "sky\nsun\nheavy rain\n", ["sun", "heavy rain"]),
        ("sun\n" + "sun\nfog\n" * 9, {"header": True}, "sun\nsun\nfog\n", ["sun", "fog"]),
        ("a;b;b\nb;a\n" * 9, {}, "a;x,y\nb\n", [["a", "x,y"], ["b"]]),
        ("ab" * 40, {}, "xy\nab\n", [["x", "y"], ["a", "b"]]),
        ("p,n\na > b,1\nb > a,2\n", {"column": "p"}, "n,p\n1,b>b\n2,a\n", [["b", "b"], ["a"]]),
        ("t,s\n1,a\n2,b\n3,b\n", {"column": "s", "time": "t"}, "t,s\n2,a\n1,b\n", ["b", "a"]),
        ("1,a\n1,b\n2,b\n", {"column": 2, "group": 1}, "7,b\n8,a\n7,b\n", [["b", "b"], ["a"]]),
    ],
)
def test_a_model_keeps_its_reading(data, options, new, labels, tmp_path):
    model = mdlzip.fit(data, 1, **options)
    model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert loaded.notes == model.notes
    assert model.codelength(new) == loaded.codelength(new) == model.codelength(labels)


def test_counts_and_the_matrix():
    model = mdlzip.fit([list("aab"), list("abba"), list("ba")], 1)
    assert model.counts == {("a",): {"a": 1, "b": 2}, ("b",): {"a": 2, "b": 1}}
    assert model.transition_matrix == pytest.approx(np.array([[1, 2], [2, 1]]) / 3)
    assert model.initial == {"a": 2 / 3, "b": 1 / 3}
    assert model.to_frame().iloc[1].tolist() == [("a",), "b", 2, 2 / 3]


@pytest.mark.parametrize(
    ("order", "code"), [(0, None), (1, None), (3, None), (5, None), (4, "tree")]
)
def test_the_stationary_distribution_is_that_of_a_long_sample(order, code):
    model = mdlzip.fit([chain(1500, 4, 2, concentration=2), [0], [0, 1]], order, code=code)
    shares = np.bincount(model.sample(40_000, seed=0)) / 40_000
    assert list(model.stationary.values()) == pytest.approx(shares, abs=0.012)


def test_the_long_run_of_periodic_absorbing_and_slow_chains():
    assert mdlzip.fit(list("abc") * 9 + ["a"], 1).stationary == pytest.approx(
        dict.fromkeys("abc", 1 / 3)
    )
    assert mdlzip.fit(["aa", "bb", "bb", "bb"], 1, separator="").stationary == {
        "a": 0.25,
        "b": 0.75,
    }
    slow = mdlzip.fit("a" * 30_000 + "b" * 10_000 + "a", 1)
    assert list(slow.stationary.values()) == pytest.approx([0.75, 0.25], abs=1e-9)


def test_a_tree_is_a_model(tmp_path):
    gene = ROOT / "corpora" / "gene.fasta"
    mdlzip.fit(gene, code="tree").save(tmp_path / "tree.json")
    tree, first, second = (
        Model.load(tmp_path / "tree.json"),
        mdlzip.fit(gene, 1),
        mdlzip.fit(gene, 2),
    )
    assert {"".join(context) for context in tree.contexts} == {
        "A",
        "C",
        "G",
        "AT",
        "CT",
        "GT",
        "TT",
    }
    assert (tree.predict("GA"), tree.predict("GT")) == (first.predict("A"), second.predict("GT"))
    assert second.codelength(gene) < tree.codelength(gene) < first.codelength(gene)
    assert "context tree of depth 2" in str(tree)


def test_a_curve_is_a_model(tmp_path):
    path = ROOT / "corpora" / "curve.csv"
    mdlzip.fit(path).save(tmp_path / "curve.json")
    curve = Model.load(tmp_path / "curve.json")
    assert isinstance(curve, Model) and (curve.order, curve.n) == (3, 200)
    assert curve.predict([0, 4]) == pytest.approx([10, 2], abs=1)
    assert np.std(curve.sample([4] * 3000, seed=0)) == pytest.approx(curve.noise, rel=0.05)
    assert curve.codelength(path) == pytest.approx(mdlzip.explain(path).winner.data_bits, abs=3)
    assert curve.codelength("x,y\n4,2\n") < curve.codelength("x,y\n4,9\n")
    assert curve.to_frame().power.tolist() == [0, 1, 2, 3]


def test_dna_takes_few_bytes_a_symbol():
    bases = np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(0).integers(0, 4, 1 << 21)]
    text = b">x\n" + bases.tobytes()
    mdlzip.fit(text[:999], 5)
    tracemalloc.start()
    mdlzip.fit(text, 5).codelength(text)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 12 * len(bases)


def test_counting_in_pieces_or_by_sorting_changes_nothing(monkeypatch):
    expected = mdlzip.fit(SEQUENCES, 3)
    bits = expected.codelength(SEQUENCES)
    monkeypatch.setattr("mdlzip.analysis.models.counts._CHUNK", 7)
    monkeypatch.setattr("mdlzip.analysis.models.counts._is_dense", lambda size, n: False)
    model = mdlzip.fit(SEQUENCES, 3)
    assert (model.counts, model.codelength(SEQUENCES)) == (expected.counts, pytest.approx(bits))


@pytest.mark.parametrize("data", [[0.5 * x for x in range(30)], b"1.5\n2.25\n7.1\n" * 10])
def test_too_many_numbers_are_refused_before_they_are_parsed(data, monkeypatch):
    monkeypatch.setattr("mdlzip.analysis.inputs.series.MAX_OBSERVATIONS", 29)
    monkeypatch.delattr("mdlzip.analysis.inputs.series.read_numbers")
    with pytest.raises(mdlzip.MdlzipError, match="30 numbers, and a series may have 29 at most"):
        mdlzip.fit(data, code="poly")
