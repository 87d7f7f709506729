"""Choosing the order of a Markov chain."""

from contextlib import suppress
from math import inf

from mdlzip.errors import UnsuitableError
from mdlzip.registry import CODES
from mdlzip.symbols import Symbols

# The codes whose models are chains of a fixed order. The textbook's comes first.
CHAIN_CODES = ("markov", "mml", "kt")


def best_chain(symbols: Symbols, codes: tuple[str, ...] = CHAIN_CODES) -> tuple[int, float]:
    """The order with the lowest price in any of `codes`, and that price."""
    order, bits = 0, inf
    for name in codes:
        with suppress(UnsuitableError):
            fit = CODES[name].load().fit(symbols, None, bits)
            if fit and fit.bits < bits:
                order, bits = fit.model.order, fit.bits
    return order, bits
