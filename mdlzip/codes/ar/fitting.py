"""The search for a stretch's recurrence: least squares in floats, which only guide the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2, sqrt
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.ar.forms import FORMS, LEVEL, LINE, ROUNDING_VARIANCE, Form, Sums
from mdlzip.codes.ar.recurrence import (
    FRACTION_BITS,
    MAX_GAIN,
    MAX_LAG,
    Feedback,
    Recurrence,
    scale_step,
    trend_precision,
)
from mdlzip.codes.interface import BITS
from mdlzip.codes.poly.noise import MAX_SCALE, Noise
from mdlzip.coding.bits import BitWriter

_CLOSE_BITS = 3  # How far a form's estimate may be from its price.
_ROWS = 1 << 14  # Lags are chosen and weighted on at most so many values.
_NEAR_LAGS = 13  # All up to a year of months, and one more, are candidates.
_SEASONS = 3  # So are the lags at which so many of the strongest correlations lie.
_CYCLES = 4  # A lag must fit so many times into its stretch.
_OUTLIER_MEDIANS = 9  # Six deviations.
# Normal errors have a deviation of 1.25 times their mean size, and none is past 5 deviations.
_NORMAL_RATIO, _NORMAL_SIGMAS = 1.35, 5
_COLLINEAR = 1e-11  # A lag of which the others leave only this share adds nothing.


class Fitted(NamedTuple):
    model: Recurrence
    model_bits: float
    data_bits: float

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits


@dataclass(frozen=True, eq=False)
class Span:
    """values[first:stop], where first ≥ 1. With no `usual_scale`, its own noise is the usual."""

    values: Integers
    first: int
    stop: int
    usual_scale: int | None = None

    def best(self, sums: Sums) -> Fitted:
        """The shortest of the plain forms, or of those with the lags that its residuals suggest."""
        estimates = sums.bits(np.array([self.first]), np.array([self.stop]))[0]
        close = estimates <= estimates.min() + _CLOSE_BITS
        best = self.shortest([FORMS[at] for at in np.flatnonzero(close)])
        if best.model.noise.rarity:  # Outliers mislead the estimates.
            best = min(best, self.shortest(FORMS), key=BITS)
        if lags := _candidate_lags(best.model.residuals(self.values, self.first, self.stop)):
            forms = LEVEL, LINE, Form(True, best.model.walks * len(best.model.terms))
            best = min(best, self.shortest([self._chosen(form, lags) for form in forms]), key=BITS)
        return best

    def shortest(self, forms: Sequence[Form]) -> Fitted:
        return min(map(self._fit, forms), key=BITS)

    def _fit(self, form: Form) -> Fitted:
        length = self.stop - self.first
        if not length:
            usual = self.usual_scale or 0
            return _priced(Recurrence(0, usual, True, (), Feedback(), Noise(usual, 0)), 0)
        feedback = self._feedback(form) if form.lags else Feedback()
        left = feedback.departures(self.values, self.first, self.stop, form.walks)
        terms, errors = _trend(left, form.terms)
        scale = _scale_of(errors)
        usual, apart = scale if self.usual_scale is None else self.usual_scale, scale_step(length)
        steps = np.clip(
            round((scale - usual) / apart), -(usual // apart), (MAX_SCALE - usual) // apart
        )
        scale = usual + int(steps) * apart
        unit = 2.0 ** trend_precision(scale, length, form.terms)
        rounded = tuple(round(term / unit) for term in terms)
        model = Recurrence(length, usual, form.walks, rounded, feedback, Noise(scale, 0))
        if model.trend.spare_bits < 0:
            return self._fit(Form(True, 0))
        noise, data_bits = Noise.fit_at(left - model.trend.at(np.arange(length)), scale)
        return _priced(replace(model, noise=noise), data_bits)

    def _products(self, form: Form) -> tuple[Floats, int]:
        """The sums of products of each lag and then lag 0, less the trend, and how many rows."""
        first = min(max(self.first, form.lags[-1] + form.walks), self.stop - 1)
        rows = np.arange(first, self.stop, (self.stop - first) // _ROWS | 1)
        at = np.maximum(rows - np.array([*form.lags, 0])[:, None], 0)
        before = self.values[np.maximum(at - 1, 0) if form.walks else self.first - 1]
        z = (self.values[at] - before).astype(float)
        if form.terms:
            z -= z.mean(axis=1, keepdims=True)
        if form.terms > 1:
            time = rows - rows.mean()
            z -= np.outer(z @ time / max(time @ time, 1), time)
        return z @ z.T, len(rows)

    def _chosen(self, form: Form, lags: tuple[int, ...]) -> Form:
        """Stepwise regression: add or drop the lag that saves the most bits, while one does.

        Sweeping a lag in or out of the products leaves the residuals' squares in the last corner.
        """
        swept, n = self._products(form._replace(lags=lags))
        least, floor = _COLLINEAR * swept.diagonal()[:-1], n * ROUNDING_VARIANCE
        prices, chosen = log2(n) / 2 + 2 + np.log2(lags), np.zeros(len(lags), bool)
        for _ in range(2 * len(lags)):
            pivots, squares = swept.diagonal()[:-1], max(swept[-1, -1], 0) + floor
            usable = chosen | (pivots > least)
            after = np.maximum(
                squares - swept[-1, :-1] ** 2 / np.where(usable, pivots, np.inf), floor
            )
            bits = n / 2 * np.log2(after / squares) + np.where(chosen, -prices, prices)
            if bits[j := bits.argmin()] >= 0:
                break
            pivot, column = pivots[j], swept[j].copy()
            swept -= np.outer(column, column / pivot)
            swept[j] = swept[:, j] = column / abs(pivot)
            swept[j, j], chosen[j] = -1 / pivot, not chosen[j]
        return form._replace(lags=tuple(np.array(lags)[chosen].tolist()))

    def _feedback(self, form: Form) -> Feedback:
        """The coefficients, to as many binary places as pay."""
        products, n = self._products(form)
        exact = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0].clip(-MAX_GAIN, MAX_GAIN)
        places = np.arange(FRACTION_BITS + 1)
        # Neighbouring lags are much alike, so each makes up for the rounding of the one before.
        numerators = np.diff(np.rint(np.outer(2.0**places, exact.cumsum())), prepend=0)
        errors = np.column_stack((numerators / 2.0 ** places[:, None], -np.ones(len(places))))
        variances = np.maximum(((errors @ products) * errors).sum(axis=1), 0) / n
        data_bits = (self.stop - self.first) / 2 * np.log2(variances + ROUNDING_VARIANCE)
        best = int((data_bits + len(exact) * places).argmin())
        feedback = Feedback(form.lags, tuple(map(int, numerators[best])), best)
        return feedback if feedback.is_bounded else Feedback()


def _priced(model: Recurrence, data_bits: float) -> Fitted:
    model.write(out := BitWriter())
    return Fitted(model, len(out), data_bits)


def _scale_of(errors: Floats) -> int:
    """It needs no search if they look normal."""
    sizes, sigma = np.abs(errors), sqrt(errors @ errors / len(errors))
    if 1 < sigma < _NORMAL_RATIO * sizes.mean() and sizes.max() < _NORMAL_SIGMAS * sigma:
        return Noise.near(sigma).scale
    return Noise.fit(np.rint(errors).astype(np.int64))[0].scale


def _trend(left: Integers, count: int) -> tuple[list[float], Floats]:
    """The first `count` Chebyshev terms, fitted again without any outliers, and the errors."""
    y, t = left.astype(float), np.linspace(-1, 1, len(left))
    if not count:
        return [], y
    kept_y, kept_t = y, t
    for _ in range(2):
        centred = kept_t - kept_t.mean()
        slope = centred @ kept_y / max(centred @ centred, 1e-9) if count > 1 else 0.0
        level = kept_y.mean() - slope * kept_t.mean()
        errors = y - level - slope * t
        sizes = np.abs(errors)
        kept = sizes <= _OUTLIER_MEDIANS * max(np.partition(sizes, len(y) // 2)[len(y) // 2], 0.5)
        if kept.all():
            break
        kept_y, kept_t = y[kept], t[kept]
    return [level, slope][:count], errors


def _correlations(series: Floats, most_lag: int) -> Floats:
    """Of a series with itself, at lags 1 to `most_lag`."""
    centred = series - series.mean()
    size = 1 << (len(series) + most_lag).bit_length()
    products = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2)[: most_lag + 1]
    return products[1:] / (products[0] or 1)


def _candidate_lags(residuals: Integers) -> tuple[int, ...]:
    """None, unless the correlation at some lag looks worth about half of that lag's price."""
    residuals = residuals[:_ROWS]
    n = len(residuals)
    if not (most := min(n // _CYCLES, MAX_LAG)):
        return ()
    lags = np.arange(1, most + 1)
    saved_bits = 0.72 * n * _correlations(residuals.astype(float), most) ** 2 - 2 * np.log2(lags)
    seasons = [lag for lag in lags[(-saved_bits).argsort()[:_SEASONS]] if saved_bits[lag - 1] > 3]
    near = {lag + shift for lag in seasons for shift in (-1, 0, 1)} | set(range(_NEAR_LAGS + 1))
    return tuple(sorted(int(lag) for lag in near if 0 < lag <= most)) if seasons else ()
