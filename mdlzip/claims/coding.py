"""Claims about coding with a known distribution."""

from collections import Counter
from importlib.util import find_spec
from math import log, sqrt

import numpy as np

from mdlzip.arrays import Floats, Integers, as_array
from mdlzip.claims.claim import Chart, Check, Evidence, claim
from mdlzip.claims.lab import Lab, Written
from mdlzip.claims.theory import CODER, FALSE_FAILURE, FLOATS, coded, likelihood_bits, rounding_bits
from mdlzip.codes.interface import Fit
from mdlzip.codes.markov import Markov


def _sources(lab: Lab, n: int) -> dict[str, bytes]:
    zipf = 1 / np.arange(1, 201)
    return {
        "a coin of 1 in 20": lab.independent(n, [0.95, 0.05]),
        "½, ¼, ⅛, ⅛": lab.shuffled([n // 2, n // 4, n // 8, n // 8]),
        "a die": lab.independent(n, [1 / 6] * 6),
        "Zipf's law": lab.independent(n, zipf / zipf.sum()),
    }


@claim(
    "Arithmetic coding is within 2 bits and its rounding of −log P, and constriction decodes the "
    "stream independently.",
    any_data=True,
)
def arithmetic(lab: Lab) -> Evidence:
    inputs, independent = lab.inputs(_sources(lab, 1000)), find_spec("constriction")
    lengths, decodings = [], []
    for name, data in inputs.items():
        # At order 0, the θ that markov sends is the counts over n, exactly.
        file = lab.write(data, "markov", 0)
        _, values, counts = np.unique(as_array(data), return_inverse=True, return_counts=True)
        ideal_bits = likelihood_bits(counts.tolist())
        lengths.append(coded(f"bits, {name}", ideal_bits, file.data_bits, len(data)))
        if independent and len(counts) > 1:  # One symbol leaves no stream.
            agreed = int((_decode_with_constriction(file, counts) == values).sum())
            decodings.append(Check.near(f"symbols from constriction, {name}", len(data), agreed))
    absent = None if independent else "the independent decoding: constriction is not installed"
    chart = excess_chart(list(inputs), lengths, "−log P")
    return Evidence(lengths + decodings, CODER, chart, absent)


def excess_chart(names: list[str], checks: list[Check], prediction: str) -> Chart:
    """How far each measured length lies above its prediction, and how far it may."""
    measured = [check.measured - check.predicted for check in checks]
    allowed = [check.high - check.predicted for check in checks]
    lines = {"most allowed": allowed, prediction: [0.0] * len(checks)}
    return Chart("", f"bits above {prediction}", names, {"files": measured}, lines)


def _decode_with_constriction(file: Written, counts: Integers) -> Integers:
    """Decode the file's stream with the intervals that docs/format.md gives for weights."""
    import constriction

    n, m = int(counts.sum()), len(counts)
    stops = counts.cumsum() * (2**24 - m) // n + np.arange(1, m + 1)
    # Given one less than each of its frequencies, Categorical reproduces them exactly.
    model = constriction.stream.model.Categorical(np.diff(stops, prepend=0) - 1.0, perfect=False)
    decoder = constriction.stream.queue.RangeDecoder(
        file.reader_at(file.field("data").start_bit).words()
    )
    try:
        return decoder.decode(model, n)
    except AssertionError:  # Its way of saying that no encoder could have written this.
        return np.full(n, -1)


@claim("Huffman's words average between H and H + 1.", any_data=True)
def huffman(lab: Lab) -> Evidence:
    inputs, checks = lab.inputs(_sources(lab, 10_000)), []
    for name, data in inputs.items():
        entropy = likelihood_bits(Counter(data).values()) / len(data)
        mean = lab.write(data, "huffman").data_bits / len(data)
        checks.append(Check(f"bits a symbol, {name}", entropy, mean, entropy - FLOATS, entropy + 1))
    tolerance = "None. H is the entropy of the file's own frequencies, so the bounds are certain."
    return Evidence(checks, tolerance, excess_chart(list(inputs), checks, "H"))


@claim("Coding with the wrong distribution costs the Kullback–Leibler divergence.")
def divergence(lab: Lab) -> Evidence:
    n, true_heads, guesses = 1_000_000, 0.3, [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8]
    p = np.array([1 - true_heads, true_heads])
    data = lab.independent(n, p)
    bits = {heads: _bits_under(lab, data, np.array([1 - heads, heads])) for heads in guesses}
    extra, checks = [(bits[heads] - bits[true_heads]) / n for heads in guesses], []
    for heads, measured in zip(guesses, extra, strict=True):
        if heads == true_heads:  # The file that the others are measured against.
            continue
        ratios = np.log2(p / [1 - heads, heads])
        sampling = float(np.ptp(ratios)) * sqrt(log(2 / FALSE_FAILURE) / (2 * n))
        checks.append(
            Check.near(
                f"extra bits a flip, p = {true_heads} as q = {heads}",
                float(p @ ratios),
                measured,
                sampling + (2 + rounding_bits(n)) / n,
            )
        )
    q = np.arange(5, 81) / 100
    curve = {"D(p‖q)": (np.log2(p / np.column_stack((1 - q, q))) @ p).tolist()}
    label = f"q, where p = {true_heads}"
    chart = Chart(
        label, "extra bits a flip", guesses, {"files": extra}, curve, predicted_x=q.tolist()
    )
    tolerance = (
        f"Hoeffding's bound on the mean of {n:,} flips, which chance exceeds less than once in "
        f"{1 / FALSE_FAILURE:,.0f} runs, and the coder's rounding."
    )
    return Evidence(checks, tolerance, chart)


def _bits_under(lab: Lab, data: bytes, distribution: Floats) -> int:
    theta = np.rint(distribution * len(data)).astype(np.uint32).reshape(1, -1)
    return lab.write_with(data, "markov", Fit(Markov(0, theta), 0, 0)).data_bits
