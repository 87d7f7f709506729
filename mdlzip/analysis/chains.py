"""Choosing the order of a Markov chain."""

from contextlib import suppress
from math import log2

from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.registry import CODES

# The codes whose models are chains of a fixed order. The textbook's comes first.
CHAIN_CODES = ("markov", "mml", "kt")


def best_chain(symbols: Symbols, codes: tuple[str, ...] = CHAIN_CODES) -> tuple[int, float]:
    """The order with the lowest price in any of `codes`, and that price.

    The null theory competes as a chain of order 0. Without it, noise on a large alphabet would get
    a high order, at which no context repeats and a mixture is as good as uniform.
    """
    order, bits = 0, symbols.shape.n * log2(symbols.shape.m)
    for name in codes:
        with suppress(UnsuitableError):
            fit = CODES[name].load().fit(symbols, None, bits)
            if fit and fit.bits < bits:
                order, bits = fit.model.order or 0, fit.bits
    return order, bits
