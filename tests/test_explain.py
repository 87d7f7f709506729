import json
import sys
from collections import Counter
from math import e, log2
from xml.etree import ElementTree

import numpy as np
import pytest
from sources import ROOT, chain, coin, noise, prose

import mdlzip
from mdlzip import MdlzipError
from mdlzip.analysis import explanation as explanation_module
from mdlzip.analysis import ranking
from mdlzip.analysis.inputs import reader
from mdlzip.analysis.report import plots
from mdlzip.cli.program import run

SAMPLES = ROOT / "corpora"
PARTS = ("code", "symbols", "order", "header_bits", "layout_bits", "model_bits", "data_bits")


def kept_files(explanation, folder):
    """What the files decode to, once each is seen to be exactly what its row says."""
    assert len(list(folder.iterdir())) == len(explanation.hypotheses)
    contents = set()
    for row in explanation.hypotheses:
        blob = (folder / f"{row.name}.mdlz").read_bytes()
        described = mdlzip.describe(blob)
        assert {part: described[part] for part in PARTS} == {p: getattr(row, p) for p in PARTS}
        assert row.encoded and row.total_bits == described["message_bits"]
        contents.add(mdlzip.decompress(blob))
    (content,) = contents
    return content


@pytest.mark.parametrize("name", ["coin.txt", "weather.txt", "gene.fasta", "curve.csv"])
def test_every_row_is_a_file_of_that_length(name, tmp_path):
    explanation = mdlzip.explain(SAMPLES / name, keep=tmp_path)
    assert kept_files(explanation, tmp_path) == (SAMPLES / name).read_bytes()
    totals = [row.total_bits for row in explanation.hypotheses]
    assert totals == sorted(totals)
    assert [row.odds for row in explanation.hypotheses] == [2.0 ** (totals[0] - t) for t in totals]


def test_kept_files_hold_the_extracted_sequences(tmp_path):
    sequences = [["a,b", 'say "x"', "NA", "two\nlines"], ["NA"], ["a,b", " padded "]]
    content = kept_files(mdlzip.explain(sequences, keep=tmp_path), tmp_path)
    assert mdlzip.fit(content, 1).probabilities == mdlzip.fit(sequences, 1).probabilities
    with pytest.raises(MdlzipError, match="exists"):
        mdlzip.explain(sequences, keep=tmp_path)
    mdlzip.explain(sequences, keep=tmp_path, force=True)


def test_every_code_that_takes_the_symbols_has_a_row():
    rows = mdlzip.explain(coin()).hypotheses
    assert {row.code for row in rows} == {
        *("stored", "markov", "mml", "huffman", "tree", "sorted", "kt", "nml", "ctw", "mix")
    }
    assert "copies" in [row.code for row in mdlzip.explain(coin(), "best").hypotheses]


def test_code_narrows_the_table_and_the_null_theory_stays():
    explanation = mdlzip.explain(SAMPLES / "weather.txt", "huffman")
    assert [row.code for row in explanation.hypotheses] == ["stored", "huffman"]
    assert explanation.markov_order == 1
    with pytest.raises(MdlzipError, match="order 2"):
        mdlzip.explain(coin(), "huffman", order=2)


def test_aic_and_bic_of_the_coin():
    (row,) = [row for row in mdlzip.explain(coin(), "markov").hypotheses if row.order == 0]
    assert row.aic_bits == pytest.approx(999.711 + log2(e), abs=1e-3)
    assert row.bic_bits == pytest.approx(999.711 + log2(1000) / 2, abs=1e-3)


def test_the_planted_tree_is_shown():
    explanation = mdlzip.explain(SAMPLES / "gene.fasta", ["tree", "kt"])
    leaves = {"".join(row["context"]) for row in explanation.as_dict()["tree"]["transitions"]}
    assert leaves == {"A", "C", "G", "AT", "CT", "GT", "TT"}
    assert "tree has 7 contexts" in str(explanation)
    assert "best Markov order is 2" in str(explanation)


def test_a_tie_goes_to_the_lower_number_whatever_was_asked_first():
    for codes in (["mml", "tree"], ["tree", "mml"]):
        explanation = mdlzip.explain(SAMPLES / "weather.txt", codes)
        assert [row.name for row in (explanation.winner, *explanation.ties)] == ["mml-1", "tree-1"]
        assert "ties with tree-1" in " ".join(str(explanation).split())


def test_on_a_large_input_far_rows_are_priced_and_slow_codes_left_out(monkeypatch):
    data = bytes(chain(3000, 4, 1))
    encoded = {row.name: row.total_bits for row in mdlzip.explain(data).hypotheses}
    monkeypatch.setattr(ranking, "ENCODE_ALL_SYMBOLS", 100)
    monkeypatch.setattr(explanation_module, "SLOW_CODES_SYMBOLS", 100)
    explanation = mdlzip.explain(data)
    assert explanation.winner.encoded and not explanation.hypotheses[-1].encoded
    for row in explanation.hypotheses:
        assert row.total_bits == pytest.approx(encoded[row.name], abs=64)
    assert "priced" in str(explanation)
    assert "--code" in explanation.left_out["ctw"]
    assert "ctw" in [row.code for row in mdlzip.explain(data, "ctw").hypotheses]


def test_a_file_longer_than_a_block_is_cut_at_a_line_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "DEFAULT_BLOCK_BYTES", 1001)
    explanation = mdlzip.explain(SAMPLES / "weather.txt", "kt", keep=tmp_path)
    content = kept_files(explanation, tmp_path)
    assert (SAMPLES / "weather.txt").read_bytes().startswith(content)
    assert explanation.reading.labels == ["cloud", "rain", "sun"]
    assert f"only its first {len(content):,} bytes" in explanation.reading.description


@pytest.mark.parametrize(
    ("data", "n"),
    [
        (b"", 0),
        (b"\n", 1),
        (b"a", 1),
        ("a" * 999, 999),
        ([], 0),
        (noise(64), 512),
        (prose(999), 999),
    ],
    ids=["empty", "newline", "one", "constant", "no labels", "noise", "prose"],
)
def test_any_input_gets_every_report(data, n, tmp_path):
    explanation = mdlzip.explain(data, keep=tmp_path)
    kept_files(explanation, tmp_path)
    assert json.loads(json.dumps(explanation.as_dict(), allow_nan=False))["reading"]["n"] == n
    assert f"The winner is {explanation.winner.code}" in str(explanation)
    assert ElementTree.fromstring(explanation._repr_html_()).find("table") is not None
    explanation.plot(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_labels_stay_text_in_every_report(tmp_path):
    labels = ["<b>", "$\\frac$", "\x1b[31m"]
    data = [labels[s] for s in chain(300, 3, 1)]
    explanation = mdlzip.explain(data, "tree")
    for shown in (explanation, mdlzip.fit(data)):
        assert "\x1b" not in str(shown) + shown._repr_html_()
        assert "<b>" in [cell.text for cell in ElementTree.fromstring(shown._repr_html_()).iter()]
    figure = explanation.plot(tmp_path / "plot.svg")
    assert "$\\frac$" in [text.get_text() for axes in figure.axes for text in axes.texts]
    ElementTree.parse(tmp_path / "plot.svg")


def test_a_plot_without_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(MdlzipError, match=r"mdlzip\[plot\]"):
        plots.check_can_plot("plot.png")


def test_the_command(tmp_path, capsys):
    weather, plot = str(SAMPLES / "weather.txt"), str(tmp_path / "plot.svg")
    assert run(["explain", weather, "--code", "markov", "--json", "--plot", plot]) == 0
    winner = json.loads(capsys.readouterr().out)["winner"]
    assert (winner["code"], winner["symbols"], winner["order"]) == ("markov", "tokens", 1)
    for arguments, message in [
        ([weather, "--plot", plot], "exists"),
        ([weather, "--plot", "plot.gif"], ".svg or .png"),
        ([weather, "--code", "poly"], "number"),
        ([str(SAMPLES / "clicks.csv"), "--code", "kt"], "visit, page"),
        ([str(tmp_path / "absent")], "No such file"),
    ]:
        assert run(["explain", *arguments]) != 0
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line


def test_the_planted_polynomial_is_shown_and_drawn():
    explanation = mdlzip.explain(SAMPLES / "curve.csv")
    assert (explanation.winner.code, explanation.winner.order) == ("poly", 3)
    polynomial = explanation.as_dict()["polynomial"]
    x = np.linspace(0, 8, 9)
    planted = np.polyval([0.5, -4, 6, 10], x)
    assert np.polyval(polynomial["coefficients"][::-1], x) == pytest.approx(planted, abs=1)
    assert polynomial["noise"] == pytest.approx(2, rel=0.2)
    assert "poly-0" in [row.name for row in explanation.hypotheses]
    assert len({row.layout_bits for row in explanation.hypotheses}) == 1
    assert "The polynomial of degree 3" in [a.get_title("left") for a in explanation.plot().axes]


def test_measurements_are_numbers_and_states_are_labels():
    rng = np.random.default_rng(0)
    parabola = (np.arange(400) - 150) ** 2 / 1000 + rng.normal(size=400)
    for data, options in [
        (parabola, {}),
        (np.where(np.arange(400) // 50 == 2, np.nan, parabola), {}),
        (parabola.round().astype(int), {}),
        ("".join(f"{y:.2f}\n" for y in parabola), {}),
        ("id,y\n" + "".join(f"r{i},{y:.2f}\n" for i, y in enumerate(parabola)), {"column": "y"}),
    ]:
        assert mdlzip.explain(data, **options).winner.name == "poly-2"
    states = chain(400, 3, 1)
    assert mdlzip.explain("\n".join(map(str, states)), "kt").winner.name == "kt-1"
    with pytest.raises(MdlzipError, match="columns day, state"):
        mdlzip.explain("day,state\n" + "".join(f"{i},{s}\n" for i, s in enumerate(states)), "kt")
    for data in (SAMPLES / "curve.csv", parabola):
        with pytest.raises(MdlzipError, match="put measurements in bins"):
            mdlzip.fit(data, code="kt")


@pytest.mark.parametrize("column", [None, "y"])
@pytest.mark.parametrize("odd", ["2.5.1", "about 3", "<0.1"])
def test_a_number_that_cannot_be_read_is_named(odd, column):
    ys = [odd if x == 7 else f"{x * x / 7:.2f}" for x in range(40)]
    table = "x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate(ys))
    notes = mdlzip.explain(table, column=column).as_dict()["reading"]["notes"]
    assert any(f"{odd!r} is not a number" in note for note in notes)


def test_each_order_is_shown_under_the_winning_code():
    explanation = mdlzip.explain(SAMPLES / "gene.fasta", ["markov", "tree"])
    assert [row.name for row in explanation.orders][:3] == ["tree-0", "tree-1", "tree-2"]
    assert "The two parts of tree" in [axes.get_title("left") for axes in explanation.plot().axes]
    assert "a tree only for those that matter" in " ".join(str(explanation).split())


def test_the_posterior_is_that_of_the_mixtures_formula():
    values = chain(60, 2, 1, seed=5, concentration=1)

    def kt_bits(order):
        counts, bits = Counter(), order + 2 * int(log2(order + 1)) + 1
        for i in range(order, len(values)):
            context = tuple(values[i - order : i])
            bits -= log2((counts[context, values[i]] + 0.5) / (counts[context] + 1))
            counts.update([context, (context, values[i])])
        return bits

    posterior = mdlzip.explain(values, "kt").posterior
    weights = np.array([2.0 ** -kt_bits(order) for order in posterior])
    assert len(posterior) > 2
    assert list(posterior.values()) == pytest.approx(weights / weights.sum(), rel=1e-3)


def test_the_rows_make_a_frame():
    explanation = mdlzip.explain(SAMPLES / "weather.txt", "kt")
    frame = explanation.to_frame()
    assert frame.total_bits.tolist() == [row.total_bits for row in explanation.hypotheses]
    assert frame.posterior.sum() == pytest.approx(1)


def test_plots_are_named_after_the_columns(tmp_path):
    clicks = mdlzip.explain(SAMPLES / "clicks.csv", "kt", column="page", group="visit")
    (heat,) = [axes for axes in clicks.plot(tmp_path / "plot.pdf").axes if axes.images]
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    assert heat.get_xlabel() == "next page"
    assert np.asarray(heat.images[0].get_array()).sum(axis=1) == pytest.approx(1)
    figure = mdlzip.explain({"age": range(30), "cost $": np.arange(30) / 7}).plot()
    assert ("age", "cost $") in [(axes.get_xlabel(), axes.get_ylabel()) for axes in figure.axes]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_what_is_made_from_a_private_file_is_private(tmp_path):
    (source := tmp_path / "private.txt").write_text("sun\nrain\n" * 20)
    source.chmod(0o600)
    mdlzip.explain(source, "kt", keep=tmp_path).plot(tmp_path / "plot.svg")
    mdlzip.fit(source).save(tmp_path / "model.json")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
