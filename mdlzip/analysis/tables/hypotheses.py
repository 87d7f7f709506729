"""The three hypotheses of a table, each as a leaf for every column.

None of them looks at the row before, so each says the same of the rows in any order.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from math import ceil, log2, sqrt

import numpy as np

from mdlzip.analysis.tables.extract import Extract
from mdlzip.analysis.tables.families import Cut, Family, Trees, regressions
from mdlzip.analysis.tables.orderings import best_families
from mdlzip.arrays import Integers
from mdlzip.codes.interface import BITS
from mdlzip.codes.mixture import Mixture
from mdlzip.codes.mixture.fitting import fit_alone, fit_columns
from mdlzip.codes.network import Network
from mdlzip.codes.network.bins import Bins
from mdlzip.codes.network.plan import (
    MAX_FEATURES,
    MAX_PRECISION,
    VALUE,
    Feature,
    Plan,
    Predictor,
    Term,
)
from mdlzip.message import Leaf

INDEPENDENT, NETWORK, MIXTURE = "independent", "network", "mixture"
# The search for arcs sees so many rows that a pass for each column goes through this many cells.
_SEARCHED_CELLS, _FEWEST_ROWS = 1 << 24, 1 << 10
_MOST_CELLS = 1 << 30  # In all its passes.
_ORDERS_TRIED = 6  # Of a tree's features.
# A bin's digits, and by how many octaves the narrowest are narrower than the errors' spread.
_BINS = (1, 0), (1, 1), (2, 2), (3, 3), (1, 6)

Leaves = dict[int, Leaf]  # In the order in which they are sent.


class Hypotheses:
    def __init__(self, extract: Extract) -> None:
        self.extract = extract

    def leaves(self, name: str) -> Leaves:
        if name == INDEPENDENT:
            return self.independent
        return self._network() if name == NETWORK else self._mixture()

    @cached_property
    def independent(self) -> Leaves:
        """A table for labels. For numbers, a normal curve or a histogram."""
        extract, leaves = self.extract, {}
        for index in extract.siblings.sent:
            rivals = [extract.leaf(index, MIXTURE, fit_alone(extract.siblings, index))]
            if not extract.siblings.columns[index].m:
                rivals.append(_leaf(extract, index, [], []))
            leaves[index] = min(rivals, key=BITS)
        return leaves

    def _mixture(self) -> Leaves:
        """Whether a number is missing is taken to say nothing of the class."""
        extract, leaves = self.extract, dict(self.independent)
        for index, fit in fit_columns(extract.siblings, list(extract.varying)).items():
            if isinstance(fit.model, Mixture) and len(fit.model.shares) > 1:
                leaves[index] = extract.leaf(index, MIXTURE, fit)
        return leaves

    def _network(self) -> Leaves:
        """A column keeps the parents that the search gave it only if its leaf is then shorter."""
        varying = self.extract.varying
        if len(varying) < 2:
            return self.independent
        leaves = {i: leaf for i, leaf in self.independent.items() if i not in varying}
        search, earlier = _Search(self.extract), list[int]()
        for child, (_, parents) in best_families(
            len(varying), search.propose, search.is_spent
        ).items():
            index = search.indexes[child]
            rivals = search.leaves(child, parents, earlier) if parents else ()
            leaves[index] = min([self.independent[index], *rivals], key=BITS)
            earlier.append(child)
        return leaves if any(leaf.fit.model.given for leaf in leaves.values()) else self.independent


class _Search:
    """Columns are numbered from 0 here, and `indexes` has their numbers among the siblings."""

    def __init__(self, extract: Extract) -> None:
        self._extract, self.indexes = extract, list(extract.varying)
        variables = list(extract.varying.values())
        n, most = (
            len(variables[0].values),
            max(_SEARCHED_CELLS // len(variables) ** 2, _FEWEST_ROWS),
        )
        rows = np.random.default_rng(0).choice(n, most, replace=False) if n > most else slice(None)
        self._values = np.array([variable.values[rows] for variable in variables])
        self._m = [len(variable.labels or ()) for variable in variables]
        self._cuts = list(map(Cut.of, self._values, self._m))
        self._levels = np.array(list(map(Cut.apply, self._cuts, self._values)))
        self._sizes = np.array([cut.levels for cut in self._cuts])
        self._trees = [Trees(child, self._levels, self._sizes) for child in self._levels]
        self._covariance = np.cov(self._values)

    def is_spent(self) -> bool:
        return sum(trees.passes for trees in self._trees) * self._levels.size > _MOST_CELLS

    def propose(self, child: int, allowed: Sequence[int]) -> Iterator[Family]:
        yield from self._trees[child].families(allowed)
        yield from self._regressions(child, allowed)

    def _regressions(self, child: int, allowed: Sequence[int]) -> Iterator[Family]:
        """Of numbers on numbers, and on labels of which there are just two."""
        if not self._m[child]:
            usable = [column for column in allowed if self._m[column] <= 2]
            yield from regressions(self._covariance, self._values.shape[1], child, usable)

    def leaves(self, child: int, parents: tuple[int, ...], earlier: list[int]) -> Iterator[Leaf]:
        index = self.indexes[child]
        if self._m[child]:
            # The tree splits on its features in turn, and can leave out a split only at the end.
            orders = list(permutations(parents))
            for order in orders[:: max(len(orders) // _ORDERS_TRIED, 1)]:
                yield _leaf(self._extract, index, [], self._features(order))
            return
        best = max(self._regressions(child, earlier), default=(0, ()))[1]
        for terms in dict.fromkeys([best, ()]):
            errors = (
                self._values[child]
                - _least_squares(self._values[list(terms)], self._values[child])[1]
            )
            levels = Cut.of(errors, 0).apply(errors)
            splits = max(
                Trees(levels, self._levels, self._sizes).families(earlier), default=(0, ())
            )[1]
            for features in dict.fromkeys([splits, ()]):
                sources = [self.indexes[term] for term in terms]
                yield _leaf(self._extract, index, sources, self._features(features))

    def _features(self, parents: Sequence[int]) -> list[Feature]:
        return [Feature(VALUE, self.indexes[p], 0, 0, *self._cuts[p]) for p in parents]


def _least_squares(x: Integers, y: Integers) -> tuple[list[float], Integers]:
    """The weights of the rows of x, and the predictions."""
    centred = (x.T - x.mean(axis=1)) / (deviations := x.std(axis=1) + 1e-9)
    weights = np.linalg.lstsq(centred, y - y.mean())[0]
    return (weights / deviations).tolist(), np.rint(centred @ weights + y.mean()).astype(np.int64)


def _leaf(extract: Extract, index: int, sources: list[int], features: list[Feature]) -> Leaf:
    """With a regression on `sources`, and its errors in the best of a few kinds of bin.

    Rows that lack a parent are left out of the regression, and the tree first sets them apart.
    """
    symbols, siblings = extract.symbols(index), extract.siblings
    parents = dict.fromkeys([*sources, *(feature.source for feature in features)])
    gaps = [extract.gaps[parent] for parent in parents if parent in extract.gaps]
    gaps.sort(key=lambda gap: siblings.values[gap].sum())
    asked = [Feature(VALUE, gap, 0, 0, 0, 0, 2) for gap in gaps[: MAX_FEATURES - len(features)]]
    features = asked + features
    predictor, choices = Predictor(), [Bins()]
    if not symbols.shape.m:
        y = symbols.values
        x = np.array([siblings.aligned(s, index) for s in sources], np.int64).reshape(-1, len(y))
        whole_rows = np.ones(len(y), np.bool)
        for gap in gaps:
            whole_rows &= siblings.aligned(gap, index) > 0
        if whole_rows.any():
            x, y = x[:, whole_rows], y[whole_rows]
        weights, predictions = _least_squares(x, y)
        spread = max(float(np.quantile(np.abs(y - predictions), 0.68)), 0.5)
        # A weight is stated to the step at which rounding loses what another digit would cost.
        steps = x.std(axis=1).max(initial=0) / (spread * sqrt(12 / len(y)))
        room = min(MAX_PRECISION, 60 - int(np.abs(y).max()).bit_length())
        precision = min(ceil(log2(max(steps, 1))), room)
        whole = [round(min(max(weight * 2**precision, -(2**62)), 2**62)) for weight in weights]
        rest = float(np.median(y * 2.0**precision - np.array(whole, float) @ x))
        intercept = (round(rest + (2**precision >> 1)) + 2**63) % 2**64 - 2**63
        terms = tuple(
            Term(s, 0, weight) for s, weight in zip(sources, whole, strict=True) if weight
        )
        predictor = (
            Predictor(intercept, terms, precision) if terms else Predictor(int(np.median(y)))
        )
        shifts = ((digits, max(round(log2(spread)) - finer, 0)) for digits, finer in _BINS)
        choices = list(dict.fromkeys(Bins(*pair) for pair in shifts))
    plans = (
        Plan(len(siblings.columns), predictor, bins=b, features=tuple(features)) for b in choices
    )
    return extract.leaf(
        index, NETWORK, min((Network.fit_plan(p, symbols) for p in plans), key=BITS)
    )
