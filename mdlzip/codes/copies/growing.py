"""Growing the trees: cut by the question that saves most, while that shortens the message."""

from math import log2
from typing import NamedTuple, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.codes.copies.steps import ROW, TOKENS, TREES
from mdlzip.codes.copies.trees import (
    ANSWERS,
    ASKS,
    LEAF,
    MAX_NODES,
    QUESTIONS,
    Forest,
    cut,
    may_ask,
)
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import aligned_zeros, convert, load, store

# About what a cut adds to part one: in all, and for a token that occurs c times, a + b log c.
_CUT_BITS = 16.0
_TOKEN_BITS = 0.5, 0.45
_PENDING = 128  # So many samples of a token are counted in bytes, then added to the rest.
_DEEPEST = 32  # The smaller side of a cut is grown first, so only log n nodes wait.

_ANSWERS_OF_BYTE = ANSWERS.T.ravel()
_SMALL = np.arange(4096)
_X_LOG_X = _SMALL * np.log2(np.maximum(_SMALL, 1))

Samples: TypeAlias = tuple[Integers, Bytes]  # Contexts, and their tokens.


class _Stack(NamedTuple):
    """The nodes that wait to be grown."""

    nodes: Integers  # Each one, and where its samples start and stop.
    counts: Integers  # [node, token], flat.
    yeses: Integers  # [node, token, question], flat: how many of those answer "yes".
    pending: Bytes  # [token, question], flat: the same, for the latest samples.


def grow(trees: Bytes, contexts: Integers, tokens: Bytes) -> tuple[Forest, int]:
    """A forest for these tokens, and its number of nodes."""
    order = np.argsort(trees, kind="stable")
    bounds = np.searchsorted(trees[order], np.arange(TREES + 1, dtype=np.uint8))
    stack = _Stack(
        np.empty((_DEEPEST, 3), np.int64),
        np.empty(_DEEPEST * ROW, np.int64),
        aligned_zeros(_DEEPEST * ROW * QUESTIONS, np.int32),
        aligned_zeros(ROW * QUESTIONS, np.uint8),
    )
    forest, samples = Forest.roots(), (contexts[order], tokens[order])
    return forest, _grow(forest, samples, bounds, stack, np.empty((2, ASKS)), _X_LOG_X)


@kernel
def _grow(
    forest: Forest, samples: Samples, bounds: Integers, stack: _Stack, sums: Floats, table: Floats
) -> int:
    nodes, waiting = i64(TREES), stack.nodes
    for tree in range(TREES - 1, -1, -1):
        top, node, start, stop = i64(0), tree, bounds[tree], bounds[tree + 1]
        _tally(samples, start, stop, stack, top, TOKENS[tree])
        while top >= 0:
            question = _best_question(forest, node, stack, top, TOKENS[tree], sums, table)
            if question == LEAF or nodes + 2 > MAX_NODES:
                top -= 1
                node, start, stop = waiting[top, 0], waiting[top, 1], waiting[top, 2]
                continue
            middle = _part(samples, start, stop, question)
            nodes = cut(forest, node, question, nodes)
            if middle - start < stop - middle:
                waiting[top, 0], waiting[top, 1], waiting[top, 2] = nodes - 1, middle, stop
                node, stop = nodes - 2, middle
            else:
                waiting[top, 0], waiting[top, 1], waiting[top, 2] = nodes - 2, start, middle
                node, start = nodes - 1, middle
            top += 1
            _tally(samples, start, stop, stack, top, TOKENS[tree])
    return nodes


@step
def _tally(samples: Samples, start: int, stop: int, stack: _Stack, top: int, kinds: int) -> None:
    """Count the top node's samples. The node below had its parent's counts, and keeps the rest."""
    (contexts, tokens), (_, counts, yeses, pending) = samples, stack
    for row in range(top * ROW, top * ROW + kinds):
        counts[row] = 0
    for i in range(start, stop):
        token, context = i64(tokens[u64(i)]), contexts[u64(i)]
        for byte in range(8):
            at, value = token * QUESTIONS + byte * ASKS, i64(context >> u64(8 * byte) & u64(255))
            store(pending, at, load(pending, at, ASKS) + load(_ANSWERS_OF_BYTE, value * ASKS, ASKS))
        counts[u64(top * ROW + token)] += 1
        if counts[u64(top * ROW + token)] & _PENDING - 1 == 0:
            _add_pending(stack, top, token, counts[top * ROW + token] == _PENDING)
    for token in range(kinds):
        row = top * ROW + token
        if counts[row]:
            _add_pending(stack, top, token, counts[row] < _PENDING)
        if top and counts[row]:
            counts[row - ROW] -= counts[row]
            for at in range(row * QUESTIONS, (row + 1) * QUESTIONS, ASKS):
                below = at - ROW * QUESTIONS
                store(yeses, below, load(yeses, below, ASKS) - load(yeses, at, ASKS))


@step
def _add_pending(stack: _Stack, top: int, token: int, is_first: bool) -> None:
    for at in range(token * QUESTIONS, (token + 1) * QUESTIONS, ASKS):
        few, to = load(stack.pending, at, ASKS), top * ROW * QUESTIONS + at
        store(stack.pending, at, few - few)
        if is_first:
            store(stack.yeses, to, convert(few, np.int32))
        else:
            store(stack.yeses, to, convert(few, np.int32) + load(stack.yeses, to, ASKS))


@step
def _best_question(
    forest: Forest, node: int, stack: _Stack, top: int, kinds: int, sums: Floats, table: Floats
) -> int:
    """The question that saves most, if that is more than its cut costs. `sums` is scratch."""
    seen, best_bits = 0, -_CUT_BITS
    for row in range(top * ROW, top * ROW + kinds):
        count = stack.counts[row]
        if count:
            seen += count
            best_bits -= _x_log_x(count, table) + _TOKEN_BITS[0] + _TOKEN_BITS[1] * log2(count)
    best, best_bits = LEAF, best_bits + _x_log_x(seen, table)
    for byte in range(8):
        if best_bits <= 0 or not may_ask(forest, node, byte):
            continue
        for ask in range(ASKS):
            sums[0, ask] = sums[1, ask] = 0.0
        for row in range(top * ROW, top * ROW + kinds):
            count = stack.counts[row]
            if count:
                first = row * QUESTIONS + byte * ASKS
                for ask in range(ASKS):
                    sums[0, ask] += stack.yeses[u64(first + ask)]
                for ask in range(ASKS if count > 1 else 0):
                    yes = i64(stack.yeses[u64(first + ask)])
                    if count < len(table):
                        sums[1, ask] += table[u64(yes)] + table[u64(count - yes)]
                    else:
                        sums[1, ask] += _x_log_x(yes, table) + _x_log_x(count - yes, table)
        for ask in range(ASKS):
            yes = i64(sums[0, ask])
            bits = _x_log_x(yes, table) + _x_log_x(seen - yes, table) - sums[1, ask]
            if bits < best_bits:
                best, best_bits = byte * ASKS + ask, bits
    return best


@step
def _x_log_x(count: int, table: Floats) -> float:
    return float(table[u64(count)]) if count < len(table) else count * log2(count)


@step
def _part(samples: Samples, start: int, stop: int, question: int) -> int:
    """Put the samples that answer "no" first, without a branch, and return where they end."""
    contexts, tokens = samples
    shift, middle = u64(question // ASKS * 8), start
    for i in range(start, stop):
        context, token = contexts[u64(i)], tokens[u64(i)]
        contexts[u64(i)], tokens[u64(i)] = contexts[u64(middle)], tokens[u64(middle)]
        contexts[u64(middle)], tokens[u64(middle)] = context, token
        middle += 1 - i64(ANSWERS[question % ASKS, context >> shift & u64(255)])
    return middle
