"""However a sequence is saved or passed, `explain` and `fit` find the same symbols and model."""

import io
import textwrap
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sources import ROOT, chain, coin, corpus, noise, prose

import mdlzip
from mdlzip import MdlzipError

SAMPLES = ROOT / "corpora"
BASES = "".join("ACGT"[s] for s in chain(3000, 4, 2, seed=1))
BOM = "\ufeff"


def model_of(explanation):
    """All that layout must not change."""
    rows = [(r.code, r.order, r.model_bits, r.data_bits) for r in explanation.hypotheses]
    return rows, explanation.as_dict()["markov"]


def explain(data, **options):
    return mdlzip.explain(data, ["markov", "kt"], **options)


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\n"])
def test_the_fair_coin_wins(ending):
    explanation = mdlzip.explain(coin() + ending)
    assert (explanation.winner.code, explanation.winner.data_bits) == ("stored", 1000)
    assert explanation.markov_order == mdlzip.fit(coin() + ending).order == 0


@pytest.mark.parametrize(
    ("name", "by_markov", "by_kt"),
    [
        ("bnrf1EB", 0, 1),
        ("el_nino", 0, 2),
        ("gene_s", 1, 1),
        ("pewee", 2, 4),
        ("rain", 1, 1),
        ("three_changes", 0, 2),
    ],
)
def test_public_sequences_have_their_known_orders(name, by_markov, by_kt):
    data = corpus(f"sequences/{name}.txt")
    assert model_of(explain(data + b"\n")) == model_of(explain(data))
    for saved in (data, data + b"\n", data.decode() + "\n", b"\n".join(bytes([b]) for b in data)):
        assert mdlzip.fit(saved, code="markov").order == by_markov
        assert mdlzip.fit(saved, code="kt").order == mdlzip.fit(saved).order == by_kt


def test_rain_has_its_published_transitions():
    model = mdlzip.fit(corpus("sequences/rain.txt"))
    rows = [list(model.predict(state).values()) for state in "012"]
    published = [[0.6606, 0.2299, 0.1095], [0.4626, 0.3061, 0.2313], [0.1976, 0.3123, 0.4901]]
    np.testing.assert_allclose(rows, published, atol=5e-5)


LAYOUTS = {
    "final newline": BASES + "\n",
    "wrapped": textwrap.fill(BASES, 60) + "\n",
    "CRLF": "\r\n".join(textwrap.wrap(BASES, 70)),
    "one a line": "\n".join(BASES),
    "commas and a mark": BOM + ",".join(BASES),
    "semicolons": ";".join(BASES),
    "tabs": "\t".join(BASES),
    "spaces": " ".join(BASES) + "\n",
    "named column": "base\n" + "\n".join(BASES),
    "FASTA with digits": ">chr1 3000 bp\n" + textwrap.fill(BASES, 60) + "\n",
    "FASTA, lower case": ">x\n" + textwrap.fill(BASES[:900].lower() + BASES[900:], 80),
    "FASTA, N at the ends": ">x\n" + textwrap.fill("N" * 70 + BASES + "N" * 99, 60),
    "FASTA, ragged CRLF": ">x\r\n"
    + "\r\n".join(BASES[a:b] for a, b in pairwise([0, 17, 90, 91, 700, 2100, 3000])),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_never_changes_the_model(layout):
    saved = LAYOUTS[layout].encode()
    assert model_of(explain(saved)) == model_of(explain(BASES))
    assert mdlzip.fit(saved).probabilities == mdlzip.fit(list(BASES), order=2).probabilities


def test_each_fasta_record_is_a_sequence():
    records = textwrap.wrap(BASES, 100)
    saved = "".join(f">read{i}\n{textwrap.fill(r, 60)}\n" for i, r in enumerate(records))
    assert explain(saved).reading.sequences == 30
    assert model_of(explain(saved)) == model_of(explain([list(record) for record in records]))


def test_no_context_crosses_from_one_visit_to_the_next():
    frame = pd.read_csv(SAMPLES / "clicks.csv")
    visits = [list(pages) for _, pages in frame.groupby("visit").page]
    pairs = [pair for visit in visits for pair in pairwise(visit)]
    rows = "\n".join(map(",".join, visits))
    interleaved = frame.iloc[frame.groupby("visit").cumcount().argsort(kind="stable")]
    by_name = {"column": "page", "group": "visit"}
    for data, options in [
        (SAMPLES / "clicks.csv", by_name),
        (frame, by_name),
        (interleaved.to_csv(sep=";"), by_name),
        (frame.to_csv(header=False, index=False), {"column": 2, "group": 1}),
        (frame.groupby("visit").page.agg(list), {}),
        (visits, {}),
        (rows, {}),
    ]:
        explanation = explain(data, **options)
        assert (explanation.reading.sequences, explanation.markov_order) == (500, 1)
        assert sum(row.seen for row in explanation.chain.rows) == len(pairs)
        table = mdlzip.fit(data, **options).probabilities
        assert {(a, b) for (a,), row in table.items() for b in row} == set(pairs)


@pytest.mark.parametrize(
    "data",
    [[list("abc")] * 3 + [list("ade")], "a b c\n" * 3 + "a d e\n", b"a,b,c\n" * 3 + b"a,d,e"],
)
def test_b_follows_a_three_times_in_four(data):
    model = mdlzip.fit(data)
    assert model.probabilities["a",]["b"] == model.predict(["a"])["b"] == 3 / 4
    assert explain(data).as_dict()["markov"]["transitions"][0]["probabilities"]["b"] == 3 / 4


@pytest.mark.parametrize("separator", [",", "\n", "\t", None])
def test_labels_stay_distinct_and_whole(separator):
    labels = ["Paid Search", "Paid Social", "café", "cafè", "首页"]
    sequence = [labels[s] for s in chain(300, 5, 1, concentration=3)]
    data = separator.join(sequence).encode() if separator else sequence
    assert explain(data).reading.labels == list(mdlzip.fit(data).labels) == sorted(labels)


def test_symbols_that_occur_only_first_or_only_last():
    data = "X" + "ab" * 100 + "Z\n"
    model = mdlzip.fit(data)
    assert explain(data).reading.labels == list(model.labels) == ["X", "Z", "a", "b"]
    assert (model.predict("X")["a"], model.predict("b")["Z"]) == (1, 1 / 100)
    assert model.predict("Z") == model.predict([])


def test_fewer_symbols_than_the_order():
    model = mdlzip.fit(["a", "b"], order=5)
    assert (model.order, model.probabilities, model.predict("a")["b"]) == (5, {}, 1)
    assert len(model.sample(9, seed=0)) == 9
    assert "No sequence is longer" in str(explain("ab", order=5))


@pytest.mark.parametrize("spelling", ["t{}", "{}"])
def test_fifty_tokens_in_two_hundred(spelling):
    tokens = [spelling.format(t) for t in np.random.default_rng(0).permutation(200) % 50]
    for data in (tokens, " ".join(tokens), "\n".join(tokens)):
        explanation = explain(data)
        assert (len(explanation.reading.labels), explanation.winner.code) == (50, "stored")
        assert mdlzip.fit(data).order == 0


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (["a", "b", None, "a", "b", float("nan"), "a", "b"], {}),
        (pd.Series(["a", "b", None, "a", "b", None, "a", "b"], dtype="string"), {}),
        (pd.Series(["a", "b", None, "a", "b", None, "a", "b"], dtype="category"), {}),
        (np.ma.masked_equal(np.array(list("ab-ab-ab")), "-"), {}),
        ("t,s\n1,a\n2,b\n3,\n4,a\n5,b\n6,NA\n7,a\n8,b\n", {"column": "s"}),
    ],
)
def test_a_missing_value_breaks_the_sequence(data, options):
    assert mdlzip.fit(data, order=1, **options).probabilities == {("a",): {"b": 1}}
    assert "6 symbols in 3 sequences" in explain(data, **options).reading.description
    assert "2 missing values" in explain(data, **options).reading.description


def test_fair_bits_cost_a_bit_each_however_they_are_saved():
    bits = np.unpackbits(np.frombuffer(noise(500), np.uint8))
    for saved in (noise(500), bits.tobytes(), (bits + ord("0")).tobytes() + b"\n", bits):
        winner = mdlzip.explain(saved).winner
        assert (winner.code, winner.data_bits) == ("stored", 4000)


def test_python_labels_keep_their_types():
    values = chain(400, 3, 1)
    expected = mdlzip.fit(values)
    for data in (np.array(values), list(np.array(values)), pd.Series(values), iter(values)):
        model = mdlzip.fit(data)
        assert model.probabilities == expected.probabilities
        assert [type(label) for label in model.labels] == [int] * 3
    assert explain(np.array(values).reshape(20, 20)).reading.sequences == 20
    assert explain([1, "1"] * 9).reading.labels == ["1", "'1'"]


def test_prose_is_read_by_the_character_unless_tokens_are_asked_for():
    text = prose(3000).decode() + " naïve"
    assert explain(text).winner.symbols == "bytes"
    assert explain(text, symbols="tokens").winner.symbols == "tokens"
    assert mdlzip.fit(text).labels == tuple(sorted(set(text)))


def test_an_open_file_is_read():
    assert model_of(explain(io.StringIO(BASES))) == model_of(explain(BASES))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            SAMPLES / "clicks.csv",
            {"code": "kt"},
            "columns visit, page: name the sequence with --column",
        ),
        (SAMPLES / "clicks.csv", {"column": "pages"}, "no column 'pages': .* visit, page"),
        (SAMPLES / "clicks.csv", {"column": "page", "group": "page"}, "different columns"),
        (SAMPLES / "clicks.csv", {"column": "page", "symbols": "bits"}, "cannot be read as bits"),
        (str(SAMPLES / "coin.txt"), {}, "pass Path"),
        ("".join(f"{i // 4},{'ab'[i % 2]}\n" for i in range(40)), {}, "--column 2 --group 1"),
        ("v,p\n1,a\n,b\n2,a\n", {"column": "p", "group": "v"}, "row 2 of the data has no group"),
        ("v,p\n1,a\n1,b,c\n2,a\n", {"column": "p"}, "row 2 of the data has 3 cells"),
        ("a,b,a".encode("utf-16"), {}, "UTF-16"),
        (pd.DataFrame({"s": ["a"], "t": ["b"]}), {"code": "kt"}, "--column"),
        ([BASES[:99], BASES[99:]], {}, "for several sequences"),
        (["a", ["b"]], {}, "mixes labels and sequences"),
        ([[["a"]]], {}, "hashable"),
        ({"a", "b"}, {}, "a sequence is needed"),
        (7, {}, "a sequence is needed"),
        ("ab", {"symbols": "phrases"}, "unknown symbols"),
        ("ab", {"order": -1}, "order must be"),
    ],
)
def test_what_is_ambiguous_or_wrong_gets_a_message(data, options, message):
    for function in (mdlzip.explain, mdlzip.fit):
        with pytest.raises(MdlzipError, match=message):
            function(data, **options)


@pytest.mark.parametrize("twin", ["Café", "cafe\u0301", "café.", "ｃａｆé"])
def test_labels_that_look_alike_stay_apart_with_a_caution(twin):
    reading = explain(",".join(["café", "tea"] * 20 + [twin])).reading
    assert len(reading.labels) == 3
    assert "look alike" in reading.description
    assert "look alike" not in explain(",".join(["café", "tea"] * 20)).reading.description


def test_rows_that_are_not_numbers_are_counted():
    curve = (SAMPLES / "curve.csv").read_text()
    assert mdlzip.explain(curve + ",\n\n").reading.notes == []
    assert "4 unreadable rows" in mdlzip.explain(curve.replace("-", "~")).reading.description


def test_a_name_finds_a_header_that_its_form_does_not_show():
    assert mdlzip.fit("from,to\na,b\n", column="to").labels == ("b",)
    with pytest.raises(MdlzipError, match="no data"):
        explain("visit,page\n" + "1,\n" * 30, column="page")


def test_too_many_labels_late_in_a_file_fall_back_to_bytes():
    data = "sun\nrain\n" * 2000 + "".join(f"t{i}\n" for i in range(66_000))
    reading = mdlzip.explain(data, "stored", order=0).reading
    assert reading.view == "bytes"
    assert "65,536" in reading.description
