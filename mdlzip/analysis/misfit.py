"""Plain structure in what a model leaves unexplained.

If the model is right, nothing before a prediction's error foretells it, or its size.
"""

from collections.abc import Iterator
from math import sqrt

from mdlzip.arrays import Floats

_LAGS = 12
_SIGMAS = 4  # Among the 25 tests, chance reaches this about once in 600 series.
_PLAIN = 0.1  # In a long series a weaker correlation may be real, but it matters little.


def misfit(surprises: Floats, y: Floats | None) -> str | None:
    """The strongest sign of structure, if any, in words. `y` is the series, if of numbers."""
    signs = []
    for what, one, other in _pairs(surprises, y):
        one, other = one - one.mean(), other - other.mean()
        products = one * other
        # This deviation holds even if the errors have long tails or unequal sizes.
        if abs(total := products.sum()) > _SIGMAS * sqrt(products @ products):
            signs.append((total / sqrt((one @ one) * (other @ other)), what))
    r, what = max(signs, key=lambda sign: abs(sign[0]), default=(0, ""))
    return f"{what} by {r:.2f}" if abs(r) > _PLAIN else None


def _pairs(surprises: Floats, y: Floats | None) -> Iterator[tuple[str, Floats, Floats]]:
    squares = surprises**2
    for lag in range(1, min(_LAGS, len(surprises) // 4) + 1):
        yield f"residuals {lag} apart correlate", surprises[lag:], surprises[:-lag]
        if y is not None:
            yield f"the sizes of residuals {lag} apart correlate", squares[lag:], squares[:-lag]
    if y is not None and len(y) > 1:
        bend = (y[:-1] - y.mean()) ** 2
        yield "each residual correlates with the square of the value before", surprises[1:], bend
