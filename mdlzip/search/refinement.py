"""The codes that learn as they go are slow, so they try only what the two-part codes found."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from mdlzip.arrays import Bytes
from mdlzip.errors import UnsuitableError
from mdlzip.message import Branch, Node
from mdlzip.options import Choice
from mdlzip.registry import (
    BYTES,
    UNASKED_CODES,
    FilterEntry,
    Sample,
    SplitterEntry,
    TransformEntry,
    ViewEntry,
)
from mdlzip.search import policy
from mdlzip.search.leaves import challenge
from mdlzip.search.pricing import TWO_PART, Contest, Scope, Stages, apply_filter
from mdlzip.search.readings import suiting_views
from mdlzip.search.screening import UNFILTERED, Filtering, hopeful, screen_filters
from mdlzip.search.selection import (
    enter_named,
    is_cut_cleanly,
    part_scope,
    shortest,
    transforms_for,
)


def shortest_of_all(data: Bytes, choice: Choice) -> Iterator[Node]:
    """The two-part winner and the refined one, where `choice` allows each."""
    codes, chain = choice.codes, choice.chain
    scope = Scope(codes, choice.order, choice.extreme, transforms=transforms_for(codes))
    numeric = bool(chain) and isinstance(chain[-1], ViewEntry) and chain[-1].numeric
    if numeric or all(code.two_part or code.textbook for code in codes):
        yield shortest(data, scope, chain)
        return
    refined = replace(scope, codes=[c for c in codes if not c.two_part], side_codes=UNASKED_CODES)
    competes, guide = any(code.two_part for code in codes), None
    if competes or not chain:
        with suppress(UnsuitableError):  # An order may suit none of the two-part codes.
            guide = shortest(data, replace(scope, codes=TWO_PART), chain)
    if guide and competes:
        yield guide
    contest = Contest(refined, guide.bits if guide and competes else inf)
    _refine(contest, data, guide, chain)
    if contest.best or contest.best_bits == inf:
        yield contest.winner()


def _refine(
    contest: Contest, data: Bytes, guide: Node | None, chain: Sequence[TransformEntry] = ()
) -> None:
    scope = contest.scope
    if isinstance(guide, Branch):
        contest.consider(_refined_branch(guide, scope))
        drop, split_bits = scope.dropper(()), guide.bits
        if chain or is_cut_cleanly(guide):
            return
        if guide.leaves and not hopeful(data, [UNFILTERED], scope.judge, split_bits, drop):
            return
        unsplit = [entry for entry in scope.transforms if not isinstance(entry, SplitterEntry)]
        guide = shortest(data, replace(scope, codes=TWO_PART, transforms=unsplit, part=None))
        if guide.bits > split_bits * (1 + policy.WHOLE_MARGIN):
            return
    if chain or not guide:
        enter_named(contest, data, chain or [BYTES])
    else:
        _follow(contest, data, guide.stages)


def _refined_branch(guide: Branch, scope: Scope) -> Branch:
    entry, parts = guide.stages[-1].view, []
    assert isinstance(entry, SplitterEntry)
    for number, (part, data) in enumerate(zip(guide.parts, guide.part_bytes, strict=True)):
        contest = Contest(replace(part_scope(scope, entry, number), codes=scope.codes), part.bits)
        _refine(contest, data, part)
        parts.append(contest.best or part)
    return replace(guide, parts=tuple(parts), leaves=challenge(guide.leaves, scope))


def _follow(contest: Contest, data: Bytes, guide: Stages) -> None:
    """Enter the guide's view, after those of its filters that help these codes too."""
    scope, view = contest.scope, guide[-1].view
    if not isinstance(view, ViewEntry) or view.numeric:
        view = BYTES
    if len(data) <= policy.EVERY_VIEW_BYTES:
        others = BYTES, *suiting_views(scope, data, True), *suiting_views(scope, data, False)
        for other in (other for other in others if other is not view and not other.numeric):
            contest.enter(data, (), other)
    stages: Stages = ()
    for stage in guide[:-1]:
        if isinstance(stage.view, FilterEntry) and stage.view.sample is not Sample.NOTHING:
            proposals = UNFILTERED, Filtering(stage.view, stage.side.settings)
            best, *_ = screen_filters(data, proposals, scope.judge, scope.dropper(stages))
            stages, data = apply_filter(stages, data, best, scope)
    contest.enter(data, stages, view)
