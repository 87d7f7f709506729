"""The walk over the readings of a block: splitters, then views, then filters and plain bytes.

Each price found lets later candidates be dropped or give up sooner, so the order is that of the
likely gain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import TypeVar

from mdlzip.arrays import Bytes
from mdlzip.coding.siblings import Siblings
from mdlzip.limits import MAX_FILTERS
from mdlzip.message import Branch, Node
from mdlzip.registry import (
    BYTES,
    FILTERS,
    SPLITTERS,
    VIEWS,
    CodeEntry,
    FilterEntry,
    Sample,
    SplitterEntry,
    TransformEntry,
    ViewEntry,
)
from mdlzip.search import policy
from mdlzip.search.leaves import fit_columns
from mdlzip.search.pricing import (
    Contest,
    Scope,
    Stages,
    apply_filter,
    apply_named,
    filterings,
    stage_for,
)
from mdlzip.search.screening import UNFILTERED, hopeful, screen_filters
from mdlzip.splitters.interface import Hint

Transform = TypeVar("Transform")


def transforms_for(codes: Sequence[CodeEntry]) -> list[TransformEntry]:
    """What may be proposed unasked to these codes."""
    kinds = {kind for code in codes for kind in code.takes}
    views = [view for view in VIEWS.values() if view.gives in kinds and view is not BYTES]
    filters = list(FILTERS.values()) if not all(code.textbook for code in codes) else []
    return [
        *views,
        *filters,
        *(SPLITTERS.values() if "integers" in kinds or len(codes) > 1 else ()),
    ]


def shortest(data: Bytes, scope: Scope, chain: Sequence[TransformEntry] = ()) -> Node:
    """The shortest hypothesis in `scope`, through exactly the stages in `chain` if it has any."""
    contest = Contest(scope)
    if chain:
        enter_named(contest, data, chain)
    elif not scope.taking("labels"):  # No plain reading is a rival, so each view has its say.
        for view in _among(scope, ViewEntry):
            contest.enter(data, (), view)
    else:
        for splitter in _among(scope, SplitterEntry):
            for hint in splitter.load().proposals(data):
                _enter_splitter(contest, data, (), splitter, hint)
        _enter_whole(contest, data, ())
    return contest.winner()


def enter_named(contest: Contest, data: Bytes, chain: Sequence[TransformEntry]) -> None:
    *filters, last = chain
    stages, data = apply_named((), data, filters, contest.scope)
    if isinstance(last, SplitterEntry):
        hints: Sequence[Hint | None] = last.load().proposals(data)
        for hint in hints or [None]:
            _enter_splitter(contest, data, stages, last, hint)
    else:
        assert isinstance(last, ViewEntry)
        contest.enter(data, stages, last)


def _among(scope: Scope, kind: type[Transform]) -> list[Transform]:
    return [entry for entry in scope.transforms if isinstance(entry, kind)]


def _enter_splitter(
    contest: Contest, data: Bytes, stages: Stages, entry: SplitterEntry, hint: Hint | None
) -> None:
    scope = contest.scope
    with contest.trying(stages, entry.name):
        split = entry.load().split(data, hint)
        siblings = Siblings(entry.load()(split.side, split.parts).columns)
        siblings.values.update(split.values)
        split.values.clear()
        leaves = fit_columns(siblings, scope)
        parts = []
        for number, part in enumerate(split.parts):
            hasty = policy.is_slight(len(part), len(data)) and not scope.extreme
            parts.append(shortest(part, replace(part_scope(scope, entry, number), hasty=hasty)))
        stages = (*stages, stage_for(entry, split.side, scope))
        contest.consider(Branch(stages, tuple(parts), leaves, split.parts))


def part_scope(scope: Scope, entry: SplitterEntry, number: int) -> Scope:
    """A part is searched as the whole was, unless it is only what the columns leave over."""
    name = None if scope.part is None else f"{scope.part}{entry.name} part {number + 1}: "
    if entry.gives:
        filters = transforms_for(scope.side_codes)
        transforms = [t for t in filters if isinstance(t, FilterEntry)]
        return replace(scope, codes=scope.side_codes, order=None, transforms=transforms, part=name)
    return replace(scope, transforms=[t for t in scope.transforms if t is not entry], part=name)


def _enter_whole(contest: Contest, data: Bytes, stages: Stages) -> None:
    """Read `data` in one piece, after each chain of filters that is worth pricing."""
    scope, drop = contest.scope, contest.scope.dropper(stages)
    filters = _among(scope, FilterEntry)
    sampled = [entry for entry in filters if entry.sample is not Sample.NOTHING]
    unsampled = [entry for entry in filters if entry.sample is Sample.NOTHING]
    # No sample shows how much mere parts have in common, so only columns rule the whole out.
    split_bits = contest.best_bits if _has_columns(contest) else inf
    if not stages and _enter_views(contest, data, stages):
        if not contest.is_settled(len(data)):
            _enter_shortened(contest, data, stages, unsampled, outdone=True)
        return
    proposals = [UNFILTERED]
    if len(stages) < (1 if scope.hasty else policy.SAMPLED_FILTERS):
        proposals += filterings(data, sampled)
    if not scope.extreme:
        proposals = screen_filters(data, proposals, scope.judge, split_bits, drop)
        proposals = proposals[:1] if scope.hasty else proposals
    for proposal in proposals:
        if proposal.entry:
            filtered_stages, filtered = apply_filter(stages, data, proposal, scope)
            _enter_whole(contest, filtered, filtered_stages)
        else:
            _enter_shortened(contest, data, stages, unsampled)
    # The judge goes by contexts, so its verdict says little of a code that goes by copies.
    if all(p.entry and p.entry.sample is not Sample.FAIR for p in proposals):
        _enter_repeat_finders(contest, data, stages)


def _has_columns(contest: Contest) -> bool:
    """Then only a code that sees distant context is a rival, unless nothing is screened."""
    best = contest.best
    return isinstance(best, Branch) and bool(best.leaves) and not contest.scope.extreme


def _enter_repeat_finders(contest: Contest, data: Bytes, stages: Stages) -> None:
    """Price only the codes that find repeats, unless a splitter is out of their reach."""
    scope = contest.scope
    codes = [code for code in scope.repeat_finders if code in scope.codes_after(stages)]
    is_long = len(data) > policy.TRUSTED_BYTES and not scope.extreme
    if _has_columns(contest) or (is_long and isinstance(contest.best, Branch)):
        codes = [c for c in codes if c.specialist or _may_beat(contest, data, stages, c)]
        codes = [c for c in codes if not (c.specialist and _has_columns(contest))]
    contest.enter(data, stages, BYTES, among=codes)


def _may_beat(contest: Contest, data: Bytes, stages: Stages, code: CodeEntry) -> bool:
    def drop(_: object, why: str) -> None:
        contest.scope.dropper(stages)(code.name, why)

    return bool(hopeful(data, [UNFILTERED], code, contest.best_bits, drop))


def _enter_shortened(
    contest: Contest,
    data: Bytes,
    stages: Stages,
    filters: Sequence[FilterEntry],
    outdone: bool = False,
) -> None:
    """Read `data` after those of `filters`, which no sample can judge, that shorten it.

    It is `outdone` if a view has shown that plain bytes cannot win.
    """
    scope, trusted = contest.scope, False
    for place, entry in enumerate(filters if len(stages) < MAX_FILTERS else ()):
        for proposal in filterings(data, [entry]) if not trusted else ():
            filtered, side = entry.load().split(data, proposal.settings)
            if len(filtered) >= len(data) * (1 - policy.NEGLIGIBLE):
                scope.dropper(stages)(proposal, "it removes next to nothing")
                continue
            longer = (*stages, stage_for(entry, side, scope, len(data)))
            by_view = not stages and _enter_views(contest, filtered, longer)
            _enter_shortened(contest, filtered, longer, filters[place + 1 :], outdone or by_view)
            trusted = (scope.hasty or len(data) > policy.TRUSTED_BYTES) and not scope.extreme
    if outdone or trusted:
        why = "a view has a clear lead" if outdone else "a filter is trusted"
        scope.dropper(stages)(BYTES.name, why)
    elif _has_columns(contest):
        rivals = [code for code in scope.codes if code.sample is not Sample.FAIR]
        contest.enter(data, stages, BYTES, among=[c for c in rivals if not c.finds_repeats])
        if not stages:
            _enter_repeat_finders(contest, data, stages)
    else:
        contest.enter(data, stages, BYTES, among=scope.codes_after(stages))
    if trusted and not outdone:
        _enter_repeat_finders(contest, data, stages)
    if not (outdone or stages or _has_columns(contest)):
        for view in suiting_views(scope, data, sets_aside=False):
            _enter_view(contest, data, stages, view)


def suiting_views(scope: Scope, data: Bytes, sets_aside: bool) -> Iterator[ViewEntry]:
    """Those that set something aside are priced before plain bytes, and the others after."""
    for view in _among(scope, ViewEntry):
        if bool(view.load().layout) == sets_aside and view.load().suits(data):
            yield view


def _enter_views(contest: Contest, data: Bytes, stages: Stages) -> bool:
    views = suiting_views(contest.scope, data, sets_aside=True)
    return any(_enter_view(contest, data, stages, view) for view in views)


def _enter_view(contest: Contest, data: Bytes, stages: Stages, view: ViewEntry) -> bool:
    """Enter `view` if it promises to win. True if it then does so well that plain bytes cannot."""
    scope, rates = contest.scope, None
    screened = not (scope.extreme or all(code.quick for code in scope.codes))
    for size, quick in policy.view_starts(len(data), bool(view.load().layout)) if screened else ():
        start = data[: data[:size].tobytes().rfind(b"\n", size // 2) + 1 or size]
        rates = _rate(scope, start, view, quick), _rate(scope, start, BYTES, quick)
        if rates[0] >= rates[1] * (1 - policy.NEGLIGIBLE):
            why = f"{rates[0]:.3f} bits a byte against {rates[1]:.3f} on the first {size:,}"
            scope.dropper(stages)(view.name, why)
            return False
    contest.enter(data, stages, view, asked=False, among=scope.codes_after(stages))
    if contest.is_settled(len(data)):
        return True
    if not rates or quick or rates[0] >= rates[1] * (1 - policy.CLEAR_LEAD):
        return False
    return abs(contest.best_bits / len(data) / rates[0] - 1) < policy.CLEAR_LEAD


def _rate(scope: Scope, start: Bytes, view: ViewEntry, quick: bool) -> float:
    trial = Contest(replace(scope, part=None))
    codes = [code for code in scope.codes if code not in scope.repeat_finders]
    among = [code for code in codes if code.quick] if quick else []
    trial.enter(start, (), view, asked=False, among=among or codes)
    return trial.best_bits / len(start)
