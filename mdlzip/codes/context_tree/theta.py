"""Sending one node's symbols and, at a leaf, its θ.

The symbols are the tips of a binary tree, in which fork f has the sides 2f and 2f + 1. θ is the
left side's share at each fork that goes both ways. It is sent on a grid that is even in Fisher's
metric, with about 0.9 √N points for a fork that is passed N times: Wallace and Freeman's spacing,
at which a finer θ would cost more than it saves.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers
from mdlzip.codes.context_tree.choices import ZOOMS, Channel, flag, number
from mdlzip.kernels import step
from mdlzip.kernels.vectors import bit_length

SHARE_BITS = 30
WHOLE = 1 << SHARE_BITS

# Where each group of contexts begins.
_CLASSES = 12
_BOTH = 0
_LIKELIER = _BOTH + 2 * _CLASSES
_POINT = _LIKELIER + _CLASSES
FORK_CONTEXTS = _POINT + 4 * ZOOMS


def fork_odds() -> Integers:
    odds = np.ones((FORK_CONTEXTS, 2), np.int64)
    # A busy fork nearly always goes both ways, at a leaf or at an inner node.
    odds[_BOTH:_LIKELIER].reshape(2, _CLASSES, 2)[:, -4:, 1] = 2, 4, 8, 32
    odds[_POINT:] = 6
    return odds


class Forks(NamedTuple):
    """Arrays over the binary tree. The tip of symbol s is `tips + s`, half their length."""

    expected: Integers  # Row d: what the last node split at depth d − 1 expects. 0 is impossible.
    times: Integers  # The writer's counts for this node. All zero between nodes.
    share: Integers  # This node's probability of passing here, out of WHOLE.
    reached: Integers  # The forks and then the tips that this node has, in rising order.


def new_forks(m: int, depth: int) -> Forks:
    tips = 1 << (m - 1).bit_length()
    expected = np.empty((depth + 2, 2 * tips), np.int64)
    return Forks(expected, *np.zeros((3, 2 * tips), np.int64))


def forks_bytes(m: int, depth: int) -> int:
    """The most that `new_forks` allocates."""
    return 8 * 4 * m * (depth + 5)


@step
def expect_all(forks: Forks, m: int) -> None:
    """Above the root, every symbol is as likely as any other."""
    tips = len(forks.times) // 2
    for s in range(tips):
        forks.expected[0, tips + s] = 1 if s < m else 0
    for fork in range(tips - 1, 0, -1):
        forks.expected[0, fork] = forks.expected[0, 2 * fork] + forks.expected[0, 2 * fork + 1]


@step
def send_forks(
    channel: Channel, forks: Forks, depth: int, mass: int, leaf: bool
) -> tuple[int, int]:
    """Send a node that is taken to occur `mass` times. Returns the range of its tips in `reached`.

    An inner node sends only its symbols, and inherits its shares from its parent.
    """
    expected, times, share, reached = forks
    reached[0], share[1] = 1, WHOLE
    at, stop = 0, 1
    while reached[at] < len(times) // 2:
        fork = reached[at]
        left, right = 2 * fork, 2 * fork + 1
        to_left, to_right = expected[depth, left] > 0, expected[depth, right] > 0
        part = WHOLE if to_left else 0
        if to_left and to_right:
            guess = (expected[depth, left] << 20) // (
                expected[depth, left] + expected[depth, right]
            )
            passes = mass * share[fork] >> SHARE_BITS - 4  # In sixteenths.
            part = _send_fork(channel, times[left], times[right], guess << 10, passes, leaf)
        share[left] = share[fork] * part >> SHARE_BITS
        share[right] = share[fork] - share[left]
        for side, taken in ((left, part > 0), (right, part < WHOLE)):
            if not leaf:
                expected[depth + 1, side] = (share[side] >> 14) + 1 if taken else 0
            if taken:
                reached[stop] = side
                stop += 1
        at += 1
    return at, stop


@step
def learn(forks: Forks, depth: int, stop: int) -> None:
    """Let the nearest ancestors of the leaf just sent expect more like it."""
    for above in range(min(depth, 4)):
        for at in range(1, stop):
            side = forks.reached[at]
            forks.expected[depth - above, side] += forks.share[side] >> 14 + 2 * above


@step
def _send_fork(channel: Channel, left: int, right: int, guess: int, passes: int, leaf: bool) -> int:
    """The left side's part, out of WHOLE. It is 0 or WHOLE only if the fork goes one way."""
    rarer = min(guess, WHOLE - guess)
    busy = min(bit_length((passes >> 2) * (rarer >> 10) >> 16), _CLASSES - 1)
    if not flag(channel, _BOTH + (0 if leaf else _CLASSES) + busy, left > 0 and right > 0):
        left_is_likelier = guess > rarer
        context = _LIKELIER + min(bit_length(rarer >> 18), _CLASSES - 1)
        as_guessed = flag(channel, context, (left > 0) == left_is_likelier)
        return WHOLE if as_guessed == left_is_likelier else 0
    if not leaf:
        return min(max(guess, 1), WHOLE - 1)
    points = _root(passes * 3 >> 6) + 1
    width = (1 << 39) // points
    best = 0 if channel.reading else _cell((left << SHARE_BITS) // (left + right), points, width)
    context = _POINT + ZOOMS * min(bit_length(points >> 2), 3)
    point = number(channel, context, best, points, _cell(guess, points, width))
    return min(max(_curve((2 * point + 1) * width >> 20), 1), WHOLE - 1)


@step
def _curve(x: int) -> int:
    """3x² − 2x³, from 20 binary places to 30. Its even steps are nearly those of sin²."""
    return x * x * ((3 << 20) - 2 * x) >> 30


@step
def _cell(part: int, points: int, width: int) -> int:
    """The point of the grid whose cell holds `part`."""
    cell = 0
    while points > 1:
        half = points >> 1
        cell += half if _curve((cell + half) * width >> 19) <= part else 0
        points -= half
    return cell


@step
def _root(value: int) -> int:
    """⌊√value⌋."""
    root = 0
    for place in range((bit_length(value) - 1) // 2, -1, -1):
        larger = root | 1 << place
        root = larger if larger * larger <= value else root
    return root
