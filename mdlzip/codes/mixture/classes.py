"""Proposing classes by expectation and maximisation. It is seeded, and counts its work."""

from math import exp, log, pi
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Floats, Integers, u64
from mdlzip.codes.mixture.distributions import LEAST_VARIANCE
from mdlzip.kernels import kernel

_SAMPLE_CELLS, _FEWEST_ROWS = 1 << 17, 256  # The search sees so much. Prices are of all the rows.
_MOST_WORK = 2_000_000_000  # In about nanoseconds, as estimated in `_step`.
_START_WORK = 40_000_000  # For the starts of one proposal.
_FEWEST_STARTS, _MOST_STARTS = 2, 8
_START_STEPS, _MOST_STEPS = 8, 100
_SETTLED_NATS, _SETTLED_NATS_A_ROW = 0.01, 5e-5  # A step that gains less is the last.
_PRIOR_COUNT = 0.05  # It only keeps a class open to the tokens that it has not met.
_NEGLIGIBLE_NATS = 30.0


class Observed(NamedTuple):
    """Each value's row and entry. There are `size` entries, m for each distribution."""

    rows: Integers
    entries: Integers
    size: int
    m: int
    is_normal: bool


class Tally(NamedTuple):
    """The expected counts[entry, class] and rows in each class, and the cost that led to them."""

    counts: Floats
    sizes: Floats
    nats: float
    row_nats: Floats

    @property
    def classes(self) -> int:
        return len(self.sizes)


class _Cells(NamedTuple):
    """Row r has the entries from starts[r] to starts[r + 1], each so many times."""

    starts: Integers
    entries: Integers
    times: Floats

    @classmethod
    def of(cls, rows: Integers, entries: Integers, times: Floats, count: int) -> "_Cells":
        return cls(rows.searchsorted(np.arange(count + 1)), entries, times)


class Search:
    """Only the entries that occur are numbered."""

    def __init__(self, observed: list[Observed], rows: int) -> None:
        self._rng, self._work = np.random.default_rng(0), 0
        self._bounds = np.cumsum([0, *(o.size for o in observed)])
        size = int(self._bounds[-1])
        keys = [
            (o.rows.astype(np.int64) * size + first + o.entries)[o.entries < o.size]
            for o, first in zip(observed, self._bounds, strict=False)
        ]
        pairs, times = np.unique(np.concatenate(keys), return_counts=True)
        occurs = np.bincount(pairs % size, minlength=size) > 0
        self._used, entries = np.flatnonzero(occurs), (occurs.cumsum() - 1)[pairs % size]
        cells = pairs // size, entries.astype(np.int32), times * 1.0
        self._all = self._sample = _Cells.of(*cells, rows)
        if (count := max(rows * _SAMPLE_CELLS // len(pairs), _FEWEST_ROWS)) < rows:
            picked = self._rng.permutation(rows) < count
            of_rows, *rest = (column[picked[cells[0]]] for column in cells)
            self._sample = _Cells.of((picked.cumsum() - 1)[of_rows], rest[0], rest[1], count)

        owners = self._bounds.searchsorted(self._used, "right") - 1
        m = np.array([o.m for o in observed])[owners]
        tokens = (self._used - self._bounds[owners]) % m
        is_first = np.diff(self._used - tokens, prepend=-1) > 0
        self._firsts, self._distributions = np.flatnonzero(is_first), is_first.cumsum() - 1
        self._tokens, self._m = tokens[:, None] * 1.0, m[self._firsts, None]
        self._is_normal = np.array([o.is_normal for o in observed])[owners[self._firsts], None]

    @property
    def is_spent(self) -> bool:
        return self._work > _MOST_WORK

    def one_class(self) -> Tally:
        return self._run(np.ones((len(self._used), 1)), np.ones(1), 2)

    def grown(self, tally: Tally, most: int) -> Tally:
        """With a class more, or several once there are many. Each starts from one dear row."""
        starts, entries, times = self._sample
        rows, added = len(starts) - 1, min(max(tally.classes // 4, 1), most - tally.classes)
        lengths = np.diff(np.append(0, times.cumsum())[starts])
        ranks = (tally.row_nats / np.maximum(lengths, 1)).argsort().argsort() + 1.0
        odds, logs = ranks**2 / (ranks @ ranks), self._logs(tally.counts)

        def start() -> Tally:
            counts, sizes = tally.counts, tally.sizes.copy()
            for row in self._rng.choice(rows, added, p=odds):
                own = slice(starts[row], starts[row + 1])
                parent = (times[own] @ logs[entries[own]] + np.log(tally.sizes)).argmax()
                blend = tally.counts[:, parent] / tally.sizes[parent]
                blend[entries[own]] += 2 * times[own]
                sizes[parent] /= 2
                counts = np.column_stack((counts, blend * sizes[parent] / 3))
                sizes = np.append(sizes, sizes[parent])
            return self._run(counts, sizes, _START_STEPS)

        limit, tried = self._work + _START_WORK, list[Tally]()
        while len(tried) < (_MOST_STARTS if self._work < limit else _FEWEST_STARTS):
            tried.append(start())
        return self._settled(tried)

    def shrunk(self, tally: Tally) -> Tally:
        """Without the class that is missed least."""
        return self._settled(
            [
                self._run(np.delete(tally.counts, k, 1), np.delete(tally.sizes, k), 2)
                for k in tally.sizes.argsort()[:_MOST_STARTS]
            ]
        )

    def counts(self, tally: Tally) -> tuple[Floats, list[Floats]]:
        """Over all the rows, largest class first: its size, and counts[class, entry] of each."""
        tally = self._step(self._all, tally.counts, tally.sizes)
        order, counts = np.argsort(-tally.sizes), np.zeros((tally.classes, self._bounds[-1]))
        counts[:, self._used] = tally.counts.T[order]
        return tally.sizes[order], np.split(counts, self._bounds[1:-1], axis=1)

    def _settled(self, tried: list[Tally]) -> Tally:
        best = min(tried, key=lambda tally: tally.nats)
        return self._run(best.counts, best.sizes, _MOST_STEPS)

    def _run(self, counts: Floats, sizes: Floats, steps: int) -> Tally:
        tally = self._step(self._sample, counts, sizes)
        least_nats = _SETTLED_NATS + _SETTLED_NATS_A_ROW * len(tally.row_nats)
        for _ in range(steps - 1):
            before, tally = tally.nats, self._step(self._sample, tally.counts, tally.sizes)
            if before - tally.nats < least_nats:
                break
        return tally

    def _step(self, cells: _Cells, counts: Floats, sizes: Floats) -> Tally:
        rows, classes = len(cells.starts) - 1, len(sizes)
        if cells is self._sample:
            self._work += len(cells.entries) * (8 + classes) + 10 * classes * (rows + len(counts))
        new, totals, nats = np.zeros_like(counts, order="C"), np.full(classes, 1e-9), np.empty(rows)
        priors = np.log(sizes / sizes.sum())
        _expect(cells, self._logs(counts), priors, np.empty(classes), new, totals, nats)
        return Tally(new, totals, float(nats.sum()), nats)

    def _logs(self, counts: Floats) -> Floats:
        """The log of each entry's probability in each class."""
        of_entries, x = self._distributions, self._tokens
        totals = np.add.reduceat(counts, self._firsts) + 1e-9
        logs = np.log(counts + _PRIOR_COUNT) - np.log(totals + _PRIOR_COUNT * self._m)[of_entries]
        if self._is_normal.any():
            squares = (x - (np.add.reduceat(counts * x, self._firsts) / totals)[of_entries]) ** 2
            variances = np.add.reduceat(counts * squares, self._firsts) / totals
            variances = np.maximum(variances, LEAST_VARIANCE)
            bells = squares / variances[of_entries] + np.log(2 * pi * variances)[of_entries]
            logs = np.where(self._is_normal[of_entries], -0.5 * bells, logs)
        return np.ascontiguousarray(logs)


@kernel
def _expect(
    cells: _Cells,
    logs: Floats,
    priors: Floats,
    posterior: Floats,
    counts: Floats,
    sizes: Floats,
    row_nats: Floats,
) -> None:
    starts, entries, times = cells
    for row in range(len(row_nats)):
        for k in range(len(priors)):
            posterior[k] = priors[k]
        for at in range(starts[row], starts[row + 1]):
            of_entry, weight = logs[u64(entries[u64(at)])], times[u64(at)]
            for k in range(len(priors)):
                posterior[k] += weight * of_entry[k]
        top, total = posterior[0], 0.0
        for value in posterior:
            top = max(top, value)
        for k in range(len(priors)):
            posterior[k] = exp(posterior[k] - top) if top - posterior[k] < _NEGLIGIBLE_NATS else 0.0
            total += posterior[k]
        row_nats[row] = -top - log(total)
        for k in range(len(priors)):
            posterior[k] /= total
            sizes[k] += posterior[k]
        for at in range(starts[row], starts[row + 1]):
            of_entry, weight = counts[u64(entries[u64(at)])], times[u64(at)]
            for k in range(len(priors)):
                of_entry[k] += weight * posterior[k]
