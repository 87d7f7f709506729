"""A polynomial with its noise, in the units of the data."""

from dataclasses import asdict, dataclass
from functools import cached_property
from math import sqrt
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.polynomial import Chebyshev

from mdlzip.analysis.inputs.again import read_again
from mdlzip.analysis.inputs.cells import Cells
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.inputs.series import Axes, read_x
from mdlzip.analysis.models.base import Model
from mdlzip.analysis.models.formula import Powers, shortest_formula
from mdlzip.analysis.models.shared_curve import SharedCurve
from mdlzip.analysis.report.frames import to_frame
from mdlzip.analysis.report.typesetting import Passage
from mdlzip.analysis.wording import shown
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.interface import Fit
from mdlzip.codes.poly import Poly
from mdlzip.codes.poly.curve import WIDTH_BITS
from mdlzip.codes.poly.noise import Noise
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import MdlzipError
from mdlzip.views.numbers import NumbersView

_FORMULA_ERROR = 0.05  # As a share of the noise. It leaves half of a tenth to other rounding.
_CLOSE_BITS = WIDTH_BITS / 2
_LARGEST_RESIDUAL = 2.0**61


@dataclass(frozen=True, eq=False, repr=False)
class CurveModel(Model):
    polynomial: Chebyshev  # Over the fitted range of x.
    noise: float  # The standard deviation, outliers aside.
    residual_code: Noise  # For residuals as multiples of `unit`.
    unit: float  # The last digit of y that is modelled.
    n: int
    axes: Axes

    symbols = "numbers"

    @classmethod
    def of(cls, reading: Reading, poly: Any) -> Self:
        assert reading.axes and isinstance(poly, Poly)
        units, shape = NumbersView.units(reading.viewed.side), reading.symbols.shape
        residuals, is_outlier = find_outliers(reading.symbols, poly)
        # A message may state no noise, and send the few that are a digit out as it does outliers.
        sigma = poly.noise.sigma or sqrt((residuals[~is_outlier] ** 2).sum() / shape.n)
        curve = poly.function(np.asarray(shape.x), units), sigma * units[1], poly.noise, units[1]
        return cls(reading.convention, reading.notes, reading.access, *curve, shape.n, reading.axes)

    @property
    def order(self) -> int:
        """The degree."""
        return len(self.polynomial.coef) - 1

    @property
    def coefficients(self) -> list[float]:
        """Of 1, x, x², and so on. Far from x = 0 they cancel, so use `predict`."""
        return Powers.of(self.polynomial).coefficients

    @property
    def formula(self) -> str:
        """In x, which evaluates to the fit within a tenth of the noise or of y's last digit."""
        return str(shortest_formula(self.polynomial, _FORMULA_ERROR * (self.noise or self.unit)))

    def predict(self, x: Any) -> Any:
        """The curve at one x, or at each of several. Dates serve if it was fitted to dates."""
        several = np.iterable(x) and not isinstance(x, str)
        y = self.polynomial(read_x(Cells.of(x if several else [x]), self.convention.options))
        return y if several else float(y[0])

    def sample(self, x: Any, seed: int | None = None) -> Any:
        """y with its noise at each of `x`, or if that is a count, evenly over the fitted range."""
        if isinstance(x, Integral) and int(x) < 0:
            raise MdlzipError(f"n must be a whole number, 0 or more, not {x!r}")
        at = self.polynomial.linspace(int(x))[0] if isinstance(x, Integral) else x
        return np.random.default_rng(seed).normal(self.predict(at), self.noise)

    def codelength(self, data: Any, **options: Any) -> float:
        """The price of new y's in bits, given their x's, to the digit that was fitted."""
        new = read_again(data, self.convention, options)
        return self.residual_code.price(
            self.residuals(*NumbersView.points(new.symbols, new.viewed.side))
        )

    def residuals(self, x: Floats, y: Floats) -> Integers:
        """As multiples of `unit`."""
        units = np.rint(y / self.unit) - np.floor(self.polynomial(x) / self.unit + 0.5)
        return units.clip(-_LARGEST_RESIDUAL, _LARGEST_RESIDUAL).astype(np.int64)

    def to_frame(self) -> Any:
        """A row for each power of (x − centre) / scale, with its coefficient."""
        powers = Powers.centred(self.polynomial)
        rows = [(j, c, powers.centre, powers.scale) for j, c in enumerate(powers.coefficients)]
        return to_frame(rows, ["power", "coefficient", "centre", "scale"])

    def as_dict(self) -> dict[str, Any]:
        return {
            "degree": self.order,
            "coefficients": self.coefficients,
            "centred": asdict(Powers.centred(self.polynomial)),
            "formula": self.formula,
            "noise": self.noise,
            "x": self.axes.x_label,
            "y": self.axes.y,
        }

    @property
    def description(self) -> str:
        noise = (
            f"noise of deviation {self.noise:.3g}" if self.noise else "no noise in the digits given"
        )
        where = f" Here x is {shown(self.axes.calendar)}." if self.axes.calendar else ""
        return f"y = {self.formula}, with {noise}.{where}"

    @cached_property
    def shared(self) -> SharedCurve:
        return SharedCurve(self)

    def __repr__(self) -> str:
        return f"<mdlzip.Model: a polynomial of degree {self.order}>"

    def _passages(self) -> list[Passage]:
        return [f"A polynomial of degree {self.order}: {self.description}"]


def prefers_line(constant: Fit, line: Fit) -> bool:
    """Whether the line is behind only through its field for the coefficients' width.

    That field is the same for any data and a constant has none, so it is no evidence for one. To
    make it up, the line must fit the data far better.
    """
    return (
        line.bits - constant.bits < _CLOSE_BITS and line.data_bits < constant.data_bits - WIDTH_BITS
    )


def find_outliers(symbols: Symbols, poly: Poly) -> tuple[Integers, Integers]:
    """The residuals, and which lie beyond the noise by more than rounding explains."""
    residuals = symbols.values - poly.curve.at(np.asarray(symbols.shape.x))
    return residuals, poly.noise.escapes(residuals) & (np.abs(residuals) > 1)
