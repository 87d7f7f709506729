"""Claims that structure planted in a series is recovered, and that no more is found."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdlzip.arrays import Floats
from mdlzip.claims.claim import Chart, Evidence, claim
from mdlzip.claims.lab import Lab, Written
from mdlzip.claims.theory import usually
from mdlzip.coding.symbols import Shape
from mdlzip.registry import CODES

_N, _TRIALS, _MISS_CHANCE = 600, 20, 0.05
_TOLERANCE = "Noise can mimic or hide a feature. The counts allow for that in 1 series in 20."


@claim("The lags of an autoregression are recovered, with a random walk's and a season's.")
def lags(lab: Lab) -> Evidence:
    planted = {
        "noise": {},
        "a random walk": {1: 1.0},
        "two lags": {1: 0.6, 2: -0.4},
        "a season of 12": {1: 0.4, 12: 0.5},
    }
    cases = {
        name: (sorted(by_lag), [_autoregressive(lab, by_lag) for _ in range(_TRIALS)])
        for name, by_lag in planted.items()
    }
    return _recovered(lab, "ar", "lags", cases, lambda model: sorted(model.recurrence.lags))


@claim("The number of change points is recovered, with no penalty to choose.")
def changes(lab: Lab) -> Evidence:
    def steps(count: int) -> Floats:
        levels = (lab.rng.uniform(3, 5, count + 1) * lab.rng.choice([-1, 1], count + 1)).cumsum()
        return levels.repeat(_N // (count + 1)) + lab.rng.normal(size=_N)

    cases = {f"{k} planted": (k, [steps(k) for _ in range(_TRIALS)]) for k in (0, 1, 2, 4)}
    cases["a random walk"] = 0, [_autoregressive(lab, {1: 1.0}) for _ in range(_TRIALS)]
    return _recovered(lab, "segments", "changes", cases, lambda model: len(model.changes))


@claim("The number of hidden states is recovered.")
def states(lab: Lab) -> Evidence:
    def switching(count: int) -> Floats:
        moves = (lab.rng.random(_N) < 0.1) * lab.rng.integers(1, max(count, 2), _N)
        return 5 * (moves.cumsum() % count) + lab.rng.normal(size=_N)

    cases = {f"{k} planted": (k, [switching(k) for _ in range(_TRIALS)]) for k in (1, 2, 3, 4)}
    return _recovered(lab, "hmm", "states", cases, lambda model: model.order)


def _recovered(
    lab: Lab,
    code: str,
    noun: str,
    cases: dict[str, tuple[Any, list[Floats]]],
    answer: Callable[[Any], Any],
) -> Evidence:
    """Each case has its true answer and some series. A file's answer is read from its model."""
    checks, true_counts, mean_counts = [], [], []
    for name, (truth, series) in cases.items():
        texts = ("".join(f"{value:.2f}\n" for value in y).encode() for y in series)
        found = [answer(_model(lab.write(text, code, view="numbers"), code)) for text in texts]
        checks.append(
            usually(f"{name}: the true {noun}", [f == truth for f in found], _MISS_CHANCE)
        )
        true_count, *counts = (len(a) if isinstance(a, list) else a for a in (truth, *found))
        true_counts.append(true_count)
        mean_counts.append(float(np.mean(counts)))
    chart = Chart("series", f"mean {noun}", list(cases), {code: mean_counts, "truth": true_counts})
    return Evidence(checks, _TOLERANCE, chart)


def _model(written: Written, code: str) -> Any:
    start = next(field.start_bit for field in written.decoded.fields if field.part == "model")
    return CODES[code].load().read(written.reader_at(start), Shape.single(_N, 0))


def _autoregressive(lab: Lab, by_lag: dict[int, float]) -> Floats:
    y = lab.rng.normal(size=2 * _N)
    for t in range(max(by_lag, default=0), len(y)):
        y[t] += sum(a * y[t - lag] for lag, a in by_lag.items())
    return y[_N:]
