"""Finding the hypothesis with the shortest message."""

from collections.abc import Iterable
from math import inf

from mdlzip.arrays import Bytes
from mdlzip.coding.bits import BitWriter
from mdlzip.errors import UnsuitableError
from mdlzip.message import Hypothesis, Stage, framing_bits, write_message
from mdlzip.options import Choice
from mdlzip.registry import VIEWS, CodeEntry, ViewEntry
from mdlzip.symbols import Symbols
from mdlzip.views.interface import Aside


def encode_message(data: Bytes, choice: Choice) -> BitWriter:
    """The shortest message for `data` that `choice` allows."""
    out = BitWriter()
    write_message(select(data, choice), out)
    return out


def select(data: Bytes, choice: Choice) -> Hypothesis:
    best: Hypothesis | None = None
    refusal: UnsuitableError | None = None
    numeric = all(code.numeric for code in choice.codes)
    chains = (
        [choice.views]
        if choice.views
        else [
            [view]
            for view in VIEWS.values()
            if not view.filter and (view.numeric if numeric else view.load().suits(data))
        ]
    )
    for chain in chains:
        try:
            stages, symbols = read_as(data, chain)
        except UnsuitableError as error:
            refusal = refusal or error
            continue
        for code in choice.codes:
            if code.numeric != chain[-1].numeric:
                continue
            try:
                found = hypothesise(stages, symbols, code, choice.order, best.bits if best else inf)
            except UnsuitableError as error:
                refusal = refusal or error
                continue
            if found and (best is None or found.bits < best.bits):
                best = found
    if best is None:
        assert refusal
        raise refusal
    return best


def read_as(data: Bytes, chain: Iterable[ViewEntry]) -> tuple[tuple[Stage, ...], Symbols]:
    """Apply filters and a view, and find a hypothesis for everything they set aside."""
    *filters, view = chain
    stages = []
    for entry in filters:
        settings = entry.load().proposals(data) or [(0,) * len(entry.load().settings)]
        data, aside = entry.load().split(data, settings[0])
        stages.append(stage(entry, aside))
    symbols, aside = view.load().split(data)
    return (*stages, stage(view, aside)), symbols


def stage(view: ViewEntry, aside: Aside) -> Stage:
    return Stage(view, aside, tuple(select(s, Choice(symbols="bytes")) for s in aside.layout))


def hypothesise(
    stages: tuple[Stage, ...],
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
