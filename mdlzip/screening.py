"""Ruling candidates out on a sample, where pricing them all on the whole block would be slow."""

from math import inf

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.errors import UnsuitableError
from mdlzip.registry import CODES, CodeEntry, ViewEntry
from mdlzip.symbols import Shape, Symbols, pieces
from mdlzip.views.plain import BytesView
from mdlzip.views.repeats import repeated_share

Proposal = tuple[ViewEntry, tuple[int, ...]]  # A filter and its settings.

# A code goes on from a first and a second sample if it is within these shares of the best. Refined
# codes have no part one whose cost a larger input would spread, and get the narrow margin at once.
_WIDE, _NARROW = 0.06, 0.015
_FILTER_MARGIN = 0.03
_NEGLIGIBLE = 0.003


def close_codes(symbols: Symbols, codes: list[CodeEntry]) -> list[CodeEntry]:
    """Those of `codes` that may still win on all of `symbols`, the likeliest first.

    A general code gains from distant context, which no sample shows. It is dropped only if the
    sample is incompressible and the symbols have no long repeats.
    """
    shape, null = symbols.shape, CODES["stored"]
    # General codes go first: their price is the limit that lets the others give up early.
    codes = sorted(codes, key=lambda code: not code.general)
    first_margin = _WIDE if all(code.two_part for code in codes) else _NARROW
    for size, margin in (
        (min(max(shape.n >> 6, 1 << 12), 1 << 14), first_margin),
        (1 << 17, _NARROW),
    ):
        if len(set(codes) - {null}) < 2 or shape.m == 0 or shape.n < 6 * size:
            break
        values = np.concatenate(pieces(symbols.values, size))
        sample = Symbols(values, Shape.single(len(values), shape.m, shape.alphabet))
        prices: dict[CodeEntry, float] = {}
        for code in codes:
            prices[code] = _price(code, sample, min(prices.values(), default=inf) * (1 + margin))
        best_bits = min(prices.values())
        incompressible = best_bits > _price(null, sample) * (1 - _NEGLIGIBLE)
        far_gains = not incompressible or (
            shape.m <= 256 and repeated_share(symbols.values) > _NEGLIGIBLE
        )
        codes = [
            code
            for code in codes
            if (far_gains if code.general else prices[code] <= best_bits * (1 + margin))
            or code is null
        ]
    return codes


def close_filters(
    data: Bytes, proposals: list[Proposal | None], judge: CodeEntry
) -> list[Proposal | None]:
    """The best of `proposals` as `judge` prices them, best first. None is for no filter."""
    if len(proposals) < 2:
        return proposals
    sample = pieces(data, min(max(len(data) // 16, 1 << 16), 1 << 20))
    prices = {proposal: _price_filtered(judge, proposal, sample) for proposal in proposals}
    ranked = sorted(proposals, key=prices.__getitem__)
    margin = _FILTER_MARGIN if len(sample) > 1 else _NEGLIGIBLE
    close = [p for p in ranked if prices[p] <= prices[ranked[0]] * (1 + margin) + 64]
    return [p for place, p in enumerate(close) if place < 2 or p is None]


def _price_filtered(code: CodeEntry, proposal: Proposal | None, sample: list[Bytes]) -> float:
    strings = [[piece] for piece in sample]
    if proposal:
        splits = [proposal[0].load().split(piece, proposal[1]) for piece in sample]
        strings = [[filtered, *aside.layout] for filtered, aside in splits]
    joined = [np.concatenate(parts) for parts in zip(*strings, strict=True)]
    return sum(_price(code, BytesView.split(string)[0]) for string in joined if len(string))


def _price(code: CodeEntry, symbols: Symbols, limit_bits: float = inf) -> float:
    try:
        fit = code.load().fit(symbols, None, limit_bits)
    except UnsuitableError:
        return inf
    return fit.bits if fit else inf
