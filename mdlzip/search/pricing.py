"""Pricing in full: applying stages to an input, and letting codes compete for what they give."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from math import inf
from typing import TypeVar

from mdlzip.arrays import Bytes
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.message import Hypothesis, Node, Stage, framing_bits
from mdlzip.registry import (
    BYTES,
    CODES,
    CodeEntry,
    FilterEntry,
    Kind,
    Sample,
    TransformEntry,
    ViewEntry,
)
from mdlzip.search import policy, trace
from mdlzip.search.screening import (
    Drop,
    Filtering,
    beyond_chains,
    duel,
    is_chain,
    roughly_best,
    screen_codes,
    screen_filters,
)
from mdlzip.views.interface import SideInfo

Transform = TypeVar("Transform")
Stages = tuple[Stage, ...]

TWO_PART = tuple(code for code in CODES.values() if code.two_part)


@dataclass(frozen=True)
class Scope:
    """What one search may choose from."""

    codes: Sequence[CodeEntry] = TWO_PART
    order: int | None = None
    extreme: bool = False  # Screen nothing.
    hasty: bool = False  # Price only the likeliest chain of filters.
    side_codes: Sequence[CodeEntry] = TWO_PART  # For what a stage sets aside.
    transforms: Sequence[TransformEntry] = ()  # Those that may be proposed.
    part: str | None = ""  # How the trace names the input. With None, it is not traced.

    def taking(self, kind: Kind) -> list[CodeEntry]:
        return [code for code in self.codes if kind in code.takes]

    @property
    def screens(self) -> bool:
        """Whether a code may be passed over. A named one never is."""
        return len(self.codes) > 1 and not self.extreme

    def offered(self, kind: type[Transform]) -> list[Transform]:
        return [entry for entry in self.transforms if isinstance(entry, kind)]

    def filters(self, sampled: bool) -> list[FilterEntry]:
        """Those that a sample can judge, or else the others."""
        return [f for f in self.offered(FilterEntry) if (f.sample is not Sample.NOTHING) == sampled]

    @cached_property
    def judge(self) -> CodeEntry:
        """The code that ranks filters on a sample: one that sees what ordinary files hold."""
        return next(code for code in (*self.codes, *TWO_PART) if code.sample is Sample.BELITTLES)

    @cached_property
    def repeat_finders(self) -> list[CodeEntry]:
        """The slow codes that are priced only once, and not after every filter.

        If no other code takes labels, or nothing is screened, there are none.
        """
        finders = [code for code in self.taking("labels") if code.finds_repeats]
        return [] if self.extreme or finders == self.taking("labels") else finders

    def codes_after(self, stages: Stages) -> list[CodeEntry]:
        """A filter that gives up distant context, or removes repeats, is no use to those codes."""
        suits_all = all(stage.view.sample is Sample.FAIR for stage in stages)
        return [code for code in self.codes if suits_all or code not in self.repeat_finders]

    def dropper(self, stages: Stages) -> Drop:
        return lambda name, why: trace.dropped(trace.Candidate(self.part, stages, name), why)


class Contest:
    """The shortest hypothesis so far. Of equals, the one with the lower code number stays."""

    def __init__(self, scope: Scope, limit_bits: float = inf) -> None:
        self.scope = scope
        self.best: Node | None = None
        self.best_bits = limit_bits
        self._refusal: UnsuitableError | None = None

    def enter(
        self,
        data: Bytes,
        stages: Stages,
        view: ViewEntry,
        asked: bool = True,
        among: Sequence[CodeEntry] | None = None,
    ) -> None:
        """Let the codes, or those `among` them, try `data` after `stages`, as `view` reads it."""
        codes = [code for code in self.scope.taking(view.gives) if among is None or code in among]
        if among is not None and not codes:
            return
        with self.trying(stages, view.name):
            stages, symbols = read_as(data, [view], stages, self.scope)
            if not asked and view.load().symbols_per_byte > 1:
                # Pieces of bytes have no distant context that whole bytes lack.
                codes = [code for code in codes if code.keeps_sequences] or codes
            self.fit(stages, symbols, self.screen(stages, symbols, codes))

    def screen(self, stages: Stages, symbols: Symbols, codes: list[CodeEntry]) -> list[CodeEntry]:
        """The codes that are worth pricing in full, in the order in which to price them."""
        scope, drop = self.scope, self.scope.dropper(stages)
        if not scope.screens:
            return codes
        hopeless = [code for code in codes if not code.load().promising(symbols)]
        for code in hopeless:
            drop(code.name, "by its own look at the data, it cannot win")
        codes = screen_codes(symbols, [c for c in codes if c not in hopeless], scope.order, drop)
        for finder in [c for c in codes if c in scope.repeat_finders and not c.specialist]:
            loser = duel(symbols, finder, scope.judge, drop)
            codes = [code for code in codes if code is not loser]
        return sorted(codes, key=lambda code: not code.specialist)

    def fit(self, stages: Stages, symbols: Symbols, codes: list[CodeEntry]) -> None:
        scope, drop = self.scope, self.scope.dropper(stages)
        is_beyond = cache(partial(beyond_chains, symbols))
        for code in codes:
            if scope.screens and is_chain(code) and is_beyond(self.best_bits):
                drop(code.name, "near context cannot explain so low a price")
                continue
            if self.is_settled(symbols.shape.n):
                drop(code.name, "a code for just this kind of data has won")
                continue
            with self.trying(stages, code.name):
                if found := hypothesise(stages, symbols, code, scope.order, self.best_bits):
                    self.consider(found, code.name)
                else:
                    drop(code.name, f"it gave up, as it could not beat {self.best_bits:.0f} bits")

    def is_settled(self, size: int) -> bool:
        """Whether a specialist leads, on an input too long to spend time on its rivals."""
        leads = isinstance(self.best, Hypothesis) and self.best.code.specialist
        return leads and size > policy.TRUSTED_BYTES and not self.scope.extreme

    def consider(self, found: Node, name: str = "") -> None:
        candidate = trace.Candidate(self.scope.part, found.stages, name)
        trace.priced(candidate, found.bits, self.best_bits)
        if (found.bits, _rank(found)) < (self.best_bits, _rank(self.best) if self.best else -1):
            self.best, self.best_bits = found, found.bits

    @contextmanager
    def trying(self, stages: Stages, name: str) -> Iterator[None]:
        """A refusal ends only this candidate."""
        try:
            yield
        except UnsuitableError as error:
            self.scope.dropper(stages)(name, str(error))
            self._refusal = self._refusal or error.with_traceback(None)

    def winner(self) -> Node:
        """Raises the first refusal if no code took the input."""
        if self.best is None:
            assert self._refusal
            raise self._refusal
        return self.best


def _rank(node: Node) -> float:
    return node.code.number if isinstance(node, Hypothesis) else inf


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
    fit = code.load().fit(symbols, order, limit_bits - framing_bits(stages, symbols, code.number))
    return Hypothesis(stages, symbols, code, fit) if fit else None


_DEFAULT = Scope()


def read_as(
    data: Bytes, chain: Iterable[TransformEntry], stages: Stages = (), scope: Scope = _DEFAULT
) -> tuple[Stages, Symbols]:
    """Apply filters, each at its best settings, and then a view."""
    *filters, view = chain
    if not isinstance(view, ViewEntry):
        raise UnsuitableError(f"{view.name} gives several streams, and not one sequence")
    stages, data = apply_named(stages, data, filters, scope)
    symbols, side = view.load().split(data)
    return (*stages, stage_for(view, side, scope)), symbols


def apply_named(
    stages: Stages, data: Bytes, filters: Iterable[TransformEntry], scope: Scope
) -> tuple[Stages, Bytes]:
    """Apply each of `filters` at its best settings, or its plainest if it proposes none."""
    for entry in filters:
        assert isinstance(entry, FilterEntry)
        plainest = Filtering(entry, (0,) * len(entry.load().settings))
        proposals = filterings(data, [entry]) or [plainest]
        drop = scope.dropper(stages)
        best, *_ = screen_filters(data, roughly_best(data, proposals, drop), _DEFAULT.judge, drop)
        stages, data = apply_filter(stages, data, best, scope)
    return stages, data


def filterings(data: Bytes, filters: Iterable[FilterEntry]) -> list[Filtering]:
    return [Filtering(entry, found) for entry in filters for found in entry.load().proposals(data)]


def apply_filter(
    stages: Stages, data: Bytes, filtering: Filtering, scope: Scope
) -> tuple[Stages, Bytes]:
    if filtering.entry is None:
        return stages, data
    filtered, side = filtering.entry.load().split(data, filtering.settings)
    return (*stages, stage_for(filtering.entry, side, scope, len(data))), filtered


def stage_for(
    entry: TransformEntry, side: SideInfo, scope: Scope = _DEFAULT, size_bytes: int = 0
) -> Stage:
    """Find a hypothesis for each string that was set aside from an input of this size."""
    winners = []
    for string in side.layout:
        contest = Contest(replace(scope, codes=scope.side_codes, order=None, part=None))
        is_trifle = len(string) < policy.TRIFLING_SHARE * size_bytes
        spared = contest.scope.repeat_finders if is_trifle else ()
        contest.enter(string, (), BYTES, among=[c for c in scope.side_codes if c not in spared])
        winners.append(contest.winner())
    return Stage(entry, side, tuple(winners))
