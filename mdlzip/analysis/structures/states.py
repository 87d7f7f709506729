"""Hidden states: what each emits, how they follow each other, and the likeliest path."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlzip.analysis.report.typesetting import Passage, TextTable
from mdlzip.analysis.structures.base import SeriesStructure, likeliest_text
from mdlzip.analysis.structures.drawing import draw_series, drawn_points
from mdlzip.analysis.wording import counted
from mdlzip.arrays import Floats, Integers
from mdlzip.codes.hmm.emissions import Emission, Normal, Poisson
from mdlzip.coding.range_coder import TOTAL
from mdlzip.kernels import kernel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class HiddenStates(SeriesStructure):
    """States count from 0. For numbers their means rise, and for labels the commonest is first."""

    keys = ("hmm",)

    @property
    def states(self) -> int:
        return len(self.model.emissions)

    @property
    def transition_matrix(self) -> Floats:
        """A row for each state, and a column for the next."""
        return self._moves[:-1]

    @property
    def emissions(self) -> list[dict[str, Any]]:
        return list(map(self._described, self.model.emissions, self._emits))

    @cached_property
    def path(self) -> Integers:
        """The likeliest sequence of states, with one for each symbol: Viterbi's."""
        came_from = np.empty((len(self._cells), self.states), np.uint8)
        path, room = np.empty(len(came_from), np.int64), np.empty((2, self.states))
        logs = np.log(self._moves), np.log(self._emits)
        _viterbi(self._cells, self.reading.symbols.shape.ends, *logs, came_from, room, path)
        return path

    @property
    def is_empty(self) -> bool:
        return self.states == 1

    @property
    def meaning(self) -> str:
        return counted(self.states, "hidden state")

    def passages(self) -> list[Passage]:
        header = ["state", "share", *(f"to {state}" for state in range(self.states)), "emits"]
        rows = [
            [str(r["state"]), f"{r['share']:.2f}", *(f"{p:.3f}" for p in r["next"]), _text(r)]
            for r in self.records()
        ]
        return [
            f"The best hidden Markov model has {counted(self.states, 'state')}. "
            "A state's share is of the likeliest path.",
            TextTable(header, rows, (len(header) - 1,)),
        ]

    def as_dict(self) -> dict[str, Any]:
        moves = {
            "transitions": self.transition_matrix.tolist(),
            "initial": self._moves[-1].tolist(),
        }
        return {"hmm": {"states": self.states, **moves, "emissions": self.emissions}}

    def records(self) -> list[dict[str, Any]]:
        shares = np.bincount(self.path, minlength=self.states) / len(self.path)
        return [
            {"state": state, "share": float(shares[state]), "next": self._moves[state].tolist()}
            | emission
            for state, emission in enumerate(self.emissions)
        ]

    def surprises(self) -> Floats:
        """For labels, of whether each is the commonest."""
        symbols, worth = self.reading.symbols, np.arange(self.model.cells.count, dtype=float)
        if not self.reading.numeric:
            worth = 1.0 * (worth == symbols.counts.argmax())
        expected = np.empty((len(self._cells), self.states))
        _expect(self._cells, symbols.shape.ends, self._moves, self._emits, expected)
        means = expected @ (self._emits @ worth)
        variances = expected @ (self._emits @ worth**2) - means**2
        return np.asarray((worth[self._cells] - means) / np.sqrt(variances.clip(1e-6)))

    def draw(self, axes: "Axes") -> None:
        draw_series(axes, self, f"The series, over its likeliest path through {self.meaning}")
        x, bottom, top = drawn_points(self.points[0]), *axes.get_ylim()
        style: Any = {"cmap": "Set2", "vmin": 0, "vmax": max(self.states, 8), "alpha": 0.4}
        edges = np.append(x, 2 * x[-1] - x[-2] if len(x) > 1 else x[0] + 1)
        axes.pcolormesh(edges, [bottom, top], [drawn_points(self.path)], rasterized=True, **style)

    @cached_property
    def _moves(self) -> Floats:
        return np.asarray(np.diff(self.model.tables.moves) / TOTAL)

    @cached_property
    def _emits(self) -> Floats:
        return np.asarray(np.diff(self.model.tables.emissions) / TOTAL)

    @cached_property
    def _cells(self) -> Integers:
        return np.asarray(self.model.cells.of(self.reading.symbols.values))

    def _described(self, emission: Emission, shares: Floats) -> dict[str, Any]:
        if isinstance(emission, Poisson):
            mean, deviation = emission.rate, emission.rate**0.5
        elif isinstance(emission, Normal):
            width = 2**self.model.cells.low_bits
            mean = (self.model.cells.lowest + emission.centre) * width + (width - 1) / 2
            deviation = emission.noise.sigma * width
        else:
            return {"family": emission.name, "probabilities": self.by_label(shares)}
        return {"family": emission.name, "mean": mean * self.unit, "noise": deviation * self.unit}


def _text(emission: dict[str, Any]) -> str:
    if "probabilities" in emission:
        return likeliest_text(emission["probabilities"])
    if emission["family"] == Poisson.name:
        return f"Poisson counts of mean {emission['mean']:.3g}"
    return f"a mean of {emission['mean']:.6g}, with noise of deviation {emission['noise']:.3g}"


@kernel
def _viterbi(
    cells: Integers,
    ends: Integers,
    log_moves: Floats,
    log_emits: Floats,
    came_from: Integers,
    room: Floats,
    path: Integers,
) -> None:
    first, states = 0, len(log_emits)
    for stop in ends:
        for t in range(first, stop):
            before, now = room[t & 1], room[~t & 1]
            for to in range(states):
                best = log_moves[-1, to] if t == first else -np.inf
                for state in range(states if t > first else 0):
                    if before[state] + log_moves[state, to] > best:
                        best, came_from[t, to] = before[state] + log_moves[state, to], state
                now[to] = best + log_emits[to, cells[t]]
        if stop > first:
            last, path[stop - 1] = room[stop & 1], 0
            for state in range(states):
                if last[state] > last[path[stop - 1]]:
                    path[stop - 1] = state
        for t in range(stop - 1, first, -1):
            path[t - 1] = came_from[t, path[t]]
        first = stop


@kernel
def _expect(cells: Integers, ends: Integers, moves: Floats, emits: Floats, out: Floats) -> None:
    """The probability of each state at each symbol, given only those before it."""
    first, states = 0, len(emits)
    for stop in ends:
        for t in range(first, stop):
            total = 0.0
            for to in range(states):
                flow = moves[-1, to] if t == first else 0.0
                for state in range(states if t > first else 0):
                    flow += out[t - 1, state] * emits[state, cells[t - 1]] * moves[state, to]
                out[t, to] = flow
                total += flow
            for to in range(states):
                out[t, to] /= total
        first = stop
