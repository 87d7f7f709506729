"""An autoregression, in the units of the data."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.report.colours import MARK
from mdlzip.analysis.report.typesetting import Passage
from mdlzip.analysis.structures.base import SeriesStructure
from mdlzip.analysis.structures.drawing import draw_series, drawn_points
from mdlzip.analysis.wording import listed
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.ar.recurrence import Recurrence

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Rule:
    """y[t] = intercept + slope (t − its first row) + Σ coefficients[j] y[t − lags[j]] + noise."""

    kind: str
    lags: list[int]
    coefficients: list[float]
    intercept: float
    slope: float
    noise: float

    @classmethod
    def of(cls, recurrence: Recurrence, values: Integers, first: int, unit: float) -> Self:
        """For the segment that starts at row `first`."""
        lags, trend, walks = recurrence.lags, recurrence.trend, recurrence.walks
        level, tilt, *_ = (term * 2.0**trend.precision for term in (*trend.coefficients, 0))
        slope = 2 * tilt / max(recurrence.length - 1, 1)
        base = 0 if walks else int(values[max(first - 1, 0)]) * (1 - sum(lags.values()))
        intercept = base + level - tilt - slope * (first == 0)  # Row 0 is sent apart.
        kind = "line" if tilt else "constant"
        if lags:
            kind = "autoregression" if recurrence.feedback.lags else "random walk"
        sizes = intercept * unit, slope * unit, recurrence.noise.sigma * unit
        return cls(kind, list(lags), list(lags.values()), *sizes)

    def formula(self, first: int = 0) -> str:
        terms = [(a, f"y[t-{lag}]") for lag, a in zip(self.lags, self.coefficients, strict=True)]
        terms += [(self.intercept, ""), (self.slope, f"(t - {first})" if first else "t")]
        texts = [name if a == 1 and name else f"{a:.9g} {name}".strip() for a, name in terms if a]
        return "y[t] = " + (" + ".join(texts).replace("+ -", "- ") or "0")


def errors_of(recurrence: Recurrence, values: Integers, first: int, stop: int) -> Floats:
    """Of each prediction from row `first` on, in the last digit."""
    return np.append([0.0] * (first == 0), recurrence.residuals(values, max(first, 1), stop))


def surprises_of(recurrence: Recurrence, errors: Floats) -> Floats:
    """The message sets outliers apart, so they are no surprise."""
    usual = ~recurrence.noise.escapes(errors.astype(np.int64))
    return usual * errors / max(recurrence.noise.sigma, 0.5)


class Autoregression(SeriesStructure):
    keys = ("ar",)

    @classmethod
    def suits(cls, reading: Reading) -> bool:
        return reading.numeric and super().suits(reading)

    @cached_property
    def rule(self) -> Rule:
        return Rule.of(self.model.recurrence, self.reading.symbols.values, 0, self.unit)

    @property
    def lags(self) -> list[int]:
        return self.rule.lags

    @property
    def is_empty(self) -> bool:
        return not self.lags

    @property
    def meaning(self) -> str:
        if not self.model.recurrence.feedback.lags:
            return f"a {self.rule.kind}" + " with a drift" * bool(self.lags and self.rule.intercept)
        return f"an autoregression on lag{'s' * (len(self.lags) > 1)} {listed(self.lags)}"

    def forecast(self, steps: int) -> list[float]:
        """The expected values of so many more rows."""
        rule, y = self.rule, self.points[1].tolist()
        for t in range(n := len(y), n + steps):
            earlier = [y[max(t - lag, 0)] for lag in rule.lags]
            y.append(rule.intercept + rule.slope * t + float(np.dot(earlier, rule.coefficients)))
        return list(y[n:])

    def passages(self) -> list[Passage]:
        return [
            f"The best rule from one row to the next is {self.meaning}: {self.rule.formula()}, "
            f"with noise of deviation {self.rule.noise:.3g}."
        ]

    def as_dict(self) -> dict[str, Any]:
        return {"ar": asdict(self.rule) | {"formula": self.rule.formula()}}

    def records(self) -> list[dict[str, Any]]:
        pairs = zip(self.lags, self.rule.coefficients, strict=True)
        return [{"lag": lag, "coefficient": a} for lag, a in pairs]

    @cached_property
    def _errors(self) -> Floats:
        values = self.reading.symbols.values
        return errors_of(self.model.recurrence, values, 0, len(values))

    def surprises(self) -> Floats:
        return surprises_of(self.model.recurrence, self._errors)

    def draw(self, axes: "Axes") -> None:
        draw_series(axes, self, "Each value, and its prediction from those before")
        x, y = self.points
        axes.plot(
            drawn_points(x), drawn_points(y - self._errors * self.unit), color=MARK, linewidth=1
        )
