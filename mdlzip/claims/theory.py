"""The formulas that predict. They share nothing with the codes that they judge."""

from collections import Counter
from collections.abc import Iterable
from math import exp, lgamma, log, log2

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


def transitions(data: bytes, order: int) -> dict[bytes, dict[int, int]]:
    """How often each byte follows each context."""
    rows: dict[bytes, dict[int, int]] = {}
    for gram, count in Counter(data[i - order : i + 1] for i in range(order, len(data))).items():
        rows.setdefault(gram[:-1], {})[gram[-1]] = count
    return rows
