"""A rule that predicts each number of a stretch from those before it, in integers.

With z the change from the last value (a walk), or else from the value before the stretch,

    z[t] = trend(t) + Σ a[j] z[t − lag[j]] + noise.

No precision is stated for the noise or the trend. For n values they are rounded to about σ / √n,
which the decoder can work out.
"""

from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np

from mdlzip.arrays import Integers, i64
from mdlzip.codes.poly.curve import SIZE_BITS, Curve
from mdlzip.codes.poly.noise import MAX_RARITY, MAX_SCALE, Noise
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.scaled import read_scaled, write_scaled
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel

MAX_LAGS, MAX_LAG = 32, 4096
FRACTION_BITS, _PLACES_BITS = 15, 4
# Within these two bounds a prediction stays below 2^62.
LARGEST = 1 << 54
MAX_GAIN = 64  # Of Σ |a|.

_VALUE_WORK, _LAG_WORK, _SETUP_WORK = 120, 4, 50_000


@dataclass(frozen=True)
class Feedback:
    """a[j] = numerators[j] / 2^places, for each of the rising `lags`."""

    lags: tuple[int, ...] = ()
    numerators: tuple[int, ...] = ()
    places: int = 0

    @property
    def is_bounded(self) -> bool:
        return sum(map(abs, self.numerators)) <= MAX_GAIN << self.places

    def write(self, out: BitWriter) -> None:
        out.gamma(len(self.lags) + 1)
        out.uint(self.places, _PLACES_BITS * bool(self.lags))
        for before, lag, numerator in zip(
            (0, *self.lags), self.lags, self.numerators, strict=False
        ):
            out.gamma(lag - before)
            write_scaled(fold(numerator), self.places, out)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        source.field("lags")
        count = source.gamma(MAX_LAGS + 1) - 1
        places, lags, numerators = source.uint(_PLACES_BITS * bool(count)), [0], []
        for _ in range(count):
            lags.append(lags[-1] + source.gamma(MAX_LAG - lags[-1]))
            numerators.append(unfold(read_scaled(source, places, 2 * MAX_GAIN << places)))
        feedback = cls(tuple(lags[1:]), tuple(numerators), places)
        if not feedback.is_bounded:
            raise DamagedError("the coefficients of the lags are out of range")
        return feedback

    def departures(self, values: Integers, first: int, stop: int, walks: bool) -> Integers:
        """What is left of values[first:stop] for the trend and the noise."""
        left = np.empty(stop - first, np.int64)
        self.run(values, first, walks, left, False)
        return left

    def run(self, values: Integers, first: int, walks: bool, left: Integers, back: bool) -> bool:
        weights = np.array(self.numerators, np.int64) << FRACTION_BITS - self.places
        return _run(values, first, walks, np.array(self.lags, np.int64), weights, left, back)


@dataclass(frozen=True)
class Recurrence:
    length: int  # Of the stretch that it was fitted to, which sets its precision.
    usual_scale: int  # Its noise is stated by how it differs from this.
    walks: bool
    terms: tuple[int, ...]  # Of the trend: a walk may have a drift, and a level may have a slope.
    feedback: Feedback
    noise: Noise

    @property
    def trend(self) -> Curve:
        precision = trend_precision(self.noise.scale, self.length, len(self.terms))
        return Curve(precision, self.terms or (0,))

    @property
    def lags(self) -> dict[int, float]:
        """The coefficient of each earlier value, with a walk's differences multiplied out."""
        feedback, of_values = self.feedback, {1: 1.0} if self.walks else {}
        for lag, numerator in zip(feedback.lags, feedback.numerators, strict=True):
            a = numerator / 2**feedback.places
            of_values[lag] = of_values.get(lag, 0) + a
            if self.walks:
                of_values[lag + 1] = -a
        return {lag: a for lag, a in of_values.items() if a}

    def write(self, out: BitWriter) -> None:
        out.uint(self.walks, 1)
        out.uint(len(self.terms) - (not self.walks), 1)
        out.gamma(fold((self.noise.scale - self.usual_scale) // scale_step(self.length)) + 1)
        out.gamma(self.noise.rarity + 1)
        for term in self.terms:
            write_scaled(fold(term), _term_bits(self.length), out)
        self.feedback.write(out)

    @classmethod
    def read(cls, source: BitReader, length: int, usual_scale: int) -> Self:
        source.budget.spend(_SETUP_WORK)
        source.field("form")
        walks = bool(source.uint(1))
        count = source.uint(1) + (not walks)
        source.field("noise")
        scale = usual_scale + unfold(source.gamma(2 * MAX_SCALE + 1) - 1) * scale_step(length)
        noise = Noise(scale, source.gamma(MAX_RARITY + 1) - 1)
        source.field("trend")
        folded = [read_scaled(source, _term_bits(length), 2 << SIZE_BITS) for _ in range(count)]
        terms = tuple(map(unfold, folded))
        model = cls(length, usual_scale, walks, terms, Feedback.read(source), noise)
        if not 0 <= scale <= MAX_SCALE or model.trend.spare_bits < 0:
            raise DamagedError("the noise or the trend is out of range")
        return model

    def residuals(self, values: Integers, first: int, stop: int) -> Integers:
        left = self.feedback.departures(values, first, stop, self.walks)
        return left - self.trend.at(np.arange(len(left))) if len(left) else left

    def encode(self, values: Integers, first: int, stop: int, out: BitWriter) -> None:
        self.noise.encode(self.residuals(values, first, stop), out)

    def decode(self, source: BitReader, values: Integers, first: int, stop: int) -> None:
        if first == stop:
            return
        source.budget.spend((stop - first) * (_VALUE_WORK + _LAG_WORK * len(self.feedback.lags)))
        left = np.empty(stop - first, np.int64)
        self.noise.decode(source, left)
        left += self.trend.at(np.arange(len(left)))
        if not self.feedback.run(values, first, self.walks, left, True):
            raise DamagedError("a number is out of range")


def scale_step(length: int) -> int:
    """Eight scales double σ, and log σ is worth stating to √(6 / n)."""
    return 1 + isqrt(800 // max(length, 1))


def trend_precision(scale: int, length: int, terms: int) -> int:
    """About log(σ √(12 / n)). Predictions are whole, so a constant needs no fraction."""
    precision = (scale - 4 * length.bit_length() - 20) // 8
    return max(precision, -2 if terms > 1 else 0)


def _term_bits(length: int) -> int:
    """A term is likely to be as large as σ."""
    return max(length.bit_length() // 2 - 1, 0)


@kernel
def _run(
    values: Integers,
    first: int,
    walks: bool,
    lags: Integers,
    weights: Integers,
    left: Integers,
    back: bool,
) -> bool:
    """Take the prediction from each value, or add it `back`. False if a value is out of range."""
    base, mask = i64(values[first - 1]), (1 << FRACTION_BITS) - 1
    for i in range(len(left)):
        t = first + i
        whole, fraction = values[t - 1] if walks else base, i64(1 << FRACTION_BITS - 1)
        for j in range(len(lags)):
            at = max(t - lags[j], 0)
            z = values[at] - (values[max(at - 1, 0)] if walks else base)
            whole += weights[j] * (z >> FRACTION_BITS)
            fraction += weights[j] * (z & mask)
        predicted = whole + (fraction >> FRACTION_BITS)
        if not back:
            left[i] = values[t] - predicted
        elif -LARGEST - predicted <= left[i] <= LARGEST - predicted:
            values[t] = predicted + left[i]
        else:
            return False
    return True
