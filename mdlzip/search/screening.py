"""Ruling candidates out on a sample, where pricing them all on the whole block would be slow."""

from collections.abc import Sequence
from math import inf

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.coding.symbols import Shape, Symbols, pieces
from mdlzip.errors import UnsuitableError
from mdlzip.filters.repeats import repeated_share
from mdlzip.registry import CODES, CodeEntry, ViewEntry
from mdlzip.views.plain import BytesView

Proposal = tuple[ViewEntry, tuple[int, ...]]  # A filter and its settings.

# A code goes on from the first and second sample if it is within these shares of the best. A larger
# input spreads the cost of part one, most of all for the deep contexts of a small alphabet. Refined
# codes have no such cost, so a short sample and the narrow margin judge them.
_WIDE, _NARROW, _SMALL_ALPHABET = 0.06, 0.015, 16
_SHORT_SAMPLE, _FIRST_SAMPLE, _SECOND_SAMPLE = 1 << 12, 1 << 14, 1 << 17
_NULL = CODES["stored"]
_FILTER_MARGIN = 0.03
_RUNNER_UP_BYTES = 1 << 22  # From here on, the sample is large enough to rank filters alone.
NEGLIGIBLE = 0.003


def close_codes(symbols: Symbols, codes: list[CodeEntry], order: int | None) -> list[CodeEntry]:
    """Those of `codes` that may still win on all of `symbols`.

    A general code gains from distant context, which no sample shows, so it is dropped only if the
    symbols have no long repeats, and are incompressible or a plain chain on a small alphabet. It
    goes first, too: its price lets the others give up early.
    """
    n, codes = symbols.shape.n, sorted(codes, key=lambda code: not code.general)
    size, margin, narrow = _FIRST_SAMPLE, _WIDE, _NARROW
    if not all(code.two_part for code in codes):
        size, margin = min(max(n // 64, _SHORT_SAMPLE), _FIRST_SAMPLE), _NARROW
    elif symbols.shape.m <= _SMALL_ALPHABET:
        margin, narrow = 4 * _WIDE, _WIDE
    if len(codes) < 2 or symbols.shape.m == 0 or n < 4 * size:
        return codes
    prices = _prices(_sample(symbols, size, 4), codes, order, margin)
    codes = _within(codes, prices, margin)
    settled = all(map(_always_stays, codes)) and _gain(prices) > _WIDE
    if settled or n < 6 * _SECOND_SAMPLE:
        return codes
    # Many short pieces, so that no compressible part of the block is overlooked.
    prices = _prices(_sample(symbols, _SECOND_SAMPLE, 256), codes, order, narrow)
    incompressible, best_bits = _gain(prices) <= NEGLIGIBLE, min(prices.values())
    in_doubt = incompressible or symbols.shape.m <= _SMALL_ALPHABET
    if in_doubt and not (codes[0].general and _has_repeats(symbols)):
        most_bits = prices[_NULL] if incompressible else best_bits * (1 + NEGLIGIBLE)
        doubted = [code for code in codes if incompressible or code.general]
        codes = [c for c in codes if c not in doubted or prices[c] <= most_bits] or codes
    return _within(codes, prices, narrow)


def _sample(symbols: Symbols, size: int, count: int) -> Symbols:
    values = np.concatenate(pieces(symbols.values, size, count))
    return Symbols(values, Shape.single(len(values), symbols.shape.m, symbols.shape.alphabet))


def _prices(
    sample: Symbols, codes: list[CodeEntry], order: int | None, margin: float
) -> dict[CodeEntry, float]:
    """Of `codes` and the null theory. One that is far behind may be infinite."""
    prices: dict[CodeEntry, float] = {}
    for code in codes:
        prices[code] = _price(code, sample, order, min(prices.values(), default=inf) * (1 + margin))
    return prices | {_NULL: _price(_NULL, sample)}


def _within(
    codes: list[CodeEntry], prices: dict[CodeEntry, float], margin: float
) -> list[CodeEntry]:
    most_bits = min(prices[code] for code in codes) * (1 + margin)
    return [code for code in codes if _always_stays(code) or prices[code] <= most_bits]


def _always_stays(code: CodeEntry) -> bool:
    """The null theory costs nothing to price, and keeps a misleading sample from growing a file."""
    return code.general or code is _NULL


def _gain(prices: dict[CodeEntry, float]) -> float:
    return 1 - min(prices.values()) / max(prices[_NULL], 1)


def _has_repeats(symbols: Symbols) -> bool:
    return symbols.shape.m <= 256 and repeated_share(symbols.values) > NEGLIGIBLE


def proposals_of(filters: list[ViewEntry], data: Bytes) -> list[Proposal]:
    return [(entry, settings) for entry in filters for settings in entry.load().proposals(data)]


def close_filters(
    data: Bytes, proposals: Sequence[Proposal | None], judge: CodeEntry = CODES["sorted"]
) -> list[Proposal | None]:
    """The best of `proposals` as `judge` prices them, best first. None is for no filter."""
    if len(proposals) < 2:
        return list(proposals)
    sample = pieces(data, min(max(len(data) // 16, 1 << 16), 1 << 20))
    prices = {proposal: _price_filtered(judge, proposal, sample) for proposal in proposals}
    ranked = sorted(proposals, key=prices.__getitem__)
    margin = _FILTER_MARGIN if len(sample) > 1 else NEGLIGIBLE
    close = [p for p in ranked if prices[p] <= prices[ranked[0]] * (1 + margin) + 64]
    kept = 2 if len(data) < _RUNNER_UP_BYTES else 1
    return [p for place, p in enumerate(close) if place < kept or p is None]


def _price_filtered(code: CodeEntry, proposal: Proposal | None, sample: list[Bytes]) -> float:
    strings = [[piece] for piece in sample]
    if proposal:
        splits = [proposal[0].load().split(piece, proposal[1]) for piece in sample]
        strings = [[filtered, *side.layout] for filtered, side in splits]
    joined = [np.concatenate(parts) for parts in zip(*strings, strict=True)]
    return sum(_price(code, BytesView.split(string)[0]) for string in joined if len(string))


def _price(
    code: CodeEntry, symbols: Symbols, order: int | None = None, limit_bits: float = inf
) -> float:
    try:
        fit = code.load().fit(symbols, order, limit_bits)
    except UnsuitableError:
        return inf
    return fit.bits if fit else inf
