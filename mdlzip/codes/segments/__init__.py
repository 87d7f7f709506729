"""Change points: the series is cut, and each segment has a model of its own.

With k cuts in n symbols,

    L ≈ k log(n / k)  +  Σ (the segment's model  +  its symbols).

The splitter of this name cuts a file's bytes, and each of its parts pays for a view and a layout.
This code cuts the symbols of one view, so that a change costs some 20 bits and not hundreds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from math import inf
from typing import Self, TypeAlias

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.codes.ar import first_bits, read_first, write_first
from mdlzip.codes.ar.fitting import Fitted
from mdlzip.codes.ar.recurrence import Recurrence
from mdlzip.codes.interface import BITS, Code, Fit
from mdlzip.codes.poly.noise import SCALE_BITS
from mdlzip.codes.segments import labels
from mdlzip.codes.segments.labels import Chained, FittedChain, between, fit_chain, shape_between
from mdlzip.codes.segments.numbers import NumberSeries
from mdlzip.codes.segments.search import cut_bits
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.scaled import read_scaled, write_scaled
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError

FitBetween: TypeAlias = Callable[[int, int], Fitted | FittedChain]

# A segment's model, and its data, each lie within so many bits, so reading takes linear time.
_WINDOW_BITS, _WINDOW_BITS_A_SYMBOL = 4096, 512
# Between plain segments this long, a cut that is estimated to save this much is beyond doubt.
_SURE_LENGTH, _SURE_BITS = 32, 64


@dataclass(eq=False)
class Segmented(Code):
    """An order that is asked for is that of each segment's chain, or its degree for numbers."""

    bounds: list[int]  # 0, the start of each later segment, and n.
    parts: Sequence[Recurrence | Chained]

    order = None

    @property
    def changes(self) -> list[int]:
        return self.bounds[1:-1]

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        n = symbols.shape.n
        if symbols.shape.m:
            fit = cache(lambda first, stop: fit_chain(between(symbols, first, stop), order))
            choices = [0, n], _joined(labels.propose(symbols, order), fit, set())
            return min((cls._priced(bounds, fit, 0) for bounds in choices), key=BITS)
        series, opening_bits = NumberSeries(symbols.values, order), first_bits(symbols.values)
        whole = series.fit(0, n, None)
        fits = [cls._priced([0, n], lambda *_: whole, opening_bits)]
        for bounds in (bounds for bounds in series.proposals(whole) if len(bounds) > 2):
            longest = max(pairwise(bounds), key=lambda span: span[1] - span[0])
            usual_scale = series.fit(*longest, None).model.usual_scale
            own = cache(partial(series.fit, usual_scale=usual_scale))
            kept = _joined(bounds, own, _sure_cuts(series, bounds, own))
            fits.append(cls._priced(kept, own, opening_bits))
        return min(fits, key=BITS)

    @classmethod
    def _priced(cls, bounds: list[int], fit: FitBetween, opening_bits: int) -> Fit:
        fits = [fit(first, stop) for first, stop in pairwise(bounds)]
        model = cls(bounds, [fit.model for fit in fits])
        model._write_shared(out := BitWriter())
        model_bits = len(out) + sum(fit.model_bits for fit in fits)
        # Each further stream takes about a bit to end.
        data_bits = opening_bits + sum(fit.data_bits for fit in fits) + len(model.changes)
        return Fit(model, model_bits, data_bits)

    def write(self, out: BitWriter) -> None:
        self._write_shared(out)
        for part in self.parts:
            part.write(out)

    def _write_shared(self, out: BitWriter) -> None:
        out.gamma(len(self.parts))
        for first, stop in pairwise(self.bounds[:-1]):
            write_scaled(stop - first - 1, _length_bits(self.bounds[-1], len(self.parts)), out)
        if isinstance(self.parts[0], Recurrence):
            out.uint(self.parts[0].usual_scale, SCALE_BITS)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        source.field("changes")
        count, bounds = source.gamma(shape.n), [0]
        for _ in range(count - 1):
            bounds.append(
                bounds[-1] + 1 + read_scaled(source, _length_bits(shape.n, count), shape.n)
            )
        if bounds[-1] >= shape.n:
            raise DamagedError("a change lies past the end")
        source.explain(lambda: f"{count:,} segments, which start at {bounds[:-1][:8]}")
        bounds.append(shape.n)
        source.field("usual scale")
        usual_scale, parts = source.uint(0 if shape.m else SCALE_BITS), list[Recurrence | Chained]()
        for first, stop in pairwise(bounds):
            with source.window(_window_bits(stop - first)):
                if shape.m:
                    parts.append(Chained.read(source, shape, first, stop))
                else:
                    parts.append(Recurrence.read(source, stop - max(first, 1), usual_scale))
        return cls(bounds, parts)

    def spans(self, n: int) -> Iterator[tuple[int, int, Recurrence | Chained]]:
        """Each segment's first, stop and model. In other data, the last runs to the end."""
        starts = [first for first in self.bounds[:-1] if first < n]
        return zip(starts, [*starts[1:], n], self.parts, strict=False)

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        if not symbols.shape.m:
            write_first(symbols.values, out)
        for first, stop, part in self.spans(symbols.shape.n):
            if isinstance(part, Chained):
                part.model.encode(between(symbols, first, stop), out)
            else:
                part.encode(symbols.values, max(first, 1), stop, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        values = shape.empty()
        if not shape.m:
            read_first(source, values)
        for first, stop, part in self.spans(shape.n):
            with source.window(_window_bits(stop - first)):
                if isinstance(part, Chained):
                    values[first:stop] = part.model.decode(
                        source, shape_between(shape, first, stop)
                    )
                else:
                    part.decode(source, values, max(first, 1), stop)
        return values


def _length_bits(n: int, count: int) -> int:
    return (n // count).bit_length()


def _window_bits(length: int) -> int:
    return _WINDOW_BITS + _WINDOW_BITS_A_SYMBOL * length


def _sure_cuts(
    series: NumberSeries, bounds: list[int], fit: Callable[[int, int], Fitted]
) -> set[int]:
    """Those that need no second look. Outliers and further lags are what the estimates miss."""
    at, models = np.array(bounds), [fit(*span).model for span in pairwise(bounds)]
    plain = np.array(
        [m.length >= _SURE_LENGTH and not (m.noise.rarity or m.feedback.lags) for m in models]
    )
    apart = series.estimates(at[:-1], at[1:])
    saved_bits = series.estimates(at[:-2], at[2:]) - apart[:-1] - apart[1:]
    return set(at[1:-1][plain[:-1] & plain[1:] & (saved_bits > _SURE_BITS)].tolist())


def _joined(bounds: list[int], fit: FitBetween, sure: set[int]) -> list[int]:
    """Drop the cuts that do not pay at their true prices, the worst first and apart."""

    def bits(first: int, stop: int) -> float:
        _, model_bits, data_bits = fit(first, stop)
        return model_bits + data_bits + 1 + cut_bits(bounds[-1], len(bounds) - 1)

    while True:
        saved_bits = {
            at: bits(first, stop) - bits(first, cut) - bits(cut, stop)
            for at, (first, cut, stop) in enumerate(
                zip(bounds, bounds[1:], bounds[2:], strict=False), 1
            )
            if cut not in sure
        }
        dropped: set[int] = set()
        for at in sorted(saved_bits, key=saved_bits.__getitem__):
            if saved_bits[at] <= 0 and dropped.isdisjoint((at - 1, at + 1)):
                dropped.add(at)
        if not dropped:
            return bounds
        bounds = [bound for at, bound in enumerate(bounds) if at not in dropped]
