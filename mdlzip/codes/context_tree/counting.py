"""Growing the tree of the contexts that occur, with each one's counts and estimated price."""

from collections.abc import Iterator
from math import log2
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64, u64
from mdlzip.codes.context_tree.grams import deepest_merged, distinct_grams, occurrences, position_of
from mdlzip.coding.symbols import Symbols
from mdlzip.kernels import kernel, step

MAX_NODES = 1 << 22
MAX_ENTRIES = 1 << 23  # An entry is a symbol that occurs at a node.
MAX_GRAMS = 1 << 24
SEARCH_GRAMS = 1 << 22  # The most for a depth that the user did not ask for.

# Part one adapts, so a node's price is known only once the tree is. These estimate it.
_NODE_BITS = 1.5
_PARAMETER_BITS = 0.8  # Beyond half the log of the mean count.
_SUBSET_FACTOR = 1.1  # Times the entropy of a random subset of the parent's symbols.


class Counts(NamedTuple):
    """Nodes by depth. Siblings stand together, in the order in which they first occur."""

    depth: Bytes
    position: Integers  # Of the first symbol that follows this context.
    seen: Integers
    first_child: Integers  # The children end where the next node's begin,
    first_entry: Integers  # and so do the entries.
    node_bits: Floats  # The price of being in the tree.
    theta_bits: Floats  # The further prices of being a leaf.
    data_bits: Floats
    symbol: Integers  # For each entry.
    times: Integers


def count(
    symbols: Symbols,
    depth: int,
    most_grams: int = MAX_GRAMS,
    worth_bits: float = 0.0,
    skipped: int = 0,
) -> Counts | None:
    """The tree to `depth`, or None if it is too large.

    A node has no children if one symbol is certain, or if it costs under `worth_bits` as a leaf.
    The first `skipped` ≤ `depth` symbols of each sequence are not counted.
    """
    shape = symbols.shape
    if depth == 0:
        return _count_root(symbols)
    grams = distinct_grams(symbols, depth, most_grams, skipped)
    if grams is None:
        return None
    most = len(grams) * (depth + 1)
    counts = _allocate(min(most, MAX_NODES), min(most, MAX_ENTRIES))
    starts = np.zeros(shape.n + 1, np.uint8)
    starts[0] = starts[shape.ends] = 1
    sorting = _Sorting(
        symbols.values,
        starts,
        np.empty((len(counts.depth), 2), np.uint32),
        np.zeros(shape.m, np.int64),
        np.empty(shape.m, np.int64),
    )
    nodes = _grow(sorting, grams, np.empty_like(grams), depth, worth_bits, counts)
    return _trim(counts, nodes) if nodes else None


def deepening(symbols: Symbols, least: int, most: int, worth_bits: float = 0.0) -> Iterator[Counts]:
    """Ever deeper trees, up to depth `most` or as far as memory allows. There is at least one."""
    depth = min(max(_first_depth(symbols), least), most)
    while (counts := count(symbols, depth, SEARCH_GRAMS, worth_bits)) is None:
        depth = most = depth // 2
    while counts is not None:
        yield counts
        if depth == most or counts.depth[-1] < depth:
            return
        depth = min(depth + _stride(depth), most)
        counts = count(symbols, depth, SEARCH_GRAMS, worth_bits)


def within_reach(counts: Counts, gain_bits: float, excess_bits: float) -> bool:
    """Whether the next deeper tree would save `excess_bits`, at `gain_bits` for each level."""
    return gain_bits * _stride(int(counts.depth[-1])) > excess_bits


def _stride(depth: int) -> int:
    return max(2, depth // 2)


def _first_depth(symbols: Symbols) -> int:
    """The depth at which contexts would recur about four times, if symbols were independent.

    On long inputs it is less, so that the grams stay few.
    """
    n, m = symbols.shape.n, symbols.shape.m
    present = symbols.counts[symbols.counts > 0]
    entropy_bits = max(log2(n) - float(present @ np.log2(present)) / n, 1)
    context_bits = min(log2(n / 4), log2(max(n / 8, 1 << 19)) - entropy_bits)
    return min(max(int(context_bits / entropy_bits), 1), deepest_merged(m))


def _allocate(nodes: int, entries: int) -> Counts:
    position, seen, first_child, first_entry = np.empty((4, nodes + 1), np.uint32)
    node_bits, theta_bits = np.empty((2, nodes), np.float32)
    symbol, times = np.empty(entries, np.uint16), np.empty(entries, np.uint32)
    links = position, seen, first_child, first_entry
    prices = node_bits, theta_bits, np.empty(nodes)
    return Counts(np.empty(nodes, np.uint8), *links, *prices, symbol, times)


def _trim(counts: Counts, nodes: int) -> Counts:
    by_node = "depth", "position", "seen", "node_bits", "theta_bits", "data_bits"
    return counts._replace(**{name: getattr(counts, name)[:nodes] for name in by_node})


def _count_root(symbols: Symbols) -> Counts:
    """The histogram is all that depth 0 needs, however many symbols and sequences there are."""
    present = symbols.counts.nonzero()[0]
    counts = _allocate(1, len(present))
    counts.symbol[:], counts.times[:] = present, symbols.counts[present]
    counts.depth[0] = counts.position[0] = counts.node_bits[0] = 0
    counts.first_child[:], counts.first_entry[:] = 1, (0, len(present))
    _price_root(counts)
    return _trim(counts, 1)


def no_counts() -> Counts:
    """What a reader, which has counted nothing, gives to the kernel it shares with the writer."""
    return _allocate(0, 0)


class _Sorting(NamedTuple):
    values: Integers
    starts: Bytes  # 1 at the first position of each sequence.
    spans: Integers  # Each node's range of grams.
    tally: Integers  # For each symbol. All zero between steps.
    met: Integers  # The symbols whose tally is not zero.


@kernel
def _price_root(counts: Counts) -> None:
    _price_leaf(counts, 0)


@kernel
def _grow(
    sorting: _Sorting,
    grams: Integers,
    spare: Integers,
    depth: int,
    worth_bits: float,
    counts: Counts,
) -> int:
    """A radix sort of the grams by context. Returns the number of nodes, or 0 if out of room."""
    m = len(sorting.tally)
    counts.depth[0] = counts.first_entry[0] = sorting.spans[0, 0] = 0
    sorting.spans[0, 1] = len(grams)
    node, nodes, parent, level = 0, 1, 0, 0
    while node < nodes:
        if counts.depth[node] > level:
            grams, spare, level = spare, grams, level + 1
        own = grams[sorting.spans[node, 0] : sorting.spans[node, 1]]
        if i64(counts.first_entry[node]) + min(m, len(own)) > len(counts.symbol):
            return 0
        _tally_symbols(sorting, own, counts, node)
        _price_leaf(counts, node)
        counts.first_child[node] = nodes
        while parent < node and counts.first_child[parent + 1] <= node:
            parent += 1
        counts.node_bits[node] = _node_bits(entries(counts, node), entries(counts, parent))
        leaf_bits = counts.theta_bits[node] + counts.data_bits[node]
        if level < depth and entries(counts, node) > 1 and leaf_bits >= worth_bits:
            if nodes + min(m, len(own)) > len(counts.depth):
                return 0
            nodes = _split(sorting, own, spare, counts, node, nodes)
        node += 1
    counts.first_child[nodes] = nodes
    return nodes


@step
def entries(counts: Counts, node: int) -> int:
    return i64(counts.first_entry[node + 1]) - i64(counts.first_entry[node])


@step
def _tally_symbols(sorting: _Sorting, grams: Integers, counts: Counts, node: int) -> None:
    first = stop = i64(counts.first_entry[node])
    for gram in grams:
        symbol = u64(sorting.values[u64(position_of(gram))])
        if sorting.tally[symbol] == 0:
            counts.symbol[stop] = symbol
            stop += 1
        sorting.tally[symbol] += occurrences(gram)
    for entry in range(first, stop):
        counts.times[entry] = sorting.tally[counts.symbol[entry]]
        sorting.tally[counts.symbol[entry]] = 0
    counts.first_entry[node + 1] = stop
    counts.position[node] = position_of(grams[0])


@step
def _split(
    sorting: _Sorting, grams: Integers, out: Integers, counts: Counts, node: int, nodes: int
) -> int:
    """Sort the node's grams into `out` by their next older symbol, and add a child for each."""
    values, starts, spans, tally, met = sorting
    depth, children = i64(counts.depth[node]), 0
    for gram in grams:
        oldest = position_of(gram) - depth
        if not starts[u64(oldest)]:
            older = u64(values[u64(oldest - 1)])
            if tally[older] == 0:
                met[children] = older
                children += 1
            tally[older] += 1
    stop = i64(spans[node, 0])
    for child in range(children):
        start, stop = stop, stop + tally[met[child]]
        spans[nodes + child, 0], spans[nodes + child, 1] = start, stop
        counts.depth[nodes + child] = depth + 1
        tally[met[child]] = start
    for gram in grams:
        oldest = position_of(gram) - depth
        if not starts[u64(oldest)]:
            older = u64(values[u64(oldest - 1)])
            out[u64(tally[older])] = gram
            tally[older] += 1
    for child in range(children):
        tally[met[child]] = 0
    return nodes + children


@step
def _price_leaf(counts: Counts, node: int) -> None:
    seen, saved_bits = 0, 0.0
    for entry in range(i64(counts.first_entry[node]), i64(counts.first_entry[node + 1])):
        times = i64(counts.times[entry])
        seen += times
        saved_bits += times * log2(times) if times > 1 else 0.0
    symbols = entries(counts, node)
    counts.seen[node] = seen
    counts.data_bits[node] = counts.theta_bits[node] = 0
    if symbols > 1:
        counts.data_bits[node] = seen * log2(seen) - saved_bits
        counts.theta_bits[node] = (symbols - 1) * (log2(seen / symbols) / 2 + _PARAMETER_BITS)


@step
def _node_bits(symbols: int, among: int) -> float:
    if symbols == among:
        return _NODE_BITS
    absent = among - symbols
    subset_bits = symbols * log2(among / symbols) + absent * log2(among / absent)
    return _NODE_BITS + _SUBSET_FACTOR * subset_bits
