"""Residuals under a discretised normal, with an escape for outliers.

Bin i has weight q^(i²) for a rational q, so its table needs integers only. Once σ passes 32, bins
double in width to keep σ between 16 and 32 of them, and the place within a bin is sent uniformly.
"""

from dataclasses import dataclass
from functools import cache, partial
from math import log2, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.codes.room import write_stream
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.frequencies import intervals_for
from mdlzip.coding.varints import fold, unfold
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

SCALE_BITS = 9
MAX_SCALE = 2**SCALE_BITS - 1
_WIDEST_TABLE = 80  # The scale at which σ is 32 bins. Eight more double σ.
MAX_RARITY = 32
_WEIGHT_BITS = 30
_LENGTHS = 63  # An outlier's length in bits is uniform among so many.
_CHUNK_BITS = 16
_LIKELY_BIN_BITS = 12  # The widest table takes 7 on average, and outliers the rest.


@dataclass(frozen=True)
class Noise:
    scale: int
    rarity: int  # An outlier's odds are 1 in 2^(rarity − 1). At 0 there are none.

    @property
    def sigma(self) -> float:
        return _sigma(self.scale)

    @property
    def bits(self) -> int:
        return SCALE_BITS + gamma_bits(self.rarity + 1)

    @classmethod
    def fit(cls, residuals: Integers) -> tuple["Noise", float]:
        """The noise that codes `residuals` most briefly, itself included, and their price."""
        sizes = np.abs(residuals[:: len(residuals) // 4096 | 1]).astype(float)
        guesses = sqrt(np.mean(sizes**2)), 1.48 * float(np.sort(sizes)[len(sizes) // 2])
        tried = {scale: _price(residuals, scale) for scale in map(_scale_for, guesses)}
        while True:
            best = min(tried, key=lambda scale: tried[scale][0].bits + tried[scale][1])
            untried = {max(best - 1, 0), min(best + 1, MAX_SCALE)} - tried.keys()
            if not untried:
                return tried[best]
            tried |= {scale: _price(residuals, scale) for scale in sorted(untried)}

    @classmethod
    def fit_at(cls, residuals: Integers, scale: int) -> tuple["Noise", float]:
        """As `fit`, for one scale."""
        return _price(residuals, scale)

    @classmethod
    def near(cls, sigma: float) -> "Noise":
        """Of the nearest deviation, with no outliers."""
        guess = _scale_for(sigma)
        scales = range(max(guess - 1, 1 if sigma else 0), min(guess + 1, MAX_SCALE) + 1)
        return cls(min(scales, key=lambda scale: abs(_sigma(scale) - sigma)), 0)

    def weights_at(self, residuals: Integers) -> Integers:
        """In proportion to the probability of each, and 0 beyond the normal's table."""
        low_bits, weights = _normal(self.scale)
        entries = fold(residuals + (1 << low_bits >> 1) >> low_bits)
        return np.append(weights, 0)[np.minimum(entries, len(weights))]

    def escapes(self, residuals: Integers) -> NDArray[np.bool]:
        """Which residuals lie beyond the normal's table."""
        low_bits, weights = _normal(self.scale)
        return np.abs(residuals + (1 << low_bits >> 1) >> low_bits) > len(weights) // 2

    def price(self, residuals: Integers) -> float:
        """Their bits. If there is no escape, an outlier is priced as if it had the least."""
        return self._tallied_bits(*_tallied(residuals, self.scale))

    def _tallied_bits(self, counts: Integers, plain_bits: int) -> float:
        shares = np.maximum(np.diff(self.table()[1]), 1) / rc.TOTAL
        return float(plain_bits + counts[-1] * log2(_LENGTHS) - (counts * np.log2(shares)).sum())

    def write(self, out: BitWriter) -> None:
        out.uint(self.scale, SCALE_BITS)
        out.gamma(self.rarity + 1)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        source.field("noise")
        noise = cls(source.uint(SCALE_BITS), source.gamma(MAX_RARITY + 1) - 1)
        source.explain(lambda: f"a deviation of {noise.sigma:.4g} in the last digit")
        return noise

    def encode(self, residuals: Integers, out: BitWriter) -> None:
        low_bits, cumulative = self.table()
        run = partial(_encode, residuals, low_bits, cumulative)
        write_stream(run, len(residuals) * (low_bits + _LIKELY_BIN_BITS), out)

    def decode(self, source: BitReader, residuals: Integers) -> None:
        words = source.words()
        low_bits, cumulative = self.table()
        padded = np.pad(cumulative, (0, rc.OVERREAD))
        rc.finish_decoder(_decode(words, low_bits, padded, residuals), words, source)

    def table(self) -> tuple[int, Integers]:
        """The bits within a bin, and the intervals of bins 0, −1, 1, −2, … and of the escape."""
        low_bits, weights = _normal(self.scale)
        escape = max(int(weights.sum()) >> self.rarity - 1, 1) if self.rarity else 0
        return low_bits, intervals_for(np.append(weights, escape), np.uint32)


@cache
def _normal(scale: int) -> tuple[int, Integers]:
    """The bits within a bin, and the weights of bins 0, −1, 1, −2, … until they vanish."""
    low_bits = max(scale - _WIDEST_TABLE + 7, 0) // 8
    scale -= 8 * low_bits
    spread = scale if scale < 4 else 4 + scale % 4 << scale // 4 - 1
    ratio = (spread << _WEIGHT_BITS) // (spread + 1024)  # q, then q³, q⁵, …
    q_squared = ratio * ratio >> _WEIGHT_BITS
    weights = [1 << _WEIGHT_BITS]
    while weight := weights[-1] * ratio >> _WEIGHT_BITS:
        weights += [weight, weight]
        ratio = ratio * q_squared >> _WEIGHT_BITS
    return low_bits, np.array(weights, np.int64)


@cache
def _sigma(scale: int) -> float:
    low_bits, weights = _normal(scale)
    bins = unfold(np.arange(len(weights)))
    return sqrt(np.average(bins**2, weights=weights)) * 2.0**low_bits


def _scale_for(sigma: float) -> int:
    """About the scale with this σ. Narrow tables have σ² ≈ 2q, and wide ones σ² ≈ q / 2(1 − q)."""
    spread = 512 * sigma**2 * (1 if sigma < 0.5 else 4)
    return min(round(4 * log2(spread) - 4), MAX_SCALE) if spread >= 4 else int(spread)


def _price(residuals: Integers, scale: int) -> tuple[Noise, float]:
    """The noise of this scale whose escape is as likely as outliers are, and the price."""
    counts, plain_bits = _tallied(residuals, scale)
    odds = (len(residuals) - counts[-1]) / counts[-1] if counts[-1] else 0
    noise = Noise(scale, 1 + round(log2(max(odds, 1))) if counts[-1] else 0)
    return noise, noise._tallied_bits(counts, plain_bits)


def _tallied(residuals: Integers, scale: int) -> tuple[Integers, int]:
    low_bits, weights = _normal(scale)
    counts = np.zeros(len(weights) + 1, np.int64)
    return counts, _tally(residuals, low_bits, counts)


@step
def _entry(residual: int, low_bits: int, escape: int) -> int:
    return min(fold(residual + (1 << low_bits >> 1) >> low_bits), escape)


@kernel
def _tally(residuals: Integers, low_bits: int, counts: Integers) -> int:
    """Count the table's entries, and give the bits that are sent as they are."""
    escape, plain_bits = len(counts) - 1, 0
    for residual in residuals:
        entry = _entry(residual, low_bits, escape)
        counts[u64(entry)] += 1
        plain_bits += low_bits if entry < escape else bit_length(fold(residual)) - 1
    return plain_bits


@step
def _put_bits(coder: rc.Coder, words: Words, value: int, length: int) -> rc.Coder:
    while length > 0:
        chunk = min(length, _CHUNK_BITS)
        length -= chunk
        coder = rc.put_uniform(coder, words, value >> length & (1 << chunk) - 1, 1 << chunk)
    return coder


@step
def _take_bits(coder: rc.Coder, words: Words, value: int, length: int) -> tuple[rc.Coder, int]:
    """Append `length` bits to `value`."""
    while length > 0:
        chunk = min(length, _CHUNK_BITS)
        length -= chunk
        coder, bits = rc.take_uniform(coder, words, 1 << chunk)
        value = value << chunk | bits
    return coder, value


@kernel
def _encode(residuals: Integers, low_bits: int, cumulative: Integers, words: Words) -> rc.Coder:
    coder, escape = rc.start_encoder(), len(cumulative) - 2
    for residual in residuals:
        entry = _entry(residual, low_bits, escape)
        coder = rc.put_entry(coder, words, cumulative, entry)
        value, length = residual + (1 << low_bits >> 1), low_bits
        if entry == escape:
            value = fold(residual)
            length = bit_length(value) - 1
            coder = rc.put_uniform(coder, words, length, _LENGTHS)
        coder = _put_bits(coder, words, value, length)
    return coder


@kernel
def _decode(words: Words, low_bits: int, cumulative: Integers, residuals: Integers) -> rc.Coder:
    coder, escape = rc.start_decoder(words), len(cumulative) - rc.OVERREAD - 2
    for i in range(len(residuals)):
        coder, entry = rc.take_entry(coder, words, cumulative, i64(0), escape + 1)
        value, length = unfold(entry), low_bits
        if entry == escape:
            coder, length = rc.take_uniform(coder, words, _LENGTHS)
            value = 1
        coder, value = _take_bits(coder, words, value, length)
        residuals[i] = unfold(value) if entry == escape else value - (1 << low_bits >> 1)
    return coder
