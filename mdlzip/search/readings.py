"""The ways to read bytes in one piece: through a view, after filters, or as they are.

Each price found lets later candidates be dropped or give up sooner, so the order is that of the
likely gain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.coding.symbols import pieces
from mdlzip.limits import MAX_FILTERS
from mdlzip.message import Branch
from mdlzip.registry import BYTES, CodeEntry, FilterEntry, Sample, ViewEntry
from mdlzip.search import policy
from mdlzip.search.pricing import (
    Contest,
    Scope,
    Stages,
    apply_filter,
    filterings,
    read_as,
    stage_for,
)
from mdlzip.search.screening import UNFILTERED, Filtering, hopeful, roughly_best, screen_filters


def enter_whole(contest: Contest, data: Bytes) -> None:
    if _enter_views(contest, data, ()):
        contest.scope.dropper(())(BYTES.name, "a view has a clear lead")
        _enter_shortened(contest, data, (), contest.scope.filters(sampled=False), [])
        return
    _enter_filtered(contest, data, ())
    for view in suiting_views(contest.scope, data, sets_aside=False):
        if _passes_a_glance(contest, data, view):
            _enter_view(contest, data, (), view)


# --- Filters


def _enter_filtered(contest: Contest, data: Bytes, stages: Stages) -> None:
    """After each chain of the filters that a sample can judge, and then as it is."""
    proposals, codes = _contenders(contest, data, stages)
    for proposal in proposals:
        longer, filtered = apply_filter(stages, data, proposal, contest.scope)
        _enter_filtered(contest, filtered, longer)
    if codes:
        _enter_bytes(contest, data, stages, codes)


def _contenders(
    contest: Contest, data: Bytes, stages: Stages
) -> tuple[list[Filtering], list[CodeEntry]]:
    """Who may still win: the filters to apply next, and the codes for the bytes as they are."""
    scope, drop, proposals = contest.scope, contest.scope.dropper(stages), [UNFILTERED]
    codes = [code for code in scope.codes_after(stages) if "labels" in code.takes]
    if len(stages) < (1 if scope.hasty else policy.SAMPLED_FILTERS):
        proposals += filterings(data, scope.filters(sampled=True))
    if scope.extreme:
        return proposals[1:], codes

    finders, bar_bits = [code for code in codes if code in scope.repeat_finders], inf
    proposals = roughly_best(data, proposals, drop)
    if isinstance(contest.best, Branch) and contest.best.leaves:
        # Columns have taken up what near context shows. Only what sees far can beat them.
        codes, bar_bits = [c for c in codes if c.sample is not Sample.FAIR], contest.best_bits
    by_finders = [Filtering(code=code) for code in finders if not code.specialist]
    hoped = hopeful(data, proposals + by_finders, scope.judge, bar_bits, drop)
    ranked = screen_filters(data, [p for p in hoped if not p.code], scope.judge, drop)
    ranked = ranked[:1] if scope.hasty else ranked
    filters = [proposal for proposal in ranked if proposal.entry]

    if UNFILTERED not in ranked:
        # The judge goes by contexts, so its verdict says little of a code that goes by copies.
        # But a filter that suits those too will offer them its own output.
        is_handed_on = any(p.entry and p.entry.sample is Sample.FAIR for p in filters)
        codes = finders if hoped and not is_handed_on else []
    doubted = [p.code for p in by_finders if p not in hoped]
    return filters, [code for code in codes if code not in doubted]


def _enter_bytes(contest: Contest, data: Bytes, stages: Stages, codes: list[CodeEntry]) -> None:
    scope = contest.scope
    read, symbols = read_as(data, [BYTES], stages, scope)
    codes = contest.screen(read, symbols, codes)
    contest.fit(read, symbols, [code for code in codes if code.specialist])
    rivals = [code for code in codes if code not in scope.repeat_finders]
    if any(code.sample is not Sample.NOTHING for code in rivals):
        filters = scope.filters(sampled=False)
        if _enter_shortened(contest, data, stages, filters, rivals):
            codes = [code for code in codes if code not in rivals]
    contest.fit(read, symbols, [code for code in codes if not code.specialist])


def _enter_shortened(
    contest: Contest,
    data: Bytes,
    stages: Stages,
    filters: Sequence[FilterEntry],
    codes: list[CodeEntry],
) -> bool:
    """Offer `codes` what is left by those of `filters`, which no sample can judge, that shorten it.

    True if one of them is trusted, so that they need not try `data` itself.
    """
    scope, drop = contest.scope, contest.scope.dropper(stages)
    if len(stages) == MAX_FILTERS or contest.is_settled(len(data)):
        return False
    for place, entry in enumerate(filters):
        for proposal in filterings(data, [entry]):
            filtered, side = entry.load().split(data, proposal.settings)
            if len(filtered) >= len(data) * (1 - policy.NEGLIGIBLE):
                drop(proposal, "it removes next to nothing")
                continue
            longer = (*stages, stage_for(entry, side, scope, len(data)))
            left = [] if not stages and _enter_views(contest, filtered, longer) else codes
            if left and len(filtered) < len(data) * policy.REMNANT_SHARE:
                left = [c for c in scope.codes_after(longer) if c not in scope.repeat_finders]
            if not _enter_shortened(contest, filtered, longer, filters[place + 1 :], left):
                contest.enter(filtered, longer, BYTES, among=left)
            if (scope.hasty or len(data) > policy.TRUSTED_BYTES) and not scope.extreme:
                drop(BYTES.name, "a filter is trusted")
                return True
    return False


# --- Views


def suiting_views(scope: Scope, data: Bytes, sets_aside: bool) -> Iterator[ViewEntry]:
    """Those that set something aside are priced before plain bytes, and the others after."""
    for view in scope.offered(ViewEntry):
        if bool(view.load().layout) == sets_aside and view.load().suits(data):
            yield view


def _enter_views(contest: Contest, data: Bytes, stages: Stages) -> bool:
    views = suiting_views(contest.scope, data, sets_aside=True)
    return any(_enter_view(contest, data, stages, view) for view in views)


def _enter_view(contest: Contest, data: Bytes, stages: Stages, view: ViewEntry) -> bool:
    """Enter `view` if it promises to win. True if it then does so well that plain bytes cannot."""
    scope, rate, has_lead = contest.scope, inf, False
    if _screens_views(scope) and (size := policy.view_start(len(data))):
        start = data[: data[:size].tobytes().rfind(b"\n", size // 2) + 1 or size]
        codes = [code for code in scope.codes if code not in scope.repeat_finders]
        rate, plain_rate = (_rate(scope, start, way, codes) for way in (view, BYTES))
        if rate >= plain_rate * (1 - policy.NEGLIGIBLE):
            why = f"{rate:.3f} bits a byte against {plain_rate:.3f} on the first {size:,}"
            scope.dropper(stages)(view.name, why)
            return False
        has_lead = rate < plain_rate * (1 - policy.CLEAR_LEAD)
    contest.enter(data, stages, view, asked=False, among=scope.codes_after(stages))
    is_borne_out = has_lead and abs(contest.best_bits / len(data) / rate - 1) < policy.CLEAR_LEAD
    return is_borne_out or contest.is_settled(len(data))


def _passes_a_glance(contest: Contest, data: Bytes, view: ViewEntry) -> bool:
    """Whether `view` comes near the winner. If that needed more than plain bytes, it cannot."""
    scope, quick = contest.scope, [code for code in contest.scope.codes if code.quick]
    if not (quick and len(data) and _screens_views(scope)):
        return True
    if contest.best and [stage.view for stage in contest.best.stages] != [BYTES]:
        return False
    sample = np.concatenate(pieces(data, policy.view_glance(len(data))))
    rate, best_rate = _rate(scope, sample, view, quick), contest.best_bits / len(data)
    is_noise = len(sample) < len(data) and min(rate, best_rate) > 8 * (1 - policy.NEGLIGIBLE)
    if is_noise or rate > best_rate * (1 + policy.QUICK_MARGIN):
        why = f"{rate:.3f} bits a byte on a sample of {len(sample):,}, against {best_rate:.3f}"
        scope.dropper(())(view.name, why)
        return False
    return True


def _screens_views(scope: Scope) -> bool:
    return not (scope.extreme or all(code.quick for code in scope.codes))


def _rate(scope: Scope, sample: Bytes, view: ViewEntry, codes: list[CodeEntry]) -> float:
    trial = Contest(replace(scope, part=None))
    trial.enter(sample, (), view, asked=False, among=codes)
    return trial.best_bits / len(sample)
