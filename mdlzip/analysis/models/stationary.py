"""The long run of a chain or a tree."""

import numpy as np

from mdlzip.analysis.models import counts
from mdlzip.arrays import Floats, Integers
from mdlzip.errors import MdlzipError

_DENSE_STATES = 512  # Up to so many, the matrix is squared, which no slow mixing can defeat.
_SQUARINGS = 60
_MOST_MOVES = 1 << 22
_MOST_WORK = 1 << 31  # Moves times steps.
_SETTLED = 1e-12


def long_run_shares(levels: list[counts.Level], starts: Integers) -> Floats:
    """Each symbol's share of an endless sample whose first symbol is weighted by `starts`.

    The walk stays put half the time. That keeps its limit, and gives a periodic chain one.
    """
    size, sources, targets, symbols, chances = _moves(levels, starts)
    shares = np.eye(1, size)[0]
    if size <= _DENSE_STATES:
        matrix = np.eye(size)
        np.add.at(matrix, (sources, targets), chances)
        for _ in range(_SQUARINGS):
            matrix = matrix @ matrix
            matrix /= matrix.sum(axis=1, keepdims=True)
        shares = matrix[0]
    else:
        for _ in range(_MOST_WORK // len(sources)):
            before = shares
            shares = (shares + np.bincount(targets, shares[sources] * chances, size)) / 2
            if np.abs(shares - before).sum() < _SETTLED:
                break
        else:
            raise MdlzipError("the chain mixes too slowly for its long run to be found")
    return np.bincount(symbols, shares[sources] * chances, levels[0].m)


def _moves(
    levels: list[counts.Level], starts: Integers
) -> tuple[int, Integers, Integers, Integers, Floats]:
    """The number of states, and each move's source, target, symbol and chance.

    A state is the longest ending of the past that some context begins with. 0 is the start.
    """
    if sum(len(level.cells) for level in levels) > _MOST_MOVES:
        raise MdlzipError("the chain has too many contexts for its long run to be found")
    known: set[tuple[int, ...]] = set()
    for depth, level in enumerate(levels):
        for context in counts.spell(levels[: depth + 1], np.arange(len(level.contexts))).tolist():
            known.update(tuple(context[:stop]) for stop in range(depth + 1))
    states: list[tuple[int, ...] | None] = [None]
    number, moves = {states[0]: 0}, []
    for source, state in enumerate(states):  # It grows as states are reached.
        first = starts.nonzero()[0], starts[starts > 0]
        followers, seen = first if state is None else counts.followers(levels, state)
        for symbol, chance in zip(followers.tolist(), (seen / seen.sum()).tolist(), strict=True):
            past = (*(state or ()), symbol)
            target = next(past[cut:] for cut in range(len(past) + 1) if past[cut:] in known)
            if number.setdefault(target, len(states)) == len(states):
                states.append(target)
            moves.append((source, number[target], symbol, chance))
    sources, targets, symbols, chances = map(np.array, zip(*moves, strict=True))
    return len(states), sources, targets, symbols, chances
