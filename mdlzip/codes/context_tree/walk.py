"""Part two: finding each symbol's leaf, and coding the symbol with that leaf's intervals.

A leaf and the symbol after it fix the next context to one more than the leaf's depth. Each entry
remembers the node that this led to, so most symbols need no walk from the root.
"""

from math import log2
from secrets import randbits
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.budget import COUNTLESS
from mdlzip.codes.context_tree.description import DEPTH, FIRST, SIZE, SPLIT, Nodes
from mdlzip.codes.context_tree.grams import first_slot
from mdlzip.codes.room import IMPOSSIBLE, write_stream
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import prefetch

_SALT = randbits(62)  # So that no message can be made to crowd the hash table.

_SYMBOL_WORK = 60  # A search of its leaf.
_STEP_WORK = 30  # A look-up of one child, whose slot was prefetched.
_NODE_BYTES = 48  # Of `_Links`, with the share of one entry.


class Opening(NamedTuple):
    """How each sequence begins. A later symbol that reaches no leaf is uniform too."""

    skipped: int  # So many symbols are not coded,
    uniform: int  # and up to here they are uniform even if they reach a leaf.


class _Links(NamedTuple):
    """What has been found out about the tree so far."""

    resume: Integers  # For each entry, where the next walk may begin.
    met: Integers  # For each node, how many of its children have occurred.
    children: Integers  # A hash table of (parent · m + older symbol) << 23 | child.
    salt: int
    most_steps: int  # From a node to its child, in all.


def encode(table: Nodes, symbols: Symbols, opening: Opening, out: BitWriter) -> None:
    values, shape = symbols.values, symbols.shape

    def run(words: Words) -> rc.Coder:
        links = _new(table, COUNTLESS)
        coder, whole, _ = _code(False, words, values, shape.ends, shape.m, opening, table, links)
        if not whole:
            raise UnsuitableError(IMPOSSIBLE)
        return coder

    write_stream(run, shape.n * (log2(shape.m) + 1), out)


def decode(
    table: Nodes, source: BitReader, shape: Shape, opening: Opening, values: Integers
) -> None:
    source.budget.spend_on_tables(_NODE_BYTES * len(table.nodes))
    source.budget.spend(_SYMBOL_WORK * shape.n)
    words, links = source.words(), _new(table, source.budget.affords(_STEP_WORK))
    coder, whole, steps = _code(True, words, values, shape.ends, shape.m, opening, table, links)
    source.budget.spend(_STEP_WORK * steps)
    if not whole:
        raise DamagedError("the data has more contexts than the model")
    rc.finish_decoder(coder, words, source)


def _new(table: Nodes, most_steps: int) -> _Links:
    nodes = len(table.nodes)
    return _Links(
        np.zeros(len(table.symbol), np.uint32),
        np.zeros(nodes, np.uint32),
        np.zeros(2 << (nodes - 1).bit_length(), np.int64),
        _SALT,
        most_steps,
    )


@kernel
def _code(
    reading: bool,
    words: Words,
    values: Integers,
    ends: Integers,
    m: int,
    opening: Opening,
    table: Nodes,
    links: _Links,
) -> tuple[rc.Coder, bool, int]:
    """Also gives whether it coded every symbol, and the steps that it walked."""
    coder = rc.start_decoder(words) if reading else rc.start_encoder()
    nodes = table.nodes
    start = steps = 0
    for end in ends:
        node = entry = known_depth = 0
        for i in range(start + opening.skipped, end):
            while nodes[u64(node), SPLIT] and nodes[u64(node), DEPTH] < i - start:
                depth = i64(nodes[u64(node), DEPTH])
                node = _child(nodes, links, node, node * m + i64(values[u64(i - depth - 1)]))
                steps += 1
                if node == 0 or steps > links.most_steps:
                    return coder, False, steps
                _expect_child(links, node * m + i64(values[u64(max(i - depth - 2, 0))]))
                if depth < known_depth:
                    links.resume[u64(entry)] = node
            if nodes[u64(node), SPLIT] or i - start < opening.uniform:
                if reading:
                    coder, values[i] = rc.take_uniform(coder, words, m)
                else:
                    coder = rc.put_uniform(coder, words, i64(values[i]), m)
                node = known_depth = 0
                continue
            first, size = i64(nodes[u64(node), FIRST]), i64(nodes[u64(node), SIZE])
            prefetch(table.symbol, first)
            prefetch(table.cumulative, first)
            prefetch(links.resume, first)
            if reading:
                coder, entry = rc.take_entry(coder, words, table.cumulative, first, size)
                values[u64(i)] = table.symbol[u64(entry)]
            else:
                symbol = i64(values[u64(i)])
                entry = first + symbol if size == m else _find(table.symbol, first, size, symbol)
                if size < m and table.symbol[u64(entry)] != symbol:
                    return coder, False, steps
                coder = rc.put_entry(coder, words, table.cumulative, entry)
            known_depth = i64(nodes[u64(node), DEPTH]) + 1
            node = i64(links.resume[u64(entry)])
            _expect_child(links, node * m + i64(values[u64(max(i - known_depth, 0))]))
        start = end
    return coder, True, steps


@step
def _expect_child(links: _Links, key: int) -> None:
    """Fetch the slot for a node's child while the node itself is still on its way."""
    prefetch(links.children, first_slot(key ^ links.salt, len(links.children)))


@step
def _child(nodes: Integers, links: _Links, parent: int, key: int) -> int:
    """The child for `key`: the next unclaimed one if it is new, and 0 if there is none left."""
    slots = len(links.children)
    slot = first_slot(key ^ links.salt, slots)
    while links.children[u64(slot)]:
        found = i64(links.children[u64(slot)])
        if found >> 23 == key:
            return found & (1 << 23) - 1
        slot = slot + 1 & slots - 1
    if links.met[parent] == nodes[parent, SIZE]:
        return 0
    child = i64(nodes[parent, FIRST]) + i64(links.met[parent])
    links.met[parent] += 1
    links.children[slot] = key << 23 | child
    return child


@step
def _find(symbols: Integers, entry: int, size: int, symbol: int) -> int:
    while size > 1:
        half = size >> 1
        entry += half if symbols[u64(entry + half)] <= symbol else 0
        size -= half
    return entry
