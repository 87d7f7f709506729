"""Tables and normal curves, each stated only as precisely as its expected count can tell.

One function both writes and reads each: the encoder passes the counts, and the decoder None.
"""

from collections.abc import Callable
from functools import partial
from math import asin, isqrt, log, log2, sin, sqrt
from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.coding.bits import BitReader, BitWriter

MASS_BITS = 30  # A table's weights sum to about 2^30.
LEAST_VARIANCE = 0.16  # In bins². A narrower normal's density would pass 1.
_UNIT = 256  # Means and deviations are in 256ths of a bin.
_STEPS = 64  # Of the bell, in one deviation.

# Sends or reads one of so many choices. The second argument is the encoder's choice.
Choose: TypeAlias = Callable[[int, int], int]


def writing(out: BitWriter) -> Choose:
    return partial(_put, out)


def reading(source: BitReader) -> Choose:
    return partial(_take, source)


def _put(out: BitWriter, count: int, choice: int) -> int:
    """In truncated binary: the first few choices take one bit less."""
    width = count.bit_length() - 1
    short = (2 << width) - count
    out.uint(*((choice, width) if choice < short else (choice + short, width + 1)))
    return choice


def _take(source: BitReader, count: int, _: int) -> int:
    width = count.bit_length() - 1
    short, choice = (2 << width) - count, source.uint(width)
    return choice if choice < short else 2 * choice + source.uint(1) - short


def table(choose: Choose, size: int, m: int, counts: Floats | None) -> Integers:
    """Weights for m tokens that about `size` values share. Each run of tokens is cut in two."""
    weights = np.empty(m, np.int64)
    below = None if counts is None else [0.0, *counts.cumsum().tolist()]

    def divide(start: int, stop: int, mass: int) -> None:
        steps = isqrt(3 * size * mass >> MASS_BITS + 2)
        if stop - start == 1 or steps == 0:
            weights[start:stop] = mass // (stop - start) + 1
            return
        middle, best = (start + stop) // 2, 0
        if below:
            best = _best_step(steps, below[middle] - below[start], below[stop] - below[middle])
        a, b = 4 * choose(steps + 1, best) + 1, 4 * steps + 2
        left = mass * a * a * (3 * b - 2 * a) // b**3
        divide(start, middle, left)
        divide(middle, stop, mass - left)

    divide(0, m, 1 << MASS_BITS)
    return weights


def _best_step(steps: int, left: float, right: float) -> int:
    """The share is 3t² − 2t³, which is near sin²(πt/2): so t has the same noise everywhere."""

    def likelihood(step: int) -> float:
        t = (4 * step + 1) / (4 * steps + 2)
        share = t * t * (3 - 2 * t)
        return left * log(share) + right * log(1 - share)

    t = 0.5 - sin(asin((right - left) / (left + right + 1e-9)) / 3)
    lower = min(max(int(t * (steps + 0.5) - 0.25), 0), steps - 1)
    return max(lower, lower + 1, key=likelihood)


def normal(choose: Choose, size: int, m: int, counts: Floats | None, is_alone: bool) -> Integers:
    """Weights for m bins. The mean's step is σ·√(12 / size), and that of ln σ is √(6 / size)."""
    bins, mean, variance = np.arange(m), 0.0, LEAST_VARIANCE
    if counts is not None and (total := counts.sum()) > 0:
        mean = counts @ bins / total
        variance = max(counts @ (bins - mean) ** 2 / total, variance)
        if is_alone:  # Of several classes, each must stay as the search left it.
            mean, variance = _cut_off(counts, mean, variance)
    root = max(isqrt(size // 3), 1)
    scales = (m.bit_length() + 2) * root // 2 + 1
    wanted = 4 * sqrt(variance)
    octaves = int(log2(wanted)) + wanted / 2 ** int(log2(wanted)) - 1
    scale = choose(scales, min(round(octaves * root / 2), scales - 1)) * 2 * _UNIT // root
    deviation = _UNIT + scale % _UNIT << scale // _UNIT >> 2
    places = m * _UNIT * root // (2 * deviation) + 1
    place = choose(places, int((mean + 0.5) / m * places))
    centre = (2 * place + 1) * m * _UNIT // (2 * places) - _UNIT // 2
    distances = (np.abs(_UNIT * bins - centre) * _STEPS + deviation // 2) // deviation
    return _BELL[np.minimum(distances, len(_BELL) - 1)] + 1


def _cut_off(counts: Floats, mean: float, variance: float) -> tuple[float, float]:
    """The bins cut a normal's tails off, so a wider one may fit flat or lopsided counts better."""
    bins = np.arange(len(counts))
    centres = np.append(mean, np.linspace(0, len(counts) - 1, 9))[:, None]
    variances = variance * 2.0 ** np.array([0, 0.25, 0.5, 1, 1.5, 2, 3, 5])[:, None, None]
    logs = -((bins - centres) ** 2) / (2 * variances)
    likelihoods = logs @ counts - counts.sum() * np.log(np.exp(logs).sum(axis=2))
    wide, place = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    return float(centres[place, 0]), float(variances[wide, 0, 0])


def _bell() -> Integers:
    """2^26 · q^(i²) until it vanishes, where q = 1 − 1 / (2 · _STEPS²)."""
    over = 2 * _STEPS**2
    heights, ratio = [1 << 40], (over - 1 << 40) // over
    while heights[-1] >> 14:
        heights.append(heights[-1] * ratio >> 40)
        ratio = ratio * (over - 1) ** 2 // over**2
    return np.array(heights, np.int64) >> 14


_BELL = _bell()
