"""Claims about code words as such."""

from itertools import pairwise
from math import floor, log2

from mdlzip.claims.claim import Chart, Check, Evidence, claim
from mdlzip.claims.lab import Lab, require_decoded
from mdlzip.coding.bits import BitWriter
from mdlzip.limits import MAX_ORDER

# The codes of the literature that take any symbols, and all 256 strings of eight bits.
TEXTBOOK_CODES = ("stored", "markov", "mml", "huffman", "tree", "kt", "nml", "ctw")
OCTETS = [bytes([byte]) for byte in range(256)]


@claim("An integer k costs 2⌊log k⌋ + 1 bits.")
def elias(lab: Lab) -> Evidence:
    small = list(range(1, MAX_ORDER + 2))
    in_files = [lab.write(b"ab" * 40, "kt", k - 1).field("order").bits for k in small]
    checks = [
        Check.near(
            f"order fields for k = 1 to {small[-1]} that differ",
            0,
            sum(bits != _elias_bits(k) for k, bits in zip(small, in_files, strict=True)),
        )
    ]
    for k in (1, 1023, 1024, int(lab.rng.integers(10**6, 10**9))):
        out = BitWriter()
        out.gamma(k)
        source = lab.write_bare(out)
        require_decoded(source.gamma(k) == k, "an Elias word")
        checks.append(Check.near(f"bits for k = {k:,}", _elias_bits(k), source.position))
    formula = {"2⌊log k⌋ + 1": [_elias_bits(k) for k in small]}
    chart = Chart("k", "bits", small, {"in a file": in_files}, formula)
    return Evidence(checks, "None, since these are whole numbers of bits.", chart)


@claim("Messages satisfy Kraft's inequality.")
def kraft(lab: Lab) -> Evidence:
    files = {c: [lab.write(octet, c, view="bits") for octet in OCTETS] for c in TEXTBOOK_CODES}
    sums = {code: sum(2.0**-file.bits for file in files[code]) for code in files}
    checks = [Check.at_most(f"Σ 2^−L over 8-bit strings, {c}", 1, sums[c]) for c in sums]

    others = [lab.write(b"abracadabra"[:n], code) for n in range(12) for code in TEXTBOOK_CODES]
    messages = sorted(file.message.to01() for group in (*files.values(), others) for file in group)
    prefixes = sum(longer.startswith(shorter) for shorter, longer in pairwise(messages))
    checks.append(Check.near(f"prefixes among {len(messages):,} messages", 0, prefixes))
    chart = Chart(
        "code", "Σ 2^−L", list(sums), {"files": list(sums.values())}, {"bound": [1] * len(sums)}
    )
    tolerance = (
        "None. L leaves out the message's own fields, which would only make the sums smaller."
    )
    return Evidence(checks, tolerance, chart)


def _elias_bits(k: int) -> int:
    return 2 * floor(log2(k)) + 1
