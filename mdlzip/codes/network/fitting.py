"""The search for a column's plan: a prediction, then what to recall, then the tree's features."""

from collections.abc import Iterator

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.codes.interface import BITS
from mdlzip.codes.network.drafts import Draft, Trial
from mdlzip.codes.network.plan import (
    MAX_DEPTH,
    MAX_FEATURES,
    MAX_KEYS,
    MAX_LEVELS,
    OWN,
    Plan,
    Predictor,
    Recall,
    Term,
)
from mdlzip.codes.network.predictors import Target, find_period, mean_digits, propose_predictors
from mdlzip.codes.network.sample import RowSample, neighbours
from mdlzip.coding.symbols import Shape

_KEY_SHARE = 0.01  # A key must save this share of the column to be worth its time.
_FEWEST_FOR_FEATURES = 24
_SETTLED_BITS = 80  # A column that costs less has nothing more to give.
# After each round of features, a draft goes on only if it is within this share of the best.
_MARGINS = 0.15, 0.04, 0.01, 0


def choose_plan(values: Integers, shape: Shape) -> Plan:
    siblings, m, low = shape.place.siblings if shape.place else None, shape.m, int(values.min())
    span = int(values.max()) - low
    if span == 0:
        return Plan(len(siblings.columns) if siblings else 0, Predictor(low))
    if shape.place and siblings:
        sample, earlier = RowSample.of(siblings, shape.place.index), shape.place.earlier
        givens = sample.rows([j for j in neighbours(siblings, shape.place.index) if j in earlier])
    else:
        sample = RowSample(len(values))
        givens = sample.rows([])
    trial = Trial(Target(values, sample, givens, 0 if m else find_period(values)), m, siblings)

    predictors = [Predictor()] if m else propose_predictors(trial.target)
    plain = min((Draft.of(trial, predictor) for predictor in predictors), key=BITS)
    drafts = [plain]
    if span < MAX_LEVELS and len(values) >= _FEWEST_FOR_FEATURES:
        # A token for each value leaves everything to the tree.
        drafts = [
            Draft.of(trial, Predictor(low), exact=True),
            *drafts[: bool(plain.plan.predictor.terms) or span > 16],
        ]
    if plain.bits > _SETTLED_BITS:
        drafts += _recalling(trial, plain)
    for margin in _MARGINS[: MAX_FEATURES * (len(values) >= _FEWEST_FOR_FEATURES)]:
        if min(drafts, key=BITS).bits < _SETTLED_BITS:
            break
        for draft in drafts:
            if not draft.complete:
                draft.add_feature()
        most_bits = min(drafts, key=BITS).bits * (1 + margin)
        drafts = [draft for draft in drafts if draft.bits <= most_bits]
    return min(drafts, key=BITS).plan


def _recalling(trial: Trial, plain: Draft) -> Iterator[Draft]:
    """With the keys that recall most, and with the key whose last value predicts best."""
    sample, givens, predictor = trial.target.sample, trial.target.givens, plain.plan.predictor
    own = trial.own_key_gains(plain.row_bits)
    gains = np.concatenate((own, trial.key_gains(plain.row_bits, (), givens)))
    choices = [(), (OWN,)][: len(own)] + [(sample.sources[row],) for row in givens]
    nearest = int(gains[:, 1].argmin())
    if not trial.m and nearest and gains[nearest, 1] < mean_digits(plain.errors) - 0.1:
        yield Draft.of(trial, Predictor(0, (Term(OWN, 0, 1),)), Recall(1, choices[nearest]))

    least_bits = _KEY_SHARE * plain.bits
    best = int((gains[:, 0] - [least_bits * len(keys) for keys in choices]).argmax())
    keys, gain = choices[best], gains[best, 0]
    while 0 < len(keys) < MAX_KEYS and OWN not in keys and 0 < gain < plain.bits - _SETTLED_BITS:
        more = trial.key_gains(plain.row_bits, keys, givens)[:, 0]
        if more.max() < gain + least_bits:
            break
        keys, gain = (*keys, sample.sources[givens[more.argmax()]]), more.max()
    # Deep recall may pay even where that of depth two does not.
    if gain > -0.02 * plain.bits - 30:
        depths = (1, 3, MAX_DEPTH) if gain < 0.95 * plain.bits else (1,)
        drafts = (Draft.of(trial, predictor, Recall(depth, keys)) for depth in depths)
        if (found := min(drafts, key=BITS)).bits < plain.bits or gain > 0:
            yield found
