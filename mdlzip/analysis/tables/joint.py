"""A hypothesis of rows, as a model for each variable: what it costs a row, and what it says."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.tables.extract import Extract
from mdlzip.analysis.tables.hypotheses import Leaves
from mdlzip.analysis.tables.variables import Variable, point_variables
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.interface import Code
from mdlzip.codes.mixture import ONE_CLASS, Mixture
from mdlzip.codes.mixture.walk import Rows
from mdlzip.codes.network import Network, walk
from mdlzip.coding import range_coder as rc
from mdlzip.coding.siblings import Column, Place, Siblings
from mdlzip.coding.symbols import Shape

_ESCAPE_BITS = 64
# Normal curves that trace one slope leave ripples. A valley falls below this share of the lower
# peak beside it, and would take this share of the rows to fill.
_VALLEY_HEIGHT, _VALLEY_MASS = 0.7, 0.015


@dataclass(frozen=True, eq=False)
class Joint:
    """Variables and models go by their columns' numbers in the message. Parents come first."""

    variables: dict[int, Variable]
    models: dict[int, Code]
    sequences: Rows | None = None  # If a row is a sequence, and not one value of each variable.

    @classmethod
    def of_table(cls, extract: Extract, leaves: Leaves) -> Self:
        varying = extract.varying
        return cls(varying, {i: leaf.fit.model for i, leaf in leaves.items() if i in varying})

    @classmethod
    def of_reading(cls, reading: Reading, model: Code) -> Self:
        """For the mixture of a series of numbers, or of sequences."""
        if reading.numeric:
            return cls({0: point_variables(reading)[1]}, {0: model})
        values, known = reading.symbols.values, np.ones(reading.symbols.shape.n, np.bool)
        variable = Variable("label", list(reading.labelled.labels), values.astype(np.int64), known)
        return cls({0: variable}, {0: model}, Rows.of(reading.symbols.shape))

    @cached_property
    def telling(self) -> dict[int, Mixture]:
        """The models that differ between the classes."""
        models = self.models.items()
        return {i: m for i, m in models if isinstance(m, Mixture) and len(m.shares) > 1}

    @cached_property
    def shares(self) -> Floats:
        weights = next((model.shares for model in self.telling.values()), ONE_CLASS)
        return np.asarray(weights / weights.sum())

    @cached_property
    def is_one_peak(self) -> bool:
        """Whether the classes differ only in one column of numbers, and there leave no valley.

        No data can tell such classes from one population that is not normal.
        """
        if len(self.telling) != 1 or not (model := next(iter(self.telling.values()))).form.grid:
            return False
        density = model.probabilities[0, : model.form.m] @ self.shares
        left, right = np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]
        brim = np.minimum(left, right)
        return bool((brim - density)[density < _VALLEY_HEIGHT * brim].sum() < _VALLEY_MASS)

    @property
    def arcs(self) -> list[tuple[Hashable, Hashable]]:
        pairs = ((parent, child) for child in self.models for parent in self.parents(child))
        return [(self.variables[a].name, self.variables[b].name) for a, b in pairs]

    def parents(self, child: int) -> list[int]:
        """Where a number is missing is no variable. It is the column before that of the numbers."""
        given = self.models[child].given
        return list(dict.fromkeys(i if i in self.variables else i + 1 for i in given))

    def class_bits(self) -> Floats:
        """−log₂ of the chance of each row together with each class."""
        rows = len(next(iter(self.variables.values())).values) if self.variables else 0
        bits = np.zeros((rows, len(self.shares)))
        for index, model in self.models.items():
            variable = self.variables[index]
            if isinstance(model, Network):
                own = _network_bits(model, index, self.variables)
            else:
                assert isinstance(model, Mixture)
                own = _mixture_bits(model, variable.values, self.sequences)
            bits += own * variable.known[:, None]
        if self.sequences:
            of_values, count = self.sequences
            bits = np.column_stack([np.bincount(of_values, column, count) for column in bits.T])
        return np.asarray(bits - np.log2(self.shares))

    def row_bits(self) -> Floats:
        return np.asarray(-np.logaddexp2.reduce(-self.class_bits(), axis=1))

    def posterior(self) -> Floats:
        return normalised(self.class_bits())

    def around(self, index: int) -> Self:
        """With only the models that bear on this variable."""
        kept = {i for i in self.models if i == index or index in self.parents(i)}
        kept |= set(self.telling) if index in self.telling else set()
        return replace(self, models={i: self.models[i] for i in kept})

    def classes_as_dict(self) -> dict[str, Any]:
        shown = self.telling or {i: m for i, m in self.models.items() if isinstance(m, Mixture)}
        return {
            "classes": len(self.shares),
            "shares": self.shares.tolist(),
            "one_peak": self.is_one_peak,
            "columns": [
                {"name": str(self.variables[i].name), **_parameters(self.variables[i], model)}
                for i, model in shown.items()
            ],
            "assignments": self.class_bits().argmin(axis=1).tolist(),
        }

    def network_as_dict(self) -> dict[str, Any]:
        nodes = []
        for index in self.models:
            parents = [str(self.variables[parent].name) for parent in self.parents(index)]
            name = str(self.variables[index].name)
            nodes.append({"name": name, "parents": parents, "regression": self.regression(index)})
        return {"arcs": [[str(a), str(b)] for a, b in self.arcs], "nodes": nodes}

    def regression(self, index: int) -> dict[str, Any] | None:
        """In the columns' own units. A parent of two labels counts 1 for its second."""
        model = self.models[index]
        if not isinstance(model, Network) or not model.plan.predictor.terms:
            return None
        weights, child, terms = {}, self.variables[index], model.plan.predictor.terms
        rest = child.values * child.unit
        for source, _, whole in terms:
            parent = self.variables[source]
            weight = whole / 2**model.plan.predictor.precision * child.unit / parent.unit
            name = f"[{parent.name} is {parent.labels[1]}]" if parent.labels else str(parent.name)
            weights[name], rest = weight, rest - weight * parent.unit * parent.values
        family = index, *self.parents(index)
        rest = rest[np.logical_and.reduce([self.variables[i].known for i in family])]
        centre, spread = (float(rest.mean()), float(rest.std())) if len(rest) else (0.0, 0.0)
        return {"intercept": centre, "weights": weights, "deviation": spread}


def normalised(bits: Floats) -> Floats:
    """Probabilities in proportion to 2^−bits, along the last axis."""
    odds = np.exp2(bits.min(axis=-1, keepdims=True) - bits)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _parameters(variable: Variable, model: Mixture) -> dict[str, Any]:
    """Lists with an item for each class. A chain's `transitions` are from a row to a column."""
    chances = model.probabilities[:, : model.form.m].transpose(2, 0, 1)
    if grid := model.form.grid:
        width = 2.0**grid.shift
        middles = (np.arange(grid.bins) * width + (width - 1) / 2) * variable.unit
        means = chances[:, 0] @ middles
        variances = (chances[:, 0] * (middles - means[:, None]) ** 2).sum(axis=1)
        means += grid.low * variable.unit
        return {"means": means.tolist(), "deviations": np.sqrt(variances).tolist()}
    labels = [None if label is None else str(label) for label in variable.labels or ()]
    chain = {"transitions": chances[:, :-1].tolist()} if model.order else {}
    return {"labels": labels, "probabilities": chances[:, -1].tolist(), **chain}


def _mixture_bits(model: Mixture, values: Integers, sequences: Rows | None) -> Floats:
    tokens, grid = model.form.tokens(values), model.form.grid
    contexts = sequences.contexts(tokens, model.form.m) if sequences and model.order else 0
    bits = -np.log2(model.probabilities)[contexts, tokens]
    rest = np.where(tokens < grid.bins, grid.shift, _ESCAPE_BITS)[:, None] if grid else 0
    return np.asarray(bits + rest)


def _network_bits(model: Network, index: int, variables: dict[int, Variable]) -> Floats:
    """What its table rules out costs what the least interval would, and more the further it is."""
    plan, values = model.plan, variables[index].values
    siblings = Siblings([Column(0, len(values))] * plan.columns)
    for i in model.given:
        own = variables[i].values if i in variables else variables[i + 1].known.astype(np.int64)
        siblings.values[i] = own
    scan = walk.scan(plan, values, Shape.column(len(values), Place(siblings, index)))
    places, (firsts, cumulative) = (
        scan.places(model.tables.tokens)[scan.tokens],
        model.tables.lookup,
    )
    entries = firsts[scan.cells] + np.maximum(places, 0)
    frequencies = (cumulative[entries + 1] - cumulative[entries]) * (places >= 0)
    bins = scan.tokens.astype(np.int64) - plan.bins.reach
    sizes = np.maximum(bins, ~bins) * (variables[index].labels is None)
    widths = np.maximum((sizes >> plan.bins.digits) - 1, 0) + plan.bins.shift
    bits = rc.PRECISION - np.log2(np.maximum(frequencies, 1)) + widths + sizes * (frequencies == 0)
    return np.asarray(bits[:, None])
