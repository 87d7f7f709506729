"""Claims that the shortest description finds the truth."""

import numpy as np
from numpy.polynomial import Chebyshev

from mdlzip.claims.claim import Chart, Evidence, claim
from mdlzip.claims.lab import Lab
from mdlzip.claims.textbook import SECOND_ORDER
from mdlzip.claims.theory import usually


@claim("The chosen order converges to the true one as n grows, while maximum likelihood overfits.")
def consistency(lab: Lab) -> Evidence:
    sizes, true_order, highest = [30, 100, 300, 1000, 3000, 10_000], 2, 5
    chains = [lab.chain(sizes[-1], SECOND_ORDER) for _ in range(20)]

    def likeliest_order(data: bytes) -> int:
        return min(range(highest + 1), key=lambda k: lab.write(data, "markov", k).data_bits)

    chosen = {
        code: [[lab.write(data[:n], code).decoded.outline.order for data in chains] for n in sizes]
        for code in ("markov", "kt")
    }
    checks = [
        usually(
            f"chains of {n:,} where {code} finds order {true_order}",
            [order == true_order for order in orders],
            miss_chance=0.01,
        )
        for code in chosen
        for n, orders in zip(sizes[-2:], chosen[code][-2:], strict=True)
    ]
    chosen["likelihood alone"] = [[likeliest_order(data[:n]) for data in chains] for n in sizes]
    overfits = [order == highest for order in chosen["likelihood alone"][-1]]
    checks.append(usually(f"where likelihood takes the top order, {highest}", overfits, 0.01))

    means = {name: np.mean(np.array(orders), axis=1).tolist() for name, orders in chosen.items()}
    truth = {"the true order": [true_order] * len(sizes)}
    chart = Chart("n", "mean order chosen", sizes, means, truth, log_x=True)
    tolerance = (
        "A finite sample can mislead. The counts allow for 1 chain in 100, though at these "
        "lengths a wrong order is typically over 40 bits behind."
    )
    return Evidence(checks, tolerance, chart)


@claim("The true degree of a polynomial is recovered.")
def degree(lab: Lab) -> Evidence:
    planted = [0, 1, 2, 3, 5]
    found = [
        [lab.write(_table(lab, d), "poly", view="numbers").decoded.outline.order for _ in range(25)]
        for d in planted
    ]
    checks = [
        usually(f"noisy tables that give degree {d}", [f == d for f in degrees], miss_chance=0.05)
        for d, degrees in zip(planted, found, strict=True)
    ]
    means = {"poly": np.mean(np.array(found), axis=1).tolist()}
    chart = Chart("planted degree", "mean degree found", planted, means, {"the truth": planted})
    tolerance = "Noise can mimic one more term. The counts allow for that in 1 table in 20."
    return Evidence(checks, tolerance, chart)


def _table(lab: Lab, planted: int) -> bytes:
    """200 rows of x and y. Each term of the curve is at least twice the size of the noise."""
    terms = lab.rng.uniform(2, 5, planted + 1) * lab.rng.choice([-1, 1], planted + 1)
    x = np.arange(200)
    y = Chebyshev(terms, domain=[0, x[-1]])(x) + lab.rng.normal(size=len(x))
    return "".join(f"{a},{b:.2f}\n" for a, b in zip(x, y, strict=True)).encode()
