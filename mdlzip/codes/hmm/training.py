"""Baum and Welch's re-estimation, in floats, which only guide the encoder.

Several seeded starts run on a part of the data, and the best goes on to the rest. Each step goes
further than plain EM would for as long as that helps, as in Salakhutdinov and Roweis.
"""

from dataclasses import dataclass
from math import inf, log2
from typing import NamedTuple, Self

import numpy as np

from mdlzip.arrays import Floats, Integers, u64
from mdlzip.codes.hmm.emissions import Categorical, Emission, Support
from mdlzip.kernels import kernel, step

_TRAINED, _RACED = 1 << 17, 1 << 12  # The symbols for the best start, and for all of them.
_HEATS = ((8, 10), (3, 30))  # So many starts take so many steps.
_MOST_STEPS = 200
_MOST_WORK = 1 << 27  # The work of a step is its symbols times the states squared.
_SETTLED_BITS = 0.02  # A step that saves less than this ends the run.
_TINY = 1e-12  # Added to counts and probabilities, so that no state or move is ever ruled out.
_BOLDER, _BOLDEST = 1.6, 20
_WINDOW = 40  # A state may start with the frequencies of so many symbols in a row.
_STAYS = 0.9
_SMALL_BITS = 200
_SMALL = 2.0**-_SMALL_BITS


class Expected(NamedTuple):
    """Expected counts. `moves` has a last row for the starts of sequences."""

    moves: Floats
    emitted: Floats

    def beyond(self, other: "Expected", boldness: float) -> "Expected":
        """So many times as far from these as `other` is, on a logarithmic scale."""
        pairs = zip(self, other, strict=True)
        return Expected(*(b * (b / a).clip(0.5, 2) ** (boldness - 1) + _TINY for a, b in pairs))


@dataclass(frozen=True, eq=False)
class Trainer:
    family: type[Emission]
    cells: Support
    used: Integers  # The cells that occur,
    seen: Integers  # and the place of each symbol's among them.
    ends: Integers

    @classmethod
    def of(cls, family: type[Emission], cells: Support, values: Integers, ends: Integers) -> Self:
        in_cells = cells.of(values)
        is_used = np.bincount(in_cells, minlength=cells.count) > 0
        places = (is_used.cumsum() - 1).astype(np.uint16)
        return cls(family, cells, np.flatnonzero(is_used), places[in_cells], ends)

    def train(self, states: int) -> Expected:
        rng, raced, trained = (
            np.random.default_rng(states),
            self._part(_RACED),
            self._part(_TRAINED),
        )
        runs = [self._start(states, number, rng) for number in range(_HEATS[0][0])]
        for starts, steps in _HEATS if states > 1 else ():
            ended = sorted((raced._run(run, steps) for run in runs[:starts]), key=lambda r: r[0])
            runs = [counts for _, counts in ended]
        steps = min(_MOST_WORK // (len(trained.seen) * states**2), _MOST_STEPS)
        scale = len(self.seen) / len(trained.seen)
        return Expected(*(counts * scale for counts in trained._run(runs[0], steps)[1]))

    def _part(self, size: int, pieces: int = 16) -> "Trainer":
        """Pieces from across the data. Each starts a sequence, as does each start within one."""
        if (n := len(self.seen)) <= size:
            return self
        firsts = np.linspace(0, n - size // pieces, pieces).astype(np.int64)
        at = (firsts[:, None] + np.arange(size // pieces)).ravel()
        sequence = self.ends.searchsorted(at, "right")
        breaks = np.flatnonzero((np.diff(at) > 1) | (np.diff(sequence) > 0)) + 1
        return Trainer(self.family, self.cells, self.used, self.seen[at], np.append(breaks, size))

    def _start(self, states: int, number: int, rng: np.random.Generator) -> Expected:
        """States that last, or every other time ones that follow each other at random."""
        lasting, size = number % 2 == 0, len(self.used)
        overall = np.bincount(self.seen[:: len(self.seen) // _TRAINED | 1], minlength=size) + _TINY
        overall /= overall.sum()
        moves = rng.dirichlet(np.ones(states), states + 1)
        if lasting:
            moves = (1 - _STAYS) / states + _STAYS * np.eye(states + 1, states)
        if self.family is not Categorical:
            return Expected(moves, overall * (self._nearest(states, overall, rng) + 1e-4))
        if not lasting:
            return Expected(moves, overall * (rng.exponential(size=(states, size)) + _TINY))
        firsts = rng.integers(len(self.seen), size=states)
        windows = [np.bincount(self.seen[at : at + _WINDOW], minlength=size) for at in firsts]
        return Expected(moves, np.array(windows) + overall * _WINDOW / 4)

    def _nearest(self, states: int, overall: Floats, rng: np.random.Generator) -> Floats:
        """Which cells lie nearest to each of some centres, drawn far apart as in k-means++."""
        distances, odds = [], overall
        for _ in range(states):
            distances.append((self.used - rng.choice(self.used, p=odds / odds.sum())) ** 2)
            odds = overall * (np.min(distances, axis=0) + _TINY)
        return np.asarray(distances == np.min(distances, axis=0))

    def _run(self, counts: Expected, steps: int) -> tuple[float, Expected]:
        """The bits of the best parameters that were tried, and the counts that they expect."""
        beliefs = np.empty((len(self.seen) + 2, len(counts.emitted)))
        best_bits, best, boldness = inf, counts, 1.0
        for _ in range(steps):
            moves = counts.moves / counts.moves.sum(axis=1, keepdims=True)
            emits = (self.family.likeliest(counts.emitted, self.used, self.cells) + _TINY).T.copy()
            flows, emitted = np.zeros_like(moves), np.full_like(emits, _TINY)
            bits = _expect(self.seen, self.ends, moves, emits, beliefs, flows, emitted)
            saved_bits, expected = best_bits - bits, Expected(flows + _TINY, emitted.T)
            if saved_bits > 0:
                best_bits, best = bits, expected
            if abs(saved_bits) < _SETTLED_BITS or (saved_bits < 0 and boldness == 1):
                break
            boldness = min(boldness * _BOLDER, _BOLDEST) if saved_bits > 0 else 1
            counts = counts.beyond(best, boldness)
        return best_bits, best


@kernel
def _expect(
    seen: Integers,
    ends: Integers,
    moves: Floats,
    emits: Floats,
    beliefs: Floats,
    flows: Floats,
    emitted: Floats,
) -> float:
    """Add up the expected counts, and give the bits of the data."""
    bits, first = 0.0, 0
    for stop in ends:
        if stop > first:
            # A constant number of states lets the compiler unroll the inner loops.
            if moves.shape[1] == 2:
                bits += _sequence(2, seen[first:stop], moves, emits, beliefs, flows, emitted)
            elif moves.shape[1] == 3:
                bits += _sequence(3, seen[first:stop], moves, emits, beliefs, flows, emitted)
            else:
                k = moves.shape[1]
                bits += _sequence(k, seen[first:stop], moves, emits, beliefs, flows, emitted)
        first = stop
    return bits


@step
def _sequence(
    k: int,
    seen: Integers,
    moves: Floats,
    emits: Floats,
    beliefs: Floats,
    flows: Floats,
    emitted: Floats,
) -> float:
    """Forward and then backward. Beliefs are scaled up only when they grow small."""
    bits, total = 0.0, 1.0
    for t in range(len(seen)):
        scale, total = 1.0 if total > _SMALL else 1 / _SMALL, 0.0
        bits += 0 if scale == 1 else _SMALL_BITS
        for to in range(k):
            flow = 0.0 if t else moves[k, to]
            for state in range(k if t else 0):
                flow += beliefs[u64(t - 1), state] * moves[state, to]
            beliefs[t, to] = flow * (emits[seen[t], to] * scale)
            total += beliefs[t, to]
    bits -= log2(total)

    # `ahead` is scaled so that its products with the beliefs are the states' probabilities.
    ahead, through = beliefs[-1], beliefs[-2]
    for state in range(k):
        ahead[state] = 1 / total
    for t in range(len(seen) - 1, 0, -1):
        total = 0.0
        for state in range(k):
            total += beliefs[u64(t - 1), state]
        scale = 1.0 if total > _SMALL else 1 / _SMALL
        for to in range(k):
            emitted[seen[t], to] += beliefs[u64(t), to] * ahead[to]
            through[to] = ahead[to] * (emits[seen[t], to] * scale)
        for state in range(k):
            belief, onward = beliefs[u64(t - 1), state], 0.0
            for to in range(k):
                path = moves[state, to] * through[to]
                flows[state, to] += belief * path
                onward += path
            ahead[state] = onward
    for state in range(k):
        emitted[seen[0], state] += beliefs[0, state] * ahead[state]
        flows[k, state] += beliefs[0, state] * ahead[state]
    return bits
