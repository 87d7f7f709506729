"""Annealing over orders of the columns. Given an order, each takes its best family of earlier ones.

Listing every family would take too long. So each round lists those that are good for the last
order, and then anneals from a new one over all that are listed so far.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mdlzip.analysis.tables.families import MOST_TERMS, Family
from mdlzip.arrays import Floats, Integers, i64, u64
from mdlzip.kernels import kernel, step

_ROUNDS, _FEWEST_ROUNDS = 10, 2
_MOVES_A_COLUMN = 600
_MOST_WORK = 1_000_000  # Moves × columns, since a move passes a third of the columns.
_HOT_SHARE, _COLD_BITS = 0.1, 0.5  # It starts at this share of a column's mean saving.

Propose = Callable[[int, Sequence[int]], Iterable[Family]]
Listed = tuple[Integers, Floats, Integers]  # Each child's first family; savings; parents.


def best_families(count: int, propose: Propose, is_spent: Callable[[], bool]) -> dict[int, Family]:
    """Each column's family, parents first. `propose` gives a child's among the columns allowed."""
    rng = np.random.default_rng(0)
    families: list[dict[tuple[int, ...], float]] = [{(): 0.0} for _ in range(count)]

    def learn(child: int, allowed: Sequence[int]) -> None:
        for saving, parents in propose(child, allowed):
            families[child][parents] = max(saving, families[child].get(parents, 0))

    def chosen(order: list[int]) -> dict[int, Family]:
        earlier = {child: set(order[:place]) for place, child in enumerate(order)}
        return {
            child: max(
                (s, parents) for parents, s in families[child].items() if before.issuperset(parents)
            )
            for child, before in earlier.items()
        }

    for child in range(count):
        learn(child, [other for other in range(count) if other != child])
    orders: list[list[int]] = []
    while len(orders) < (_FEWEST_ROUNDS if is_spent() else _ROUNDS):
        orders.append(order := _annealed(families, rng))
        for place, child in enumerate(order):
            learn(child, order[:place])
    return max(map(chosen, orders), key=lambda found: sum(saving for saving, _ in found.values()))


def _annealed(families: list[dict[tuple[int, ...], float]], rng: np.random.Generator) -> list[int]:
    count = len(families)
    ranked = [pair for own in families for pair in sorted(own.items(), key=lambda pair: -pair[1])]
    starts = np.cumsum([0, *map(len, families)])
    savings = np.array([saving for _, saving in ranked])
    parents = np.array([(*p, *[-1] * (MOST_TERMS + 1 - len(p))) for p, _ in ranked], np.int16)
    moves = rng.integers(count, size=(min(_MOVES_A_COLUMN * count, _MOST_WORK // count), 2))
    heat = np.geomspace(_HOT_SHARE * savings[starts[:-1]].mean() + 1, _COLD_BITS, len(moves))
    order, work = rng.permutation(count), np.empty((2, count))
    losses = heat * rng.exponential(size=len(moves))
    _anneal((starts, savings, parents), moves, losses, order, order.argsort(), work)
    return list(order.tolist())


@step
def _saving(listed: Listed, places: Integers, child: int) -> float:
    """Of the first family that lies wholly before the child. The empty one always does."""
    starts, savings, parents = listed
    family, at = i64(starts[child]), 0
    while parents[u64(family), u64(at)] >= 0:
        is_earlier = places[u64(parents[u64(family), u64(at)])] < places[u64(child)]
        family, at = (family, at + 1) if is_earlier else (family + 1, 0)
    return float(savings[u64(family)])


@step
def _move(order: Integers, places: Integers, source: int, target: int) -> None:
    moved, direction = order[source], 1 if target > source else -1
    for place in range(source, target, direction):
        order[place] = order[place + direction]
        places[order[place]] = place
    order[target], places[moved] = moved, target


@kernel
def _anneal(
    listed: Listed, moves: Integers, losses: Floats, order: Integers, places: Integers, work: Floats
) -> None:
    """Make each move of a column to another place, and undo it if it loses more than is allowed."""
    held, tried = work[0], work[1]
    for child in range(len(order)):
        held[child] = _saving(listed, places, child)
    for i in range(len(moves)):
        source, target, gain = moves[i, 0], moves[i, 1], 0.0
        _move(order, places, source, target)
        passed = order[min(source, target) : max(source, target) + 1]
        for child in passed:
            tried[child] = _saving(listed, places, child)
            gain += tried[child] - held[child]
        if gain < -losses[i]:
            _move(order, places, target, source)
        else:
            for child in passed:
                held[child] = tried[child]
