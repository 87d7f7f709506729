"""Choosing a column's linear prediction.

Tables hold exact sums and differences with a few exceptions, which least squares would miss. So
terms of weight ±1 are tried first, by the digits of the errors. Least squares, with large errors
weighed down, then takes up what is left.
"""

from collections import Counter
from math import ceil, log2, sqrt
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Floats, Integers, i64, u64
from mdlzip.codes.network.plan import MAX_PRECISION, MAX_TERMS, OWN, Predictor, Term
from mdlzip.codes.network.sample import RowSample
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

_TERM_BITS = 24  # About what a term adds to part one,
_LEAST_GAIN_BITS = 0.004  # and what it must save of each value to be worth its time.
_MOST_MOVES = 4
_FEWEST_TO_REGRESS, _FEWEST_DIGITS = 100, 0.7
_SHORT_LAGS, _LONG_LAGS, _LONG_COLUMN = 4, 32, 1 << 15
_MOST_REGRESSORS = 48
_LONGEST_PERIOD, _PROBES = 1 << 13, 96
_DIP_DIGITS = 0.6
_PAIR_ROWS = 24
_PATIENCE = 6  # So many terms that do not pay end the selection.

# A move adds to the prediction: so much of a source, of the value before it, and of our own last.
MOVES = np.array([(1, 0, 0), (-1, 0, 0), (1, -1, 0), (-1, 1, 0), (1, 0, -1)])

Weights = Counter[tuple[int, int]]  # By source and lag.


class Target(NamedTuple):
    """A column, and the siblings' rows in its sample that it may be given."""

    values: Integers
    sample: RowSample
    givens: Integers
    period: int = 0  # A distance at which it resembles itself, such as an image's width.

    def own(self, lag: int, picks: Integers) -> Integers:
        """As the walk sees it: the value before, where the lag reaches past the start."""
        if picks[0] >= lag:
            return self.values[picks - lag]
        return np.where(picks > 0, self.values[np.where(picks >= lag, picks - lag, picks - 1)], 0)

    def errors(self, predictor: Predictor, keyed: Integers | None = None) -> Integers:
        picks = self.sample.picks
        if not predictor.terms:
            return self.values[picks] - predictor.intercept
        previous = self.own(1, picks)
        total = predictor.intercept - (previous << predictor.precision)
        for source, lag, weight in predictor.terms:
            if source == OWN:
                column = keyed if lag == 0 else previous if lag == 1 else self.own(lag, picks)
                assert column is not None
            else:
                column = self.sample.values[self.sample.row_of[source]]
                column = np.append(column[:1], column[:-1]) if lag else column
            total += weight * column
        return self.values[picks] - previous - (total >> predictor.precision)


def median(values: Integers) -> int:
    few = values[:: len(values) // 128 | 1].copy()
    few.partition(len(few) // 2)
    return int(few[len(few) // 2])


def find_period(values: Integers, rows_only: bool = False) -> int:
    """With `rows_only`, one at which values are about as alike as neighbours, as in an image."""
    longest = min(_LONGEST_PERIOD, len(values) // 8)
    if longest < 32:
        return 0
    digits = np.zeros(longest, np.int64)
    _unlikeness(values, digits)
    digits = digits[::-1]  # Of lag 1, 2, …
    # Neighbours are alike in any smooth column. A period is a dip after a rise.
    deep = np.maximum.accumulate(digits) - digits > _DIP_DIGITS * _PROBES
    deep &= digits <= digits[_SHORT_LAGS] if rows_only else True
    deep[:_SHORT_LAGS] = False
    if not deep.any():
        return 0
    first = int((deep & (digits <= digits[deep].min() + _PROBES // 8)).argmax())
    period = first + 1 + int(digits[first : first + 4].argmin())
    # Among thousands of lags some dip by chance, so other rows must bear it out.
    picks = np.arange(period, len(values), (len(values) - period) // 1024 | 1)
    near, off = (
        np.frexp(values[picks] - values[picks - lag])[1].mean() for lag in (period, period * 3 // 5)
    )
    return period if near < off - _DIP_DIGITS / 4 else 0


@step
def _digits(change: int) -> int:
    return bit_length((change ^ change >> 63) - (change >> 63))


@kernel
def _unlikeness(values: Integers, digits: Integers) -> None:
    """For each lag, longest first: the digits of the differences in value and in change."""
    room = len(values) - len(digits) - 2
    for probe in range(_PROBES):
        at = len(digits) + 1 + (probe * 0x9E3779B1 & 0xFFFFFFFF) * room // 2**32
        value, change = values[at], values[at] - values[at - 1]
        past, before = values[at - len(digits) :], values[at - len(digits) - 1 :]
        for j in range(len(digits)):
            digits[j] += _digits(value - past[j]) + _digits(change - past[j] + before[j])


@kernel
def price_moves(
    errors: Integers,
    previous: Integers,
    now: Integers,
    before: Integers,
    rows: Integers,
    few: Integers,
    digits: Floats,
) -> None:
    """digits[place in `rows`, move]: the mean digits of the errors about their middle."""
    for place in range(len(rows)):
        x, earlier = now[rows[place]], before[rows[place]]
        for move in range(len(MOVES)):
            a, b, c = MOVES[move, 0], MOVES[move, 1], MOVES[move, 2]
            for count in range(len(few)):  # An insertion sort.
                i = u64(count * len(errors) // len(few))
                error, at = errors[i] - a * x[i] - b * earlier[i] - c * previous[i], count
                while at and few[at - 1] > error:
                    few[at], at = few[at - 1], at - 1
                few[at] = error
            middle, total = few[len(few) // 2], i64(0)
            for j in range(len(errors)):
                total += _digits(errors[j] - middle - a * x[j] - b * earlier[j] - c * previous[j])
            digits[place, move] = total / len(errors)


@kernel
def _best_pair(
    errors: Integers, now: Integers, rows: Integers, changes: Integers
) -> tuple[int, int]:
    """Two sources that together account for the errors' changes, though neither may alone.

    Give one of them, as its place in `rows`, and its sign, which is 0 if there are none.
    """
    for k in range(_PAIR_ROWS):
        i, j = k * (len(errors) // 2) // _PAIR_ROWS, len(errors) // 2
        changes[len(rows), k] = errors[i + j] - errors[i]
        for place in range(len(rows)):
            changes[place, k] = now[rows[place], i + j] - now[rows[place], i]
    wanted, best, least = changes[len(rows)], (0, 0), 0
    for k in range(_PAIR_ROWS):
        least += _digits(wanted[k])
    least = least * 2 // 3
    for one in range(len(rows)):
        for other in range(one):
            for sign, other_sign in ((1, 1), (1, -1), (-1, 1)):
                total = 0
                for k in range(_PAIR_ROWS):
                    total += _digits(
                        wanted[k] - sign * changes[one, k] - other_sign * changes[other, k]
                    )
                if total < least:
                    best, least = (one, sign), total
    return best


def mean_digits(errors: Integers) -> float:
    return float(np.frexp(errors - median(errors))[1].mean())


class _Regression:
    """The candidates for one column, at the few rows on which they are compared."""

    def __init__(self, target: Target) -> None:
        sample, period = target.sample, target.period
        self.target, self.picks = target, sample.picks[sample.thin]
        self.wanted, self.previous = target.values[self.picks], target.own(1, self.picks)
        self.rows = target.givens[~sample.is_label[target.givens]]
        self.seasonal = [period + near for near in (0, -1, 1, -2, 2, period)] if period else []

    def starts(self) -> list[Weights]:
        """Nothing, the value before, and the first of any pair of terms."""
        starts: list[Weights] = [Counter(), Counter({(OWN, 1): 1})]
        if len(self.rows) > 1:
            sample, changes = (
                self.target.sample,
                np.empty((len(self.rows) + 1, _PAIR_ROWS), np.int64),
            )
            place, sign = _best_pair(self.wanted, sample.thinned[0], self.rows, changes)
            starts += [Counter({(sample.sources[self.rows[place]], 0): sign})] * abs(sign)
        return starts

    def by_unit_moves(self, weights: Weights) -> tuple[Weights, Integers, float]:
        """Add to `weights`, of our last value or a sibling's present one. Give the errors too."""
        target, sample = self.target, self.target.sample
        errors = self.wanted - weights[OWN, 1] * self.previous
        for (source, _), weight in weights.items():
            errors -= weight * sample.thinned[0][sample.row_of[source]] if source != OWN else 0
        digits, lags = mean_digits(errors), [1, *self.seasonal[:1]]
        own = [np.array([target.own(lag + back, self.picks) for lag in lags]) for back in (0, 1)]
        sets = (own[0], own[1], np.arange(len(lags))), (*sample.thinned, self.rows)
        terms = [(OWN, lag) for lag in lags] + [(sample.sources[row], 0) for row in self.rows]
        prices, few = np.empty((len(terms), len(MOVES))), np.empty(15, np.int64)
        for _ in range(_MOST_MOVES):
            price_moves(errors, self.previous, *sets[0], few, prices)
            price_moves(errors, self.previous, *sets[1], few, prices[len(lags) :])
            place, move = divmod(int(prices.argmin()), len(MOVES))
            if prices[place, move] > digits - 0.1 - _TERM_BITS / sample.n:
                break
            (source, lag), (a, b, c) = terms[place], MOVES[move].tolist()
            weights.update({(source, lag): a})
            weights.update({(source, lag + 1): b})
            weights.update({(OWN, 1): c})
            now, before, rows = sets[source != OWN]
            row = rows[place - len(lags) * (source != OWN)]
            errors = errors - a * now[row] - b * before[row] - c * self.previous
            digits = prices[place, move]
        return weights, errors, digits

    def by_least_squares(
        self, weights: Weights, errors: Integers, digits: float
    ) -> Predictor | None:
        target, sample = self.target, self.target.sample
        short = _LONG_LAGS if sample.n >= _LONG_COLUMN else _SHORT_LAGS
        lags = sorted(
            {*range(2, (short if len(self.rows) < 2 else _SHORT_LAGS) + 1), *self.seasonal}
        )
        # Each regressor is one term less another, or less a constant.
        pairs = [((OWN, 1), None), *(((OWN, lag), (OWN, 1)) for lag in lags)]
        for source in (sample.sources[row] for row in self.rows):
            pairs += [((source, 0), None), ((source, 0), (source, 1))]
        own = [
            self.previous - self.previous[0],
            *(target.own(k, self.picks) - self.previous for k in lags),
        ]
        given = sample.regressors(self.rows)
        regressors, left = np.concatenate((own, given)), (errors - median(errors)) * 1.0
        most_terms = (MAX_TERMS - len(weights) - 1) // (2 if len(self.rows) else 1)
        fitted = _robust_fit(
            regressors, left, _calm(regressors[1 : len(own)]), sample.n, most_terms
        )
        if not fitted:
            return None
        chosen, slopes, sharpness = fitted
        room = 58 - ceil(digits) - 12  # So that even a large error, scaled up, fits.
        precision = max(min(ceil(log2(sharpness * sqrt(sample.n) / 4 + 1)), MAX_PRECISION, room), 0)
        weights = Counter({term: weight << precision for term, weight in weights.items()})
        for place, slope in zip(chosen, slopes, strict=True):
            weight = round(min(max(slope * 2**precision, -(2.0**60)), 2.0**60))
            for term, sign in zip(pairs[place], (1, -1), strict=True):
                weights.update({term: sign * weight} if term else {})
        return _centred(target, weights, precision)


def _calm(changes: Floats) -> Floats:
    """Less for a row whose own past is wild, which would otherwise decide the slopes alone."""
    wildness = np.abs(changes).sum(axis=0)
    return 1 / (1 + wildness / (3 * np.sort(wildness)[len(wildness) * 3 // 4] + 1))


def _robust_fit(
    regressors: Floats, errors: Floats, calm: Floats, n: int, most: int
) -> tuple[list[int], Floats, float] | None:
    """The regressors that pay, their slopes, and the largest ratio of their spread to the noise."""
    left, chosen = errors, list[int]()
    for _ in range(3):
        noise = float(np.sort(np.abs(left))[len(left) * 3 // 5]) + 0.5
        root_weights = calm / np.sqrt(1 + (left / (2 * noise)) ** 2)
        rows = np.vstack((regressors, errors, np.ones_like(errors))) * root_weights
        if len(regressors) > _MOST_REGRESSORS:
            centred = rows[:-2] - np.outer(rows[:-2] @ rows[-1] / (rows[-1] @ rows[-1]), rows[-1])
            likeness = np.abs(centred @ rows[-2]) / np.sqrt((centred**2).sum(axis=1) + 1e-9)
            kept = np.sort(np.argsort(-likeness, kind="stable")[:_MOST_REGRESSORS])
            rows = rows[[*kept, -2, -1]]
        else:
            kept = np.arange(len(regressors))
        products, order = rows @ rows.T, np.empty(most, np.int64)
        spreads = products.diagonal() - products[-1] ** 2 / products[-1, -1]
        least_gain = _TERM_BITS / n + _LEAST_GAIN_BITS + 1.2 / len(errors) * (n > 2 * len(errors))
        order = order[: _select(products.copy(), least_gain, order)]
        _select(products, -1.0, order)
        if not len(order):
            return None
        chosen, slopes = kept[order].tolist(), products[order, -2]
        left = errors - slopes @ regressors[chosen] - products[-1, -2]
    return chosen, slopes, sqrt(max(spreads[order].max(), 0) / len(errors)) / noise


@kernel
def _select(products: Floats, least_gain_bits: float, order: Integers) -> int:
    """Forward selection by sweeping. The last two rows are the target and the constant.

    It fills `order`, and gives how many of those pay: several may, where none does alone.
    Afterwards the target's column holds the slopes of all in `order`.
    """
    target, pivot, count = len(products) - 2, len(products) - 1, 0
    floor = products[pivot, pivot] / 12  # The noise of rounding to whole numbers.
    best_count, best_bits, bits = 0, 0.0, 0.0
    while True:
        scale = 1 / products[pivot, pivot]
        for j in range(len(products)):
            products[pivot, j] *= scale
        for i in range(len(products)):
            factor = products[i, pivot] if i != pivot else 0.0
            for j in range(len(products)):
                products[i, j] -= factor * products[pivot, j]
        products[pivot, pivot] = 0  # So that it is not chosen again.
        best_saved, left = 0.0, max(products[target, target], 0.0) + floor
        for j in range(target):
            saved = products[j, target] ** 2 / products[j, j] if products[j, j] > floor else 0.0
            if best_saved < saved < left:
                pivot, best_saved = j, saved
        if count == len(order) or best_saved == 0 or count > best_count + _PATIENCE:
            return best_count
        order[count] = pivot
        count, bits = count + 1, bits + 0.5 * log2(left / (left - best_saved)) - least_gain_bits
        if bits > best_bits:
            best_count, best_bits = count, bits


def _centred(target: Target, weights: Weights, precision: int = 0) -> Predictor:
    terms = tuple(Term(*term, weight) for term, weight in sorted(weights.items()) if weight)
    precision *= bool(terms)  # All weights may have rounded to zero, and then it is not sent.
    rough = median(target.errors(Predictor(0, terms, precision))) << precision
    rough = (rough + 2**63) % 2**64 - 2**63
    if precision:  # Large values may have overflowed, but then by a multiple of 2^64.
        rough += (median(target.errors(Predictor(rough, terms, precision))) << precision) + (
            1 << precision - 1
        )
    return Predictor((rough + 2**63) % 2**64 - 2**63, terms, precision)


def propose_predictors(target: Target) -> list[Predictor]:
    """The simplest first."""
    regression = _Regression(target)
    found = [regression.by_unit_moves(start) for start in regression.starts()]
    weights, errors, digits = min(found, key=lambda result: result[2])
    predictors = [_centred(target, start) for start in (Counter(), *(w for w, _, _ in found))]
    if target.sample.n >= _FEWEST_TO_REGRESS and digits > _FEWEST_DIGITS:
        fitted = regression.by_least_squares(weights, errors, digits)
        predictors += [fitted] if fitted else []
    return list(dict.fromkeys(predictors))
