"""Models for a splitter's columns."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from mdlzip.coding.siblings import Place, Siblings
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import UnsuitableError
from mdlzip.message import Leaf
from mdlzip.registry import CodeEntry
from mdlzip.search import policy
from mdlzip.search.pricing import Scope
from mdlzip.search.screening import screen_codes


def fit_columns(siblings: Siblings, scope: Scope) -> tuple[Leaf, ...]:
    """A code that takes any column puts them in order, and fits each to those before it."""
    if not siblings.sent:
        return ()
    code, *_ = scope.taking("integers")
    earlier, leaves = set[int](), []
    for index in code.load().arrange(siblings):
        leaves.append(_fitted(Place(siblings, index, earlier), code, scope.order))
        earlier.add(index)
    siblings.forget()
    for place, leaf in enumerate(leaves):  # They are held while the rivals are priced.
        leaves[place] = replace(leaf, symbols=_narrowed(leaf.symbols))
    least_bits = max(policy.RIVALS_BITS, policy.RIVALS_SHARE * sum(leaf.bits for leaf in leaves))
    return challenge(leaves, scope, 0 if scope.extreme else least_bits)


def _fitted(place: Place, code: CodeEntry, order: int | None) -> Leaf:
    values = place.siblings.values[place.index]
    symbols = Symbols(values, Shape.column(len(values), place))
    fit = code.load().fit(symbols, order)
    assert fit
    assert fit.coded is not None  # So writing it will need no sibling.
    return Leaf(place.index, symbols, code, fit)


def _narrowed(symbols: Symbols) -> Symbols:
    most = max(int(symbols.values.max(initial=0)), -int(symbols.values.min(initial=0)))
    dtype = np.min_scalar_type(-min(most + 1, 1 << 63))
    return Symbols(symbols.values.astype(dtype, copy=False), symbols.shape)


def challenge(leaves: Iterable[Leaf], scope: Scope, least_bits: float = 0) -> tuple[Leaf, ...]:
    """Offer each column of labels that costs so much to the codes for sequences."""
    rivals = [code for code in scope.taking("labels") if "integers" not in code.takes]
    return tuple(_best(leaf, rivals, scope) if leaf.bits > least_bits else leaf for leaf in leaves)


def _best(leaf: Leaf, rivals: Sequence[CodeEntry], scope: Scope) -> Leaf:
    shape = leaf.symbols.shape
    assert shape.place
    if shape.place.siblings.columns[leaf.index].kind != "labels":
        return leaf
    symbols = Symbols(leaf.symbols.values.astype(shape.dtype), shape)
    if not scope.extreme:
        rivals = screen_codes(symbols, rivals, scope.order, lambda *_: None)
    for code in (code for code in rivals if scope.extreme or code.load().promising(symbols)):
        with suppress(UnsuitableError):
            fit = code.load().fit(symbols, scope.order, leaf.fit.bits)
            if (fit.bits if fit else inf) < leaf.fit.bits:
                assert fit
                leaf = Leaf(leaf.index, symbols, code, fit)
    return leaf
