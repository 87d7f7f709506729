"""Choosing the scores: the directions in which the properties best tell the tokens apart."""

from math import log2, sqrt

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.codes.sorted.contexts import (
    AVERAGES,
    MAX_WEIGHT,
    PROPERTIES,
    SCORE_SHIFT,
    Contexts,
    Score,
    averages,
    learn,
    new_history,
    overall,
    start,
)
from mdlzip.codes.sorted.runs import LENGTH, RANK, ROW, Runs
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import Vector, convert, load, store

_SIGNALS = (0, 0, 0, 1, 1, 1, 2, 3)
_RATES = (1, 3, 5, 0, 2, 4, 2, 2)
_UNSCORED = Contexts(_SIGNALS, _RATES, (Score(),) * 4)

_SAMPLE_RUNS = 1 << 14
# The averages need the runs between those sampled, but only within so many stretches of this size.
_STRETCHES, _STRETCH_RUNS = 64, 1 << 12
_FEWEST_RUNS = 256  # Fewer cannot pay for a score.
_SCORE_BITS = 120  # About what a score and its first few tables cost.
_SPAN = 5  # The levels cover this many standard deviations.
_RIDGE = 1e6 * np.eye(PROPERTIES)  # Keeps the covariance invertible if a property is constant.


def choose_contexts(runs: Runs) -> Contexts:
    count = len(runs.symbols)
    if count < _FEWEST_RUNS:
        return _UNSCORED
    products = np.zeros((PROPERTIES, PROPERTIES), np.int64)
    sums, seen = np.zeros((2, ROW, PROPERTIES), np.int64), np.zeros((2, ROW, 1), np.int64)
    totals = products.ravel(), sums.ravel(), seen.ravel()
    row = np.empty(PROPERTIES, np.int32)
    _moments(runs.symbols, runs.tokens, _UNSCORED.packed, new_history(), row, totals)

    sampled = int(seen[RANK].sum())
    mean = sums[RANK].sum(axis=0) / sampled
    covariance = (products + _RIDGE) / sampled - mean * mean[:, None]
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    # Fisher's discriminants: the spread of the tokens' means against that of all runs.
    betweens = (sums - seen * mean) / np.sqrt((seen + 30) * sampled) @ whiten.T
    scores = [Score()] * 4
    for kind, between in enumerate(betweens):
        spread = between.T @ between
        if count * spread.trace() / 2 >= _SCORE_BITS:  # No strength is more than the trace.
            strengths, directions = np.linalg.eigh(spread)
            for place in range(2):
                worth_bits = count * float(strengths[-1 - place]) / 2
                if worth_bits >= _SCORE_BITS:
                    exact = directions[:, -1 - place] @ whiten
                    scores[2 * kind + place] = _score(exact, whiten, mean, worth_bits)
    if not any(score.level_bits for score in scores):
        return _UNSCORED
    return Contexts(_SIGNALS, _RATES, tuple(scores))


def _score(exact: Floats, whiten: Floats, mean: Floats, worth_bits: float) -> Score:
    """Round weights that give unit variance, no more finely than their worth pays for."""
    level_bits = 5 if worth_bits > 3000 else 4 if worth_bits > 400 else 3
    unit = (1 << level_bits + SCORE_SHIFT) / _SPAN
    exact *= min(unit, MAX_WEIGHT / 2 / max(map(abs, exact.tolist())))
    step_size = unit * whiten.trace() / PROPERTIES * sqrt(3 / worth_bits)
    scale = min(max(round(log2(step_size)), 0), 11)
    weights = np.empty(PROPERTIES, np.int64)
    _round(exact, whiten, scale, weights)
    offset = round((1 << level_bits - 1) - float(mean @ weights) * 2.0 ** (scale - SCORE_SHIFT))
    return Score(level_bits, scale, offset, tuple(weights.tolist()))


@kernel
def _round(exact: Floats, whiten: Floats, scale: int, weights: Integers) -> None:
    for j in range(PROPERTIES - 1, -1, -1):
        weights[j] = round(min(max(exact[j], -MAX_WEIGHT), MAX_WEIGHT) / (1 << scale))
        # Earlier properties make up for as much of this rounding as they can predict.
        error = (exact[j] - (weights[j] << scale)) / whiten[j, j]
        for earlier in range(j):
            exact[earlier] -= error * whiten[j, earlier]


@kernel
def _moments(
    symbols: Bytes,
    tokens: Bytes,
    plan: Integers,
    history: Integers,
    row: Integers,
    totals: tuple[Integers, Integers, Integers],
) -> None:
    """Over a sample of the runs, sum the properties' products, and the properties by token."""
    count = len(symbols)
    every = min(count, _STRETCHES * _STRETCH_RUNS - 1) // _SAMPLE_RUNS + 1
    recent, skipped = start(history), 0
    for first in range(0, count, max(count // _STRETCHES, _STRETCH_RUNS)):
        for run in range(first, min(first + _STRETCH_RUNS, count)):
            symbol = i64(symbols[u64(run)])
            rank, length = i64(tokens[RANK, u64(run)]), i64(tokens[LENGTH, u64(run)])
            if skipped == 0:
                store(row, 0, overall(plan, recent))
                store(row, AVERAGES, averages(history, symbol))
                _tally(row, rank, length, totals)
            skipped = 0 if skipped + 1 == every else skipped + 1
            recent = learn(plan, history, recent, symbol, rank, length)


@step
def _tally(
    row: Integers, rank: int, length: int, totals: tuple[Integers, Integers, Integers]
) -> None:
    products, sums, seen = totals
    properties = load(row, 0, PROPERTIES)
    for a in range(PROPERTIES):
        _add(products, a, properties * row[a])
    for token in (rank, ROW + length):
        _add(sums, token, properties)
        seen[u64(token)] += 1


@step
def _add(rows: Integers, row: int, values: Vector) -> None:
    store(
        rows, row * PROPERTIES, load(rows, row * PROPERTIES, PROPERTIES) + convert(values, np.int64)
    )
