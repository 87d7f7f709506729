"""Markov chains, with θ stated only as precisely as pays.

A context that occurs N times, with r different symbols after it, costs about

    (which r symbols)  +  (r − 1)/2 · log N  −  log P(its symbols | θ)

and a context that never occurs costs nothing. The chain is sent as the context tree whose leaves
are all at depth k, except that a branch stops as soon as one symbol is certain.

Unless an order is given, the search goes up while higher orders pay. From 2^18 symbols on, it stops
where k + 1 symbols fill 62 bits. Memory has the same bounds as for `tree`, and an order that needs
a larger tree than they allow is refused.
"""

from itertools import pairwise
from math import sqrt

import numpy as np

from mdlzip.arrays import Floats
from mdlzip.codes.context_tree import counting
from mdlzip.codes.context_tree.counting import Counts
from mdlzip.codes.context_tree.grams import deepest_merged
from mdlzip.codes.context_tree.model import LEAST_SHARE, ContextTree, refuse_length
from mdlzip.codes.interface import Fit
from mdlzip.codes.starts import uniform_start_bits
from mdlzip.coding.bits import gamma_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.limits import MAX_ORDER

_DOUBT = 0.15  # How far one order's estimate may be off, once another's is known exactly,
_DOUBT_BITS = 4  # and in bits besides.


class Mml(ContextTree):
    @classmethod
    def fit_part(
        cls, symbols: Symbols, order: int | None, limit_bits: float, skipped: int = 0
    ) -> Fit | None:
        refuse_length("mml", symbols.shape)
        if order is None:
            return cls._best_order(symbols, limit_bits)
        counts = counting.count(symbols, order, skipped=skipped)
        if counts is None:
            raise UnsuitableError(
                f"mml of order {order} would not fit in memory: too many different contexts "
                "occur. Try a lower order or a smaller block"
            )
        return cls.priced(symbols, counts, order, skipped)

    @classmethod
    def _best_order(cls, symbols: Symbols, limit_bits: float) -> Fit | None:
        """Estimate every order until a higher one stops paying, then price the close ones."""
        for counts in counting.deepening(symbols, *_orders_to_search(symbols.shape)):
            node_bits, theta_bits, data_bits = _estimates(counts, symbols.shape)
            model_bits = node_bits + theta_bits
            if not _worth_deepening(counts, (model_bits + data_bits).tolist(), limit_bits):
                break
        best, least_bits = None, sqrt(LEAST_SHARE) * node_bits + LEAST_SHARE * theta_bits
        for order in (model_bits + data_bits).argsort(kind="stable").tolist():
            if data_bits[order] + least_bits[order] - _DOUBT_BITS < limit_bits:
                fit = cls.priced(symbols, counts, order, 0)
                if best is None or (fit.bits, order) < (best.bits, best.model.order):
                    best, limit_bits = fit, min(fit.bits, limit_bits)
                    share = min((fit.bits - data_bits[order]) / model_bits[order], 1)
                    least_bits = (share - _DOUBT) * model_bits
        return best


def _orders_to_search(shape: Shape) -> tuple[int, int]:
    """The search reaches at least the first order and at most the second."""
    least = 3 if shape.n < 1 << 12 else 1
    return least, MAX_ORDER if shape.n < 1 << 18 else deepest_merged(shape.m)


def _worth_deepening(counts: Counts, totals: list[float], limit_bits: float) -> bool:
    """Whether the highest order is the best, by a gain that has not all but dried up."""
    *_, before, gain = 0.0, 0.0, *(lower - higher for lower, higher in pairwise(totals))
    falling = totals[-1] == min(totals) and gain > before / 4
    return falling and counting.within_reach(counts, gain, totals[-1] - limit_bits)


def _estimates(counts: Counts, shape: Shape) -> tuple[Floats, Floats, Floats]:
    """The bits for the contexts, for θ and for the data, at each order that `counts` reaches."""
    orders = range(int(counts.depth[-1]) + 1)
    order_bits = np.array([gamma_bits(k + 1) for k in orders])
    start_bits = np.array([uniform_start_bits(shape, k) for k in orders])
    return (
        np.bincount(counts.depth, counts.node_bits).cumsum() + order_bits,
        np.bincount(counts.depth, counts.theta_bits).astype(float),
        np.bincount(counts.depth, counts.data_bits) + start_bits,
    )
