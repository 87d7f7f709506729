"""Choosing the scores: the directions in which the properties best tell the tokens apart."""

from math import log2, sqrt

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64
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
_UNSCORED_PLAN = _UNSCORED.packed()

_SAMPLE_RUNS = 1 << 14
_FEWEST_RUNS = 256  # Fewer cannot pay for a score.
_SCORE_BITS = 120  # About what a score and its first few tables cost.
_SPAN = 5  # The levels cover this many standard deviations.
_RIDGE = 1e6  # Keeps the covariance invertible when a property never moves.


def choose_contexts(runs: Runs) -> Contexts:
    count = len(runs.symbols)
    if count < _FEWEST_RUNS:
        return _UNSCORED
    products = np.zeros((PROPERTIES, PROPERTIES), np.int64)
    sums, seen = np.zeros((2, ROW, PROPERTIES), np.int64), np.zeros((2, ROW, 1), np.int64)
    totals = products.ravel(), sums.ravel(), seen.ravel()
    _moments(
        runs.symbols,
        runs.tokens,
        _UNSCORED_PLAN,
        new_history(),
        np.empty(PROPERTIES, np.int32),
        totals,
    )

    sampled = seen[RANK].sum()
    mean = sums[RANK].sum(axis=0) / sampled
    covariance = (products + _RIDGE * np.eye(PROPERTIES)) / sampled - np.outer(mean, mean)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    scores = []
    for by_token, times in zip(sums, seen, strict=True):
        # Fisher's discriminants: the spread of the tokens' means against that of all runs.
        between = (by_token - times * mean) / np.sqrt((times + 30) * sampled) @ whiten.T
        strengths, directions = np.linalg.eigh(between.T @ between)
        for place in (1, 2):
            worth_bits = count * strengths[-place] / 2
            scores.append(_score(whiten, directions[:, -place], mean, worth_bits))
    return Contexts(_SIGNALS, _RATES, tuple(scores))


def _score(whiten: Floats, direction: Floats, mean: Floats, worth_bits: float) -> Score:
    """Round a direction of unit variance, no more finely than its worth pays for."""
    if worth_bits < _SCORE_BITS:
        return Score()
    level_bits = 5 if worth_bits > 3000 else 4 if worth_bits > 400 else 3
    unit = (1 << level_bits + SCORE_SHIFT) / _SPAN
    exact = direction @ whiten * unit
    exact *= min(1, MAX_WEIGHT / 2 / np.abs(exact).max())
    scale = min(max(round(log2(unit * whiten.diagonal().mean() * sqrt(3 / worth_bits))), 0), 11)
    weights = []
    for j in range(PROPERTIES - 1, -1, -1):
        # Earlier properties make up for as much of this rounding as they can predict.
        weights.append(round(min(max(exact[j], -MAX_WEIGHT), MAX_WEIGHT) / (1 << scale)))
        exact -= (exact[j] - (weights[-1] << scale)) / whiten[j, j] * whiten[j]
    weights.reverse()
    offset = round((1 << level_bits - 1) - mean @ weights * 2.0 ** (scale - SCORE_SHIFT))
    return Score(level_bits, scale, offset, tuple(weights))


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
    products, sums, seen = totals
    every = len(symbols) // _SAMPLE_RUNS + 1
    recent, due = start(history), 0
    for run in range(len(symbols)):
        symbol, rank, length = i64(symbols[run]), i64(tokens[RANK, run]), i64(tokens[LENGTH, run])
        if run == due:
            due += every
            store(row, 0, overall(plan, recent))
            store(row, AVERAGES, averages(history, symbol))
            properties = convert(load(row, 0, PROPERTIES), np.int64)
            for a in range(PROPERTIES):
                _add(products, a, properties * row[a])
            for token in (rank, ROW + length):
                _add(sums, token, properties)
                seen[token] += 1
        recent = learn(plan, history, recent, symbol, rank, length)


@step
def _add(rows: Integers, row: int, values: Vector) -> None:
    store(rows, row * PROPERTIES, load(rows, row * PROPERTIES, PROPERTIES) + values)
