"""The order of the columns, which settles what each may be given.

Each column is tried with each neighbour as its only given. The arcs that save most are then taken
in turn, unless they would close a cycle: for one arc a column, that is Chow and Liu's tree.
"""

from collections.abc import Iterator

import numpy as np

from mdlzip.codes.interface import BITS
from mdlzip.codes.network.drafts import Draft, Trial
from mdlzip.codes.network.plan import MAX_LEVELS, OWN, Predictor, Term
from mdlzip.codes.network.predictors import MOVES, Target, mean_digits, median, price_moves
from mdlzip.codes.network.sample import RowSample, neighbours, range_of
from mdlzip.coding.siblings import Siblings

_GROUP = 128  # Columns are put in order so many at a time, which keeps a wide table's time linear.
_ARCS = 4  # For each column. A further given mostly repeats the first, so each counts half.
_FEWEST_VALUES = 64  # A shorter column has too little to gain, and waits for the others.


def order_columns(siblings: Siblings) -> list[int]:
    sent = siblings.sent
    groups = (sent[start : start + _GROUP] for start in range(0, len(sent), _GROUP))
    return [index for group in groups for index in _order(siblings, group)]


def _order(siblings: Siblings, group: list[int]) -> list[int]:
    """`before[column]` has a bit for each column that must come before it, or is it."""
    bit = {index: 1 << place for place, index in enumerate(group)}
    before = dict(bit)

    def join(parent: int, child: int) -> None:
        if parent in bit and not before[parent] & bit[child] and not before[child] & bit[parent]:
            for index in group:
                before[index] |= before[parent] if before[index] & bit[child] else 0

    for child in group:
        for selector in siblings.needs(child):
            join(selector, child)
    long = [index for index in group if siblings.length(index) >= _FEWEST_VALUES]
    arcs = [arc for child in long for arc in _arcs(siblings, child)] if len(group) > 1 else []
    for _, parent, child in sorted(arcs, reverse=True):
        join(parent, child)

    order: list[int] = []
    for index in dict.fromkeys([*long, *group]):
        ancestors = [other for other in group if before[index] & bit[other] and other not in order]
        order += sorted(ancestors, key=lambda other: before[other].bit_count())
    return order


def _arcs(siblings: Siblings, child: int) -> Iterator[tuple[float, int, int]]:
    """The bits that a parent saves beyond the column's own past, the parent, and the child."""
    (low, high), m = range_of(siblings, child), siblings.columns[child].m
    if low == high:
        return
    sample, parents = RowSample.of(siblings, child), neighbours(siblings, child)
    rows = sample.rows(parents)
    trial = Trial(Target(siblings.values[child], sample, rows), m, siblings)
    exact = high - low < MAX_LEVELS
    drafts = [Draft.of(trial, Predictor(low if exact or m else median(trial.values)), exact=exact)]
    if not m:
        drafts.append(Draft.of(trial, Predictor(0, (Term(OWN, 1, 1),))))
    draft = min(drafts, key=BITS)

    alone = max(trial.own_key_gains(draft.row_bits)[:, 0].max(), 0)
    gains = trial.key_gains(draft.row_bits, (), rows)[:, 0] - alone
    gains = np.maximum(gains, draft.gains(sample.levels, 3 * rows) - alone)
    if not m:
        errors, digits = draft.errors[sample.thin], np.empty((len(rows), len(MOVES)))
        few = np.empty(15, np.int64)
        price_moves(errors, trial.previous[sample.thin], *sample.thinned, rows, few, digits)
        by_sums = (mean_digits(errors) - digits.min(axis=1) - 0.1) * sample.n - alone
        gains = np.where(sample.is_label[rows], gains, np.maximum(gains, by_sums))
    for rank, place in enumerate(np.argsort(-gains, kind="stable")[:_ARCS]):
        if gains[place] > 0:
            yield float(gains[place]) / 2**rank, parents[place], child
