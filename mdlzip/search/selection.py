"""Finding the shortest message: which readings of an input are worth a contest."""

from collections.abc import Iterator
from contextlib import suppress
from math import inf

from mdlzip.arrays import Bytes
from mdlzip.coding.bits import BitWriter
from mdlzip.errors import UnsuitableError
from mdlzip.limits import MAX_FILTERS
from mdlzip.message import Hypothesis, write_message
from mdlzip.options import BEST, Choice
from mdlzip.registry import CODES, VIEWS, ViewEntry
from mdlzip.search.contest import BYTES, TWO_PART, Contest, Stages, apply_filter, stage_for
from mdlzip.search.screening import NEGLIGIBLE, close_filters, proposals_of

# Another view is priced on a block only if it beats `bytes` on starts of these sizes.
_TRIAL_BYTES = (1 << 10, 1 << 15)
_CLEAR = 0.03  # A lead of this share on a start, which the whole block bears out, is decisive.
# Above this, a filter that no sample can judge is trusted if it removes anything much.
_PRICE_BOTH_BYTES = 1 << 20
# Up to this, even the slow codes try every view.
_EVERY_VIEW_BYTES = 1 << 12


def encode_message(data: Bytes, choice: Choice) -> BitWriter:
    """The shortest message for `data` that `choice` allows."""
    numeric = bool(choice.views) and choice.views[-1].numeric
    if any(c.general and not c.two_part and c.numeric == numeric for c in choice.codes):
        return min(_with_slow_codes(data, choice), key=len)
    return _written(_search(Contest(choice.codes, choice.order), data, choice))


def _written(hypothesis: Hypothesis) -> BitWriter:
    out = BitWriter()
    write_message(hypothesis, out)
    return out


def _search(contest: Contest, data: Bytes, choice: Choice) -> Hypothesis:
    if choice.views:
        contest.enter(data, choice.views)
    elif all(code.numeric for code in contest.codes):
        for view in (view for view in VIEWS.values() if view.numeric):
            contest.enter(data, [view])
    else:
        # A textbook code that was asked for by name meets the bytes as they are.
        general = any(code.general for code in contest.codes)
        filters = [view for view in VIEWS.values() if view.filter and general]
        rivals = list(_rival_views(contest, data))
        if not any(_try_view(view, contest, data) for view in rivals if view.load().layout):
            for stages, filtered in _filterings((), data, filters):
                contest.enter(filtered, [BYTES], stages)
            for view in (view for view in rivals if not view.load().layout):
                _try_view(view, contest, data)
    return contest.winner()


def _with_slow_codes(data: Bytes, choice: Choice) -> Iterator[BitWriter]:
    """The refined winner, on a reading that the two-part winner guides. For `best`, that too."""
    refined = [code for code in choice.codes if not code.two_part]
    contest, guide = Contest(refined, choice.order, CODES.values()), None
    if choice.code == BEST or not choice.views:
        with suppress(UnsuitableError):  # An order may suit none of the two-part codes.
            guide = _search(Contest(TWO_PART, choice.order), data, choice)
    if guide and choice.code == BEST:
        yield _written(guide)
        contest.best_bits = guide.bits
    if choice.views or not guide:
        contest.enter(data, choice.views or [BYTES])
    else:
        stages, guide = guide.stages, None
        _follow(stages, contest, data)
    if contest.best or contest.best_bits == inf:
        yield _written(contest.winner())


def _follow(guide: Stages, contest: Contest, data: Bytes) -> None:
    """Enter the guide's view, after those of its filters that help these codes too."""
    view = BYTES if guide[-1].view.numeric else guide[-1].view
    if len(data) <= _EVERY_VIEW_BYTES:
        for other in (BYTES, *_rival_views(contest, data)):
            if other is not view:
                contest.enter(data, [other])
    stages: Stages = ()
    judge = next(code for code in contest.codes if code.general)
    for stage in (stage for stage in guide[:-1] if stage.view.local):
        if proposal := close_filters(data, [None, (stage.view, stage.side.settings)], judge)[0]:
            stages, data = apply_filter(stages, data, proposal, contest.layout_codes)
    contest.enter(data, [view], stages)


def _try_view(view: ViewEntry, contest: Contest, data: Bytes) -> bool:
    """Enter `view` if it promises to win. True if it then does so well that `bytes` cannot."""
    rates = _trial_rates(view, contest, data)
    if not rates or rates[0] < rates[1] * (1 - NEGLIGIBLE):
        # Single bits have no long contexts that whole bytes lack.
        contest.enter(data, [view], general=view.load().symbols_per_byte == 1)
    if not rates or rates[0] >= rates[1] * (1 - _CLEAR):
        return False
    return abs(contest.best_bits / len(data) / rates[0] - 1) < _CLEAR


def _rival_views(contest: Contest, data: Bytes) -> Iterator[ViewEntry]:
    for view in VIEWS.values():
        readable = any(code.numeric == view.numeric for code in contest.codes)
        if readable and view is not BYTES and not view.filter and view.load().suits(data):
            yield view


def _trial_rates(view: ViewEntry, contest: Contest, data: Bytes) -> list[float]:
    """Bits a byte under `view` and under `bytes` on a start of `data`. Empty if none is needed."""
    rates: list[float] = []
    # A view that sets something aside needs a longer start to earn that back.
    for size in _TRIAL_BYTES[1:] if view.load().layout else _TRIAL_BYTES:
        if 4 * size >= len(data) or all(code.quick for code in contest.codes):
            break
        start = data[: data[:size].tobytes().rfind(b"\n", size // 2) + 1 or size]
        trials = [Contest(contest.codes, contest.order) for _ in range(2)]
        for trial, reading in zip(trials, (view, BYTES), strict=True):
            trial.enter(start, [reading])
        rates = [trial.best_bits / len(start) for trial in trials]
        if rates[0] >= rates[1] * (1 - NEGLIGIBLE):
            break
    return rates


def _filterings(
    stages: Stages, data: Bytes, filters: list[ViewEntry]
) -> Iterator[tuple[Stages, Bytes]]:
    """Each chain of `filters` that is worth pricing, with its output. Local ones come first."""
    local = [entry for entry in filters if entry.local and len(stages) < MAX_FILTERS - 1]
    for proposal in close_filters(data, [None, *proposals_of(local, data)]):
        if proposal:
            yield from _filterings(*apply_filter(stages, data, proposal), filters)
        else:
            yield from _shortenings(stages, data, [entry for entry in filters if not entry.local])


def _shortenings(
    stages: Stages, data: Bytes, filters: list[ViewEntry]
) -> Iterator[tuple[Stages, Bytes]]:
    """The output of each filter that removes something, and `data` unless one is trusted."""
    trusted = False
    for entry, settings in proposals_of(filters, data):
        filtered, side = entry.load().split(data, settings)
        if len(filtered) < len(data) * (1 - NEGLIGIBLE):
            yield (*stages, stage_for(entry, side)), filtered
            trusted = len(data) > _PRICE_BOTH_BYTES
        del filtered
    if not trusted:
        yield stages, data
