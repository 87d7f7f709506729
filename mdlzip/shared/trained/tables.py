"""What a trained model knows: its parameters, and the tables that its text gives."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.codes.mix import feature, histories, match, mixer
from mdlzip.codes.mix.decisions import CHILD, COLUMNS, LEAF, NEXT_SLOT, THRESHOLD, Decisions
from mdlzip.codes.mix.features import KNOWN, advance
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.plan import Hashing, context_hashes, hashing_for
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import aligned_zeros, prefetch, store

MAX_TEXT_BYTES = 4 << 20  # Counting them is most of the time that loading takes.
MAX_LINE_BITS = 20

# The first lanes have the histories of the record itself, and the next those of the text.
OWN_CONTEXTS, MAX_CONTEXTS = 3, LANES - 2
OWN_MATCH, TEXT_MATCH = MAX_CONTEXTS, MAX_CONTEXTS + 1
TEXT_SHIFTS = (6, 2)  # The text is indexed by about 6 and 16 bytes.

# These would need a match while counting, or a large table for each record.
BARRED = 1 << feature.EXPECTED | 7 << feature.FOLLOWER


@dataclass(frozen=True, eq=False)
class Parameters:
    """All that a model's file holds."""

    text: Bytes  # Samples, each followed by `end`.
    decisions: Decisions
    contexts: tuple[int, ...]
    beliefs: Integers
    weights: Integers
    end: int
    line_share: int  # In sixteenths, of records that end in a line feed, which the text omits.
    selector: int
    rate: int  # At which a record's own weights learn.
    line_bits: int


class Tables(NamedTuple):
    """Coding only reads them, so any number of threads share one set."""

    nodes: Integers
    contexts: int
    used: int
    hashing: Hashing
    sizes: Integers
    selector: int
    rate: int
    end: int
    line_share: int
    text: Bytes
    seen: Integers  # The last position in the text after each hash.
    histories: Bytes
    beliefs: Integers
    weights: Integers


def tables_for(given: Parameters) -> Tables:
    weights = aligned_zeros(mixer.SETS * mixer.SET, np.int32)
    weights[:] = given.weights
    tables = Tables(
        given.decisions.nodes.ravel(),
        len(given.contexts),
        reduce(or_, given.contexts, 1 << given.selector),
        hashing_for(given.contexts),
        np.array([0, 1]),  # Lines are the rows, and each field is compared with the one before.
        given.selector,
        given.rate,
        given.end,
        given.line_share,
        np.append(given.text, np.uint8(0)),  # A match at the text's end expects this.
        np.zeros(2 << len(given.text).bit_length(), np.int32),
        histories.new_table(given.line_bits),
        given.beliefs,
        weights,
    )
    state = np.zeros(KNOWN + match.STATE, np.int64)
    _count(tables, state, np.zeros(LANES, np.uint32), np.zeros(LANES, np.int32))
    return tables


@kernel
def _count(tables: Tables, state: Integers, keys: Integers, buckets: Integers) -> None:
    """Fill the index and the histories. Each sample starts afresh, as a record does."""
    known, hashes, table, start = state[:KNOWN], state[KNOWN:], tables.histories, 0
    for position in range(1, len(tables.text)):
        byte, node, slot = i64(tables.text[u64(position - 1)]), 0, 0
        while node < LEAF:
            if slot == 0:
                ask_for_buckets(tables, known, keys, node)
                for lane in range(OWN_CONTEXTS, tables.contexts):
                    buckets[lane] = histories.find_bucket(table, i64(keys[lane]))
                slot = 1
            bit = i64(byte >= tables.nodes[u64(COLUMNS * node + THRESHOLD)])
            for lane in range(OWN_CONTEXTS, tables.contexts):
                remember(table, i64(buckets[lane]) + slot, bit)
            node, slot = after(tables, node, bit)
        if byte == tables.end:
            state[:], start = 0, position
            continue
        advance(known, buckets, tables.text[start:], position - start, tables.used, tables.sizes)
        for finder in range(match.FINDERS):
            at = match.next_slot(hashes, tables.seen, finder, TEXT_SHIFTS[finder], byte)
            tables.seen[at] = position


@step
def ask_for_buckets(tables: Tables, known: Integers, keys: Integers, node: int) -> None:
    store(keys, 0, histories.scramble(context_hashes(tables.hashing, known), node))
    for lane in range(OWN_CONTEXTS, tables.contexts):
        prefetch(tables.histories, histories.pair_of(tables.histories, i64(keys[lane])))


@step
def remember(table: Bytes, at: int, bit: int) -> None:
    table[u64(at)] = histories.NEXT[u64(bit), u64(table[u64(at)])]


@step
def after(tables: Tables, node: int, bit: int) -> tuple[int, int]:
    """The next node, and its slot, which is 0 if it needs new buckets."""
    row = COLUMNS * node + bit
    return tables.nodes[u64(row + CHILD)], tables.nodes[u64(row + NEXT_SLOT)]
