"""Claims about the textbook's two-part code, and about what it cannot compress."""

from math import ceil, floor, log2, nan

from mdlzip.claims.claim import Chart, Check, Evidence, claim
from mdlzip.claims.coding import excess_chart
from mdlzip.claims.lab import Lab, Written
from mdlzip.claims.theory import (
    CODER,
    FALSE_FAILURE,
    coded,
    jeffreys_bits,
    likelihood_bits,
    most_events,
    shtarkov_bits,
    transitions,
    usually,
)
from mdlzip.codes.markov import Markov
from mdlzip.coding.symbols import Shape

# Three symbols, each of which tends to repeat the last but one.
SECOND_ORDER = [
    [0.7 if s == older else 0.15 for s in range(3)] for older in (0, 1, 2) for _ in "abc"
]


@claim(
    "The two-part file is as long as the textbook formula says, plus its listed fields.",
    any_data=True,
)
def two_part(lab: Lab) -> Evidence:
    inputs = lab.inputs(
        {
            "a biased coin": lab.independent(1000, [0.8, 0.2]),
            "a sticky coin": lab.chain(2000, [[0.9, 0.1], [0.2, 0.8]]),
            "three symbols": lab.chain(3000, SECOND_ORDER),
        }
    )
    checks, totals = [], []
    for name, data in inputs.items():
        file = lab.write(data, "markov")
        n, m, k = len(data), len(set(data)), file.decoded.outline.order or 0
        model_bits = 2 * floor(log2(k + 1)) + 1 + m**k * (m - 1) * ceil(log2(n + 1))
        data_bits, worst_steps = _under_the_sent_theta(file, data)
        totals.append(coded(f"{name}: both parts", model_bits + data_bits, file.bits, n))
        checks += [
            Check.near(f"{name}: part one, order {k}", model_bits, file.model_bits),
            Check.at_most(f"{name}: grid steps from θ to the best", 0, worst_steps, m),
            totals[-1],
            Check.near(
                f"{name}: bytes, with {file.own_bits} bits of fields",
                ceil((file.own_bits + model_bits + file.data_bits) / 8),
                len(file.blob),
            ),
        ]
    tolerance = f"θ is on a grid of 1/n, where one value absorbs the others' rounding. {CODER}"
    return Evidence(checks, tolerance, excess_chart(list(inputs), totals, "the formula"))


def _under_the_sent_theta(file: Written, data: bytes) -> tuple[float, float]:
    """−log P(data | θ), and θ's greatest distance from maximum likelihood, in units of 1/n."""
    n, alphabet = len(data), sorted(set(data))
    model = Markov.read(file.reader_at(file.own_bits), Shape.single(n, len(alphabet)))
    symbol_of = {byte: symbol for symbol, byte in enumerate(alphabet)}
    bits, worst_steps = min(model.order, n) * log2(len(alphabet)), 0.0
    for context, counts in transitions(data, model.order).items():
        row = sum(symbol_of[byte] * len(alphabet) ** i for i, byte in enumerate(context[::-1]))
        seen = sum(counts.values())
        for byte, count in counts.items():
            steps = int(model.theta[row, symbol_of[byte]])
            bits += count * log2(n / steps)
            worst_steps = max(worst_steps, abs(steps - n * count / seen))
    return bits, worst_steps


@claim("At most 2^−c of random strings shrink by c bits.")
def no_hypercompression(lab: Lab) -> Evidence:
    trials, gains, checks, shares = 1000, [1, 2, 3, 4, 6, 8], [], {}
    for name, code in {"nml": "nml", "the default": None}.items():
        saved = [16 - lab.write(lab.rng.bytes(2), code, view="bits").bits for _ in range(trials)]
        shares[name] = [sum(bits >= c for bits in saved) / trials for c in gains]
        for c, share in zip(gains, shares[name], strict=True):
            chance = most_events(trials, 2.0**-c) / trials - 2.0**-c
            checks.append(
                Check.at_most(f"share that {name} shrinks by {c}", 2.0**-c, share, chance)
            )
    bound = {"2^−c": [2.0**-c for c in gains]}
    tolerance = (
        f"The binomial spread of {trials:,} strings of 16 bits: a code that met the bound exactly "
        f"would exceed this less than once in {1 / FALSE_FAILURE:,.0f} runs."
    )
    return Evidence(checks, tolerance, Chart("c", "share that shrinks", gains, shares, bound))


@claim("With 510 heads shuffled among 1,000 flips, the fair coin wins.")
def fair_coin(lab: Lab) -> Evidence:
    flips = lab.shuffled([490, 510])
    fair_bits = lab.write(flips, "stored").bits
    biased = {code: lab.write(flips, code, 0).bits for code in ("nml", "kt", "mml", "markov")}
    checks = [Check.near("bits, the fair coin", 1000, fair_bits)]
    best_bits = likelihood_bits([490, 510])
    formulas = {  # The 1 is the Elias word for order 0. mml's part one has no closed form.
        "nml": best_bits + shtarkov_bits(1000),
        "kt": 1 + jeffreys_bits(flips, 0),
        "markov": 1 + ceil(log2(1001)) + best_bits,
    }
    checks += [coded(f"bits, a biased coin in {c}", formulas[c], biased[c], 1000) for c in formulas]
    checks += [
        Check.at_least(f"bits that {code} is behind the fair coin", 1, bits - fair_bits)
        for code, bits in biased.items()
    ]
    winners = [lab.write(lab.shuffled([490, 510]), None).decoded.outline.code for _ in range(60)]
    wins = [code == "stored" for code in winners]
    checks.append(usually("shuffles where no order beats it", wins, miss_chance=0.05))
    lines: dict[str, list[float]] = {
        "the code's formula": [formulas.get(code, nan) for code in biased],
        "the fair coin": [fair_bits] * len(biased),
    }
    chart = Chart("code", "bits", list(biased), {"a biased coin": list(biased.values())}, lines)
    tolerance = (
        f"At order 0 only the counts matter. {CODER} A shuffle can have a pattern by chance: the "
        "count allows for 1 in 20 of them."
    )
    return Evidence(checks, tolerance, chart)
