"""Each claim holds, and fails once the product is broken in the way that it should notice."""

import json
from math import comb, log2

import pytest
from sources import noise, prose

import mdlzip
from mdlzip import claims
from mdlzip.claims import CLAIMS, coding, grid, report, theory
from mdlzip.claims.lab import Lab
from mdlzip.cli import verify as cli
from mdlzip.cli.program import run
from mdlzip.codes import contexts
from mdlzip.codes.ar import Ar
from mdlzip.codes.hmm import Hmm
from mdlzip.codes.kt import Kt
from mdlzip.codes.markov import Markov
from mdlzip.codes.poly import Poly
from mdlzip.codes.segments import Segmented
from mdlzip.codes.stored import Stored
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.registry import CODES

BY_NAME = {claim.name: claim for claim in CLAIMS}


def outcome_of(name, data=None):
    return BY_NAME[name].test(1, Lab((0, 1), data))


def impersonate(code, by):
    return lambda patch: patch.setitem(vars(CODES[code]), "home", CODES[by].home)


def pad_the_data(code, bits):
    def sabotage(patch):
        encode, decode = code.encode, code.decode
        patch.setattr(code, "encode", lambda s, x, out: (out.uint(0, bits), encode(s, x, out)))
        patch.setattr(code, "decode", lambda s, at, shape: at.skip(bits) or decode(s, at, shape))

    return sabotage


def force_the_order(code, order):
    def sabotage(patch):
        fit = code.fit
        patch.setattr(code, "fit", lambda symbols, *_: fit(symbols, order))

    return sabotage


def lengthen_elias_words(patch):
    write, read = BitWriter.gamma, BitReader.gamma
    patch.setattr(BitWriter, "gamma", lambda out, k: (out.uint(0, 1), write(out, k)))
    natural = BitWriter.natural  # It writes its own Elias word, in one go.
    patch.setattr(BitWriter, "natural", lambda out, k: (out.uint(0, 1), natural(out, k)))
    patch.setattr(BitReader, "gamma", lambda source, most: source.skip(1) or read(source, most))


def hide_data_among_the_fields(patch):
    decode = Stored.decode

    def hiding(self, source, shape):
        start, source.part = source.position, "header"
        source.field("hidden")
        source.position, source.part = start + 2, "data"
        source.field("data")
        source.position = start
        return decode(self, source, shape)

    patch.setattr(Stored, "decode", hiding)


def distort_theta(distortion):
    def sabotage(patch):
        encode, decode = contexts.encode, contexts.decode
        patch.setattr(contexts, "encode", lambda *a: encode(*a[:-2], distortion(a[-2]), a[-1]))
        patch.setattr(contexts, "decode", lambda *a: decode(*a[:-2], distortion(a[-2]), a[-1]))

    return sabotage


SABOTAGE = {
    "elias": lengthen_elias_words,
    "kraft": hide_data_among_the_fields,
    "arithmetic": pad_the_data(Markov, 4),
    "huffman": impersonate("huffman", by="stored"),
    "divergence": distort_theta(lambda theta: theta + 20_000),
    "two_part": distort_theta(lambda theta: theta + 200),
    "no_hypercompression": hide_data_among_the_fields,
    "fair_coin": pad_the_data(Stored, 16),
    "consistency": force_the_order(Kt, 3),
    "redundancy": impersonate("kt", by="markov"),
    "minimax": impersonate("nml", by="kt"),
    "prequential": impersonate("kt", by="mml"),
    "mixture": lambda patch: patch.setattr(grid, "_posterior_mean", lambda *_: 0.6),
    "ctw_bound": impersonate("ctw", by="kt"),
    "degree": force_the_order(Poly, 3),
    "classes": lambda patch: patch.setattr("mdlzip.codes.mixture.fitting.MAX_CLASSES", 2),
    "arcs": lambda patch: patch.setattr("mdlzip.analysis.tables.families.MAX_FEATURES", 0),
    "lags": force_the_order(Ar, 1),
    "changes": force_the_order(Segmented, 0),
    "states": force_the_order(Hmm, 2),
}


@pytest.mark.parametrize("name", BY_NAME)
def test_a_broken_claim_fails_by_measurement(name, monkeypatch):
    SABOTAGE[name](monkeypatch)
    outcome = outcome_of(name)
    assert not outcome.holds and outcome.error is None
    assert "FAILS" in report.as_text(outcome)


def test_the_divergence_is_drawn_down_to_zero_at_the_truth():
    chart = outcome_of("divergence").evidence.chart
    assert chart.predicted["D(p‖q)"][chart.predicted_x.index(0.3)] == pytest.approx(0)
    assert chart.measured["files"][chart.x.index(0.3)] == 0


def test_kt_pays_for_no_order_against_nml():
    """Its regret on 8 equal bits is −log(15!! / 16!!), and it is below NML's in the middle."""
    worst = outcome_of("minimax").evidence.chart.measured
    assert worst["kt"][0] == pytest.approx(16 - log2(comb(16, 8)))
    assert worst["kt"][4] < worst["nml"][4] < worst["kt"][0]


def test_each_biased_coin_is_predicted_by_its_own_formula():
    predicted = {
        check.subject: check.predicted for check in outcome_of("fair_coin").evidence.checks
    }
    found = [predicted[f"bits, a biased coin in {code}"] for code in ("nml", "kt", "markov")]
    assert found == pytest.approx([1005.044, 1006.020, 1010.711], abs=0.001)


def test_every_claim_holds_and_is_drawn(tmp_path, capsys):
    assert run(["verify", "--json", "--seed", "3", "--plot", str(tmp_path / "new")]) == 0
    found = json.loads(capsys.readouterr().out)["claims"]
    assert [claim["name"] for claim in found if claim["holds"]] == list(SABOTAGE)
    assert all(claim["files"] and claim["checks"] and claim["tolerance"] for claim in found)
    assert {path.stem for path in (tmp_path / "new").glob("*.png")} == set(SABOTAGE)
    assert run(["verify", "--plot", str(tmp_path / "new")]) == 1
    assert "use -f" in capsys.readouterr().err


@pytest.mark.parametrize(
    "data", [b"x", b"ab", b"\0" * 999, b"a" * 5000 + b"b", noise(600), prose(5000)], ids=len
)
def test_the_claims_for_any_data_hold_on_a_users_file(data):
    outcomes = list(claims.verify(data=data))
    assert [outcome.number for outcome in outcomes if outcome.holds] == [3, 4, 6, 12, 13, 14]


def test_a_failure_gives_a_non_zero_exit(tmp_path, monkeypatch, capsys):
    (tmp_path / "text").write_bytes(prose(300))
    monkeypatch.setattr(cli, "MAX_FILE_BYTES", 100)
    SABOTAGE["arithmetic"](monkeypatch)
    assert run(["verify", str(tmp_path / "text")]) == 1
    said = capsys.readouterr()
    assert " 3. FAILS" in said.out and " 4. holds" in said.out
    assert "first 100 bytes" in said.err and "arithmetic" in said.err


@pytest.mark.parametrize(
    ("data", "cause"), [(mdlzip.compress(b"abc"), "mdlzip -t"), (b"", "empty")]
)
def test_files_that_are_refused(tmp_path, capsys, data, cause):
    (tmp_path / "file").write_bytes(data)
    assert run(["verify", str(tmp_path / "file")]) == 1
    assert cause in capsys.readouterr().err


def test_a_file_that_decodes_wrongly_fails_its_claim(monkeypatch):
    decode = Markov.decode
    monkeypatch.setattr(Markov, "decode", lambda *given: decode(*given)[::-1].copy())
    outcome = outcome_of("arithmetic")
    assert not outcome.holds and "did not decode" in report.as_text(outcome)


def test_constriction_notices_a_coder_that_only_agrees_with_itself(monkeypatch):
    pytest.importorskip("constriction")
    distort_theta(lambda theta: 100 * theta + 1)(monkeypatch)
    failed = [c.subject for c in outcome_of("arithmetic").evidence.checks if not c.holds]
    assert failed and all("constriction" in subject for subject in failed)


def test_a_missing_constriction_is_reported(monkeypatch):
    monkeypatch.setattr(coding, "find_spec", lambda name: None)
    outcome = outcome_of("arithmetic")
    assert "constriction is not installed" in report.as_text(outcome)
    assert report.as_dict(outcome)["not_run"] and "not run" in report.summary([outcome])


@pytest.mark.parametrize(("trials", "chance"), [(20, 0.01), (60, 0.05), (1000, 0.5)])
def test_the_binomial_allowance_is_the_least_that_is_safe(trials, chance):
    def beyond(most):
        events = range(most + 1, trials + 1)
        return sum(comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in events)

    most = theory.most_events(trials, chance)
    assert beyond(most) < theory.FALSE_FAILURE <= beyond(most - 1)
