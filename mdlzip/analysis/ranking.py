"""The table of hypotheses: pricing all on the same symbols, and encoding those that matter."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import e, log2
from typing import Any

from mdlzip.analysis.chains import CHAIN_CODES
from mdlzip.analysis.messages import Hypothesis, Viewed, message_of
from mdlzip.codes import contexts
from mdlzip.codes.markov import likelihoods
from mdlzip.coding.bits import BitWriter
from mdlzip.errors import UnsuitableError
from mdlzip.limits import MAX_ORDER
from mdlzip.registry import CODES, VIEWS

NULL, CURVE = "stored", "poly"
ENCODE_ALL_SYMBOLS = 200_000  # Past this many, far rows are only priced, and far orders left out.
NEAR_ORDERS = 2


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
    posterior: float | None = None  # Of its order, among the rows of its code.

    @property
    def total_bits(self) -> float:
        return self.header_bits + self.layout_bits + self.model_bits + self.data_bits

    @property
    def encoded(self) -> bool:
        return self.message is not None

    @property
    def odds(self) -> float:
        """2^−behind. It compares two files, of rounded lengths and perhaps different codes."""
        return 2.0**-self.behind_bits

    @property
    def name(self) -> str:
        return self.code if self.order is None else f"{self.code}-{self.order}"

    def as_dict(self) -> dict[str, Any]:
        parts = "header", "layout", "model", "data", "total", "behind", "aic", "bic"
        lengths = (f"{part}_bits" for part in parts)
        names = "code", "symbols", "order", *lengths, "odds", "posterior", "encoded"
        return {name: getattr(self, name) for name in names}


def price(viewed: Viewed, codes: list[str], order: int | None) -> tuple[list[Row], dict[str, str]]:
    """A row for the null theory and for each code, and why each code that has none declined."""
    n = viewed.symbols.shape.n
    # The null theory of numbers is that y does not depend on x.
    rows = [_row(viewed, CURVE, 0) if VIEWS[viewed.view].numeric else _row(viewed, NULL, None)]
    declined = {}
    for code in codes:
        if code != NULL and n:
            try:
                rows.append(_row(viewed, code, order))
            except UnsuitableError as error:
                declined[code] = str(error)
    return _distinct(rows), declined


def rank(viewed: Viewed, rows: list[Row], order: int | None, encode_all: bool) -> list[Row]:
    """The rows and those of nearby orders, shortest first.

    Ties go to the code with the lower number, then to the lower order.
    """
    n = viewed.symbols.shape.n
    encode_all = encode_all or n <= ENCODE_ALL_SYMBOLS
    rows = _ranked(rows, encode_all)
    fixed = _fixed_order_code(rows)
    is_structure = CODES[rows[0].code].on_request  # Beside one, other degrees would tell nothing.
    if order is None and n and not (is_structure and fixed == CURVE):
        leader = fixed if is_structure or rows[0].order is None else rows[0].code
        for listed in filter(None, dict.fromkeys((leader, fixed))):
            rows = _distinct([*rows, *_other_orders(viewed, listed, rows)])
        rows = _with_posterior(_ranked(rows, encode_all), fixed)
    rows = [_with_criteria(row) if row.code == fixed != CURVE else row for row in rows]
    return [replace(row, behind_bits=row.total_bits - rows[0].total_bits) for row in rows]


def _fixed_order_code(rows: list[Row]) -> str | None:
    """The best code whose models have one order. If the null theory beats all, the plainest.

    On noise, a mixture of so high an order that no context repeats is as good as the null theory.
    """
    codes = [row.code for row in rows if row.code in (NULL, *CHAIN_CODES, CURVE)]
    return next((code for code in (codes[0], *CHAIN_CODES) if code in codes and code != NULL), None)


def _row(viewed: Viewed, code: str, order: int | None) -> Row:
    hypothesis = viewed.fit(code, order)
    assert hypothesis  # There is no limit to miss.
    return _priced(viewed, hypothesis)


def _priced(viewed: Viewed, hypothesis: Hypothesis) -> Row:
    fit = hypothesis.fit
    return Row(
        hypothesis.code.name,
        viewed.name,
        fit.model.order if fit else None,
        viewed.header_bits(hypothesis.code),
        viewed.layout_bits,
        float(fit.model_bits) if fit else 0,
        float(fit.data_bits) if fit else 0,
        hypothesis,
    )


def _distinct(rows: list[Row]) -> list[Row]:
    """The first of each name. A tree may not reach the depth that it is allowed."""
    return list({row.name: row for row in reversed(rows)}.values())


def _ranked(rows: list[Row], encode_all: bool) -> list[Row]:
    # A message and its price differ by a few bits for each stream, and by the coder's rounding.
    reach_bits = (
        min(row.total_bits for row in rows) + 64 + rows[0].hypothesis.symbols.shape.n / 1000
    )
    rows = [_encode(row) if encode_all or row.total_bits <= reach_bits else row for row in rows]
    while not (rows := sorted(rows, key=_precedence))[0].encoded:
        rows[0] = _encode(rows[0])
    return rows


def _precedence(row: Row) -> tuple[float, int, int]:
    return row.total_bits, CODES[row.code].number, row.order or 0


def _other_orders(viewed: Viewed, code: str, rows: list[Row]) -> Iterator[Row]:
    """Each order up to a little past the best, unless its model alone is out of all proportion."""
    shape = viewed.symbols.shape
    taken = {row.order or 0: row.total_bits for row in rows if row.code == code}
    # A mixture of trees gains nothing from depth that no single model uses.
    peers = (*CHAIN_CODES, "tree" if code == "ctw" else code)
    orders = [row.order or 0 for row in rows if row.code in peers] or list(taken)
    best = min(min(taken, key=taken.__getitem__), max(orders))
    highest = min(max(orders) + NEAR_ORDERS, int(shape.lengths.max()) - 1, MAX_ORDER)
    lowest = 0
    if shape.n > ENCODE_ALL_SYMBOLS:
        # Counting deeper is what takes the memory, and a tree was free to go deeper already.
        past_best = 0 if code == "tree" else 1
        lowest, highest = max(best - NEAR_ORDERS, 0), min(best + past_best, highest)
    limit_bits = 10 * max(row.total_bits for row in rows) + 10_000
    with suppress(UnsuitableError):
        for order in range(lowest, highest + 1) if shape.m != 1 else ():
            if order not in taken and (hypothesis := viewed.fit(code, order, limit_bits)):
                yield _priced(viewed, hypothesis)


def _with_posterior(rows: list[Row], code: str | None) -> list[Row]:
    """Each order's share of 2^−price under one code, from prices that are not rounded."""
    prices = {row: row.hypothesis.bits for row in rows if row.code == code}
    weights = {row: 2.0 ** (min(prices.values()) - bits) for row, bits in prices.items()}
    total = sum(weights.values())
    return [replace(r, posterior=float(weights[r] / total)) if r in weights else r for r in rows]


def _with_criteria(row: Row) -> Row:
    """AIC and BIC of a chain, divided by 2 ln 2 to make them bits."""
    symbols, order = row.hypothesis.symbols, row.order or 0
    shape = symbols.shape
    if shape.m ** (order + 1) > contexts.MAX_CELLS:
        return row
    fitted = likelihoods(symbols, order)
    aic_bits = min(bits + free * log2(e) for bits, free in fitted)
    bic_bits = min(bits + free / 2 * log2(shape.n) for bits, free in fitted)
    return replace(row, aic_bits=aic_bits, bic_bits=bic_bits)


def _encode(row: Row) -> Row:
    if row.encoded:
        return row
    message, model = message_of(row.hypothesis), BitWriter()
    if row.hypothesis.fit:
        row.hypothesis.fit.model.write(model)
    data_bits = len(message) - row.header_bits - row.layout_bits - len(model)
    return replace(row, model_bits=len(model), data_bits=data_bits, message=message.tobytes())
