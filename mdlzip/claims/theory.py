"""The formulas that predict. They share nothing with the codes that they judge."""

from collections import Counter
from collections.abc import Iterable
from math import comb, exp, lgamma, log, log2

from mdlzip.claims.claim import Check

FALSE_FAILURE = 1e-8  # For each statistical check. A run has fewer than a hundred.
FLOATS = 1e-6  # Bits that floating point may lose.

CODER = (
    "Ending a stream takes up to 2 bits. The coder's rounding takes under 0.006 bits a symbol, "
    "and under 1 bit plus 0.001 a symbol."
)


def rounding_bits(n: int) -> float:
    return min(0.006 * n, 1 + 0.001 * n)


def coded(subject: str, ideal_bits: float, measured_bits: float, n: int) -> Check:
    """That an arithmetic-coded stream of n symbols has its ideal length, as `CODER` says."""
    low, high = ideal_bits - rounding_bits(n), ideal_bits + 2 + rounding_bits(n)
    return Check(subject, ideal_bits, measured_bits, low, high)


def most_events(trials: int, chance: float) -> int:
    """The binomial count that is exceeded with a probability below FALSE_FAILURE."""
    tail = 0.0
    for k in range(trials, 0, -1):
        ways = lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1)
        tail += exp(ways + k * log(chance) + (trials - k) * log(1 - chance))
        if tail >= FALSE_FAILURE:
            return k
    return 0


def usually(subject: str, successes: list[bool], miss_chance: float) -> Check:
    """That independent trials succeed, but for misses that each have at most this chance."""
    trials = len(successes)
    return Check.at_least(subject, trials, sum(successes), most_events(trials, miss_chance))


def likelihood_bits(counts: Iterable[int]) -> float:
    """−log P of the counted symbols under their own frequencies."""
    seen = [count for count in counts if count]
    n = sum(seen)
    return sum(count * log2(n / count) for count in seen)


def jeffreys_bits(data: bytes, order: int) -> float:
    """Dirichlet's integral for each context, and log m for each symbol that has none."""
    m, nats = len(set(data)), 0.0
    for counts in transitions(data, order).values():
        nats += lgamma(sum(counts.values()) + m / 2) - lgamma(m / 2)
        nats -= sum(lgamma(count + 0.5) - lgamma(0.5) for count in counts.values())
    return nats / log(2) + min(order, len(data)) * log2(m)


def shtarkov_bits(n: int) -> float:
    """log C(2, n): the sum over all strings of n bits of each one's greatest likelihood."""
    return log2(sum(2 ** (log2(comb(n, k)) - likelihood_bits([k, n - k])) for k in range(n + 1)))


def transitions(data: bytes, order: int) -> dict[bytes, dict[int, int]]:
    """How often each byte follows each context."""
    rows: dict[bytes, dict[int, int]] = {}
    for gram, count in Counter(data[i - order : i + 1] for i in range(order, len(data))).items():
        rows.setdefault(gram[:-1], {})[gram[-1]] = count
    return rows
