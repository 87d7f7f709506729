"""Claims about regret: the bits that a code spends beyond the best θ in hindsight."""

from math import log2, sqrt

import numpy as np

from mdlzip.claims.claim import Chart, Check, Evidence, claim
from mdlzip.claims.lab import Lab
from mdlzip.claims.theory import CODER, FLOATS, coded, likelihood_bits, shtarkov_bits
from mdlzip.claims.words import OCTETS, TEXTBOOK_CODES
from mdlzip.codes.starts import Chain
from mdlzip.registry import CODES

_SLOPES = {"markov": 1.0, "mml": 0.5, "kt": 0.5, "nml": 0.5}
_BOUNDED_BITS = 0.4  # How far the rest of a parameter's cost may drift between two lengths.
_ORDER_BITS = 1  # The Elias word for order 0.


@claim(
    "Redundancy grows as log n a parameter for markov, and as ½ log n for mml, kt and nml, "
    "which is BIC."
)
def redundancy(lab: Lab) -> Evidence:
    # The frequencies follow no pattern that a code could use to state them more cheaply.
    weights = 0.2 + np.arange(64) ** 2 * sqrt(2) % 1
    cumulative, sizes = weights.cumsum() / weights.sum(), [1 << power for power in range(12, 17)]
    parameters, doublings = len(weights) - 1, log2(sizes[-1] / sizes[0])
    counts = [np.diff(np.rint(n * cumulative).astype(int), prepend=0).tolist() for n in sizes]
    growth, checks = {}, []
    for code, predicted in _SLOPES.items():
        priced = [lab.write_priced(lab.shuffled(row), code, 0) for row in counts]
        regrets = growth[code] = [
            (fit.bits - likelihood_bits(row)) / parameters
            for (_, fit), row in zip(priced, counts, strict=True)
        ]
        slope = (regrets[-1] - regrets[0]) / doublings
        checks.append(Check.near(f"slope of {code}", predicted, slope, _BOUNDED_BITS / doublings))
        for n, (file, fit) in ((sizes[0], priced[0]), (sizes[-1], priced[-1])):
            checks.append(coded(f"  its file of {n:,} symbols", fit.bits, file.bits, n))
    lines = {
        "slope 1": [growth["markov"][0] + log2(n / sizes[0]) for n in sizes],
        "slope ½": [growth["nml"][0] + log2(n / sizes[0]) / 2 for n in sizes],
    }
    chart = Chart("n", "regret, in bits a parameter", sizes, growth, lines, log_x=True)
    tolerance = (
        f"A slope is bits a parameter for each doubling of n, from {sizes[0]:,} to {sizes[-1]:,} "
        f"with {parameters} parameters, before rounding. The frequencies are fixed, so chance "
        f"plays no part. The theory leaves out bounded terms, which get {_BOUNDED_BITS} bits a "
        f"parameter. {CODER}"
    )
    return Evidence(checks, tolerance, chart)


@claim(
    "On bits, over all strings of one length and before rounding, NML's regret is constant and no "
    "other code's worst case is smaller."
)
def minimax(lab: Lab) -> Evidence:
    ones = [octet[0].bit_count() for octet in OCTETS]
    best_bits = [likelihood_bits([count, 8 - count]) for count in ones]
    complexity = shtarkov_bits(8)
    regrets, excess = {}, []
    for code in TEXTBOOK_CODES:
        # NML is for order 0, and names no order. So its rivals are given it, and do not pay for it.
        chain = issubclass(CODES[code].load(), Chain)
        priced = [lab.write_priced(octet, code, 0 if chain else None, "bits") for octet in OCTETS]
        lengths = [fit.bits - (_ORDER_BITS if chain else 0) for _, fit in priced]
        regrets[code] = [bits - best for bits, best in zip(lengths, best_bits, strict=True)]
        excess += [file.bits - fit.bits for file, fit in priced]
    checks = [
        Check.near("least regret of nml, 8 bits", complexity, min(regrets["nml"]), FLOATS),
        Check.near("worst regret of nml", complexity, max(regrets["nml"]), FLOATS),
        *(
            Check.at_least(f"worst regret of {code}", complexity, max(regrets[code]), FLOATS)
            for code in TEXTBOOK_CODES
            if code != "nml"
        ),
        coded("least that writing a file adds", 0, min(excess), 8),
        coded("most that writing a file adds", 0, max(excess), 8),
    ]
    worst = {
        code: [max(r for r, k in zip(regrets[code], ones, strict=True) if k == c) for c in range(9)]
        for code in ("nml", "kt", "markov", "stored")
    }
    line = {"log C(2, 8)": [complexity] * 9}
    chart = Chart("ones among 8 bits", "worst regret, in bits", range(9), worst, line)
    tolerance = (
        "Regrets are before rounding, and exact. All are at order 0, without the bit in which a "
        f"chain or tree says so, since nml has none. {CODER}"
    )
    return Evidence(checks, tolerance, chart)
