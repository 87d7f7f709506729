"""A plan under trial on a sample: its tokens, its price, and the features that it may gain."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.network import costs
from mdlzip.codes.network.bins import Bins
from mdlzip.codes.network.costs import NO_RANK, CellTokens, Counted, Scratch
from mdlzip.codes.network.plan import (
    CHANGE,
    HISTORY,
    MAX_DEPTH,
    MAX_ENTRIES,
    MAX_HISTORY,
    MAX_LEVELS,
    OWN,
    SCALE,
    VALUE,
    Feature,
    Plan,
    Predictor,
    Recall,
    half_octaves,
    settled,
    signal,
)
from mdlzip.codes.network.predictors import Target
from mdlzip.codes.network.sample import COARSE_LEVELS, Levels, cut_signals, new_levels
from mdlzip.coding.keys import number_keys
from mdlzip.coding.siblings import Siblings
from mdlzip.kernels import kernel

_ENTRIES_A_VALUE, _FEWEST_ENTRIES = 16, 1 << 13  # Counting in more would cost more than coding.
_SHORTLIST = 10  # After the first feature, only so many of the siblings' are tried again.
_FEATURE_SHARE = 0.004  # A feature must save this share of the column to be worth its time.
_FEW_LABELS, _FEW_FRESH = 1 << 11, 4
_TERM_BITS = 14


class Trial:
    """What all the drafts for one column share."""

    def __init__(self, target: Target, m: int, siblings: Siblings | None) -> None:
        sample = target.sample
        self.target, self.m, self.rows = target, m, Counted(sample.first, sample.scale)
        self.columns = len(siblings.columns) if siblings else 0
        self.values, self.previous = target.values[sample.picks], target.own(1, sample.picks)
        self.scratch = _scratch(sample.n, siblings)
        self.ranks = np.full(len(self.values), NO_RANK, np.int8)
        self.fresh = _first_fresh(target.values, m, sample.picks, self.ranks)

    def key_columns(self, keys: tuple[int, ...]) -> list[Integers]:
        sample = self.target.sample
        return [self.previous if k == OWN else sample.values[sample.row_of[k]] for k in keys]

    def key_gains(self, row_bits: Floats, keys: tuple[int, ...], rows: Integers) -> Floats:
        """For each of the sample's `rows` as one more key. See `costs.key_gains`."""
        return self._key_gains(row_bits, keys, self.target.sample.values, rows)

    def own_key_gains(self, row_bits: Floats) -> Floats:
        """With no key, and with the label before as the key if it can be one."""
        keys = [np.zeros_like(self.values), self.previous]
        count = 1 + (0 < self.m <= min(self.target.sample.n, _FEW_LABELS))
        return self._key_gains(row_bits, (), np.array(keys), np.arange(count))

    def _key_gains(
        self, row_bits: Floats, keys: tuple[int, ...], values: Integers, rows: Integers
    ) -> Floats:
        gains, (numbers, _) = np.empty((len(rows), 2)), number_keys(self.key_columns(keys))
        costs.key_gains(self.values, row_bits, numbers, values, rows, self.rows, self._slots, gains)
        return gains

    @cached_property
    def _slots(self) -> Integers:
        return costs.new_slots(len(self.values))

    @cached_property
    def own_signals(self) -> list[tuple[tuple[int, int, int], Integers, int]]:
        """Features of the column's past: the kind and lags, the signal, and the most levels."""
        picks, period, own = self.target.sample.picks, self.target.period, self.target.own
        # Many levels of a value that drifts would only tell the sample's stretches apart.
        fine = self.m or 0 <= np.ptp(self.values) < MAX_LEVELS
        signals = [((VALUE, 1, 0), self.previous, COARSE_LEVELS)]
        if fine:
            signals += [((VALUE, k, 0), own(k, picks), MAX_LEVELS) for k in (1, 2, period) if k]
        pairs = [(1, 2), (2, 3)]
        if period:
            pairs += [(period, 1), (period, period + 1), (period - 1, period), (1, period + 1)]
        for lag, other_lag in pairs:
            changes = np.empty_like(self.values)
            _changes(own(lag, picks), own(other_lag, picks), changes)
            signals.append(((CHANGE, lag, other_lag), changes, 2 * COARSE_LEVELS))
        return signals


@dataclass(eq=False)
class Draft:
    trial: Trial
    plan: Plan
    errors: Integers
    histories: Integers | None
    cells: CellTokens
    row_bits: Floats
    bits: float
    shortlist: Integers | None = None
    complete: bool = False  # No further feature pays.

    @classmethod
    def of(
        cls, trial: Trial, predictor: Predictor, recall: Recall | None = None, exact: bool = False
    ) -> "Draft":
        ranks, histories, lasts = trial.ranks, None, None
        if recall:
            keys, count = number_keys(trial.key_columns(recall.keys))
            ranks, (histories, lasts) = ranks.copy(), np.empty((2, len(ranks)), np.int64)
            recalled = np.zeros(count * (recall.depth + 1), np.int64)
            costs.recall_rows(trial.values, keys, recall.depth, recalled, ranks, histories, lasts)
        errors, bins = trial.target.errors(predictor, lasts), Bins()
        if not exact:
            # A context's errors are more alike than the column's, and so need the finer bins.
            fewest_digits = min(trial.target.sample.n >> 11, 2)
            bins = Bins(*costs.best_bins(errors, ranks, trial.rows, fewest_digits, trial.scratch))
        tokens, row_bits = np.zeros(len(errors), np.uint8), np.zeros(len(errors))
        kinds, bits = costs.tokenise(
            errors, ranks, bins, trial.rows, trial.scratch, tokens, row_bits
        )
        plan = Plan(trial.columns, predictor, recall or Recall(), trial.fresh, bins)
        bits += _TERM_BITS * (len(predictor.terms) + len(plan.recall.keys) + bool(recall))
        bits += abs(predictor.intercept).bit_length()
        cells = CellTokens(tokens, kinds, np.zeros(len(errors), np.int32), 1)
        return cls(trial, plan, errors, histories, cells, row_bits, bits)

    def gains(self, levels: Levels, candidates: Integers) -> Floats:
        gains, trial = np.empty(len(candidates)), self.trial
        costs.context_gains(self.cells, levels, candidates, trial.rows, trial.scratch, gains)
        return gains

    def add_feature(self) -> None:
        """The one that saves most, unless it is complete."""
        sample, (looks, own) = self.trial.target.sample, self._own_levels
        if self.shortlist is None:
            self.shortlist = (3 * self.trial.target.givens[:, None] + np.arange(3)).ravel()
        own_gains = self.gains(own, np.arange(len(looks)))
        gains = np.append(own_gains, self.gains(sample.levels, self.shortlist))
        best = int(gains.argmax())
        if gains[best] <= _FEATURE_SHARE * self.bits:
            self.complete = True
            return
        if best < len(looks):
            (kind, lag, other_lag), source, levels, number = looks[best], OWN, own, best
        else:
            levels, number = sample.levels, int(self.shortlist[best - len(looks)])
            kind, source = sample.feature_kind(number), sample.sources[number // 3]
            lag, other_lag = 0, int(kind == CHANGE)
        feature = Feature(kind, source, lag, other_lag, *levels.cuts[number].tolist())
        tokens, kinds, of_rows, count = self.cells
        of_rows = of_rows * np.int32(feature.levels) + levels.of_rows[number]
        self.cells = CellTokens(tokens, kinds, of_rows, count * feature.levels)
        self.plan = replace(self.plan, features=(*self.plan.features, feature))
        self.bits -= gains[best]
        self.shortlist = self.shortlist[
            np.argsort(-gains[len(looks) :], kind="stable")[:_SHORTLIST]
        ]

    @cached_property
    def _own_levels(self) -> tuple[list[tuple[int, int, int]], Levels]:
        scales = np.empty_like(self.errors)
        _scales(self.errors, scales)
        signals = [
            ((SCALE, 0, 0), scales, most) for most in (3 * COARSE_LEVELS, COARSE_LEVELS // 2)
        ]
        if self.histories is not None:
            for lag in range(1, MAX_HISTORY + 1):
                signals.append(((HISTORY, lag, 0), self.histories & 4**lag - 1, MAX_LEVELS))
        looks, seen, most_levels = zip(*signals, *self.trial.own_signals, strict=True)
        levels = new_levels(len(looks), len(scales))
        cut_signals(np.array(seen), np.array(most_levels), levels)
        return list(looks), levels


def _scratch(n: int, siblings: Siblings | None) -> Scratch:
    def entries(n: int) -> int:
        return min(max(_ENTRIES_A_VALUE * n, _FEWEST_ENTRIES), MAX_ENTRIES)

    def for_longest() -> Scratch:
        return Scratch.new(entries(max(map(siblings.length, siblings.sent)) if siblings else n))

    return (siblings.shared("scratch", for_longest) if siblings else for_longest()).within(
        entries(n)
    )


def _first_fresh(values: Integers, m: int, picks: Integers, ranks: Integers) -> int | None:
    """The first of the last labels, which first appear in turn. Mark in `ranks` where they do."""
    if m < _FEW_FRESH:
        return None
    firsts = np.full(m, -1, np.int64)
    _first_rows(values, firsts)
    fresh = m - int(np.append(np.diff(firsts[::-1]) >= 0, True).argmax()) - 1
    if m - fresh < _FEW_FRESH or firsts[fresh] < 0:
        return None
    picked = values[picks]
    ranks[(picked >= fresh) & (firsts[picked] == picks)] = MAX_DEPTH
    return fresh


@kernel
def _first_rows(values: Integers, firsts: Integers) -> None:
    for i in range(len(values) - 1, -1, -1):
        firsts[values[i]] = i


@kernel
def _changes(values: Integers, others: Integers, changes: Integers) -> None:
    for i in range(len(values)):
        changes[i] = signal(CHANGE, values[i], others[i])


@kernel
def _scales(errors: Integers, scales: Integers) -> None:
    activity = 0
    for i in range(len(errors)):
        scales[i], activity = half_octaves(activity), settled(activity, errors[i])
