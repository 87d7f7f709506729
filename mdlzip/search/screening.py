"""Ruling candidates out on a sample, where pricing them all on the whole block would be slow.

Each function gives the candidates that go on, in the order in which to price them, and tells
`drop` of the others.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import inf, log2
from typing import NamedTuple, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.coding.recurrence import recurrence
from mdlzip.coding.symbols import Shape, Symbols, pieces
from mdlzip.errors import UnsuitableError
from mdlzip.registry import BYTES, CodeEntry, FilterEntry, Sample
from mdlzip.search import policy
from mdlzip.search.rough import rough_bits

Drop: TypeAlias = Callable[[object, str], None]  # Takes a candidate's name, and the reason.


class Filtering(NamedTuple):
    """A filter and its settings. With no entry, the bytes as they are, perhaps for one code."""

    entry: FilterEntry | None = None
    settings: tuple[int, ...] = ()
    code: CodeEntry | None = None

    def __str__(self) -> str:
        if self.code:
            return self.code.name
        return f"{self.entry.name}{list(self.settings) or ''}" if self.entry else "unfiltered"


UNFILTERED = Filtering()


def screen_codes(
    symbols: Symbols, codes: Sequence[CodeEntry], order: int | None, drop: Drop
) -> list[CodeEntry]:
    """Those that a sample belittles come first, since their price lets the others give up early."""
    codes = sorted(codes, key=lambda code: code.sample is not Sample.BELITTLES)
    if len(codes) < 2 or symbols.shape.m == 0:
        return codes
    rounds = policy.code_rounds(symbols.shape, all(code.two_part for code in codes))
    for number, (size, count, margin) in enumerate(rounds):
        sample = _sample(symbols, size, count)
        prices: dict[CodeEntry, float] = {}
        is_beyond = cache(partial(beyond_chains, sample))
        for code in (code for code in codes if code.sample is not Sample.NOTHING):
            best_bits = min(prices.values(), default=inf)
            is_hopeless = is_chain(code) and is_beyond(best_bits)
            limit_bits = best_bits * (1 + margin)
            prices[code] = inf if is_hopeless else _price(code, sample, order, limit_bits)
        null_bits = sample.shape.n * log2(symbols.shape.m)
        best_bits = min(prices.values(), default=inf)
        gain = 1 - best_bits / max(null_bits, 1)

        most_bits = {
            code: best_bits * (1 + margin) for code in prices if code.sample is Sample.FAIR
        }
        if number:
            most_bits |= _doubts(symbols, prices, null_bits)
        losers = [code for code, most in most_bits.items() if prices[code] > most]
        for code in losers if len(losers) < len(codes) else ():
            drop(code.name, _trails(prices[code], min(best_bits, null_bits), sample.shape.n))
            codes.remove(code)
        if gain > policy.PLAIN_GAIN and not any(code.sample is Sample.FAIR for code in codes):
            break
    return codes


def is_chain(code: CodeEntry) -> bool:
    """Whether it sends a table for each near context."""
    return code.two_part and code.sample is Sample.FAIR


def beyond_chains(symbols: Symbols, bits: float) -> bool:
    """Whether this price of a short string of bytes is lower than near context can explain."""
    n, m = symbols.shape.n, symbols.shape.m
    is_bytes = symbols.shape.alphabet is not None and len(symbols.shape.ends) == 1
    if not is_bytes or m <= policy.SMALL_ALPHABET or n > policy.SHORT_SYMBOLS:
        return False
    counts = symbols.counts[symbols.counts > 0]
    return bool(
        counts @ np.log2(n / counts) > bits * (1 + policy.MEMORYLESS_MARGIN)
        and rough_bits(symbols.values) > bits * (1 + policy.ROUGH_MARGIN)
    )


def _doubts(
    symbols: Symbols, prices: dict[CodeEntry, float], null_bits: float
) -> dict[CodeEntry, float]:
    """Stricter bounds, where a sample looks like noise or like a chain on a small alphabet.

    A code that gains from distant context is doubted only if nothing in the whole block recurs.
    """
    m, best_bits = symbols.shape.m, min(prices.values(), default=inf)
    is_noise = best_bits >= null_bits * (1 - policy.NEGLIGIBLE)
    if not is_noise and m > policy.SMALL_ALPHABET:
        return {}
    distant = [code for code in prices if code.sample is Sample.BELITTLES]
    if distant and m <= 256:
        repeated = recurrence(symbols.values, policy.telling_length(m)).repeated_share
        if repeated > policy.NEGLIGIBLE:
            return {}
    if is_noise:
        return dict.fromkeys(prices, null_bits)
    return dict.fromkeys(distant, best_bits * (1 + policy.NEGLIGIBLE))


def duel(symbols: Symbols, finder: CodeEntry, judge: CodeEntry, drop: Drop) -> CodeEntry | None:
    """Which of a slow code that finds repeats and the judge cannot win, if samples show that.

    A sample of noise shows nothing, since all that either could gain lies outside it.
    """
    for size in policy.duel_samples(symbols.shape.n):
        sample = _sample(symbols, size)
        judged_bits = _price(judge, sample)
        if judged_bits > size * log2(symbols.shape.m) * (1 - policy.PLAIN_GAIN):
            break
        if (bits := _price(finder, sample)) > judged_bits:
            drop(finder.name, _trails(bits, judged_bits, size))
            return finder
        if bits < judged_bits - policy.finder_lead(judged_bits, size):
            drop(judge.name, _trails(judged_bits, bits, size))
            return judge
    return None


def _sample(symbols: Symbols, size: int, count: int = 4) -> Symbols:
    values = np.concatenate(pieces(symbols.values, size, count))
    return Symbols(values, Shape.single(len(values), symbols.shape.m, symbols.shape.alphabet))


def screen_filters(
    data: Bytes, proposals: Sequence[Filtering], judge: CodeEntry, drop: Drop
) -> list[Filtering]:
    """As `judge` prices them, best first."""
    if len(proposals) < 2:
        return list(proposals)
    sample = pieces(data, policy.filter_sample_bytes(len(data)))
    prices = {proposal: _price_filtered(judge, proposal, sample) for proposal in proposals}
    ranked, size = sorted(prices, key=prices.__getitem__), sum(map(len, sample))
    kept = ranked[:1]
    for rival in ranked[1:]:
        # A sample flatters one filter no more than another.
        leader = ranked[0].entry.sample if ranked[0].entry and not rival.entry else Sample.FAIR
        most_bits = prices[ranked[0]] * (1 + policy.filter_margin(leader, len(data) / size))
        has_room = not rival.entry or len(kept) < policy.filters_priced(len(data))
        if has_room and prices[rival] <= most_bits + policy.SLACK_BITS:
            kept.append(rival)
        else:
            drop(rival, _trails(prices[rival], prices[ranked[0]], size))
    return kept


def roughly_best(data: Bytes, proposals: list[Filtering], drop: Drop) -> list[Filtering]:
    """The bytes as they are always go on, since a rough price sees no distant context."""
    if len(proposals) < 2:
        return proposals
    glance = pieces(data, policy.GLANCE_BYTES)
    prices = {p: sum(map(rough_bits, _strings(p, glance))) for p in proposals}
    kept, size = [p for p in proposals if not p.entry], sum(map(len, glance))
    for entry in dict.fromkeys(p.entry for p in proposals if p.entry):
        ranked = sorted((p for p in proposals if p.entry is entry), key=prices.__getitem__)
        least_bits = min(prices[ranked[0]], prices.get(UNFILTERED, inf))
        for place, proposal in enumerate(ranked):
            allowed_bits = policy.ROUGH_BITS * size + least_bits * (place < policy.ROUGHLY_BEST)
            if prices[proposal] <= allowed_bits + policy.SLACK_BITS:
                kept.append(proposal)
            else:
                drop(proposal, _trails(prices[proposal], least_bits, size))
    return kept


def hopeful(
    data: Bytes, proposals: Sequence[Filtering], judge: CodeEntry, best_bits: float, drop: Drop
) -> list[Filtering]:
    """Those that might yet beat `best_bits`, by a glance and then a longer look."""
    prices: dict[Filtering, list[float]] = {proposal: [] for proposal in proposals}
    sizes: list[int] = []
    new_share = cache(lambda length: recurrence(data, length).new_share)
    for size in policy.doubting_samples(len(data)):
        if best_bits == inf or not prices:
            break
        sample = pieces(data, size, policy.PIECES[len(sizes)])
        sizes.append(sum(map(len, sample)))
        novelty = cache(partial(_novelty, new_share, np.concatenate(sample)))
        for proposal, own in list(prices.items()):
            own.append(_price_filtered(proposal.code or judge, proposal, sample))
            for bits, length in policy.floors(sizes, own, len(data)):
                if bits > best_bits and (bits := bits * novelty(length)) > best_bits:
                    drop(proposal, f"by a sample, it would take at least {bits:.0f} bits")
                    del prices[proposal]
                    break
    return list(prices)


def _novelty(new_share: Callable[[int], float], sample: Bytes, length: int) -> float:
    """How much less of the whole is new than of its sample, in stretches of this length."""
    return min(new_share(length) / recurrence(sample, length).new_share, 1)


def _strings(proposal: Filtering, sample: list[Bytes]) -> list[Bytes]:
    """What the filter gives, and each thing that it sets aside."""
    strings = [[piece] for piece in sample]
    if proposal.entry:
        splits = [proposal.entry.load().split(piece, proposal.settings) for piece in sample]
        strings = [[filtered, *side.layout] for filtered, side in splits]
    return [string for string in map(np.concatenate, zip(*strings, strict=True)) if len(string)]


def _price_filtered(code: CodeEntry, proposal: Filtering, sample: list[Bytes]) -> float:
    return sum(_price(code, BYTES.load().split(string)[0]) for string in _strings(proposal, sample))


def _price(
    code: CodeEntry, symbols: Symbols, order: int | None = None, limit_bits: float = inf
) -> float:
    try:
        fit = code.load().fit(symbols, order, limit_bits)
    except UnsuitableError:
        return inf
    return fit.bits if fit else inf


def _trails(bits: float, best_bits: float, size: int) -> str:
    by = "far behind" if bits == inf else f"{bits:.0f} bits against {best_bits:.0f}"
    return f"{by} on a sample of {size:,}"
