"""A fitted curve as a shared model: the y's are sent as residuals, and all else as layout."""

import json
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import lcm
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdlzip.analysis.inputs.again import read_again
from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.varints import unfold
from mdlzip.errors import DamagedError, MdlzipError, UnsuitableError
from mdlzip.message import Outline, framing, read_message
from mdlzip.options import Choice
from mdlzip.registry import VIEWS
from mdlzip.search import encode_message
from mdlzip.search.pricing import stage_for
from mdlzip.shared.interface import SharedModel, identity_of
from mdlzip.shared.spelling import read_layout
from mdlzip.shared.stepwise import SYMBOL_WORK
from mdlzip.text.observations import MAX_OBSERVATIONS
from mdlzip.views.interface import SideInfo, check_size
from mdlzip.views.numbers import NumbersView
from mdlzip.views.positions import LARGEST

if TYPE_CHECKING:
    from mdlzip.analysis.models.curve import CurveModel

Exact: TypeAlias = NDArray[Any]  # Python's integers, which cannot overflow.

_NUMBERS = VIEWS["numbers"]
_RAREST = 32  # New data may have outliers where the fitted data had none.
_LARGEST_RESIDUAL = 1 << 61


class SharedCurve(SharedModel):
    """A float is a fraction, so the curve is worked out exactly, and alike on every machine."""

    takes_threads = False  # It would hold the GIL throughout.

    def __init__(self, model: "CurveModel") -> None:
        self._model = model
        self._terms = list(map(Fraction, map(float, model.polynomial.coef)))
        self._low, self._high = map(Fraction, model.polynomial.domain.tolist())
        self._unit = Fraction(repr(model.unit))
        self._noise = replace(model.residual_code, rarity=model.residual_code.rarity or _RAREST)
        numbers = *self._terms, self._low, self._high, self._unit
        content = [*map(str, numbers), self._noise.scale, self._noise.rarity]
        self.identity = identity_of("fitted", json.dumps(content, separators=(",", ":")).encode())

    def write(self, block: Bytes) -> BitWriter:
        with suppress(MdlzipError):
            return self._with_curve(block)
        out = BitWriter()
        out.uint(0, 1)
        out.bits += encode_message(block, Choice()).bits
        return out

    def _with_curve(self, block: Bytes) -> BitWriter:
        priced = read_again(block.tobytes(), self._model.convention, {}).viewed
        symbols, side = NumbersView.split(block)
        points = NumbersView.points(symbols, side), NumbersView.points(priced.symbols, priced.side)
        if not all(map(np.array_equal, *points)):
            raise UnsuitableError("the numbers were taken out of something else")
        x_unit, y_unit = _units(side)
        ys = _times(symbols.values, y_unit / self._unit)
        if ys is None:
            raise UnsuitableError("the y's are finer than those fitted")
        residuals = ys - self._at(np.asarray(symbols.shape.x), x_unit)
        if (abs(residuals) > _LARGEST_RESIDUAL).any():
            raise UnsuitableError("the y's are far from those fitted")
        out = BitWriter()
        out.uint(1, 1)
        stage_for(_NUMBERS, side).write(out)
        out.natural(len(residuals))
        self._noise.encode(residuals.astype(np.int64), out)
        return out

    def read(self, source: BitReader, max_bytes: int) -> tuple[Bytes, Outline]:
        source.begin("header", "view")
        if not source.uint(1):
            ordinary = read_message(source, max_bytes)
            return ordinary.data, ordinary.outline
        if framing.read_number(source) != _NUMBERS.number:
            raise DamagedError("a curve goes only with the view numbers")
        source.begin("layout")
        settings = tuple(map(source.natural, NumbersView.settings.values()))
        side = SideInfo(settings, tuple(read_layout(source, max_bytes) for _ in NumbersView.layout))
        source.begin("header", "n")
        check_size(n := source.natural(MAX_OBSERVATIONS), max_bytes)
        source.budget.spend(SYMBOL_WORK * n)
        xs, residuals = np.asarray(NumbersView.shape(n, side).x), np.empty(n, np.int64)
        source.begin("data")
        self._noise.decode(source, residuals)
        data = NumbersView.join(self._values(xs, residuals, side), side, max_bytes)
        return data, Outline(("numbers",), "fitted", self._model.order, n)

    def _values(self, xs: Integers, residuals: Integers, side: SideInfo) -> Integers:
        x_unit, y_unit = _units(side)
        ys = _times(self._at(xs, x_unit) + residuals, self._unit / y_unit)
        if ys is None or (abs(ys) > LARGEST).any():
            raise DamagedError("a number is out of range")
        return ys.astype(np.int64)

    def _at(self, xs: Integers, x_unit: Fraction) -> Exact:
        """The curve in units, rounded, by Clenshaw's recurrence with its denominators cleared."""
        width = self._high - self._low
        (slope, offset), t_scale = _whole([2 * x_unit / width, -(self._low + self._high) / width])
        terms, scale = _whole([term / self._unit for term in self._terms])
        t = slope * xs.astype(object) + offset
        last = before = np.zeros(len(xs), object)
        for power, term in enumerate(reversed(terms), 1):
            factor = 2 if power < len(terms) else 1
            last, before = term * t_scale**power + factor * t * last - t_scale**2 * before, last
        scale *= t_scale ** len(terms)
        return (2 * last + scale) // (2 * scale)


def _whole(fractions: list[Fraction]) -> tuple[list[int], int]:
    """Their numerators over one denominator, and that."""
    denominator = lcm(*(fraction.denominator for fraction in fractions))
    return [int(fraction * denominator) for fraction in fractions], denominator


def _times(values: Exact, factor: Fraction) -> Exact | None:
    """None unless every product is whole."""
    scaled = values.astype(object) * factor.numerator
    return None if (scaled % factor.denominator).any() else scaled // factor.denominator


def _units(side: SideInfo) -> tuple[Fraction, Fraction]:
    named = dict(zip(NumbersView.settings, side.settings, strict=True))
    x_unit, y_unit = (Fraction(10) ** -int(unfold(named[f"{axis} scale"])) for axis in "xy")
    return x_unit, y_unit
