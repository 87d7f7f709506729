"""Claims that the shortest description of a table finds what was planted in it."""

import numpy as np

from mdlzip.analysis.explanation import explain
from mdlzip.arrays import Integers
from mdlzip.claims.claim import Chart, Evidence, claim
from mdlzip.claims.lab import Lab, Written
from mdlzip.claims.theory import usually
from mdlzip.codes.mixture import Mixture
from mdlzip.coding.symbols import Shape

_TRIALS, _ROWS, _COLUMNS = 20, 500, 6


@claim("The true number of classes is recovered.")
def classes(lab: Lab) -> Evidence:
    planted = [1, 2, 3, 4]
    found = [[_classes_in(lab, count) for _ in range(_TRIALS)] for count in planted]
    checks = [
        usually(f"samples that give {count}", [f == count for f in counts], miss_chance=0.05)
        for count, counts in zip(planted, found, strict=True)
    ]
    means = {"mixture": np.mean(found, axis=1).tolist()}
    chart = Chart("planted classes", "mean number found", planted, means, {"the truth": planted})
    return Evidence(checks, "Noise can mimic a class. The counts allow for 1 sample in 20.", chart)


def _classes_in(lab: Lab, planted: int) -> int:
    """As the file says. The classes are normal, and six deviations apart."""
    numbers = lab.rng.normal(6 * lab.rng.integers(planted, size=_ROWS))
    written = lab.write("".join(f"{y:.2f}\n" for y in numbers).encode(), "mixture", view="numbers")
    source = written.reader_at(written.field("form").start_bit)
    return len(Mixture.read(source, Shape.single(_ROWS, 0)).shares)


@claim("The arcs of a Bayesian network are recovered, but for their direction.")
def arcs(lab: Lab) -> Evidence:
    planted, checks, means = [0, 3, 5], [], []
    for count in planted:
        trials = [_arcs_in(lab, count) for _ in range(_TRIALS)]
        exact = [found == true for found, true in trials]
        checks.append(usually(f"tables that give just their {count} arcs", exact, miss_chance=0.05))
        means.append(float(np.mean([len(found) for found, _ in trials])))
    chart = Chart(
        "planted arcs", "mean number found", planted, {"network": means}, {"the truth": planted}
    )
    return Evidence(checks, "Noise can mimic an arc. The counts allow for 1 table in 20.", chart)


def _arcs_in(lab: Lab, planted: int) -> tuple[set[frozenset[int]], set[frozenset[int]]]:
    """Those in the file, and the true ones. A child copies its parent 7 times in 10."""
    cells: Integers = lab.rng.integers(3, size=(_COLUMNS, _ROWS))
    order, true = lab.rng.permutation(_COLUMNS).tolist(), set()
    for place in range(1, planted + 1):
        parent, child = order[lab.rng.integers(place)], order[place]
        cells[child] = np.where(lab.rng.random(_ROWS) < 0.7, cells[parent], cells[child])
        true.add(frozenset((parent, child)))
    rows = ["uvwxyz", *("".join("abc"[cell] for cell in row) for row in cells.T)]
    text = "".join(",".join(row) + "\n" for row in rows).encode()
    message = explain(text, "network", header=True).winner.message
    assert message
    return _sent_arcs(lab.decode(message, text)), true


def _sent_arcs(written: Written) -> set[frozenset[int]]:
    """The splitter's column 0 tells the header from the rows."""
    leaves = written.decoded.outline.children
    return {
        frozenset((p - 1, leaf.column - 1)) for leaf in leaves if leaf.column for p in leaf.given
    }
