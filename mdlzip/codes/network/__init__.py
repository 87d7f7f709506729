"""`network`: each value predicted from its own past and from the columns that it is given.

    plan      part one: a linear prediction, what to recall, the bins, and the tree's features
    tables    part one: a decision tree over those features, with a table of tokens at each node
    walk      part two: a token for each value, and its offset within the token's bin
    fitting   the search for a plan        ordering   the search for an order of columns

A token says "as last time with this key", "a label not seen yet", or which bin the prediction's
error falls in. Labels and integers differ only in which plans pay. A table coded so is a Bayesian
network, and every probability in it is sent: the decoder only looks things up.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Self

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.codes.interface import Code, Fit, refuse_order
from mdlzip.codes.network import walk
from mdlzip.codes.network.plan import MAX_ENTRIES, MAX_TOKENS, Plan
from mdlzip.codes.network.tables import Tables
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.siblings import Siblings
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError


@dataclass(eq=False)
class Network(Code):
    plan: Plan
    tables: Tables
    order = None

    def __post_init__(self) -> None:
        self.given = self.plan.given

    @classmethod
    def promising(cls, symbols: Symbols) -> bool:
        """A view's symbols have no siblings, and the codes for sequences see more of their past."""
        return symbols.shape.place is not None

    @classmethod
    def arrange(cls, siblings: Siblings) -> list[int]:
        from mdlzip.codes.network.ordering import order_columns

        return order_columns(siblings)

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit:
        from mdlzip.codes.network.fitting import choose_plan  # The decoder need not load these.

        refuse_order("network", order)
        values = symbols.values.astype(np.int64, copy=False)
        # The plan is taken as the decoder will read it, so that the two cannot differ.
        choose_plan(values, symbols.shape).write(written := BitWriter())
        plan = Plan.read(BitReader(written.tobytes()), symbols.shape)
        return cls.fit_plan(plan, Symbols(values, symbols.shape))

    @classmethod
    def fit_plan(cls, plan: Plan, symbols: Symbols) -> Fit:
        values = symbols.values.astype(np.int64, copy=False)
        while True:  # The whole column may have more kinds of token than its sample had.
            scan = walk.scan(plan, values, symbols.shape)
            tokens = scan.occurring()
            if len(tokens) > MAX_TOKENS:
                plan = replace(plan, bins=plan.bins.coarser())
            elif plan.cells * len(tokens) > MAX_ENTRIES:
                plan = replace(plan, features=plan.features[:-1])
            else:
                break
            del scan
        model = cls(plan, Tables.fit(plan, tokens, scan.counts(tokens, plan.cells)))
        written, coded = BitWriter(), BitWriter()
        model.write(written)
        walk.encode(scan, model.tables, coded)
        return Fit(model, len(written), len(coded), coded)

    def write(self, out: BitWriter) -> None:
        self.plan.write(out)
        self.tables.write(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        source.field("plan")
        plan = Plan.read(source, shape)
        source.field("tables")
        return cls(plan, Tables.read(source, plan))

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        values = symbols.values.astype(np.int64, copy=False)
        walk.encode(walk.scan(self.plan, values, symbols.shape), self.tables, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        values = walk.decode(self.plan, self.tables, source, shape)
        if shape.m and values.view(np.uint64).max() >= shape.m:
            raise DamagedError("a label is out of range")
        return values if shape.place else values.astype(shape.dtype)
