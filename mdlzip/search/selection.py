"""The top of the search: each splitter that is proposed, and then the bytes in one piece."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mdlzip.arrays import Bytes
from mdlzip.coding.recurrence import common_share
from mdlzip.coding.siblings import Siblings
from mdlzip.message import Branch, Node
from mdlzip.registry import (
    BYTES,
    FILTERS,
    SPLITTERS,
    VIEWS,
    CodeEntry,
    FilterEntry,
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
    apply_named,
    stage_for,
)
from mdlzip.search.readings import enter_whole
from mdlzip.splitters.interface import Hint
from mdlzip.workers import side_by_side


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
        for view in scope.offered(ViewEntry):
            contest.enter(data, (), view)
    else:
        for splitter in scope.offered(SplitterEntry):
            for hint in splitter.load().proposals(data):
                _enter_splitter(contest, data, (), splitter, hint)
        if is_cut_cleanly(contest.best) and not scope.extreme:
            scope.dropper(())(BYTES.name, "the parts have next to nothing in common")
        else:
            enter_whole(contest, data)
    return contest.winner()


def is_cut_cleanly(node: Node | None) -> bool:
    """Whether it has only parts, and a model of the whole could not carry one over to another."""
    if not isinstance(node, Branch) or node.leaves or len(node.parts) < 2:
        return False
    return common_share(node.part_bytes, policy.COMMON_LENGTH) < policy.COMMON_SHARE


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


def _enter_splitter(
    contest: Contest, data: Bytes, stages: Stages, entry: SplitterEntry, hint: Hint | None
) -> None:
    scope = contest.scope
    with contest.trying(stages, entry.name):
        split = entry.load().split(data, hint)
        siblings = Siblings(entry.load()(split.side, split.parts).columns)
        siblings.values.update(split.values)
        split.values.clear()
        works: list[Callable[[], Any]] = [partial(fit_columns, siblings, scope)]
        for number, part in enumerate(split.parts):
            hasty = policy.is_slight(len(part), len(data)) and not scope.extreme
            own = replace(part_scope(scope, entry, number), hasty=hasty)
            works.append(partial(shortest, part, own))
        sizes = [sum(map(len, siblings.values.values())), *map(len, split.parts)]
        leaves, *parts = side_by_side(works, sizes)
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
