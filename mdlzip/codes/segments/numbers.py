"""Segments of numbers. Each has a recurrence of its own: a level, a line, a walk or some lags."""

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.ar.fitting import Fitted, Span
from mdlzip.codes.ar.forms import FORMS, LEVEL, LINE, Sums
from mdlzip.codes.segments.search import find_bounds
from mdlzip.errors import UnsuitableError

_EVERY_PLACE = 1024  # Up to this length, the search is exhaustive.
_EVEN_PLACES = 64
_FEW_BOUNDS = 8
_NEIGHBOURS = 3  # A spike is at most so many values long.
_BLOCK = 32  # The usual step from one value to the next is the median of so many.
_SPIKE_STEPS = 6  # As many deviations, which is about where the noise's escape takes over.


class NumberSeries:
    """With a degree, each segment is a constant, or else each is a line."""

    def __init__(self, values: Integers, degree: int | None) -> None:
        if degree not in (None, 0, 1):
            raise UnsuitableError(f"segments of numbers have degree 0 or 1, not {degree}")
        self._values, self._sums = values, Sums(_without_spikes(values))
        self._form = None if degree is None else (LEVEL, LINE)[degree]

    def fit(self, first: int, stop: int, usual_scale: int | None) -> Fitted:
        stretch = Span(self._values, max(first, 1), stop, usual_scale)
        return stretch.shortest([self._form]) if self._form else stretch.best(self._sums)

    def proposals(self, whole: Fitted) -> list[list[int]]:
        """The bounds that are best for the plain forms.

        If the lags of the `whole` do better than those, many cuts are only imitating them. Changes
        are then sought in what the lags leave, once they have values to reach back to.
        """
        (bounds, bits), reach = self._search(), max(whole.model.feedback.lags, default=0)
        if reach <= 1 or bits < whole.bits:
            return [bounds.tolist()]
        left = whole.model.residuals(self._values, 1, len(self._values))
        in_left, _ = NumberSeries(np.append(0, left), None)._search()
        found = [bounds, in_left] if len(bounds) <= _FEW_BOUNDS else [in_left]
        return [[0, *own[own > 2 * reach].tolist()] for own in found]

    def estimates(self, firsts: Integers, stops: Integers) -> Floats:
        by_form = self._sums.bits(firsts, stops)
        return by_form[:, FORMS.index(self._form)] if self._form else by_form.min(axis=1)

    def _search(self) -> tuple[Integers, float]:
        n = len(self._values)
        return find_bounds(self.estimates, n, n if n <= _EVERY_PLACE else _EVEN_PLACES)


def _without_spikes(values: Integers) -> Integers:
    """Each spike gives way to the median around it, since an outlier costs less than two cuts."""
    steps = np.abs(np.diff(values, prepend=values[0]))
    blocks = np.pad(steps, (0, -len(steps) % _BLOCK), "symmetric").reshape(-1, _BLOCK)
    usual = np.pad(np.sort(blocks, axis=1)[:, _BLOCK // 2], 1)
    usual = np.maximum.reduce([usual[:-2], usual[1:-1], usual[2:]]).clip(1).repeat(_BLOCK)
    around = np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    leaps = np.flatnonzero(steps > _SPIKE_STEPS / 2 * usual[: len(steps)])
    suspects = np.unique((leaps[:, None] + around).clip(0, len(values) - 1))
    medians = np.sort(values.take(suspects[:, None] + around, mode="clip"), axis=1)[:, _NEIGHBOURS]
    is_spike = np.abs(values[suspects] - medians) > _SPIKE_STEPS * usual[suspects]
    smoothed = values.copy()
    smoothed[suspects[is_spike]] = medians[is_spike]
    return smoothed
