import json
from collections import Counter, defaultdict
from datetime import date
from math import log2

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
        (lambda: mdlzip.fit("ab").sample(-1), "whole number"),
        (lambda: mdlzip.fit([date(2000, 1, 1)]).save(tmp_path / "m"), "only strings and numbers"),
    ]:
        with pytest.raises(MdlzipError, match=message):
            call()
