"""Context-tree weighting for two symbols, as Willems, Shtarkov and Tjalkens gave it.

A node s has the KT probability Pe(s) of the symbols seen in its context, and weights it against
its children: Pw(s) = ½ Pe(s) + ½ Pw(0s) Pw(1s). It keeps only the odds β = Pe(s) / Pw(0s) Pw(1s),
since its prediction is then its own and its child's, mixed as β to 1. Nothing bounds β.
"""

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.budget import Budget
from mdlzip.codes.ctw.task import Task
from mdlzip.coding import range_coder as rc
from mdlzip.coding.reals import ONE, POINT, fixed, over, plus, real, times
from mdlzip.kernels import kernel, step

MAX_NODES = 1 << 23  # A whole tree of depth 22. A deeper one stops growing when it has this many.

_LINKS = 2  # A node is its two counts, then its two children. The root is nobody's child.
_NODE_WORK = 17  # For each node on a symbol's path: three divisions, which overlap.


def run(task: Task, budget: Budget) -> rc.Coder:
    budget.spend(_NODE_WORK * (task.depth + 1) * len(task.values))
    most_nodes = min(2 << task.depth, 1 + len(task.values) * task.depth, MAX_NODES)
    nodes, odds = np.empty((most_nodes, 4), np.uint32), np.empty(most_nodes, np.int64)
    return _run(task, nodes, odds, np.zeros((3, task.depth + 1), np.int64))


@step
def _begin_node(nodes: Words, odds: Integers, node: int) -> None:
    nodes[node, 0] = nodes[node, 1] = nodes[node, _LINKS] = nodes[node, _LINKS + 1] = 0
    odds[node] = ONE


@step
def _descend(
    values: Integers, i: int, nodes: Words, odds: Integers, used: int, path: Integers
) -> tuple[int, int]:
    """Fill `path` with the nodes of position i's contexts. Give the leaf's depth and `used`."""
    for depth in range(1, len(path)):
        parent, link = u64(path[depth - 1]), _LINKS + i64(values[u64(i - depth)])
        if not nodes[parent, link]:
            if used == len(nodes):
                return depth - 1, used
            nodes[parent, link] = used
            _begin_node(nodes, odds, used)
            used += 1
        path[depth] = nodes[parent, link]
    return len(path) - 1, used


@step
def _estimate(nodes: Words, node: int) -> int:
    """The KT probability of a 0, in units of 2^−30."""
    zeros, ones = i64(nodes[u64(node), 0]), i64(nodes[u64(node), 1])
    return max((2 * zeros + 1 << POINT) // (2 * (zeros + ones) + 2), 1)


@step
def _weigh(
    nodes: Words, odds: Integers, path: Integers, leaf: int, own: Integers, mixed: Integers
) -> None:
    mixed[leaf] = _estimate(nodes, path[leaf])
    for depth in range(leaf - 1, -1, -1):
        beta = odds[u64(path[depth])]
        weight = fixed(over(beta, plus(beta, ONE)), POINT)
        own[depth] = _estimate(nodes, path[depth])
        mixed[depth] = (weight * own[depth] + (ONE - weight) * mixed[depth + 1]) >> POINT


@step
def _learn(
    nodes: Words,
    odds: Integers,
    path: Integers,
    leaf: int,
    own: Integers,
    mixed: Integers,
    bit: int,
) -> None:
    nodes[u64(path[leaf]), bit] += 1
    for depth in range(leaf):
        node = u64(path[depth])
        nodes[node, bit] += 1
        mine = ONE - own[depth] if bit else own[depth]
        childs = ONE - mixed[depth + 1] if bit else mixed[depth + 1]
        odds[node] = times(odds[node], real((mine << POINT) // childs, -POINT))


@kernel
def _run(task: Task, nodes: Words, odds: Integers, scratch: Integers) -> rc.Coder:
    values, ends, depth, skipped, words, decoding = task
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    path, own, mixed = scratch[0], scratch[1], scratch[2]
    _begin_node(nodes, odds, 0)
    start, used = 0, 1
    for end in ends:
        for i in range(start + skipped, min(start + depth, end)):
            coder, values[i] = rc.code_bit(coder, words, rc.TOTAL // 2, values[i] == 1, decoding)
        for i in range(start + depth, end):
            leaf, used = _descend(values, i, nodes, odds, used, path)
            _weigh(nodes, odds, path, leaf, own, mixed)
            no_frequency = max(mixed[0] >> POINT - rc.PRECISION, 1)
            coder, values[i] = rc.code_bit(coder, words, no_frequency, values[i] == 1, decoding)
            _learn(nodes, odds, path, leaf, own, mixed, i64(values[i]))
            if rc.exhausted(coder, words):
                return coder
        start = end
    return coder
