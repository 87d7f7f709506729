"""Pricing hypotheses: reading an input through filters and a view, and letting codes compete."""

from collections.abc import Iterable
from math import inf

from mdlzip.arrays import Bytes
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.message import Hypothesis, Stage, framing_bits
from mdlzip.options import Choice
from mdlzip.registry import VIEWS, CodeEntry, ViewEntry
from mdlzip.search.screening import Proposal, close_codes, close_filters, proposals_of
from mdlzip.views.interface import SideInfo

Stages = tuple[Stage, ...]

BYTES = VIEWS["bytes"]
TWO_PART = tuple(Choice().codes)


class Contest:
    """The best hypothesis so far. Of equals, the one with the lower code number stays.

    What a view sets aside is coded by the best of `layout_codes`.
    """

    def __init__(
        self,
        codes: Iterable[CodeEntry],
        order: int | None = None,
        layout_codes: Iterable[CodeEntry] = TWO_PART,
    ) -> None:
        self.codes, self.order, self.layout_codes = list(codes), order, list(layout_codes)
        self.best: Hypothesis | None = None
        self.best_bits = inf
        self._refusal: UnsuitableError | None = None

    def enter(
        self, data: Bytes, chain: Iterable[ViewEntry], stages: Stages = (), general: bool = True
    ) -> None:
        """Let the codes try `data`, which has been through `stages`, as `chain` reads it.

        Without `general`, general codes sit this one out if there are others.
        """
        try:
            stages, symbols = read_as(data, chain, stages, self.layout_codes)
        except UnsuitableError as error:
            self._refusal = self._refusal or error
            return
        codes = [code for code in self.codes if code.numeric == stages[-1].view.numeric]
        codes = [code for code in codes if general or not code.general] or codes
        for code in close_codes(symbols, codes, self.order):
            try:
                self._consider(hypothesise(stages, symbols, code, self.order, self.best_bits))
            except UnsuitableError as error:
                self._refusal = self._refusal or error

    def winner(self) -> Hypothesis:
        """Raises the first refusal if no code took the input."""
        if self.best is None:
            assert self._refusal
            raise self._refusal
        return self.best

    def _consider(self, found: Hypothesis | None) -> None:
        holder = self.best.code.number if self.best else -1
        if found and (found.bits, found.code.number) < (self.best_bits, holder):
            self.best, self.best_bits = found, found.bits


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


def read_as(
    data: Bytes,
    chain: Iterable[ViewEntry],
    stages: Stages = (),
    layout_codes: Iterable[CodeEntry] = TWO_PART,
) -> tuple[Stages, Symbols]:
    """Apply filters, each at its best settings, and then a view."""
    *filters, view = chain
    for entry in filters:
        best = next(iter(close_filters(data, proposals_of([entry], data))), None)
        plainest = entry, (0,) * len(entry.load().settings)
        stages, data = apply_filter(stages, data, best or plainest, layout_codes)
    symbols, side = view.load().split(data)
    return (*stages, stage_for(view, side, layout_codes)), symbols


def apply_filter(
    stages: Stages, data: Bytes, proposal: Proposal, layout_codes: Iterable[CodeEntry] = TWO_PART
) -> tuple[Stages, Bytes]:
    entry, settings = proposal
    filtered, side = entry.load().split(data, settings)
    return (*stages, stage_for(entry, side, layout_codes)), filtered


def stage_for(
    view: ViewEntry, side: SideInfo, layout_codes: Iterable[CodeEntry] = TWO_PART
) -> Stage:
    """Find a hypothesis for each string that was set aside."""
    winners = []
    for string in side.layout:
        contest = Contest(layout_codes)
        contest.enter(string, [BYTES])
        winners.append(contest.winner())
    return Stage(view, side, tuple(winners))
