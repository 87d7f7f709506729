"""The cheapest way to cut a series, given the price of any stretch of it.

Dynamic programming finds the best of all choices among some candidate cuts. In a short series every
place is one. In a long one they are the best single cuts of overlapping stretches of every size, as
in the seeded binary segmentation of Kovács and others, and are then improved between their
neighbours. A cut's price is what the message pays for it, so there is no penalty to choose.
"""

from collections.abc import Callable
from math import log2
from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Floats, Integers

# The bits of the stretches with these firsts and stops.
Prices: TypeAlias = Callable[[Integers, Integers], Floats]

_SHORTEST_SEED = 32
_PROBES = 8  # A stretch is tried at so many places, and then again around the best.
_PROMISING_BITS = 12  # A cut that loses less than this may pay beside another.
_PRUNED_BITS = 64  # A start that trails by this much could not catch up, as models are cheaper.
_LONGEST_WAIT = 512  # No more starts than this stay in the running, which keeps the time linear.
_ROUNDS = 3
# Cuts are priced as if there were at least so many, as one too many is dropped later.
_HOPED_SEGMENTS = 8


def cut_bits(n: int, segments: int) -> float:
    """What a cut adds to a message: the length of a segment, and one more segment to count."""
    return log2(n / segments) + 1.5


def find_bounds(
    stretch_bits: Prices, n: int, even_places: int, grain: int = 1
) -> tuple[Integers, float]:
    """0, each cut and n, and their price. So many evenly spaced places are candidates too.

    Each place stands for `grain` symbols.
    """
    segments = min(n, _HOPED_SEGMENTS)

    def prices(firsts: Integers, stops: Integers) -> Floats:
        return stretch_bits(firsts, stops) + cut_bits(n * grain, segments)

    places = np.linspace(0, n, min(n, even_places) + 1).astype(np.int64)
    if n <= even_places:
        return _partition(prices, places)
    size, found = _SHORTEST_SEED, [places]
    while size < 2 * n:
        firsts = np.arange(0, n - size // 2, size // 2)
        found.append(_best_cuts(prices, firsts, np.minimum(firsts + size, n)))
        size *= 2
    bounds, bits = _partition(prices, np.unique(np.concatenate(found)))
    for _ in range(_ROUNDS):
        # A better place for each cut, one cut in place of two, and a further cut in each segment.
        found = [_best_cuts(prices, bounds[:-span], bounds[span:]) for span in (1, 2, 3)]
        nudged = (bounds[:, None] + np.arange(-1, 2)).clip(0, n).ravel()
        before, segments = bounds, max(segments, len(bounds) - 1)
        bounds, bits = _partition(prices, np.unique(np.concatenate([nudged, *found])))
        if np.array_equal(bounds, before):
            break
    return bounds, bits


def _best_cuts(prices: Prices, firsts: Integers, stops: Integers) -> Integers:
    """The best single cut of each stretch that has a promising one, to which it zooms in."""
    wide = stops - firsts > 1
    firsts, stops = firsts[wide], stops[wide]
    whole, lows, highs, cuts = prices(firsts, stops), firsts, stops, [firsts[:0]]
    while len(firsts):
        apart = -(-(highs - lows) // _PROBES)
        probes = np.minimum(
            lows[:, None] + apart[:, None] * np.arange(1, _PROBES), highs[:, None] - 1
        )
        bits = prices(firsts.repeat(_PROBES - 1), probes.ravel())
        bits = (bits + prices(probes.ravel(), stops.repeat(_PROBES - 1))).reshape(probes.shape)
        best = probes[np.arange(len(probes)), bits.argmin(axis=1)]
        promising = bits.min(axis=1) < whole + _PROMISING_BITS
        cuts.append(best[promising & (apart == 1)])
        on = promising & (apart > 1)
        lows, highs = np.maximum(best - apart, firsts)[on], np.minimum(best + apart, stops)[on]
        firsts, stops, whole = firsts[on], stops[on], whole[on]
    return np.concatenate(cuts)


def _partition(prices: Prices, places: Integers) -> tuple[Integers, float]:
    """The cheapest path from the first place to the last, pruned as in Killick's PELT."""
    least, came_from = np.zeros(len(places)), np.zeros(len(places), np.int64)
    starts = np.zeros(1, np.int64)
    for end in range(1, len(places)):
        bits = least[starts] + prices(places[starts], np.full(len(starts), places[end]))
        best = bits.argmin()
        least[end], came_from[end] = bits[best], starts[best]
        most = bits.max() if len(starts) > _LONGEST_WAIT else np.inf
        starts = np.append(starts[bits < min(bits[best] + _PRUNED_BITS, most)], end)
    path = [len(places) - 1]
    while path[-1]:
        path.append(came_from[path[-1]])
    return places[path[::-1]], float(least[-1])
