"""Finding the hypothesis with the shortest message."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf

from mdlzip.arrays import Bytes
from mdlzip.coding.bits import BitWriter
from mdlzip.errors import UnsuitableError
from mdlzip.limits import MAX_FILTERS
from mdlzip.message import Hypothesis, Stage, framing_bits, write_message
from mdlzip.options import BEST, Choice
from mdlzip.registry import CODES, VIEWS, CodeEntry, ViewEntry
from mdlzip.screening import Proposal, close_codes, close_filters
from mdlzip.symbols import Symbols
from mdlzip.views.interface import Aside

Stages = tuple[Stage, ...]

_BYTES = VIEWS["bytes"]
_JUDGE = CODES["sorted"]  # Quick on a sample, and near the best on anything.
_LAYOUT, _BEST_LAYOUT = Choice(symbols="bytes"), Choice(BEST, "bytes")
_EVERY_VIEW_BYTES = 1 << 12

# Another view is priced on a block only if it beats `bytes` on starts of these sizes.
_TRIAL_BYTES = (1 << 10, 1 << 15)
# Above this, a filter that no sample can judge is trusted if it removes the share below.
_PRICE_BOTH_BYTES = 1 << 20
_LEAST_REMOVED = 0.003


def encode_message(data: Bytes, choice: Choice) -> BitWriter:
    """The shortest message for `data` that `choice` allows."""
    messages = []
    for hypothesis in _finalists(data, choice):
        messages.append(BitWriter())
        write_message(hypothesis, messages[-1])
    return min(messages, key=len)


def select(data: Bytes, choice: Choice) -> Hypothesis:
    return min(_finalists(data, choice), key=_rank)


def read_as(
    data: Bytes, chain: Iterable[ViewEntry], stages: Stages = (), layout: Choice = _LAYOUT
) -> tuple[Stages, Symbols]:
    """Apply filters and a view, and find a hypothesis for everything they set aside."""
    *filters, view = chain
    for entry in filters:
        plainest = entry, (0,) * len(entry.load().settings)
        proposals = close_filters(data, _proposals(data, [entry]), _JUDGE)
        stages, data = _filter(stages, data, next(iter(proposals), None) or plainest, layout)
    symbols, aside = view.load().split(data)
    return (*stages, _stage(view, aside, layout)), symbols


def hypothesise(
    stages: Stages,
    symbols: Symbols,
    code: CodeEntry,
    order: int | None = None,
    limit_bits: float = inf,
) -> Hypothesis | None:
    """The best model of one code, or perhaps None if its message cannot beat `limit_bits`."""
    if symbols.shape.n == 0:
        return Hypothesis(stages, symbols, code, None)
    fit = code.load().fit(symbols, order, limit_bits - framing_bits(stages, symbols))
    return Hypothesis(stages, symbols, code, fit) if fit else None


class _Contest:
    """The best hypothesis so far. Of equals, the one with the lower code number stays."""

    def __init__(self, codes: list[CodeEntry], order: int | None, layout: Choice = _LAYOUT) -> None:
        self.codes, self.order, self.layout = codes, order, layout
        self.best: Hypothesis | None = None
        self.best_bits = inf
        self.refusal: UnsuitableError | None = None

    def enter(self, stages: Stages, symbols: Symbols) -> None:
        codes = [code for code in self.codes if code.numeric == stages[-1].view.numeric]
        for code in close_codes(symbols, codes):
            try:
                found = hypothesise(stages, symbols, code, self.order, self.best_bits)
            except UnsuitableError as error:
                self.refusal = self.refusal or error
                continue
            if found and (not self.best or _rank(found) < _rank(self.best)):
                self.best, self.best_bits = found, found.bits

    def enter_view(self, data: Bytes, view: ViewEntry, stages: Stages = ()) -> None:
        try:
            self.enter(*read_as(data, [view], stages, self.layout))
        except UnsuitableError as error:
            self.refusal = self.refusal or error

    def winner(self) -> Hypothesis:
        if self.best is None:
            assert self.refusal
            raise self.refusal
        return self.best


def _rank(hypothesis: Hypothesis) -> tuple[float, int]:
    return hypothesis.bits, hypothesis.code.number


def _finalists(data: Bytes, choice: Choice) -> Iterator[Hypothesis]:
    """The winner; or for `best`, the default's winner and then any refined one that beats it."""
    refined = [code for code in choice.codes if not code.two_part]
    if not any(code.general for code in refined):
        yield _search(data, choice.codes, choice)
        return
    contest = _Contest(refined, choice.order, _BEST_LAYOUT)
    guide = None
    if choice.code == BEST or not choice.views:
        with suppress(UnsuitableError):  # An order may suit none of the two-part codes.
            guide = _search(data, Choice().codes, choice)
    if guide and choice.code == BEST:
        yield guide
        contest.best_bits = guide.bits
    if choice.views or not guide:
        contest.enter(*read_as(data, choice.views or [_BYTES], layout=contest.layout))
    else:
        stages, guide = guide.stages, None
        _enter_guided(contest, data, stages)
    if contest.best or contest.best_bits == inf:
        yield contest.winner()


def _search(data: Bytes, codes: list[CodeEntry], choice: Choice) -> Hypothesis:
    contest = _Contest(codes, choice.order)
    if choice.views:
        contest.enter(*read_as(data, choice.views))
    else:
        _enter_views(contest, data)
    return contest.winner()


def _enter_guided(contest: _Contest, data: Bytes, guide: Stages) -> None:
    """Slow codes get one reading of a large input: the two-part winner's, if it suits them too."""
    view = _BYTES if guide[-1].view.numeric else guide[-1].view
    if len(data) <= _EVERY_VIEW_BYTES:
        for other in VIEWS.values():
            if other is not view and (other is _BYTES or _is_promising(other, data, contest)):
                contest.enter_view(data, other)
    stages: Stages = ()
    judge = next(code for code in contest.codes if code.general)
    for stage in (stage for stage in guide[:-1] if stage.view.local):
        if proposal := close_filters(data, [None, (stage.view, stage.aside.settings)], judge)[0]:
            stages, data = _filter(stages, data, proposal, contest.layout)
    contest.enter_view(data, view, stages)


def _enter_views(contest: _Contest, data: Bytes) -> None:
    codes = contest.codes
    if all(code.numeric for code in codes):
        views = [view for view in VIEWS.values() if view.numeric]
    else:
        # A textbook code that was asked for by name meets the bytes as they are.
        filters = [view for view in VIEWS.values() if view.filter]
        for stages, filtered in _filterings((), data, filters * any(c.general for c in codes)):
            contest.enter_view(filtered, _BYTES, stages)
        views = [view for view in VIEWS.values() if _is_promising(view, data, contest)]
    for view in views:
        contest.enter_view(data, view)


def _is_promising(view: ViewEntry, data: Bytes, contest: _Contest) -> bool:
    if view is _BYTES or view.filter or all(code.numeric != view.numeric for code in contest.codes):
        return False
    if not view.load().suits(data):
        return False
    if len(contest.codes) == 1:
        return True
    sizes = _TRIAL_BYTES if view.load().symbols_per_byte > 1 else _TRIAL_BYTES[1:]
    for size in (size for size in sizes if 4 * size < len(data)):
        start = data[:size].tobytes()
        whole_lines = data[: start.rfind(b"\n", size // 2) + 1 or size]
        trial = _Contest(contest.codes, contest.order)
        trial.enter_view(whole_lines, _BYTES)
        to_beat_bits = trial.best_bits * (1 - _LEAST_REMOVED)
        trial.enter_view(whole_lines, view)
        if trial.best_bits >= to_beat_bits:
            return False
    return True


def _filterings(
    stages: Stages, data: Bytes, filters: list[ViewEntry]
) -> Iterator[tuple[Stages, Bytes]]:
    """Each chain of `filters` that is worth pricing, with its output. Local ones come first."""
    local = [entry for entry in filters if entry.local] if len(stages) < MAX_FILTERS - 1 else []
    for proposal in close_filters(data, [None, *_proposals(data, local)], _JUDGE):
        if proposal:
            yield from _filterings(*_filter(stages, data, proposal), filters)
            continue
        trusted = False
        for entry in (entry for entry in filters if not entry.local):
            for settings in entry.load().proposals(data):
                filtered, aside = entry.load().split(data, settings)
                if len(filtered) < len(data) * (1 - _LEAST_REMOVED):
                    yield (*stages, _stage(entry, aside)), filtered
                    trusted = len(data) > _PRICE_BOTH_BYTES
                del filtered
        if not trusted:
            yield stages, data


def _proposals(data: Bytes, filters: list[ViewEntry]) -> list[Proposal | None]:
    return [(entry, settings) for entry in filters for settings in entry.load().proposals(data)]


def _filter(
    stages: Stages, data: Bytes, proposal: Proposal, layout: Choice = _LAYOUT
) -> tuple[Stages, Bytes]:
    entry, settings = proposal
    filtered, aside = entry.load().split(data, settings)
    return (*stages, _stage(entry, aside, layout)), filtered


def _stage(view: ViewEntry, aside: Aside, layout: Choice = _LAYOUT) -> Stage:
    return Stage(view, aside, tuple(select(string, layout) for string in aside.layout))
