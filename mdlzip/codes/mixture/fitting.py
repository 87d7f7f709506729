"""The number of classes: each proposal of the search is priced by writing it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.interface import BITS, Fit, refuse_order
from mdlzip.codes.mixture import (
    MAX_BELIEFS,
    MAX_CLASSES,
    MAX_ENTRIES,
    ONE_CLASS,
    Form,
    Mixture,
    chain_sizes,
    distributions,
)
from mdlzip.codes.mixture.classes import Observed, Search, Tally
from mdlzip.codes.mixture.grid import Grid
from mdlzip.codes.mixture.walk import Rows, first_beliefs
from mdlzip.coding.bits import BitWriter
from mdlzip.coding.siblings import Place, Siblings
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.limits import MAX_ALPHABET

_PATIENCE = 3  # So many larger proposals in a row may fail. Evenly spaced classes pay only late.
_ROUNDING_BITS = 2  # A class must save more than the ending of a stream can by chance.
_VALUES_A_LABEL = 4  # Rarer labels name their rows, and would hold each in its first class.


@dataclass(eq=False)
class _Attribute:
    """A column, or a view's symbols."""

    values: Integers
    rows: Rows
    form: Form
    opening: BitWriter  # The form, as it is sent.
    entries: Integers  # Each value's context · m + token, or past them all for an escape.

    @classmethod
    def of(cls, values: Integers, shape: Shape, order: int | None = None) -> "_Attribute":
        rows, out = Rows.of(shape), BitWriter()
        grid = None if 0 < shape.m <= MAX_ALPHABET else Grid.of(values)
        form = Form(grid.bins if grid else shape.m, grid, order, (shape.n,))
        entries = form.tokens(values)
        if grid:
            grid.write(out)
        if order is not None:
            out.uint(order, 1)
        if order:
            contexts = rows.contexts(entries, shape.m)
            digits = [c.bit_length() for c in np.bincount(contexts, minlength=shape.m + 1).tolist()]
            for count in digits:
                out.natural(count)
            form, entries = (
                Form(shape.m, None, 1, chain_sizes(digits)),
                contexts * shape.m + entries,
            )
        return cls(values, rows, form, out, entries)

    @property
    def size(self) -> int:
        return len(self.form.sizes) * self.form.m

    @cached_property
    def pooled(self) -> tuple[Fit, float]:
        """With one distribution for all the classes, and the price that `model` gives that."""
        counts = np.bincount(self.entries, minlength=self.size)[: self.size]
        model, bits = self.model(ONE_CLASS, counts[None] * 1.0, BitWriter())
        return self.fit(model, first_beliefs(ONE_CLASS, self.rows)), bits

    def model(self, shares: Integers, counts: Floats, classes: BitWriter) -> tuple[Mixture, float]:
        """For counts[class, entry], and its price if each row's class were known."""
        out, counts = BitWriter(), counts.reshape(len(shares), -1, self.form.m)
        out.bits += self.opening.bits
        out.uint(len(shares) > 1, 1)
        out.bits += classes.bits
        weights = self.form.weights(distributions.writing(out), shares, counts)
        model = Mixture(self.form, shares, weights, out)
        costs = -np.log2(model.probabilities[:, : self.form.m]).transpose(2, 0, 1)
        return model, len(out) - len(classes) + float((counts * costs).sum())

    def fit(self, model: Mixture, beliefs: Integers) -> Fit:
        model.encode_rows(self.values, self.rows, beliefs, coded := BitWriter())
        return Fit(model, len(model.description), len(coded), coded)


def fit_view(symbols: Symbols, order: int | None) -> Fit:
    """Classes of numbers, or of sequences with a chain of order 0 or 1 for each."""
    m = symbols.shape.m
    if not m:
        refuse_order("mixture of numbers", order)
        return _fit([_Attribute.of(symbols.values, symbols.shape)])[0]
    orders = [0, 1][: 1 + (m * (m + 1) <= MAX_ENTRIES)]
    if order is not None:
        if order not in orders:
            raise UnsuitableError(f"mixture has no chains of order {order} over {m:,} labels")
        orders = [order]
    fits = (_fit([_Attribute.of(symbols.values, symbols.shape, k)])[0] for k in orders)
    return min(fits, key=BITS)


def fit_columns(siblings: Siblings, indexes: list[int]) -> dict[int, Fit]:
    """Those that have several classes must all be sent, and in this order."""
    return dict(zip(indexes, _fit([_column(siblings, i) for i in indexes]), strict=True))


def fit_alone(siblings: Siblings, index: int) -> Fit:
    """One table or normal curve for a column."""
    return _column(siblings, index).pooled[0]


def _column(siblings: Siblings, index: int) -> _Attribute:
    values = siblings.values[index]
    return _Attribute.of(values, Shape.column(len(values), Place(siblings, index)))


def _fit(attributes: list[_Attribute]) -> list[Fit]:
    best = [attribute.pooled[0] for attribute in attributes]
    telling = [
        a for a in attributes if a.form.grid or 1 < a.form.m <= len(a.values) / _VALUES_A_LABEL
    ]
    if not telling:
        return best
    rows, largest = telling[0].rows.number, max(attribute.size for attribute in telling)
    most = min(MAX_CLASSES, MAX_BELIEFS // rows, MAX_ENTRIES // largest, rows // 2)
    if most < 2:
        return best
    search = Search(
        [
            Observed(a.rows.of_values, a.entries, a.size, a.form.m, a.form.is_normal)
            for a in telling
        ],
        rows,
    )
    chosen = tally = search.one_class()

    def improves(proposal: Tally) -> bool:
        nonlocal best, chosen
        sizes, counts = search.counts(proposal)
        fits = _priced(attributes, sizes, dict(zip(telling, counts, strict=True)))
        more = proposal.classes - chosen.classes
        saved_bits = sum(old.bits - new.bits for old, new in zip(best, fits, strict=True))
        if is_shorter := saved_bits > more * _ROUNDING_BITS:
            best, chosen = fits, proposal
        return is_shorter

    failures = 0
    while failures < _PATIENCE and tally.classes < most and not search.is_spent:
        tally = search.grown(tally, most)
        failures = 0 if improves(tally) else failures + 1
    # A class that was found late may have made an earlier one needless.
    for fewer in tally, chosen:
        while fewer.classes > 2 and not search.is_spent and improves(fewer := search.shrunk(fewer)):
            pass
    return best


def _priced(
    attributes: list[_Attribute], sizes: Floats, counts: dict[_Attribute, Floats]
) -> list[Fit]:
    """An attribute differs between the classes only if that pays. The first to do so sends them."""
    rows, classes, fits = attributes[0].rows, BitWriter(), []
    classes.gamma(len(sizes) - 1)
    shares = distributions.table(distributions.writing(classes), rows.number, len(sizes), sizes)
    beliefs = first_beliefs(shares, rows)
    for attribute in attributes:
        fit, pooled_bits = attribute.pooled
        if attribute in counts:
            model, bits = attribute.model(shares, counts[attribute], classes)
            if bits < pooled_bits:
                fit, classes = attribute.fit(model, beliefs), BitWriter()
        fits.append(fit)
    return fits
