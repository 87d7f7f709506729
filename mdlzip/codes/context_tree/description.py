"""Part one: the tree, depth first, as one stream that the same kernel writes and reads.

Children are sent in the order in which their contexts first occur, and are not named: the decoder
finds out whose they are as it meets them. So a context that never occurs costs nothing.
"""

from math import inf, log2
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64
from mdlzip.budget import COUNTLESS
from mdlzip.codes.context_tree import theta
from mdlzip.codes.context_tree.choices import ZOOMS, Channel, flag, load, number, number_bits, store
from mdlzip.codes.context_tree.counting import MAX_ENTRIES, MAX_NODES, Counts, entries, no_counts
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.frequencies import accumulate
from mdlzip.coding.symbols import Shape
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

FIRST, SIZE, DEPTH, SPLIT = range(4)  # The columns of `Nodes.nodes`.

# Where each group of contexts begins.
_SPLIT = theta.FORK_CONTEXTS
_CHILDREN = _SPLIT + 8
_LEVEL = _CHILDREN + 2 * ZOOMS
_ODDS = np.ones((_LEVEL + 4 * ZOOMS, 2), np.int64)
_ODDS[:_SPLIT] = theta.fork_odds()
_ODDS[_CHILDREN : _CHILDREN + ZOOMS, 1] = 48
_ODDS[_LEVEL:, 1] = 3
_ODDS[-ZOOMS:, 1] = 63, 15, 5, 5, 5, 5, 5, 5  # In a busy family, the level is mostly as guessed.

_FORK_WORK = 80  # A flag or two and a number, each with its divisions.

_NEXT, _STOP, _ELDEST, _MASS = range(4)  # The columns of the stack of unfinished families.


class Nodes(NamedTuple):
    """The tree as it was sent. A split node has SIZE children from FIRST, a leaf SIZE entries."""

    nodes: Integers
    symbol: Integers  # For each entry, rising within a leaf.
    cumulative: Integers  # A leaf's intervals, so each leaf ends with a spare entry.


class _Plan(NamedTuple):
    n: int
    m: int
    depth: int
    counts: Counts
    split: Bytes  # For each node in `counts`.
    says_splits: bool  # If not, every node above `depth` is split.
    most_forks: int  # The reader stops once its nodes have reached more.


class Described(NamedTuple):
    table: Nodes
    origin: Integers  # For each node, the writer's node in `Counts`.
    data_bits: float  # Of the symbols that reach a leaf.
    forks: int  # How many the nodes reached, which measures the work.


def describe(
    counts: Counts, shape: Shape, depth: int, split: Bytes | None, out: BitWriter
) -> Described:
    """Write the tree with these nodes split, or all."""
    nodes = int(counts.depth.searchsorted(np.uint8(depth), side="right"))
    splits = counts.depth if split is None else split
    plan = _Plan(shape.n, shape.m, depth, counts, splits, split is not None, COUNTLESS)
    symbols = int(counts.first_entry[nodes])
    # Generous: even the least likely flag costs only 12 bits, and makes itself likelier.
    words = rc.room_for(200 * nodes + (100 + 24 * shape.m.bit_length()) * symbols)
    described, coder = _run(plan, words, nodes, symbols, reading=False)
    rc.finish_encoder(coder, words, out)
    return described


def read_nodes(source: BitReader, shape: Shape, depth: int, says_splits: bool) -> Nodes:
    source.budget.spend_on_tables(theta.forks_bytes(shape.m, depth))
    counts, words, most_forks = no_counts(), source.words(), source.budget.affords(_FORK_WORK)
    plan = _Plan(shape.n, shape.m, depth, counts, counts.depth, says_splits, most_forks)
    most = shape.n * (depth + 1)
    found, coder = _run(plan, words, min(most, MAX_NODES), min(most, MAX_ENTRIES), reading=True)
    source.budget.spend(_FORK_WORK * found.forks)
    if not len(found.table.nodes):
        raise DamagedError("the context tree is too large, or is cut short")
    rc.finish_decoder(coder, words, source)
    return found.table


def _run(
    plan: _Plan, words: Words, nodes: int, symbols: int, reading: bool
) -> tuple[Described, rc.Coder]:
    table = Nodes(
        np.empty((nodes, 4), np.uint32),
        np.empty(symbols + nodes, np.uint16),
        np.empty(symbols + nodes + rc.OVERREAD, np.uint32),
    )
    origins = np.zeros(1 if reading else nodes, np.uint32)
    channel = Channel(reading, words, np.empty(3, np.uint64), _ODDS.copy())
    forks, stack = theta.new_forks(plan.m, plan.depth), np.empty((plan.depth + 1, 4), np.int64)
    nodes, stop, data_bits, reached = _send_tree(channel, plan, forks, stack, table, origins)
    used = Nodes(table.nodes[:nodes], table.symbol[:stop], table.cumulative[: stop + rc.OVERREAD])
    return Described(used, origins[:nodes], data_bits, reached), load(channel)


@kernel
def _send_tree(
    channel: Channel,
    plan: _Plan,
    forks: theta.Forks,
    stack: Integers,
    table: Nodes,
    origins: Integers,
) -> tuple[int, int, float, int]:
    """Fill `table`. Gives its nodes (0 if it stops short), entries, data bits and forks reached."""
    store(channel, rc.start_decoder(channel.words) if channel.reading else rc.start_encoder())
    theta.expect_all(forks, plan.m)
    _push(stack, 0, 0, 1, plan.n)
    depth, nodes, entry, data_bits, reached = 0, 1, 0, 0.0, 0
    symbols_left = len(table.symbol) - len(table.nodes)
    while depth >= 0:
        node = stack[depth, _NEXT]
        if node == stack[depth, _STOP]:
            depth -= 1
            continue
        stack[depth, _NEXT] += 1
        origin = 0 if channel.reading else i64(origins[node])
        split, first, stop = _send_node(channel, plan, forks, stack, depth, origin)
        symbols_left -= stop - first
        reached += stop + 1  # A node's own flags and numbers take as long as one more.
        cut_short = channel.reading and rc.exhausted(load(channel), channel.words)
        if symbols_left < 0 or cut_short or reached > plan.most_forks:
            return 0, 0, 0.0, reached
        if split:
            children = _send_children(channel, plan, stack[depth, _MASS], origin)
            if nodes + children > len(table.nodes):
                return 0, 0, 0.0, reached
            _set(table, node, nodes, children, depth, True)
            for child in range(0 if channel.reading else children):
                origins[nodes + child] = i64(plan.counts.first_child[origin]) + child
            _push(stack, depth + 1, nodes, children, stack[depth, _MASS] // max(children, 1))
            depth, nodes = depth + 1, nodes + children
        else:
            theta.learn(forks, depth, stop)
            _set(table, node, entry, stop - first, depth, False)
            data_bits += _fill_leaf(table, entry, forks, forks.reached[first:stop])
            entry += stop - first + 1
        for at in range(stop):
            forks.times[forks.reached[at]] = 0
    return nodes, entry, data_bits, reached


@step
def _push(stack: Integers, depth: int, eldest: int, size: int, mass: int) -> None:
    """Begin a family. `mass` is how often each member would occur if all did equally."""
    stack[depth, _NEXT] = stack[depth, _ELDEST] = eldest
    stack[depth, _STOP], stack[depth, _MASS] = eldest + size, mass


@step
def _set(table: Nodes, node: int, first: int, size: int, depth: int, split: bool) -> None:
    table.nodes[node, FIRST], table.nodes[node, SIZE] = first, size
    table.nodes[node, DEPTH], table.nodes[node, SPLIT] = depth, split


@step
def _send_node(
    channel: Channel, plan: _Plan, forks: theta.Forks, stack: Integers, depth: int, origin: int
) -> tuple[bool, int, int]:
    """Whether the node is split, and the range of its tips in `forks.reached`."""
    mass = stack[depth, _MASS]
    family = stack[depth, _STOP] - stack[depth, _ELDEST]
    # Contexts that first occur late are mostly rare.
    late = 3 * (stack[depth, _NEXT] - 1 - stack[depth, _ELDEST]) // family
    inner = depth < plan.depth
    if not channel.reading:
        _load_counts(forks, plan.counts, origin)
    if inner and plan.says_splits and depth > 0:
        context = _SPLIT + (min(depth, 5) + 2 if mass >= 16 else late)
        inner = flag(channel, context, not channel.reading and plan.split[origin] > 0)
    mass = max(mass, 64 >> late) if inner else _send_precision(channel, plan, mass, late, origin)
    first, stop = theta.send_forks(channel, forks, depth, mass, not inner)
    return inner and stop - first > 1, first, stop


@step
def _load_counts(forks: theta.Forks, counts: Counts, node: int) -> None:
    for entry in range(i64(counts.first_entry[node]), i64(counts.first_entry[node + 1])):
        fork = len(forks.times) // 2 + i64(counts.symbol[entry])
        while fork:
            forks.times[fork] += i64(counts.times[entry])
            fork >>= 1


@step
def _send_children(channel: Channel, plan: _Plan, mass: int, origin: int) -> int:
    children = 0
    if not channel.reading:
        children = i64(plan.counts.first_child[origin + 1]) - i64(plan.counts.first_child[origin])
    busy = mass >= 4 * plan.m
    context = _CHILDREN + (0 if busy else ZOOMS)
    return number(channel, context, children, plan.m + 1, plan.m if busy else 0)


@step
def _send_precision(channel: Channel, plan: _Plan, mass: int, late: int, origin: int) -> int:
    """A leaf's precision, as the number of occurrences that it suits: n / 4^level."""
    levels = (bit_length(plan.n) + 1) // 2
    guess = 0
    while guess < levels - 1 and plan.n >> 2 * guess > 2 * mass + 1:
        guess += 1
    context = _LEVEL + ZOOMS * (3 if mass >= 16 else late)
    level = 0
    if not channel.reading:
        level = _best_level(channel, plan, origin, context, levels, guess)
    return plan.n >> 2 * number(channel, context, level, levels, guess)


@step
def _best_level(
    channel: Channel, plan: _Plan, origin: int, context: int, levels: int, guess: int
) -> int:
    """The level at which it, θ, and what rounding θ adds to the data cost least on average."""
    parameters, seen = entries(plan.counts, origin) - 1, i64(plan.counts.seen[origin])
    if parameters == 0:
        return levels - 1
    nearest = bit_length(plan.n // seen) // 2
    best, best_bits = 0, inf
    for level in range(max(nearest - 2, 0), min(nearest + 2, levels)):
        fineness = (plan.n >> 2 * level) / seen
        bits = parameters * (log2(fineness) + 1.44 / fineness) / 2
        bits += number_bits(channel, context, level, levels, guess)
        if bits < best_bits:
            best, best_bits = level, bits
    return best


@step
def _fill_leaf(table: Nodes, entry: int, forks: theta.Forks, tips: Integers) -> float:
    """Give the leaf its symbols and intervals. Returns what the writer's symbols then cost."""
    size, half = len(tips), len(forks.times) // 2
    weights = forks.expected[-1, :size]  # No node is split at the depth that would use this row.
    for i in range(size):
        table.symbol[entry + i], weights[i] = tips[i] - half, forks.share[tips[i]] + 1
    cumulative = table.cumulative[entry : entry + size + 1]
    accumulate(weights, cumulative)
    data_bits = 0.0
    for i in range(size):
        if size > 1 and forks.times[tips[i]]:
            frequency = i64(cumulative[i + 1]) - i64(cumulative[i])
            data_bits += forks.times[tips[i]] * log2(rc.TOTAL / frequency)
    return data_bits
