"""The table of hypotheses: pricing all on the same symbols, and encoding those that matter."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from math import e, log2
from typing import Any

from mdlzip.analysis.chains import CHAIN_CODES
from mdlzip.analysis.reading import Reading
from mdlzip.codes import contexts
from mdlzip.codes.markov import likelihoods
from mdlzip.coding.bits import BitWriter, natural_bits
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.limits import MAX_ORDER
from mdlzip.message import Hypothesis, Stage, framing_bits
from mdlzip.options import symbols_name
from mdlzip.registry import CODES, VIEWS, CodeEntry
from mdlzip.search.pricing import hypothesise, read_as

NULL = "stored"
ENCODE_ALL_SYMBOLS = 200_000  # Past this many, a row that is far behind is only priced.
ORDERS_PAST_BEST = 2


@dataclass(frozen=True, eq=False)
class Row:
    """One hypothesis. If it was encoded, each length was measured on its message."""

    code: str
    symbols: str
    order: int | None
    header_bits: float
    layout_bits: float
    model_bits: float
    data_bits: float
    hypothesis: Hypothesis = field(repr=False)
    message: bytes | None = field(default=None, repr=False)
    behind_bits: float = 0
    aic_bits: float | None = None
    bic_bits: float | None = None

    @property
    def total_bits(self) -> float:
        return self.header_bits + self.layout_bits + self.model_bits + self.data_bits

    @property
    def encoded(self) -> bool:
        return self.message is not None

    @property
    def odds(self) -> float:
        """Its posterior probability over the winner's."""
        return 2.0**-self.behind_bits

    @property
    def name(self) -> str:
        return self.code if self.order is None else f"{self.code}-{self.order}"

    def as_dict(self) -> dict[str, Any]:
        parts = "header", "layout", "model", "data", "total", "behind", "aic", "bic"
        names = "code", "symbols", "order", *(f"{part}_bits" for part in parts), "odds", "encoded"
        return {name: getattr(self, name) for name in names}


def ladder_code(names: list[str]) -> str | None:
    """The one code of `names` that is listed at every order, and not only at its best."""
    numeric = [name for name in names if CODES[name].numeric]
    return next((name for name in (*CHAIN_CODES, *numeric) if name in names), None)


def rank(
    reading: Reading, codes: list[CodeEntry], order: int | None, encode_all: bool
) -> tuple[list[Row], dict[str, str]]:
    """The rows, shortest first, and why each code that has none declined.

    Ties go to the code with the lower number, then to the lower order.
    """
    found, declined = [], {}
    for code in codes:
        if code.name != NULL and reading.symbols.shape.n:
            try:
                found.append(_best(reading.stages, reading.symbols, code, order))
            except UnsuitableError as error:
                declined[code.name] = str(error)
    ladder = ladder_code([hypothesis.code.name for hypothesis in found])
    if ladder and order is None:
        found += list(_other_orders(reading, CODES[ladder], found))

    framing = cache(_framing)
    rows = [_price(h, *framing(h.stages, h.symbols)) for h in (_null(reading), *found)]
    rows = [_with_criteria(row) if row.code == ladder else row for row in rows]
    n = reading.symbols.shape.n
    # A message and its price differ by a few bits for each stream, and by the coder's rounding.
    reach_bits = min(row.total_bits for row in rows) + 64 + n / 1000
    encode_all = encode_all or n <= ENCODE_ALL_SYMBOLS
    rows = [_encode(row) if encode_all or row.total_bits <= reach_bits else row for row in rows]
    while not (rows := sorted(rows, key=_precedence))[0].encoded:
        rows[0] = _encode(rows[0])
    return [replace(row, behind_bits=row.total_bits - rows[0].total_bits) for row in rows], declined


def _precedence(row: Row) -> tuple[float, int, int]:
    return row.total_bits, CODES[row.code].number, row.order or 0


def _best(
    stages: tuple[Stage, ...], symbols: Symbols, code: CodeEntry, order: int | None = None
) -> Hypothesis:
    hypothesis = hypothesise(stages, symbols, code, order)
    assert hypothesis  # There is no limit to miss.
    return hypothesis


def _null(reading: Reading) -> Hypothesis:
    """Numbers have no uniform code, so for them the null theory is of the file's bytes."""
    if reading.numeric:
        return _best(*read_as(reading.data, [VIEWS["bytes"]]), CODES[NULL])
    return _best(reading.stages, reading.symbols, CODES[NULL])


def _other_orders(
    reading: Reading, code: CodeEntry, found: list[Hypothesis]
) -> Iterator[Hypothesis]:
    """Each order up to a little past the best, unless its model alone is out of all proportion."""
    shape = reading.symbols.shape
    if shape.m == 1:
        return
    best = {h.code.name: _order(h) or 0 for h in found if ladder_code([h.code.name])}
    highest = min(max(best.values()) + ORDERS_PAST_BEST, int(shape.lengths.max()) - 1, MAX_ORDER)
    limit_bits = 10 * max(hypothesis.bits for hypothesis in found) + 10_000
    for order in range(highest + 1):
        if order == best[code.name]:
            continue
        try:
            hypothesis = hypothesise(reading.stages, reading.symbols, code, order, limit_bits)
        except UnsuitableError:
            return
        if hypothesis:
            yield hypothesis


def _order(hypothesis: Hypothesis) -> int | None:
    return hypothesis.fit.model.order if hypothesis.fit else None


def _framing(stages: tuple[Stage, ...], symbols: Symbols) -> tuple[int, int]:
    """The bits of the header and of the layout, as written."""
    header_bits = round(framing_bits(stages, symbols) - sum(s.layout_bits for s in stages))
    settings = sum(natural_bits(value) for stage in stages for value in stage.side.settings)
    strings = sum(len(_write(layout)) for stage in stages for layout in stage.layout)
    return header_bits, settings + strings


def _price(hypothesis: Hypothesis, header_bits: int, layout_bits: int) -> Row:
    fit = hypothesis.fit
    return Row(
        hypothesis.code.name,
        symbols_name(tuple(stage.view.name for stage in hypothesis.stages)),
        _order(hypothesis),
        header_bits,
        layout_bits,
        float(fit.model_bits) if fit else 0,
        float(fit.data_bits) if fit else 0,
        hypothesis,
    )


def _with_criteria(row: Row) -> Row:
    """AIC and BIC of a chain, divided by 2 ln 2 to make them bits."""
    symbols, order = row.hypothesis.symbols, row.order or 0
    shape = symbols.shape
    if row.code not in CHAIN_CODES or shape.m ** (order + 1) > contexts.MAX_CELLS:
        return row
    fitted = likelihoods(symbols, order)
    aic_bits = min(bits + free * log2(e) for bits, free in fitted)
    bic_bits = min(bits + free / 2 * log2(shape.n) for bits, free in fitted)
    return replace(row, aic_bits=aic_bits, bic_bits=bic_bits)


def _encode(row: Row) -> Row:
    message, model = _write(row.hypothesis), BitWriter()
    if row.hypothesis.fit:
        row.hypothesis.fit.model.write(model)
    data_bits = len(message) - row.header_bits - row.layout_bits - len(model)
    return replace(row, model_bits=len(model), data_bits=data_bits, message=message.tobytes())


def _write(hypothesis: Hypothesis) -> BitWriter:
    out = BitWriter()
    hypothesis.write(out)
    return out
