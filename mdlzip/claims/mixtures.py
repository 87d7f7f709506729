"""Claims about Bayesian mixtures."""

from math import log2

import numpy as np

from mdlzip.arrays import as_array
from mdlzip.claims import grid
from mdlzip.claims.claim import Chart, Check, Evidence, claim
from mdlzip.claims.coding import excess_chart
from mdlzip.claims.lab import Lab, packed
from mdlzip.claims.textbook import SECOND_ORDER
from mdlzip.claims.theory import (
    CODER,
    FLOATS,
    coded,
    jeffreys_bits,
    likelihood_bits,
    rounding_bits,
    transitions,
)

_DEPTH = 6
# Each tree's leaves, with the oldest symbol first.
_TREES = {
    "no context": [b""],
    "3 leaves": [b"\1", b"\1\0", b"\0\0"],
    "16 leaves": [bytes(context) for context in np.ndindex(2, 2, 2, 2)],
}


@claim("The prequential code equals the Bayesian mixture.", any_data=True)
def prequential(lab: Lab) -> Evidence:
    ((name, data),) = lab.inputs({"three symbols": lab.chain(1000, SECOND_ORDER)}).items()
    orders, predictions, files = range(3), [], []
    for k in orders:
        file, fit = lab.write_priced(data, "kt", k)
        bits = jeffreys_bits(data, k)
        floats = FLOATS * (1 + bits / 1000)
        predictions.append(
            Check.near(f"{name}, order {k}: predictions", bits, fit.data_bits, floats)
        )
        files.append(coded(f"{name}, order {k}: file", bits, file.data_bits, len(data)))
    tolerance = (
        "The product of the predictions must equal the integral over Jeffreys' prior, but for "
        f"floating point. {CODER}"
    )
    chart = excess_chart([f"order {k}" for k in orders], files, "the mixture")
    return Evidence(predictions + files, tolerance, chart)


@claim(
    "A mixture is no longer than the two-part code over the same hypotheses and prior, rounding "
    "aside.",
    any_data=True,
)
def mixture(lab: Lab) -> Evidence:
    seeded = {f"{n} flips": packed(lab.independent(n, [0.7, 0.3])) for n in (16, 128, 1024)}
    inputs, checks = lab.inputs(seeded, most_bytes=512), []
    savings: dict[str, list[float]] = {"before rounding": [], "as files": []}
    for name, data in inputs.items():
        flips = np.unpackbits(as_array(data)).tolist()
        two_part, mixed = grid.write_two_part(lab, flips), grid.write_mixture(lab, flips)
        ending = 2 + rounding_bits(len(flips))
        checks += [
            Check.at_most(f"{name}: before rounding", two_part.ideal, mixed.ideal, 0.01),
            Check.at_most(f"{name}: as files", two_part.file, mixed.file, ending),
        ]
        savings["before rounding"].append(two_part.ideal - mixed.ideal)
        savings["as files"].append(two_part.file - mixed.file)
    chart = Chart("", "bits the mixture saves", list(inputs), savings, {"bound": [0] * len(inputs)})
    tolerance = (
        f"Both messages use {len(grid.BIASES)} equally likely coins, and the two-part length is "
        f"the prediction. 0.01 bits is for probabilities of 24 binary digits. {CODER}"
    )
    return Evidence(checks, tolerance, chart)


@claim("CTW stays within its bound.", any_data=True)
def ctw_bound(lab: Lab) -> Evidence:
    three_leaves = [[0.5, 0.5], [0.9, 0.1], [0.2, 0.8], [0.9, 0.1]]
    seeded = {"a source of 3 leaves": packed(lab.chain(2000, three_leaves))}
    ((name, data),) = lab.inputs(seeded, most_bytes=4096).items()
    bits = np.unpackbits(as_array(data)).tobytes()
    coded_bits = lab.write(data, "ctw", _DEPTH, "bits").data_bits - _DEPTH
    rows, n, checks = transitions(bits, _DEPTH), len(bits) - _DEPTH, []
    for tree, leaves in _TREES.items():
        best_bits = sum(
            likelihood_bits(
                sum(row.get(bit, 0) for context, row in rows.items() if context.endswith(leaf))
                for bit in (0, 1)
            )
            for leaf in leaves
        )
        bound = best_bits + _redundancy_bound(len(leaves), n)
        checks.append(Check.at_most(f"{name}, against {tree}", bound, coded_bits, rounding_bits(n)))
    tolerance = (
        "The bound is the tree's best likelihood plus Γ(S) + |S| γ(n/|S|) + 2, for every sequence. "
        f"Only the coder's rounding is added. The first {_DEPTH} bits serve as the past."
    )
    file, bounds = [coded_bits] * len(checks), [check.predicted for check in checks]
    chart = Chart("tree S", "bits", list(_TREES), {"ctw": file}, {"the bound from S": bounds})
    return Evidence(checks, tolerance, chart)


def _redundancy_bound(leaves: int, n: int) -> float:
    """For a tree whose leaves all lie above the full depth."""
    each = n / leaves
    return 2 * leaves - 1 + leaves * (each if each < 1 else log2(each) / 2 + 1) + 2
